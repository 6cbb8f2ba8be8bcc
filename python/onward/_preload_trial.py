"""Runs a script in a fork of the warm process, as a fresh Python would run it."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import ctypes
import gc
import importlib.machinery
import io
import os
import runpy
import signal
import sys
import types
from typing import Any, NoReturn

LIBC = ctypes.CDLL(None)


def reseed() -> None:
    """Gives the libraries' global generators fresh seeds. Python does that for its own at each fork."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def _run_main(arguments: list[str]) -> None:
    main = types.ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    sys.modules["__main__"] = main
    if "__mp_main__" in sys.modules:
        sys.modules["__mp_main__"] = main
    if arguments[0] == "-m":
        sys.argv[:] = ["-m", *arguments[2:]]
        runpy._run_module_as_main(arguments[1])  # type: ignore[attr-defined]
        return
    sys.argv[:] = arguments
    path = os.path.join(os.getcwd(), arguments[0])
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __cached__=None, __loader__=loader)
    try:
        source = loader.get_data(path)
    except OSError as error:
        print(
            f"{sys.executable}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}",
            file=sys.stderr,
        )
        sys.exit(2)
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _exit_code_of(error: BaseException) -> int:
    """Reports an exception as the interpreter does. A negative result stands for a signal."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals is globals():
        traceback = traceback.tb_next
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)
    return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1


def _flush_files() -> None:
    for candidate in gc.get_objects():
        if issubclass(type(candidate), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with contextlib.suppress(Exception):
                candidate.flush()


def _shut_down(preloaded: set[str]) -> bool:
    """Does what the interpreter does at its exit, but only for what this trial has made.

    The preloaded objects are frozen, so the collector skips them. Returns whether all output was written.
    """
    threading: Any = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    # The collector may close a file's buffer before the text layer above it.
    _flush_files()
    for name in [name for name in sys.modules if name not in preloaded or name.endswith("main__")]:
        del sys.modules[name]
    gc.collect()
    _flush_files()
    LIBC.fflush(None)
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            if stream and not getattr(stream, "closed", False):
                stream.flush()
    except Exception:
        return False
    return True


def run_and_exit(arguments: list[str], late_imports: int, packages: set[str]) -> NoReturn:
    """Runs `python ARGUMENTS`.

    It writes to the pipe `late_imports` which further modules of `packages` the script has imported.
    """
    preloaded = set(sys.modules)
    # The spec may list a module of the user's own, which is not preloaded and must stay so.
    packages = packages & preloaded
    pid = os.getpid()
    code = 0
    try:
        _run_main(arguments)
    except BaseException as error:
        code = _exit_code_of(error)
    late = [name for name in sys.modules if name not in preloaded and name.partition(".")[0] in packages]
    if late and os.getpid() == pid:
        with contextlib.suppress(OSError):
            os.write(late_imports, "".join(name + "\n" for name in late).encode())
    try:
        if not _shut_down(preloaded):
            code = 120
        if code < 0:
            signal.signal(-code, signal.SIG_DFL)
            os.kill(os.getpid(), -code)
    finally:
        os._exit(code)
