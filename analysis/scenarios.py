"""Whether saved scenarios still fit a review's studies and priors."""

from collections.abc import Sequence
from contextlib import suppress

from analysis.known import with_known
from analysis.models import DataSet
from filedrawer.analysing.scenarios import Scenario
from filedrawer.errors import InputError
from priors.models import FrozenSet


def misfits(scenarios: Sequence[Scenario], data_set: DataSet | None, priors: FrozenSet | None) -> list[tuple[str, ...]]:
    """Each scenario's own problems. What is wrong with the studies or the known missing ones is no fault of theirs."""
    network = None
    if scenarios and data_set:
        with suppress(InputError):
            network = data_set.network()
            network = with_known(network, data_set.review)

    def problems(scenario: Scenario) -> tuple[str, ...]:
        try:
            if network:
                scenario.apply(network, priors.priors if priors else None)
        except InputError as error:
            return error.problems
        return ()

    return list(map(problems, scenarios))
