"""`onward init --from-wandb`: the spec that it writes, and what a script for W&B then sees."""

import json
import math
import sys

import pytest
import yaml

PRINTS_ARGUMENTS = """
    import json, sys
    print(json.dumps([open(word).read() if word.endswith(".json") else word for word in sys.argv[1:]]))
    """
AWKWARD_TEXT = 'it\'s "$(touch x)" {{lr}} {{{ ${envvar:HOME} \\ # é😀\u2028\x85\n: end'
ONE_AXIS = "parameters: {x: {values: [1, 2]}}\n"
GRID = "method: grid\n" + ONE_AXIS
SCORED = GRID + "metric: {name: loss}\n"


@pytest.fixture(autouse=True)
def own_python(lab):
    lab.env["PATH"] = f"{sys.prefix}/bin:{lab.env['PATH']}"


@pytest.fixture
def offline(lab):
    lab.go_offline()
    lab.env.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", HOME=str(lab.folder))


def convert(lab, text=None, code=0, **keys):
    """Returns the messages."""
    lab.write("sweep.yaml", text or yaml.safe_dump({"program": "train.py", "method": "grid", **keys}))
    return lab.onward("init", "--from-wandb", "sweep.yaml", "spec.yaml", code=code).stderr


def written(lab):
    return yaml.safe_load(lab.read("spec.yaml"))


def is_named(lab, messages, words):
    return words in messages and any(
        line.startswith("#") and words in line for line in lab.read("spec.yaml").splitlines()
    )


def test_a_grid_runs_every_combination(lab):
    lab.write("train.py", PRINTS_ARGUMENTS)
    convert(
        lab,
        """
        program: train.py
        method: grid
        parameters:
          amp: {value: yes}
          lr: {value: 1e-4}
          rows: {value: 1_000}
          layers: {min: 1, max: 2}
          opt: {values: [adam, "no", adam]}
        """,
    )
    assert "--layers=1 --opt=adam" in lab.onward("plan", "spec.yaml").stdout
    lab.run()
    assert [json.loads(output) for output in lab.outputs()] == [
        ["--amp=True", "--lr=0.0001", "--rows=1000", f"--layers={layers}", f"--opt={opt}"]
        for layers in (1, 2)
        for opt in ("adam", "no")
    ]


@pytest.mark.parametrize(
    ("parameter", "expected", "note"),
    [
        ("min: 1, max: 8", {"int": [1, 8]}, None),
        ("min: 1.0, max: 8.0", {"uniform": [1, 8]}, None),
        ("min: 0, max: 0.5", {"uniform": [0, 0.5]}, "only one end"),
        ("distribution: uniform, min: 1, max: 8", {"uniform": [1, 8]}, None),
        (
            "values: [a, b, c], probabilities: [0.75, 0, 0.25]",
            {"choice": ["a", "c"], "weights": [0.75, 0.25]},
            None,
        ),
        ("values: [a, b, a]", {"choice": ["a", "b"], "weights": [2, 1]}, "lists it once"),
        ("distribution: log_uniform, min: -3, max: 0", {"log_uniform": [math.exp(-3), 1]}, None),
        (
            "distribution: log_uniform, min: 0.5, max: 1",
            {"log_uniform": [math.exp(0.5), math.e]},
            "exponents",
        ),
        ("distribution: log_uniform_values, min: 1e-3, max: 1", {"log_uniform": [0.001, 1]}, None),
        ("distribution: inv_log_uniform, min: 0, max: 3", {"log_uniform": [math.exp(-3), 1]}, None),
        ("distribution: inv_log_uniform_values, min: 0.1, max: 2", {"log_uniform": [0.1, 2]}, None),
        ("distribution: q_uniform, min: 10, max: 100, q: 8", {"int": [8, 96], "step": 8}, "chances"),
        (
            "distribution: q_uniform, min: 0.1, max: 0.3, q: 0.1",
            {"uniform": [0.1, 0.3], "step": 0.1},
            "chances",
        ),
        ("distribution: q_log_uniform, min: 0, max: 3", {"int": [1, 20], "log": True}, "chances"),
        (
            "distribution: q_log_uniform_values, min: 1, max: 64, q: 8",
            {"int": [8, 64], "step": 8, "log": True},
            "round 'x' to 0",
        ),
        ("distribution: normal", {"normal": [0, 1]}, None),
        ("distribution: q_normal, mu: 5, sigma: 2, q: 0.5", {"normal": [5, 2], "step": 0.5}, None),
        ("distribution: log_normal, mu: -2", {"log_normal": [-2, 1]}, None),
        ("distribution: q_log_normal, mu: 3", {"log_normal": [3, 1], "step": 1}, "round 'x' to 0"),
        ("distribution: beta", {"uniform": [0, 1]}, None),
        ("distribution: q_beta, a: 2, b: 5, q: 0.25", {"uniform": [0, 1], "step": 0.25}, "no beta"),
        ("min: 1, max: 8, q: 2", {"int": [1, 8]}, "'q' is not carried over"),
    ],
)
def test_a_distribution_is_exact_or_named(lab, parameter, expected, note):
    messages = convert(lab, f"program: a.py\nmethod: random\nrun_cap: 7\nparameters: {{x: {{{parameter}}}}}")
    assert written(lab)["search"] == {"method": "random", "trials": 7, "space": {"x": expected}}
    assert is_named(lab, messages, note) if note else "note:" not in messages


