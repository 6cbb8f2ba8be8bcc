"""A run folder that is deleted, replaced, moved or copied while its processes live."""

import shutil
import signal
import subprocess

import pytest
from lab import GATED, ROOT, SIGN, is_alive, kill, wait_for


def report(score):
    return f"""echo '{{"score": {score}}}' >> "$ONWARD_METRICS\""""


def test_a_survivor_of_a_deleted_run_cannot_reach_the_files_of_the_next(lab):
    lab.spec(command="sh trial {{x}}", params={"x": 1})
    lab.write(
        "trial", f"echo old >> launches; until [ -e go ]; do sleep 0.02; done; {report(111)}; touch wrote"
    )
    kill(lab.start(launched=1))
    # A worker would end its trial once the folder has gone, so this one is held until the trial has written.
    (worker,) = lab.workers()
    worker.suspend()
    shutil.rmtree(lab.folder / "runs")
    (lab.folder / "trial").unlink()
    lab.write("trial", report(222))
    lab.run()
    lab.open_gate()
    wait_for((lab.folder / "wrote").exists)
    before = lab.snapshot("runs/spec/workers")
    worker.resume()
    wait_for(lambda: not is_alive(worker))
    assert lab.results()[0]["metrics"]["score"] == 222
    assert lab.snapshot("runs/spec/workers") == before
    assert lab.json("verify", "spec.yaml") == []


def test_a_run_starts_where_a_survivor_has_made_its_folders_again(lab):
    lab.spec(command="sh trial {{x}}", params={"x": 1})
    lab.write(
        "trial",
        f"""
        echo old >> launches
        until [ -e deleted ]; do sleep 0.02; done
        while :; do
          mkdir -p "$ONWARD_OUTPUT_DIR" "$ONWARD_CHECKPOINT_DIR/1"; {report(111)}; touch wrote; sleep 0.02
        done
        """,
    )
    kill(lab.start(launched=1))
    (worker,) = lab.workers()
    worker.suspend()
    shutil.rmtree(lab.folder / "runs")
    lab.write("deleted", "")
    wait_for((lab.folder / "wrote").exists)
    (lab.folder / "trial").unlink()
    lab.write("trial", report(222))
    lab.run()
    worker.resume()
    wait_for(lambda: lab.processes() == [])
    assert [(row["metrics"]["score"], row["attempts"]) for row in lab.results()] == [(222, 1)]
    assert lab.json("verify", "spec.yaml") == []


def test_a_repair_does_not_take_the_files_of_a_survivor(lab):
    lab.spec(command=report(222))
    lab.run()
    (own,) = lab.run_folder.glob("trials/*/*.metrics.jsonl")
    # This token sorts before any other.
    own.with_name(f"{lab.trial()}.1.w1-1-00000000.metrics.jsonl").write_text('{"score": 111}\n')
    (segment,) = lab.segments()
    lines = segment.read_bytes().split(b"\n")
    segment.write_bytes(
        b"\n".join(bytes(len(line)) if b'"type":"assigned"' in line else line for line in lines)
    )
    lab.onward("verify", "spec.yaml", "--repair")
    assert lab.results()[0]["metrics"]["score"] == 222


@pytest.mark.parametrize(
    "path",
    ["notes.txt", "trials", "trials/notes.txt", "trials/01/notes.txt", "by-hand/notes.txt", "slurm/job.sh"],
)
def test_a_folder_with_a_file_of_the_user_is_refused(lab, path):
    lab.spec(command="true")
    lab.write(f"runs/spec/{path}", "mine")
    assert "not a run, and not an empty folder" in lab.refusal()


def test_the_trials_of_a_deleted_run_are_ended(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2]}, parallel=2)
    kill(lab.start(launched=2))
    shutil.rmtree(lab.folder / "runs")
    wait_for(lambda: lab.processes() == [])
    assert not (lab.folder / "runs").exists()


def test_a_coordinator_whose_run_is_replaced_leaves_the_new_run_alone(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3, 4]}, parallel=2)
    first = lab.start(launched=2)
    old = lab.processes()
    first.suspend()
    shutil.rmtree(lab.folder / "runs")
    second = lab.start(launched=4)
    first.resume()
    assert first.wait() == 3
    assert "runs/spec was moved or deleted while it ran" in lab.read("background.log")
    assert "Finished work is safe" not in lab.read("background.log")
    wait_for(lambda: not any(map(is_alive, old)))
    lab.open_gate()
    assert second.wait() == 0
    assert sorted(lab.launches()) == ["1", "1", "2", "2", "3", "4"]
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("ok", 1)] * 4


@pytest.mark.parametrize("has_coordinator", [False, True])
def test_stop_ends_the_trials_of_a_moved_run_which_then_resumes(lab, has_coordinator):
    lab.spec(command=GATED, params={"x": 1})
    coordinator = lab.start(launched=1)
    if not has_coordinator:
        kill(coordinator)
    lab.run_folder.rename(lab.folder / "moved")
    lab.onward("stop", "moved", "--force")
    wait_for(lambda: lab.processes() == [])
    lab.open_gate()
    lab.run("--dir", "moved")
    assert [(row["status"], row["attempts"]) for row in lab.json("results", "moved")] == [("ok", 2)]


def test_a_copy_of_a_live_run_is_free_and_leaves_the_original_alone(lab):
    lab.spec(command=SIGN + '; case "$ONWARD_METRICS" in */copy/*) exit;; esac; ' + GATED, params={"x": 1})
    coordinator = lab.start(launched=2)
    wait_for(lambda: lab.journal("started"))
    subprocess.run(["cp", "-a", lab.run_folder, lab.folder / "copy"], check=True)
    assert lab.json("status", "copy")["active"] is False
    lab.run("--dir", "copy")
    history = lab.json("show", "copy", lab.trial())["history"]
    assert [attempt["status"] for attempt in history] == ["lost", "ok"]
    assert "copied from" in history[0]["evidence"]
    assert "in use" in lab.run(code=3).stderr
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.attempts() == ["ok"]


@pytest.mark.parametrize("kind", ["stdout", "metrics"])
def test_a_raw_file_that_grew_after_its_attempt_is_noticed(lab, kind):
    lab.spec(command="echo 1; " + report(1), after=report(2))
    lab.run()
    assert lab.json("verify", "spec.yaml") == []
    assert lab.results()[0]["metrics"]["score"] == 2
    with open(lab.show()["history"][0]["files"][kind], "a") as file:
        file.write('{"score": 3}\n')
    assert "after its attempt ended" in lab.onward("verify", "spec.yaml", code=1).stdout
    if kind == "metrics":
        assert "has since grown" in lab.onward("results", "spec.yaml").stderr


def test_a_run_of_the_first_release_is_sound(lab):
    shutil.copytree(ROOT / "tests" / "old-runs" / "format-1" / "run", lab.folder / "old")
    assert lab.json("verify", "old") == []


@pytest.mark.parametrize("verb", ["stop", "cancel"])
def test_a_stopped_worker_is_continued_to_obey(lab, verb):
    lab.spec(command=GATED, params={"x": 1})
    coordinator = lab.start(launched=1)
    trial = lab.trial()
    lab.workers()[0].send_signal(signal.SIGSTOP)
    wait_for(lambda: lab.workers()[0].status() == "stopped")
    lab.onward(verb, "spec.yaml", "--force" if verb == "stop" else trial)
    assert coordinator.wait() == (75 if verb == "stop" else 0)
