"""A real two-node Kubernetes, started by scripts/kubernetes-local."""

import contextlib
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import yaml
from lab import ONWARD, PATIENCE_S, ROOT, wait_for

SCRIPT = ROOT / "scripts" / "kubernetes-local"
IMAGE = "local/base:1"
# The image has only busybox, so pods get the C library, Python and this project from the host.
HOST_FOLDERS = {
    *("/bin", "/lib", "/lib64", "/usr", sys.base_prefix, str(ROOT), str(Path(ONWARD).parent)),
    str(Path(sys.prefix).resolve().parent),
}
HOST_VOLUMES = [{"host": path, "read_only": True} for path in sorted(HOST_FOLDERS) if os.path.isdir(path)]


class KubernetesCluster:
    def __init__(self, folder):
        self.folder = folder
        self.namespace = "default"
        self.kubeconfig = folder / "kubeconfig"
        self.frozen = []

    def script(self, verb):
        subprocess.run([SCRIPT, verb, self.folder], check=True)

    def kubectl(self, *arguments, **options):
        command = [self.folder / "bin" / "kubectl", f"--namespace={self.namespace}", *arguments]
        environment = {**os.environ, "KUBECONFIG": str(self.kubeconfig)}
        return subprocess.check_output(command, env=environment, text=True, **options).strip()

    def create(self, kind, name, version="v1", **fields):
        manifest = {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}
        self.kubectl("create", "--filename=-", input=json.dumps(manifest))

    def get(self, kinds):
        return json.loads(self.kubectl("get", kinds, "--output=json"))["items"]

    def names(self, kinds="jobs,pods"):
        return sorted(item["metadata"]["name"] for item in self.get(kinds))

    def pod_of(self, job, index=0):
        pods = [pod for pod in self.get("pods") if pod["metadata"]["labels"].get("job-name") == job]
        return sorted(pod["metadata"]["name"] for pod in pods)[index]

    @staticmethod
    def wait_for(condition):
        """More slowly than the lab's, since each look starts kubectl."""
        return wait_for(condition, 2 * PATIENCE_S, 0.5)

    def processes(self, wanted):
        """Those of the cluster's own processes for which `wanted` holds."""
        found = []
        for process in psutil.Process(int((self.folder / "pid").read_text())).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [process] if wanted(process) else []
        return found

    def freeze(self, wanted):
        """Until the next thaw."""
        processes = self.processes(wanted)
        assert processes
        self.frozen += processes
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()

    def thaw(self):
        while self.frozen:
            with contextlib.suppress(psutil.NoSuchProcess):
                self.frozen.pop().resume()

    def write_kubeconfig(self, path, token=None):
        """Its context has the present namespace."""
        config = yaml.safe_load(self.kubeconfig.read_text())
        config["contexts"][0]["context"]["namespace"] = self.namespace
        if token:
            config["users"][0]["user"]["token"] = token
        path.write_text(json.dumps(config))

    def open_namespace(self, lab):
        """Points the lab's kubectl at a new namespace."""
        self.namespace = f"lab-{uuid.uuid4().hex[:8]}"
        self.create("Namespace", self.namespace)
        self.wait_for(lambda: self.names("serviceaccounts"))
        self.write_kubeconfig(lab.folder.parent / "kubeconfig")
        lab.env.update(
            KUBECONFIG=str(lab.folder.parent / "kubeconfig"), PATH=f"{self.folder}/bin:{lab.env['PATH']}"
        )

    def settings(self, lab, spec=None, **keys):
        """The section of a spec, with `spec` as that of its pods."""
        variables = [{"name": name, "value": lab.env[name]} for name in ("LAB_TOKEN", "PATH")]
        pod = {"spec": {"containers": [{"env": variables}], **(spec or {})}}
        return {"image": IMAGE, "volumes": [*HOST_VOLUMES, {"host": str(lab.folder)}], "pod": pod, **keys}

    def reset(self):
        self.thaw()
        self.kubectl("delete", "jobs,pods", "--all", "--force", "--wait=false", stderr=subprocess.DEVNULL)

        def are_nodes_usable():
            tainted = [node["metadata"]["name"] for node in self.get("nodes") if node["spec"].get("taints")]
            return not (tainted and self.kubectl("uncordon", *tainted))

        self.wait_for(are_nodes_usable)
