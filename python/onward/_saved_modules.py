"""Imports the user's own modules as they were when a function's run started, so that an edit cannot reach its trials."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import linecache
import pickle
import sys
import types
from collections.abc import Sequence


def remember_lines(file: str, lines: list[str]) -> None:
    """Lets tracebacks quote code whose file is a notebook's cell, or has been edited since."""
    linecache.cache[file] = (0, None, lines, file)


class _SavedSource(importlib.machinery.SourceFileLoader):
    def __init__(self, name: str, file: str, source: bytes) -> None:
        super().__init__(name, file)
        self._source = source

    def get_code(self, name: str) -> types.CodeType:
        remember_lines(self.path, importlib.util.decode_source(self._source).splitlines(keepends=True))
        return self.source_to_code(self._source, self.path)


class SavedModules:
    """A finder for `sys.meta_path`. `modules` has the file and the source of each module, by its name."""

    def __init__(self, modules: dict[str, tuple[str, bytes]], checks_path: bool = False) -> None:
        self._modules = modules
        self._checks_path = checks_path

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self._modules:
            return None
        file, source = self._modules[name]
        if self._checks_path:
            found = importlib.machinery.PathFinder.find_spec(name, path)
            if not found or found.origin != file:
                return None
        return importlib.util.spec_from_file_location(name, file, loader=_SavedSource(name, file, source))


def install_in_child(function_file: str) -> None:
    """A trial's child may be a pool's worker, or another program that has its own modules of the same names."""
    with open(function_file, "rb") as file:
        file.readline()
        sys.meta_path.insert(0, SavedModules(pickle.load(file)["modules"], checks_path=True))
