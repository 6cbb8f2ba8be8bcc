"""Writes Python's values as the text of a spec."""

from __future__ import annotations

import datetime
import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Set

# YAML takes some of these for line breaks, and refuses the rest.
_NEEDS_ESCAPE = re.compile("[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")
_GIVE_A_NAME = "Give it a name in the spec, and look that name up in the trial."


def _plain(value: object, place: str) -> object:
    """Returns the value in the types of JSON. `place` names it in an error."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{place} is {value}, which a trial would get as text. Use None or a large number.")
    if value is None or isinstance(value, (int, float, str)):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(
                    f"{place} has the key {key!r:.40}, but a spec's keys are text. {_GIVE_A_NAME}"
                )
        return {key: _plain(item, f"{place}[{key!r}]") for key, item in value.items()}
    if isinstance(value, Set):
        raise TypeError(f"{place} is a set, whose order differs between interpreters. Give a list.")
    if isinstance(value, (list, tuple, range)) or (
        isinstance(value, Iterable) and not hasattr(value, "__getitem__")
    ):
        return [_plain(item, f"{place}[{index}]") for index, item in enumerate(value)]
    raise TypeError(
        f"{place} is {value!r:.80}, but a spec holds only numbers, text, lists and dicts. {_GIVE_A_NAME}"
    )


def spec_text(value: object, place: str = "spec", indent: int | None = 1) -> str:
    text = json.dumps(_plain(value, place), indent=indent, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
