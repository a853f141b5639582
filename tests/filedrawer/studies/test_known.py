"""The list of known missing studies."""

import pandas as pd
import pytest

from filedrawer.api import InputError, Scenario, analyse, read_studies
from filedrawer.studies.known import KnownStudy, known_as_csv
from tests.reading import whole_report

STUDIES = b"study,treatment,comparator,effect,se\n1,A,P,.5,.2\n2,A,P,.4,.1\n3,B,P,.3,.1\n4,C,P,.2,.2"
CLEAN = "study,treatment,n|U1,A,1200|U1,P,40|U2,B,10|U2,A,12"


def read(known):
    source = known.replace("|", "\n").encode() if isinstance(known, str) else known
    return read_studies(STUDIES, measure="SMD", better="higher", reference="P", known_missing=source)


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        "From a registry||Trial;Arm;Participants;Year|u1;a ;1 200;1999|U2;B;10;|U2;A;12;|u1;p;40;".replace("u1", "U1"),
        'study,treatment,n|U1,A,"1,200"|U1,P,40|U2,B,10|U2,A,12',
        pd.DataFrame({"study": ["U1", "U1", "U2", "U2"], "treatment": list("APBA"), "n": [1200.0, 40, 10, 12]}),
    ],
)
def test_a_list_as_people_keep_it(typed):
    known = read(typed).known_missing
    assert known == (KnownStudy("U1", {"P": 40, "A": 1200}), KnownStudy("U2", {"A": 12, "B": 10}))
    assert [next(iter(study.sizes)) for study in known] == ["P", "A"], "the baseline comes first"
    assert read(known_as_csv(known)).known_missing == known


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("study,treatment|U1,A|U1,P", "no column 'n'"),
        ("study,treatment,n,total|U1,A,5,10|U1,P,5,10", "n and total could each hold 'n'"),
        ("study,treatment,n", "has no rows"),
        ("study,treatment,n|U1,A,10", "U1 has only one arm"),
        ("study,treatment,n|U1,A,10|U1,Q,10", "row 3: the treatment 'Q' is not in the network"),
        ("study,treatment,n|U1,A,10|U1,a,10", "row 3: A is repeated"),
        ("study,treatment,n|U1,A,10|,P,10", "row 3: name the study"),
        ("study,treatment,n|U1,A,NR|U1,P,10", "row 2: give the number of people"),
        ("study,treatment,n|U1,A,2.5|U1,P,10", "row 2: 2.5 is not a whole number"),
        ("study,treatment,n|1,A,10|1,P,10", "1 has a result, but is also listed as missing"),
    ],
)
def test_a_bad_list_names_its_fault(typed, message):
    with pytest.raises(InputError, match=message):
        read(typed)


def test_scenarios_carry_the_list_along():
    network = read(CLEAN + "|U3,P,5|U3,A,6|U3,B,7|U4,P,9|U4,C,9")
    merged, _ = Scenario("s", merge={"B": "A"}, exclude=("4", "U1")).apply(network, None)
    assert merged.known_missing == (KnownStudy("U3", {"P": 5, "A": 13}),)
    assert [note[-3:-1] for note in merged.notes if "no longer compare" in note] == ["U4", "U2"]


def test_the_report_lists_them_and_says_which_were_used():
    text = whole_report(analyse(read(CLEAN), models=["standard"]))
    assert "U1\nP (40) and A (1,200)\nyes\nU2\nA (12) and B (10)\nno" in text
    assert "The adjustment rests on 1 known missing study, and not on opinion." in text
