"""The binary runs unedited Trainer and Lightning scripts. test_callbacks.py has the finer cases.

Each launch spends many seconds on imports, so these tests make few.
"""

import math
import re
import shutil
from pathlib import Path

import psutil
import pytest
from lab import kill, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.heavy, pytest.mark.timeout(900)]

PATIENCE_S = 600
OBJECTIVES = {"huggingface": "eval_loss", "lightning": "val_loss"}
COMMANDS = {
    "huggingface": "train.py --learning_rate {{lr}} --logging_steps 1 --save_steps 7",
    "lightning": """train.py --lr {{lr}} --trainer '{"log_every_n_steps": 1}'""",
}
# The share of the rate that each script's schedule gives after a share of the steps.
SCHEDULES = {
    "huggingface": lambda done: 1 - done,
    "lightning": lambda done: (1 + math.cos(math.pi * done)) / 2,
}


@pytest.fixture(params=OBJECTIVES)
def framework(request, lab, torch):
    name = request.param
    shutil.copy(Path(__file__).with_name("stock") / f"with_{name}.py", lab.folder / "train.py")
    assert "onward" not in lab.read("train.py").lower()
    del lab.env["PYTHONPATH"]
    lab.base = {
        "command": f"python {COMMANDS[name]}",
        "trainer": name,
        "steps": 24,
        "objective": {"metric": OBJECTIVES[name], "goal": "min"},
        "retries": 1,
    }
    return name


def held(lab, coordinator, count=1):
    """Waits until that many processes have come to a step whose hold file exists, and returns the last."""
    wait_for(lambda: len(lab.read("held").split()) >= count or coordinator.poll() is not None, PATIENCE_S)
    assert coordinator.poll() is None, lab.read("background.log")
    return psutil.Process(int(lab.read("held").split()[count - 1]))


def run_through_kills(lab, step, saved_step):
    """Kills the first trial to finish `step`, and then the coordinator when a trial next does."""
    hold = lab.write(f"hold-{step}", "")
    coordinator = lab.start()
    trial = held(lab, coordinator)
    wait_for(lambda: any(saved["step"] == saved_step for saved in lab.journal("saved")))
    kill(trial)
    held(lab, coordinator, 2)
    kill(coordinator)
    hold.unlink()
    finish(lab, lab.start())


def finish(lab, coordinator):
    assert coordinator.wait(PATIENCE_S) == 0, lab.read("background.log")


def curve(lab, index, name):
    return {row["step"]: row[name] for row in lab.steps(index) if row.get(name) is not None}


def weights(lab, index=0):
    return re.findall(r"(?m)weights (\d+)$", lab.logs(index))


def test_tpe_with_asha_goes_through_kills(lab, framework):
    search = {"method": "tpe", "trials": 3, "space": {"lr": {"log_uniform": [1e-5, 3e-2]}}}
    lab.spec(search=search, asha={"min_steps": 5, "factor": 4}, parallel=1)
    run_through_kills(lab, step=10, saved_step=7)
    assert lab.history("status", "start_step", "warnings") == [("failed", 0, []), ("ok", 7, [])]
    assert list(curve(lab, 0, "loss")) == list(range(1, 25))
    scores = [curve(lab, index, OBJECTIVES[framework]) for index in range(3)]
    assert {5, 20, 24} <= scores[0].keys()
    for index, status in enumerate(lab.statuses()):
        assert status == "stopped" or scores[index][5] == min(score[5] for score in scores[: index + 1])
    assert set(lab.statuses()) == {"ok", "stopped"}
    best = lab.json("best", "spec.yaml")
    assert (best["checkpoint_step"], Path(best["checkpoint"]).is_dir()) == (24, True)
    assert {path.name for path in lab.folder.iterdir()} == {
        "train.py",
        "spec.yaml",
        "runs",
        "held",
        "background.log",
    }


def test_pbt_goes_through_kills_and_a_clone_trains_at_its_own_rate(lab, framework):
    pbt = {"interval": 12, "sync": True, "resample": 0, "mutate": {"lr": {"log_uniform": [1e-7, 0.1]}}}
    lab.spec(matrix={"lr": [1e-6, 5e-3]}, pbt=pbt, parallel=1)
    run_through_kills(lab, step=10, saved_step=7)
    assert lab.statuses() == ["ok", "ok"]
    rows = lab.results()
    ((index, donor),) = [
        (i, donor) for i in range(2) for (donor,) in lab.history("cloned_from", index=i) if donor
    ]
    assert donor == rows[1 - index]["trial"]
    rates = [row["params"]["lr"] for row in (rows[1 - index], rows[index])]
    assert rates[0] != rates[1]
    assert curve(lab, index, "learning_rate") == {
        step: pytest.approx(rates[step > 12] * SCHEDULES[framework]((step - 1) / 24)) for step in range(1, 25)
    }


def test_two_ranks_that_are_stopped_end_as_unbroken_ones_do(lab, framework):
    """The unbroken run starts its ranks as the framework's users do, and the other leaves that to Onward."""
    flags = {
        "huggingface": " --ddp_backend gloo",
        "lightning": """ --trainer '{"devices": 2, "log_every_n_steps": 1}'""",
    }
    launchers = {"huggingface": "torchrun --nproc-per-node 2 --master-port {{port}} ", "lightning": "python "}
    script = COMMANDS[framework] + flags[framework]
    lab.spec(command=launchers[framework] + script, params={"lr": 0.01})
    finish(lab, lab.start())
    expected = curve(lab, 0, "loss"), curve(lab, 0, OBJECTIVES[framework])[24], set(weights(lab))
    assert [row["step"] for row in lab.steps(0, "--all")] == list(range(1, 25))
    shutil.rmtree(lab.run_folder)

    lab.spec(command="python " + script, params={"lr": 0.01}, resources={"ranks": 2})
    hold = lab.write("hold-10", "")
    coordinator = lab.start()
    held(lab, coordinator, 2)
    coordinator.terminate()
    wait_for(lambda: list(lab.run_folder.glob("trials/*/*.stop")))
    hold.unlink()
    assert coordinator.wait() == 75
    finish(lab, lab.start())
    assert lab.history("status", "start_step", "world_size") == [("interrupted", 0, 2), ("ok", 11, 2)]
    assert (curve(lab, 0, "loss"), curve(lab, 0, OBJECTIVES[framework])[24], set(weights(lab))) == expected
