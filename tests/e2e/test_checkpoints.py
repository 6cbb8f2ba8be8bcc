"""Committing, checking, resuming from and deleting checkpoints; stops; `steps`; following them in TensorBoard."""

import shutil
import signal
from pathlib import Path

import pytest
from lab import Terminal, kill, wait_for

ANNOUNCE = """announce() { printf '{"step": %s, "checkpoint": "%s"}\\n' "$1" "$2" >> "$ONWARD_METRICS"; }; """
IN_FOLDER = ANNOUNCE + 'here=$PWD; cd "$ONWARD_CHECKPOINT_DIR"; '


def on_disk(lab):
    return sorted(path.name for path in lab.run_folder.glob("trials/*/*.checkpoints/*"))


def kept(lab, index=0):
    return [saved["step"] for saved in lab.show(index)["checkpoints"]]


def hold(lab, *flags):
    (lab.folder / "held").unlink(missing_ok=True)
    coordinator = lab.start(*flags)
    wait_for((lab.folder / "held").exists)
    return coordinator


def test_killed_while_it_writes_checkpoint_200_it_resumes_from_100(lab):
    lab.training({"retries": 1}, torn_at=[200])
    assert "(will run again from step 100)" in lab.run().stderr
    assert lab.history("status", "start_step", "end_step") == [("failed", 0, 200), ("ok", 100, 300)]
    assert lab.show()["history"][1]["resumed_from"].endswith("/step-100")
    assert kept(lab) == [200, 300]
    assert on_disk(lab) == ["step-200", "step-200", "step-300"]


def test_a_restart_gives_one_value_for_each_step_and_keeps_the_superseded(lab):
    lab.training({"retries": 1, "metrics": {"total": {"from": "loss", "reduce": "sum"}}}, die_at=[150])
    assert "warning" not in lab.run().stderr
    rows = lab.steps()
    assert [(row["step"], row["attempt"]) for row in rows] == [
        (step, 1 + (step > 100)) for step in range(1, 301)
    ]
    assert lab.results()[0]["metrics"]["total"] == pytest.approx(sum(row["loss"] for row in rows))
    assert [(row["step"], row["attempt"]) for row in lab.steps(0, "--all") if row["superseded"]] == [
        (step, 1) for step in range(101, 151)
    ]
    assert "resumed from" in lab.onward("show", "spec.yaml", lab.trial()).stdout


def test_goodput_counts_the_work_that_a_dead_worker_lost(lab):
    lab.training(hold_at=[150], pace=0.002)
    coordinator = hold(lab)
    wait_for(lambda: kept(lab) == [100])
    kill(*lab.workers())
    assert coordinator.wait() == 0
    assert lab.history("status", "cause", "start_step") == [("lost", "worker_died", 0), ("ok", None, 100)]
    status, lost = lab.status(), lab.show()["history"][0]["lost_s"]
    assert (status["restarts"], lost > 0) == (1, True)
    assert status["goodput"] == pytest.approx(1 - lost / status["trial_time_s"])
    assert f"Goodput {int(1000 * status['goodput']) / 10:g}%" in lab.onward("status", "spec.yaml").stdout


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ({"die_at": [150], "forget": "momentum"}, "a mismatch in loss at step 102"),
        ({"die_at": [21], "every": 20, "forget": "momentum"}, ""),
        ({"hold_at": [30], "every": 30, "forget": "weight"}, "a jump in loss at step 31"),
    ],
)
def test_a_restart_that_changes_the_training_is_flagged(lab, behaviour, words):
    lab.training({"retries": 1}, **behaviour)
    if "hold_at" in behaviour:
        hold(lab)
        lab.onward("stop", "spec.yaml")
    message = lab.run().stderr
    assert words in message if words else "warning" not in message
    assert bool(lab.show()["history"][1]["warnings"]) == bool(words)


