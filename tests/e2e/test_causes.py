"""Causes that do not show in the command's own last words: hooks, servers, pipes and early exits."""

import pytest
from lab import OOM_LINE

DIE = f"echo '{OOM_LINE}' >&2; exit 1"
# It runs out of memory at the first request.
SERVER = f"(until [ -e asked ]; do sleep 0.02; done; rm asked; {DIE}) & echo $! > pid"
REQUEST = "touch asked; while kill -0 $(cat pid) 2>/dev/null; do sleep 0.02; done; "


def endings(lab):
    return [(status, cause) for status, cause in lab.history("status", "cause")]


@pytest.mark.parametrize(
    "keys",
    [
        {"before": DIE},
        {"before": f"({DIE}) & sleep 100", "timeout": "2s"},
        {
            "before": f"({DIE}) || true",
            "command": "echo 'curl: (7) Failed to connect to localhost' >&2; exit 7",
        },
        {
            "before": SERVER,
            "command": REQUEST + "echo 'ServerDisconnectedError: Server disconnected' >&2; exit 1",
        },
        {
            "before": SERVER,
            "command": REQUEST + "echo 'ConnectionResetError: Connection reset by peer' >&2; exit 1",
        },
        {"before": SERVER, "command": REQUEST + "echo 'Successful requests: 0'"},
        {"before": SERVER, "command": REQUEST + "sleep 100", "timeout": "3s"},
    ],
)
def test_out_of_memory_in_before_or_its_server_is_oom(lab, keys):
    lab.spec(**{"command": "true", **keys}, matrix={"batch": [1, 2]}, oom={"monotonic": ["batch"]})
    lab.run()
    assert lab.statuses() == ["oom", "skipped"]
    assert endings(lab) == [("oom", "device_memory")] * 2
    assert lab.results()[0]["evidence"] == "before: " + OOM_LINE


@pytest.mark.parametrize(
    ("command", "status"), [("true", "ok"), ("echo \"KeyError: 'a'\" >&2; exit 1", "failed")]
)
def test_an_out_of_memory_that_before_survived_decides_nothing(lab, command, status):
    lab.spec(before=f"({DIE}) || true", command=command)
    assert "the log of `before` tells of out-of-memory" in lab.run(code=None).stderr
    assert endings(lab) == [(status, None)]


def test_a_broken_pipe_is_named(lab):
    lab.spec(command="seq 1000000 | head -1")
    lab.run(code=1)
    assert all(word in lab.results()[0]["evidence"] for word in ["141", "SIGPIPE", "pipefail"])


def test_a_signal_that_only_the_shell_saw_is_named(lab):
    lab.spec(command="echo step 7; exit 137")
    lab.run(code=1)
    assert lab.results()[0]["evidence"] == "exit code 137 (SIGKILL) after: step 7"


@pytest.mark.parametrize(
    ("steps", "note"),
    [("10", "it exited 0 at step 10 of 100"), ("$(seq 0 99)", None), ("30 60 90", None)],
)
def test_an_exit_0_well_before_the_last_step_gets_a_note(lab, steps, note):
    lab.spec(command=f'for s in {steps}; do echo "{{\\"step\\": $s}}" >> "$ONWARD_METRICS"; done', steps=100)
    lab.run()
    assert lab.history("status", "note") == [("ok", note)]
