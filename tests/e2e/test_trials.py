"""What a trial sees, and what is recorded of it."""

import json
import os
import signal
import subprocess
import sys

import pytest
from lab import GATED, SIGN, Terminal, cannot_run, kill, wait_for

PYTHON = sys.executable
AWKWARD = [
    "a b",
    "it's",
    'say "hi"',
    "$(touch pwned)",
    "`touch pwned`",
    "two\nlines",
    "",
    "*",
    "\\",
    "-n",
    "é✓",
    "{{x}}",
]


@pytest.mark.parametrize(
    "command",
    [
        "./show {{x}}",
        "./show {{x}} | cat",
        "./show '{{x}}'",
        './show "{{x}}"',
        './show "$(./show {{x}})"',
        './show "$FROM_ENV"',
        ["./show", "{{x}}"],
    ],
)
def test_values_reach_the_trial_byte_for_byte(lab, command):
    lab.write("show", '#!/bin/sh\n[ $# = 1 ] && printf %s "$1"', executable=True)
    axis = json.dumps(AWKWARD)[:-1] + ", no, on, 010, 1e-4, 0x1F, True, 1.50]"
    lab.spec(f"command: {json.dumps(command)}\nenv: {{FROM_ENV: '{{{{x}}}}'}}\nmatrix: {{x: {axis}}}")
    lab.run()
    assert lab.outputs() == [*AWKWARD, "no", "on", "010", "1e-4", "0x1F", "True", "1.50"]
    assert [row["params"]["x"] for row in lab.results()] == [*AWKWARD, "no", "on", "010", 1e-4, 31, True, 1.5]
    assert not (lab.folder / "pwned").exists()


@pytest.mark.parametrize("tail", ["", " | cat"])
def test_lists_flags_and_args_give_whole_arguments(lab, tail):
    lab.write("show", '#!/bin/sh\nprintf "<%s>" "$@"', executable=True)
    lab.spec(
        command="./show {{sizes}} s={{sizes}} {{amp?--amp}} {{args}} {{{{x}}" + tail,
        params={"sizes": [1, "b c"], "nothing": None},
        matrix={"amp": [True, False]},
    )
    lab.run()
    assert lab.outputs() == [
        "<1><b c><s=1,b c><--amp><--sizes=1,b c><--amp=true><{{x}}>",
        "<1><b c><s=1,b c><--sizes=1,b c><--amp=false><{{x}}>",
    ]


def test_the_variables_and_built_in_placeholders(lab):
    lab.write(
        "sub/trial.py",
        """
        import json, os, socket, sys
        socket.socket().bind(("127.0.0.1", int(os.environ["ONWARD_PORT"])))
        assert os.path.isdir(os.path.dirname(os.environ["ONWARD_METRICS"])) and os.path.isdir(sys.argv[5])
        os.mkdir(os.environ["ONWARD_CHECKPOINT_DIR"])
        print(json.dumps([dict(os.environ), sys.argv[1:], open(sys.argv[6]).read(), os.getcwd(), sys.stdin.read()]))
        """,
    )
    words = ["{{trial}}", "{{repeat}}", "{{seed}}", "{{port}}", "{{output_dir}}", "{{params_file}}"]
    keys = {"params": {"lr": 0.5}, "seed": 40, "repeat": 2, "env": {"UNWANTED": None}}
    lab.write("sub/spec.json", json.dumps({"command": [PYTHON, "trial.py", *words], **keys}))
    inherited = {**lab.env, "ONWARD_RESUME_FROM": "outer", "UNWANTED": "1", "KEPT": "1"}
    lab.onward("run", "sub/spec.json", env=inherited, stdin=None, input="typed")
    trial = lab.json("results", "sub/runs/spec")[1]["trial"]
    env, argv, params, cwd, stdin = json.loads(lab.onward("logs", "sub/spec.json", trial).stdout)
    assert argv[:5] == [trial, "1", "41", env["ONWARD_PORT"], env["ONWARD_OUTPUT_DIR"]]
    assert (env["ONWARD_TRIAL"], env["ONWARD_ATTEMPT"], env["ONWARD_SEED"]) == (trial, "1", "41")
    assert json.loads(env["ONWARD_PARAMS"]) == json.loads(params) == {"lr": 0.5}
    assert (env["PYTHONUNBUFFERED"], env["ONWARD_START_STEP"], env["KEPT"]) == ("1", "0", "1")
    assert not {"ONWARD_RESUME_FROM", "UNWANTED"} & env.keys()
    assert (cwd, stdin) == (str(lab.folder / "sub"), "")


