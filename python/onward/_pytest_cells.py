"""Turns pytest's tests into the parameters of cells, and finds the test of a cell again."""

from __future__ import annotations

import enum
import json
import math
import pathlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

_MAX_LABEL = 80


def unwrap_scalar(value: Any) -> Any:
    """Returns the Python value inside a scalar of NumPy or torch, and any other value as it is."""
    return value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value


def _value_of(value: Any) -> Any:
    """Returns a value that JSON can hold and that is the same in every process. Raises TypeError if there is none."""
    if isinstance(value, enum.Enum):
        return value.name
    value = unwrap_scalar(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_value_of(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _value_of(item) for key, item in value.items()}
    if isinstance(getattr(value, "shape", None), tuple):
        # The content of an array may differ between processes.
        return f"{type(value).__name__}{list(value.shape)} {getattr(value, 'dtype', '')}".rstrip()
    label = (
        str(value)
        if isinstance(value, (str, pathlib.PurePath))
        else getattr(value, "__name__", None) or repr(value)
    )
    # The order of a set and an address may differ between processes.
    if isinstance(value, (set, frozenset)) or " at 0x" in label:
        raise TypeError
    if len(label) > _MAX_LABEL or not label.isprintable():
        raise TypeError
    return label


def name_of_test(item: Any) -> str:
    """Returns the node id without its brackets."""
    return str(item.nodeid.removesuffix(f"[{item.callspec.id}]" if hasattr(item, "callspec") else ""))


def _id_of(item: Any, case_counts: Mapping[str, int]) -> str:
    """Returns pytest's id of a case.

    An id such as `model0` only gives a position, which belongs to another value once a case is inserted. So it gets
    the number of cases too, and the test's old results no longer count.
    """
    call = item.callspec
    names = "|".join(map(re.escape, [*call.params, "<lambda>"]))
    is_position = re.search(rf"(^|-)({names})\d+(-|$)", call.id)
    return f"{call.id} of {case_counts[name_of_test(item)]}" if is_position else str(call.id)


def _params_of(item: Any, case_counts: Mapping[str, int]) -> dict[str, Any]:
    call = getattr(item, "callspec", None)
    params = {"test": name_of_test(item)}
    for name, value in call.params.items() if call else []:
        try:
            params["test_" if name == "test" else name] = _value_of(value)
        except TypeError:
            params["pytest_id"] = _id_of(item, case_counts)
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

    def __init__(self, items: list[Any], case_counts: Mapping[str, int]) -> None:
        """`case_counts` says how many cases each test has, including those that -k or -m leave out."""
        self.params = [_params_of(item, case_counts) for item in items]
        counts = Counter(map(_key_of, self.params))
        for item, params in zip(items, self.params):
            if counts[_key_of(params)] > 1 and hasattr(item, "callspec"):
                params["pytest_id"] = _id_of(item, case_counts)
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
