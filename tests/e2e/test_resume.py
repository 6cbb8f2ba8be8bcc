"""What counts as done, and what an edit or a flag runs again."""

import subprocess

import pytest
from lab import GATED, SIGN, Terminal, kill, wait_for

FAILS_ON_B = SIGN + "; [ {{x}} != b -o -e fixed ] || { echo 'error: no such kernel' >&2; exit 1; }"


def test_a_finished_run_launches_and_overwrites_nothing(lab):
    lab.spec(command=SIGN + "; echo out", matrix={"x": ["a", "b"]}, setup="echo setup >> launches")
    lab.run()
    rows, files, first_segment = (
        lab.results(),
        lab.snapshot("runs/spec/trials"),
        lab.segments()[0].read_bytes(),
    )
    for _ in range(3):
        assert "Nothing to run" in lab.run().stderr
    assert lab.launches() == ["setup", "a", "b"]
    assert (lab.results(), lab.snapshot("runs/spec/trials")) == (rows, files)
    assert lab.segments()[0].read_bytes() == first_segment
    assert (len(lab.journal("run_started")), len(lab.journal("spec"))) == (4, 1)


def test_a_failure_is_done_with_a_full_record_until_it_is_retried(lab):
    lab.spec(command=FAILS_ON_B, matrix={"x": ["a", "b", "c"]})
    message = lab.run(code=1).stderr
    assert f"onward logs runs/spec {lab.trial(1)[:8]} --stderr" in message
    assert "--retry failed" in message
    lab.run(code=1)
    assert lab.launches() == ["a", "b", "c"]

    ok, failed, _ = lab.results()
    assert (failed.keys(), failed["metrics"].keys()) == (ok.keys(), ok["metrics"].keys())
    assert (failed["status"], failed["exit_code"], failed["evidence"]) == (
        "failed",
        1,
        "error: no such kernel",
    )
    assert failed["accelerator_model"] == ok["accelerator_model"] is not None
    assert failed["host"] == ok["host"] is not None

    lab.write("fixed", "")
    lab.run("--retry", "failed,timeout")
    assert lab.launches() == ["a", "b", "c", "b"]
    assert lab.attempts(1) == ["failed", "ok"]
    assert "no such kernel" in lab.logs(1, "--attempt", "1", "--stderr")


def test_an_edit_runs_only_the_difference(lab):
    lab.spec(command=SIGN, params={"lr": 1e-4}, matrix={"x": ["a", "b", "c"], "y": [1]})
    lab.run()
    lab.spec(
        "matrix: {y: 1.0, x: [new, a, c]}\nparams: {lr: 1e-4}\ntimeout: 1h\nretries: 2\ncommand: " + SIGN
    )
    before = lab.snapshot()
    plan = lab.plan()
    assert (plan["keep"], plan["add"], plan["drop"]) == (2, 1, 1)
    assert lab.snapshot() == before

    assert "no longer has 1 finished trial" in lab.run().stderr
    assert lab.launches() == ["a", "b", "c", "new"]
    assert [row["params"]["x"] for row in lab.results()] == ["new", "a", "c"]
    dropped = lab.results("--all")[3]
    assert (dropped["params"]["x"], dropped["status"], dropped["in_spec"]) == ("b", "ok", False)
    assert lab.json("show", "spec.yaml", dropped["trial"])["status"] == "ok"

    lab.run("--set", "matrix.x=[a, b]", "--set", "repeat=2")
    assert lab.launches()[4:] == ["a", "b"]


BASE = {"command": SIGN, "matrix": {"x": ["a", "b"]}, "params": {"n": 1}, "identity": {"files": ["*.py"]}}
EDITS = [
    ({"command": SIGN + " # new"}, "the command changed"),
    ({"env": {"A": "1"}}, "'env' changed"),
    ({"params": {"n": 2}}, "'n' changed from 1 to 2"),
    ({"params": {"n": 1, "m": 1}}, "the parameter 'm' is new"),
    ({}, "*.py changed"),
]


def run_then_edit(lab, edit):
    lab.write("bench.py", "old")
    lab.spec(**BASE)
    lab.run()
    lab.spec(**{**BASE, **edit})
    if not edit:
        lab.write("bench.py", "new")


