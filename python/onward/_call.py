"""The command of a run of a function, which calls that function for each trial."""

from __future__ import annotations

import contextlib
import numbers
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

from . import report, trials
from ._saved_function import SavedFunction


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


@contextlib.contextmanager
def _variables_restored() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        if (after := dict(os.environ)) != before:
            for name in after.keys() - before.keys():
                del os.environ[name]
            os.environ.update(before)


def _warn_of_unsaved(files: list[str]) -> None:
    if files and "ONWARD_NOTES_FILE" in os.environ:
        with open(os.environ["ONWARD_NOTES_FILE"], "a", encoding="utf-8", errors="replace") as notes:
            notes.write(
                f"The function finds {', '.join(files[:5])} only as it runs, so an edit there is new work only "
                "if identity.files lists the file\n"
            )


def _definitions_for_child() -> dict[str, Any]:
    folder = os.getcwd()
    _, definitions = SavedFunction(os.environ["ONWARD_FUNCTION"]).load()
    os.chdir(folder)
    return definitions


def _file_of(function_id: str) -> str:
    # The run has put RUN/python/HASH on the path. This module may still be a copy in the working folder.
    files = (os.path.normpath(f"{folder}/../../functions/{function_id}.pickle") for folder in sys.path)
    return next(filter(os.path.exists, files))


def main(function_id: str) -> None:
    os.environ["ONWARD_FUNCTION"] = _file_of(function_id)
    saved = SavedFunction(os.environ["ONWARD_FUNCTION"])
    # The first load does the imports, which then count as no trial's time.
    unused = [saved.load_as_main()]
    for trial in trials():
        try:
            # Each trial gets a copy of its own, so none sees what another did to a captured model or list.
            with _variables_restored():
                result = (unused.pop() if unused else saved.load_as_main())(trial.params)
            if metrics := _metrics_in(result):
                report(metrics)
            del result
            _warn_of_unsaved(saved.unsaved_files())
        except Exception as error:
            stack = error.__traceback__
            traceback.print_exception(type(error), error, stack and stack.tb_next)
            trial.exit_code = 1
            if _has_used_gpu():  # An error may leave a GPU's context unusable.
                sys.exit(1)


if __name__ == "__main__":
    main(sys.argv.pop(1))
elif __name__ == "__mp_main__":
    globals().update(_definitions_for_child())
