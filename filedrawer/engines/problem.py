"""The arrays that each PyMC model is given."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy import special

from filedrawer.engines.effect_priors import EffectPriors
from filedrawer.engines.exact import Posterior
from filedrawer.engines.linear import Linear
from filedrawer.engines.rows import Rows
from filedrawer.measures import Array
from filedrawer.models.copas import Copas, Logistic
from filedrawer.models.regression import Regression

KNOTS = np.arange(-3.0, 4.0)


@dataclass(frozen=True)
class Problem:
    kind: str
    """A builder in `pymc_models`."""
    parameters: int
    data: dict[str, Array]

    def packed(self) -> dict[str, Array]:
        """The data as two arrays. nutpie's wrapper is never cached, and takes a third of a second per array."""
        whole = [values.ravel() for values in self.data.values() if values.dtype.kind == "i"]
        real = [values.ravel() for values in self.data.values() if values.dtype.kind != "i"]
        ends, header = {True: 4 * len(self.data), False: 0}, []
        for values in self.data.values():
            start = ends[values.dtype.kind == "i"]
            ends[values.dtype.kind == "i"] += values.size
            header += [start, start + values.size, len(values), values.shape[-1]]
        return {"whole": np.concatenate([header, *whole]), "real": np.concatenate(real)}

    def unpacked(self, packed: dict[str, Any]) -> dict[str, Any]:
        """The reverse of `packed`, on symbolic arrays. It uses only the names, types and ranks of the data."""
        found = {}
        for i, (name, values) in enumerate(self.data.items()):
            start, stop, rows, columns = (packed["whole"][4 * i + j] for j in range(4))
            flat = packed["whole" if values.dtype.kind == "i" else "real"][start:stop]
            found[name] = flat if values.ndim == 1 else flat.reshape((rows, columns))
        return found


def _shared(guide: Posterior, priors: EffectPriors) -> dict[str, Array]:
    """The rows and priors, and coordinates taken from the exact posterior of a similar model.

    The guide affects only how fast the chains mix. The densities hold its Jacobian.
    """
    model, nodes = guide.model, guide.nodes
    z = np.arange(-4.0, 5.0)
    x = nodes.quantiles(special.ndtr(z)) if len(nodes.x) > 1 else z
    slopes = np.diff(x)

    # Given tau the effects have a covariance near A + tau² B. These axes make both matrices diagonal.
    middle = int(np.argmax(nodes.weights))
    covariance, tau = guide.solution.covariance[middle], nodes.tau[middle]
    weight = 1 / (model.lam + tau**2)
    root = np.linalg.cholesky(covariance)
    whitened = weight[:, None] * (model.x @ root)
    growth, vectors = np.linalg.eigh(whitened.T @ whitened)
    growth = np.maximum(growth, 1e-6 / (model.lam.max() + tau**2))
    return {
        "y": model.y,
        "lam": model.lam,
        "x": model.x,
        "prior_precision": priors.precision,
        "tau_density": np.array(astuple(guide.tau_prior.density)),
        "tau_line": np.array([x[0] - slopes[0] * z[0], slopes[0]]),
        "tau_bends": np.diff(slopes),
        "centre": guide.solution.mean[middle],
        "axes": root @ vectors * np.sqrt(growth),
        "sampling_spread": np.maximum(1 / growth - tau**2, model.lam.min()),
    }


def linear(guide: Posterior, priors: EffectPriors) -> Problem:
    data = _shared(guide, priors) | {"prior_mean": priors.mean} | vars(priors.evidence)
    return Problem("linear", 1 + len(priors.mean), data)


def regression(model: Regression, standard: Posterior, priors: EffectPriors) -> Problem:
    rows, count = model.rows, model.fixed.shape[1]
    vague = EffectPriors.vague(count, 1.0)
    vague.precision[:] = model.prior_sd**-2.0
    guide = Posterior.of(Linear(rows.y, rows.lam, model.fixed), vague, standard.tau_prior)
    middle = np.argmax(guide.nodes.weights)
    weighted = model.fixed.T / (rows.lam + guide.nodes.tau[middle] ** 2)
    absorbed = guide.solution.covariance[middle] @ weighted @ model.departures
    data = _shared(guide, priors) | {"departures": model.departures, "absorbed": absorbed}
    return Problem("regression", 2 + count + model.departures.shape[1], data)


def copas(rows: Rows, model: Copas, standard: Posterior, priors: EffectPriors, *, by_design: bool) -> Problem:
    rhos = len(model.designs) if by_design else 1
    data = _shared(standard, priors) | {
        "study": rows.study,
        "design": model.design,
        "position": model.position,
        "c": rows.rotation @ model.c,
        "rho_of_study": model.design * by_design,
        "rho_limit": np.full(rhos, 1 - 1e-9),
        **model.ranges,
    }
    return Problem("copas", 1 + rows.x.shape[1] + rhos + 2 * len(model.designs), data)


def logistic(rows: Rows, model: Logistic, standard: Posterior, priors: EffectPriors) -> Problem:
    designs = len(rows.network.designs)
    weight = 1 / (rows.lam + (standard.nodes.weights @ standard.nodes.tau) ** 2)
    beta_a, beta_b = np.array([model.beta.small, model.beta.large], dtype=float).T
    data = _shared(standard, priors) | {
        "design": rows.design[rows.study],
        "f": model.f[rows.study],
        "share": weight / weight.sum(),
        "beta_a": beta_a,
        "beta_b": beta_b,
        "anchor_se": np.array([model.small_se, model.large_se]),
        "slope_unit": np.full(designs, 1 / rows.network.unit),
    }
    return Problem("logistic", 5 + rows.x.shape[1] + 2 * designs, data)
