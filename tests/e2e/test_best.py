"""One definition of the best: `best`, the closing line, `clean` and which checkpoints are kept."""

import json
import shutil
from pathlib import Path

import pytest
from lab import GATED, Terminal, kill, wait_for

LOSS = {"metric": "loss", "goal": "min"}
# It reports each of its arguments as the loss of one step, and saves that loss as the step's checkpoint.
TRAIN = """
step=0
for loss in "$@"; do
  step=$((step + 1))
  [ $loss != fail ] || exit 1
  echo $loss > "$ONWARD_CHECKPOINT_DIR/$step"
  echo "{\\"step\\": $step, \\"loss\\": $loss, \\"checkpoint\\": \\"$step\\"}" >> "$ONWARD_METRICS"
done
"""
# The cell's name lists the loss of each repeat.
BY_REPEAT = "sh train $(echo {{cell}} | cut -d/ -f$(({{repeat}} + 1)))"


@pytest.fixture(autouse=True)
def script(lab):
    lab.write("train", TRAIN)
    lab.base = {"objective": LOSS, "checkpoints": {"wait": "1s"}}


def best(lab, *flags):
    return lab.json("best", "spec.yaml", *flags)


def saved(lab):
    """What the checkpoints on disk hold."""
    return sorted(float(path.read_text()) for path in lab.run_folder.glob("trials/*/*.checkpoints/*"))


def test_the_mean_of_the_repeats_wins_and_not_the_luckiest_seed(lab):
    lab.spec(command=BY_REPEAT, matrix={"cell": ["1/100/100", "11/9/10"]}, repeat=3)
    closing = lab.run().stderr
    found = best(lab)
    assert (found["params"], found["repeat"], found["metrics"]["loss"]) == ({"cell": "11/9/10"}, 1, 9)
    assert (found["n"], found["mean"]) == (3, 10)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx((7.516, 12.484), abs=1e-3)
    assert Path(found["checkpoint"]).read_text() == "9\n"
    assert f"Best: loss 10 ± 2.484 (n = 3) in {found['trial'][:8]}" in closing
    printed = lab.onward("best", "spec.yaml")
    assert "loss 10 ± 2.484 (n = 3)" in printed.stdout
    for text in (closing, printed.stderr, found["warnings"][0]):
        assert "not clearly ahead of cell=1/100/100" in text
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [9, 10, 11]


def test_a_clear_winner_has_no_warning_and_failed_repeats_are_told_of(lab):
    lab.spec(command=BY_REPEAT, matrix={"cell": ["1/fail/fail", "9/10/11", "20/21/22"]}, repeat=3)
    assert "ranked on 1 of its 3 repeats, without 2 failed" in lab.run(code=1).stderr
    assert best(lab)["warnings"] == ["the winner is ranked on 1 of its 3 repeats, without 2 failed."]
    assert best(lab, "--where", "cell != '1/fail/fail'")["warnings"] == []


def test_a_winner_with_one_result_is_said_to_be_unsure(lab):
    lab.spec(command=BY_REPEAT, matrix={"cell": ["10/10.1", "11/11.1", "20/20.1"]})
    lab.run()
    assert (
        f"luck. The next best is {lab.trial(1)[:8]}, with loss 11." in lab.onward("best", "spec.yaml").stderr
    )
    assert "luck" not in lab.onward("best", "spec.yaml", "--where", "cell = '10/10.1'").stderr
    lab.run("--set", "repeat=2")
    assert "luck" not in lab.onward("best", "spec.yaml").stderr


def test_the_largest_value_that_fits_is_no_luck(lab):
    search = {"method": "largest", "space": {"batch": {"int": [1, 4]}}}
    lab.base = {}
    lab.spec(command="true {{batch}}", search=search)
    lab.run()
    assert "luck" not in lab.onward("best", "spec.yaml").stderr


