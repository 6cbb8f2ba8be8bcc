"""`objective`, `search`, `asha` and `best`."""

import collections
import math
import statistics

import pytest
from lab import GATED, SIGN, kill, wait_for

SPACE = {
    "x": {"uniform": [-5, 5]},
    "lr": {"log_uniform": [1e-5, 1e-1]},
    "n": {"int": [1, 4]},
    "kind": {"choice": ["a", "b c"]},
}
MINIMISE = {"objective": {"metric": "y", "goal": "min"}}


def search(lab, method, trials, space=SPACE, y="(x - 1) * (x - 1)", **keys):
    lab.spec(
        **{
            "command": ["true"],
            "search": {"method": method, "trials": trials, "space": space},
            "derive": {"y": y},
            **MINIMISE,
            **keys,
        }
    )


def points(lab, source="spec.yaml"):
    return [row["params"] for row in lab.json("results", source)]


def report(value):
    return f"""echo "{{\\"y\\": {value}}}" >> "$ONWARD_METRICS" """


@pytest.mark.parametrize("method", ["random", "sobol", "tpe"])
def test_points_are_in_range_and_the_same_for_a_seed_crash_or_not(lab, method):
    search(
        lab,
        method,
        30,
        command='echo >> launches; [ "$(wc -l < launches)" != 15 ] || until [ -e go ]; do sleep 0.02; done',
    )
    lab.start(launched=15)
    lab.kill_everything()
    lab.run("--limit", "7")
    assert lab.status()["counts"] == {"ok": 21, "pending": 9}
    lab.run()
    lab.run("--dir", "straight")
    lab.run("--dir", "other", "--set", "seed=1")
    found = points(lab)
    assert found == points(lab, "straight") != points(lab, "other")
    assert len(found) == 30
    assert all(-5 <= p["x"] <= 5 and 1e-5 <= p["lr"] <= 0.1 for p in found)
    assert ({p["n"] for p in found}, {p["kind"] for p in found}) == ({1, 2, 3, 4}, {"a", "b c"})


def test_sobol_puts_one_point_in_each_part_of_the_space(lab):
    search(lab, "sobol", 16, {"x": {"uniform": [0, 4]}, "z": {"log_uniform": [1, 10000]}})
    lab.run()
    assert len({(int(p["x"]), int(math.log10(p["z"]))) for p in points(lab)}) == 16


def test_steps_exclusions_and_the_matrix(lab):
    space = {"x": {"uniform": [0, 0.3], "step": 0.1}, "n": {"int": [8, 30, 8]}}
    search(
        lab,
        "random",
        50,
        space,
        matrix={"m": ["a", "b"]},
        exclude=["twice = 32"],
        computed={"twice": "2 * n"},
        repeat=2,
    )
    assert "no new point after 16 cells" in lab.run().stderr
    expected = {(m, x, n): 2 for m in "ab" for x in [0, 0.1, 0.2, 0.3] for n in [8, 24]}
    assert collections.Counter((p["m"], p["x"], p["n"]) for p in points(lab)) == expected
    assert lab.status()["counts"] == {"ok": 32}
    assert "no new point after 24 cells" in lab.run("--set", "exclude=null").stderr


def test_tpe_never_repeats_a_discrete_point_even_in_parallel(lab):
    search(lab, "tpe", 40, {"x": {"int": [0, 9]}, "k": {"choice": [1, 2, 3]}})
    lab.run("-j4")
    assert (len({tuple(p.values()) for p in points(lab)}), lab.status()["counts"]) == (30, {"ok": 30})


def test_tpe_learns_and_avoids_what_runs_out_of_memory(lab):
    command = "[ {{n}} -le 50 ] || { echo MemoryError >&2; exit 1; }"
    search(
        lab,
        "tpe",
        80,
        {"x": {"uniform": [-5, 5]}, "n": {"int": [1, 100]}},
        y="(x - 1) * (x - 1) + abs(n - 40) / 10",
        command=command,
        oom={"retries": 0},
    )
    assert "Best: y " in lab.run().stderr
    assert lab.statuses()[40:].count("oom") <= 6
    assert lab.json("best", "spec.yaml")["metrics"]["y"] < 0.05


def test_tpe_spreads_the_trials_that_run_at_once(lab):
    search(lab, "tpe", 20, {"x": {"uniform": [-5, 5]}}, command=GATED)
    lab.open_gate()
    lab.run("--limit", "12")
    (lab.folder / "go").unlink()
    lab.start("-j8", launched=20)
    assert statistics.stdev(map(float, lab.launches()[12:])) > 0.1


