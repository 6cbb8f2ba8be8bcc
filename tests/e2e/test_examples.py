"""The examples and the demo, as the README gives them."""

import shutil
import subprocess

import pytest
from lab import ROOT


def test_the_matmul_example_reports_a_speed(lab):
    shutil.copytree(
        ROOT / "examples" / "matmul", lab.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("runs")
    )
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
