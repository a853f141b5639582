"""Bias, error and coverage of every model, on simulated networks whose truth is known, and against the FDA data."""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.measuring import ANTIDEPRESSANTS, DATA, FDA, heading, row
from benchmarks.panels import erring_panel
from benchmarks.simulate import simulate
from filedrawer.api import fit, read_priors, read_studies
from filedrawer.models.fitting import Fitter
from filedrawer.models.registry import MODELS


@dataclass(frozen=True)
class Setting:
    mechanism: str
    idle: float = 0
    studies: int = 60
    treatments: int = 6
    blames_dull_results: bool = False


SETTINGS = {
    "never, though the panel thinks a few do": Setting("none"),
    "at random, though the panel blames dull results": Setting("random", blames_dull_results=True),
    "when not significant": Setting("p-value"),
    "as Copas supposes": Setting("copas"),
    "when not significant, and three treatments in five do nothing": Setting("p-value", idle=0.6),
    "when the effect is small, as no model supposes": Setting("spin"),
    "when not significant, in a pairwise review of 20": Setting("p-value", studies=20, treatments=2),
    "at random, in a pairwise review of 20": Setting("random", studies=20, treatments=2, blames_dull_results=True),
}
QUICK = ("standard", "combined", "selection", "panel-view", "missing-studies", "conflated-prior", "regression")
SAMPLED = ("standard", "copas", "logistic-selection")


def _scores(setting: Setting, models: tuple[str, ...], seed: int) -> dict[str, tuple[float, ...]]:
    """For one network, by model: the mean error, squared error, coverage and width, and if it was reliable."""
    world = simulate(
        seed, studies=setting.studies, treatments=setting.treatments, mechanism=setting.mechanism, idle=setting.idle
    )
    panel = erring_panel(world, seed, blames_dull_results=setting.blames_dull_results)
    fitter = Fitter(world.network, panel.prior_set())
    truth = np.array([world.truth[name] for name in world.network.treatments[1:]])
    scores = {}
    for model in models:
        result = fitter.fit(model if MODELS[model].variants(fitter) else "standard")
        point, lower, upper = np.array([(e.point, e.lower, e.upper) for e in result.effects.values()]).T
        covered = (lower <= truth) & (truth <= upper)
        means = [np.mean(values) for values in (point - truth, (point - truth) ** 2, covered, upper - lower)]
        scores[model] = (*map(float, means), float(result.reliable))
    return scores


def calibrate(networks: int, first_seed: int, models: tuple[str, ...]) -> None:
    table: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    heading(f"{networks} networks a row: RMSE and coverage", "Studies go missing", *(f"`{name}`" for name in models))
    with ProcessPoolExecutor(2) as pool:
        for number, (name, setting) in enumerate(SETTINGS.items()):
            seeds = range(first_seed + 10_000 * number, first_seed + 10_000 * number + networks)
            scores = list(pool.map(partial(_scores, setting, models), seeds))
            for model in models:
                bias, squared, coverage, width, reliable = np.mean([own[model] for own in scores], axis=0)
                table[model].append((bias, squared**0.5, coverage, width, networks * (1 - reliable)))
            row([name, *(f"{table[model][-1][1]:.3f}; {table[model][-1][2]:.1%}" for model in models)])

    heading(
        "Over all rows",
        "Model",
        "Mean RMSE against unadjusted",
        "Lowest coverage",
        "Width against unadjusted",
        "Bias",
        "Unreliable fits",
    )
    unadjusted = np.mean(table["standard"], axis=0)
    for model, rows in table.items():
        bias, rmse, coverage, width, unreliable = np.transpose(rows)
        cells = f"{rmse.mean() / unadjusted[1]:.3f}", f"{coverage.min():.1%}", f"{width.mean() / unadjusted[3]:.2f}"
        row([f"`{model}`", *cells, f"{bias.min():+.3f} to {bias.max():+.3f}", round(unreliable.sum())])


def against_the_fda() -> None:
    """No panel was asked. The number, or the list, of trials that really were missing stands in for one."""
    heading("The published antidepressant trials against the FDA's", "Model", "Given", "Bias", "RMSE of 12 effects")
    truth = fit(FDA.network()).effects
    published = ANTIDEPRESSANTS.network()
    listed = read_studies(
        DATA / ANTIDEPRESSANTS.file,
        measure="SMD",
        better="higher",
        reference="placebo",
        known_missing=DATA / "antidepressants_known_missing.csv",
    )
    chances = read_priors(DATA / "antidepressants.priors.json")
    cases = (
        ("standard", "nothing", published, None),
        ("combined", "how many are missing", published, read_priors(DATA / "antidepressants_totals.priors.json")),
        ("combined", "which are missing", listed, None),
        ("regression", "nothing", published, None),
        ("copas", "illustrative chances", published, chances),
        ("logistic-selection", "Trinquart's priors", published, chances),
    )
    for model, given, network, priors in cases:
        effects = fit(network, priors, model=model).effects
        errors = np.array([effect.mean - truth[name].mean for name, effect in effects.items()])
        row([f"`{model}`", given, f"{errors.mean():+.3f}", f"{np.sqrt((errors**2).mean()):.3f}"])
