"""`backend: slurm` against a real Slurm: submitting, adopting and ending jobs."""

import json
import shutil
import signal
import sys

import pytest
from lab import GATED, ONWARD, SIGN, kill, wait_for
from stand_in_gpus import H100, uuid

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("on_slurm")]


def jobs_used(lab):
    return [record["job"] for record in lab.journal("worker_arrived")]


def spy_on(lab, command, before=""):
    """Notes each call of one of Slurm's commands."""
    script = f'#!/bin/sh\necho "$*" >> "$SPY/{command}.calls"\n{before}\nexec {shutil.which(command)} "$@"\n'
    lab.env.update(
        SPY=str(lab.folder), PATH=f"{lab.write(f'bin/{command}', script, True).parent}:{lab.env['PATH']}"
    )
    return lambda: lab.read(f"{command}.calls").splitlines()


def test_jobs_are_grouped_by_shape_and_take_trial_after_trial(lab, slurm):
    spy_on(lab, "sbatch", 'squeue -h -t PENDING,RUNNING | wc -l >> "$SPY/queued"')
    lab.spec(
        command="echo $SLURM_JOB_ID $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE",
        matrix={"i": list(range(10)), "cpus": [1, 2, 3]},
        resources={"cpus": "{{cpus}}", "memory": "100M"},
        slurm={"max_jobs": 2},
    )
    lab.run()
    seen = [output.split() for output in lab.outputs()]
    assert [words[1:] for words in seen] == [[str(cpus), "100"] for cpus in [1, 2, 3] * 10]
    assert len({words[0] for words in seen}) <= 6
    assert max(map(int, lab.read("queued").split())) <= 1
    assert lab.history("job") == [(seen[0][0],)]
    assert slurm.jobs() == []
    assert not list(lab.run_folder.glob("slurm/onward-*")) + list(lab.run_folder.glob("workers/*"))


def test_gpu_trials_get_slurms_devices(lab, gpus):
    gpus.install(H100, H100)
    lab.env["CUDA_VISIBLE_DEVICES"] = "7"
    command = "echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS; " + GATED
    lab.spec(command=command, matrix={"x": [1, 2, 3, 4]}, resources={"gpus": 1})
    coordinator = lab.start(launched=4)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert sorted(lab.outputs()) == ["n1 0 0\n", "n1 1 1\n", "n2 0 0\n", "n2 1 1\n"]
    for index, output in enumerate(lab.outputs()):
        trial = lab.show(index)
        assert (trial["host"], trial["accelerator_model"]) == (output.split()[0], H100)
        assert trial["history"][0]["resources"]["gpus"][0]["uuid"] == uuid(output.split()[1])


@pytest.mark.parametrize("folder", ['50%j "$(touch evil)" #1', "back\\slash %j\nline"])
def test_user_text_in_the_batch_script_stays_text(lab, slurm, folder):
    comment = 'it\'s "$(touch evil)" `x` \\ # all'
    lab.env.update(SBATCH_JOB_NAME="mine", SBATCH_PARTITION="nowhere", SQUEUE_PARTITION="short")
    settings = {
        "partition": "debug",
        "options": [f"--comment={comment}"],
        "setup": "export A='b c' # it's set",
    }
    lab.spec(command='echo "$A"; squeue -h -p debug -j $SLURM_JOB_ID -o %k', slurm=settings)
    (script,) = lab.plan("--dir", folder)["batch_scripts"]
    assert script in lab.onward("plan", "spec.yaml", "--dir", folder).stdout or "\n" in folder
    assert not (lab.folder / folder).exists()
    lab.run("--dir", folder)
    trial = lab.json("results", folder)[0]["trial"]
    assert lab.onward("logs", folder, trial).stdout == f"b c\n{comment}\n"
    job = slurm.submit("--hold", input=script)
    assert slurm.jobs("--jobs", job, fields="%k") == [comment]
    assert not list(lab.folder.rglob("evil"))


