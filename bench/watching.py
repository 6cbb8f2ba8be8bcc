#!/usr/bin/env python3
"""Measures what it costs to watch a trial: sampling its processes, and saving a great deal of output."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from harness import ONWARD, Figure, cpu_seconds, medians, report, results, run_spec, scratch_folder, timed

# This command prints 1 GiB of lines like those of a training script.
PRINTER = "head -c 1073741824 <(yes 'step 1200 | loss 1.9321 | lr 3.0e-04 | 41.2 it/s')"


def sampling_share(seconds: float) -> Figure:
    """Measures a worker's CPU use while it samples five sleeping processes at the default interval."""
    with scratch_folder() as name:
        folder = Path(name)
        command = "for i in 1 2 3 4; do sleep 1000 & done; echo $PPID > pid; mv pid worker; wait"
        (folder / "idle.json").write_text(json.dumps({"command": command}))
        with subprocess.Popen(
            [ONWARD, "run", "idle.json", "-q"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as run:
            try:
                while not list(folder.rglob("*.telemetry.jsonl")):
                    if run.poll() is not None:
                        sys.exit(f"onward run exited with {run.returncode}")
                    time.sleep(0.1)
                worker = int((folder / "worker").read_text())
                before, start = cpu_seconds(worker), time.perf_counter()
                time.sleep(seconds)
                share = (cpu_seconds(worker) - before) / (time.perf_counter() - start)
            finally:
                run.terminate()
        samples = len(next(folder.rglob("*.telemetry.jsonl")).read_text().splitlines())
    return Figure("A worker sampling five processes", 100 * share, 0.1, "% of a core", f"{samples} samples.")


def output_figures(rounds: int) -> list[Figure]:
    peaks: list[int] = []

    def onward(folder: Path) -> float:
        # `after` runs once the worker has searched the logs for a cause, so the worker's memory has peaked by
        # then.
        spec = {"command": PRINTER, "after": "grep VmHWM /proc/$PPID/status > peak"}
        seconds = run_spec(folder, spec)
        if results(folder)[0]["status"] != "ok" or next(folder.rglob("*.stdout")).stat().st_size != 2**30:
            sys.exit("the output was not saved")
        peaks.append(int((folder / "peak").read_text().split()[1]))
        return seconds

    def cat(folder: Path) -> float:
        return timed(["bash", "-c", PRINTER + " | cat > saved"], folder)

    took = medians({"onward": onward, "cat": cat}, rounds)
    times = f"The whole of `onward run` {took['onward']:.2f} s, cat {took['cat']:.2f} s; medians of {rounds} rounds."
    return [
        Figure("1 GiB of output against a pipe through cat", took["onward"] / took["cat"], 1.5, "x", times),
        Figure("The worker's peak memory meanwhile", max(peaks) / 1024, 20, " MiB"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="how long to watch the sampling")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    return report([sampling_share(options.seconds), *output_figures(options.rounds)])


if __name__ == "__main__":
    sys.exit(main())
