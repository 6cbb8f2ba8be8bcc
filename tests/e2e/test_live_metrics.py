"""Whatever `collect` or a `regex` reads drives ASHA, PBT, the stall timer and the views while a trial runs."""

import json
import sys

import pytest
from lab import Terminal

# The script writes its loss in the way that its first argument names, and knows nothing of Onward. With a high
# rate it hangs at step 4, so the run ends only if ASHA stops it while it runs.
LOGGER = r"""
    import json, os, sys, time
    how, rate, out, steps = sys.argv[1], float(sys.argv[2]), sys.argv[3], int(sys.argv[4])
    rows = []

    def append(name, text):
        with open(f"{out}/{name}", "a") as file:
            file.write(text[:-3])
            file.flush()
            time.sleep(0.02)
            file.write(text[-3:])

    for step in range(1, steps + 1):
        loss = rate + 0.125 / step
        rows.append({"step": step, "loss": loss})
        if how == "dict":
            print({"loss": f"{loss}", "epoch": step})
        elif how == "stepless":
            print({"loss": loss, "epoch": step})
        elif how == "sentence":
            print(f"\r\033[1mstep {step} loss {loss}\033[0m", file=sys.stderr)
        elif how == "table":
            print(("iteration,loss\n" if step == 1 else "") + f"{step},{loss}")
        elif how == "csv":
            append("log.csv", ("step,loss\n" if step == 1 else "") + f"{step},{loss}\n")
        elif how == "jsonl":
            os.makedirs(f"{out}/a/b", exist_ok=True)
            append("a/b/log.jsonl", json.dumps({"it": step, "loss": loss}) + "\n")
        elif how == "rewritten":
            with open(f"{out}/log.csv", "w") as file:
                file.write("step" + ",new" * (step > 1) + ",loss\n")
                file.writelines(f"{row['step']}{',1' * (step > 1)},{row['loss']}\n" for row in rows)
        elif how == "state":
            with open(f"{out}/trainer_state.json", "w") as file:
                json.dump({"log_history": rows}, file, indent=2)
        while step == 4 and rate > 1 and not os.path.exists("go"):
            time.sleep(0.02)
"""

SOURCES = {
    "dict": {"collect": {"stream": "stdout", "step": "epoch"}},
    "sentence": {"metrics": {"loss": {"regex": r"step (?P<step>\d+) loss (?P<value>\S+)"}}},
    "table": {"collect": {"stream": "stdout", "format": "csv", "step": "iteration"}},
    "csv": {"collect": {"file": "log.csv"}},
    "jsonl": {"collect": {"file": "**/*.jsonl", "step": "it"}},
    "rewritten": {"collect": {"file": "log.csv"}},
    "state": {"collect": {"file": "trainer_state.json"}},
}
OBJECTIVE = {"objective": {"metric": "loss", "goal": "min"}}
ASHA = {**OBJECTIVE, "steps": 8, "asha": {"min_steps": 2, "factor": 2}}


def logging_spec(lab, how, rates, folder="{{output_dir}}", **keys):
    lab.write("log.py", LOGGER)
    command = [sys.executable, "log.py", how, "{{rate}}", folder, "8"]
    lab.spec(command=command, matrix={"rate": rates}, **{**SOURCES.get(how, {}), **keys})


@pytest.mark.parametrize("how", SOURCES)
def test_asha_stops_a_running_trial_by_any_source(lab, how):
    logging_spec(lab, how, [1, 2, 0.5], **ASHA)
    lab.run()
    assert lab.statuses() == ["ok", "stopped", "ok"]
    assert lab.results()[1]["evidence"].startswith("at step 2 its loss was 2.06")
    assert [(row["step"], row["loss"]) for row in lab.steps()] == [(n, 1 + 0.125 / n) for n in range(1, 9)]


@pytest.mark.parametrize("how", ["dict", "sentence", "csv"])
def test_the_terminal_shows_the_step_and_the_loss_of_a_running_trial(lab, how):
    logging_spec(lab, how, [2], steps=8)
    terminal = Terminal(lab, "run", "spec.yaml")
    terminal.expect("loss 2.03")
    assert "4/8" in terminal.text()
    assert lab.steps()[-1] == {**lab.steps()[-1], "step": 4, "loss": 2.03125}
    lab.open_gate()
    terminal.finish()
    assert not list(lab.run_folder.glob("trials/*/*.progress.json"))