@pytest.mark.parametrize("method", ["random", "tpe"])
def test_more_trials_continue_and_a_changed_space_keeps_what_ran(lab, method):
    keys = {"command": "echo {{args}} >> launches", "y": "abs(x - 1)"}
    search(lab, method, 25, {"x": {"uniform": [-5, 5]}}, params={"n": 2}, **keys)
    lab.run("--limit", "20")
    before = points(lab)[:20]
    search(lab, method, 30, {"x": {"uniform": [0, 50]}, "n": {"int": [3, 9]}}, **keys)
    assert (lab.plan()["keep"], lab.plan()["add"]) == (20, 10)
    lab.run()
    assert (points(lab)[:20], len(lab.launches())) == (before, 30)
    assert all(p["x"] >= 0 and p["n"] >= 3 for p in points(lab)[20:])
    assert (statistics.median(p["x"] for p in points(lab)[20:]) < 8) == (method == "tpe")


def test_a_last_value_that_is_not_finite_is_diverged_and_never_best(lab):
    command = report(-9) + "; " + report("{{x}}") + "; [ {{x}} != Infinity ]"
    lab.spec(
        command=command,
        matrix={"x": ["NaN", "-Infinity", "Infinity", 0.5, 0.3]},
        metrics={"low": {"from": "y", "reduce": "first"}},
        **MINIMISE,
    )
    assert "its last y is NaN" in lab.run(code=1).stderr
    assert lab.statuses() == ["diverged"] * 3 + ["ok"] * 2
    best = lab.json("best", "spec.yaml")
    assert (best["params"], best["checkpoint"]) == ({"x": 0.3}, None)
    assert lab.json("best", "spec.yaml", "--metric", "y:max")["params"] == {"x": 0.5}
    lab.onward("best", "spec.yaml", "--where", "x = 'NaN'", code=1)


def test_a_missing_objective_names_what_was_reported_and_its_fix_reruns_nothing(lab):
    keys = {"command": SIGN + "; " + report(1), "params": {"x": 1}}
    lab.spec(**keys, objective={"metric": "loss", "goal": "min"})
    assert "it never reported the objective 'loss'. It reported: y" in lab.run(code=1).stderr
    lab.spec(**keys, **MINIMISE)
    lab.run()
    assert (lab.statuses(), lab.launches()) == (["ok"], ["1"])


# A trial that is not stopped at step 1 goes on once its gate opens, so that no test depends on how fast a stop is.
HALVED = (
    """at() { echo "{\\"step\\": $1, \\"y\\": {{x}}}" >> "$ONWARD_METRICS"; }; at 1; """
    + GATED
    + "; at 2; at 3; at 4"
)


def test_asha_stops_what_is_not_in_the_best_part_so_far_through_a_crash(lab):
    lab.spec(
        command=HALVED,
        matrix={"x": [5, 9, 1, "NaN", 6, 2]},
        steps=4,
        asha={"min_steps": 1, "factor": 4},
        **MINIMISE,
    )
    for x in [5, 1, 2]:
        lab.open_gate(x)
    lab.run("--limit", "3")
    lab.run(code=1)
    rows = lab.results()
    assert [row["status"] for row in rows] == ["ok", "stopped", "ok", "diverged", "stopped", "ok"]
    assert (rows[4]["metrics"]["y"], rows[4]["evidence"]) == (
        6,
        "at step 1 its y was 6, and the cut-off was 3",
    )
    assert "ASHA stopped" not in lab.onward("plan", "spec.yaml").stdout
    assert "ASHA stopped 2 trials" in lab.onward("plan", "spec.yaml", "--set", "objective.goal=max").stdout


def test_asha_judges_a_rung_that_was_reached_while_the_coordinator_was_down(lab):
    lab.spec(
        command="touch began-{{x}}; until [ -e begin-{{x}} ]; do sleep 0.02; done; " + HALVED,
        matrix={"x": [1, 9]},
        asha={},
        **MINIMISE,
    )
    lab.write("begin-1", "")
    lab.open_gate(1)
    coordinator = lab.start()
    wait_for((lab.folder / "began-9").exists)
    kill(coordinator)
    lab.write("begin-9", "")
    wait_for(lambda: "9" in lab.launches())
    lab.run()
    assert lab.statuses() == ["ok", "stopped"]


# Each `curve` lists y at steps 1 to 3, and the rungs are at steps 1 and 2. The trial reports them in one write,
# so all are out before any verdict. Had the second trial's 0 at step 2 counted, the third would lose there.
CURVES = {"curve": ["5/5/5", "9/0/0", "4/4/4"]}
REPORT_AT_ONCE = """
awk -v curve=$1 'BEGIN { n = split(curve, y, "/")
  for (i = 1; i <= n; i++) printf "{\\"step\\": %d, \\"y\\": %s}\\n", i, y[i] }' >> "$ONWARD_METRICS"
"""


def race_with_asha(lab, curves, before="", loser_then="true", **keys):
    lab.write("report", REPORT_AT_ONCE)
    command = f"{before}sh report {{{{curve}}}}; case {{{{curve}}}} in 9/*) {loser_then};; esac"
    lab.spec(command=command, matrix=curves, steps=3, asha={"factor": 2}, **MINIMISE, **keys)


