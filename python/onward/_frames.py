"""Turns the binary's tables into pandas DataFrames."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from ._binary import output_of

if TYPE_CHECKING:
    import pandas as pd


def frame_of(*arguments: str, times: Collection[str] = (), is_quiet: bool = False) -> pd.DataFrame:
    """Runs a command, and returns its table. The columns of text that `times` names become times."""
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("a DataFrame needs pandas: pip install pandas", name="pandas") from error

    def series_of(name: str, kind: str, values: list[Any]) -> Any:
        if name in times and (kind == "text" or not any(values)):
            return pd.Series(pd.to_datetime(values, utc=True, format="ISO8601"))
        if kind == "number":
            return pd.Series(values, dtype="float64")  # This also reads "NaN" and "Infinity".
        if kind == "integer":
            return pd.Series(values, dtype="Int64" if None in values else "int64")
        if kind == "boolean":
            return pd.Series(values, dtype="boolean" if None in values else "bool")
        return pd.Series(values, dtype=None if kind == "text" else object)

    command, *rest = arguments
    columns = json.loads(output_of(command, "--format=columns", *rest, is_quiet=is_quiet))
    return pd.DataFrame({c["name"]: series_of(c["name"], c["type"], c["values"]) for c in columns})
