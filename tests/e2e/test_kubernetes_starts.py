"""Pods that a real Kubernetes does not start. Each case gives the cluster's words, fails no trial, and ends."""

import re
import shutil

import pytest
from lab import GATED, SIGN, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.kubernetes]


@pytest.fixture(autouse=True)
def section(lab, kubernetes):
    lab.base["kubernetes"]["start_timeout"] = 3
    return lab.base["kubernetes"]


def assert_refused(lab, kubernetes, *words):
    lab.spec(command=SIGN, matrix={"x": [1, 2]})
    stderr = lab.run(code=3).stderr
    assert all(word in stderr for word in words), stderr
    assert lab.statuses() == ["pending"] * 2 and lab.journal("ended") == []
    assert kubernetes.names() == []


def grant(lab, kubernetes, rules):
    kubernetes.create("ServiceAccount", "user")
    for resource, verbs in rules.items():
        kubernetes.kubectl("create", "role", resource, f"--resource={resource}", f"--verb={verbs}")
        account = f"--serviceaccount={kubernetes.namespace}:user"
        kubernetes.kubectl("create", "rolebinding", resource, f"--role={resource}", account)
    kubernetes.write_kubeconfig(
        lab.folder.parent / "kubeconfig", kubernetes.kubectl("create", "token", "user")
    )


def test_an_image_that_cannot_be_pulled(lab, kubernetes, section):
    # The registry is on the loopback of the cluster's own network, where nothing listens.
    section["image"] = "127.0.0.1:1/absent:1"
    assert_refused(lab, kubernetes, "failed to pull and unpack image", "absent:1")


def test_an_image_that_cannot_run_the_binary(lab, kubernetes, section):
    section["volumes"] = section["volumes"][-1:]
    assert_refused(lab, kubernetes, "no such file or directory", "needs glibc")


@pytest.mark.parametrize(
    ("volume", "words"),
    [
        ({"claim": "absent"}, 'persistentvolumeclaim "absent" not found'),
        ({"host": "/absent"}, "/absent is not a directory"),
    ],
    ids=["claim", "host"],
)
def test_a_missing_volume(lab, kubernetes, section, volume, words):
    section["volumes"].append(volume | {"path": "/more"})
    assert_refused(lab, kubernetes, words)


def test_a_volume_that_does_not_have_the_run_folder(lab, kubernetes, section):
    (lab.folder / "empty").mkdir()
    section["volumes"][-1] = {"host": str(lab.folder / "empty"), "path": str(lab.folder)}
    assert_refused(lab, kubernetes, "no such file or directory", "at the same path as here?")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"namespace": "absent"}, 'namespaces "absent" not found'),
        ({"context": "absent"}, "absent"),
        ({"pod": {"spec": {"nodeSelektor": {"a": "b"}}}}, 'unknown field "spec.template.spec.nodeSelektor"'),
        ({"pod": {"spec": {"serviceAccountName": "absent"}}}, 'serviceaccount "absent" not found'),
    ],
    ids=["namespace", "context", "field", "account"],
)
def test_a_name_that_the_cluster_does_not_know(lab, kubernetes, section, keys, words):
    section |= keys
    assert_refused(lab, kubernetes, words)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"jobs": "list,create"}, 'cannot list resource "pods"'),
        ({"jobs": "list", "pods": "list"}, 'cannot create resource "jobs"'),
    ],
    ids=["list", "create"],
)
def test_a_forbidden_call(lab, kubernetes, rules, words):
    grant(lab, kubernetes, rules)
    assert_refused(lab, kubernetes, words)


def test_jobs_that_may_not_be_deleted_are_named_and_a_later_stop_deletes_them(lab, kubernetes):
    grant(lab, kubernetes, {"jobs": "list,create", "pods": "list", "events": "list"})
    lab.spec(command="true")
    stderr = lab.run().stderr
    (job,) = kubernetes.names("jobs")
    assert f"may be left: {job}" in stderr and 'cannot delete resource "jobs"' in stderr
    kubernetes.write_kubeconfig(lab.folder.parent / "kubeconfig")
    lab.onward("stop", "spec.yaml")
    assert kubernetes.names() == []


@pytest.mark.parametrize("resource", ["pods", "count/jobs.batch"])
def test_a_quota_with_room_for_some_pods_is_used_and_one_with_none_ends_the_run(lab, kubernetes, resource):
    def set_quota(amount):
        kubernetes.kubectl("delete", "resourcequota", "--all")
        kubernetes.create("ResourceQuota", "lab", spec={"hard": {resource: amount}})
        kubernetes.wait_for(lambda: kubernetes.get("resourcequota")[0]["status"].get("used"))

    set_quota(0)
    assert_refused(lab, kubernetes, "exceeded quota: lab")
    set_quota(1)
    # The second trial cannot use the first one's pod.
    lab.spec(command=GATED, matrix={"x": [1, 2]}, resources={"memory": "{{x}}00M"})
    coordinator = lab.start("--set=kubernetes.start_timeout=20", launched=1)
    wait_for(lambda: "exceeded quota: lab" in lab.read("background.log"))
    lab.open_gate()
    assert coordinator.wait() == 0, lab.read("background.log")
    assert kubernetes.names() == []


def test_a_node_on_which_pods_keep_failing_is_excluded(lab, kubernetes, section):
    variable = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    check = {
        "name": "check",
        "image": section["image"],
        "env": [variable],
        "command": ["sh", "-c", "[ $NODE = node2 ] || ! echo no disk"],
    }
    prefers_bad = {
        "weight": 100,
        "preference": {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node1"]}]},
    }
    section["pod"]["spec"] |= {
        "initContainers": [check],
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [prefers_bad]}},
    }
    kubernetes.kubectl("cordon", "node1")
    # The second trial needs a pod of its own.
    lab.spec(command=GATED, matrix={"x": [1, 2]}, resources={"memory": "{{x}}00M"}, parallel=1)
    coordinator = lab.start(launched=1)
    kubernetes.kubectl("uncordon", "node1")
    lab.open_gate()
    assert coordinator.wait() == 0
    assert re.search(
        "node node1 is excluded.* of its init container check: no disk", lab.read("background.log")
    )
    assert [(row["attempts"], row["host"]) for row in lab.results()] == [(1, "node2")] * 2


def test_warnings_that_hold_nothing_up_do_not_end_a_slow_start(lab, section):
    slow = {"name": "fetch", "image": section["image"], "command": ["sleep", "8"]}
    section["pod"]["spec"] |= {"initContainers": [slow], "imagePullSecrets": [{"name": "absent"}]}
    lab.spec(command="true")
    assert "warning" not in lab.run().stderr


def test_a_job_that_no_node_can_take_blocks_no_other_and_goes_with_a_deleted_run(lab, kubernetes):
    scenarios = {size: {"resources": {"nodes": 2, "memory": size}} for size in ("900T", "100M", "800T")}
    lab.spec(command=SIGN, params={"x": 1}, scenarios=scenarios)
    coordinator = lab.start(launched=2)
    kubernetes.wait_for(lambda: len(kubernetes.names("jobs")) == 2 and lab.statuses()[1] == "ok")
    shutil.move(lab.run_folder, lab.folder / "trash")
    assert coordinator.wait() == 3
    kubernetes.wait_for(lambda: not kubernetes.names())
