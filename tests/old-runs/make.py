"""Writes run folders with a released binary, for tests/e2e/test_old_runs.py. It needs root, for Slurm.

    build/venv/bin/python tests/old-runs/make.py BINARY RELEASE

The new folder tests/old-runs/RELEASE gets, for each function in RUNS, the spec NAME.yaml, the unfinished run
NAME, and in NAME.printed.jsonl what the binary printed about that run.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path("/srv/example")
sys.path.insert(0, str(HERE.parent / "e2e"))
os.environ["ONWARD_BINARY"] = str(HOME / "bin" / "onward")

from cluster import Cluster  # noqa: E402
from lab import Lab, wait_for  # noqa: E402

TRAIN = """
    #!/bin/sh
    # Adds x to a sum at each step, and saves at every second step. An x of 0 fails.
    # The launch whose number is in the file `hold` waits, once it has a checkpoint, until it is stopped.
    echo "$ONWARD_TRIAL $ONWARD_START_STEP" >>launches
    [ "$1" != 0 ] || { echo "ValueError: x is 0" >&2; exit 1; }
    sum=$(cat "${ONWARD_RESUME_FROM:-/dev/null}")
    for step in $(seq $((ONWARD_START_STEP + 1)) "${ONWARD_STOP_STEP:-$ONWARD_TOTAL_STEPS}"); do
      while [ "$step" -gt 2 ] && [ -e hold ] && [ "$(cat hold)" = "$(wc -l <launches)" ]; do
        [ ! -e "$ONWARD_STOP_FILE" ] || exit 0
        sleep 0.05
      done
      sum=$((sum + $1))
      echo "{\\"step\\": $step, \\"sum\\": $sum}" >>"$ONWARD_METRICS"
      [ $((step % 2)) = 0 ] || continue
      echo $sum >"$ONWARD_CHECKPOINT_DIR/$step"
      echo "{\\"step\\": $step, \\"checkpoint\\": \\"$step\\"}" >>"$ONWARD_METRICS"
    done
"""
BENCH = """
    #!/bin/sh
    # Reports x. The launch whose number is in the file `hold` then waits until it is killed.
    echo "$ONWARD_TRIAL 0" >>launches
    echo "{\\"sum\\": $1}" >>"$ONWARD_METRICS"
    [ ! -e hold ] || [ "$(cat hold)" != "$(wc -l <launches)" ] || exec sleep 1000
"""
BASE = {"command": "sh train.sh {{x}}", "steps": 4}
OBJECTIVE = {"objective": {"metric": "sum", "goal": "max"}}
SPACE = {"x": {"int": [1, 1000]}}


class Run:
    """One run folder in the making."""

    def __init__(self, lab, name):
        self.lab, self.name = lab, name
        self.arguments = ("run", f"{name}.yaml", "--dir", name)
        lab.run_folder = lab.folder / name

    def spec(self, **keys):
        self.keys = {key: value for key, value in (BASE | keys).items() if value is not None}
        self.lab.write(f"{self.name}.yaml", json.dumps(self.keys) + "\n")

    def run(self, *flags, code=0):
        self.lab.onward(*self.arguments, *flags, code=code)

    def rows(self):
        return self.lab.json("results", self.name)

    def start_and_hold(self, launch):
        """Starts the run, and returns once that launch, counted from now, waits."""
        launch += len(self.lab.launches())
        self.lab.write("hold", str(launch))
        coordinator = self.lab.start(command=self.arguments, launched=launch)
        trial, start_step = self.lab.launches()[-1].split()
        if "steps" in self.keys and start_step == "0":
            wait_for(lambda: trial in [saved["trial"] for saved in self.lab.journal("saved")])
        return coordinator

    def stop_in(self, launch):
        coordinator = self.start_and_hold(launch)
        self.lab.onward("stop", self.name)
        assert coordinator.wait() == 75, self.lab.read("background.log")

    def crash_in(self, launch):
        self.start_and_hold(launch)
        self.lab.kill_everything()

    def record_what_is_printed(self):
        trials = [row["trial"] for row in self.rows() if row["attempts"]]
        commands = [[command, self.name] for command in ("results", "summary", "status")]
        commands += [["metrics", self.name, trial] for trial in trials]
        commands += [["show", self.name, trial] for trial in (trials[0], trials[-1])]
        if "search" in self.keys:
            commands.append(["best", self.name])
        lines = [json.dumps({"command": command, "json": self.lab.json(*command)}) for command in commands]
        self.lab.write(f"{self.name}.printed.jsonl", "\n".join(lines) + "\n")


def edited(run):
    """A matrix that is cancelled in part, retried, redone, given another command and given more steps."""
    keys = {"matrix": {"x": [1, 2, 0, 3, 4, 5, 6]}, "skip_if": ["x = 5"], "steps": 2}
    run.spec(**keys)
    run.run("--fail-fast", code=1)
    run.lab.onward("cancel", run.name, run.rows()[-1]["trial"])
    run.run("--retry", "failed", "--redo", "x = 1", "--where", "x < 2", code=1)
    keys["env"] = {"NOTE": "edited"}
    run.spec(**keys)
    run.run("--keep-results", "--where", "x = 5")
    run.spec(**keys | {"steps": 6})
    run.stop_in(launch=2)


def benchmark(run):
    """Short trials with warm-ups and repeats, which are queued at their worker and taken back at the stop."""
    run.spec(command="sh bench.sh {{x}}", steps=None, matrix={"x": [1, 2]}, repeat=4, warmup=1)
    run.stop_in(launch=7)
    assert run.lab.journal("released"), "The trials took too long to be queued. Try on an idle machine."


def search(run):
    """A search that loses its machine, so that the worker's orders and reports are left behind."""
    run.spec(**OBJECTIVE, search={"method": "tpe", "trials": 12, "space": SPACE})
    run.crash_in(launch=11)


