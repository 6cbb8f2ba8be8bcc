#!/usr/bin/env python3
"""Times no-op trials against xargs, with the journal and log capture on, and checks their reported memory."""

import argparse
import json
import sys
from pathlib import Path

from harness import ONWARD, Figure, medians, report, results, timed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    numbers = list(range(options.trials))
    peaks: list[int] = []

    def onward(folder: Path) -> float:
        spec = {"command": ["/bin/true", "{{i}}"], "matrix": {"i": numbers}}
        (folder / "noop.json").write_text(json.dumps(spec))
        seconds = timed([ONWARD, "run", "noop.json", "-j2"], folder)
        rows = results(folder / "noop.json")
        if [row["status"] for row in rows] != ["ok"] * options.trials:
            sys.exit("not every trial ended ok")
        peaks.append(max(row["metrics"]["max_rss_bytes"] for row in rows))
        return seconds

    def xargs(folder: Path) -> float:
        return timed(["xargs", "-P2", "-n1", "/bin/true"], folder, "\n".join(map(str, numbers)).encode())

    took = medians({"onward": onward, "xargs": xargs}, options.rounds)
    times = f"Onward {took['onward']:.2f} s, xargs {took['xargs']:.2f} s; medians of {options.rounds} rounds."
    return report(
        [
            Figure(
                f"{options.trials:,} no-op trials against xargs",
                took["onward"] / took["xargs"],
                1.5,
                "x",
                times,
            ),
            Figure("Highest peak memory reported for /bin/true", max(peaks) / 2**20, 5, " MiB"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
