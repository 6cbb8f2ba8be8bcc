"""The state cache of a large run, and the readers that follow a run."""

import json
import shutil
import subprocess
import sys

import pytest
from lab import kill, wait_for
from test_serve import Server

TRIALS = 4000
SCRIPT = """
    import os, time
    import onward

    for trial in onward.trials():
        x = trial.params["x"]
        with open("launches", "a") as launches:
            launches.write(f"{x}\\n")
        while x >= int(os.environ["GATE"]) and not os.path.exists("go"):
            time.sleep(0.02)
        if x % 1000 == 7:
            onward.report(score=x)
        trial.exit_code = int(x == 50)
"""


def large(lab, gate=TRIALS, **keys):
    lab.write("script.py", SCRIPT)
    lab.env["GATE"] = str(gate)
    lab.spec(
        **{"command": [sys.executable, "script.py"], "reuse": True, "matrix": {"x": list(range(TRIALS))}}
        | keys
    )
    return lab.run_folder / "state.cache"


@pytest.fixture
def cache(lab):
    path = large(lab)
    lab.run(code=1)
    assert path.exists()
    return path


def answers(lab):
    return lab.results("--all"), lab.status(), lab.plan(), lab.plan("--retry", "failed")


def bytes_read(process):
    return process.io_counters().read_chars


def test_a_small_run_has_none(lab):
    lab.spec(command="true", repeat=3)
    lab.run()
    assert not (lab.run_folder / "state.cache").exists()


def test_the_answers_are_the_same_with_it_without_it_and_with_a_spoilt_one(lab, cache):
    expected, whole = answers(lab), cache.read_bytes()
    middle = len(whole) // 2
    for spoilt in [b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]]:
        cache.write_bytes(spoilt)
        assert answers(lab) == expected
    cache.unlink()
    assert answers(lab) == expected
    lab.run(code=1)
    assert (cache.exists(), len(lab.launches())) == (True, TRIALS)


def test_a_resume_uses_it_and_so_leaves_it_alone(lab, cache):
    before = cache.read_bytes()
    assert "3,999 ok" in lab.run(code=1).stderr
    assert cache.read_bytes() == before


def test_its_trials_can_be_retried_redone_kept_and_scored(lab, cache):
    lab.run("--retry", "failed", "--redo", "x = 3", code=1)
    assert lab.launches()[TRIALS:] == ["3", "50"]
    large(lab, env={"NEW": "1"}, objective={"metric": "wall_s", "goal": "min"})
    lab.run("--keep-results", code=1)
    assert len(lab.launches()) == TRIALS + 2
    expected = answers(lab), lab.json("best", "spec.yaml")
    cache.unlink()
    assert (answers(lab), lab.json("best", "spec.yaml")) == expected


def test_it_hides_no_damage_to_the_journal(lab, cache):
    segment = lab.segments()[0]
    text = segment.read_bytes()
    segment.write_bytes(text.replace(b'"seq":1000,', b'"seq":1999,'))
    assert "damaged" in lab.onward("status", "spec.yaml", code=3).stderr
    lab.onward("verify", "spec.yaml", "--repair", code=None)
    expected = answers(lab)
    cache.unlink()
    assert answers(lab) == expected


def test_that_of_another_run_is_ignored(lab, cache):
    other = cache.read_bytes()
    shutil.rmtree(lab.run_folder)
    lab.run("--limit", "10")
    cache.write_bytes(other)
    assert lab.status()["counts"] == {"ok": 10, "pending": TRIALS - 10}


def test_a_killed_run_resumes_from_one_that_was_saved_on_the_way(lab):
    cache = large(lab, gate=3500)
    coordinator = lab.start(launched=3501)
    wait_for(cache.exists)
    kill(coordinator)
    lab.open_gate()
    lab.run(code=1)
    assert sorted(map(int, lab.launches())) == list(range(TRIALS))
    assert lab.status()["counts"] == {"ok": TRIALS - 1, "failed": 1}


def test_watching_reads_only_what_is_new(lab):
    large(lab, gate=3500)
    coordinator = lab.start(launched=3501)
    watcher = lab.start(
        command=("status", "spec.yaml", "--watch", "--format", "jsonl"), stdout=subprocess.PIPE
    )
    while json.loads(watcher.stdout.readline())["counts"].get("ok") != 3499:
        pass
    # The first look after the journal has stopped growing reads the worker's reports, once.
    reads = watcher.io_counters().read_count
    wait_for(lambda: watcher.io_counters().read_count > reads + 200)
    before, reads = bytes_read(watcher), watcher.io_counters().read_count
    wait_for(lambda: watcher.io_counters().read_count > reads + 100)
    assert bytes_read(watcher) - before < lab.segments()[0].stat().st_size / 2
    lab.open_gate()
    assert json.loads(watcher.stdout.readlines()[-1])["counts"] == {"ok": TRIALS - 1, "failed": 1}
    assert (coordinator.wait(), watcher.wait()) == (1, 0)


def test_serving_reads_a_finished_trials_metrics_no_more_until_the_spec_or_the_run_changes(lab):
    report = """seq -f '{"loss": %g}' $LINES >> "$ONWARD_METRICS"; """
    keys = {"command": report + "echo {{x}} >> launches; [ {{x}} = 1 ] || sleep 600", "matrix": {"x": [1, 2]}}
    lab.spec(**keys, env={"LINES": "{{ lines }}"}, computed={"lines": "100000 * (2 - x)"})
    lab.start(launched=2)
    server = Server(lab, "spec.yaml")
    size = max(path.stat().st_size for path in lab.run_folder.glob("trials/*/*.metrics.jsonl"))

    def overview():
        return json.dumps(server.json("overview")["overview"]["trials"])

    def wait_for_readings(count):
        editions = set()
        wait_for(lambda: editions.add(server.json("overview")["edition"]) or len(editions) > count)

    wait_for_readings(4)
    before = bytes_read(server.process)
    wait_for_readings(3)
    assert bytes_read(server.process) - before < size
    assert "50000.5" not in overview()
    lab.spec(
        **keys,
        env={"LINES": "{{ lines }}"},
        computed={"lines": "100000 * (2 - x)"},
        metrics={"loss": {"reduce": "mean"}},
    )
    wait_for(lambda: "50000.5" in overview())
    lab.onward("stop", "spec.yaml", "--force")
    shutil.rmtree(lab.run_folder)
    lab.spec(command=report, env={"LINES": "77777"})
    lab.run()
    wait_for(lambda: server.ask(server.home + "overview")[0] == 200 and "77777" in overview())
