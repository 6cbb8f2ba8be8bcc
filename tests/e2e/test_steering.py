"""Stopping, cancelling, and the flags that choose what runs."""

import signal

import pytest
from lab import GATED, SIGN, Terminal, kill, wait_for

STUBBORN = "trap 'echo term >> signals' TERM; " + SIGN + "; while :; do sleep 0.02; done"


@pytest.mark.parametrize(("how", "code"), [("ctrl-c", 130), ("sigterm", 75), ("stop", 75)])
def test_a_stop_is_polite_and_costs_no_retry(lab, how, code):
    lab.spec(command="trap 'echo polite; exit 0' TERM; " + GATED, matrix={"x": [1, 2, 3]}, parallel=2)
    coordinator = lab.start(launched=2)
    if how == "stop":
        lab.onward("stop", "spec.yaml")
        assert lab.status()["active"] is False
    else:
        coordinator.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGTERM)
    assert coordinator.wait() == code
    assert lab.processes() == []
    assert lab.statuses() == ["pending"] * 3
    assert lab.logs(0) == "polite\n"
    lab.open_gate()
    lab.run()
    assert lab.attempts(0) == ["interrupted", "ok"]


def test_a_second_ctrl_c_kills(lab):
    lab.spec(command=STUBBORN, params={"x": 1}, grace="1h")
    terminal = Terminal(lab, "run", "spec.yaml")
    wait_for(lab.launches)
    terminal.type("\x03")
    terminal.expect("Ctrl-C again")
    wait_for(lambda: lab.read("signals"))
    terminal.type("\x03")
    assert terminal.finish() == 130
    assert lab.show()["history"][0]["signal"] == signal.SIGKILL


def test_the_deadline_leaves_the_rest_to_resume(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2]})
    lab.run("--deadline", "300ms", code=75)
    assert lab.statuses() == ["pending", "pending"]
    lab.open_gate()
    lab.run("--deadline", "1h")


def test_stop_ends_trials_whose_coordinator_is_dead(lab):
    lab.spec(command=STUBBORN, params={"x": 1}, grace="1h")
    kill(lab.start(launched=1))
    lab.onward("stop", "spec.yaml", "--force")
    assert lab.statuses() == ["pending"]
    wait_for(lambda: lab.processes() == [])
    assert "Nothing is running" in lab.onward("stop", "spec.yaml").stderr


def test_a_stop_during_setup_starts_nothing(lab):
    lab.spec(command=SIGN, params={"x": "trial"}, setup="echo setup >> launches; sleep 1000")
    coordinator = lab.start(launched=1)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    assert lab.launches() == ["setup"]


@pytest.mark.parametrize("coordinator_lives", [True, False])
def test_cancel_ends_a_running_and_a_pending_trial_and_spares_the_rest(lab, coordinator_lives):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3, 4]}, parallel=2)
    coordinator = lab.start(launched=2)
    if not coordinator_lives:
        kill(coordinator)
    lab.onward("cancel", "spec.yaml", lab.trial(3)[:8], lab.trial(0))
    statuses = lab.statuses()
    assert (statuses[0], statuses[1], statuses[3]) == ("cancelled", "running", "cancelled")
    lab.open_gate()
    assert coordinator.wait() == (0 if coordinator_lives else -signal.SIGKILL)
    lab.run()
    assert sorted(lab.launches()) == ["1", "2", "3"]
    assert "ok already" in lab.onward("cancel", "spec.yaml", lab.trial(1)).stderr
    lab.run("--retry", "cancelled")
    assert lab.statuses() == ["ok"] * 4


def test_detach_returns_once_the_run_is_under_way(lab):
    lab.spec(command=GATED, params={"x": 1})
    assert "runs/spec/run.log" in lab.run("--detach").stderr
    assert lab.status()["active"] is True
    assert "in use" in lab.run("--detach", code=3).stderr
    lab.open_gate()
    wait_for(lambda: "1 ok" in lab.read("runs/spec/run.log"))
    lab.spec(comand="true")
    assert "Did you mean 'command'?" in lab.run("--detach", code=2).stderr


def test_fail_fast_leaves_the_rest_pending(lab):
    lab.spec(command=SIGN + "; [ {{x}} != 2 ]", matrix={"x": list(range(1, 9))})
    lab.run("--fail-fast", code=1)
    assert lab.statuses() == ["ok", "failed"] + ["pending"] * 6
    lab.run("--fail-fast", code=1)
    assert lab.launches() == [str(x) for x in range(1, 9)]


def test_fail_fast_is_exact_even_where_trials_would_be_queued_ahead(lab):
    lab.spec(command=["test", "{{x}}", "!=", "150"], matrix={"x": list(range(300))})
    lab.run("--fail-fast", code=1)
    assert lab.status()["counts"] == {"ok": 150, "failed": 1, "pending": 149}


