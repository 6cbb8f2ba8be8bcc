"""The examples and the demo, as the README gives them."""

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
def test_the_backends_example_gives_speedups(lab, torch):
    lab.copy_example("backends")
    lab.onward("run", "backends.yaml", "--where", "batch = 1 and repeat = 0 and model != 'conv'")
    found = lab.json(
        "speedup", "backends.yaml", "--metric", "latency_s", "--by", "backend", "--baseline", "eager"
    )
    assert {(row["workload"], row["variant"]) for row in found["rows"]} == {
        (model, backend) for model in ["mlp", "attention"] for backend in ["eager", "inference", "bf16"]
    }


@pytest.mark.slow
@pytest.mark.heavy
def test_the_fine_tuning_example_gives_speed_and_memory(lab, torch):
    lab.copy_example("finetune")
    rows = lab.json("run", "finetune.yaml", "--where", "batch = 4 and ifnull(rank, 4) = 4")
    full, lora = (row["metrics"] for row in rows)
    assert [row["scenario"] for row in rows] == ["full", "lora"]
    assert 0 < lora["trainable_parameters"] < full["trainable_parameters"] / 10
    assert all(m["tokens_per_s"] > 0 and m["host_memory_bytes"] > 2**20 for m in (full, lora))