def test_the_terminal_view_ranks_by_the_mean_too(lab):
    command = BY_REPEAT + "; [ {{cell}}{{repeat}} != 99/99/992 ] || { " + GATED + "; }"
    lab.spec(
        command=command, matrix={"cell": ["1/100/100", "10/10/10", "99/99/99"]}, params={"x": 1}, repeat=3
    )
    terminal = Terminal(lab, "run", "spec.yaml")
    terminal.expect("loss 10 ± 0 (n = 3)")
    lab.open_gate()
    assert terminal.finish() == 0


def test_clean_keeps_the_winner_of_every_scenario(lab):
    scenarios = {
        "a": {"matrix": {"loss_in": [1, 2]}},
        "b": {"matrix": {"loss_in": [30, 40]}},
        "c": {"matrix": {"loss_in": [500, 600]}, "objective": {"metric": "loss", "goal": "max"}},
    }
    lab.spec(command="sh train {{loss_in}}", scenarios=scenarios)
    closing = lab.run().stderr
    assert all(
        line in closing for line in ["Best: loss 1 in", "Best of b: loss 30 in", "Best of c: loss 600 in"]
    )
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 30, 600]
    assert "the best of b is" in lab.onward("best", "spec.yaml").stderr
    assert Path(best(lab, "--where", "scenario = 'c'")["checkpoint"]).read_text() == "600\n"


def test_clean_keeps_the_winner_of_each_search(lab):
    search = {"trials": 3, "space": {"k": {"choice": [1, 2, 3]}}}
    lab.spec(command="sh train {{size}}{{k}}", matrix={"size": [1, 2]}, search=search)
    lab.run()
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [11, 21]


def test_clean_keeps_what_may_yet_win(lab):
    lab.spec(command=BY_REPEAT, matrix={"cell": ["1/100", "50/1", "30/30", "40/40"]}, repeat=2)
    lab.run("--where", "repeat = 0 or cell in ('30/30', '40/40')")
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 30, 30, 50]
    lab.run()
    assert Path(best(lab)["checkpoint"]).read_text() == "1\n"


@pytest.mark.parametrize(
    ("checkpoints", "kept"),
    [({}, [1, 6, 9]), ({"keep": 1, "keep_best": 2}, [1, 4, 9]), ({"keep": "all"}, [1, 4, 5, 6, 9])],
)
def test_the_checkpoint_that_gave_the_value_is_kept_and_named(lab, checkpoints, kept):
    lab.spec(
        command="sh train 5 1 4 6 9", steps=5, metrics={"loss": {"reduce": "min"}}, checkpoints=checkpoints
    )
    lab.run()
    found = best(lab)
    assert (found["metrics"]["loss"], found["checkpoint_step"], found["warnings"]) == (1, 2, [])
    assert Path(found["checkpoint"]).read_text() == "1\n"
    assert saved(lab) == kept
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == kept


def test_a_derived_objective_has_its_best_checkpoint_too(lab):
    keys = {"metrics": {"least": {"from": "loss", "reduce": "min"}}, "derive": {"gain": "100 - least"}}
    lab.spec(command="sh train 5 1 4 6 9", objective={"metric": "gain", "goal": "max"}, **keys)
    lab.run()
    assert (best(lab)["metrics"]["gain"], best(lab)["checkpoint_step"]) == (99, 2)


def test_best_says_when_no_checkpoint_gave_the_value(lab):
    lab.spec(command="sh train 5 1 4 6 9", metrics={"loss": {"reduce": "min"}}, checkpoints={"keep_best": 0})
    lab.run()
    assert (saved(lab), best(lab)["checkpoint"]) == ([6, 9], None)
    assert "no checkpoint that was kept is known to have loss 1" in lab.onward("best", "spec.yaml").stderr

    lab.spec(command="""sh train 5 4; echo '{"step": 3, "loss": 3}' >> "$ONWARD_METRICS\"""")
    lab.run()
    assert best(lab)["checkpoint_step"] == 2
    assert "no checkpoint was saved at the step that gave loss 3" in best(lab)["warnings"][0]


