"""Gets a worker ready, so that the first analyst does not wait for PyMC."""

from collections.abc import Callable
from functools import partial

from filedrawer.engines import nuts
from filedrawer.measures import Better, Measure
from filedrawer.models.fitting import Fitter
from filedrawer.models.registry import MODELS
from filedrawer.panel.priorset import Percentiles, PriorSet, Publication
from filedrawer.studies.network import Network
from filedrawer.studies.study import Study

WARM_SIZES = (64, 128)
"""Enough parameters for about 50 studies. Larger models compile on first use, and stay compiled."""


def warming_steps() -> list[Callable[[], object]]:
    """The compiled code depends on the kinds of the data and not on their values, so any network will do."""
    studies = tuple(Study(str(i), ("A", arm), (0.1,), ((0.01 * i,),)) for i, arm in enumerate("BBCC", 1))
    chances = Publication(percentiles=(Percentiles(None, (10, 20, 30, 40, 50), (50, 60, 70, 80, 90)),))
    priors = PriorSet(measure=Measure.SMD, reference="A", publication=chances)
    fitter = Fitter(Network(measure=Measure.SMD, better=Better.HIGHER, reference="A", studies=studies), priors)
    sampled = {
        name: problem
        for name, model in MODELS.items()
        if model.by_default and (problem := model.always_sampled(fitter))
    }
    compiles = [partial(nuts.compiled, problem, size) for size in WARM_SIZES for problem in sampled.values()]
    return [*compiles, partial(fitter.fit, next(iter(sampled)))]
