"""Bias, error and coverage of every model, on simulated networks whose truth is known, and against the FDA data."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from benchmarks.measuring import ANTIDEPRESSANTS, DATA, FDA, heading, row
from benchmarks.simulate import MECHANISMS, grids, simulate
from filedrawer.api import fit, read_priors
from filedrawer.models.fitting import Fitter
from filedrawer.models.registry import MODELS

PANELS = {"accurate": 1.0, "half": 0.5, "double": 2.0}
WITHOUT_PANEL = (("standard", None), ("frequentist", None), ("regression", "smallest-se"), ("regression", "zero-se"))
WITH_PANEL = (
    ("missing-studies", None),
    ("conflated-prior", None),
    ("frequentist", "missing-studies"),
    ("copas", "25-75"),
    ("copas-by-design", "25-75"),
    ("logistic-selection", None),
)


def _name(model: str, scenario: str | None) -> str:
    return f"`{model}`, {scenario}" if scenario else f"`{model}`"


def calibrate(networks: int) -> None:
    for number, mechanism in enumerate(MECHANISMS):
        found: dict[tuple[str, str], list[tuple[float, float, float, float, bool]]] = defaultdict(list)
        shown = []
        for seed in range(10_000 * number, 10_000 * number + networks):
            world = simulate(seed, mechanism=mechanism)
            shown.append(world.published.mean())
            # Where nothing is missing, half and double are the same as the truth.
            panels = {"none needed": 0.0} | ({"accurate": 1.0} if mechanism == "none" else PANELS)
            for panel, error in panels.items():
                fitter = Fitter(world.network, world.priors(error) if error else None)
                for model, scenario in WITH_PANEL if error else WITHOUT_PANEL:
                    allowed = scenario in MODELS[model].variants(fitter)
                    result = (
                        fitter.fit(model, scenario)
                        if allowed
                        else fitter.fit(model if model == "frequentist" else "standard")
                    )
                    pairs = [(result.effects[name], truth) for name, truth in world.truth.items()]
                    errors = np.array([effect.mean - truth for effect, truth in pairs])
                    covered = np.mean([effect.lower <= truth <= effect.upper for effect, truth in pairs])
                    width = np.mean([effect.upper - effect.lower for effect, _ in pairs])
                    found[_name(model, scenario), panel].append(
                        (errors.mean(), (errors**2).mean(), covered, width, result.reliable)
                    )
        title = f"Selection: {mechanism} ({networks} networks; {np.mean(shown):.0%} of studies published)"
        heading(title, "Model", "Panel", "Bias", "RMSE", "Coverage", "Interval width", "Unreliable fits")
        for (name, panel), values in found.items():
            bias, squared, coverage, width, reliable = np.mean(values, axis=0)
            row(
                [
                    name,
                    panel,
                    f"{bias:+.3f}",
                    f"{squared**0.5:.3f}",
                    f"{coverage:.1%}",
                    f"{width:.2f}",
                    round((1 - reliable) * networks),
                ]
            )


def against_the_fda() -> None:
    heading("The published antidepressant trials against the FDA's", "Model", "Bias", "RMSE of 12 effects")
    truth = fit(FDA.network(), tau_prior="uniform:10").effects
    published = ANTIDEPRESSANTS.network()
    regulator = FDA.network()
    # No panel was asked, so Part B is given the trials that really were missing: the best that a panel could do.
    unpublished = [study for study in regulator.studies if study.name not in {seen.name for seen in published.studies}]
    priors = replace(read_priors(DATA / "antidepressants.priors.json"), missing=grids(unpublished))
    fitter = Fitter(published, priors, tau_prior="uniform:10")
    for model, scenario in (*WITHOUT_PANEL, *WITH_PANEL):
        errors = np.array(
            [effect.mean - truth[name].mean for name, effect in fitter.fit(model, scenario).effects.items()]
        )
        row([_name(model, scenario), f"{errors.mean():+.3f}", f"{np.sqrt((errors**2).mean()):.3f}"])
