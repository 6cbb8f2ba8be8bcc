"""The callbacks against the real libraries, with this file in Onward's part. test_trainers.py uses the binary."""

import json
import math
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from lab import APART, ROOT, cannot_run

pytestmark = [pytest.mark.slow, pytest.mark.heavy]

HERE = Path(__file__).parent
OBJECTIVES = {"huggingface": "eval_loss", "lightning": "val_loss"}
BEGINS = "# The training begins.\n"


@pytest.fixture(scope="module")
def warm_python():
    python = ROOT / "build" / "torch" / "bin" / "python"
    if not python.exists():
        cannot_run("PyTorch is not installed in build/torch; scripts/test --all does that")
    with subprocess.Popen(
        [python, HERE / "warm_python.py"],
        env={**os.environ, "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        **APART,
    ) as process:
        yield process


class Attempt:
    def __init__(self, folder):
        self.folder = folder
        self.output = (folder / "log").read_text()
        self.lines = [json.loads(line) for line in self._read("metrics").splitlines()]
        self.warnings = self._read("trainer").splitlines()
        self.weights = re.findall(r"(?m)weights (\d+)$", self.output)
        self.checkpoints = {
            step: folder / "checkpoints" / name for step, name in self.curve("checkpoint").items()
        }

    def _read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def curve(self, name):
        return {line["step"]: line[name] for line in self.lines if name in line}


class Script:
    def __init__(self, python, folder, framework):
        self.python, self.folder, self.framework = python, folder, framework
        self.objective = OBJECTIVES[framework]
        self.path = folder / "code" / "train.py"
        self.path.parent.mkdir()
        shutil.copy(HERE / "stock" / f"with_{framework}.py", self.path)
        self.attempts = 0

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def run(self, flags="", *, resume=None, at=None, ranks=1, code=0, alone=False, **variables):
        """Each keyword in `variables` sets one of Onward's, or unsets it with None."""
        self.attempts += 1
        folder = self.folder / f"attempt {self.attempts}"
        (folder / "checkpoints").mkdir(parents=True)
        variables = {
            "trainer": self.framework,
            "notes_file": folder / "trainer",
            "metrics": folder / "metrics",
            "checkpoint_dir": folder / "checkpoints",
            "output_dir": folder / "output",
            "stop_file": self.path.with_name("stop"),
            "objective": self.objective,
            "total_steps": 24,
            **variables,
        }
        if resume:
            at = at or max(resume.checkpoints)
            # A checkpoint must need no other file, and must stay as it is.
            lent = shutil.copytree(resume.checkpoints[at], folder / "lent")
            variables.update(resume_from=lent, start_step=at)
            hidden, contents = resume.folder.rename(self.folder / "hidden"), contents_of(lent)
        env = {f"ONWARD_{name.upper()}": str(value) for name, value in variables.items() if value is not None}
        env = {"PYTHONPATH": f"{ROOT}/python/startup:{ROOT}/python", **({} if alone else env)}
        process = {
            "argv": [str(self.path), *flags.split()],
            "cwd": str(self.path.parent),
            "log": str(folder / "log"),
        }
        requests = [{**process, "env": env | more} for more in variables_of_ranks(ranks)]
        print(json.dumps(requests), file=self.python.stdin, flush=True)
        codes, attempt = json.loads(self.python.stdout.readline()), Attempt(folder)
        assert codes == [code] * ranks, attempt.output[-4000:]
        if resume:
            hidden.rename(resume.folder)
            assert contents_of(lent) == contents
        return attempt

    def run_with_pauses(self, flags, pauses, **options):
        attempts = []
        for stop in [*pauses, None]:
            attempts.append(
                self.run(flags, resume=attempts[-1] if attempts else None, stop_step=stop, **options)
            )
            if stop:
                assert attempts[-1].weights == [], "the rest of the script ran"
                assert attempts[-1].lines[-1]["step"] == max(attempts[-1].checkpoints) == stop
                assert stop in attempts[-1].curve(self.objective)
        return attempts


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def variables_of_ranks(ranks):
    if ranks == 1:
        return [{}]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        common = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "GROUP_RANK": "0"}
    common.update(WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE=str(ranks))
    return [{**common, "RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(ranks)]


def joined(attempts, name):
    return {step: value for attempt in attempts for step, value in attempt.curve(name).items()}


@pytest.fixture
def hf(warm_python, tmp_path):
    return Script(warm_python, tmp_path, "huggingface")


@pytest.fixture
def lightning(warm_python, tmp_path):
    return Script(warm_python, tmp_path, "lightning")


@pytest.fixture(params=OBJECTIVES)
def script(request, warm_python, tmp_path):
    return Script(warm_python, tmp_path, request.param)


def pick(script, huggingface, lightning):
    return huggingface if script.framework == "huggingface" else lightning


def logs_each_step(script):
    return pick(script, "--logging_steps 1", '--trainer {"log_every_n_steps":1}')


EVERY_EPOCH = "--eval_strategy epoch --save_strategy epoch"
BEST = '--checkpoint {"monitor":"val_loss","dirpath":"best","save_last":true,"save_top_k":2}'
RESUMED = [
    ("huggingface", "--logging_steps 5"),
    (
        "huggingface",
        "--gradient_accumulation_steps 2 --train_sampling_strategy group_by_length --logging_steps 5",
    ),
    ("huggingface", f"{EVERY_EPOCH} --learning_rate 0.1 --load_best_model_at_end --save_total_limit 1"),
    (
        "huggingface",
        f"{EVERY_EPOCH} --learning_rate 0.2 --lr_scheduler_type reduce_lr_on_plateau --metric_for_best_model loss"
        ' --lr_scheduler_kwargs {"patience":0} --eval_on_start --save_only_model --trainer Seq2SeqTrainer',
    ),
    ("huggingface", "--eval_strategy steps --eval_steps 2 --save_strategy best --metric_for_best_model loss"),
    ("lightning", '--trainer {"log_every_n_steps":5}'),
    ("lightning", f"--lr 0.1 --schedule plateau {BEST}"),
    (
        "lightning",
        '--own_generator --schedule epochs --trainer {"accumulate_grad_batches":2,"val_check_interval":3}',
    ),
    (
        "lightning",
        '--loader {"num_workers":1} --trainer {"reload_dataloaders_every_n_epochs":1,"logger":false}',
    ),
]


@pytest.mark.parametrize(("framework", "flags"), RESUMED, ids=range(len(RESUMED)))
def test_a_training_with_pauses_equals_an_unbroken_one(warm_python, tmp_path, framework, flags):
    script = Script(warm_python, tmp_path, framework)
    unbroken = script.run(flags)
    # These are in the first epoch, twice in a later one, and at an epoch's end with and without accumulation.
    attempts = script.run_with_pauses(flags, [3, 9, 12, 14], rungs="2,10")
    assert attempts[-1].weights == unbroken.weights != []
    for name in ("loss", "learning_rate", script.objective, "test_loss", "final_eval_loss"):
        assert joined(attempts, name).items() >= unbroken.curve(name).items(), name
    assert attempts[-1].curve("train_loss") == pytest.approx(unbroken.curve("train_loss"))
    assert {2, 10, 24} <= joined(attempts, script.objective).keys()
    assert [attempt.warnings for attempt in attempts] == [[]] * 5
    assert os.listdir(script.path.parent) == ["train.py"], "the script wrote to a folder that trials share"

    # A trial may be killed between its last checkpoint and the end of its script.
    again = script.run(flags, resume=attempts[-1])
    assert (again.weights, again.checkpoints, again.curve("loss")) == (unbroken.weights, {}, {})


def test_the_callback_leaves_the_training_as_it_is_without_onward(script):
    attempt = script.run(total_steps=None, rungs="2,10", interval=4)
    assert attempt.weights == script.run(alone=True).weights != []
    assert max(attempt.checkpoints) == 21
    for step in (4, 8, 12, 16, 20, 21):
        at_step = [line for line in attempt.lines if line["step"] == step]
        scored = next(index for index, line in enumerate(at_step) if script.objective in line)
        assert any("checkpoint" in line for line in at_step[scored:]), (
            "a score must come before its checkpoint"
        )


def test_the_scripts_own_checkpoints_resume_exactly(script):
    flags = pick(
        script,
        "--save_steps 7 --save_total_limit 1 --eval_strategy epoch",
        '--checkpoint {"every_n_train_steps":7,"filename":"same"}',
    )
    unbroken = script.run(flags)
    assert list(unbroken.checkpoints) == [7, 14, 21, 24]
    assert script.run(flags, resume=unbroken, at=14).weights == unbroken.weights


def test_the_best_model_is_loaded_from_before_a_resume(script):
    # The Trainer's model goes on improving, so for it the highest loss counts as the best.
    flags = pick(
        script,
        f"{EVERY_EPOCH} --load_best_model_at_end --greater_is_better true --save_total_limit 1",
        '--checkpoint {"monitor":"val_loss"}',
    )
    if script.framework == "huggingface":
        script.edit("evaluate(texts(2, 8))", "evaluate()")
    attempts = script.run_with_pauses(flags, [21, 28], total_steps=35)
    scores = joined(attempts, script.objective)
    best = pick(script, max, min)(scores, key=scores.get)
    assert best < 21
    final = attempts[-1].curve(pick(script, "final_eval_loss", "test_loss"))
    assert final == {35: pytest.approx(scores[best])}


def test_the_averages_of_an_epoch_span_a_resume(lightning):
    lightning.edit(
        "        self.net =",
        "        self.mean = __import__('torchmetrics').MeanMetric()\n        self.net =",
    )
    lightning.edit(
        'return self.loss(batch, "loss")',
        """loss = self.loss(batch, "loss")
        self.mean.update(loss.detach())
        self.log("metric", self.mean, on_step=False, on_epoch=True)
        for reduction in ("mean", "max", "sum"):
            self.log(reduction, loss, on_step=False, on_epoch=True, reduce_fx=reduction)
        return loss""",
    )
    unbroken, attempts = lightning.run(), lightning.run_with_pauses("", [9, 12])
    for name in ("metric", "mean", "max", "sum"):
        assert joined(attempts, name) == unbroken.curve(name) != {}


def test_lightning_overwrites_no_file_that_a_checkpoint_links_to(lightning):
    # Lightning writes in place when the temporary folder is on another file system.
    lightning.edit(
        BEGINS,
        "trainer.strategy.checkpoint_io.save_checkpoint = lambda c, path, **_: (\n"
        "os.makedirs(os.path.dirname(path), exist_ok=True), torch.save(c, path))\n",
    )
    attempt = lightning.run('--checkpoint {"filename":"same","save_last":true}')
    for name in ("same.ckpt", "last.ckpt"):
        assert len({next(folder.rglob(name)).read_bytes() for folder in attempt.checkpoints.values()}) == 4


def test_early_stopping_counts_only_the_scripts_evaluations(script):
    flags = "--patience 2 " + pick(
        script, f"{EVERY_EPOCH} --learning_rate 0.1 --load_best_model_at_end", "--lr 0.3"
    )
    unbroken = script.run(flags, total_steps=200)
    end = max(unbroken.checkpoints)
    assert end < 200
    last = script.run_with_pauses(flags, [end - 3], total_steps=200, interval=2)[-1]
    assert (max(last.checkpoints), last.weights) == (end, unbroken.weights)
    assert script.run(flags, resume=last, total_steps=200).checkpoints == {}


def test_a_clone_trains_with_its_own_settings(script):
    donor = script.run(logs_each_step(script), stop_step=10)
    changed = pick(script, " --learning_rate 0.003 --weight_decay 0.5", " --lr 0.003 --decay 0.5")
    script.edit(
        'print("weights"',
        pick(script, 'print("decay", trainer.optimizer', 'print("decay", trainer.optimizers[0]')
        + '.param_groups[0]["weight_decay"])\nprint("weights"',
    )
    clone = script.run(logs_each_step(script) + changed, resume=donor)
    rates = script.run(logs_each_step(script) + changed).curve("learning_rate")
    assert clone.curve("learning_rate") == {step: rates[step] for step in range(11, 25)}
    assert "decay 0.5" in clone.output


def test_a_clone_trains_with_its_own_batch_size(script):
    donor = script.run(stop_step=19)
    script.edit(
        BEGINS,
        pick(
            script,
            "model.register_forward_hook(lambda m, _, out: m.training and print('batch', len(out.logits)) or None)\n",
            "model.net.register_forward_hook(lambda m, _, out: m.training and print('batch', len(out)) or None)\n",
        ),
    )
    clone = script.run(
        pick(script, "--per_device_train_batch_size 13", '--loader {"batch_size":13}'), resume=donor
    )
    assert re.findall(r"batch (\d+)", clone.output) == ["13"] * 5


def test_more_steps_continue_a_finished_training(script):
    flags = pick(script, "--lr_scheduler_type constant", "--schedule plateau")
    script.edit(*pick(script, (BEGINS, ""), ('ckpt_path="best"', "ckpt_path=None")))
    assert script.run(flags, resume=script.run(flags, total_steps=14)).weights == script.run(flags).weights


def test_a_schedule_by_epochs_spans_the_specs_steps(lightning):
    rates = lightning.run("--schedule epochs " + logs_each_step(lightning), total_steps=42).curve(
        "learning_rate"
    )
    assert (rates[1], rates[22]) == (0.02, pytest.approx(0.01))


def test_the_stop_file_pauses_every_rank_at_the_same_step(script):
    flags = pick(script, "--ddp_backend gloo", '--trainer {"devices":2}')
    unbroken = script.run(flags, ranks=2)
    # Only rank 1 sees the file.
    script.edit(BEGINS, "os.environ['RANK'] == '0' and os.environ.update(ONWARD_STOP_FILE='never')\n")
    script.path.with_name("stop").touch()
    paused = script.run(flags, ranks=2)
    assert (list(paused.checkpoints), list(paused.curve(script.objective)), paused.weights) == ([1], [1], [])
    script.path.with_name("stop").unlink()
    paused = script.run(flags, resume=paused, ranks=2, stop_step=10)
    resumed = script.run(flags, resume=paused, ranks=2)
    assert resumed.weights == unbroken.weights != []
    assert len([line for line in resumed.lines if line["step"] == 24 and script.objective in line]) == 1

    script.edit("os.environ['RANK']", "'1'")
    smaller = script.run(resume=paused)
    assert (max(smaller.checkpoints), "number of ranks has changed" in smaller.warnings[0]) == (24, True)


def test_ranks_that_would_train_apart_are_refused(lightning):
    assert "2 ranks were started, but the Trainer is set up for 1" in lightning.run(ranks=2, code=1).output


def test_a_nan_loss_is_reported_for_its_own_step_only(hf):
    hf.edit(
        BEGINS,
        "step = trainer.training_step\n"
        "trainer.training_step = lambda *a: step(*a) * (float('nan') if trainer.state.global_step == 2 else 1)\n",
    )
    losses = hf.run("--logging_steps 1").curve("loss")
    assert [step for step, loss in losses.items() if math.isnan(loss)] == [3]
    assert losses[1] != round(losses[1], 6)


def test_a_training_loss_can_be_the_objective(script):
    script.objective = "loss"
    attempts = script.run_with_pauses("", [10], rungs="4")
    assert joined(attempts, "loss") == {**attempts[0].curve("loss"), **script.run().curve("loss")}
    assert list(joined(attempts, "loss")) == [4, 10, 24]


def test_no_log_is_taken_for_a_word_of_the_protocol(script):
    words = '{"step": 999.0, "checkpoint": 1.0, "status": 2.0, "reason": 3.0}'
    script.edit(
        *pick(
            script,
            ("trainer.save_model()", f"trainer.log({words} | {{'text': 'a'}})"),
            (
                "        return loss",
                f"        self.log_dict({words}) if name == 'test_loss' else None\n        return loss",
            ),
        )
    )
    last = script.run().lines[-1]
    assert {name: last[name] for name in last if "loss" not in name and "epoch" not in name} == {
        "step": 24,
        **{f"logged_{name}": value for name, value in json.loads(words).items()},
    }


def test_a_sanity_check_is_no_sample(lightning):
    assert list(lightning.run().curve("val_loss")) == [7, 14, 21, 24]


def test_a_later_evaluation_does_not_replace_the_objective(hf):
    hf.edit(BEGINS, "trainer.evaluate()\n")
    first, second = hf.run_with_pauses("", [5])
    assert [line["step"] for line in first.lines + second.lines if "eval_loss" in line] == [0, 5, 24]
    assert second.curve("final_eval_loss") != second.curve("eval_loss")


@pytest.mark.parametrize(("rungs", "when"), [(None, "at any step"), ("2", "where trials are compared")])
def test_an_objective_that_is_never_logged_gets_a_warning(script, rungs, when):
    (warning,) = script.run(objective="accuracy", rungs=rungs, total_steps=3).warnings
    assert ("'accuracy'" in warning, when in warning, script.objective in warning) == (True, True, True)


def test_a_second_training_gets_a_warning_and_spoils_nothing(script):
    once = script.run()
    script.edit(
        'print("weights"',
        pick(
            script,
            "trainer.train()",
            "trainer.fit_loop.epoch_loop.max_steps = 28\ntrainer.fit(model, train, validation)",
        )
        + '\nprint("weights"',
    )
    twice = script.run()
    assert ["trains more than once" in warning for warning in twice.warnings] == [True]
    assert (twice.curve(script.objective), list(twice.checkpoints)) == (
        once.curve(script.objective),
        list(once.checkpoints),
    )
    assert script.run(resume=twice).weights != []
    if script.framework == "huggingface":
        assert len({(a.checkpoints[24] / "model.safetensors").read_bytes() for a in (once, twice)}) == 1


def test_a_callback_passed_by_hand_does_the_same_once_and_nothing_outside(script):
    def summary(attempts):
        return [[(line["step"], sorted(line)) for line in a.lines] for a in attempts], attempts[-1].weights

    attached = summary(script.run_with_pauses("", [10]))
    outside = script.run(alone=True).weights
    script.edit(
        "\ntrainer = ",
        f"\nfrom onward.{script.framework} import OnwardCallback\ncallbacks.append(OnwardCallback())\ntrainer = ",
    )
    assert summary(script.run_with_pauses("", [10])) == attached
    assert summary(script.run_with_pauses("", [10], trainer=None, notes_file=None)) == attached
    assert script.run(alone=True).weights == outside


def test_a_trainer_that_writes_to_the_output_folder_keeps_its_final_model_there(hf):
    hf.edit('output_dir="results"', 'output_dir=os.environ["ONWARD_OUTPUT_DIR"]')
    last = hf.run_with_pauses(f"{EVERY_EPOCH} --load_best_model_at_end", [10])[-1]
    assert (last.folder / "output" / "model.safetensors").exists()
    assert [folder.is_dir() for folder in last.checkpoints.values()] == [True] * 3


def test_a_trainer_does_not_find_the_checkpoints_of_an_earlier_run_by_hand(script):
    flags = pick(script, "", '--checkpoint {"dirpath":"saved","save_last":true}')
    script.edit(
        *pick(
            script,
            (
                "trainer.train()",
                "trainer.train(transformers.trainer_utils.get_last_checkpoint(arguments.output_dir))",
            ),
            ("train, validation)", "train, validation, ckpt_path='last')"),
        )
    )
    script.run(flags, alone=True)
    attempt = script.run(flags, rungs="2")
    assert 2 in attempt.curve(script.objective)
    assert ["holds older files" in warning for warning in attempt.warnings] == [True]


def test_a_later_process_of_the_trial_replaces_no_value(hf):
    trained = hf.run()
    files = {"metrics": trained.folder / "metrics", "notes_file": trained.folder / "trainer"}
    hf.edit("trainer.train()", "pass")
    hf.run(**files)
    both = Attempt(trained.folder)
    assert both.curve("eval_loss") == trained.curve("eval_loss")
    assert (both.lines[-1]["step"], "final_eval_loss" in both.lines[-1]) == (24, True)
    hf.edit("\npass", "\ntrainer.train()")
    hf.run(**files)
    assert "More than one process" in Attempt(trained.folder).warnings[0]


def test_the_older_package_name_works(lightning):
    expected = lightning.run().weights
    lightning.edit("import lightning.pytorch as pl", "import pytorch_lightning as pl")
    assert lightning.run_with_pauses("", [10])[-1].weights == expected


def test_lightning_cli_resumes_with_new_hyperparameters(lightning):
    lightning.path.write_text(
        "from lightning.pytorch.cli import LightningCLI\n"
        "from lightning.pytorch.demos.boring_classes import BoringDataModule, DemoModel\n"
        "LightningCLI(DemoModel, BoringDataModule, seed_everything_default=0)\n"
    )
    lightning.edit(
        "LightningCLI(D",
        "class Model(DemoModel):\n"
        "    def training_step(self, *args):\n"
        "        self.log('loss', loss := super().training_step(*args))\n"
        "        return loss\n"
        "DemoModel = Model\nLightningCLI(D",
    )
    flags = "fit --trainer.max_epochs 1 --model.learning_rate "
    donor = lightning.run(flags + "0.01", objective="loss", stop_step=10)
    assert lightning.run(flags + "0.03", objective="loss", resume=donor).curve("learning_rate") == {24: 0.03}
    assert os.listdir(lightning.path.parent) == ["train.py"]


def test_the_tuners_trial_runs_are_not_the_training(lightning):
    lightning.edit(BEGINS, "model.lr = 0.1\npl.tuner.Tuner(trainer).lr_find(model, train, num_training=20)\n")
    lightning.edit("        self.save_hyperparameters()\n", "")
    first, second = lightning.run_with_pauses("", [10])
    assert (list(joined([first, second], "val_loss")), second.warnings) == ([7, 10, 14, 21, 24], [])


def test_a_loader_with_a_state_of_its_own_is_not_run_through(lightning):
    lightning.edit(
        BEGINS,
        """
class Stream:
    place = 0
    def state_dict(self): return {"place": self.place}
    def load_state_dict(self, state): self.place = state["place"]
    def __iter__(self):
        while True:
            self.place += 1
            print("drew", self.place)
            yield torch.ones(4, 8), torch.ones(4, 1)
    def __len__(self): return 100
train = Stream()
""",
    )
    last = lightning.run_with_pauses("", [10])[-1]
    assert re.findall(r"drew (\d+)", last.output) == [str(place) for place in range(11, 25)]


def test_manual_optimization_on_a_stream_with_saves_in_the_background_resumes(lightning):
    lightning.edit(
        BEGINS,
        """
class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return (Points(0, 26, 0)[index] for index in torch.randperm(26).tolist())

class Manual(Model):
    def configure_optimizers(self):
        return [torch.optim.Adam(self.net[index].parameters(), lr=0.01) for index in (0, 3)]

    def training_step(self, batch, index):
        for optimizer in self.optimizers():
            optimizer.zero_grad()
            self.manual_backward(self.loss(batch, "loss"))
            optimizer.step()

model, train = Manual(options), DataLoader(Stream(), batch_size=4)
model.automatic_optimization = False
trainer = pl.Trainer(accelerator="cpu", max_epochs=1, plugins=[pl.plugins.io.AsyncCheckpointIO()])
""",
    )
    lightning.edit('ckpt_path="best"', "ckpt_path=None")
    assert lightning.run_with_pauses("", [4, 14, 18])[-1].weights == lightning.run().weights != []


def test_a_resume_that_cannot_be_exact_gets_a_warning(script):
    flags = pick(script, "--ignore_data_skip", '--loader {"num_workers":1,"persistent_workers":true}')
    first, second = script.run_with_pauses(flags, [10])
    assert (first.warnings, ["may differ from an unbroken one" in w for w in second.warnings]) == ([], [True])


def test_new_settings_keep_the_shape_of_every_schedule(lightning):
    shutil.copy(HERE / "schedules.py", lightning.path)
    assert lightning.run(alone=True).output.count("agrees") == 11
