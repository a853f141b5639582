"""A study's numbers in words, and how two readings differ."""

from dataclasses import dataclass

from filedrawer.measures import Z95, Measure, short
from filedrawer.studies.reading import Reading
from filedrawer.studies.study import Arm, Study


def arm_text(arm: Arm) -> str:
    """For example "Aspirin: 12 events in 100 people"."""
    parts = []
    if arm.events is not None:
        parts.append(f"{short(arm.events, 9)} event{'' if arm.events == 1 else 's'}")
    if arm.mean is not None:
        spread = f"SD {short(arm.sd, 4)}" if arm.sd else f"SE {short(arm.se or 0, 4)}"
        parts.append(f"mean {short(arm.mean, 5)} ({spread})")
    if arm.exposure:
        parts.append(f"person-time of {short(arm.exposure, 9)}")
    elif arm.n:
        parts.append(f"{short(arm.n, 9)} people")
    follow_up = f", followed for {short(arm.follow_up, 4)}" if arm.follow_up else ""
    return f"{arm.treatment}: {' in '.join(parts)}{follow_up}" if parts else arm.treatment


def arm_texts(study: Study) -> list[str]:
    given = {arm.treatment for arm in study.arm_data}
    return [*map(arm_text, study.arm_data), *(name for name in study.arms if name not in given)]


def effect_texts(study: Study, measure: Measure, reference: str) -> list[str]:
    """Each arm against the reference if the study has it, or else against the arm that the file compared it with."""
    base = reference if reference in study.arms else study.arms[0]
    texts = []
    for arm in study.arms:
        if arm != base:
            effect, variance = study.contrast(arm, base)
            decimals = measure.decimals(variance**0.5)
            shown = (measure.show(effect + side * Z95 * variance**0.5, decimals) for side in (0, -1, 1))
            texts.append("{} against {}: {} ({} to {})".format(arm, base, *shown))
    return texts


@dataclass(frozen=True)
class Change:
    study: str
    before: list[str]
    after: list[str]
    """The lines that differ."""


@dataclass(frozen=True)
class Changes:
    added: list[str]
    removed: list[str]
    changed: list[Change]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def changes(earlier: Reading, later: Reading, reference: str) -> Changes:
    """The order of rows, and the way round that a comparison was typed, are no change."""
    old, new = ({study.name: study for study in reading.studies} for reading in (earlier, later))
    changed = []
    for name in (name for name in new if name in old and old[name] != new[name]):
        studies = [study.reordered(sorted(study.arms)) for study in (old[name], new[name])]
        before, after = ([*arm_texts(s), *effect_texts(s, later.measure, reference)] for s in studies)
        exact = [[f"{value:.8g}" for row in (s.effects, *s.covariance) for value in row] for s in studies]
        # A reading with no arms' numbers, as older ones are, can differ only in its effects.
        comparable = all(study.arm_data for study in studies)
        if exact[0] != exact[1] or studies[0].arms != studies[1].arms or (comparable and set(before) != set(after)):
            lost = [line for line in before if line not in after]
            gained = [line for line in after if line not in before]
            changed.append(Change(name, lost, gained or ["Its numbers differ by less than is shown here"]))
    return Changes([name for name in new if name not in old], [name for name in old if name not in new], changed)
