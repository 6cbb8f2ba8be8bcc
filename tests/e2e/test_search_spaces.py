"""Conditional parameters, the distributions, `start`, and what a search learns from beside its own points."""

import math
import statistics

import pytest
from lab import GATED, kill

NESTED = {
    "nesterov": {"choice": [True, False], "when": "momentum > 0.5"},
    "momentum": {"uniform": [0, 1], "when": "optimizer = 'sgd'"},
    "optimizer": {"choice": ["adam", "sgd"]},
    "x": {"uniform": [-5, 5]},
}


def search(lab, space, method="tpe", trials=30, start=None, y="(x - 1) * (x - 1)", **keys):
    lab.spec(
        **{
            "command": ["true"],
            "search": {"method": method, "trials": trials, "space": space, "start": start},
            "derive": {"y": y},
            "objective": {"metric": "y", "goal": "min"},
            **keys,
        }
    )


def points(lab, source="spec.yaml"):
    return [row["params"] for row in lab.json("results", source)]


def check_same_points_after_a_kill(lab, launched):
    """Runs a GATED search straight through, and again with a kill once that many trials have started."""
    lab.open_gate()
    lab.run("--dir", "straight")
    expected, order = points(lab, "straight"), lab.launches()
    for name in ("go", "launches"):
        (lab.folder / name).unlink()
    for x in order[: launched - 1]:
        lab.open_gate(x)
    kill(lab.start(launched=launched))
    lab.kill_everything()
    lab.open_gate()
    lab.run()
    assert points(lab) == expected


@pytest.mark.parametrize("method", ["random", "sobol", "tpe", "gp"])
def test_a_cell_has_a_parameter_only_when_its_condition_holds(lab, method):
    search(lab, NESTED, method, command="echo {{args}}")
    lab.run()
    for params in points(lab):
        assert ("momentum" in params) == (params["optimizer"] == "sgd")
        assert ("nesterov" in params) == (params.get("momentum", 0) > 0.5)
    assert {len(params) for params in points(lab)} == {2, 3, 4}
    assert [text.count("--") for text in lab.outputs()[:8]] == [len(params) for params in points(lab)[:8]]


def test_a_conditional_search_ends_with_the_same_trials_after_a_kill(lab):
    search(
        lab,
        NESTED,
        trials=16,
        start=[{"optimizer": "sgd"}],
        command=GATED,
        include=[{"optimizer": "adam", "x": 1}],
    )
    check_same_points_after_a_kill(lab, launched=14)


def test_a_condition_on_the_matrix_may_leave_nothing_to_draw(lab):
    space = {"x": {"uniform": [0, 1], "when": "model = 'big' and scale > 1"}}
    search(lab, space, "random", 3, y="1", matrix={"model": ["small", "big"]}, params={"scale": 2})
    for _ in range(2):
        lab.run()
        assert [("x" in params, params["model"]) for params in points(lab)] == [(False, "small")] + [
            (True, "big")
        ] * 3
    assert len(lab.journal("ended")) == 4


def test_the_distributions_have_their_shapes(lab):
    space = {
        "x": {"normal": [3, 2]},
        "rate": {"log_normal": [-7, 0.5]},
        "width": {"normal": [100, 20], "step": 8},
        "kind": {"choice": ["a", "b", "c"], "weights": [6, 1, 1]},
    }
    search(lab, space, "sobol", 256)
    lab.run()
    x, rate, width, kind = ([params[name] for params in points(lab)] for name in space)
    for values, expected in [(x, (3, 2)), (list(map(math.log, rate)), (-7, 0.5)), (width, (100, 20))]:
        assert (statistics.mean(values), statistics.stdev(values)) == pytest.approx(expected, rel=0.03)
    assert {value % 8 for value in width} == {0}
    assert list(map(kind.count, "abc")) == [192, 32, 32]


def test_tpe_learns_that_an_unlikely_choice_is_the_best(lab):
    space = {"x": {"normal": [0, 2]}, "kind": {"choice": ["a", "b"], "weights": [4, 1]}}
    search(lab, space, trials=60, y="(x - 1) * (x - 1) + 9 * (kind = 'a')")
    lab.run()
    assert [params["kind"] for params in points(lab)[-20:]].count("b") > 10
    assert lab.json("best", "spec.yaml")["mean"] < 0.05


@pytest.mark.parametrize("method", ["random", "tpe"])
def test_start_runs_first_and_only_once(lab, method):
    start = [{"optimizer": "adam", "x": 1}, {"nesterov": True}]
    search(lab, NESTED, method, 12, start)
    lab.run("--limit", "3")
    assert points(lab)[0] == start[0] and points(lab)[1]["nesterov"] is True
    search(lab, NESTED, method, 12, [*start, {"x": 4.25}])
    lab.run()
    xs = [params["x"] for params in points(lab)]
    assert (len(xs), xs[3], xs.count(1), xs.count(4.25)) == (12, 4.25, 1, 1)


# Only a point near 70 is good, and nothing elsewhere leads to it.
NEEDLE = {"space": {"x": {"uniform": [0, 100]}}, "y": "min(abs(x - 70), 0.3)"}


def count_near_the_needle(lab):
    return sum(abs(params["x"] - 70) < 5 for params in points(lab))


def test_tpe_learns_from_an_included_cell(lab):
    search(lab, **NEEDLE, trials=20, include=[{"x": 70}, {"x": 70.1}])
    lab.run()
    assert count_near_the_needle(lab) >= 2 + 6


@pytest.mark.parametrize(("command", "learns"), [("true", True), ("true another", False)])
def test_tpe_learns_from_an_earlier_matrix_of_the_same_command(lab, command, learns):
    lab.spec(command="true", matrix={"x": [*range(0, 100, 5), 70.1, 500]})
    lab.run()
    search(lab, **NEEDLE, trials=8, command=command)
    lab.run()
    assert (count_near_the_needle(lab) >= 5) == learns


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"space": {"x": {"int": [1, 2], "when": "z > 1"}, "z": {"int": [1, 2], "when": "x > 1"}}},
            "x needs z needs x",
        ),
        ({"space": NESTED | {"x": {"int": [1, 2], "when": "optimiser = 'a'"}}}, "Did you mean 'optimizer'"),
        ({"command": "a {{momentum}}"}, "no value unless optimizer = 'sgd'"),
        ({"space": {"x": {"normal": [0, 0]}}}, "a deviation above zero"),
        ({"space": {"x": {"log_normal": [1000, 1]}}}, "too large"),
        ({"space": {"x": {"choice": [1, 2], "weights": [1]}}}, "a number for each choice"),
        ({"space": {"x": {"int": [1, 2], "weights": [1, 1]}}}, "only a choice"),
        ({"start": [{"x": 9}]}, "list it under 'include'"),
        ({"start": [{"xx": 1}]}, "not in the search's space"),
        ({"start": [{"optimizer": "adam", "momentum": 0.1}]}, "cannot have 'momentum'"),
        ({"start": [{"x": 1}, {"x": 2}], "trials": 1}, "count among the 'trials'"),
        ({"method": "bayes"}, "'method: auto'"),
        ({"method": "grid"}, "under 'matrix'"),
        (
            {
                "objective": {"metric": "loss", "goal": "min"},
                "steps": 9,
                "pbt": {"interval": 2, "mutate": {"optimizer": NESTED["optimizer"]}},
            },
            "PBT cannot change",
        ),
    ],
)
def test_a_bad_space_is_refused(lab, keys, message):
    search(lab, **{"space": NESTED, **keys})
    assert message in lab.refusal()
