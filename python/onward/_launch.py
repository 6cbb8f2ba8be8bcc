"""`run`, which starts or resumes a run."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._binary import OnwardError, Output, flags_of, json_of, start
from ._progress import Display, Transcript, choose_display
from ._run import Run
from ._spec_text import spec_text

_TRIALS_FAILED, _CANNOT_GO_ON, _WORK_LEFT, _INTERRUPTED = 1, 3, 75, 130


def run(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    *,
    function: Callable[[dict[str, Any]], Any] | None = None,
    dir: str | os.PathLike[str] | None = None,
    wait: bool = True,
    parallel: int | None = None,
    where: str | None = None,
    scenario: str | Sequence[str] = (),
    limit: int | None = None,
    shard: str | None = None,
    set: Mapping[str, Any] | str | Sequence[str] = (),
    retry: str | Sequence[str] = (),
    redo: str | bool | None = None,
    keep_results: bool = False,
    update_snapshot: bool = False,
    backend: str | None = None,
    fail_fast: bool = False,
    deadline: str | float | None = None,
    yes: bool = True,
    quiet: bool = False,
) -> Run:
    """Starts or resumes a run, as `onward run` does, and returns it when it has ended.

    `spec` is a spec's path, or a dict. The keywords that are not described here are the flags of that name.

    `function` takes the place of the spec's command. It gets a dict of the trial's parameters, and returns a dict
    of metrics, the objective's value, or None.

    With `wait=False` this returns once the run has started, and the run outlives this process. With `yes=False`
    it refuses an edit that outdates finished trials.

    Failed trials are results. A bad spec, or a run that cannot go on, raises OnwardError. An interrupt stops the
    run and is then raised again, and a second one kills the trials.
    """
    stdin, path = b"", "-"
    if isinstance(spec, Mapping):
        stdin = spec_text(spec).encode()
        if dir is None and function and not shard:
            dir = os.path.join("runs", _name_of(function))
    else:
        path = re.sub("^-", "./-", os.path.expanduser(spec))
    if isinstance(set, Mapping):
        set = [f"{key}={spec_text(value, f'set[{key!r}]', None)}" for key, value in set.items()]
    choice = {
        "dir": dir and os.path.expanduser(dir),
        "parallel": parallel,
        "where": where,
        "scenario": scenario,
        "limit": limit,
        "shard": shard,
        "set": set,
        "retry": retry,
        "redo": "true" if redo is True else redo,
        "keep_results": keep_results,
        "update_snapshot": update_snapshot,
        "backend": backend,
    }
    manner = flags_of({"fail_fast": fail_fast, "deadline": deadline, "quiet": quiet})
    with tempfile.NamedTemporaryFile(prefix="onward-function-") as file:
        if function is not None:
            from ._function import save_function

            save_function(function, file)
            choice["function"] = file.name
        file.seek(0)
        work = stdin + file.readline() + repr(set).encode()
        launch = _Launch([path, *flags_of(choice)], manner, stdin, work, quiet)
        if not yes:
            launch.refuse_to_outdate()
        try:
            return launch.start(wait)
        except OnwardError as error:
            live = launch.find_live_run() if error.exit_code == _CANNOT_GO_ON else None
            if not live or (not wait and (retry or redo)):
                raise
        return launch.join(live, wait)


def _name_of(function: object) -> str:
    function = getattr(function, "func", function)  # as in functools.partial
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))


class _Launch:
    """One call of `run`."""

    def __init__(
        self, arguments: list[str], manner: list[str], stdin: bytes, work: bytes, is_quiet: bool
    ) -> None:
        """`arguments` are those that `onward plan` takes too, and `manner` has the other flags."""
        self._arguments = arguments
        self._manner = manner
        self._stdin = stdin
        self._work = work
        self._is_quiet = is_quiet

    def _plan(self) -> Any:
        return json_of("plan", *self._arguments, stdin=self._stdin, is_quiet=True)

    def refuse_to_outdate(self) -> None:
        if reasons := self._plan()["reasons"]:
            raise OnwardError(f"with yes=False nothing is run, because {'; '.join(reasons)}.", 2)

    def start(self, waits: bool) -> Run:
        display = choose_display(self._is_quiet)
        transcript = Transcript(display)
        mode = "--die-with-parent" if waits else "--detach"
        with start(["run", *self._arguments, *self._manner, "--progress", mode], self._stdin) as process:
            try:
                was_interrupted = _follow(process, transcript)
            finally:
                process.terminate()
                display.close()
        code = process.returncode
        if was_interrupted:
            raise KeyboardInterrupt
        is_fatal = code not in (0, _TRIALS_FAILED, _WORK_LEFT, _INTERRUPTED)
        error = transcript.take_error(is_fatal)
        if is_fatal or not transcript.start or (error and code == _TRIALS_FAILED):
            raise OnwardError(error or f"onward was killed by signal {-code}. Run again to resume.", code)
        return Run(transcript.start["run"], None if waits else transcript.start["pid"], self._work)

    def find_live_run(self) -> Run | None:
        """Returns the run if another process is running it with the very same spec and function."""
        try:
            plan = self._plan()
            found = Run(plan["run"])
            return found if not plan["spec_changed"] and found.status()["active"] else None
        except OnwardError:
            return None

    def join(self, live: Run, waits: bool) -> Run:
        Display().say(f"note: {live.path} is running already, with the flags that it was started with.")
        if not waits:
            return live
        try:
            live.wait(quiet=self._is_quiet)
        except KeyboardInterrupt:
            live.stop()
            raise
        return self.start(waits)


def _follow(process: subprocess.Popen[bytes], transcript: Transcript) -> bool:
    """Reads the output of `onward run` until it exits, and passes interrupts on. Returns whether there were any."""
    output, was_interrupted = Output(process), False
    while True:
        try:
            for is_record, line in output.lines():
                transcript.add_record(json.loads(line)) if is_record else transcript.add_message(line)
            return was_interrupted
        except KeyboardInterrupt:
            was_interrupted = True
            process.send_signal(signal.SIGINT)
