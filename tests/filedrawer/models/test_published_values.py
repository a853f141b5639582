"""Against JAGS, netmeta and metafor (expected.json), and against Trinquart's paper."""

import json
from functools import cache

import numpy as np
import pytest

from filedrawer.api import fit, read_priors, read_studies
from filedrawer.cli import main
from tests import reference

OTHER_FITS = 12
DRUGS = ("paroxetine", "mirtazapine", "venlafaxine", "venlafaxine XR")


def run(row, capsys, *more):
    priors = ["--priors", str(reference.data(row["priors"]))] if row["priors"] else []
    assert (
        main(
            [
                "fit",
                str(reference.data(row["studies"])),
                *row["options"],
                *priors,
                "--model",
                row["model"],
                "--json",
                *more,
            ]
        )
        == 0
    )
    return next(r for r in json.loads(capsys.readouterr().out)["results"] if r["scenario"] == row["scenario"])


def test_every_reference_fit_is_tested():
    assert (len(reference.own_fits()), len(reference.other_fits())) == (8, OTHER_FITS)


@pytest.mark.parametrize("row", reference.own_fits(), ids=lambda row: row["model"])
def test_ovarian_reference_fit(row, capsys):
    assert_matches(row, capsys)


@pytest.mark.parametrize("index", range(OTHER_FITS))
def test_other_reference_fit(index, capsys):
    assert_matches(reference.other_fits()[index], capsys)


def assert_matches(row, capsys):
    found = run(row, capsys)
    assert set(found["effects"]) == set(row["effects"])
    if row["model"] != "frequentist":
        ours = found["effects"] | found["parameters"] | {"tau": found["tau"]}
        for name, jags in (row["effects"] | row["parameters"] | {"tau": row["tau"]}).items():
            assert ours[name]["mean"] == pytest.approx(jags["mean"], abs=0.1 * jags["sd"]), name
            assert ours[name]["sd"] == pytest.approx(jags["sd"], rel=0.1), name
        assert found["reliable"]
        return
    within = 0.002 if "woods" in row["studies"] else 0.001
    common = run(row, capsys, "--tau-prior", "none")
    for ours, theirs in ((found["effects"], row["effects"]), (common["effects"], row["common_effects"])):
        for name, effect in theirs.items():
            assert {key: ours[name][key] for key in effect} == pytest.approx(effect, abs=within), name
    assert found["tau"]["mean"] == pytest.approx(row["tau"]["mean"], abs=within)
    for key in ("q", "q_df", "q_between_designs", "q_between_designs_df", "p_score"):
        assert found[key] == pytest.approx(row[key], abs=within), key


@cache
def antidepressants(model, scenario=None, source="published"):
    network = read_studies(
        reference.data(f"antidepressants_{source}.csv"), measure="SMD", better="higher", reference="placebo"
    )
    priors = read_priors(reference.data("antidepressants.priors.json"))
    return fit(network, priors, model=model, scenario=scenario, tau_prior="uniform:10")


@pytest.mark.parametrize(
    ("which", "percent", "points"),
    [
        (("standard", None, "fda"), (33.9, 7.3, 19.3, 25.7), 1.5),
        (("standard",), (41.5, 30.3, 7.9, 14.1), 1.5),
        (("regression", "zero-se"), (20.7, 15.7, 10.6, 21.0), 4),
        (("logistic-selection",), (25.7, 21.9, 12.8, 23.5), 4),
    ],
)
def test_trinquarts_chances_of_being_best(which, percent, points):
    assert [100 * antidepressants(*which).p_best[drug] for drug in DRUGS] == pytest.approx(percent, abs=points)


@pytest.mark.parametrize(
    ("which", "paper"), [(("regression", "zero-se"), (1.7, -0.3, 3.6)), (("logistic-selection",), (-10, -18, -2.5))]
)
def test_trinquarts_slopes(which, paper):
    slope = antidepressants(*which).parameters["slope"]
    assert (slope.mean, slope.lower, slope.upper) == pytest.approx(paper, abs=0.1 * (paper[2] - paper[1]))


