"""Runs what the README and the docs tell a user to type. Only the user's own programs are stood in for."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml
from lab import ONWARD, ROOT, wait_for
from manual import PAGES, block, blocks
from stand_in_gpus import H100

from scripts import script

USERS_SCRIPT = """
    import os
    print("latency: 1.5")
    print('{"step": 1, "loss": 0.5, "latency_ms": 2, "memory_gb": 9}', file=open(os.environ["ONWARD_METRICS"], "a"))
    """
USERS_TRAINING = """
    import onward
    for step in range(onward.start_step() + 10, onward.total_steps(10) + 1, 10):
        onward.report(step=step, loss=1 / step)
        if step % 100 == 0:
            with onward.checkpoint(step) as folder:
                (folder / "weights").write_text("1")
            if onward.should_stop(step):
                break
    """
README_SPEC = block("yaml", "README: A spec")

# The shell blocks that the last three tests here leave to others.
ELSEWHERE = {
    "README: Onward": "scripts/release-check, and the test of the README's first run",
    "install: From source": "scripts/release-check",
    "commands: Completions": "test_completions.py",
    "revisions: Revisions, repeats and bisection": "test_bisect.py",
    "revisions: `bisect`": "test_bisect.py",
    "kubernetes: Set-up": "test_kubernetes.py",
    "report: Serving": "it is ssh's own, and needs a login node",
    "slurm: Inside your own job": "test_slurm_nodes.py",
    "training: The protocol": "test_check_resume.py",
}
# Flags that make `onward run` of an example short.
EXAMPLES = {
    "analysis: A speedup suite": ("backends", ["--where", "batch = 1 and repeat = 0 and model != 'conv'"]),
    "analysis: A fine-tuning suite": ("finetune", ["--where", "batch = 4 and ifnull(rank, 4) = 4"]),
    "training: Training with checkpoints": ("digits", ["--set", "steps=100"]),
}


@pytest.fixture
def user(lab, gpus):
    gpus.install(H100)
    lab.write("bin/python", f'#!/bin/sh\nexec {sys.executable} -S "$@"', executable=True)
    lab.env["PATH"] = f"{lab.folder}/bin:{lab.env['PATH']}"
    for name in ("bench.py", "train.py"):
        lab.write(name, USERS_SCRIPT)
    return lab


def is_tutorial(found):
    """test_tutorials.py runs those."""
    return found.page.startswith("tutorial-")


def type_in(lab, text, run_flags=()):
    """Ends `serve` once it is up. A `compare` may find what it likes."""
    program = f"""
        flags=("$@")
        onward() {{
          case $1 in
            run) command onward run "${{flags[@]}}" "${{@:2}}" ;;
            compare) command onward "$@" || [ $? = 1 ] ;;
            serve) grep -m1 http:// <(exec {ONWARD} "$@" 2>&1) && kill $! ;;
            *) command onward "$@" ;;
          esac
        }}
        {text}"""
    result = subprocess.run(
        ["bash", "-e", "-c", program, "-", *run_flags],
        cwd=lab.folder,
        env=lab.env,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                page.name
            )
    index = (ROOT / "docs" / "index.md").read_text()
    assert [page.name for page in PAGES[3:] if f"({page.name})" not in index] == ["index.md"]


def test_every_test_that_the_docs_name_exists():
    tests = "".join(path.name + path.read_text() for path in (ROOT / "tests").glob("[eu]*/*.[pc]*"))
    names = re.findall(r"`(test_[\w.]+|Journal\.\w+)`", "".join(page.read_text() for page in PAGES))
    assert len(names) > 20
    assert [name for name in names if name.removeprefix("Journal.") not in tests] == []


@pytest.mark.parametrize(
    "spec",
    [
        b
        for b in blocks("yaml")
        if b.page not in ("kubernetes", "recipes", "revisions", "services") and not is_tutorial(b)
    ],
    ids=str,
)
def test_a_spec_runs(user, spec):
    keys = yaml.safe_load(spec.text)
    rest = "command: python train.py\nparams: {batch: 1, length: 1}\nobjective: {metric: loss, goal: min}\n"
    user.spec(spec.text + ("" if keys.keys() & {"command", "pytest"} else rest))
    if "reuse" in keys:
        user.write("bench.py", block("python", "warm: `reuse`"))
    if spec.page == "early-stopping":
        user.write("train.py", USERS_TRAINING)
    if "pytest" in keys:
        user.write("bin/python", f'#!/bin/sh\nexec {sys.executable} "$@"', executable=True)
        user.write("benchmarks/test_a.py", "def test_matmul(): ...")
    user.write("base.yaml", "optim: {lr: 1}\nmodel: {layers: [{width: 1}]}")
    user.write("bin/accelerate", '#!/bin/sh\nshift 3; exec python "$@"', executable=True)
    subprocess.run(["git", "init", "--quiet", user.folder], check=True)
    plan = user.plan()
    assert plan["add"] + plan["skip"] > 0
    if "trainer" in keys:  # these need a real Trainer, and test_trainers.py runs their like with one
        return
    fitted = ["--set", "resources={cpus: 1, memory: 1G, nodes: 1, ranks: 1}"] if "resources" in keys else []
    user.run("--backend", "local", "--limit", "2", *fitted)
    assert set(user.statuses()) - {"pending", "skipped", "stopped"} == {"ok"}


@pytest.mark.parametrize(
    "commands",
    [
        b
        for b in blocks("sh")
        if str(b) not in {*ELSEWHERE, *EXAMPLES, "slurm: Set-up"} and not is_tutorial(b)
    ],
    ids=str,
)
def test_commands_work(user, commands):
    variants = README_SPEC.replace("matrix:", "matrix:\n  backend: [eager, fast]").replace(
        "repeat: 5", "repeat: 1"
    )
    for name in ("bench", "matmul"):
        user.write(f"{name}.yaml", variants.replace("[8, 64, 512]", "8"))
        user.onward("run", f"{name}.yaml")
    type_in(user, "for name in main branch nightly-1 nightly-2; do cp -r runs/bench runs/$name; done")
    user.env["ONWARD_METRICS"] = "metrics.jsonl"
    before = user.snapshot()
    assert type_in(user, commands.text) or user.snapshot() != before or commands.page == "reliability"


def test_the_first_run_of_the_readme_works(lab):
    run, summary = [line for line in block("sh", "README: Onward").splitlines() if line.startswith("onward")]
    type_in(lab, run)
    type_in(lab, summary)
    assert [row["status"] for row in lab.json("results", "runs/seq")] == ["ok"] * 15


@pytest.mark.slow
def test_the_slurm_commands_work(user, slurm):
    user.write("train.yaml", block("yaml", "slurm: Set-up"))
    user.write("train.py", "import time; time.sleep(1000)")
    *start, stop = block("sh", "slurm: Set-up").splitlines()
    fitted = ["resources={cpus: 1, memory: 100M}", "slurm={partition: debug, setup: ':'}", "grace=0.1"]
    output = type_in(user, "\n".join(start), [f"--set={key}" for key in fitted])
    assert re.search(r"#SBATCH --account=.?lab", output)
    wait_for(lambda: user.json("status", "train.yaml")["counts"].get("running") == 3)
    type_in(user, stop)
    slurm.wait_for(lambda: not slurm.jobs())


@pytest.mark.slow
@pytest.mark.heavy
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_walk_through_an_example_works(lab, torch, name):
    example, flags = EXAMPLES[name]
    ignore = shutil.ignore_patterns("runs")
    for folder in ("python", f"examples/{example}"):
        shutil.copytree(ROOT / folder, lab.folder / folder, ignore=ignore)
    text = "".join(found.text for found in blocks("sh") if str(found) == name)
    output = type_in(lab, text, flags)
    rows = lab.json("results", f"examples/{example}/{example}.yaml", "--where", "status = 'ok'")
    if example == "backends":
        assert re.search(r"model +inference +bf16\nmlp .*x.*x.*\nconv .*\nattention .*x.*x", output)
        assert [row["metrics"]["items_per_s"] > 0 for row in rows] == [True] * 6
    elif example == "finetune":
        full, lora = (row["metrics"] for row in rows)
        assert [row["scenario"] for row in rows] == ["full", "lora"]
        assert 0 < lora["trainable_parameters"] < full["trainable_parameters"] / 10
        assert all(m["tokens_per_s"] > 0 and m["host_memory_bytes"] > 2**20 for m in (full, lora))
    else:
        assert list((lab.folder / "examples/digits/tb").glob(f"{rows[0]['trial']}/events.*"))


@pytest.mark.parametrize(
    "name", ["python: From Python and notebooks", "python: Running a function", "other-tools: Onward"]
)
def test_a_study_in_python_runs(lab, name):
    shared = block("python", "other-tools: The same study in Optuna, Ray Tune and Onward")
    assert (
        "loss"
        in script(
            lab, shared, block("python", name), "print(run.summary().columns if 'run' in dir() else '')"
        ).stdout
    )
