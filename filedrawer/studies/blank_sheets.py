"""Templates to fill in, one for each of our own layouts."""

from collections.abc import Sequence

from filedrawer.measures import Measure
from filedrawer.sheets import write_csv
from filedrawer.studies.roles import SHAPES

_COLUMNS = {
    "intervals": ("comparator", "estimate", "lower", "upper"),
    "contrasts": ("comparator", "effect", "se", "comparator_se"),
    "counts": ("events", "n"),
    "follow-up": ("events", "n", "follow_up"),
    "rates": ("events", "exposure"),
    "means": ("mean", "sd", "n"),
}


def layouts_for(measure: Measure) -> dict[str, str]:
    return {name: SHAPES[name].label.capitalize() for name in _COLUMNS if measure in SHAPES[name].measures}


def blank_sheet(layout: str, reference: str, others: Sequence[str]) -> bytes:
    """A study for each treatment, with the names filled in and the numbers left empty."""
    header = ["study", "treatment", *_COLUMNS[layout]]
    rows = []
    for i, name in enumerate(others, 1):
        if "comparator" in header:
            rows.append([f"Study {i}", name, reference])
        else:
            rows += [[f"Study {i}", reference], [f"Study {i}", name]]
    return write_csv([header, *(row + [""] * (len(header) - len(row)) for row in rows)])
