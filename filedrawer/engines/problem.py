"""A PyMC model and its data, described without importing PyMC."""

import itertools
import math
from collections.abc import Callable, Hashable
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from filedrawer.engines.design import Design
from filedrawer.engines.exact import Mixture
from filedrawer.engines.stand_ins import StandIns
from filedrawer.measures import Array

if TYPE_CHECKING:
    from filedrawer.engines.graph import Graph

type Tensor = Any
type Builder = Callable[["Graph"], dict[str, Tensor]]
"""Adds a model's density to the graph, and returns what is to be kept of each draw, by name."""
type Shapes = dict[str, tuple[int, ...]]

ONE: tuple[int, ...] = ()
"""The shape of a parameter that is a single number."""
KNOTS = np.arange(-3.0, 4.0)
"""The standard normal values at which the map to tau bends."""


@dataclass(frozen=True)
class Problem:
    builder: Builder
    parameters: Shapes
    """The shape of each parameter that the builder asks the graph for."""
    data: dict[str, Array]
    """Vectors and matrices."""
    design: Design
    """It names the blocks of what the builder returns as "coefficients"."""
    link: str = ""
    """Set if `Graph.add_studies` is to give counts their exact likelihood."""

    @classmethod
    def guided(cls, builder: Builder, guide: Mixture, parameters: Shapes, data: dict[str, Array]) -> "Problem":
        """A model with the guide's rows and priors, besides these data.

        `parameters` must include "tau" and "coefficients" if the builder asks `Graph` for those.
        """
        return cls(builder, parameters, _from_guide(guide) | data, guide.model.design)

    def with_counts(self, stand_ins: StandIns | None) -> "Problem":
        """For a builder that calls `Graph.add_studies`. The stand-ins are those of its guide."""
        if not stand_ins:
            return self
        counts = stand_ins.counts
        parameters = self.parameters | {"levels": counts.studies.shape, "arms": counts.study.shape}
        return replace(self, parameters=parameters, data=self.data | stand_ins.graph_data(), link=counts.data.link)

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.parameters.values()))

    @property
    def signature(self) -> Hashable:
        """All that the graph depends on. It never depends on values or lengths."""
        data = tuple((name, values.dtype.kind == "i", values.ndim) for name, values in self.data.items())
        parameters = tuple((name, len(shape)) for name, shape in self.parameters.items())
        return self.builder, self.link, parameters, data

    def packed(self) -> dict[str, Array]:
        """The data as two arrays, because nutpie takes a third of a second to wrap each one.

        The array of whole numbers opens with where each parameter starts and stops, and then with the start, stop,
        rows and columns of each array of data.
        """
        header = []
        used = 0
        for shape in self.parameters.values():
            header += [used, used + math.prod(shape)]
            used += math.prod(shape)
        ends = {"whole": len(header) + 4 * len(self.data), "real": 0}
        parts: dict[str, list[Array]] = {"whole": [], "real": []}
        for values in self.data.values():
            kind = _kind(values)
            header += [ends[kind], ends[kind] + values.size, len(values), values.shape[-1]]
            ends[kind] += values.size
            parts[kind].append(values.ravel())
        return {"whole": np.concatenate([header, *parts["whole"]]), "real": np.concatenate(parts["real"])}

    def unpacked(self, packed: dict[str, Tensor], vector: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The reverse of `packed`, on symbolic arrays: the parameters, cut from one vector, and the data."""
        header = (packed["whole"][i] for i in itertools.count())
        parameters = {}
        for name, shape in self.parameters.items():
            start, stop = itertools.islice(header, 2)
            parameters[name] = vector[start] if shape == ONE else vector[start:stop]
        data = {}
        for name, values in self.data.items():
            start, stop, rows, columns = itertools.islice(header, 4)
            flat = packed[_kind(values)][start:stop]
            data[name] = flat if values.ndim == 1 else flat.reshape((rows, columns))
        return parameters, data


def _kind(values: Array) -> str:
    return "whole" if values.dtype.kind == "i" else "real"


def _from_guide(guide: Mixture) -> dict[str, Array]:
    """The rows and priors, and coordinates taken from the exact posterior of a similar model.

    The coordinates affect only how fast the chains mix. `Graph` adds their Jacobian to the density.
    """
    model = guide.linear
    nodes = guide.nodes
    normal_scores = np.arange(-4.0, 5.0)
    tau_quantiles = nodes.quantiles(special.ndtr(normal_scores)) if len(nodes.x) > 1 else normal_scores
    slopes = np.diff(tau_quantiles)

    # Given tau the effects have a covariance near A + tau² B. These axes make both matrices diagonal.
    middle = int(np.argmax(nodes.weights))
    tau = nodes.tau[middle]
    weight = 1 / (model.lam + tau**2)
    root = np.linalg.cholesky(guide.solution.covariance[middle])
    whitened = weight[:, None] * (model.x @ root)
    growth, vectors = np.linalg.eigh(whitened.T @ whitened)
    growth = np.maximum(growth, 1e-6 / (model.lam.max() + tau**2))
    return {
        "y": model.y,
        "lam": model.lam,
        "x": model.x,
        "prior_precision": guide.priors.precision,
        "tau_density": np.array(astuple(guide.tau_prior.density)),
        "tau_line": np.array([tau_quantiles[0] - slopes[0] * normal_scores[0], slopes[0]]),
        "tau_bends": np.diff(slopes),
        "centre": guide.solution.mean[middle],
        "axes": root @ vectors * np.sqrt(growth),
        "sampling_spread": np.maximum(1 / growth - tau**2, model.lam.min()),
    }
