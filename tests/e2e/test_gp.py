"""`method: gp` and `method: auto`."""

import statistics

import pytest
from lab import GATED, OOM_LINE, wait_for
from test_search_spaces import check_same_points_after_a_kill, points, search

PLANE = {"x": {"uniform": [-5, 5]}, "z": {"uniform": [-5, 5]}}


def test_gp_finds_the_best_of_mixed_parameters_in_few_trials(lab):
    space = {"x": {"log_uniform": [1e-6, 1]}, "n": {"int": [1, 12]}, "kind": {"choice": ["a", "b", "c"]}}
    search(lab, space, "gp", 35, y="pow(log10(x) + 2, 2) + pow(n - 9, 2) / 4.0 + 3 * (kind != 'b')")
    lab.run()
    best = lab.json("best", "spec.yaml")["params"]
    assert (best["n"], best["kind"]) == (9, "b")
    assert best["x"] == pytest.approx(0.01, rel=0.3)


def test_gp_leaves_a_region_that_runs_out_of_memory_and_finds_its_edge(lab):
    command = f"[ {{{{batch}}}} -le 600 ] || {{ echo '{OOM_LINE}' >&2; exit 1; }}"
    space = {"batch": {"int": [1, 2000]}, "x": {"uniform": [0, 1]}}
    search(lab, space, "gp", 40, y="x - batch / 100.0", command=command, oom={"retries": 0})
    lab.run(code=None)
    # Seven tenths of the space is too large, and the objective improves towards that part.
    assert lab.statuses()[10:].count("oom") < 15
    assert lab.json("best", "spec.yaml")["params"]["batch"] > 540


def test_points_that_run_at_once_are_apart(lab):
    search(lab, PLANE, "gp", 10, y="sin(x) + cos(z)", command=GATED)
    lab.open_gate()
    lab.run()
    (lab.folder / "go").unlink()
    lab.start("--set", "search.trials=14", "-j4", launched=14)
    running = [(row["params"]["x"], row["params"]["z"]) for row in lab.results()[10:]]
    assert min(abs(complex(*a) - complex(*b)) for a in running for b in running if a != b) > 0.05


def test_gp_ends_with_the_same_trials_after_a_kill(lab):
    search(lab, PLANE, "gp", 14, command=GATED)
    check_same_points_after_a_kill(lab, launched=10)


def test_a_stop_reaches_a_run_that_only_fits_and_the_search_goes_on_afterwards(lab):
    space = {f"x{i}": {"uniform": [0, 1]} for i in range(60)}
    search(lab, space, "sobol", 300, y=" + ".join(space))
    lab.run()
    search(lab, space, "gp", 100_000, y=" + ".join(space))
    run = lab.start()
    wait_for(lambda: len(lab.journal("suggested")) > 300)
    lab.onward("stop", "spec.yaml")
    assert run.wait() == 75
    drawn = len(lab.journal("suggested"))
    lab.run("--set", f"search.trials={drawn + 1}")
    assert lab.statuses() == ["ok"] * (drawn + 1)


def test_gp_learns_from_what_asha_stopped(lab):
    report = 'awk \'BEGIN { for (s = 1; s <= 4; s++) print "step", s, "loss", ({{x}} - 1) ^ 2 + 1 / s }\''
    metrics = {"y": {"regex": r"step (?P<step>\d+) loss (?P<value>\S+)"}}
    search(lab, PLANE, "gp", 25, command=report, metrics=metrics, derive=None, steps=4, asha={"factor": 2})
    lab.run()
    assert "stopped" in lab.statuses()
    assert statistics.median(abs(params["x"] - 1) for params in points(lab)[15:]) < 1


@pytest.mark.parametrize(
    ("space", "trials", "picked"),
    [
        (PLANE, 8, "gp, because it learns the most"),
        (PLANE, 4, "sobol, because there are too few trials"),
        (PLANE, 501, "tpe, because it stays quick with so many trials"),
        ({"x": {"int": [1, 20]}}, 20, "sobol, because there are enough trials for every point"),
    ],
)
def test_auto_says_what_it_picks_and_draws_as_that_does(lab, space, trials, picked):
    search(lab, space, "auto", trials)
    assert f"'method: auto' picks {picked}" in lab.run().stderr
    lab.run("--set", f"search.method={picked.split(',')[0]}", "--dir", "named")
    assert points(lab) == points(lab, "named")


def test_gp_refuses_more_parameters_than_its_limit(lab):
    search(lab, {f"x{i}": {"uniform": [0, 1]} for i in range(101)}, "gp", y="x0")
    assert "at most 100 parameters. Use 'tpe'" in lab.refusal()
