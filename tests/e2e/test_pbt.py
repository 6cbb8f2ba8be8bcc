"""Population-based training, and `replay`."""

import json
import random
from pathlib import Path

import pytest
from lab import MEMBER, wait_for

MUTATE = {"lr": {"log_uniform": [0.005, 0.1]}, "h0": {"uniform": [0, 1]}, "h1": {"uniform": [0, 1]}}
RATES = [0.005, 0.01, 0.05, 0.1]


def population(lab, pbt, steps=40, keys=None, **params):
    lab.spec(
        **{
            "command": [*MEMBER, "{{lr}}"],
            "matrix": {"lr": RATES},
            "params": params,
            "steps": steps,
            "objective": {"metric": "q", "goal": "max"},
            "pbt": {"mutate": {"lr": MUTATE["lr"]}, **pbt},
            **(keys or {}),
        }
    )


def launches(lab):
    return [json.loads(line) for line in lab.launches()]


def histories(lab):
    return [lab.json("show", "spec.yaml", row["trial"])["history"] for row in lab.results()]


def test_the_toy_problem_is_solved_on_one_slot_and_replay_reproduces_it(lab):
    keys = {"matrix": None, "include": [{"h0": 0, "h1": 1}, {"h0": 1, "h1": 0}]}
    population(
        lab,
        {"interval": 4, "quantile": 0.5, "resample": 0.5, "sync": True, "mutate": MUTATE},
        100,
        keys,
        lr=0.05,
    )
    assert "of the members' time" in lab.run().stderr
    assert "luck" not in lab.onward("best", "spec.yaml").stderr
    best = lab.json("best", "spec.yaml")
    assert best["metrics"]["q"] >= 1.19
    assert Path(best["checkpoint"]).name == "step-100"
    schedule = lab.json("show", "spec.yaml", best["trial"])["schedule"]
    assert (schedule[0]["from_step"], schedule[-1]["params"], len(schedule) > 2) == (0, best["params"], True)
    assert "Lineage and schedule" in lab.onward("show", "spec.yaml", best["trial"]).stdout
    assert lab.json("replay", "spec.yaml", best["trial"])["metrics"]["q"] == best["metrics"]["q"]
    assert [row["step"] for row in lab.json("metrics", "spec.yaml", best["trial"])] == list(range(1, 101))
    lab.run("--dir", "plain", "--set", "pbt=null")
    assert lab.json("best", "plain")["metrics"]["q"] == pytest.approx(0.5925)


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("heeds", ["checkpoint", "never"])
def test_members_that_checkpoint_less_often_than_the_interval_all_finish(lab, sync, heeds):
    population(lab, {"interval": 2, "sync": sync}, every=10, heeds=heeds, pace=0.02 * (heeds == "never"))
    message = lab.run().stderr
    assert lab.statuses() == ["ok"] * 4
    assert "the interval in effect is" in message
    assert [launch["step"] for launch in launches(lab)][:4] == [0] * 4
    for history in histories(lab):
        assert all(a["checkpoints_saved"] > 0 and a["start_step"] % 10 == 0 for a in history)
        if heeds == "checkpoint":
            assert "in effect is 10, not 2" in message
            assert [(a["start_step"], a["end_step"]) for a in history] == [
                (0, 10),
                (10, 20),
                (20, 30),
                (30, 40),
            ]


@pytest.mark.parametrize("seed", range(3))
def test_through_kills_each_clone_has_its_donors_weights_and_its_own_parameters(lab, seed):
    rng = random.Random(seed)
    population(
        lab,
        {"interval": 2, "sync": seed == 0, "quantile": 0.5},
        60,
        {"checkpoints": {"keep": 1}},
        every=10,
        heeds="checkpoint",
    )
    for count in sorted(rng.sample(range(1, 22), 6)):
        coordinator = lab.start(launched=count)
        lab.kill_everything() if rng.random() < 0.5 else coordinator.kill()
        coordinator.wait()
    lab.run()
    assert lab.statuses() == ["ok"] * 4
    seen = {(launch["trial"], launch["step"], launch["owner"], launch["lr"]) for launch in launches(lab)}
    assert all(
        launch["argv"] == [repr(launch["lr"])] and 0.005 <= launch["lr"] <= 0.1 for launch in launches(lab)
    )
    clones = [
        (row["trial"], a["start_step"], a["cloned_from"], a["params"]["lr"])
        for row, history in zip(lab.results(), histories(lab), strict=True)
        for a in history
        if a["cloned_from"] and a["checkpoints_saved"]
    ]
    assert clones
    assert set(clones) <= seen
    assert not any(a["note"] for history in histories(lab) for a in history)


