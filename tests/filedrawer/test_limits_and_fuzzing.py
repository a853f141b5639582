"""Any input gives a result or a message, and input past a limit is refused within a cap on memory and time."""

import io
import json
import resource
import subprocess
import sys
import zipfile
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filedrawer.api import InputError, PriorSet, analyse, read_studies
from filedrawer.exports.tables import results_json
from filedrawer.measures import Measure, Outcome
from filedrawer.panel import answer_sheets
from filedrawer.panel.questionnaire import Questionnaire
from tests import reference
from tests.filedrawer.studies.test_layouts import CELLS, workbook
from tests.reading import whole_report

ODD = [
    "",
    "NA",
    "0",
    "-1",
    "1",
    "1e12",
    "1e-12",
    "1e400",
    "0,5",
    "1,234",
    "P",
    "A",
    "p",
    '"',
    "\n",
    "\0",
    ";",
    "−",
    "٣",
    "²",
    "x" * 300,
    "9" * 400,
    "55%",
]
STUDIES = {
    "HR": [
        "study,treatment,comparator,effect,se,comparator_se|1,A,P,-.2,.3,.2|1,B,P,.1,.3,.2|2,A,P,0,.1,",
        "study,treatment,comparator,hr,lower,upper|1,A,P,.8,.64,1|1,B,P,1,.5,2|1,B,A,1.25,.6,2.6",
    ],
    "OR": [
        "study,t,r,n|1,P,0,10|1,A,3,12|2,P,4,9|2,A,9,9",
        "Study,T.1,R.1,N.1,T.2,R.2,N.2|1,P,1,9,A,2,9|2,P,3,9,B,2,9",
    ],
    "SMD": [
        "study,t,y,sd,n|1,P,1,2,10|1,A,3,1,12",
        "study,treatment,diff,std.err|1,P,NA,.1|1,A,.2,.2|1,A,.3,.2|1,B,.1,.2",
    ],
    "MD": [
        "t1,t2,t3,y2,y3,se2,se3,na,V|P,A,B,1,2,.5,.5,3,.1|P,A,NA,1,NA,.5,NA,2,NA",
        "studlab,treat1,treat2,TE,seTE,n1,n2|1,A,P,1,.2,9,9|1,B,P,2,.2,9,9",
    ],
}


@st.composite
def damaged(draw, table):
    rows = [line.split(",") for line in table.split("|")]
    for _ in range(draw(st.integers(1, 3))):
        row = draw(st.sampled_from(rows))
        row[draw(st.integers(0, len(row) - 1))] = draw(st.sampled_from(ODD) | st.text(max_size=4))
    return "\n".join(map(",".join, rows + draw(st.lists(st.sampled_from(rows), max_size=1)))).encode()


@st.composite
def flipped(draw, data):
    at = draw(st.integers(0, len(data) - 1))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.integers(0, 40)) :]


def outcomes(strategy, attempt, examples):
    """How many inputs `attempt` took, and how many it refused with a message. Any other error fails the test."""
    counts = Counter()

    @settings(max_examples=examples)
    @given(strategy)
    def each(data):
        try:
            attempt(data)
        except InputError as error:
            assert error.problems and all(error.problems)
            counts["refused"] += 1
        else:
            counts["taken"] += 1

    each()
    return counts["taken"], counts["refused"]


def reported(network, priors=None, models=("frequentist",)):
    analysis = analyse(network, priors, models=models)
    assert (analysis.failures, analysis.omissions) == ([], [])
    json.loads(results_json(analysis))
    assert "The answer" in whole_report(analysis)


def read(data, measure):
    return read_studies(data, measure=measure, better="lower", reference="P")


@pytest.mark.parametrize(
    ("measure", "table"), [(measure, table) for measure, tables in STUDIES.items() for table in tables]
)
def test_fuzzed_studies(measure, table):
    reported(read(table.replace("|", "\n").encode(), measure))
    taken, refused = outcomes(damaged(table), lambda data: reported(read(data, measure)), 150)
    assert taken >= 3 and refused >= 50


def test_fuzzed_bytes():
    sound = workbook(Data=CELLS)
    reported(read(sound, "HR"))
    taken, refused = outcomes(st.binary(max_size=200) | flipped(sound), lambda data: reported(read(data, "HR")), 200)
    assert taken >= 1 and refused >= 100
    assert outcomes(st.binary(max_size=200), PriorSet.from_json, 100)[0] == 0


