"""Kills, torn journals and rival coordinators."""

import collections
import csv
import os
import random
import shutil
import signal
import subprocess

import psutil
import pytest
from lab import GATED, SIGN, Terminal, cannot_run, is_alive, kill, wait_for


def test_trials_outlive_their_coordinator_and_are_adopted(lab):
    lab.spec(command=GATED + "; echo done {{x}}; exit {{x}}", matrix={"x": [3, 4, 0]}, parallel=2)
    kill(lab.start(launched=2))
    assert lab.status()["active"] is False

    lab.open_gate(3)
    wait_for(lambda: lab.statuses() == ["failed", "running", "pending"])
    second = lab.start(launched=3)
    assert "adopted 1 still running" in lab.read("background.log")
    lab.open_gate()
    assert second.wait() == 1
    assert [(row["exit_code"], row["attempts"]) for row in lab.results()] == [(3, 1), (4, 1), (0, 1)]
    assert sorted(lab.launches()) == ["0", "3", "4"]
    assert lab.outputs() == ["done 3\n", "done 4\n", "done 0\n"]
    assert lab.processes() == []


def test_an_adopted_trial_keeps_its_slot(lab):
    exclusive = "mkdir slot || exit 9; " + GATED + "; rmdir slot"
    lab.spec(command=exclusive, matrix={"x": [1, 2]})
    kill(lab.start(launched=1))
    second = lab.start()
    wait_for(lambda: lab.status()["active"])
    lab.open_gate()
    assert second.wait() == 0


def test_after_everything_is_killed_only_the_unfinished_run_again(lab):
    lab.spec(command=GATED, matrix={"x": list(range(10))}, parallel=2)
    for x in range(4):
        lab.open_gate(x)
    lab.start(launched=6)
    lab.kill_everything()
    assert lab.status()["counts"] == {"ok": 4, "pending": 6}
    # Short trials are queued ahead, so these need not be the next two.
    cut_short = {int(x) for x in lab.launches()} - set(range(4))
    assert len(cut_short) == 2

    lab.open_gate()
    lab.run()
    assert lab.status()["counts"] == {"ok": 10}
    assert collections.Counter(lab.launches()) == {str(x): 2 if x in cut_short else 1 for x in range(10)}
    assert lab.attempts(min(cut_short)) == ["lost", "ok"]


def test_a_killed_workers_trial_is_ended_before_it_runs_again(lab):
    lab.write(
        "trial",
        """
        [ -e child ] && { [ "$(ps -o state= -p "$(cat child)" | tr -d Z)" = "" ]; exit; }
        setsid sleep 1000 & echo $! > child
        echo x >> launches
        sleep 1000
        """,
    )
    lab.spec(command="bash trial")
    coordinator = lab.start(launched=1)
    kill(*coordinator.children())
    assert coordinator.wait() == 0
    assert lab.attempts() == ["lost", "ok"]
    assert lab.processes() == []


def test_a_trial_that_kills_its_worker_does_not_loop_for_ever(lab):
    lab.spec(command=SIGN + "; [ {{x}} = fine ] || kill -9 $PPID", matrix={"x": ["rogue", "fine"]})
    assert "its worker was killed 20 times" in lab.run(code=1).stderr
    assert lab.statuses() == ["failed", "ok"]
    assert lab.launches().count("rogue") == 20


def test_a_shutdown_that_reaches_the_worker_is_an_interruption_not_a_failure(lab):
    lab.spec(command="[ -e launches ] || { " + SIGN + "; kill $PPID $$; sleep 1000; }", params={"x": 1})
    lab.run()
    assert lab.attempts() == ["interrupted", "ok"]


def test_a_closed_terminal_leaves_the_trials_running(lab):
    lab.spec(command=GATED, params={"x": 1})
    terminal = Terminal(lab, "run", "spec.yaml")
    wait_for(lab.launches)
    os.close(terminal.master)
    assert terminal.process.wait() == -signal.SIGHUP
    assert lab.statuses() == ["running"]
    lab.open_gate()
    lab.run()
    assert lab.launches() == ["1"]


