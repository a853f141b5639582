"""Posterior draws and mixtures become the numbers in a Fit."""

import numpy as np

from filedrawer.engines.counts import Counts
from filedrawer.engines.estimates import QUANTILES, Deviance, Estimate, Summary
from filedrawer.engines.quadrature import mixture_quantiles
from filedrawer.engines.rows import Rows
from filedrawer.engines.stand_ins import StandIns
from filedrawer.measures import Array, Better

_DEVIANCE_DRAWS = 2000
_PAIRS_AT_ONCE = 500


def with_reference(d: Array) -> Array:
    """Puts the reference's zero first on the last axis."""
    return np.concatenate([np.zeros((*d.shape[:-1], 1)), d], axis=-1)


def _draw_table(draws: Array) -> list[tuple[float, float, float, float, float]]:
    """Mean, SD and quantiles of each row. Sorting is several times quicker than `numpy.quantile`."""
    at = QUANTILES * (draws.shape[1] - 1)
    ordered = np.sort(draws)
    below = at.astype(int)
    quantiles = ordered[:, below] + (ordered[:, below + 1] - ordered[:, below]) * (at - below)
    return np.column_stack([draws.mean(axis=1), draws.std(axis=1, ddof=1), quantiles]).tolist()


def summarise(draws: Array) -> Summary:
    return Summary(*_draw_table(draws.reshape(1, -1))[0])


def draw_estimates(draws: Array, *, by_mean: bool = False) -> list[Estimate]:
    """One for each row."""
    return [Estimate(*row, by_mean=by_mean) for row in _draw_table(draws)]


def pairs_from_draws(d: Array, *, by_mean: bool = False) -> tuple[Estimate, ...]:
    by_treatment = np.ascontiguousarray(with_reference(d).T)
    pairs: list[Estimate] = []
    for i, comparator in enumerate(by_treatment[:-1]):
        pairs += draw_estimates(by_treatment[i + 1 :] - comparator, by_mean=by_mean)
    return tuple(pairs)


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
    means = with_reference(means)
    covariances = np.pad(covariances, ((0, 0), (1, 0), (1, 0)))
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


def deviance(
    rows: Rows,
    weights: Array,
    residuals: Array,
    tau: Array,
    uncertainty: Array | float = 0.0,
    arms: tuple[Counts, Array] | None = None,
) -> Deviance:
    """Residual deviance and pD given each study's own effect, which is integrated out here and not sampled.

    There is a row per draw or node. `uncertainty` is the variance of the residuals at a node. Given d and tau,
    a row's own effect has variance lam (1 - kept), and leaves the share kept = lam / (lam + tau²) of its residual.
    Studies with counts have their own likelihood's deviance, from the `Events.averages` in `arms`.
    """
    kept = rows.lam / (rows.lam + tau**2)
    by_row = weights @ (kept**2 * (residuals**2 + uncertainty) / rows.lam + 1 - kept)
    at_mean = (weights @ (kept * residuals)) ** 2 / rows.lam
    residual = np.bincount(rows.study, by_row)
    leverage = np.bincount(rows.study, by_row - at_mean)
    points = np.bincount(rows.study)
    if arms:
        counts, averages = arms
        residual[counts.studies], leverage[counts.studies] = map(counts.study_sum, counts.data.deviance(averages))
        points[counts.studies] += 1
    return Deviance(float(residual.sum()), float(leverage.sum()), tuple(residual.tolist()), tuple(points.tolist()))


def deviance_of_draws(
    rows: Rows, contrasts: Array, tau: Array, stand_ins: StandIns | None = None, eta: Array | None = None
) -> Deviance:
    """`contrasts` are their means, with a row per draw. So has `tau`, with one column, or one for each contrast.

    If there are counts, `eta` has the draws of each arm's predictor, where those were sampled.
    """
    weights = np.full(len(contrasts), 1 / len(contrasts))
    arms = None
    if stand_ins:
        points = stand_ins.predictors(contrasts, tau) if eta is None else (eta, weights[:, None])
        arms = stand_ins.counts, stand_ins.counts.data.averages(*points)
    return deviance(rows, weights, rows.y - contrasts @ rows.rotation.T, tau, arms=arms)


def thinned(draws: Array) -> Array:
    """The chains end to end, cut to about as many draws as a deviance needs."""
    flat = draws.reshape(-1, *draws.shape[2:])
    return flat[:: max(1, len(flat) // _DEVIANCE_DRAWS)]
