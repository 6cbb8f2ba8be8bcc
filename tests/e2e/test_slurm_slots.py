"""`slurm.slots`: one job of a real Slurm runs several trials side by side."""

import pytest
from lab import GATED, SIGN, WITH_SERVICE, is_alive, kill, wait_for

pytestmark = pytest.mark.slow

WHERE = "echo $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES; "


@pytest.fixture(autouse=True)
def no_job_is_left(on_slurm, slurm):
    yield
    assert slurm.jobs() == []


def jobs_used(lab):
    return {record["job"] for record in lab.journal("worker_arrived")}


def test_one_job_runs_four_trials_at_once_through_a_killed_coordinator(lab, slurm):
    resources = {"gpus": 0.5, "cpus": 1, "memory": "50M"}
    lab.spec(
        command=WHERE + GATED,
        matrix={"x": list(range(6))},
        resources=resources,
        slurm={"slots": 4, "max_jobs": 1},
    )
    (script,) = lab.plan()["batch_scripts"]
    assert all(option in script for option in ('--cpus-per-task="4"', '--mem="200M"', '--gres="gpu:2"'))
    kill(lab.start(launched=4))
    (job,) = lab.status()["jobs"]
    assert (job["resources"], slurm.jobs()) == ("1 node with 2 GPUs, 4 CPUs, 200 MiB, 4 slots", [job["job"]])
    lab.open_gate(1)
    coordinator = lab.start(launched=5)
    wait_for(lambda: lab.statuses() == ["running", "ok", "running", "running", "running", "pending"])
    lab.open_gate()
    assert coordinator.wait() == 0
    jobs, gpus = zip(*map(str.split, lab.outputs()), strict=True)
    assert (set(jobs), sorted(gpus[:4]), gpus[4]) == ({job["job"]}, ["0", "0", "1", "1"], gpus[1])
    assert sorted(lab.launches()) == list("012345")
    assert not list(lab.run_folder.glob("workers/*"))


def test_a_whole_node_is_filled_and_a_retry_after_out_of_memory_has_its_gpu_to_itself(lab):
    lab.write(
        "trial.sh",
        """
        mine=gpu$CUDA_VISIBLE_DEVICES
        touch $mine-$1
        echo $1 >> launches
        until [ -e go ]; do sleep 0.02; done
        ls $mine-*
        rm $mine-$1
        [ $1$ONWARD_ATTEMPT != 01 ] || { echo "CUDA out of memory. Tried to allocate 2 GiB" >&2; exit 1; }
        """,
    )
    lab.spec(
        command="sh trial.sh {{x}}",
        matrix={"x": list(range(12))},
        resources={"gpus": 0.5},
        slurm={"slots": "node", "max_jobs": 1},
    )
    coordinator = lab.start(launched=4)
    assert sorted(path.name[:4] for path in lab.folder.glob("gpu?-*")) == ["gpu0", "gpu0", "gpu1", "gpu1"]
    lab.open_gate()
    assert coordinator.wait() == 0
    assert (lab.history("status"), len(lab.logs().split())) == ([("oom",), ("ok",)], 1)
    assert [record["grant"].get("alone") for record in lab.journal("assigned") if record["attempt"] == 2] == [
        "on_device"
    ]
    assert len(jobs_used(lab)) == 1


def test_a_killed_slot_loses_only_its_own_trial_and_leaves_no_orphan(lab):
    lab.spec(command="sleep 1000 & " + GATED, matrix={"x": [1, 2]}, slurm={"slots": 2, "max_jobs": 1})
    coordinator = lab.start(launched=2)
    victim = max(lab.workers("slot"), key=lambda process: process.pid)
    orphans = victim.children(recursive=True)
    kill(victim)
    wait_for(lambda: not any(map(is_alive, orphans)))
    (ended,) = wait_for(lambda: lab.journal("ended"))
    assert ended["evidence"].endswith("was killed by SIGKILL")
    lab.open_gate()
    assert coordinator.wait() == 0
    assert sorted(lab.history("status", index=i) for i in (0, 1)) == [[("lost",), ("ok",)], [("ok",)]]


def test_a_requeue_interrupts_every_slot_and_stop_ends_the_next_job(lab, slurm):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3]}, slurm={"slots": 3})
    coordinator = lab.start(launched=3)
    (job,) = slurm.jobs()
    slurm.ask("scontrol", "requeue", job)
    wait_for(lambda: len(lab.launches()) == 6)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    for index in range(3):
        assert lab.history("status", "evidence", index=index)[0] == (
            "interrupted",
            f"Slurm job {job} was requeued",
        )
    assert len(jobs_used(lab)) == 2


def test_a_slot_waits_while_another_is_busy_and_an_idle_job_ends(lab, slurm):
    command = "[ {{x}} = 1 ] || sleep 1.5; " + GATED  # That is longer than `idle`, which is the subject.
    lab.open_gate(1)
    lab.spec(command=command, matrix={"x": [1, 2]}, slurm={"slots": 2, "idle": "1s"})
    kill(lab.start(launched=2))
    assert len(lab.workers("slot")) == 2
    lab.open_gate()
    slurm.wait_for(lambda: not slurm.jobs())
    assert lab.statuses() == ["ok", "ok"]


def test_services_take_turns_in_the_slots_of_one_job(lab):
    matrix = {"x": ["a", "b"], "model": ["small", "large", "third"]}
    lab.spec(**WITH_SERVICE, matrix=matrix, resources={"gpus": 1}, slurm={"slots": 2, "max_jobs": 1})
    lab.run()
    assert (sorted(lab.starts()), lab.statuses()) == (["large", "small", "third"], ["ok"] * 6)
    assert len(jobs_used(lab)) == 1


def test_a_job_asks_for_no_more_slots_than_parallel_and_for_none_on_several_nodes(lab):
    resources = {"gpus": 0.4, "nodes": "{{nodes}}"}
    lab.spec(command="true", matrix={"nodes": [1, 2]}, resources=resources, parallel=5, slurm={"slots": 100})
    shared, alone = lab.plan()["batch_scripts"]
    assert '--cpus-per-task="5"' in shared and '--gres="gpu:3"' in shared
    assert '--nodes="2"' in alone and '--gres="gpu:1"' in alone


def test_a_trial_that_no_whole_node_has_the_memory_for_is_not_run(lab):
    lab.spec(
        command=SIGN, matrix={"x": ["100M", "3G"]}, resources={"memory": "{{x}}"}, slurm={"slots": "node"}
    )
    assert "Memory specification can not be satisfied" in lab.run(code=3).stderr
    assert "3G" not in lab.launches() and lab.statuses()[1] == "pending"


def test_slots_that_no_node_can_hold_are_named_as_the_cause(lab):
    lab.spec(command="true", resources={"gpus": 2}, slurm={"slots": 2, "options": "--mem=100M"})
    stderr = lab.run(code=3).stderr
    assert "lower slurm.slots" in stderr and "must allow for all 2 slots" in stderr
