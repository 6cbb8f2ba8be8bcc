"""What a callback tells Onward: samples, checkpoints and warnings."""

from __future__ import annotations

import contextlib
import json
import numbers
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import report, start_step
from ._files import checkpoint_dir

_RESERVED_NAMES = {"step", "checkpoint", "status", "reason"}


def numbers_in(values: Mapping[str, Any]) -> dict[str, float]:
    """Returns the single numbers among `values`, under names that Onward takes for metrics."""
    found: dict[str, float] = {}
    for name, value in values.items():
        name = f"logged_{name}" if name in _RESERVED_NAMES else name
        if isinstance(value, Mapping):
            found.update(numbers_in({f"{name}.{key}": item for key, item in value.items()}))
            continue
        if hasattr(value, "shape") and all(size == 1 for size in value.shape):
            value = value.item()
        if isinstance(value, numbers.Real):
            found[name] = float(value)
    return found


def has_training_begun() -> bool:
    """Returns whether any process of this attempt has begun a training."""
    return os.path.exists(os.environ.get("ONWARD_NOTES_FILE", ""))


def reported_so_far() -> tuple[int, set[str]]:
    """Returns the last step and the names that the attempt's processes have reported."""
    step, names = start_step(), set()
    with contextlib.suppress(FileNotFoundError), open(os.environ["ONWARD_METRICS"], encoding="utf-8") as file:
        for line in file:
            with contextlib.suppress(ValueError, TypeError, AttributeError):
                values = json.loads(line)
                step = max(step, values.get("step", 0))
                names.update(values)
    return step, names


class Reports:
    """Every rank keeps track of what was logged, and only rank 0 writes."""

    def __init__(self, rank: int) -> None:
        self.names: set[str] = set()
        self._writes = rank == 0
        self._last_steps: dict[str, int] = {}
        self._warnings: set[str] = set()

    def begin(self) -> None:
        """Tells Onward that the script trains with the Trainer that the spec names."""
        if has_training_begun():
            self.warn("More than one process of the trial has begun a training, so their reports are mixed.")
        self._append_to_notes_file("")

    def add(self, step: int, samples: dict[str, float]) -> None:
        self.names.update(samples)
        self._last_steps.update(dict.fromkeys(samples, step))
        if samples and self._writes:
            report(samples, step=step)

    def has(self, name: str, step: int) -> bool:
        return self._last_steps.get(name) == step

    def announce(self, step: int, folder: Path) -> None:
        if self._writes:
            report(step=step, checkpoint=str(folder.relative_to(checkpoint_dir())))

    def warn(self, sentence: str) -> None:
        if self._writes and sentence not in self._warnings:
            self._warnings.add(sentence)
            self._append_to_notes_file(sentence + "\n")
            print(f"onward: {sentence}", file=sys.stderr)

    def _append_to_notes_file(self, text: str) -> None:
        path = os.environ.get("ONWARD_NOTES_FILE")
        if path and self._writes:
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
