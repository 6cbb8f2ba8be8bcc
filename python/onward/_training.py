"""Decides when a training evaluates, saves and pauses, whichever framework runs it."""

from __future__ import annotations

import abc
import atexit
import os
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from . import resume_from, should_stop, start_step
from ._files import stale_folders
from ._hyperparameters import Configuration
from ._reports import Reports, has_training_begun, numbers_in, reported_so_far
from ._wrappers import Wrappers

# A checkpoint holds Onward's own files in this folder.
OWN_FILES = "onward"


def is_needed_by_hand() -> bool:
    """Returns whether this is a trial to which Onward attaches no callback by itself."""
    return "ONWARD_METRICS" in os.environ and "ONWARD_TRAINER" not in os.environ


def log(trainer: Any, rank: int, step: int, values: Mapping[str, Any]) -> None:
    """Reports what any Trainer of the process logs: before the training, during it or after it."""
    training, samples = Training.first, numbers_in(values)
    if training is None and has_training_begun():  # another process has trained
        last_step, taken = reported_so_far()
        Reports(rank).add(last_step, _apart_from(taken, samples))
    elif training is None:
        if step >= start_step():  # otherwise the checkpoint has yet to be loaded
            Reports(rank).add(step, samples)
    elif training.final_names is None:
        if trainer is training.trainer:
            training.reports.add(step, samples)
    elif not training.has_successor:
        training.reports.add(training.step, _apart_from(training.final_names, samples))


def _apart_from(taken: set[str], samples: dict[str, float]) -> dict[str, float]:
    """An evaluation after the training may be of another model or other data, so it replaces no value."""
    news = {name: value for name, value in samples.items() if name != "epoch"}
    return {f"final_{name}" if name in taken else name: value for name, value in news.items()}


def is_second_training() -> bool:
    """Returns True, and warns, if the script has begun a training before."""
    if Training.first:
        Training.first.has_successor = True
        Training.first.reports.warn(
            "The script trains more than once, and Onward reports, pauses and resumes only its first training."
        )
    return Training.first is not None


