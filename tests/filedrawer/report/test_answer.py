"""The opening says only what the numbers bear out."""

import re
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.panels import erring_panel
from benchmarks.simulate import simulate
from filedrawer.api import About, MissingStudies, Normal, PriorSet, Scenario, Study, Total, analyse, read_studies
from filedrawer.report.record import Report
from filedrawer.studies.known import KnownStudy
from filedrawer.tables import Table
from tests import reference
from tests.reading import opening, whole_report

NUMBER = r"(-?[\d.]+(?:e[+-]\d+)?)"
INTERVAL = rf"{NUMBER} \({NUMBER} to {NUMBER}\)"


def random_analysis(seed):
    rng = np.random.default_rng(seed)
    studies, treatments = [(2, 2), (5, 2), (20, 2), (8, 3), (25, 4), (40, 5)][seed % 6]
    world = simulate(
        seed,
        studies=studies,
        treatments=treatments,
        mechanism=rng.choice(["random", "p-value"]),
        idle=rng.choice([0, 0.5]),
    )
    measure = rng.choice(["SMD", "MD", "HR", "OR", "RR"])
    read = np.exp if measure in ("HR", "OR", "RR") else np.asarray
    noise, loop = rng.choice([0, 0.4]), rng.choice([0, 0.9])
    disturbed = tuple(
        replace(
            study,
            effects=tuple(
                (study.effects + rng.normal(loop * (study.arms[0] != "T0"), noise, len(study.effects))).tolist()
            ),
        )
        for study in world.network.studies
    )
    network = replace(
        world.network, measure=measure, better=rng.choice(["lower", "higher"]), studies=disturbed, unit_variance=4
    )
    panel = erring_panel(world, seed).prior_set(with_betas=False)
    shift = rng.choice([0, 0.6, -1])
    grids = tuple(replace(grid, effects=tuple(read(np.add(grid.effects, shift)).tolist())) for grid in panel.missing)
    panel = replace(panel, measure=measure, missing=grids)
    kinds = [None, None, panel, panel, replace(panel, missing=()), replace(panel, missing=(), totals=())]
    if rng.random() < 0.3:
        network = replace(network, known_missing=tuple(KnownStudy(f"U{i}", {"T0": 40, "T1": 40}) for i in range(3)))
    typed = Scenario("Typed", normal=(Normal(("T1",), rng.choice([0.0, 0.4]), sd=0.02),))
    return analyse(
        network,
        kinds[rng.integers(6)],
        models=["standard"],
        scenarios=[typed] if rng.random() < 0.3 else [],
        focus=["T2", "T1"] if treatments > 2 and rng.random() < 0.3 else [],
        favoured="lower" if rng.random() < 0.2 else "",
        seed=seed,
    )


