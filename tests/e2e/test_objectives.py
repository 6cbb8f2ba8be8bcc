"""Several objectives, and constraints."""

import statistics

import pytest
from lab import wait_for

BOTH = [{"metric": "loss", "goal": "min"}, {"metric": "speed", "goal": "max"}]
# It reports its arguments, and saves a checkpoint that names them.
TRAIN = """
echo "$1 $2" > "$ONWARD_CHECKPOINT_DIR/1"
echo "{\\"step\\": 1, \\"loss\\": $1, \\"speed\\": $2, \\"gb\\": ${3:-1}, \\"checkpoint\\": \\"1\\"}" >> "$ONWARD_METRICS"
"""


def cells(lab, *results, **keys):
    """A matrix with a cell for each "loss speed gb"."""
    lab.write("train", TRAIN)
    keys = {"command": "sh train $(echo {{r}})", "objective": BOTH, "steps": 1, **keys}
    lab.spec(matrix={"r": list(results)}, **keys)


def front(lab, *flags):
    return [row["params"]["r"] for row in lab.json("best", "spec.yaml", *flags)]


def saved(lab):
    return sorted(path.read_text().strip() for path in lab.run_folder.glob("trials/*/*.checkpoints/*"))


def test_best_gives_the_front_and_clean_keeps_its_checkpoints(lab):
    cells(lab, "3 9", "2 4", "1 2", "2 5", "4 9", "5 1")
    assert "The Pareto front has 3 cells" in lab.run().stderr
    assert front(lab) == ["1 2", "2 5", "3 9"]
    assert front(lab, "--top", "5") == ["1 2", "2 5", "3 9", "2 4", "4 9"]
    assert lab.json("best", "spec.yaml")[1]["means"] == {"loss": 2, "speed": 5}
    assert lab.json("best", "spec.yaml", "--metric", "speed:min")["params"] == {"r": "5 1"}
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == ["1 2", "2 5", "3 9"]


def test_the_front_is_that_of_the_means(lab):
    command = "sh train $(echo {{r}} | cut -d/ -f$(({{repeat}} + 1)))"
    cells(lab, "0 100/10 -100", "4 1/4 1", "6 2/6 2", command=command, repeat=2)
    lab.run()
    assert front(lab) == ["4 1/4 1", "6 2/6 2"]


def test_a_trial_needs_a_finite_value_for_every_objective(lab):
    cells(lab, "1 NaN", "2 null", "3 3")
    lab.run(code=1)
    assert lab.statuses() == ["diverged", "failed", "ok"]
    assert "speed" in lab.results()[1]["evidence"]
    assert front(lab) == ["3 3"]


def test_a_trial_that_breaks_a_constraint_is_ok_and_never_wins(lab):
    cells(lab, "1 1 41", "2 1 40", "3 1 2", "0 1 NaN", objective=BOTH[0], constraints=["gb <= 40"])
    assert "Best: loss 2 " in lab.run().stderr
    assert [(row["status"], row["feasible"]) for row in lab.results()] == [
        ("ok", feasible) for feasible in (False, True, True, False)
    ]
    assert lab.json("best", "spec.yaml")["params"] == {"r": "2 1 40"}
    assert len(lab.results("--where", "feasible")) == 2
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == ["2 1"]


def test_an_edit_of_the_constraints_judges_anew_and_reruns_nothing(lab):
    cells(lab, "1 1 41", "2 1 30", objective=BOTH[0], constraints=["gb <= 40"])
    lab.run()
    assert "no cell keeps the constraints" in lab.run("--set", "constraints=[gb < 10]").stderr
    assert "no cell keeps the constraints" in lab.onward("best", "spec.yaml", code=1).stderr
    lab.run("--set", "constraints=[gb < 50]")
    assert lab.json("best", "spec.yaml")["params"] == {"r": "1 1 41"}
    assert [row["attempts"] for row in lab.results()] == [1, 1]


def test_a_misspelt_metric_in_a_constraint_is_named_and_costs_no_checkpoint(lab):
    cells(lab, "1 1", "2 1", objective=BOTH[0], constraints=["gigs <= 40"])
    assert "gigs" in lab.run().stderr
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == ["1 1", "2 1"]


def plane_search(lab, method, trials, **keys):
    space = {name: {"uniform": [0, 1]} for name in "xyz"}
    lab.spec(command=["true"], search={"method": method, "trials": trials, "space": space}, **keys)
    return lab.json("run", "spec.yaml")


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(("method", "trials"), [("tpe", 120), ("gp", 40)])
def test_a_search_spreads_along_the_front(lab, method, trials, seed):
    lab.base = {"seed": seed}
    # The front is where y is 0.8 and z is 0.2, for any x.
    away = "4 * (abs(y - 0.8) + abs(z - 0.2))"
    plane_search(lab, method, trials, derive={"loss": f"x + {away}", "speed": f"x - {away}"}, objective=BOTH)
    found = [row["params"] for row in lab.json("best", "spec.yaml")]
    assert statistics.median(abs(p["y"] - 0.8) + abs(p["z"] - 0.2) for p in found) < 0.06
    assert max(p["x"] for p in found) - min(p["x"] for p in found) > 0.6


