"""Onward's callback for Hugging Face's Trainer. `trainer: huggingface` attaches it to an unedited script."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import TrainerCallback

from . import resume_from, total_steps
from ._files import checkpoint_dir, link, own_folder_for_models
from ._random_state import RandomState, undisturbed
from ._training import OWN_FILES, Training, is_needed_by_hand, is_second_training, log
from ._wrappers import Wrappers

__all__ = ["OnwardCallback"]


class OnwardCallback(TrainerCallback):  # type: ignore[misc]
    """Does for one Trainer what `trainer: huggingface` does. Outside Onward, or under that key, it does nothing."""

    def __init__(self) -> None:
        if self._is_active():
            _wrap_trainer_class()

    def _is_active(self) -> bool:
        return is_needed_by_hand()


class AttachedCallback(OnwardCallback):
    def _is_active(self) -> bool:
        return True


def adopt_arguments(arguments: Any) -> None:
    """Gives TrainingArguments the trial's length and a folder that no other attempt has."""
    arguments.output_dir = own_folder_for_models(arguments.output_dir or "trainer_output")
    arguments.max_steps = total_steps(arguments.max_steps)


def _wrap_trainer_class() -> None:
    """A callback never sees its Trainer, and has no say in what is resumed, so the class does the work."""
    trainer_class = transformers.Trainer
    if not hasattr(trainer_class, "_onward_wrappers"):
        wrappers = trainer_class._onward_wrappers = Wrappers()
        wrappers.around(trainer_class, "train", _train)
        wrappers.after(trainer_class, "log", _log)


def _has_callback(trainer: Any) -> bool:
    return any(isinstance(callback, OnwardCallback) for callback in trainer.callback_handler.callbacks)


def _log(trainer: Any, logs: dict[str, Any], *_: Any, **__: Any) -> None:
    if not _has_callback(trainer):
        return
    training = Training.first
    if isinstance(training, _Training) and training.trainer is trainer:
        logs = training.corrected(logs)
    log(trainer, trainer.args.process_index, trainer.state.global_step, logs)


def _train(
    train: Callable[..., Any], trainer: Any, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any
) -> Any:
    if not _has_callback(trainer):
        return train(trainer, resume_from_checkpoint, *args, **kwargs)
    if is_second_training():
        # In the same folder it would overwrite the checkpoints that Onward has been told of.
        if any(Path(trainer.args.output_dir).glob("checkpoint-*")):
            trainer.args.output_dir = os.path.join(trainer.args.output_dir, "later-training")
        return train(trainer, resume_from_checkpoint, *args, **kwargs)
    training = _Training(trainer, kwargs.get("ignore_keys_for_eval"))
    try:
        result = train(trainer, training.checkpoint_to_load(resume_from_checkpoint), *args, **kwargs)
    finally:
        training.wrappers.remove()
    training.finish()
    return result


