"""`--help`, its examples, and the errors for pasted or huge input."""

import json
import re
import shutil
import subprocess

import pytest
from lab import MEMBER, ONWARD, ROOT, Lab

BENCH = {
    "command": "./bench",
    "matrix": {"backend": ["eager", "fast"], "model": ["a"], "batch": [16]},
    "metrics": {"wall_s": {"goal": "min"}},
}
TRAINING = {"command": MEMBER, "params": {"every": 10, "heeds": "checkpoint"}, "steps": 20}
SPECS = {
    "bench.yaml": BENCH,
    "train.yaml": TRAINING | {"matrix": {"lr": [0.1]}},
    "pbt.yaml": TRAINING
    | {
        "matrix": {"lr": [0.01, 0.1]},
        "objective": {"metric": "q", "goal": "max"},
        "pbt": {"interval": 10, "mutate": {"lr": {"log_uniform": [0.005, 0.1]}}},
    },
    "search.yaml": {
        "command": """echo '{"y": {{x}} }' >> "$ONWARD_METRICS" """,
        "matrix": {"model": ["a", "b"]},
        "objective": {"metric": "y", "goal": "min"},
        "search": {"trials": 6, "space": {"x": {"uniform": [0, 1]}}},
    },
}


def examples():
    def output(*arguments):
        return subprocess.check_output([ONWARD, *arguments], text=True)

    commands = re.findall(r"(?m)^  ([a-z-]+)  ", output("--help"))
    return [
        line.strip()
        for name in commands
        for line in output(name, "--help").split("Examples:\n")[1].strip().splitlines()
    ]


def xla_row(dynamo, xla, seconds):
    experiment = {"accelerator_model": "a", "xla": xla, "dynamo": dynamo, "test": "eval", "batch_size": 1}
    row = {"model": {"suite_name": "s", "model_name": "m"}, "experiment": experiment, "timestamp": 1}
    return json.dumps(row | {"metrics": {"total_time": [9, 9, 9, seconds, seconds]}}) + "\n"


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """A folder with all that the examples name."""
    lab = Lab(tmp_path_factory.mktemp("help"))
    for name, keys in SPECS.items():
        lab.write(name, json.dumps(keys))
    lab.write("sweep.yaml", "program: train.py\nmethod: grid\nparameters: {lr: {values: [1, 2]}}")
    lab.write("results.jsonl", xla_row("inductor", None, 2) + xla_row("openxla", "PJRT", 1))
    timed = {"run_type": "iteration", "iterations": 1, "real_time": 1, "cpu_time": 1, "time_unit": "ns"}
    benchmarks = [
        timed | {"name": f"{family}/8", "run_name": f"{family}/8"} for family in ("BM_loop", "BM_simd")
    ]
    lab.write("gbench.json", json.dumps({"context": {}, "benchmarks": benchmarks}))
    lab.write("old.csv", "model,tokens_per_s\na,100\n")
    lab.write("new.csv", "model,tokens_per_s\na,101\n")
    lab.write(
        "results.csv",
        "date,model,tokens_per_s\n" + "".join(f"2026-01-0{day},a,10{day}\n" for day in range(1, 9)),
    )
    lab.write("bench", "#!/bin/sh\n", executable=True)
    lab.write(".gitignore", "runs\n")
    lab.git("init")
    lab.commit()
    lab.git("tag", "v1.2")
    lab.git("switch", "--create", "slower")
    lab.commit(bench="#!/bin/sh\nsleep 0.1\n")
    for name in SPECS:
        lab.onward("run", name)
    for name in ("main", "branch", "nightly-1", "nightly-2"):
        lab.onward("run", "bench.yaml", "--dir", f"runs/{name}")
    yield lab.folder
    lab.close()