@pytest.mark.parametrize("damage", ["cut", "rewritten", "deleted", "linked"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(lab, damage):
    lab.training(die_at=[250])
    lab.run(code=1)
    state = Path(lab.show()["checkpoints"][-1]["path"]) / "state"
    content = state.read_text()
    state.write_text({"cut": "(", "rewritten": "0" * len(content)}.get(damage, content))
    if damage in ("deleted", "linked"):
        shutil.move(state.parent, lab.folder / "moved")
    if damage == "linked":
        state.parent.symlink_to(lab.folder / "moved")
    assert "so it fell back to step 100" in lab.run("--retry", "failed").stderr
    assert (lab.launches(), len(lab.steps())) == (["0", "100"], 300)


def test_a_checkpoint_made_while_the_coordinator_was_down_counts(lab):
    lab.training({"retries": 1}, hold_at=[50], die_at=[250])
    kill(hold(lab))
    lab.open_gate()
    wait_for(lambda: lab.processes() == [])
    assert lab.journal("saved") == []
    lab.run()
    assert lab.launches() == ["0", "200"]


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm", "stop"])
def test_a_stop_lets_it_save_and_costs_no_retry(lab, how):
    lab.training(hold_at=[130])
    coordinator = hold(lab)
    if how == "stop":
        lab.onward("stop", "spec.yaml")
    else:
        coordinator.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGTERM)
    assert coordinator.wait() == (130 if how == "ctrl-c" else 75)
    assert lab.statuses() == ["pending"]
    assert "(saved at step 130)" in lab.read("background.log")
    messages = lab.run().stderr
    assert "1 trial will go on from a checkpoint." in messages and " from step 130" in messages
    assert lab.history("status", "start_step", "end_step") == [("interrupted", 0, 130), ("ok", 130, 300)]


@pytest.mark.parametrize("restarts", [0, 10])
def test_ctrl_c_on_a_terminal_says_what_was_saved(lab, restarts):
    lab.training({"retries": restarts}, die_at=[1] * restarts, hold_at=[130] * (restarts + 1))
    terminal = Terminal(lab, "run", "spec.yaml")
    wait_for(lambda: terminal.text() and (lab.folder / "held").exists())
    terminal.type("\x03")
    assert terminal.finish() == 130
    assert "(saved at step 130)" in terminal.text()


def test_a_resume_promises_no_checkpoint_that_has_been_deleted(lab):
    lab.training(hold_at=[130])
    coordinator = hold(lab)
    lab.onward("stop", "spec.yaml")
    coordinator.wait()
    for folder in lab.run_folder.glob("trials/*/*.checkpoints/*"):
        shutil.rmtree(folder)
    assert "will go on from a checkpoint" not in lab.run().stderr
    assert lab.history("status", "start_step", "end_step") == [("interrupted", 0, 130), ("ok", 0, 300)]


def test_status_says_how_far_a_running_trial_is(lab):
    lab.training(hold_at=[130])
    hold(lab)
    wait_for(lambda: "(step 130/300, loss " in lab.onward("status", "spec.yaml").stdout)


def test_a_deadline_ends_a_deaf_script_after_its_next_checkpoint(lab):
    lab.training({"steps": 10**9}, heeds=False, pace=0.002)
    lab.run("--deadline", "3s", code=75)
    ((status, signal_number, saved),) = lab.history("status", "signal", "checkpoints_saved")
    assert (status, signal_number, saved > 0) == ("interrupted", signal.SIGTERM, True)


def test_the_wait_for_a_checkpoint_has_a_limit_and_a_second_ctrl_c_ends_it(lab):
    lab.training({"checkpoints": {"wait": "200ms"}}, hold_at=[5, 5], heeds=False)
    hold(lab)
    lab.onward("stop", "spec.yaml")
    lab.training({"checkpoints": {"wait": "1h"}}, hold_at=[5, 5], heeds=False)
    coordinator = hold(lab)
    coordinator.send_signal(signal.SIGINT)
    wait_for(lambda: "up to 1h to save" in lab.read("background.log"))
    coordinator.send_signal(signal.SIGINT)
    assert coordinator.wait() == 130
    assert lab.history("status", "signal") == [
        ("interrupted", signal.SIGTERM),
        ("interrupted", signal.SIGKILL),
    ]


def test_raising_steps_continues_and_lowering_it_reruns_nothing(lab):
    for steps, launches in [(200, ["0"]), (300, ["0", "200"]), (100, ["0", "200"]), (300, ["0", "200"])]:
        lab.training({"steps": steps})
        is_raise = launches != lab.launches() and len(launches) == 2
        assert [trial["why"] for trial in lab.plan()["trials"]] == (
            ["extend"] if is_raise else ["new"] * (steps == 200)
        )
        assert ("learning-rate schedule" in lab.run().stderr) == is_raise
        assert lab.launches() == launches
    assert len(lab.steps()) == 300


def test_raising_steps_reaches_a_trial_that_is_adopted(lab):
    lab.training({"steps": 200}, hold_at=[50])
    kill(hold(lab))
    lab.training(hold_at=[50])
    coordinator = lab.start()
    wait_for(lambda: lab.journal("extended"))
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.history("status", "end_step") == [("ok", 200), ("ok", 300)]


def test_redo_starts_from_scratch_and_a_moved_or_kept_run_resumes(lab):
    lab.training(die_at=[150, 250, 120])
    lab.run(code=1)
    shutil.move(lab.run_folder, lab.folder / "moved")
    lab.training({"env": {"A": "1"}}, die_at=[150, 250, 120])
    lab.run("--dir", "moved", "--keep-results", "--retry", "failed", code=1)
    shutil.move(lab.folder / "moved", lab.run_folder)
    assert len(lab.steps()) == 250
    lab.run("--redo", "1", code=1)
    assert (lab.launches(), len(lab.steps())) == (["0", "100", "0"], 120)


@pytest.mark.parametrize("is_other_kept_too", [False, True])
def test_a_kept_trial_keeps_its_history_when_another_takes_its_old_id(lab, is_other_kept_too):
    def run(value, *flags, code):
        lab.training({"env": {"A": value}}, die_at=[150])
        lab.run("--yes", *flags, code=code)

    run("first", code=1)
    run("kept", "--keep-results", "--retry", "failed", code=0)
    run("first", code=1)
    if is_other_kept_too:
        run("other", "--keep-results", code=1)
    run("kept", code=0)
    assert lab.history("start_step", "cloned_from") == [(0, None), (100, None)]
    assert [row["step"] for row in lab.steps()] == list(range(1, 301))


def test_attempts_with_no_new_checkpoint_run_out_of_a_budget(lab):
    lab.training({"retries": 1000}, die_at=[150] * 100)
    assert "20 attempts in a row ended with no new checkpoint after step 100" in lab.run(code=1).stderr
    assert len(lab.launches()) == 21


def test_progress_renews_the_budget_of_interruptions(lab):
    command = (
        IN_FOLDER
        + 'n=$((ONWARD_START_STEP + 1)); echo > $n; announce $n $n; [ $n = 8 ] || { echo "Address already in use" >&2; exit 1; }'
    )
    lab.spec(command=command)
    lab.run()
    assert len(lab.show()["history"]) == 8


def test_a_trial_that_ignores_its_checkpoint_is_told_so(lab):
    lab.training({"retries": 1000}, die_at=[150] * 100, forget="all")
    assert "each time started again from step 0" in lab.run(code=1).stderr
    assert lab.launches() == ["0"] * 4
    assert [row["attempt"] for row in lab.steps()] == [4] * 150


@pytest.mark.parametrize(
    "announced",
    [
        'announce 1 "$here/precious"',
        "announce 1 ../../../../../precious",
        'ln -s "$here/precious" c; announce 1 c',
        'ln -s "$here" up; announce 1 up/precious',
        'mkdir c; echo > c/a; ln -s "$here/precious" c/link; announce 1 c',
        'cd ..; rmdir "$ONWARD_CHECKPOINT_DIR"; ln -s "$here" "$ONWARD_CHECKPOINT_DIR"; announce 1 precious',
        "echo > a; announce 1 .",
        "announce 1 nothing",
    ],
)
def test_nothing_outside_the_checkpoint_folder_is_accepted_or_deleted(lab, announced):
    lab.write("precious/data", "keep me")
    lab.spec(command=IN_FOLDER + announced, checkpoints={"keep": 1})
    assert "its checkpoint was refused" in lab.run().stderr
    assert kept(lab) == []
    lab.onward("clean", "spec.yaml")
    assert lab.read("precious/data") == "keep me"


def test_a_committed_checkpoint_that_becomes_a_link_is_not_followed_to_delete(lab):
    lab.write("precious/one/data", "keep me")
    swap = 'rm -r a; ln -s "$here/precious" a; echo > two; announce 2 two'
    lab.spec(
        command=IN_FOLDER
        + 'mkdir -p a/one; echo > a/one/data; announce 1 a/one; until [ -e "$here/go" ]; do sleep 0.02; done; '
        + swap,
        checkpoints={"keep": 1},
    )
    coordinator = lab.start()
    wait_for(lambda: lab.journal("saved"))
    lab.open_gate()
    assert coordinator.wait() == 0
    assert (kept(lab), lab.read("precious/one/data")) == ([2], "keep me")


def test_saving_over_one_path_never_deletes_it(lab):
    lab.spec(
        command=IN_FOLDER + "for n in 1 2 3; do echo $n > last; announce $n last; done",
        checkpoints={"keep": 1},
    )
    lab.run()
    assert (kept(lab), on_disk(lab)) == ([3], ["last"])


@pytest.mark.parametrize("complete_when", [{"complete_when": "state.json"}, {}])
@pytest.mark.parametrize("command", ["sh trial", "sh trial {{resume_args}} --last; exit $?", ["sh", "trial"]])
def test_watch_and_resume_args_serve_a_script_that_knows_nothing(lab, complete_when, command):
    lab.write(
        "trial",
        """
        echo "$# $1 ${2##*/}" >> launches
        [ $ONWARD_ATTEMPT = 1 ] || exit 0
        cd "$ONWARD_CHECKPOINT_DIR"
        for n in 9 10; do mkdir ckpt-$n; echo '{}' > ckpt-$n/state.json; done
        mkdir ckpt-11; echo '{"cut' > ckpt-11/state.json; kill -9 $$
        """,
    )
    lab.spec(
        command=command,
        retries=1,
        checkpoints={"watch": "ckpt-*", **complete_when},
        resume_args=["--from", "{{resume_from}}"],
    )
    lab.run()
    extra = "--last" in command
    assert [line.split() for line in lab.launches()] == [
        ["1", "--last"] if extra else ["0"],
        [str(2 + extra), "--from", "ckpt-10"],
    ]


def test_clean_frees_all_but_the_best(lab):
    lab.training({"matrix": {"torn_at": [[], [200], [300]]}, "metrics": {"loss": {"goal": "min"}}})
    lab.run(code=1)
    before = on_disk(lab)
    assert "Would free" in lab.onward("clean", "spec.yaml", "--dry-run").stderr
    assert on_disk(lab) == before
    results = lab.results()
    for row in results[1:]:
        row["checkpoint"] = None
    assert "Freed" in lab.onward("clean", "spec.yaml").stderr
    assert (on_disk(lab), kept(lab, 0), kept(lab, 2), lab.results()) == (
        ["step-200", "step-300"],
        [200, 300],
        [],
        results,
    )


def test_clean_leaves_a_live_run_and_an_unfinished_trial(lab):
    lab.training(hold_at=[130])
    hold(lab)
    lab.onward("clean", "spec.yaml", code=3)
    lab.onward("stop", "spec.yaml")
    lab.onward("clean", "spec.yaml")
    assert on_disk(lab) == ["step-100", "step-130"]


def test_the_variables_of_a_fresh_start(lab):
    lab.spec(
        command='echo "${ONWARD_RESUME_FROM-unset} $ONWARD_START_STEP $ONWARD_STOP_STEP $ONWARD_TOTAL_STEPS" {{steps}} {{stop_step}}',
        steps=7,
    )
    lab.run()
    assert (lab.logs(), lab.statuses()) == ("unset 0 7 7 7 7\n", ["ok"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"steps": 0}, "whole number from 1"),
        ({"checkpoints": {"keep": 0}}, "whole number from 1"),
        ({"checkpoints": {"watch": "../*"}}, "inside the attempt's checkpoint folder"),
        ({"checkpoints": {"complete_when": "done"}}, "there is no 'watch'"),
        ({"resume_args": "--resume"}, "a list"),
        ({"resume_args": ["{{resume_form}}"]}, "Did you mean 'resume_from'?"),
        ({"resources": {"ranks": 0}}, "whole number from 1"),
    ],
)
def test_bad_training_keys_are_refused(lab, keys, words):
    lab.spec(command="true", **keys)
    assert words in lab.refusal()


