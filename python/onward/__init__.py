"""An optional client for trials that Onward runs. It only reads variables and appends lines, as any language can.

Outside Onward it is harmless, so the same script also runs alone: there are no parameters, no checkpoint to resume
from and no request to stop, and what is reported or saved is thrown away.
"""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

__all__ = [
    "checkpoint",
    "params",
    "report",
    "resume_from",
    "seed",
    "should_stop",
    "start_step",
    "total_steps",
]


def params(**defaults: Any) -> dict[str, Any]:
    """The trial's parameters, over the given defaults."""
    return {**defaults, **json.loads(os.environ.get("ONWARD_PARAMS", "{}"))}


def seed(default: int = 0) -> int:
    """The same in every attempt of a trial."""
    return int(os.environ.get("ONWARD_SEED", default))


def total_steps(default: int) -> int:
    """The trial's full length. A learning-rate schedule should use this, and never the step at which it stops."""
    return int(os.environ.get("ONWARD_TOTAL_STEPS", default))


def resume_from() -> Path | None:
    """The checkpoint to load, or None on a fresh start."""
    path = os.environ.get("ONWARD_RESUME_FROM")
    return Path(path) if path else None


def start_step() -> int:
    """That checkpoint's step, or 0."""
    return int(os.environ.get("ONWARD_START_STEP", 0))


def should_stop(step: int | None = None) -> bool:
    """Whether to save a checkpoint and exit 0 now, after `step`.

    Ranks see a request at different moments, so they must agree on the answer, as by an all-reduce.
    """
    stop_step = os.environ.get("ONWARD_STOP_STEP")
    if step is not None and stop_step and step >= int(stop_step):
        return True
    return os.path.exists(os.environ.get("ONWARD_STOP_FILE", ""))


def report(metrics: Mapping[str, Any] | None = None, /, **more: Any) -> None:
    """Appends one line, as in report(step=10, loss=0.4). Tensors and arrays become numbers and lists."""
    line = json.dumps({**(metrics or {}), **more}, default=_plain) + "\n"
    path = os.environ.get("ONWARD_METRICS")
    # Ranks that torchrun starts share one path, where Onward's own have one each.
    is_echo = "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("RANK", "0") != "0"
    if path and not is_echo:
        with open(path, "a", encoding="utf-8") as file:
            file.write(line)


@contextlib.contextmanager
def checkpoint(step: int, **metrics: Any) -> Iterator[Path]:
    """Gives a folder to save into, and announces it, with `metrics`, if the block ends without an error.

    Where several ranks write, each enters the block. End it with a barrier of your own, such as
    `dist.barrier()`, or the folder may be announced while a rank still writes.
    """
    root = os.environ.get("ONWARD_CHECKPOINT_DIR")
    if not root:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    folder = Path(root, f"step-{step}")
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    report(metrics, step=step, checkpoint=folder.name)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"onward.report cannot write a {type(value).__name__}; give a number, text or a list")
