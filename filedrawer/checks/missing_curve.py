"""How the result moves as more and more studies are supposed to be missing."""

from msgspec import Struct

from filedrawer.engines import summaries
from filedrawer.engines.estimates import ENOUGH_ESS, Estimate
from filedrawer.errors import InputError
from filedrawer.models.inputs import Inputs, one_thread
from filedrawer.models.missing_counts import listed_with_reference
from filedrawer.models.selection import Explanations, believed_counts
from filedrawer.models.selection_density import Seen

SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
_WANTED_ESS = 4000
_DRAWS = 20_000


class Supposed(Struct, frozen=True):
    """Selection on significance, if this share of each treatment's studies is missing."""

    share: float
    p_selective: float
    focus: Estimate
    effects: dict[str, Estimate]


class MissingCurve(Struct, frozen=True, tag="curve"):
    points: tuple[Supposed, ...]
    side: int
    """As in `SelectionFacts`."""
    believed: float | None
    """The share that is believed or known to be missing, for the treatment of interest if that is given."""


def missing_curve(inputs: Inputs) -> MissingCurve:
    """It uses no list and no count, so that it is the same with a panel as without."""
    network = inputs.network
    names = network.treatments[1:]
    points = []
    earlier = None
    with one_thread():
        for share in SHARES:
            earlier = Explanations.of(inputs, Seen.supposing(network, inputs.side, share), _WANTED_ESS, like=earlier)
            if earlier.ess < ENOUGH_ESS / 2:
                raise InputError(f"Its sampling fell short with {share:.0%} of studies missing.")
            d = earlier.draw(_DRAWS, inputs.rng(stream=2))["d"].T
            effects = dict(zip(names, summaries.draw_estimates(d, by_mean=True), strict=True))
            (focus,) = summaries.draw_estimates(inputs.focus_contrast[None] @ d, by_mean=True)
            points.append(Supposed(share, earlier.p_selective, focus, effects))
    return MissingCurve(tuple(points), inputs.side, _believed_share(inputs))


def _believed_share(inputs: Inputs) -> float | None:
    network = inputs.network
    counts, _ = believed_counts(inputs, inputs.priors)
    listed = listed_with_reference(network)
    if listed and not counts:
        counts = dict.fromkeys(network.treatments[1:], 0.0)
    missing = {
        name: max(count, sum(name in study.sizes for study in listed))
        for name, count in counts.items()
        if network.direct(name)
    }
    names = [name for name in inputs.focus if name in missing] or list(missing)
    unpublished = sum(missing[name] for name in names)
    return unpublished / (unpublished + sum(len(network.direct(name)) for name in names)) if names else None
