"""Simulated networks of counts, as sheets."""

import numpy as np
from scipy import special

from filedrawer.api import read_studies

HEADER = "study,treatment,events,n,follow_up,exposure,diff,std.err"
KINDS = {
    "OR": ("OR", ["risks"]),
    "RR": ("RR", ["common risks"]),
    "cloglog": ("HR", ["follow-up"]),
    "Poisson": ("IRR", ["rates"]),
    "mixed": ("HR", ["follow-up", "rates", "contrasts"]),
}
_EFFECTS = {"P": 0, "A": -0.7, "B": -0.3}


def sheet(kind, studies=12):
    """Events are few, so that the normal approximation would fail. For RR, some risks are near 1 too."""
    rng = np.random.default_rng(7)
    ways = KINDS[kind][1]
    lines = [HEADER]
    for i in range(studies):
        way = ways[i % len(ways)]
        arms = [["P", "A"], ["P", "B"], ["P", "A", "B"], ["A", "B"]][i % 4]
        level = -0.15 if way == "common risks" and i % 2 else rng.normal(-2.6, 0.4)
        for j, arm in enumerate(arms):
            n = int(rng.integers(30, 60)) * (1 + 2 * j)
            time = round(rng.uniform(0.5, 2), 1)
            eta = level + _EFFECTS[arm] + rng.normal(0, 0.2)
            p = {"risks": special.expit(eta), "common risks": min(np.exp(eta), 1)}.get(
                way, -np.expm1(-time * np.exp(eta))
            )
            cells = f"{rng.binomial(n, p)},{n},{time if way == 'follow-up' else ''},,,"
            if way == "rates":
                cells = f"{rng.poisson(n * time * np.exp(eta))},,,{n * time:.1f},,"
            if way == "contrasts":
                cells = f",,,,{eta - level - _EFFECTS[arms[0]]:.2f},0.4" if j else f",,,,,{0.4 / 2**0.5:.4f}"
            lines.append(f"Simulated {i + 1:02},{arm},{cells}")
    return "\n".join(lines)


def network(kind):
    return read_studies(sheet(kind).encode(), measure=KINDS[kind][0], better="lower", reference="P")
