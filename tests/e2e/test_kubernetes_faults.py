"""What can befall a running pod on a real Kubernetes."""

import json
import sys

import pytest
from kubernetes_cluster import IMAGE
from lab import GATED, ROOT, kill, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.kubernetes]

# Memory in a file belongs to no process, and the trial makes the worker the kernel's first choice. The kernel thus
# kills the whole container, as it always does under cgroup v2.
KILL_CONTAINER = """
    import os
    open("/proc/1/oom_score_adj", "w").write("1000")
    os.dup2(os.memfd_create("x"), 1)
    os.execvp("cat", ["cat", "/dev/zero"])
    """


def drain(kubernetes, node):
    kubernetes.kubectl("drain", node, "--delete-emptydir-data", "--force", "--pod-selector=onward-run")


def preempt(kubernetes, job):
    """A pod of a higher priority needs the port that the pilot's pod holds."""
    kubernetes.create("PriorityClass", kubernetes.namespace, "scheduling.k8s.io/v1", value=1000)
    container = {
        "name": "c",
        "image": IMAGE,
        "command": ["true"],
        "ports": [{"containerPort": 80, "hostPort": 80}],
    }
    spec = {"priorityClassName": kubernetes.namespace, "restartPolicy": "Never", "containers": [container]}
    kubernetes.create("Pod", "urgent", spec=spec | {"nodeSelector": {"kubernetes.io/hostname": job["nodes"]}})


ENDINGS = {
    "was evicted": lambda kubernetes, job: drain(kubernetes, job["nodes"]),
    "was preempted": preempt,
    "was deleted": lambda kubernetes, job: kubernetes.kubectl("delete", "pod", kubernetes.pod_of(job["job"])),
    "its Job was suspended": lambda kubernetes, job: kubernetes.kubectl(
        "patch", "job", job["job"], '--patch={"spec": {"suspend": true}}'
    ),
}


