#!/usr/bin/env python3
"""Times no-op trials in Slurm jobs against the same as a job array. It starts a Slurm of its own, as root."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, Figure, medians, report, results, run_spec, timed

SLOTS = 8  # the number of CPUs in the cluster that scripts/slurm-local starts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()

    def onward(folder: Path) -> float:
        spec = {"command": ["/bin/true"], "repeat": options.trials, "slurm": {"max_jobs": SLOTS}}
        seconds = run_spec(folder, spec, "--backend", "slurm")
        if [row["status"] for row in results(folder)] != ["ok"] * options.trials:
            sys.exit("not every trial ended ok")
        return seconds

    def array(folder: Path) -> float:
        start = time.perf_counter()
        timed(["sbatch", f"--array=1-{options.trials}", "--output=/dev/null", "--wrap=/bin/true"], folder)
        while subprocess.check_output(["squeue", "--noheader"]):
            time.sleep(0.5)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory(prefix="onward-slurm-") as cluster:
        os.environ["SLURM_CONF"] = f"{cluster}/slurm.conf"
        subprocess.run([ROOT / "scripts" / "slurm-local", "start", cluster], check=True)
        try:
            took = medians({"onward": onward, "array": array}, options.rounds)
        finally:
            subprocess.run([ROOT / "scripts" / "slurm-local", "stop", cluster], check=True)
    times = f"Onward {took['onward']:.2f} s, the array {took['array']:.1f} s."
    name = f"{options.trials:,} no-op trials against a job array"
    return report([Figure(name, took["onward"] / took["array"], 0.1, "x", times)])


if __name__ == "__main__":
    sys.exit(main())
