"""Posterior draws and mixtures become the numbers in a Fit."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from filedrawer.engines.quadrature import mixture_quantiles
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array, Better
from filedrawer.models.result import QUANTILES, Deviance, Estimate, Summary
from filedrawer.studies.network import Network

KEPT_DRAWS = 8000
_PAIRS_AT_ONCE = 500


def with_reference(d: Array) -> Array:
    """Puts the reference's zero first on the last axis."""
    return np.concatenate([np.zeros((*d.shape[:-1], 1)), d], axis=-1)


def _draw_table(draws: Array) -> list[list[float]]:
    """Mean, SD and quantiles of each row. Sorting is several times quicker than `numpy.quantile`."""
    at = QUANTILES * (draws.shape[1] - 1)
    ordered, below = np.sort(draws), at.astype(int)
    quantiles = ordered[:, below] + (ordered[:, below + 1] - ordered[:, below]) * (at - below)
    return np.column_stack([draws.mean(axis=1), draws.std(axis=1, ddof=1), quantiles]).tolist()


def summarise(draws: Array) -> Summary:
    return Summary(*_draw_table(draws.reshape(1, -1))[0])


def pairs_from_draws(d: Array) -> tuple[Estimate, ...]:
    by_treatment = np.ascontiguousarray(with_reference(d).T)
    tables = (_draw_table(by_treatment[i + 1 :] - base) for i, base in enumerate(by_treatment[:-1]))
    return tuple(Estimate(*row) for table in tables for row in table)


def mixture_estimates(weights: Array, means: Array, variances: Array) -> list[Estimate]:
    mean = weights @ means
    sd = np.sqrt(weights @ (variances + (means - mean) ** 2))
    heavy = weights > 1e-7
    quantiles = mixture_quantiles(
        weights[heavy] / weights[heavy].sum(), means[heavy], variances[heavy] ** 0.5, QUANTILES
    )
    return [Estimate(*row) for row in np.vstack([mean, sd, quantiles]).T.tolist()]


def pair_moments(means: Array, covariances: Array) -> tuple[Array, Array]:
    """For each normal in a stack, the mean and variance of every treatment against every earlier one."""
    means, covariances = with_reference(means), np.pad(covariances, ((0, 0), (1, 0), (1, 0)))
    i, j = np.triu_indices(means.shape[1], 1)
    return means[:, j] - means[:, i], covariances[:, i, i] + covariances[:, j, j] - 2 * covariances[:, i, j]


def pairs_from_mixture(weights: Array, means: Array, covariances: Array) -> tuple[Estimate, ...]:
    means, variances = pair_moments(means, covariances)
    blocks = (np.s_[:, start : start + _PAIRS_AT_ONCE] for start in range(0, means.shape[1], _PAIRS_AT_ONCE))
    return tuple(pair for block in blocks for pair in mixture_estimates(weights, means[block], variances[block]))


def rank_probabilities(d: Array, better: Better) -> tuple[tuple[float, ...], ...]:
    count = d.shape[1] + 1
    holder = np.argsort(-better.sign * with_reference(d), axis=1)
    table = np.bincount((holder * count + np.arange(count)).ravel(), minlength=count**2).reshape(count, count)
    return tuple(map(tuple, (table / len(d)).tolist()))


def intervals(network: Network, estimates: Sequence[Estimate]) -> dict[str, tuple[float, float]]:
    return {name: (e.lower, e.upper) for name, e in zip(network.treatments[1:], estimates, strict=True)}


def deviance(rows: Rows, weights: Array, residuals: Array, tau: Array, uncertainty: Array | float = 0.0) -> Deviance:
    """Residual deviance and pD given each study's own effect, which is integrated out here and not sampled.

    There is a row per draw or node. `uncertainty` is the variance of the residuals at a node.
    """
    kept = rows.lam / (rows.lam + tau**2)
    by_row = weights @ (kept**2 * (residuals**2 + uncertainty) / rows.lam + 1 - kept)
    at_mean = (weights @ (kept * residuals)) ** 2 / rows.lam
    return Deviance(
        float(by_row.sum()), float((by_row - at_mean).sum()), tuple(np.bincount(rows.study, by_row).tolist())
    )


def pack(d: Array, others: Sequence[Array]) -> bytes:
    """Draws by chain, thinned evenly to no fewer than KEPT_DRAWS."""
    thinned = np.s_[:, :: max(1, d.shape[0] * d.shape[1] // KEPT_DRAWS)]
    buffer = io.BytesIO()
    np.save(buffer, np.dstack([d[thinned], *(other[thinned] for other in others)]).astype(np.float32))
    return buffer.getvalue()


def about(network: Network) -> dict[str, Any]:
    return {"measure": network.measure, "better": network.better, "treatments": network.treatments}


def from_draws(
    network: Network, d: Array, tau: Array, parameters: dict[str, Array], rng: np.random.Generator
) -> dict[str, Any]:
    """The fields of a Fit that draws, by chain, determine. A common-effect model has tau = 0 throughout."""
    flat = d.reshape(-1, d.shape[-1])
    predicted = flat.T + tau.ravel() * rng.standard_normal(tau.size)
    return {
        **about(network),
        "pairs": pairs_from_draws(flat),
        "predictions": intervals(network, [Estimate(*row) for row in _draw_table(predicted)]),
        "tau": summarise(tau) if tau.any() else None,
        "parameters": {name: summarise(draws) for name, draws in parameters.items()},
        "rank_probabilities": rank_probabilities(flat, network.better),
        "packed_draws": pack(d, [*[tau] * bool(tau.any()), *parameters.values()]),
    }
