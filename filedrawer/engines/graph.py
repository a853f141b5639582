"""Every Bayesian model in PyMC. Importing this takes seconds, so only `sampler` does, and only to compile.

One compile must serve many networks, so the data are `pm.Data` of any length, and every parameter is a function of
one standard normal vector whose length is rounded up to a bucket size. Each function is chosen so that the
posterior of that vector stays close to its prior, which is the shape that NUTS samples best.
"""

from collections.abc import Callable
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.heterogeneity import TauDensity
from filedrawer.engines.problem import KNOTS, Problem
from filedrawer.models.copas import SPREAD_LIMIT
from filedrawer.models.regression import SIGMA_LIMIT, SLOPE_SD
from filedrawer.panel.part_b import Evidence

type Tensor = Any


class Parameters:
    """Hands out the standard normal vector piece by piece."""

    def __init__(self, size: int) -> None:
        self._z, self._used = pm.Normal("z", shape=size), 0

    def normal(self, count: Tensor = None) -> Tensor:
        start, self._used = self._used, self._used + (1 if count is None else count)
        return self._z[start] if count is None else self._z[start : self._used]

    def uniform(self, count: Tensor = None) -> Tensor:
        return pt.erfc(-self.normal(count) / np.sqrt(2)) / 2

    def flat(self, count: Tensor = None) -> Tensor:
        """With its normal density cancelled, for a parameter whose prior is added as a potential."""
        z = self.normal(count)
        _add(z**2 / 2)
        return z


def _add(log_density: Tensor) -> None:
    pm.Potential(f"term{len(pm.modelcontext(None).potentials)}", pt.sum(log_density))


def _normal(residual: Tensor, variance: Tensor) -> Tensor:
    return -(residual**2 / variance + pt.log(variance)) / 2


def _log_phi(x: Tensor) -> Tensor:
    """erfc underflows far into the lower tail, where the asymptote takes over."""
    body, tail = pt.maximum(x, -30), pt.minimum(x, -30)
    return pt.log(pt.erfc(-body / np.sqrt(2)) / 2) - (tail**2 - 900) / 2 - pt.log(tail / -30)


def _tau(data: Any, z: Parameters, log_scale: Tensor = 0.0) -> Tensor:
    """A smooth monotone map through the quantiles that tau has in the exact model."""
    density = TauDensity(*(data.tau_density[i] for i in range(len(fields(TauDensity)))))
    u = z.flat()
    x = log_scale + data.tau_line[0] + data.tau_line[1] * u + pt.sum(data.tau_bends * pt.softplus(3 * (u - KNOTS))) / 3
    slope = data.tau_line[1] + pt.sum(data.tau_bends * pt.sigmoid(3 * (u - KNOTS)))
    _add(density.log_density(x, pt) + pt.log(slope))
    return density.tau(x, pt)


def _effects(data: Any, z: Parameters, tau: Tensor, scale: Tensor = 1.0) -> Tensor:
    """Non-centred on an approximation to their posterior given tau, which removes the funnel in sparse networks."""
    spread = scale * pt.sqrt(data.sampling_spread + (tau / scale) ** 2)
    _add(pt.log(spread))
    return scale * data.centre + data.axes @ (spread * z.flat(data.centre.shape[0]))


def _vague(data: Any, d: Tensor) -> None:
    _add(-data.prior_precision * d**2 / 2)


def _per_study(data: Any, by_row: Tensor) -> Tensor:
    return pt.zeros_like(data.position)[data.study].inc(by_row)


def linear(data: Any, z: Parameters) -> list[Tensor]:
    """standard, missing-studies and conflated-prior, which differ only in the priors on the effects."""
    tau = _tau(data, z)
    d = _effects(data, z, tau)
    evidence = Evidence(data.counts, data.summed_effects, data.variances)
    mean, precision = EffectPriors(data.prior_mean, data.prior_precision, evidence).given(tau)
    _add(_normal(d - mean, 1 / precision))
    _add(_normal(data.y - data.x @ d, data.lam + tau**2))
    return [tau, d]


