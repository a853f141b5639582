"""Integration over tau by the trapezoid rule, which converges geometrically on a smooth density with no edges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from filedrawer.engines.heterogeneity import TauPrior
from filedrawer.measures import Array

_NEGLIGIBLE = 18.0
"""Nodes this far below the peak of the log density are dropped."""
_CURVATURE = 0.25
"""The largest second difference of the log density at a mode: a step of half an SD."""


@dataclass(frozen=True)
class Nodes:
    """Points of a regular lattice. Arrays have a row per node, and may have a column for each of several densities."""

    x: Array
    step: float
    tau: Array
    log_density: Array

    @property
    def weights(self) -> Array:
        return special.softmax(self.log_density, axis=0)

    def quantiles(self, probabilities: Array) -> Array:
        """Of x, from cubic interpolation of the log density between the nodes."""
        if len(self.x) == 1:
            return np.full(np.shape(probabilities), self.x[0])
        fine = np.linspace(0, 1, 32, endpoint=False)
        x = (self.x[:-1, None] + np.diff(self.x)[:, None] * fine).ravel()
        joined = np.diff(self.x) < 1.5 * self.step
        level = self.log_density
        slope = np.gradient(self.log_density, self.x) * self.step
        rise = np.diff(level)[:, None]
        bend = (slope[:-1, None] - rise) * (1 - fine) - (slope[1:, None] - rise) * fine
        cubic = level[:-1, None] + rise * fine + fine * (1 - fine) * bend
        density = (np.exp(np.minimum(cubic - level.max(), 1)) * joined[:, None]).ravel()
        below = np.cumsum(density) - density / 2
        return np.interp(probabilities, below / density.sum(), x)


def integrate(log_likelihood: Callable[[Array], Array], prior: TauPrior, tau_range: tuple[float, float]) -> Nodes:
    """Scan widely, then halve the step wherever there is mass or a peak until every mode is resolved."""
    if prior.is_zero:
        return Nodes(np.zeros(1), 1.0, np.zeros(1), log_likelihood(np.zeros(1)))
    density = prior.density

    def evaluate(x: Array) -> Array:
        return (log_likelihood(density.tau(x)).T + density.log_density(x)).T

    low, high = np.log(tau_range)
    step = 1.0
    x = np.arange(min(low, prior.log_scale) - 6, max(high, prior.log_scale) + 3, step)
    values = evaluate(x)
    for _ in range(60):
        flat = values.reshape(len(x), -1)
        heavy = flat > flat.max(axis=0) - _NEGLIGIBLE
        if heavy[0].any() or heavy[-1].any():
            reach = step * np.arange(1, 7)
            new = x[0] - reach if heavy[0].any() else x[-1] + reach
        else:
            peak = np.zeros_like(heavy)
            peak[1:-1] = (flat[1:-1] >= flat[:-2]) & (flat[1:-1] >= flat[2:])
            curvature = np.abs(np.diff(flat, 2, axis=0, prepend=flat[:1], append=flat[-1:]))
            # Between coarse nodes, a narrow peak may rise by up to an eighth of its second difference.
            peak &= flat + curvature / 8 > flat.max(axis=0) - _NEGLIGIBLE
            wanted = (heavy | peak).any(axis=1)
            if step <= 0.25 and curvature[peak].max(initial=0) <= _CURVATURE:
                return Nodes(x[wanted], step, density.tau(x[wanted]), values[wanted])
            wanted = np.convolve(wanted, np.ones(3), "same") > 0
            x = x[wanted]
            values = values[wanted]
            new = x[:-1][np.diff(x) < 1.5 * step] + step / 2
            step /= 2
        order = np.argsort(np.append(x, new))
        x = np.append(x, new)[order]
        values = np.concatenate([values, evaluate(new)])[order]
    raise ArithmeticError("The posterior of tau could not be resolved.")


def mixture_quantiles(weights: Array, means: Array, sds: Array, probabilities: Array) -> Array:
    """Quantiles of mixtures of normals: a row per component, a column per mixture.

    Newton's method, kept in a bracket. The quickest fit needs this, and would spend longer importing `scipy.optimize`
    than solving.
    """
    own = means[:, None] + sds[:, None] * special.ndtri(probabilities)[:, None]
    low = own.min(axis=0)
    high = own.max(axis=0)
    quantiles = np.tensordot(weights, own, 1)
    scale = weights @ sds
    for _ in range(100):
        standardised = (quantiles - means[:, None]) / sds[:, None]
        gap = np.tensordot(weights, special.ndtr(standardised), 1) - probabilities[:, None]
        slope = np.tensordot(weights, np.exp(-(standardised**2) / 2) / sds[:, None], 1) / np.sqrt(2 * np.pi)
        low = np.where(gap < 0, quantiles, low)
        high = np.where(gap > 0, quantiles, high)
        newton = quantiles - gap / np.maximum(slope, 1e-12 / scale)
        quantiles = np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
        if np.abs(gap).max() < 1e-5:
            break
    return quantiles