class _Training(Training):
    def __init__(self, trainer: Any, ignored_keys: list[str] | None) -> None:
        arguments = trainer.args
        adopt_arguments(arguments)
        super().__init__(trainer, arguments.process_index, arguments.world_size)
        self._ignored_keys = ignored_keys
        self._flow: Callable[[], None] = lambda: None
        self._loss: Any = None  # the Trainer's sum of the losses since its last log
        self._unrounded: dict[str, float] = {}  # version 4 of the Trainer logs four decimals of the loss
        self._earlier_loss = self.restored.get("total_loss", 0.0)
        self._epoch_random: RandomState | None = None
        self._is_after_epoch = self._script_saves = False
        self._best: Path | None = None

        os.makedirs(arguments.output_dir, exist_ok=True)
        arguments.logging_nan_inf_filter = False
        arguments.save_total_limit = None  # Onward deletes them, once no trial needs them
        # The Trainer cannot save the optimizer of a model that was sharded as it was loaded.
        arguments.save_only_model = getattr(trainer, "is_distributed_loading_by_transformers", False)
        if resume_from():
            arguments.eval_on_start = False

        handler = trainer.callback_handler
        self.wrappers.before(trainer, "get_train_dataloader", self._keep_batch_size)
        self.wrappers.around(trainer, "set_initial_training_values", self._plan)
        self.wrappers.after(trainer, "create_scheduler", lambda *_, **__: self.note_configurations())
        self.wrappers.after(handler, "on_train_begin", self._begin)
        self.wrappers.after(handler, "on_epoch_begin", self._begin_epoch)
        self.wrappers.after(handler, "on_epoch_end", self._end_epoch)
        self.wrappers.around(trainer, "_maybe_log_save_evaluate", self._after_step)

    def checkpoint_to_load(self, scripts_choice: Any) -> str | None:
        if resume_from():
            return str(resume_from())
        if not scripts_choice or scripts_choice is True:  # True asks for the folder's last, and it is empty
            return None
        self.warn_of_own_checkpoint(scripts_choice)
        return str(scripts_choice)

    def corrected(self, logs: dict[str, Any]) -> dict[str, Any]:
        if "train_runtime" in logs:  # the Trainer's mean covers only this attempt
            total = self._earlier_loss + self.trainer._total_loss_scalar
            return {**logs, "train_loss": total / max(self.step, 1)}
        return {**logs, **self._unrounded} if "loss" in logs else logs

    def on_any_rank(self, condition: bool) -> bool:
        if self.world_size == 1:
            return condition
        flag = torch.tensor([int(condition)], device=self.trainer.args.device)
        return bool(self.trainer.accelerator.gather(flag).any())

    def optimizers(self) -> Sequence[tuple[Any, Sequence[Any]]]:
        return [(self.trainer.optimizer, [self.trainer.lr_scheduler])]

    def log_training_metrics(self) -> None:
        self.reports.add(self.step, self._loss_since_log())

    def evaluate(self) -> None:
        if self.trainer.eval_dataset is None:
            return
        handler = self.trainer.callback_handler
        callbacks = handler.callbacks
        handler.callbacks = [c for c in callbacks if not isinstance(c, transformers.EarlyStoppingCallback)]
        with undisturbed(self.trainer.args.device):
            self.trainer.evaluate(ignore_keys=self._ignored_keys)
        handler.callbacks = callbacks

    def save(self) -> Path:
        state = self.trainer.state
        saved = self._trainers_folder()
        if not self.on_any_rank(self.rank == 0 and (saved / "trainer_state.json").exists()):
            self.trainer.control.should_save, self.trainer.control.should_evaluate = True, False
            self._flow()
        self.on_any_rank(False)
        is_best = bool(state.best_model_checkpoint) and Path(state.best_model_checkpoint).resolve() == saved
        folder = saved if saved.is_relative_to(checkpoint_dir()) else checkpoint_dir() / saved.name
        # Each checkpoint holds the best so far, which may be deleted or be another trial's.
        best = folder if is_best else self._best and folder / OWN_FILES / "best"
        if self.rank == 0:
            if folder != saved:
                folder.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(saved, folder)
            if best and self._best and not is_best:
                link(self._best, best)
        self.on_any_rank(False)
        self._set_best(best)
        return folder

    def state(self) -> dict[str, Any]:
        is_mid_epoch = self.trainer.state.epoch % 1
        return {
            "loss": self._loss.item(),
            "logged_step": self.trainer._globalstep_last_logged,
            "total_loss": self._earlier_loss + self.trainer._total_loss_scalar,
            "epoch_random": self._epoch_random if is_mid_epoch else RandomState(self.trainer.args.device),
            "is_best": self._best is not None and self._best.name == self._trainers_folder().name,
        }

    def prepare_to_exit(self) -> None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()

    def _loss_since_log(self) -> dict[str, float]:
        steps = self.trainer.state.global_step - self.trainer._globalstep_last_logged
        if steps == 0:
            return {}
        return {"loss": self.trainer.accelerator.gather(self._loss.reshape(1)).mean().item() / steps}

    def _trainers_folder(self) -> Path:
        return Path(self.trainer.args.output_dir).resolve() / f"checkpoint-{self.trainer.state.global_step}"

    def _set_best(self, best: Path | None) -> None:
        self._best = best
        self.trainer.state.best_model_checkpoint = best and str(best)

    def _keep_batch_size(self) -> None:
        """Version 4 of the Trainer goes back to the checkpoint's batch size."""
        if not self.trainer.args.auto_find_batch_size:
            self.trainer._train_batch_size = self.trainer.args.train_batch_size

    def _plan(self, plan: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Plans no epoch for a training that has ended, which the Trainer would take one step further."""
        epochs, *others, steps = plan(*args, **kwargs)
        is_over = self.step >= steps or self.restored.get("stopped_early")
        return (0 if is_over else epochs, *others, steps)

    def _begin(self, *_: Any) -> None:
        trainer, state, checkpoint = self.trainer, self.trainer.state, resume_from()
        self.step = state.global_step
        if checkpoint is None:
            self.note_configurations()
            return
        self.apply_configurations()
        state.train_batch_size = trainer._train_batch_size
        state.compute_steps(trainer.args, state.max_steps)
        self._restore_callbacks()
        self._warn_of_data()
        if self.restored:
            best = checkpoint if self.restored["is_best"] else checkpoint / OWN_FILES / "best"
            self._set_best(best if best.exists() else None)
            trainer._globalstep_last_logged = self.restored["logged_step"]
            self._earlier_loss += self.restored["loss"]
        if hasattr(trainer, "_tr_loss"):  # version 4 shows its sum only after a step
            self._take_loss(trainer._tr_loss)

    def _take_loss(self, loss: Any) -> None:
        """Goes on with the sum that the checkpoint's attempt had yet to log."""
        if self._loss is None and self.restored:
            loss += self.restored["loss"]
            self._earlier_loss -= self.restored["loss"]
        self._loss = loss

    def _restore_callbacks(self) -> None:
        """Restores what callbacks have counted, such as the patience used up, and leaves their settings."""
        for callback in self.trainer.callback_handler.callbacks:
            saved = self.trainer.state.stateful_callbacks.get(type(callback).__name__)
            if isinstance(saved, dict):
                vars(callback).update(saved.get("attributes", {}))

    def _warn_of_data(self) -> None:
        arguments = self.trainer.args
        if arguments.save_only_model:
            self.warn_of_inexact_resume("the Trainer cannot save its optimizer")
        if arguments.ignore_data_skip:
            self.warn_of_inexact_resume("ignore_data_skip makes it begin the epoch again")
        if not hasattr(self.trainer.train_dataset, "__len__") and self.trainer.state.epoch > 1:
            self.warn_of_inexact_resume(
                "the Trainer loses its place in a data set of no length after one pass"
            )

    def _begin_epoch(self, *_: Any) -> None:
        device = self.trainer.args.device
        if self._epoch_random is None and self.restored.get("world_size") == self.world_size:
            # Some samplers shuffle with the global generator. The Trainer restores it again after them.
            self.restored["epoch_random"].restore(device)
        self._epoch_random = RandomState(device)

    def _end_epoch(self, *_: Any) -> None:
        self._is_after_epoch = True

    def _after_step(self, flow: Callable[..., None], loss: Any, *args: Any, **kwargs: Any) -> None:
        """Stands in for the method by which the Trainer logs, evaluates and saves after each step and epoch."""
        trainer, state = self.trainer, self.trainer.state
        self._take_loss(loss)
        self._flow = lambda: flow(loss, *args, **kwargs)

        # The save is held back until all else at this step has happened, so that a resume skips none of it.
        self._script_saves |= trainer.control.should_save
        trainer.control.should_save = False
        self._unrounded = self._loss_since_log() if trainer.control.should_log else {}
        self._flow()
        self._unrounded = {}
        self._script_saves |= (
            trainer.args.save_strategy == "best" and state.best_global_step == state.global_step
        )
        if trainer._globalstep_last_logged == state.global_step:
            loss.zero_()  # the Trainer subtracts the sum from itself, which leaves a NaN for good

        control = trainer.control
        is_after_epoch, self._is_after_epoch = self._is_after_epoch, False
        ends_epoch = control.should_training_stop or control.should_epoch_stop or state.epoch % 1 == 0
        if is_after_epoch or not ends_epoch:
            script_saves, self._script_saves = self._script_saves, False
            self.end_step(
                state.global_step,
                is_last=control.should_training_stop,
                stops_early=control.should_training_stop and state.global_step < state.max_steps,
                script_saves=script_saves,
            )
