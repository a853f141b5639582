"""Mistakes that users of other tools make. A message names the study, row and column."""

import math

import pytest

from filedrawer.api import InputError, Mapping
from tests import reference
from tests.filedrawer.studies.test_layouts import read

OWN = "study,treatment,comparator,effect,se,comparator_se\n"
PRINTED = "study,treatment,comparator,hr,lower,upper\n"
PAIRS = "studlab,treat1,treat2,TE,seTE,n1,n2\n"
COUNTS = "study,treatment,events,n\n"


def test_a_hazard_ratio_as_printed_is_read():
    (study,) = read(PRINTED + "Smith,A,P,0.80,0.64,1.00").studies
    assert (study.effects[0], study.ses[0]) == pytest.approx((math.log(0.8), math.log(1 / 0.64) / 3.92), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PRINTED + "Smith,A,P,1.2,0.64,1.00", r"Row 2 \(Smith\), column hr: .*outside its interval"),
        (PRINTED + "Smith,A,P,0.95,0.40,1.00", r"Row 2 \(Smith\), column hr: .*far from the centre, 0.632"),
        (PRINTED + "Smith,A,P,-0.22,-0.45,0.01", r"Row 2 \(Smith\), column lower: .*If these are logs"),
        (PRINTED + "Smith,A,P,0.69,0.10,1.28", r"Row 2 \(Smith\), column hr: .*logs in place of ratios"),
        (OWN + "Smith,A,P,-0.2,0", r"Row 2 \(Smith\), column se: 0 must be above 0"),
        (OWN + "Smith,A,P,-0.2,-0.1", r"Row 2 \(Smith\), column se: -0.1 must be above 0"),
        (OWN + "Smith,A,P,,0.1", r"Row 2 \(Smith\), column effect: there is no value"),
        (OWN + "Smith,A,P,inf,0.1", r"Row 2 \(Smith\), column effect: 'inf' is not a number"),
        (OWN + ",A,P,-0.2,0.1", r"Row 2, column study: the study has no name"),
        (OWN + "Smith,P,p,-0.2,0.1", r"Row 2 \(Smith\): a treatment is compared with itself"),
        (
            OWN + "Smith,A,P,-.2,.1,.2\nSmith,B,P,-.2,.1,.2",
            r"Rows 2 and 3 \(Smith\), column se and comparator_se: .*not positive definite",
        ),
        (OWN + "Smith,A,P,-.2,.3,.2\nSmith,B,P,-.2,.3,.1", r"Rows 2 and 3 \(Smith\), column comparator_se: .*disagree"),
        (
            PAIRS + "Smith,A,P,-.2,.1\nSmith,B,P,-.3,.1\nSmith,B,A,-.1,.5",
            r"\(Smith\), column seTE: .*not positive definite",
        ),
        (
            PAIRS + "Smith,A,P,-.21,.1\nSmith,B,P,-.32,.1\nSmith,B,A,.11,.1",
            r"Rows 2, 3 and 4 \(Smith\), column TE: .*do not add up",
        ),
        (OWN + "Smith,A,P,-.2,.1\nSmith,P,A,.3,.1", r"Rows 2 and 3 \(Smith\): the study's name is repeated"),
        (OWN + "Smith,A,P,-.2,.1\nSmith,C,B,.3,.1", r"Rows 2 and 3 \(Smith\): the study's name is repeated"),
        ("study,treatment,diff,std.err\nSmith,P,NA,NA\nSmith,A,NA,.1", r"\(Smith\), column diff: exactly one arm"),
        (
            "study,treatment,diff,std.err\nSmith,P,NA,NA\nSmith,A,-1,.1\nSmith,A,-1,.1",
            r"\(Smith\), column treatment: A is repeated",
        ),
        (OWN + "1,A,P,-.2,.1\n2,C,B,.3,.1", r"2 parts .*\(1\) A and P; \(2\) B and C"),
        (OWN + "1,A,B,-.2,.1", "No study has the reference, P. They have A and B"),
    ],
)
def test_a_bad_comparison_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COUNTS + "Smith,P,60,50\nSmith,A,5,50", r"Row 2 \(Smith\), column events: 60 events among 50"),
        (COUNTS + "Smith,P,6,50", r"Row 2 \(Smith\), column treatment: the study has only one arm"),
        (
            COUNTS + "Smith,P,6,50\nSmith,A,5,50\nSmith,A,5,50",
            r"Rows 2, 3 and 4 \(Smith\), column treatment: A is repeated",
        ),
        (COUNTS + "Smith,P,6,50\nSmith,A,NA,50", r"Row 3 \(Smith\), column events: there is no value"),
        (COUNTS + "Smith,P,6,50\nSmith,A,5,50\nSmith,P,7,60\nSmith,A,8,60", "P and A are repeated"),
        ("id,t1,t2,r1,n1,r2,n2\n1,A,P,1,9,2,9\n1,B,P,3,9,4,9", "not different comparisons that share an arm"),
        ("id,t1,t2,r1,n1,r2,n2\n1,A,P,1,9,2,9\n1,B,P,3,9,2,9\n1,A,B,5,9,3,9", "disagree on the numbers for A"),
    ],
)
def test_a_bad_arm_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "OR")


