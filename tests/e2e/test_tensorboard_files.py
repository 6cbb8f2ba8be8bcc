"""TensorBoard's event files, as a source and under `collect`."""

import shutil

import pytest
from lab import ROOT

KERAS_LOGS = ROOT / "tests" / "data" / "keras"


def exported(lab):
    lab.training({"matrix": {"every": [100, 150]}, "params": {}})
    lab.run()
    lab.onward("tensorboard", "spec.yaml", "--out", "logs")
    return sorted(lab.folder.glob("logs/**/*tfevents*"))


def test_a_folder_of_event_files_has_a_row_for_each_run(lab):
    exported(lab)
    losses = {row["params"]["every"]: row["metrics"]["loss"] for row in lab.json("results", "logs")}
    assert losses == pytest.approx({row["params"]["every"]: row["metrics"]["loss"] for row in lab.results()})


def test_a_half_written_tail_is_left_out_and_damage_is_named(lab):
    path = exported(lab)[0]
    whole = path.read_bytes()
    curve = [pytest.approx(row["loss"]) for row in lab.steps()]
    for length in range(len(whole) // 2, len(whole) // 2 + 50, 7):
        path.write_bytes(whole[:length])
        result = lab.onward("results", path, "--format", "json")
        assert "warning" not in result.stderr
        assert lab.json("results", path)[0]["metrics"]["loss"] in curve
    path.write_bytes(whole[:5000] + b"damage" + whole[5006:])
    assert "is damaged at byte 4" in lab.onward("results", path).stderr
    path.write_bytes(b"no events in here, only text")
    assert "no TensorBoard event file" in lab.onward("results", path, code=2).stderr


def test_the_splits_of_keras_stay_apart(lab):
    shutil.copytree(KERAS_LOGS, lab.folder / "logs")
    lab.spec(command="cp -r logs {{output_dir}}", collect={"file": "**/events.out.tfevents.*"})
    lab.run()
    history = [line.split(",") for line in (KERAS_LOGS / "history.csv").read_text().splitlines()[1:]]
    found = [row for row in lab.steps() if row.get("train/epoch_loss") is not None]
    assert [(row["step"], row["train/epoch_loss"], row["validation/epoch_loss"]) for row in found] == [
        pytest.approx(tuple(map(float, line))) for line in history
    ]
    [row] = lab.json("results", "logs")
    assert row["metrics"]["validation/epoch_loss"] == pytest.approx(float(history[-1][2]))


WRITER = """
    import sys, time
    import numpy
    from {module} import SummaryWriter
    rate = float(sys.argv[1])
    writer = SummaryWriter(sys.argv[2] + "/runs/today", flush_secs=1)
    for step in range(1, 9):
        writer.add_scalar("eval/loss", rate + 0.1 * step, step)
        writer.add_scalars("acc", dict(train=0.5, val=0.25), step)
        writer.add_histogram("weights", numpy.arange(9.0), step)
        writer.add_text("sample", "x" * 2_000_000, step)
        while step == 4 and rate > 1:
            time.sleep(0.1)
    writer.close()
"""


@pytest.mark.slow
@pytest.mark.parametrize("module", ["torch.utils.tensorboard", "tensorboardX"])
def test_a_real_writers_events_drive_asha(lab, torch, module):
    lab.write("train.py", WRITER.format(module=module))
    lab.spec(
        command="python train.py {{rate}} {{checkpoint_dir}}",
        matrix={"rate": [0, 2]},
        collect={"file": "**/events.out.tfevents.*", "format": "tensorboard", "in": "checkpoint_dir"},
        objective={"metric": "eval/loss", "goal": "min"},
        asha={"min_steps": 2},
        steps=8,
    )
    lab.run()
    lab.onward("clean", "spec.yaml")
    assert lab.statuses() == ["ok", "stopped"]
    metrics = [{name: value for name, value in row["metrics"].items() if "/" in name} for row in lab.results()]
    assert metrics[0] == {"eval/loss": 0.8, "acc/train": 0.5, "acc/val": 0.25}
    assert metrics[1]["eval/loss"] >= 2.2
