"""Sheets as reviewers keep them, through the command. The files are invented, and their effects are metafor's."""

import datetime
import io
import json
import math
import shlex

import openpyxl
import pytest

from filedrawer.cli import main
from tests import reference
from tests.filedrawer.studies.test_layouts import workbook

SHEETS = reference.ROOT / "tests" / "fixtures" / "sheets"
EXPECTED = json.loads((SHEETS / "expected.json").read_text())
ANSWERS = {"many-outcomes.csv": ["--where", "outcome=OS"], "not-counts.csv": ["--fractions", "percent"]}
SAID = {
    "base-zero.csv": "Took the arm whose effect is nil to be the base: Kiln 2008 and Loom 2012",
    "ci-level.csv": "Read a 90% interval: CLOVER",
    "help-row.csv": "not studies: row 2 (First author and year)",
    "loop-gap.csv": "do not quite add up, by least squares: WREN",
    "namesakes.csv": "Marsh 2004 and Marsh 2016",
    "pair-rows.csv": "share an arm as one study: 1",
    "same-node-arms.csv": "Kestrin in Loch 2012",
    "spaces.txt": "Read spaces as separating",
    "study-total.csv": "N is the whole study's size, so each arm's was read from arm_n",
    "unreported.csv": "Set aside, because no result is given: Reef 2003",
}
OR = ["--measure", "OR", "--better", "lower", "--reference", "Control"]


@pytest.fixture
def run(capsys, tmp_path):
    """Gives the frequentist effects, or None if the file is refused, and what was said."""

    def fit(source, *options):
        path = SHEETS / source if source in EXPECTED else tmp_path / "studies"
        if source not in EXPECTED:
            path.write_bytes(source if isinstance(source, bytes) else source.replace("|", "\n").encode())
        usual = EXPECTED[source]["options"] if source in EXPECTED else OR
        code = main(["fit", str(path), *usual, *options, "--model", "frequentist", "--json"])
        out, said = capsys.readouterr()
        assert code in (0, 2)
        return json.loads(out)["results"][0]["effects"] if code == 0 else None, said

    return fit


@pytest.mark.parametrize("name", [name for name, row in EXPECTED.items() if row["effects"]])
def test_a_sheet_gives_metafors_effects(run, name):
    found, said = run(name, *ANSWERS.get(name, []))
    assert SAID.get(name, "Read the columns") in said
    assert set(found) == set(EXPECTED[name]["effects"])
    for treatment, theirs in EXPECTED[name]["effects"].items():
        ours = found[treatment]
        assert (ours["mean"], ours["sd"]) == pytest.approx((theirs["mean"], theirs["sd"]), abs=0.02 * theirs["sd"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("many-outcomes.csv", "The rows differ in outcome: OS and PFS. Say which to read.\n"),
        ("not-counts.csv", "The column events holds fractions, such as 22.5"),
        ("part-people.csv", "Row 2 (A), column n: '2.500' could mean 2500 or 2.500"),
        ("lost-link.csv", "needs what was set aside: Quag 2008 (nobody or everybody had the event)"),
    ],
)
def test_a_sheet_that_cannot_be_read_unaided_says_why(run, name, message):
    found, said = run(name)
    assert found is None and message in said and "--pool" not in said and "spelling" not in said


def test_names_and_intervals_are_kept_whole(run):
    assert set(run("at-most.csv")[0]) == {"≤1 cm", "≥2 cm"}
    drug_a = run("own-names.csv")[0]["Drug A"]
    assert (drug_a["mean"], drug_a["sd"]) == pytest.approx((math.log(0.8), math.log(0.98 / 0.65) / 3.92), rel=1e-3)
    assert "comma" not in run("comma-note.csv")[1].replace("comma-note", "")


