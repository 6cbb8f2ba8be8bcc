"""Kills coordinators, workers and trials at random, and checks the run against what the trials wrote down."""

import sys

import pytest
from chaos import read_ledger, rounds_of_kills

# A trial adds up its steps. The lock shows any two launches of it that overlap, or a child that outlives one.
TRIAL = r"""
    exec 9> "locks/$ONWARD_TRIAL"
    note() { echo "$ONWARD_TRIAL $ONWARD_ATTEMPT $$ $*" >> ledger; }
    flock --nonblock 9; [ $? != 1 ] || note overlaps
    note begins $ONWARD_START_STEP
    [ $1 != 4 ] || setsid sleep 1000 &
    sum=0
    [ -z "$ONWARD_RESUME_FROM" ] || read -r sum < "$ONWARD_RESUME_FROM"
    for ((step = ONWARD_START_STEP + 1; step <= $1; step++)); do
      sleep 0.01
      ((sum += step))
      ((step % 2 == 0)) || continue
      echo $sum > "$ONWARD_CHECKPOINT_DIR/$step"
      echo "{\"step\": $step, \"sum\": $sum, \"checkpoint\": \"$step\"}" >> "$ONWARD_METRICS"
      note saves $step
    done
    echo "{\"pid\": $$}" >> "$ONWARD_METRICS"
    note ends
    """
# The same in Python, for `preload` and `reuse`. Without `reuse`, the loop runs once.
WARM_TRIAL = """
    import fcntl, json, os, subprocess, time
    import onward

    def note(*words):
        with open("ledger", "a") as ledger:
            attempt = os.environ["ONWARD_ATTEMPT"]
            ledger.write(" ".join(map(str, [trial.id, attempt, os.getpid(), *words])) + "\\n")

    for trial in onward.trials():
        with open(f"locks/{trial.id}", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                note("overlaps")
            first, length = int(os.environ["ONWARD_START_STEP"]), trial.params["length"]
            note("begins", first)
            if length == 4:
                subprocess.run("setsid sleep 1000 &", shell=True, pass_fds=[lock.fileno()])
            saved = os.environ.get("ONWARD_RESUME_FROM")
            total = int(open(saved).read()) if saved else 0
            for step in range(first + 1, length + 1):
                time.sleep(0.01)
                total += step
                if step % 2 == 0:
                    with open(f"{os.environ['ONWARD_CHECKPOINT_DIR']}/{step}", "w") as file:
                        file.write(str(total))
                    onward.report(step=step, sum=total, checkpoint=str(step))
                    note("saves", step)
            onward.report(pid=os.getpid())
            note("ends")
    """
STARTS = {
    "cold": {"command": "bash trial.sh {{length}}"},
    "preload": {"command": [sys.executable, "trial.py"], "preload": "auto"},
    "reuse": {"command": [sys.executable, "trial.py"], "reuse": True},
}
TRIALS = 60


def check_against_ledger(lab, kinds):
    ledger = read_ledger(lab)
    rows = lab.results()
    assert len(rows) == len(ledger) == TRIALS
    ends, saves = lab.journal("ended"), lab.journal("saved")
    for row in rows:
        written, steps = ledger[row["trial"]], row["params"]["length"]
        assert (row["status"], written["overlaps"]) == ("ok", [])
        assert row["metrics"].get("sum", 0) == steps * (steps + 1) // 2
        assert (row["attempts"], row["metrics"]["pid"]) == written["ends"][-1]
        statuses = {end["attempt"]: end["status"] for end in ends if end["trial"] == row["trial"]}
        assert [end["status"] for end in ends if end["trial"] == row["trial"]].count("ok") == 1
        launched = [attempt for attempt, *_ in written["begins"]]
        assert launched == sorted(set(launched))
        assert set(launched) <= set(statuses)
        assert len(launched) == 1 or kinds != ["coordinator"]
        for attempt, _, step in written["begins"]:
            # Only a worker's death may lose a checkpoint that was announced.
            announced = [saved_step for by, _, saved_step in written["saves"] if by < attempt]
            assert step >= max(announced, default=0) or "worker" in kinds
            saved = [save for save in saves if save["trial"] == row["trial"]]
            assert step == max([0] + [s["step"] for s in saved if int(s["path"].split(".")[1]) < attempt])


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("start", "mix"),
    [
        *[(start, "coordinator worker trial everything") for start in STARTS],
        *[(start, "coordinator trial") for start in STARTS],
        ("cold", "coordinator"),
        ("reuse", "coordinator"),
    ],
)
def test_nothing_is_lost_or_accepted_twice_and_no_process_is_left(lab, request, start, mix):
    kinds = mix.split()
    lab.write("trial.sh", TRIAL)
    lab.write("trial.py", WARM_TRIAL)
    matrix = {"i": list(range(TRIALS // 3)), "length": [0, 4, 12]}
    for _ in rounds_of_kills(lab, request, kinds, **STARTS[start], matrix=matrix):
        check_against_ledger(lab, kinds)
        assert any(row["started_warm"] for row in lab.results()) == (start != "cold")
