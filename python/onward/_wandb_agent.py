"""Starts an Onward trial as W&B's agent starts a run, so that a script for W&B needs no edit.

    python3 onward_wandb.py [--nest GROUP]... -- COMMAND...

It fills W&B's macros in the command, gives the parameters to wandb.config, and passes the numbers of
wandb.log on to Onward. `onward init --from-wandb` copies it beside the spec. It needs only Python itself.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import itertools
import json
import numbers
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

# ONWARD_PARAMS is strict JSON, which has only text for these numbers.
NOT_FINITE = ("NaN", "Infinity", "-Infinity")
# These keys are not metrics in ONWARD_METRICS.
RESERVED = ("step", "checkpoint", "status", "reason")


def restore_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: restore_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [restore_numbers(item) for item in value]
    return float(value) if value in NOT_FINITE else value


def nest(params: dict[str, Any], groups: list[str]) -> dict[str, Any]:
    """Makes a dict of each group's parameters. Any other dot is a part of a name."""
    config: dict[str, Any] = {}
    for name, value in params.items():
        section, start = config, 0
        for group in sorted(groups, key=len):
            if name.startswith(group + "."):
                section = section.setdefault(group[start:], {})
                start = len(group) + 1
        section[name[start:]] = value
    return config


def to_yaml(value: Any) -> str:
    """JSON would not do, because PyYAML takes its 1e-05 for text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_yaml(key)}: {to_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if isinstance(value, str):
        return '"' + value.encode("unicode_escape").decode().replace('"', '\\"') + '"'
    return f"!!float {value}" if isinstance(value, float) else json.dumps(value)


def fill_macros(command: list[str], config: dict[str, Any], json_file: str) -> list[str]:
    pairs = [f"{name}={value}" for name, value in config.items()]
    macros = {
        "${args}": ["--" + pair for pair in pairs],
        "${args_no_hyphens}": pairs,
        "${args_append_hydra}": ["+" + pair for pair in pairs],
        "${args_override_hydra}": ["++" + pair for pair in pairs],
        "${args_no_equals}": [word for name, value in config.items() for word in (f"--{name}", str(value))],
        "${args_no_boolean_flags}": [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in config.items()
            if value is not False
        ],
        "${args_json}": [json.dumps(config)],
        "${args_json_file}": [json_file],
    }
    filled = []
    for word in command:
        # W&B gives a variable's name if the variable is not set.
        text = re.sub(r"\$\{envvar:([A-Z0-9_]*)\}", lambda found: os.environ.get(found[1], found[1]), word)
        filled += macros.get(text, [text])
    return filled


def launch(arguments: list[str]) -> None:
    import signal
    import tempfile
    from pathlib import Path

    if "ONWARD_PARAMS" not in os.environ or "--" not in arguments:
        sys.exit(f"{sys.argv[0]} starts the trials of a spec. Use `onward run SPEC`.")
    end = arguments.index("--")
    params = dict(sorted(json.loads(os.environ["ONWARD_PARAMS"]).items()))
    config = nest(restore_numbers(params), groups=arguments[1:end:2])

    os.makedirs(os.environ["ONWARD_OUTPUT_DIR"], exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="sweep-", dir=os.environ["ONWARD_OUTPUT_DIR"])).absolute()
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "config.yaml").write_text(to_yaml({name: {"value": value} for name, value in config.items()}))
    os.environ["WANDB_SWEEP_PARAM_PATH"] = str(folder / "config.yaml")
    # Each Python process of the trial imports this file as `sitecustomize` when it starts.
    (folder / "sitecustomize.py").write_bytes(Path(__file__).read_bytes())
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    command = fill_macros(arguments[end + 1 :], config, str(folder / "config.json"))
    # Python ignores these signals, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be started: {error.strerror}.")


def numbers_in(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    """Yields the single numbers, under dotted names. It passes over images, tables and the like."""
    for key, value in data.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from numbers_in(value, name + ".")
            continue
        if hasattr(value, "shape") and all(size == 1 for size in value.shape):
            value = value.numpy() if not hasattr(value, "item") and hasattr(value, "numpy") else value
            value = value.item() if hasattr(value, "item") else None
        if isinstance(value, numbers.Real):
            number = int(value) if isinstance(value, numbers.Integral) else float(value)
            yield "logged_" + name if name in RESERVED else name, number


def report(data: Mapping[str, Any], steps: Iterator[int] | None) -> None:
    # The ranks that torchrun starts share one metrics file.
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("RANK", "0") != "0":
        return
    metrics = dict(numbers_in(data))
    # W&B's Hyperband counts how often the objective was logged, whatever step the script gives.
    if steps and os.environ.get("ONWARD_OBJECTIVE") in metrics:
        metrics["step"] = next(steps)
    if metrics:
        with open(os.environ["ONWARD_METRICS"], "a") as file:
            file.write(json.dumps(metrics) + "\n")


def report_calls(owner: type, method: str, steps: Iterator[int] | None) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        report(args[0] if args else kwargs.get("data", kwargs.get("d", {})), steps)
        return result

    setattr(owner, method, wrapper)


def patch_wandb() -> None:
    # A script's own folder `wandb`, which holds its runs, can be imported too.
    if "wandb.sdk.wandb_run" not in sys.modules:
        return
    steps = itertools.count(1)
    run = sys.modules["wandb.sdk.wandb_run"].Run
    # The run of WANDB_MODE=disabled is a subclass with a `log` of its own.
    for owner in (run, *run.__subclasses__()):
        if "log" in vars(owner):
            report_calls(owner, "log", steps)
    report_calls(sys.modules["wandb.sdk.wandb_summary"].Summary, "update", None)


class WandbFinder:
    """Patches wandb once the script has imported it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "wandb":
            return None
        finders = [finder for finder in sys.meta_path if finder is not self]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                patch_wandb()

            spec.loader.exec_module = exec_module
        return spec


def run_next_sitecustomize() -> None:
    """Runs the `sitecustomize` that this one hides, such as the system's or Onward's own."""
    later = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "__main__":
    launch(sys.argv[1:])
elif __name__ == "sitecustomize":
    sys.meta_path.insert(0, WandbFinder())
    run_next_sitecustomize()
