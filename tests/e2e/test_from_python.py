"""`onward.run` and `onward.load`, and what the command line has for them."""

import csv
import io
import json
import math
import signal
import sys

import pytest
from lab import GATED, ROOT, SIGN, Terminal, kill, wait_for

from scripts import script, start_script

GATED_RUN = (
    f"run = onward.run({{'command': {GATED!r}, 'matrix': {{'x': [1, 2, 3]}}}}, dir='runs/spec', wait=WAITS)"
)


@pytest.fixture
def onward(lab, monkeypatch):
    """The package, in this process."""
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.chdir(lab.folder)
    for name, value in lab.env.items():
        monkeypatch.setenv(name, value)
    import onward

    return onward


def counts(lab):
    return lab.json("status", "runs/spec")["counts"]


def test_a_spec_on_standard_input_starts_here_and_resumes(lab):
    spec = f"command: {SIGN}\nmatrix: {{x: [1, 2]}}"
    for _ in range(2):
        lab.onward("run", "-", stdin=None, input=spec)
    assert lab.launches() == ["1", "2"]
    assert len(lab.json("results", "runs/stdin")) == 2
    assert "stdin:1" in lab.onward("plan", "-", stdin=None, input="comand: x", code=2).stderr
    assert "limit of 4 MiB" in lab.onward("run", "-", stdin=None, input="#" * (5 << 20), code=2).stderr


def test_progress_is_json_lines(lab):
    command = """echo '{"loss": {{x}}}' >> "$ONWARD_METRICS"; [ {{x}} != 1 ]"""
    lab.spec(command=command, matrix={"x": [1, 2, 3]}, retries=1, objective={"metric": "loss", "goal": "min"})
    first, *records = map(json.loads, lab.run("--progress", code=1).stdout.splitlines())
    assert (first["type"], first["run"]) == ("started", str(lab.run_folder))
    attempts = [(r["params"]["x"], r["status"], r["final"]) for r in records if r["type"] == "attempt"]
    assert sorted(attempts) == [(1, "failed", False), (1, "failed", True), (2, "ok", True), (3, "ok", True)]
    assert records[-1] == {
        "type": "progress",
        "counts": {"ok": 2, "failed": 1},
        "total": 3,
        "best": {"trial": lab.trial(1), "params": {"x": 2}, "metric": "loss", "value": 2},
    }
    assert "no --format" in lab.refusal("--progress", "--format", "json")


def test_metrics_and_curves_have_every_trial_and_follow_restarts(lab, onward):
    lab.training({"retries": 1, "repeat": 2}, die_at=[150])
    lab.run()
    each = [{"trial": lab.trial(i), **row} for i in range(2) for row in lab.steps(i)]
    assert lab.json("metrics", "spec.yaml") == each
    assert [row["step"] for row in each] == [*range(1, 301)] * 2
    run = onward.load("spec.yaml")
    assert run.curves().to_dict("records") == each
    assert run.curves(lab.trial(1)).step.dtype == "int64"
    assert run.curves(all=True).superseded.sum() == 2 * 50


def test_frames_have_the_columns_of_csv_and_true_types(lab, onward):
    command = """echo '{"loss": {{loss}}, "n": 2}' >> "$ONWARD_METRICS"; [ {{n}} != 3 ]"""
    cells = [
        {"n": 1, "text": "=1+1", "version": "3.10", "flag": True, "dims": [1, 2], "loss": 0.5, "some": 1},
        {"n": 2, "text": "NaN", "version": "3.1", "flag": False, "dims": [3], "loss": "NaN"},
        {
            "n": 3,
            "text": "\u2028\U0001f600\x85",
            "version": "007",
            "flag": True,
            "dims": [],
            "loss": "Infinity",
        },
    ]
    run = onward.run({"command": command, "include": cells}, dir="runs/spec")
    frame = run.results()
    for name in ("n", "text", "version", "flag", "dims"):
        assert frame[name].tolist() == [cell[name] for cell in cells]
    types = {name: str(frame[name].dtype) for name in ("n", "flag", "some", "metrics.n", "exit_code")}
    assert types == {
        "n": "int64",
        "flag": "bool",
        "some": "Int64",
        "metrics.n": "float64",
        "exit_code": "int64",
    }
    first, second, third = frame["metrics.loss"]
    assert (first, math.isnan(second), third) == (0.5, True, math.inf)
    assert frame.timestamp.dt.year.min() >= 2025
    for command, got in [("results", frame), ("summary", run.summary()), ("metrics", run.curves())]:
        header = next(csv.reader(io.StringIO(lab.onward(command, run.path, "--format", "csv").stdout)))
        assert list(got.columns) == header
    assert run.sql("-- a comment\nselect sum(n) as total from trials").total.tolist() == [6]
    assert run.results(where="n > 9").empty and run.summary(where="n > 9").empty
    assert run.best(metric="wall_s:max") == lab.json("best", run.path, "--metric", "wall_s:max")
    assert "2 ok, 1 failed" in repr(run) and "<td>=1+1</td>" in run._repr_html_()


