"""A real two-node Slurm, started by scripts/slurm-local."""

import contextlib
import os
import re
import socket
import subprocess

import psutil
from lab import PATIENCE_S, ROOT, wait_for

SCRIPT = ROOT / "scripts" / "slurm-local"
CLAIMS = []


def claim_ports():
    """The first of three. Each of pytest's processes has a cluster of its own."""
    for port in range(17000, 18000, 4):
        with contextlib.suppress(OSError):
            CLAIMS.append(socket.create_server(("127.0.0.1", port + 3)))
            return port
    raise AssertionError("no port is free")


class Cluster:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.usual = None
        self.env = {
            **os.environ,
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PORT": str(claim_ports()),
            "MESSAGE_TIMEOUT": "4",
            **settings,
        }

    def script(self, verb):
        subprocess.run([SCRIPT, verb, self.folder], env=self.env, check=True, stdout=subprocess.DEVNULL)

    def ask(self, *command, **options):
        return subprocess.check_output(command, **{"env": self.env, **options}, text=True).strip()

    def jobs(self, *flags, fields="%i"):
        return self.ask("squeue", "--noheader", "--sort=i", f"--format={fields}", *flags).splitlines()

    def submit(self, *arguments, **options):
        return self.ask("sbatch", "--parsable", *arguments, **options)

    def occupy(self, *flags):
        """Takes whole nodes with a job that is not Onward's."""
        job = self.submit("--exclusive", "--output=/dev/null", *flags, "--wrap=sleep 1000")
        self.wait_for(lambda: job in self.jobs("--states=RUNNING"))
        return job

    def reconfigure(self, **settings):
        """Until the next reset."""
        conf = self.folder / "slurm.conf"
        self.usual = self.usual or conf.read_text()
        text = self.usual
        for key, value in settings.items():
            text = re.sub(f"(?m)^{key}=.*$", f"{key}={value}", text)
        conf.write_text(text)
        self.ask("scontrol", "reconfigure")

    def daemon(self, name):
        return psutil.Process(int((self.folder / "pids" / name).read_text().split()[0]))

    @staticmethod
    def wait_for(condition):
        """More slowly than the lab's, since each look is a request to Slurm."""
        return wait_for(condition, 2 * PATIENCE_S, 0.1)

    def reset(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.daemon("slurmctld").resume()
        self.script("revive")
        if self.usual:
            self.reconfigure()
            self.usual = None

        def is_clean():
            with contextlib.suppress(subprocess.CalledProcessError):
                self.ask("scancel", "--user=root")
                states = self.ask("sinfo", "--noheader", "--Node", "--partition=debug", "--format=%N %t")
                for node, state in map(str.split, states.splitlines()):
                    if state.startswith(("down", "drain")):
                        self.ask("scontrol", "update", f"nodename={node}", "state=resume")
                return states.split() == ["n1", "idle", "n2", "idle"] and not self.jobs()

        self.wait_for(is_clean)
