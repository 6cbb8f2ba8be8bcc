"""One trial across several nodes, and `onward run` inside the user's own job."""

import re
import sys

import pytest
from lab import GATED, ROOT, kill, wait_for
from manual import block

pytestmark = pytest.mark.slow

WHO = "echo $SLURMD_NODENAME $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $GROUP_RANK $SLURM_PROCID"
FOUR_RANKS = ["n1 0 4 0 2 0 0", "n1 1 4 1 2 0 1", "n2 2 4 0 2 1 2", "n2 3 4 1 2 1 3"]


@pytest.fixture(autouse=True)
def on_slurm(lab, slurm):
    lab.base = {"backend": "slurm", "resources": {"nodes": 2}, "grace": 1}


def lines_of_ranks(lab, ranks):
    return [lab.logs(0, "--rank", rank).splitlines() for rank in range(ranks)]


def test_each_rank_has_torchruns_variables_its_nodes_gpus_and_its_own_log(lab):
    lab.spec(
        command=WHO + "; echo $MASTER_ADDR:$MASTER_PORT; echo $CUDA_VISIBLE_DEVICES $OMP_NUM_THREADS"
        """; echo "{\\"r$RANK\\": 1}" >> "$ONWARD_METRICS" """,
        before="echo before >> launches",
        resources={"nodes": 2, "ranks": 4, "gpus": 1, "cpus": 2},
    )
    lab.run()
    who, masters, devices = zip(*lines_of_ranks(lab, 4), strict=True)
    assert list(who) == FOUR_RANKS
    assert len(set(masters)) == 1
    assert not masters[0].startswith("127.")
    assert set(devices) == {"0,1 2"}
    assert {"r0", "r1", "r2", "r3"} <= set(lab.results()[0]["metrics"])
    assert lab.launches() == ["before"]


@pytest.mark.parametrize("culprit", [0, 1])
def test_the_first_cause_on_any_node_names_the_outcome_and_ends_all_ranks(lab, culprit):
    lab.write(
        "rank.sh",
        f"""
        if [ $RANK = {culprit} ]; then
          until [ -e began-$ONWARD_ATTEMPT ]; do sleep 0.02; done
          echo "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB" >&2
          exit 7
        fi
        touch began-$ONWARD_ATTEMPT
        echo "RuntimeError: Connection reset by peer" >&2
        trap '' TERM
        exec sleep 1000
        """,
    )
    lab.spec(command="bash rank.sh")
    lab.run()
    row = lab.results()[0]
    assert (row["status"], row["attempts"], row["exit_code"]) == ("oom", 2, 7)
    assert row["evidence"].startswith(f"rank {culprit}: torch.OutOfMemoryError")
    assert lab.processes() == []


def test_the_trial_lasts_until_its_last_node_is_done(lab):
    lab.spec(command="[ $RANK = 0 ] || { " + GATED + "; exit 3; }", params={"x": 1})
    coordinator = lab.start(launched=1)
    assert lab.statuses() == ["running"]
    lab.open_gate()
    assert coordinator.wait() == 1
    assert lab.results()[0]["evidence"] == "rank 1: exit code 3"


def test_a_timeout_and_the_memory_limit_hold_on_other_nodes(lab):
    eat = f"{sys.executable} -S -c 'import time; x = b\"x\" * (400 << 20); time.sleep(1000)'"
    scenarios = {
        "hangs": {"command": "[ $RANK = 0 ] || sleep 1000", "timeout": 1},
        "eats": {"command": f"if [ $RANK = 1 ]; then {eat}; else sleep 1000; fi"},
    }
    lab.spec(scenarios=scenarios, resources={"nodes": 2, "memory": "100M"}, parallel=1)
    lab.run(code=1)
    assert lab.statuses() == ["timeout", "oom"]


def test_losing_another_node_is_an_interruption_and_gives_the_job_up(lab):
    lab.spec(command=GATED, params={"x": 1})
    coordinator = lab.start(launched=2)
    kill(*lab.workers("follow"))
    wait_for(lambda: len(lab.launches()) == 4)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.history("status") == [("interrupted",), ("ok",)]
    assert len(set(lab.history("job"))) == 2
    assert lab.journal("ended")[0]["node"] == "n2"


