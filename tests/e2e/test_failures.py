"""Out-of-memory, hangs and faults, from real processes. tests/unit/diagnosis_test.cpp has the logs of every stack."""

import shlex
import subprocess
import sys

import pytest
from lab import GATED, OOM_LINE, SIGN, cannot_run, kill, wait_for

PYTHON = shlex.quote(sys.executable)
OOM = f"{{ echo '{OOM_LINE}' >&2; exit 1; }}"


def test_an_oom_is_retried_once_recorded_and_passed_over(lab):
    lab.spec(command=SIGN + "; [ {{x}} -lt 512 ] || " + OOM, matrix={"x": [512, 8, 16]}, retries=3)
    assert "--retry oom" in lab.run().stderr
    assert lab.launches() == ["512", "512", "8", "16"]
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [
        ("oom", OOM_LINE),
        ("ok", None),
        ("ok", None),
    ]
    lab.run()
    lab.run("--retry", "oom", "--set", "oom.retries=0")
    assert lab.attempts() == ["oom"] * 3


def test_a_trial_that_runs_out_only_beside_another_is_retried_alone(lab):
    lab.write(
        "trial",
        """
        echo $1 >> launches; touch running-$1; trap "rm running-$1" EXIT
        [ $1 = big ] || { until [ -e go ]; do sleep 0.02; done; exit; }
        [ $ONWARD_ATTEMPT = 2 ] || until [ -e running-a ]; do sleep 0.02; done
        [ "$(echo running-*)" = running-big ] || { echo MemoryError >&2; exit 1; }
        """,
    )
    lab.spec(command="sh trial {{x}}", matrix={"x": ["big", "a", "b"]}, parallel=2)
    first = lab.start(launched=2)
    wait_for(lambda: lab.waits().get("big") == "the host to itself")
    kill(first)
    second = lab.start()
    wait_for(lambda: lab.status()["active"])
    lab.open_gate()
    assert second.wait() == 0
    assert (lab.launches()[2:], lab.attempts()) == (["big", "b"], ["oom", "ok"])


def test_real_allocation_failures_are_oom_and_a_plain_kill_is_not(lab):
    lab.write(
        "alloc.cpp",
        "#include <vector>\nint main(int n, char**) { return std::vector<char>(n * (1UL << 60))[0]; }",
    )
    commands = {
        "c++": "./alloc",
        "python": PYTHON + " -c 'bytearray(1 << 60)'",
        "wrapped": PYTHON + " -c 'import subprocess; subprocess.run([\"./alloc\"], check=True)'",
        "killed": "kill -9 $$",
    }
    lab.spec(
        setup="g++ alloc.cpp -o alloc", scenarios={name: {"command": text} for name, text in commands.items()}
    )
    lab.run(code=1)
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [
        ("oom", "what():  std::bad_alloc"),
        ("oom", "MemoryError"),
        ("oom", "what():  std::bad_alloc"),
        ("failed", "killed by SIGKILL"),
    ]


def test_an_oom_that_was_survived_is_a_note_and_explains_no_later_crash(lab):
    lab.write(
        "trial.py",
        """
        import os, sys, traceback
        try:
            bytearray(1 << 60)
        except MemoryError:
            traceback.print_exc()
        print("step 1")
        exec(sys.argv[1])
        """,
    )
    lab.spec(
        command=[sys.executable, "trial.py", "{{x}}"],
        matrix={"x": ["pass", "{}['lr']", "os.kill(os.getpid(), 11)"]},
    )
    assert "it recovered from out-of-memory: MemoryError" in lab.run(code=1).stderr
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [
        ("ok", 1),
        ("failed", 1),
        ("failed", 1),
    ]
    assert lab.results()[1]["evidence"] == "KeyError: 'lr'"


def test_a_gigabyte_of_progress_bar_then_an_oom(lab):
    lab.write(
        "trial.py",
        f"""
        import sys
        bar = b"\\r\\x1b[32m 42%|\\xe2\\x96\\x88\\xe2\\x96\\xff  | 420/1000 [00:10<00:14, 41.2it/s]\\x1b[0m" * 20000
        for _ in range(2**30 // len(bar) + 1):
            sys.stderr.buffer.write(bar)
        sys.stderr.buffer.write(b"{OOM_LINE}\\n")
        sys.exit(1)
        """,
    )
    lab.spec(command=[sys.executable, "trial.py"], oom={"retries": 0})
    lab.prefix = ["prlimit", f"--data={100 << 20}"]
    lab.run()
    (row,) = lab.results()
    assert row["status"] == "oom"
    assert row["evidence"].endswith(OOM_LINE)
    (log,) = (lab.run_folder / "trials").rglob("*.stderr")
    assert log.stat().st_size > 2**30
    log.unlink()