def test_all_problems_come_at_once_by_row():
    with pytest.raises(InputError) as raised:
        read(OWN + "1,A,P,x,0.1\n2,A,P,0.1,0.1\n3,A,A,0.1,0.1\n4,A,P,0.1,0")
    assert [problem.split(" (")[0] for problem in raised.value.problems] == ["Row 2", "Row 4", "Row 5"]


def test_ratios_in_a_log_column_are_caught_where_loops_show_it():
    lines = (reference.EXAMPLE / "ovarian_simulated.csv").read_text().splitlines()
    cells = [line.split(",") for line in lines[1:]]
    # As ratios against the worse arm, which is how such results are often printed.
    text = "\n".join(
        [OWN, *(f"{s}{i},{c},{t},{math.exp(-float(y)):.3f},{se}" for i, (s, t, c, y, se, _) in enumerate(cells))]
    )
    with pytest.raises(InputError, match="look like hazard ratios"):
        read(text, reference="0 cm")
    assert read(text, reference="0 cm", mapping=Mapping(logs=True)).studies
    assert "check that they are logs" in " ".join(read(OWN + "1,A,P,0.8,0.1").notes)


@pytest.mark.parametrize(
    ("text", "covariance", "said"),
    [
        (OWN + "s,A,P,-.2,.3,.2\ns,B,P,-.3,.4,.2", 0.04, "shared arm's SE"),
        (PAIRS + "s,A,P,-.2,.3\ns,B,P,-.3,.4\ns,B,A,-.1,.45", (0.09 + 0.16 - 0.2025) / 2, "third comparison"),
        (PAIRS + "s,A,P,-.2,.3,100,300\ns,B,P,-.3,.3,100,300", 0.09 / 4, "arms' sizes"),
        (OWN + "s,A,P,-.2,.3\ns,B,P,-.3,.4", 0.06, "assumed to be 0.5"),
    ],
)
def test_the_covariance_within_a_study_comes_from_the_best_source_and_is_stated(text, covariance, said):
    network = read(text)
    assert network.studies[0].covariance[0][1] == pytest.approx(covariance)
    assert any(said in note for note in network.notes)


def test_rounding_is_reconciled_by_least_squares():
    network = read(PAIRS + "s,A,P,-0.21,.1\ns,B,P,-0.32,.1\ns,B,A,-0.12,.1")
    assert network.studies[0].effects == pytest.approx((-0.21 + 0.01 / 3, -0.32 - 0.01 / 3))
    assert "Reconciled comparisons that do not quite add up, by least squares: s." in network.notes


def test_zero_cells():
    network = read(COUNTS + "1,P,0,10\n1,A,4,10\n1,B,2,10\n2,P,0,9\n2,A,0,9\n3,P,9,9\n3,A,8,8", "OR")
    assert network.studies[0].effects == pytest.approx((math.log(4.5 / 6.5 * 21), math.log(2.5 / 8.5 * 21)))
    assert "Set aside, because nobody or everybody had the event: 2 and 3." in network.notes


def test_odd_names_stay_distinct_and_intact():
    names = ["<1 cm", ">1 cm", "A+B", "A, then B", "Café", "安慰剂", "None", "01", "1"]
    network = read(OWN + "\n".join(f'{i},"{name}",P,-0.1,0.1' for i, name in enumerate(names)))
    assert set(network.treatments) == {"P", *names}


def test_names_that_differ_in_case_or_spaces_are_one_and_the_import_says_so():
    network = read(OWN + "1,A,Placebo,-.1,.1\n2,A,placebo ,-.2,.1", reference="Placebo")
    assert network.treatments == ("Placebo", "A")
    assert "Read 'Placebo' and 'placebo' as one treatment, Placebo." in network.notes


def test_an_order_must_list_exactly_the_treatments():
    text = OWN + "1,A,P,-.1,.1\n2,B,A,-.2,.1"
    assert read(text, order=["p", "B", "A"]).studies[1].arms == ("B", "A")
    for order, message in (
        (["P", "A"], "leaves out B"),
        (["P", "A", "B", "X"], "No study has the treatment X"),
        (["A", "B", "a"], "repeats A"),
    ):
        with pytest.raises(InputError, match=message):
            read(text, order=order)
