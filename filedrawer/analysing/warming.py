"""Gets a worker ready, so that the first analyst does not wait for PyMC."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from filedrawer.engines import nuts as sampler
from filedrawer.engines import problem as pymc_data
from filedrawer.measures import Better, Measure
from filedrawer.models.copas import Copas, Logistic
from filedrawer.models.fitting import Fitter
from filedrawer.panel.priorset import Percentiles, PriorSet, Publication
from filedrawer.studies.network import Network, Study

WARM_SIZES = (64, 128)
"""Enough parameters for about 50 studies. Larger models compile on first use, and stay compiled."""


def warming_steps() -> list[Callable[[], object]]:
    """The compiled code depends on the kinds of the data and not on their values, so any network will do."""
    studies = tuple(Study(str(i), ("A", arm), (0.1,), ((0.01 * i,),)) for i, arm in enumerate("BBCC", 1))
    chances = Publication(percentiles=(Percentiles(None, (10, 20, 30, 40, 50), (50, 60, 70, 80, 90)),))
    priors = PriorSet(measure=Measure.SMD, reference="A", publication=chances)
    fitter = Fitter(Network(measure=Measure.SMD, better=Better.HIGHER, reference="A", studies=studies), priors)
    rows, guide = fitter.rows, (fitter.standard, fitter.vague)
    problems = (
        pymc_data.copas(rows, Copas.of(rows, priors, "25-75"), *guide, by_design=False),
        pymc_data.logistic(rows, Logistic.of(rows, priors), *guide),
    )
    compiles = [partial(sampler.compiled, replace(p, parameters=size)) for size in WARM_SIZES for p in problems]
    return [*compiles, partial(fitter.fit, "copas")]
