"""Installs the other runners, and gives each one's command for running a list of commands two at a time."""

import json
import subprocess
from pathlib import Path

from harness import ROOT

HERE = Path(__file__).resolve().parent
PYTHON = str(ROOT / "build" / "peers" / "bin" / "python")
# This prefix runs a peer with only a loopback network, because Ray contacts a cloud's metadata address as it
# starts. The PID namespace also ends all of the peer's processes when its first process ends.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'ip link set lo up && exec "$0" "$@"']


def install() -> None:
    script = """
        source scripts/common.sh
        need_packages hyperfine iproute2 parallel python3-venv time util-linux
        scripts/build decisions spawn_floor >/dev/null
        [[ -x build/peers/bin/pip ]] || python3 -m venv build/peers
        build/peers/bin/pip install --quiet --disable-pip-version-check -r bench/requirements-peers.txt
        """
    subprocess.run(["bash", "-c", script], cwd=ROOT, check=True)


def optuna(commands: list[list[str]], folder: Path) -> list[str]:
    (folder / "commands.json").write_text(json.dumps(commands))
    return [PYTHON, str(HERE / "with_optuna.py"), "run"]


def ray_tune(commands: list[list[str]], folder: Path) -> list[str]:
    (folder / "commands.json").write_text(json.dumps(commands))
    return [*ISOLATED, PYTHON, str(HERE / "with_ray.py")]


def hyperqueue(trials: int) -> list[str]:
    return [*ISOLATED, PYTHON, str(HERE / "with_hyperqueue.py"), str(trials)]
