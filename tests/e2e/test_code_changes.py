"""The code changes while a run goes on, or between two starts."""

import re
import signal
import subprocess
import time

import pytest
from lab import GATED, SIGN, wait_for

# Onward promises a commit that is right to about a second.
LONGER_THAN_PROMISED_S = 1.2


@pytest.fixture
def git(lab):
    def ask(*arguments):
        identity = ["-c", "user.name=a", "-c", "user.email=a@b"]
        return subprocess.check_output(["git", "-C", lab.folder, *identity, *arguments], text=True).strip()

    ask("init", "--quiet")
    return ask


def commit(lab, git, version):
    lab.write("version", version)
    git("add", "version")
    git("commit", "--quiet", "-m", version)
    return git("rev-parse", "HEAD")


def states(lab):
    rows = lab.json("sql", "spec.yaml", "select trial, git_commit, git_dirty from attempts")
    by_trial = {row["trial"]: (row["git_commit"], bool(row["git_dirty"])) for row in rows}
    return [by_trial[row["trial"]] for row in lab.results()]


def test_each_attempt_has_the_commit_and_the_dirty_state_of_its_start(lab, git):
    old, new = commit(lab, git, "old"), commit(lab, git, "new")
    git("checkout", "--quiet", old)
    lab.spec(command="cat version; " + GATED, matrix={"x": [1, 2, 3]})
    coordinator = lab.start("--quiet", launched=1)
    for x, change in [
        (1, lambda: git("checkout", "--quiet", new)),
        (2, lambda: lab.write("version", "edited")),
    ]:
        wait_for(lambda x=x: len(lab.launches()) == x)
        change()
        time.sleep(LONGER_THAN_PROMISED_S)
        lab.open_gate(x)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.outputs() == ["old", "new", "edited"]
    assert states(lab) == [(old, False), (new, False), (new, True)]
    assert f"trials now start from commit {new[:10]} with changes" in lab.read("background.log")
    assert "different commits" in lab.onward("summary", "spec.yaml").stderr


def test_trials_that_were_queued_behind_a_long_one_get_the_new_commit(lab, git):
    old = commit(lab, git, "old")
    lab.spec(command="cat version; [ {{x}} != 60 ] || { " + GATED + "; }", matrix={"x": list(range(80))})
    coordinator = lab.start(launched=1)
    new = commit(lab, git, "new")
    time.sleep(LONGER_THAN_PROMISED_S)
    wait_for(lambda: len(lab.journal("assigned")) - len(lab.journal("released")) == 61)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert [state for state, _ in states(lab)] == [old] * 61 + [new] * 19


@pytest.mark.parametrize("command", [["run", "--quiet"], ["plan"], ["plan", "--format", "json"]])
def test_results_from_another_commit_are_warned_of(lab, git, command):
    old = commit(lab, git, "old")
    lab.spec(command="true", matrix={"x": [1, 2]})
    lab.run()
    assert "commit" not in lab.onward(*command, "spec.yaml").stderr
    commit(lab, git, "new")
    assert f"the results are from commit {old[:10]}" in lab.onward(*command, "spec.yaml").stderr
    lab.run("--redo", "x = 1")
    assert f"1 of the 2 results is from commit {old[:10]}" in lab.onward(*command, "spec.yaml").stderr


def test_the_commit_is_recorded_though_sigchld_is_ignored(lab, git):
    head = commit(lab, git, "old")
    lab.spec(command="true")
    lab.run(preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert states(lab) == [(head, False)]


@pytest.mark.parametrize("change", ["echo new > code/a.txt", "rm code/a.txt", "touch code/b.txt"])
def test_nothing_more_starts_once_an_identity_file_has_changed(lab, change):
    lab.write("code/a.txt", "old")
    command = f"{SIGN}; [ -e changed ] || {{ touch changed; {change}; sleep {LONGER_THAN_PROMISED_S}; }}"
    lab.spec(command=command, matrix={"x": [1, 2, 3]}, identity={"files": ["code/*.txt"]})
    assert f"{change.split()[-1]} has changed" in lab.run("--quiet", code=3).stderr
    assert lab.statuses() == ["ok", "pending", "pending"]
    (lab.folder / "code" / "b.txt").unlink(missing_ok=True)
    lab.write("code/a.txt", "old")
    lab.run()
    assert lab.launches() == ["1", "2", "3"]


def test_setup_may_rewrite_an_identity_file_and_a_trial_may_touch_it(lab):
    lab.write("a.txt", "old")
    keys = {"setup": "echo formatted > a.txt", "identity": {"files": ["a.txt"]}}
    lab.spec(command="touch a.txt; sleep 0.05", matrix={"x": [1, 2, 3]}, **keys)
    assert "'setup' changed a.txt" in lab.run().stderr
    assert lab.statuses() == ["ok"] * 3


def test_the_last_trial_is_named_if_an_identity_file_changes_while_it_runs(lab):
    lab.write("a.txt", "old")
    command = f"{SIGN}; [ -e changed ] || {{ touch changed; echo new > a.txt; }}; cat a.txt"
    lab.spec(command=command, matrix={"x": [1]}, identity={"files": ["a.txt"]})
    redo = re.search(r'--redo "(.*)"', lab.run("--quiet", code=None).stderr)[1]
    lab.write("a.txt", "old")
    lab.run("--redo", redo)
    assert lab.outputs() == ["old"]


def test_a_commit_during_the_last_trial_is_warned_of(lab, git):
    commit(lab, git, "old")
    lab.spec(command=GATED, matrix={"x": [1]})
    coordinator = lab.start("--quiet", launched=1)
    new = commit(lab, git, "new")
    time.sleep(LONGER_THAN_PROMISED_S)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert new[:10] in lab.read("background.log")


def test_results_of_the_clean_commit_are_not_taken_for_those_of_an_edit(lab, git):
    head = commit(lab, git, "old")[:10]
    lab.spec(command="true")
    lab.run()
    lab.write("version", "edited")
    assert f"from commit {head}, and none from {head} with changes" in lab.run("--quiet").stderr


def test_a_trial_that_resumes_under_another_commit_is_warned_of(lab, git):
    old = commit(lab, git, "old")
    lab.training(hold_at=[150])
    coordinator = lab.start(launched=1)
    wait_for(lambda: lab.journal("saved"))
    lab.onward("stop", "spec.yaml", "--force")
    coordinator.wait()
    new = commit(lab, git, "new")
    warning = f"1 trial began under commit {old[:10]}, and will resume under {new[:10]}"
    assert warning in lab.onward("plan", "spec.yaml").stderr
