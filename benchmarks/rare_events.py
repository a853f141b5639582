"""How often 95% intervals hold the truth when events are rare and arms unequal. All the trials are simulated."""

import numpy as np
from scipy import special

from benchmarks.measuring import heading, row
from filedrawer.api import read_studies
from filedrawer.models.fitting import Fitter

CONTROL_RISK = 0.002
ODDS_RATIO = 2.0
TAU = 0.2
TRIALS = 20
MODELS = ("standard", "frequentist")


def _trials(allocation: int, rng: np.random.Generator) -> bytes:
    """Of 200 to 1,500 people each. `allocation` people get the drug for each who gets the control."""
    lines = ["study,treatment,events,n"]
    for i in range(TRIALS):
        controls = int(rng.integers(200, 1500)) // (1 + allocation)
        level = special.logit(CONTROL_RISK)
        risk = special.expit(level + np.log(ODDS_RATIO) + rng.normal(0, TAU))
        lines.append(f"{i},Control,{rng.binomial(controls, CONTROL_RISK)},{controls}")
        lines.append(f"{i},Drug,{rng.binomial(allocation * controls, risk)},{allocation * controls}")
    return "\n".join(lines).encode()


def coverage(allocation: int, networks: int, seed: int) -> dict[str, float]:
    """By model, and under "one-sided" the share of networks with no event on the control."""
    rng = np.random.default_rng([seed, allocation])
    scores = []
    for _ in range(networks):
        network = read_studies(_trials(allocation, rng), measure="OR", better="lower", reference="Control")
        fitter = Fitter(network)
        effects = [fitter.fit(model).effects["Drug"] for model in MODELS]
        scores.append([*(own.lower < np.log(ODDS_RATIO) < own.upper for own in effects), bool(network.one_sided)])
    return dict(zip((*MODELS, "one-sided"), np.mean(scores, axis=0).tolist(), strict=True))


def rare_events(networks: int, seed: int) -> None:
    columns = *(f"`{model}`" for model in MODELS), "No event on the control"
    heading(f"Coverage with a control risk of {CONTROL_RISK:.1%}: {networks} reviews a row", "Allocation", *columns)
    for allocation in (1, 2, 3, 4):
        row([f"{allocation}:1", *(f"{share:.1%}" for share in coverage(allocation, networks, seed).values())])
