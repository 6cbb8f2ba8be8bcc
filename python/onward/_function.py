"""Saves a function in the file that `onward run --function` takes, and `_call` loads.

The file has a line of JSON for the binary, a pickle of what the function needs around it, and a pickle of the function.
"""

from __future__ import annotations

import inspect
import io
import json
import linecache
import os
import pickle
import sys
import sysconfig
from typing import IO, Any

from ._fingerprint import CannotPickle, Fingerprint
from ._own_modules import own_modules
from ._pickling import Pickler

_RANDOM_GENERATORS = {
    ("random", "Random"),
    ("numpy", "Generator"),
    ("numpy", "RandomState"),
    ("torch", "Generator"),
}


def _check_signature(function: Any) -> None:
    if not callable(function):
        raise TypeError(f"function= takes the function itself, not {function!r:.80}.")
    try:
        inspect.signature(function).bind({})
    except TypeError as error:
        raise TypeError(
            f"the function must take one argument, a dict of the trial's parameters: {error}."
        ) from None
    except ValueError:
        pass  # Some built-in functions have no signature.


def _fingerprint_of(function: Any) -> Fingerprint:
    try:
        return Fingerprint(function, Pickler(io.BytesIO()))
    except CannotPickle as error:
        name = " -> ".join(reversed(error.path)) or "a value"
        raise pickle.PicklingError(
            f"the function uses {name}, which is {error}. It cannot be sent to a trial, so make it inside the function."
        ) from None


def _warn(sentence: str) -> None:
    print(f"warning: {sentence}.", file=sys.stderr)


def _search_path() -> tuple[list[str], list[str]]:
    """Returns the folders that this process searches for modules before Python's own, and those after them."""
    path = [os.path.abspath(folder) for folder in sys.path]
    standard = sysconfig.get_path("stdlib")
    split = path.index(standard) if standard in path else len(path)

    def added(folders: list[str]) -> list[str]:
        return [
            each for each in folders if not each.startswith((f"{sys.prefix}/lib", f"{sys.base_prefix}/lib"))
        ]

    return added(path[:split]), added(path[split:])


def save_function(function: Any, file: IO[bytes]) -> None:
    _check_signature(function)
    fingerprint = _fingerprint_of(function)
    modules = own_modules(fingerprint.modules)
    for module in modules:
        for sentence in module.changed_constants():
            _warn(sentence)
    for name, value in fingerprint.values.items():
        if (type(value).__module__.partition(".")[0], type(value).__name__) in _RANDOM_GENERATORS:
            _warn(
                f"each trial gets a copy of {name}, and draws the same numbers from it. Seed one with onward.seed()"
            )

    parts = fingerprint.parts | {f"the module '{module.name}'": module.hash() for module in modules}
    file.write(json.dumps({"python": sys.executable, "parts": dict(sorted(parts.items()))}).encode() + b"\n")
    surroundings = {
        "folder": os.getcwd(),
        "path": _search_path(),
        "modules": {module.name: (module.file, module.source) for module in modules},
        "lines": {name: linecache.getlines(name) for name in fingerprint.files},
    }
    pickle.dump(surroundings, file)
    Pickler(file).dump((function, fingerprint.definitions))
    file.flush()