def test_a_silent_trial_stalls_and_keeps_its_metrics(lab):
    hang = """echo '{"loss": 0.5}' >> "$ONWARD_METRICS"; trap '' TERM; sleep 1000"""
    hangs = {"command": hang, "stall_timeout": "2s", "grace": "100ms"}
    lab.spec(scenarios={"hangs": hangs, "fine": {"command": "true"}})
    lab.run(code=1)
    stalled, fine = lab.results()
    assert (stalled["status"], stalled["metrics"]["loss"], fine["status"]) == ("stalled", 0.5, "ok")
    assert stalled["evidence"] == "no output and no metric for 2s"


@pytest.mark.parametrize("sign", ["echo", "echo >&2", 'echo {} >> "$ONWARD_METRICS"'])
def test_output_or_a_metric_is_a_sign_of_life(lab, sign):
    lab.spec(command=f"while :; do {sign}; sleep 0.05; done", stall_timeout="3s", timeout="4s")
    lab.run(code=1)
    assert lab.statuses() == ["timeout"]


def test_the_order_of_judgement(lab):
    def declare(status):
        return f"""echo '{{"status": "{status}", "reason": "because"}}' >> "$ONWARD_METRICS"; """

    cases = {
        "declared over exit 0": (declare("oom"), "oom", "because"),
        "declared over a rule": (declare("skipped") + "echo flaky; false", "skipped", "because"),
        "no other status is declared": (declare("training"), "ok", None),
        "a rule over exit 0": (
            r"printf '\033[1mUnsupported\033[0m dtype: fp8\n'; seq 200000",
            "skipped",
            "Unsupported dtype: fp8",
        ),
        "a rule over the log": ("echo harmless; " + OOM, "ok", "harmless"),
        "the first rule": ("echo harmless >&2; echo Unsupported dtype", "skipped", "Unsupported dtype"),
        "our own reason": (
            declare("skipped") + "echo harmless; sleep 1000",
            "timeout",
            "still running at the timeout of 3s",
        ),
    }
    rules = [
        {"match": "^Unsupported dtype", "status": "skipped"},
        {"match": "harmless$", "status": "ok"},
        {"match": "flaky", "status": "failed"},
    ]
    scenarios = {name: {"command": command} for name, (command, _, _) in cases.items()}
    scenarios["our own reason"]["timeout"] = "3s"
    lab.spec(scenarios=scenarios, classify=rules)
    lab.run(code=1)
    assert {row["scenario"]: (row["status"], row["evidence"]) for row in lab.results()} == {
        name: case[1:] for name, case in cases.items()
    }
    assert (lab.attempts(0), lab.attempts(1)) == (["oom", "oom"], ["skipped"])
    assert "Nothing to run" in lab.run(code=1).stderr


def test_larger_cells_are_skipped_once_a_smaller_one_is_oom(lab):
    lab.spec(
        command="echo {{model}}{{x}} >> launches; [ {{model}} = small -o {{x}} -lt 16 -o -e fixed ] || "
        + OOM,
        matrix={"model": ["big", "small"], "x": [16, 8, 32, 64]},
        computed={"half": "x / 2"},
        oom={"monotonic": ["x"], "retries": 0},
    )
    assert "5 ok, 1 oom, 2 skipped" in lab.run().stderr
    assert lab.launches() == ["big16", "big8", "small16", "small8", "small32", "small64"]
    assert lab.results()[2]["evidence"] == f"oom.monotonic: x=16 ran out of memory (trial {lab.trial(0)})"
    assert (
        "5 ok, 1 oom, 3 skipped"
        in lab.run("--set", "x=[16, 8, 32, 64, 128]", "--where", "model = 'big' or x < 128").stderr
    )
    assert len(lab.launches()) == 6
    lab.write("fixed", "")
    lab.run("--retry", "oom")
    assert lab.statuses() == ["ok"] * 8


