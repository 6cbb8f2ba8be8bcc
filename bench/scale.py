"""How Onward starts, resumes and runs when there are very many trials."""

import json
import math
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import peers
from harness import ONWARD, Figure, medians, scratch_folder, timed

CLOCK = ["/bin/date", "+%s.%N"]


def grid(cells: int) -> dict[str, list[int]]:
    return {"a": list(range(cells // 1000)), "b": list(range(1000))}


def run(
    folder: Path, spec: dict[str, object], *flags: str, weighs: bool = True
) -> tuple[float, float, float]:
    """When it was started, how long it took, and the coordinator's peak memory in MiB if it `weighs` that."""
    (folder / "spec.json").write_text(json.dumps(spec))
    # A child's peak starts at its parent's, so the parent must be smaller than Python.
    measured = ["/usr/bin/time", "--format=%M", "--output=peak"] if weighs else []
    start = time.time()
    seconds = timed([*measured, ONWARD, "run", "spec.json", *flags], folder)
    return start, seconds, int((folder / "peak").read_text()) / 1024 if weighs else math.nan


def to_first_trial(folder: Path, spec: dict[str, object], weighs: bool = False) -> tuple[float, float]:
    """The first new trial must run CLOCK."""
    start, _, peak = run(folder, spec, "--limit", "1", weighs=weighs)
    return max(float(path.read_text()) for path in folder.glob("runs/*/trials/*/*.stdout")) - start, peak


def first_trial(rounds: int) -> list[Figure]:
    took = medians(
        {
            "1 cell": lambda folder: to_first_trial(folder, {"command": CLOCK})[0],
            "1 million cells": lambda folder: to_first_trial(
                folder, {"command": CLOCK, "matrix": grid(10**6)}
            )[0],
        },
        5 * rounds,
    )
    return [
        Figure(f"Start to the first trial of {name}", seconds * 1000, 20, " ms")
        for name, seconds in took.items()
    ]


def no_ops(cells: int, **scenarios: object) -> dict[str, object]:
    return {
        "scenarios": {"many": {"command": ["/bin/true"], "matrix": grid(cells)}, **scenarios},
        "parallel": 2,
    }


def resume(rounds: int) -> list[Figure]:
    with scratch_folder() as name:
        folder = Path(name)
        more = {"command": CLOCK, "repeat": 100, "optional": True}
        spec = no_ops(100_000, more=more)
        run(folder, spec)
        optuna = [peers.PYTHON, str(peers.HERE / "with_optuna.py")]
        # In memory, since it syncs every record.
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            subprocess.run([*optuna, "fill", "100000"], cwd=memory, check=True)
            shutil.copy(Path(memory) / "optuna.log", folder)
        more["optional"] = False
        to_first_trial(folder, spec)
        peaks: list[float] = []

        def onward(_: Path) -> float:
            seconds, peak = to_first_trial(folder, spec, weighs=True)
            peaks.append(peak)
            return seconds

        def peer(_: Path) -> float:
            start = time.time()
            return float(subprocess.check_output([*optuna, "resume"], cwd=folder)) - start

        took = medians({"onward": onward, "optuna": peer}, rounds)
    ratio = took["optuna"] / took["onward"]
    return [
        Figure("Resume after 100,000 trials", took["onward"], 0.3, " s"),
        Figure("Its peak memory", max(peaks), 100, " MiB"),
        Figure("Its speed against Optuna's journal", ratio, 20, "x", f"Optuna {took['optuna']:.2f} s.", True),
    ]


def million(_rounds: int) -> list[Figure]:
    """The small run is made before and after the large one, to allow for drift."""
    each: list[float] = []
    peaks: list[float] = []
    for cells in (100_000, 1_000_000, 100_000):
        with scratch_folder() as folder:
            _, seconds, peak = run(Path(folder), no_ops(cells))
        each.append(seconds / cells * 1000)
        peaks.append(peak)
    detail = f"{each[1]:.3f} ms against {each[0]:.3f} and {each[2]:.3f} ms."
    return [
        Figure(
            "Time per trial of 1 million against 100,000", 2 * each[1] / (each[0] + each[2]), 1.2, "x", detail
        ),
        Figure("Peak memory for 1 million", peaks[1], 600, " MiB"),
    ]
