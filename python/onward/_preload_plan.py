"""Reads a script to find what `preload` should import for it, and imports that.

Only installed libraries are imported. The user's own modules are read for their imports and are otherwise left
to each trial, so they are never stale and share no state between trials.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import pathlib
import sys
import sysconfig
from collections.abc import Iterator
from typing import Any

_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep


class MustStartCold(Exception):
    """A fork would not behave as a fresh start does. The message says why."""


def is_library(path: str) -> bool:
    """Returns whether a module's file belongs to Python or to an installed package."""
    return path.startswith(_STANDARD_LIBRARY) or "-packages" + os.sep in path or not os.path.isabs(path)


def find_module(name: str) -> importlib.machinery.ModuleSpec | None:
    """Finds a module without importing the packages above it."""
    top, *inner = name.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    for part in inner:
        folders = spec and spec.submodule_search_locations
        spec = importlib.machinery.PathFinder.find_spec(part, list(folders)) if folders else None
    return spec


def _place_of(spec: importlib.machinery.ModuleSpec) -> str:
    return spec.origin or next(iter(spec.submodule_search_locations or []), "")


def _statements(body: list[Any], is_certain: bool = True) -> Iterator[tuple[ast.stmt, bool]]:
    """Yields the simple statements in order, each with whether running the file is certain to reach it."""
    for node in body:
        blocks = [getattr(node, name, []) for name in ("body", "handlers", "orelse", "finalbody", "cases")]
        if not any(blocks):
            yield node, is_certain
        for index, block in enumerate(blocks):
            yield from _statements(block, is_certain and index == 0 and isinstance(node, (ast.Try, ast.With)))


def _changes_settings(statement: ast.stmt) -> bool:
    """Returns whether a statement may change the variables or the path by which libraries are imported."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Call):
            target = "." + ast.unparse(node.func)
            changes = (".environ.setdefault", ".environ.update", ".environ.pop", ".putenv", ".load_dotenv")
            if target.endswith((*changes, ".patch_all")) or target.startswith(".sys.path."):
                return True
        is_set = isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load)
        if is_set and ast.unparse(node).startswith(("os.environ", "environ", "sys.path")):
            return True
    return False


class Preloader:
    """Imports libraries as one script would. `listed` holds the modules of the spec, or only "auto"."""

    def __init__(self, listed: list[str]) -> None:
        self._is_automatic = listed == ["auto"]
        self._listed = [] if self._is_automatic else listed
        self._blocker = ""  # a statement that changes the settings, and that cannot be run here
        self.packages = {name.partition(".")[0] for name in self._listed}
        self.files_read: set[str] = set()
        # The script runs its own statements again, so these changes are undone afterwards.
        self.variables_changed: set[str] = set()
        self.paths_added: list[str] = []

    def preload(self, script: str | None, module: str | None) -> None:
        if script:
            self._read_file(os.path.abspath(script), "", is_wanted=self._is_automatic)
        elif module:
            self._visit(module, [], self._is_automatic)
            self._visit(module + ".__main__", [], self._is_automatic)
        for name in self._listed:
            if not find_module(name.partition(".")[0]):
                raise MustStartCold(f"there is no module named {name}")
            self._visit(name, [], is_wanted=True, must_succeed=True)

    def _read_file(self, path: str, package: str, is_wanted: bool) -> None:
        if (not path.endswith(".py") and os.path.splitext(path)[1]) or path in self.files_read:
            return
        self.files_read.add(path)
        try:
            tree = ast.parse(pathlib.Path(path).read_bytes())
        except (OSError, SyntaxError, ValueError):
            return  # The trial reports that itself.
        names: dict[str, Any] = {
            "__file__": path,
            "os": os,
            "sys": sys,
            "pathlib": pathlib,
            "Path": pathlib.Path,
        }
        for statement, is_certain in _statements(tree.body):
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    self._visit(alias.name, [], is_wanted and is_certain)
            elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
                with contextlib.suppress(ImportError):
                    name = importlib.util.resolve_name(
                        "." * statement.level + (statement.module or ""), package
                    )
                    self._visit(name, [alias.name for alias in statement.names], is_wanted and is_certain)
            elif _changes_settings(statement):
                if not (is_certain and self._run(statement, names)):
                    self._blocker = self._blocker or f"{os.path.basename(path)}:{statement.lineno}"
            elif is_certain and isinstance(statement, ast.Assign) and "__file__" in ast.unparse(statement):
                self._run(statement, names)

    def _run(self, statement: ast.stmt, names: dict[str, Any]) -> bool:
        """Runs a statement that needs nothing but paths and constants, and returns whether it could."""
        used = {
            node.id
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        if not used <= {*names, "str"} or "argv" in ast.unparse(statement):
            return False
        variables, paths = dict(os.environ), list(sys.path)
        try:
            exec(compile(ast.Module([statement], []), names["__file__"], "exec"), names)
        except Exception:
            return False
        self.variables_changed.update(name for name, _ in variables.items() ^ dict(os.environ).items())
        self.paths_added += [path for path in sys.path if path not in paths]
        return True

    def _visit(self, name: str, members: list[str], is_wanted: bool, must_succeed: bool = False) -> None:
        top = name.partition(".")[0]
        spec = find_module(top)
        if spec and not is_library(_place_of(spec)):
            self._read_own_module(name, members, is_wanted or top in self.packages)
        elif spec and (is_wanted or top in self.packages) and not name.endswith("__main__"):
            self._import(name, members, must_succeed)

    def _read_own_module(self, name: str, members: list[str], is_wanted: bool) -> None:
        parts = name.split(".")
        above = [".".join(parts[: count + 1]) for count in range(len(parts))]
        for each in above + [f"{name}.{member}" for member in members]:
            spec = find_module(each)
            if spec and spec.origin:
                self._read_file(
                    spec.origin,
                    each if spec.submodule_search_locations else each.rpartition(".")[0],
                    is_wanted,
                )

    def _import(self, name: str, members: list[str], must_succeed: bool) -> None:
        top = name.partition(".")[0]
        if self._blocker and top not in sys.modules:
            if any(listed.partition(".")[0] == top for listed in self._listed):
                raise MustStartCold(
                    f"{self._blocker} changes the environment or the path before it imports {top}"
                )
            return
        try:
            # Libraries such as transformers load their members only when these are asked for.
            __import__(name, fromlist=members)
            for member in members:
                getattr(sys.modules[name], member, None)
            self.packages.add(top)
        except Exception as error:
            if must_succeed:
                raise MustStartCold(f"importing {name} failed: {error}") from error