def test_a_collected_file_that_grows_is_no_stall(lab):
    command = (
        "for i in $(seq 20); do echo '{\"n\": '$i'}' >> {{output_dir}}/log.jsonl; sleep 0.2; done; sleep 60"
    )
    lab.spec(command=command, collect={"file": "log.jsonl"}, stall_timeout="3s")
    lab.run(code=1)
    assert [(row["status"], row["metrics"]["n"]) for row in lab.results()] == [("stalled", 20)]


@pytest.mark.parametrize(
    ("how", "keys", "reason"),
    [
        ("stepless", {"collect": {"stream": "stdout"}}, "its 'loss' came with no step"),
        ("csv", {"asha": {"min_steps": 9}, "steps": 100}, "no 'loss' from step 9, the first rung"),
        ("csv", {"objective": {"metric": "los", "goal": "min"}}, "it reported no 'los'"),
    ],
)
def test_a_scheduler_that_gets_no_score_stops_the_run_and_says_why(lab, how, keys, reason):
    logging_spec(lab, how, [0.1, 0.2, 0.3, 0.4], **{**ASHA, **keys})
    assert reason in lab.run("--quiet", code=1 if "objective" in keys else 3).stderr
    assert lab.statuses()[2:] == ["pending", "pending"]


def test_one_trial_with_no_score_does_not_stop_the_run(lab):
    command = '[ {{x}} = 1 ] && echo \'{"loss": 9}\' || echo \'{"loss": 1, "step": 2}\''
    lab.spec(command=command, matrix={"x": [1, 2, 3]}, collect={"stream": "stdout"}, **ASHA)
    assert "ASHA could not judge" in lab.run().stderr
    assert lab.statuses() == ["ok"] * 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": {"loss": {"regex": r"loss (\S+)"}}, **ASHA}, "Give its regex a group"),
        ({"metrics": {"loss": {"regex": r"(a)(?P<step>b)(c)"}}}, "only the value goes in"),
        ({"collect": {"stream": "stdout", "in": "checkpoint_dir"}}, "need a 'file'"),
        ({"collect": {"file": "events.out.tfevents.*", "step": "epoch"}}, "Remove 'step'"),
    ],
)
def test_a_source_that_cannot_work_is_refused(lab, keys, message):
    lab.spec(command="true", **keys)
    assert message in lab.refusal()


# Like a Trainer, it saves its whole log in each checkpoint. With `restores`, it takes the rate from there too.
MEMBER = r"""
    import json, os, sys, time
    rate, out, restores = float(sys.argv[1]), sys.argv[2], sys.argv[3] == "true"
    state = {"log_history": [], "weight": 1.0, "rate": rate}
    if sys.argv[4:]:
        state = json.load(open(sys.argv[4] + "/trainer_state.json"))
    rate = state["rate"] = state["rate"] if restores else rate
    for step in range(len(state["log_history"]) + 1, 13):
        state["weight"] *= 1 - rate
        state["log_history"].append({"step": step, "loss": state["weight"]})
        if step % 4 == 0:
            os.mkdir(f"{out}/checkpoint-{step}")
            open(f"{out}/checkpoint-{step}/rng_state.pth", "w").write("state")
            json.dump(state, open(f"{out}/checkpoint-{step}/trainer_state.json", "w"), indent=1)
            # It waits to be paused, as if its next step were slow.
            while step == int(os.environ["ONWARD_STOP_STEP"]) < 12:
                time.sleep(0.02)
"""


def population(lab, restores):
    lab.write("member.py", MEMBER)
    lab.spec(
        command=[sys.executable, "member.py", "{{rate}}", "{{checkpoint_dir}}", json.dumps(restores)],
        matrix={"rate": [0.01, 0.1]},
        steps=12,
        checkpoints={"watch": "checkpoint-*", "complete_when": "trainer_state.json"},
        resume_args=["{{resume_from}}"],
        collect={"file": "checkpoint-*/trainer_state.json", "in": "checkpoint_dir"},
        pbt={"interval": 4, "sync": True, "quantile": 0.5, "mutate": {"rate": {"uniform": [0.001, 0.5]}}},
        **OBJECTIVE,
    )
    return lab.run().stderr


