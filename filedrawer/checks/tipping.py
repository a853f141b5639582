"""The tipping point: how many missing studies, with what effect, would change the conclusion."""

import numpy as np
from msgspec import Struct
from scipy import special

from filedrawer.engines.quadrature import integrate
from filedrawer.engines.summaries import with_reference
from filedrawer.measures import Array
from filedrawer.models.fitting import Fitter, one_thread
from filedrawer.panel.part_b import conflate

MOST_STUDIES = 200
MAP_COUNTS = tuple(np.unique(np.geomspace(1, MOST_STUDIES, 28).round()).astype(int).tolist())
MOST_MAPS = 4
_MOST_TREATMENTS = 40


class TippingPoint(Struct, frozen=True):
    """The fewest studies with this effect that change each conclusion; None if MOST_STUDIES do not."""

    effect: float
    to_no_effect: int | None
    to_new_best: int | None
    rows_to_no_effect: int | None
    rows_to_new_best: int | None
    """These two count studies typed into the data. Identical rows shrink tau, which missing studies do not."""


class TippingMap(Struct, frozen=True):
    effects: tuple[float, ...]
    sides: tuple[tuple[int, ...], ...]
    new_best: tuple[tuple[bool, ...], ...]
    """A row for each of MAP_COUNTS and a column per effect."""


class Tipping(Struct, frozen=True):
    """Studies of one treatment against the reference are added to the published ones, and nothing else is."""

    treatment: str
    side: int
    """Where the unadjusted interval lies: 1 above no effect, -1 below, 0 across it."""
    se: float
    """Of each added study: the panel's average missing study, or else the median published one."""
    belief: tuple[float, float] | None
    """The panel's count and mean effect."""
    points: tuple[TippingPoint, ...]
    map: TippingMap | None


class TippingPoints(Struct, frozen=True, tag="tipping"):
    treatments: tuple[Tipping, ...]


class _Sweep:
    """Added studies are one more normal observation of one effect, so each is a rank-one update given tau."""

    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._solved: dict[float, tuple[Array, Array, float]] = {}

    def _published(self, tau: Array, t: int) -> tuple[Array, Array, Array]:
        if new := [value for value in tau.tolist() if value not in self._solved]:
            solution = self.fitter.linear.solve(np.array(new), 0.0, self.fitter.vague.precision)
            parts = zip(solution.mean, solution.covariance, solution.log_likelihood, strict=True)
            self._solved.update(zip(new, parts, strict=True))
        means, covariances, likelihoods = zip(*map(self._solved.__getitem__, tau.tolist()), strict=True)
        return np.array(means), np.array([covariance[t] for covariance in covariances]), np.array(likelihoods)

    def outcomes(self, t: int, se: float, counts: Array, effects: Array, *, as_rows: bool) -> tuple[Array, Array]:
        """For each count and effect, the side on which the interval lies and the index of the best treatment."""
        count, effect = (grid.ravel() for grid in np.meshgrid(counts, effects, indexing="ij"))

        def update(tau: Array) -> tuple[Array, Array, Array, Array, Array]:
            mean, covariance, likelihood = self._published(tau, t)
            each = se**2 + tau[:, None] ** 2
            total = covariance[:, [t]] + each / count
            gain = (effect - mean[:, [t]]) / total
            likelihood = (
                likelihood[:, None] - (gain**2 * total + np.log(total) + as_rows * (count - 1) * np.log(each)) / 2
            )
            return likelihood, mean, covariance, gain, covariance[:, [t]] * each / count / total

        nodes = integrate(lambda tau: update(tau)[0], self.fitter.tau_prior, self.fitter.linear)
        _, mean, covariance, gain, variance = update(nodes.tau)
        weights = nodes.weights
        above = (weights * special.ndtr((mean[:, [t]] + covariance[:, [t]] * gain) / np.sqrt(variance))).sum(axis=0)
        means = with_reference(weights.T @ mean + (weights * gain).T @ covariance)
        best = np.argmax(self.fitter.network.better.sign * means, axis=1)
        return ((above > 0.975) * 1 - (above < 0.025)).reshape(len(counts), -1), best.reshape(len(counts), -1)


def _first(changed: Array) -> int | None:
    return int(np.argmax(changed)) + 1 if changed.any() else None


def tipping_points(fitter: Fitter) -> TippingPoints:
    """For every treatment, or in a very large network those that matter most, which alone get a map."""
    network, priors, rows = fitter.network, fitter.priors, fitter.rows
    with one_thread():
        estimates, sweep = fitter.standard.effects(), _Sweep(fitter)
        merit = network.better.sign * with_reference(np.array([estimate.mean for estimate in estimates]))
        best = int(np.argmax(merit))
        grids = [priors and priors.grid_for(name) for name in network.treatments[1:]]
        ranked = sorted(range(len(estimates)), key=lambda t: (t + 1 != best, not grids[t], -merit[t + 1]))
        mapped = [t for t in ranked if grids[t] or t + 1 == best][:MOST_MAPS] or ranked[:1]

        results = []
        for t in sorted(ranked[:_MOST_TREATMENTS]):
            estimate, grid, belief, se = estimates[t], grids[t], None, float(np.median(rows.se[rows.baseline == 0]))
            if priors and grid and priors.unit_variance:
                belief = grid.total, conflate(grid, priors.measure, priors.unit_variance).mean
                se = (priors.unit_variance * grid.total / grid.patients) ** 0.5
            effects = np.unique([0.0, belief[1] if belief else 0.0])
            every = np.arange(1, MOST_STUDIES + 1)
            firsts = []
            for as_rows in (False, True):
                sides, bests = sweep.outcomes(t, se, every, effects, as_rows=as_rows)
                firsts += [(sides != estimate.side) & bool(estimate.side), bests != best]
            points = [TippingPoint(x, *(_first(f[:, j]) for f in firsts)) for j, x in enumerate(effects.tolist())]

            chart = None
            if t in mapped:
                reach = max(abs(estimate.mean), 2 * min(estimate.sd, se), 1.25 * np.abs(effects).max())
                axis = np.linspace(-reach, reach, 31)
                sides, bests = sweep.outcomes(t, se, np.array(MAP_COUNTS), axis, as_rows=False)
                cells = (tuple(map(tuple, values.tolist())) for values in (sides, bests != best))
                chart = TippingMap(tuple(axis.tolist()), *cells)
            results.append(Tipping(network.treatments[t + 1], estimate.side, se, belief, tuple(points), chart))
    return TippingPoints(tuple(results))
