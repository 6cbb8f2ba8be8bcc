"""The client of `reuse`, with which one process takes trial after trial. docs/warm.md has the protocol."""

from __future__ import annotations

import os
import sys

from ._variables import VariablesFile

TYPE_CHECKING = False  # As in the package itself, slow imports wait until they are used.
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Trial:
    """One trial of a reused process. The functions of `onward`, such as `report`, apply to the present one."""

    def __init__(self, params: dict[str, Any]) -> None:
        self.params = params
        self.id = os.environ.get("ONWARD_TRIAL")
        self.seed = int(os.environ.get("ONWARD_SEED", 0))
        #: Set this to fail the trial although the process carries on.
        self.exit_code = 0


def _take_channel() -> int | None:
    """Takes the worker's socket out of standard input, so that no child process reads from it."""
    if not os.environ.pop("ONWARD_REUSE", None):
        return None
    channel = os.dup(0)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return channel


_channel = _take_channel()
# This is made at once, because a script may start a pool before its loop.
_variables_file = None if _channel is None else VariablesFile()


def fail_previous_trial(evidence: str) -> None:
    """Fails the last trial that this process ended well, because cleaning up after it went wrong."""
    if _channel is not None:
        os.write(_channel, f"! {' '.join(evidence.split())[:500]}\n".encode(errors="replace"))


class _Trials:
    def __init__(self) -> None:
        self._trials = _take_trials()

    def __iter__(self) -> Iterator[Trial]:
        return self

    def __next__(self) -> Trial:
        return next(self._trials)

    def __length_hint__(self) -> int:
        """Python calls this for list() and sorted(), which would end every trial before it had done its work."""
        raise RuntimeError("a trial ends when the next is taken, so loop over onward.trials() directly")


def trials() -> Iterator[Trial]:
    """Yields each trial that this process is given. A trial ends when the loop asks for the next.

    Without `reuse: true` it yields the process's one trial, and outside Onward one with no parameters.
    """
    return _Trials()


def _take_trials() -> Iterator[Trial]:
    import json

    if _channel is None or _variables_file is None:
        yield Trial(json.loads(os.environ.get("ONWARD_PARAMS", "{}")))
        return
    requests = open(_channel, "rb", closefd=False)  # noqa: SIM115
    variables: dict[str, str | None] = {"ONWARD_REUSE": "1"}
    exit_code = 0
    while True:
        sys.stdout.flush()
        sys.stderr.flush()
        os.write(_channel, b"%d\n" % exit_code)
        line = requests.readline()
        _variables_file.write(line or b'{"env": {}}\n')
        if not line:
            # What the script does after its loop belongs to no trial.
            os.environ.pop("ONWARD_METRICS", None)
            return
        request = json.loads(os.fsdecode(line))
        for name, value in request["env"].items() - variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        variables = request["env"]
        trial = Trial(request["params"])
        yield trial
        exit_code = trial.exit_code
