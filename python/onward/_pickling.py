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
_DISPATCHING_CODE = getattr(functools.singledispatch(print), "__code__")  # noqa: B009
_caches: dict[tuple[str, int], Any] = {}
_latest_copies: dict[tuple[str, int], Callable[..., Any]] = {}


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
    key = function.__qualname__, number
    _latest_copies[key] = function

    @functools.wraps(function)
    def call_latest(*arguments: Any, **keywords: Any) -> Any:
        """The globals of an earlier copy are as an earlier trial has left them."""
        return _latest_copies[key](*arguments, **keywords)

    return _caches.setdefault(key, functools.lru_cache(**options)(call_latest))


def _single_dispatch(functions: list[tuple[type, Callable[..., Any]]]) -> Any:
    dispatcher = functools.singledispatch(dict(functions)[object])
    for kind, function in functions:
        dispatcher.register(kind, function)
    return dispatcher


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
        if type(value) is functools.cached_property:  # Before Python 3.12 it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is types.FunctionType and value.__code__ is _DISPATCHING_CODE:
            return None if is_importable(value) else (_single_dispatch, ([*vars(value)["registry"].items()],))
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):  # cloudpickle drops the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(value),)
        return self.special_reduction(value) or super().reducer_override(value)
