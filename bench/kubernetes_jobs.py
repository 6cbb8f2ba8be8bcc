#!/usr/bin/env python3
"""Times no-op trials in pods against an Indexed Job with a pod for each. It starts a Kubernetes of its own, as root."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, Figure, medians, report, results, run_spec, timed

IMAGE = "local/base:1"
PODS = 8


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()

    def onward(folder: Path) -> float:
        # The image lacks the C library that the binary needs.
        volumes = [{"host": path} for path in ("/lib", "/lib64", str(folder))]
        section = {"image": IMAGE, "max_pods": PODS, "volumes": volumes}
        spec = {"command": ["/bin/true"], "repeat": options.trials, "kubernetes": section}
        seconds = run_spec(folder, spec, "--backend", "kubernetes")
        if [row["status"] for row in results(folder)] != ["ok"] * options.trials:
            sys.exit("not every trial ended ok")
        return seconds

    def indexed_job(folder: Path) -> float:
        pod = {
            "restartPolicy": "Never",
            "containers": [{"name": "c", "image": IMAGE, "command": ["/bin/true"]}],
        }
        spec = {
            "completionMode": "Indexed",
            "completions": options.trials,
            "parallelism": PODS,
            "template": {"spec": pod},
        }
        job = {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": folder.name.replace("_", "-") + "-job"},
            "spec": spec,
        }
        start = time.perf_counter()
        timed(["kubectl", "create", "--filename=-"], folder, json.dumps(job).encode())
        timed(["kubectl", "wait", "--for=condition=complete", "--timeout=2h", "jobs", "--all"], folder)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory(prefix="onward-k8s-") as cluster:
        os.environ.update(KUBECONFIG=f"{cluster}/kubeconfig", PATH=f"{cluster}/bin:{os.environ['PATH']}")
        subprocess.run([ROOT / "scripts" / "kubernetes-local", "start", cluster], check=True)
        try:
            took = medians({"onward": onward, "peer": indexed_job}, options.rounds)
        finally:
            subprocess.run([ROOT / "scripts" / "kubernetes-local", "stop", cluster], check=True)
    times = f"Onward {took['onward']:.2f} s, the Job {took['peer']:.1f} s."
    name = f"{options.trials:,} no-op trials against an Indexed Job"
    return report([Figure(name, took["peer"] / took["onward"], 20, "x", times, is_floor=True)])


if __name__ == "__main__":
    sys.exit(main())
