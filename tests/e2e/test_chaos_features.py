"""Random kills under searches, ASHA, PBT, services, ranks, revisions, Slurm and Kubernetes."""

import pytest
from chaos import STEPS, read_ledger, rounds_of_kills
from lab import SERVER
from sums import check_sums

pytestmark = [pytest.mark.slow, pytest.mark.timeout(7200)]

# It adds x to a sum at each step, and saves at every second step and when it is told to stop.
TRIAL = r"""
    [ "${RANK:-0}" = 0 ] || exec sleep 0.02
    cd "$LAB"
    exec 9> "locks/$ONWARD_TRIAL"
    note() { echo "$ONWARD_TRIAL $ONWARD_ATTEMPT $$ $*" >> ledger; }
    flock --nonblock 9; [ $? != 1 ] || note overlaps
    note begins $ONWARD_START_STEP
    [ -z "$ONWARD_SERVICE_PORT" ] || echo request > /dev/tcp/127.0.0.1/$ONWARD_SERVICE_PORT || exit
    sum=0
    [ -z "$ONWARD_RESUME_FROM" ] || read -r sum < "$ONWARD_RESUME_FROM"
    for ((step = ONWARD_START_STEP + 1; step <= ${ONWARD_STOP_STEP:-$ONWARD_TOTAL_STEPS}; step++)); do
      sleep 0.01
      ((sum += $1))
      echo "{\"step\": $step, \"sum\": $sum}" >> "$ONWARD_METRICS"
      [ -e "$ONWARD_STOP_FILE" ] && stops=yes || ((step % 2 == 0)) || continue
      echo $sum > "$ONWARD_CHECKPOINT_DIR/$step"
      echo "{\"step\": $step, \"checkpoint\": \"$step\"}" >> "$ONWARD_METRICS"
      note saves $step
      [ -z "$stops" ] || break
    done
    """
SPACE = {"x": {"int": [1, 100_000]}}
MATRIX = {"x": list(range(1, 13))}
PBT = {"interval": 2, "mutate": SPACE}
# Each feature's keys, and the number of its trials.
FEATURES = {
    "gp-and-confirm": (
        {"search": {"method": "gp", "trials": 14, "space": SPACE}, "confirm": {"top": 2, "repeat": 2}},
        18,
    ),
    "asha": (
        {"search": {"method": "tpe", "trials": 20, "space": SPACE}, "asha": {"min_steps": 2, "factor": 2}},
        20,
    ),
    "pbt-in-turns": ({"matrix": MATRIX, "pbt": PBT}, 12),
    "pbt-in-step": ({"matrix": MATRIX, "pbt": PBT | {"sync": True}}, 12),
    "pbt-with-a-slot-each": ({"matrix": {"x": [1, 2, 3, 4]}, "pbt": PBT, "parallel": 4}, 4),
    "service": ({"matrix": MATRIX, "service": {"command": [*SERVER, "serve", "{{service_port}}", "a"]}}, 12),
    "ranks": ({"matrix": MATRIX, "resources": {"ranks": 2, "memory": "200M"}}, 12),
    "revisions": (
        {
            "matrix": {"x": [1, 2]},
            "revisions": ["HEAD~1", "HEAD"],
            "repeat": {"min": 3, "max": 5, "precision": "5%"},
        },
        12,
    ),
}


def check_through_kills(lab, request, keys, trials, may_overlap=False):
    lab.env["LAB"] = str(lab.folder)
    usual = {
        "command": ["bash", str(lab.write("trial.sh", TRIAL)), "{{x}}"],
        "objective": {"metric": "sum", "goal": "max"},
    }
    for _ in rounds_of_kills(lab, request, ["coordinator", "worker", "trial", "everything"], **usual | keys):
        rows, ledger = lab.results(), read_ledger(lab)
        assert len(rows) == len(ledger) == trials
        assert {row["status"] for row in rows} == ({"ok", "stopped"} if "asha" in keys else {"ok"})
        check_sums(lab, "spec.yaml", STEPS)
        curves, ends = lab.json("metrics", "spec.yaml"), lab.journal("ended")
        for row in rows:
            written = ledger[row["trial"]]
            assert may_overlap or written["overlaps"] == []
            launched = [attempt for attempt, *_ in written["begins"]]
            assert len(launched) == len(set(launched)) and max(launched) <= row["attempts"]
            if row["status"] == "ok":
                assert [end["status"] for end in ends if end["trial"] == row["trial"]].count("ok") == 1
                steps = [point["step"] for point in curves if point["trial"] == row["trial"]]
                assert steps == list(range(1, STEPS + 1))


@pytest.mark.parametrize("feature", FEATURES)
def test_each_step_counts_once_and_every_run_ends(lab, request, feature):
    if feature == "revisions":
        lab.git("init")
        for version in "12":
            lab.commit(version=version, **{".gitignore": "*\n!version\n"})
    check_through_kills(lab, request, *FEATURES[feature])


def test_a_population_in_the_slots_of_slurm_jobs(lab, request, on_slurm):
    keys = {"matrix": MATRIX, "pbt": PBT, "slurm": {"slots": 2, "max_jobs": 2}}
    # Slurm ends what a killed job leaves, and a new job may start before it has.
    check_through_kills(lab, request, keys, 12, may_overlap=True)


@pytest.mark.kubernetes
def test_a_population_in_pods(lab, request, kubernetes):
    check_through_kills(lab, request, {"matrix": MATRIX, "pbt": PBT, "env": {"LAB": str(lab.folder)}}, 12)
    assert kubernetes.names() == []
