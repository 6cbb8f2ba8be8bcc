#!/usr/bin/env python3
"""Measures `preload`, `reuse` and `pytest` against cold starts and against one process.

It needs the PyTorch that `scripts/test --all` installs, and `reuse` installs the peers of against_peers.py.
"""

import argparse
import itertools
import json
import shutil
import statistics
import sys
from functools import partial
from pathlib import Path

import peers
from harness import ROOT, Figure, medians, report, results, run_spec, timed

TORCH_PYTHON = str(ROOT / "build" / "torch" / "bin" / "python")

SMALL_SCRIPT = """
import torch

model = torch.nn.Linear(16, 1)
model(torch.randn(8, 16)).sum().backward()
print(model.weight.grad.norm().item())
"""

SUITE = """
import pytest
import torch

torch.set_num_threads(1)

@pytest.mark.parametrize("m, n, k", {sizes})
def test_matmul(benchmark, m, n, k):
    benchmark.pedantic(torch.matmul, (torch.randn(m, k), torch.randn(k, n)), rounds=10, warmup_rounds=1)
"""

NO_OP_SCRIPT = """
import onward

for trial in onward.trials():
    onward.report(value=trial.params["i"])
"""


def ended_attempts(folder: Path) -> list[dict[str, int]]:
    lines = [line for path in folder.rglob("journal/*.jsonl") for line in path.read_text().splitlines()]
    return [record for record in map(json.loads, lines) if record["type"] == "ended"]


def check_all_ok(folder: Path, count: int, is_warm: bool) -> None:
    if [(row["status"], row["started_warm"]) for row in results(folder)] != [("ok", is_warm)] * count:
        sys.exit(f"not all of {count} trials ended ok, or they started otherwise than was asked")


def preload(rounds: int) -> list[Figure]:
    def between_trials(trials: int, keys: dict[str, str], folder: Path) -> float:
        """Returns the time from one trial's start to the next, so the one import of `preload` is left out."""
        (folder / "small.py").write_text(SMALL_SCRIPT)
        run_spec(folder, {"command": [TORCH_PYTHON, "small.py"], "repeat": trials, **keys})
        check_all_ok(folder, trials, bool(keys))
        starts = [attempt["started_at_us"] / 1e6 for attempt in ended_attempts(folder)]
        return (starts[-1] - starts[1]) / (trials - 2)

    took = medians(
        {"cold": partial(between_trials, 5, {}), "warm": partial(between_trials, 60, {"preload": "auto"})},
        rounds,
    )
    detail = f"{took['cold'] * 1000:.0f} ms a trial cold, and {took['warm'] * 1000:.0f} ms warm."
    return [
        Figure(
            "A small torch script with preload", took["cold"] / took["warm"], 40, "x", detail, is_floor=True
        )
    ]


def pbt_turn(rounds: int) -> list[Figure]:
    def start_up(keys: dict[str, str], folder: Path) -> float:
        shutil.copy(ROOT / "examples" / "huggingface" / "train.py", folder)
        spec = {
            "command": [TORCH_PYTHON, "train.py", "--learning_rate", "{{lr}}", "--logging_steps", "1"],
            "trainer": "huggingface",
            "steps": 6,
            "matrix": {"lr": [1e-5, 1e-4]},
            "objective": {"metric": "eval_accuracy", "goal": "max"},
            "pbt": {"interval": 2, "mutate": {"lr": {"log_uniform": [1e-5, 1e-3]}}},
        }
        run_spec(folder, spec | keys)
        check_all_ok(folder, 2, bool(keys))
        return statistics.median(
            attempt["start_up_us"] / 1e6 for attempt in ended_attempts(folder) if "start_up_us" in attempt
        )

    took = medians({"cold": partial(start_up, {}), "warm": partial(start_up, {"preload": "auto"})}, rounds)
    detail = f"{took['cold']:.2f} s cold, and {took['warm']:.2f} s warm."
    return [
        Figure(
            "A PBT turn, from launch to first step",
            took["cold"] / took["warm"],
            8,
            "x",
            detail,
            is_floor=True,
        )
    ]


def suite(rounds: int) -> list[Figure]:
    sizes = list(itertools.product(range(16, 336, 16), range(16, 176, 16), range(16, 176, 16)))

    def run(is_onward: bool, folder: Path) -> float:
        (folder / "test_matmul.py").write_text(SUITE.format(sizes=sizes))
        (folder / "pytest.ini").touch()
        if not is_onward:
            return timed([TORCH_PYTHON, "-m", "pytest", "-q"], folder)
        seconds = run_spec(folder, {"pytest": ["test_matmul.py"], "python": TORCH_PYTHON}, "-j1")
        check_all_ok(folder, len(sizes), True)
        return seconds

    took = medians({"onward": partial(run, True), "pytest": partial(run, False)}, rounds)
    detail = f"Onward {took['onward']:.1f} s, pytest {took['pytest']:.1f} s."
    return [
        Figure(f"{len(sizes):,} pytest-benchmark cases", took["onward"] / took["pytest"], 1.5, "x", detail)
    ]


def reuse(rounds: int) -> list[Figure]:
    peers.install()

    def onward(folder: Path, trials: int = 20_000) -> float:
        (folder / "no_op.py").write_text(NO_OP_SCRIPT)
        spec = {"command": [peers.PYTHON, "no_op.py"], "reuse": True, "matrix": {"i": list(range(trials))}}
        seconds = run_spec(folder, spec, "-j2")
        check_all_ok(folder, trials, True)
        return seconds / trials

    def peer(command: list[str], trials: int, folder: Path) -> float:
        return timed([*command, str(trials)], folder) / trials

    took = medians(
        {
            "Onward": onward,
            "Optuna": partial(peer, [peers.PYTHON, str(peers.HERE / "with_optuna.py"), "nothing"], 2000),
            "Ray Tune": lambda folder: timed(peers.ray_tune([[]] * 100, folder), folder) / 100,
        },
        rounds,
    )
    rates = (
        "Trials a second: " + ", ".join(f"{name} {1 / seconds:,.0f}" for name, seconds in took.items()) + "."
    )
    return [
        Figure(
            "No-op trials with reuse, against Optuna",
            took["Optuna"] / took["Onward"],
            10,
            "x",
            rates,
            is_floor=True,
        ),
        Figure("The same, against Ray Tune", took["Ray Tune"] / took["Onward"], 1, "x", is_floor=True),
    ]


def main() -> int:
    measures = {measure.__name__: measure for measure in (preload, pbt_turn, suite, reuse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    return max(report(measures[name](options.rounds)) for name in options.only)


if __name__ == "__main__":
    sys.exit(main())
