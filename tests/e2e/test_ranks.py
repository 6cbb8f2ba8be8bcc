"""Gangs of ranks."""

import subprocess

import pytest
from lab import SIGN
from stand_in_gpus import H100

RESET = "echo 'RuntimeError: Connection reset by peer' >&2; exit 1"
OOM = "echo 'torch.OutOfMemoryError: CUDA out of memory.' >&2"


def gang(lab, *scripts, **keys):
    cases = " ".join(f"{rank}) {script};;" for rank, script in enumerate(scripts))
    lab.spec(
        command=f"case $RANK in {cases} esac", resources={"ranks": len(scripts)}, oom={"retries": 0}, **keys
    )


def test_each_rank_has_torchruns_variables_its_own_logs_and_its_own_metrics(lab):
    report = """echo "{\\"step\\": 1, \\"who\\": $RANK, \\"only_$RANK\\": 1}" >> "$ONWARD_METRICS" """
    lab.spec(
        command=f"echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $MASTER_ADDR $MASTER_PORT $ONWARD_PORT; {report}; [ $ONWARD_ATTEMPT = 2 ]",
        before=SIGN,
        params={"x": 1},
        resources={"ranks": 3},
        retries=1,
    )
    lab.run()
    seen = [lab.logs(0, "--rank", str(rank)).split() for rank in range(3)]
    assert [words[:5] for words in seen] == [
        [str(rank), "3", str(rank), "3", "127.0.0.1"] for rank in range(3)
    ]
    assert len({words[5] for words in seen}) == 1
    assert len({seen[0][5], seen[0][6], lab.logs(0, "--attempt", "1").split()[5]}) == 3
    assert lab.steps() == [{"step": 1, "attempt": 2, "who": 0, "only_0": 1, "only_1": 1, "only_2": 1}]
    assert len(lab.launches()) == 2
    assert "from 0 to 2" in lab.onward("logs", "spec.yaml", lab.trial(), "--rank", "3", code=2).stderr
    by_hand = subprocess.run(["bash", "-c", lab.show()["command"]], capture_output=True, text=True).stdout
    assert "0 3 0 3" in by_hand


@pytest.mark.parametrize(
    ("scripts", "status", "evidence"),
    [
        (
            (
                f"until [ -e failed ]; do sleep 0.01; done; {RESET}",
                f"{OOM}; touch failed; exit 1",
                "sleep 100",
            ),
            "oom",
            "rank 1: torch.Out",
        ),
        (
            (f"until [ -e failed ]; do sleep 0.01; done; {RESET}", f"{OOM}; touch failed; sleep 100"),
            "oom",
            "rank 1: torch.Out",
        ),
        (
            (f"until [ -e failed ]; do sleep 0.01; done; {RESET}", "touch failed; kill -9 $$"),
            "failed",
            "rank 1: killed by SIGKILL",
        ),
        (
            ("trap '' TERM; setsid sleep 100 & wait", "echo 'KeyError: 3' >&2; exit 7"),
            "failed",
            "rank 1: KeyError: 3",
        ),
        (("true", "sleep 0.1; exit 7"), "failed", "rank 1: exit code 7"),
        (
            ("sleep 100", """echo '{"status": "skipped", "reason": "no"}' >> "$ONWARD_METRICS"; exit 1"""),
            "skipped",
            "no",
        ),
    ],
)
def test_one_ranks_failure_ends_all_and_the_first_cause_names_the_outcome(lab, scripts, status, evidence):
    gang(lab, *scripts, grace="200ms")
    message = lab.run(code=int(status == "failed")).stderr
    (row,) = lab.results()
    assert (row["status"], row["evidence"][: len(evidence)], row["attempts"]) == (status, evidence, 1)
    assert status == "skipped" or "--rank 1 --stderr" in message
    assert lab.processes() == []


def test_ranks_may_change_between_attempts(lab):
    lab.training({"resources": {"ranks": 2}}, die_at=[150], pace=0.001)
    lab.run(code=1)
    trial = lab.trial()
    lab.training({"resources": {"ranks": 1}}, die_at=[150], pace=0.001)
    lab.run("--retry", "failed")
    assert (lab.trial(), lab.history("world_size", "start_step")) == (trial, [(2, 0), (1, 100)])


def test_resources_are_for_each_rank(lab, gpus):
    gpus.install(*[H100] * 4)
    lab.spec(
        command="echo $CUDA_VISIBLE_DEVICES", matrix={"n": [2, 3]}, resources={"gpus": 2, "ranks": "{{n}}"}
    )
    lab.run()
    assert lab.logs(0, "--rank", "1") == "0,1,2,3\n"
    assert lab.results()[1]["evidence"] == "needs 6 GPUs, but this machine offers 4"
