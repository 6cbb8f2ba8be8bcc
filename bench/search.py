#!/usr/bin/env python3
"""Compares Onward's samplers with Optuna's, and checks `importance`. It installs what it needs in build/search."""

import argparse
import os
import subprocess
import sys

from harness import ROOT

INSTALL = """
    source scripts/common.sh
    need_torch
    scripts/build suggestion_time >/dev/null
    [[ -x build/search/bin/pip ]] || build/torch/bin/python -m venv --system-site-packages build/search
    build/search/bin/pip install --quiet --disable-pip-version-check -r bench/requirements-search.txt
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--seeds", type=int, default=15)
    measures = ["ranks", "suggestion_times", "importance"]
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    subprocess.run(["bash", "-c", INSTALL], cwd=ROOT, check=True)
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(ROOT / "python"),
        "PATH": f"{ROOT / 'build'}:{os.environ['PATH']}",
    }
    command = [str(ROOT / "build/search/bin/python"), str(ROOT / "bench/search_measures.py")]
    return subprocess.call([*command, options.half, str(options.seeds), *options.only], env=environment)


if __name__ == "__main__":
    sys.exit(main())
