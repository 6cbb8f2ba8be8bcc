"""What every back end promises alike."""

import json
import sys

import pytest
from lab import GATED, MEMBER, SIGN, WITH_SERVICE, kill, wait_for

BACKENDS = [
    "local",
    pytest.param("slurm", marks=pytest.mark.slow),
    pytest.param("kubernetes", marks=[pytest.mark.slow, pytest.mark.kubernetes]),
]


@pytest.fixture(params=BACKENDS, autouse=True)
def backend(request, lab):
    cluster = None if request.param == "local" else request.getfixturevalue(request.param)
    lab.base["backend"] = request.param
    yield
    if cluster:
        assert (cluster.jobs() if request.param == "slurm" else cluster.names()) == []


def test_a_matrix_runs_each_trial_once_and_an_edit_runs_the_difference(lab):
    command = SIGN + """; echo out {{x}}; echo '{"y": 1.5}' >> "$ONWARD_METRICS"; test {{x}} != bad"""
    lab.spec(command=command, matrix={"x": ["a b", "bad", "$(c)"]}, parallel=2)
    lab.run(code=1)
    lab.spec(command=command, matrix={"x": ["new", "a b", "bad", "$(c)"]}, parallel=2)
    lab.run(code=1)
    assert sorted(lab.launches()) == ["$(c)", "a b", "bad", "new"]
    rows = lab.results()
    assert [(row["status"], row["exit_code"]) for row in rows] == [("ok", 0)] * 2 + [("failed", 1), ("ok", 0)]
    assert all(row["metrics"]["y"] == 1.5 and row["host"] and row["accelerator_model"] for row in rows)
    assert lab.logs(3) == "out $(c)\n"


def test_many_short_trials_each_run_once(lab):
    lab.spec(command=SIGN, matrix={"x": list(range(600))}, parallel=3)
    lab.run()
    assert sorted(map(int, lab.launches())) == list(range(600))


def test_out_of_memory_is_retried_once_and_recorded(lab):
    lab.write(
        "eat.py",
        """
        import sys, time
        if sys.argv[1] == "device":
            sys.exit("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
        if sys.argv[1] == "host":
            held = b"x" * (400 << 20)
            time.sleep(1000)
        """,
    )
    lab.spec(
        command=[sys.executable, "-S", "eat.py", "{{x}}"],
        matrix={"x": ["device", "host", "none"]},
        resources={"memory": "100M"},
    )
    lab.run()
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("oom", 2), ("oom", 2), ("ok", 1)]


def test_a_timeout_and_a_cancel_end_only_their_trials(lab):
    scenarios = {"hangs": {"timeout": 0.2, "params": {"x": "a"}}, "waits": {"matrix": {"x": ["b", "c"]}}}
    lab.spec(command=GATED, scenarios=scenarios, parallel=1)
    coordinator = lab.start()
    wait_for(lambda: "b" in lab.launches())
    lab.onward("cancel", "spec.yaml", lab.trial(1))
    lab.open_gate()
    assert coordinator.wait() == 1
    assert lab.statuses() == ["timeout", "cancelled", "ok"]


def test_trials_outlive_their_coordinator_and_are_adopted(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3]}, parallel=2)
    kill(lab.start(launched=2))
    lab.open_gate(1)
    wait_for(lambda: lab.statuses()[0] == "ok")
    coordinator = lab.start(launched=3)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert sorted(lab.launches()) == ["1", "2", "3"]


def test_training_resumes_after_a_crash_and_after_a_stop(lab):
    lab.training({"retries": 1}, die_at=[150], hold_at=[0, 230])
    coordinator = lab.start()
    wait_for((lab.folder / "held").exists)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    lab.run()
    assert lab.history("status", "start_step", "end_step") == [
        ("failed", 0, 150),
        ("interrupted", 100, 230),
        ("ok", 230, 300),
    ]
    assert [row["step"] for row in lab.steps()] == list(range(1, 301))