def test_pbt_clones_by_a_collected_objective_and_clean_keeps_the_curves(lab):
    assert "had no effect" not in population(lab, restores=False)
    assert lab.journal("exploited")
    curves = [lab.steps(index) for index in (0, 1)]
    assert [[row["step"] for row in curve] for curve in curves] == [list(range(1, 13))] * 2
    losses = [row["metrics"]["loss"] for row in lab.results()]
    lab.onward("clean", "spec.yaml")
    assert [row["metrics"]["loss"] for row in lab.results()] == losses
    assert len({path.parents[1] for path in lab.run_folder.glob("trials/*/*/*/rng_state.pth")}) <= 2


def test_a_clone_whose_curve_equals_its_donors_is_warned_of(lab):
    assert "the new parameters had no effect" in population(lab, restores=True)
    assert "the new parameters had no effect" in lab.onward("results", "spec.yaml").stderr


def test_the_after_hook_and_the_row_name_the_best_checkpoint(lab):
    lines = [
        {"step": step, "loss": loss, "checkpoint": str(step)}
        for step, loss in [(1, 5), (2, 1), (3, 4), (4, 3)]
    ]
    lab.write("lines", "".join(json.dumps(line) + "\n" for line in lines))
    lab.spec(
        command='touch {{checkpoint_dir}}/{1,2,3,4}; cat lines >> "$ONWARD_METRICS"; exit {{code}}',
        matrix={"code": [0, 1]},
        metrics={"loss": {"reduce": "min"}},
        after='echo "$ONWARD_STATUS $(basename "$ONWARD_BEST_CHECKPOINT")" >> seen',
        **OBJECTIVE,
    )
    lab.run(code=1)
    assert lab.read("seen").splitlines() == ["ok 2", "failed 2"]
    path = lab.json("best", "spec.yaml")["checkpoint"]
    assert path.endswith("/2") and lab.results()[0]["checkpoint"] == path
    assert lab.json("sql", "spec.yaml", "select checkpoint from trials")[0]["checkpoint"] == path
    lab.write("saved.csv", lab.onward("results", "spec.yaml", "--format", "csv").stdout)
    assert [row["params"] for row in lab.json("results", "saved.csv")] == [{"code": 0}, {"code": 1}]


def test_a_parameter_named_checkpoint_keeps_its_column(lab):
    lab.training({"matrix": {"checkpoint": ["bert"]}})
    lab.run()
    assert lab.json("sql", "spec.yaml", "select checkpoint from trials") == [{"checkpoint": "bert"}]


def test_the_after_hook_learns_that_asha_stopped_the_trial(lab):
    logging_spec(
        lab, "csv", [1, 2], after='echo "$ONWARD_STATUS ${ONWARD_BEST_CHECKPOINT-none}" >> seen', **ASHA
    )
    lab.run()
    assert lab.read("seen").splitlines() == ["ok none", "stopped none"]


def test_the_last_match_of_both_streams_is_that_of_the_highest_step(lab):
    lab.spec(command="echo step 0 loss 1 >&2; echo step 100 loss 9", **SOURCES["sentence"])
    lab.run()
    assert lab.results()[0]["metrics"]["loss"] == 9


@pytest.mark.parametrize(
    ("files", "warning"),
    [({"a": 100, "b": 50}, "not that of the highest step"), ({"a": 4}, "for only one step")],
)
def test_collected_files_that_may_hide_the_wanted_value_are_warned_of(lab, files, warning):
    for name, step in files.items():
        lab.write(f"logs/{name}.json", json.dumps({"step": step, "loss": 1}))
    lab.spec(
        command="cp logs/* {{output_dir}}", collect={"file": "*.json"}, metrics={"loss": {"reduce": "min"}}
    )
    assert warning in lab.run().stderr


def test_the_after_hook_counts_a_last_line_that_has_no_line_break(lab):
    lab.spec(
        command=r"for s in 1 2 3; do touch {{checkpoint_dir}}/ck-$s; printf '\rstep %s loss %s' $s $((9 - s)); done",
        checkpoints={"watch": "ck-*"},
        after='basename "$ONWARD_BEST_CHECKPOINT" > seen',
        **SOURCES["sentence"] | OBJECTIVE,
    )
    lab.run()
    assert lab.read("seen") == "ck-3\n"