def test_a_parameter_wins_over_a_built_in(lab):
    lab.spec(command="echo {{seed}} {{port}} $ONWARD_SEED", params={"seed": 9, "port": "usb"})
    lab.run()
    assert lab.logs() == "9 usb 0\n"


def test_running_trials_have_different_ports(lab):
    lab.spec(command="echo $ONWARD_PORT >> launches; sleep 1000", repeat=4, parallel=4)
    lab.start(launched=4)
    lab.start("--dir", "other", launched=8)
    assert len(set(lab.launches())) == 8


def test_a_trial_inherits_no_stray_files_or_signal_settings(lab):
    lab.spec(command="ls /proc/self/fd | xargs; grep -E 'SigBlk|SigIgn' /proc/self/status | cut -f2")
    lab.prefix = ["sh", "-c", 'trap "" HUP PIPE CHLD; exec "$@" 7</dev/null', "-"]
    lab.run()
    lab.prefix = []
    assert lab.logs().split("\n")[:3] == ["0 1 2 3", "0" * 16, "0" * 16]


def test_time_and_memory_are_the_trials_own(lab):
    hog = "import time; x = bytearray(b'x') * (200 << 20)\nwhile time.process_time() < 0.4: pass"
    scenarios = {
        "hog": {"command": ["sh", "-c", '"$0" -c "$1"; true', PYTHON, hog]},
        "idle": {"command": "sleep 0.3", "before": [PYTHON, "-c", hog], "after": [PYTHON, "-c", hog]},
    }
    lab.spec(scenarios=scenarios)
    lab.run()
    hog, idle = (row["metrics"] for row in lab.results())
    assert 200 << 20 < hog["max_rss_bytes"] < 260 << 20
    assert hog["user_s"] + hog["system_s"] >= 0.39
    assert idle["wall_s"] >= 0.3
    assert idle["max_rss_bytes"] < 20 << 20
    assert idle["user_s"] + idle["system_s"] < 0.3


def test_output_is_saved_exactly_and_silence_costs_no_file(lab):
    loud = r"printf 'a\0\377\r'; echo one >/dev/stderr; echo two >/dev/stderr; head -c 5000000 /dev/zero"
    lab.spec(scenarios={"loud": {"command": loud}, "silent": {"command": "true", "repeat": 5}})
    lab.run()
    assert lab.onward("logs", "spec.yaml", lab.trial(), text=False).stdout == b"a\0\377\r" + bytes(5000000)
    assert lab.logs(0, "--stderr") == "one\ntwo\n"
    assert sum(path.is_file() for path in (lab.run_folder / "trials").rglob("*")) == 2


@pytest.mark.parametrize(
    ("command", "exit_code", "signal_number", "evidence"),
    [
        ("exit 7", 7, None, "exit code 7"),
        ("false | true", 1, None, "exit code 1"),
        ("kill -SEGV $$", None, signal.SIGSEGV, "killed by SIGSEGV"),
        ("kill -9 $$", None, signal.SIGKILL, "killed by SIGKILL"),
        ("kill 0", None, signal.SIGTERM, "killed by SIGTERM"),
        (r"printf '\033[31mValueError: x\033[0m\nbye\n' >&2; false", 1, None, "ValueError: x"),
        ("nosuchprogram x", 127, None, "nosuchprogram: command not found"),
        (["./nosuchprogram"], 127, None, "cannot run ./nosuchprogram: No such file or directory"),
        (["./spec.yaml"], 126, None, "cannot run ./spec.yaml: Permission denied"),
    ],
)
def test_each_way_of_failing_is_recorded(lab, command, exit_code, signal_number, evidence):
    lab.spec(command=command)
    assert evidence in lab.run(code=1).stderr
    (row,) = lab.results()
    assert (row["status"], row["exit_code"], row["signal"]) == ("failed", exit_code, signal_number)
    assert row["evidence"].endswith(evidence)


def test_a_string_means_the_same_with_or_without_the_shell(lab):
    lab.write("bare-script", "echo no interpreter line", executable=True)
    lab.spec(scenarios={"script": {"command": "./bare-script"}, "function": {"command": "greet you"}})
    lab.run(env={**lab.env, "BASH_FUNC_greet%%": '() { echo "hello $1"; }'})
    assert lab.outputs() == ["no interpreter line\n", "hello you\n"]


