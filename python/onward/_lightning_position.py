"""Brings a Lightning training back to its place in the data, which Lightning itself does not.

A resumed epoch begins as a new one does. Its loader is then started with the random state that it had the first
time, and the batches that were already trained on are drawn and dropped.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

from ._random_state import RandomState
from ._wrappers import Wrappers


@dataclasses.dataclass
class Position:
    epoch: int
    batches: int  # how many of that epoch have been trained on
    batches_in_epoch: float
    reload_epoch: float  # when the script last made its loader
    before_loader: RandomState | None
    before_batches: RandomState | None
    now: RandomState | None


class PositionKeeper:
    def __init__(self, trainer: Any, wrappers: Wrappers, warn: Callable[[str], None]) -> None:
        self._trainer = trainer
        self._loop = trainer.fit_loop
        self._warn = warn
        self._before_loader: RandomState | None = None
        self._before_batches: RandomState | None = None
        self._target: Position | None = None
        # Lightning calls this just before it starts a new loader.
        wrappers.after(self._loop, "_load_combined_loader_states", self._note_start_of_loader)
        wrappers.before(self._loop, "on_advance_start", self._begin_epoch)
        wrappers.around(self._loop.epoch_loop, "on_run_start", self._begin_batches)

    def generators(self) -> list[Any]:
        """Returns the generators that the script gave to its training loaders and their samplers."""
        owners = []
        for loader in self._loop._combined_loader.flattened:
            batch_sampler = getattr(loader, "batch_sampler", None)
            owners += [loader, getattr(loader, "sampler", None), getattr(batch_sampler, "sampler", None)]
        generators = (getattr(owner, "generator", None) for owner in owners)
        return [generator for generator in generators if hasattr(generator, "get_state")]

    def position(self, epoch: int, batches: int) -> Position:
        return Position(
            epoch,
            batches,
            self._trainer.num_training_batches,
            self._loop._last_train_dl_reload_epoch,
            self._before_loader,
            self._before_batches,
            self._random_state(),
        )

    def return_to(self, position: Position) -> None:
        """Is called once Lightning has restored its loops, and before they run."""
        self._target = position
        _forget_restart(self._loop)
        for counts in (self._loop.epoch_progress.total, self._loop.epoch_progress.current):
            _set_all(counts, position.epoch)

    def _random_state(self) -> RandomState:
        return RandomState(self._trainer.strategy.root_device, self.generators())

    def _restore(self, state: RandomState | None) -> None:
        if state:
            state.restore(self._trainer.strategy.root_device, self.generators())

    def _note_start_of_loader(self) -> None:
        self._before_loader = self._random_state()

    def _begin_epoch(self) -> None:
        if self._target is None:
            return
        self._loop._last_train_dl_reload_epoch = self._target.reload_epoch
        if any(
            getattr(loader, "persistent_workers", False) for loader in self._loop._combined_loader.flattened
        ):
            self._warn("the random state of a loader's persistent workers cannot be saved")
        if self._target.batches == 0:
            self._load_states_of_loaders()
            self._restore(self._target.now)

    def _begin_batches(self, begin: Callable[[Any], None], fetcher: Any) -> None:
        if self._trainer.current_epoch > 0:  # the first epoch's loader has been started already
            self._note_start_of_loader()
        begin(fetcher)
        self._before_batches = self._random_state()
        target, self._target = self._target, None
        if target and target.batches > 0:
            self._skip_batches(target, fetcher)

    def _load_states_of_loaders(self) -> bool:
        """Returns whether the loaders have a state of their own, which holds their place."""
        states, self._loop._combined_loader_states_to_load = self._loop._combined_loader_states_to_load, []
        if len(states) != len(self._loop._combined_loader.flattened):
            return False
        self._loop._combined_loader._load_state_dicts(states)
        return True

    def _skip_batches(self, target: Position, fetcher: Any) -> None:
        batches, length = target.batches, self._trainer.num_training_batches
        if length != target.batches_in_epoch and math.isfinite(length + target.batches_in_epoch):
            # The batch size or the number of ranks has changed, so the same share of the epoch is skipped.
            batches = int(batches * length // target.batches_in_epoch)
            batches -= batches % self._trainer.accumulate_grad_batches
        self._before_loader, self._before_batches = target.before_loader, target.before_batches
        knows_place = self._load_states_of_loaders()
        if target.epoch == 0:
            self._loop._combined_loader.reset()  # persistent workers draw a seed only when they are new
        self._restore(target.before_loader)
        iter(fetcher)
        self._restore(target.before_batches)
        if knows_place:
            fetcher.fetched += batches
        elif hasattr(fetcher, "iterator_wrapper"):
            self._warn("its training_step draws batches by itself, so the epoch's data begins again")
            fetcher.fetched += batches
        else:
            for _ in range(batches):
                next(fetcher, None)
        _set_all(self._loop.epoch_loop.batch_progress.current, batches)
        self._restore(target.now)


def _forget_restart(loop: Any) -> None:
    """Turns off Lightning's own handling of a restart, which repeats some work and skips other."""
    loop._restarting = loop._loaded_from_state_dict = loop._resuming_from_checkpoint = False
    for part in vars(loop).values():
        if hasattr(part, "_restarting"):
            _forget_restart(part)


def _set_all(counts: Any, value: int) -> None:
    counts.ready = counts.started = counts.processed = counts.completed = value
