"""Several runs on one machine, and `onward list`."""

import csv
import io
import json
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import lab as lab_module
import psutil
import pytest
from lab import GATED, SIGN, Lab, cannot_run, is_alive, kill, wait_for
from stand_in_gpus import H100, uuid

CPUS = sorted(os.sched_getaffinity(0))
ONE_GPU = {"resources": {"gpus": 1}, "parallel": 2}
SIGN_DEVICE = "echo $CUDA_VISIBLE_DEVICES >> launches"
AWAIT_GO = "until [ -e go ]; do sleep 0.02; done"


@pytest.fixture
def other(lab, gpus):
    """A second lab on the same machine, which has one GPU unless the test installs more."""
    gpus.install(H100)
    folder = lab.folder.with_name("other")
    folder.mkdir()
    other = Lab(folder, neighbour_of=lab)
    other.env.update({name: lab.env[name] for name in ("STAND_IN_NVML", "LD_LIBRARY_PATH")})
    other.spec(command=SIGN_DEVICE, **ONE_GPU)
    yield other
    other.close()


def hold(lab, **keys):
    """Starts a run whose one trial holds a GPU until the gate opens."""
    lab.spec(**{"command": GATED, "params": {"x": 1}, **ONE_GPU, **keys})
    return lab.start(launched=1)


def start_waiting(waiter, holder, what="1 GPU"):
    coordinator = waiter.start()
    assert_waits(waiter, f"{what}, held by {holder.run_folder} of {psutil.Process().username()}")
    return coordinator


def assert_waits(lab, reason):
    def reasons():
        status = lab.onward("status", "spec.yaml", "--format", "json", code=None).stdout
        return [trial["waits_for"] for trial in json.loads(status or "{}").get("waiting", [])]

    wait_for(lambda: lab.launches() or reason in reasons())
    assert lab.launches() == []


def test_two_sweeps_never_share_a_gpu_even_when_coordinators_and_workers_are_killed(lab, other, gpus):
    gpus.install(H100, H100)
    # The lock is held by a grandchild of the worker, which survives the worker's death.
    use = 'flock -n -E 77 "$DEVICES/gpu$CUDA_VISIBLE_DEVICES" sh -c "echo $PPID >> launches; sleep 0.15"'
    labs = [lab, other]
    for each in labs:
        each.env["DEVICES"] = str(lab.folder)
        each.spec(command=f'{use}; [ $? != 77 ] || touch "$DEVICES/shared"', repeat=2000, **ONE_GPU)
    coordinators = [each.start() for each in labs]

    def next_worker(index):
        """Waits for a trial that the present coordinator has started, and returns its worker."""
        seen = len(labs[index].launches())

        def started():
            pids = labs[index].launches()[seen:]
            return [child for child in coordinators[index].children() if str(child.pid) in pids]

        return wait_for(started)[0]

    for index, each in enumerate(labs):
        next_worker(index)
        kill(coordinators[index])
        coordinators[index] = each.start()
        kill(next_worker(index))
    for index in (0, 1, 0, 1):
        next_worker(index)
    for each, coordinator in zip(labs, coordinators, strict=True):
        each.onward("stop", "spec.yaml")
        coordinator.wait()
        assert set(each.statuses()) == {"ok", "pending"}
    assert not (lab.folder / "shared").exists()
    assert list(lab.sharing.iterdir()) == []


@pytest.mark.skipif(len(CPUS) < 2, reason="this machine offers one CPU")
def test_runs_get_different_cpus_and_wait_for_memory(lab, other):
    most = lab.json("doctor")["memory_bytes"] * 3 // 5
    hold(lab, resources={"cpus": 1, "memory": most})
    other.spec(command="grep Cpus_allowed_list /proc/self/status | cut -f2", resources={"cpus": 1})
    other.run()
    assert other.logs() == f"{CPUS[1]}\n"
    other.spec(command="echo >> launches", resources={"memory": most})
    waiter = other.start()
    wait_for(lambda: f"of memory, held by {lab.run_folder} of " in other.read("background.log"))
    assert other.launches() == []
    lab.open_gate()
    assert waiter.wait() == 0


