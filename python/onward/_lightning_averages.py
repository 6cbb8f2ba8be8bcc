"""Carries the running averages of an epoch's training metrics over a resume. Lightning starts them anew."""

from __future__ import annotations

import copy
from typing import Any

import torch


class Averages:
    def __init__(self, trainer: Any) -> None:
        self._logged = {
            key: (result.value.item(), int(getattr(result, "cumulated_batch_size", 0)))
            for key, result in trainer.fit_loop.epoch_loop._results.items()
            if result.is_tensor and result.meta.on_epoch and not result.has_reset
        }
        self._torchmetrics = {
            name: (_moved(metric.metric_state, "cpu"), metric._update_count)
            for name, metric in _torchmetrics_of(trainer).items()
        }

    def restore_torchmetrics(self, trainer: Any) -> None:
        """Is called before the first batch."""
        for name, metric in _torchmetrics_of(trainer).items():
            if name in self._torchmetrics:
                state, metric._update_count = self._torchmetrics[name]
                for key, value in _moved(state, metric.device).items():
                    setattr(metric, key, value)

    def add_to_logged(self, trainer: Any) -> None:
        """Is called after the first batch, since Lightning makes an average when a name is first logged."""
        for key, result in trainer.fit_loop.epoch_loop._results.items():
            if key not in self._logged:
                continue
            value, count = self._logged[key]
            if result.meta.is_max_reduction or result.meta.is_min_reduction:
                result.value = result.meta.reduce_fx(result.value, result.value.new_tensor(value))
            else:
                result.value = result.value + value
            if result.meta.is_mean_reduction:
                result.cumulated_batch_size = result.cumulated_batch_size + count


def _torchmetrics_of(trainer: Any) -> dict[str, Any]:
    modules = trainer.lightning_module.named_modules()
    return {name: module for name, module in modules if hasattr(module, "metric_state")}


def _moved(value: Any, device: Any) -> Any:
    if isinstance(value, dict):
        return {key: _moved(item, device) for key, item in value.items()}
    if isinstance(value, list):
        return [_moved(item, device) for item in value]
    return value.detach().to(device) if torch.is_tensor(value) else copy.copy(value)
