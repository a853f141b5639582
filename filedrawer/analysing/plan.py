"""The Plan: everything that decides an analysis's numbers."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from filedrawer.analysing.scenarios import Scenario
from filedrawer.models.fitting import Fitter
from filedrawer.models.inputs import DEFAULT_SEED
from filedrawer.models.registry import MODELS, STANDARD, model_named
from filedrawer.panel.priorset import PriorSet
from filedrawer.studies.network import Network


class Plan(Struct, frozen=True, kw_only=True):
    network: Network
    priors: PriorSet | None = None
    models: tuple[str, ...] = ()
    """Empty for the default ones that the priors allow."""
    scenarios: tuple[Scenario, ...] = ()
    tau_prior: str = ""
    engine: str = "exact"
    seed: int = DEFAULT_SEED

    def fitter(self, scenario: Scenario | None = None) -> Fitter:
        network, priors = scenario.apply(self.network, self.priors) if scenario else (self.network, self.priors)
        return Fitter(network, priors, tau_prior=self.tau_prior, engine=self.engine, seed=self.seed)

    def resolved(self, *, report: bool = True) -> Self:
        """With every model named, so that it means the same whatever the defaults become.

        A report always has the unadjusted result. Raises InputError for a model that cannot run.
        """
        fitter = self.fitter()
        for name in self.models:
            fitter.required_variants(model_named(name))
        wanted = set(self.models) or {
            name for name, model in MODELS.items() if model.by_default and model.variants(fitter)
        }
        if report:
            wanted.add(STANDARD.name)
        return replace(self, models=tuple(name for name in MODELS if name in wanted))
