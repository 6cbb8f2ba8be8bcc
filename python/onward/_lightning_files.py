"""Looks after the files that Lightning's loggers and ModelCheckpoint callbacks write."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ._files import link, own_folder, own_folder_for_models, remove

_PATH_KEYS = ("best_model_path", "kth_best_model_path", "last_model_path")


def redirect_folders(trainer: Any) -> None:
    """Moves every folder that the Trainer would write to into this attempt's own."""
    trainer._default_root_dir = own_folder(trainer.default_root_dir)
    for logger in trainer.loggers:
        # Only the TensorBoard and CSV loggers have this. The others name their runs themselves.
        if hasattr(logger, "_root_dir") and own_folder(logger._root_dir) != logger._root_dir:
            logger._root_dir, logger._experiment = own_folder(logger._root_dir), None
            logger._fs = _local_file_system()
            if hasattr(logger, "_save_dir"):
                logger._save_dir = own_folder(logger._save_dir)
    for callback in _model_checkpoints(trainer):
        if callback.dirpath is not None:
            callback.dirpath, callback._fs = own_folder_for_models(callback.dirpath), _local_file_system()


def keep_in(folder: Path, trainer: Any) -> None:
    """Links into a checkpoint the files that the script may ask for later, such as its best."""
    for index, path in _kept_files(trainer):
        link(path, folder / str(index) / path.relative_to(trainer.checkpoint_callbacks[index].dirpath))


def take_from(folder: Path, trainer: Any, states: dict[str, Any]) -> None:
    """Gives this attempt its own links to a checkpoint's kept files, and makes the callbacks' states name those."""
    for index, callback in enumerate(trainer.checkpoint_callbacks):
        state = states.get(callback.state_key, {})
        if "best_k_models" not in state:
            continue
        if trainer.is_global_zero and (folder / str(index)).exists():
            link(folder / str(index), Path(callback.dirpath))
        _move_paths(state, callback.dirpath)


def is_kept(path: Path, trainer: Any) -> bool:
    """Returns whether a checkpoint may link to this file."""
    folders = [callback.dirpath for callback in _model_checkpoints(trainer) if callback.dirpath]
    return any(path.parent.is_relative_to(folder) for folder in folders)


def remove_kept(trainer: Any) -> None:
    for _, path in _kept_files(trainer):
        remove(path)


def _model_checkpoints(trainer: Any) -> list[Any]:
    return [callback for callback in trainer.checkpoint_callbacks if hasattr(callback, "best_k_models")]


def _kept_files(trainer: Any) -> list[tuple[int, Path]]:
    """Returns each file with the index of its callback."""
    return [
        (trainer.checkpoint_callbacks.index(callback), Path(path))
        for callback in _model_checkpoints(trainer)
        for path in {*callback.best_k_models, *(getattr(callback, key) for key in _PATH_KEYS)}
        if path and Path(path).is_relative_to(callback.dirpath) and Path(path).exists()
    ]


def _move_paths(state: dict[str, Any], folder: str) -> None:
    def moved(path: str) -> str:
        is_inside = path and Path(path).is_relative_to(state["dirpath"])
        return str(folder / Path(path).relative_to(state["dirpath"])) if is_inside else path

    state.update({key: moved(state[key]) for key in _PATH_KEYS})
    state["best_k_models"] = {moved(path): score for path, score in state["best_k_models"].items()}
    state["dirpath"] = folder


def _local_file_system() -> Any:
    return __import__("fsspec").filesystem("file")