def test_a_grid_steps_through_a_range(lab):
    messages = convert(
        lab, parameters={"x": {"distribution": "q_uniform", "min": -0.3, "max": 0.1, "q": 0.1}}
    )
    assert written(lab)["matrix"] == {"x": [-0.3, -0.2, -0.1, 0, 0.1]}
    assert is_named(lab, messages, "includes its 'max'")


def test_bayes_learns_and_says_how_many_trials_it_has(lab):
    messages = convert(lab, "method: bayes\nmetric: {name: val/acc, goal: maximize}\n" + ONE_AXIS)
    spec = written(lab)
    assert (spec["search"]["method"], spec["search"]["trials"]) == ("auto", 50)
    assert spec["objective"] == {"metric": "val/acc", "goal": "max"}
    assert is_named(lab, messages, "has 50 trials")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (GRID, "names no 'program'"),
        (GRID + "run_cap: 1", "--limit 1"),
        (GRID + "controller: {type: local}", "sweep.yaml:3: 'controller' is not carried over"),
        (GRID + "metrics: {name: a}", "Did you mean 'metric'?"),
        (GRID + "metric: {name: a, target: 1}", "'target' is not carried over"),
        (GRID + "command: [a, yes]", "W&B may pass True"),
        (SCORED + "early_terminate: {type: hyperband, min_iter: 1, strict: true}", "'strict' is not"),
        (SCORED + "early_terminate: {type: hyperband, max_iter: 100, s: 2}", "brackets are at 11, 33"),
        ("method: grid\nparameters: {x: {value: 010}}", "010 stays text"),
        ("method: random\nparameters: {x: {value: 1}}", "no parameter varies"),
    ],
)
def test_what_is_not_carried_over_is_named(lab, text, note):
    assert is_named(lab, convert(lab, text), note)


@pytest.mark.parametrize(
    ("hyperband", "steps", "asha"),
    [
        ("min_iter: 3", None, {"min_steps": 3, "factor": 3}),
        ("max_iter: 27, s: 2", 27, {"min_steps": 3, "factor": 3}),
        ("max_iter: 8, s: 9, eta: 2", 8, {"min_steps": 1, "factor": 2}),
    ],
)
def test_hyperband_becomes_asha(lab, hyperband, steps, asha):
    convert(lab, SCORED + f"early_terminate: {{type: hyperband, {hyperband}}}")
    assert (written(lab).get("steps"), written(lab)["asha"]) == (steps, asha)


@pytest.mark.slow
@pytest.mark.parametrize(
    "values",
    [
        {"amp": True, "fast": False, "lr": 1e-05, "name": "a b'c", "scale": 1.0, "seed": -3},
        {"a.b": 1, "args": None, "clip": math.inf, "dims": [1, "x"], "on": True, "text": AWKWARD_TEXT},
        {"net": {"deep": {"on": False}, "name": "x"}, "off": False},
    ],
    ids=["plain", "awkward", "nested"],
)
def test_each_macro_gives_the_arguments_of_wandbs_agent(lab, values, monkeypatch):
    from wandb.sdk.launch.sweeps.utils import create_sweep_command, create_sweep_command_args

    def parameter(value):
        if isinstance(value, dict):
            return {"parameters": {name: parameter(item) for name, item in value.items()}}
        return {"value": value}

    macros = create_sweep_command_args({"args": {name: {"value": value} for name, value in values.items()}})
    del macros["args_dict"]
    macros["args_json_file"] = macros["args_json"]  # The script prints the file's content.
    words = ["--data=${envvar:DATA}/${envvar:NOT_SET}", "{{lr}} {{{a}}} $HOME; *", ""]
    lab.env["DATA"] = "a b"
    monkeypatch.setenv("DATA", "a b")
    lab.write("my {{train}}.py", PRINTS_ARGUMENTS)
    command = ["${env}", "${interpreter}", "${program}", *words, *(f"${{{name}}}" for name in macros)]
    convert(lab, program="my {{train}}.py", command=command, description=AWKWARD_TEXT, **parameter(values))
    lab.run()
    expected = create_sweep_command(words) + [word for macro in macros.values() for word in macro]
    assert json.loads(lab.logs()) == expected


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_an_unedited_script_gets_its_config_and_reports(lab, offline, mode):
    lab.env["WANDB_MODE"] = mode
    lab.write(
        "train.py",
        """
        import json, os, numpy, wandb
        wandb.init(config={"lr": 1.0, "net": {"width": 1}, "epochs": 2})
        print(json.dumps([dict(wandb.config), os.environ["WANDB_PROJECT"]]))
        wandb.log({"val": {"loss": wandb.config.lr / 100}, "step": 7, "note": "text"})
        wandb.run.log(data={"width": numpy.array([wandb.config.net["width"]]), "many": numpy.ones(3)})
        wandb.summary["best"] = numpy.float32(0.5)
        """,
    )
    parameters = {
        "lr": {"values": [1e-5]},
        "net": {"parameters": {"width": {"values": [64]}}},
        "data.text": {"value": AWKWARD_TEXT},
    }
    convert(lab, parameters=parameters, metric={"name": "val.loss"}, project="{{a}}")
    lab.run()
    config = {"lr": 1e-5, "net": {"width": 64}, "epochs": 2, "data.text": AWKWARD_TEXT}
    assert json.loads(lab.logs().splitlines()[0]) == [config, "{{a}}"]
    (row,) = lab.results()
    assert row["params"] == {"lr": 1e-5, "net.width": 64, "data.text": AWKWARD_TEXT}
    reported = [row["metrics"].get(name) for name in ("val.loss", "logged_step", "width", "many", "best")]
    assert reported == [1e-5 / 100, 7, 64, None, 0.5 if mode == "offline" else None]


