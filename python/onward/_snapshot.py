"""Makes a trial that runs in a snapshot import the snapshot's code, even where a path names the original."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec

from ._imports import adjust_imports


class _Snapshot:
    def __init__(self, copy: str, original: str) -> None:
        self._copy = os.path.join(os.path.realpath(copy), "")
        self._original = os.path.join(os.path.realpath(original), "")
        self._folders: dict[str, str | None] = {}

    def copy_of_folder(self, folder: str) -> str | None:
        """Returns None unless the folder is in the original and was copied. What is ignored is only linked."""
        if folder not in self._folders:
            self._folders[folder] = None
            real = os.path.join(os.path.realpath(folder), "")
            if real.startswith(self._original) and not real.startswith(self._copy):
                copied = os.path.normpath(self._copy + real[len(self._original) :])
                if os.path.isdir(copied) and os.path.realpath(copied) == copied:
                    self._folders[folder] = copied
        return self._folders[folder]

    def redirect(self, spec: ModuleSpec) -> ModuleSpec:
        if not (spec.has_location and spec.origin):
            return spec
        folder, name = os.path.split(spec.origin)
        copied = self.copy_of_folder(folder)
        path = copied and os.path.join(copied, name)
        if not path or os.path.islink(path) or not os.path.isfile(path):
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(spec.name, path) or spec


def import_from_copy(copy: str, original: str) -> None:
    snapshot = _Snapshot(copy, original)
    # These entries find even a module that has since been deleted from the original.
    sys.path[:] = [
        folder for entry in sys.path for folder in (snapshot.copy_of_folder(entry), entry) if folder
    ]
    # This covers the finders of editable installs, and entries that the script adds.
    adjust_imports(snapshot.redirect)
