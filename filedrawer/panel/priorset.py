"""The PriorSet, and its JSON form: the priors file."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.grids import decode
from filedrawer.measures import Measure
from filedrawer.names import fold, listed

PERCENTILES = (0, 25, 50, 75, 100)

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_LENGTH)]
Names = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=limits.TREATMENTS)]
Real = Annotated[float, Meta(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Positive = Annotated[float, Meta(ge=limits.MAGNITUDE**-2, le=limits.MAGNITUDE**2)]
Size = Annotated[float, Meta(ge=1, le=limits.STUDY_SIZE)]
Count = Annotated[float, Meta(ge=0, le=limits.MISSING_STUDIES)]
Shape = Annotated[float, Meta(ge=0.1, le=1e5)]


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    """Immutable. A misspelt key in a file is an error, never a silent default."""


class Entry(Value, frozen=True):
    treatments: Names | None
    """None means every treatment that has no entry of its own."""


class Percentiles(Entry, frozen=True):
    """The panel's 0th, 25th, 50th, 75th and 100th percentiles of the chance of publication, in per cent."""

    small: tuple[float, ...]
    large: tuple[float, ...]

    def __post_init__(self) -> None:
        for values in (self.small, self.large):
            if len(values) != 5 or list(values) != sorted(values) or not all(0 <= v <= 100 for v in values):
                raise InputError("Percentiles are five values from 0 to 100, lowest first")


class BetaPriors(Value, frozen=True):
    """The two shapes of a Beta prior on the chance of publication, for a small and for a large study."""

    small: tuple[Shape, Shape]
    large: tuple[Shape, Shape]


class Publication(Value, frozen=True):
    """Part A. With no sizes, "small" and "large" mean the least and most precise published studies."""

    small_size: Size | None = None
    large_size: Size | None = None
    percentiles: tuple[Percentiles, ...] = ()
    beta: BetaPriors | None = None

    def __post_init__(self) -> None:
        if (self.small_size is None) != (self.large_size is None):
            raise InputError("Give both small_size and large_size, or neither")
        if self.small_size and self.large_size and self.small_size >= self.large_size:
            raise InputError("small_size must be below large_size")
        _check_entries(self.percentiles)


class Total(Entry, frozen=True, omit_defaults=True):
    """How many studies against the reference the panel believes missing, including any that are known."""

    count: Count | None
    """None if nobody said. Then neither an entry for all other treatments nor a chance of publication stands in."""
    log_sd: Annotated[float, Meta(ge=0, le=10)] | None = None
    """The panel's uncertainty about the log of the count."""


class MissingStudies(Entry, frozen=True, omit_defaults=True):
    """Part B: the mean count of unpublished studies, a row per size and a column per effect (as people read it)."""

    sizes: tuple[Size, ...]
    effects: tuple[Real, ...]
    mean_counts: tuple[tuple[Count, ...], ...]
    effect_sd: Annotated[float, Meta(ge=0, le=limits.MAGNITUDE)] | None = None
    """The panel's uncertainty about the grid's mean effect, on the analysis scale."""

    def __post_init__(self) -> None:
        limits.refuse_over(max(len(self.sizes), len(self.effects)), limits.GRID_SIDE, "sizes or effects in a grid")
        rows = [len(row) for row in self.mean_counts]
        if not self.sizes or not self.effects or rows != [len(self.effects)] * len(self.sizes):
            raise InputError("mean_counts needs a row per size and a column per effect")
        if not all(0 <= count < math.inf for row in self.mean_counts for count in row):
            raise InputError("mean_counts cannot be negative")

    @property
    def total(self) -> float:
        return float(np.sum(self.mean_counts))

    @property
    def patients(self) -> float:
        return float(np.sum(self.mean_counts, axis=1) @ self.sizes)


class Normal(Entry, frozen=True, omit_defaults=True):
    """A typed prior on the analysis scale. Its spread is named, because packages disagree on what N(a, b) means."""

    mean: Real
    sd: Positive | None = None
    variance: Positive | None = None
    precision: Positive | None = None

    def __post_init__(self) -> None:
        given = [value for value in (self.sd, self.variance, self.precision) if value is not None]
        if len(given) != 1 or not given[0] > 0:
            raise InputError("A normal prior gives exactly one of sd, variance and precision, above 0")

    @property
    def spread(self) -> str:
        """As it was given, such as "variance 0.04"."""
        given = {"SD": self.sd, "variance": self.variance, "precision": self.precision}
        return next(f"{name} {value:g}" for name, value in given.items() if value)

    @property
    def standard_deviation(self) -> float:
        return self.sd or math.sqrt(self.variance or 1 / (self.precision or 0))


