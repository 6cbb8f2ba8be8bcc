"""What sites and users set up around a real Slurm: grace times, limits, variables and rival options."""

import contextlib
import shutil

import psutil
import pytest
from lab import GATED, SIGN, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("on_slurm")]


def run_in_own_job(lab, slurm, *flags, before=""):
    script = f"--wrap={before} onward run spec.yaml --backend local; echo $? > code"
    return slurm.submit("--output=job.log", *flags, script, cwd=lab.folder, env=lab.env)


def preempt(slurm, *flags):
    return slurm.submit("--exclusive", "--output=/dev/null", "--partition=urgent", *flags, "--wrap=true")


def wrap(lab, command, script):
    """Puts a script before one of Slurm's commands, which it finds in $real."""
    path = lab.write(f"bin/{command}", f"#!/bin/sh\nreal={shutil.which(command)}\n{script}\n", True)
    lab.env.update(SPY=str(lab.folder), PATH=f"{path.parent}:{lab.env['PATH']}")


def test_a_job_over_the_node_limit_stays_queued_and_starts_once_it_may(lab, slurm):
    slurm.ask("scontrol", "update", "partitionname=short", "maxnodes=1")
    try:
        lab.spec(command="true", resources={"nodes": 2}, slurm={"partition": "short"})
        coordinator = lab.start()
        wait_for(lambda: "It stays queued" in lab.read("background.log"))
    finally:
        slurm.ask("scontrol", "update", "partitionname=short", "maxnodes=unlimited")
    assert "(2 nodes) is waiting: Partition" in lab.read("background.log")
    assert coordinator.wait() == 0


def test_the_limit_of_one_of_several_partitions_refuses_no_job(lab, slurm):
    foreign = slurm.occupy("--nodes=2")
    # Which partition's reason Slurm shows is a matter of chance.
    wrap(
        lab,
        "squeue",
        '$real "$@" | sed -E "/PENDING/s/[|](None|Resources|Priority)[|]/|PartitionTimeLimit|/"',
    )
    lab.spec(command="true", slurm={"partition": "short,debug", "time": "1h"})
    coordinator = lab.start()
    wait_for(lambda: "waiting: PartitionTimeLimit" in lab.read("background.log"))
    slurm.ask("scancel", foreign)
    assert coordinator.wait() == 0


def test_a_trial_saves_when_the_grace_time_of_a_preemption_begins(lab, slurm):
    lab.training({"slurm": {"partition": "graceful"}}, hold_at=[130])
    coordinator = lab.start()
    wait_for((lab.folder / "held").exists)
    (job,) = wait_for(lambda: lab.journal("worker_arrived"))
    preempt(slurm, f"--nodelist={job['node']}")
    assert coordinator.wait() == 0
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", 130)]
    assert lab.history("evidence")[0] == (f"Slurm job {job['job']} was preempted",)


def test_in_the_users_job_a_trial_saves_when_the_grace_time_begins(lab, slurm):
    lab.training(hold_at=[130])
    run_in_own_job(lab, slurm, "--partition=graceful", "--no-requeue")
    wait_for((lab.folder / "held").exists)
    preempt(slurm, "--nodes=2")
    wait_for(lambda: lab.read("code"))
    assert (lab.read("code"), lab.show()["checkpoints"][-1]["step"]) == ("75\n", 130)
    assert "is being preempted" in lab.read("job.log")


@pytest.mark.parametrize("rank", ["runs on", "exits 0"])
def test_a_sigterm_for_the_other_nodes_alone_is_an_interruption(lab, slurm, rank):
    handler = "trap 'touch go; exit 0' TERM; " if rank == "exits 0" else ""
    lab.spec(command=handler + GATED, params={"x": 1}, resources={"nodes": 2}, grace=1)
    coordinator = lab.start(launched=2)
    if rank == "runs on":
        # This signals the job's steps and not its script, as the start of a grace time does.
        slurm.ask("scancel", "--signal=TERM", *slurm.jobs())
    else:
        # Where Slurm tracks processes without cgroups, it signals the ranks too.
        (follower,) = lab.workers("follow")
        for process in [follower, *follower.children()]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
    wait_for(lambda: lab.journal("ended"))
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.history("status") == [("interrupted",), ("ok",)]


