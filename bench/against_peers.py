#!/usr/bin/env python3
"""Installs other runners and compares Onward with them. It takes half an hour, mostly for `million`."""

import argparse
import os
import sys

import peers
from harness import report

MEASURES = [
    "throughput",
    "first_trial",
    "resume",
    "resume_million",
    "wall_time",
    "idle",
    "recovery",
    "decisions",
    "million",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if sys.executable != peers.PYTHON:
        peers.install()
        os.execv(peers.PYTHON, [peers.PYTHON, *sys.argv])

    # These modules import packages that only the peers' virtual environment has.
    import overhead
    import recovery
    import scale

    measures = vars(overhead) | vars(recovery) | vars(scale)
    return max(report(measures[name](options.rounds)) for name in options.only)


if __name__ == "__main__":
    sys.exit(main())
