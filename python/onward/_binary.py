"""Finds and runs the `onward` binary, which does all the work of `run` and `load`."""

from __future__ import annotations

import json
import os
import selectors
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any


class OnwardError(Exception):
    """The binary has refused a spec or a request, or a run cannot go on. The message is the binary's own."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message.strip().removeprefix("error: "))
        #: The binary's exit code: 2 for bad input, and 3 if it cannot go on. It is None for a run in the background.
        self.exit_code = exit_code


def _find_binary() -> str:
    # The binary that was installed with this package comes first, because a kernel's PATH often lacks it. The
    # package is in PREFIX/lib/pythonX.Y/site-packages, in PREFIX/share/onward/python, or right in PREFIX.
    prefixes = Path(__file__).resolve().parents
    folders = [str(prefixes[up] / "bin") for up in (4, 1) if up < len(prefixes)]
    found = shutil.which("onward", path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if not found:
        raise OnwardError("the onward binary is neither installed beside this package nor on PATH.")
    return found


def flags_of(keywords: Mapping[str, object]) -> list[str]:
    """Spells keywords as flags. None and False are left out, and a list repeats its flag."""
    flags = []
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if item is not None and item is not False:
                flags.append(flag if item is True else f"{flag}={item}")
    return flags


def start(arguments: Sequence[str], stdin: bytes = b"") -> subprocess.Popen[bytes]:
    """Starts the binary in a session of its own, so that it gets only the signals that are meant for it."""
    process = subprocess.Popen(
        [_find_binary(), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stdin
    try:
        with process.stdin:
            process.stdin.write(stdin)
    except BrokenPipeError:
        pass  # It has refused its flags or the spec's size, and says so on its standard error.
    process.stdin = None
    return process


def output_of(*arguments: str, stdin: bytes = b"", is_quiet: bool = False) -> bytes:
    """Runs a command to its end, and returns its output. It passes the command's warnings on."""
    with start(arguments, stdin) as process:
        try:
            output, messages = process.communicate()
        finally:
            process.kill()
    if process.returncode != 0:
        raise OnwardError(messages.decode(errors="replace") or "onward was killed.", process.returncode)
    if not is_quiet:
        sys.stderr.write(messages.decode(errors="replace"))
    return output


def json_of(*arguments: str, stdin: bytes = b"", is_quiet: bool = False) -> Any:
    return json.loads(output_of(*arguments, "--format=json", stdin=stdin, is_quiet=is_quiet))


class Output:
    """The lines that a running command writes. Reading may go on after an interrupt."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout and process.stderr
        self._stdout = process.stdout.fileno()
        self._process = process
        self._unfinished = {self._stdout: b"", process.stderr.fileno(): b""}

    def lines(self, timeout: float | None = None) -> Iterator[tuple[bool, str]]:
        """Yields each line, after whether it is from standard output, until the command has exited."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with selectors.PollSelector() as selector:
            for stream in self._unfinished:
                selector.register(stream, selectors.EVENT_READ)
            while selector.get_map():
                # What a hook has left running may keep the pipes open, so the exit is looked for too.
                has_exited = self._process.poll() is not None
                ready = selector.select(0 if has_exited else 0.1)
                if has_exited and not ready:
                    break
                for key, _ in ready:
                    data = os.read(key.fd, 1 << 20)
                    if not data:
                        selector.unregister(key.fd)
                    *lines, self._unfinished[key.fd] = (self._unfinished[key.fd] + data).split(b"\n")
                    yield from ((key.fd == self._stdout, line.decode(errors="replace")) for line in lines)
                if deadline is not None and time.monotonic() > deadline and not has_exited:
                    raise TimeoutError(f"the run has not ended within {timeout} s, and goes on.")
        self._process.wait()
