"""Whole analyses: awkward networks, trust in a fit, scenarios, tipping points and experts."""

import numpy as np
import pytest
from msgspec.structs import replace

from filedrawer.analysing.verdict import Weighing
from filedrawer.api import InputError, MissingStudies, Normal, PriorSet, Scenario, Study, analyse, fit, read_studies
from filedrawer.checks.influence import implied_missing
from filedrawer.engines import nuts
from filedrawer.engines.rows import Rows
from filedrawer.models.registry import MODELS
from filedrawer.panel.priorset import Percentiles, Publication
from tests import reference
from tests.reading import opening, whole_report

HEADER = "study,treatment,comparator,effect,se\n"
AWKWARD = {
    "a star": "1,A,P,-.3,.1\n2,A,P,-.5,.2\n3,B,P,-.1,.15\n4,B,P,-.2,.3",
    "only several arms": "1,A,P,-.3,.1\n1,B,P,-.2,.1\n2,A,P,-.5,.2\n2,B,P,.1,.2",
    "one comparison": "1,A,P,-.3,.1\n2,A,P,-.5,.2\n3,A,P,-.6,.3",
    "one study": "1,A,P,-.3,.1",
    "a chain": "1,A,P,-.3,.1\n2,B,A,-.5,.2\n3,C,B,.1,.2",
}


def network(rows, measure="HR"):
    return read_studies((HEADER + rows).encode(), measure=measure, better="lower", reference="P")


def priors(small=(10, 30, 40, 50, 70), large=(40, 70, 80, 90, 100), measure="HR"):
    effects = (1, 0.8) if measure in ("HR", "OR", "RR") else (0, -0.2)
    return PriorSet(
        measure=measure,
        reference="P",
        unit_variance=6.25,
        publication=Publication(100, 625, (Percentiles(None, small, large),)),
        missing=(MissingStudies(None, (100, 400), effects, ((2, 1), (0.5, 0))),),
    )


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_networks_fit_and_checks_that_cannot_apply_say_so(name):
    analysis = analyse(network(AWKWARD[name]), priors())
    assert (analysis.failures, analysis.omissions) == ([], [])
    assert len(analysis.fits) == 11
    assert [fit.label for fit in analysis.fits if not fit.reliable] == []
    text = whole_report(analysis)
    assert "Node splitting cannot apply" in text and "unrelated mean effects model cannot apply" in text


@pytest.mark.parametrize("measure", ["OR", "RR", "SMD", "MD"])
def test_every_measure_runs_through_every_model(measure):
    models = (
        "standard",
        "frequentist",
        "missing-studies",
        "conflated-prior",
        "regression",
        "copas-by-design",
        "copas",
        "logistic-selection",
    )
    found = {model: fit(network(AWKWARD["a star"], measure), priors(measure=measure), model=model) for model in models}
    assert all(result.reliable for result in found.values())
    assert found["standard"].effects["A"].mean < found["missing-studies"].effects["A"].mean < 0


@pytest.mark.parametrize(
    ("small", "large", "tied"),
    [
        ((0,) * 5, (0,) * 5, True),
        ((100,) * 5, (100,) * 5, True),
        ((50,) * 5, (80,) * 5, False),
        ((60, 70, 80, 90, 100), (0, 10, 20, 30, 40), True),
        ((0, 0, 50, 100, 100), (0, 0, 50, 100, 100), False),
    ],
)
def test_copas_copes_with_extreme_panels(small, large, tied):
    studies = reference.ovarian()
    extreme = replace(priors(small, large), reference="0 cm")
    found = fit(studies, extreme, model="copas")
    assert found.reliable
    assert any("no advantage in size" in note for note in found.notes) == tied
    if small[0] == 100:
        assert found.effects["<1 cm"].mean == pytest.approx(fit(studies).effects["<1 cm"].mean, abs=0.007)


def test_the_same_seed_gives_the_same_result():
    first, again, other = (fit(network(AWKWARD["a star"]), priors(), model="copas", seed=seed) for seed in (5, 5, 6))
    assert first.packed_draws == again.packed_draws != other.packed_draws
    assert first.sampling.ess >= 2000 and first.sampling.rhat <= 1.01


def test_a_fit_that_falls_short_is_marked_and_never_leads(monkeypatch):
    monkeypatch.setattr(nuts, "DRAWS", 20)
    monkeypatch.setattr(nuts, "MOST_CHAINS", 8)
    verdict = Weighing(analyse(network(AWKWARD["a star"]), replace(priors(), missing=()), models=["copas"]))
    copas = verdict.analysis.get("copas", "25-75")
    assert copas.label.endswith("[unreliable]") and copas.to_dict()["reliable"] is False
    assert verdict.adjusted == []
    *warnings, lead, _, _ = opening(verdict.analysis).splitlines()
    assert len(warnings) == 3 and all("effective sample size" in warning for warning in warnings)
    assert lead.startswith("The published studies show")


def test_one_models_failure_does_not_lose_the_others(monkeypatch):
    monkeypatch.setattr(MODELS["frequentist"], "fit", lambda *_: 1 / 0)
    analysis = analyse(network(AWKWARD["a star"]), models=["frequentist", "regression"])
    assert [fit.model for fit in analysis.fits] == ["standard", "regression", "regression"]
    assert "ZeroDivisionError" in analysis.failures[0].reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"measure": "OR"}, "priors are for OR"),
        ({"reference": "A"}, "priors are against A"),
        ({"normal": (Normal(("Aa",), 0, sd=1),)}, "priors name Aa, which no study has"),
    ],
)
def test_priors_that_do_not_belong_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        fit(network(AWKWARD["a star"]), replace(priors(), **change))


