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
