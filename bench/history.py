#!/usr/bin/env python3
"""Measures `history` on seeded series, beside Apache Otava, which it installs in build/otava."""

import argparse
import json
import math
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from harness import ONWARD, ROOT, Figure, onward_json, report, run_spec, scratch_folder, timed

INSTALL = """
    [[ -x build/otava/bin/pip ]] || python3 -m venv build/otava
    build/otava/bin/pip install --quiet --disable-pip-version-check -r bench/requirements-history.txt
"""
CELLS = 100
STEP_RUNS = 10
STEP_HISTORIES = 20  # Each of their cells has a step, so a few are enough.

# A history has a series for each cell, and its changes are a list of positions for each cell.
History = list[list[float]]
Changes = list[list[int]]
Detector = Callable[[Iterable[History]], list[Changes]]


def normal(rng: random.Random, runs: int) -> list[float]:
    return [rng.gauss(0, 1) for _ in range(runs)]


def skewed(rng: random.Random, runs: int) -> list[float]:
    return [rng.expovariate(1) - 1 for _ in range(runs)]


def one_bad_run(rng: random.Random, runs: int) -> list[float]:
    noise = normal(rng, runs)
    noise[rng.randrange(runs)] += rng.uniform(5, 50)
    return noise


def many_bad_runs(rng: random.Random, runs: int) -> list[float]:
    return [value + (rng.uniform(5, 50) if rng.random() < 0.05 else 0) for value in normal(rng, runs)]


def correlated(rng: random.Random, runs: int) -> list[float]:
    noise = normal(rng, runs)
    for run in range(1, runs):
        noise[run] = 0.3 * noise[run - 1] + math.sqrt(1 - 0.3**2) * noise[run]
    return noise


# Each noise has a standard deviation of 1, apart from its bad runs.
NOISES = {
    "normal": normal,
    "skewed": skewed,
    "one bad run": one_bad_run,
    "5% bad runs": many_bad_runs,
    "correlated": correlated,
}


def make_history(seed: str, noise: str, runs: int, step: float, cells: int = CELLS) -> History:
    """Returns times with 2% noise, of which the last STEP_RUNS are `step` standard deviations higher."""
    rng = random.Random(f"{seed} {noise} {runs} {step}")
    offsets = [0.0] * (runs - STEP_RUNS) + [step] * STEP_RUNS
    levels = [10 ** rng.uniform(-3, 1) for _ in range(cells)]
    return [
        [
            level * (1 + 0.02 * (z + offset))
            for z, offset in zip(NOISES[noise](rng, runs), offsets, strict=True)
        ]
        for level in levels
    ]


def changes_by_onward(history: History) -> Changes:
    lines = [
        f"{run},c{cell},{value:.6g}"
        for cell, values in enumerate(history)
        for run, value in enumerate(values)
    ]
    with scratch_folder() as folder:
        path = Path(folder, "history.csv")
        path.write_text("\n".join(["night,name,time_s", *lines, ""]))
        answer = onward_json("history", str(path), "--by", "night", "--metric", "time_s")
    found: Changes = [[] for _ in history]
    for change in answer["changes"]:
        found[int(change["key"]["name"][1:])].append(change["position"])
    return found


def with_onward(histories: Iterable[History]) -> list[Changes]:
    return [changes_by_onward(history) for history in histories]


def with_otava(histories: Iterable[History]) -> list[Changes]:
    command = [str(ROOT / "build/otava/bin/python"), str(ROOT / "bench/with_otava.py")]
    found: list[Changes] = json.loads(
        subprocess.check_output(command, input=json.dumps([*histories]).encode())
    )
    return found


def percent_with_an_alarm(detect: Detector, seeds: list[str], noise: str, runs: int) -> float:
    found = detect(make_history(seed, noise, runs, 0) for seed in seeds)
    return 100 * statistics.fmean(any(changes) for changes in found)


def percent_placed(detect: Detector, seeds: list[str], noise: str, runs: int) -> float:
    found = detect(make_history(seed, noise, runs, 3) for seed in seeds[:STEP_HISTORIES])
    return 100 * statistics.fmean(
        any(abs(position - (runs - STEP_RUNS)) <= 1 for position in positions)
        for changes in found
        for positions in changes
    )


def measure_rates(options: argparse.Namespace) -> list[Figure]:
    """Prints each figure as it comes. Otava is slow, so it gets only the first of the same histories."""
    seeds = [f"{options.seed} {number}" for number in range(options.histories)]
    few = seeds[: options.otava_histories]
    figures = []
    for noise in NOISES:
        for runs in options.runs:
            alarms, peer_alarms = (
                percent_with_an_alarm(*case, noise, runs)
                for case in [(with_onward, seeds), (with_otava, few)]
            )
            placed, peer_placed = (
                percent_placed(*case, noise, runs) for case in [(with_onward, seeds), (with_otava, few)]
            )
            figures += [
                Figure(f"False alarms, {noise}, {runs} runs", alarms, 5, "%", f"Otava: {peer_alarms:.3g}%."),
                Figure(
                    f"Steps placed, {noise}, {runs} runs",
                    placed,
                    90,
                    "%",
                    f"Otava: {peer_placed:.3g}%.",
                    is_floor=True,
                ),
            ]
            report(figures[-2:])
    return figures


def time_history(name: str, folder: Path, sources: list[str], detail: str = "") -> Figure:
    def cpu_of_children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [ONWARD, "history", *sources, "--metric", "time_s", "--format", "json"]
    start = cpu_of_children()
    seconds = [timed(command, folder) for _ in range(3)]
    cpu = (cpu_of_children() - start) / len(seconds)
    median = statistics.median(seconds)
    return Figure(f"1,000 cells over 365 {name}", median, 5, " s", f"CPU: {cpu:.3g} s. {detail}")


def measure_times(seed: str) -> list[Figure]:
    history = make_history(seed, "normal", 365, 3, cells=1000)
    start = time.perf_counter()
    with_otava([history])
    otava_seconds = time.perf_counter() - start
    with scratch_folder() as name:
        folder = Path(name)
        files = [f"night-{run}.csv" for run in range(365)]
        for run, file in enumerate(files):
            lines = [f"c{cell},{values[run]:.6g}" for cell, values in enumerate(history)]
            (folder / file).write_text("\n".join(["name,time_s", *lines, ""]))
        from_files = time_history(
            "files",
            folder,
            files,
            f"Otava's detector alone: {otava_seconds:.3g} s.",
        )

        # A year of real runs would take long, so seven are copied in turn, with hard links.
        script = """echo '{"time_s": 1.0'$$'}' >> "$ONWARD_METRICS\""""
        for day in range(7):
            run_spec(
                folder,
                {"command": script, "matrix": {"cell": list(range(1000))}},
                "-q",
                "-j2",
                name=f"day-{day}",
            )
        runs = [f"runs/night-{run}" for run in range(365)]
        for run, path in enumerate(runs):
            subprocess.run(["cp", "-al", f"runs/day-{run % 7}", path], cwd=folder, check=True)
        figures = [from_files, time_history("run folders", folder, [*runs, "--keep-order"])]
    report(figures)
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="held-out", help="use another one while you tune the detector")
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--otava-histories", type=int, default=20)
    parser.add_argument("--runs", type=int, nargs="+", default=[30, 100, 365])
    parser.add_argument("--only", choices=["rates", "times"])
    options = parser.parse_args()
    subprocess.run(["bash", "-ec", INSTALL], cwd=ROOT, check=True)
    figures = measure_rates(options) if options.only != "times" else []
    figures += measure_times(options.seed) if options.only != "rates" else []
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
