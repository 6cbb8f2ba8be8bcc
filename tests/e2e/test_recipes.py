"""The recipes of docs/recipes.md."""

import http.server
import subprocess
import sys
import threading
import venv

import pytest
from lab import ROOT, cannot_run, wait_for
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


@pytest.fixture
def apptainer(lab):
    """Runs as a user with no privileges. The image is empty, and borrows the host's programs."""
    programs = ROOT / "build" / "apptainer" / "bin"
    if not (programs / "apptainer").exists():
        cannot_run("Apptainer is not in build/apptainer; scripts/test --all puts it there, with micromamba")
    lab.env.update(PATH=f"{programs}:{lab.env['PATH']}", HOME=str(lab.folder), APPTAINER_BIND="/usr")
    lab.prefix = ["unshare", "--map-user=1000", "--map-group=1000"]
    lab.write("image/opt/greeting", "from the image")
    for name in ("bin", "lib", "lib64"):
        (lab.folder / "image" / name).symlink_to(f"usr/{name}")
    (lab.folder / "image/usr").mkdir()
    (lab.folder / "image/opt/python").symlink_to("/usr/bin/python3")
    subprocess.run(
        ["apptainer", "-q", "build", "image.sif", "image"], cwd=lab.folder, env=lab.env, check=True
    )
    lab.env["APPTAINERENV_PREPEND_PATH"] = "/opt"
    lab.spec(recipe("Apptainer"))


@pytest.mark.slow
def test_a_trial_in_apptainer_is_stopped_resumed_and_measured(lab, apptainer):
    lab.write(
        "train.py",
        """
        import json, os, signal, sys

        def report(**values):
            with open(os.environ["ONWARD_METRICS"], "a") as file:
                print(json.dumps(values), file=file)

        def save(*_):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            with open(os.environ["ONWARD_CHECKPOINT_DIR"] + "/saved", "w") as file:
                file.write(open("/opt/greeting").read())
            report(step=1, checkpoint="saved")
            sys.exit()

        if "ONWARD_RESUME_FROM" not in os.environ:
            signal.signal(signal.SIGTERM, save)
            print(file=open("launches", "a"))
            signal.pause()
        ballast = b"x" * 2**28
        print(open(os.environ["ONWARD_RESUME_FROM"]).read(), json.loads(os.environ["ONWARD_PARAMS"])["text"])
        """,
    )
    flags = ["--limit", "1", "--set", "checkpoints.wait=0s", "--set", "params.text=$(echo code) `echo too`"]
    coordinator = lab.start(*flags, launched=1)
    coordinator.terminate()
    assert coordinator.wait() == 75
    wait_for(lambda: lab.processes() == [])
    assert lab.history("checkpoints_saved") == [(1,)]
    lab.run(*flags)
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", 1)]
    assert lab.logs() == "from the image $(echo code) `echo too`\n"
    assert lab.results()[0]["metrics"]["max_rss_bytes"] > 2**28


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
    lab.go_offline()
    lab.env["PATH"] = f"{sys.prefix}/bin:{lab.env['PATH']}"


def wandb_records(path):
    """Reads a short offline run. The file and each record have a header of 7 bytes, the latter with a length."""
    from wandb.proto.wandb_internal_pb2 import Record

    rest = path.read_bytes()[7:]
    while rest:
        end = 7 + int.from_bytes(rest[4:6], "little")
        yield Record.FromString(rest[7:end])
        rest = rest[end:]


@pytest.mark.slow
def test_wandb_has_one_run_for_a_trial_with_the_step_as_its_axis(lab, offline):
    lab.env.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", HOME=str(lab.folder))
    lab.write("train.py", recipe("W&B", "python") + CRASHES_ONCE)
    lab.spec(recipe("W&B") + "retries: 1")
    lab.run("--limit", "1")
    files = sorted(lab.folder.glob("wandb/offline-run-*/*.wandb"))
    assert {file.name for file in files} == {f"run-{lab.trial()}.wandb"}
    records = list(wandb_records(files[-1]))
    assert "train_step" in [record.metric.step_metric for record in records]
    logged = [item for record in records for item in record.history.item]
    assert [item.value_json for item in logged if "train_step" in (item.key, *item.nested_key)] == [
        "1",
        "2",
        "3",
    ]


@pytest.mark.slow
def test_mlflow_has_one_run_for_a_trial_whose_arguments_change(lab, offline):
    lab.env.update(MLFLOW_TRACKING_URI="sqlite:///mlflow.db", MLFLOW_DISABLE_TELEMETRY="true")
    sign = (
        "run = mlflow.last_active_run()\nprint(run.info.run_id, run.data.params, file=open('launches', 'a'))"
    )
    lab.write("train.py", recipe("MLflow", "python") + sign + CRASHES_ONCE)
    lab.spec(command="python train.py --output_dir {{checkpoint_dir}}", retries=1)
    lab.run()
    first, second = lab.launches()
    assert first == second
    assert "--output_dir" in first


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
