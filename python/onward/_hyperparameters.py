"""Puts this attempt's optimizer settings in place of those that a checkpoint brought back."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch

Settings = dict[str, Any]


class Configuration:
    """The settings of an optimizer and its schedulers as the script made them, before any step or restore."""

    def __init__(self, optimizer: Any, schedulers: Sequence[Any]) -> None:
        self._groups = [_settings_in(group) for group in optimizer.param_groups]
        self._schedulers = [_settings_in(vars(scheduler)) for scheduler in _with_parts(schedulers)]

    def apply(self, earlier: Configuration, optimizer: Any, schedulers: Sequence[Any]) -> None:
        """Applies these settings after a restore. `earlier` is what the checkpoint's own attempt started with."""
        if vars(self) == vars(earlier):
            return
        if len(schedulers) == 1 and self._can_replay(optimizer, schedulers[0]):
            self._replay(optimizer, schedulers[0])
        else:
            self._rescale(earlier, optimizer, schedulers)

    def _can_replay(self, optimizer: Any, scheduler: Any) -> bool:
        """Returns whether the schedule is one of PyTorch's that depend only on how often they have stepped."""
        return (
            len(optimizer.param_groups) == len(self._groups)
            and type(getattr(scheduler, "last_epoch", None)) is int
            and all(
                type(part).__module__ == torch.optim.lr_scheduler.__name__
                and not isinstance(part, torch.optim.lr_scheduler.ReduceLROnPlateau)
                for part in _with_parts([scheduler])
            )
        )

    def _replay(self, optimizer: Any, scheduler: Any) -> None:
        """Runs the new schedule from its start up to the restored step."""
        reached = scheduler.last_epoch
        for group, settings in zip(optimizer.param_groups, self._groups):
            _update(group, settings)
        for part, settings in zip(_with_parts([scheduler]), self._schedulers):
            _update(vars(part), settings)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # PyTorch expects a step of the optimizer first
            for _ in range(reached - scheduler.last_epoch):
                scheduler.step()

    def _rescale(self, earlier: Configuration, optimizer: Any, schedulers: Sequence[Any]) -> None:
        """Sets what has changed, and keeps the share of its rate that each group has come down to."""
        for group, old, new in zip(optimizer.param_groups, earlier._groups, self._groups):
            changes = _changes(old, new)
            old_rate, new_rate = (settings.get("initial_lr", settings.get("lr")) for settings in (old, new))
            if old_rate and new_rate is not None and new_rate != old_rate:
                changes["lr"] = new_rate * (float(group["lr"]) / old_rate)
            elif new_rate == old_rate:
                changes.pop("lr", None)
            _update(group, changes)
        for part, old, new in zip(_with_parts(schedulers), earlier._schedulers, self._schedulers):
            _update(vars(part), _changes(old, new))
            if hasattr(part, "_last_lr"):
                part._last_lr = [group["lr"] for group in optimizer.param_groups]


def _with_parts(schedulers: Sequence[Any]) -> Iterator[Any]:
    """Yields the schedulers, and those that they are made of or wrap."""
    for scheduler in schedulers:
        yield scheduler
        yield from _with_parts(getattr(scheduler, "_schedulers", []))
        if hasattr(scheduler, "scheduler"):
            yield from _with_parts([scheduler.scheduler])


def _settings_in(values: dict[str, Any]) -> Settings:
    settings = {}
    for name, value in values.items():
        try:
            if name != "params":
                settings[name] = _plain(value)
        except TypeError:
            continue
    return settings


def _plain(value: Any) -> Any:
    """Returns a copy made only of numbers, text and containers, or raises TypeError."""
    if value is None or isinstance(value, (int, float, str)):
        return value
    if getattr(value, "ndim", None) == 0:
        return value.item()
    if isinstance(value, dict):
        return type(value)({key: _plain(item) for key, item in value.items()})
    if isinstance(value, Sequence):  # OmegaConf has a list of its own
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    raise TypeError


def _changes(old: Settings, new: Settings) -> Settings:
    return {name: value for name, value in new.items() if value != old.get(name)}


def _update(values: dict[str, Any], settings: Settings) -> None:
    for name, value in settings.items():
        if torch.is_tensor(values.get(name)):
            values[name].fill_(value)  # a compiled optimizer holds on to the tensor
        else:
            values[name] = copy.deepcopy(value)