def check_the_opening(analysis):
    """Works out from the numbers what must be said, and returns which claims were made."""
    network, checks = analysis.plan.network, analysis.checks
    blocks = [
        block
        for block in Report.of(analysis, About(outcome="X")).record.answer
        if getattr(block, "style", "") != "warning"
    ]
    lead, text, table = blocks[0].text, f"{blocks[0].text} {blocks[1].text}", blocks[2]
    assert len(text.split()) <= 125, text
    assert not re.search("Part [AB]|survive|evidence shows", text)
    read = network.measure.to_read

    def assert_shows(pattern, estimate, where=text):
        shown = [float(number) for number in re.search(pattern, where).groups()]
        exact = read([estimate.mean if estimate.by_mean else estimate.median, estimate.lower, estimate.upper])
        assert shown == pytest.approx(exact, abs=0.51 * 10.0**-network.decimals, rel=0.05 * (exact.max() > 1e5)), where

    pair = re.search(r"with (T\d) (?:than|as) with (T\d)", lead).groups()
    if analysis.plan.focus:
        assert pair == analysis.plan.focus
    else:
        direct = Counter(arm for study in network.studies if "T0" in study.arms for arm in study.arms[1:])
        assert pair[1] == "T0" and direct[pair[0]] == max(direct.values())
    standard, combined = analysis.get("standard"), analysis.get("combined")
    assert bool(combined) == bool(analysis.plan.priors or network.known_missing)
    before = standard.contrast(*pair)
    after = combined.contrast(*pair) if combined else before
    moved = abs(after.point - before.point) >= 0.25 * before.sd
    stronger = after.side not in (0, before.side) or (
        moved and abs(after.point) > abs(before.point) and after.side == before.side
    )
    leads = bool(combined) and not stronger
    leading = after if leads else before

    assert_shows(rf"\w {NUMBER}, 95% credible interval {NUMBER} to {NUMBER}\)", leading, lead)
    shown = float(re.search(rf"\({network.measure} {NUMBER},", lead)[1])
    assert ("lower" in lead, "the same" in lead) == (
        shown < network.measure.no_effect,
        shown == network.measure.no_effect,
    )
    if percent := re.search(r"([\d.]+)% (lower|higher)", lead):
        assert float(percent[1]) == pytest.approx(abs(shown - 1) * 100, abs=0.51)
    assert f"{len(network.studies)} published stud" in text
    if leads:
        assert_shows(f"alone, it is {INTERVAL}", before)
    elif combined:
        assert_shows(f"unpublished studies gives {INTERVAL}", after)

    facts = combined.selection if combined else None
    untested = not checks.total.df or checks.total.p >= 0.05
    common = (
        analyse(network, models=["standard"], tau_prior="none").get("standard") if "common effect" in text else None
    )
    clear_until = [point.share for point in analysis.curve.points if point.focus.side != before.side]
    splits = [split for split in checks.node_splits if split.p < 0.05]
    inconsistent = bool(checks.inconsistency.df) and checks.inconsistency.p < 0.05
    against = pair[1] == "T0" and before.side == -analysis.curve.side
    tested = not combined and before.side != 0 and not against
    claims = {
        "taken to favour the opposite result": against,
        "Allowing for unpublished studies, ": leads,
        "not a finding": bool(combined) and stronger,
        "This does not allow for unpublished studies": not combined,
        "the difference is unclear": leading.lower <= 0 <= leading.upper,
        "hardly moves the estimate": leads and not moved,
        "towards no effect": leads and moved and after.point * before.point >= 0,
        "past no effect": leads and moved and after.point * before.point < 0,
        "widens the interval": leads and after.width >= 1.1 * before.width,
        "narrows the interval": leads and before.width >= 1.1 * after.width,
        "the difference is no longer clear": leads and before.side != 0 and after.side == 0,
        "3 known missing studies": bool(network.known_missing),
        "not on opinion": bool(combined) and not analysis.plan.priors,
        "opinion on the chance of publication": bool(facts) and facts.counts_from_chances,
        "of the weight": analysis.get("panel-view") is not None,
        "would no longer be clear": tested and bool(clear_until),
        "With up to 60% of studies missing the difference stays clear": tested and not clear_until,
        "a common effect gives": untested and checks.tau_prior_widening >= 1.1,
        "Results vary between studies": not untested and checks.total.i_squared >= 0.5,
        "The conclusion changes in the scenario": any(
            case.results[-1].contrast(*pair).side != leading.side for case in analysis.scenarios
        ),
        "evidence conflict for": any(
            inconsistent or {split.treatment, split.comparator} == set(pair) or split.p < 0.05 / len(checks.node_splits)
            for split in splits
        ),
    }
    assert {words: words in text for words in claims} == claims, text
    if common:
        assert_shows(f"a common effect gives {INTERVAL}", common.contrast(*pair))
    if claims["of the weight"]:
        weight = float(re.search(r"have <?(\d+)% of the weight", text)[1])
        assert weight == pytest.approx(50 * analysis.get("panel-view").opinion_share, abs=1)
    if believed := re.search(r"opinion that about ([\d,]+) (more )?stud", text):
        counts = {total.treatments[0]: total.count for total in analysis.plan.priors.totals}
        listed = {"T1": len(network.known_missing)}
        more = sum(
            max(n - listed.get(name, 0), 0) for name, n in counts.items() if network.direct(name) or listed.get(name)
        )
        assert int(believed[1]) == max(1, round(more))
    if claims["would no longer be clear"]:
        assert f"If {clear_until[0]:.0%} of studies were missing" in text
    if "at its weakest" in text:
        assert_shows(f"weakest is {INTERVAL}", min((p.focus for p in analysis.curve.points), key=lambda e: abs(e.mean)))
    if claims["Results vary between studies"]:
        assert int(re.search(r"I² >?(\d+)%", text)[1]) == pytest.approx(
            100 * (1 - checks.total.df / checks.total.q), abs=1
        )
    if claims["evidence conflict for"]:
        assert any(f"for {split.treatment} against {split.comparator}" in text for split in splits)

    assert isinstance(table, Table) and [row[0] for row in table.rows] == list(network.treatments[1:])
    for name, *cells, conclusion, _ in table.rows:
        fits = [standard, combined] if combined else [standard]
        for cell, own in zip(cells, fits, strict=True):
            assert_shows(INTERVAL, own.effects[name], cell)
        sides = {network.better.sign * own.effects[name].side for own in fits}
        assert (conclusion == "Better", conclusion == "Worse", conclusion == "Unclear") == (
            sides == {1},
            sides == {-1},
            sides == {0},
        )
    return {words for words, holds in claims.items() if holds}, set(claims)


