"""Each way of reporting an arm, against metafor or a closed form."""

import math

import numpy as np
import pytest

from filedrawer.api import InputError
from filedrawer.measures import Measure, Outcome
from tests import reference
from tests.filedrawer.studies.test_layouts import read


def study(text, measure):
    (found,) = read(text.replace("|", "\n"), measure).studies
    return found


@pytest.mark.parametrize(
    ("columns", "cells", "mean", "sd"),
    [
        # Worked from the papers' formulas, with normal quantiles 2.2433 at 49.625 / 50.25 and 0.6550 at 37.375 / 50.25.
        ("median,min,max", "10,2,30", 10 + 6 * 4 / (4 + 50**0.75), 28 / (2 * 2.2433)),
        ("median,q1,q3", "10,7,15", 10 + 0.7 + 0.39 / 50, 8 / (2 * 0.6550)),
        ("Median (IQR)", "10 (7-15)", 10.7078, 6.1068),
        ("median,q1,q3,min,max", "10,7,15,2,30", 10 + 6 * 0.10475 + 0.61627, 0.57738 * 6.2408 + 0.42262 * 6.1068),
    ],
)
def test_a_median_becomes_a_mean_and_is_named(columns, cells, mean, sd):
    network = read(f"study,t,n,{columns}\nAsh,P,50,{cells}\nAsh,A,50,{cells}", "MD")
    arm = network.studies[0].arm_data[0]
    assert (arm.mean, arm.sd) == pytest.approx((mean, sd), rel=1e-3)
    assert any("from a median" in note and note.endswith(": Ash.") for note in network.notes)


@pytest.mark.parametrize("columns", ["median,min,max", "median,q1,q3", "median,q1,q3,min,max"])
def test_medians_of_normal_samples_give_back_their_mean_and_sd(columns):
    rng = np.random.default_rng(1)
    shares = {"median": 0.5, "q1": 0.25, "q3": 0.75, "min": 0, "max": 1}
    lines = [f"study,t,n,{columns}"]
    for i in range(600):
        values = np.quantile(rng.normal(50, 10, 41), [shares[name] for name in columns.split(",")])
        lines.append(f"{i // 2},{'PA'[i % 2]},41,{','.join(f'{value:.2f}' for value in values)}")
    arms = [arm for own in read("\n".join(lines), "MD").studies for arm in own.arm_data]
    assert np.mean([(arm.mean, arm.sd) for arm in arms], axis=0) == pytest.approx([50, 10], abs=0.25)


def test_quartiles_out_of_order_are_named():
    with pytest.raises(InputError, match=r"Row 2 \(s\), column median: .*do not rise"):
        study("study,t,n,median,q1,q3|s,P,50,10,12,15|s,A,50,10,7,15", "MD")


def test_doses_are_pooled_as_one_sample():
    low, high = np.array([1.0, 2, 4, 7]), np.array([5.0, 6, 9])
    rows = [f"s,A,{own.mean():.9f},{own.std(ddof=1):.9f},{len(own)}" for own in (low, high)]
    found = study("|".join(["study,t,mean,sd,n", "s,P,0,1,10", *rows]), "MD")
    both = np.append(low, high)
    assert found.contrast("A", "P") == pytest.approx((both.mean(), 0.1 + both.var(ddof=1) / 7))


def test_a_rate_ratio_is_metafors():
    given = "x1i = c(31, 0), t1i = c(925, 925), x2i = c(44, 44), t2i = c(910, 910)"
    script = f'e <- metafor::escalc("IRR", {given}); cat(rbind(e$yi, e$vi))'
    theirs = list(map(float, reference.rscript("-e", script, needs="metafor").split()))
    ours = [study(f"study,t,events,person-years|s,P,44,910|s,A,{events},925", "IRR") for events in (31, 0)]
    assert [value for own in ours for value in own.contrast("A", "P")] == pytest.approx(theirs, abs=1e-5)


def test_person_time_may_have_a_comma_in_its_thousands():
    assert study('study,t,events,exposure|s,P,44,"2,380"|s,A,31,924.125', "IRR").arm_data[0].exposure == 2380


def test_a_hazard_ratio_from_counts_allows_for_each_arms_follow_up():
    """Under one constant hazard, 19% by two years is 10% by one."""
    found = study("study,t,events,n,Follow-up|s,P,100,1000,1 year|s,A,190,1000,2 year", "HR")
    variance = 0.1 / (900 * math.log(0.9) ** 2) + 0.19 / (810 * math.log(0.81) ** 2)
    assert found.contrast("A", "P") == pytest.approx((0, variance), abs=1e-9)
    with pytest.raises(InputError, match="different units"):
        study("study,t,events,n,Follow-up|s,P,100,1000,1 year|s,A,190,1000,24 months", "HR")


def test_a_published_hazard_ratio_is_preferred_to_its_counts():
    header = "study,treatment,comparator,hr,lower,upper,events,n,control events,control n,follow-up"
    first, second = read(f"{header}\n1,A,P,0.5,0.25,1,20,99,21,99,2\n2,A,P,,,,20,99,21,99,2").studies
    assert (first.given, first.effects, second.given) == ("contrasts", pytest.approx([math.log(0.5)]), "counts")


def test_a_rate_ratio_in_words_and_its_variance():
    assert Outcome(Measure.IRR, "falls").change(0.8) == "20% lower rate of falls"
    # Each of two arms of 100 people has 250 events.
    assert Measure.IRR.unit_variance(2.5) / 200 == pytest.approx(1 / 250 + 1 / 250)
