#!/usr/bin/env python3
"""Times reading a large run: many trials, and many lines of metrics. Onward keeps no cache."""

import argparse
import json
import sys
from pathlib import Path

from harness import ONWARD, Contender, Figure, medians, report, run_spec, scratch_folder, timed

# The baseline only parses the same files, which is the least that a user's own script would do.
PYTHON_READER = """
import glob, json, sys
for path in glob.glob(sys.argv[1] + "/journal/*") + glob.glob(sys.argv[1] + "/trials/*/*.metrics.jsonl"):
    for line in open(path):
        json.loads(line)
"""


def make_run(folder: Path, name: str, spec: dict[str, object]) -> str:
    run_spec(folder, spec, "-q", "-j2", name=name)
    return str(folder / "runs" / name)


def time_commands(run: str, commands: list[str], rounds: int) -> dict[str, float]:
    def contender(command: list[str]) -> Contender:
        return lambda folder: timed(command, folder)

    contenders = {command: contender([ONWARD, *command.split(), run]) for command in commands}
    return medians({**contenders, "python": contender([sys.executable, "-c", PYTHON_READER, run])}, rounds)


def against_python(seconds: float, took: dict[str, float]) -> str:
    return f"{seconds / took['python']:.2f} times what Python takes to parse the same files."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    parser.add_argument("--lines", type=int, default=3_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    with scratch_folder() as name:
        folder = Path(name)
        script = """echo '{"loss": 0.{{i}}1, "items_per_s": 1{{repeat}}.5}' >> "$ONWARD_METRICS\""""
        wide = {
            "command": ["sh", "-c", script],
            "matrix": {"i": list(range(options.trials // 5))},
            "repeat": 5,
        }
        commands = ["results", "results --format json", "summary", "summary --format json"]
        took = time_commands(make_run(folder, "wide", wide), commands, options.rounds)
        figures = [
            Figure(f"{c} on {options.trials:,} trials", took[c], 2, " s", against_python(took[c], took))
            for c in commands
        ]

        with open(folder / "lines", "w") as lines:
            for step in range(options.lines):
                print(json.dumps({"step": step, "loss": 1 / (step + 3), "lr": 3e-4}), file=lines)
        took = time_commands(
            make_run(folder, "long", {"command": 'cp lines "$ONWARD_METRICS"'}), ["results"], options.rounds
        )
        per_million = took["results"] / options.lines * 1e6
        figures.append(
            Figure("A million lines of metrics", per_million, 1, " s", against_python(took["results"], took))
        )
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