def check_only_the_second_lost(lab):
    assert lab.statuses() == ["ok", "stopped", "ok"]
    assert lab.attempts(1) == ["stopped"]
    assert lab.results()[1]["evidence"].startswith("at step 1 its y was 9")
    scores = [record.get("value") for record in lab.journal("scored") if record["trial"] == lab.trial(1)]
    assert scores[-1] == 9
    assert lab.json("best", "spec.yaml")["params"] == {"curve": "4/4/4"}


@pytest.mark.parametrize("then", ["true", "exit 1", "sleep 600"])
@pytest.mark.parametrize("loser", ["9/0/0", "9/0/NaN"])
def test_a_loss_at_a_rung_holds_however_the_trial_then_ends(lab, loser, then):
    race_with_asha(lab, {"curve": ["5/5/5", loser, "4/4/4"]}, loser_then=then, retries=1)
    assert "2 ok, 1 stopped" in lab.run().stderr
    check_only_the_second_lost(lab)


def test_a_rung_that_is_passed_after_the_verdict_does_not_count(lab):
    late = """echo '{"step": 2, "y": 0}' >> "$ONWARD_METRICS"; exit 0"""
    lab.write("late", late)
    lab.write("report", REPORT_AT_ONCE)
    lab.spec(
        command="trap '. ./late' TERM; sh report {{curve}}; [ {{curve}} != 9 ] || while :; do sleep 0.02; done",
        matrix={"curve": ["5/5/5", "9", "4/4/4"]},
        steps=3,
        asha={"factor": 2},
        **MINIMISE,
    )
    lab.run("--limit", "2")
    lab.run()
    assert lab.results()[1]["metrics"]["y"] == 0
    check_only_the_second_lost(lab)


@pytest.mark.parametrize(("then", "retries"), [("true", 0), ("exit 1", 0), ("exit 1", 1)])
def test_a_trial_that_lost_and_ended_while_the_coordinator_was_down_is_stopped(lab, then, retries):
    wait = "case {{curve}} in 9/*) touch began; until [ -e go ]; do sleep 0.02; done;; esac; "
    race_with_asha(lab, CURVES, before=wait, loser_then=then, retries=retries)
    coordinator = lab.start()
    wait_for((lab.folder / "began").exists)
    kill(coordinator)
    lab.open_gate()
    wait_for(lambda: lab.processes() == [])
    said = lab.run().stderr
    assert "2 ok, 1 stopped" in said
    assert "ASHA stopped" not in said
    check_only_the_second_lost(lab)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"search": {"space": SPACE}}, "needs 'trials'"),
        ({"search": {"trials": 1, "space": SPACE, "method": "tpe"}}, "needs an 'objective'"),
        ({"search": {"trials": 1, "space": {"x": {"log_uniform": [0, 1]}}}}, "above zero"),
        ({"search": {"trials": 1, "space": {"x": {"uniform": [1, 0]}}}}, "[low, high]"),
        ({"search": {"trials": 1, "space": {"x": {"int": [1.5, 3]}}}}, "whole number"),
        ({"search": {"trials": 1, "space": {"x": {"loguniform": [1, 3]}}}}, "Did you mean 'log_uniform'?"),
        ({"search": {"trials": 1, "space": SPACE}, "params": {"x": 1}}, "under both"),
        ({"objective": {"metric": "y"}}, "needs both keys"),
        ({"asha": {}, "pbt": {}, **MINIMISE}, "exclude each other"),
        ({"asha": {}, "derive": {"y": "1"}, **MINIMISE}, "with its step"),
        ({"pbt": {"interval": 1, "mutate": SPACE}, "steps": 9, **MINIMISE}, "has no first value"),
        ({"pbt": {"interval": 1, "mutate": SPACE}, **MINIMISE}, "needs the key 'steps'"),
    ],
)
def test_bad_tuning_keys_are_refused(lab, keys, words):
    lab.spec(command="true", **keys)
    assert words in lab.refusal()


def test_a_result_whose_point_is_drawn_again_counts_once_among_the_random_points(lab):
    def points_after(high, size, *flags):
        search(lab, "tpe", 10, {"x": {"uniform": [0, high]}}, y="x", params={"size": size})
        lab.run("--yes", *flags)
        return [row["params"]["x"] for row in lab.results()]

    first = points_after(1, 1, "--limit", "3")
    assert points_after(2, 2, "--limit", "1") != first
    assert points_after(1, 1) == first


def test_an_edit_says_that_the_same_points_run_again_unless_the_seed_has_changed(lab):
    def run(command, seed):
        search = {"method": "random", "trials": 3, "space": {"x": {"uniform": [0, 1]}}}
        lab.spec(command=command, seed=seed, search=search)
        return "the same points again" in lab.run("--yes").stderr, [row["params"] for row in lab.results()]

    _, first = run("echo a", 0)
    assert run("echo b", 0) == (True, first)
    says_so, points = run("echo c", 1)
    assert not says_so and points != first