def test_ten_like_failures_stop_a_new_run_with_one_message(lab):
    broken = (
        SIGN
        + "; [ -e fixed ] || { echo No module named torch, for {{x}} at 0x$ONWARD_TRIAL $(mktemp -u -p /tmp) >&2; exit 1; }"
    )
    lab.spec(command=broken, matrix={"x": [f"model{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]})
    result = lab.run("--quiet", code=1)
    assert "the first 10 trials all failed alike" in result.stderr
    assert (result.stderr.count("No module named torch"), result.stdout) == (1, "")
    assert lab.status()["counts"] == {"failed": 10, "pending": 16}
    lab.run(code=1)
    assert lab.status()["counts"] == {"failed": 26}
    lab.write("fixed", "")
    lab.run("--retry", "failed")


@pytest.mark.parametrize("command", ["exit $(({{x}} % 2 + 1))", "[ {{x}} = 9 ]"])
def test_failures_that_differ_or_follow_a_success_stop_nothing(lab, command):
    lab.spec(command=command, matrix={"x": list(range(30))})
    lab.run(code=1)
    assert "pending" not in lab.statuses()


def test_where_and_limit_choose_what_runs_now(lab):
    lab.spec(command=SIGN + "; [ {{x}} != 1 ]", matrix={"x": [1, 2, 3, 4, 5]})
    lab.run("--limit", "2", code=1)
    assert lab.launches() == ["1", "2"]
    result = lab.run("--where", "status = 'pending' and x / 2 > 1.5")
    assert "2 ok" in result.stderr
    assert lab.statuses() == ["failed", "ok", "pending", "ok", "ok"]
    assert "no trial is selected" in lab.run("--where", "x > 9").stderr


def test_shards_part_the_cells_and_keep_repeats_together(lab):
    lab.spec(command=SIGN, matrix={"x": list(range(20))}, repeat=2)
    shards = []
    for index in range(3):
        lab.run("--shard", f"{index}/3")
        shards.append([row["params"]["x"] for row in lab.json("results", f"runs/spec.shard-{index}-of-3")])
    assert all(shard and shard[::2] == shard[1::2] for shard in shards)
    assert sorted(row["params"]["x"] for row in lab.results()) == sorted(list(range(20)) * 2)
    assert len(lab.launches()) == 40
    assert "holds shard 0/3" in lab.refusal("--shard", "1/3", "--dir", "runs/spec.shard-0-of-3")


def test_trials_queued_behind_a_long_one_move_to_a_free_worker(lab):
    lab.write("trial", '[ "$1" != 280 ] || until [ -e go ]; do sleep 0.02; done')
    lab.spec(command="sh trial {{x}}", matrix={"x": list(range(300))}, parallel=2)
    coordinator = lab.start()
    wait_for(lambda: lab.segments() and lab.status()["counts"] == {"ok": 299, "running": 1})
    lab.open_gate()
    assert coordinator.wait() == 0
    assert {row["attempts"] for row in lab.results()} == {1}


def test_no_more_run_at_once_than_parallel_allows(lab):
    lab.spec(command=GATED, matrix={"x": list(range(6))}, parallel=5)
    lab.start("-j3", launched=3)
    assert lab.status()["counts"] == {"running": 3, "pending": 3}
    assert len(lab.journal("assigned")) == 3


def test_the_one_line_form(lab):
    lab.write("bench", '#!/bin/sh\necho "$#: $1|$2"', executable=True)
    arguments = ["run", "-p", "size=1,010", "-p", r"name=a b\,c", "--", "./bench", "{{size}}", "{{name}}"]
    lab.onward(*arguments)
    rows = lab.json("results", "runs/bench")
    assert [row["params"] for row in rows] == [{"size": 1, "name": "a b,c"}, {"size": "010", "name": "a b,c"}]
    assert lab.onward("logs", "runs/bench", rows[1]["trial"]).stdout == "2: 010|a b,c\n"
    assert "Nothing to run" in lab.onward(*arguments).stderr
    lab.onward("run", "-p", "x=7", "--set", "repeat=2", "--", SIGN)
    assert lab.launches() == ["7", "7"]
    assert (lab.folder / "runs" / "echo").is_dir()


def test_stop_reaches_a_suspended_shard_beside_an_unsharded_run(lab):
    lab.spec(command=GATED, matrix={"x": list(range(9))})
    lab.run("--where", "false")
    shard = lab.start("--shard", "0/2", launched=1)
    shard.suspend()
    lab.onward("stop", "spec.yaml")
    assert shard.wait() == 75
    assert "count twice" in lab.onward("results", "spec.yaml").stderr
