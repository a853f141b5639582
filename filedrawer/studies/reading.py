"""The Reading: the studies in one file, before a review's reference and direction are applied to them."""

from collections.abc import Sequence
from dataclasses import dataclass

from filedrawer.errors import InputError
from filedrawer.measures import Better, Measure
from filedrawer.names import listed
from filedrawer.studies.building import SetAside
from filedrawer.studies.network import Network, connected_parts
from filedrawer.studies.study import Study


@dataclass(frozen=True)
class Reading:
    """Each study is against the arm that the file compared it with."""

    measure: Measure
    studies: tuple[Study, ...]
    notes: tuple[str, ...]
    set_aside: tuple[SetAside, ...] = ()

    @property
    def treatments(self) -> list[str]:
        return sorted({arm for study in self.studies for arm in study.arms})

    @property
    def lost_treatments(self) -> list[str]:
        """Those that only the studies that were set aside have."""
        return sorted({name for study in self.set_aside for name in study.sizes} - set(self.treatments))

    def network(self, *, better: Better, reference: str, order: Sequence[str] = ()) -> Network:
        try:
            return Network(
                measure=self.measure,
                better=better,
                reference=reference,
                order=tuple(order),
                studies=self.studies,
                notes=self.notes,
            )
        except InputError as error:
            if not (causes := self._needed(reference)):
                raise
            named = listed((f"{study.name} ({study.reason})" for study in causes), most=10)
            cause = f"The network needs what was set aside: {named}."
            problems = (problem.replace("Check the spelling of treatments, add", "Add") for problem in error.problems)
            raise InputError(cause, *problems) from error

    def _needed(self, reference: str) -> list[SetAside]:
        """The studies set aside that have the reference if no other does, or that link parts of the network."""
        if reference not in self.treatments:
            return [study for study in self.set_aside if reference in study.sizes]
        part = {name: i for i, own in enumerate(connected_parts(s.arms for s in self.studies)) for name in own}
        whole = connected_parts([*(s.arms for s in self.studies), *(list(s.sizes) for s in self.set_aside)])
        if len(whole) >= len(set(part.values())):
            return []
        return [study for study in self.set_aside if len({part.get(name, name) for name in study.sizes}) > 1]
