"""Measures what Onward adds to trials that do nothing, with the journal and log capture on."""

import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import peers
import psutil
from harness import (
    ONWARD,
    ROOT,
    Contender,
    Figure,
    cpu_seconds,
    medians,
    results,
    run_spec,
    scratch_folder,
    timed,
)

TRIALS = 10_000


def throughput(rounds: int) -> list[Figure]:
    peaks: list[int] = []
    inodes: list[int] = []

    def onward(folder: Path) -> float:
        seconds = run_spec(
            folder, {"command": ["/bin/true", "{{i}}"], "matrix": {"i": list(range(TRIALS))}}, "-j2"
        )
        rows = results(folder)
        if [row["status"] for row in rows] != ["ok"] * TRIALS:
            sys.exit("not every trial ended ok")
        peaks.append(max(row["metrics"]["max_rss_bytes"] for row in rows))
        inodes.append(len(list((folder / "runs").rglob("*"))))
        return seconds / TRIALS

    def per_trial(trials: int, command: list[str], folder: Path) -> float:
        return timed(command, folder, "\n".join(map(str, range(trials))).encode()) / trials

    # The slow runners get fewer trials. Every runner's time includes its start-up.
    contenders: dict[str, Contender] = {
        "Onward": onward,
        "posix_spawn": partial(per_trial, TRIALS, [str(ROOT / "build" / "spawn_floor"), str(TRIALS)]),
        "xargs": partial(per_trial, TRIALS, ["xargs", "-P2", "-n1", "/bin/true"]),
        "GNU parallel": partial(per_trial, 2000, ["parallel", "-j2", "--joblog", "joblog", "/bin/true"]),
        "Optuna": lambda folder: per_trial(2000, peers.optuna([["/bin/true"]] * 2000, folder), folder),
        "Ray Tune": lambda folder: per_trial(100, peers.ray_tune([["/bin/true"]] * 100, folder), folder),
        "HyperQueue": partial(per_trial, TRIALS, peers.hyperqueue(TRIALS)),
    }
    took = medians(contenders, rounds)
    rates = ", ".join(f"{name} {1 / seconds:,.0f}" for name, seconds in took.items())
    return [
        Figure(
            "No-op trials, time against xargs",
            took["Onward"] / took["xargs"],
            1,
            "x",
            f"Trials a second: {rates}.",
        ),
        Figure(
            "No-op trials, speed against GNU parallel",
            took["GNU parallel"] / took["Onward"],
            7,
            "x",
            is_floor=True,
        ),
        Figure("Inodes for each silent trial", max(inodes) / TRIALS, 1, ""),
        Figure("Highest peak memory reported for /bin/true", max(peaks) / 2**20, 5, " MiB"),
    ]


def wall_time(rounds: int) -> list[Figure]:
    def onward(folder: Path) -> float:
        run_spec(folder, {"command": ["sleep", "0.05"], "repeat": 30})
        return float(statistics.median(row["metrics"]["wall_s"] for row in results(folder)))

    def hyperfine(folder: Path) -> float:
        timed(["hyperfine", "-N", "--runs=30", "--export-json=times.json", "sleep 0.05"], folder)
        return float(json.loads((folder / "times.json").read_text())["results"][0]["median"])

    took = medians({"onward": onward, "hyperfine": hyperfine}, rounds)
    detail = f"Onward {took['onward'] * 1000:.2f} ms, hyperfine {took['hyperfine'] * 1000:.2f} ms."
    difference = abs(took["onward"] - took["hyperfine"]) * 1000
    return [Figure("Wall time of sleep 0.05, difference from hyperfine's", difference, 0.3, " ms", detail)]


def idle(_rounds: int) -> list[Figure]:
    with scratch_folder() as folder:
        command = [ONWARD, "run", "-q", "-j64", "--set", "repeat=64", "--", "sleep", "1000"]
        run = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            time.sleep(5)
            workers = run.children()
            pids = [process.pid for process in (run, *workers)]
            before, start = cpu_seconds(*pids), time.perf_counter()
            time.sleep(15)
            share = (cpu_seconds(*pids) - before) / (time.perf_counter() - start)
            pss = statistics.mean(worker.memory_full_info().pss for worker in workers)
        finally:
            run.terminate()
            run.wait()
    return [
        Figure(f"Idle, with {len(workers)} sleeping trials", 100 * share, 2, "% of a core"),
        Figure("PSS of an idle worker", pss / 2**20, 3, " MiB"),
    ]


def decisions(rounds: int) -> list[Figure]:
    rate = statistics.median(
        float(subprocess.check_output([ROOT / "build" / "decisions"])) for _ in range(rounds)
    )
    return [
        Figure(
            "The scheduler with 10,000 workers",
            rate / 1000,
            100,
            " thousand decisions a second",
            is_floor=True,
        )
    ]
