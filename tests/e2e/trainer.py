"""A toy training script for the tests. Its parameters say how it behaves and misbehaves."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import onward

p = onward.params(every=100, die_at=[], hold_at=[], torn_at=[], forget=None, heeds=True, noise=0, pace=0)
attempt = int(os.environ.get("ONWARD_ATTEMPT", 1))
total = onward.total_steps(300)
# The ranks do not wait for each other, so another one could die or save before rank 0 has got that far.
if os.environ.get("RANK", "0") != "0":
    p.update(die_at=[], every=total + 1)


def planned(kind, step):
    """Each kind lists a step for each attempt."""
    return p[kind][attempt - 1 : attempt] == [step]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


step, weight, momentum = 0, 1.0, 0.0
if (path := onward.resume_from()) and p["forget"] != "all":
    step, weight, momentum = eval((path / "state").read_text())
    momentum *= p["forget"] != "momentum"
    weight = 1.0 if p["forget"] == "weight" else weight
with open("launches", "a") as launches:
    print(step, file=launches)

while step < total:
    step += 1
    onward.report(step=step, loss=weight + random.gauss(0, p["noise"]), time_s=time.time())
    momentum = 0.9 * momentum + weight
    weight -= 0.001 * momentum
    time.sleep(p["pace"])
    if planned("die_at", step):
        die()
    if planned("hold_at", step):
        Path("held").touch()
        while not Path("go").exists() and not (p["heeds"] and onward.should_stop()):
            time.sleep(0.005)
    stopping = p["heeds"] and onward.should_stop(step)
    if stopping or step % p["every"] == 0:
        with onward.checkpoint(step) as folder:
            (folder / "state").write_text("(")
            if planned("torn_at", step):
                die()
            (folder / "state").write_text(repr((step, weight, momentum)))
    if stopping:
        sys.exit(0)
