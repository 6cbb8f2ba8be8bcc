"""Hooks into Python's imports."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow down the start of every process
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Finder:
    def __init__(self, adjust: Callable[[ModuleSpec], ModuleSpec], names: set[str] | None) -> None:
        self._adjust = adjust
        self._names = names

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self._names is not None and name not in self._names:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                return self._adjust(spec)
        return None


def adjust_imports(adjust: Callable[[ModuleSpec], ModuleSpec], names: set[str] | None = None) -> None:
    """Passes what Python finds for the named modules, or for all, through `adjust`."""
    sys.meta_path.insert(0, _Finder(adjust, names))


def after_import(names: set[str], action: Callable[[str, ModuleType], None]) -> None:
    """Calls `action` with each of the named modules once it has been imported. This imports none of them."""

    def adjust(spec: ModuleSpec) -> ModuleSpec:
        if spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == spec.name:  # the loader of an archive serves other modules too
                    action(spec.name, module)

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec

    adjust_imports(adjust, names)
    for name in names & sys.modules.keys():
        action(name, sys.modules[name])
