"""The Fit: what one model says about one network."""

import io
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from filedrawer.measures import Array, Better, Measure
from filedrawer.models.registry import label

if TYPE_CHECKING:
    import pandas as pd

QUANTILES = np.array([0.5, 0.025, 0.975])
ENOUGH_ESS = 2000
HIGHEST_RHAT = 1.01
DIVERGENCE_SHARE = 0.001


class Summary(Struct, frozen=True):
    """On the analysis scale, with a 95% interval. A frequentist tau has only its estimate."""

    mean: float
    sd: float | None
    median: float
    lower: float | None
    upper: float | None


class Estimate(Struct, frozen=True, array_like=True):
    """A Summary in which nothing is absent."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.mean, self.sd, -self.median, -self.upper, -self.lower)

    @property
    def side(self) -> int:
        """1 or -1 if the interval lies wholly above or below no effect, else 0."""
        return (self.lower > 0) - (self.upper < 0)

    def show(self, measure: Measure, decimals: int = 2) -> str:
        return "{} ({} to {})".format(*(measure.show(v, decimals) for v in (self.median, self.lower, self.upper)))


class Deviance(Struct, frozen=True):
    """Given each study's own effect, as BUGS reports it."""

    residual: float
    pd: float
    by_study: tuple[float, ...]

    @property
    def dic(self) -> float:
        return self.residual + self.pd


class Sampling(Struct, frozen=True):
    ess: float
    """The smallest bulk ESS over effects, tau and parameters, or the number of independent draws."""
    draws: int
    rhat: float | None = None
    divergences: int | None = None

    @property
    def shortfalls(self) -> list[str]:
        checks = {
            f"effective sample size {self.ess:,.0f}, below {ENOUGH_ESS:,}": self.ess < ENOUGH_ESS,
            f"R-hat {self.rhat or 0:.3f}, above {HIGHEST_RHAT}": (self.rhat or 1) > HIGHEST_RHAT,
            f"{self.divergences} divergences in {self.draws:,} draws": (self.divergences or 0)
            >= DIVERGENCE_SHARE * self.draws,
        }
        return [text for text, failed in checks.items() if failed]


class Cochran(Struct, frozen=True):
    q: float
    df: float

    @property
    def p(self) -> float | None:
        from scipy import special

        return float(special.chdtrc(self.df, self.q)) if self.df > 0 else None

    @property
    def i_squared(self) -> float | None:
        return 1 - self.df / max(self.q, self.df) if self.df > 0 else None


class Frequentist(Struct, frozen=True):
    total: Cochran
    within_designs: Cochran
    between_designs: Cochran
    p_score: dict[str, float]


