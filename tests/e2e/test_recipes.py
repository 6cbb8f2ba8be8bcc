"""The recipes of docs/recipes.md."""

import http.server
import sys
import threading
import venv

import pytest
from manual import block
from stand_in_gpus import H100

CRASHES_ONCE = "\nimport os\nassert os.environ['ONWARD_ATTEMPT'] == '2'\n"


def recipe(heading, language="yaml"):
    return block(language, f"recipes: {heading}")


def record_calls_of(lab, program):
    lab.write(
        f"bin/{program}",
        """#!/bin/bash
        for word; do if [[ $word == /dev/fd/* ]]; then cat "$word" >> variables; fi; done
        echo "$*" >> launches""",
        executable=True,
    )
    lab.env["PATH"] = f"{lab.folder}/bin:{lab.env['PATH']}"


def test_each_environment_runs_its_own_trial(lab):
    for name in ("stable", "nightly"):
        venv.create(lab.folder / "envs" / name, symlinks=True)
    lab.write("bench.py", "import sys; print(sys.prefix.split('/')[-1])")
    lab.spec(recipe("A virtual environment, or conda"))
    lab.run()
    assert lab.outputs() == ["stable\n", "nightly\n"]


def test_apptainer_is_given_the_folder(lab):
    record_calls_of(lab, "apptainer")
    lab.spec(recipe("Apptainer"))
    lab.run()
    assert lab.launches()[0] == f"exec --nv --bind {lab.folder} image.sif python train.py --lr 1e-4"


def test_a_container_gets_the_trials_variables_and_is_removed(lab, gpus):
    gpus.install(H100)
    record_calls_of(lab, "docker")
    lab.spec(recipe("Docker"))
    lab.run("--limit", "1")
    before, run, after = lab.launches()
    assert before == after == f"rm --force onward-{lab.trial()}"
    assert f'--name onward-{lab.trial()} --memory 8g --gpus "device=0"' in run
    assert run.endswith("my-image python train.py --lr 1e-4")
    assert f"ONWARD_TRIAL={lab.trial()}\n" in lab.read("variables")


@pytest.fixture
def offline(lab):
    lab.prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$0" "$@"']
    lab.env["PATH"] = f"{sys.prefix}/bin:{lab.env['PATH']}"


@pytest.mark.slow
def test_wandb_has_one_run_for_a_trial(lab, offline):
    lab.env.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", HOME=str(lab.folder))
    lab.write("train.py", "import wandb\nprint(wandb.init().id, file=open('launches', 'a'))" + CRASHES_ONCE)
    lab.spec(recipe("W&B and MLflow") + "retries: 1")
    lab.run("--limit", "1")
    assert lab.launches() == [lab.trial()] * 2


@pytest.mark.slow
def test_mlflow_has_one_run_for_a_trial(lab, offline):
    lab.env.update(MLFLOW_TRACKING_URI="sqlite:///mlflow.db", MLFLOW_DISABLE_TELEMETRY="true")
    sign = "print(mlflow.last_active_run().info.run_id, file=open('launches', 'a'))"
    lab.write("train.py", recipe("W&B and MLflow", "python") + sign + CRASHES_ONCE)
    lab.spec(command="python train.py", retries=1)
    lab.run()
    first, second = lab.launches()
    assert first == second


def test_a_webhook_is_told_how_the_run_ended(lab):
    told = []

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            told.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab.env.update(WEBHOOK=f"http://127.0.0.1:{server.server_port}/", no_proxy="*")
        lab.spec(recipe("A notification when a run ends"))
        lab.run("--set", "command=exit 0")
        server.shutdown()
    assert "finished" in told[0]
    assert "1 ok" in told[0]


def test_each_trial_runs_what_its_flags_built(lab):
    lab.write("kernel.cpp", "int main() {}")
    lab.spec(recipe("Compiler flags"))
    rows = lab.json("run", "spec.yaml", "--set", "repeat=1")
    assert [(row["params"]["flags"], row["status"]) for row in rows] == [
        (["-O1"], "ok"),
        (["-O2"], "ok"),
        (["-O3", "-funroll-loops"], "ok"),
    ]