def test_the_frequentist_analogue_adds_whole_counts_as_studies():
    grid = MissingStudies(("A",), (100, 400), (1, 0.8), ((2, 1), (0, 1)))
    added = "\nm1,A,P,0,.25\nm2,A,P,0,.25\nm3,A,P,-0.223143551,.25\nm4,A,P,-0.223143551,.125"
    rows = "1,A,P,-.9,.1\n2,A,P,-.5,.2\n3,B,P,-.1,.15\n4,B,A,.2,.3"
    weighted = fit(
        network(rows), replace(priors(), missing=(grid,)), model="frequentist", scenario="missing-studies"
    ).to_dict()
    typed = fit(network(rows + added), model="frequentist").to_dict()
    assert typed["tau"]["mean"] > 0.1
    for key in ("q", "q_df", "q_between_designs", "p_score"):
        assert weighted[key] == pytest.approx(typed[key], abs=1e-5)
    assert weighted["effects"]["A"] == pytest.approx(typed["effects"]["A"], abs=1e-5)


def test_merging_two_arms_pools_them_by_their_precision():
    arms = b"study,treatment,mean,se\n1,P,1,.2\n1,A,3,.1\n1,B,4,.2\n2,A,0,1\n2,B,1,1"
    merged = read_studies(arms, measure="MD", better="lower", reference="P").merged("B", "A")
    (study,) = merged.studies
    assert study.contrast("A", "P") == pytest.approx((3.2 - 1, 1 / 125 + 0.04))
    assert "Set aside 2, which compared only those two." in merged.notes


def test_a_scenario_lends_types_and_clears_priors():
    scenario = Scenario("s", vague=("<1 cm",), borrow={">0 cm": "<1 cm"}, normal=(Normal((">1 cm",), -0.26, sd=0.05),))
    _, changed = scenario.apply(reference.ovarian(), reference.ovarian_priors())
    assert changed.conflated_for("<1 cm") is None
    assert changed.grid_for(">0 cm").mean_counts == reference.ovarian_priors().missing[0].mean_counts
    assert changed.conflated_for(">1 cm").sd == 0.05


def test_an_exclusion_that_disconnects_the_network_lists_the_parts():
    with pytest.raises(InputError, match=r"Scenario cut: .* 2 parts .*\(1\) A and P; \(2\) B and C"):
        analyse(network(AWKWARD["a chain"]), scenarios=[Scenario("cut", exclude=("2",))])


@pytest.mark.parametrize("case", ["ovarian", "star"])
def test_adding_the_tipping_points_studies_crosses_the_line_and_one_fewer_does_not(case):
    studies, given = (
        (reference.ovarian(), reference.ovarian_priors())
        if case == "ovarian"
        else (network(AWKWARD["a star"]), priors())
    )
    tau_prior = "" if case == "ovarian" else "half-normal:0.1"
    analysis, tried = analyse(studies, given, models=["standard"], tau_prior=tau_prior), 0
    before = analysis.get("standard")

    def as_missing(found, effect, count):
        grid = MissingStudies((found.treatment,), (6.25 / found.se**2,), (np.exp(effect),), ((count,),))
        return (
            fit(studies, replace(given, missing=(grid,)), model="missing-studies", tau_prior=tau_prior)
            if count
            else before
        )

    def as_rows(found, effect, count):
        added = (
            Study(f"added {i}", (studies.reference, found.treatment), (effect,), ((found.se**2,),))
            for i in range(count)
        )
        return fit(replace(studies, studies=(*studies.studies, *added)), tau_prior=tau_prior)

    for found in analysis.tipping.treatments:
        for point in found.points:
            for refit, to_no_effect, to_new_best in (
                (as_missing, point.to_no_effect, point.to_new_best),
                (as_rows, point.rows_to_no_effect, point.rows_to_new_best),
            ):
                if to_no_effect:
                    sides = [
                        refit(found, point.effect, to_no_effect - fewer).effects[found.treatment].side
                        for fewer in (1, 0)
                    ]
                    assert sides == [found.side, 0]
                    tried += 1
                if to_new_best:
                    assert [
                        refit(found, point.effect, to_new_best - fewer).best == before.best for fewer in (1, 0)
                    ] == [True, False]
                    tried += 1
    assert tried >= 4


def test_part_a_implies_a_count_of_missing_studies():
    rows = Rows.of(network("1,A,P,-.3,.25\n2,A,P,-.5,.1\n3,B,A,0,.2"))
    assert implied_missing(rows, priors()) == {"A": pytest.approx(0.6 / 0.4 + 0.2 / 0.8)}


def test_a_regression_that_the_studies_cannot_inform_never_leads():
    verdict = Weighing(analyse(network("1,A,P,-.5,.1\n2,B,P,-.7,.15"), models=["regression"]))
    assert verdict.methods == [] and "Adjusted" not in opening(verdict.analysis)


def test_a_scenario_keeps_a_grid_beside_a_typed_prior_and_refuses_a_prior_it_cannot_use():
    star, typed = network(AWKWARD["a star"]), (Normal(("B",), 0.1, sd=0.02),)
    _, changed = Scenario("s", normal=typed).apply(star, priors())
    assert changed.grid_for("B").total == 3.5 and changed.conflated_for("B").sd == 0.02
    assert "The Part B prior for B is no longer used." in Scenario("s", merge={"B": "A"}).apply(star, priors())[0].notes
    for scenario in (Scenario("s", normal=typed, merge={"B": "A"}), Scenario("s", borrow={"A": "Bee"})):
        with pytest.raises(InputError):
            scenario.apply(star, priors())