@pytest.mark.parametrize(("method", "trials"), [("tpe", 120), ("gp", 30)])
def test_a_search_finds_the_best_within_a_constraint(lab, method, trials):
    derive = {"loss": "-x - y - z", "gb": "x * x + y * y + z * z"}
    plane_search(lab, method, trials, derive=derive, objective=BOTH[0], constraints=["gb <= 0.3"])
    # The best is the square root of 0.9. One random point in 1,500 is as good as this limit.
    assert -0.9487 < lab.json("best", "spec.yaml")["metrics"]["loss"] < -0.92


def test_a_learning_sampler_spends_no_trial_on_parameters_that_break_a_constraint(lab):
    rows = plane_search(lab, "gp", 20, derive={"loss": "-x-y"}, objective=BOTH[0], constraints=["x + y < 1"])
    assert [row["feasible"] for row in rows[6:]] == [True] * 14


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"objective": []}, "the list of objectives is empty"),
        ({"objective": [BOTH[0], BOTH[0]]}, "'loss' is an objective twice"),
        ({"objective": [{"metric": f"m{i}", "goal": "min"} for i in range(9)]}, "the limit of 8"),
        ({"constraints": ["gb <="]}, "gb <="),
        ({"constraints": ["gb < 1"] * 21}, "the limit of 20"),
    ],
)
def test_bad_keys_are_refused(lab, keys, message):
    cells(lab, "1 1", **keys)
    assert message in lab.refusal()


REAL_MODEL = """
    import json, time
    import onward
    from sklearn import datasets, ensemble, model_selection, tree

    def fit(p):
        with open("launches", "a") as launches:
            print(json.dumps(p), file=launches)
        while len(open("launches").readlines()) in json.load(open("hold")):
            time.sleep(0.01)
        x, held_x, y, held_y = model_selection.train_test_split(*datasets.load_digits(return_X_y=True), random_state=0)
        if p["model"] == "tree":
            model = tree.DecisionTreeClassifier(max_depth=p["depth"], criterion=p["criterion"], random_state=0)
        else:
            model = ensemble.RandomForestClassifier(p["trees"], max_depth=p["depth"], random_state=0)
        trees = getattr(model.fit(x, y), "estimators_", [model])
        leaves = sum(each.get_n_leaves() for each in trees)
        onward.report(accuracy=model.score(held_x, held_y), leaves=leaves, gap=model.score(x, y) - model.score(held_x, held_y))

    fit(onward.params())
"""


@pytest.mark.slow
@pytest.mark.heavy
def test_a_real_study_with_conditions_objectives_and_a_constraint_is_the_same_after_kills(lab, torch):
    lab.write("fit.py", REAL_MODEL)
    space = {
        "model": {"choice": ["tree", "forest"]},
        "depth": {"int": [2, 14]},
        "criterion": {"choice": ["gini", "entropy"], "when": "model = 'tree'"},
        "trees": {"int": [2, 40], "log": True, "when": "model = 'forest'"},
    }
    lab.spec(
        command="python fit.py",
        preload=["sklearn.datasets", "sklearn.ensemble"],
        objective=[{"metric": "accuracy", "goal": "max"}, {"metric": "leaves", "goal": "min"}],
        constraints=["gap <= 0.08"],
        search={"method": "auto", "trials": 24, "space": space},
    )

    def outcome(run):
        rows = lab.json("results", run)
        return [(row["trial"], row["feasible"], row["metrics"]["accuracy"]) for row in rows]

    lab.write("hold", "[]")
    assert "picks gp" in lab.run("--dir", "straight").stderr
    (lab.folder / "launches").unlink()
    for launches in (4, 11, 19):
        lab.write("hold", f"[{launches}]")
        lab.start(launched=launches)
        wait_for(lambda: lab.status()["running"])
        lab.kill_everything()
    lab.write("hold", "[]")
    lab.run()
    assert outcome("spec.yaml") == outcome("straight")
    assert {feasible for _, feasible, _ in outcome("spec.yaml")} == {True, False}
    found = lab.json("best", "spec.yaml")
    assert len(found) > 3
    assert found[0]["metrics"]["accuracy"] > 0.93
    assert all(row["metrics"]["gap"] <= 0.08 for row in found)