@pytest.mark.parametrize("gpus", ["--gpus-per-task=1", "--ntasks-per-gpu=1 --gpus=4"])
def test_in_the_users_job_other_nodes_get_all_their_cpus_and_gpus(lab, slurm, gpus):
    command = "echo $CUDA_VISIBLE_DEVICES $SLURM_CPUS_ON_NODE $SLURM_CPUS_PER_TASK"
    lab.spec(command=command, resources={"nodes": 2, "ranks": 4, "gpus": 1})
    tasks = [] if "ntasks" in gpus else ["--ntasks-per-node=2"]
    # srun reads this one in 22.05, as later versions read SLURM_CPUS_PER_TASK.
    run_in_own_job(
        lab, slurm, "--nodes=2", "--cpus-per-task=2", *tasks, *gpus.split(), before="SRUN_CPUS_PER_TASK=2"
    )
    wait_for(lambda: lab.read("code"))
    assert lab.read("code") == "0\n", lab.read("job.log")
    first, other = lab.logs(0, "--rank", 0), lab.logs(0, "--rank", 3)
    assert (first, first.split()[::2]) == (other, ["0,1", "2"])


def test_a_task_of_an_array_learns_its_limit_whatever_squeues_variables_say(lab, slurm):
    lab.env["SQUEUE_PARTITION"] = "short"
    # Slurm grants only whole minutes.
    wrap(lab, "squeue", '$real "$@" | sed -E "/^$OWN_JOB[|]/s/[|][0-9]+:[0-9]+[|]/|0:01|/"')
    lab.spec(command="sleep 1000")
    # The last task has the array's own id.
    wait = "[ $SLURM_JOB_ID = $SLURM_ARRAY_JOB_ID ] || exec sleep 1000; OWN_JOB=$SLURM_JOB_ID"
    run_in_own_job(lab, slurm, "--array=0-1", "--time=5", before=wait)
    wait_for(lambda: lab.read("code"))
    assert (lab.read("code"), "near its time limit" in lab.read("job.log")) == ("75\n", True)


def test_in_the_users_job_an_unknown_limit_is_told_and_memory_per_gpu_counts(lab, slurm):
    wrap(lab, "squeue", "echo no controller >&2; exit 1")
    lab.spec(command="true", matrix={"memory": ["150M", "250M"]}, resources={"memory": "{{memory}}"})
    # The job has more, so that only the variable can tell.
    before = "unset SLURM_MEM_PER_NODE; SLURM_MEM_PER_GPU=100"
    job = run_in_own_job(lab, slurm, "--gres=gpu:2", "--mem=1000M", before=before)
    wait_for(lambda: lab.read("code"))
    assert lab.statuses() == ["ok", "skipped"]
    assert f"warning: the time limit of Slurm job {job} is unknown" in lab.read("job.log")


def test_all_commands_get_the_cluster_and_the_job_gets_the_environment_and_the_users_options(lab):
    for command in ("sbatch", "squeue"):
        # This Slurm has no accounting, and so knows no cluster by name.
        note = f'echo "$*" | grep -qe --jobs || echo {command} $SLURM_CLUSTERS $SBATCH_CLUSTERS >> "$SPY/clusters"'
        wrap(lab, command, note + '\nunset SLURM_CLUSTERS; exec $real "$@"')
    lab.env.update(SBATCH_CLUSTERS="other", SBATCH_EXPORT="NONE", ACTIVATED="yes")
    lab.env["HIP_VISIBLE_DEVICES"] = "7"  # of the login node
    lab.spec(
        command="echo $ACTIVATED $SLURM_MEM_PER_CPU $SLURM_CPUS_ON_NODE $HIP_VISIBLE_DEVICES",
        resources={"cpus": 1, "gpus": 1, "memory": "100M"},
        slurm={"options": ["--mem-per-cpu=70M", "--cpus-per-gpu=2"]},
    )
    lab.run()
    assert lab.logs() == "yes 70 2\n"
    assert set(lab.read("clusters").splitlines()) == {"sbatch other", "squeue other"}
    lab.spec(command=SIGN, params={"x": 1}, slurm={"options": ["--export=NONE"]})
    assert lab.plan()["batch_scripts"][0].count("--export") == 1


def test_a_trial_with_no_ranks_does_not_look_as_if_srun_had_started_it(lab):
    command = "echo ${SLURM_NTASKS-none} ${SLURM_NPROCS-none} ${SLURM_NTASKS_PER_NODE-none}"
    lab.spec(command=command, scenarios={"plain": {}, "ranked": {"resources": {"ranks": 2}}})
    lab.run()
    assert lab.outputs() == ["none none none\n", "2 2 2\n"]
