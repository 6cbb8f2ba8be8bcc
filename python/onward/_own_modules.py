"""Finds the user's own modules that a function needs, as opposed to installed ones, and reads their source."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import importlib.util
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ._preload_plan import find_module, is_library


class OwnModule:
    def __init__(self, name: str, file: str) -> None:
        self.name = name
        self.file = file
        self.source = Path(file).read_bytes()
        self._tree = ast.parse(self.source, file)

    def hash(self) -> str:
        """Returns a hash that comments and layout do not change."""
        return hashlib.blake2b(ast.dump(self._tree).encode(), digest_size=16).hexdigest()

    def imports(self) -> Iterator[str]:
        """Yields each name that may be a module which this one imports."""
        package = self.name if self.file.endswith("/__init__.py") else self.name.rpartition(".")[0]
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with contextlib.suppress(ImportError):
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in node.names)

    def changed_constants(self) -> Iterator[str]:
        """Describes each constant that has another value in this interpreter than in the file."""
        loaded = vars(sys.modules[self.name]) if self.name in sys.modules else {}
        assignments = Counter(
            node.id
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        )
        for node in self._tree.body:
            if not isinstance(node, (ast.Assign, ast.AnnAssign)) or not node.value:
                continue
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            try:
                written = ast.literal_eval(node.value)
            except (ValueError, TypeError):
                continue
            # An empty container is there to be filled, and the order of a set may differ.
            if (
                assignments[name] != 1
                or name not in loaded
                or written in ([], {})
                or isinstance(written, set)
            ):
                continue
            if repr(loaded[name]) != repr(written):
                yield f"{self.name}.{name} is {loaded[name]!r:.60} here, but trials import the file, where it is {written!r:.60}"


def _file_of(name: str) -> str | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None)
    spec = find_module(name)
    return spec.origin if spec else None


def own_modules(names: Iterable[str]) -> list[OwnModule]:
    """Returns the user's own among these modules, among the packages above them, and among all that those import."""
    found = []
    waiting, seen = list(names), {"", "__main__"}
    while waiting:
        name = waiting.pop()
        if name in seen or name.partition(".")[0] == "onward":
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        file = _file_of(name)
        if file and file.endswith(".py") and not is_library(file):
            found.append(OwnModule(name, file))
            waiting += found[-1].imports()
    return sorted(found, key=lambda module: module.name)