def test_a_reservation_lasts_until_the_last_process_of_an_orphaned_trial_has_gone(lab, other):
    coordinator = hold(lab, command=f"({GATED}) & wait")
    waiter = start_waiting(other, lab)
    for process in (coordinator, *lab.workers()):
        kill(process)
        held = {run["run"]: (run["state"], run["gpus"]) for run in lab.json("list")}
        assert held == {str(lab.run_folder): ("orphaned", 1), str(other.run_folder): ("active", 0)}
    lab.kill_everything()
    assert (waiter.wait(), other.launches()) == (0, ["0"])
    assert list(lab.sharing.iterdir()) == []


def test_an_adopted_trial_is_counted_once(lab, other):
    half = {"resources": {"gpus": 0.5}}
    kill(hold(lab, **half))
    resumed = lab.start()
    wait_for(lambda: [(run["pid"], run["gpus"]) for run in lab.json("list")] == [(resumed.pid, 0.5)])
    other.spec(command=SIGN_DEVICE, **half)
    other.run()


def test_a_suspended_run_keeps_neither_its_gpu_nor_its_place_in_the_line(lab, other):
    holder = hold(lab, params={}, matrix={"x": [1, 2]})
    waiter = start_waiting(other, lab)
    for coordinator in (holder, waiter):
        coordinator.send_signal(signal.SIGSTOP)
    wait_for(lambda: "suspended" in [run["state"] for run in lab.json("list")])
    lab.open_gate()
    other.write("third.yaml", json.dumps({"command": "true", **ONE_GPU}))
    other.onward("run", "third.yaml")
    for coordinator in (holder, waiter):
        coordinator.send_signal(signal.SIGCONT)
    assert (holder.wait(), waiter.wait()) == (0, 0)
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("ok", 1)] * 2


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_service_keeps_its_gpu_between_trials_and_until_it_has_gone(lab, other, is_killed):
    slow_to_end = (
        "exec 9> gpu; flock 9; trap 'sleep 0.4; exit' TERM; echo >> starts; while :; do sleep 0.02; done"
    )
    service = {"command": slow_to_end, "ready": "test -e starts"}
    coordinator = hold(lab, service=service, params={}, matrix={"x": [1, 2, 3]})
    other.env["FIRST"] = str(lab.folder)
    other.spec(command='flock -n "$FIRST/gpu" cp "$FIRST/launches" .', **ONE_GPU)
    waiter = start_waiting(other, lab)
    if is_killed:
        kill(coordinator, *lab.workers())
    lab.open_gate()
    assert waiter.wait() == 0
    assert (other.launches(), len(lab.starts())) == (["1"] if is_killed else ["1", "2", "3"], 1)


def test_a_reused_process_has_gone_before_another_run_gets_its_gpu(lab, other):
    lab.write(
        "script.py",
        """
        import fcntl, os, time
        import onward
        device = open("gpu", "w")
        fcntl.flock(device, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for trial in onward.trials():
            print(file=open("launches", "a"))
            while not os.path.exists("go"):
                time.sleep(0.02)
            time.sleep(0.05)
        time.sleep(0.3)
        """,
    )
    coordinator = hold(lab, command=[sys.executable, "-S", "script.py"], reuse=True, repeat=100000)
    other.env["FIRST"] = str(lab.folder)
    other.spec(command='flock -n "$FIRST/gpu" true', **ONE_GPU)
    waiter = start_waiting(other, lab)
    lab.open_gate()
    assert waiter.wait() == 0
    seen = len(lab.launches())
    wait_for(lambda: len(lab.launches()) > seen)
    assert is_alive(coordinator)


@pytest.mark.parametrize("launcher", ["", "env -u ONWARD_WORKER"])
def test_a_run_inside_a_trial_uses_that_trials_share(lab, other, gpus, launcher):
    gpus.install(H100, H100)
    hold(other)
    lab.write("inner.yaml", json.dumps({"command": SIGN_DEVICE, "repeat": 2, **ONE_GPU}))
    lab.spec(command=f"{launcher} onward run inner.yaml", **ONE_GPU)
    lab.run()
    assert lab.launches() == ["1", "1"]


