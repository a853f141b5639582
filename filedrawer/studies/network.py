"""The Network: studies as contrasts with their baseline arm, on the analysis scale."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Self

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr, replace

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.measures import Array, Better, Measure
from filedrawer.names import fold, listed


class Study(Struct, frozen=True):
    name: str
    arms: tuple[str, ...]
    """The baseline comes first."""
    effects: tuple[float, ...]
    """Each later arm against the baseline."""
    covariance: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        m = len(self.arms) - 1
        limits.refuse_over(m + 1, limits.ARMS, f"arms in {self.name}")
        shape = [len(self.effects), *map(len, self.covariance)]
        if m < 1 or len(set(self.arms)) <= m or shape != [m] * (m + 1):
            raise InputError(f"{self.name}: a study needs two or more different arms, and an effect for all but one.")
        values = (
            [self.covariance[0][0]] if m == 1 else np.linalg.eigvalsh(np.nan_to_num(self.covariance, nan=1e30)).tolist()
        )
        if not values[0] > 1e-9 * values[-1]:
            raise InputError(
                f"{self.name}: these standard errors cannot all be true (their covariance is not positive definite). "
                "The shared arm's own SE must be smaller than the SE of each comparison with it."
            )
        if not (values[0] >= 1e-24 and values[-1] <= 1e24 and all(abs(y) <= limits.MAGNITUDE for y in self.effects)):
            raise InputError(f"{self.name}: an effect or standard error is too large or too small to be real.")

    @classmethod
    def of(cls, name: str, arms: Iterable[str], effects: Array, covariance: Array) -> Self:
        return cls(name, tuple(arms), tuple(effects.tolist()), tuple(map(tuple, covariance.tolist())))

    @property
    def ses(self) -> tuple[float, ...]:
        return tuple(row[i] ** 0.5 for i, row in enumerate(self.covariance))

    def _contrasts(self, arms: Sequence[str]) -> tuple[Array, Array]:
        picks = np.array([[arm == own for own in self.arms[1:]] for arm in arms], dtype=float)
        change = picks[1:] - picks[0]
        return change @ self.effects, change @ self.covariance @ change.T

    def reordered(self, arms: Sequence[str]) -> Self:
        """The same study against another baseline, `arms[0]`."""
        return self if tuple(arms) == self.arms else self.of(self.name, arms, *self._contrasts(arms))

    def contrast(self, treatment: str, comparator: str) -> tuple[float, float]:
        """The effect and its variance."""
        effect, variance = self._contrasts([comparator, treatment])
        return effect.item(), variance.item()

    def merged(self, source: str, target: str) -> Self | None:
        """With `source` counted as `target`. Two such arms are pooled by GLS; None if only one arm is left."""
        names = [target if arm == source else arm for arm in self.arms]
        arms = list(dict.fromkeys(names))
        if len(arms) == len(names):
            return replace(self, arms=tuple(names))
        if len(arms) == 1:
            return None
        design = np.array([[name == arm for arm in arms[1:]] for name in names[1:]], dtype=float)
        weighted = np.linalg.solve(self.covariance, design)
        covariance = np.linalg.inv(design.T @ weighted)
        return self.of(self.name, arms, covariance @ weighted.T @ self.effects, covariance)


class Network(Struct, frozen=True, kw_only=True, dict=True):
    """Studies are sorted by name and re-expressed against their baseline, so how they were typed never matters."""

    measure: Measure
    better: Better
    reference: str
    studies: tuple[Study, ...]
    order: tuple[str, ...] = ()
    """Oldest or control first. When given, bias may also act in studies without the reference."""
    notes: tuple[str, ...] = ()
    """Every assumption made on the way from the file."""

    def __post_init__(self) -> None:
        force_setattr(self, "measure", Measure(self.measure))
        force_setattr(self, "better", Better(self.better))
        self._check()
        position = {name: i for i, name in enumerate(self.treatments)}
        studies = [study.reordered(sorted(study.arms, key=position.__getitem__)) for study in self.studies]
        force_setattr(self, "studies", tuple(sorted(studies, key=lambda study: study.name)))
        force_setattr(self, "order", self.treatments if self.order else ())

    def _check(self) -> None:
        if not self.studies:
            raise InputError("There are no studies to analyse.")
        names = sorted({arm for study in self.studies for arm in study.arms})
        limits.refuse_over(len(self.studies), limits.STUDIES, "studies")
        limits.refuse_over(len(names), limits.TREATMENTS, "treatments")
        problems = [f"Two studies are called {n}." for n, k in Counter(s.name for s in self.studies).items() if k > 1]
        if self.reference not in names:
            problems.append(f"No study has the reference, {self.reference}. They have {listed(names, most=40)}.")
        if self.order and (absent := [name for name in names if name not in (self.reference, *self.order)]):
            problems.append(f"The treatment order leaves out {listed(absent)}. List every treatment, oldest first.")
        if len(parts := connected_parts(study.arms for study in self.studies)) > 1:
            described = "; ".join(f"({i}) {listed(part, most=40)}" for i, part in enumerate(parts, 1))
            problems.append(
                f"The network falls into {len(parts)} parts that no study links: {described}. "
                "Check the spelling of treatments, add a linking study, or analyse each part alone."
            )
        if problems:
            raise InputError(*problems)

    @cached_property
    def treatments(self) -> tuple[str, ...]:
        """The reference, then the others in the review's order, or else alphabetically."""
        rank = {name: i for i, name in enumerate(self.order)}
        others = {arm for study in self.studies for arm in study.arms} - {self.reference}
        return self.reference, *sorted(others, key=lambda name: (rank.get(name, 0), name.casefold(), name))

    @cached_property
    def designs(self) -> tuple[tuple[str, ...], ...]:
        return tuple(sorted({study.arms for study in self.studies}))

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], list[int]]:
        """For each (comparator, treatment) that some study compares, the indices of those studies."""
        found: dict[tuple[str, str], list[int]] = {}
        for i, study in enumerate(self.studies):
            for pair in combinations(study.arms, 2):
                found.setdefault(pair, []).append(i)
        return dict(sorted(found.items(), key=lambda item: [*map(self.treatments.index, item[0])]))

    @cached_property
    def unit(self) -> float:
        """The scale of the vague priors. It follows the data for MD, so that changing units changes nothing."""
        if self.measure is not Measure.MD:
            return 1.0
        pairs = [study.contrast(*pair) for study in self.studies for pair in combinations(study.arms, 2)]
        return max(max(abs(effect), variance**0.5) for effect, variance in pairs)

    @cached_property
    def decimals(self) -> int:
        """How many decimal places to show."""
        if self.measure is not Measure.MD:
            return 2
        return int(np.clip(1 - np.floor(np.log10(min(study.ses[0] for study in self.studies) / 2)), 0, 12))

    @property
    def simulated(self) -> bool:
        return any(study.name.casefold().startswith("simulated") for study in self.studies)

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.studies)).hexdigest()

    def directed(self, study: Study) -> bool:
        """Whether bias has a direction in this study: it has the reference, or the treatments are ordered."""
        return bool(self.order) or study.arms[0] == self.reference

    def find(self, treatment: str) -> str:
        """The network's spelling of a treatment."""
        for name in self.treatments:
            if fold(name) == fold(treatment):
                return name
        raise InputError(f"No study has the treatment {treatment}. They have {listed(self.treatments, most=40)}.")

    def without(self, studies: Collection[str]) -> Self:
        if unknown := set(studies) - {study.name for study in self.studies}:
            raise InputError(f"Cannot exclude {listed(sorted(unknown))}: there is no such study.")
        kept = tuple(study for study in self.studies if study.name not in studies)
        return replace(self, studies=kept, notes=(*self.notes, f"Excluded {listed(studies)}.")) if studies else self

    def merged(self, source: str, target: str) -> Self:
        """With every arm of `source` counted as `target`."""
        source, target = self.find(source), self.find(target)
        if source in (target, self.reference):
            raise InputError(f"{source} cannot be merged into {target}. Choose two treatments, and keep the reference.")
        results = [(study, study.merged(source, target)) for study in self.studies]
        notes = [f"Merged {source} into {target}."]
        if pooled := [old.name for old, new in results if new and len(new.arms) < len(old.arms)]:
            notes.append(f"Pooled those two arms in {listed(pooled)}.")
        if dropped := [old.name for old, new in results if not new]:
            notes.append(f"Set aside {listed(dropped)}, which compared only those two.")
        return replace(self, studies=tuple(new for _, new in results if new), notes=(*self.notes, *notes))


def connected_parts(groups: Iterable[Iterable[str]]) -> list[list[str]]:
    """The sets of treatments that chains of these groups join."""
    part_of: dict[str, set[str]] = {}
    for group in groups:
        parts = [part_of.setdefault(name, {name}) for name in group]
        largest = max(parts, key=len)
        for part in parts:
            if part is not largest:
                largest |= part
                part_of.update(dict.fromkeys(part, largest))
    return sorted(sorted(part) for part in {id(part): part for part in part_of.values()}.values())
