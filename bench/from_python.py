#!/usr/bin/env python3
"""Measures `onward.run(function=...)` and `results()` against Optuna. It installs the peers of against_peers.py."""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import peers
from harness import ONWARD, ROOT, Figure, medians, report, scratch_folder, timed

# Each script prints the seconds that it has measured.
FIRST_RESULT = """
import time, onward
start = time.time()
run = onward.run({"params": {"x": 1}}, function=lambda params: params["x"], dir="run", quiet=True)
print(time.time() - start)
assert run.status()["counts"] == {"ok": 1}
"""

NO_OPS = """
import sys, time, onward
trials = int(sys.argv[1])
space = {"x": {"uniform": [0, 1]}}
spec = {"search": {"method": "random", "trials": trials, "space": space}, "objective": {"metric": "value", "goal": "min"}}
start = time.time()
run = onward.run(spec, function=lambda params: params["x"], dir="run", parallel=2, quiet=True)
print(time.time() - start)
assert run.status()["counts"] == {"ok": trials}
"""

FRAME = """
import time, onward, pandas
start = time.time()
frame = onward.load("run").results()
print(time.time() - start)
assert frame.value.count() == 100_000
"""


def seconds_of(arguments: list[str], folder: Path) -> float:
    path = f"{Path(ONWARD).parent}:{os.environ['PATH']}"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python"), "PATH": path}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [peers.PYTHON, *arguments]
    return float(subprocess.check_output(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))


def optuna(*arguments: str) -> list[str]:
    return [str(peers.HERE / "with_optuna.py"), *arguments]


def start_up(rounds: int) -> list[Figure]:
    imports = "import time; start = time.time(); import onward; print(time.time() - start)"
    took = medians(
        {"run": partial(seconds_of, ["-c", FIRST_RESULT]), "import": partial(seconds_of, ["-c", imports])},
        3 * rounds,
    )
    return [
        Figure("onward.run of one trial, until it returns", took["run"], 0.5, " s"),
        Figure("import onward", took["import"] * 1000, 20, " ms"),
    ]


def no_ops(rounds: int) -> list[Figure]:
    took = medians(
        {
            "Onward": partial(seconds_of, ["-c", NO_OPS, "10000"]),
            "Optuna": partial(timed, [peers.PYTHON, *optuna("nothing", "10000")]),
        },
        rounds,
    )
    detail = f"Onward {took['Onward']:.1f} s, Optuna {took['Optuna']:.1f} s."
    return [
        Figure("10,000 no-op function trials", took["Optuna"] / took["Onward"], 5, "x", detail, is_floor=True)
    ]


def frame(rounds: int) -> list[Figure]:
    with scratch_folder() as name:
        filled = Path(name)
        seconds_of(["-c", NO_OPS, "100000"], filled)
        timed([peers.PYTHON, *optuna("fill", "100000")], filled)
        took = medians(
            {
                "Onward": lambda _: seconds_of(["-c", FRAME], filled),
                "Optuna": lambda _: seconds_of(optuna("frame"), filled),
            },
            rounds,
        )
    detail = (
        f"Onward {took['Onward']:.2f} s from the disk, Optuna {took['Optuna']:.2f} s from a loaded study."
    )
    return [
        Figure("results() of 100,000 trials", took["Optuna"] / took["Onward"], 1, "x", detail, is_floor=True)
    ]


def main() -> int:
    measures = {measure.__name__: measure for measure in (start_up, no_ops, frame)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    peers.install()
    return max(report(measures[name](options.rounds)) for name in options.only)


if __name__ == "__main__":
    sys.exit(main())
