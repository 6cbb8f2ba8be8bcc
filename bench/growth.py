#!/usr/bin/env python3
"""Grows each dimension of the input tenfold, and prints how much more CPU time and peak memory that costs."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import ONWARD, run_spec, scratch_folder

MAX_RATIO = 13

# This trial saves a checkpoint at every step, so that every step can be a round of population-based training.
MEMBER = """
step=$ONWARD_START_STEP
while [ $step -lt $ONWARD_STOP_STEP ]; do
  step=$((step + 1))
  echo $step > "$ONWARD_CHECKPOINT_DIR/$step"
  echo '{"step": '$step', "loss": {{lr}}, "checkpoint": "'$step'"}' >> "$ONWARD_METRICS"
done
"""


def write_spec(folder: Path, **spec: object) -> None:
    (folder / "spec.json").write_text(json.dumps({"command": "true", **spec}))


def write_table(folder: Path, rows: Iterable[Iterable[object]]) -> None:
    (folder / "t.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def run_reporting(folder: Path, lines: list[dict[str, object]], **keys: object) -> None:
    """Runs four trials that each report the given lines of metrics."""
    (folder / "lines").write_text("".join(json.dumps(line) + "\n" for line in lines))
    spec = {"command": 'cp lines "$ONWARD_METRICS"', "matrix": {"x": [1, 2]}, "repeat": 2, **keys}
    run_spec(folder, spec, "-q")


def pbt_rounds(folder: Path, size: int) -> None:
    spec = {
        "command": MEMBER,
        "matrix": {"lr": [0.1, 0.2, 0.3, 0.4]},
        "steps": size,
        "objective": {"metric": "loss", "goal": "min"},
        "pbt": {"interval": 1, "mutate": {"lr": {"uniform": [0.01, 1]}}},
    }
    run_spec(folder, spec, "-q", "-j4")


def trials(folder: Path, size: int) -> None:
    run_spec(
        folder,
        {"command": "true", "matrix": {"x": list(range(size // 4)), "y": [1, 2]}, "repeat": 2},
        "-q",
        "-j2",
    )


def metric_lines(folder: Path, size: int) -> None:
    run_reporting(folder, [{"step": step, "loss": 1 / (step + 1)} for step in range(size)])


def metric_names(folder: Path, size: int) -> None:
    run_reporting(folder, [{f"m{i}": i + 0.5 for i in range(size)}])


def metric_lists(folder: Path, size: int) -> None:
    run_reporting(folder, [{f"m{i}": [i, i + 0.5] for i in range(size)}])


def metric_rules(folder: Path, size: int) -> None:
    rules = {f"m{i}": {"reduce": "max", "goal": "min"} for i in range(size)}
    run_reporting(folder, [dict.fromkeys(rules, 1.5)], metrics=rules)


def derived_metrics(folder: Path, size: int) -> None:
    run_reporting(folder, [{"m": 1.5}], derive={f"d{i}": f"m + {i}" for i in range(size)})


def parameters(folder: Path, size: int) -> None:
    names = [f"p{i}" for i in range(size)]
    write_table(folder, [[*names], *([row * size + i for i in range(size)] for row in range(100))])
    run_spec(folder, {"command": "true {{args}}", "table": "t.csv", "matrix": {"y": [1, 2]}}, "-q", "-j2")


def included_parameters(folder: Path, size: int) -> None:
    constants = {f"p{i}": i for i in range(size)}
    write_spec(folder, params=constants, include=[constants | {"x": x} for x in range(100)])


def computed_parameters(folder: Path, size: int) -> None:
    computed = {f"p{i}": f"p{i + 1} + 1" for i in range(size)}
    write_spec(folder, matrix={f"p{size}": list(range(50))}, computed=computed)


def exclusions(folder: Path, size: int) -> None:
    exclude = [{"x": x, "y": 1} for x in range(size)]
    write_spec(folder, matrix={"x": list(range(size)), "y": [1, 2]}, exclude=exclude)


def inclusions(folder: Path, size: int) -> None:
    write_spec(folder, command="true {{x}}", include=[{"x": x} for x in range(size)])


def scenarios_and_axis(folder: Path, size: int) -> None:
    write_spec(folder, matrix={"x": list(range(5000))}, scenarios={f"s{i}": {} for i in range(size)})


def table_rows(folder: Path, size: int) -> None:
    write_table(folder, [["size", "kind", "time_s"], *([i // 2, "ab"[i % 2], i + 0.5] for i in range(size))])
    write_spec(folder, table="t.csv")


def table_columns(folder: Path, size: int) -> None:
    write_table(
        folder, [["kind", *(f"m{i}_s" for i in range(size))], *([kind, *[1.5] * size] for kind in "ab")]
    )
    write_spec(folder, table="t.csv")


def json_keys(folder: Path, size: int) -> None:
    lines = [{"kind": kind} | {f"m{i}_s": 1.5 for i in range(size)} for kind in "abcd"]
    (folder / "t.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def failed_rows(folder: Path, size: int) -> None:
    header = ["size", "batch", "time_s"]
    write_table(folder, [header, *([i, i % 2 + 1, 1.5] for i in range(size))])
    (folder / "t.csv").rename(folder / "old.csv")
    write_table(folder, [header, *([i, "", ""] if i % 2 else [i, 1, 1.5] for i in range(size))])


def variants(folder: Path, size: int) -> None:
    write_table(folder, [["kind", "time_s"], *([f"k{i}", i + 0.5] for i in range(size))])


@dataclass
class Dimension:
    """One way in which input grows. `make` writes an input of a given size, and `commands` run on it."""

    make: Callable[[Path, int], None]
    size: int  # the smaller of the two sizes
    commands: list[str]
    exit_code: int = 0


RUN = [
    "results runs/spec",
    "results runs/spec --format csv",
    "summary runs/spec",
    "summary runs/spec --format json",
]
PLAN = ["plan spec.json"]
DIMENSIONS = {
    "PBT rounds": Dimension(pbt_rounds, 200, ["results runs/spec"]),
    "trials": Dimension(trials, 2000, [*RUN, *PLAN, "compare runs/spec runs/spec"]),
    "lines of metrics": Dimension(
        metric_lines, 20_000, ["results runs/spec", "sql runs/spec SELECT(1)FROM(metrics)LIMIT(1)"]
    ),
    "metric names": Dimension(
        metric_names, 1000, [*RUN, "results runs/spec --where m1>0", "metrics runs/spec TRIAL"]
    ),
    "lists of samples": Dimension(
        metric_lists, 1000, ["summary runs/spec", "summary runs/spec --where repeat=0"]
    ),
    "entries of metrics": Dimension(metric_rules, 1000, ["summary runs/spec", "compare runs/spec runs/spec"]),
    "entries of derive": Dimension(derived_metrics, 1000, ["results runs/spec"]),
    "parameters": Dimension(
        parameters, 99, [*RUN, "plan spec.json --dir new", "compare runs/spec runs/spec"]
    ),
    "parameters of include": Dimension(included_parameters, 99, PLAN),
    "computed parameters": Dimension(computed_parameters, 99, PLAN),
    "entries of exclude": Dimension(exclusions, 1000, PLAN),
    "entries of include": Dimension(inclusions, 5000, PLAN),
    "scenarios over an axis of 5,000": Dimension(scenarios_and_axis, 100, PLAN),
    "rows of a table": Dimension(
        table_rows, 10_000, [*PLAN, "summary t.csv", "speedup t.csv --metric time_s --by kind --baseline a"]
    ),
    "columns of a table": Dimension(table_columns, 1000, ["results t.csv", "summary t.csv"]),
    "columns of a refused table": Dimension(table_columns, 5000, PLAN, exit_code=2),
    "keys of JSON lines": Dimension(json_keys, 999, ["summary t.jsonl"]),
    "failed rows": Dimension(failed_rows, 500, ["compare old.csv t.csv --metric time_s"], exit_code=1),
    "variants": Dimension(variants, 500, ["speedup t.csv --metric time_s --by kind --baseline k0"]),
}


@dataclass
class Cost:
    cpu_s: float
    peak_mib: float


def measure(command: str, folder: Path, exit_code: int, rounds: int) -> Cost:
    """Returns the lowest cost of several rounds, since other work on the machine can only add to a cost."""
    words = command.split()
    if "TRIAL" in words:
        first_row = subprocess.check_output([ONWARD, "results", words[1], "--format", "jsonl"], cwd=folder)
        words[words.index("TRIAL")] = json.loads(first_row.splitlines()[0])["trial"]
    costs = []
    for _ in range(rounds):
        # A child's peak memory starts at its parent's, so GNU time, which is small, measures it.
        timed = ["time", "--quiet", "--format=%M", "--output=peak", ONWARD, *words]
        with open(folder / "errors", "wb") as errors:
            process = subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            sys.exit(f"onward {command} exited with {process.returncode}: {(folder / 'errors').read_text()}")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, int((folder / "peak").read_text()) / 1024))
    return Cost(min(cost.cpu_s for cost in costs), min(cost.peak_mib for cost in costs))


def costs_at(dimension: Dimension, size: int, rounds: int) -> list[Cost]:
    with scratch_folder() as name:
        dimension.make(Path(name), size)
        return [measure(command, Path(name), dimension.exit_code, rounds) for command in dimension.commands]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="words from the names of the dimensions to grow (default: all)"
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    missed = 0
    for name, dimension in DIMENSIONS.items():
        if options.only and not any(word in name for word in options.only):
            continue
        print(f"{name}, from {dimension.size:,} to {10 * dimension.size:,}:", flush=True)
        small, large = (costs_at(dimension, factor * dimension.size, options.rounds) for factor in (1, 10))
        for command, before, after in zip(dimension.commands, small, large, strict=True):
            cpu, memory = after.cpu_s / before.cpu_s, after.peak_mib / before.peak_mib
            is_met = max(cpu, memory) <= MAX_RATIO
            missed += not is_met
            print(
                f"  {command:<54} CPU {cpu:5.1f} times, to {after.cpu_s:5.2f} s;"
                f" memory {memory:4.1f} times, to {after.peak_mib:4.0f} MiB{'' if is_met else '  MISSED'}",
                flush=True,
            )
    print(f"The target is at most {MAX_RATIO} times: {f'{missed} MISSED' if missed else 'met'}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
