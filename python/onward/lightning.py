"""Onward's callback for Lightning's Trainer. `trainer: lightning` attaches it to an unedited script."""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import inspect
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import _lightning_files as files
from . import resume_from, total_steps
from ._files import checkpoint_dir, remove
from ._lightning_averages import Averages
from ._lightning_position import PositionKeeper
from ._random_state import undisturbed
from ._reports import numbers_in
from ._training import OWN_FILES, Training, is_needed_by_hand, is_second_training, log
from ._wrappers import Wrappers

__all__ = ["OnwardCallback"]

_MODEL_FILE = "model.ckpt"
_KEPT_FILES = Path(OWN_FILES, "kept")


def _base_class() -> Any:
    """Lightning is published under two names. The callback serves those that the script has imported."""
    names: list[str] = [name for name in ("lightning.pytorch", "pytorch_lightning") if name in sys.modules]
    names = names or ["lightning.pytorch" if importlib.util.find_spec("lightning") else "pytorch_lightning"]
    return type("Callback", tuple(importlib.import_module(name).Callback for name in names), {})


class OnwardCallback(_base_class()):  # type: ignore[misc]
    """Does for one Trainer what `trainer: lightning` does. Outside Onward, or under that key, it does nothing."""

    _training: _Training | None = None

    def _is_active(self) -> bool:
        return is_needed_by_hand()

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        self._training = None
        # The Tuner calls `fit` for its trial runs, with a callback that ends it early.
        is_tuning = any(getattr(callback, "_early_exit", False) for callback in trainer.callbacks)
        if not self._is_active() or is_tuning:
            return
        files.redirect_folders(trainer)
        _wrap_trainer(trainer)
        if stage == "fit" and not is_second_training():
            self._training = _Training(trainer)

    def on_load_checkpoint(self, trainer: Any, pl_module: Any, checkpoint: dict[str, Any]) -> None:
        if self._training:
            self._training.adopt(checkpoint)

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        if self._training:
            self._training.begin()

    def teardown(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if self._training:
            self._training.finish()
            self._training = None


class _AttachedCallback(OnwardCallback):
    def _is_active(self) -> bool:
        return True


def attach_to(trainer: Any) -> None:
    files.redirect_folders(trainer)
    trainer.callbacks = trainer._callback_connector._reorder_callbacks(
        [*trainer.callbacks, _AttachedCallback()]
    )


def _wrap_trainer(trainer: Any) -> None:
    """These wrappers outlast the training, because a script tests and saves after it."""

    def log_metrics(metrics: dict[str, Any], step: int | None = None) -> None:
        if not metrics or step is not None:  # only the logs of single evaluation batches come with a step
            return
        training = Training.first
        if isinstance(training, _Training) and training.trainer is trainer and trainer.training:
            metrics = {**training.learning_rate, **metrics}
        log(trainer, trainer.global_rank, trainer.global_step, metrics)

    def save_checkpoint(filepath: str, *_: Any, **__: Any) -> None:
        # Lightning may write over the old file in place, which would change the checkpoints that link to it.
        if trainer.is_global_zero and files.is_kept(Path(filepath), trainer):
            remove(Path(filepath))
        trainer.strategy.barrier()

    if not hasattr(trainer, "_onward_wrappers"):
        wrappers = trainer._onward_wrappers = Wrappers()
        wrappers.before(trainer._logger_connector, "log_metrics", log_metrics)
        wrappers.before(trainer, "save_checkpoint", save_checkpoint)


class _Training(Training):
    def __init__(self, trainer: Any) -> None:
        super().__init__(trainer, trainer.global_rank, trainer.world_size)
        self.learning_rate: dict[str, float] = {}  # that of the last batch
        self._loop = trainer.fit_loop
        self._total = total_steps(0)
        self._keeper = PositionKeeper(trainer, self.wrappers, self.warn_of_inexact_resume)
        self._place = (0, 0)  # the epoch, and how many of its batches are done
        self._batch_metrics: dict[str, Any] = {}
        self._validated_step = -1
        self._script_saves = self._is_cut_short = False
        self.wrappers.around(trainer._checkpoint_connector, "_restore_modules_and_callbacks", self._load)
        if self._total:
            self._loop.epoch_loop.max_steps = self._total
            self.wrappers.before(trainer.strategy, "setup", self._fit_epochs_to_steps)

    def adopt(self, checkpoint: dict[str, Any]) -> None:
        folder = resume_from()
        if folder:
            files.take_from(folder / _KEPT_FILES, self.trainer, checkpoint.get("callbacks", {}))

    def begin(self) -> None:
        """Is called once the optimizers exist, and before their state and that of the loops is restored."""
        epoch_loop = self._loop.epoch_loop
        self.note_configurations()
        self.wrappers.before(self._loop, "run", self._resume)
        self.wrappers.around(epoch_loop, "advance", self._train_batch)
        self.wrappers.after(epoch_loop, "on_advance_end", self._after_batch)
        self.wrappers.after(self._loop, "on_advance_end", self._after_epoch)
        self.wrappers.after(epoch_loop.val_loop, "run", self._note_validation)
        self.wrappers.after(self.trainer, "save_checkpoint", self._note_save)
        self._allow_epoch(self.restored["position"].epoch + 1 if self.restored else 0)

    def on_any_rank(self, condition: bool) -> bool:
        if self.world_size == 1:
            return condition
        return bool(self.trainer.strategy.reduce_boolean_decision(condition, all=False))

    def optimizers(self) -> Sequence[tuple[Any, Sequence[Any]]]:
        schedulers = [config.scheduler for config in self.trainer.lr_scheduler_configs]
        optimizers = self.trainer.optimizers
        if len(optimizers) == 1:  # a strategy may have wrapped it, so that its schedulers name another
            return [(optimizers[0], schedulers)]
        return [(optimizer, [s for s in schedulers if s.optimizer is optimizer]) for optimizer in optimizers]

    def log_training_metrics(self) -> None:
        samples = numbers_in({**self.learning_rate, **self._batch_metrics})
        self.reports.add(self.step, {k: v for k, v in samples.items() if not self.reports.has(k, self.step)})

    def evaluate(self) -> None:
        trainer, val_loop = self.trainer, self._loop.epoch_loop.val_loop
        connector, callbacks = trainer._logger_connector, trainer.callbacks
        metrics, has_run = dict(connector._callback_metrics), val_loop._has_run
        monitors = [*trainer.checkpoint_callbacks, *trainer.early_stopping_callbacks]
        trainer.callbacks = [callback for callback in callbacks if callback not in monitors]
        self._validate()
        trainer.callbacks, connector._callback_metrics, val_loop._has_run = callbacks, metrics, has_run

    def save(self) -> Path:
        folder = checkpoint_dir() / f"step-{self.step}"
        with undisturbed(self.trainer.strategy.root_device):
            self.trainer.save_checkpoint(folder / _MODEL_FILE, weights_only=False)
        self._script_saves = False
        writer = getattr(self.trainer.strategy.checkpoint_io, "_executor", None)
        if writer:  # AsyncCheckpointIO has one thread, so this waits for every earlier write
            writer.submit(int).result()
        if self.rank == 0:
            files.keep_in(folder / _KEPT_FILES, self.trainer)
        return folder

    def state(self) -> dict[str, Any]:
        metrics = self.trainer._logger_connector._callback_metrics
        return {
            "position": self._keeper.position(*self._place),
            "averages": Averages(self.trainer) if self._place[1] and not self._is_cut_short else None,
            "metrics": {name: value.cpu() for name, value in metrics.items() if hasattr(value, "cpu")},
        }

    def prepare_to_exit(self) -> None:
        if self.rank == 0:
            files.remove_kept(self.trainer)  # the checkpoint has them, and Onward can delete that
        # Lightning takes the exit for a failure, and would tell its loggers so.
        for logger in self.trainer.loggers:
            logger.finalize("success")
        self.trainer.loggers = []

    def _load(self, load: Callable[..., None], scripts_choice: Any = None, *args: Any, **kwargs: Any) -> None:
        files.redirect_folders(self.trainer)  # each ModelCheckpoint has chosen its folder by now
        folder = resume_from()
        if folder is None:
            if scripts_choice:
                self.warn_of_own_checkpoint(scripts_choice)
            return load(scripts_choice, *args, **kwargs)
        # The file is the run's own, and may hold any object among its hyperparameters.
        trust = {"weights_only": False} if "weights_only" in inspect.signature(load).parameters else {}
        return load(str(folder / _MODEL_FILE if (folder / _MODEL_FILE).exists() else folder), **trust)

    def _fit_epochs_to_steps(self, *_: Any) -> None:
        """Sets max_epochs before the script makes its schedule, which may depend on it."""
        if self._loop.max_epochs != -1:
            self._loop.setup_data()
            steps = self.trainer.num_training_batches / self.trainer.accumulate_grad_batches
            self._loop.max_epochs = math.ceil(self._total / math.ceil(steps)) if 0 < steps < math.inf else -1

    def _allow_epoch(self, epochs: int) -> None:
        """Keeps max_epochs from ending the training before its steps, as it would if epochs got shorter."""
        if self._total and self._loop.max_epochs != -1:
            self._loop.max_epochs = max(self._loop.max_epochs, epochs)

    def _resume(self) -> None:
        self.step = self.trainer.global_step
        if resume_from():
            self.apply_configurations()
        if not self.restored:
            return
        position = self.restored["position"]
        if self.restored["world_size"] != self.world_size:
            position = dataclasses.replace(position, before_loader=None, before_batches=None, now=None)
        self._keeper.return_to(position)
        self.trainer._logger_connector._callback_metrics.update(self.restored["metrics"])
        self.trainer.should_stop = self.restored["stopped_early"]

    def _validate(self) -> None:
        trainer, connector = self.trainer, self.trainer._logger_connector
        if not trainer.enable_validation:
            return
        first_loop_iter, trainer.validating = connector._first_loop_iter, True
        with undisturbed(trainer.strategy.root_device, self._keeper.generators()):
            self._loop.epoch_loop.val_loop.run()
        connector._first_loop_iter, trainer.training = first_loop_iter, True

    def _note_validation(self) -> None:
        self._validated_step = self.trainer.global_step

    def _note_save(self, *_: Any, **__: Any) -> None:
        self._script_saves = True

    def _train_batch(self, train: Callable[[Any], None], fetcher: Any) -> None:
        if self.trainer.optimizers:
            self.learning_rate = {"learning_rate": self.trainer.optimizers[0].param_groups[0].get("lr")}
        averages = self.restored.pop("averages", None)
        if averages:
            averages.restore_torchmetrics(self.trainer)
        train(fetcher)
        if averages:
            averages.add_to_logged(self.trainer)
        self._batch_metrics = self._loop.epoch_loop._results.metrics(on_step=True)["log"]

    def _has_all_steps(self) -> bool:
        return bool(0 <= self.trainer.max_steps <= self.trainer.global_step)

    def _stops_early(self) -> bool:
        return bool(self.trainer.should_stop and self._loop._can_stop_early)

    def _after_batch(self, *_: Any) -> None:
        epoch_loop, step = self._loop.epoch_loop, self.trainer.global_step
        self._place = (self.trainer.current_epoch, epoch_loop.batch_progress.current.completed)
        ends_epoch = epoch_loop._num_ready_batches_reached()
        self._is_cut_short = self._has_all_steps() and not ends_epoch
        if self._total and self._is_cut_short and self._validated_step != step:
            self._validate()  # the script's monitors are about to look for the epoch's validation
        # The step that ends an epoch is left to _after_epoch, so that a resume skips none of that ending.
        if step > self.step and not (ends_epoch or self._has_all_steps() or self._stops_early()):
            self.end_step(step, is_last=False, stops_early=False, script_saves=self._script_saves)

    def _after_epoch(self) -> None:
        epochs = self.trainer.current_epoch
        if not self._is_cut_short:
            self._place = (epochs, 0)
        if not self._has_all_steps():
            self._allow_epoch(epochs + 1)
        is_complete = self._has_all_steps() or 0 <= self._loop.max_epochs <= epochs
        self.end_step(
            self.trainer.global_step,
            is_last=is_complete or self._stops_early(),
            stops_early=self._stops_early() and not is_complete,
            script_saves=self._script_saves,
        )