def test_every_claim_in_the_opening_holds_on_random_networks_and_priors():
    made = Counter()
    for seed in range(72):
        analysis = random_analysis(seed)
        assert (analysis.failures, analysis.omissions) == ([], [])
        claims, possible = check_the_opening(analysis)
        made.update(claims)
    assert set(made) == possible, "every kind of claim was put to the test"


def trials(effects, se, measure="HR", better="lower", more=""):
    ses = np.broadcast_to(se, len(effects))
    rows = "".join(f"T{i},A,Placebo,{np.log(ratio)},{ses[i]}\n" for i, ratio in enumerate(effects))
    text = f"study,treatment,comparator,effect,se\n{rows}{more}".encode()
    return read_studies(text, measure=measure, better=better, reference="Placebo")


def test_with_no_panel_nothing_is_adjusted_and_no_survey_is_mentioned():
    analysis = analyse(trials([0.8] * 6, 0.04))
    assert [fit.model for fit in analysis.fits] == ["standard", "frequentist", "regression", "regression"]
    assert opening(analysis, outcome="death").startswith(
        "From 6 published studies, we estimate 20% lower risk of death"
    )
    assert [point.share for point in analysis.curve.points] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert analysis.curve.believed is None
    assert not re.search("Part [AB]|survey|panel|expert", whole_report(analysis))


def test_typed_chances_are_no_survey():
    typed = replace(reference.ovarian_priors(), missing=())
    assert not re.search("Part [AB]|survey", whole_report(analyse(reference.ovarian(), typed, models=["standard"])))


def test_the_curve_is_the_selection_model_and_marks_the_panels_belief():
    network = trials([0.6, 0.62, 0.7, 0.55, 0.8, 0.65], [0.25, 0.22, 0.17, 0.3, 0.1, 0.2])
    analysis = analyse(
        network, PriorSet(measure="HR", reference="Placebo", totals=(Total(None, 4),)), models=["standard"]
    )
    assert analysis.curve.believed == pytest.approx(0.4)
    effect = analysis.get("selection").effects["A"]
    assert analysis.curve.points[3].focus.mean == pytest.approx(effect.mean, abs=0.07 * effect.sd)


def test_regression_does_not_overturn_200_unbiased_trials():
    rng = np.random.default_rng(1)
    ses = rng.uniform(0.1, 0.4, 200)
    analysis = analyse(trials(0.6 * np.exp(rng.normal(0, ses)), ses))
    assert analysis.get("regression", "smallest-se").effects["A"].width < 0.2
    text = opening(analysis)
    assert text.startswith("From 200 published studies, we estimate") and "egression" not in text


def test_opinion_that_strengthens_a_claim_does_not_lead():
    grid = MissingStudies(None, (400,), (0.6,), ((20,),))
    network = trials([0.8, 0.75, 0.85, 0.9, 0.8], 0.22)
    priors = PriorSet(measure="HR", reference="Placebo", unit_variance=6.25, missing=(grid,))
    analysis = analyse(network, priors, models=["standard"], favoured="higher", tau_prior="half-normal:0.1")
    assert (analysis.get("standard").effects["A"].side, analysis.get("panel-view").effects["A"].side) == (0, -1)
    text = opening(analysis)
    assert text.startswith("From 5 published studies, the difference is unclear")
    assert "a stronger claim than the published ones support, and not a finding" in text and "Better" not in text


def test_two_large_trials_are_told_that_the_prior_made_their_interval():
    analysis = analyse(trials([0.74, 0.75], 0.06), models=["standard"])
    assert "the prior on heterogeneity sets that interval; a common effect gives 0.74 (0.69 to 0.81)" in opening(
        analysis
    )
    assert re.search(r"Random effects\nCommon effect\n.*\nDIC\n[\d.]+\n[\d.]+\n", whole_report(analysis), re.DOTALL)


@pytest.mark.parametrize(("measure", "words"), [("RR", "chance"), ("HR", "rate"), ("OR", "odds")])
def test_nobody_is_at_risk_of_recovery(measure, words):
    analysis = analyse(trials([1.24] * 6, 0.05, measure, "higher"), models=["standard"])
    assert f"24% higher {words} of recovery" in opening(analysis, outcome="recovery")


def test_it_opens_on_the_best_evidenced_comparison_unless_another_is_named():
    network = trials([0.9] * 4, 0.1, more="Thin,B,Placebo,-1.56,1.5")
    for focus, words in (
        ([], "with A than with Placebo"),
        (["b"], "with B than with Placebo"),
        (["B", "A"], "B than with A"),
    ):
        assert words in opening(analyse(network, models=["standard"], focus=focus)).splitlines()[0]


def test_only_a_flag_makes_a_report_an_example():
    network = replace(
        trials([0.8], 0.1), studies=(Study("Simulated patients trial", ("Placebo", "A"), (0.1,), ((0.1,),)),)
    )
    said = [
        "not evidence" in opening(analyse(replace(network, simulated=flag), models=["standard"]))
        for flag in (False, True)
    ]
    assert said == [False, True]


