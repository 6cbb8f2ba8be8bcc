"""Says what counts in values whose pickles also hold addresses, caches or counters, which change with mere use."""

from __future__ import annotations

import enum
import sys
from typing import Any

#: These attributes are no part of what an object or a class is.
INCIDENTAL_ATTRIBUTES = {
    # Python
    "__dict__",
    "__firstlineno__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
    "_inverted_",
    "_value2member_map_",
    # pydantic, which derives them from the fields
    "__pydantic_core_schema__",
    "__pydantic_parent_namespace__",
    "__pydantic_serializer__",
    "__pydantic_setattr_handlers__",
    "__pydantic_validator__",
    "__signature__",
    # scikit-learn and transformers
    "_stop_words_id",
    "_original_object_hash",
}


def _is_a(value: Any, module: str, *names: str) -> bool:
    loaded = vars(sys.modules[module]) if module in sys.modules else {}
    return any(name in loaded and isinstance(value, loaded[name]) for name in names)


def meaning_of(value: Any) -> Any:
    """Returns what to hash in place of the value's pickle, or None if the pickle will do."""
    if _is_a(value, "pandas", "DataFrame"):  # pandas regroups its columns as it is used.
        columns = [column.array.copy() for _, column in value.items()]
        return value.index, value.columns, value.attrs, columns
    if _is_a(value, "scipy.sparse", "csr_matrix", "csc_matrix", "csr_array", "csc_array"):
        ordered = value.copy()
        ordered.sum_duplicates()
        return ordered.shape, ordered.data, ordered.indices, ordered.indptr
    if _is_a(value, "sklearn.neighbors", "KDTree", "BallTree"):  # It counts its queries.
        return [part for part in value.__getstate__() if not isinstance(part, int)]
    if isinstance(value, enum.Enum):
        return (value.value,)
    return None