def regression(data: Any, z: Parameters) -> list[Tensor]:
    tau, sigma = _tau(data, z), SIGMA_LIMIT * z.uniform()
    fixed = _effects(data, z, tau)
    departures = sigma * z.normal(data.departures.shape[1])
    fixed = fixed - data.absorbed @ departures
    _vague(data, fixed[:-1])
    _add(-((fixed[-1] / SLOPE_SD) ** 2) / 2)
    _add(_normal(data.y - data.x @ fixed - data.departures @ departures, data.lam + tau**2))
    return [tau, fixed, sigma, departures]


def copas(data: Any, z: Parameters) -> list[Tensor]:
    """With one rho for the network, or one for each design."""
    tau = _tau(data, z)
    d = _effects(data, z, tau)
    _vague(data, d)
    rho = data.rho_limit * (2 * z.uniform(data.rho_limit.shape[0]) - 1)

    # P_large is drawn from what P_small leaves of its range. Weighting by that width makes the pair uniform.
    designs = data.small_low.shape[0]
    p_small = data.small_low + (data.small_high - data.small_low) * z.uniform(designs)
    floor = pt.maximum(data.large_low, p_small)
    width = data.large_is_free * (data.large_high - floor)
    p_large = floor + width * z.uniform(designs)
    _add(pt.log(width + (1 - data.large_is_free)))
    u_small, u_large = (np.sqrt(2) * pt.erfinv(2 * p - 1) for p in (p_small, p_large))
    u = u_small[data.design] + (u_large - u_small)[data.design] * data.position

    residual, variance, r = data.y - data.x @ d, data.lam + tau**2, rho[data.rho_of_study]
    shift, explained = _per_study(data, data.c * residual / variance), _per_study(data, data.c**2 / variance)
    _add(_normal(residual, variance))
    _add(_log_phi((u + r * shift) / pt.sqrt(1 - r**2 * explained)) - _log_phi(u))
    return [tau, d, rho]


def logistic(data: Any, z: Parameters) -> list[Tensor]:
    a, b = data.beta_a, data.beta_b
    logits = pt.log(a / b) + pt.sqrt(1 / a + 1 / b) * z.flat(2)
    _add(a * logits - (a + b) * pt.softplus(logits))
    slope = (logits[0] - logits[1]) / (data.anchor_se[0] - data.anchor_se[1])
    intercept = logits[1] - slope * data.anchor_se[1]
    designs = data.slope_unit.shape[0]
    spread = SPREAD_LIMIT * z.uniform(2)
    b0 = intercept + spread[0] * z.normal(designs)
    b1 = slope + spread[1] * data.slope_unit * z.normal(designs)
    w = pt.sigmoid(b0[data.design] + b1[data.design] * data.f)

    # The studies fix d / w and tau / w, so both are sampled relative to the mean w.
    typical = pt.sum(data.share * w)
    tau = _tau(data, z, pt.log(typical))
    d = _effects(data, z, tau, typical)
    _vague(data, d)
    _add(_normal(data.y - (data.x @ d) / w, data.lam + (tau / w) ** 2))
    return [tau, d, slope, b0, b1]


_BUILDERS: dict[str, Callable[[Any, Parameters], list[Tensor]]] = {
    builder.__name__: builder for builder in (linear, regression, copas, logistic)
}


def build(problem: Problem, size: int) -> pm.Model:
    """The variable "kept" holds the builder's results end to end, padded with zeros."""
    with pm.Model() as model:
        packed = {name: pm.Data(name, values) for name, values in problem.packed().items()}
        data = SimpleNamespace(**problem.unpacked(packed))
        kept = pt.concatenate([pt.atleast_1d(value) for value in _BUILDERS[problem.kind](data, Parameters(size))])
        pm.Deterministic("kept", pt.zeros(size)[: kept.shape[0]].set(kept))
    return model
