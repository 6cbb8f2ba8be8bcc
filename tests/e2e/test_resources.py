"""CPUs and memory: placement, limits, telemetry, and what `doctor` says of them."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import lab as lab_module
import pytest
from lab import GATED, SIGN, Lab, cannot_run, kill, wait_for

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="this machine offers one CPU")
PRINT_CPUS = "grep Cpus_allowed_list /proc/self/status | cut -f2"


def hog(mib, then="time.sleep(1000)"):
    return f"python3 -c 'import os, time; x = bytearray(b\"x\") * ({mib} << 20); {then}'"


def own_cgroup_v1(controller):
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        folder = Path(f"/sys/fs/cgroup/{controller}{path}")
        if controller in controllers.split(",") and os.access(folder, os.W_OK):
            return folder
    return cannot_run(f"there is no {controller} cgroup of version 1 that this user may write")


@pytest.fixture
def in_cgroup(lab):
    """Runs Onward in a new child of the tests' own cgroup."""
    made = []

    def enter(controller, settings):
        made.append(own_cgroup_v1(controller) / f"test-{lab.token}")
        made[-1].mkdir()
        for name, value in settings.items():
            with contextlib.suppress(FileNotFoundError, PermissionError):  # without swap accounting
                (made[-1] / name).write_text(str(value))
        lab.prefix = [*lab.prefix, "sh", "-c", 'echo 0 > "$0/cgroup.procs" && exec "$@"', str(made[-1])]

    yield enter
    lab.kill_everything()
    for folder in made:
        wait_for(lambda folder=folder: not (folder / "cgroup.procs").read_text())
        folder.rmdir()


@pytest.fixture(params=["cgroup", "sampling"])
def limited(request, lab, monkeypatch):
    """A lab in which `memory` is enforced in the one way or the other. Sampling is as a user who is not root."""
    with contextlib.ExitStack() as cleanup:
        if request.param == "sampling" and os.geteuid() == 0:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            folder.chmod(0o777)
            monkeypatch.setattr(lab_module, "ONWARD", shutil.copy(lab_module.ONWARD, folder))
            lab = Lab(folder)
            cleanup.callback(lab.close)
            lab.env["PATH"] = "/usr/bin:/bin"
            lab.prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        if not lab.json("doctor")["memory_enforcement"].startswith(request.param):
            cannot_run(f"this user cannot have memory enforced by {request.param} here")
        yield lab


def test_memory_is_enforced_over_the_whole_tree(limited):
    lab = limited
    pair = f"setsid {hog('{{mib}}', 'time.sleep({{s}})')} & {hog('{{mib}}', 'time.sleep({{s}})')} & wait"
    lab.spec(
        command=pair, include=[{"mib": 90, "s": 1000}, {"mib": 20, "s": 0.3}], resources={"memory": "150M"}
    )
    lab.run()
    over, under = lab.results()
    assert (over["status"], over["attempts"], under["status"]) == ("oom", 2, "ok")
    assert "memory limit of 150 MiB" in over["evidence"]
    assert lab.processes() == []


def test_shared_pages_and_mapped_files_do_not_count_many_times(limited):
    lab = limited
    lab.write("data", bytes(1 << 20) * 200)
    read_file = 'import mmap; m = mmap.mmap(os.open("data", 0), 0, prot=1); m[::4096]; time.sleep(0.3)'
    fork = "[os.fork() for _ in range(3)]; time.sleep(0.3)"
    lab.spec(
        scenarios={"a": {"command": hog(80, fork)}, "b": {"command": hog(1, read_file)}},
        resources={"memory": "150M"},
    )
    lab.run()
    assert lab.statuses() == ["ok", "ok"]


def test_no_cgroup_is_left_behind_even_by_a_killed_worker(lab):
    home = own_cgroup_v1("memory")
    escape = "echo $ONWARD_WORKER >> launches; [ $ONWARD_ATTEMPT = 2 ] || { setsid -f env -i LAB_TOKEN=$LAB_TOKEN sleep 1000; sleep 1000; }"
    lab.spec(command=escape, resources={"memory": "100M"})
    coordinator = lab.start(launched=1)
    assert (home / f"onward-{lab.launches()[0]}" / "memory.limit_in_bytes").read_text() == f"{100 << 20}\n"
    kill(*coordinator.children())
    assert coordinator.wait() == 0
    assert [marker for marker in lab.launches() if (home / f"onward-{marker}").exists()] == []
    assert lab.processes() == []


def test_the_limits_of_onwards_own_cgroup_are_respected_and_its_kill_is_oom(lab, in_cgroup):
    in_cgroup("memory", {"memory.limit_in_bytes": 200 << 20, "memory.memsw.limit_in_bytes": 200 << 20})
    in_cgroup("cpu", {"cpu.cfs_quota_us": 150000})
    scenarios = {
        "large": {"resources": {"memory": "201M"}},
        "wide": {"resources": {"cpus": 2}},
        "undeclared": {"command": hog(400)},
        "murdered": {"command": "kill -9 $$"},
    }
    lab.spec(command="true", scenarios=scenarios)
    lab.run(code=1)
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [
        ("skipped", "needs 201 MiB of memory, but this machine offers 200 MiB"),
        ("skipped", "needs 2 CPUs, but this machine offers 1"),
        ("oom", "the kernel killed it, because the host or its cgroup ran out of memory"),
        ("failed", "killed by SIGKILL"),
    ]
    assert "under a cgroup's limit of 200 MiB" in lab.onward("doctor").stdout


