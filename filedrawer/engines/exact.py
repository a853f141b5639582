"""The exact solver. Given tau the model is linear and normal, so the posterior is a mixture of normals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from filedrawer.engines import summaries
from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.heterogeneity import TauPrior
from filedrawer.engines.linear import Linear, Solution
from filedrawer.engines.quadrature import Nodes, integrate
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.result import QUANTILES, Deviance, Estimate, Sampling, Summary

DRAWS = 40_000
"""Only the ranks come from draws. This many put the Monte Carlo error of a probability below a quarter of a point."""
CHAINS = 4


@dataclass(frozen=True, eq=False)
class Posterior:
    model: Linear
    tau_prior: TauPrior
    nodes: Nodes
    solution: Solution

    @classmethod
    def of(cls, model: Linear, priors: EffectPriors, tau_prior: TauPrior) -> "Posterior":
        def solve(tau: Array) -> Solution:
            return model.solve(tau, *priors.given(tau[:, None, None]))

        nodes = integrate(lambda tau: solve(tau).log_likelihood, tau_prior, model)
        return cls(model, tau_prior, nodes, solve(nodes.tau))

    @cached_property
    def variances(self) -> Array:
        return np.diagonal(self.solution.covariance, axis1=1, axis2=2)

    def effects(self) -> list[Estimate]:
        return summaries.mixture_estimates(self.nodes.weights, self.solution.mean, self.variances)

    def tau(self) -> Summary | None:
        if self.tau_prior.family == "none":
            return None
        weights, tau = self.nodes.weights, self.nodes.tau
        mean = float(weights @ tau)
        quantiles = self.tau_prior.density.tau(self.nodes.quantiles(QUANTILES))
        return Summary(mean, float(np.sqrt(weights @ (tau - mean) ** 2)), *quantiles.tolist())

    def deviance(self, rows: Rows) -> Deviance:
        residuals = self.model.y - self.solution.mean @ self.model.x.T
        uncertainty = self.model.fitted_variance(self.solution.covariance)
        return summaries.deviance(rows, self.nodes.weights, residuals, self.nodes.tau[:, None], uncertainty)


def draw_nodes(nodes: Nodes, prior: TauPrior, rng: np.random.Generator) -> tuple[Array, Array]:
    """How many draws fall to each node, and the draws of tau in ascending order."""
    uniform = np.sort(rng.random(DRAWS))
    counts = np.diff(np.searchsorted(uniform, np.cumsum(nodes.weights)[:-1]), prepend=0, append=DRAWS)
    return counts, prior.density.tau(nodes.quantiles(uniform))


def as_chains(rng: np.random.Generator, *draws: Array) -> list[Array]:
    order = rng.permutation(DRAWS).reshape(CHAINS, -1)
    return [values[order] for values in draws]


def fit_exactly(rows: Rows, posterior: Posterior, rng: np.random.Generator) -> dict[str, Any]:
    """The fields of a Fit."""
    network, weights, solution = rows.network, posterior.nodes.weights, posterior.solution
    counts, tau = draw_nodes(posterior.nodes, posterior.tau_prior, rng)
    d = np.concatenate(
        [
            mean + rng.standard_normal((count, len(mean))) @ root.T
            for count, mean, root in zip(counts, solution.mean, np.linalg.cholesky(solution.covariance), strict=True)
        ]
    )
    kept = rng.permutation(DRAWS)[: summaries.KEPT_DRAWS].reshape(CHAINS, -1)
    new_study = posterior.variances + posterior.nodes.tau[:, None] ** 2
    return {
        **summaries.about(network),
        "engine": "exact",
        "pairs": summaries.pairs_from_mixture(weights, solution.mean, solution.covariance),
        "predictions": summaries.intervals(network, summaries.mixture_estimates(weights, solution.mean, new_study)),
        "tau": posterior.tau(),
        "rank_probabilities": summaries.rank_probabilities(d, network.better),
        "deviance": posterior.deviance(rows),
        "sampling": Sampling(ess=DRAWS, draws=DRAWS),
        "packed_draws": summaries.pack(d[kept], [tau[kept]] * bool(tau.any())),
    }


def panel_share(rows: Rows, posterior: Posterior, priors: EffectPriors) -> dict[str, float]:
    """The weight that each prior's mean has in its own effect's posterior mean, averaged over tau."""
    _, precision = priors.given(posterior.nodes.tau[:, None, None])
    share = posterior.nodes.weights @ (precision * posterior.variances)
    informed = priors.precision != EffectPriors.vague(1, rows.network.unit).precision
    return {name: float(s) for name, s, used in zip(rows.network.treatments[1:], share, informed, strict=True) if used}
