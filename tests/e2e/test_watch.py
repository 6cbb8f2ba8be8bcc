"""`checkpoints.watch` with the ways in which frameworks save by default."""

import sys

import pytest
from lab import kill, wait_for

# It saves as its first argument says at steps 10 and 20, begins a third checkpoint, and waits to be killed.
SAVER = r"""
    import io, os, pickle, sys, time, zipfile
    how, out = sys.argv[1:3]
    if sys.argv[3:]:
        sys.exit(print("resumed from", open(sys.argv[3], "rb").read().count(b"twenty")))

    def content(step):
        if how == "plain":
            return b"twenty" if step == 20 else b"other"
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            state = {"epoch": 1, "global_step": step, "name": "twenty" if step == 20 else "other"}
            archive.writestr("archive/data.pkl", pickle.dumps(state, 2))
        return buffer.getvalue()

    def path(step):
        name = "last.ckpt" if how == "last" else f"epoch=1-step={step}.ckpt"
        return f"{out}/lightning_logs/version_0/checkpoints/{name}"

    def wait_for(name):
        while not os.path.exists(name):
            time.sleep(0.02)

    os.makedirs(os.path.dirname(path(0)))
    open(path(10), "wb").write(content(10))
    time.sleep(1)
    open(path(20), "wb").write(content(20))
    if how != "last":
        os.remove(path(10))
    wait_for("go")
    open(path(30), "wb").write(content(30)[:-3])
    open("pid", "w").write(str(os.getpid()))
    wait_for("never")
"""


def start_saver(lab, how):
    lab.write("save.py", SAVER)
    command = [sys.executable, "save.py", how, "{{checkpoint_dir}}"]
    lab.spec(command=command, checkpoints={"watch": "**/*.ckpt"}, resume_args=["{{resume_from}}"], retries=1)
    coordinator = lab.start()
    wait_for(lambda: any(saved["step"] == 20 for saved in lab.journal("saved")))
    return coordinator


@pytest.mark.parametrize("how", ["plain", "archive", "last"])
def test_a_script_that_keeps_one_checkpoint_resumes_from_the_last_whole_one(lab, how):
    coordinator = start_saver(lab, how)
    lab.open_gate()
    wait_for(lambda: lab.read("pid"))
    kill(*[process for process in lab.processes() if process.pid == int(lab.read("pid"))])
    assert coordinator.wait() == 0
    assert lab.show()["history"][-1]["start_step"] == 20
    assert lab.outputs()[0].strip() == "resumed from 1"


def test_status_and_show_promise_no_checkpoint_that_is_gone(lab):
    start_saver(lab, "archive")
    lab.onward("stop", "spec.yaml", "--force")
    assert "from a checkpoint" in lab.onward("status", "spec.yaml").stdout
    assert [saved["step"] for saved in lab.show()["checkpoints"]] == [20]
    next(lab.run_folder.glob("**/*step=20.ckpt")).unlink()
    assert "from a checkpoint" not in lab.onward("status", "spec.yaml").stdout
    assert lab.show()["checkpoints"] == []


def test_a_checkpoint_is_sealed_only_once_every_rank_has_written(lab):
    command = """
        d={{checkpoint_dir}}/checkpoint-5; mkdir "$d"; echo 0 > "$d/rng_state_0.pth"; echo '{}' > "$d/trainer_state.json"
        sleep 1.5; for i in 1 2 3; do echo $i >> "$d/rng_state_1.pth"; sleep 0.1; done
        until [ -e go ]; do sleep 0.02; done
    """
    lab.spec(command=command, checkpoints={"watch": "checkpoint-*", "complete_when": "trainer_state.json"})
    lab.start()
    wait_for(lambda: lab.journal("saved"))
    sizes = {file["name"]: file["bytes"] for file in lab.journal("saved")[0]["files"]}
    assert sizes == {"rng_state_0.pth": 2, "rng_state_1.pth": 6, "trainer_state.json": 3}


LIGHTNING_SCRIPT = """
    import sys
    import lightning, torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            return self.weight.square().sum()

        def validation_step(self, batch):
            self.log("val_loss", self.weight.square().sum())

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01)

    only_last = lightning.pytorch.callbacks.ModelCheckpoint(save_last=True, filename="model")
    trainer = lightning.Trainer(
        default_root_dir=sys.argv[1], max_steps=int(sys.argv[2]), callbacks=[only_last] * (sys.argv[3] == "last")
    )
    loader = torch.utils.data.DataLoader(torch.zeros(150))
    trainer.fit(Model(), loader, loader, ckpt_path=sys.argv[4] or None)
"""


@pytest.mark.slow
@pytest.mark.parametrize("how", ["default", "last"])
def test_real_lightning_resumes_and_is_scored_with_its_own_files(lab, torch, how):
    lab.write("train.py", LIGHTNING_SCRIPT)
    lab.spec(
        command=["python", "train.py", "{{checkpoint_dir}}", "{{steps}}", how, "{{resume_from}}"],
        steps=300,
        preload="auto",
        checkpoints={"watch": "**/*.ckpt"},
        collect={"file": "**/events.out.tfevents.*", "in": "checkpoint_dir"},
        metrics={"val_loss": {"reduce": "min"}},
        objective={"metric": "val_loss", "goal": "min"},
    )
    lab.run()
    lab.run("--set", "steps=450")
    assert lab.history("start_step", "end_step") == [(0, 300), (300, 450)]
    best = lab.json("best", "spec.yaml")
    assert (best["checkpoint_step"], best["warnings"], best["started_warm"]) == (450, [], True)
    assert best["metrics"]["val_loss"] == pytest.approx(0.98**900, rel=1e-3)


@pytest.mark.parametrize(("name", "step"), [("ckpt_100_rank0.pt", 100), ("model-epoch2-loss0.85.pt", 2)])
def test_a_ranks_number_and_a_score_are_no_step(lab, name, step):
    lab.spec(command="touch {{checkpoint_dir}}/" + name, checkpoints={"watch": "*.pt"})
    lab.run()
    assert [saved["step"] for saved in lab.show()["checkpoints"]] == [step]


def test_a_pattern_that_matches_none_of_the_files_is_noted(lab):
    lab.spec(command="touch {{checkpoint_dir}}/ck1.bin", checkpoints={"watch": "*.pt"})
    assert "'watch' matches nothing in its checkpoint folder, which has ck1.bin" in lab.run().stderr