@pytest.mark.parametrize(("edit", "reason"), [*EDITS, ({"seed": 7}, "'seed' changed")])
def test_an_edit_that_outdates_work_says_how_much_and_why(lab, edit, reason):
    run_then_edit(lab, edit)
    message = lab.run().stderr
    assert "outdates 2 finished trials" in message
    assert reason in message
    assert ("--keep-results" in message) == ("seed" not in edit)
    assert lab.launches() == ["a", "b", "a", "b"]
    assert len(lab.results("--all")) == 4


@pytest.mark.parametrize("edit", [edit for edit, _ in EDITS])
def test_keep_results_carries_finished_trials_over_for_good(lab, edit):
    run_then_edit(lab, edit)
    wall = lab.results()[0]["metrics"]["wall_s"]
    lab.run("--keep-results", "--set", "matrix.x=[a, b, c]")
    lab.run("--set", "matrix.x=[a, b, c]")
    assert lab.launches() == ["a", "b", "c"]
    assert len(lab.results("--all")) == 3
    kept = lab.show(0)
    assert kept["metrics"]["wall_s"] == wall
    assert kept["params"] == {"x": "a", **edit.get("params", {"n": 1})}
    assert kept["history"][0]["params"] == {"x": "a", "n": 1}


@pytest.mark.parametrize("edit", [{"seed": 1}, {"params": {}, "matrix": {"x": ["a", "b"], "n": [2]}}])
def test_keep_results_never_passes_off_another_seed_or_cell(lab, edit):
    run_then_edit(lab, edit)
    lab.run("--keep-results")
    assert len(lab.launches()) == 4


def test_keep_results_still_works_after_the_edit_has_begun_to_run(lab):
    run_then_edit(lab, {"command": SIGN + "; echo new"})
    lab.run("--limit", "1")
    lab.run("--keep-results")
    assert lab.launches() == ["a", "b", "a"]
    assert lab.outputs() == ["new\n", ""]


@pytest.mark.parametrize(("answer", "code", "launches"), [("\n", 2, 2), ("y\n", 0, 4)])
def test_a_terminal_is_asked_before_work_is_outdated(lab, answer, code, launches):
    run_then_edit(lab, {"seed": 1})
    before = lab.snapshot()
    terminal = Terminal(lab, "run", "spec.yaml")
    terminal.expect("[y/N]")
    terminal.type(answer)
    assert terminal.finish() == code
    assert len(lab.launches()) == launches
    assert (lab.snapshot() == before) == (code == 2)


def test_hardware_is_identity_only_when_asked(lab):
    for keys, launches in [({}, 1), ({"identity": {"hardware": True}}, 3)]:
        lab.spec(command=SIGN, params={"x": 1}, **keys)
        for model in ["TPU v4", "TPU v5", "TPU v4"]:
            lab.run(env={**lab.env, "ONWARD_ACCELERATOR_MODEL": model})
        assert len(lab.launches()) == launches
    assert [row["accelerator_model"] for row in lab.results("--all")] == ["TPU v4", "TPU v4", "TPU v5"]


def test_redo_starts_from_scratch_and_keeps_the_history(lab):
    lab.spec(command=SIGN + """; echo '{"loss": {{x}}}' >> "$ONWARD_METRICS" """, matrix={"x": [1, 2, 3]})
    lab.run()
    assert [trial["why"] for trial in lab.plan("--redo", "loss > 1")["trials"]] == ["redo", "redo"]
    lab.run("--redo", "loss > 1 and status = 'ok'", "--where", "x != 3")
    assert lab.launches() == ["1", "2", "3", "2"]
    assert [(a["attempt"], a["superseded"]) for a in lab.show(1)["history"]] == [(1, True), (2, False)]
    assert "Did you mean 'loss'?" in lab.refusal("--redo", "los > 1")


