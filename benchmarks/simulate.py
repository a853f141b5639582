"""Seeded random networks, with and without selective publication. All of it is simulated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from filedrawer.measures import Array, Better, Measure, contrast_variance
from filedrawer.panel import part_a
from filedrawer.panel.priorset import MissingStudies, Percentiles, PriorSet, Publication
from filedrawer.studies.network import Network, connected_parts
from filedrawer.studies.study import Study

SIZES = (40, 70, 100, 150, 250, 400)
EFFECTS = tuple(np.round(np.arange(-0.7, 1, 0.15), 2).tolist())
UNIT_VARIANCE = 4.0
REFERENCE = "T0"


@dataclass(frozen=True)
class World:
    """Every study that was done, and which were published. Effects are SMDs, and higher is better."""

    truth: dict[str, float]
    studies: tuple[Study, ...]
    published: Array
    chances: tuple[float, float]
    """The true chance of publication of the smallest and of the largest study."""

    @property
    def network(self) -> Network:
        shown = tuple(study for study, seen in zip(self.studies, self.published, strict=True) if seen)
        return Network(measure=Measure.SMD, better=Better.HIGHER, reference=REFERENCE, studies=shown, simulated=True)

    def priors(self, error: float = 1.0) -> PriorSet:
        """A panel that knows the truth, or that is out by the factor `error` in how many studies are missing."""
        believed = [p / (p + error * (1 - p)) for p in self.chances]
        small, large = (
            tuple(np.clip(100 * p + np.arange(-20, 21, 10) * min(1, 10 * (1 - p)), 0, 100).tolist()) for p in believed
        )
        beta = part_a.betas_from(small, large)
        return PriorSet(
            measure=Measure.SMD,
            reference=REFERENCE,
            unit_variance=UNIT_VARIANCE,
            publication=Publication(SIZES[0], SIZES[-1], (Percentiles(None, small, large),), beta),
            missing=grids([s for s, seen in zip(self.studies, self.published, strict=True) if not seen], error),
            simulated=True,
        )


def grids(unpublished: Sequence[Study], error: float = 1.0) -> tuple[MissingStudies, ...]:
    """Each contrast with the reference, counted in the nearest cell of its treatment's grid."""
    counts: dict[str, Array] = defaultdict(lambda: np.zeros((len(SIZES), len(EFFECTS))))
    for study in unpublished:
        for arm, effect, se in zip(study.arms[1:], study.effects, study.ses, strict=True):
            size = np.argmin(np.abs(np.log(UNIT_VARIANCE / se**2 / np.array(SIZES))))
            counts[arm][size, np.argmin(np.abs(np.array(EFFECTS) - effect))] += error
    return tuple(MissingStudies((arm,), SIZES, EFFECTS, tuple(map(tuple, c.tolist()))) for arm, c in counts.items())


def simulate(seed: int, *, studies: int = 60, treatments: int = 6, mechanism: str = "none", idle: float = 0) -> World:
    """Four studies in five have the reference, and only those can go unpublished. One in five has three arms.

    `idle` is the share of treatments that do nothing. The mechanisms by which a study is published are:

    none      always
    random    with chance 65%
    copas     with a chance that rises from 30% to 85% with size, and rho 0.8
    p-value   always if it has any significant benefit, and otherwise with chance 30%
    spin      with a chance that rises smoothly with its best effect, whatever its p-value: 50% at an SMD of 0.2.
              Significant harm is always published. No model assumes this.
    """
    rng = np.random.default_rng(seed)
    while True:
        d = np.append(0, rng.uniform(0.1, 0.5, treatments - 1))
        d[1 : 1 + round(idle * (treatments - 1))] = 0
        tau = rng.uniform(0.05, 0.2)
        sizes = rng.choice(SIZES, studies)
        made = [_study(f"Simulated {i + 1}", size, d, tau, mechanism, rng) for i, size in enumerate(sizes)]
        seen = np.array([published for _, published in made])
        parts = connected_parts(study.arms for study, published in made if published)
        if len(parts) == 1 and len(parts[0]) == treatments:
            break
    smallest, largest = np.sqrt(UNIT_VARIANCE / np.array([SIZES[0], SIZES[-1]]))
    power = [float(special.ndtr((d[1:] - 1.96 * se) / np.hypot(se, tau)).mean()) for se in (smallest, largest)]
    spin = [float(special.ndtr((d[1:] - 0.2) / np.sqrt(se**2 + tau**2 + 0.25**2)).mean()) for se in (smallest, largest)]
    chances = {
        "none": (1.0, 1.0),
        "random": (0.65, 0.65),
        "copas": (0.3, 0.85),
        "p-value": (0.3 + 0.7 * power[0], 0.3 + 0.7 * power[1]),
        "spin": (spin[0], spin[1]),
    }
    truth = {f"T{t}": float(d[t]) for t in range(1, treatments)}
    return World(truth, tuple(study for study, _ in made), seen, chances[mechanism])


def _study(name: str, size: int, d: Array, tau: float, mechanism: str, rng: np.random.Generator) -> tuple[Study, bool]:
    count = min(2 + (rng.random() < 0.2), len(d))
    controlled = rng.random() < 0.8 or count == len(d)
    actives = np.sort(1 + rng.choice(len(d) - 1, count - 1 if controlled else count, replace=False))
    arms = np.append(0, actives) if controlled else actives
    variance = float(contrast_variance(UNIT_VARIANCE, size, count))
    shape = (np.eye(count - 1) + 1) / 2
    between, error = (np.linalg.cholesky(shape) @ rng.standard_normal((count - 1, 2))).T
    effects = d[arms[1:]] - d[arms[0]] + tau * between + np.sqrt(variance) * error
    published = True
    if controlled and mechanism == "copas":
        small, large = contrast_variance(UNIT_VARIANCE, [SIZES[0], SIZES[-1]], count) ** -0.5
        u = np.interp(variance**-0.5, [small, large], special.ndtri([0.3, 0.85]))
        lucky = error.mean() / np.sqrt(shape.mean())
        published = bool(u + 0.8 * lucky + 0.6 * rng.standard_normal() > 0)
    elif controlled and mechanism == "p-value":
        published = bool(effects.max() > 1.96 * np.sqrt(variance) or rng.random() < 0.3)
    elif controlled and mechanism == "random":
        published = bool(rng.random() < 0.65)
    elif controlled and mechanism == "spin":
        harm = effects.min() < -1.96 * np.sqrt(variance)
        published = bool(harm or rng.random() < special.ndtr((effects.max() - 0.2) / 0.25))
    return Study.of(name, (f"T{arm}" for arm in arms), effects, variance * shape), published


def as_csv(network: Network) -> str:
    """In our own layout. It holds only one covariance a study, which is all that simulated studies have."""
    lines = ["study,treatment,comparator,effect,se,comparator_se"]
    for study in network.studies:
        shared = study.covariance[0][1] ** 0.5 if len(study.arms) > 2 else ""
        lines += [
            f"{study.name},{arm},{study.arms[0]},{y},{se},{shared}"
            for arm, y, se in zip(study.arms[1:], study.effects, study.ses, strict=True)
        ]
    return "\n".join(lines) + "\n"
