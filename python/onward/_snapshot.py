"""Makes a trial that runs in a snapshot or a checkout import that copy's code, even where a path names the original."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec

from ._imports import adjust_imports


def _main_worktree(root: str) -> str | None:
    """Returns the repository's first working tree, if `root` is a further one that `git worktree` has added."""
    try:
        with open(os.path.join(root, ".git"), "rb") as link:
            git_folder = os.fsdecode(link.read()).removeprefix("gitdir:").strip()
    except OSError:
        return None
    main, found, _ = os.path.join(root, git_folder).rpartition("/.git/worktrees/")
    return main if found else None


class _Snapshot:
    def __init__(self, copy: str, original: str) -> None:
        self._copy = os.path.join(os.path.realpath(copy), "")
        roots = filter(None, (original, _main_worktree(original)))
        self._originals = [os.path.join(os.path.realpath(root), "") for root in roots]
        self._folders: dict[str, str | None] = {}

    def copy_of_folder(self, folder: str) -> str | None:
        """Returns None unless the folder is in the original and was copied. What is ignored is only linked."""
        if folder not in self._folders:
            self._folders[folder] = None
            real = os.path.join(os.path.realpath(folder), "")
            original = next((root for root in self._originals if real.startswith(root)), None)
            if original and not real.startswith(self._copy):
                copied = os.path.normpath(self._copy + real[len(original) :])
                if os.path.isdir(copied) and os.path.realpath(copied) == copied:
                    self._folders[folder] = copied
        return self._folders[folder]

    def redirect(self, spec: ModuleSpec) -> ModuleSpec:
        if not (spec.has_location and spec.origin):
            return spec
        # A strict editable install is a folder of links to the files.
        folder, name = os.path.split(
            os.path.realpath(spec.origin) if os.path.islink(spec.origin) else spec.origin
        )
        copied = self.copy_of_folder(folder)
        path = copied and os.path.join(copied, name)
        if not path or os.path.islink(path) or not os.path.isfile(path):
            self._warn_if_shadowed(spec.name, spec.origin)
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(spec.name, path) or spec

    def _warn_if_shadowed(self, name: str, origin: str) -> None:
        """Warns if an installed package takes the place of the one in the copy."""
        notes = os.environ.get("ONWARD_NOTES_FILE")
        if "." in name or not notes or not origin.endswith("__init__.py"):
            return
        places = (os.path.join(self._copy, parent, name, "__init__.py") for parent in ("", "src", "python"))
        if any(map(os.path.isfile, places)) and not os.path.realpath(origin).startswith(self._copy):
            with open(notes, "a", encoding="utf-8", errors="replace") as file:
                file.write(
                    f"it imported {name} from {os.path.dirname(origin)}, and not from its own copy of the code\n"
                )


def import_from_copy(copy: str, original: str) -> None:
    snapshot = _Snapshot(copy, original)
    # These entries find even a module that has since been deleted from the original.
    sys.path[:] = [
        folder for entry in sys.path for folder in (snapshot.copy_of_folder(entry), entry) if folder
    ]
    # This covers the finders of editable installs, and entries that the script adds.
    adjust_imports(snapshot.redirect)