@pytest.mark.parametrize("example", examples())
def test_an_example_works(lab, users_files, example):
    if not example.startswith("onward init") or "--from-wandb" in example:
        shutil.copytree(users_files, lab.folder, dirs_exist_ok=True)
    for folder in (".local/share/bash-completion/completions", ".zfunc"):
        (lab.folder / folder).mkdir(parents=True)
    source = example.split()[2:3]
    if "9f2c" in example:
        example = re.sub(r"9f2c\w*", lab.json("results", *source)[0]["trial"][:8], example)
    if "--by revision" in example:
        lab.onward("run", "bench.yaml", "--set=revisions=[main, HEAD]", "--set=repeat=6", "--yes")
    if "shard-" in example:
        lab.onward("run", "bench.yaml", "--shard=0/2")
        lab.onward("run", "bench.yaml", "--shard=1/2")
    example = example.replace("/scratch", ".").replace("8080", "0")
    if example.startswith("onward serve"):
        example = f"grep -m1 http:// <(exec {example} 2>&1) && kill $!"
    result = subprocess.run(
        ["bash", "-c", example],
        cwd=lab.folder,
        env=lab.env | {"HOME": str(lab.folder)},
        capture_output=True,
        text=True,
    )
    # A comparison exits with 1 for a slower commit, and may for noise.
    assert result.returncode in ({0, 1} if example.startswith("onward compare") else {0}), result.stderr
    assert "error" not in result.stderr


def test_the_commands_are_grouped_by_task(lab):
    groups = dict(re.findall(r"(?m)^([A-Z][\w ]+):\n((?:  .*\n)+)", lab.onward("--help").stdout))
    assert re.findall(r"(?m)^  (\S+)", groups["Judge benchmarks"]) == [
        "compare",
        "speedup",
        "history",
        "bisect",
    ]
    assert sum(text.count("\n") for text in groups.values()) == len(lab.commands())


@pytest.mark.parametrize("name", ["gate", "huggingface", "function"])
def test_a_starter_is_its_example_and_overwrites_nothing(lab, name):
    lab.onward("init", "--starter", name)
    written = {path.name: path.read_text() for path in lab.folder.iterdir()}
    assert written == {path.name: path.read_text() for path in (ROOT / "examples" / name).glob("*.*")}
    before = lab.snapshot()
    assert "exists already" in lab.onward("init", "--starter", name, code=2).stderr
    if name != "function":
        assert "of its own" in lab.onward("init", "--starter", name, "other.yaml", code=2).stderr
    assert lab.snapshot() == before
    assert "Did you mean 'gate'?" in lab.onward("init", "--starter", "gat", code=2).stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n  // why\n  "command": "true"\n}', "a.json:2: JSON has no comments"),
        ("a.json", '/* why */ {"command": "true"}', "a.json:1: JSON has no comments"),
        # YAML would run these three, with the comment or the space in a value.
        ("a.json", '{"command": "true",\n"matrix": {"x": [1, // one\n2]}}', "a.json:2: JSON has no comments"),
        ("a.json", '{"command": "a \\" //",\n"params": {"x": 1 // one\n}}', "a.json:2: JSON has no comments"),
        ("a.json", '{"command":\u00a0"true"}', "no-break space"),
        ("a.yaml", '{\n  "command": "true", // why\n  "repeat": 2\n}', "a.yaml:2: JSON has no comments"),
        ("a.yaml", "```yaml\ncommand: x\n```", "a.yaml:1: this is a Markdown fence"),
        ("a.yaml", 'Here it is:\n\n~~~json\n{"command": "x"}\n~~~', "a.yaml:3: this is a Markdown fence"),
        ("a.yaml", "command:\u00a0x\nrepeat: 2", "a.yaml:1: this line has a no-break space"),
    ],
)
def test_pasted_text_gets_an_error_that_names_the_cause(lab, name, text, message):
    lab.write(name, text.encode())
    assert message in lab.onward("run", name, code=2).stderr


def test_slashes_in_strings_and_the_comments_of_yaml_are_fine_in_json(lab):
    lab.write("a.json", '{"command": "echo //a /* \u00a0",  # see http://example.org\n"repeat": 2}')
    assert lab.json("plan", "a.json")["add"] == 2


def test_results_in_a_fence_get_an_error_that_names_it(lab):
    lab.write("a.json", '```json\n[{"model": "a", "time_s": 2}]\n```\n')
    assert "starts with a Markdown fence" in lab.onward("results", "a.json", code=2).stderr


LONG = "é" * 100_000


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ({"command": "echo {{" + LONG + "}}"}, []),
        ({"exclude": [LONG + " >"]}, []),
        ({"matrix": {"a": [LONG, LONG]}}, []),
        ({"exclude": ["a\n" * 100_000]}, []),
        ({}, ["--where", LONG[:50_000]]),
    ],
    ids=["placeholder", "expression", "value", "lines", "flag"],
)
def test_an_error_never_echoes_a_huge_input(lab, keys, flags):
    lab.spec(**{"command": "true"} | keys)
    assert 0 < len(lab.refusal(*flags).encode()) < 21_000
