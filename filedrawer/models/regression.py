"""Trinquart's meta-regression on the standard error, solved exactly: it is linear and normal given tau and sigma."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from filedrawer import limits
from filedrawer.engines import exact, summaries
from filedrawer.engines.effect_priors import VAGUE_SD
from filedrawer.engines.heterogeneity import TauDensity, TauPrior
from filedrawer.engines.linear import Linear
from filedrawer.engines.quadrature import integrate
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.result import Deviance

SLOPE_SD = 100.0
SIGMA_LIMIT = 10.0
_MOST_COMPARISONS = 1000
_SIGMA = TauDensity(inverse_limit=1 / SIGMA_LIMIT)
_SIGMA_LATTICE = np.arange(-10, 14, 0.04)


@dataclass(frozen=True, eq=False)
class Regression:
    """Coefficients are the effects, the common slope, and then each comparison's departure from that slope."""

    rows: Rows

    @cached_property
    def comparison(self) -> Array:
        """Per contrast, its comparison's number from 1, or 0 where bias has no direction."""
        rows = self.rows
        codes = (rows.baseline * len(rows.network.treatments) + rows.treatment) * rows.directed[rows.study]
        return np.unique(np.append(0, codes), return_inverse=True)[1][1:]

    @cached_property
    def departures(self) -> Array:
        limits.refuse_over(self.comparison.max(), _MOST_COMPARISONS, "ordered comparisons for regression")
        return self.rows.rotation @ (np.eye(self.comparison.max() + 1)[self.comparison, 1:] * self.rows.se[:, None])

    @cached_property
    def fixed(self) -> Array:
        return np.column_stack([self.rows.x, self.departures.sum(axis=1)])

    @property
    def prior_sd(self) -> Array:
        return np.append(np.full(self.rows.x.shape[1], VAGUE_SD * self.rows.network.unit), SLOPE_SD)

    @property
    def smallest_se(self) -> float:
        return float(self.rows.se[self.comparison > 0].min())

    @property
    def identified(self) -> bool:
        """Whether the studies say anything of the slope, apart from the effects."""
        slope = self.fixed[:, -1]
        left = slope - self.rows.x @ np.linalg.lstsq(self.rows.x, slope)[0]
        return bool(np.linalg.norm(left) > 1e-6 * np.linalg.norm(slope))

    @cached_property
    def model(self) -> Linear:
        return Linear(self.rows.y, self.rows.lam, np.column_stack([self.fixed, self.departures]))

    def deviance(self, coefficients: Array, tau: Array) -> Deviance:
        residuals = self.rows.y - coefficients @ self.model.x.T
        return summaries.deviance(self.rows, np.full(len(tau), 1 / len(tau)), residuals, tau[:, None])


class _GivenTau:
    """With the effects and slope integrated out, one eigendecomposition gives the likelihood of every sigma."""

    def __init__(self, regression: Regression, tau: float) -> None:
        p = regression.fixed.shape[1]
        (weight,), (gram,), (weighted,) = regression.model.normal_equations(np.array([tau]))
        precision = gram[:p, :p] + np.diag(regression.prior_sd**-2.0)
        self.root = np.linalg.inv(np.linalg.cholesky(precision))
        self.cross, self.centre = self.root @ gram[:p, p:], self.root @ weighted[:p]
        information, self.axes = np.linalg.eigh(gram[p:, p:] - self.cross.T @ self.cross)
        self.score = self.axes.T @ (weighted[p:] - self.cross.T @ self.centre)
        self.sigma = _SIGMA.tau(_SIGMA_LATTICE)
        self.variance = 1 / (np.maximum(information, 0) + self.sigma[:, None] ** -2)
        gain = (self.variance * self.score**2 + np.log(self.variance / self.sigma[:, None] ** 2)).sum(axis=1)
        fit = np.log(weight).sum() + 2 * np.log(np.diag(self.root)).sum()
        misfit = weight @ regression.rows.y**2 - self.centre @ self.centre
        self.log_density = (fit - misfit + gain) / 2 + _SIGMA.log_density(_SIGMA_LATTICE)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """The coefficients, then sigma."""
        at = rng.choice(len(self.sigma), count, p=special.softmax(self.log_density))
        variance = self.variance[at]
        departures = (variance * self.score + np.sqrt(variance) * rng.standard_normal(variance.shape)) @ self.axes.T
        noise = rng.standard_normal((count, len(self.centre)))
        return np.column_stack(
            [(self.centre - departures @ self.cross.T + noise) @ self.root, departures, self.sigma[at]]
        )


def draw_regression(regression: Regression, tau_prior: TauPrior, rng: np.random.Generator) -> list[Array]:
    """Independent draws, by chain, of the coefficients, tau and sigma."""

    def log_likelihood(taus: Array) -> Array:
        return np.array([np.logaddexp.reduce(_GivenTau(regression, tau).log_density) for tau in taus])

    nodes = integrate(log_likelihood, tau_prior, regression.model)
    counts, tau = exact.draw_nodes(nodes, tau_prior, rng)
    draws = np.vstack([_GivenTau(regression, t).draw(n, rng) for t, n in zip(nodes.tau, counts, strict=True) if n])
    return exact.as_chains(rng, draws[:, :-1], tau, draws[:, -1])
