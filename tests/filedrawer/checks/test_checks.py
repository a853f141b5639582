"""Node splits, unrelated mean effects and Egger's test, against metafor."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.linalg import block_diag

from filedrawer.api import read_studies
from filedrawer.checks.network import check
from filedrawer.models.fitting import Fitter
from tests import reference

METAFOR = """
    suppressMessages(library(metafor))
    arms <- read.csv(commandArgs(TRUE)[1]); names(arms) <- c("study", "treatment", "r", "n")
    zero <- ave(arms$r == 0, arms$study, FUN = any)
    arms <- escalc("PLO", xi = r + 0.5 * zero, ni = n + zero, data = arms)
    model <- function(rows, tau2 = NA, base = "A") {
      rows$treatment <- relevel(factor(rows$treatment), base); rows$arm <- seq_len(nrow(rows))
      rma.mv(yi, vi, mods = ~ factor(study) + treatment, random = ~ 1 | arm, sigma2 = tau2 / 2, data = rows)
    }
    tau2 <- 2 * model(arms)$sigma2
    for (pair in combn(c("A", "B", "C", "D"), 2, simplify = FALSE)) {
      both <- arms$study %in% intersect(arms$study[arms$treatment == pair[1]], arms$study[arms$treatment == pair[2]])
      for (rows in list(arms[both & arms$treatment %in% pair, ], arms[!both, ])) {
        found <- if (nrow(rows) == 2) list(diff(rows$yi), sqrt(sum(rows$vi) + tau2)) else
          coef(summary(model(rows, tau2, pair[1])))[paste0("treatment", pair[2]), 1:2]
        cat(pair, unlist(found), "\n")
      }
    }
"""


def test_node_splits_match_metafor_on_the_smoking_network(tmp_path):
    path = reference.data("layouts/smoking_gemtc_ab.csv")
    (tmp_path / "split.R").write_text(METAFOR)
    lines = [line.split() for line in reference.rscript(tmp_path / "split.R", path, needs="metafor").splitlines()]
    network = read_studies(path, measure="OR", better="higher", reference="A")
    as_normal = replace(network, studies=tuple(replace(study, given="contrasts") for study in network.studies))
    splits = check(Fitter(as_normal)).node_splits
    assert len(splits) == 6
    for split, direct, indirect in zip(splits, lines[::2], lines[1::2], strict=True):
        assert [split.comparator, split.treatment] == direct[:2]
        ours = [split.direct.mean, split.direct.sd, split.indirect.mean, split.indirect.sd]
        assert ours == pytest.approx([float(value) for value in direct[2:] + indirect[2:]], abs=0.001)


def test_a_node_split_of_counts_is_near_the_binomial_fit_of_its_own_studies():
    network = read_studies(reference.data("layouts/smoking_gemtc_ab.csv"), measure="OR", better="higher", reference="A")
    split = next(s for s in check(Fitter(network)).node_splits if (s.treatment, s.comparator) == ("C", "A"))
    direct = network.without([study.name for study in network.studies if not {"A", "C"} <= set(study.arms)])
    own = Fitter(direct).fit("standard").effects["C"]
    assert split.direct.mean == pytest.approx(own.mean, abs=0.25 * own.sd)


def test_a_loop_inside_one_study_is_no_indirect_evidence():
    text = b"study,treatment,comparator,effect,se\n1,A,P,.1,.1\n1,B,P,.2,.1\n2,A,P,.3,.1\n3,C,A,.1,.1\n4,C,P,.5,.2"
    splits = check(
        Fitter(read_studies(text, measure="SMD", better="lower", reference="P"), tau_prior="none")
    ).node_splits
    assert [(s.treatment, s.comparator) for s in splits] == [("A", "P"), ("C", "P"), ("C", "A")]
    assert (splits[1].indirect.mean, splits[1].indirect.sd) == pytest.approx((0.3, 0.015**0.5))


def test_eggers_test_matches_metafor():
    path = reference.data("antidepressants_published.csv")
    script = """
        suppressMessages(library(metafor)); d <- read.csv(commandArgs(TRUE)[1])
        centre <- function(g) transform(g, effect = effect - coef(rma(effect, sei = se, data = g, method = "FE")))
        d <- do.call(rbind, lapply(Filter(function(g) nrow(g) > 1, split(d, d$treatment)), centre))
        test <- regtest(d$effect, sei = d$se, model = "lm"); cat(test$zval, test$pval, test$dfs)
    """
    egger = check(Fitter(read_studies(path, measure="SMD", better="higher", reference="placebo"))).egger
    theirs = [float(word) for word in reference.rscript("-e", script, path, needs="metafor").split()]
    assert [egger.bias / egger.se, egger.p, egger.df] == pytest.approx(theirs, rel=1e-4)


def test_unrelated_mean_effects_has_one_parameter_a_comparison():
    """With a common effect, residual deviance is the least-squares misfit plus the number of parameters."""
    network = reference.ovarian(
        order=["0 cm", "<1 cm", ">0 cm", "1-2 cm", "<2 cm", ">1 cm", ">2 cm", "1-5 cm", ">5 cm"]
    )
    pairs = [(study.arms[0], arm) for study in network.studies for arm in study.arms[1:]]
    x = np.array([[pair == column for column in sorted(set(pairs))] for pair in pairs], dtype=float)
    root = np.linalg.inv(np.linalg.cholesky(block_diag(*(study.covariance for study in network.studies))))
    misfit = np.linalg.lstsq(root @ x, root @ np.concatenate([study.effects for study in network.studies]))[1].item()
    unrelated = check(Fitter(network, tau_prior="none")).unrelated
    assert (unrelated.residual, unrelated.pd) == pytest.approx((misfit + x.shape[1], x.shape[1]), abs=0.01)
    assert sum(unrelated.by_study) == pytest.approx(unrelated.residual)


def test_the_design_by_treatment_test_matches_metafor_on_the_smoking_network():
    path = reference.data("layouts/smoking_gemtc_ab.csv")
    script = """
        suppressMessages(library(metafor))
        arms <- read.csv(commandArgs(TRUE)[1]); names(arms) <- c("study", "treatment", "r", "n")
        zero <- ave(arms$r == 0, arms$study, FUN = any)
        arms <- escalc("PLO", xi = r + 0.5 * zero, ni = n + zero, data = arms); arms$arm <- seq_len(nrow(arms))
        arms$design <- ave(arms$treatment, arms$study, FUN = function(t) paste(sort(t), collapse = ""))
        model <- ~ factor(study) + treatment + paste(design, treatment)
        fit <- suppressWarnings(rma.mv(yi, vi, mods = model, random = ~ 1 | arm, data = arms))
        test <- anova(fit, btt = "design"); cat(test$QM, test$QMdf[1])
    """
    q, df = map(float, reference.rscript("-e", script, path, needs="metafor").split())
    checks = check(Fitter(read_studies(path, measure="OR", better="higher", reference="A")))
    assert (checks.inconsistency.q, checks.inconsistency.df) == pytest.approx((q, df), abs=0.002)
    assert df == 7 and checks.inconsistency.p > 0.6 and checks.between_designs.p < 0.05
