"""Real PyTorch, Hugging Face's Trainer and TensorBoard."""

import json
import random
import subprocess
import time
import urllib.request

import pytest
from lab import kill, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.heavy]


@pytest.fixture
def digits(lab, torch):
    lab.copy_example("digits")
    lab.write("spec.yaml", lab.read("digits.yaml").replace("env:", "# env:"))
    return lab


def last_step(lab):
    """Of the attempt that is running."""
    files = [path for path in lab.run_folder.glob("trials/*/*.metrics.jsonl") if ".rank" not in path.name]
    lines = max(files, key=lambda path: path.stat().st_mtime).read_text().split("\n")[:-1] if files else []
    return json.loads(lines[-1])["step"] if lines else 0


def weights(lab, run="spec.yaml"):
    return lab.json("results", run)[0]["metrics"]["weights_crc"]


def test_digits_ends_with_the_same_weights_through_kills(digits):
    lab, rng = digits, random.Random(5)
    lab.run("--dir", "undisturbed")
    coordinator = lab.start()
    for victim, step in zip(
        ["rank", "worker", "coordinator", "all"],
        [base + rng.randrange(40) for base in (60, 170, 280, 390)],
        strict=True,
    ):
        wait_for(lambda step=step: last_step(lab) >= step)
        ranks = [process for worker in lab.workers() for process in worker.children()]
        kill(
            *{
                "rank": [rng.choice(ranks)],
                "worker": lab.workers(),
                "coordinator": [coordinator],
                "all": lab.processes(),
            }[victim]
        )
        if victim in ("coordinator", "all"):
            coordinator = lab.start()
    assert coordinator.wait() == 0
    assert weights(lab) == weights(lab, "undisturbed")
    assert lab.results()[0]["metrics"]["accuracy"] > 0.9
    assert lab.attempts() == ["failed", "lost", "lost", "ok"]
    assert ([row["step"] for row in lab.steps()], lab.history("warnings")) == (
        list(range(1, 601)),
        [([],)] * 4,
    )


def test_digits_resumes_on_another_world_size_and_runs_alone(digits):
    lab = digits
    lab.run("--set", "steps=100")
    lab.run("--set", "steps=200", "--set", "resources.ranks=3")
    assert lab.history("world_size", "start_step", "end_step") == [(2, 0, 100), (3, 100, 200)]
    before = lab.snapshot()
    assert "step 600" in subprocess.check_output(
        ["python", "train.py"], cwd=lab.folder, env=lab.env, text=True
    )
    assert lab.snapshot() == before


def test_digits_under_torchrun_stops_and_resumes(digits):
    lab = digits
    lab.spec(command="torchrun --nproc-per-node 2 --master-port {{port}} train.py", steps=10**6)
    coordinator = lab.start()
    wait_for(lambda: last_step(lab) > 10)
    lab.onward("stop", "spec.yaml")
    assert (coordinator.wait(), lab.processes()) == (75, [])
    ((stopped_at,),) = lab.history("end_step")
    lab.run("--set", f"steps={stopped_at + 20}")
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", stopped_at)]
    assert [row["step"] for row in lab.steps(0, "--all")] == list(range(1, stopped_at + 21))


@pytest.mark.parametrize("restores_optimizer", [True, False])
def test_check_resume_on_digits(digits, restores_optimizer):
    if not restores_optimizer:
        digits.write(
            "train.py", digits.read("train.py").replace('optimizer.load_state_dict(state["optimizer"])', "")
        )
    result = digits.onward(
        "check-resume", "spec.yaml", "--set", "steps=40", "--format", "json", code=int(not restores_optimizer)
    )
    found = json.loads(result.stdout)
    assert found["faithful"] == restores_optimizer
    if not restores_optimizer:
        assert (found["first_divergence"]["step"], found["first_divergence"]["metric"]) == (22, "loss")
        assert "optimizer" in found["likely_causes"][0]


TRAINER_SCRIPT = """
import torch
from transformers import GPT2Config, GPT2LMHeadModel, HfArgumentParser, Trainer, TrainingArguments, set_seed

(arguments,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
set_seed(0)
model = GPT2LMHeadModel(GPT2Config(vocab_size=50, n_embd=32, n_layer=1, n_head=2, n_positions=16))
data = [{"input_ids": text, "labels": text} for text in torch.randint(50, (500, 16))]
Trainer(model, arguments, train_dataset=data).train(resume_from_checkpoint=arguments.resume_from_checkpoint)
"""


