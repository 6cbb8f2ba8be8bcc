"""That `onward schema` and the parser agree."""

import functools
import json
import re
import subprocess

import jsonschema
import pytest
import yaml
from lab import ONWARD, ROOT
from manual import blocks

UNKNOWN = "zzzzzzzz"


@functools.cache
def schema():
    return json.loads(subprocess.check_output([ONWARD, "schema"]))


class Yaml12(yaml.SafeLoader):
    """PyYAML takes 1e-4 for text."""


Yaml12.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+e-?\d+$"), list("0123456789"))

# It has every section, and is valid. The second has what cannot stand beside the first's.
FULL = {
    "command": "true {{args}}",
    "args": {},
    "steps": 100,
    "identity": {},
    "resources": {},
    "oom": {},
    "telemetry": {},
    "checkpoints": {"watch": "c-*"},
    "classify": [{"match": "x", "status": "ok"}],
    "metrics": {"m": {"regex": "x"}},
    "collect": [{"stream": "stdout"}],
    "objective": {"metric": "loss", "goal": "min"},
    "search": {"trials": 1, "space": {"x": {"uniform": [1, 2]}}},
    "asha": {},
    "confirm": {},
    "local": {},
    "slurm": {},
    "kubernetes": {"volumes": [{"host": "/data"}]},
    "service": {"command": "serve {{service_port}}"},
    "ranges": {"r": {"from": 1, "to": 2}},
    "scenarios": {"s": {}},
}
WITH_PBT = {key: FULL[key] for key in ("command", "steps", "objective", "search")} | {
    "pbt": {"interval": 1, "mutate": {"x": {"uniform": [1, 2]}}}
}
WITH_PRECISION = {"command": "true", "repeat": {}}


def sections(rules, value, path=()):
    """Each map of the spec that has fixed keys, with the schema's rules for those."""
    if "$ref" in rules:
        rules = schema()["definitions"][rules["$ref"].split("/")[-1]]
    if isinstance(value, list):
        yield from sections(rules.get("items", {}), value[0], (*path, 0))
    elif isinstance(value, dict):
        if "properties" in rules:
            yield path, rules["properties"]
        for key, inner in value.items():
            inner_rules = rules.get("properties", {}).get(key) or rules["additionalProperties"]
            yield from sections(inner_rules, inner, (*path, key))


def changed(spec, path, key, value):
    copy = place = json.loads(json.dumps(spec))
    for step in path:
        place = place[step]
    place[key] = value
    return copy


def complaint(lab, spec):
    lab.spec(json.dumps(spec))
    return (result := lab.onward("plan", "spec.yaml", code=None)).returncode and result.stderr


def listed(message):
    return set(re.search(r"(?:are|takes|give): (.*)\.\n", message)[1].split(", "))


def test_the_sections_of_this_test_are_all_that_the_schema_has(lab):
    jsonschema.Draft7Validator.check_schema(schema())
    assert [complaint(lab, FULL), complaint(lab, WITH_PBT)] == [0, 0]
    nested = {key for key, rules in schema()["properties"].items() if '"properties"' in json.dumps(rules)}
    assert nested <= {*FULL, *WITH_PBT, *WITH_PRECISION}


@pytest.mark.parametrize("spec", [FULL, WITH_PBT, WITH_PRECISION])
def test_both_know_the_same_keys_and_choices(lab, spec):
    for path, properties in sections(schema(), spec):
        assert listed(complaint(lab, changed(spec, path, UNKNOWN, 1))) == set(properties), path
        for key, rules in properties.items():
            assert rules["description"]
            if "enum" in rules:
                choices = listed(complaint(lab, changed(spec, path, key, UNKNOWN)))
                assert choices == set(rules["enum"]) - {None}, (path, key)


@pytest.mark.parametrize("spec", [FULL, WITH_PBT])
def test_the_schema_refuses_nothing_that_the_parser_takes_and_knows_its_types(lab, spec):
    validator = jsonschema.Draft7Validator(schema())
    for path, properties in sections(schema(), spec):
        # A scenario's keys are read as the top level's are.
        for key in ["optional"] if path == ("scenarios", "s") else properties:
            for value in [None, True, -1, 0, 0.25, 2, "2s", ["x"], {"x": 1}]:
                edited = changed(spec, path, key, value)
                words = complaint(lab, edited) or ""
                if validator.is_valid(edited):
                    wrong_type = rf"'{key}' takes (true or false|a map|text|a list|a shell)"
                    assert value is None or not re.search(wrong_type, words), (path, key, value)
                else:
                    assert words, (path, key, value)


def test_the_manuals_specs_the_examples_and_the_starter_are_valid(lab):
    lab.onward("init")
    texts = [found.text for found in blocks("yaml") if not re.search("runs-on|apiVersion", found.text)] + [
        lab.read("onward.yaml")
    ]
    for text in texts + [path.read_text() for path in ROOT.glob("examples/*/*.yaml")]:
        jsonschema.validate({"command": "true"} | yaml.load(text, Yaml12), schema())
    with pytest.raises(jsonschema.ValidationError, match="'command' is a required"):
        jsonschema.validate({"repeat": 2}, schema())
