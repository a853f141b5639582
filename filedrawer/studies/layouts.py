"""The layouts that reviewers keep their studies in, described as data, and how a header is matched to one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

from filedrawer.errors import InputError
from filedrawer.measures import Measure
from filedrawer.names import listed
from filedrawer.studies.study import Given

ROLES = {
    "study": "Study name",
    "treatment": "Treatment",
    "comparator": "Comparator (the effect is the treatment against this)",
    "effect": "Effect (for a ratio, its log)",
    "estimate": "Estimate as printed (a ratio, not its log)",
    "se": "Standard error",
    "lower": "Lower 95% limit",
    "upper": "Upper 95% limit",
    "comparator_se": "Standard error of the comparator's arm",
    "comparator_variance": "Variance of the comparator's arm",
    "events": "People with the event",
    "mean": "Mean",
    "sd": "Standard deviation",
    "n": "People in the treatment's arm",
    "comparator_n": "People in the comparator's arm",
    "study_id": "Study number",
    "treatment_id": "Treatment number",
    "arm_count": "Number of arms",
}


@dataclass(frozen=True)
class Shape:
    """What one row says, whatever its columns are called."""

    label: str
    needs: tuple[str, ...]
    may_have: tuple[str, ...] = ()
    measures: tuple[Measure, ...] = tuple(Measure)
    given: Given = "contrasts"


_SHARED = ("comparator_se", "n", "comparator_n")
SHAPES = {
    "contrasts": Shape("A row per comparison: effect and standard error", ("comparator", "effect", "se"), _SHARED),
    "intervals": Shape(
        "A row per comparison: estimate and 95% interval, as printed",
        ("comparator", "estimate", "lower", "upper"),
        _SHARED,
    ),
    "base-rows": Shape(
        "A row per arm: effect against the study's base arm, whose own effect is empty",
        ("effect", "se"),
        ("comparator_variance", "n"),
    ),
    "counts": Shape(
        "A row per arm: events and people", ("events", "n"), measures=(Measure.OR, Measure.RR), given="counts"
    ),
    "means": Shape(
        "A row per arm: mean, SD and people", ("mean", "sd", "n"), measures=(Measure.MD, Measure.SMD), given="means"
    ),
    "mean-ses": Shape(
        "A row per arm: mean and its standard error", ("mean", "se"), measures=(Measure.MD,), given="means"
    ),
}

# Column names are compared without case, spaces or punctuation: "std.err" is "stderr".
USUAL_NAMES = {
    "study": "study studlab studyc studyname trial",
    "study_id": "id studyid studyn",
    "treatment": "treatment t trt trtc treat intervention",
    "treatment_id": "trtn",
    "comparator": "comparator control",
    "effect": "effect loghr lnhr logor lnor logrr lnrr smd md",
    "estimate": "estimate hr or rr smd md hazardratio oddsratio riskratio",
    "se": "se stderr sete standarderror",
    "lower": "lower lci lcl cilower lowerci lower95 lower95ci",
    "upper": "upper uci ucl ciupper upperci upper95 upper95ci",
    "comparator_se": "comparatorse",
    "comparator_variance": "v",
    "events": "events event r responders",
    "mean": "mean y",
    "sd": "sd stddev",
    "n": "n samplesize total",
    "comparator_n": "comparatorn",
    "arm_count": "na",
}
NAMES_A_MEASURE = {
    name: measure
    for measure in Measure
    for name in (measure.lower(), f"log{measure.lower()}", f"ln{measure.lower()}", measure.label.replace(" ", ""))
}


@dataclass(frozen=True)
class Layout:
    name: str
    shape: str
    names: dict[str, str]
    """Column names by role, where they differ from the usual ones."""
    wide: bool = False
    """A row per study, with a numbered set of columns for each arm."""


_PAIRED = {"n": "n1", "comparator_n": "n2"}
_BASE_ROWS = {"effect": "diff y"}
LAYOUTS = (
    Layout("Filedrawer's comparisons", "contrasts", {}),
    Layout("comparisons as printed", "intervals", {}),
    Layout(
        "netmeta (treat1 against treat2)",
        "contrasts",
        {"treatment": "treat1", "comparator": "treat2", "effect": "te", **_PAIRED},
    ),
    Layout("CINeMA (t1 against t2)", "contrasts", {"treatment": "t1", "comparator": "t2", **_PAIRED}),
    Layout("gemtc or multinma (each arm against its study's base)", "base-rows", _BASE_ROWS),
    Layout("arms with counts", "counts", {}),
    Layout("arms with means", "means", {}),
    Layout("arms with means and standard errors", "mean-ses", {"mean": "mean"}),
    Layout("NICE TSD 2 (each arm against arm 1)", "base-rows", _BASE_ROWS, wide=True),
    Layout("a row per study, with counts", "counts", {}, wide=True),
    Layout("a row per study, with means", "means", {}, wide=True),
    Layout("a row per study, with means and standard errors", "mean-ses", {"mean": "mean"}, wide=True),
)
_PER_STUDY = ("study", "study_id", "comparator_variance", "arm_count")
_KNOWN = {name for names in (USUAL_NAMES, *(x.names for x in LAYOUTS)) for v in names.values() for name in v.split()}


class Mapping(Struct, frozen=True, forbid_unknown_fields=True):
    """What the reader is told, where the file alone does not say. The command's options have the same names."""

    layout: str = ""
    """A key of SHAPES."""
    columns: dict[str, str] = {}
    """A column's name by role. For numbered columns, the name without its number."""
    rename: dict[str, str] = {}
    """A treatment's new name, by its name in the file."""
    worksheet: str = ""
    logs: bool = False
    """The effects really are logs, though they look like ratios."""


