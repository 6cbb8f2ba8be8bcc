"""Shared helpers that time commands in interleaved rounds, and check figures against their targets."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ONWARD = str(ROOT / "build" / "onward")

# A contender is one of the things being compared. It takes an empty folder, and returns the seconds that it
# measured.
Contender = Callable[[Path], float]


@dataclass
class Figure:
    """A measured value, and the limit that is its target."""

    name: str
    value: float
    limit: float
    unit: str
    detail: str = ""
    is_floor: bool = False  # If true, the limit is a minimum. Otherwise it is a maximum.

    @property
    def met(self) -> bool:
        return self.value >= self.limit if self.is_floor else self.value <= self.limit

    def __str__(self) -> str:
        verdict = "met" if self.met else "MISSED"
        target = f"target {'at least ' if self.is_floor else ''}{self.limit:g}{self.unit}: {verdict}"
        return f"{self.name}: {self.value:.3g}{self.unit} ({target}). {self.detail}".strip()


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    # The folder is not in /tmp, which may be in memory, where a sync costs nothing.
    return tempfile.TemporaryDirectory(dir=ROOT / "build", prefix="bench-")


def timed(command: list[str], folder: Path, stdin: bytes = b"") -> float:
    """Runs a command in the folder, with its output in output.log, and returns the seconds that it took."""
    with open(folder / "output.log", "wb") as log:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, input=stdin, stdout=log, stderr=log, check=True)
        return time.perf_counter() - start


def medians(contenders: dict[str, Contender], rounds: int) -> dict[str, float]:
    """Returns each contender's median time. They take turns, so a slow period affects them all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in sorted(contenders, reverse=number % 2 == 1):
            with scratch_folder() as folder:
                seconds[name].append(contenders[name](Path(folder)))
    return {name: statistics.median(times) for name, times in seconds.items()}


def run_spec(folder: Path, spec: Mapping[str, object], *flags: str, name: str = "spec") -> float:
    (folder / f"{name}.json").write_text(json.dumps(spec))
    return timed([ONWARD, "run", f"{name}.json", *flags], folder)


def onward_json(*arguments: str) -> Any:
    """Runs an Onward command, and returns its output parsed as JSON."""
    return json.loads(subprocess.check_output([ONWARD, *arguments, "--format", "json"]))


def results(folder: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = onward_json("results", str(folder / "spec.json"))
    return rows


def cpu_seconds(*pids: int) -> float:
    """Returns the processes' CPU time from schedstat, which counts nanoseconds and not ticks of 10 ms."""
    stats = [stat for pid in pids for stat in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(stat.read_text().split()[0]) for stat in stats) / 1e9


def report(figures: list[Figure]) -> int:
    """Prints the figures, and returns the exit code: 1 if any missed its target."""
    for figure in figures:
        print(figure, flush=True)
    return 0 if all(figure.met for figure in figures) else 1
