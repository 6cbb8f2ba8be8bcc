"""Jobs on a real Kubernetes: how they are made, adopted and removed. test_backends.py has what all back ends share."""

import json
import os
import shutil

import psutil
import pytest
import yaml
from kubernetes_cluster import HOST_VOLUMES, IMAGE
from lab import GATED, ONWARD, SIGN, kill, wait_for
from manual import block, blocks

pytestmark = [pytest.mark.slow, pytest.mark.kubernetes]


def use_least_rbac(lab, kubernetes):
    kubernetes.kubectl("create", "--filename=-", input=block("yaml", "kubernetes: Permissions"))
    kubernetes.write_kubeconfig(
        lab.folder.parent / "kubeconfig", kubernetes.kubectl("create", "token", "onward")
    )


def test_a_killed_coordinator_adopts_running_and_waiting_pods_and_a_stop_removes_only_its_own(
    lab, kubernetes
):
    use_least_rbac(lab, kubernetes)
    kubernetes.kubectl("create", "job", "onward-other", f"--image={IMAGE}")
    lab.env["HF_TOKEN"] = "secret-of-the-shell"
    # Each node has room for one pod.
    memory = psutil.virtual_memory().total * 3 // 5
    lab.spec(
        command="echo $HF_TOKEN $OMP_NUM_THREADS; " + GATED,
        matrix={"x": [1, 2, 3]},
        resources={"cpus": 0.1, "memory": memory},
    )
    coordinator = lab.start(launched=2)
    kubernetes.wait_for(lambda: "Insufficient memory" in lab.onward("status", "spec.yaml").stdout)
    jobs = lab.status()["jobs"]
    assert sorted((job["state"], job["nodes"] or "") for job in jobs) == [
        ("PENDING", ""),
        ("RUNNING", "node1"),
        ("RUNNING", "node2"),
    ]
    assert "secret-of-the-shell" not in json.dumps(kubernetes.get("jobs,pods"))
    assert lab.logs() == "1\n"
    before = kubernetes.names()
    kill(coordinator)

    # The user's context has moved on, but the run has recorded where its Jobs are.
    config = json.loads((lab.folder.parent / "kubeconfig").read_text())
    config["contexts"].append(
        {"name": "other", "context": config["contexts"][0]["context"] | {"namespace": "default"}}
    )
    (lab.folder.parent / "kubeconfig").write_text(json.dumps(config | {"current-context": "other"}))
    coordinator = lab.start()
    wait_for(lambda: "adopted 2" in lab.read("background.log"))
    assert [job["state"] for job in lab.status()["jobs"]] == [job["state"] for job in jobs]
    assert kubernetes.names() == before and len(lab.journal("worker_added")) == 3
    kill(coordinator)

    lab.onward("stop", "spec.yaml")
    assert [name[:12] for name in kubernetes.names()] == ["onward-other"] * 2
    assert lab.statuses() == ["pending"] * 3 and len(lab.launches()) == 2
    assert not (lab.run_folder / "kubernetes").exists()


def test_max_pods_holds_while_pods_are_replaced(lab, kubernetes):
    kubernetes.create("ResourceQuota", "pods", spec={"hard": {"pods": 2}})
    lab.base["kubernetes"]["max_pods"] = 2
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3, 4]}, resources={"memory": "{{x}}00M"})
    lab.run()
    events = [event["reason"] for event in kubernetes.get("events")]
    assert events.count("SuccessfulCreate") == 4
    live = peak = 0
    for segment in lab.segments():
        for record in map(json.loads, segment.read_text().splitlines()):
            live += {"worker_added": 1, "worker_gone": -1}.get(record["type"], 0)
            peak = max(peak, live)
    assert peak == 2
    lab.spec(command=SIGN, params={"x": 5}, resources={"nodes": 3})
    assert "needs 3 pods, which is more than kubernetes.max_pods" in lab.run(code=3).stderr


def test_a_run_folder_with_an_odd_name_and_a_copy_of_it_leave_the_pods_alone(lab, kubernetes):
    folder = "a,$(HOME) $$ b"
    lab.spec(command=GATED, params={"x": 1})
    coordinator = lab.start("--dir", folder, launched=1)
    shutil.copytree(lab.folder / folder, lab.folder / "copy")
    before = kubernetes.names()
    kill(coordinator)
    lab.onward("stop", "copy")
    assert kubernetes.names() == before
    lab.open_gate()
    lab.run("--dir", folder)
    assert lab.launches() == ["1"] and kubernetes.names() == []


def test_a_user_whom_the_image_does_not_know_has_a_name_and_a_home(lab, kubernetes):
    lab.prefix = ["sh", "-c", 'umask 0; exec "$@"', "-"]
    lab.folder.chmod(0o777)
    lab.base["kubernetes"] = kubernetes.settings(lab, {"securityContext": {"runAsUser": 4242}})
    lab.spec(command='id -u; echo $USER; touch "$HOME/cache" && head -c 100M /dev/zero > /dev/shm/batch')
    lab.run()
    assert lab.logs() == "4242\nonward\n"


