"""A whole sensitivity analysis: the steps that it takes, and the Analysis that they add up to."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec import Struct

from filedrawer.analysing.scenarios import Scenario
from filedrawer.checks.influence import Influence, influences
from filedrawer.checks.network import Checks, check
from filedrawer.checks.tipping import TippingPoints, tipping_points
from filedrawer.errors import InputError
from filedrawer.models import registry as catalogue
from filedrawer.models.fitting import DEFAULT_SEED, Fitter
from filedrawer.models.result import Failure, Fit
from filedrawer.panel.pooling import Panel
from filedrawer.panel.priorset import PriorSet
from filedrawer.studies.network import Network

logger = logging.getLogger(__name__)

SCENARIO_MODELS = ("standard", "missing-studies", "conflated-prior")


class Plan(Struct, frozen=True, kw_only=True):
    network: Network
    priors: PriorSet | None = None
    models: tuple[str, ...] = ()
    """Empty for every model that the priors allow, except copas-by-design."""
    scenarios: tuple[Scenario, ...] = ()
    tau_prior: str = ""
    engine: str = "exact"
    seed: int = DEFAULT_SEED

    def fitter(self, scenario: Scenario | None = None) -> Fitter:
        network, priors = scenario.apply(self.network, self.priors) if scenario else (self.network, self.priors)
        return Fitter(network, priors, tau_prior=self.tau_prior, engine=self.engine, seed=self.seed)


class ScenarioFits(Struct, frozen=True, tag="scenario"):
    name: str
    notes: tuple[str, ...]
    results: tuple[Fit | Failure, ...]


class Omission(Struct, frozen=True, tag="omission"):
    """A part of the report that could not be computed."""

    what: str
    reason: str


type Part = Fit | Failure | ScenarioFits | Checks | TippingPoints | Omission


@dataclass(frozen=True)
class Step:
    label: str
    run: Callable[[], Part]


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return " ".join(error.problems)
    logger.debug("A step failed", exc_info=error)
    return f"The computation failed ({type(error).__name__}: {error})."


def _fit(fitter: Fitter, model: str, scenario: str | None) -> Fit | Failure:
    try:
        return fitter.fit(model, scenario)
    except Exception as error:  # One model's failure must not lose the others.
        return Failure(model, scenario, _reason(error))


def _extra(label: str, compute: Callable[[Fitter], Part], fitter: Fitter) -> Step:
    def run() -> Part:
        try:
            return compute(fitter)
        except Exception as error:  # As for a model.
            return Omission(label, _reason(error))

    return Step(label, run)


def _scenario(name: str, fitter: Fitter) -> ScenarioFits:
    fits = [_fit(fitter, model, None) for model in SCENARIO_MODELS if fitter.scenarios(model)]
    return ScenarioFits(name, fitter.network.notes, tuple(f.without_draws() if isinstance(f, Fit) else f for f in fits))


def steps(plan: Plan, *, report: bool = True) -> list[Step]:
    """Raises InputError for a plan that cannot run. `report` adds what only the report shows."""
    fitter = plan.fitter()
    for model in plan.models:
        fitter.scenarios(model, required=True)
    wanted = {*plan.models, *["standard"] * report} if plan.models else set(catalogue.MODELS) - {"copas-by-design"}
    found = [
        Step(catalogue.label(model, scenario), partial(_fit, fitter, model, scenario))
        for model in catalogue.MODELS
        if model in wanted
        for scenario in fitter.scenarios(model)
    ]
    for scenario in plan.scenarios:
        try:
            found.append(Step(f"Scenario: {scenario.name}", partial(_scenario, scenario.name, plan.fitter(scenario))))
        except InputError as error:
            raise InputError(*(f"Scenario {scenario.name}: {problem}" for problem in error.problems)) from error
    if report:
        found += [_extra("Checks on the network", check, fitter), _extra("Tipping points", tipping_points, fitter)]
    return found


@dataclass(frozen=True, eq=False)
class Analysis:
    plan: Plan
    parts: tuple[Part, ...]
    influences: tuple[Influence, ...] = ()

    def _all[T](self, kind: type[T]) -> list[T]:
        return [part for part in self.parts if isinstance(part, kind)]

    @cached_property
    def fits(self) -> list[Fit]:
        return self._all(Fit)

    @property
    def failures(self) -> list[Failure]:
        return self._all(Failure)

    @property
    def omissions(self) -> list[Omission]:
        return self._all(Omission)

    @property
    def scenarios(self) -> list[ScenarioFits]:
        return self._all(ScenarioFits)

    @property
    def checks(self) -> Checks | None:
        return next(iter(self._all(Checks)), None)

    @property
    def tipping(self) -> TippingPoints | None:
        return next(iter(self._all(TippingPoints)), None)

    def get(self, model: str, scenario: str | None = None) -> Fit | None:
        return next((fit for fit in self.fits if (fit.model, fit.scenario) == (model, scenario)), None)


def analyse(
    network: Network,
    priors: PriorSet | None = None,
    *,
    models: Sequence[str] = (),
    scenarios: Iterable[Scenario] = (),
    tau_prior: str = "",
    engine: str = "exact",
    seed: int = DEFAULT_SEED,
    panel: Panel | None = None,
) -> Analysis:
    """Everything that a report needs: every model that the priors allow, the checks and the tipping points."""
    plan = Plan(
        network=network,
        priors=priors,
        models=tuple(models),
        scenarios=tuple(scenarios),
        tau_prior=tau_prior,
        engine=engine,
        seed=seed,
    )
    parts = tuple(step.run() for step in steps(plan))
    return Analysis(plan, parts, tuple(influences(plan.fitter(), panel)) if panel else ())