def test_an_unedited_trainer_script_resumes(lab, torch):
    lab.write("train.py", TRAINER_SCRIPT)
    lab.spec(
        command="python train.py --output_dir {{checkpoint_dir}} --max_steps {{steps}} --save_steps 50 --logging_steps 50",
        steps=400,
        retries=1,
        checkpoints={"watch": "checkpoint-*", "complete_when": "trainer_state.json"},
        resume_args=["--resume_from_checkpoint", "{{resume_from}}"],
        collect=[{"stream": "stdout", "format": "json"}],
    )
    coordinator = lab.start()
    wait_for(lambda: lab.journal("saved"))
    kill(*lab.workers()[0].children())
    assert coordinator.wait() == 0
    (first, _), (second, start) = lab.history("status", "start_step")
    assert (first, second, 50 <= start < 400) == ("failed", "ok", True)
    assert lab.logs().count("'loss'") == (400 - start) // 50
    assert [saved["step"] for saved in lab.show()["checkpoints"]] == [350, 400]


SWEPT_TRAINER = """
import os
import sys

import torch
from transformers import GPT2Config, GPT2LMHeadModel, HfArgumentParser, Trainer, TrainingArguments, set_seed

def texts(seed, count):
    random = torch.Generator().manual_seed(seed)
    # Every fourth token is noise, so a few texts are soon learnt by heart, and the evaluation gets worse.
    rows = (torch.randint(32, (count, 1), generator=random) + torch.arange(16)) % 32
    rows[:, ::4] = torch.randint(32, (count, 4), generator=random)
    return [{"input_ids": row, "labels": row} for row in rows]

if sys.argv[1] == "evaluate":
    arguments = TrainingArguments("evaluation")
    for folder in sys.argv[2:]:
        print("loss:", Trainer(GPT2LMHeadModel.from_pretrained(folder), arguments).evaluate(texts(1, 32))["eval_loss"])
    sys.exit()

(arguments,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
set_seed(arguments.seed)
model = GPT2LMHeadModel(GPT2Config(vocab_size=32, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0))
trainer = Trainer(model, arguments, train_dataset=texts(0, 24), eval_dataset=texts(1, 32))
trainer.train(resume_from_checkpoint=arguments.resume_from_checkpoint)
trainer.save_model(os.environ["ONWARD_OUTPUT_DIR"])
"""


def test_a_trainer_sweep_that_is_killed_and_cleaned_names_a_checkpoint_with_the_value_shown(lab, torch):
    lab.write("train.py", SWEPT_TRAINER)
    lab.spec(
        command="python train.py --output_dir {{checkpoint_dir}} --learning_rate {{lr}} --seed {{seed}} --max_steps {{steps}}"
        " --eval_strategy steps --eval_steps 30 --save_steps 30 --logging_steps 30 --load_best_model_at_end",
        matrix={"lr": [1e-2, 1e-5, 1e30]},
        repeat=2,
        parallel=2,
        steps=300,
        checkpoints={"watch": "checkpoint-*", "complete_when": "trainer_state.json"},
        resume_args=["--resume_from_checkpoint", "{{resume_from}}"],
        collect=[{"stream": "stdout", "format": "json"}],
        metrics={"eval_loss": {"reduce": "min"}},
        objective={"metric": "eval_loss", "goal": "min"},
    )
    lab.start()
    first = wait_for(lambda: lab.journal("assigned"))[0]["trial"]
    wait_for(
        lambda: [saved for saved in lab.journal("saved") if saved["trial"] == first and saved["step"] >= 150]
    )
    lab.kill_everything()
    lab.run(code=1)
    assert lab.statuses() == ["ok"] * 4 + ["diverged"] * 2
    assert lab.attempts() == ["lost", "ok"]
    lab.onward("clean", "spec.yaml")
    assert [bool(lab.show(index)["checkpoints"]) for index in range(6)] == [True] * 2 + [False] * 4

    assert (lab.json("best", "spec.yaml")["params"], lab.json("best", "spec.yaml")["n"]) == ({"lr": 1e-2}, 2)
    resumed = lab.json("best", "spec.yaml", "--where", "repeat = 0")
    folders, shown = [], []
    for best in (lab.json("best", "spec.yaml"), resumed):
        assert best["checkpoint_step"] < 270, "the default `keep` would have kept it anyway"
        final_model = lab.json("show", "spec.yaml", best["trial"])["history"][-1]["files"]["output_dir"]
        folders += [best["checkpoint"], final_model]
        shown += [best["metrics"]["eval_loss"]] * 2
    command = ["python", "train.py", "evaluate", *folders]
    printed = subprocess.check_output(command, cwd=lab.folder, env=lab.env, text=True)
    losses = [float(line.split()[1]) for line in printed.splitlines() if line.startswith("loss:")]
    assert losses == pytest.approx(shown, rel=5e-4)