def test_a_timeout_ends_the_whole_tree_and_is_retried(lab):
    lab.spec(
        command="trap '' TERM; setsid sleep 1000 & sleep 1000", timeout="200ms", grace="100ms", retries=1
    )
    lab.run(code=1)
    assert lab.attempts() == ["timeout", "timeout"]
    assert lab.processes() == []


def test_a_blocked_log_file_does_not_delay_a_timeout(lab):
    """A named pipe in the log's place stands for a disk that hangs."""
    hang = 'mkfifo "${ONWARD_METRICS%.metrics.jsonl}.stdout"'
    lab.spec(
        command=hang + "; trap 'echo ended >> launches; exit' TERM; echo x; sleep 1000 & wait", timeout="2s"
    )
    lab.start(launched=1)
    assert lab.launches() == ["ended"]


def test_retries_stop_at_the_first_success(lab):
    lab.spec(command="[ $ONWARD_ATTEMPT = {{x}} ]", matrix={"x": [2, 9]}, retries=2)
    lab.run(code=1)
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("ok", 2), ("failed", 3)]


def test_a_stubborn_setsid_child_is_dead_before_its_slot_is_reused(lab):
    lab.write(
        "trial",
        """
        if [ -e child ] && kill -0 "$(cat child)"; then exit 1; fi
        rm -f child
        setsid sh -c 'trap "" TERM; echo $$ > child; while :; do sleep 1; done' &
        until [ -s child ]; do sleep 0.01; done
        """,
    )
    lab.spec(command="sh trial", repeat=2, grace="1h")
    lab.run()
    assert lab.processes() == []


def test_hooks_run_in_order_around_attempts_and_warm_ups(lab):
    hooks = {name: f"echo {name} {{{{x}}}} >> launches" for name in ["before", "command", "after"]}
    lab.spec(
        **hooks,
        setup="echo setup {{tag}} $TAG >> launches",
        on_finish='echo finish $ONWARD_EXIT_CODE $(onward results "$ONWARD_RUN" --format jsonl | wc -l) >> launches',
        env={"TAG": "{{tag}}", "X": "{{x}}"},
        params={"tag": "t"},
        matrix={"x": ["a", "b"]},
        repeat=2,
        warmup=1,
    )
    lab.run()
    attempts = [f"{name} {x}" for x in "aabbab" for name in hooks]
    assert lab.launches() == ["setup t t", *attempts, "finish 0 4"]
    assert {row["attempts"] for row in lab.results()} == {1}


def test_a_warm_up_is_not_counted_and_no_repeat_overtakes_it(lab):
    report = """echo "{\\"n$(wc -l < launches)\\": 1}" >> "$ONWARD_METRICS" """
    lab.spec(command=GATED + "; " + report, params={"x": 1}, warmup=1, repeat=3, parallel=3)
    coordinator = lab.start(launched=1)
    assert len(lab.journal("assigned")) == 1
    lab.open_gate()
    assert coordinator.wait() == 0
    assert len(lab.launches()) == 4
    assert not any("n1" in row["metrics"] for row in lab.results())


def test_a_failure_of_before_fails_the_attempt_and_one_of_after_does_not(lab):
    lab.spec(
        command=SIGN, before="[ {{x}} = 1 ] || { echo no data; false; }", after="false", matrix={"x": [1, 2]}
    )
    assert "--hooks" in lab.run(code=1).stderr
    assert lab.launches() == ["1"]
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [
        ("ok", None),
        ("failed", "before: no data"),
    ]
    assert lab.show(0)["history"][0]["note"] == "after: exit code 1"
    assert lab.logs(1, "--hooks") == "no data\n"


def test_what_before_starts_lasts_until_after_and_no_longer(lab):
    alive = "kill -0 $(cat server) && echo up >> launches"
    lab.spec(before="sleep 1000 & echo $! > server", command=alive, after=alive)
    lab.run()
    assert lab.launches() == ["up", "up"]
    assert lab.processes() == []


def test_a_failed_setup_stops_the_run(lab):
    lab.spec(
        command=SIGN,
        params={"x": 1},
        setup="echo no compiler; exit 4",
        on_finish="echo $ONWARD_EXIT_CODE > end",
    )
    result = lab.run(code=1)
    assert "no compiler\n" in result.stderr
    assert "'setup' failed (exit code 4)" in result.stderr
    assert (lab.launches(), lab.statuses(), lab.read("end")) == ([], ["pending"], "1\n")


