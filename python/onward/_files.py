"""Keeps a framework's files apart from those of other attempts."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

# The folders that the script meant to save models to, and that hold files from elsewhere.
stale_folders: set[str] = set()


def checkpoint_dir() -> Path:
    return Path(os.environ["ONWARD_CHECKPOINT_DIR"]).resolve()


def own_folder(folder: str | os.PathLike[str]) -> str:
    """Returns `folder` if it belongs to this attempt, and otherwise its stand-in under the checkpoint folder."""
    path, root = Path(folder).expanduser().resolve(), checkpoint_dir()
    if path.is_relative_to(root) or path.is_relative_to(Path(os.environ["ONWARD_OUTPUT_DIR"]).resolve()):
        return os.fspath(folder)
    return str(root / (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path.name))


def own_folder_for_models(folder: str | os.PathLike[str]) -> str:
    """Is like `own_folder`, for a folder from which the script may later load a model by its old path."""
    own = own_folder(folder)
    if own != os.fspath(folder) and any(Path(folder).expanduser().glob("*")):
        stale_folders.add(os.fspath(folder))
    return own


def link(source: Path, target: Path) -> None:
    """Gives a file or a folder a second name, so that either can be deleted. It copies where it cannot link."""
    if source.is_dir():
        for child in source.iterdir():
            link(child, target / child.name)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
