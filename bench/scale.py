"""Measures how Onward starts, resumes and runs when there are very many trials."""

import json
import math
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import peers
from harness import ONWARD, Figure, medians, scratch_folder, timed

PRINT_TIME = ["/bin/date", "+%s.%N"]


def grid(cells: int) -> dict[str, list[int]]:
    return {"a": list(range(cells // 1000)), "b": list(range(1000))}


def run(
    folder: Path, spec: dict[str, object], *flags: str, measure_memory: bool = True
) -> tuple[float, float, float]:
    """Returns the run's start time, its seconds, and its peak memory in MiB (NaN if not measured)."""
    (folder / "spec.json").write_text(json.dumps(spec))
    # A child's peak starts at its parent's, so GNU time, which is smaller than Python, measures it.
    measured = ["/usr/bin/time", "--format=%M", "--output=peak"] if measure_memory else []
    start = time.time()
    seconds = timed([*measured, ONWARD, "run", "spec.json", *flags], folder)
    return start, seconds, int((folder / "peak").read_text()) / 1024 if measure_memory else math.nan


def to_first_trial(
    folder: Path, spec: dict[str, object], measure_memory: bool = False
) -> tuple[float, float]:
    """Returns the seconds until the first new trial, which must run PRINT_TIME, and the peak memory."""
    start, _, peak = run(folder, spec, "--limit", "1", measure_memory=measure_memory)
    return max(float(path.read_text()) for path in folder.glob("runs/*/trials/*/*.stdout")) - start, peak


def first_trial(rounds: int) -> list[Figure]:
    took = medians(
        {
            "1 cell": lambda folder: to_first_trial(folder, {"command": PRINT_TIME})[0],
            "1 million cells": lambda folder: to_first_trial(
                folder, {"command": PRINT_TIME, "matrix": grid(10**6)}
            )[0],
        },
        5 * rounds,
    )
    return [
        Figure(f"Start to the first trial of {name}", seconds * 1000, 20, " ms")
        for name, seconds in took.items()
    ]


def no_ops(cells: int) -> dict[str, object]:
    return {"command": ["/bin/true"], "matrix": grid(cells), "parallel": 2}


def finish_trials(folder: Path, cells: int) -> dict[str, object]:
    """Runs that many no-op trials, with `reuse` for speed. Returns their spec, with more trials after them."""
    loop = [peers.PYTHON, "-c", "import onward\nfor trial in onward.trials(): pass"]
    more = {"command": PRINT_TIME, "repeat": 100, "optional": True}
    many = {"command": loop, "reuse": True, "matrix": grid(cells)}
    spec: dict[str, object] = {"scenarios": {"many": many, "more": more}, "parallel": 2}
    run(folder, spec)
    more["optional"] = False
    to_first_trial(folder, spec)
    return spec


def resume(rounds: int) -> list[Figure]:
    with scratch_folder() as name:
        folder = Path(name)
        spec = finish_trials(folder, 100_000)
        optuna = [peers.PYTHON, str(peers.HERE / "with_optuna.py")]
        # Optuna's journal is filled in memory, because Optuna syncs every record.
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            subprocess.run([*optuna, "fill", "100000"], cwd=memory, check=True)
            shutil.copy(Path(memory) / "optuna.log", folder)
        peaks: list[float] = []

        def onward(_: Path) -> float:
            seconds, peak = to_first_trial(folder, spec, measure_memory=True)
            peaks.append(peak)
            return seconds

        def peer(_: Path) -> float:
            start = time.time()
            return float(subprocess.check_output([*optuna, "resume"], cwd=folder)) - start

        took = medians({"onward": onward, "optuna": peer}, rounds)
    ratio = took["optuna"] / took["onward"]
    return [
        Figure("Resume after 100,000 trials", took["onward"], 0.1, " s"),
        Figure("Peak memory of that resume", max(peaks), 100, " MiB"),
        Figure(
            "Speed of that resume against Optuna's",
            ratio,
            20,
            "x",
            f"Optuna {took['optuna']:.2f} s.",
            is_floor=True,
        ),
    ]


def resume_million(rounds: int) -> list[Figure]:
    with scratch_folder() as name:
        folder = Path(name)
        spec = finish_trials(folder, 1_000_000)
        seconds, peaks = zip(
            *(to_first_trial(folder, spec, measure_memory=True) for _ in range(rounds)), strict=True
        )
        status = timed([ONWARD, "status", "spec.json"], folder)
        (folder / "runs" / "spec" / "state.cache").unlink()
        replay, replay_peak = to_first_trial(folder, spec, measure_memory=True)
    detail = f"`status` takes {status:.2f} s. With no cache, a resume takes {replay:.1f} s and {replay_peak:.0f} MiB."
    return [
        Figure("Resume after 1 million trials", statistics.median(seconds), 1, " s", detail),
        Figure("Peak memory of that resume", max(peaks), 200, " MiB"),
    ]


def million(_rounds: int) -> list[Figure]:
    """Compares 1 million trials with 100,000. The small run is made before and after, to allow for drift."""
    ms_per_trial: list[float] = []
    peaks: list[float] = []
    for cells in (100_000, 1_000_000, 100_000):
        with scratch_folder() as folder:
            _, seconds, peak = run(Path(folder), no_ops(cells))
        ms_per_trial.append(seconds / cells * 1000)
        peaks.append(peak)
    detail = f"{ms_per_trial[1]:.3f} ms against {ms_per_trial[0]:.3f} and {ms_per_trial[2]:.3f} ms."
    return [
        Figure(
            "Time per trial of 1 million against 100,000",
            2 * ms_per_trial[1] / (ms_per_trial[0] + ms_per_trial[2]),
            1.2,
            "x",
            detail,
        ),
        Figure("Peak memory for 1 million", peaks[1], 600, " MiB"),
    ]
