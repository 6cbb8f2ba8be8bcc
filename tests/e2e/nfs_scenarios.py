"""What test_nfs.py runs in the guest. To run only some scenarios:

    scripts/nfs-guest run build/venv/bin/python tests/e2e/nfs_scenarios.py stop pbt

Slurm's nodes are the clients b and c. This process is on the server, so it reads files past every client's cache.
Starting a program is slow under emulation, so the trials are shell scripts that start few.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import ROOT, Lab, wait_for

SLURM = Path("/run/slurm")
NODES = {"3": {"b": "n1", "c": "n2"}, "4.2": {"b": "n3", "c": "n4"}}
# NFS can hold back a write, or hide a new file, for 30 s or more. What Onward must show promptly gets less than that.
PROMPTLY_S = 25

# Trials sign and wait through $LOCAL, a folder that is not on NFS.
PRELUDE = """
set -e
exec 9<>"$LOCAL/never"
sign() { echo "$*" >>"$LOCAL/launches"; }
await() { until [[ -e $1 ]]; do read -rt 0.3 -u 9 || true; done; }
report() { echo "{$*}" >>"$ONWARD_METRICS"; }
"""


def expect(found, wanted):
    assert found == wanted, f"found {found!r}, wanted {wanted!r}"


def until(condition, patience_s=240):
    return wait_for(condition, patience_s, between_looks_s=0.5)


class NfsLab(Lab):
    def __init__(self, version, name):
        super().__init__(Path("/shared", version, name))
        self.version = version
        self.local = Path(tempfile.mkdtemp())
        self.folder.mkdir()
        os.mkfifo(self.local / "never")
        self.env.update(SLURM_CONF=str(SLURM / "slurm.conf"), LOCAL=str(self.local))

    def on(self, client):
        """Has the commands that follow run on that client."""
        self.prefix = ["on-client", client]
        return self

    def shell_on(self, client, script):
        return subprocess.check_output(["on-client", client, "sh", "-ec", script], cwd=self.folder, text=True)

    def trials(self, script, *arguments, clients="bc", **keys):
        self.write("trial.sh", PRELUDE + script)
        every_node = {node for nodes in NODES.values() for node in nodes.values()}
        others = every_node - {NODES[self.version][client] for client in clients}
        slurm = {"max_jobs": 2, "options": ["--exclude=" + ",".join(sorted(others))]}
        self.spec(command=["bash", "trial.sh", *arguments], backend="slurm", slurm=slurm, **keys)

    def launches(self):
        return self.read(self.local / "launches").splitlines()

    def open_gate(self, x):
        (self.local / f"go-{x}").touch()

    def launched(self, count, coordinator):
        until(lambda: len(self.launches()) >= count or coordinator.poll() is not None)
        expect(len(self.launches()), count)


def ending_of(process):
    until(lambda: process.poll() is not None)
    return process.returncode


def separate_caches(lab):
    """Without these, the other scenarios would prove nothing."""
    look = "if [ -e new ]; then echo there; else echo missing; fi"
    expect([lab.shell_on(client, look) for client in "ab"], ["missing\n"] * 2)
    expect(lab.shell_on("c", ": >new; " + look), "there\n")
    expect([lab.shell_on(client, look) for client in "ab"], ["missing\n"] * 2)
    about = "cat /proc/sys/kernel/hostname /proc/sys/kernel/random/boot_id /proc/mounts"
    hosts = [lab.shell_on(client, about).splitlines() for client in "abc"]
    expect(([lines[0] for lines in hosts], len({lines[1] for lines in hosts})), (["a", "b", "c"], 3))
    for lines in hosts:
        (mount,) = (line for line in lines if f" /shared/{lab.version} nfs" in line)
        assert f",vers={lab.version}," in mount, mount


def pbt(lab):
    script = """
    step=$ONWARD_START_STEP owner=nobody saved_step=0 saved_on=$HOSTNAME q=0
    [[ -z $ONWARD_RESUME_FROM ]] || read -r owner saved_step saved_on q <"$ONWARD_RESUME_FROM"
    sign "$ONWARD_TRIAL $step $HOSTNAME $owner $saved_step $saved_on"
    await "$LOCAL/go-$step"
    while ((step < ONWARD_STOP_STEP)); do step=$((step + 1)) q=$((q + $1)); done
    echo "$ONWARD_TRIAL $step $HOSTNAME $q" >"$ONWARD_CHECKPOINT_DIR/$step"
    report '"step":' $step, '"q":' $q, '"checkpoint":' "\\"$step\\""
    """
    lab.trials(
        script,
        "{{gain}}",
        "{{checkpoint_dir}}",
        matrix={"gain": [1, 100]},
        steps=8,
        resources={"gpus": 2},  # all that a node has, so that each client runs one member
        checkpoints={"keep": 1},
        objective={"metric": "q", "goal": "max"},
        pbt={"interval": 2, "quantile": 0.5, "sync": True, "mutate": {"gain": {"choice": [1, 10, 100]}}},
    )
    coordinator = lab.on("a").start()
    for step in (0, 2, 4, 6):
        lab.launched(step + 2, coordinator)
        lab.open_gate(step)
    expect(ending_of(coordinator), 0)

    launches = {(trial, int(step)): rest for trial, step, *rest in map(str.split, lab.launches())}
    clones = 0
    for row in lab.on("b").results():
        history = lab.json("show", "spec.yaml", row["trial"])["history"]
        expect(
            [(a["start_step"], a["end_step"], a["note"]) for a in history],
            [(s, s + 2, None) for s in (0, 2, 4, 6)],
        )
        expect(row["status"], "ok")
        for attempt in history[1:]:
            _, owner, saved_step, _ = launches[row["trial"], attempt["start_step"]]
            expect((owner, int(saved_step)), (attempt["cloned_from"] or row["trial"], attempt["start_step"]))
            clones += owner != row["trial"]
    assert clones > 0
    assert any(host != saved_on for host, _, _, saved_on in launches.values()), launches
    lab.on("c").onward("verify", "spec.yaml")


def stop(lab):
    """Each rank of a trial on two clients must see the stop file, and later reads what the other saved."""
    script = """
    if [[ $ONWARD_RESUME_FROM ]]; then
      sign "$RANK resumes at $ONWARD_START_STEP with $(<"$ONWARD_RESUME_FROM/$((1 - RANK))")"
      report '"step": 10'
      exit
    fi
    report '"step": 3'
    [[ ! -e $ONWARD_STOP_FILE ]]
    sign "$RANK starts"
    await "$ONWARD_STOP_FILE"
    mkdir -p "$1/3"
    echo "part $RANK" >"$1/3/$RANK"
    # NFS keeps a deleted file under another name for as long as it is open.
    exec 8>"$1/3/scratch$RANK"
    rm "$1/3/scratch$RANK"
    : >"$LOCAL/saved-$RANK"
    await "$LOCAL/saved-1"
    ((RANK > 0)) || report '"step": 3, "checkpoint": "3"'
    await "$LOCAL/killed"
    """
    lab.trials(
        script, "{{checkpoint_dir}}", steps=10, resources={"nodes": 2}, checkpoints={"wait": PROMPTLY_S}
    )
    coordinator = lab.on("a").start()
    lab.launched(2, coordinator)
    assert "Stopped" in lab.on("c").onward("stop", "spec.yaml").stderr
    expect(ending_of(coordinator), 75)
    status = lab.status()
    expect((status["active"], status["resumable"], status["jobs"]), (False, 1, []))
    lab.on("b").run()
    expect(sorted(lab.launches()[2:]), ["0 resumes at 3 with part 1", "1 resumes at 3 with part 0"])
    expect(lab.on("a").statuses(), ["ok"])
    lab.on("a").onward("verify", "spec.yaml")


def watch_and_cancel(lab):
    """Client c looks at every file before it is there, and again before it is whole."""
    script = """
    sign "$1"
    await "$LOCAL/go-$1"
    [[ $1 != finish ]] || exit 0
    echo "score 1"
    report '"loss": 1'
    await "$LOCAL/go-end"
    echo "score 20"
    echo "a warning" >&2
    report '"loss": 30'
    echo '{"size": 40}' >"$2/result.json"
    """
    lab.trials(
        script,
        "{{x}}",
        "{{output_dir}}",
        clients="b",
        matrix={"x": [1, 2, 3]},
        parallel=1,
        metrics={"score": {"regex": r"score (\d+)"}},
        collect=[{"file": "result.json"}],
        on_finish="bash trial.sh finish",
    )
    lab.on("c").onward("status", "spec.yaml", code=2)
    coordinator = lab.on("a").start()
    lab.launched(1, coordinator)
    lab.on("c")
    # On a busy machine, the heartbeat can come too late for one look.
    status = until(lambda: (found := lab.status())["active"] and found["running"] and found)
    hosts = [trial["host"] for trial in status["running"]]
    expect((status["owner"]["host"], hosts), ("a", [NODES[lab.version]["b"]]))
    assert "in use by" in lab.run(code=3).stderr
    running, watched, waiting = (row["trial"] for row in lab.results())
    expect(lab.onward("cancel", "spec.yaml", running, waiting).stderr.count("Cancelled"), 2)
    lab.launched(2, coordinator)

    def log(*flags):
        return lab.onward("logs", "spec.yaml", watched, *flags).stdout

    expect(log(), "")
    lab.open_gate(2)
    until(lambda: log() == "score 1\n", PROMPTLY_S)
    expect(log("--stderr"), "")
    expect(lab.statuses(), ["cancelled", "running", "cancelled"])
    lab.open_gate("end")

    # The run is over for the other clients, although its coordinator still waits for the hook.
    lab.launched(3, coordinator)
    results = lab.onward("results", "spec.yaml", "--format", "json")
    metrics = json.loads(results.stdout)[1]["metrics"]
    expect(([metrics.get(name) for name in ("score", "loss", "size")], results.stderr), ([20, 30, 40], ""))
    expect(log("--stderr"), "a warning\n")
    assert "Nothing is running" in lab.onward("stop", "spec.yaml").stderr
    lab.on("c").onward("verify", "spec.yaml")
    lab.open_gate("finish")
    ending_of(coordinator)
    expect(lab.launches(), ["1", "2", "finish"])
    check_a_new_run_in_its_place(lab)


def check_a_new_run_in_its_place(lab):
    """The clients still remember the old run's folder under that name."""
    lab.trials("report '\"loss\": 50'", clients="b")
    subprocess.run(["on-client", "a", "mv", "runs/spec", "runs/old"], cwd=lab.folder, check=True)
    messages = lab.on("a").run().stderr
    assert "did not start" not in messages, messages
    expect([row["metrics"]["loss"] for row in lab.on("c").json("results", "runs/spec")], [50])