def test_each_start_records_its_origins_and_no_secret(lab):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=lab.folder, text=True).strip()

    lab.spec(command=GATED, params={"x": 1})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add a spec")
    lab.env["API_KEY"] = "hunter2-secret"
    coordinator = lab.start(launched=1)
    assert not any(b"hunter2" in content for content in lab.snapshot("runs").values() if content)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert "runs" not in git("status", "--porcelain")
    lab.write("spec.yaml", lab.read("spec.yaml") + "\n# edited")
    lab.run()

    starts = lab.status()["starts"]
    head = git("rev-parse", "HEAD")
    assert [(start["git_commit"], start["git_dirty"]) for start in starts] == [(head, False), (head, True)]
    assert starts[0]["version"] in lab.onward("--version").stdout
    assert lab.journal("spec")[1]["text"] == lab.read("spec.yaml")


def test_logs_can_be_followed_through_a_retry(lab):
    lab.spec(
        command="echo start; " + GATED + "; echo end; [ $ONWARD_ATTEMPT = 2 ]", params={"x": 1}, retries=1
    )
    lab.start(launched=1)
    with open(lab.folder / "followed", "w") as output:
        follower = lab.start(lab.trial(), "--follow", command=("logs", "spec.yaml"), stdout=output)
    wait_for(lambda: lab.read("followed") == "start\n")
    lab.open_gate()
    assert follower.wait() == 0
    assert lab.read("followed") == "start\nend\nstart\nend\n"


def test_hooks_change_no_measurement_and_a_timeout_spares_their_server(lab):
    hog = f'{PYTHON} -c \'import time; x = bytearray(b"x") * (100 << 20); open("up", "w"); time.sleep(1000)\''
    serve = f"rm -f up; {hog} & echo $! > server; until [ -e up ]; do sleep 0.02; done"
    scenarios = {
        "own": {"command": serve, "after": "true"},
        "hooks": {
            "before": serve,
            "command": "sleep 1000",
            "timeout": "3s",
            "after": "kill -0 $(cat server) && echo up > launches",
        },
    }
    lab.spec(scenarios=scenarios)
    lab.run(code=1)
    assert [row["metrics"]["max_rss_bytes"] > 100 << 20 for row in lab.results()] == [True, False]
    assert lab.launches() == ["up"]


def test_setup_runs_for_each_env_and_not_for_an_adopted_trial(lab):
    scenarios = {name: {"env": {"CC": name[:3]}} for name in ["gcc", "gcc-too", "clang"]}
    lab.spec(
        command=GATED, params={"x": "trial"}, setup="echo $CC >> launches", scenarios=scenarios, parallel=3
    )
    kill(lab.start(launched=5))
    second = lab.start()
    wait_for(lambda: "adopted 3" in lab.read("background.log"))
    lab.open_gate()
    assert second.wait() == 0
    assert lab.launches() == ["gcc", "cla", "trial", "trial", "trial"]


def test_setup_can_ask_on_the_terminal(lab):
    lab.spec(command="true", setup="echo Password:; read word < /dev/tty; echo $word > launches")
    terminal = Terminal(lab, "run", "spec.yaml")
    terminal.expect("Password:")
    terminal.type("sesame\n")
    assert terminal.finish() == 0
    assert lab.launches() == ["sesame"]


def test_on_finish_runs_though_nobody_reads_the_output(lab):
    lab.spec(command=GATED, params={"x": 1}, on_finish="echo done; touch finished")
    coordinator = lab.start(launched=1, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    coordinator.stdout.close()
    lab.open_gate()
    assert coordinator.wait() == 0
    assert (lab.folder / "finished").exists()


def test_pythonunbuffered_is_left_as_the_user_set_it(lab):
    lab.env["PYTHONUNBUFFERED"] = ""
    lab.spec(command='echo "[$PYTHONUNBUFFERED]"')
    lab.run()
    assert lab.outputs() == ["[]\n"]


def test_what_serves_a_mount_is_told_last_but_before_it_is_killed(lab):
    if not os.access("/dev/fuse", os.R_OK):
        cannot_run("/dev/fuse cannot be opened")
    lab.write(
        "server.py",
        """
        import signal, sys
        device = open("/dev/fuse")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("server", file=open("told", "a"))))
        print(file=open("launches", "a"))
        signal.pause()
        """,
    )
    wrapper = "trap 'echo wrapper >> told' TERM; python3 server.py & wait; wait"
    lab.spec(command=wrapper, grace="8s")
    lab.start(launched=1)
    lab.onward("stop", "spec.yaml")
    assert lab.read("told") == "wrapper\nserver\n"
