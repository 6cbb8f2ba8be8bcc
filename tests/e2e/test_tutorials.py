"""Types each tutorial's commands in order on a terminal, and looks for the output that the page shows."""

import re
import sys
from pathlib import Path

import pytest
from lab import Terminal, wait_for
from manual import blocks

IDENTITY = {f"GIT_{role}_{field}": "a" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}


def shape(line):
    """The line without its ids, its figures and their units, which differ from run to run."""
    line = re.sub(r"\b[0-9a-f]{8}\b|[-+]?\d[\d.,]*(e[-+]?\d+)?( [mµn]?s\b)?", "#", line)
    return " ".join(line.replace("revision=HEAD", "revision=main").split())


def follow(lab, page, start=""):
    commands, shown = ("".join(b.text for b in blocks(kind) if b.page == page) for kind in ("sh", "text"))
    lab.env.update(IDENTITY)
    terminal = Terminal(lab, "-e", "-c", f"{start}\n{commands}", columns=140, program="bash")
    wait_for(lambda: "[y/N]" in terminal.text() or terminal.process.poll() is not None, patience_s=900)
    assert "[y/N]" not in terminal.text(), "The reader is asked a question."
    code = terminal.finish()
    output = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", terminal.text()).replace("\r\n", "\n")
    assert code == 0, output
    printed = {"...", *map(shape, output.splitlines())}
    assert [line for line in shown.splitlines() if shape(line) not in printed] == [], output
    return output


@pytest.mark.slow
def test_the_gate(lab):
    # On a busy machine, real times now and then give a false verdict. So the script gets a clock of
    # its own, which is ten times as slow if the words are sorted, and has seeded noise.
    lab.write(
        "clock.py",
        """
        import os, random, sys
        cost = 10 if "sorted(" in open(sys.argv[0]).read() else 1
        noise = random.Random(f"{cost} {os.environ['ONWARD_SEED']}").uniform(1, 1.2)
        perf_counter = iter([0, int(sys.argv[1]) * 3e-8 * cost * noise]).__next__
        """,
    )
    with_clock = """
        onward() {
          command onward "$@" || return
          [ $1 != init ] || sed -i 's/^import time$/import clock as time/' bench.py
        }"""
    assert re.search(r"first bad commit is:\n.*Sort the words", follow(lab, "tutorial-gate", with_clock))
    assert "import clock" in lab.read("bench.py")


def test_the_function(lab):
    lab.env["PATH"] = f"{Path(sys.executable).parent}:{lab.env['PATH']}"
    follow(lab, "tutorial-function")
    assert [row["status"] for row in lab.json("results", "runs/study")] == ["ok"] * 40


@pytest.mark.slow
@pytest.mark.heavy
@pytest.mark.timeout(900)
def test_the_trainer(lab, torch):
    del lab.env["HF_HUB_OFFLINE"]
    # A shorter search, whose second trial has far too low a rate.
    shorter = """
        onward() {
          command onward "$@"
          [ $1 != init ] || sed -i 's/steps: 180/steps: 40/; s/trials: 16/trials: 2/' huggingface.yaml
        }"""
    follow(lab, "tutorial-trainer", shorter)
    assert len(lab.read("huggingface.yaml").splitlines()) < 20
    rows = lab.json("results", "huggingface.yaml")
    assert [row["status"] for row in rows] == ["ok", "stopped"] and rows[0]["metrics"]["eval_accuracy"] > 0.6
    assert "--seed 0" in lab.onward("show", "huggingface.yaml", rows[0]["trial"]).stdout
    assert (Path(lab.json("best", "huggingface.yaml")["checkpoint"]) / "model.safetensors").exists()
