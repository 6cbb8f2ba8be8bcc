"""A member of a population: the toy problem of Jaderberg et al., with checkpoints that name who trained them."""

import json
import os
import sys
import time
from pathlib import Path

import onward

p = onward.params(lr=0.05, h0=1, h1=1, every=0, heeds="step", pace=0, nan=False, hold=None)
me = os.environ["ONWARD_TRIAL"]
state = {"a": 0.9, "b": 0.9, "owner": None}
if path := onward.resume_from():
    state = json.loads((path / "state").read_text())
with open("launches", "a") as log:
    print(
        json.dumps(
            {
                "trial": me,
                "step": onward.start_step(),
                "owner": state["owner"],
                "lr": p["lr"],
                "argv": sys.argv[1:],
            }
        ),
        file=log,
    )

for step in range(onward.start_step() + 1, onward.total_steps(0) + 1):
    time.sleep(p["pace"])
    state = {
        "a": state["a"] * (1 - 1.5 * p["lr"] * p["h0"]),
        "b": state["b"] * (1 - 2 * p["lr"] * p["h1"]),
        "owner": me,
    }
    onward.report(step=step, q=float("nan") if p["nan"] else 1.2 - 0.75 * state["a"] ** 2 - state["b"] ** 2)
    is_its_time = p["every"] and step % p["every"] == 0
    stopping = onward.should_stop(step) and (
        p["heeds"] == "step" or (p["heeds"] == "checkpoint" and is_its_time)
    )
    if is_its_time or (stopping and p["every"] is not None):
        with onward.checkpoint(step) as folder:
            (folder / "state").write_text(json.dumps(state))
    if stopping:
        break
    while step == p["hold"] and not Path("go").exists():
        time.sleep(0.005)