class TensorBoard:
    def __init__(self, lab, fast):
        with open(lab.folder / "tensorboard.log", "w") as log:
            command = [
                "tensorboard",
                "--logdir",
                "tb",
                "--host",
                "127.0.0.1",
                "--port",
                "0",
                f"--load_fast={fast}",
            ]
            flags = ["--reload_interval", "1"]
            lab.started.append(subprocess.Popen(command + flags, cwd=lab.folder, env=lab.env, stderr=log))
        self.url = wait_for(
            lambda: [
                word for word in lab.read("tensorboard.log").split() if word.startswith("http://127.0.0.1")
            ]
        )[0]

    def get(self, path):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"{self.url}data/plugin/{path}"
            ) as answer:
                return json.load(answer)
        except urllib.error.HTTPError:
            time.sleep(0.1)
            return []

    def scalars(self, run, tag):
        return [(step, value) for _, step, value in self.get(f"scalars/scalars?run={run}&tag={tag}")]


@pytest.mark.parametrize("fast", ["true", "false"])
def test_tensorboard_reads_the_files_with_both_loaders(lab, torch, fast):
    lab.training({"resources": {"ranks": 2}}, die_at=[150, 170, 250], pace=0.001, note="<b>")
    lab.run(code=1)
    lab.onward("tensorboard", "spec.yaml", "--out", "tb")
    board, trial = TensorBoard(lab, fast), lab.trial()
    wait_for(lambda: len(board.scalars(trial, "loss")) >= 150)

    lab.training({"resources": {"ranks": 1}, "retries": 5}, die_at=[150, 170, 250], pace=0.001, note="<b>")
    lab.run("--retry", "failed")
    lab.onward("tensorboard", "spec.yaml", "--out", "tb")
    written = lab.snapshot("tb")
    lab.onward("tensorboard", "spec.yaml", "--out", "tb")
    assert lab.snapshot("tb") == written

    # Only the new file has three causes, and its wall_s comes last. TensorBoard answers while it is reading.
    causes = f"text/text?run={trial}&tag=restarts/cause"
    wait_for(
        lambda: (
            len(board.get(causes)) == 3
            and board.scalars(trial, "wall_s")
            and [step for step, _ in board.scalars(trial, "loss")][-1:] == [300]
        )
    )
    assert board.scalars(trial, "loss") == [
        (row["step"], pytest.approx(row["loss"], abs=1e-6)) for row in lab.steps()
    ]
    spikes = [(0, 2), (1, 0), (99, 0), (100, 1), (101, 0), (199, 0), (200, 1), (201, 0)]
    assert board.scalars(trial, "restarts/world_size") == spikes
    assert board.scalars(trial, "restarts/count") == [(0, 0), (100, 2), (200, 3)]
    assert [entry["text"].count("killed by SIGKILL") for entry in board.get(causes)] == [0, 2, 1]
    assert "note" in [info["name"] for info in board.get("hparams/experiment?request=%7B%7D")["hparamInfos"]]


def test_a_clones_optimizer_uses_the_mutated_rate(digits):
    lab = digits
    lab.write("spec.yaml", lab.read("pbt.yaml").replace("env:", "# env:"))
    lab.run("--set", "matrix.lr=[0.0001, 0.003]", "--set", "steps=60", "--set", "pbt.interval=30")
    clone, donor = lab.results()
    assert lab.history("status", "world_size", "cloned_from") == [
        ("paused", 2, None),
        ("ok", 2, donor["trial"]),
    ]
    assert clone["params"]["lr"] != donor["params"]["lr"]
    # Half way, the cosine schedule is at half the rate.
    assert lab.steps()[30]["learning_rate"] == pytest.approx(clone["params"]["lr"] / 2)