def test_a_run_inside_a_trial_that_holds_nothing_waits_like_any_other(lab, other, gpus):
    gpus.install(H100, H100)
    hold(other)
    lab.write("inner.yaml", json.dumps({"command": SIGN_DEVICE, "repeat": 2, **ONE_GPU}))
    lab.spec(command="onward run inner.yaml")
    lab.run()
    assert lab.launches() == ["1", "1"]


@pytest.mark.parametrize(("job", "device"), [("7", "1"), ("8", "0")])
def test_runs_in_a_slurm_job_share_it_only_with_each_other(lab, other, gpus, job, device):
    gpus.install(H100, H100)
    for each, number in ((lab, "7"), (other, job)):
        each.write("bin/squeue", "#!/bin/sh\necho UNLIMITED", executable=True)
        each.env.update(
            SLURM_JOB_ID=number, SLURMD_NODENAME="n1", PATH=f"{each.folder}/bin:{each.env['PATH']}"
        )
    hold(lab)
    other.spec(command=SIGN_DEVICE, **ONE_GPU)
    other.run()
    assert other.launches() == [device]
    assert f"from the others in Slurm job {job}" in other.onward("doctor").stdout


@pytest.mark.parametrize(
    ("flags", "variables"), [(["--set", "local.share=false"], {}), ([], {"ONWARD_SHARING": "off"})]
)
def test_a_run_that_does_not_share_neither_waits_nor_reserves(lab, other, flags, variables):
    hold(lab)
    other.spec(command=f"{SIGN_DEVICE}; {AWAIT_GO}", **ONE_GPU)
    other.start(*flags, launched=1, env={**other.env, **variables})
    assert [run["run"] for run in lab.json("list") if run["gpus"]] == [str(lab.run_folder)]
    assert "note" not in other.read("background.log")


def test_a_clean_gpu_is_preferred_and_can_be_waited_for(lab, gpus):
    gpus.install(H100, H100)
    gpus.set(f"{uuid(0)}.used", 3000)
    lab.spec(command=SIGN_DEVICE, repeat=2, resources={"gpus": 1}, parallel=1)
    lab.run()
    assert lab.launches() == ["1", "1"]

    (lab.folder / "launches").unlink()
    gpus.set(f"{uuid(1)}.used", 3000)
    coordinator = lab.start("--set", "repeat=4", "--set", "local.wait_for_clean_gpus=true")
    wait_for(lambda: "Waiting for 1 GPU that no other program is using." in lab.read("background.log"))
    assert lab.launches() == []
    assert [run["waits_for"] for run in lab.json("list")] == [None]
    gpus.set(f"{uuid(1)}.used", 0)
    assert (coordinator.wait(), lab.launches()) == (0, ["1", "1"])


def test_two_users_wait_for_each_other(lab, gpus, stand_in_library, monkeypatch):
    if os.geteuid() != 0:
        cannot_run("only root can act as another user")
    gpus.install(H100)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        monkeypatch.setattr(lab_module, "ONWARD", shutil.copy(lab_module.ONWARD, folder))
        shutil.copy(stand_in_library / "libnvidia-ml.so.1", folder)
        shutil.copytree(lab.folder / "nvml", folder / "nvml")
        guest = Lab(folder, neighbour_of=lab)
        lab.cleanup.callback(guest.close)
        guest.env.update(PATH="/usr/bin:/bin", LD_LIBRARY_PATH=name, STAND_IN_NVML=f"{name}/nvml")
        guest.prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        lab.prefix = ["sh", "-c", 'umask 077; exec "$@"', "-"]
        ours = hold(lab)
        guest.spec(command=GATED, params={"x": 1}, **ONE_GPU)
        theirs = start_waiting(guest, lab)
        assert {run["user"]: run["gpus"] for run in guest.json("list")} == {"root": 1, "nobody": 0}
        kill(ours)
        lab.kill_everything()
        wait_for(guest.launches)

        (lab.folder / "launches").unlink()
        ours = lab.start()
        assert_waits(lab, f"1 GPU, held by {guest.run_folder} of nobody")
        for each in (guest, lab):
            each.open_gate()
        assert (theirs.wait(), ours.wait()) == (0, 0)


