"""The warm process of `preload`: it imports libraries once, and forks a process for each trial.

A worker starts it with a socket as its standard input. Each request and each answer is a line of JSON:

- First {"preload": [...], "script": ..., "module": ...}. The answer is {}, or {"cold": REASON}.
- {"env": [...]} asks whether a fork would suit that environment. The answer is {}, {"stale": true} or
  {"differs": VARIABLE}.
- With "argv" and "cpus" as well, it forks, and the answer is {"pid": PID}. Descriptors come with that request: a
  socket on which the worker then lets the fork start, and the trial's output, error and cgroup.

The fork is orphaned at once, so the worker adopts it and supervises it like a process that it had started.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
from typing import Any

from ._preload_checks import Dependencies, check_can_fork, variables_read
from ._preload_plan import MustStartCold, Preloader
from ._preload_trial import LIBC, reseed, run_and_exit

_PR_SET_PDEATHSIG = 1


def _environment_of(entries: list[str]) -> dict[str, str]:
    return dict(entry.partition("=")[::2] for entry in entries)


class _WarmProcess:
    def __init__(self, request: dict[str, Any], own_imports: set[str]) -> None:
        self._environment = _environment_of(request["env"])
        script = request.get("script")
        if not getattr(sys.flags, "safe_path", sys.flags.isolated):
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)) if script else os.getcwd())
            for name in own_imports:
                if any(
                    os.path.exists(os.path.join(sys.path[0], name + end)) for end in (".py", "/__init__.py")
                ):
                    raise MustStartCold(f"the script's own module {name} has the name of one of Python's")
        # What the imports print is kept, and printed again in each trial.
        self._outputs = [
            LIBC.memfd_create(name, 0) for name in (b"stdout", b"stderr")
        ]  # conda builds `os` without it
        for number, output in enumerate(self._outputs, 1):
            os.dup2(output, number)
        self._preloader = Preloader(request["preload"])
        with variables_read() as self._names_read:
            self._preloader.preload(script, request.get("module"))
        sys.stdout.flush()
        self._printed = [os.pread(output, 1 << 15, 0) for output in self._outputs]
        for name in self._preloader.variables_changed:
            os.environ.pop(name, None)
            os.environ.update({name: self._environment[name]} if name in self._environment else {})
        sys.path[:] = [path for path in sys.path if path not in self._preloader.paths_added]
        self._late_imports, self._late_imports_writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._learns = request["learns"]
        self._settle()

    def _settle(self) -> None:
        check_can_fork()
        self._dependencies = Dependencies(self._environment, self._names_read, self._preloader.files_read)
        sys.stdout.flush()
        # The collector of a fork would otherwise write to every object, and so copy all of the memory.
        gc.freeze()

    def _import_what_trials_have(self) -> None:
        """Imports the parts of the preloaded packages that earlier trials have loaded on demand."""
        names = b""
        with contextlib.suppress(BlockingIOError):
            names = os.read(self._late_imports, 1 << 20)
        # The last name is cut off if the pipe was full.
        fresh = [name for name in names.decode().split("\n")[:-1] if name not in sys.modules]
        if not fresh or not self._learns:
            return
        with variables_read() as names_read:
            for name in fresh:
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
        self._names_read |= names_read
        self._settle()

    def check(self, request: dict[str, Any]) -> dict[str, Any]:
        if self._dependencies.are_stale():
            return {"stale": True}
        try:
            self._import_what_trials_have()
        except MustStartCold:
            return {"stale": True, "learnt_too_much": True}
        name = self._dependencies.differing_variable(_environment_of(request["env"]))
        return {"differs": name} if name else {}

    def fork(self, request: dict[str, Any], descriptors: list[int], channel: socket.socket) -> dict[str, Any]:
        pid_reader, pid_writer = os.pipe()
        if (middle := os.fork()) == 0:
            try:
                if os.fork() == 0:
                    channel.close()
                    for descriptor in (pid_reader, self._late_imports, *self._outputs):
                        os.close(descriptor)
                    self._become_trial(request, descriptors, pid_writer)
            finally:
                os._exit(0)
        for descriptor in (pid_writer, *descriptors):
            os.close(descriptor)
        pid = os.read(pid_reader, 32)
        os.waitpid(middle, 0)
        os.close(pid_reader)
        return {"pid": int(pid or 0)}

    def _become_trial(self, request: dict[str, Any], descriptors: list[int], pid_writer: int) -> None:
        permission, output, error, *cgroups = descriptors
        os.setpgid(0, 0)
        if request["cpus"]:
            os.sched_setaffinity(0, request["cpus"])
        for cgroup in cgroups:
            os.write(cgroup, b"0")
        for number, descriptor in enumerate((output, error), 1):
            os.dup2(descriptor, number)
        environment = _environment_of(request["env"])
        for name, _ in self._environment.items() - environment.items():
            os.environ.pop(name, None)
        os.environ.update(environment.items() - self._environment.items())
        reseed()
        # A library's temporary folder from its import is shared by all trials, so only the warm process removes it.
        weakref: Any = sys.modules.get("weakref")
        for finalizer in list(weakref.finalize._registry) if weakref else []:
            finalizer.atexit = False
        os.write(pid_writer, str(os.getpid()).encode())
        # If the warm process dies first, the worker never learns of this fork.
        os.set_blocking(permission, True)
        if not os.read(permission, 1):
            return
        LIBC.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        for descriptor in (pid_writer, *descriptors):
            os.close(descriptor)
        for number, printed in enumerate(self._printed, 1):
            os.write(number, printed)
        if hasattr(sys, "orig_argv"):
            sys.orig_argv[:] = request["argv"]
        run_and_exit(
            request["argv"][request["first_argument"] :], self._late_imports_writer, self._preloader.packages
        )


def _receive(channel: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """Returns the next request with its descriptors, and exits if the worker has closed the socket."""
    line, descriptors = b"", []
    while not line.endswith(b"\n"):
        part, more, _, _ = socket.recv_fds(channel, 1 << 16, 4)
        if not part:
            atexit._run_exitfuncs()
            os._exit(0)
        line += part
        descriptors += more
    return json.loads(os.fsdecode(line)), descriptors


def main(modules_at_start: set[str]) -> None:
    channel = socket.socket(fileno=os.dup(0))
    channel.setblocking(True)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.close(nothing)
    own_imports = {name.partition(".")[0] for name in sys.modules.keys() - modules_at_start}

    def answer(message: dict[str, Any]) -> None:
        channel.sendall(json.dumps(message).encode() + b"\n")

    try:
        process = _WarmProcess(_receive(channel)[0], own_imports)
    except BaseException as error:
        answer({"cold": str(error) if isinstance(error, MustStartCold) else f"its imports raised {error!r}"})
        os._exit(0)
    answer({})
    while True:
        request, descriptors = _receive(channel)
        answer(process.fork(request, descriptors, channel) if "argv" in request else process.check(request))
