"""Hashes a function and all that it captures, so that the hashes are the same in every interpreter.

A pickle will not do for that: it holds line numbers, the names of a notebook's cells, addresses, and the order of sets.
"""

from __future__ import annotations

import bisect
import ctypes
import dis
import functools
import hashlib
import marshal
import pickle
import sys
import types
import typing
from collections.abc import Iterable, Iterator
from typing import Any

from ._meanings import INCIDENTAL_ATTRIBUTES, meaning_of
from ._pickling import Pickler, is_importable
from ._preload_plan import is_library

_SCALARS = {type(None), type(...), bool, int, float, complex, str, bytes}
# The compiler's choice of these depends on the layout, and on which names the same cell imports.
_IGNORED_INSTRUCTIONS = {"NOP", "EXTENDED_ARG", "PUSH_NULL", "NOT_TAKEN"}
_GLOBAL_INSTRUCTIONS = {"LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL"}
_IS_HEAP_TYPE = 1 << 9


class CannotPickle(Exception):
    """`path` leads from the function to the value, the innermost step first."""

    def __init__(self, value: object, cause: Exception) -> None:
        kind = type(value)
        super().__init__(f"a {kind.__module__}.{kind.__qualname__}".replace("builtins.", "") + f" ({cause})")
        self.path: list[str] = []


def _hash(kind: str, pieces: Iterable[Any]) -> bytes:
    hasher = hashlib.blake2b(kind.encode() + b"\0", digest_size=16)
    for piece in pieces:
        hasher.update(piece)
    return hasher.digest()


def _all_instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _all_instructions(constant)


def _behavior_of(code: types.CodeType) -> list[Any]:
    """Returns what the code does, without its lines, its docstring and its offsets in bytes."""
    instructions = [each for each in dis.get_instructions(code) if each.opname not in _IGNORED_INSTRUCTIONS]
    index_of = functools.partial(bisect.bisect_left, [each.offset for each in instructions])
    arguments = code.co_argcount + code.co_kwonlyargcount
    meaning: list[Any] = [
        code.co_varnames[:arguments],
        code.co_posonlyargcount,
        code.co_argcount,
        code.co_flags & 0xC,
    ]
    for each in instructions:
        is_jump = each.opcode in dis.hasjrel or each.opcode in dis.hasjabs
        meaning += [
            each.opname.replace("LOAD_METHOD", "LOAD_ATTR"),
            index_of(each.argval) if is_jump else each.argval,
        ]
        if each.opname == "KW_NAMES":  # Python 3.11 does not look its constant up.
            meaning[-1] = code.co_consts[each.arg or 0]
    for entry in getattr(dis.Bytecode(code), "exception_entries", []):
        meaning += map(index_of, (entry.start, entry.end, entry.target))
    return meaning


