"""How parameters reach a script: {{config_file}}, {{params_file}}, {{args}}, `env` and launchers."""

import json
import math
import subprocess
import sys

import pytest
import yaml
from manual import block

BASE = """
    defaults: &defaults
      width: 8
      norm: {eps: 1.0e-6}
    encoder: {<<: *defaults, name: "1.10"}
    decoder: *defaults
    rate: &rate 0.1
    optim:
      lr: *rate   # a comment
      betas: [0.9, 0.999]
      schedule:
    prompt: |
      Answer {{ question }}: naïve
    flat.key: on
    shape: !!python/tuple [1, 2]
"""
AWKWARD = {
    "small": "1e-5",
    "large": "1e5",
    "hexadecimal": "0x10",
    "no": "no",
    "version": "'3.10'",
    "sexagesimal": "'1:30'",
    "empty": "''",
    "quotes": r'"it\u0027s \"$(touch hacked)\" \\\n# é\\"',
    "nothing": "null",
    "list": "[1e-3, a b, true]",
}
AWKWARD_READ = {
    "small": 1e-5,
    "large": 1e5,
    "hexadecimal": 16,
    "no": "no",
    "version": "3.10",
    "sexagesimal": "1:30",
    "empty": "",
    "quotes": 'it\'s "$(touch hacked)" \\\n# é\\',
    "nothing": None,
    "list": [1e-3, "a b", True],
}


def params_yaml(values):
    return "params:\n" + "".join(f"  {name}: {value}\n" for name, value in values.items())


def written_config(lab, params, base="base.yaml"):
    lab.spec(f"command: cat {{{{config_file}}}}\nconfig: {base}\n" + params_yaml(params))
    warnings = lab.run().stderr
    return lab.outputs()[0], warnings


def test_dotted_names_set_nested_keys_and_nothing_else_changes(lab):
    expected = yaml.unsafe_load(lab.write("base.yaml", BASE).read_text())
    params = {
        "encoder.norm.eps": "1e-3",
        "decoder.width": 16,
        "rate": 0.5,
        "optim.betas.1": 0.95,
        "flat.key": 1,
    }
    text, warnings = written_config(lab, params)
    expected = json.loads(json.dumps(expected)) | {"rate": 0.5, "flat.key": 1, "shape": (1, 2)}
    expected["encoder"]["norm"]["eps"] = 1e-3
    expected["decoder"]["width"] = 16
    expected["optim"].update(lr=0.5, betas=[0.9, 0.95])
    assert yaml.unsafe_load(text) == expected
    assert "warning" not in warnings


def test_an_alias_keeps_its_value_when_the_section_of_its_anchor_is_replaced(lab):
    lab.write("base.yaml", "a: {b: &b [1]}\nc: *b\n")
    assert yaml.safe_load(written_config(lab, {"a": 2})[0]) == {"a": 2, "c": [1]}


@pytest.mark.parametrize("base", ["base.yaml", "base.json"])
def test_values_keep_their_types_in_pyyaml(lab, base):
    lab.write(base, json.dumps(dict.fromkeys(AWKWARD, 0), indent="\t" if base.endswith("json") else None))
    text, _ = written_config(lab, AWKWARD, base)
    assert yaml.safe_load(text) == AWKWARD_READ
    assert isinstance(yaml.safe_load(text)["large"], float)
    assert not base.endswith("json") or json.loads(text) == AWKWARD_READ


def test_the_params_file_reads_alike_as_json_and_as_yaml(lab):
    lab.spec("command: cat {{params_file}}\n" + params_yaml(AWKWARD))
    lab.run()
    assert yaml.safe_load(lab.outputs()[0]) == json.loads(lab.outputs()[0]) == AWKWARD_READ


def test_infinity_stays_a_number(lab):
    lab.write("base.yaml", "clip: 1\n")
    assert yaml.safe_load(written_config(lab, {"clip": ".inf"})[0]) == {"clip": math.inf}
    lab.write("base.json", '{"clip": 1, "floor": -Infinity}')
    text, _ = written_config(lab, {"clip": ".inf"}, "base.json")
    assert json.loads(text) == {"clip": math.inf, "floor": -math.inf}


