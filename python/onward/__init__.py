"""Onward's Python package. `run` and `load` start runs and read their results, and the rest is for trials.

The functions for trials only read environment variables and write files, so a trial in any language can do the
same without them.

A script that uses them also runs outside Onward. There it gets its default parameters, has no checkpoint to
resume from and is never asked to stop, and whatever it reports or saves is discarded.
"""

from __future__ import annotations

import os

from ._trials import Trial, trials
from ._variables import variables as _variables

# Every trial imports this package, so whatever is slow to import waits until it is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from contextlib import AbstractContextManager
    from pathlib import Path
    from typing import Any

    from ._binary import OnwardError
    from ._launch import run
    from ._run import Run, load
else:

    def __getattr__(name: str) -> Any:
        import importlib

        module = {"OnwardError": "._binary", "run": "._launch", "Run": "._run", "load": "._run"}.get(name)
        if not module:
            raise AttributeError(f"module 'onward' has no attribute '{name}'")
        return getattr(importlib.import_module(module, __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "OnwardError",
    "Run",
    "Trial",
    "checkpoint",
    "load",
    "params",
    "report",
    "resume_from",
    "run",
    "seed",
    "should_stop",
    "start_step",
    "total_steps",
    "trials",
]


def params(**defaults: Any) -> dict[str, Any]:
    """Returns the trial's parameters. The keyword arguments are defaults for those that the trial lacks."""
    import json

    return {**defaults, **json.loads(_variables().get("ONWARD_PARAMS", "{}"))}


def seed(default: int = 0) -> int:
    """Returns the trial's random seed, which is the same in every attempt, or `default` outside Onward."""
    return int(_variables().get("ONWARD_SEED", default))


def total_steps(default: int) -> int:
    """Returns the trial's full length in steps, or `default` if the spec has no `steps`.

    A learning-rate schedule should use this, and not the step at which the current attempt stops.
    """
    return int(_variables().get("ONWARD_TOTAL_STEPS", default))


def resume_from() -> Path | None:
    """Returns the path of the checkpoint to load, or None on a fresh start."""
    from pathlib import Path

    path = _variables().get("ONWARD_RESUME_FROM")
    return Path(path) if path else None


def start_step() -> int:
    """Returns the step of the checkpoint that `resume_from` names, or 0 on a fresh start."""
    return int(_variables().get("ONWARD_START_STEP", 0))


def should_stop(step: int | None = None) -> bool:
    """Returns True if the trial should now save a checkpoint and exit with code 0.

    `step` is the step that has just finished. Without it, only a request to stop is noticed, and not the
    step at which this attempt should end. Ranks see a request at different moments, so they must agree on the
    answer, for example with an all-reduce.
    """
    stop_step = _variables().get("ONWARD_STOP_STEP")
    if step is not None and stop_step and step >= int(stop_step):
        return True
    return os.path.exists(_variables().get("ONWARD_STOP_FILE", ""))


def report(metrics: Mapping[str, Any] | None = None, /, **more: Any) -> None:
    """Appends one line to the trial's metrics, as in report(step=10, loss=0.4).

    Tensors and arrays become numbers and lists. Under torchrun, only the reports of rank 0 are written.
    """
    import json

    line = json.dumps({**(metrics or {}), **more}, default=_to_json_value) + "\n"
    path = _variables().get("ONWARD_METRICS")
    # The ranks that torchrun starts share one metrics file, whereas those that Onward starts have one each.
    is_other_torchrun_rank = "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("RANK", "0") != "0"
    if path and not is_other_torchrun_rank:
        with open(path, "ab") as file:
            file.write(line.encode())


def checkpoint(step: int, **metrics: Any) -> AbstractContextManager[Path]:
    """Gives a `with` block a folder to save the checkpoint of `step` into.

    If the block ends without an exception, the checkpoint is reported to Onward together with `metrics`.

    If several ranks write, each enters the block. End the block with a barrier, such as `dist.barrier()`, or
    the checkpoint may be reported while a rank is still writing.
    """
    import contextlib

    return contextlib.contextmanager(_checkpoint)(step, metrics)


def _checkpoint(step: int, metrics: Mapping[str, Any]) -> Iterator[Path]:
    import tempfile
    from pathlib import Path

    root = _variables().get("ONWARD_CHECKPOINT_DIR")
    if not root:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    folder = Path(root, f"step-{step}")
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    report(metrics, step=step, checkpoint=folder.name)


def _to_json_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"onward.report cannot write a {type(value).__name__}; give a number, text or a list")
