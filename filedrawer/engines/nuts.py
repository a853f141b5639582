"""Compiles a PyMC model once, then samples it until it can be trusted or the budget is spent."""

import math
import os
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from filedrawer.engines.problem import Problem
from filedrawer.measures import Array
from filedrawer.models.result import DIVERGENCE_SHARE, ENOUGH_ESS, Sampling

SMALLEST_BUCKET = 64
CHAINS, TUNE, DRAWS = 4, 200, 1000
MOST_CHAINS = 48
"""The budget. It counts draws and not seconds, so that a seed gives the same result on a busy machine."""
_TARGET_ACCEPT = (0.8, 0.95, 0.99)

_compiled: dict[tuple[str, int], Any] = {}


@dataclass(frozen=True)
class Sample:
    kept: Array
    """Chains, draws, and the values that the model's builder returns."""
    sampling: Sampling
    compile_seconds: float


def compiled(problem: Problem) -> Any:
    size = max(SMALLEST_BUCKET, 2 ** math.ceil(math.log2(problem.parameters)))
    if (problem.kind, size) not in _compiled:
        import nutpie

        from filedrawer.engines.graph import build

        model = build(problem, size)
        _compiled[problem.kind, size] = nutpie.compile_pymc_model(model, var_names=["kept"])
    return _compiled[problem.kind, size]


def sample(problem: Problem, reported: Array, seed: int) -> Sample:
    """`reported` has a column for each reported quantity, which is a weighted sum of the first kept values."""
    start = time.perf_counter()
    import arviz_stats.base  # noqa: F401  # Importing is part of getting ready, not of fitting.

    model = compiled(problem).with_data(**problem.packed())
    compile_seconds = time.perf_counter() - start

    seeds = np.random.default_rng(seed)
    spent, level, chains = 0, 0, CHAINS
    batches: list[tuple[Array, int]] = []
    while True:
        batches.append(_run(model, chains, _TARGET_ACCEPT[level], int(seeds.integers(2**31))))
        spent += chains
        kept = np.concatenate([values[..., : problem.parameters] for values, _ in batches])
        divergences = sum(count for _, count in batches)
        sampling = _diagnose(kept[..., : len(reported)] @ reported, divergences)
        if not sampling.shortfalls or spent + CHAINS > MOST_CHAINS:
            return Sample(kept, sampling, compile_seconds)
        stuck = divergences >= DIVERGENCE_SHARE * sampling.draws or sampling.ess < ENOUGH_ESS / 10
        if stuck and level + 1 < len(_TARGET_ACCEPT):
            batches, level, chains = [], level + 1, CHAINS
        else:
            wanted = len(kept) * (1.2 * ENOUGH_ESS / max(sampling.ess, 1) - 1)
            chains = min(max(2, 2 * math.ceil(wanted / 2)), MOST_CHAINS - spent)


def _run(model: Any, chains: int, target_accept: float, seed: int) -> tuple[Array, int]:
    import nutpie

    trace = nutpie.sample(
        model,
        chains=chains,
        cores=min(chains, os.cpu_count() or 1),
        tune=TUNE if target_accept == _TARGET_ACCEPT[0] else 3 * TUNE,
        draws=DRAWS,
        target_accept=target_accept,
        seed=seed,
        save_warmup=False,
        progress_bar=False,
    )
    return trace.posterior["kept"].to_numpy(), int(trace.sample_stats["diverging"].sum())


def _diagnose(draws: Array, divergences: int) -> Sampling:
    from arviz_stats.base import array_stats

    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1, method="bulk")
    rhat = array_stats.rhat(draws, chain_axis=0, draw_axis=1)
    return Sampling(
        ess=float(np.nan_to_num(ess).min()),
        draws=draws.shape[0] * draws.shape[1],
        rhat=float(np.nan_to_num(rhat, nan=99, posinf=99).max()),
        divergences=divergences,
    )
