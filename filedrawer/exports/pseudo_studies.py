"""Data for packages that cannot take a prior per treatment: the studies, plus pseudo-studies that stand in for it."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from filedrawer.engines.counts import LINKS
from filedrawer.engines.effect_priors import fixed_prior
from filedrawer.engines.heterogeneity import T_DF, TauPrior
from filedrawer.errors import InputError
from filedrawer.exports.rendering import Files, number, templates
from filedrawer.measures import contrast_variance
from filedrawer.models.base import Model, Variant
from filedrawer.models.fitting import Fitter
from filedrawer.panel.priorset import MissingStudies, Normal, PriorSet
from filedrawer.sheets import guarded, write_csv
from filedrawer.studies.arms import pooled_counts
from filedrawer.studies.study import Study

_COLUMNS = {
    "gemtc": {
        "contrasts": ("diff", "std.err"),
        "counts": ("responders", "sampleSize"),
        "rates": ("responders", "exposure"),
    },
    "multinma": {"contrasts": ("y", "se"), "counts": ("r", "n"), "rates": ("r", "exposure")},
}
_TAU_PRIORS = {
    "gemtc": {
        "half-normal": 'hy.prior = mtc.hy.prior("std.dev", "dhnorm", 0, {precision})',
        "uniform": 'hy.prior = mtc.hy.prior("std.dev", "dunif", 0, {0})',
        "log-normal": 'hy.prior = mtc.hy.prior("var", "dlnorm", {0}, {precision})',
    },
    "multinma": {
        "half-normal": "prior_het = half_normal(scale = {0})",
        "log-normal": 'prior_het = log_normal({0}, {1}), prior_het_type = "var"',
        "log-t": 'prior_het = log_student_t({0}, {1}, {df}), prior_het_type = "var"',
    },
}
_SIGNS = {"<": "lt", ">": "gt", "≤": "le", "≥": "ge", "+": "plus"}


def whole_studies(priors: PriorSet, entry: MissingStudies | Normal) -> list[tuple[float, float]]:
    """Effects and variances, spread over the grid as its counts are, that pool to exactly the conflated prior."""
    prior = fixed_prior(priors, entry)
    if isinstance(entry, Normal):
        return [(prior.mean, prior.sd**2)]
    count = max(1, round(entry.total))
    reached = np.cumsum(np.transpose(entry.mean_counts))
    effect, size = np.divmod(np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1]), len(entry.sizes))
    effects = priors.measure.to_analysis(entry.effects)[effect]
    variances = contrast_variance(priors.unit_variance or 0, entry.sizes)[size]
    variances *= prior.sd**2 * (1 / variances).sum()
    effects += prior.mean - np.average(effects, weights=1 / variances)
    return list(zip(effects.tolist(), variances.tolist(), strict=True))


def _pseudo_studies(fitter: Fitter, model: Model, variant: Variant) -> Iterator[Study]:
    network = fitter.network
    priors = fitter.priors
    taken = {study.name for study in network.studies}
    names = (name for i in range(1, 10**9) if (name := f"Pseudo-study {i}") not in taken)
    for treatment in network.treatments[1:]:
        if entry := model.prior_on(treatment, priors, variant):
            for effect, variance in whole_studies(priors, entry):
                yield Study(next(names), (network.reference, treatment), (effect,), ((variance,),))


def _all_pairs(studies: Sequence[Study]) -> Iterator[list[object]]:
    yield ["studlab", "treat1", "treat2", "TE", "seTE"]
    for study in studies:
        for second, first in combinations(study.arms, 2):
            effect, variance = study.contrast(first, second)
            yield [study.name, first, second, effect, variance**0.5]


def _as_counts(studies: Sequence[Study]) -> list[Study]:
    """Those that a package can take as counts. It has one likelihood for all arms, and one follow-up for a study."""
    rates = [study for study in studies if study.given == "rates"]
    risks = [s for s in studies if s.given == "counts" and len({arm.follow_up for arm in s.arm_data}) == 1]
    return max(risks, rates, key=len)


def _arm_rows(studies: Sequence[Study], codes: dict[str, str]) -> Iterator[list[object]]:
    for study in studies:
        for name, arm in pooled_counts(study.arm_data).items():
            yield [study.name, codes[name], "NA", "NA", round(arm.events or 0), arm.exposure or round(arm.n or 0)]


def _with_one_covariance(study: Study) -> Study:
    """These packages take independent arms. So all of a study's covariances are its base arm's variance."""
    if len(study.effects) == 1:
        return study
    covariance = np.array(study.covariance)
    own = np.diag(covariance)
    shared = np.clip(covariance[np.triu_indices(len(own), 1)].mean(), 0.001 * own.min(), 0.999 * own.min())
    return Study.of(study.name, study.arms, np.array(study.effects), np.diag(own - shared) + shared)


def _correlation_lost(study: Study) -> float:
    """The most that any of its correlations is changed by that."""
    gap = np.array(study.covariance) - _with_one_covariance(study).covariance
    return float(np.abs(gap / np.outer(study.ses, study.ses)).max())


def _base_rows(studies: Sequence[Study], codes: dict[str, str]) -> Iterator[list[object]]:
    for study in studies:
        base = study.covariance[0][1] ** 0.5 if len(study.effects) > 1 else "NA"
        yield [study.name, codes[study.arms[0]], "NA", base]
        yield from (
            [study.name, codes[arm], y, se] for arm, y, se in zip(study.arms[1:], study.effects, study.ses, strict=True)
        )


def _code(number: int, name: str) -> str:
    """gemtc allows only letters, digits and underscores."""
    spelt = re.sub("[<>≤≥+]", lambda sign: f" {_SIGNS[sign[0]]} ", name)
    return f"T{number}_{re.sub('[^A-Za-z0-9]+', '_', spelt).strip('_')[:30]}"


def _tau_prior(prior: TauPrior, target: str) -> str:
    """As an argument of the package's fitting function."""
    if target == "netmeta" or prior.is_zero:
        return ""
    if (pattern := _TAU_PRIORS[target].get(prior.family)) is None:
        raise InputError(
            f"{target} cannot state this analysis's prior, {prior}. Export to JAGS or Stan, or choose another prior."
        )
    return pattern.format(*map(number, prior.values), precision=number(prior.values[-1] ** -2), df=T_DF)


