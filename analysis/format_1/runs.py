"""A run's plan and pieces in format 2."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec

from analysis.format_1.answer import Answer, Json, slug
from analysis.format_1.methods import methods

_MODELS = {
    "standard": "Unadjusted",
    "missing-studies": "Missing studies (Part B)",
    "conflated-prior": "Conflated prior (Part B)",
    "frequentist": "Frequentist",
    "regression": "Regression",
    "copas": "Copas (Part A)",
    "logistic-selection": "Logistic selection",
    "copas-by-design": "Copas by design (Part A)",
}
_VARIANTS = {
    "missing-studies": "with the missing studies",
    "smallest-se": "at the smallest SE",
    "zero-se": "at zero SE",
    "0-50": "percentiles 0 to 50",
    "25-75": "percentiles 25 to 75",
    "50-100": "percentiles 50 to 100",
}
_OMITTED = {"Checks on the network": "checks", "Tipping points": "tipping"}


@dataclass(frozen=True)
class Upgraded:
    run: dict[str, Any]
    """The run's new and changed fields."""
    pieces: list[dict[str, str]]
    """The same for each piece, in order."""


def upgrade_run(definition: str, contents: list[str], *, finished: bool, wording: Json, source: bytes) -> Upgraded:
    """`contents` are its pieces' in order, `wording` is the review's, and `source` is the studies file."""
    plan = msgspec.json.decode(definition)
    plan["network"]["simulated"] = any(map(_named_simulated, plan["network"]["studies"]))
    parts = [_with_titles(msgspec.json.decode(content)) for content in contents]
    record = ""
    if finished:
        plan["models"] = list(dict.fromkeys(part["model"] for part in parts if "model" in part))
        answer = Answer(plan, parts, wording)
        record = _text(
            {
                "verdict": answer.verdict(),
                "answer": answer.blocks(),
                "methods": methods(plan, parts),
                "hashes": _hashes(plan, source),
            }
        )
    return Upgraded(
        {"definition": _text(plan), "wording": wording, "record": record},
        [{"step": _name(part), "content": _text(part)} for part in parts],
    )


def is_simulated(reading: str) -> bool:
    """For a data set, which had no flag. One such name among real ones does not make it so."""
    return bool(reading) and all(map(_named_simulated, msgspec.json.decode(reading)["studies"]))


def _named_simulated(study: Json) -> bool:
    return study["name"].casefold().startswith("simulated")


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _with_titles(part: Json) -> Json:
    if part["type"] == "scenario":
        return part | {"results": list(map(_with_titles, part["results"]))}
    if "model" not in part:
        return part
    title = _MODELS[part["model"]]
    if part["scenario"]:
        title += f", {_VARIANTS[part['scenario']]}"
    named = {"title": title} if part["type"] == "fit" else {"label": title}
    return part | named


def _name(part: Json) -> str:
    match part["type"]:
        case "fit" | "failure":
            return slug(part)
        case "scenario":
            return f"scenario:{part['name']}"
        case "omission":
            return _OMITTED[part["what"]]
    return part["type"]


def _hashes(plan: Json, source: bytes) -> dict[str, str]:
    inputs = {"studies.xlsx" if source.startswith(b"PK\x03\x04") else "studies.csv": source}
    if plan["priors"]:
        inputs["priors.json"] = msgspec.json.format(msgspec.json.encode(plan["priors"])) + b"\n"
    if plan["scenarios"]:
        inputs["scenarios.json"] = msgspec.json.format(msgspec.json.encode(plan["scenarios"]))
    inputs["the studies as read"] = msgspec.json.encode(plan["network"]["studies"])
    return {name: hashlib.sha256(data).hexdigest() for name, data in inputs.items()}
