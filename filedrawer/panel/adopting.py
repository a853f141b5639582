"""Priors that were typed or brought from another review: fitting them to this one, and what to check before use."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from filedrawer.measures import Outcome, short
from filedrawer.names import listed
from filedrawer.panel import part_a
from filedrawer.panel.part_b import conflate
from filedrawer.panel.priorset import PriorSet, covered


def differs_in_variance(priors: PriorSet, unit_variance: float | None) -> bool:
    return bool(priors.unit_variance and unit_variance and not math.isclose(priors.unit_variance, unit_variance))


def adopt(
    priors: PriorSet, treatments: Sequence[str], unit_variance: float | None, *, own_variance: bool, mirrored: bool
) -> tuple[PriorSet, list[str]]:
    """With this review's treatments and its variance for a study of a given size, and a sentence on each change."""
    kept = priors.restricted_to(treatments)
    notes = []
    if dropped := [name for name in priors.named if name not in kept.named]:
        notes.append(
            f"The priors for {listed(dropped)} are left out, as this review has no such treatment. If it has one under "
            "another name, correct the file first."
        )
    theirs = f"In the file a study of n people has variance {short(priors.unit_variance or 0, 4)} / n"
    if differs_in_variance(priors, unit_variance):
        used = "The file's is used, as you chose." if own_variance else "This review's is used."
        notes.append(f"{theirs}, but this review's settings give {short(unit_variance or 0, 4)} / n. {used}")
        kept = kept if own_variance else replace(kept, unit_variance=unit_variance)
    elif priors.unit_variance and not unit_variance:
        notes.append(f"{theirs}. That is used, because this review's settings give no survival, risk or SD.")
    if mirrored:
        notes.append("Every result is reversed, as you chose.")
    return _mirrored(kept) if mirrored else kept, notes


def _mirrored(priors: PriorSet) -> PriorSet:
    def opposite(effect: float) -> float:
        return 1 / effect if priors.measure.is_ratio else 0.0 - effect

    grids = tuple(replace(grid, effects=tuple(map(opposite, grid.effects))) for grid in priors.missing)
    return replace(priors, missing=grids, normal=tuple(replace(own, mean=0.0 - own.mean) for own in priors.normal))


def directions(priors: PriorSet, outcome: Outcome) -> list[str]:
    """Each prior on an effect in this review's words. A priors file does not say which way its outcome was better."""
    grids = [grid for grid in priors.missing if grid.total > 1e-9]
    means = [(covered(grid), conflate(grid, priors.measure, priors.unit_variance or 0).mean) for grid in grids]
    sentences = []
    for name, mean in (*means, *((covered(own), own.mean) for own in priors.normal)):
        said = outcome.compare(float(priors.measure.to_read(mean)), name, priors.reference)
        side = "" if not mean else f", which is {'a benefit' if outcome.better.sign * mean > 0 else 'a harm'} here"
        sentences.append(f"These priors expect {said}{side}.")
    return sentences


def queries(priors: PriorSet) -> list[str]:
    """A small study that is likelier to be published than a large one is usually a slip."""
    swapped = [covered(own) for own in priors.percentiles if own.small[2] > own.large[2]]
    if priors.publication and (beta := priors.publication.beta):
        small, large = (part_a.beta_quartiles(shapes)[1] for shapes in (beta.small, beta.large))
        swapped += ["logistic selection"] if small > large else []
    advice = "That is unusual: check that the two are not swapped."
    return (
        [f"A small study is likelier to be published than a large one, for {listed(swapped)}. {advice}"]
        if swapped
        else []
    )