def test_keep_best_needs_something_to_go_by(lab):
    lab.base = {}
    lab.spec(command="true", checkpoints={"keep_best": 1})
    assert "'keep_best' needs an 'objective'" in lab.refusal()


def test_checkpoints_that_were_saved_with_no_coordinator_are_trimmed_by_the_next(lab):
    lab.spec(command=GATED + "; sh train 5 1 4 6 9", params={"x": 1})
    kill(lab.start(launched=1))
    lab.open_gate()
    wait_for(lambda: lab.processes() == [])
    lab.onward("stop", "spec.yaml")
    lab.run()
    assert saved(lab) == [1, 6, 9]


def test_what_the_trainer_names_as_best_is_kept_with_no_objective(lab):
    lab.base = {}
    lab.write(
        "train",
        """
        for step in 1 2 3 4 5; do
          mkdir "$1/checkpoint-$step"
          echo "{\\"best_model_checkpoint\\": \\"$1/checkpoint-1\\"}" > "$1/checkpoint-$step/trainer_state.json"
        done
        """,
    )
    checkpoints = {"watch": "checkpoint-*", "complete_when": "trainer_state.json"}
    lab.spec(command="sh train {{checkpoint_dir}}", checkpoints=checkpoints)
    lab.run()
    assert [checkpoint["step"] for checkpoint in lab.show()["checkpoints"]] == [1, 4, 5]


def trainer_logs(lab, **keys):
    for name, loss, norm in [("healthy", 0.5, 1.5), ("diverged", 0.0, "NaN"), ("skipped", 0.7, "Infinity")]:
        entry = f'{{"step": 20, "loss": {loss}, "grad_norm": {norm}}}'
        lab.write(name, f'{{"global_step": 20, "log_history": [{entry}]}}')
    lab.base = {}
    command = "cp {{x}} {{output_dir}}/trainer_state.json"
    matrix = {"x": ["diverged", "healthy", "skipped"]}
    lab.spec(command=command, matrix=matrix, collect=[{"file": "trainer_state.json"}], **keys)


def test_a_trainer_that_logs_nan_as_zero_has_diverged(lab):
    trainer_logs(lab, objective=LOSS)
    assert "Best: loss 0.5 in" in lab.run(code=1).stderr
    assert lab.statuses() == ["diverged", "ok", "ok"]
    assert lab.results()[0]["evidence"] == "its loss is exactly 0 while its grad_norm is NaN"
    assert "the winner's grad_norm is" in best(lab, "--where", "x = 'skipped'")["warnings"][0]


def test_such_a_trainer_does_not_win_with_no_objective_either(lab):
    trainer_logs(lab)
    assert "has diverged, and cannot be the best" in lab.run().stderr
    assert best(lab, "--metric", "loss:min")["params"] == {"x": "healthy"}


def test_such_a_trainer_sets_no_cutoff_for_asha(lab):
    line = """echo '{"step": 1, "loss": {{loss_in}}, "grad_norm": {{norm}}}' >> "$ONWARD_METRICS\""""
    cells = [{"loss_in": 0, "norm": "NaN"}, {"loss_in": 5, "norm": 1}]
    lab.spec(command=line + "; sleep 0.5", include=cells, steps=2, asha={"min_steps": 1})
    lab.run(code=1)
    assert lab.statuses() == ["diverged", "ok"]


def test_a_winning_time_of_exactly_zero_is_doubted(lab):
    command = """echo '{"ttft_ms": {{x}}}' >> "$ONWARD_METRICS\""""
    lab.spec(command=command, matrix={"x": [0, 5]}, objective={"metric": "ttft_ms", "goal": "min"})
    assert "ttft_ms of exactly 0" in lab.run().stderr
    assert "ttft_ms of exactly 0" in best(lab)["warnings"][0]