def test_a_journal_cut_anywhere_resumes_twice(lab):
    """The unit tests try every byte; here the binary gets each line's ends and a byte between."""
    lab.spec(command=SIGN + """; echo '{"n": 1}' >> "$ONWARD_METRICS"; echo out""", matrix={"x": [1, 2, 3]})
    lab.run("-j2")
    whole = lab.segments()[0].read_bytes()
    shutil.copytree(lab.run_folder, lab.folder / "pristine")
    ends = [index + 1 for index, byte in enumerate(whole) if byte == ord("\n")]
    for length in sorted({0, *ends, *(end - 1 for end in ends), *(end - 40 for end in ends)}):
        shutil.rmtree(lab.run_folder)
        shutil.copytree(lab.folder / "pristine", lab.run_folder)
        lab.segments()[0].write_bytes(whole[:length])
        lab.write("launches", "")
        survivors = whole[: whole.rfind(b"\n", 0, length) + 1].count(b'"type":"ended"')
        lab.run()
        assert len(lab.launches()) == 3 - survivors, length
        lab.run()
        assert len(lab.launches()) == 3 - survivors, length
        assert (lab.statuses(), lab.logs(2)) == (["ok"] * 3, "out\n"), length


def test_damage_is_reported_and_not_taken_for_a_torn_tail(lab):
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]})
    lab.run()
    segment = lab.segments()[0]
    whole = segment.read_bytes()
    segment.write_bytes(whole.replace(b'"status":"ok"', b'"status":"ko"', 1))
    start = whole.rfind(b"\n", 0, whole.index(b'"status":"ok"')) + 1
    before = lab.snapshot()
    for command in ["run", "results"]:
        message = lab.onward(command, "spec.yaml", code=3).stderr
        assert f"bytes {start} to {whole.index(10, start) + 1} of runs/spec/journal/000001.jsonl" in message
    assert lab.snapshot() == before


def test_a_newer_format_is_refused_by_name(lab):
    lab.spec(command="true")
    lab.run()
    lab.write("runs/spec/journal/000002.jsonl", '{"type":"header","format":99,"version":"7.0.0"}\n')
    assert "run format 99, from Onward 7.0.0" in lab.run(code=3).stderr


def test_raw_files_that_a_power_cut_shortened_are_noticed(lab):
    lab.spec(command="""echo 0123456789; echo '{"loss": 0.25}' >> "$ONWARD_METRICS" """)
    lab.run()
    for path in lab.show()["history"][0]["files"].values():
        if path:
            os.truncate(path, 4)
    assert "wrote 15 bytes of metrics" in lab.onward("results", "spec.yaml").stderr
    assert "wrote 11 bytes" in lab.onward("logs", "spec.yaml", lab.trial()).stderr


@pytest.mark.parametrize("frozen", [False, True])
def test_a_second_run_is_refused_with_the_owners_host_and_pid(lab, frozen):
    lab.spec(command=GATED, params={"x": 1})
    first = lab.start(launched=1)
    if frozen:
        first.suspend()
    assert f"in use by pid {first.pid} on {os.uname().nodename}" in lab.run(code=3).stderr
    first.resume()
    lab.open_gate()
    assert first.wait() == 0
    assert lab.launches() == ["1"]


def test_of_simultaneous_starts_exactly_one_runs(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2]})
    rivals = [lab.start() for _ in range(6)]
    wait_for(lambda: sum(rival.poll() is not None for rival in rivals) == 5)
    lab.open_gate()
    assert sorted(rival.wait() for rival in rivals) == [0, 3, 3, 3, 3, 3]
    assert lab.launches() == ["1", "2"]


def start_on_another_host(lab, **options):
    other_host = ["unshare", "--user", "--map-root-user", "--uts", "sh", "-c"]
    other_host += ['echo far > /proc/sys/kernel/hostname || hostname far; exec "$@"', "-"]
    if subprocess.run([*other_host, "sh", "-c", '[ "$(uname -n)" = far ]'], capture_output=True).returncode:
        cannot_run("this user cannot make a namespace with another host name")
    lab.prefix = other_host
    process = lab.start(**options)
    lab.prefix = []
    return process


