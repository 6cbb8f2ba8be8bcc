"""`check-resume`: whether a resume changes a script's results."""

import json

import pytest
from manual import block


@pytest.mark.parametrize(("noise", "heeds"), [(0, True), (0.001, True), (0, False)])
def test_check_resume_passes_a_faithful_script_and_touches_no_run(lab, noise, heeds):
    lab.training(noise=noise, heeds=heeds)
    found = lab.json("check-resume", "spec.yaml")
    assert (found["faithful"], found["first_divergence"], found["compared"]) == (True, None, ["loss"])
    assert (found["resumed_at"], found["deterministic"]) == (150 if heeds else 200, noise == 0)
    assert list((lab.folder / "runs").iterdir()) == []


@pytest.mark.parametrize(
    ("behaviour", "step", "cause"),
    [
        ({"forget": "momentum"}, 12, "optimizer"),
        ({"forget": "weight", "noise": 0.0001}, 11, "data order"),
        ({"forget": "all"}, None, "step 0"),
    ],
)
def test_check_resume_finds_the_first_difference(lab, behaviour, step, cause):
    lab.training(**behaviour)
    found = json.loads(
        lab.onward("check-resume", "spec.yaml", "--at", "10", "--format", "json", code=1).stdout
    )
    assert (found["faithful"], (found["first_divergence"] or {}).get("step")) == (False, step)
    assert cause in found["likely_causes"][0]
    if first := found["first_divergence"]:
        assert (first["metric"], first["straight"] != first["resumed"]) == ("loss", True)
    assert "Not faithful" in lab.onward("check-resume", "spec.yaml", "--at", "10", code=1).stdout


def test_check_resume_says_why_it_cannot_tell(lab):
    lab.spec(command="""echo '{"step": 10, "loss": 1}' >> "$ONWARD_METRICS" """, steps=10)
    assert "made no checkpoint" in lab.onward("check-resume", "spec.yaml", code=3).stderr
    assert "from 1 to 9" in lab.onward("check-resume", "spec.yaml", "--at", "10", code=2).stderr
    lab.spec(command="exit 4", steps=10)
    assert "even with no stop" in lab.onward("check-resume", "spec.yaml", code=3).stderr


@pytest.mark.parametrize(
    ("language", "command"), [("sh", "sh source"), ("cpp", "./built"), ("python", "python3 source")]
)
def test_the_guides_three_scripts_resume_faithfully(lab, language, command):
    lab.write("source", block(language, "training: The protocol"))
    lab.spec(
        command=command,
        steps=20,
        **({"setup": "g++ -std=c++17 -x c++ source -o built"} if language == "cpp" else {}),
    )
    found = lab.json("check-resume", "spec.yaml")
    assert (found["faithful"], found["compared"], found["resumed_at"]) == (True, ["sum"], 10)
