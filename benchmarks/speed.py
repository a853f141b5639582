"""The models and the command, beside JAGS and netmeta."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.measuring import (
    ANTIDEPRESSANTS,
    CIPRIANI,
    DATA,
    DIABETES,
    OVARIAN,
    heading,
    process,
    row,
    seconds,
    timed,
)
from benchmarks.simulate import as_csv, simulate
from filedrawer.analysing.plan import Plan
from filedrawer.analysing.steps import steps
from filedrawer.api import fit
from filedrawer.engines.estimates import ENOUGH_ESS
from filedrawer.models.fitting import Fitter

MODELS = ("standard", "regression", "copas", "logistic-selection")


def _jags(fitter: Fitter, model: str) -> float:
    return peers.jags_rate(fitter, model, None, 5 if model == "standard" else 20)


def draws_per_second(seed: int) -> None:
    heading("Effective draws per second", "Network", "Model", "JAGS", "Filedrawer", "Ratio", "Target")
    world = simulate(seed, studies=55, treatments=8, mechanism="copas")
    cases = {
        "Antidepressants": ANTIDEPRESSANTS,
        "Ovarian (simulated)": OVARIAN,
        "Diabetes": DIABETES,
        "473 trials": CIPRIANI,
    }
    inputs = {name: (case.network(), case.priors()) for name, case in cases.items()}
    for name, (network, priors) in (inputs | {f"Random, seed {seed}": (world.network, world.priors())}).items():
        for model in MODELS:
            fits = [fit(network, priors, model=model, seed=s) for s in range(5)]
            ours = median(f.sampling.ess / f.seconds for f in fits if f.sampling)
            theirs = _jags(Fitter(network, priors), model)
            row(
                [
                    name,
                    model,
                    f"{theirs:,.1f}",
                    f"{ours:,.0f}",
                    f"{ours / theirs:,.0f}",
                    100 if model == "standard" else 30,
                ]
            )


def _every_model(plan: Plan) -> float:
    return seconds(lambda: [step.run() for step in steps(plan, report=False, checks=False)])


def whole_analyses(seed: int) -> None:
    fitter = Fitter(ANTIDEPRESSANTS.network(), ANTIDEPRESSANTS.priors())
    jags_seconds = sum(ENOUGH_ESS / _jags(fitter, model) * (3 if model == "copas" else 1) for model in MODELS)
    heading("Whole analyses", "What", "Measured", "Target")

    def against_jags(taken: float) -> str:
        return f"{timed(taken)}; {jags_seconds / taken:.0f} times sooner than JAGS ({timed(jags_seconds)})"

    plans = [Plan(network=case.network(), priors=case.priors()) for case in (ANTIDEPRESSANTS, CIPRIANI)]
    warm = [[_every_model(plan) for _ in range(3)][-1] for plan in plans]
    row(["Every default model, antidepressants, warm", against_jags(warm[0]), "50 times"])
    with tempfile.TemporaryDirectory() as folder:
        priors = [Path(folder, f"{i}.json") for i in range(2)]
        for path, plan in zip(priors, plans, strict=True):
            path.write_text(plan.priors.to_json() if plan.priors else "")
        everything = ["fit", *ANTIDEPRESSANTS.arguments, f"--priors={priors[0]}"]
        empty_cache = {"PYTENSOR_FLAGS": f"base_compiledir={folder}/cache"}
        row(["`fit`, whole process, first use ever", against_jags(process(*everything, **empty_cache)[0]), ""])
        row(
            [
                "`fit`, whole process, compiled code on disk",
                against_jags(process(*everything, **empty_cache)[0]),
                "10 times",
            ]
        )
        row(["The same with `--out`", timed(process(*everything, f"--out={folder}/out")[0]), ""])
        row(
            [
                "`fit --model standard`, whole process",
                timed(process("fit", *ANTIDEPRESSANTS.arguments, "--model=standard")[0]),
                "2 s",
            ]
        )
        counts = f"--priors={DATA / 'antidepressants_totals.priors.json'}"
        taken, _ = process("fit", *ANTIDEPRESSANTS.arguments, counts, "--model=combined")
        row(["`fit --model combined`, whole process", timed(taken), ""])
        for name, plan in zip(("antidepressants", "473 trials"), plans, strict=True):
            taken = seconds(partial(fit, plan.network, plan.priors, model="combined"), 3)
            row([f"`combined` from Python, {name}", timed(taken), ""])
        row(["`--help`, whole process", timed(process("--help")[0]), "0.5 s"])

        network = CIPRIANI.network()
        ours = seconds(partial(fit, network, model="frequentist"), 5)
        (theirs, _) = peers.netmeta(Fitter(network))
        row(
            [
                "`frequentist`, 473 trials",
                f"{timed(ours)}; {theirs / ours:,.0f} times faster than netmeta ({timed(theirs)})",
                "100 times",
            ]
        )
        row(["Every default model, 473 trials, warm", timed(warm[1]), "60 s"])
        taken, memory = process("fit", *CIPRIANI.arguments, f"--priors={priors[1]}")
        row(["The same, whole process", f"{timed(taken)}; {memory:,.0f} MB", "2 GB"])
        for studies in (1250, 2500, 5000):
            Path(folder, "large.csv").write_text(as_csv(simulate(seed, studies=studies, treatments=100).network))
            taken, memory = process(
                "fit", f"{folder}/large.csv", "--measure=SMD", "--better=higher", "--reference=T0", "--model=standard"
            )
            row(
                [
                    f"`standard`, {studies:,} studies of 100 treatments, whole process",
                    f"{timed(taken)}; {memory:,.0f} MB",
                    "5 s; 2 GB",
                ]
            )


def exports() -> None:
    heading("Exports run in their own package, on the ovarian network", "Package", "Model", "Largest gap from our mean")
    fitter = Fitter(OVARIAN.network(), OVARIAN.priors())
    for model in ("standard", "missing-studies", "conflated-prior", "copas"):
        row(["Stan", model, f"{peers.stan_gap(fitter, model):.3f} SD"])
    for scenario, name in ((None, "frequentist"), ("missing-studies", "frequentist, with pseudo-studies")):
        row(["netmeta", name, f"{peers.netmeta(fitter, scenario)[1]:.3f} SD"])