@pytest.mark.parametrize("then", ["true", "sleep 1", "trap '' TERM; sleep 0.5"])
def test_a_rung_on_the_last_step_does_not_race_with_the_exit(lab, then):
    lab.base = {"objective": LOSS}
    lab.spec(command="sh train 9 {{x}}; " + then, matrix={"x": [2, 3, 1, 4]}, asha={"min_steps": 2})
    assert "2 ok, 2 stopped" in lab.run().stderr
    assert lab.statuses() == ["ok", "stopped", "ok", "stopped"]
    assert lab.results()[1]["evidence"].startswith("at step 2 its loss was 3")


def test_a_rung_that_is_first_passed_on_the_last_of_steps_stops_nothing(lab):
    command = """echo '{"step": 100, "loss": {{x}}}' >> "$ONWARD_METRICS"; sleep 0.5"""
    lab.spec(command=command, matrix={"x": [1, 2]}, steps=100, asha={"min_steps": 64})
    assert "no trial has given ASHA a score" in lab.run(code=3).stderr
    assert lab.statuses() == ["ok", "ok"]


def test_clean_finishes_what_a_killed_clean_left(lab):
    lab.spec(command="sh train {{x}}", matrix={"x": list(range(1, 301))}, parallel=2)
    lab.run()
    shutil.copytree(lab.run_folder / "trials", lab.folder / "before")
    lab.onward("clean", "spec.yaml")
    # This is how a kill leaves it: the journal has discarded the checkpoints, and no file has gone.
    segment = lab.segments()[-1]
    *records, last = segment.read_text().splitlines(keepends=True)
    assert json.loads(last)["type"] == "run_ended"
    segment.write_text("".join(records))
    shutil.copytree(lab.folder / "before", lab.run_folder / "trials", dirs_exist_ok=True)
    assert len(saved(lab)) == 300
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1]


@pytest.mark.parametrize("target", ["spec.yaml", "runs/spec"])
def test_clean_refuses_an_objective_that_a_flag_misspelt(lab, target):
    lab.spec(command="sh train {{x}}", matrix={"x": [1, 2]})
    lab.run("--set", "objective.metric=lsos", code=1)
    said = lab.onward("clean", target, code=2).stderr
    assert "no trial has a number for 'lsos'" in said
    assert "Did you mean 'loss'?" in said
    assert saved(lab) == [1, 2]
    lab.run()
    lab.onward("clean", target)
    assert saved(lab) == [1]


@pytest.mark.parametrize(
    "edit",
    [
        {"objective": {"metric": "lsos", "goal": "min"}},
        {"metrics": {"loss": {"from": "lsos"}}},
        {"repeat": "many"},
    ],
)
def test_clean_refuses_a_mistake_in_the_spec_file(lab, edit):
    keys = {"command": "sh train {{x}}", "matrix": {"x": [1, 2]}}
    lab.spec(**keys)
    lab.run()
    lab.spec(**keys, **edit)
    before = lab.snapshot()
    assert "nothing was deleted" in lab.onward("clean", "spec.yaml", code=2).stderr.lower()
    assert lab.snapshot() == before


def test_clean_keeps_a_scenario_that_crashed_before_it_reported_its_objective(lab):
    crashed = {"command": "sh train 7 fail", "objective": {"metric": "accuracy", "goal": "max"}}
    lab.spec(scenarios={"a": {"command": "sh train {{x}}", "matrix": {"x": [1, 2]}}, "b": crashed})
    lab.run(code=1)
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 7]


@pytest.mark.parametrize("target", ["spec.yaml", "runs/spec"])
def test_clean_keeps_the_winners_from_before_a_one_off_set(lab, target):
    lab.spec(command="sh train {{x}}", matrix={"x": [1, 2]})
    lab.run()
    lab.run("--set", "matrix.x=[5,6]")
    lab.run("--set", "matrix.x=[9]")
    assert "the last 'run' had --set matrix.x=[9]" in lab.onward("best", target).stderr
    lab.onward("clean", target)
    assert saved(lab) == [1, 5, 9]


