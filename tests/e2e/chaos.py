"""Kills a run's processes at random. Its trials write what they do into the file `ledger`."""

import contextlib
import random
import signal
from collections import defaultdict

import psutil
import pytest
from lab import kill, wait_for

STEPS = 12


def victims(lab, kind, coordinator):
    if kind == "coordinator":
        return [coordinator]
    found = [worker for role in ("worker", "pilot", "slots", "pod") for worker in lab.workers(role)]
    if kind == "trial":  # A warm process is a child of its worker too.
        with contextlib.suppress(psutil.NoSuchProcess):
            return [child for worker in found for child in worker.children()]
        return []
    return found


def run_through_kills(lab, rng, kinds, most):
    kills, coordinator = 0, lab.start()
    while kills < most and coordinator.poll() is None:
        lines = lab.read("ledger").count("\n") + rng.randrange(1, 4)
        wait_for(
            lambda n=lines, run=coordinator: lab.read("ledger").count("\n") >= n or run.poll() is not None
        )
        kind = rng.choice(kinds)
        if kind == "everything":
            lab.kill_everything()
        elif found := victims(lab, kind, coordinator):
            kill(rng.choice(found))
        else:
            continue
        kills += 1
        if kind in ("coordinator", "everything"):
            assert coordinator.wait() in (0, -signal.SIGKILL), lab.read("background.log")
            coordinator = lab.start()
    assert coordinator.wait() == 0, lab.read("background.log")
    return kills


def rounds_of_kills(lab, request, kinds, **keys):
    """Runs a spec with new seeds until it has had `--kills` kills. It yields after each run, for the caller's checks."""
    (lab.folder / "locks").mkdir()
    left = request.config.getoption("--kills")
    for seed in range(left):
        lab.spec(**{"seed": seed, "steps": STEPS, "parallel": 3, "retries": 100, **keys})
        lab.write("ledger", "")
        left -= run_through_kills(lab, random.Random(seed), kinds, left)
        wait_for(lambda: not lab.processes())
        yield
        lab.onward("verify", "spec.yaml")
        lab.run_folder.rename(lab.folder / f"round-{seed}")
        if left == 0:
            return
    pytest.fail("the runs ended before they could be killed")


def read_ledger(lab):
    """For each trial and each kind of note, the attempt, the pid and any step of those notes."""
    ledger = defaultdict(lambda: defaultdict(list))
    for line in lab.read("ledger").splitlines():
        trial, attempt, pid, what, *step = line.split()
        ledger[trial][what].append((int(attempt), int(pid), *map(int, step)))
    return ledger
