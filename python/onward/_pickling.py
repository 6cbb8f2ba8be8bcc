"""Pickles a function with cloudpickle, except for the values that cloudpickle would get wrong."""

from __future__ import annotations

import functools
import importlib
import marshal
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

try:
    import cloudpickle
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "function= needs cloudpickle: pip install cloudpickle", name="cloudpickle"
    ) from error

# Each process has its own of these. A copy of a random generator would draw the same numbers in every trial.
_OBJECTS_OF_THE_PROCESS = [
    ("random", "_inst"),
    ("numpy.random.mtrand", "_rand"),
    ("torch", "default_generator"),
    ("os", "environ"),
    ("sys", "stdout"),
    ("sys", "stderr"),
]
_CACHED_FUNCTION = type(functools.cache(print))
_caches: dict[tuple[str, int], Any] = {}


def is_importable(value: Any, name: str | None = None) -> bool:
    """Returns whether another process finds a function or a class by importing its module."""
    module = getattr(value, "__module__", None)
    try:
        return (
            module != "__main__"
            and operator.attrgetter(name or value.__qualname__)(sys.modules[module or ""]) is value
        )
    except (AttributeError, KeyError):
        return False


def _object_of_the_process(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _cached(function: Callable[..., Any], options: dict[str, Any], number: int) -> Any:
    """A cache lasts as long as its process, so a function can load a model once for many trials."""
    return _caches.setdefault((function.__qualname__, number), functools.lru_cache(**options)(function))


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._own = {
            id(getattr(sys.modules[module], name)): (module, name)
            for module, name in _OBJECTS_OF_THE_PROCESS
            if hasattr(sys.modules.get(module), name)
        }
        self._cache_numbers: dict[int, int] = {}

    def special_reduction(self, value: Any) -> Any:
        """Returns what `__reduce__` would, if this class has its own way to pickle the value, and otherwise None."""
        if id(value) in self._own:
            return _object_of_the_process, self._own[id(value)]
        if type(value) is _CACHED_FUNCTION and not is_importable(value):
            number = self._cache_numbers.setdefault(id(value), len(self._cache_numbers))
            return _cached, (value.__wrapped__, value.cache_parameters(), number)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):  # cloudpickle drops the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(value),)
        return self.special_reduction(value) or super().reducer_override(value)