def test_tensorboard_follows_a_run_to_its_end(lab):
    lab.training(hold_at=[130])
    hold(lab)
    follower = lab.start(command=("tensorboard", "spec.yaml", "--out", "followed", "--follow"))
    wait_for(lambda: list(lab.folder.glob("followed/*/*tfevents*")))
    lab.open_gate()
    assert follower.wait() == 0
    lab.onward("tensorboard", "spec.yaml", "--out", "after")
    followed, after = (
        [path.read_bytes() for path in (lab.folder / name / lab.trial()).iterdir()]
        for name in ["followed", "after"]
    )
    assert max(followed, key=len) == after[0]


@pytest.mark.parametrize(
    ("script", "checkpoints", "steps", "words"),
    [
        (
            "echo > c; echo > best; announce 10 c; announce 2 best",
            {"keep": 1},
            [10],
            "is before that of the last",
        ),
        ("""echo > c; echo '{"checkpoint": "c"}' >> "$ONWARD_METRICS" """, {}, [], 'has no "step"'),
        ("echo > c-10.h5; echo > c-20.h5", {"watch": "c-*"}, [10, 20], ""),
        ("echo > epoch=3-step=30-loss=0.5.ckpt", {"watch": "*.ckpt"}, [30], ""),
        ("mkdir c-1; echo > c-1/a", {"watch": "c-*", "complete_when": "b"}, [], "c-1 has no whole b"),
    ],
)
def test_doubtful_announcements(lab, script, checkpoints, steps, words):
    lab.spec(command=IN_FOLDER + script, checkpoints=checkpoints, steps=50)
    message = lab.run().stderr
    assert (kept(lab), words in message if words else "warning" not in message) == (steps, True)