def test_an_owner_on_another_host_is_respected_and_can_be_stopped(lab):
    lab.spec(command=GATED, params={"x": 1})
    far = start_on_another_host(lab, launched=1)
    assert f"in use by pid {far.pid} on far" in lab.run(code=3).stderr
    assert lab.status()["active"] is True
    lab.onward("stop", "spec.yaml")
    assert far.wait() == 75
    lab.open_gate()
    lab.run()


@pytest.mark.slow
def test_a_silent_owner_on_another_host_is_taken_over_and_fenced(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2]})
    zombie = start_on_another_host(lab, launched=1)
    zombie.suspend()
    heir = lab.start()
    wait_for(lambda: len(lab.segments()) == 2)
    zombie.resume()
    assert zombie.wait() == 3
    assert "another process has taken over" in lab.read("background.log")
    lab.open_gate()
    assert heir.wait() == 0
    assert lab.launches() == ["1", "2"]
    assert [row["host"] for row in lab.results()] == ["far", os.uname().nodename]


def kill_three_times(lab, total):
    """The coordinator alone, then a worker and the coordinator, then everything."""
    chance = random.Random(1)
    for number in range(3):
        coordinator = lab.start("-j2", launched=total * (number + 1) // 5 + chance.randrange(50))
        workers = coordinator.children()
        if number == 2:
            lab.kill_everything()
        kill(*workers[:number], coordinator)
        assert coordinator.wait() == -signal.SIGKILL
    lab.run("-j2")

    rows = lab.results()
    assert [row["status"] for row in rows] == ["ok"] * total
    accepted = collections.Counter(r["trial"] for r in lab.journal("ended") if r["status"] == "ok")
    assert accepted == {row["trial"]: 1 for row in rows}
    # Only an attempt that died with its worker may have run twice, and its restart is on record.
    launches = collections.Counter(lab.launches())
    assert all(1 <= launches[row["trial"]] <= row["attempts"] for row in rows)
    assert sum(row["attempts"] for row in rows) <= total + 3
    return rows


SIGN_WITH_ID = ["sh", "-c", 'echo "$ONWARD_TRIAL" >> launches']


def test_queued_trials_are_recorded_exactly_once_through_three_kills(lab):
    lab.spec(command=SIGN_WITH_ID, matrix={"x": list(range(50)), "y": list(range(60))})
    kill_three_times(lab, 3000)


def test_nvfusers_table_is_recorded_exactly_once_through_three_kills(lab, samples):
    table = samples / "nvfuser" / "matmul_problems.csv"
    lab.spec(command=SIGN_WITH_ID, table=str(table))
    rows = kill_three_times(lab, 7999)
    with open(table) as file:
        expected = dict.fromkeys(tuple(row.values()) for row in csv.DictReader(file))
    assert [tuple(map(str, row["params"].values())) for row in rows] == list(expected)
    assert "and runs once" in lab.read("background.log")


def test_output_that_cannot_be_saved_stops_the_run_and_fails_nothing(lab):
    lab.spec(command="head -c 3000000 /dev/zero", matrix={"x": [1, 2]})
    lab.prefix = ["prlimit", "--fsize=1000000"]
    assert "File too large" in lab.run(code=3).stderr
    lab.prefix = []
    wait_for(lambda: lab.statuses() == ["pending", "pending"])
    lab.run()
    assert lab.statuses() == ["ok", "ok"]


def test_all_of_setup_dies_with_its_coordinator(lab):
    lab.spec(command="true", setup="setsid sleep 1000 & echo $! >> launches; wait")
    coordinator = lab.start(launched=1)
    setup = psutil.Process(int(lab.launches()[0]))
    kill(coordinator)
    assert wait_for(lambda: not is_alive(setup))