def test_clean_frees_what_an_edit_took_out_and_best_says_so_if_it_comes_back(lab):
    lab.spec(command="sh train {{x}}", matrix={"x": [1, 2]})
    lab.run()
    lab.spec(command="sh train {{x}}", matrix={"x": [2]})
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 2], "the edit has not run yet"
    lab.run()
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [2]
    lab.spec(command="sh train {{x}}", matrix={"x": [1, 2]})
    lab.run()
    found = best(lab)
    assert (found["params"], found["checkpoint"]) == ({"x": 1}, None)
    assert "the winner's checkpoints have all been deleted" in found["warnings"][0]


@pytest.mark.parametrize("edit", [{"repeat": 2}, {"steps": 2}])
def test_clean_keeps_what_may_win_once_an_edit_has_run(lab, edit):
    keys = {"command": BY_REPEAT, "matrix": {"cell": ["1/100", "5/5"]}, "steps": 1}
    lab.spec(**keys)
    lab.run()
    lab.spec(**keys | edit)
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 5]
    lab.spec(**keys)
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1]


def test_clean_keeps_what_may_yet_win_in_an_optional_scenario(lab):
    extra = {"optional": True, "matrix": {"cell": ["1/100", "5/5"]}, "repeat": 2}
    lab.spec(command=BY_REPEAT, scenarios={"main": {"matrix": {"cell": ["7", "8"]}}, "extra": extra})
    lab.run("--scenario", "extra", "--where", "repeat = 0")
    lab.run()
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 5, 7]


def test_keep_best_passes_over_discarded_steps(lab):
    metrics = {"loss": {"reduce": "min", "discard": 2}}
    lab.spec(command="sh train 1 2 5 3 6 7 9", metrics=metrics, checkpoints={"keep": 1})
    lab.run()
    assert saved(lab) == [3, 9]
    assert (best(lab)["metrics"]["loss"], best(lab)["checkpoint_step"], best(lab)["warnings"]) == (3, 4, [])


# It saves that many checkpoints with no score, and reports the scores of the last five once its gate opens.
LATE_SCORES = (
    """for step in $(seq {{x}}); do echo $step > "$ONWARD_CHECKPOINT_DIR/$step"; """
    """echo "{\\"step\\": $step, \\"checkpoint\\": \\"$step\\"}" >> "$ONWARD_METRICS"; done; """
    + GATED
    + """; for step in $(seq {{x}} | tail -5); do """
    """echo "{\\"step\\": $step, \\"loss\\": $step}" >> "$ONWARD_METRICS"; done"""
)


def test_a_few_checkpoints_wait_for_a_score_that_comes_late(lab):
    lab.spec(
        command=LATE_SCORES, params={"x": 12}, metrics={"loss": {"reduce": "min"}}, checkpoints={"keep": 1}
    )
    coordinator = lab.start(launched=1)
    wait_for(lambda: len(lab.journal("discarded")) >= 7)
    lab.open_gate()
    assert coordinator.wait() == 0
    assert saved(lab) == [8, 12]
    assert (best(lab)["checkpoint_step"], best(lab)["warnings"]) == (8, [])


@pytest.mark.parametrize("reduce", ["min", "last"])
def test_best_names_no_checkpoint_that_is_gone(lab, reduce):
    lab.spec(command="sh train 5 1 4", metrics={"loss": {"reduce": reduce}})
    lab.run()
    path = Path(best(lab)["checkpoint"])
    path.write_text("rewritten")
    assert best(lab)["checkpoint"] == str(path)
    assert "is not as it was saved" in best(lab)["warnings"][0]
    path.unlink()
    assert (best(lab)["checkpoint"], best(lab)["checkpoint_step"]) == (None, None)
    printed = lab.onward("best", "spec.yaml")
    assert "is no longer on disk" in printed.stderr
    assert ".checkpoints" not in printed.stdout + printed.stderr


