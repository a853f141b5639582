"""A whole model in one module: the standard one with one slope on the standard error, as in the PET test."""

from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.exact import INDEPENDENT, Mixture
from filedrawer.engines.linear import Linear
from filedrawer.engines.posterior import Posterior
from filedrawer.models.base import Model
from filedrawer.models.registry import register


class Toy(Model):
    name = "toy"
    label = "A toy"
    about = "One slope on the standard error, for every study."

    def fit(self, inputs, variant):
        rows = inputs.rows
        design = rows.design.adding(tilt=rows.rotation @ rows.se)
        priors = EffectPriors.centred(design.per_column(d=1000, tilt=1000))
        return Posterior(Mixture.of(Linear(rows.y, rows.lam, design), priors, inputs.tau_prior), "exact", INDEPENDENT)


register(Toy())
