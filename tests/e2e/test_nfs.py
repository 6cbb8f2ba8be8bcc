"""Real NFS with real Slurm, in the guest of scripts/nfs-guest. The checks are in nfs_scenarios.py."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from lab import ONWARD, ROOT, cannot_run


# One test has them all, because a boot is slow and the scenarios mostly wait.
@pytest.mark.slow
@pytest.mark.heavy
@pytest.mark.timeout(1200)
def test_runs_work_across_clients_of_nfs_3_and_4_2(lab):
    if os.geteuid() != 0:
        cannot_run("only root can start Slurm")
    if not (ROOT / "build" / "nfs-guest" / "installed").exists():
        cannot_run("the guest is not installed; scripts/test --all does that, on Debian for x86-64")
    scenarios = [sys.executable, Path(__file__).with_name("nfs_scenarios.py")]
    command = [ROOT / "scripts" / "nfs-guest", "run", "env", f"ONWARD_BINARY={ONWARD}", *scenarios]
    assert subprocess.run(command, env=lab.env, check=False).returncode == 0
