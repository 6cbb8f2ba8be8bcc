"""The command of a run of a function. It loads the function that `_function` has saved, and calls it for each trial."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import linecache
import numbers
import os
import pickle
import sys
import traceback
import types
from collections.abc import Callable, Mapping
from typing import Any

from . import report, trials


def _remember_lines(file: str, lines: list[str]) -> None:
    """Lets tracebacks quote code whose file is a notebook's cell, or has been edited since."""
    linecache.cache[file] = (0, None, lines, file)


class _SavedModules:
    """Imports the user's own modules as they were when the run started, so that an edit cannot reach its trials."""

    def __init__(self, modules: dict[str, tuple[str, bytes]]) -> None:
        self._modules = modules

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in self._modules:
            return None
        file, source = self._modules[name]
        return importlib.util.spec_from_file_location(name, file, loader=_SavedSource(name, file, source))


class _SavedSource(importlib.machinery.SourceFileLoader):
    def __init__(self, name: str, file: str, source: bytes) -> None:
        super().__init__(name, file)
        self._source = source

    def get_code(self, name: str) -> types.CodeType:
        _remember_lines(self.path, importlib.util.decode_source(self._source).splitlines(keepends=True))
        return self.source_to_code(self._source, self.path)


def _set_up(surroundings: dict[str, Any]) -> None:
    os.chdir(surroundings["folder"])
    before, after = surroundings["path"]
    sys.path[:] = [*before, *sys.path, *after]
    sys.meta_path.insert(0, _SavedModules(surroundings["modules"]))
    for file, lines in surroundings["lines"].items():
        _remember_lines(file, lines)


def _load(pickled: bytes) -> Callable[[dict[str, Any]], Any]:
    function: Callable[[dict[str, Any]], Any]
    function, definitions = pickle.loads(pickled)
    # pickle and multiprocessing look for the notebook's classes and functions there.
    sys.modules["__main__"] = types.ModuleType("__main__")
    vars(sys.modules["__main__"]).update(definitions)
    return function


def _metrics_in(result: Any) -> Mapping[str, Any]:
    if result is None or isinstance(result, Mapping):
        return result or {}
    value = result.item() if getattr(result, "shape", None) == () else result
    if isinstance(value, numbers.Real):
        return {os.environ.get("ONWARD_OBJECTIVE", "value"): value}
    raise TypeError(
        f"the function returned a {type(result).__name__}, and not a dict of metrics, a number or None"
    )


def _has_used_gpu() -> bool:
    with open("/proc/self/maps", "rb") as file:
        maps = file.read()
    return b"/dev/nvidia" in maps or b"/dev/kfd" in maps or b"/dev/dri/" in maps


def main(function_id: str) -> None:
    # This file is RUN/python/HASH/onward/_call.py.
    run_folder = __file__.rsplit(os.sep, 4)[0]
    with open(os.path.join(run_folder, "functions", function_id + ".pickle"), "rb") as file:
        file.readline()
        _set_up(pickle.load(file))
        pickled = file.read()
    # The first load does the imports, which then count as no trial's time.
    unused = [_load(pickled)]
    for trial in trials():
        try:
            # Each trial gets a copy of its own, so none sees what another did to a captured model or list.
            if metrics := _metrics_in((unused.pop() if unused else _load(pickled))(trial.params)):
                report(metrics)
        except Exception as error:
            stack = error.__traceback__
            traceback.print_exception(type(error), error, stack and stack.tb_next)
            trial.exit_code = 1
            if _has_used_gpu():  # An error may leave a GPU's context unusable.
                sys.exit(1)


if __name__ == "__main__":
    main(sys.argv.pop(1))