def test_skips_are_decided_afresh(lab):
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]}, skip_if=["x >= 2"])
    lab.run()
    assert lab.statuses() == ["ok", "skipped", "skipped"]
    assert lab.results()[1]["evidence"] == "skip_if: x >= 2"
    assert lab.results()[1]["accelerator_model"] == lab.results()[0]["accelerator_model"]
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]}, skip_if=["x != 2"])
    lab.run()
    assert lab.statuses() == ["ok", "ok", "skipped"]
    assert lab.launches() == ["1", "2"]


def test_a_run_that_was_moved_opens_without_its_spec(lab):
    lab.write("t.csv", "x\n1\n2\n")
    lab.spec(command="echo {{x}}", table="t.csv")
    lab.run()
    rows = lab.results()
    lab.run_folder.rename(lab.folder / "moved")
    (lab.folder / "t.csv").unlink()
    (lab.folder / "spec.yaml").unlink()
    assert lab.json("results", "moved") == rows
    assert lab.onward("logs", "moved", rows[1]["trial"]).stdout == "2\n"


def test_swapping_two_identity_files_is_an_edit(lab):
    lab.spec(command=SIGN, params={"x": 1}, identity={"files": ["a", "b"]})
    for a, b in ["12", "21"]:
        lab.write("a", a)
        lab.write("b", b)
        lab.run()
    assert len(lab.launches()) == 2


def test_only_what_will_run_again_counts_as_outdated(lab):
    run_then_edit(lab, {"seed": 1, "matrix": {"x": ["a"]}})
    assert (lab.plan()["drop"], lab.plan()["outdated"]) == (2, 1)
    lab.run()
    lab.spec(**BASE)
    assert "outdates" not in lab.run().stderr


def test_keep_results_keeps_a_trial_that_is_still_running(lab):
    lab.spec(command=GATED, params={"x": 1})
    kill(lab.start(launched=1))
    lab.spec(command=GATED + " # edited", params={"x": 1})
    second = lab.start("--keep-results")
    wait_for(lambda: "adopted 1" in lab.read("background.log"))
    lab.open_gate()
    assert second.wait() == 0
    assert (lab.launches(), lab.statuses()) == (["1"], ["ok"])


def test_a_running_trial_that_an_edit_took_out_is_named_and_not_counted(lab):
    lab.spec(command=GATED + "; [ {{x}} = 2 ]", params={"x": 1})
    kill(lab.start(launched=1))
    second = lab.start("--set", "x=2")
    wait_for(lambda: "x=1 is still running, though it is no longer selected" in lab.read("background.log"))
    lab.open_gate()
    assert second.wait() == 0


def test_limit_clears_no_result_that_it_does_not_reach(lab):
    lab.spec(command=FAILS_ON_B, matrix={"x": ["a", "b"]})
    lab.run("--where", "x = 'b'", code=1)
    lab.run("--retry", "failed", "--limit", "1", code=1)
    assert (lab.launches(), lab.statuses()) == (["b", "a"], ["ok", "failed"])


@pytest.mark.parametrize(("flags", "start"), [([], "0"), (["--keep-results"], "100")])
def test_an_edit_says_that_it_outdates_checkpoints_and_can_keep_them(lab, flags, start):
    lab.training(hold_at=[150])
    coordinator = lab.start(launched=1)
    wait_for(lambda: lab.journal("saved"))
    lab.onward("stop", "spec.yaml", "--force")
    coordinator.wait()
    lab.open_gate()
    edit = ["--set", "env.NEW=1"]
    words = lab.onward("plan", "spec.yaml", *edit).stdout
    assert "outdates the checkpoints of 1 unfinished trial" in words
    assert "--keep-results" in words
    lab.run(*edit, *flags)
    assert lab.launches() == ["0", start]


def test_keep_results_says_when_it_keeps_nothing(lab):
    lab.spec(command="true")
    lab.run()
    assert "keeps nothing" in lab.run("--set", "seed=1", "--keep-results").stderr


def test_results_that_are_all_from_another_commit_are_told_of(lab):
    git = ["git", "-C", lab.folder, "-c", "user.name=a", "-c", "user.email=a@b"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    lab.spec(command="true")
    said = []
    for commits in (True, False, True):
        if commits:
            subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "a"], check=True)
        said.append("the results are from commit" in lab.run().stderr)
    assert said == [False, False, True]
