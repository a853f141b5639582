"""Network + PriorSet become a Fit."""

import time
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from threadpoolctl import ThreadpoolController

from filedrawer.engines import exact, summaries
from filedrawer.engines import nuts as sampler
from filedrawer.engines import problem as pymc_data
from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.heterogeneity import TauPrior
from filedrawer.engines.linear import Linear
from filedrawer.engines.rows import Rows
from filedrawer.errors import InputError
from filedrawer.measures import Array
from filedrawer.models import registry as catalogue
from filedrawer.models.copas import Copas, Logistic
from filedrawer.models.frequentist import fit_frequentist
from filedrawer.models.regression import Regression, draw_regression
from filedrawer.models.result import Fit, Sampling
from filedrawer.names import fold, listed
from filedrawer.panel.part_a import HEADLINE_SCENARIO
from filedrawer.panel.priorset import PriorSet
from filedrawer.studies.network import Network

DEFAULT_SEED = 1
ENGINES = ("exact", "pymc")
_DEVIANCE_DRAWS = 2000

type Fields = dict[str, Any]

_BLAS = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The matrices are small, so BLAS threads only spin, and take cores from the chains and the web server."""
    return _BLAS.limit(limits=1)


def check_priors(network: Network, priors: PriorSet) -> None:
    if priors.measure is not network.measure:
        raise InputError(f"The priors are for {priors.measure}, but the studies are read as {network.measure}.")
    if fold(priors.reference) != fold(network.reference):
        raise InputError(f"The priors are against {priors.reference}, but the reference is {network.reference}.")
    known = set(map(fold, network.treatments))
    if unknown := [name for name in priors.named if fold(name) not in known]:
        raise InputError(
            f"The priors name {listed(unknown)}, which no study has. The studies have "
            f"{listed(network.treatments, most=40)}. Correct the spelling, or drop those priors (--drop-unused-priors)."
        )


class Fitter:
    """Fits any model to one network, and keeps what the models share."""

    def __init__(
        self,
        network: Network,
        priors: PriorSet | None = None,
        *,
        tau_prior: str = "",
        engine: str = "exact",
        seed: int = DEFAULT_SEED,
    ) -> None:
        if priors:
            check_priors(network, priors)
        if engine not in ENGINES:
            raise InputError(f"The engine is {listed(ENGINES, 'or')}, not {engine}.")
        if seed < 0:
            raise InputError("The seed is a whole number, 0 or more.")
        self.network, self.priors, self.engine, self.seed = network, priors, engine, seed
        self.tau_prior = TauPrior.parse(tau_prior, network.measure, network.unit)

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.network)

    @cached_property
    def linear(self) -> Linear:
        return Linear(self.rows.y, self.rows.lam, self.rows.x)

    @cached_property
    def vague(self) -> EffectPriors:
        return EffectPriors.of("standard", self.network, None)

    @cached_property
    def standard(self) -> exact.Posterior:
        return exact.Posterior.of(self.linear, self.vague, self.tau_prior)

    def scenarios(self, model: str, *, required: bool = False) -> tuple[str | None, ...]:
        if model not in catalogue.MODELS:
            raise InputError(f"There is no model called {model}. Choose {listed(catalogue.MODELS, 'or')}.")
        found = catalogue.scenarios(model, self.network.treatments[1:], self.priors)
        if required and not found:
            raise InputError(f"The model {model} needs priors with {catalogue.MODELS[model].needs}.")
        return found

    def choose_scenario(self, model: str, scenario: str | None) -> str | None:
        """With none given, the model's headline one."""
        allowed = self.scenarios(model, required=True)
        scenario = scenario or (HEADLINE_SCENARIO if HEADLINE_SCENARIO in allowed else allowed[0])
        if scenario not in allowed:
            raise InputError(f"{model} has no scenario {scenario}. It has {listed(filter(None, allowed)) or 'none'}.")
        return scenario

    def fit(self, model: str, scenario: str | None = None) -> Fit:
        scenario = self.choose_scenario(model, scenario)
        start, rng = time.perf_counter(), np.random.default_rng(self.seed)
        with one_thread():
            match model:
                case "frequentist":
                    common = self.tau_prior.family == "none"
                    fields = fit_frequentist(self.rows, self.priors if scenario else None, common, rng)
                case "regression":
                    fields = self._regression(scenario, rng)
                case "copas" | "copas-by-design":
                    fields = self._copas(str(scenario), rng, by_design=model == "copas-by-design")
                case "logistic-selection":
                    fields = self._logistic(rng)
                case _:
                    fields = self._linear(model, rng)
        if not np.isfinite([(pair.mean, pair.sd, pair.lower, pair.upper) for pair in fields["pairs"]]).all():
            raise ArithmeticError("The fit gave numbers that are not finite.")
        seconds = time.perf_counter() - start - fields.get("compile_seconds", 0) + fields.pop("shared_seconds", 0)
        return Fit(model=model, scenario=scenario, seconds=seconds, **fields)

    def _sample(
        self, problem: pymc_data.Problem, parameters: int = 0, also: Array | None = None
    ) -> tuple[Array, Array, Array, Fields]:
        """Draws of tau, the effects and the rest. The first `parameters` of the rest are checked with the effects."""
        count = self.rows.x.shape[1]
        reported = np.eye(1 + count + parameters)[:, self.tau_prior.family == "none" :]
        sample = sampler.sample(problem, reported if also is None else np.hstack([reported, also]), self.seed)
        fields = {"engine": "pymc", "sampling": sample.sampling, "compile_seconds": sample.compile_seconds}
        return sample.kept[..., 0], sample.kept[..., 1 : 1 + count], sample.kept[..., 1 + count :], fields

    def _deviance(self, d: Array, tau: Array, w: Array | float = 1.0) -> Any:
        d, tau = _thinned(d), _thinned(tau)
        residuals = self.rows.y - d @ self.rows.x.T / w
        return summaries.deviance(self.rows, np.full(len(tau), 1 / len(tau)), residuals, tau[:, None] / w)

    def _linear(self, model: str, rng: np.random.Generator) -> Fields:
        priors = EffectPriors.of(model, self.network, self.priors)
        posterior = self.standard if model == "standard" else exact.Posterior.of(self.linear, priors, self.tau_prior)
        fields: Fields = {"panel_share": exact.panel_share(self.rows, posterior, priors)}
        if model == "missing-studies" and self.priors and self.priors.normal:
            fields["notes"] = ("Typed normal priors apply to the conflated prior only, and not to this model.",)
        if self.engine == "exact":
            return fields | exact.fit_exactly(self.rows, posterior, rng)
        tau, d, _, sampled = self._sample(pymc_data.linear(posterior, priors))
        return (
            fields
            | sampled
            | summaries.from_draws(self.network, d, tau, {}, rng)
            | {"deviance": self._deviance(d, tau)}
        )

    @cached_property
    def _regression_draws(self) -> tuple[Regression, Array, Array, Array, Fields]:
        """Both scenarios report the same draws, and each is charged their time."""
        start = time.perf_counter()
        model, count = Regression(self.rows), self.rows.x.shape[1]
        if self.engine == "exact":
            coefficients, tau, sigma = draw_regression(model, self.tau_prior, np.random.default_rng(self.seed))
            fields: Fields = {"engine": "exact", "sampling": Sampling(ess=exact.DRAWS, draws=exact.DRAWS)}
        else:
            at_smallest = np.vstack(
                [np.zeros(count), np.eye(count), np.full(count, model.smallest_se), np.zeros(count)]
            )
            problem = pymc_data.regression(model, self.standard, self.vague)
            tau, d, rest, fields = self._sample(problem, parameters=2, also=at_smallest)
            coefficients, sigma = np.dstack([d, rest[..., :1], rest[..., 2:]]), rest[..., 1]
        fields["deviance"] = model.deviance(_thinned(coefficients), _thinned(tau))
        if not model.identified:
            fields["informed"] = False
            fields["notes"] = ("No comparison has studies of different precision, so the slope is only its prior.",)
        fields["shared_seconds"] = time.perf_counter() - start - fields.get("compile_seconds", 0)
        return model, coefficients[..., : count + 1].copy(), tau, sigma, fields

    def _regression(self, scenario: str | None, rng: np.random.Generator) -> Fields:
        reused = "_regression_draws" in vars(self)
        model, coefficients, tau, sigma, fields = self._regression_draws
        d, slope = coefficients[..., :-1], coefficients[..., -1]
        if scenario == "smallest-se":
            d = d + slope[..., None] * model.smallest_se
        summarised = summaries.from_draws(self.network, d, tau, {"slope": slope, "sigma": sigma}, rng.spawn(1)[0])
        return fields | summarised | {"compile_seconds" if reused else "shared_seconds": 0.0}

    def _copas(self, scenario: str, rng: np.random.Generator, *, by_design: bool) -> Fields:
        assert self.priors
        model = Copas.of(self.rows, self.priors, scenario)
        names = [f"rho[{' v '.join(design)}]" for design in model.designs] if by_design else ["rho"]
        problem = pymc_data.copas(self.rows, model, self.standard, self.vague, by_design=by_design)
        tau, d, rest, fields = self._sample(problem, parameters=len(names))
        parameters = {name: rest[..., i] for i, name in enumerate(names)}
        return fields | summaries.from_draws(self.network, d, tau, parameters, rng) | {"notes": model.notes}

    def _logistic(self, rng: np.random.Generator) -> Fields:
        model, designs = Logistic.of(self.rows, self.priors), len(self.network.designs)
        tau, d, rest, fields = self._sample(
            pymc_data.logistic(self.rows, model, self.standard, self.vague), parameters=1
        )
        b0, b1 = (_thinned(rest)[:, start + self.rows.design] for start in (1, 1 + designs))
        w = special.expit(b0 + b1 * model.f)[:, self.rows.study]
        fields |= {"deviance": self._deviance(d, tau, w), "notes": model.notes}
        return fields | summaries.from_draws(self.network, d, tau, {"slope": rest[..., 0]}, rng)


def _thinned(draws: Array) -> Array:
    flat = draws.reshape(-1, *draws.shape[2:])
    return flat[:: max(1, len(flat) // _DEVIANCE_DRAWS)]


def fit(
    network: Network,
    priors: PriorSet | None = None,
    *,
    model: str = "standard",
    scenario: str | None = None,
    tau_prior: str = "",
    engine: str = "exact",
    seed: int = DEFAULT_SEED,
) -> Fit:
    """Fit one model. `engine="exact"` solves without MCMC wherever the model allows."""
    return Fitter(network, priors, tau_prior=tau_prior, engine=engine, seed=seed).fit(model, scenario)