def test_a_donors_checkpoint_outlives_its_keep_while_the_clone_waits(lab):
    population(
        lab,
        {"interval": 5, "sync": True, "quantile": 0.5},
        10,
        {"matrix": {"lr": [0.1, 0.005]}, "checkpoints": {"keep": 1}},
        every=1,
    )
    lab.run()
    donor, clone = (row["trial"] for row in lab.results())
    assert [(launch["trial"], launch["owner"]) for launch in launches(lab)[2:]] == [
        (donor, donor),
        (clone, donor),
    ]
    assert sorted(path.name for path in lab.run_folder.glob("trials/*/*.checkpoints/*")) == [
        "step-10",
        "step-10",
    ]


@pytest.mark.parametrize("slots", [1, 4])
def test_a_member_whose_score_is_nan_is_never_best_or_cloned(lab, slots):
    population(
        lab,
        {"interval": 4, "quantile": 0.5},
        12,
        {"include": [{"lr": 0.07, "nan": True}], "parallel": slots},
        every=4,
    )
    lab.run(code=1)
    *others, diverged = lab.results()
    assert ([row["status"] for row in others], diverged["status"]) == (["ok"] * 4, "diverged")
    assert diverged["trial"] not in {launch["owner"] for launch in launches(lab)} | {
        lab.json("best", "spec.yaml")["trial"]
    }


@pytest.mark.parametrize(
    ("heeds", "words"),
    [("step", "with no checkpoint of that step"), ("never", "never announced a checkpoint")],
)
def test_a_script_that_never_checkpoints_gets_an_error_and_no_loop(lab, heeds, words):
    population(lab, {"interval": 2}, every=None, heeds=heeds)
    assert words in lab.run(code=1).stderr
    assert len(lab.launches()) == (2 if heeds == "never" else 4)


def test_with_a_slot_each_only_a_member_that_is_replaced_restarts(lab):
    # The worse member must reach its ranking second, to have someone to take after.
    before = "[ {{lr}} != 0.005 ] || until [ -e second ]; do sleep 0.02; done"
    keys = {"matrix": {"lr": [0.1, 0.005]}, "parallel": 2, "before": before}
    population(lab, {"interval": 4, "quantile": 0.5}, 7, keys, every=4, hold=4)
    coordinator = lab.start(launched=1)
    wait_for(lambda: lab.journal("ranked"))
    lab.write("second", "")
    wait_for(lambda: len(lab.launches()) == 3)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert [[a["status"] for a in history] for history in histories(lab)] == [["ok"], ["paused", "ok"]]


def test_a_script_that_saves_only_when_asked_is_ranked_though_it_has_a_slot(lab):
    population(lab, {"interval": 4}, 10**6, {"parallel": 4}, pace=0.01)
    lab.start()
    wait_for(lambda: lab.journal("exploited"))
    lab.onward("stop", "spec.yaml")
    assert set(lab.statuses()) <= {"pending", "paused"}


def test_small_integers_grow_choices_move_one_place_and_computed_values_follow(lab):
    mutate = {"n": {"int": [1, 3]}, "size": {"choice": ["s", "m", "l", "xl"]}}
    keys = {"computed": {"twice": "2 * n"}}
    population(
        lab,
        {"interval": 1, "sync": True, "resample": 0, "factors": [1.2], "mutate": mutate},
        2,
        keys,
        n=1,
        size="m",
    )
    lab.run()
    changed = lab.results()[0]["params"]
    assert (changed["lr"], changed["n"], changed["twice"], changed["size"] in ("s", "l")) == (0.1, 2, 4, True)