def test_a_typed_prior_as_wide_as_the_vague_one_is_reported():
    priors = PriorSet(measure="HR", reference="Placebo", normal=(Normal(("A",), 0, sd=100),))
    assert "A (typed)" in whole_report(analyse(trials([0.8, 0.7], 0.1), priors))


def test_a_conflict_is_named():
    loop = "".join(f"B{i},B,Placebo,0,.1\nC{i},B,A,-.6,.1\n" for i in range(4))
    analysis = analyse(trials([0.8] * 5, 0.1, more=loop), models=["standard"])
    assert "Direct and indirect evidence conflict for " in opening(analysis)
    assert re.search(r"3 of the 3 comparisons that have both: .*B against A \(p [<=] ", whole_report(analysis))


SIX = ([0.6, 0.67, 0.55, 0.74, 0.64, 0.7], [0.2, 0.18, 0.25, 0.15, 0.22, 0.2])
HEAD_TO_HEAD = "N1,New,A,-.1,.2\nN2,New,A,-.2,.2"


def believing(**fields):
    return PriorSet(measure="HR", reference="Placebo", unit_variance=4, **fields)


def test_a_count_that_no_study_can_be_set_against_adjusts_nothing():
    analysis = analyse(trials(*SIX, more=HEAD_TO_HEAD), believing(totals=(Total(("New",), 0),)), models=["standard"])
    assert [fit.model for fit in analysis.fits] == ["standard"]
    assert "was not used for New, which no study compares with Placebo" in opening(analysis)


def test_a_grid_with_no_direct_study_is_mixed_with_the_unadjusted_result():
    priors = believing(missing=(MissingStudies(("New",), (100,), (1,), ((5,),)),))
    analysis = analyse(trials(*SIX, more=HEAD_TO_HEAD), priors, models=["standard"], focus=["New"])
    standard, combined, view = (fit.effects["New"] for fit in analysis.fits)
    assert combined.mean == pytest.approx((standard.mean + view.mean) / 2, abs=0.02 * standard.sd)
    assert "The adjustment rests on opinion; guessed results have " in whole_report(analysis)


def test_the_opening_says_whose_count_it_rests_on_and_counts_known_studies_once():
    network = trials(*SIX, more="B1,B,Placebo,-.1,.3")
    assert "opinion that about 5 studies of B are missing" in opening(
        analyse(network, believing(totals=(Total(("B",), 5),)), models=["standard"])
    )
    known = replace(network, known_missing=(KnownStudy("U", {"Placebo": 9, "A": 9}),))
    for count, words in ((0, "no more study is"), (4, "about 7 more studies are")):
        text = opening(analyse(known, believing(totals=(Total(None, count),)), models=["standard"]))
        assert f"rests on 1 known missing study and opinion that {words} missing" in text


def test_a_result_on_the_unfavoured_side_gets_no_reassurance():
    harm = "".join(f"B{i},B,Placebo,.9,.1\n" for i in range(3))
    text = opening(analyse(trials(*SIX, more=harm), models=["standard"]))
    assert "any bias towards this one is not tested" in text and "stays clear" not in text
    assert "not tested" not in opening(analyse(trials(*SIX, more=harm), models=["standard"], favoured="lower"))


def test_a_larger_estimate_that_is_no_longer_clear_is_no_stronger_claim():
    priors = believing(missing=(MissingStudies(None, (200,), (0.25,), ((12,),), effect_sd=0.9),))
    text = opening(analyse(trials(*SIX), priors, models=["standard"]))
    assert "away from no effect and widens the interval; the difference is no longer clear" in text
    assert "stronger" not in text


@pytest.mark.parametrize("merge", [{"B": "A"}, {"A": "B"}])
def test_the_comparison_of_interest_follows_a_merge(merge):
    network = trials(*SIX, more="".join(f"B{i},B,Placebo,.5,.2\n" for i in range(3)))
    text = opening(analyse(network, models=["standard"], scenarios=[Scenario("One drug", merge=merge)]))
    assert 'The conclusion changes in the scenario "One drug".' in text


def test_in_an_ordered_network_the_curves_share_covers_head_to_head_studies():
    rows = "".join(f"N{i},New,A,{y},.17\n" for i, y in enumerate((-0.1, -0.2, -0.3, -0.4)))
    network = replace(trials([0.3] * 6, 0.1, more=rows), order=("Placebo", "A", "New"))
    analysis = analyse(network, models=["standard"], focus=["New", "A"])
    before = analysis.get("standard").contrast("New", "A")
    assert analysis.curve.points[0].focus.mean == pytest.approx(before.mean, abs=0.35 * before.sd)
