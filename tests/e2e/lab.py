"""Drives the real binary in a folder of its own."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import termios
import textwrap
import time
import uuid
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
ONWARD = os.environ.get("ONWARD_BINARY", str(ROOT / "build" / "onward"))
PATIENCE_S = 90
APART = {"start_new_session": True}  # so that no signal to a process group can reach pytest

# For specs with a parameter x. A trial signs a list when it starts, and a gated one then waits for its file.
SIGN = "echo {{x}} >> launches"
GATED = SIGN + "; until [ -e go-{{x}} -o -e go ]; do sleep 0.02; done"

MEMBER = [sys.executable, "-S", str(Path(__file__).with_name("member.py"))]
SERVER = [sys.executable, "-S", str(Path(__file__).with_name("server.py"))]
# For specs with the parameters model and x.
WITH_SERVICE = {
    "command": [*SERVER, "ask", "{{service_port}}", "{{x}}"],
    "service": {"command": [*SERVER, "serve", "{{service_port}}", "{{model}}"]},
}
OOM_LINE = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


def wait_for(condition, patience_s=PATIENCE_S, between_looks_s=0.01):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(between_looks_s)
    return result


def cannot_run(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(*processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(is_alive, processes)))


class Lab:
    def __init__(self, folder, neighbour_of=None):
        """Its runs share the machine only with each other, and with those of the lab `neighbour_of`."""
        self.folder = folder
        self.run_folder = folder / "runs" / "spec"
        # Inherited by all that this lab starts, which is how close() tells them from everything else.
        self.token = uuid.uuid4().hex
        self.cleanup = contextlib.ExitStack()
        if neighbour_of:
            self.sharing = neighbour_of.sharing
        else:
            self.sharing = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="onward-lab-")))
            self.sharing.chmod(0o1777)
        self.env = {
            **os.environ,
            "LAB_TOKEN": self.token,
            "ONWARD_SHARING": str(self.sharing),
            "SLURM_CONF": os.devnull,  # so that no test reaches a cluster that it did not start
            "ONWARD_AMDGPU_ROOT": str(self.folder / "amd"),  # nor a GPU that it did not make up
            "PYTHONPATH": str(ROOT / "python"),
            "PATH": f"{Path(ONWARD).parent}:{os.environ['PATH']}",
        }
        devices = [f"{runtime}_VISIBLE_DEVICES" for runtime in ("CUDA", "HIP", "ROCR")]
        for name in (*devices, "ZE_AFFINITY_MASK", "SLURM_JOB_ID"):
            self.env.pop(name, None)
        self.binary = ONWARD
        self.prefix = []
        self.base = {}  # keys for every spec
        self.started = []

    def write(self, name, text, executable=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        if executable:
            path.chmod(0o755)
        return path

    def copy_example(self, name):
        ignore = shutil.ignore_patterns("runs", "__pycache__")
        shutil.copytree(ROOT / "examples" / name, self.folder, dirs_exist_ok=True, ignore=ignore)

    def spec(self, text=None, **keys):
        self.write("spec.yaml", json.dumps(self.base | keys, indent=1) if text is None else text)

    def training(self, keys=None, **params):
        """A spec for trainer.py."""
        command = [sys.executable, "-S", str(Path(__file__).with_name("trainer.py"))]
        self.spec(**{"command": command, "steps": 300, "params": params, **(keys or {})})

    def steps(self, index=0, *flags):
        return self.json("metrics", "spec.yaml", self.trial(index), *flags)

    def history(self, *fields, index=0):
        return [tuple(attempt[field] for field in fields) for attempt in self.show(index)["history"]]

    def attempts(self, index=0):
        return [status for (status,) in self.history("status", index=index)]

    def commands(self):
        return re.findall(r"(?m)^  ([a-z-]+)  ", self.onward("--help").stdout)

    def read(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def launches(self):
        return self.read("launches").splitlines()

    def starts(self):
        return self.read("starts").splitlines()

    def git(self, *arguments, folder="."):
        identity = ["-c", "user.name=a", "-c", "user.email=a@b", "-c", "init.defaultBranch=main"]
        command = ["git", "-C", self.folder / folder, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, message="a change", **files):
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def pretend_boot(self, boot_id):
        """Until `prefix` is reset, Onward sees this boot id, as on another host of the same name."""
        script = 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"'
        path = self.write(f"boot-{boot_id}", boot_id + "\n")
        self.prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(path)]
        if subprocess.run([*self.prefix, "true"], check=False).returncode != 0:
            cannot_run("no mount namespace can be made")

    def go_offline(self):
        """Until `prefix` is reset, Onward and its trials have no network but loopback."""
        self.prefix = [
            "unshare",
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            'ip link set lo up && exec "$0" "$@"',
        ]

    def open_gate(self, x=None):
        self.write("go" if x is None else f"go-{x}", "")

    def onward(self, *arguments, code=0, text=True, **options):
        result = subprocess.run(
            [*self.prefix, self.binary, *map(str, arguments)],
            **{"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, **APART, **options},
            capture_output=True,
            text=text,
            timeout=2 * PATIENCE_S,
        )
        assert code is None or result.returncode == code, result.stderr[-3000:]
        return result

    def run(self, *flags, **options):
        return self.onward("run", "spec.yaml", *flags, **options)

    def refusal(self, *flags):
        """The message for a spec or flags that must be refused without a trace."""
        before = self.snapshot()
        result = self.run(*flags, code=2)
        assert result.stdout == ""
        assert self.snapshot() == before
        return result.stderr

    def start(self, *flags, launched=0, command=("run", "spec.yaml"), **options):
        """Starts in the background, and waits until that many trials have signed."""
        with open(self.folder / "background.log", "ab") as log:
            process = psutil.Popen(
                [*self.prefix, self.binary, *command, *flags],
                **{
                    "stdin": subprocess.DEVNULL,
                    "stdout": log,
                    "stderr": log,
                    "env": self.env,
                    **APART,
                    **options,
                },
                cwd=self.folder,
            )
        self.started.append(process)
        wait_for(lambda: len(self.launches()) >= launched or process.poll() is not None)
        assert len(self.launches()) >= launched, self.read("background.log")
        return process

    def json(self, *arguments):
        return strict_json(self.onward(*arguments, "--format", "json").stdout)

    def results(self, *flags):
        return self.json("results", "spec.yaml", *flags)

    def statuses(self):
        return [row["status"] for row in self.results()]

    def status(self):
        return self.json("status", "spec.yaml")

    def waits(self):
        """What each waiting trial waits for, by its x, once the coordinator has said."""

        def said():
            waiting = {trial["params"]["x"]: trial["waits_for"] for trial in self.status()["waiting"]}
            settling = "its turn" in waiting.values()
            return not settling and [waiting]

        return wait_for(said)[0]

    def plan(self, *flags):
        return self.json("plan", "spec.yaml", *flags)

    def show(self, index=0):
        return self.json("show", "spec.yaml", self.trial(index))

    def trial(self, index=0):
        return self.results()[index]["trial"]

    def logs(self, index=0, *flags):
        return self.onward("logs", "spec.yaml", self.trial(index), *flags, text=False).stdout.decode()

    def outputs(self):
        return [self.logs(index) for index in range(len(self.results()))]

    def segments(self):
        return sorted((self.run_folder / "journal").glob("*.jsonl"))

    def journal(self, kind):
        records = [
            json.loads(line) for segment in self.segments() for line in segment.read_text().split("\n")[:-1]
        ]
        return [record for record in records if record["type"] == kind]

    def snapshot(self, under="."):
        return {path: path.is_file() and path.read_bytes() for path in (self.folder / under).rglob("*")}

    def processes(self):
        """The living processes that this lab started, directly or not."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("LAB_TOKEN") == self.token and is_alive(process):
                    found.append(process)
        return found

    def workers(self, role="worker"):
        def is_worker(process):
            with contextlib.suppress(psutil.Error):
                return process.cmdline()[1:2] == [role]

        return list(filter(is_worker, self.processes()))

    def kill_everything(self):
        """As a power cut would: nothing gets to see the others die."""
        while processes := self.processes():
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGSTOP)
            kill(*processes)

    def close(self):
        self.kill_everything()
        for process in self.started:
            process.wait()
        self.cleanup.close()


class Terminal:
    """Runs Onward on a pseudo-terminal that is its controlling one."""

    def __init__(self, lab, *arguments, columns=100, program=ONWARD):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        self.process = psutil.Popen(
            # Under nohup, the tests would hand down a SIGHUP that is ignored.
            ["env", "--default-signal", "setsid", "--ctty", program, *arguments],
            cwd=lab.folder,
            env={**lab.env, "TERM": "xterm"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        lab.started.append(self.process)
        os.close(slave)
        self.received = b""

    def text(self):
        with contextlib.suppress(OSError):
            while select.select([self.master], [], [], 0)[0]:
                self.received += os.read(self.master, 65536)
        return self.received.decode(errors="replace")

    def expect(self, text):
        wait_for(lambda: text in self.text())

    def type(self, text):
        os.write(self.master, text.encode())

    def finish(self):
        wait_for(lambda: self.text() is not None and self.process.poll() is not None)
        self.text()
        os.close(self.master)
        return self.process.returncode