class PriorSet(Value, frozen=True, kw_only=True):
    """What a panel believes, as docs/priors.md describes the priors file."""

    format: Literal[1, 2] = 1
    measure: Measure
    reference: Name
    unit_variance: Positive | None = None
    publication: Publication | None = None
    missing: tuple[MissingStudies, ...] = ()
    normal: tuple[Normal, ...] = ()
    totals: tuple[Total, ...] = ()
    simulated: bool = False

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "measure", Measure(self.measure))
        _check_entries(self.missing)
        _check_entries(self.normal)
        _check_entries(self.totals)
        if self.totals or self.measure is Measure.IRR or any(grid.effect_sd is not None for grid in self.missing):
            msgspec.structs.force_setattr(self, "format", 2)
        if self.unit_variance is None and (self.missing or (self.publication and self.publication.small_size)):
            raise InputError("unit_variance is needed to turn study sizes into variances")
        if self.measure.is_ratio and any(effect <= 0 for entry in self.missing for effect in entry.effects):
            raise InputError(f"Effects in a grid are {self.measure.label}s as people read them, so above 0")
        if any(fold(name) == fold(self.reference) for name in self.named):
            raise InputError(f"The reference, {self.reference}, cannot have a prior against itself")

    @property
    def percentiles(self) -> tuple[Percentiles, ...]:
        return self.publication.percentiles if self.publication else ()

    @property
    def entries(self) -> list[Entry]:
        return [*self.percentiles, *self.missing, *self.normal, *self.totals]

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.treatments or ()))

    def grid_for(self, treatment: str) -> MissingStudies | None:
        """The treatment's Part B grid, unless nobody thinks a study is missing."""
        entry = entry_for(self.missing, treatment)
        return entry if entry and entry.total > 1e-9 else None

    def total_for(self, treatment: str) -> Total | None:
        """Its stated count or its grid's total. An entry that names the treatment wins, and then a stated count."""
        entries: list[Total | MissingStudies] = [*self.totals, *self.missing]
        entry = entry_for(entries, treatment)
        if isinstance(entry, MissingStudies):
            return Total(entry.treatments, entry.total)
        return entry if entry and entry.count is not None else None

    @property
    def is_empty(self) -> bool:
        return not (self.publication or self.missing or self.normal or any(t.count is not None for t in self.totals))

    def conflated_for(self, treatment: str) -> Normal | MissingStudies | None:
        """What `conflated-prior` uses. An entry that names the treatment wins, and then a typed one."""
        entries: list[Normal | MissingStudies] = [*self.normal, *self.missing]
        entry = entry_for(entries, treatment)
        return self.grid_for(treatment) if isinstance(entry, MissingStudies) else entry

    def restricted_to(self, treatments: Collection[str]) -> Self:
        """Without the priors for any other treatment."""
        keys = set(map(fold, treatments))

        def keep[E: Entry](entries: Sequence[E]) -> tuple[E, ...]:
            names = [e.treatments and tuple(t for t in e.treatments if fold(t) in keys) for e in entries]
            return tuple(replace(e, treatments=n) for e, n in zip(entries, names, strict=True) if n != ())

        publication = self.publication and replace(self.publication, percentiles=keep(self.percentiles))
        return replace(
            self,
            publication=publication,
            missing=keep(self.missing),
            normal=keep(self.normal),
            totals=keep(self.totals),
        )

    def to_json(self) -> str:
        """A set that needs nothing from format 2 is written as format 1, to the byte, since runs record its hash."""
        document = msgspec.to_builtins(self)
        if self.format == 1:
            del document["totals"]
        return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        try:
            return msgspec.json.decode(decode(data) if isinstance(data, bytes) else data, type=cls)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            hint = " This release reads formats 1 and 2." if "$.format" in str(error) else ""
            raise InputError(f"The priors file is not valid: {error}.{hint}") from error


def priors_from_file(data: bytes) -> PriorSet:
    """A priors file that someone may have typed."""
    priors = PriorSet.from_json(data)
    if any(0 < max(*entry.small, *entry.large) <= 1 for entry in priors.percentiles):
        raise InputError("The priors file is not valid: percentiles are in per cent, so write 55 and not 0.55.")
    return priors


def entry_for[E: Entry](entries: Iterable[E], treatment: str) -> E | None:
    """The first entry that names the treatment, or else the first that covers all the others."""
    key = fold(treatment)
    fallback = None
    for entry in entries:
        if entry.treatments is None:
            fallback = fallback or entry
        elif key in map(fold, entry.treatments):
            return entry
    return fallback


def covered(entry: Entry) -> str:
    return listed(entry.treatments) if entry.treatments else "all other treatments"


def _check_entries(entries: Sequence[Entry]) -> None:
    limits.refuse_over(len(entries), limits.TREATMENTS, "entries")
    seen = set()
    for entry in entries:
        for name in entry.treatments or ("",):
            if fold(name) in seen:
                raise InputError(f"Two entries cover {name or 'all other treatments'}")
            seen.add(fold(name))
