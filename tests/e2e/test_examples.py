"""The matmul example and the demo. test_manual.py and test_pytorch.py run the other examples."""

import subprocess

import pytest
from lab import ROOT


def test_the_matmul_example_reports_a_speed(lab):
    lab.copy_example("matmul")
    rows = lab.json("run", "matmul.yaml", "--where", "M = 128 and repeat = 0")
    assert [(row["params"]["dtype"], row["status"]) for row in rows] == [
        ("float32", "ok"),
        ("float64", "ok"),
        ("int32", "ok"),
    ]
    assert all(row["metrics"]["gflops"] > 0 for row in rows)


@pytest.mark.slow
def test_the_demo_loses_and_repeats_nothing(lab):
    output = subprocess.check_output([ROOT / "scripts" / "demo"], env=lab.env, text=True)
    assert "24 trials are ok, 6 ran out of memory twice each, and the trials signed 36 launches." in output


@pytest.mark.slow
@pytest.mark.heavy
def test_the_serving_example_starts_three_servers(lab, torch):
    lab.copy_example("serving")
    lab.write(
        "make.py",
        """
        from transformers import BertConfig, BertModel, BertTokenizer

        for layers in (1, 2, 3):
            sizes = {"hidden_size": 24, "intermediate_size": 24, "vocab_size": 8, "num_hidden_layers": layers}
            BertModel(BertConfig(**sizes)).save_pretrained(f"bert-{layers}")
            BertTokenizer().save_pretrained(f"bert-{layers}")
        """,
    )
    subprocess.run(["python", "make.py"], cwd=lab.folder, env=lab.env, check=True)
    rows = lab.json("run", "serving.yaml", "--set", "model=[bert-1,bert-2,bert-3]", "--set", "repeat=2")
    assert len(rows) == 18 and all(row["metrics"]["requests_per_s"] > 0 for row in rows)
    logs = [log.read_text() for log in sorted((lab.folder / "runs/serving/services").iterdir())]
    assert [f"serving bert-{number}" in log for number, log in enumerate(logs, 1)] == [True] * 3