# Its weight grows by lr times its seed plus one, at each step that the test has not closed.
ADDER = """
w=$(cat "${ONWARD_RESUME_FROM:-/dev/null}")
for step in $(seq $((ONWARD_START_STEP + 1)) "$ONWARD_STOP_STEP"); do
  while [ -e "closed-{{lr}}-$step" ] && [ ! -e "$ONWARD_STOP_FILE" ]; do sleep 0.01; done
  w=$((w + {{lr}} * (ONWARD_SEED + 1)))
  echo "$w" > "$ONWARD_CHECKPOINT_DIR/$step"
  printf '{"step": %s, "q": %s}\\n{"step": %s, "checkpoint": "%s"}\\n' "$step" "$w" "$step" "$step" >> "$ONWARD_METRICS"
  [ ! -e "$ONWARD_STOP_FILE" ] || break
done
"""


def adders(lab, steps, sync=True, **keys):
    pbt = {"interval": 1, "sync": sync, "resample": 1, "mutate": {"lr": {"int": [100, 999]}}}
    population(lab, pbt, steps, {"command": ADDER, "matrix": {"lr": [1, 50]}, **keys})


def test_a_bad_member_that_is_always_ahead_is_replaced(lab):
    adders(lab, 4, sync=False, parallel=2)
    for name in ["50-1", "1-2", "50-2", "1-3", "50-3"]:
        lab.write(f"closed-{name}", "")
    coordinator = lab.start()
    for count, name in enumerate(["50-1", "1-2", "50-2"], 1):
        wait_for(lambda count=count: len(lab.journal("marked")) == count)
        (lab.folder / f"closed-{name}").unlink()
    # The gates stay closed until the member has paused. One that finishes first keeps its own result.
    wait_for(lambda: lab.journal("ended"))
    for gate in lab.folder.glob("closed-*"):
        gate.unlink()
    assert coordinator.wait() == 0
    assert histories(lab)[0][1]["cloned_from"] == lab.results()[1]["trial"]


def test_replay_gives_each_stage_the_seed_that_trained_it(lab):
    adders(lab, 4, matrix={"lr": [1]}, repeat=2)
    lab.run()
    for row in lab.results():
        assert lab.json("replay", "spec.yaml", row["trial"])["metrics"]["q"] == row["metrics"]["q"]
    assert len(lab.journal("exploited")) == 3


@pytest.mark.parametrize("key", ["exclude", "skip_if"])
@pytest.mark.parametrize(("rule", "allowed"), [("lr > 200", range(100, 201)), ("lr > 50", [50])])
def test_a_mutation_keeps_to_the_specs_rules(lab, key, rule, allowed):
    adders(lab, 2, **{key: [rule]})
    lab.run()
    assert lab.results()[0]["params"]["lr"] in allowed


def test_plan_shows_present_parameters_and_filters_match_the_first(lab):
    adders(lab, 2)
    assert "unfinished members" not in lab.run().stderr
    mutated = lab.results()[0]
    (planned,) = lab.json("plan", "spec.yaml", "--set", "steps=3", "--where", "lr = 1")["trials"]
    assert (planned["trial"], planned["params"]) == (mutated["trial"], mutated["params"])
    assert f"w + {mutated['params']['lr']} *" in planned["command"]


@pytest.mark.parametrize("flags", [["--limit", "1"], ["--where", "lr = 1"]])
def test_a_split_population_gets_a_warning(lab, flags):
    adders(lab, 2)
    assert "only 1 of the population's 2 unfinished members" in lab.run(*flags).stderr


def test_nothing_is_ranked_before_the_burn_in(lab):
    lab.spec(
        command=MEMBER,
        matrix={"lr": [0.01, 0.02]},
        steps=12,
        objective={"metric": "q", "goal": "max"},
        pbt={"interval": 2, "burn_in": 6, "mutate": {"lr": {"uniform": [0.001, 0.1]}}},
    )
    lab.run()
    assert min(record["step"] for record in lab.journal("ranked")) == 6