@pytest.mark.parametrize("words", ENDINGS)
def test_a_pod_that_the_cluster_ends_is_an_interruption_and_its_trial_saves(lab, kubernetes, words):
    lab.base["kubernetes"]["pod"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    lab.training({"after": "true"}, hold_at=[130])
    coordinator = lab.start()
    wait_for((lab.folder / "held").exists)
    (job,) = lab.status()["jobs"]
    ENDINGS[words](kubernetes, job)
    assert coordinator.wait() == 0
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", 130)]
    assert lab.history("job", "host", "cause")[0] == (job["job"], job["nodes"], "scheduler")
    assert lab.history("note")[0] == (None,)
    # The pod waits only briefly for the cluster's account, but the coordinator prints any that it sees.
    assert words in lab.history("evidence")[0][0] + lab.read("background.log")
    assert kubernetes.names("jobs") == []


@pytest.mark.parametrize("flags", [[], ["--grace-period=30"]], ids=["in full", "cut short"])
def test_a_trial_with_a_handler_gets_sigterm_early_only_if_the_grace_period_is_cut_short(
    lab, kubernetes, flags
):
    lab.write(
        "train.sh",
        """
        [ $ONWARD_ATTEMPT = 1 ] || exit 0
        trap 'echo signalled >> launches; exit' TERM
        echo started >> launches
        until [ -e "$ONWARD_STOP_FILE" ]; do sleep 0.02; done
        until [ -e go ]; do sleep 0.02; done
        echo saved >> launches
        """,
    )
    lab.spec(command="exec sh train.sh", steps=10, checkpoints={"wait": "10m"})
    coordinator = lab.start(launched=1)
    kubernetes.kubectl("delete", "pods", "--all", "--wait=false", *flags)
    if not flags:
        # Another pod's whole life is much longer than a hurried worker waits.
        kubernetes.kubectl("run", "clock", f"--image={IMAGE}", "--restart=Never", "--", "sleep", "1")
        kubernetes.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/clock", "--timeout=90s")
        lab.open_gate()
    coordinator.wait()
    assert lab.launches() == ["started", "signalled" if flags else "saved"]


def test_a_lost_node_is_an_interruption_and_its_pod_is_removed(lab, kubernetes):
    lab.training(hold_at=[130])
    coordinator = lab.start()
    wait_for((lab.folder / "held").exists)
    node = lab.status()["jobs"][0]["nodes"]
    kubernetes.freeze(
        lambda process: node in process.cmdline() or process.environ().get("ONWARD_POD_NODE") == node
    )
    assert coordinator.wait() == 0
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", 100)]
    assert f"node {node} is lost" in lab.history("evidence")[0][0]
    assert kubernetes.names() == []


def test_oomkilled_is_oom_only_for_the_trial_that_caused_it(lab, kubernetes):
    lab.write("container.py", KILL_CONTAINER)
    lab.write("process.py", 'held = b"x" * (400 << 20)')
    command = f"if [ -e {{{{x}}}}.py ]; then {sys.executable} -S {{{{x}}}}.py; else {GATED}; fi"
    lab.spec(
        command=command,
        matrix={"x": ["container", "process", "innocent"]},
        resources={"memory": "100M"},
        oom={"retries": 0},
        parallel=1,
    )
    coordinator = lab.start(launched=1)
    kill(*lab.workers("pod"))
    lab.open_gate()
    assert coordinator.wait() == 0
    assert [lab.attempts(index) for index in range(3)] == [["oom"], ["oom"], ["lost", "ok"]]
    assert "OOMKilled" in lab.results()[0]["evidence"]
    assert "exit code 137" in lab.history("evidence", index=2)[0][0]


def test_what_a_trial_leaves_in_shared_memory_does_not_count_against_the_next(lab, kubernetes):
    command = "head -c 60M /dev/zero > /dev/shm/$ONWARD_TRIAL"
    lab.spec(command=command, repeat=2, resources={"memory": "100M"}, retries=0, parallel=1)
    lab.run()
    assert [lab.attempts(index) for index in range(2)] == [["ok"], ["ok"]]


def test_a_trial_that_can_never_fit_in_its_pods_deadline_fails_with_the_clusters_words(lab, kubernetes):
    lab.spec(command="sleep 1000", kubernetes=kubernetes.settings(lab, {"activeDeadlineSeconds": 15}))
    lab.run(code=1)
    (row,) = lab.results()
    assert row["attempts"] <= 3 and "DeadlineExceeded: Pod was active on the node longer" in row["evidence"]


def test_trials_go_on_while_the_api_server_is_down(lab, kubernetes):
    lab.spec(
        command=GATED,
        matrix={"x": [1, 2, 3]},
        parallel=1,
        kubernetes=kubernetes.settings(lab, start_timeout=1),
    )
    real = kubernetes.folder / "bin" / "kubectl"
    # Inside the cluster's own network, nothing listens on this port.
    lab.write(
        "bin/kubectl",
        f'#!/bin/sh\n[ -e down ] && set -- "$@" --server=https://127.0.0.1:1\nexec {real} "$@"',
        executable=True,
    )
    lab.env["PATH"] = f"{lab.folder}/bin:{lab.env['PATH']}"
    coordinator = lab.start(launched=1)
    lab.write("down", "")
    wait_for(lambda: "Kubernetes does not answer" in lab.read("background.log"))
    assert lab.status()["jobs"][0]["state"] == "UNKNOWN"
    kubernetes.freeze(lambda process: process.name() == "kube-apiserver")
    (lab.folder / "down").unlink()
    lab.open_gate()
    wait_for(lambda: lab.statuses() == ["ok"] * 3)
    kubernetes.thaw()
    assert coordinator.wait() == 0
    assert len(lab.launches()) == 3 and kubernetes.names() == []


def test_ranks_on_two_nodes_find_each_other_trial_after_trial(lab, kubernetes):
    lab.write(
        "rank.py",
        """
        import os, socket, time
        address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        if os.environ["RANK"] == "0":
            server = socket.create_server(address)
            print(*sorted(server.accept()[0].recv(99).decode() for _ in range(3)))
        while os.environ["RANK"] != "0":
            try:
                socket.create_connection(address).send("{RANK}/{LOCAL_RANK}/{GROUP_RANK}".format(**os.environ).encode())
                break
            except OSError:
                time.sleep(0.02)
        """,
    )
    command = f"echo $ONWARD_POD_NODE >> launches; {sys.executable} -S rank.py"
    lab.spec(command=command, repeat=3, resources={"nodes": 2, "ranks": 4}, parallel=1)
    lab.run()
    assert lab.outputs() == ["1/1/0 2/0/1 3/1/1\n"] * 3
    assert sorted(lab.launches()) == ["node1"] * 6 + ["node2"] * 6
    assert len(lab.journal("worker_added")) == 1 and kubernetes.names() == []

    kubernetes.kubectl("cordon", "node2")
    lab.run("--set", "repeat=4")
    assert lab.history("note", index=3) == [("its 2 pods ran on only 1 node",)]


def test_the_end_of_a_second_pod_names_the_outcome(lab, kubernetes):
    lab.write("container.py", KILL_CONTAINER)
    scenarios = {
        "eats": {"command": f"if [ $RANK = 1 ]; then {sys.executable} -S container.py; else sleep 1000; fi"},
        "waits": {"command": GATED, "params": {"x": 1}},
    }
    lab.spec(
        scenarios=scenarios, resources={"nodes": 2, "memory": "100M"}, oom={"retries": 0}, parallel=1, grace=1
    )
    coordinator = lab.start(launched=2)
    (job,) = [job for job in lab.status()["jobs"] if job["state"] == "RUNNING"]
    kubernetes.kubectl("delete", "pod", kubernetes.pod_of(job["job"], 1), "--wait=false")
    wait_for(lambda: len(lab.launches()) == 4)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert [lab.attempts(index) for index in range(2)] == [["oom"], ["interrupted", "ok"]]
    assert "OOMKilled" in lab.results()[0]["evidence"] and kubernetes.names() == []


@pytest.mark.timeout(900)
def test_the_pbt_example_finishes_through_a_drain_a_deleted_pod_and_a_killed_coordinator(
    lab, kubernetes, torch
):
    lab.copy_example("digits")
    lab.write("spec.yaml", lab.read("pbt.yaml"))
    section = json.dumps(kubernetes.settings(lab))
    keys = [
        f"env.PYTHONPATH={ROOT / 'python'}",
        "backend=kubernetes",
        f"kubernetes={section}",
        "resources.nodes=2",
    ]
    flags = [f"--set={key}" for key in keys]

    def next_running_job():
        """Waits until another attempt has started."""
        started = len(lab.journal("started"))
        kubernetes.wait_for(lambda: len(lab.journal("started")) > started)
        return next(job for job in lab.status()["jobs"] if job["state"] == "RUNNING")

    coordinator = lab.start(*flags)
    wait_for(lambda: lab.journal("saved"))
    drain(kubernetes, next_running_job()["nodes"].split(",")[-1])
    kubernetes.kubectl("delete", "pod", kubernetes.pod_of(next_running_job()["job"]))
    job = next_running_job()
    kill(coordinator)
    assert lab.start(*flags).wait() == 0
    assert lab.statuses() == ["ok"] * 4
    assert [lab.steps(index)[-1]["step"] for index in range(4)] == [600] * 4
    history = [
        attempt for index in range(4) for attempt in lab.history("status", "job", "cloned_from", index=index)
    ]
    assert [status for status, _, _ in history if status not in ("ok", "paused")] == ["interrupted"] * 2
    assert any(donor for _, _, donor in history)
    assert lab.journal("worker_added")[-1]["pilot"]["token"] == job["job"]
    assert kubernetes.names() == []