def test_least_squares_on_one_sided_counts_is_marked_unreliable(capsys):
    name = "one-sided.csv"
    assert main(["fit", str(SHEETS / name), *EXPECTED[name]["options"], "--model", "frequentist", "--json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert result["effects"]["Drug"]["mean"] < 0 and not result["reliable"]
    assert "poor approximation for these counts" in result["notes"][0]


def test_a_treatment_that_went_with_a_study_is_named(run):
    found, said = run("study,t,r,n|1,Control,5,50|1,A,9,50|2,A,0,40|2,B,0,40")
    assert list(found) == ["A"] and "Only studies that were set aside have B" in said


# Two trials of one comparison. Every sheet below holds these, and must give what this plain one gives.
PLAIN = "study,treatment,events,n|Ash,Experimental,12,100|Ash,Control,20,98|Elm,Experimental,7,60|Elm,Control,9,61"
MEANS = "study,t,mean,sd,n|Ash,Experimental,7,2,100|Ash,Control,8.5,3,100|Elm,Experimental,6,4,64|Elm,Control,7,2,64"
Y = [math.log(12 / 88 / (20 / 78)), math.log(7 / 53 / (9 / 52))]
V = [1 / 12 + 1 / 88 + 1 / 20 + 1 / 78, 1 / 7 + 1 / 53 + 1 / 9 + 1 / 52]
SIDE_BY_SIDE = "|Ash,12,100,20,98|Elm,7,60,9,61"
ARMS = PLAIN[PLAIN.index("|") :]
MEANS_SIDE_BY_SIDE = "|Ash,7,2,100,8.5,3,100|Elm,6,4,64,7,2,64"
REVMAN_5 = (
    "Comparison Number,Outcome Number,Subgroup Number,Name,Data Type,Events 1,Mean 1,SD 1,Total 1,Events 2,Mean 2,SD 2,"
    "Total 2,Group Label 1,Group Label 2|1,0,0,Drug versus none,,,,,,,,,,,|1,1,0,Death,DIC,19,,,160,29,,,159,"
    "Experimental,Control|1,1,1,Adults,,12,,,100,20,,,98,,|1,1,1,Ash,,12,0,0,100,20,0,0,98,,"
    "|1,1,2,Children,,7,,,60,9,,,61,,|1,1,2,Elm,,7,0,0,60,9,0,0,61,,"
)
COCHRANE = (
    "Analysis name,Subgroup,Study,Study year,GIV Mean,GIV SE,Experimental mean,Experimental SD,Experimental cases,"
    "Experimental N,Control mean,Control SD,Control cases,Control N,Mean,CI start,CI end,Blinding (judgement)"
)
REVMAN_WEB = "Study,Outcome,Data type,Arm,Sample size,Cases,Mean,SD,SE,Variance,CI level,CI start,CI end"


def printed(i, level=1.959964):
    return [f"{math.exp(Y[i] + z * level * V[i] ** 0.5):.6f}" for z in (0, -1, 1)]


AS_COUNTS = {
    "Cochrane data rows": f"{COCHRANE}|Death,,Ash,2001,,,,,12,100,,,20,98,0.53,0.2,1.2,Low risk"
    "|Death,,Elm,2004,,,,,7,60,,,9,61,0.76,0.3,2.2,High risk",
    "Cochrane, generic inverse variance": f"{COCHRANE}|Death,,Ash,2001,{Y[0]},{V[0] ** 0.5},,,,100,,,,98,,,,Low risk"
    "|Death,,Elm,2004,,,,,7,60,,,9,61,,,,High risk",
    "RevMan Web": f"{REVMAN_WEB}|Ash,Death,Arm level,Experimental,100,12,,,,,,,"
    "|Ash,Death,Arm level,Control,98,20,,,,,,,"
    "|Elm,Death,Arm level,Experimental,60,7,,,,,,,|Elm,Death,Arm level,Control,61,9,,,,,,,",
    "RevMan 5": REVMAN_5,
    "RevMan 5 without its totals": REVMAN_5.split("|")[0] + "|1,1,0,Ash,,12,,,100,20,,,98,Experimental,Control"
    "|1,1,0,Elm,,7,,,60,9,,,61,Experimental,Control",
    "meta": "studlab,event.e,n.e,event.c,n.c" + SIDE_BY_SIDE,
    "meta, short": "author,Ee,Ne,Ec,Nc" + SIDE_BY_SIDE,
    "metafor": "study,ai,n1i,ci,n2i" + SIDE_BY_SIDE,
    "metafor, cells": "study,ai,bi,ci,di|Ash,12,88,20,78|Elm,7,53,9,52",
    "metafor, effects": f"study,yi,vi|Ash,{Y[0]},{V[0]}|Elm,{Y[1]},{V[1]}",
    "metafor, long": "study,trt,xi,ni" + ARMS,
    "CINeMA, wide": "id,t1,t2,r1,r2,n1,n2,rob,indirectness|1,Control,Experimental,20,12,98,100,1,1"
    "|2,Experimental,Control,7,9,60,61,2,1",
    "netmeta, logTE": f"studlab,treat1,treat2,logTE,seTE|Ash,Experimental,Control,{Y[0]},{V[0] ** 0.5}"
    f"|Elm,Control,Experimental,{-Y[1]},{V[1] ** 0.5}",
    "Author and Drug": "Author,Drug,No. of events,No. of patients" + ARMS,
    "Arm and deaths": "Trial name,Arm,Deaths,Randomised" + ARMS,
    "words for the sides": "Study ID,Events (intervention),Total (intervention),Events (control),Total (control)"
    + SIDE_BY_SIDE,
    "two rows of headings": "Study,Experimental,,Control,|,Events,Total,Events,Total" + SIDE_BY_SIDE,
    "the arms' own names": "Study,Experimental events,Experimental n,Control events,Control n,Total N"
    "|Ash,12,100,20,98,198|Elm,7,60,9,61,121|Total,19,160,29,159,319",
    "n/N in one cell": "Study,Intervention,Control|Ash,12/100,20/98|Elm,7/60 (12%),9 / 61",
    "a share after the count": "Study,Group,Events n (%),N|Ash,Experimental,12 (12%),100|Ash,Control,20 (20.4%),98"
    "|Elm,Experimental,7 (11.7%),60|Elm,Control,9 (14.8%),61",
    "percentages with their sign": "study,arm,events,n|Ash,Experimental,12%,100|Ash,Control,20.4%,98"
    "|Elm,Experimental,11.7%,60|Elm,Control,14.8%,61",
    "each name once": PLAIN.replace("Ash,C", ",C").replace("Elm,C", ",C") + "|* from the registry,,,",
    "an estimate with its interval": "Study,Comparison,OR (95% CI)|Ash,Experimental vs Control,{} ({}–{})|".format(
        *printed(0)
    )
    + 'Elm,Experimental vs. Control,"{} [{}, {}]"'.format(*printed(1)),
    "a level in the heading": "Study,Treatment,Comparator,OR,Lower 90% CI,Upper 90% CI|Ash,Experimental,Control,"
    + ",".join(printed(0, 1.644854))
    + "|Elm,Experimental,Control,"
    + ",".join(printed(1, 1.644854)),
    "a reference row": f"Study,Arm,OR,Lower,Upper|Ash,Control,Ref,,|Ash,Experimental,{','.join(printed(0))}"
    f"|Elm,Control,1,,|Elm,Experimental,{','.join(printed(1))}",
    "R's row names": '"study" "treatment" "events" "n"|"1" "Ash" "Experimental" 12 100|"2" "Ash" "Control" 20 98'
    '|"3" "Elm" "Experimental" 7 60|"4" "Elm" "Control" 9 61',
    "WinBUGS": "# Two trials|t[,1]  r[,1]  n[,1]\tt[,2] r[,2] n[,2] na[]  # study"
    "|Control 20 98 Experimental 12 100 2 # Ash"
    "|#Control 1 5 Experimental 1 5 2|Control  9 61 Experimental  7  60 2 # Elm|END",
    "counts beside the effects that they give": "study,ai,n1i,ci,n2i,yi,vi"
    f"|Ash,12,100,20,98,{Y[0]:.4f},{V[0]:.4f}|Elm,7,60,9,61,{Y[1]:.4f},{V[1]:.4f}",
}
AS_MEANS = {
    "meta": "studlab,mean.e,sd.e,n.e,mean.c,sd.c,n.c" + MEANS_SIDE_BY_SIDE,
    "meta, short": "author,Me,Se,Ne,Mc,Sc,Nc" + MEANS_SIDE_BY_SIDE,
    "metafor": "study,m1i,sd1i,n1i,m2i,sd2i,n2i" + MEANS_SIDE_BY_SIDE,
    "M and SD": MEANS.replace("study,t,mean,sd,n", "Author,Arm,M,SD,N"),
    "Cochrane data rows": f"{COCHRANE}|Pain,,Ash,2001,,,7,2,,100,8.5,3,,100,-1.5,-2.2,-0.8,Low risk"
    "|Pain,,Elm,2004,,,6,4,,64,7,2,,64,-1,-2.1,0.1,Low risk",
    "RevMan Web, with an SD, an SE and an interval": f"{REVMAN_WEB}|Ash,Pain,Arm level,Experimental,100,,7,2,,,,,"
    "|Ash,Pain,Arm level,Control,100,,8.5,,0.3,,,,|Elm,Pain,Arm level,Experimental,64,,6,,,,0.9,5.165299,6.834701"
    "|Elm,Pain,Arm level,Control,64,,7,2,,,,,",
    "mean and SD in one cell": "Study,Group,N,Age,Baseline mean (SD),Mean (SD)|Ash,Experimental,100,61,9 (2),7 (2)"
    "|Ash,Control,100,60,9 (2),8.5 ± 3|Elm,Experimental,64,55,8 (3),6 (4)|Elm,Control,64,54,8 (3),7 (2)",
    "multinma": "studyn,trt,y,se,n,diff,se_diff|1,Control,8.5,.3,100,NA,.3|1,Experimental,7,.2,100,-1.5,.360555"
    "|2,Control,7,.25,64,NA,.25|2,Experimental,6,.5,64,-1,.559017",
}


def assert_same(found, said, clean):
    assert found, said
    assert list(found) == list(clean)
    for name, effect in clean.items():
        assert found[name] == pytest.approx(effect, abs=1e-4)


@pytest.mark.parametrize("how", AS_COUNTS)
def test_counts_under_other_headings(run, how):
    assert_same(*run(AS_COUNTS[how]), run(PLAIN)[0])


@pytest.mark.parametrize("measure", ["MD", "SMD"])
@pytest.mark.parametrize("how", AS_MEANS)
def test_means_under_other_headings(run, how, measure):
    text = AS_MEANS[how]
    if (how, measure) == ("multinma", "SMD"):
        found, said = run(text, "--measure", measure)
        assert found is None and "disagree" in said
    else:
        assert_same(*run(text, "--measure", measure), run(MEANS, "--measure", measure)[0])


def test_an_effect_is_paired_with_its_own_standard_error(run):
    found, said = run(AS_MEANS["multinma"], "--measure", "MD", "--layout", "base-rows", "--column", "effect", "diff")
    assert_same(found, said, run(MEANS, "--measure", "MD")[0])
    assert "se_diff (as se)" in said


def with_column(text, heading, *cells):
    return "|".join(f"{line},{cell}" for line, cell in zip(text.split("|"), (heading, *cells), strict=True))


TWICE = PLAIN + "|Ash,Experimental,30,100|Ash,Control,31,98|Elm,Experimental,17,60|Elm,Control,19,61"
ASKED = {
    "an outcome in each study": (with_column(PLAIN, "Outcome", "Death", "Death", "Stroke", "Stroke"), "--pool Outcome"),
    "time points": (with_column(TWICE, "Week", *"66668888"), "--where Week=6"),
    "RevMan's outcomes": (
        REVMAN_5 + "|1,2,0,Stroke,DIC,1,,,50,2,,,50,Experimental,Control|1,2,0,Yew,,1,0,0,50,2,0,0,50,,",
        "--where 'Outcome=1.1 Death'",
    ),
    "proportions": (
        "study,t,events,n|Ash,Experimental,.12,100|Ash,Control,.204,98|Elm,Experimental,.117,60|Elm,Control,.148,61",
        "--fractions proportion",
    ),
    "two outcomes side by side": (
        with_column(PLAIN.replace("events", "Deaths"), "Strokes", 1, 2, 3, 4),
        "--column events Deaths",
    ),
    "two sizes": (with_column(PLAIN.replace(",n|", ",N analysed|"), "N randomised", 104, 101, 60, 63), "--column n D"),
    "twin headings": (
        "Study,Events,Total,Events,Total" + SIDE_BY_SIDE,
        "--column events B --column n C --column comparator_events D --column comparator_n E",
    ),
    "numbers that give no direction": (
        f"Study,Treatment 1,Treatment 2,logOR,SE|Ash,Experimental,Control,{Y[0]},{V[0] ** 0.5}"
        f"|Elm,Experimental,Control,{Y[1]},{V[1] ** 0.5}",
        "--column treatment 'Treatment 1' --column comparator 'Treatment 2'",
    ),
    "effects that the counts do not give": (
        "study,ai,n1i,ci,n2i,yi,vi|Ash,12,100,20,98,0.63,0.16|Elm,7,60,9,61,0.27,0.29",
        "--layout counts",
    ),
    "a per cent sign in the heading": (PLAIN.replace("events", "events (%)"), "--fractions counts"),
    "a bad study": (PLAIN + "|Yew,Control,many,40|Yew,Experimental,3,41", "--leave-out Yew"),
    "a header under other words": ("Study,Arm,Events,N,Notes,Year|A,B,C,D,,|" + PLAIN, "--header-row 3"),
}


@pytest.mark.parametrize("how", ASKED)
def test_what_is_unclear_is_asked_and_the_answer_settles_it(run, how):
    text, answer = ASKED[how]
    if how != "a header under other words":
        assert run(text)[0] is None
    assert_same(*run(text, *shlex.split(answer)), run(PLAIN)[0])


def test_only_the_missing_role_is_named(run):
    _, said = run(PLAIN.replace(",n|", ",k|"))
    assert "no column is known to hold: People [n].\n" in said
    assert "No heading says Events. It may be k" in run(PLAIN.replace("events", "k"))[1]


def test_namesakes_whose_rows_lie_apart(run):
    text = PLAIN + "|Ash,B,5,40|Ash,C,6,40|Yew,Control,8,50|Yew,B,4,50"
    found, said = run(text)
    assert found is None and "Ash (rows 2, 3, 6 and 7)" in said
    assert_same(*run(text, "--namesakes", "apart"), run(text.replace("Ash,B", "Fir,B").replace("Ash,C,", "Fir,C,"))[0])
    assert run(text, "--namesakes", "together")[0] != run(text, "--namesakes", "apart")[0]


def test_numbered_arms_with_no_names_are_not_called_control(run):
    found, said = run("study,events1,n1,events2,n2" + SIDE_BY_SIDE)
    assert found is None and "They have Arm 1 and Arm 2" in said


def edited(change, text=PLAIN):
    rows = [[int(cell) if cell.isdecimal() else cell for cell in line.split(",")] for line in text.split("|")]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=rows)))
    change(book.active)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("C2", "=6*2", "Row 2 (Ash), column events: it is a formula with no saved value"),
        ("B2", datetime.date(2024, 2, 1), "Row 2 (Ash), column treatment: the spreadsheet has made this name a date"),
    ],
)
def test_what_a_workbook_hides_in_a_cell_is_named(run, cell, value, message):
    found, said = run(edited(lambda sheet: sheet.__setitem__(cell, value)))
    assert found is None and message in said