def test_status_says_why_jobs_wait_and_stop_leaves_none_but_other_peoples(lab, slurm):
    foreign = slurm.occupy("--nodelist=n2")
    lab.spec(command=GATED, matrix={"x": [1, 2]}, resources={"cpus": 4})
    coordinator = lab.start(launched=1)
    slurm.wait_for(lambda: [job["reason"] for job in lab.status()["jobs"]] == [None, "Resources"])
    running, waiting = lab.status()["jobs"]
    assert (running["state"], running["nodes"], waiting["state"]) == ("RUNNING", "n1", "PENDING")
    text = lab.onward("status", "spec.yaml").stdout
    assert f"job {waiting['job']} (1 node with 4 CPUs): pending, because of Resources" in text
    assert lab.waits() == {2: "a Slurm job of 1 node with 4 CPUs"}
    namesake = slurm.submit("--hold", f"--job-name={running['name']}", "--wrap=true")
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    assert slurm.jobs() == [foreign, namesake]


def test_stop_ends_the_jobs_of_a_dead_coordinator_but_not_from_a_copy_of_the_run(lab, slurm):
    foreign = slurm.occupy("--nodelist=n2")
    lab.spec(command=GATED, matrix={"x": [1, 2]}, resources={"cpus": 4})
    coordinator = lab.start(launched=1)
    slurm.wait_for(lambda: len(slurm.jobs()) == 3)
    kill(coordinator)
    shutil.copytree(lab.run_folder, lab.folder / "copy")
    lab.onward("stop", "copy")
    assert slurm.jobs(fields="%T") == ["RUNNING", "RUNNING", "PENDING"]
    lab.onward("stop", "spec.yaml")
    assert slurm.jobs() == [foreign]
    assert lab.history("status") == [("interrupted",)]


def test_stop_ends_the_jobs_of_a_run_that_was_moved(lab, slurm):
    slurm.occupy("--nodes=2")
    lab.spec(command="true")
    coordinator = lab.start()
    slurm.wait_for(lambda: len(slurm.jobs()) == 2)
    kill(coordinator)
    lab.run_folder.rename(lab.folder / "moved")
    lab.onward("stop", "moved")
    assert len(slurm.jobs()) == 1


def test_a_queued_job_keeps_its_binary_and_is_adopted(lab, slurm):
    foreign = slurm.occupy("--nodes=2")
    lab.spec(command=SIGN, matrix={"x": [1, 2]}, slurm={"max_jobs": 1})
    copy = shutil.copy(ONWARD, lab.folder / "old-onward")
    lab.prefix = ["sh", "-c", 'shift; exec "$0" "$@"', copy]
    coordinator = lab.start()
    lab.prefix = []
    slurm.wait_for(lambda: len(slurm.jobs()) == 2)
    queued = slurm.jobs()[1]
    kill(coordinator)
    copy.write_text("#!/bin/sh\nexit 1\n")
    slurm.ask("scancel", foreign)
    lab.run()
    assert jobs_used(lab) == [queued]


def test_an_adopted_job_runs_the_edited_command_but_not_under_edited_settings(lab):
    lab.spec(command=GATED, matrix={"x": [1]}, slurm={"max_jobs": 1})
    kill(lab.start(launched=1))
    lab.spec(command="echo new >> launches; " + GATED, matrix={"x": [2]}, slurm={"max_jobs": 1})
    lab.open_gate(1)
    kill(lab.start(launched=3))
    assert (lab.launches(), len(jobs_used(lab))) == (["1", "new", "2"], 1)
    lab.open_gate()
    lab.spec(command="echo $A >> launches", slurm={"max_jobs": 1, "setup": "export A=set"})
    lab.run()
    assert (lab.launches()[-1], len(jobs_used(lab))) == ("set", 2)


def test_a_coordinator_on_another_host_adopts_the_jobs(lab):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3]}, slurm={"max_jobs": 2})
    lab.prefix = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    kill(lab.start(launched=2))
    lab.prefix = []
    coordinator = lab.start()
    wait_for(lambda: len(lab.journal("run_started")) == 2)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert (sorted(lab.launches()), len(jobs_used(lab))) == (["1", "2", "3"], 2)


def test_jobs_end_when_idle(lab, slurm):
    lab.spec(command=GATED, matrix={"x": [1, 2]}, slurm={"idle": "3s"})
    coordinator = lab.start(launched=2)
    lab.open_gate(1)
    slurm.wait_for(lambda: len(slurm.jobs()) == 1)
    kill(coordinator)
    lab.open_gate(2)
    slurm.wait_for(lambda: not slurm.jobs())
    lab.run()
    assert sorted(lab.launches()) == ["1", "2"]


