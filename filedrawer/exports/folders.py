"""Folders that fit one model in JAGS, Stan or PyMC: model, data and a script that runs untouched."""

import json
from typing import Any

import numpy as np

from filedrawer.engines.effect_priors import VAGUE_SD, fixed_prior
from filedrawer.errors import InputError
from filedrawer.exports.pseudo_studies import pseudo_study_files
from filedrawer.exports.rendering import Files, templates
from filedrawer.exports.statements import normal_prior, pooled_prior, statement
from filedrawer.exports.syntax import TARGETS
from filedrawer.models.arm_table import ArmTable
from filedrawer.models.base import PACKAGES, SAMPLERS, Model, Variant
from filedrawer.models.fitting import Fitter
from filedrawer.models.inputs import Inputs
from filedrawer.models.registry import MODELS, model_named
from filedrawer.names import listed
from filedrawer.panel.part_b import NormalPrior
from filedrawer.panel.priorset import MissingStudies
from filedrawer.sheets import write_csv

EXPORTS = (*SAMPLERS, *PACKAGES)
_MODEL_FILE = {"jags": "model.jags", "stan": "model.stan", "pymc": "run.py"}
_OTHER_FILES = {"jags": ("data.R", "run.R"), "stan": ("run.py",), "pymc": ()}


def export_files(fitter: Fitter, target: str, name: str, variant: Variant = None) -> Files:
    if target not in EXPORTS:
        raise InputError(f"There is no export to {target}. Choose {listed(EXPORTS, 'or')}.")
    model = model_named(name)
    variant = fitter.choose_variant(model, variant)
    if target not in model.exports:
        taken = [other.name for other in MODELS.values() if target in other.exports]
        raise InputError(f"{name} cannot be exported to {target}, which takes {listed(taken, 'or')}.")
    if target in PACKAGES:
        return pseudo_study_files(fitter, target, model, variant)

    network = fitter.network
    context = {
        "label": model.title(fitter, variant),
        "network": network,
        "target": target,
        "tau": fitter.tau_prior,
        "priors_depend_on_tau": model.missing_studies_vary,
        "seed": fitter.seed % 2**30,
        "simulated": network.simulated or fitter.priors.simulated,
        # Quoted, and guarded against spreadsheets, for the first column of summary.csv.
        "cells": [write_csv([[name]]).decode("utf-8-sig").removesuffix("\r\n") for name in network.treatments[1:]],
    }
    files = {}
    if target == "jags":
        context |= _for_jags(fitter, model, variant)
    else:
        files["data.json"] = json.dumps(_row_data(fitter, model, variant), default=np.ndarray.tolist).encode()
    sources = {_MODEL_FILE[target]: f"{target}/{model.template}", "README.txt": "README.txt"}
    sources |= {file: f"{target}/{file}" for file in _OTHER_FILES[target]}
    for file, source in sources.items():
        files[file] = templates().get_template(f"{source}.jinja").render(context).encode()
    return files


def _row_data(inputs: Inputs, model: Model, variant: Variant) -> dict[str, Any]:
    """The independent rows, for Stan and PyMC."""
    rows = inputs.rows
    priors = model.effect_priors(inputs)
    data = {
        "N": len(rows.y),
        "T": rows.x.shape[1],
        "y": rows.y,
        "lam": rows.lam,
        "X": rows.x,
        "unit": inputs.network.unit,
    }
    if model.missing_studies_vary:
        data |= {"G": priors.evidence.counts.shape[1], "prior_precision": priors.precision, **vars(priors.evidence)}
    else:
        data |= {"prior_mean": priors.mean, "prior_sd": priors.precision**-0.5}
    return data | model.row_data(inputs, variant)


def _for_jags(inputs: Inputs, model: Model, variant: Variant) -> dict[str, Any]:
    rows = inputs.rows
    table = ArmTable(rows)
    data: dict[str, Any] = {
        "ns2": (table.arms == 2).sum(),
        "ns": len(table.arms),
        "na": table.arms,
        "t": table.by_arm(rows.treatment + 1, baseline=rows.baseline + 1),
        "y": table.by_arm(rows.effect),
        "se": table.by_arm(rows.se),
    }
    if (most := table.arms.max()) > 2:
        data["Omega"] = np.full((len(table.arms), most - 1, most - 1), np.nan)
        for i, study in enumerate(table.order):
            inverse = np.linalg.inv(inputs.network.studies[study].covariance)
            data["Omega"][i, : len(inverse), : len(inverse)] = (inverse + inverse.T) / 2
    part = model.jags(inputs, variant, table)
    return {
        "data": data | part.data,
        "effect_priors": _effect_statements(inputs, model),
        "parameters": part.monitored,
        "initial": part.initial,
        **part.constants,
    }


def _effect_statements(inputs: Inputs, model: Model) -> list[tuple[str, list[str]]]:
    """Each treatment's prior, as lines of JAGS. There the reference is number 1."""
    found = []
    for number, name in enumerate(inputs.network.treatments[1:], 2):
        entry = model.prior_on(name, inputs.priors)
        if model.missing_studies_vary and isinstance(entry, MissingStudies):
            prior = pooled_prior(inputs.priors, entry, number)
        elif entry:
            prior = normal_prior(fixed_prior(inputs.priors, entry), number)
        else:
            prior = normal_prior(NormalPrior(0, VAGUE_SD * inputs.network.unit), number)
        found.append((name, statement(prior, TARGETS["jags"]).splitlines()))
    return found
