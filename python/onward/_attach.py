"""Patches the frameworks' classes, so that an unedited script gets Onward's callback.

A callback's module is imported only once a Trainer is made, because it may be what is importing the framework.
"""

from __future__ import annotations

from typing import Any

from ._wrappers import Wrappers


def patch_training_arguments(module: Any) -> None:
    def adopt(arguments: Any, *_: Any, **__: Any) -> None:
        from .huggingface import adopt_arguments

        adopt_arguments(arguments)

    # A script may look into its output_dir, or build a schedule from max_steps, before it has a Trainer.
    Wrappers().before(module.TrainingArguments, "__post_init__", adopt)


def patch_huggingface(module: Any) -> None:
    def attach(trainer: Any, *_: Any, **__: Any) -> None:
        from .huggingface import AttachedCallback

        trainer.add_callback(AttachedCallback())

    Wrappers().after(module.Trainer, "__init__", attach)


def patch_lightning(module: Any) -> None:
    def attach(trainer: Any, *_: Any, **__: Any) -> None:
        from .lightning import attach_to

        attach_to(trainer)

    Wrappers().after(module.Trainer, "__init__", attach)
