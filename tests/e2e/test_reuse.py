"""`reuse`: one process takes trial after trial."""

import os
import subprocess
import sys

import psutil
import pytest
from lab import OOM_LINE, ROOT, kill, wait_for
from manual import block

SCRIPT = f"""
    import os, subprocess, sys, time
    import onward

    open("starts", "a").write(f"{{os.getpid()}}\\n")
    print("loading")
    for trial in onward.trials():
        x = trial.params.get("x")
        open("launches", "a").write(f"{{x}}\\n")
        print("out", x)
        print("err", x, file=sys.stderr)
        onward.report(pid=os.getpid(), seed=trial.seed)
        if x == "raises":
            raise ValueError("bad")
        if x == "oom":
            sys.exit({OOM_LINE!r})
        if x == "survives oom":
            onward.report(status="oom")
        if x == "fails":
            trial.exit_code = 3
        if x == "crashes":
            os.kill(os.getpid(), 11)
        if x == "leaves":
            break
        if x == "works":
            memory = bytearray(b"x") * (200 << 20)
            while time.process_time() < 0.6:
                pass
            del memory
        if x == "orphan":
            subprocess.run("sleep 600 & echo $! > orphan", shell=True)
        while x in ("hangs", "gated") and not os.path.exists("go"):
            time.sleep(0.02)
    open("ends", "a").write("end\\n")
"""


def reusing(lab, values, **keys):
    lab.write("script.py", SCRIPT)
    del lab.env["PYTHONPATH"]
    lab.spec(command=[sys.executable, "script.py"], reuse=True, matrix={"x": values}, **keys)


def starts(lab):
    return len(lab.read("starts").split())


def test_each_trial_has_its_own_logs_metrics_and_times(lab):
    reusing(lab, [1, "works", 3], repeat=2, before="true", after="true")
    lab.run()
    assert (starts(lab), lab.read("ends")) == (1, "end\n")
    assert lab.outputs()[:3] == ["loading\nout 1\n", "out 1\n", "out works\n"]
    assert lab.logs(4, "--stderr") == "err 3\n"
    rows = lab.results()
    assert [(row["metrics"]["seed"], row["started_warm"]) for row in rows] == [(0, True), (1, True)] * 3
    busy, idle = rows[2]["metrics"], rows[4]["metrics"]
    assert busy["user_s"] + busy["system_s"] > 0.3 > idle["user_s"] + idle["system_s"]
    assert busy["max_rss_bytes"] > 200 << 20 > idle["max_rss_bytes"] > 0


@pytest.mark.parametrize(
    ("x", "status", "processes"),
    [
        ("raises", "failed", 2),
        ("crashes", "failed", 2),
        ("hangs", "timeout", 2),
        ("oom", "oom", 3),
        ("survives oom", "oom", 3),
        ("leaves", "ok", 2),
        ("fails", "failed", 1),
    ],
)
def test_a_bad_ending_costs_one_trial(lab, x, status, processes):
    reusing(lab, [1, x, 3], timeout="4s")
    lab.run(code=None)
    assert lab.statuses() == ["ok", status, "ok"]
    assert starts(lab) == processes


def test_the_memory_limit_holds_in_every_trial(lab):
    reusing(lab, [1, "works", 3], resources={"memory": "100M"}, oom={"retries": 0}, parallel=1)
    lab.run()
    assert lab.statuses() == ["ok", "oom", "ok"]


def test_a_retry_gets_a_new_process(lab):
    reusing(lab, ["fails"], retries=1)
    lab.run(code=1)
    assert starts(lab) == 2


def test_trials_that_are_redone_share_a_process(lab):
    reusing(lab, [1, 2, 3])
    lab.run()
    lab.run("--redo", "true")
    assert (starts(lab), len(lab.launches())) == (2, 6)


def test_what_a_trial_orphans_is_ended_with_it(lab):
    reusing(lab, ["orphan", "gated"])
    coordinator = lab.start(launched=2)
    assert not psutil.pid_exists(int(lab.read("orphan")))
    lab.open_gate()
    assert (coordinator.wait(), starts(lab)) == (0, 1)


def test_a_process_that_dies_between_trials_costs_none(lab):
    reusing(
        lab,
        [1, 2],
        after="kill -9 $(tail -1 starts); while grep -qv Z /proc/$(tail -1 starts)/stat; do :; done",
    )
    lab.run()
    assert (lab.statuses(), lab.launches()) == (["ok", "ok"], ["1", "2"])