def test_a_cell_with_stopped_repeats_ranks_behind_one_that_finished(lab):
    # Each repeat of the first cell is the best so far at the rung, so none of them is stopped.
    lab.spec(command=BY_REPEAT, matrix={"cell": ["10/4/3", "5/100/100"]}, repeat=3, asha={"min_steps": 1})
    closing = lab.run().stderr
    assert lab.statuses() == ["ok"] * 4 + ["stopped"] * 2
    found = best(lab)
    assert (found["params"], found["n"]) == ({"cell": "10/4/3"}, 3)
    assert f"(n = 3) in {found['trial'][:8]}" in closing
    assert found["warnings"] == [
        "cell=5/100/100 has loss 5, but ranks behind the winner because ASHA stopped 2 of its repeats."
    ]
    lab.onward("clean", "spec.yaml")
    assert set(saved(lab)) == {3, 4, 10}


@pytest.mark.parametrize(("last", "warns"), [(1, True), (5, False)])
def test_a_stopped_trial_with_a_better_value_than_the_winners_is_named(lab, last, warns):
    reports = '{"step": 1, "loss": %s}\\n{"step": 2, "loss": %s}\\n'
    command = f"printf '{reports}'" + ' {{early}} {{last}} >> "$ONWARD_METRICS"'
    cells = [{"early": 6, "last": 4}, {"early": 9, "last": last}]
    lab.spec(command=command, include=cells, steps=2, asha={"min_steps": 1})
    closing = lab.run().stderr
    assert lab.statuses() == ["ok", "stopped"]
    stopped = lab.results()[1]["trial"][:8]
    warning = f"{stopped} has a better loss, 1, but is 'stopped' for its score at a rung, and so cannot win."
    assert ("cannot win" in closing, best(lab)["warnings"]) == (warns, [warning] * warns)


def test_trials_of_different_lengths_are_ranked_with_a_warning(lab):
    command = "sh train $(yes {{x}} | head -{{steps}})"
    lab.spec(command=command, matrix={"x": [1, 2]}, steps=3, checkpoints={"keep": 1})
    assert "different 'steps'" not in lab.run().stderr
    lab.spec(command=command, matrix={"x": [1, 2, 3, 4]}, steps=2, checkpoints={"keep": 1})
    for text in (lab.run().stderr, best(lab)["warnings"][0]):
        assert "different 'steps', from 2 to 3" in text
    lab.onward("clean", "spec.yaml")
    assert saved(lab) == [1, 3]

    scenarios = {"short": {"steps": 1, "params": {"x": 1}}, "long": {"steps": 4, "params": {"x": 2}}}
    lab.spec(command=command, scenarios=scenarios)
    assert "from 1 to 4, so they may not be comparable. The winner ran for 1." in lab.run().stderr


def test_the_closing_line_names_the_winner_that_best_does(lab):
    scenarios = {"main": {"matrix": {"x": [5, 6]}}, "extra": {"optional": True, "matrix": {"x": [1]}}}
    lab.spec(command="sh train {{x}}", scenarios=scenarios)
    lab.run("--scenario", "extra")
    for flags in ([], ["--where", "x = 6"], ["--scenario", "main"]):
        closing = lab.run(*flags).stderr
        assert f"Best: loss 1 in {best(lab)['trial'][:8]}" in closing
        assert "Best of main: loss 5 in" in closing


def test_a_scenario_with_the_opposite_goal_does_not_compete(lab):
    highest = {"matrix": {"cell": ["1/2", "9/12"]}, "objective": {"metric": "loss", "goal": "max"}}
    lab.spec(command=BY_REPEAT, repeat=2, scenarios={"low": {"matrix": {"cell": ["8/10"]}}, "high": highest})
    closing = lab.run().stderr
    assert (best(lab)["scenario"], best(lab)["warnings"]) == ("low", [])
    assert "Best: loss 9 ±" in closing
    assert "Best of high: loss 10.5 ±" in closing
    assert "not clearly ahead" not in closing
    assert best(lab, "--metric", "loss:min")["params"] == {"cell": "1/2"}


