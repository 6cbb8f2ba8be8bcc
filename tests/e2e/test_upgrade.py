"""The released binary starts a run and is killed. Today's takes its place, and adopts its live workers."""

import json
import shutil

import pytest
from lab import ONWARD, ROOT, SERVER, kill, wait_for
from sums import check_sums

pytestmark = pytest.mark.slow

RELEASED = ROOT / "build" / "released" / "onward"
STEPS = 8
# It adds x to a sum at each step, and saves at every second step. From the launch whose number is in the file
# `first-held` on, it first waits for its gate. With an x below 10, it does not end unless it is stopped.
TRAIN = """
    echo "$ONWARD_TRIAL $ONWARD_START_STEP" >>launches
    if [ "$(grep -nx "$ONWARD_TRIAL $ONWARD_START_STEP" launches | tail -n 1 | cut -d: -f1)" -ge "$(cat first-held)" ]; then
      echo "$ONWARD_TRIAL" >>held
      until [ -e "go-$ONWARD_TRIAL" ] || [ -e go ]; do sleep 0.02; done
    fi
    sum=$(cat "${ONWARD_RESUME_FROM:-/dev/null}")
    for step in $(seq $((ONWARD_START_STEP + 1)) "${ONWARD_STOP_STEP:-$ONWARD_TOTAL_STEPS}"); do
      sum=$((sum + $1))
      echo "{\\"step\\": $step, \\"sum\\": $sum}" >>"$ONWARD_METRICS"
      [ $((step % 2)) = 0 ] || continue
      echo $sum >"$ONWARD_CHECKPOINT_DIR/$step"
      echo "{\\"step\\": $step, \\"checkpoint\\": \\"$step\\"}" >>"$ONWARD_METRICS"
      until [ "$1" -ge 10 ] || [ -e "$ONWARD_STOP_FILE" ]; do sleep 0.02; done
      [ ! -e "$ONWARD_STOP_FILE" ] || break
    done
"""
OBJECTIVE = {"metric": "sum", "goal": "max"}


@pytest.fixture(autouse=True)
def released(lab):
    if not RELEASED.exists():
        pytest.skip(
            "scripts/test --all builds the released binary, in a clone that has the project's history"
        )
    install(lab, RELEASED)
    lab.write("train.sh", TRAIN)


def install(lab, binary):
    """Replaces the lab's binary as an installer does, so that its path stays and its processes live on."""
    shutil.copy(binary, lab.folder / "new")
    lab.binary = (lab.folder / "new").rename(lab.folder / "onward")


def start_and_hold(lab, first_held, count=2, **keys):
    """Returns the coordinator, and the `count` trials that wait at their gates."""
    lab.spec(command="sh train.sh {{x}}", steps=STEPS, **keys)
    lab.write("first-held", str(first_held))
    assert lab.onward("--version").stdout.startswith("onward 0.1.0")
    coordinator = lab.start()
    wait_for(lambda: len(lab.read("held").splitlines()) == count)
    return coordinator, lab.read("held").split()


def upgrade(lab, coordinator):
    kill(coordinator)
    install(lab, ONWARD)


def resume(lab, *flags):
    coordinator = lab.start(*flags)
    wait_for(lambda: len(lab.journal("run_started")) == 2 or coordinator.poll() is not None)
    return coordinator


def finish(lab, coordinator):
    lab.open_gate()
    assert coordinator.wait() == 0, lab.read("background.log")
    lab.onward("verify", "spec.yaml")
    check_sums(lab, "spec.yaml", STEPS)
    attempts = [status for index in range(len(lab.results())) for status in lab.attempts(index)]
    assert set(attempts) <= {"ok", "paused", "stopped"}
    assert len(lab.launches()) == len(attempts)
    wait_for(lambda: not lab.processes())


def test_a_matrix_keeps_what_ended_meanwhile_and_what_still_runs(lab):
    coordinator, (early, late) = start_and_hold(lab, 3, matrix={"x": list(range(10, 18))}, parallel=2)
    upgrade(lab, coordinator)
    lab.open_gate(early)
    wait_for(lambda: lab.statuses().count("ok") >= 3)
    coordinator = resume(lab)
    assert lab.json("show", "spec.yaml", late)["status"] == "running"
    finish(lab, coordinator)
    assert (lab.statuses(), len(lab.launches())) == (["ok"] * 8, 8)


def test_a_key_that_the_released_workers_do_not_know_takes_effect(lab):
    coordinator, _ = start_and_hold(lab, 1, matrix={"x": list(range(10, 16))}, parallel=2)
    upgrade(lab, coordinator)
    service = {"command": [*SERVER, "serve", "{{service_port}}", "a"]}
    lab.spec(**json.loads(lab.read("spec.yaml")), service=service)
    finish(lab, resume(lab, "--keep-results"))
    served = [bool(lab.show(index)["history"][0]["files"].get("service")) for index in range(6)]
    assert served == [False] * 2 + [True] * 4


def test_asha_stops_a_trial_under_a_released_worker(lab):
    keys = {"objective": OBJECTIVE, "asha": {"min_steps": 2, "factor": 2}, "parallel": 2}
    coordinator, _ = start_and_hold(lab, 3, matrix={"x": [50, 51, 90, 1, 99, 2]}, **keys)
    upgrade(lab, coordinator)
    finish(lab, resume(lab))
    assert lab.statuses()[3:] == ["stopped", "ok", "stopped"]
    assert len(lab.launches()) == 6


@pytest.mark.parametrize("sync", [False, True])
def test_a_population_goes_on_from_its_clones(lab, sync):
    pbt = {"interval": 2, "sync": sync, "mutate": {"x": {"int": [10, 1000]}}}
    keys = {"objective": OBJECTIVE, "pbt": pbt, "parallel": 2}
    coordinator, _ = start_and_hold(lab, 7, matrix={"x": [10, 50, 100, 500]}, **keys)
    upgrade(lab, coordinator)
    clones = len(lab.journal("exploited"))
    finish(lab, resume(lab))
    assert lab.statuses() == ["ok"] * 4
    assert 0 < clones < len(lab.journal("exploited"))


def test_a_search_keeps_its_points(lab):
    search = {"method": "tpe", "trials": 14, "space": {"x": {"int": [10, 1000]}}}
    coordinator, _ = start_and_hold(lab, 11, objective=OBJECTIVE, search=search, parallel=2)
    points = [(row["trial"], row["params"]) for row in lab.results()]
    upgrade(lab, coordinator)
    finish(lab, resume(lab))
    assert lab.statuses() == ["ok"] * 14
    assert [(row["trial"], row["params"]) for row in lab.results()][: len(points)] == points


def test_slurm_keeps_a_running_job_and_replaces_a_queued_one(lab, slurm, on_slurm):
    stranger = slurm.occupy("--nodes=1")
    keys = {"resources": {"cpus": 4}, "slurm": {"max_jobs": 2, "time": "10m"}}
    coordinator, _ = start_and_hold(lab, 2, count=1, matrix={"x": list(range(10, 16))}, **keys)
    (queued,) = slurm.wait_for(lambda: slurm.jobs("--states=PENDING"))
    (running,) = set(slurm.jobs()) - {stranger, queued}
    upgrade(lab, coordinator)
    coordinator = resume(lab)
    slurm.ask("scancel", stranger)
    wait_for(lambda: len(lab.read("held").splitlines()) == 2)
    assert set(slurm.jobs("--states=RUNNING")) & {running, queued} == {running}
    finish(lab, coordinator)
    assert (lab.statuses(), len(lab.launches())) == (["ok"] * 6, 6)