class Fit(Struct, frozen=True, kw_only=True, dict=True, eq=False, tag="fit"):
    model: str
    scenario: str | None
    engine: str
    measure: Measure
    better: Better
    treatments: tuple[str, ...]
    """The reference comes first."""
    pairs: tuple[Estimate, ...]
    """Each treatment against each earlier one, in the order of `numpy.triu_indices`. Use `contrast`."""
    predictions: dict[str, tuple[float, float]]
    """The 95% interval for a new study's true effect against the reference. Empty where it is undefined."""
    tau: Summary | None
    parameters: dict[str, Summary] = {}
    rank_probabilities: tuple[tuple[float, ...], ...]
    """A row per treatment and a column per rank, best first."""
    deviance: Deviance | None = None
    sampling: Sampling | None = None
    frequentist: Frequentist | None = None
    panel_share: dict[str, float] = {}
    """For Part B models, the share of each effect's precision that the prior supplies."""
    informed: bool = True
    """False if the studies say nothing of the model's adjustment, which is then only its prior."""
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    compile_seconds: float = 0.0
    packed_draws: bytes = b""
    """Use `draws`."""

    @property
    def label(self) -> str:
        return label(self.model, self.scenario) + ("" if self.reliable else " [unreliable]")

    @property
    def reliable(self) -> bool:
        return not (self.sampling and self.sampling.shortfalls)

    def contrast(self, treatment: str, comparator: str) -> Estimate:
        i, j = self.treatments.index(comparator), self.treatments.index(treatment)
        if i >= j:
            return Estimate(0, 0, 0, 0, 0) if i == j else -self.contrast(comparator, treatment)
        return self.pairs[i * len(self.treatments) - i * (i + 1) // 2 + j - i - 1]

    @cached_property
    def effects(self) -> dict[str, Estimate]:
        """Each treatment against the reference."""
        return dict(zip(self.treatments[1:], self.pairs, strict=False))

    @cached_property
    def cumulative_ranks(self) -> Array:
        return np.cumsum(self.rank_probabilities, axis=1)

    @cached_property
    def p_best(self) -> dict[str, float]:
        return {name: row[0] for name, row in zip(self.treatments, self.rank_probabilities, strict=True)}

    @cached_property
    def sucra(self) -> dict[str, float]:
        return dict(zip(self.treatments, self.cumulative_ranks[:, :-1].mean(axis=1).tolist(), strict=True))

    @cached_property
    def ranks(self) -> dict[str, tuple[int, ...]]:
        """The median rank, and the limits of its 95% interval."""
        ranks = (self.cumulative_ranks[:, None, :] < QUANTILES[:, None] - 1e-12).sum(axis=2) + 1
        return dict(zip(self.treatments, map(tuple, ranks.tolist()), strict=True))

    @property
    def best(self) -> str:
        """The treatment with the most favourable mean effect."""
        return max(self.treatments, key=lambda t: self.better.sign * self.contrast(t, self.treatments[0]).mean)

    @cached_property
    def draws(self) -> dict[str, Array]:
        """By chain and draw: "d" (by treatment too, after the reference), "tau" and the parameters."""
        if not self.packed_draws:
            return {}
        values, count = np.load(io.BytesIO(self.packed_draws)).astype(float), len(self.treatments) - 1
        names = [*["tau"] * bool(self.tau), *self.parameters]
        return {"d": values[..., :count], **{name: values[..., count + i] for i, name in enumerate(names)}}

    def table(self) -> "pd.DataFrame":
        """A row per treatment, on the scale people read."""
        import pandas as pd

        def row(name: str) -> list[float]:
            effect = self.contrast(name, self.treatments[0])
            read = self.measure.to_read([effect.median, effect.lower, effect.upper])
            return [*read, self.ranks[name][0], self.p_best[name], self.sucra[name]]

        columns = [str(self.measure), "lower", "upper", "median_rank", "p_best", "sucra"]
        return pd.DataFrame(map(row, self.treatments), index=pd.Index(self.treatments), columns=columns)

    def to_dict(self) -> dict[str, Any]:
        """An entry of `filedrawer fit --json`."""
        sampling, frequentist, deviance = self.sampling, self.frequentist, self.deviance
        entry = {
            "model": self.model,
            "scenario": self.scenario,
            "effects": {name: asdict(effect) for name, effect in self.effects.items()},
            "tau": self.tau and asdict(self.tau),
            "parameters": {name: asdict(summary) for name, summary in self.parameters.items()},
            "p_best": self.p_best,
            "sucra": self.sucra,
            "ranks": {t: dict(zip(("median", "lower", "upper"), r, strict=True)) for t, r in self.ranks.items()},
            "rank_probabilities": dict(zip(self.treatments, self.rank_probabilities, strict=True)),
            "prediction_intervals": self.predictions,
            "contrasts": [
                {"treatment": treatment, "comparator": comparator, **asdict(self.contrast(treatment, comparator))}
                for i, comparator in enumerate(self.treatments)
                for treatment in self.treatments[i + 1 :]
            ],
            "deviance": deviance and {"residual": deviance.residual, "pd": deviance.pd, "dic": deviance.dic},
            **{name: getattr(sampling, name, None) for name in ("ess", "rhat", "divergences")},
            "reliable": self.reliable,
            "engine": self.engine,
            "notes": self.notes,
            "compile_seconds": self.compile_seconds,
            "seconds": self.seconds,
        }
        if frequentist:
            for part in ("total", "within_designs", "between_designs"):
                name = f"q_{part}".removesuffix("_total")
                entry[name], entry[f"{name}_df"] = msgspec.structs.astuple(getattr(frequentist, part))
            entry |= {"i_squared": frequentist.total.i_squared, "p_score": frequentist.p_score}
        return entry

    def without_draws(self) -> Self:
        return msgspec.structs.replace(self, packed_draws=b"")


class Failure(Struct, frozen=True, tag="failure"):
    """A model that gave no Fit, and why."""

    model: str
    scenario: str | None
    reason: str

    @property
    def label(self) -> str:
        return label(self.model, self.scenario)
