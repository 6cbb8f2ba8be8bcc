"""Decides whether a fork of this process would behave as a fresh start does."""

from __future__ import annotations

import contextlib
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ._preload_plan import MustStartCold, is_library

# jemalloc starts this thread again after a fork.
_HARMLESS_THREADS = {"jemalloc_bg_thd"}
_GPU_CONTEXT_FILES = {"/dev/nvidia-uvm", "/dev/kfd"}


@contextlib.contextmanager
def variables_read() -> Iterator[set[str]]:
    """Collects the names that Python code asks `os.environ` for. A copy of all of it does not count."""
    names: set[str] = set()
    being_copied: set[str] = set()
    kind: Any = type(os.environ)
    get, iterate = kind.__getitem__, kind.__iter__

    def noting_get(self: Any, name: str) -> Any:
        if name in being_copied:
            being_copied.remove(name)
        else:
            names.add(name)
        return get(self, name)

    def noting_iterate(self: Any) -> Iterator[str]:
        for name in iterate(self):
            being_copied.add(name)
            yield name

    kind.__getitem__, kind.__iter__ = noting_get, noting_iterate
    try:
        yield names
    finally:
        kind.__getitem__, kind.__iter__ = get, iterate


def check_can_fork() -> None:
    """Raises MustStartCold if an import has started a GPU context or a thread, which a fork would lack."""
    for descriptor in os.listdir("/proc/self/fd"):
        if os.path.realpath(f"/proc/self/fd/{descriptor}") in _GPU_CONTEXT_FILES:
            raise MustStartCold("an import has initialised CUDA or ROCm, which does not work in a fork")
    # OpenBLAS ends its threads at a fork, and starts them again when it needs them.
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as file:
            if (name := file.read().strip()) not in _HARMLESS_THREADS and os.path.exists(file.name):
                raise MustStartCold(f"an import has started a thread ({name}), which a fork would lack")


class Dependencies:
    """The variables and the files on which the imports have depended."""

    def __init__(self, environment: dict[str, str], names_read: set[str], files_read: Iterable[str]) -> None:
        self._environment = environment
        self._is_read = dict.fromkeys(names_read, True)
        loaded = [
            vars(module).get("__file__")
            for module in list(sys.modules.values())
            if hasattr(module, "__dict__")
        ]
        files = [path for path in loaded if isinstance(path, str) and not is_library(path)]
        # A folder's time changes when a package is installed into it.
        folders = [path for path in sys.path if path.endswith("-packages")]
        self._stamps = {path: self._stamp(path) for path in (*files_read, *files, *folders)}

    @staticmethod
    def _stamp(path: str) -> tuple[int, int] | None:
        try:
            status = os.stat(path)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def are_stale(self) -> bool:
        return any(self._stamp(path) != stamp for path, stamp in self._stamps.items())

    def differing_variable(self, environment: dict[str, str]) -> str | None:
        """Returns a variable that has another value in `environment`, and that an import may have read."""
        for name in sorted({name for name, _ in self._environment.items() ^ environment.items()}):
            if name not in self._is_read:
                self._is_read[name] = self._may_be_read_natively(name)
            if self._is_read[name]:
                return name
        return None

    @staticmethod
    def _may_be_read_natively(name: str) -> bool:
        """A call of getenv() cannot be seen, but the library that makes it holds the name."""
        if name.startswith("ONWARD_") or name == "MASTER_PORT":
            return False
        if name.startswith(("PYTHON", "LD_", "MALLOC_", "GLIBC_", "LC_", "LANG", "OMP_", "MKL_", "KMP_")):
            return True
        with open("/proc/self/maps") as maps:
            paths = {line[line.index("/") : -1] for line in maps if "/" in line and " r-x" in line}
        for path in paths:
            with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
                if mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ).find(os.fsencode(name) + b"\0") >= 0:
                    return True
        return False
