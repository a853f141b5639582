"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from filedrawer.api import read_priors, read_studies
from filedrawer.panel.priorset import MissingStudies, PriorSet
from filedrawer.studies.network import Network

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("FILEDRAWER_REFERENCE_DATA", ROOT.parent / "shared" / "data"))


@dataclass(frozen=True)
class Case:
    file: str
    measure: str
    better: str
    reference: str

    @property
    def arguments(self) -> list[str]:
        return [
            str(DATA / self.file),
            f"--measure={self.measure}",
            f"--better={self.better}",
            f"--reference={self.reference}",
        ]

    def network(self) -> Network:
        return read_studies(DATA / self.file, measure=self.measure, better=self.better, reference=self.reference)

    def priors(self) -> PriorSet:
        """The ovarian panel's own; otherwise illustrative ones, which no panel gave."""
        if self is OVARIAN:
            return read_priors(DATA / "ovarian.priors.json")
        network = self.network()
        effects = (0, 0.1) if self.measure == "SMD" else (1, 0.9)
        grid = MissingStudies(None, (100, 300), effects, ((1, 0.5), (0.5, 0)))
        chances = read_priors(DATA / "antidepressants.priors.json")
        return replace(chances, measure=network.measure, reference=network.reference, missing=(grid,))


ANTIDEPRESSANTS = Case("antidepressants_published.csv", "SMD", "higher", "placebo")
FDA = Case("antidepressants_fda.csv", "SMD", "higher", "placebo")
OVARIAN = Case("ovarian_simulated.csv", "HR", "lower", "0 cm")
DIABETES = Case("diabetes_loghr.csv", "HR", "lower", "A")
CIPRIANI = Case("cipriani2018_arms.csv", "OR", "higher", "placebo")


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def process(*arguments: str, **environment: str) -> tuple[float, float]:
    """The seconds and peak megabytes of a whole `filedrawer` process."""
    # A small go-between, because a child's peak memory starts from that of its parent.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], capture_output=True, check=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "filedrawer", *arguments]
    taken, memory = subprocess.check_output(command, env=os.environ | environment).split()
    return float(taken), float(memory)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(columns)
    row(["---"] * len(columns))


def row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(value: float) -> str:
    return f"{1000 * value:.0f} ms" if value < 1 else f"{value:,.1f} s"
