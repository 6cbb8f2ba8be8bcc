"""What a real Slurm does to running trials: time limits, preemption, lost nodes and memory kills."""

import sys
import time

import pytest
from lab import GATED, SIGN, is_alive, kill, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("on_slurm")]


def held_job(lab):
    wait_for((lab.folder / "held").exists)
    wait_for(lambda: lab.journal("saved"))
    return lab.journal("worker_arrived")[-1]


def test_a_trial_longer_than_slurms_own_limit_finishes_across_jobs(lab):
    lab.training({"slurm": {"partition": "short"}}, hold_at=[130])
    lab.run()
    first, second = lab.show()["history"]
    assert (first["status"], first["cause"], first["end_step"]) == ("interrupted", "time_limit", 130)
    assert first["evidence"] == f"Slurm job {first['job']} neared its time limit"
    assert (second["status"], second["start_step"]) == ("ok", 130)
    assert first["job"] != second["job"]
    assert first["job"] in lab.onward("show", "spec.yaml", lab.trial()).stdout


def test_a_job_starts_nothing_that_it_cannot_finish(lab):
    lab.spec(command="sleep 6", matrix={"x": [1, 2]}, slurm={"time": "12s", "max_jobs": 1})
    lab.run()
    assert [row["attempts"] for row in lab.results()] == [1, 1]
    assert lab.history("job", index=0) != lab.history("job", index=1)


def test_a_trial_that_is_cut_short_gets_a_whole_job_and_then_a_clear_error(lab):
    lab.open_gate(1)
    lab.spec(command=GATED, matrix={"x": [1, 2]}, slurm={"time": "8s", "max_jobs": 1})
    assert "can never fit in the time limit" in lab.run(code=1).stderr
    assert lab.statuses() == ["ok", "failed"]
    assert lab.history("cause", index=1)[:2] == [("time_limit",)] * 2


@pytest.mark.parametrize("how", ["scancel", "requeue", "preempt"])
def test_a_job_that_slurm_ends_is_an_interruption(lab, slurm, how):
    lab.training(hold_at=[130])
    coordinator = lab.start()
    job = held_job(lab)
    if how == "preempt":
        slurm.occupy("--partition=urgent", f"--nodelist={job['node']}")
    else:
        slurm.ask(*{"scancel": ["scancel"], "requeue": ["scontrol", "requeue"]}[how], job["job"])
    assert coordinator.wait() == 0
    first, second = lab.show()["history"]
    told = {"scancel": "cancelled", "requeue": "requeued", "preempt": "preempted"}[how]
    assert (first["status"], first["evidence"]) == ("interrupted", f"Slurm job {job['job']} was {told}")
    assert (second["status"], second["start_step"] >= 100) == ("ok", True)
    assert job["job"] not in slurm.jobs()


SAVES_ON_SIGTERM = """
    echo $ONWARD_START_STEP >> launches
    [ -z "$ONWARD_RESUME_FROM" ] || exit 0
    trap 'sleep 0.7; touch "$ONWARD_CHECKPOINT_DIR/c"; echo "{\\"step\\": 5, \\"checkpoint\\": \\"c\\"}" >> "$ONWARD_METRICS"; exit' TERM
    touch held
    while :; do sleep 0.05; done
    """


@pytest.mark.parametrize("command", [["scancel"], ["scontrol", "requeue"]], ids="".join)
def test_a_trial_that_saves_on_sigterm_gets_it_and_the_time_that_slurm_allows(lab, slurm, command):
    slurm.reconfigure(KillWait=30)
    lab.write("train.sh", SAVES_ON_SIGTERM)
    lab.spec(command="bash train.sh", steps=10)
    coordinator = lab.start()
    wait_for((lab.folder / "held").exists)
    slurm.ask(*command, *slurm.jobs())
    assert coordinator.wait() == 0
    assert lab.launches() == ["0", "5"]