def test_load_opens_another_tools_results(lab, onward):
    lab.write("times.json", json.dumps({"results": [{"command": "<b>", "mean": 2, "times": [1.0, 3.0]}]}))
    times = onward.load("times.json")
    assert times.summary().filter(like=".mean").values.tolist() == [[2.0]]
    assert times.curves().iloc[:, -1].tolist() == [1.0, 3.0]
    assert "&lt;b&gt;" in times._repr_html_()
    with pytest.raises(onward.OnwardError, match=r"Did you mean .*times.json"):
        onward.load("time.json")


def test_keywords_are_flags(lab, onward):
    lab.spec(command=SIGN + "; [ -e fixed -o {{x}} != 2 ]", matrix={"x": [1, 2, 3]})
    assert onward.run("spec.yaml", limit=1, quiet=True).results().status.tolist() == [
        "ok",
        "pending",
        "pending",
    ]
    assert onward.run("spec.yaml", where="x = 2", parallel=2, deadline=600).status()["counts"]["failed"] == 1
    lab.write("fixed", "")
    run = onward.run(lab.folder / "spec.yaml", retry=["failed", "oom"], set={"matrix.x": range(1, 5)})
    assert (run.path, lab.launches()) == (lab.run_folder, ["1", "2", "2", "3", "4"])
    with pytest.raises(onward.OnwardError, match="the command changed"):
        onward.run("spec.yaml", set={"command": "true"}, yes=False)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"command": "true", "repaet": 2}, "Did you mean 'repeat'"),
        ("none.yaml", "there is no file"),
        ({"command": "true", "setup": "false"}, "'setup' failed"),
        ({"command": "false", "repeat": 30}, "the first 10 trials all failed alike"),
    ],
)
@pytest.mark.parametrize("waits", [True, False])
def test_a_run_that_cannot_go_on_raises_with_the_message(onward, spec, message, waits):
    with pytest.raises(onward.OnwardError, match=message):
        onward.run(spec, wait=waits).wait()


def test_a_hook_that_prints_an_error_raises_nothing(onward, capsys):
    onward.run({"command": "false", "setup": "echo 'error: harmless'"})
    assert "error: harmless" in capsys.readouterr().err


@pytest.mark.parametrize("value", [{1, 2}, [math.inf], [print]])
def test_a_value_that_a_spec_cannot_hold_is_named(onward, value):
    with pytest.raises((TypeError, ValueError), match=r"spec\['matrix'\]\['x'\]"):
        onward.run({"command": "true", "matrix": {"x": value}})


def test_an_interrupt_stops_the_run_and_is_raised_again(lab):
    caller = start_script(lab, "WAITS = True", GATED_RUN)
    wait_for(lab.launches)
    caller.send_signal(signal.SIGINT)
    said = caller.communicate()[1]
    assert "Stopped with work left" in said and said.endswith("KeyboardInterrupt\n")
    assert (counts(lab), lab.processes()) == ({"pending": 3}, [])


def test_the_run_dies_with_its_caller_and_the_next_call_adopts_its_trial(lab):
    caller = start_script(lab, "WAITS = True", GATED_RUN)
    wait_for(lab.launches)
    caller.kill()
    wait_for(lambda: not lab.workers("run"))
    lab.open_gate()
    script(lab, "WAITS = True", GATED_RUN)
    assert (counts(lab), lab.launches()) == ({"ok": 3}, ["1", "2", "3"])


def test_a_run_in_the_background_outlives_its_caller_and_can_be_joined(lab, onward):
    script(lab, "WAITS = False", GATED_RUN)
    wait_for(lab.launches)
    assert "running already" in script(lab, "WAITS = False", GATED_RUN).stderr
    with pytest.raises(onward.OnwardError, match="in use"):
        onward.run({"command": "true"}, dir="runs/spec")
    run = onward.load("runs/spec")
    with pytest.raises(TimeoutError):
        run.wait(timeout=0.1)
    assert run.status()["active"] and not run.stop().status()["active"]
    script(lab, "WAITS = False", GATED_RUN)
    caller = start_script(lab, "WAITS = True", GATED_RUN)
    assert "running already" in caller.stderr.readline()
    lab.open_gate()
    assert (caller.wait(), run.wait().status()["counts"], lab.launches()) == (
        0,
        {"ok": 3},
        ["1", "1", "2", "3"],
    )


def test_a_killed_coordinator_raises(lab):
    caller = start_script(lab, "WAITS = True", GATED_RUN)
    wait_for(lab.launches)
    kill(*lab.workers("run"))
    assert "killed by signal 9" in caller.communicate()[1]


def test_a_terminal_shows_a_bar(lab):
    lab.write("script.py", "import onward\nWAITS = True\n" + GATED_RUN)
    terminal = Terminal(lab, "script.py", program=sys.executable)
    lab.open_gate(1)
    terminal.expect("░ 1/3 · 1 ok, 1 running")
    terminal.type("\x03")
    terminal.finish()
    assert counts(lab) == {"ok": 1, "pending": 2}


def test_a_trial_imports_nothing_slow(lab):
    code = "import sys; before = set(sys.modules); import onward; print(*set(sys.modules) - before)"
    lab.spec(command=[sys.executable, "-c", code])
    lab.run()
    assert set(lab.logs().split()) <= {"__future__", "onward", "onward._trials", "onward._variables"}
