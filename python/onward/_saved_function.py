"""Loads the function that `_function` has saved, afresh for each trial."""

from __future__ import annotations

import importlib.machinery
import os
import pickle
import sys
import types
from typing import Any

from ._saved_modules import SavedModules, remember_lines


class SavedFunction:
    def __init__(self, path: str) -> None:
        """Gives this process the caller's folder and modules."""
        with open(path, "rb") as file:
            file.readline()
            surroundings = pickle.load(file)
            self._pickled = file.read()
        self._folder = surroundings["folder"]
        self._known_modules = set(surroundings["modules"])
        self._module_count = 0
        self._class_attributes: dict[type, set[str]] = {}
        before, after = surroundings["path"]
        sys.path[:] = [*before, *sys.path, *after]
        sys.meta_path.insert(0, SavedModules(surroundings["modules"]))
        for name, lines in surroundings["lines"].items():
            remember_lines(name, lines)

    def load(self) -> tuple[Any, dict[str, Any]]:
        """Returns a fresh copy of the function, and of the script's functions and classes that it uses."""
        os.chdir(self._folder)
        # cloudpickle fills the same classes again, and would leave what an earlier trial has added to them.
        for kind, names in self._class_attributes.items():
            for name in vars(kind).keys() - names:
                delattr(kind, name)
        function, definitions = pickle.loads(self._pickled)
        self._class_attributes = {
            kind: set(vars(kind)) for kind in definitions.values() if isinstance(kind, type)
        }
        return function, definitions

    def load_as_main(self) -> Any:
        """Returns a fresh copy of the function, and puts its helpers where pickle and multiprocessing look."""
        function, definitions = self.load()
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        vars(main).update(definitions)
        # A child that multiprocessing spawns runs this module as its own __main__.
        main.__spec__ = importlib.machinery.ModuleSpec("onward._call", None)
        return function

    def unsaved_files(self) -> list[str]:
        """Returns the user's own modules that were imported since the last call, although the run has no copy."""
        if len(sys.modules) == self._module_count:
            return []
        from ._preload_plan import is_library

        self._module_count = len(sys.modules)
        names = sys.modules.keys() - self._known_modules
        self._known_modules |= names
        # An attribute of a lazy module would import it.
        modules = [sys.modules[name] for name in names if type(sys.modules[name]) is types.ModuleType]
        files = [os.path.abspath(vars(module).get("__file__") or "/") for module in modules]
        return sorted(
            os.path.relpath(file, self._folder)
            for file in files
            if file.startswith(self._folder + os.sep)
            and file.endswith(".py")
            and not is_library(file)
            and os.path.dirname(file) != os.path.dirname(__file__)
            and os.path.basename(file) != "sitecustomize.py"
        )
