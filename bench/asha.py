#!/usr/bin/env python3
"""Runs the search of examples/digits with and without ASHA. The python on the PATH needs PyTorch and scikit-learn."""

import argparse
import sys
from pathlib import Path

from harness import ONWARD, ROOT, Figure, onward_json, report, scratch_folder, timed


def search(*flags: str) -> tuple[float, int]:
    """Runs the search, and returns the best accuracy and the total steps of all trials."""
    with scratch_folder() as name:
        run = f"{name}/run"
        timed(
            [ONWARD, "run", str(ROOT / "examples" / "digits" / "asha.yaml"), "--dir", run, *flags], Path(name)
        )
        (total,) = onward_json("sql", run, "select sum(end_step) as steps from attempts")
        return onward_json("best", run)["metrics"]["accuracy"], total["steps"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=32)
    size = ["--set", f"search.trials={parser.parse_args().trials}"]
    accuracy, steps = search(*size)
    full_accuracy, full_steps = search(*size, "--set", "asha=null")
    return report(
        [
            Figure(
                "Accuracy lost",
                100 * (full_accuracy - accuracy),
                1,
                " points",
                f"{accuracy:.2%} against {full_accuracy:.2%}.",
            ),
            Figure(
                "Share of the full search's steps",
                100 * steps / full_steps,
                35,
                "%",
                f"{steps:,} of {full_steps:,}.",
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
