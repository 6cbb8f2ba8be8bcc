"""`onward importance`."""

import pytest
from test_search_spaces import search

CUBE = {name: {"uniform": [0, 1]} for name in "abcd"}


def shares(lab, *flags, source="spec.yaml"):
    return {row["param"]: row["importance"] for row in lab.json("importance", source, *flags)}


@pytest.mark.parametrize("method", ["sobol", "tpe"])
def test_the_shares_are_those_of_the_variance(lab, method):
    search(lab, CUBE, method, 60, y="a + 4 * c + 2 * d")
    lab.run()
    found = shares(lab)
    assert list(found) == ["c", "d", "a", "b"]
    assert found == pytest.approx({"c": 16 / 21, "d": 4 / 21, "a": 1 / 21, "b": 0}, abs=0.04)
    assert sum(found.values()) == pytest.approx(1)
    assert lab.onward("importance", "spec.yaml").stderr == ""


def test_a_parameter_that_matters_only_with_another_counts(lab):
    search(lab, CUBE, "sobol", 64, y="(b - 0.5) * (d - 0.5) + a / 20")
    lab.run()
    found = shares(lab)
    assert min(found["b"], found["d"]) > 0.4


def test_it_takes_a_matrix_another_metric_and_a_filter(lab):
    matrix = {"optimizer": ["adam", "sgd", "lion"], "layers": [1, 2, 3, 4], "unused": [0, 1]}
    derive = {"loss": "10 * (optimizer = 'sgd') + layers", "size": "layers * layers"}
    lab.spec(command=["true"], matrix=matrix, computed={"twice": "2 * layers"}, derive=derive)
    lab.run()
    assert list(shares(lab, "--metric", "loss")) == ["optimizer", "layers", "unused"]
    assert shares(lab, "--metric", "size")["layers"] > 0.98
    assert shares(lab, "--metric", "loss", "--where", "optimizer != 'sgd'")["layers"] > 0.98


@pytest.mark.parametrize(
    ("trials", "y", "why"),
    [(8, "a", "8 cells have a result"), (60, "sin(1e6 * (a + b + c + d))", "It may be mostly noise")],
)
def test_it_warns_if_there_are_too_few_trials_to_tell(lab, trials, y, why):
    search(lab, CUBE, "sobol", trials, y=y)
    lab.run()
    warning = lab.onward("importance", "spec.yaml").stderr
    assert "too few trials to tell" in warning
    assert why in warning


def test_one_cell_has_nothing_to_compare(lab):
    search(lab, CUBE, "sobol", 1, y="a")
    lab.run()
    assert "fewer than two different cells" in lab.onward("importance", "spec.yaml", code=1).stderr