def test_a_path_that_the_base_lacks_is_added_with_a_warning(lab):
    lab.write("base.yaml", BASE)
    text, warnings = written_config(lab, {"optim.lrr": 1, "lr": 2, "optim.schedule.kind": "cosine"})
    assert yaml.unsafe_load(text)["optim"]["schedule"] == {"kind": "cosine"}
    for name in ("optim.lrr", "lr"):
        assert (
            f"has no '{name}', so it is added, and the script may ignore it. Did you mean 'optim.lr'?"
            in warnings
        )


def test_parameters_with_another_use_stay_out_and_placeholders_are_filled(lab):
    lab.write("base.yaml", "out: here\nseed: 0\nresume: x\n")
    params = {
        "out": "{{checkpoint_dir}}/a",
        "seed": 1,
        "resume": "{{resume_from}}",
        "cores": 1,
        "tool": "cat",
        "note": 1,
    }
    keys = {"resources": {"cpus": "{{cores}}"}, "args": {"omit": ["note"]}, "config": "base.yaml"}
    lab.spec(command="{{tool}} {{config_file}}", params=params, **keys)
    assert "warning" not in lab.run().stderr
    folder = lab.show()["history"][0]["files"]["checkpoint_dir"]
    assert yaml.safe_load(lab.outputs()[0]) == {"out": folder + "/a", "seed": 1, "resume": None}
    by_hand = subprocess.check_output(["bash", "-c", lab.show()["command"]], env=lab.env, text=True)
    assert yaml.safe_load(by_hand)["out"].endswith("/checkpoints/a")


def test_a_changed_value_in_the_base_outdates_results_and_a_comment_does_not(lab):
    lab.write("base.yaml", "a: 1\nb: 2\n")
    written_config(lab, {"a": 5})
    lab.write("base.yaml", "# A remark.\r\na: 1\r\nb:   2\r\n")
    assert lab.plan()["add"] == 0
    lab.write("base.yaml", "a: 1\nb: 3\n")
    assert lab.plan()["reasons"] == ["the file of 'config' changed"]
    (lab.folder / "base.yaml").unlink()
    assert lab.json("results", "runs/spec")[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("base", "keys", "message"),
    [
        ("a: 1", {"params": {"a.b": 1}}, "'a' is a value and has no keys"),
        ("a: [1]", {"params": {"a.1": 1}}, "is a list of 1 item"),
        ("a: 1\nb: [", {}, "base.yaml:3"),
        ("- 1", {}, "not a map"),
        ("a: 1\n---\na: 2", {}, "second YAML document"),
        ("a: &a [*a]", {}, "no anchor"),
        ("a: " + "[" * 200, {}, "limit of 100"),
        ("a: 1", {"config": "bsae.yaml"}, "Did you mean 'base.yaml'"),
        ("a: 1", {"command": "cat base.yaml"}, "nothing uses this file"),
        ("a: 1", {"config": None}, "needs the key 'config'"),
        ("a: 1", {"args": {"style": "hydra"}}, "has no {{args}}"),
        ("a: 1", {"args": {"omit": ["gpu"]}, "params": {"gpus": 1}}, "'gpus'"),
    ],
)
def test_a_config_that_cannot_work_is_refused(lab, base, keys, message):
    lab.write("base.yaml", base)
    lab.spec(**{"command": "cat {{config_file}}", "config": "base.yaml", **keys})
    assert message in lab.refusal()


def test_what_the_params_file_leaves_flat_is_warned_of(lab):
    lab.spec(command="cat {{params_file}}", params={"optim.lr": 1, "out": "{{output_dir}}"})
    warnings = lab.run("--quiet").stderr
    assert "has 'optim.lr' as one flat key" in warnings
    assert "does not fill the placeholder in 'out'" in warnings


def test_argparse_gets_flags_lists_and_negative_numbers(lab):
    lab.write(
        "train.py",
        """
        import argparse, json
        parser = argparse.ArgumentParser()
        parser.add_argument("--amp", action="store_true")
        parser.add_argument("--x", type=float, default=7)
        parser.add_argument("--dims", type=int, nargs="*")
        print(json.dumps(list(vars(parser.parse_args()).values())))
        """,
    )
    lab.spec(
        f"command: {sys.executable} train.py {{{{args}}}}\nargs: {{style: argparse, omit: gpus}}\nparams: {{gpus: 1}}\n"
        "include: [{amp: true, x: 0, dims: [16, 32]}, {amp: false, x: null, dims: []}, {x: -1e-5}]"
    )
    lab.run()
    assert [json.loads(text) for text in lab.outputs()] == [
        [True, 0, [16, 32]],
        [False, 7, []],
        [False, -1e-5, None],
    ]