def asha(run):
    search = {"method": "sobol", "trials": 6, "space": SPACE}
    run.spec(**OBJECTIVE, search=search, asha={"min_steps": 3, "factor": 2})
    run.stop_in(launch=5)


def pbt(run):
    run.spec(**OBJECTIVE, matrix={"x": [10, 50, 100]}, steps=8, pbt={"interval": 2, "mutate": SPACE})
    run.stop_in(launch=8)


def slurm(run):
    cluster = Cluster(HOME / "cluster")
    cluster.script("start")
    try:
        run.lab.env["SLURM_CONF"] = cluster.env["SLURM_CONF"]
        run.spec(matrix={"x": [1, 2, 3]}, backend="slurm", slurm={"max_jobs": 1, "time": "10m"})
        run.stop_in(launch=2)
    finally:
        cluster.script("stop")


RUNS = [edited, benchmark, search, asha, pbt, slurm]


def hide_this_machine(binary):
    """Gives this process's own namespaces a neutral host name and a neutral folder, which the runs record."""
    socket.sethostname("example")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", HOME.parent], check=True)
    (HOME / "bin").mkdir(parents=True)
    shutil.copy(binary, HOME / "bin" / "onward")
    (HOME / "hosts").write_text("127.0.0.1 localhost example\n")
    subprocess.run(["mount", "--bind", HOME / "hosts", "/etc/hosts"], check=True)


def main(binary, release):
    assert not (HERE / release).exists(), "A release's runs are never written again."
    hide_this_machine(binary)
    lab = Lab(HOME / "work")
    lab.env = {"PATH": "/usr/bin:/bin", "LAB_TOKEN": lab.token}
    lab.write("train.sh", TRAIN)
    lab.write("bench.sh", BENCH)
    try:
        for make in RUNS:
            print(make.__name__)
            run = Run(lab, make.__name__)
            make(run)
            # Git would keep no empty folder, and nothing beside the run's own .gitignore.
            (lab.run_folder / ".gitignore").unlink()
            subprocess.run(["find", lab.run_folder, "-type", "d", "-empty", "-delete"], check=True)
            run.record_what_is_printed()
            for name in ("hold", "launches", "background.log"):
                (lab.folder / name).unlink()
    finally:
        lab.close()
    shutil.copytree(lab.folder, HERE / release)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if not os.environ.get("IS_IN_NAMESPACES"):
        os.environ["IS_IN_NAMESPACES"] = "1"
        os.execvp("unshare", ["unshare", "--mount", "--uts", sys.executable, *sys.argv])
    main(*sys.argv[1:])
