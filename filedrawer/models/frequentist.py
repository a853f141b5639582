"""Generalised least squares with REML tau."""

from typing import Any

import numpy as np
from scipy import special

from filedrawer.engines import exact, summaries
from filedrawer.engines.linear import Linear
from filedrawer.engines.rows import Rows
from filedrawer.measures import Z95, Array, contrast_variance
from filedrawer.models.result import Cochran, Estimate, Frequentist, Summary
from filedrawer.panel.priorset import PriorSet


def with_missing_studies(rows: Rows, priors: PriorSet | None) -> tuple[Linear, Array]:
    """The rows, plus each cell of a Part B grid as a two-arm study weighted by its count; and each row's design."""
    network = rows.network
    designs = {design: i for i, design in enumerate(network.designs)}
    parts = [(rows.y, rows.lam, rows.x, np.ones(len(rows.y)), rows.design[rows.study])]
    for t, name in enumerate(network.treatments[1:]):
        if priors and (grid := priors.grid_for(name)):
            size, effect = np.argwhere(grid.mean_counts).T
            parts.append(
                (
                    network.measure.to_analysis(grid.effects)[effect],
                    contrast_variance(priors.unit_variance or 0, grid.sizes)[size],
                    np.eye(rows.x.shape[1])[np.full(len(size), t)],
                    np.array(grid.mean_counts)[size, effect],
                    np.full(len(size), designs.setdefault((network.reference, name), len(designs))),
                )
            )
    y, lam, x, count, design = map(np.concatenate, zip(*parts, strict=True))
    return Linear(y, lam, x, count), design


def split_q(model: Linear, design: Array) -> tuple[Cochran, Cochran, Cochran]:
    """In total, within designs and between them."""
    count = np.broadcast_to(model.count, model.y.shape)
    q, df = 0.0, 0.0
    order = np.argsort(design, kind="stable")
    for at in np.split(order, np.flatnonzero(np.diff(design[order])) + 1):
        scale = np.sqrt(count[at] / model.lam[at])
        x, y = model.x[at] * scale[:, None], model.y[at] * scale
        x = x[:, x.any(axis=0)]
        solution, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        q, df = q + float(((y - x @ solution) ** 2).sum()), df + float(count[at].sum() - rank)

    def cochran(q: float, df: float) -> Cochran:
        return Cochran(max(q, 0.0), round(df, 9)) if df > 1e-9 else Cochran(0.0, 0.0)

    total = cochran(model.q(), model.df)
    return total, cochran(q, df), cochran(total.q - q, total.df - df)


def normal_estimate(mean: float, variance: float) -> Estimate:
    sd = variance**0.5
    return Estimate(mean, sd, mean, mean - Z95 * sd, mean + Z95 * sd)


def fit_frequentist(rows: Rows, priors: PriorSet | None, common: bool, rng: np.random.Generator) -> dict[str, Any]:
    """The fields of a Fit."""
    network = rows.network
    model, design = with_missing_studies(rows, priors)
    tau = 0.0 if common else model.reml_tau()
    solution = model.solve(np.array([tau]))
    mean, covariance = solution.mean[0], solution.covariance[0]
    (means,), (variances,) = summaries.pair_moments(solution.mean, solution.covariance)

    count = len(network.treatments)
    beats = np.zeros((count, count))
    i, j = np.triu_indices(count, 1)
    beats[j, i] = special.ndtr(network.better.sign * means / np.sqrt(variances))
    beats[i, j] = 1 - beats[j, i]
    p_score = dict(zip(network.treatments, (beats.sum(axis=1) / (count - 1)).tolist(), strict=True))

    predictions, notes = {}, []
    if common or model.df >= 2:
        # Higgins, Thompson and Spiegelhalter's t interval, with the degrees of freedom that netmeta uses.
        reach = (Z95 if common else special.stdtrit(model.df - 1, 0.975)) * np.sqrt(np.diag(covariance) + tau**2)
        predictions = {
            t: (float(m - r), float(m + r)) for t, m, r in zip(network.treatments[1:], mean, reach, strict=True)
        }
    if not common and model.df < 1e-9:
        notes.append("No comparison is repeated and there is no loop, so tau cannot be estimated and is taken as 0.")
    resampled = mean + rng.standard_normal((exact.DRAWS, count - 1)) @ np.linalg.cholesky(covariance).T
    return {
        **summaries.about(network),
        "engine": "least squares",
        "pairs": tuple(map(normal_estimate, means.tolist(), variances.tolist())),
        "predictions": predictions,
        "tau": None if common else Summary(tau, None, tau, None, None),
        "rank_probabilities": summaries.rank_probabilities(resampled, network.better),
        "frequentist": Frequentist(*split_q(model, design), p_score),
        "notes": tuple(notes),
    }