def test_the_time_for_which_a_job_is_suspended_does_not_count_against_it(lab, slurm):
    lab.spec(command=GATED, params={"x": 1}, slurm={"time": "10s"})
    coordinator = lab.start(launched=1)
    (job,) = slurm.jobs()
    slurm.ask("scontrol", "suspend", job)
    # The suspension is the subject.
    time.sleep(12)
    slurm.ask("scontrol", "resume", job)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.history("status") == [("ok",)]


def test_a_trial_that_exits_well_when_its_job_is_cancelled_is_not_done(lab, slurm):
    lab.spec(command="trap 'exit 0' TERM; " + GATED, params={"x": 1})
    coordinator = lab.start(launched=1)
    slurm.ask("scancel", *slurm.jobs())
    wait_for(lambda: len(lab.launches()) == 2)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.history("status") == [("interrupted",), ("ok",)]


def test_a_trial_on_a_node_that_is_set_down_has_one_outcome_and_shares_no_file(lab, slurm):
    command = 'echo $SLURM_JOB_ID; echo "{\\"job\\": $SLURM_JOB_ID}" >> "$ONWARD_METRICS"; ' + GATED
    lab.spec(command=command, params={"x": 1})
    coordinator = lab.start(launched=1)
    (job,) = wait_for(lambda: lab.journal("worker_arrived"))
    (zombie,) = [process for process in lab.processes() if process.pid == job["process"]["pid"]]
    # Frozen, so that it cannot hear that it should end, while its trial runs on.
    zombie.suspend()
    kill(slurm.daemon(job["node"]))
    slurm.ask("scontrol", "update", f"nodename={job['node']}", "state=down", "reason=test")
    wait_for(lambda: len(lab.launches()) == 2)
    lab.open_gate()
    assert coordinator.wait() == 0
    zombie.resume()
    wait_for(lambda: not is_alive(zombie))
    lab.run()
    first, second = lab.show()["history"]
    assert (first["status"], first["job"], second["status"]) == ("interrupted", job["job"], "ok")
    assert second["host"] != job["node"]
    assert lab.logs() == second["job"] + "\n"
    assert lab.results()[0]["metrics"]["job"] == int(second["job"])
    assert all(
        len(path.read_text().splitlines()) == 1 for path in lab.run_folder.glob("trials/*/*.metrics.jsonl")
    )


def test_a_pilot_that_is_killed_loses_only_its_attempt(lab):
    lab.training(hold_at=[130])
    coordinator = lab.start()
    job = held_job(lab)
    kill(*[process for process in lab.processes() if process.pid == job["process"]["pid"]])
    assert coordinator.wait() == 0
    assert lab.history("status", "start_step") == [("lost", 0), ("ok", 100)]
    assert f"Slurm job {job['job']}" in lab.history("evidence")[0][0]


def test_slurms_memory_kill_is_oom_with_no_limit_in_the_spec(lab):
    lab.spec(
        command=[sys.executable, "-S", "-c", "import time; x = b'x' * ({{mib}} << 20); time.sleep({{mib}})"],
        matrix={"mib": [400, 0]},
        slurm={"options": ["--mem=100M"], "max_jobs": 1},
    )
    lab.run()
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("oom", 2), ("ok", 1)]


def test_a_node_where_jobs_cannot_start_is_excluded(lab):
    setup = '[ "$SLURMD_NODENAME" != n1 ]'
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]}, slurm={"setup": setup, "max_jobs": 1})
    assert "node n1 is excluded" in lab.run().stderr
    assert [(row["host"], row["attempts"]) for row in lab.results()] == [("n2", 1)] * 3


def test_a_node_with_a_broken_gpu_is_excluded(lab):
    command = '[ $SLURMD_NODENAME != n1 ] || { echo "CUDA error: uncorrectable ECC error encountered" >&2; exit 1; }'
    lab.spec(command=command, matrix={"x": [1, 2, 3]}, resources={"gpus": 1}, slurm={"max_jobs": 1})
    assert "node n1 is excluded" in lab.run().stderr
    assert [(row["host"], row["attempts"]) for row in lab.results()] == [("n2", 2), ("n2", 1), ("n2", 1)]
