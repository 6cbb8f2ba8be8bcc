"""`compare --by`, which judges the variants of one source."""

import json
import random

import numpy as np
import pytest
from scipy import stats

BY_REVISION = ["--by", "revision", "--baseline", "main"]
# The machine gets 30% slower with every round, and HEAD is 10% slower than main, give or take 1%.
DRIFTING = """
    awk 'BEGIN { head = "{{revision}}" == "HEAD" ? 1.1 + {{repeat}} % 2 / 100 : 1
                 print "t", 1.3 ^ {{repeat}} * head }'
"""


def drifting_run(lab, revisions=("main", "HEAD"), repeat=6, before="", code=0):
    metrics = {"t": {"regex": r"t (\S+)", "goal": "min"}}
    lab.spec(command=before + DRIFTING, matrix={"revision": revisions}, repeat=repeat, metrics=metrics)
    lab.run("-j1", code=code)


def compare(lab, source, *flags, code=None):
    return json.loads(lab.onward("compare", source, *flags, "--format", "json", code=code).stdout)


def saved_rounds(lab, cells):
    """Saved results of interleaved rounds. `cells` has pairs of parameters and a value for each round."""
    rows = [
        {
            "trial": "0",
            "params": params,
            "status": "ok",
            "timestamp": f"2025-01-01T00:{repeat:02}:{position:02}Z",
            "metrics": {"t": value},
        }
        for position, (params, values) in enumerate(cells)
        for repeat, value in enumerate(values)
    ]
    return lab.write("saved.json", json.dumps(rows))


def test_paired_rounds_cancel_drift(lab):
    drifting_run(lab)
    (row,) = compare(lab, "spec.yaml", *BY_REVISION, code=1)
    assert (row["key"], row["verdict"], row["noise_test"]) == ({"revision": "HEAD"}, "regressed", "paired")
    assert row["change"] == pytest.approx((1.1 * 1.11) ** 0.5 - 1, rel=1e-4)
    assert row["change"] == pytest.approx(row["new"] / row["old"] - 1)
    assert "a t-test of paired rounds" in lab.onward("compare", "spec.yaml", *BY_REVISION, code=1).stderr
    (row,) = compare(lab, "spec.yaml", "--by", "revision", "--baseline", "HEAD", code=0)
    assert (row["key"], row["verdict"]) == ({"revision": "main"}, "improved")


def test_the_paired_test_agrees_with_scipy_and_is_corrected_over_all_variants(lab):
    rng = random.Random(2)
    # The variants have different numbers of repeats, and x=2 has values below 0, which have no ratios.
    values = {
        (revision, x): [rng.lognormvariate(shift, 0.1) - 3 * (x == 2) for _ in range(count)]
        for x in range(3)
        for revision, shift, count in [("a", 0.2, 5), ("main", 0, 7), ("b", -0.1, 9)]
    }
    path = saved_rounds(lab, [({"revision": r, "x": x}, each) for (r, x), each in values.items()])
    rows = compare(lab, path, *BY_REVISION, "--metric", "t:min")
    assert [tuple(row["key"].values()) for row in rows] == [(r, x) for r in "ab" for x in range(3)]
    raw = []
    for row in rows:
        revision, x = row["key"].values()
        count = 5 if revision == "a" else 7
        old, new = values["main", x][:count], values[revision, x][:count]
        scale, mean = (np.array, np.mean) if x == 2 else (np.log, stats.gmean)
        assert (row["old_n"], row["new_n"]) == (count, count)
        assert (row["old"], row["new"]) == pytest.approx((mean(old), mean(new)))
        raw.append(stats.ttest_rel(scale(old), scale(new)).pvalue / 2)
    holm = [min(1, max((len(raw) - i) * q for i, q in enumerate(sorted(raw)) if q <= p)) for p in raw]
    assert [row["p_value"] for row in rows] == pytest.approx(holm, rel=1e-6)


def test_only_trials_that_ran_together_are_a_round(lab):
    def how():
        (row,) = compare(lab, "spec.yaml", *BY_REVISION)
        return row["noise_test"], row["old_n"], row["new_n"]

    drifting_run(lab, repeat=4)
    drifting_run(lab, repeat=6)
    assert how() == ("paired", 6, 6)
    lab.run("--redo", "repeat = 1 and revision = 'HEAD'")
    assert how() == ("paired", 5, 5)
    assert "leaves out 2 values" in lab.onward("compare", "spec.yaml", *BY_REVISION, code=1).stderr
    lab.run("--redo", "repeat = 1")
    assert how() == ("paired", 6, 6)
    lab.run("--redo", "revision = 'HEAD'")
    assert how() == ("welch", 6, 6)


def test_a_variant_that_a_later_start_added_is_not_paired(lab):
    drifting_run(lab)
    drifting_run(lab, ["main", "HEAD", "later"])
    rows = compare(lab, "spec.yaml", *BY_REVISION, code=1)
    assert [row["noise_test"] for row in rows] == ["paired", "welch"]
    assert (
        "for the 1 with too few shared rounds"
        in lab.onward("compare", "spec.yaml", *BY_REVISION, code=1).stderr
    )


def test_a_failed_repeat_takes_its_round_with_it(lab):
    drifting_run(lab, before="[ {{revision}}{{repeat}} != main2 ] || exit 1", code=1)
    (row,) = compare(lab, "spec.yaml", *BY_REVISION, code=1)
    assert (row["verdict"], row["old_n"], row["new_n"]) == ("regressed", 5, 5)
    assert 0.1 < row["change"] < 0.11
    (row,) = compare(lab, "spec.yaml", "--by", "revision", "--baseline", "HEAD", code=1)
    assert (row["verdict"], row["reason"][:13]) == ("broken", "1 of 6 failed")