def pseudo_study_files(fitter: Fitter, target: str, model: Model, variant: Variant) -> Files:
    network = fitter.network
    added = list(_pseudo_studies(fitter, model, variant))
    counted = [] if target == "netmeta" else _as_counts(network.studies)
    names = {study.name for study in counted}
    given = [study for study in (*network.studies, *added) if study.name not in names]
    others = list(map(_with_one_covariance, given))
    codes = {name: name for name in network.treatments}
    files = {}
    if target == "gemtc":
        codes = {name: _code(i, name) for i, name in enumerate(codes, 1)}
        files["key.csv"] = write_csv([["id", "description"], *([code, name] for name, code in codes.items())])
    likelihood = counted[0].given if counted else "contrasts"
    if target == "netmeta":
        table = list(_all_pairs(others))
    else:
        header: list[object] = ["study", "treatment", *_COLUMNS[target]["contrasts"]]
        if counted:
            header += _COLUMNS[target][likelihood]
        padded = [row + ["NA"] * (len(header) - len(row)) for row in _base_rows(others, codes)]
        table = [header, *_arm_rows(counted, codes), *padded]
    # R reads UTF-8 in any locale, but only without a byte-order mark.
    files["studies.csv"] = write_csv(table).decode("utf-8-sig").encode()
    context = {
        "target": target,
        "network": network,
        "added": len(added),
        "likelihood": likelihood,
        "link": "log" if likelihood == "rates" else LINKS.get(network.measure),
        "has_contrasts": bool(others),
        "tau_prior": _tau_prior(fitter.tau_prior, target),
        "altered": {study.name: lost for study in given if (lost := _correlation_lost(study)) > 0.01},
        "not_as_counts": [study.name for study in given if study.is_counted and target != "netmeta"],
        "reference": guarded(codes[network.reference]),
        "common": fitter.tau_prior.is_zero,
        "simulated": network.simulated or bool(added and fitter.priors.simulated),
    }
    for name in ("run.R", "README.txt"):
        files[name] = templates().get_template(f"pseudo/{name}.jinja").render(context).encode()
    return files
