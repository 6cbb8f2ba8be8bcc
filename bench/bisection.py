#!/usr/bin/env python3
"""Plants a 10% slowdown among 100 commits of a compiled benchmark, and has `onward bisect` find it.

A noisy neighbour runs throughout, some commits do not build, and each bisection is killed with -9 on the way.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from harness import ONWARD, Figure, report, scratch_folder

COMMITS = 100
PROGRAM = """
// Version {number}
int main(void) {{
  volatile unsigned long state = 1;
  for (long i = 0; i < {steps}L; ++i) state = state * 6364136223846793005UL + 1;
  return {result};
}}
"""


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def make_history(folder: Path, chance: random.Random) -> tuple[str, str]:
    """Returns the first commit and the one that is slower."""
    culprit = chance.randrange(1, COMMITS)
    broken = set(chance.sample(range(1, COMMITS - 1), 8)) - {culprit - 1, culprit}
    git(folder, "init", "--quiet")
    (folder / "bench.yaml").write_text("build: cc -O2 bench.c -o bench\ncommand: ./bench\n")
    commits = []
    for number in range(COMMITS):
        steps = 22_000_000 if number >= culprit else 20_000_000
        source = PROGRAM.format(number=number, steps=steps, result="oops" if number in broken else 0)
        (folder / "bench.c").write_text(source)
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", f"Version {number}")
        commits.append(git(folder, "rev-parse", "HEAD"))
    return commits[0], commits[culprit]


def be_noisy(seed: int) -> None:
    """Takes a CPU and churns memory in bursts of random length, about half of the time."""
    chance = random.Random(seed)
    while True:
        until = time.monotonic() + chance.expovariate(1 / 0.3)
        while time.monotonic() < until:
            bytearray(8 << 20)
        time.sleep(chance.expovariate(1 / 0.3))


def find(seed: int) -> tuple[bool, bool, float]:
    """Returns whether the right commit was named, whether a wrong one was, and the seconds that it took."""
    chance = random.Random(seed)
    with scratch_folder() as name:
        folder = Path(name)
        good, culprit = make_history(folder, chance)
        command = [ONWARD, "bisect", "bench.yaml", "--good", good, "--quiet", "--format", "json"]
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as first:
            time.sleep(chance.uniform(1, 5))
            first.kill()
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        answer = json.loads(result.stdout or "{}")
        rounds = [step["repeats"] for step in answer.get("steps", [])]
        named = answer.get("commit")
        outcome = {culprit: "the right commit", None: "no commit"}.get(named, "a wrong commit")
        print(f"seed {seed}: {outcome} after {seconds:.0f} s, rounds {rounds}", flush=True)
        return named == culprit, named not in (None, culprit), seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=10)
    arguments = parser.parse_args()
    # With one more than there are CPUs, the benchmark often has to share one.
    neighbours = [
        multiprocessing.Process(target=be_noisy, args=(seed,), daemon=True)
        for seed in range(len(os.sched_getaffinity(0)) + 1)
    ]
    for neighbour in neighbours:
        neighbour.start()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    right, wrong, seconds = zip(*map(find, seeds), strict=True)
    detail = f"They took {min(seconds):.0f} to {max(seconds):.0f} s."
    return report(
        [
            Figure(
                "Bisections that name the right commit", sum(right), len(seeds), "", detail, is_floor=True
            ),
            Figure("Bisections that name a wrong one", sum(wrong), 0, ""),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