def test_declared_memory_is_reserved(lab):
    share = lab.json("doctor")["memory_bytes"] * 2 // 5
    lab.spec(command=GATED, matrix={"x": [1, 2, 3]}, resources={"memory": share}, parallel=9)
    lab.start(launched=2)
    assert lab.waits()[3].endswith("iB of memory")
    lab.open_gate(1)
    wait_for(lambda: len(lab.launches()) == 3)


@needs_two_cpus
def test_declared_cpus_are_pinned_within_the_mask_and_run_as_they_fit(lab):
    lab.prefix = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    cells = [{"x": x, "n": n} for x, n in enumerate([1, 1, 2, 3])]
    lab.spec(command=PRINT_CPUS + "; " + GATED, include=cells, resources={"cpus": "{{n}}"})
    coordinator = lab.start(launched=2)
    assert lab.waits() == {2: "2 CPUs"}
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.outputs()[:2] == [f"{CPUS[0]}\n", f"{CPUS[1]}\n"]
    assert lab.show(2)["history"][0]["resources"]["cpus"] == CPUS[:2]
    assert lab.statuses()[3] == "skipped"

    lab.prefix = ["taskset", "-c", str(CPUS[1])]
    lab.run("--redo", "x = 0")
    assert lab.logs(0) == f"{CPUS[1]}\n"


@needs_two_cpus
def test_only_what_is_declared_is_reserved_and_by_default_one_trial_runs_for_each_cpu(lab):
    lab.prefix = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    lab.spec(command="nproc; " + GATED, matrix={"x": [1, 2, 3]}, resources={"memory": "100M"})
    lab.start(launched=2, env={**lab.env, "OMP_NUM_THREADS": ""})
    assert lab.waits() == {3: "a free slot"}
    assert wait_for(lab.logs) == "2\n"


@needs_two_cpus
def test_a_scenario_that_declares_nothing_still_runs_one_at_a_time(lab):
    lab.spec(
        command=GATED,
        scenarios={"a": {"matrix": {"x": [1, 2]}}, "b": {"params": {"x": 3}, "resources": {"cpus": 1}}},
    )
    lab.start(launched=1)
    assert lab.waits() == {2: "the host to itself", 3: "a trial that has the host to itself"}


def test_plan_warns_of_results_from_other_resources(lab):
    lab.spec(command=SIGN, params={"x": 1}, resources={"memory": "100M"})
    lab.run()
    assert lab.onward("plan", "spec.yaml").stderr == ""
    assert (
        "1 finished trial ran with other resources"
        in lab.onward("plan", "spec.yaml", "--set", "resources.memory=1G").stderr
    )
    lab.run("--set", "resources.memory=1G")
    assert lab.launches() == ["1"]


def test_the_trees_cpu_and_memory_are_sampled_and_a_short_trial_pays_nothing(lab):
    lab.write(
        "trial.py",
        """
        import os, subprocess, sys, time
        subprocess.run([sys.executable, "-c", "import time\\nwhile time.process_time() < 0.3: pass"])
        held = bytearray(b"x") * (60 << 20)
        child = subprocess.Popen(["sleep", "1000"], start_new_session=True)
        path = os.environ["ONWARD_METRICS"].replace("metrics.jsonl", "telemetry.jsonl")
        while not os.path.exists(path) or open(path).read().count(f"[{os.getpid()},{child.pid}]") < 2:
            time.sleep(0.02)
        """,
    )
    long = {
        "command": [sys.executable, "trial.py"],
        "telemetry": {"interval": "50ms"},
        "before": "sleep 1000 &",
    }
    lab.spec(scenarios={"long": long, "short": {"command": "true", "telemetry": {"interval": "1h"}}})
    lab.run()
    with open(lab.show(0)["history"][0]["files"]["telemetry"]) as file:
        samples = [json.loads(line) for line in file]
    assert [sample["time"] for sample in samples] == sorted({sample["time"] for sample in samples})
    assert max(sample["rss_bytes"] for sample in samples) > 60 << 20
    metrics = lab.results()[0]["metrics"]
    assert 0.25 < samples[-1]["cpu_s"] <= metrics["user_s"] + metrics["system_s"]
    assert set(lab.show(1)["history"][0]["files"].values()) == {None}


@pytest.mark.usefixtures("no_nvml")
def test_doctor_says_what_it_found_and_what_follows(lab):
    lab.prefix = ["prlimit", "--nofile=116", f"--as={8 << 30}"]
    before = lab.snapshot()
    report = lab.json("doctor")
    assert lab.snapshot() == before
    assert [check["topic"] for check in report["checks"]] == [
        *["cpus", "memory", "cgroups", "gpus", "file system", "/dev/shm", "limits", "limits", "shell"],
        *["slurm", "sharing"],
    ]
    text = lab.onward("doctor").stdout
    assert "libnvidia-ml.so.1 is not installed" in text
    assert "at most 100 trials at a time" in text
    assert "warning: Trials inherit it, and CUDA maps far more" in text
    assert "not a reboot" in lab.onward("doctor", "/dev/shm").stdout