def test_a_watched_script_that_ignores_its_checkpoint_is_told_so(lab):
    lab.spec(command=IN_FOLDER + "echo > c-1; echo > c-2; exit 1", checkpoints={"watch": "c-*"}, retries=9)
    assert "each time started again from step 0" in lab.run(code=1).stderr


def test_a_save_that_fails_at_a_stop_is_not_hidden_and_clean_spares_a_final_model(lab):
    wait = 'touch "$here/held"; until [ -e "$ONWARD_STOP_FILE" ]; do sleep 0.02; done; echo "OSError: cannot pickle" >&2; exit 1'
    lab.spec(
        command=IN_FOLDER + f"[ $ONWARD_ATTEMPT = 2 ] || {{ {wait}; }}; echo > c; announce 1 c; echo > model",
        steps=1,
    )
    hold(lab)
    lab.onward("stop", "spec.yaml")
    assert lab.history("status", "note") == [
        ("interrupted", "asked to save, it failed: OSError: cannot pickle")
    ]
    lab.run()
    lab.onward("clean", "spec.yaml")
    assert on_disk(lab) == ["model"]


@pytest.mark.parametrize(("steps", "is_warned_of"), [(250, True), (300, False), (400, True)])
def test_a_half_done_trial_is_not_given_another_length_silently(lab, steps, is_warned_of):
    lab.training(die_at=[150])
    lab.run(code=1)
    told = lab.run("--retry", "failed", "--set", f"steps={steps}").stderr
    assert ("'steps' has changed, and 1 trial will go on" in told) == is_warned_of
    assert lab.history("start_step", "end_step")[-1] == (100, steps)