def test_hidden_rows_are_asked_about(run):
    text = PLAIN + "|Yew,Control,1,40|Yew,Experimental,9,41"
    data = edited(lambda sheet: sheet.row_dimensions.group(6, 7, hidden=True), text)
    found, said = run(data)
    assert found is None and "rows 6 (Yew) and 7 (Yew)" in said
    assert_same(*run(data, "--hidden-rows", "skip"), run(PLAIN)[0])
    assert_same(*run(data, "--hidden-rows", "read"), run(text)[0])


def test_merged_study_cells_are_filled_down(run):
    assert_same(*run(edited(lambda sheet: sheet.merge_cells("A2:A3"))), run(PLAIN)[0])


@pytest.mark.parametrize(("number_format", "per_cent"), [('0.0"%"', 1), ("0.0\\%", 1), ("0.0%", 0.01)])
def test_only_a_bare_per_cent_sign_multiplies(run, number_format, per_cent):
    def change(sheet):
        for row, share in enumerate([12, 20.4, 11.7, 14.8], 2):
            sheet.cell(row, 3, share * per_cent).number_format = number_format

    assert_same(*run(edited(change)), run(PLAIN)[0])


TWO_ARMS = "|Oak,Control,10,120,{}|Oak,A,5,120,{}"
NOT_MISREAD = {
    # Each loads with this effect of A against Control, or is refused with these words.
    "ages that add up to an arm": ("study,treatment,events,n,age" + TWO_ARMS.format(61, 59), -0.7376),
    "a column about the comparison": (
        "study,treatment,events,n,comparison" + TWO_ARMS.format(*["A vs Control"] * 2),
        -0.7376,
    ),
    "a flag for the control": ("study,treatment,events,n,control" + TWO_ARMS.format(1, 0), -0.7376),
    "a total for the study": ("study,treatment,events,n,x" + TWO_ARMS.format("", "") + "|Oak,Total,15,240,", -0.7376),
    "another percentage": (
        "study,t,events,n,Adherence %" + TWO_ARMS.format(80, 85) + "|Elm,Control,NR,9,9|Elm,A,NR,9,7",
        "only under Adherence %",
    ),
    "a share at baseline": (
        "study,treatment,Stroke,n,Diabetes n/N" + TWO_ARMS.format("30/120", "40/120"),
        "may be Stroke",
    ),
    "those without the event": (
        "study,treatment,Number without event,Total,x" + TWO_ARMS.format("", ""),
        "No heading says Events",
    ),
    "a rate": ("study,treatment,Events per 100,Total,x" + TWO_ARMS.format("", ""), "No heading says Events"),
    "a control that is the treatment": (
        "Study,Tight control events,Tight control N,Standard treatment events,Standard treatment N|Oak,5,100,10,100",
        "which arm is the comparator",
    ),
    "arms A, B and C": (
        "Study,Treatment A,Events A,N A,Treatment B,Events B,N B,Treatment C,Events C,N C"
        "|Oak,Control,10,120,X,9,99,A,5,120",
        -0.7376,
    ),
    "arms 0 and 1": ("Study,Arm 0,Events 0,N 0,Arm 1,Events 1,N 1|Oak,Control,10,120,A,5,120", -0.7376),
    "a third arm": ("Study,Ee,Ne,Ec,Nc,Third arm events,Third arm N|Oak,5,99,9,99,7,99", "may be another arm"),
    "a trial with no acronym": (
        "Author,Trial name,treatment,comparator,OR,lower,upper"
        "|Oak,WREN,A,Control,0.8,0.6,1.07|Elm,,B,Control,0.7,0.5,0.98",
        "the study has no name",
    ),
    "a pooled result": (
        "Study,Treatment,OR,Lower,Upper|Oak,A,0.5,0.25,1"
        "|Random effects model,A,0.76,0.61,0.94|OVERALL,A,0.76,0.61,0.94",
        math.log(0.5),
    ),
    "another measure": ("Study,Treatment,Comparator,HR for death,lower,upper|Oak,A,Control,0.5,0.25,1", "not a"),
    "one arm at two times": (
        "Study,Treatment,Events,N,Follow-up" + TWO_ARMS.format(6, 6) + "|Oak,A,9,120,12",
        "differ in Follow-up",
    ),
    "numbered rows of one study": (
        "id,study,time,Ee,Ne,Ec,Nc|1,Oak,6,5,100,10,100|2,Oak,12,9,100,15,100",
        "differ in time",
    ),
    "comparators under another heading": (
        "Study,Treatment,Against,OR,lower,upper|Oak,A,Surgery,0.8,0.6,1.07|Elm,B,Radiotherapy,0.7,0.5,0.98",
        "It may be Against",
    ),
}


