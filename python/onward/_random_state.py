"""The state of every random number generator that a training draws from."""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch


class RandomState:
    """Holds the global generators of Python, NumPy and PyTorch, and any further ones of PyTorch's."""

    def __init__(self, device: Any, generators: Sequence[Any] = ()) -> None:
        self._python = random.getstate()
        self._numpy = sys.modules["numpy"].random.get_state() if "numpy" in sys.modules else None
        self._cpu = torch.get_rng_state()
        module = _module_of(device)
        self._devices = {device.type: module.get_rng_state(device)} if module else {}
        self._generators = [generator.get_state() for generator in generators]

    def restore(self, device: Any, generators: Sequence[Any] = ()) -> None:
        random.setstate(self._python)
        if self._numpy is not None:
            __import__("numpy").random.set_state(self._numpy)
        torch.set_rng_state(self._cpu)
        if device.type in self._devices:
            _module_of(device).set_rng_state(self._devices[device.type], device)
        for generator, state in zip(generators, self._generators):
            generator.set_state(state)


@contextlib.contextmanager
def undisturbed(device: Any, generators: Sequence[Any] = ()) -> Iterator[None]:
    state = RandomState(device, generators)
    yield
    state.restore(device, generators)


def _module_of(device: Any) -> Any:
    """Returns the module, such as torch.cuda, that holds the generator of an accelerator."""
    module = getattr(torch, device.type, None)
    return module if hasattr(module, "get_rng_state") else None
