"""Runs each of commands.json under Ray Tune until it succeeds, two at a time. A second start resumes."""

import json
import subprocess
import sys
from pathlib import Path

import ray
from ray import tune

FOLDER = Path.cwd()
COMMANDS = json.loads((FOLDER / "commands.json").read_text())


def trainable(config: dict[str, int]) -> dict[str, int]:
    if command := COMMANDS[config["index"]]:
        subprocess.run(command, cwd=FOLDER, check=True)
    return {"score": 0}


ray.init(num_cpus=2, include_dashboard=False, object_store_memory=100 << 20, _node_ip_address="127.0.0.1")
if tune.Tuner.can_restore(str(FOLDER / "tune")):
    tuner = tune.Tuner.restore(str(FOLDER / "tune"), trainable, resume_errored=True)
else:
    tuner = tune.Tuner(
        trainable,
        param_space={"index": tune.grid_search(range(len(COMMANDS)))},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig("tune", str(FOLDER), failure_config=tune.FailureConfig(-1), verbose=0),
    )
sys.exit(tuner.fit().num_errors)