def test_with_several_sizes_only_cells_at_least_as_large_in_all_are_skipped(lab):
    keys = {"matrix": {"a": [2, 1, 3], "b": [2, 1, 3]}, "oom": {"monotonic": ["a", "b"]}}
    lab.spec(command="[ {{a}}{{b}} != 22 ] || " + OOM, **keys)
    lab.run()
    assert {
        (row["params"]["a"], row["params"]["b"]) for row in lab.results("--where", "status = 'skipped'")
    } == {(2, 3), (3, 2), (3, 3)}
    # With more memory, what ran out before says nothing.
    lab.run("--set", "resources.memory=1G")
    assert lab.status()["counts"] == {"ok": 8, "oom": 1}


def test_a_port_in_use_is_retried_on_another_and_costs_no_retry(lab):
    lab.write(
        "trial.py",
        """
        import os, socket
        print(address := ("127.0.0.1", int(os.environ["ONWARD_PORT"])))
        servers = [socket.create_server(address) for _ in range(3 - int(os.environ["ONWARD_ATTEMPT"]))]
        """,
    )
    lab.spec(command=[sys.executable, "trial.py"])
    lab.run()
    assert lab.attempts() == ["interrupted", "ok"]
    assert lab.logs(0, "--attempt", "1") != lab.logs(0, "--attempt", "2")


@pytest.mark.slow
def test_faults_back_off_while_others_run_and_end_with_their_budget(lab):
    fault = "echo 'RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection reset by peer' >&2; exit 1"
    lab.spec(command=GATED + f"; [ {{{{x}}}} = fine ] || {{ {fault}; }}", matrix={"x": ["faulty", "fine"]})
    lab.open_gate()
    coordinator = lab.start(launched=2)
    wait_for(lambda: lab.waits() == {"faulty": "the back-off after a fault"})
    assert coordinator.wait() == 1
    assert (lab.attempts(), lab.statuses()) == (["interrupted"] * 6, ["failed", "ok"])
    assert lab.results()[0]["evidence"].startswith("6 faults of the infrastructure")
    starts = [
        record["started_at_us"] / 1e6 for record in lab.journal("ended") if record["trial"] == lab.trial(0)
    ]
    assert all(starts[n + 1] - starts[n] >= 0.5 * 2**n for n in range(5))


def test_another_disk_being_full_is_the_trials_own_failure(lab):
    lab.spec(command="head -c 1 /dev/zero > /dev/full", repeat=2)
    lab.run(code=1)
    assert lab.statuses() == ["failed", "failed"]


@pytest.mark.parametrize("gives_back", ["", "truncate -s -100K small/big;"])
def test_the_runs_disk_being_full_stops_the_launching_and_fails_nothing(lab, gives_back):
    namespace = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run(
        [*namespace, "mount", "-t", "tmpfs", "none", lab.folder], capture_output=True
    ).returncode:
        cannot_run("this user cannot mount a small file system")
    fill = (
        f"; [ -e fixed ] || {{ cat /dev/zero > small/big 2> message; {gives_back} cat message >&2; exit 1; }}"
    )
    lab.spec(command=SIGN + fill, matrix={"x": [1, 2, 3]})
    script = """
        mkdir small; mount -t tmpfs -o size=8M none small
        onward run spec.yaml --dir small/run; echo $?
        rm small/big; touch fixed
        onward run spec.yaml --dir small/run >&2; echo $?
        """
    result = subprocess.run(
        [*namespace, "sh", "-c", script], cwd=lab.folder, env=lab.env, capture_output=True, text=True
    )
    assert result.stdout.split() == ["3", "0"], result.stderr
    assert "No space left on device" in result.stderr
    assert lab.launches() == ["1", "1", "2", "3"]


def test_an_oom_on_stderr_is_outlived_by_work_on_stdout(lab):
    # The pause is the subject: what comes at once may have waited in a buffer.
    lab.spec(
        command="echo 'RuntimeError: CUDA out of memory' >&2; sleep {{pause}}; seq 200; exit 1",
        matrix={"pause": [0, 2]},
    )
    lab.run("-j2", code=1)
    assert lab.statuses() == ["oom", "failed"]


def test_a_computed_size_does_not_make_other_models_alike(lab):
    lab.spec(
        command="[ {{model}} = b ] || { echo MemoryError >&2; exit 1; }",
        matrix={"model": ["a", "b"], "x": [1, 2]},
        computed={"size": "x * length(model)"},
        oom={"monotonic": "size"},
    )
    lab.run()
    assert lab.statuses() == ["oom", "skipped", "ok", "ok"]
    assert "--set 'oom.monotonic=[]'" in lab.run("--retry", "skipped").stderr
    lab.run("--set", "oom.monotonic=[]")
    assert lab.statuses() == ["oom", "oom", "ok", "ok"]