@pytest.mark.parametrize(
    ("which", "rmse"),
    [
        (("standard",), 0.126),
        (("regression", "zero-se"), 0.162),
        (("regression", "smallest-se"), 0.049),
        (("logistic-selection",), 0.052),
        (("copas", "25-75"), 0.059),
        (("copas-by-design", "25-75"), 0.121),
    ],
)
def test_error_against_the_fda_data(which, rmse):
    ours, fda = antidepressants(*which), antidepressants("standard", None, "fda")
    errors = [ours.effects[drug].mean - effect.mean for drug, effect in fda.effects.items()]
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(rmse, abs=0.005)


def test_the_main_job_prints_unadjusted_and_copas_results(capsys):
    files = str(reference.data("antidepressants_published.csv")), str(reference.data("antidepressants.priors.json"))
    assert (
        main(
            ["fit", files[0], "--measure", "SMD", "--better", "higher", "--reference", "placebo", "--priors", files[1]]
        )
        == 0
    )
    text = capsys.readouterr().out
    assert text.startswith("Unadjusted") and "Copas selection, percentiles 25 to 75" in text
    rows = {line.split("  ")[0]: line.split() for line in reversed(text.splitlines())}
    assert [float(rows[drug][-2].rstrip("%")) for drug in DRUGS] == pytest.approx((41.5, 30.3, 7.9, 14.1), abs=1.5)


@pytest.mark.parametrize("tau_prior", ["none", "uniform:5"])
def test_deviance_matches_jags(tau_prior, tmp_path):
    """JAGS samples each study's effect, and its deviance is computed from those draws as NICE TSD 2 does."""
    path = reference.data("layouts/parkinsons_gemtc_re.csv")
    options = ["--measure", "MD", "--better", "lower", "--reference", "A", "--tau-prior", tau_prior]
    assert main(["export", str(path), *options, "--model", "standard", "--to", "jags", "--out", str(tmp_path)]) == 0
    script = """
        library(rjags); load.module("glm"); source("data.R")
        model <- jags.model("model.jags", data, initial(1), quiet = TRUE); update(model, 5000)
        delta <- as.matrix(coda.samples(model, "delta", 200000))
        total <- at.mean <- 0
        for (i in 1:data$ns) {
          k <- 2:data$na[i]
          e <- sweep(delta[, sprintf("delta[%d,%d]", i, k), drop = FALSE], 2, data$y[i, k])
          Omega <- if (length(k) > 1) data$Omega[i, k - 1, k - 1] else matrix(data$se[i, 2]^-2)
          total <- total + mean(rowSums((e %*% Omega) * e)); at.mean <- at.mean + colMeans(e) %*% Omega %*% colMeans(e)
        }
        cat(total, total - at.mean)
    """
    jags = [float(word) for word in reference.rscript("-e", script, needs="rjags", cwd=tmp_path).split()[-2:]]
    ours = fit(read_studies(path, measure="MD", better="lower", reference="A"), tau_prior=tau_prior).deviance
    assert (ours.residual, ours.pd) == pytest.approx(jags, abs=0.1)


def test_regression_on_passive_smoking_matches_metafor():
    """metafor's interval is narrower, because it takes tau as known."""
    path = reference.data("passive_smoking.csv")
    network = read_studies(path, measure="OR", better="lower", reference="Unexposed")
    y, se = (
        ",".join(map(str, values)) for values in zip(*((s.effects[0], s.ses[0]) for s in network.studies), strict=True)
    )
    script = f"""
        suppressMessages(library(metafor)); se <- c({se})
        found <- predict(rma(c({y}), sei = se, mods = ~ se), newmods = min(se))
        cat(found$pred, found$ci.lb, found$ci.ub)
    """
    theirs = np.exp([float(word) for word in reference.rscript("-e", script, needs="metafor").split()])
    effect = fit(network, model="regression").effects["Exposed"]
    ours = np.exp([effect.median, effect.lower, effect.upper])
    assert theirs.round(2).tolist() == [1.11, 0.97, 1.27]
    assert ours == pytest.approx([1.11, 0.97, 1.29], abs=0.006)
    assert effect.median == pytest.approx(np.log(theirs[0]), abs=0.1 * effect.sd)