def test_a_variable_is_unset_when_its_parameter_is_null(lab):
    lab.env["LIMIT"] = "inherited"
    lab.spec(
        command='echo "${LIMIT-unset} $OLD"',
        env={"LIMIT": "n={{n?}}", "OLD": "{{n}}"},
        matrix={"n": [0, None]},
    )
    lab.run()
    assert [text.strip() for text in lab.outputs()] == ["n=0 0", "unset null"]


@pytest.mark.parametrize("ending", ["", " | cat"])
def test_a_parameter_chooses_a_launcher_of_several_words(lab, ending):
    for name in ("accelerate", "alone"):
        lab.write(name, f'#!/bin/sh\nprintf "%s|" {name} "$@"', executable=True)
    lab.spec(
        command="{{*launcher}} train.py {{args}}" + ending,
        matrix={"gpus": [1, 2]},
        params={"targets": ["q proj", "v"]},
        computed={"launcher": "iif(gpus > 1, './accelerate launch --num_processes ' || gpus, './alone')"},
        args={"style": "argparse", "omit": ["gpus", "launcher"]},
    )
    lab.run()
    rest = "train.py|--targets|q proj|v|"
    assert lab.outputs() == ["alone|" + rest, "accelerate|launch|--num_processes|2|" + rest]


HYDRA_APP = """
    import json
    import hydra
    from omegaconf import OmegaConf

    @hydra.main(version_base=None, config_path=".", config_name="base")
    def main(config):
        print(json.dumps(OmegaConf.to_container(config)))

    main()
"""


@pytest.mark.slow
def test_hydra_and_omegaconf_get_every_value_as_it_is(lab, torch):
    lab.write("base.yaml", json.dumps(dict.fromkeys(AWKWARD) | {"optim": {"lr": 1}, "section": {"a": 1}}))
    lab.write("app.py", HYDRA_APP)
    load = "import json, sys, omegaconf as o; print(json.dumps(o.OmegaConf.to_container(o.OmegaConf.load(sys.argv[1]))))"
    lab.spec(
        params_yaml(AWKWARD | {"optim.lr": "3e-4", "section": "{a: 'x,y'}"})
        + "scenarios:\n  hydra: {command: 'python app.py {{args}}', args: {style: hydra}}\n"
        + f"  file: {{command: [python, -c, {json.dumps(load)}, '{{{{config_file}}}}'], config: base.yaml}}"
    )
    lab.run()
    expected = AWKWARD_READ | {"optim": {"lr": 3e-4}, "section": {"a": "x,y"}}
    assert [json.loads(text) for text in lab.outputs()] == [expected] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "script"),
    [
        ("Hydra", HYDRA_APP),
        (
            "A script that takes one YAML file",
            "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))",
        ),
    ],
    ids=["hydra", "yaml"],
)
def test_the_recipes_set_nested_keys(lab, torch, recipe, script):
    lab.write("base.yaml", "optim: {lr: 0.1, betas: [0, 0]}")
    lab.write("train.py", script)
    lab.spec(block("yaml", f"recipes: {recipe}"))
    lab.run()
    assert [json.loads(text) for text in lab.outputs()] == [
        {"optim": {"lr": lr, "betas": [0.9, 0.99]}} for lr in (1e-5, 1e-4)
    ]
    assert not (lab.folder / "outputs").exists()


def test_a_mistyped_path_is_warned_of_although_a_placeholder_uses_it(lab):
    lab.write("base.yaml", "optim: {lr: 1}")
    lab.spec(command="echo {{optimizer.lr}} {{config_file}}", config="base.yaml", params={"optimizer.lr": 2})
    assert "has no 'optimizer.lr'" in lab.run().stderr


@pytest.mark.parametrize("command", ["echo {{args}}", "echo {{out}}"])
def test_a_placeholder_that_reaches_the_command_unfilled_is_warned_of(lab, command):
    lab.spec(command=command, params={"out": "{{checkpoint_dir}}"})
    assert "the placeholder in 'out' reaches the command unfilled" in lab.run().stderr
