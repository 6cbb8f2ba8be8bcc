"""`confirm`, which chooses the winner among the best cells on fresh seeds."""

import pytest
from lab import GATED, kill

LOSS = {"metric": "loss", "goal": "min"}
# The cell's name lists the loss of each repeat, which it reports at every step.
TRAIN = """
loss=$(echo $1 | cut -d/ -f$(($2 + 1)))
echo $loss > "$ONWARD_CHECKPOINT_DIR/4"
for step in 1 2 3; do echo "{\\"step\\": $step, \\"loss\\": $loss}"; done >> "$ONWARD_METRICS"
echo "{\\"step\\": 4, \\"loss\\": $loss, \\"checkpoint\\": \\"4\\"}" >> "$ONWARD_METRICS"
"""
LUCKY, SOUND, POOR = "1/20/21/22", "5/6/7/8", "9/0/0/0"


def contest(lab, cells=(POOR, SOUND, LUCKY), **keys):
    lab.write("train", TRAIN)
    keys = {"command": "sh train {{cell}} {{repeat}}", "confirm": {"top": 2, "repeat": 3}, "steps": 4, **keys}
    lab.spec(matrix={"cell": list(cells)}, objective=LOSS, **keys)


def repeats_by_cell(lab, name="cell"):
    found = {}
    for row in lab.results():
        found.setdefault(row["params"][name], []).append(row["repeat"])
    return found


def test_the_winner_is_chosen_on_the_fresh_seeds_alone(lab):
    contest(lab)
    assert "Best: loss 7 ± 2.484 (n = 3, on fresh seeds)" in lab.run().stderr
    assert repeats_by_cell(lab) == {POOR: [0], SOUND: [0, 1, 2, 3], LUCKY: [0, 1, 2, 3]}
    best = lab.json("best", "spec.yaml")
    assert (best["params"]["cell"], best["mean"], best["confirmed"], best["warnings"]) == (SOUND, 7, True, [])
    assert [row["params"]["cell"] for row in lab.json("best", "spec.yaml", "--top", "3")] == [
        SOUND,
        LUCKY,
        POOR,
    ]
    lab.run()
    assert {row["attempts"] for row in lab.results()} == {1}
    lab.onward("clean", "spec.yaml")
    assert sorted(path.read_text() for path in lab.run_folder.glob("trials/*/*.checkpoints/*")) == [
        "6\n",
        "7\n",
        "8\n",
    ]


def test_each_fresh_trial_has_a_seed_that_the_search_never_used(lab):
    contest(lab, command="echo $ONWARD_SEED; sh train {{cell}} {{repeat}}")
    lab.run()
    seeds = {(row["repeat"] > 0, seed) for row, seed in zip(lab.results(), lab.outputs(), strict=True)}
    fresh = {seed for is_fresh, seed in seeds if is_fresh}
    assert len(fresh) >= 3
    assert not fresh & {seed for is_fresh, seed in seeds if not is_fresh}


def test_asha_stops_no_fresh_seed(lab):
    contest(lab, cells=(SOUND, LUCKY, POOR), asha={"factor": 2})
    assert "is short of" not in lab.run().stderr
    assert [(row["params"]["cell"], row["repeat"]) for row in lab.results() if row["status"] != "ok"] == [
        (POOR, 0)
    ]
    assert lab.json("best", "spec.yaml")["params"]["cell"] == SOUND


def test_it_says_when_too_few_cells_can_be_finalists(lab):
    contest(lab, cells=(LUCKY, SOUND, POOR), asha={"factor": 2})
    closing = lab.run().stderr
    assert "'confirm' is short of 1 finalist." in closing and "cannot win" not in closing
    assert repeats_by_cell(lab) == {LUCKY: [0, 1, 2, 3], SOUND: [0], POOR: [0]}


@pytest.mark.parametrize(("keys", "repeats"), [({}, 3), ({"confirm": None, "repeat": 4}, 4)])
def test_repeats_that_ignore_their_seeds_get_a_warning(lab, keys, repeats):
    contest(lab, cells=("1/1/1/1", SOUND), **keys)
    warning = (
        f"the winner's {repeats} repeats have exactly the same loss. If the script does not use {{{{seed}}}}"
    )
    assert warning in lab.run().stderr
    assert warning in lab.json("best", "spec.yaml")["warnings"][0]


