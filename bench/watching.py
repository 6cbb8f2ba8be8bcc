#!/usr/bin/env python3
"""Measures what it costs to watch a trial: sampling its processes, following its metrics, and saving its output."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from harness import ONWARD, Figure, cpu_seconds, medians, report, results, run_spec, scratch_folder, timed

# This command prints 1 GiB of lines like those of a training script.
PRINTER = "head -c 1073741824 <(yes 'step 1200 | loss 1.9321 | lr 3.0e-04 | 41.2 it/s')"


# This script logs ten steps a second, to the file that its first argument names.
LOGGER = """
import itertools, os, struct, sys, time

def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

def event(step, loss):
    value = b"\\n\\4loss\\25" + struct.pack("<f", loss)
    body = bytes([16, step % 128 | 128, step // 128, 42, len(value) + 2, 10, len(value)]) + value
    length = struct.pack("<Q", len(body))
    return length + checksum(length) + body + checksum(body)

path = sys.argv[1]
os.makedirs(os.path.dirname(path), exist_ok=True)
with open(path, "wb", buffering=0) as file:
    file.write(b"step,loss\\n" * path.endswith(".csv"))
    for step in itertools.count(1):
        line = f"{step},{1 / step}\\n" if path.endswith(".csv") else f"{dict(step=step, loss=1 / step)}\\n"
        file.write(event(step, 1 / step) if "tfevents" in path else line.encode())
        time.sleep(0.1)
"""
LOGS = "{{output_dir}}/lightning_logs/version_0/"
# Each source has the file that the script writes, and the keys that read it.
SOURCES: dict[str, tuple[str, dict[str, Any]]] = {
    "printed dicts": ("/dev/stdout", {"collect": {"stream": "stdout"}}),
    "a regex": ("/dev/stdout", {"metrics": {"loss": {"regex": r"(?P<step>\d+), 'loss': (?P<value>[^}]+)"}}}),
    "a CSV file": (LOGS + "metrics.csv", {"collect": {"file": "**/metrics.csv"}}),
    "an event file": (LOGS + "events.out.tfevents.1", {"collect": {"file": "**/events.out.tfevents.*"}}),
}


def worker_share(command: str, keys: dict[str, Any], seconds: float) -> tuple[float, str]:
    """Returns the percentage of a core that the worker of one long trial uses, and the run's journal."""
    with scratch_folder() as name:
        folder = Path(name)
        (folder / "log.py").write_text(LOGGER)
        spec = {"command": "echo $PPID > pid; mv pid worker; " + command, **keys}
        (folder / "idle.json").write_text(json.dumps(spec))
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
        return 100 * share, next(folder.rglob("journal/*.jsonl")).read_text()


def sampling_share(seconds: float) -> Figure:
    share, _ = worker_share("for i in 1 2 3 4; do sleep 1000 & done; wait", {}, seconds)
    return Figure("A worker sampling five processes", share, 0.1, "% of a core")


def following_share(source: str, seconds: float) -> Figure:
    path, keys = SOURCES[source]
    asha = {"objective": {"metric": "loss", "goal": "min"}, "asha": {"min_steps": 2}}
    share, journal = worker_share(f"{sys.executable} log.py {path}", keys | asha, seconds)
    if '"marked"' not in journal:
        sys.exit(f"ASHA got no score from {source}")
    return Figure(f"A worker following {source} for ASHA", share, 0.5, "% of a core")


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
    following = [following_share(source, options.seconds) for source in SOURCES]
    return report([sampling_share(options.seconds), *following, *output_figures(options.rounds)])


if __name__ == "__main__":
    sys.exit(main())
