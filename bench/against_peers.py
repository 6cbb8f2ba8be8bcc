#!/usr/bin/env python3
"""Installs Onward's peers, and measures them beside it. It takes about half an hour, most of it for `million`."""

import argparse
import os
import sys

import peers
from harness import report

MEASURES = ["throughput", "first_trial", "resume", "wall_time", "idle", "recovery", "decisions", "million"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if sys.executable != peers.PYTHON:
        peers.install()
        os.execv(peers.PYTHON, [peers.PYTHON, *sys.argv])

    # These need what has just been installed.
    import overhead
    import recovery
    import scale

    measures = vars(overhead) | vars(recovery) | vars(scale)
    return max(report(measures[name](options.rounds)) for name in options.only)


if __name__ == "__main__":
    sys.exit(main())