def test_asha_stops_the_worse_trials(lab):
    lab.spec(
        command="""echo '{"step": 1, "y": {{x}} }' >> "$ONWARD_METRICS"; """ + GATED,
        matrix={"x": [5, 9, 1, 6]},
        asha={"min_steps": 1, "factor": 4},
        objective={"metric": "y", "goal": "min"},
        parallel=1,
    )
    lab.open_gate(5)
    lab.open_gate(1)
    lab.run()
    assert lab.statuses() == ["ok", "stopped", "ok", "stopped"]


def test_tpe_draws_all_its_trials(lab):
    lab.spec(
        command="""echo '{"y": {{x}} }' >> "$ONWARD_METRICS" """,
        search={"method": "tpe", "trials": 30, "space": {"x": {"uniform": [0, 1]}}},
        objective={"metric": "y", "goal": "min"},
        parallel=3,
    )
    lab.run()
    assert lab.statuses() == ["ok"] * 30


@pytest.mark.parametrize("sync", [True, False])
def test_pbt_with_more_members_than_slots_advances_and_exploits(lab, sync):
    lab.spec(
        command=MEMBER,
        matrix={"lr": [0.005, 0.01, 0.05, 0.1]},
        params={"every": 10, "heeds": "checkpoint"},
        steps=40,
        objective={"metric": "q", "goal": "max"},
        pbt={"interval": 2, "sync": sync, "mutate": {"lr": {"log_uniform": [0.005, 0.1]}}},
        parallel=2,
    )
    lab.run()
    assert lab.statuses() == ["ok"] * 4
    assert [lab.steps(index)[-1]["step"] for index in range(4)] == [40] * 4
    assert any(launch["owner"] not in (None, launch["trial"]) for launch in map(json.loads, lab.launches()))


@pytest.mark.parametrize("parallel", [1, 2])
def test_each_service_starts_once_and_is_judged(lab, parallel):
    matrix = {"x": ["a", "b"], "model": ["small", "huge", "large"]}
    lab.spec(**WITH_SERVICE, matrix=matrix, repeat=2, parallel=parallel)
    lab.run()
    assert sorted(lab.starts()) == ["huge", "huge", "large", "small"]
    for row, output in zip(lab.results(), lab.outputs(), strict=True):
        if row["params"]["model"] == "huge":
            assert row["status"] == "oom" and "CUDA out of memory" in row["evidence"]
        else:
            assert row["status"] == "ok" and output.startswith(row["params"]["model"])


def test_a_service_that_dies_fails_its_trial_and_starts_again(lab):
    lab.spec(**WITH_SERVICE, matrix={"x": ["a", "crash", "b"]}, params={"model": "small"})
    lab.run(code=1)
    assert lab.statuses() == ["ok", "failed", "ok"] and lab.starts() == ["small"] * 2
    assert "SIGABRT" in lab.results()[1]["evidence"]
    assert "served a" in lab.logs(1, "--service") and "served a" not in lab.logs(2, "--service")


@pytest.mark.parametrize("key", ["preload", "reuse"])
def test_a_warm_start_imports_once_for_all_trials(lab, key):
    lab.write("site-packages/heavy.py", 'print("imported", file=open("imports", "a"))')
    trials = "onward.trials()" if key == "reuse" else "[None]"
    lab.write("bench.py", f"import heavy, onward\nfor trial in {trials}:\n    onward.report(y=1)")
    lab.spec(
        command=[sys.executable, "bench.py"],
        # A pod gets the package with no help.
        env={
            "PYTHONPATH": "site-packages"
            if "kubernetes" in lab.base
            else f"site-packages:{lab.env['PYTHONPATH']}"
        },
        matrix={"x": [1, 2, 3]},
        parallel=1,
        **{key: ["heavy"] if key == "preload" else True},
    )
    lab.run()
    assert [(row["status"], row["metrics"]["y"]) for row in lab.results()] == [("ok", 1)] * 3
    assert lab.read("imports") == "imported\n"
