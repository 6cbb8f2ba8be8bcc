"""Turns pytest's tests into the parameters of cells, and finds the test of a cell again."""

from __future__ import annotations

import enum
import json
import math
import pathlib
from collections import Counter, defaultdict
from typing import Any

_MAX_LABEL = 80


def _value_of(value: Any) -> Any:
    """Returns a value that JSON can hold and that is the same in every process. Raises TypeError if there is none."""
    if isinstance(value, enum.Enum):
        return value.name
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_value_of(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _value_of(item) for key, item in value.items()}
    label = (
        str(value)
        if isinstance(value, (str, pathlib.PurePath))
        else getattr(value, "__name__", None) or repr(value)
    )
    # The order of a set, an address and the content of an array may differ between processes.
    if isinstance(value, (set, frozenset)) or getattr(value, "shape", None) or " at 0x" in label:
        raise TypeError
    if len(label) > _MAX_LABEL or not label.isprintable():
        raise TypeError
    return label


def _params_of(item: Any) -> dict[str, Any]:
    call = getattr(item, "callspec", None)
    brackets = f"[{call.id}]" if call else ""
    params = {"test": item.nodeid.removesuffix(brackets)}
    for name, value in call.params.items() if call else []:
        try:
            params["test_" if name == "test" else name] = _value_of(value)
        except TypeError:
            params["pytest_id"] = item.callspec.id
    return params


def _key_of(value: Any) -> Any:
    """Returns a key that is equal for the values that Onward takes for equal, such as 1 and 1.0."""
    if isinstance(value, dict):
        return frozenset((name, _key_of(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_key_of, value))
    return json.dumps(value) if isinstance(value, bool) else value


class Cells:
    """The collected tests. A test's parameters have its `pytest_id` too if its values do not tell it apart."""

    def __init__(self, items: list[Any]) -> None:
        self.params = [_params_of(item) for item in items]
        counts = Counter(map(_key_of, self.params))
        for item, params in zip(items, self.params):
            if counts[_key_of(params)] > 1 and hasattr(item, "callspec"):
                params["pytest_id"] = item.callspec.id
        self._items = {_key_of(params): item for item, params in zip(items, self.params)}
        self._names: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for params in self.params:
            self._names[params["test"]].add(tuple(params))

    def find(self, params: dict[str, Any]) -> Any:
        """Returns the test of a trial, which may have further parameters from the spec, or None."""
        for names in sorted(self._names[params["test"]], key=len, reverse=True):
            if item := self._items.get(_key_of({name: params[name] for name in names if name in params})):
                return item
        return None