def test_a_baseline_that_never_worked_does_not_pass_a_strict_gate(lab):
    drifting_run(lab, repeat=2, before="[ {{revision}} != main ] || exit 1", code=1)
    assert compare(lab, "spec.yaml", *BY_REVISION, code=0)[0]["verdict"] == "fixed"
    assert (
        "no cell has a value on both"
        in compare(lab, "spec.yaml", *BY_REVISION, "--strict", code=1)[0]["alert"]
    )


@pytest.mark.parametrize("version", [1, 2])
def test_hyperfines_runs_are_not_rounds(lab, version):
    def result(impl, n):
        times = [n * 1.1**run * (1.1 if impl == "b" else 1) for run in range(8)]
        runs = [{"time_wall_clock": {"value": time, "unit": "second"}} for time in times]
        about = {"command": f"./{impl} {n}", "parameters": {"impl": impl, "n": str(n)}}
        return about | ({"times": times} if version == 1 else {"measurements": runs})

    dated = {"schema_version": 2, "metadata": {"start_time": "2025-01-01T00:00:00Z"}} if version == 2 else {}
    lab.write("h.json", json.dumps({"results": [result(impl, n) for impl in "ab" for n in (1, 2)]} | dated))
    rows = compare(lab, "h.json", "--by", "impl", "--baseline", "a", code=0)
    assert [(row["key"]["n"], row["noise_test"], row["verdict"]) for row in rows] == [
        (n, "welch", "inconclusive") for n in (1, 2)
    ]


@pytest.mark.parametrize("by", [("method", "all"), ("scenario", "full")])
def test_scenarios_may_set_the_variant_and_give_it_settings_of_its_own(lab, by):
    lab.spec(
        matrix={"batch": [1, 10]},
        metrics={"t": {"regex": r"\d+", "goal": "min"}},
        scenarios={
            "full": {"params": {"method": "all"}, "command": "expr 2 '*' {{batch}}"},
            "lora": {
                "params": {"method": "few"},
                "matrix": {"rank": [1, 2, 4]},
                "command": "expr {{rank}} '*' {{batch}}",
            },
        },
    )
    lab.run()
    rows = compare(lab, "spec.yaml", "--by", by[0], "--baseline", by[1], code=1)
    assert all(list(row["key"]) == [by[0], "batch", "rank"] for row in rows)
    assert [(row["key"]["batch"], row["key"]["rank"], row["change"]) for row in rows] == [
        (batch, rank, rank / 2 - 1) for batch in (1, 10) for rank in (1, 2, 4)
    ]


def test_cells_that_only_one_variant_has_are_never_paired_with_others(lab):
    lab.write("t.csv", "be,model,t_s\nx,a,1\ny,a,1\ny,b,5\nz,b,5\n")
    rows = compare(lab, "t.csv", "--by", "be", "--baseline", "x", "--metric", "t_s", code=0)
    assert [(*row["key"].values(), row["verdict"]) for row in rows] == [
        ("y", "a", "same"),
        ("y", "b", "added"),
        ("z", "a", "removed"),
        ("z", "b", "added"),
    ]
    assert rows[0]["alert"].startswith("for be=z, most of the baseline is unpaired")


def test_two_revisions_of_one_commit_do_not_pass_a_strict_gate(lab):
    lab.git("init")
    lab.commit()
    drifting_run(lab, ["main", "other"], repeat=2)
    assert compare(lab, "spec.yaml", *BY_REVISION, "--strict", code=0)[0]["alert"] is None
    lab.spec(command="echo 1", metrics={"t": {"regex": "1", "goal": "min"}}, revisions=["main", "HEAD"])
    lab.run()
    assert "are the same commit" in compare(lab, "spec.yaml", *BY_REVISION, "--strict", code=1)[0]["alert"]
    lab.git("checkout", "-b", "change")
    lab.commit()
    lab.run()
    assert compare(lab, "spec.yaml", *BY_REVISION, "--strict", code=0)[0]["alert"] is None


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "NEW is required"),
        (["--by", "be"], "give both --by and --baseline"),
        (["t.csv", "--by", "be", "--baseline", "fast"], "give only one"),
        (["--by", "bee", "--baseline", "fast"], "no trial has the parameter 'bee'"),
        (["--by", "be", "--baseline", "fsat"], "Did you mean 'fast'?"),
        (["--by", "be", "--baseline", "fast", "--where", "be = 'fast'"], "no value other than fast"),
        (["--by", "be", "--baseline", "fast", "--key", "be"], "would be pooled"),
        (["--by", "be", "--baseline", "fast"], "no rows pair by model"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(lab, flags, words):
    lab.write("t.csv", "be,model,t_s\nfast,a,1.5\nfast,b,1.5\nslow,c,2.5\nslow,d,2.5\n")
    assert words in lab.onward("compare", "t.csv", *flags, "--metric", "t_s", code=2).stderr


def test_a_variant_may_be_the_values_of_two_parameters(lab):
    rows = [
        "model,dynamo,xla,time_s",
        "a,inductor,,1",
        "a,openxla,PJRT,2",
        "a,,PJRT,1",
        "b,inductor,,4",
        "b,openxla,PJRT,4",
    ]
    lab.write("times.csv", "\n".join(rows))
    found = compare(
        lab, "times.csv", "--by", "dynamo,xla", "--baseline", "inductor", "--metric", "time_s", code=1
    )
    assert [row["key"] for row in found if row["verdict"] == "regressed"] == [
        {"dynamo": "openxla", "xla": "PJRT", "model": "a"}
    ]