def pod_in_a_moved_runs_place(lab):
    """The guest has no Kubernetes, so this starts a pod's command by hand, as the second pod of a Job."""
    lab.shell_on("a", "mkdir -p runs/spec/workers")
    lab.shell_on("b", "[ -d runs/spec/workers ]")
    lab.shell_on(
        "a",
        "cd runs; mv spec old; mkdir -p spec/workers spec/kubernetes/w; : >spec/workers/w.orders.jsonl",
    )
    lab.env.update(ONWARD_POD="job-1", JOB_COMPLETION_INDEX="1")
    pod = lab.on("b").start(command=("pod", str(lab.run_folder), "w", "job", "2", "1", "0"))
    claim = lab.run_folder / "kubernetes" / "w" / "node1.claim"
    until(lambda: claim.exists() or pod.poll() is not None)
    assert claim.exists(), "the pod did not find its run"


def takeover(lab):
    lab.trials('sign "$1"; await "$LOCAL/go-$1"', "{{x}}", clients="b", matrix={"x": [1, 2, 3, 4]})
    old = lab.on("a").start()
    lab.launched(2, old)
    old.suspend()
    new = lab.on("c").start()
    # One trial ends with no coordinator to hear of it, and the other runs through the takeover.
    lab.open_gate(1)
    until(lambda: len(lab.segments()) == 2 or new.poll() is not None)
    lab.launched(3, new)
    old.resume()
    expect(ending_of(old), 3)
    assert "another process has taken over" in lab.read("background.log")
    for x in (2, 3, 4):
        lab.open_gate(x)
    expect(ending_of(new), 0)
    expect(sorted(lab.launches()), ["1", "2", "3", "4"])
    expect([(row["status"], row["attempts"]) for row in lab.on("a").results()], [("ok", 1)] * 4)
    lab.on("a").onward("verify", "spec.yaml")