def test_a_run_resumes_after_everything_is_killed(lab):
    reusing(lab, [1, "gated", 3])
    coordinator = lab.start(launched=2)
    kill(coordinator, *lab.workers())
    lab.open_gate()
    lab.run()
    assert (lab.statuses(), lab.launches()) == (["ok"] * 3, ["1", "gated", "gated", "3"])
    wait_for(lambda: not lab.processes())


def test_a_parameter_in_the_command_or_a_variable_takes_a_new_process(lab):
    reusing(lab, [1, 2], env={"MODEL": "{{model}}"}, params={"model": "a"}, include=[{"model": "b", "x": 1}])
    lab.run()
    assert (starts(lab), lab.read("ends")) == (2, "end\nend\n")


@pytest.mark.parametrize(
    ("command", "evidence"),
    [("true", "must loop over"), ("echo >&0", "must loop over"), ("nothing", "not found")],
)
def test_a_command_that_takes_no_trial_fails(lab, command, evidence):
    lab.spec(command=command, reuse=True)
    lab.run(code=1)
    assert evidence in lab.results()[0]["evidence"]


@pytest.mark.parametrize(
    "keys", [{"command": "a {{output_dir}}"}, {"resources": {"ranks": 2}}, {"env": {"A": "{{seed}}"}}]
)
def test_what_cannot_be_shared_is_refused(lab, keys):
    lab.spec(**{"command": "true", "reuse": True, **keys})
    assert "reuse" in lab.refusal()


def test_the_script_also_runs_without_reuse_by_hand_and_outside_onward(lab):
    reusing(lab, [1, 2])
    lab.run()
    assert subprocess.check_output(["bash", "-c", lab.show(1)["command"]], env=lab.env) == b"loading\nout 2\n"
    lab.env["PYTHONPATH"] = str(ROOT / "python")
    lab.run("--set", "reuse=false", "--redo", "true")
    assert lab.outputs() == ["loading\nout 1\n", "loading\nout 2\n"]
    alone = subprocess.check_output([sys.executable, "script.py"], cwd=lab.folder, env=os.environ | lab.env)
    assert alone == b"loading\nout None\n"


def test_the_manuals_loops_work_in_python_and_in_bash(lab):
    lab.write("bench.py", block("python", "warm: `reuse`"))
    lab.write("loop.sh", block("bash", "warm: The protocol"))
    scenarios = {"python": {"command": [sys.executable, "bench.py"]}, "bash": {"command": "bash loop.sh"}}
    lab.spec(scenarios=scenarios, matrix={"x": [1, 2]}, params={"batch": 2}, reuse=True)
    lab.run()
    metrics = [row["metrics"] for row in lab.results()]
    assert [found.get("length") or found["twice"] for found in metrics] == [22, 22, 2, 4]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_that_outlives_a_trial_works_for_the_present_one(lab, method):
    lab.write(
        "pool.py",
        f"""
        import multiprocessing, onward
        def work():
            onward.report(x=onward.params()["x"], seed=onward.seed())

        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                for trial in onward.trials():
                    pool.apply(work)
                pool.apply(onward.report, [{{"x": "after the loop"}}])
        """,
    )
    lab.spec(command=[sys.executable, "pool.py"], reuse=True, matrix={"x": [1000, 2]}, repeat=2)
    assert "warning" not in lab.run().stderr
    reported = [(row["metrics"]["x"], row["metrics"]["seed"]) for row in lab.results()]
    assert reported == [(1000, 0), (1000, 1), (2, 0), (2, 1)]


def test_taking_all_trials_at_once_is_an_error(lab):
    lab.spec(command=[sys.executable, "-c", "import onward; list(onward.trials())"], reuse=True)
    lab.run(code=1)
    assert "loop over onward.trials() directly" in lab.results()[0]["evidence"]


def test_an_error_after_the_loop_fails_the_last_trial_that_ended_well(lab):
    reusing(lab, [1, 2, "fails"])
    lab.write("script.py", SCRIPT + "    raise OSError('cannot save')")
    assert "2 failed" in lab.run(code=1).stderr
    assert lab.statuses() == ["ok", "failed", "failed"]
    assert lab.results()[1]["evidence"] == "after the loop: OSError: cannot save"
    assert "Traceback" in lab.logs(1, "--hooks")