def test_the_manuals_spec_is_accepted_on_a_claim_and_its_commands_work(lab, kubernetes):
    volume = {"accessModes": ["ReadWriteMany"], "storageClassName": kubernetes.namespace}
    size = {"storage": "1Gi"}
    kubernetes.create(
        "PersistentVolume",
        kubernetes.namespace,
        spec=volume | {"capacity": size, "hostPath": {"path": str(lab.folder)}},
    )
    kubernetes.create("PersistentVolumeClaim", "shared", spec=volume | {"resources": {"requests": size}})
    for example in blocks("yaml"):
        keys = next(yaml.safe_load_all(example.text))
        if "kubernetes" not in keys:
            continue
        keys["kubernetes"] |= {
            "namespace": kubernetes.namespace,
            "image": IMAGE,
            "volumes": [{"claim": "shared", "path": str(lab.folder)}],
        }
        lab.write("train.yaml", json.dumps({"command": "true", "backend": "kubernetes"} | keys))
        (manifest,) = lab.json("plan", "train.yaml")["manifests"]
        kubernetes.kubectl("create", "--dry-run=server", "--filename=-", input=manifest)

    keys = yaml.safe_load(block("yaml", "kubernetes: Set-up"))
    keys["kubernetes"] |= {"namespace": kubernetes.namespace, "image": IMAGE}
    keys["kubernetes"]["volumes"] = [
        *HOST_VOLUMES,
        keys["kubernetes"]["volumes"][0] | {"path": str(lab.folder)},
    ]
    lab.write(
        "train.yaml", json.dumps(keys | {"command": "sleep 1000", "resources": {"cpus": 0.1}, "grace": 0.1})
    )
    *start, stop = (line.split("#")[0].split()[1:] for line in block("sh", "kubernetes: Set-up").splitlines())
    for command in start:
        lab.onward(*command)
    kubernetes.wait_for(lambda: lab.json("status", "train.yaml")["counts"].get("running") == 3)
    lab.onward(*stop)
    assert kubernetes.names() == []


def test_the_manuals_job_runs_the_coordinator_through_its_own_eviction(lab, kubernetes):
    kubernetes.kubectl("create", "--filename=-", input=block("yaml", "kubernetes: Permissions"))
    lab.training(hold_at=[130])
    job = yaml.safe_load(block("yaml", "kubernetes: Running the coordinator in the cluster"))
    pod = job["spec"]["template"]["spec"]
    folders = [volume["host"] for volume in lab.base["kubernetes"]["volumes"]]
    pod["volumes"] = [{"name": f"v{i}", "hostPath": {"path": path}} for i, path in enumerate(folders)]
    variables = {
        "PATH": f"{os.path.dirname(ONWARD)}:{os.path.realpath(os.path.dirname(ONWARD) + '/kubernetes/bin')}",
        # This cluster has no kube-proxy to route the address of the API's service.
        "KUBERNETES_SERVICE_HOST": "10.243.0.1",
        "KUBERNETES_SERVICE_PORT": "6443",
    }
    pod["containers"][0] |= {
        "image": IMAGE,
        "workingDir": str(lab.folder),
        "command": [*pod["containers"][0]["command"][:-1], "spec.yaml"],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "volumeMounts": [{"name": f"v{i}", "mountPath": path} for i, path in enumerate(folders)],
    }
    kubernetes.kubectl("create", "--filename=-", input=json.dumps(job))
    wait_for((lab.folder / "held").exists)
    name = job["metadata"]["name"]
    kubernetes.kubectl("delete", "pod", kubernetes.pod_of(name), "--wait=false")
    kubernetes.kubectl("wait", "--for=condition=complete", f"job/{name}", "--timeout=150s")
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", 130)]
    assert kubernetes.names("jobs") == [name]


def test_results_from_another_image_are_pointed_out(lab, kubernetes):
    lab.spec(command="true", matrix={"x": [1, 2]})
    lab.run("--limit=1")
    other = f"docker.io/{IMAGE}"
    assert (
        f"1 trial ran in the image {IMAGE}, and not in {other}"
        in lab.run(f"--set=kubernetes.image={other}").stderr
    )
    assert [lab.history("image", index=index) for index in range(2)] == [[(IMAGE,)], [(other,)]]
    assert "come from different images" in lab.onward("summary", "spec.yaml").stderr


def test_a_missing_program_is_named_where_there_is_no_shell_either(lab, kubernetes):
    volumes = [{"host": path} for path in ("/lib", "/lib64", str(lab.folder))]
    lab.spec(command="python train.py", kubernetes={"image": IMAGE, "volumes": volumes})
    lab.run(code=1)
    assert lab.results()[0]["evidence"] == "python: command not found"