def test_it_can_be_added_to_a_finished_run_and_follows_a_cell_that_joins(lab):
    contest(lab, confirm=None)
    lab.run()
    contest(lab)
    lab.run()
    assert lab.json("best", "spec.yaml")["params"]["cell"] == SOUND
    contest(lab, cells=(POOR, SOUND, LUCKY, "2/3/3/3"))
    lab.run()
    assert repeats_by_cell(lab)["2/3/3/3"] == [0, 1, 2, 3]
    assert lab.json("best", "spec.yaml")["params"]["cell"] == "2/3/3/3"


def test_redo_reaches_the_fresh_seeds_of_a_cell_that_is_chosen_again_later(lab):
    contest(lab)
    lab.run()
    contest(lab, cells=(POOR, SOUND, LUCKY, "99"))
    lab.run("--redo", "1")
    assert [row["attempts"] for row in lab.results()] == [2] * 9 + [1]


def test_the_winner_keeps_its_place_and_its_checkpoints_while_the_search_is_extended(lab):
    search = {"method": "sobol", "trials": 4, "space": {"x": {"int": [2, 99]}}}
    lab.write("train", TRAIN)
    command = "sh train 0.{{x}}/{{x}}/{{x}} {{repeat}}"
    lab.spec(command=command, steps=4, objective=LOSS, search=search, confirm={"top": 2, "repeat": 2})
    lab.run()
    winner = lab.json("best", "spec.yaml")
    assert "on fresh seeds" in lab.run("--set", "search.trials=6", "--limit", "1").stderr
    lab.onward("clean", "runs/spec")
    assert lab.json("best", "spec.yaml") == winner
    assert "pending" not in lab.run("--set", "search.trials=6").stderr
    assert lab.status()["counts"] == {"ok": 10}


def test_a_winner_is_said_to_be_unconfirmed_if_every_finalist_breaks_a_constraint(lab):
    contest(lab, cells=(SOUND, LUCKY, "6"), constraints=["loss < 7"])
    assert "the winner is not confirmed" in lab.run().stderr
    assert "not confirmed" in lab.json("best", "spec.yaml")["warnings"][0]


@pytest.mark.parametrize("method", ["random", "gp"])
def test_each_search_has_its_finalists_and_keeps_them_through_a_kill(lab, method):
    lab.spec(
        command="[ {{repeat}} = 0 ] || { " + GATED + "; }",
        matrix={"sign": [1, -1]},
        search={"method": method, "trials": 8, "space": {"x": {"uniform": [0, 1]}}},
        derive={"loss": "sign * x"},
        objective=LOSS,
        confirm={"top": 2, "repeat": 2},
    )
    kill(lab.start("-j2", launched=2))
    lab.open_gate()
    lab.run("-j2")
    assert len(lab.launches()) == 8
    assert len(lab.journal("shortlisted")) == 1
    for sign in (1, -1):
        rows = lab.results("--where", f"sign = {sign}")
        best_two = sorted(row["metrics"]["loss"] for row in rows if row["repeat"] == 0)[:2]
        assert sorted(row["metrics"]["loss"] for row in rows if row["repeat"] > 0) == sorted(best_two * 2)


def test_it_needs_an_objective_and_no_pbt(lab):
    lab.spec(command="true", confirm={"top": 2})
    assert "needs an 'objective'" in lab.refusal()
    contest(lab, pbt={"interval": 2, "mutate": {"cell": {"choice": [POOR, SOUND, LUCKY]}}})
    assert "'onward replay'" in lab.refusal()


def test_keep_results_finds_the_confirming_trials_of_a_spec_before_the_last(lab):
    contest(lab, params={"size": 1})
    lab.run()
    contest(lab, params={"size": 2})
    lab.run("--limit", "4")
    assert [row["status"] for row in lab.results()].count("pending") == 5
    lab.write("train", "exit 1")
    lab.run("--keep-results")
    assert [row["status"] for row in lab.results()] == ["ok"] * 9
