"""What each Python process of a trial does before its script starts.

Launchers and data loaders run this too, so it and the modules that it imports use next to nothing else.
"""

from __future__ import annotations

import os

from ._imports import after_import

# For each value of the spec's `trainer`: a module, and the function of _attach.py that patches it.
_PATCHES = {
    "huggingface": {
        "transformers.training_args": "patch_training_arguments",
        "transformers.trainer": "patch_huggingface",
    },
    "lightning": {"lightning.pytorch": "patch_lightning", "pytorch_lightning": "patch_lightning"},
}


def start() -> None:
    copy, original = os.environ.get("ONWARD_SNAPSHOT"), os.environ.get("ONWARD_SNAPSHOT_OF")
    if copy and original:
        from ._snapshot import import_from_copy

        import_from_copy(copy, original)
    if os.path.exists(os.environ.get("ONWARD_FUNCTION", "")):
        from ._saved_modules import install_in_child

        install_in_child(os.environ["ONWARD_FUNCTION"])
    patches = _PATCHES.get(os.environ.get("ONWARD_TRAINER", ""))
    if patches:

        def patch(name: str, module: object) -> None:
            from onward import _attach

            getattr(_attach, patches[name])(module)

        after_import(set(patches), patch)
