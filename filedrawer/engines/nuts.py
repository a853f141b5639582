"""Compiles a PyMC model once, then samples it until it can be trusted or the budget is spent."""

import math
import os
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from filedrawer.engines.estimates import DIVERGENCE_SHARE, ENOUGH_ESS, Sampling
from filedrawer.engines.posterior import Named
from filedrawer.engines.problem import Problem
from filedrawer.measures import Array

SMALLEST_BUCKET = 64
CHAINS = 4
TUNE = 200
DRAWS = 1000
MOST_CHAINS = 48
"""The budget. It counts draws and not seconds, so that a seed gives the same result on a busy machine."""
_TARGET_ACCEPT = (0.8, 0.95, 0.99)


@dataclass(frozen=True)
class Compiled:
    model: Any
    ranks: dict[str, int]
    """Of each of the builder's results: 0 for a number and 1 for a vector."""

    def named(self, kept: Array) -> Named:
        """The reverse of the packing in `graph.build`."""
        lengths = kept[0, 0, : len(self.ranks)].astype(int)
        _, *results, _ = np.split(kept, np.cumsum([len(lengths), *lengths]), axis=-1)
        return {
            name: values.copy() if rank else values[..., 0].copy()
            for (name, rank), values in zip(self.ranks.items(), results, strict=True)
        }


@dataclass(frozen=True)
class Sample:
    draws: Named
    """What the builder returns, with its "coefficients" split into the design's blocks."""
    sampling: Sampling
    compile_seconds: float


_compiled: dict[Hashable, Compiled] = {}


def compiled(problem: Problem, at_least: int = SMALLEST_BUCKET) -> Compiled:
    size = max(at_least, 2 ** math.ceil(math.log2(problem.size)))
    key = problem.signature, size
    if key not in _compiled:
        import nutpie

        from filedrawer.engines.graph import build

        model, ranks = build(problem, size)
        _compiled[key] = Compiled(nutpie.compile_pymc_model(model, var_names=["kept"]), ranks)
    return _compiled[key]


def sample(problem: Problem, reported: Callable[[Named], list[Array]], seed: int) -> Sample:
    """`reported` picks from the draws, or works out, every quantity whose sampling must be good enough."""
    start = time.perf_counter()
    import arviz_stats.base  # noqa: F401  # Importing is part of getting ready, not of fitting.

    ready = compiled(problem)
    model = ready.model.with_data(**problem.packed())
    compile_seconds = time.perf_counter() - start

    seeds = np.random.default_rng(seed)
    batches: list[Named] = []
    divergences = 0
    caution = 0
    chains = CHAINS
    spent = 0
    while True:
        kept, diverged = _run(model, chains, _TARGET_ACCEPT[caution], int(seeds.integers(2**31)))
        batches.append(ready.named(kept))
        divergences += diverged
        spent += chains
        draws = {name: np.concatenate([batch[name] for batch in batches]) for name in ready.ranks}
        draws |= problem.design.split(draws.pop("coefficients"))
        checked = np.dstack(reported(draws))
        sampling = _diagnose(checked, divergences)
        if not sampling.shortfalls or spent + CHAINS > MOST_CHAINS:
            return Sample(draws, sampling, compile_seconds)

        stuck = divergences >= DIVERGENCE_SHARE * sampling.draws or sampling.ess < ENOUGH_ESS / 10
        if stuck and caution + 1 < len(_TARGET_ACCEPT):
            # Start again with shorter steps.
            batches = []
            divergences = 0
            caution += 1
            chains = CHAINS
        else:
            wanted = len(checked) * (1.2 * ENOUGH_ESS / max(sampling.ess, 1) - 1)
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
