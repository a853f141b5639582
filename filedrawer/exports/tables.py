"""Results and posterior draws as data files."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from filedrawer.analysing.analysis import Analysis, Part
from filedrawer.engines.estimates import Estimate
from filedrawer.exports.rendering import Files
from filedrawer.models.result import Failure, Fit
from filedrawer.sheets import write_csv


def results_json(analysis: Analysis) -> str:
    def entries(parts: Sequence[Part]) -> dict[str, Any]:
        found: dict[str, Any] = {"results": [part.to_dict() for part in parts if isinstance(part, Fit)]}
        if failures := [part for part in parts if isinstance(part, Failure)]:
            found["failures"] = [{"model": f.model, "scenario": f.variant, "reason": f.reason} for f in failures]
        return found

    document = {"format": 1, **entries(analysis.parts)}
    if analysis.scenarios:
        document["scenarios"] = [{"name": case.name, **entries(case.results)} for case in analysis.scenarios]
    return json.dumps(document, allow_nan=False)


def result_tables(analysis: Analysis) -> Files:
    """Effects are on the scale people read."""
    measure = analysis.plan.network.measure
    cases = [("", fit) for fit in analysis.fits]
    cases += [(case.name, fit) for case in analysis.scenarios for fit in case.results if isinstance(fit, Fit)]
    which = ["analysis", "model", "scenario", "reliable"]

    def read(estimate: Estimate) -> list[float]:
        return measure.to_read([estimate.point, estimate.lower, estimate.upper]).tolist()

    contrasts: list[list[Any]] = [[*which, "treatment", "comparator", measure.lower(), "lower", "upper"]]
    ranks: list[list[Any]] = [[*which, "treatment", "rank", "probability"]]
    for case, fit in cases:
        start = [case or "main", fit.model, fit.variant, fit.reliable]
        for i, name in enumerate(fit.treatments):
            contrasts += [[*start, other, name, *read(fit.contrast(other, name))] for other in fit.treatments[i + 1 :]]
            ranks += [[*start, name, rank, p] for rank, p in enumerate(fit.rank_probabilities[i], 1)]
    files = {"contrasts.csv": write_csv(contrasts), "ranks.csv": write_csv(ranks)}
    if analysis.influences:
        rows = [
            [influence.expert, case, name, *read(estimate)]
            for influence in analysis.influences
            for case, effects in (("alone", influence.alone), ("left out", influence.without))
            for name, estimate in effects.items()
        ]
        files["experts.csv"] = write_csv([["expert", "case", "treatment", measure.lower(), "lower", "upper"], *rows])
    return files


def draws_csv(fit: Fit) -> bytes:
    """On the analysis scale."""
    others = {name: values for name, values in fit.draws.items() if name != "d"}
    table = np.dstack([*np.indices(fit.draws["d"].shape[:2]) + 1, fit.draws["d"], *others.values()])
    buffer = io.BytesIO()
    buffer.write(write_csv([["chain", "draw", *(f"d[{name}]" for name in fit.effects), *others]]))
    np.savetxt(buffer, table.reshape(-1, table.shape[-1]), "%.7g", ",", "\r\n")
    return buffer.getvalue()


def draws_netcdf(fit: Fit) -> bytes:
    """For `arviz.from_netcdf`."""
    import xarray

    draws = dict(fit.draws)
    dims = ("chain", "draw")
    variables: dict[str, Any] = {"d": ((*dims, "treatment"), draws.pop("d"))}
    chains, length, _ = fit.draws["d"].shape
    coords: dict[str, Any] = {"treatment": list(fit.effects), "chain": np.arange(chains), "draw": np.arange(length)}
    by_design: dict[str, dict[str, Any]] = {}
    for name in [name for name in draws if name.endswith("]")]:
        parameter, _, design = name.removesuffix("]").partition("[")
        by_design.setdefault(parameter, {})[design] = draws.pop(name)
    for parameter, values in by_design.items():
        variables[parameter] = ((*dims, "design"), np.dstack(list(values.values())))
        coords["design"] = list(values)
    variables |= {name: (dims, values) for name, values in draws.items()}
    about = {"model": fit.label, "scale": fit.measure.scale, "reference": fit.treatments[0], "better": str(fit.better)}
    tree = xarray.DataTree.from_dict({"posterior": xarray.Dataset(variables, coords, about)})
    return bytes(tree.to_netcdf(engine="h5netcdf"))