def test_list_shows_what_each_run_holds_in_every_format(lab, other):
    assert (lab.json("list"), lab.onward("list").stderr) == ([], "No run is live on this machine.\n")
    coordinator = hold(lab, resources={"gpus": 1, "cpus": 0.5, "memory": "1G"})
    start_waiting(other, lab)
    odd = "=a|<b>\x1b[2J\nc"
    lab.write("plain.yaml", json.dumps({"command": GATED, "params": {"x": 2}}))
    lab.start("--dir", odd, launched=2, command=("run", "plain.yaml"))

    listed = {run.pop("run"): run for run in lab.json("list")}
    assert listed.pop(str(lab.run_folder)) == {
        "user": psutil.Process().username(),
        "pid": coordinator.pid,
        "state": "active",
        "gpus": 1,
        "gpu_ids": ["0"],
        "gpu_uuids": [uuid(0)],
        "cpus": 0.5,
        "cpu_ids": CPUS[:1],
        "memory_bytes": 1 << 30,
        "waits_for": None,
    }
    assert {name: (run["gpus"], run["waits_for"]) for name, run in listed.items()} == {
        str(lab.folder / odd): (0, None),
        str(other.run_folder): (0, "1 GPU"),
    }
    shown = {
        name: lab.onward("list", "--format", name).stdout for name in ("table", "markdown", "jsonl", "csv")
    }
    assert [len(shown[name].splitlines()) for name in ("table", "markdown", "jsonl")] == [4, 5, 3]
    assert "\x1b" not in shown["table"] + shown["markdown"] + shown["jsonl"]
    assert "<b>" not in shown["markdown"]
    assert "1.00 GiB" in shown["table"]
    assert str(lab.folder / odd) in [row["run"] for row in csv.DictReader(io.StringIO(shown["csv"]))]


def test_files_that_are_no_entries_are_ignored(lab, other):
    hold(lab)
    entry = min(lab.sharing.iterdir(), key=lambda path: len(path.name))
    prefix = str(entry)[:-16]
    os.mkfifo(prefix + "1")
    os.mkdir(prefix + "2")
    os.symlink(entry, prefix + "3")
    Path(prefix + "4").write_bytes(b"[" * 100000 + b"\xff")
    shutil.copy(entry, prefix + "5")
    assert [run["run"] for run in lab.json("list")] == [str(lab.run_folder)]
    lab.kill_everything()
    other.run()


def test_a_folder_that_cannot_be_used_is_named(lab):
    lab.spec(command=SIGN, params={"x": 1}, resources={"cpus": 1})
    lab.env["ONWARD_SHARING"] = "no"
    assert "ONWARD_SHARING must be 'off' or the absolute path of a folder, not 'no'" in lab.refusal()
    lab.env["ONWARD_SHARING"] = str(lab.folder / "missing")
    assert lab.run().stderr.count("warning: other runs cannot see what this one holds") == 1
    assert "which is no folder" in lab.onward("list", code=3).stderr


@pytest.mark.parametrize("name", ["0", uuid(0), uuid(0)[:8]])
@pytest.mark.parametrize("others_name", ["0", uuid(0)])
@pytest.mark.parametrize("other_has_nvml", [True, False])
def test_a_run_without_nvml_keeps_its_gpu_by_any_name(lab, other, no_nvml, name, others_name, other_has_nvml):
    lab.env["CUDA_VISIBLE_DEVICES"], other.env["CUDA_VISIBLE_DEVICES"] = name, others_name
    if not other_has_nvml:
        other.env["LD_LIBRARY_PATH"] = lab.env["LD_LIBRARY_PATH"]
    hold(lab)
    waiter = start_waiting(other, lab)
    lab.open_gate()
    assert waiter.wait() == 0


@pytest.mark.parametrize(("name", "others_name"), [("0", "1"), (uuid(0), "1"), (uuid(0)[:8], uuid(1))])
def test_a_run_without_nvml_keeps_no_gpu_that_is_clearly_another(
    lab, other, gpus, no_nvml, name, others_name
):
    gpus.install(H100, H100)
    lab.env["CUDA_VISIBLE_DEVICES"], other.env["CUDA_VISIBLE_DEVICES"] = name, others_name
    hold(lab)
    other.run()
    assert other.launches() == [others_name]