@pytest.mark.slow
def test_hyperband_stops_an_unedited_script(lab, offline):
    lab.write(
        "train.py",
        """
        import argparse, wandb
        parser = argparse.ArgumentParser()
        parser.add_argument("--x", type=int)
        x = parser.parse_args().x
        with wandb.init() as run:
            for epoch in range(1, 7):
                run.log({"batch_loss": 1.0}, step=100 * epoch)
                run.log({"loss": x / epoch}, step=100 * epoch)
        """,
    )
    convert(lab, SCORED + "program: train.py\nearly_terminate: {type: hyperband, max_iter: 4, s: 1, eta: 2}")
    lab.run()
    assert lab.statuses() == ["ok", "stopped"]
    curve = [(row["step"], row["loss"]) for row in lab.steps() if row.get("loss")]
    assert curve == [(epoch, 1 / epoch) for epoch in range(1, 7)]


def test_the_users_own_sitecustomize_still_runs(lab):
    lab.env["PYTHONPATH"] = str(lab.write("site/sitecustomize.py", "import sys; sys.mark = 1").parent)
    lab.write("train.py", "import sys; print(sys.mark)")
    convert(lab, GRID)
    lab.run()
    assert lab.outputs() == ["1\n", "1\n"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("command: ./bench", 1, "'method' and 'parameters'"),
        (ONE_AXIS + "method: bayesian", 2, "'bayesian'"),
        (ONE_AXIS + "method: bayes", 2, "needs a 'metric'"),
        (GRID + "metric: {name: a, goal: up}", 3, "'up'"),
        (GRID + "run_cap: 0", 3, "run_cap"),
        (GRID + "command: python a.py", 3, "a list of arguments"),
        (GRID + "command:\n- ${arg}", 4, "Did you mean '${args}'?"),
        (SCORED + "early_terminate: {type: hyperband}", 4, "'min_iter'"),
        (SCORED + "early_terminate: {type: hyperband, max_iter: 9}", 4, "needs 's'"),
        ("method: grid\nparameters:\n  x: 3", 3, "{value: 1}"),
        ("method: grid\nparameters:\n  x: {values: []}", 3, "one value or more"),
        ("method: grid\nparameters:\n  x: {min: 0.1, max: 0.2}", 3, "a grid cannot"),
        ("method: grid\nparameters:\n  x: {min: 0, max: 99999999}", 3, "more than 10,000"),
        ("method: grid\nparameters:\n  a: {parameters: {b: {value: 1}}}\n  a.c: {value: 1}", 4, "nested"),
        ("method: random\nparameters:\n  x: {min: 2, max: 1}", 3, "above 'max'"),
        ("method: random\nparameters:\n  x: {distribution: uniform, min: 2}", 3, "'max' is missing"),
        ("method: random\nparameters:\n  x: {distribution: loguniform}", 3, "'log_uniform'"),
        (
            "method: random\nparameters:\n  x: {distribution: log_uniform_values, min: 0, max: 1}",
            3,
            "above zero",
        ),
        ("method: random\nparameters:\n  x: {values: [1], probabilities: [1, 0]}", 3, "for each value"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_line(lab, text, line, words):
    message = convert(lab, text, code=2)
    assert f"sweep.yaml:{line}:" in message
    assert words in message
    assert [path.name for path in lab.folder.iterdir()] == ["sweep.yaml"]


def test_a_spec_that_would_not_load_is_not_written(lab):
    axes = {name: {"min": 1, "max": 1000} for name in "abc"}
    assert "nothing was written" in convert(lab, parameters=axes, code=2)
    assert [path.name for path in lab.folder.iterdir()] == ["sweep.yaml"]


def test_nothing_is_overwritten(lab):
    lab.write("sweep.yaml", GRID)
    lab.write("onward_wandb.py", "mine")
    assert "is kept" in lab.onward("init", "--from-wandb", "sweep.yaml").stderr
    assert lab.read("onward_wandb.py") == "mine"
    lab.write("onward.yaml", "mine")
    assert "exists already" in lab.onward("init", "--from-wandb", "sweep.yaml", code=2).stderr
    assert lab.read("onward.yaml") == "mine"
