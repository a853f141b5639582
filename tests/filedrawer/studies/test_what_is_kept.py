"""A study keeps what its file gave, beside the contrasts."""

import msgspec
import pytest

from filedrawer.api import Network, read_studies
from filedrawer.studies.study import Arm


def read(text, measure):
    return read_studies(text.replace("|", "\n").encode(), measure=measure, better="lower", reference="P")


def test_counts_are_kept_uncorrected_with_the_other_columns():
    network = read("study,treatment,events,n,bias,age,age|1,A,0,12,low,61,x|1,P,3,10,,59,y", "OR")
    (study,) = network.studies
    assert (study.given, study.arms) == ("counts", ("P", "A"))
    assert study.arm_data == (Arm("A", n=12, events=0), Arm("P", n=10, events=3))
    assert study.columns == {"bias": ("low", ""), "age": ("61", "59"), "age (column 7)": ("x", "y")}
    assert msgspec.json.decode(msgspec.json.encode(network), type=Network) == network


@pytest.mark.parametrize(
    ("text", "given", "arms"),
    [
        ("study,t,mean,sd,n|1,P,1,2,10|1,A,3,4,12", "means", [Arm("P", 10, mean=1, sd=2), Arm("A", 12, mean=3, sd=4)]),
        ("study,t,mean,se|1,P,1,.2|1,A,3,.4", "means", [Arm("P", mean=1, se=0.2), Arm("A", mean=3, se=0.4)]),
        ("studlab,treat1,treat2,TE,seTE,n1,n2|1,A,P,1,.2,12,10", "contrasts", [Arm("P", 10), Arm("A", 12)]),
        ("study,treatment,diff,std.err,n|1,P,NA,NA,10|1,A,1,.2,12", "contrasts", [Arm("P", 10), Arm("A", 12)]),
        ("study,treatment,comparator,effect,se|1,A,P,1,.2", "contrasts", []),
    ],
)
def test_each_layout_keeps_its_arms(text, given, arms):
    (study,) = read(text, "MD").studies
    assert (study.given, list(study.arm_data)) == (given, arms)


def test_a_wide_row_has_one_cell_a_column_and_merging_keeps_every_arm():
    network = read("Study,T.1,R.1,N.1,T.2,R.2,N.2,T.3,R.3,N.3,year|1,P,1,9,A,2,10,B,3,11,1999", "OR")
    (study,) = network.merged("B", "A").studies
    assert study.columns == {"year": ("1999",)}
    assert [arm.events for arm in study.arm_data] == [1, 2, 3]
    assert study.sizes == {"P": 9, "A": 21}