def start_slurm():
    """slurm-local finds this slurmd first, which starts the real one on the node's client."""
    choices = " ".join(f"{node}) on={client};;" for nodes in NODES.values() for client, node in nodes.items())
    wrapper = Path("/usr/local/bin/slurmd")
    wrapper.write_text(
        f'#!/bin/sh\ncase $3 in {choices} esac\nexec on-client $on {shutil.which("slurmd")} "$@"\n'
    )
    wrapper.chmod(0o755)
    settings = {
        "NODES": "4",
        "CGROUPS": "0",
        "MEMORY_POLL": "3600",
        "CREDENTIAL_LIFE": "120",
        "MESSAGE_TIMEOUT": "60",
    }
    subprocess.run([ROOT / "scripts" / "slurm-local", "start", SLURM], env=os.environ | settings, check=True)


def passes(scenario, version):
    began = time.monotonic()
    lab = NfsLab(version, scenario.__name__)
    try:
        scenario(lab)
        failure = ""
    except Exception:
        logs = [lab.folder / "background.log", lab.local / "launches", *lab.run_folder.glob("slurm/*.log")]
        failure = traceback.format_exc() + "".join(f"{log}:\n{lab.read(log)}" for log in logs)
        lab.kill_everything()
    verdict = "FAILED" if failure else "passed"
    print(
        f"{scenario.__name__} on NFS {version} {verdict} in {time.monotonic() - began:.0f} s\n{failure}",
        end="",
    )
    return not failure


def main(names):
    scenarios = {
        each.__name__: each for each in (takeover, pbt, stop, watch_and_cancel, pod_in_a_moved_runs_place)
    }
    cases = [(scenarios[name], version) for name in names or scenarios for version in NODES]
    verdicts = [passes(separate_caches, version) for version in NODES]
    start_slurm()
    # Even a run that waits takes processor time, so more at once would only be slower.
    with ThreadPoolExecutor(3) as threads:
        verdicts += threads.map(lambda case: passes(*case), cases)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