class UnclearColumns(InputError):
    """The file needs a Mapping."""


@dataclass(frozen=True)
class Match:
    layout: Layout
    arms: list[dict[str, int]]
    """Column indices by role: one set for a long layout, and one per arm for a wide one."""


def key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())


def numbered(column: str) -> tuple[str, int]:
    """The stem and arm number of "T.2", "se[,2]" or "R3 (if any)"; 0 for no number."""
    found = re.fullmatch(r"(.+?)(\d{1,2})", key(re.sub(r"\([a-zA-Z ]*\)$", "", column)))
    return (found[1], int(found[2])) if found else (key(column), 0)


def is_known(column: str) -> bool:
    return key(column) in _KNOWN or numbered(column)[0] in _KNOWN


def match_layout(header: Sequence[str], mapping: Mapping, measure: Measure) -> Match:
    _check(header, mapping)
    layouts = [layout for layout in LAYOUTS if mapping.layout in ("", layout.shape)]
    found = [match for layout in layouts for match in _match(header, layout, mapping)]
    found = [match for match in found if not match.layout.wide] or found
    # A standard error beside an SD adds nothing, and columns that cannot give this measure are no rival.
    found = [match for match in found if match.layout.shape != "mean-ses"] or found
    found = [match for match in found if measure in SHAPES[match.layout.shape].measures] or found
    if not found:
        raise UnclearColumns(
            f"The columns ({listed(filter(None, header), most=30)}) match no known layout. "
            "Say which layout this is and what each column holds."
        )
    if any(match.arms != found[0].arms for match in found):
        raise UnclearColumns(
            f"The columns fit more than one layout: {listed(m.layout.name for m in found)}. Say which."
        )
    match = found[0]
    shape = SHAPES[found[0].layout.shape]
    if measure not in shape.measures:
        raise InputError(
            f"The file holds {match.layout.name}, which give {listed(shape.measures, 'or')}, not {measure}. "
            "Change the effect measure or the file."
        )
    for role, index in match.arms[0].items():
        if role in ("effect", "estimate") and NAMES_A_MEASURE.get(key(header[index]), measure) is not measure:
            raise InputError(f"The column {header[index]} is not a {measure.label}. Change the measure or the file.")
    return match


def _check(header: Sequence[str], mapping: Mapping) -> None:
    if mapping.layout not in ("", *SHAPES):
        raise InputError(f"There is no layout called {mapping.layout}. Choose {listed(SHAPES, 'or')}.")
    for role, column in mapping.columns.items():
        if role not in ROLES:
            raise InputError(f"A column cannot hold '{role}'. Choose {listed(ROLES, 'or')}.")
        if not any(key(column) in (key(name), numbered(name)[0]) for name in header):
            raise UnclearColumns(f"There is no column {column}. The file has {listed(filter(None, header), most=30)}.")
    if len(set(map(key, mapping.columns.values()))) < len(mapping.columns):
        raise UnclearColumns("One column is chosen for two things. Choose each column once.")


def _match(header: Sequence[str], layout: Layout, mapping: Mapping) -> Iterator[Match]:
    shape = SHAPES[layout.shape]
    roles = ("study", "study_id", "treatment", "treatment_id", "arm_count", *shape.needs, *shape.may_have)
    if not set(mapping.columns) <= set(roles):
        return
    taken = set(map(key, mapping.columns.values()))
    usual = {role: set((USUAL_NAMES | layout.names)[role].split()) - taken for role in roles}
    wanted = usual | {role: {key(column)} for role, column in mapping.columns.items()}
    columns: dict[tuple[str, int], list[int]] = {}
    for index, column in enumerate(header):
        for role, names in wanted.items():
            per_arm = layout.wide and role not in _PER_STUDY
            stem, arm = numbered(column) if per_arm else (key(column), 0)
            if stem in names and (arm or not per_arm):
                columns.setdefault((role, arm), []).append(index)
    present = {role for role, _ in columns}
    named = present & {"treatment", "treatment_id"} and (layout.wide or present & {"study", "study_id"})
    if not named or not present >= set(shape.needs):
        return
    for (role, _), indices in columns.items():
        if len(indices) > 1:
            raise UnclearColumns(
                f"The columns {listed(header[i] for i in indices)} could each hold '{role}'. "
                "Say which does, or rename the other."
            )
    arms = sorted({arm for _, arm in columns} - {0}) or [0]
    yield Match(layout, [{role: at[0] for (role, own), at in columns.items() if own in (0, arm)} for arm in arms])