def test_one_query_serves_all_jobs_and_backs_off(lab, slurm):
    slurm.occupy("--nodes=2")
    calls = spy_on(lab, "squeue", 'date +%s.%N >> "$SPY/times"')
    lab.spec(command="true", matrix={"x": list(range(6))})
    lab.start()

    def has_slowed():
        times = list(map(float, lab.read("times").split()))
        return len(times) > 1 and times[-1] - times[-2] > 2.5

    wait_for(has_slowed)
    assert len(slurm.jobs()) == 7
    assert len(set(calls())) == 1
    assert len(calls()) < 25


def test_a_submission_that_times_out_and_runs_anyway_runs_nothing_twice(lab, slurm):
    submissions = spy_on(lab, "sbatch")
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]}, slurm={"max_jobs": 1})
    slurm.daemon("slurmctld").suspend()
    coordinator = lab.start()
    wait_for(lambda: "Socket timed out" in lab.read("background.log"))
    slurm.daemon("slurmctld").resume()
    assert coordinator.wait() == 0
    assert (lab.launches(), slurm.jobs()) == (["1", "2", "3"], [])
    assert len(jobs_used(lab)) == 1
    assert len(submissions()) <= 2


def test_a_job_is_found_although_sbatch_failed_and_its_coordinator_died(lab, slurm):
    submissions = spy_on(lab, "sbatch", f'{shutil.which("sbatch")} "$@"; touch "$SPY/sent"; sleep 1000')
    lab.spec(command=SIGN, matrix={"x": [1]})
    coordinator = lab.start()
    wait_for((lab.folder / "sent").exists)
    kill(coordinator)
    lab.run()
    assert (lab.launches(), len(submissions())) == (["1"], 1)


def test_trials_go_on_through_a_controller_outage(lab, slurm):
    lab.spec(command=GATED, matrix={"x": [1, 2, 3]}, slurm={"max_jobs": 1})
    coordinator = lab.start(launched=1)
    slurm.daemon("slurmctld").send_signal(signal.SIGTERM)
    wait_for(lambda: "Slurm does not answer" in lab.read("background.log"))
    assert [job["state"] for job in lab.status()["jobs"]] == ["UNKNOWN"]
    lab.open_gate(1)
    lab.open_gate(2)
    wait_for(lambda: len(lab.launches()) == 3)
    slurm.script("revive")
    lab.open_gate(3)
    assert coordinator.wait() == 0
    assert [row["attempts"] for row in lab.results()] == [1, 1, 1]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"slurm": {"partition": "nowhere"}}, "Invalid partition name specified"),
        ({"slurm": {"options": ["--no-such-option"]}}, "unrecognized option"),
        ({"resources": {"gpus": 3}}, "Requested node configuration is not available"),
        ({"slurm": {"partition": "short", "time": "1h"}}, "will never start job"),
        ({"slurm": {"time": "10m", "options": ["--deadline=now+5minutes"]}}, "reached its deadline"),
        ({"slurm": {"setup": "module load nothing"}}, "module: command not found"),
        ({"slurm": {"setup": "false"}}, "Did slurm.setup fail"),
    ],
    ids=lambda value: json.dumps(value)[:30],
)
def test_jobs_that_cannot_run_stop_the_run_with_the_cause_and_fail_no_trial(lab, slurm, keys, words):
    submissions = spy_on(lab, "sbatch")
    lab.spec(command=SIGN, matrix={"x": list(range(50))}, parallel=2, **keys)
    assert words in lab.run(code=3).stderr
    assert len(submissions()) <= 8
    assert (lab.statuses(), slurm.jobs()) == (["pending"] * 50, [])


def test_with_no_slurm_the_error_says_what_to_do(lab):
    lab.spec(command="/bin/true")
    lab.env["PATH"] = str(lab.folder)
    assert "sbatch: command not found. Run this on a login node" in lab.run(code=3).stderr
    lab.run("--backend", "local")


def test_pilots_start_trials_warm(lab, on_slurm):
    lab.write("forked.py", "import decimal, os; print(os.getppid())")
    lab.write("reused.py", "import onward, os\nfor trial in onward.trials(): print(os.getpid())")
    scenarios = {
        "forked": {"command": [sys.executable, "forked.py"], "preload": ["decimal"]},
        "reused": {"command": [sys.executable, "reused.py"], "reuse": True},
    }
    lab.spec(scenarios=scenarios, matrix={"x": [1, 2]}, parallel=1)
    lab.run()
    assert [(row["status"], row["started_warm"]) for row in lab.results()] == [("ok", True)] * 4
    assert len(set(lab.outputs())) == 2
