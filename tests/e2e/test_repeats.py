"""`repeat` with a precision, `order: shuffled` and `ranges`."""

import sys
from collections import Counter

import pytest
from lab import SIGN, kill, wait_for
from scipy import stats

# The trial's value depends only on its parameters and its seed.
NOISY = """
import json, os, pathlib, random, sys, time
noise, seed = float(sys.argv[1]), int(os.environ["ONWARD_SEED"])
print(noise, seed, file=open("launches", "a"), flush=True)
while seed == 6 and pathlib.Path("hold").exists():
    time.sleep(0.02)
print(json.dumps({"time_s": random.Random(seed).gauss(1, noise)}), file=open(os.environ["ONWARD_METRICS"], "a"))
"""


def noisy(lab, noises, **keys):
    lab.write("noisy.py", NOISY)
    base = {
        "command": [sys.executable, "-S", "noisy.py", "{{noise}}"],
        "matrix": {"noise": noises},
        "metrics": {"time_s": {"goal": "min"}},
        "repeat": {"min": 3, "max": 14, "precision": "2%"},
    }
    lab.spec(**base | keys)


def repeats(lab):
    return list(Counter(row["params"]["noise"] for row in lab.results()).values())


def test_each_cell_is_repeated_until_its_interval_is_narrow(lab):
    noisy(lab, [0, 0.01, 0.2], parallel=2)
    messages = lab.run().stderr
    still, some, wild = repeats(lab)
    assert still == 3 < some < wild == 14
    assert "2 cells reached 2% for time_s" in messages and "1 cell did not reach 2%" in messages
    assert "has a margin of error of " in messages and "% at 99.7% confidence" in messages
    assert f"{17 + some} ok" in messages and len(lab.journal("repeat_added")) == some + 14 - 6
    added = [int(line.split()[1]) for line in lab.launches()[9:]]
    assert added == sorted(added)
    for cell in lab.json("summary", "spec.yaml")[:2]:
        found = cell["metrics"]["time_s"]
        margin = stats.t.ppf(0.9985, found["n"] - 1) * found["stddev"] / found["n"] ** 0.5
        assert found["ci_high"] - found["mean"] == pytest.approx(margin) and margin <= 0.02 * found["mean"]
    assert "Nothing to run" in lab.run().stderr


def test_a_kill_changes_no_decision(lab):
    noisy(lab, [0.01, 0.015, 0.2])
    lab.run("--dir", "straight")
    straight = sorted(lab.launches())
    (lab.folder / "launches").unlink()
    lab.write("hold", "")
    coordinator = lab.start()
    wait_for(lambda: any(line.endswith(" 6") for line in lab.launches()))
    kill(coordinator)
    (lab.folder / "hold").unlink()
    lab.run()
    assert sorted(lab.launches()) == straight


def test_an_edit_goes_on_from_the_results_that_there_are(lab):
    noisy(lab, [0, 0.2], repeat=5, setup="touch set-up")
    lab.run()
    (lab.folder / "set-up").unlink()
    noisy(lab, [0, 0.2], repeat={"max": 7}, setup="touch set-up")
    assert lab.plan()["add"] == 1
    lab.run()
    assert repeats(lab) == [5, 7] and len(lab.launches()) == 12 and (lab.folder / "set-up").exists()
    lab.run("--set", "env.NEW=1", "--keep-results")
    assert repeats(lab) == [5, 7] and len(lab.launches()) == 12
    lab.run("--set", "env.NEW=2", "--where", "noise = 0")
    assert repeats(lab) == [3, 3]
    lab.run("--set", "env.NEW=2", "--limit", "4")
    assert lab.statuses().count("ok") == 7


def test_a_cell_with_no_result_is_not_repeated(lab):
    lab.spec(command="exit {{x}}", matrix={"x": [0, 1, 2]}, skip_if=["x = 2"], repeat={"metric": "tokens"})
    assert "1 cell reported no tokens" in lab.run(code=1).stderr
    assert lab.statuses() == ["ok"] * 3 + ["failed"] * 3 + ["skipped"] * 3


def test_the_revisions_of_a_cell_go_on_together(lab):
    lab.git("init")
    lab.commit(noise="0")
    lab.commit(noise="0.2")
    noisy(
        lab,
        [0],
        revisions=["HEAD~", "HEAD"],
        command=sys.executable + " -S {{spec_dir}}/noisy.py $(cat noise)",
    )
    lab.run()
    assert Counter(row["params"]["revision"] for row in lab.results()) == {"HEAD~": 14, "HEAD": 14}


def test_each_shuffled_round_has_every_cell_in_an_order_that_the_seed_decides(lab):
    cells = [str(x) for x in range(8)]
    lab.spec(command=SIGN, ranges={"x": {"from": 0, "to": 7}}, repeat=3, order="shuffled")
    planned = [str(trial["params"]["x"]) for trial in lab.plan()["trials"]]
    lab.run("--limit", "11")
    lab.run()
    rounds = [tuple(lab.launches()[start : start + 8]) for start in (0, 8, 16)]
    assert lab.launches() == planned and len(set(rounds)) == 3
    assert all(sorted(one) == cells for one in rounds)
    assert [str(trial["params"]["x"]) for trial in lab.plan("--set", "seed=1")["trials"]] != planned


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ({"from": 1, "to": 4}, "1 2 3 4"),
        ({"from": 1, "to": 100, "factor": 4}, "1 4 16 64"),
        ({"from": -0.2, "to": 0.3, "step": 0.1}, "-0.2 -0.1 0 0.1 0.2 0.3"),
        ({"from": 1e-5, "to": 1e-2, "factor": 10}, "1e-05 0.0001 0.001 0.01"),
        ({"from": 2**40, "to": 2**40 + 1}, "1099511627776 1099511627777"),
    ],
)
def test_a_range_is_an_axis(lab, written, values):
    lab.spec(command=["echo", "{{x}}"], ranges={"x": written})
    assert " ".join(trial["argv"][-1] for trial in lab.plan()["trials"]) == values
    assert len(lab.plan("--set", "x=[5,6]")["trials"]) == 2


@pytest.mark.parametrize("text", ["1..8", "{range: [1, 8]}", "range(8)"])
def test_what_looks_like_a_range_in_the_matrix_is_one_value_and_gets_a_note(lab, text):
    lab.spec(f"command: echo {{{{x}}}}\nmatrix:\n  x: {text}")
    assert "For a range, write 'ranges:" in lab.run().stderr and len(lab.results()) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeat": {"min": 5, "max": 4}}, "less than 'min'"),
        ({"repeat": {"min": 1}}, "from 2"),
        ({"repeat": {"precision": 2}}, "such as 2% or 0.02"),
        ({"repeat": {}, "search": {"trials": 2, "space": {"x": {"int": [1, 9]}}}}, "give 'repeat' a number"),
        ({"order": "random"}, "shuffled"),
        ({"order": "shuffled", "ranges": {"x": {"from": 0, "to": 100_000}}}, "at most 100,000 cells"),
        ({"ranges": {"x": {"from": 0, "to": 1e12}}}, "more values than the limit"),
        ({"ranges": {"x": {"from": 2, "to": 1}}}, "must not be less"),
        ({"ranges": {"x": {"from": 0, "to": 8, "factor": 2}}}, "needs a 'from' above 0"),
        ({"ranges": {"x": [1, 8]}}, "a range, such as"),
    ],
)
def test_bad_keys_are_refused(lab, keys, message):
    lab.spec(command="true", **keys)
    assert message in lab.refusal()