@pytest.mark.parametrize("how", NOT_MISREAD)
def test_a_column_that_resembles_another_is_not_misread(run, how):
    text, expected = NOT_MISREAD[how]
    found, said = run(text)
    if isinstance(expected, str):
        assert found is None and expected in said
    else:
        assert found["A"]["mean"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("study,t,n,baseline mean,SD,final mean,final SD|Oak,Control,50,20,9,18,3|Oak,A,50,20,9,12,3", (-6, 0.6)),
        ("Study,Treatment,N,M,F,Score,SD|Oak,Control,50,20,30,15,4|Oak,A,50,28,22,11,4", "It may be Score"),
        (",,,Baseline,,Week 12,|study,t,n,Mean,SD,Change,SE|Oak,Control,50,20,9,-2,.4|Oak,A,50,21,9,-8,.4", "Baseline"),
    ],
)
def test_a_mean_is_not_taken_from_the_baseline(run, text, expected):
    found, said = run(text, "--measure", "MD")
    if isinstance(expected, str):
        assert found is None and expected in said
    else:
        assert (found["A"]["mean"], found["A"]["sd"]) == pytest.approx(expected)


def test_a_merged_number_is_not_given_to_each_arm(run):
    found, said = run(edited(lambda sheet: sheet.merge_cells("D2:D3")))
    assert found is None and "Row 3 (Ash), column n: there is no value" in said
