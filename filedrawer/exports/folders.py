"""Folders that fit one model in JAGS, Stan or PyMC: model, data and a script that runs untouched."""

import json
from typing import Any

import numpy as np

from filedrawer.engines.effect_priors import VAGUE_SD, EffectPriors
from filedrawer.errors import InputError
from filedrawer.exports.pseudo_studies import PACKAGES, pseudo_study_files
from filedrawer.exports.rendering import Files, templates
from filedrawer.exports.statements import TARGETS, normal_prior, pooled_prior, statement
from filedrawer.measures import Array
from filedrawer.models.copas import SPREAD_LIMIT, Copas, Logistic
from filedrawer.models.fitting import Fitter
from filedrawer.models.registry import label
from filedrawer.models.regression import SIGMA_LIMIT, SLOPE_SD, Regression
from filedrawer.names import listed
from filedrawer.panel.part_b import NormalPrior
from filedrawer.sheets import write_csv

_EVERYWHERE = ("standard", "missing-studies", "conflated-prior", "copas")
EXPORTS = {
    "jags": (*_EVERYWHERE, "copas-by-design", "regression", "logistic-selection"),
    "stan": _EVERYWHERE,
    "pymc": _EVERYWHERE,
    **dict.fromkeys(PACKAGES, ("standard", "frequentist", "missing-studies", "conflated-prior")),
}
_SCRIPTS = {"jags": ("model.jags", "data.R", "run.R"), "stan": ("model.stan", "run.py"), "pymc": ("run.py",)}


def export_files(fitter: Fitter, target: str, model: str, scenario: str | None = None) -> Files:
    if target not in EXPORTS:
        raise InputError(f"There is no export to {target}. Choose {listed(EXPORTS, 'or')}.")
    scenario = fitter.choose_scenario(model, scenario)
    if model not in EXPORTS[target]:
        raise InputError(f"{model} cannot be exported to {target}, which takes {listed(EXPORTS[target], 'or')}.")
    if target in PACKAGES:
        return pseudo_study_files(fitter, target, scenario or model)
    network = fitter.network
    context = {
        "model": model,
        "scenario": scenario,
        "label": label(model, scenario),
        "network": network,
        "target": target,
        "tau": fitter.tau_prior,
        "seed": fitter.seed % 2**30,
        "simulated": network.simulated or bool(fitter.priors and fitter.priors.simulated),
        # Quoted, and guarded against spreadsheets, for the first column of summary.csv.
        "cells": [write_csv([[name]]).decode("utf-8-sig").removesuffix("\r\n") for name in network.treatments[1:]],
    }
    files = {}
    if target == "jags":
        context |= _tsd2(fitter, model, scenario)
    else:
        files["data.json"] = json.dumps(_rows(fitter, model, scenario), default=np.ndarray.tolist).encode()
    for name in (*(f"{target}/{script}" for script in _SCRIPTS[target]), "README.txt"):
        files[name.rpartition("/")[2]] = templates().get_template(f"{name}.jinja").render(context).encode()
    return files


def _rows(fitter: Fitter, model: str, scenario: str | None) -> dict[str, Any]:
    """The independent rows, for Stan and PyMC. Indices start at 1."""
    rows, priors = fitter.rows, EffectPriors.of(model, fitter.network, fitter.priors)
    data = {
        "N": len(rows.y),
        "T": rows.x.shape[1],
        "y": rows.y,
        "lam": rows.lam,
        "X": rows.x,
        "unit": fitter.network.unit,
    }
    if model == "missing-studies":
        data |= {"G": priors.evidence.counts.shape[1], "prior_precision": priors.precision, **vars(priors.evidence)}
    else:
        data |= {"prior_mean": priors.mean, "prior_sd": priors.precision**-0.5}
    if model == "copas" and fitter.priors:
        copas = Copas.of(rows, fitter.priors, str(scenario))
        data |= {"S": len(copas.design), "D": len(copas.designs), "study": rows.study + 1, "design": copas.design + 1}
        data |= {"position": copas.position, "c": rows.rotation @ copas.c, **copas.ranges}
    return data


def _tsd2(fitter: Fitter, model: str, scenario: str | None) -> dict[str, Any]:
    """A row per study and a column per arm, two-arm studies first, as in NICE TSD 2."""
    network, rows, priors = fitter.network, fitter.rows, fitter.priors
    arms = np.bincount(rows.study) + 1
    order = np.argsort(arms > 2, kind="stable")
    column = np.concatenate([np.arange(1, count) for count in arms])

    def by_arm(values: Array, first: Array | float = np.nan) -> Array:
        table = np.full((len(arms), arms.max()), np.nan)
        table[rows.study, column], table[:, 0] = values, first
        return table[order]

    t = by_arm(rows.treatment + 1, rows.baseline[column == 1] + 1)
    data: dict[str, Any] = {"ns2": (arms == 2).sum(), "ns": len(arms), "na": arms[order], "t": t}
    data |= {"y": by_arm(rows.effect), "se": by_arm(rows.se)}
    if arms.max() > 2:
        data["Omega"] = np.full((len(arms), arms.max() - 1, arms.max() - 1), np.nan)
        for i, study in enumerate(network.studies[s] for s in order):
            inverse = np.linalg.inv(study.covariance)
            data["Omega"][i, : len(inverse), : len(inverse)] = (inverse + inverse.T) / 2

    parameters: list[str] = []
    if model.startswith("copas") and priors:
        copas = Copas.of(rows, priors, str(scenario))
        data |= {"nd": len(copas.designs), "one": np.ones(len(copas.designs)), "design": copas.design[order] + 1}
        data |= {"position": copas.position[order], "c": by_arm(copas.c), "directed": rows.directed[order]}
        data |= {name.replace("_", "."): values for name, values in copas.ranges.items() if name != "large_is_free"}
        data["tied"], parameters = [bounds.tied for bounds in copas.bounds], ["rho"]
    elif model == "regression":
        regression = Regression(rows)
        data |= {"nc": regression.comparison.max(), "comparison": by_arm(np.maximum(regression.comparison, 1))}
        data |= {"directed": rows.directed[order], "se.new": regression.smallest_se * (scenario == "smallest-se")}
        parameters = ["slope", "sigma"]
    elif model == "logistic-selection":
        logistic = Logistic.of(rows, priors)
        data |= {"nd": len(network.designs), "design": rows.design[order] + 1, "f": logistic.f[order]}
        data |= {"se.small": logistic.small_se, "se.large": logistic.large_se}
        data |= {"beta.small": logistic.beta.small, "beta.large": logistic.beta.large}
        parameters = ["slope"]

    effects, lines = EffectPriors.of(model, network, priors), []
    for index, name in enumerate(network.treatments[1:], 2):
        grid = priors.grid_for(name) if priors and model == "missing-studies" else None
        fixed = NormalPrior(effects.mean[index - 2], (effects.precision[index - 2] or VAGUE_SD**-2) ** -0.5)
        prior = pooled_prior(priors, grid, index) if priors and grid else normal_prior(fixed, index)
        lines.append((name, statement(prior, TARGETS["jags"]).splitlines()))
    constants = {"slope_sd": SLOPE_SD, "sigma_limit": SIGMA_LIMIT, "spread_limit": SPREAD_LIMIT}
    return {"data": data, "effect_priors": lines, "parameters": parameters, **constants}