class Training(abc.ABC):
    """The one training of this process that Onward follows. Every rank makes the same calls in the same order."""

    first: ClassVar[Training | None] = None

    def __init__(self, trainer: Any, rank: int, world_size: int) -> None:
        started = int(os.environ.get("WORLD_SIZE", 1))
        if started > world_size:
            raise RuntimeError(
                f"{started} ranks were started, but the Trainer is set up for {world_size}, so they would "
                "train apart and overwrite each other's checkpoints. Set it up for distributed training."
            )
        Training.first = self
        self.trainer = trainer
        self.rank = rank
        self.world_size = world_size
        self.reports = Reports(rank)
        self.wrappers = Wrappers()
        self.step = self._saved_step = start_step()
        self.has_successor = False
        self.final_names: set[str] | None = None  # what the training logged, once it is over
        self.configurations: list[Configuration] | None = None
        self._objective = os.environ.get("ONWARD_OBJECTIVE")
        self._rungs = [int(step) for step in os.environ.get("ONWARD_RUNGS", "").split(",") if step]
        self._interval = int(os.environ.get("ONWARD_INTERVAL") or 0)
        self._has_warned_of_objective = False
        self.reports.begin()
        for folder in sorted(stale_folders):
            self.reports.warn(
                f"The folder {folder} holds older files, and the trial saves to a folder of its own. "
                f"That matters only if the script loads from {folder} by that name."
            )
        # What `state` returned when the checkpoint was saved. It is empty on a fresh start.
        self.restored = self._load_state()
        self.reports.names.update(self.restored.get("names", ()))

    @abc.abstractmethod
    def on_any_rank(self, condition: bool) -> bool:
        """Returns whether the condition holds on any rank. No rank returns before all have called it."""

    @abc.abstractmethod
    def optimizers(self) -> Sequence[tuple[Any, Sequence[Any]]]:
        """Returns each optimizer with its schedulers."""

    @abc.abstractmethod
    def log_training_metrics(self) -> None:
        """Logs what the training has measured at this step, without changing what it logs later."""

    @abc.abstractmethod
    def evaluate(self) -> None:
        """Evaluates, if the script has data for that, in a way that the training does not notice."""

    @abc.abstractmethod
    def save(self) -> Path:
        """Saves a checkpoint that needs no other file, and returns its folder."""

    @abc.abstractmethod
    def state(self) -> dict[str, Any]:
        """Returns what this rank needs for an exact resume and the framework does not save."""

    @abc.abstractmethod
    def prepare_to_exit(self) -> None:
        """Releases what the framework would have released at the end of the training."""

    def end_step(self, step: int, *, is_last: bool, stops_early: bool, script_saves: bool) -> None:
        """Is called once the script has done all that it does at this step. At a pause it does not return."""
        previous, self.step = self.step, step
        pauses = not is_last and self.on_any_rank(should_stop(step))
        is_rung = any(previous < rung <= step for rung in self._rungs)
        is_ranking = self._interval > 0 and previous // self._interval < step // self._interval
        if is_rung or is_ranking or pauses or is_last:
            self._measure_objective(is_needed=is_rung or is_ranking)
        if step > self._saved_step and (script_saves or is_ranking or pauses or is_last):
            self._checkpoint(stops_early)
        if pauses:
            self.prepare_to_exit()
            raise SystemExit(0)

    def finish(self) -> None:
        self.wrappers.remove()
        self.final_names = set(self.reports.names)
        atexit.register(self._warn_if_objective_was_never_logged)  # a test after the training may yet log it

    def note_configurations(self) -> None:
        """Is called once the script has made its optimizers, and before their state is restored."""
        if self.configurations is None:
            self.configurations = [Configuration(*pair) for pair in self.optimizers()]

    def apply_configurations(self) -> None:
        """Is called once the optimizers' state has been restored."""
        if not (self.configurations and self.restored.get("configurations")):
            self.reports.warn(
                "The trial goes on with its checkpoint's optimizer settings, even if they changed."
            )
            return
        for new, old, pair in zip(self.configurations, self.restored["configurations"], self.optimizers()):
            new.apply(old, *pair)

    def warn_of_inexact_resume(self, reason: str) -> None:
        self.reports.warn(f"The resumed trial may differ from an unbroken one, because {reason}.")

    def warn_of_own_checkpoint(self, path: object) -> None:
        self.reports.warn(f"The script itself resumes from {path}, so the trial does not start at step 0.")

    def _measure_objective(self, *, is_needed: bool) -> None:
        if not self._lacks_objective():
            return
        self.log_training_metrics()
        if self._lacks_objective():
            self.evaluate()
        if self._lacks_objective() and is_needed:
            self._warn_of_objective("at the steps where trials are compared")

    def _lacks_objective(self) -> bool:
        # A script may log on rank 0 alone, so that rank decides for all.
        return self._objective is not None and self.on_any_rank(
            self.rank == 0 and not self.reports.has(self._objective, self.step)
        )

    def _warn_if_objective_was_never_logged(self) -> None:
        if self._objective and self._objective not in self.reports.names:
            self._warn_of_objective("at any step")

    def _warn_of_objective(self, when: str) -> None:
        if not self._has_warned_of_objective:
            self._has_warned_of_objective = True
            names = ", ".join(sorted(self.reports.names)) or "nothing"
            self.reports.warn(
                f"The Trainer did not log the objective '{self._objective}' {when}; it logs {names}."
            )

    def _checkpoint(self, stops_early: bool) -> None:
        folder = self.save()
        state = {
            "names": self.reports.names,
            "configurations": self.configurations,
            "stopped_early": stops_early,
            "world_size": self.world_size,
            **self.state(),
        }
        path = _state_file(folder, self.rank)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(state))
        self.on_any_rank(False)
        self.reports.announce(self.step, folder)
        self._saved_step = self.step

    def _load_state(self) -> dict[str, Any]:
        folder = resume_from()
        if folder is None:
            return {}
        if not _state_file(folder, 0).exists():
            self.warn_of_inexact_resume("its checkpoint was not saved by Onward's callback")
            return {}
        rank = self.rank if _state_file(folder, self.rank).exists() else 0
        state: dict[str, Any] = pickle.loads(_state_file(folder, rank).read_bytes())
        if state["world_size"] != self.world_size:
            self.warn_of_inexact_resume("the number of ranks has changed")
        return state


def _state_file(checkpoint: Path, rank: int) -> Path:
    return checkpoint / OWN_FILES / f"rank-{rank}.pickle"