@pytest.mark.parametrize(
    ("losses", "evidence"),
    [
        ("3 NaN 2", "its loss is NaN, because it reported NaN at step 2"),
        ("3 2 NaN", "its last loss is NaN"),
        ("3 NaN Infinity", "its last loss is Infinity"),
    ],
)
def test_the_evidence_names_the_sample_that_is_not_finite(lab, losses, evidence):
    lab.spec(command="sh train " + losses, metrics={"loss": {"reduce": "min"}})
    lab.run(code=1)
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [("diverged", evidence)]


def test_top_and_per_list_cells_by_their_means(lab):
    lab.spec(
        command="[ {{model}} != c ]",
        matrix={"model": ["a", "b", "c"], "x": [3, 1, 2]},
        repeat=2,
        derive={
            "loss": "x + (model = 'a') * 10 + repeat * 0.1 - (x = 3 and repeat = 0) * 2.5 + (x = 3) * repeat * 2.5"
        },
        objective={"metric": "loss", "goal": "min"},
    )
    lab.run(code=1)

    def listed(*flags):
        return [(row["params"]["model"], row["params"]["x"]) for row in lab.json("best", "spec.yaml", *flags)]

    assert listed("--top", "4") == [("b", 1), ("b", 2), ("b", 3), ("a", 1)]
    assert listed("--per", "model") == [("a", 1), ("b", 1)]
    assert listed("--per", "model", "--top", "2", "--where", "x > 1") == [
        ("a", 2),
        ("a", 3),
        ("b", 2),
        ("b", 3),
    ]
    assert lab.json("best", "spec.yaml", "--top", "1") == [lab.json("best", "spec.yaml")]
    shown = lab.onward("best", "spec.yaml", "--per", "model")
    assert "loss 1.05 ±" in shown.stdout and "model=c is left out" in shown.stderr
    assert len(lab.onward("best", "spec.yaml", "--top", "99", "--format", "csv").stdout.splitlines()) == 1 + 6
    assert "Did you mean 'model'" in lab.onward("best", "spec.yaml", "--per", "modle", code=2).stderr


def test_best_goes_by_an_objective_that_was_set_until_the_file_is_edited(lab):
    lab.spec(command=BY_REPEAT, matrix={"cell": [1, 2]})
    assert "Best: loss 2 " in lab.run("--set", "objective.goal=max").stderr
    assert best(lab)["params"] == {"cell": 2}
    lab.spec(command=BY_REPEAT, matrix={"cell": [1, 2]}, derive={"twice": "2 * loss"})
    assert best(lab)["params"] == {"cell": 1}


def test_the_objective_is_the_first_metric_and_an_unfinished_search_gets_a_note(lab):
    search = {"method": "tpe", "trials": 30, "space": {"x": {"int": [1, 1000]}}}
    command = """echo '{"a": 1, "loss": 2, "z": {{x}}}' >> "$ONWARD_METRICS\""""
    lab.spec(command=command, search=search, objective={"metric": "z", "goal": "max"})
    lab.run("--limit", 20)
    best = lab.onward("best", "spec.yaml")
    assert best.stdout.splitlines()[1].split()[:4] == ["trial", "status", "x", "z"]
    assert "the winner may change" in best.stderr
    lab.run()
    second = sorted(lab.results(), key=lambda row: -row["metrics"]["z"])[1]
    assert lab.onward("best", "spec.yaml").stderr == (
        "note: the winner has only one result, so its lead may be luck. "
        f"The next best is {second['trial'][:8]}, with z {second['metrics']['z']}. "
        "'repeat', or 'confirm' in a search, measures how sure the lead is.\n"
    )
