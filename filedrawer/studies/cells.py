"""Cells as reviewers fill them: marks for a missing value, and several values in one."""

import re
from functools import lru_cache

from filedrawer.numbers import is_blank, plain_signs
from filedrawer.studies.roles import PARTS

_UNREPORTED = re.compile(
    r"[*?]+|n\.? ?[rade]\.?|n/r|k\.? ?a\.?|missing|unknown|not (reported|estimable|available|stated|given|measured)"
)
_BASE = re.compile(r"([01]([.,]0+)? ?)?\(?ref(erence|erent|\.)?\)?")
_NUMBER = r"([-+]?(?:\d+(?:[.,]\d+)?|\.\d+))"
_PEOPLE = r"(\d[\d.,' ]*?)"
_SPAN = rf"{_NUMBER} ?(?:to|bis|[-,;~]) ?{_NUMBER}"
_LEVEL = r"(?:([5-9]\d(?:\.\d+)?) ?% ?(?:ci|ki)?[:,]? ?)?"
_SPREAD = rf"{_NUMBER} ?(?:[(\[]|±|\+/?-) ?±? ?{_NUMBER} ?[)\]]?"
_AROUND = rf"{_NUMBER} ?[(\[] ?{_SPAN} ?[)\]]"
_FORMS = {
    "events_of_n": rf"{_PEOPLE} ?(?:/|of|out of) ?{_PEOPLE}(?: ?\([\d.,]+ ?%?\))?",
    "mean_and_sd": _SPREAD,
    "mean_and_se": _SPREAD,
    "quartiles": rf"[(\[]? ?{_SPAN} ?[)\]]?",
    "range": rf"[(\[]? ?{_SPAN} ?[)\]]?",
    "median_and_quartiles": _AROUND,
    "median_and_range": _AROUND,
    "interval": rf"[(\[]? ?{_LEVEL}{_SPAN} ?[)\]]?",
    "estimate_and_interval": rf"{_NUMBER}(?: ?[(\[;]|,? ) ?{_LEVEL}{_SPAN} ?[)\]]?",
}
EXAMPLES = {
    "comparison": "Aspirin vs Placebo",
    "events_of_n": "12/100",
    "mean_and_sd": "8.2 (2.5)",
    "mean_and_se": "8.2 (0.4)",
    "quartiles": "3 to 8",
    "range": "1 to 20",
    "median_and_quartiles": "5 (3 to 8)",
    "median_and_range": "5 (1 to 20)",
    "interval": "0.65 to 0.98",
    "estimate_and_interval": "0.80 (0.65 to 0.98)",
}


@lru_cache(4096)
def is_unreported(text: str) -> bool:
    return is_blank(text) or bool(_UNREPORTED.fullmatch(text.lower()))


def marks_the_base(text: str) -> bool:
    """As "Ref" or "1.00 (reference)" does."""
    return bool(_BASE.fullmatch(text.lower()))


def without_share(text: str) -> str:
    """A count without the percentage after it, as in "12 (10%)"."""
    return re.sub(r"(?<=\d) ?\([\d.,]+ ?%?\)$", "", text)


def split_cell(role: str, text: str) -> dict[str, str] | None:
    """The parts of a cell with several values, by role. None if it does not have that form."""
    if len(text) > 400:
        return None
    if role == "comparison":
        names = re.split(r"(?i) (?:vs?\.?|versus) ", text)
        return dict(zip(PARTS[role], names, strict=True)) if len(names) == 2 else None
    if not (found := re.fullmatch(_FORMS[role], plain_signs(text).lower())):
        return None
    values = list(found.groups())
    level = values.pop(-3) if "lower" in PARTS[role] else None
    return dict(zip(PARTS[role], values, strict=True)) | ({"level": level} if level else {})