class Fingerprint:
    """Walks over a function as a pickler would. It raises CannotPickle for a value that no pickler can save."""

    def __init__(self, function: Any, pickler: Pickler) -> None:
        #: The hash of the function's own code, and of each variable that it captures, by a name for messages.
        self.parts: dict[str, str] = {}
        #: The values of those variables, by the same names.
        self.values: dict[str, Any] = {}
        #: The modules that a trial will import, or may.
        self.modules: set[str] = set()
        #: The functions and classes of the script or the notebook, by their names.
        self.definitions: dict[str, Any] = {}
        #: The files of the code that is pickled.
        self.files: set[str] = set()
        self._root = function
        self._pickler = pickler
        self._seen: dict[int, tuple[Any, bytes]] = {}  # A value is kept, so that no other gets its id.
        self._attributes: set[str] = set()
        self.parts["the function"] = self._of(function).hex()
        if self._attributes & {"__doc__", "getdoc"}:
            self.parts["the docstring"] = self._of(function.__doc__).hex()
        self._add_submodules()

    def _add_submodules(self) -> None:
        """After `import package.module`, code holds only the package, and reaches the module as its attribute."""
        waiting = list(self.modules)
        while waiting:
            package = waiting.pop()
            found = {f"{package}.{name}" for name in self._attributes} & sys.modules.keys()
            waiting += found - self.modules
            self.modules |= found

    def _add_part(self, kind: str, name: str, value: Any) -> bool:
        """Returns False if the name is taken, as when IPython's %run has left two sets of globals."""
        part = f"the {kind} '{name}'"
        if part not in self.values:
            self.values[part] = value
            self.parts[part] = self._of_named(name, value).hex()
        return self.values[part] is value

    def _of_named(self, name: str, value: Any) -> bytes:
        try:
            return self._of(value)
        except CannotPickle as error:
            error.path.append(name)
            raise

    def _of_entries(self, kind: str, entries: Iterable[tuple[Any, Any]]) -> bytes:
        kept = [
            (key, value) for key, value in entries if type(key) is not str or key not in INCIDENTAL_ATTRIBUTES
        ]
        return _hash(kind, [self._of(key) + self._of_named(str(key)[:40], value) for key, value in kept])

    def _of(self, value: Any) -> bytes:
        if type(value) in _SCALARS:
            return _hash(
                "scalar", [marshal.dumps(value, 2)]
            )  # Later versions record which values are shared.
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"cycle"
            self._seen[id(value)] = value, self._of_new(value)
        return self._seen[id(value)][1]

    def _of_new(self, value: Any) -> bytes:
        kind = type(value)
        if kind in (list, tuple):
            is_flat = set(map(type, value)) <= _SCALARS
            return _hash(kind.__name__, [marshal.dumps(value, 2)] if is_flat else [*map(self._of, value)])
        if kind is dict:
            return self._of_entries("dict", list(value.items()))
        if isinstance(value, (set, frozenset)):
            return _hash(kind.__name__, sorted(map(self._of, value)))
        if kind in (bytearray, pickle.PickleBuffer):
            return _hash("buffer", [pickle.PickleBuffer(value).raw()])
        if kind is types.CodeType:
            self.files.add(value.co_filename)
            self._attributes.update(value.co_names)
            return self._of(_behavior_of(value))
        if isinstance(value, types.ModuleType):
            return self._by_name(value.__name__, "")
        if kind is typing.TypeVar:
            return self._of(value.__name__)
        if kind is types.FunctionType or isinstance(value, type):
            if is_importable(value) or not getattr(value, "__flags__", _IS_HEAP_TYPE) & _IS_HEAP_TYPE:
                return self._by_name(value.__module__, value.__qualname__)
            if value.__module__ == "__main__" and value.__qualname__.isidentifier():
                self.definitions[value.__qualname__] = value
            if isinstance(value, type):
                return self._of_class(value)
            if not self._pickler.special_reduction(value):
                return self._of_function(value)
        if meaning := meaning_of(value):
            return self._of((kind, meaning))
        if kind.__module__ == "torch.storage":  # Its pickle holds its address.
            storage = value.untyped().cpu()
            return _hash("storage", [(ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr())])
        return self._of_object(value)

    def _by_name(self, module: str, name: str) -> bytes:
        self.modules.add(module)
        return self._of(f"{module}:{name}")

    def _of_class(self, value: type) -> bytes:
        entries = dict(vars(value))
        if str(value.__doc__).startswith(value.__name__ + "("):  # A dataclass's own may hold addresses.
            entries.pop("__doc__", None)
        return self._of((value.__name__, type(value), value.__bases__, entries))

    def _of_function(self, function: types.FunctionType) -> bytes:
        code = function.__code__
        captured = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            try:
                captured[name] = cell.cell_contents
            except ValueError:
                continue  # The variable has no value yet.
            if function is self._root:
                self._add_part("captured variable", name, captured.pop(name))
        is_in_main = function.__globals__.get("__name__") == "__main__"
        # The globals of a library's inner function, such as a decorator's, are that library's own affair.
        is_in_library = not is_in_main and is_library(function.__globals__.get("__file__") or "/")
        imported = ""
        for each in _all_instructions(code):
            name = each.argval
            if each.opname == "IMPORT_NAME":
                imported = name
                # A relative import is found through the file that holds it.
                self.modules |= (
                    {name, function.__module__} if function.__globals__.get("__package__") else {name}
                )
            elif each.opname == "IMPORT_FROM":
                self.modules.add(f"{imported}.{name}")
            elif each.opname in _GLOBAL_INSTRUCTIONS and name in function.__globals__ and not is_in_library:
                value = function.__globals__[name]
                if not (is_in_main and self._add_part("global", name, value)):
                    captured[name] = value
        # A helper's docstring may be a prompt, or a tool's description.
        words = None if function is self._root else function.__doc__
        defaults = function.__defaults__, function.__kwdefaults__
        return self._of((code, defaults, words, vars(function), captured))

    def _of_object(self, value: Any) -> bytes:
        try:
            reduce = self._pickler.dispatch_table.get(type(value))
            reduced = self._pickler.special_reduction(value) or (
                reduce(value) if reduce else value.__reduce_ex__(5)
            )
            if isinstance(reduced, str) and getattr(value, "__module__", None) == "__main__":
                raise pickle.PicklingError("it is pickled by its name, which a trial cannot import")
        except Exception as error:
            raise CannotPickle(value, error) from None
        if isinstance(reduced, str):
            return self._by_name(getattr(value, "__module__", None) or "", reduced)
        # The fourth and fifth entries are iterators over the value's items.
        return self._of(
            [list(part) if index in (3, 4) and part else part for index, part in enumerate(reduced)]
        )