QUESTIONNAIRE = Questionnaire.of(
    outcome=Outcome(Measure.HR),
    reference="P",
    others=["A"],
    comparisons=[{"treatments": None, "part_b": True}],
    part_a=True,
    background=[],
    sizes=[100, 200],
    effects=[1, 0.8],
)


def test_fuzzed_answers():
    def summarise(data):
        sheet = answer_sheets.open_sheet(data)
        found = answer_sheets.read_answers(sheet, answer_sheets.guess_columns(sheet), QUESTIONNAIRE, rescale=True)
        assert found and all(map(QUESTIONNAIRE.summaries, found.values()))

    table = "expert,comparison,question,size,effect,answer|1,A,chance,100,,55|1,A,total,,,3|1,A,count,200,0.8,3"
    taken, refused = outcomes(damaged(table), summarise, 400)
    assert taken >= 20 and refused >= 100


@st.composite
def damaged_json(draw):
    node = document = json.loads((reference.EXAMPLE / "ovarian.priors.json").read_text())
    while isinstance(
        node[key := draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))], dict | list
    ) and draw(st.integers(0, 4)):
        node = node[key]
    node[key] = draw(
        st.sampled_from([None, True, 0, -1, 1e-300, 1e12, 1e300, float("nan"), "", "A", "\ud800", [], {}, [[]], [0]])
    )
    return json.dumps(document).encode()


def test_fuzzed_priors():
    network = reference.ovarian()
    taken, refused = outcomes(
        damaged_json(), lambda data: reported(network, PriorSet.from_json(data), ["missing-studies"]), 300
    )
    assert taken >= 5 and refused >= 100


def repacked(replace):
    source, file = zipfile.ZipFile(io.BytesIO(workbook(Data=CELLS))), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, replace(source.read(name)) if name.endswith("sheet1.xml") else source.read(name))
    return file.getvalue()


HEADER = b"study,treatment,comparator,effect,se\n"
TOO_MUCH = {
    "bytes in the file": lambda: HEADER + b"x" * 11_000_000,
    "bytes once unpacked": lambda: repacked(lambda xml: xml + b" " * 60_000_000),
    "Too many rows": lambda: repacked(lambda xml: xml.replace(b'<row r="3"', b'<row r="1000000"')),
    "Too many columns": lambda: HEADER + b"," * 9_000_000,
    "Too many studies": lambda: HEADER + b"".join(b"%d,A,P,0,1\n" % i for i in range(10_001)),
    "Too many treatments": lambda: HEADER + b"".join(b"%d,T%d,P,0,1\n" % (i, i) for i in range(201)),
    "Too many arms in s": lambda: HEADER + b"".join(b"s,T%d,P,0,1\n" % i for i in range(20)),
    "longer than 200": lambda: HEADER + b"s," + b"A" * 201 + b",P,0,1",
    "unclosed quote": lambda: HEADER + b'"' + b"x" * 9_000_000,
    "cannot be read": lambda: repacked(lambda xml: b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' + xml),
}


@pytest.mark.parametrize("message", TOO_MUCH)
def test_past_a_limit_comes_a_quick_refusal(tmp_path, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (tmp_path / "file").write_bytes(TOO_MUCH[message]())
    command = [
        sys.executable,
        "-m",
        "filedrawer",
        "fit",
        tmp_path / "file",
        "--measure=HR",
        "--better=lower",
        "--reference=P",
    ]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"})
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr


def test_grids_and_text_have_limits(owner, review, client):
    grid = {"treatments": None, "sizes": list(range(1, 14)), "effects": [1], "mean_counts": [[1]] * 13}
    with pytest.raises(InputError, match="the limit is 12"):
        PriorSet.from_json(json.dumps({"measure": "HR", "reference": "P", "unit_variance": 4, "missing": [grid]}))
    with pytest.raises(InputError):
        PriorSet.from_json("[" * 100_000)
    assert (
        "at most 10000 characters"
        in owner.post(f"/reviews/{review.pk}/survey/edit/", {"introduction": "x" * 10_001}).text
    )
