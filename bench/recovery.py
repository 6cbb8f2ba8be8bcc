"""Runs two checkpointing jobs under each runner, and kills a trial, its parent or the runner every 5 s."""

import contextlib
import itertools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import peers
import psutil
from harness import ONWARD, Figure, scratch_folder

JOBS = [["bash", str(peers.HERE / "job.sh"), str(number)] for number in range(2)]
STEPS, SAVE_EVERY, STEP_S = 200, 10, 0.1
TIME_LIMIT_S = 60


def onward(folder: Path) -> list[str]:
    spec = {"command": [*JOBS[0][:2], "{{job}}"], "matrix": {"job": [0, 1]}, "steps": STEPS, "retries": 100}
    (folder / "spec.json").write_text(json.dumps(spec))
    return [ONWARD, "run", "spec.json", "-j2"]


RUNNERS: dict[str, Callable[[Path], list[str]]] = {
    "Onward": onward,
    "GNU parallel": lambda _: [
        *["parallel", "-j2", "--retries", "100", "--resume-failed", "--joblog", "joblog"],
        *[*JOBS[0][:2], ":::", "0", "1"],
    ],
    "Optuna": lambda folder: peers.optuna(JOBS, folder),
    "Ray Tune": lambda folder: peers.ray_tune(JOBS, folder),
}


class KillTest:
    """Runs the jobs under one runner while killing its processes, and works out what was lost."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command, self.folder = command, folder
        self.trial_kills: list[tuple[str, float]] = []
        self.start = time.time()

    def launch(self) -> psutil.Popen:
        # The variable marks the processes that this test starts. No other process is ever killed.
        env = {**os.environ, "BENCH_ROUND": str(self.folder)}
        return psutil.Popen(
            self.command, cwd=self.folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def processes(self) -> list[psutil.Process]:
        found = psutil.process_iter(["environ", "cmdline"])
        return [p for p in found if (p.info["environ"] or {}).get("BENCH_ROUND") == str(self.folder)]

    def kill(self, victim: str, runner: psutil.Popen) -> None:
        jobs = [process for process in self.processes() if process.info["cmdline"] in JOBS]
        with contextlib.suppress(psutil.NoSuchProcess):
            if victim == "runner":
                runner.kill()
            elif jobs and victim == "trial":
                self.trial_kills.append((jobs[0].info["cmdline"][2], time.time()))
                jobs[0].kill()
            elif jobs and (parent := jobs[-1].parent()) in self.processes() and parent:
                parent.kill()

    def run(self) -> None:
        victims = itertools.cycle(["trial", "parent", "runner"])
        runner, due = self.launch(), self.start + 5
        while runner.poll() != 0 and time.time() < self.start + TIME_LIMIT_S:
            if runner.poll() is not None:
                runner = self.launch()
            if time.time() >= due:
                self.kill(next(victims), runner)
                due += 5
            time.sleep(0.01)
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        runner.wait()

    def events(self) -> list[tuple[str, str, float, int]]:
        """Returns the lines that job.sh logged: the job, "begins" or "does", the time and the step."""
        lines = map(str.split, (self.folder / "events").read_text().splitlines())
        return [(job, what, float(at), int(step)) for job, what, at, step in lines]

    def describe(self) -> str:
        done = [(job, step, at) for job, what, at, step in self.events() if what == "does"]
        distinct = len({(job, step) for job, step, _ in done})
        goodput = distinct * STEP_S / (len(JOBS) * (max(at for *_, at in done) - self.start))
        return (
            f"{goodput:.0%} ({len(done) - distinct} steps done again, {distinct} of {len(JOBS) * STEPS} done)"
        )

    def max_steps_lost(self) -> int:
        reached: dict[str, int] = {}
        max_lost = 0
        for job, what, _, step in self.events():
            if what == "begins":
                max_lost = max(max_lost, reached.get(job, 0) - step)
            reached[job] = step
        return max_lost

    def restart_delays(self) -> list[float]:
        begins = [(job, at) for job, what, at, _ in self.events() if what == "begins"]
        later = [
            [at - when for job, at in begins if job == killed and at > when]
            for killed, when in self.trial_kills
        ]
        return [min(delays) for delays in later if delays]


def recovery(_rounds: int) -> list[Figure]:
    goodputs, figures = [], []
    for name, command in RUNNERS.items():
        with scratch_folder() as folder:
            test = KillTest(command(Path(folder)), Path(folder))
            test.run()
            goodputs.append(f"{name} {test.describe()}")
            if name == "Onward":
                delay = statistics.median(test.restart_delays())
                figures.append(Figure("Most steps lost to a kill", test.max_steps_lost(), SAVE_EVERY, ""))
                figures.append(Figure("From a trial's kill to its next start", delay * 1000, 100, " ms"))
    figures[-1].detail = f"Goodput: {'; '.join(goodputs)}."
    return figures