def test_with_no_cluster_it_is_skipped_with_the_reason(lab):
    lab.spec(command="true")
    lab.run("--backend", "local")
    assert lab.results()[0]["evidence"] == "needs 2 nodes, but this machine offers 1; use 'backend: slurm'"


@pytest.mark.heavy
def test_digits_trains_across_both_nodes_and_through_scancel(lab, slurm, torch):
    lab.copy_example("digits")
    lab.write("spec.yaml", lab.read("digits.yaml"))
    flags = ["--set", f"env.PYTHONPATH={ROOT / 'python'}"]
    lab.run(*flags, "--dir", "local")
    coordinator = lab.start(*flags, "--backend", "slurm", "--set", "resources.nodes=2")
    wait_for(lambda: lab.journal("saved"))
    assert slurm.jobs(fields="%N") == ["n[1-2]"]
    slurm.ask("scancel", *slurm.jobs())
    assert coordinator.wait() == 0
    assert lab.history("status", "world_size") == [("interrupted", 2), ("ok", 2)]
    assert (
        lab.results()[0]["metrics"]["weights_crc"]
        == lab.json("results", "local")[0]["metrics"]["weights_crc"]
    )


def in_own_job(lab, slurm, *flags):
    """Submits the manual's script."""
    script = block("sh", "slurm: Inside your own job")
    script = re.sub(r"#SBATCH --(gres|time|cpus-per-task|mem)=.*\n", "", script).replace(
        "train.yaml", "spec.yaml"
    )
    return slurm.submit("--output=job.log", *flags, input=script, cwd=lab.folder, env=lab.env)


def test_in_the_users_job_trials_share_what_it_was_given(lab, slurm):
    lab.base = {}
    lab.spec(
        command="echo $CUDA_VISIBLE_DEVICES",
        include=[
            {"gpus": 1, "cpus": 1, "memory": "50M"},
            {"gpus": 2, "cpus": 1, "memory": "50M"},
            {"gpus": 1, "cpus": 2, "memory": "50M"},
            {"gpus": 1, "cpus": 1, "memory": "400M"},
        ],
        resources={key: f"{{{{{key}}}}}" for key in ("gpus", "cpus", "memory")},
    )
    job = in_own_job(lab, slurm, "--gres=gpu:1", "--cpus-per-task=1", "--mem=300M")
    slurm.wait_for(lambda: not slurm.jobs())
    assert lab.statuses() == ["ok", "skipped", "skipped", "skipped"]
    assert (lab.logs(), lab.history("job", "host")) == ("0\n", [(job, "n1")])


def test_in_the_users_job_a_trial_can_take_its_nodes(lab, slurm):
    lab.base = {}
    lab.spec(command=WHO, resources={"nodes": 2, "ranks": 4})
    in_own_job(lab, slurm, "--nodes=2")
    slurm.wait_for(lambda: not slurm.jobs())
    assert [lines[0] for lines in lines_of_ranks(lab, 4)] == FOUR_RANKS


@pytest.mark.parametrize("how", ["warning", "requeue"])
def test_in_the_users_job_it_saves_exits_75_and_resumes_when_requeued(lab, slurm, how):
    lab.base = {}
    lab.training(hold_at=[130])
    job = in_own_job(lab, slurm)
    wait_for((lab.folder / "held").exists)
    slurm.ask(
        *{"warning": ["scancel", "--batch", "--signal=USR1"], "requeue": ["scontrol", "requeue"]}[how], job
    )
    slurm.wait_for(lambda: not slurm.jobs())
    assert [record.get("exit_code", 0) for record in lab.journal("run_ended")] == [75, 0]
    assert lab.history("status", "job") == [("interrupted", job), ("ok", job)]
    assert lab.history("start_step")[1][0] >= (130 if how == "warning" else 100)


def test_in_the_plainest_job_it_saves_before_the_time_limit(lab, slurm):
    lab.base = {}
    lab.training(hold_at=[130])
    slurm.submit("--time=1", "--wrap=onward run spec.yaml; echo $? > code", cwd=lab.folder, env=lab.env)
    slurm.wait_for(lambda: lab.read("code"))
    assert (lab.read("code"), lab.show()["checkpoints"][-1]["step"]) == ("75\n", 130)
