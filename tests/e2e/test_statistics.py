"""`summary`, `speedup` and `compare`."""

import json
import random
import statistics

import pytest
from lab import Terminal
from scipy import stats


def table(lab, name, cells, **fields):
    """A saved set of results, with a list of repeats for each x. A repeat is a value of t, or a status."""
    rows = [
        {
            "trial": "0",
            "params": key if isinstance(key, dict) else {"x": key},
            "status": value if isinstance(value, str) else "ok",
            "metrics": {} if isinstance(value, str) else {"t": value},
            **fields,
        }
        for key, values in (cells.items() if isinstance(cells, dict) else cells)
        for value in values
    ]
    return lab.write(name, json.dumps(rows))


def compare(lab, old, new, *flags, code=None):
    paths = table(lab, "old", old), table(lab, "new", new)
    return json.loads(
        lab.onward("compare", *paths, "--metric", "t:min", "--format", "json", *flags, code=code).stdout
    )


def test_statistics_are_over_ok_trials_and_show_the_others(lab):
    command = """case {{repeat}} in 2) exit 1;; 5) sleep 100;; esac; echo '{"v": {{repeat}}}' >> "$ONWARD_METRICS" """
    lab.spec(command=command, repeat=10, timeout="6s", params={"size": 7})
    lab.run(code=1)
    (cell,) = lab.json("summary", "spec.yaml")
    assert cell["statuses"] == {"ok": 8, "failed": 1, "timeout": 1}
    assert (cell["metrics"]["wall_s"]["n"], cell["metrics"]["v"]["mean"]) == (8, 38 / 8)
    heading, _, line = lab.onward("summary", "spec.yaml").stdout.splitlines()
    assert heading.startswith("size=7 on ")
    assert line.startswith("8 ok, 1 failed, 1 timeout")


def test_statistics_agree_with_scipy(lab):
    rng = random.Random(1)
    old, new = (
        {x: [rng.gauss(1e6 + x * side, 1 + x) for _ in range(2 + x + side)] for x in range(12)}
        for side in (0, 1)
    )
    for cell in lab.json("summary", table(lab, "old", old)):
        values = old[cell["params"]["x"]]
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        expected = [
            len(values),
            statistics.mean(values),
            stats.tstd(values),
            statistics.median(values),
            min(values),
            max(values),
            low,
            high,
        ]
        assert list(cell["metrics"]["t"].values())[:8] == pytest.approx(expected, rel=1e-9)
    raw = [stats.ttest_ind(old[x], new[x], equal_var=False).pvalue / 2 for x in old]
    ranked = sorted(raw)
    holm = [min(1, max((len(raw) - i) * q for i, q in enumerate(ranked) if q <= p)) for p in raw]
    assert [row["p_value"] for row in compare(lab, old, new)] == pytest.approx(holm, rel=1e-6)
    assert compare(lab, {1: old[5]}, {1: new[5]})[0]["p_value"] == pytest.approx(raw[5], rel=1e-6)


def test_the_unit_is_the_trial_unless_there_is_only_one(lab):
    lab.spec(
        command="""echo '{"t": [100, {{repeat}}, {{repeat}}, 3{{repeat}}]}' >> "$ONWARD_METRICS" """,
        repeat=3,
        metrics={"t": {"discard": 1, "reduce": "mean"}},
    )
    lab.run()
    found = lab.json("summary", "spec.yaml")[0]["metrics"]["t"]
    assert (found["n"], found["mean"], found["stddev"], found["of"]) == (3, 11, 1, "trials")
    found = lab.json("summary", "spec.yaml", "--where", "repeat = 0")[0]["metrics"]["t"]
    assert (found["n"], found["max"], found["of"]) == (3, 30, "samples")


def test_shards_merge(lab):
    spec = {
        "command": """echo '{"t": {{x}}}' >> "$ONWARD_METRICS" """,
        "matrix": {"model": list("abcdef"), "x": [1, 4]},
    }
    lab.spec(**spec)
    for shard in range(3):
        lab.run("--shard", f"{shard}/3")
    assert len(lab.json("summary", "spec.yaml")) == 12
    found = lab.json(
        "speedup",
        *lab.folder.glob("runs/*"),
        "--metric",
        "t:min",
        "--by",
        "x",
        "--baseline",
        "4",
        "--history",
    )
    assert sorted((e["variant"], round(e["speedup"], 9), e["workloads"]) for e in found["geomean"]) == [
        (1, 4, 6),
        (4, 1, 6),
    ]


def test_accelerator_models_are_never_pooled_silently(lab):
    cells = {"slow": [2, 2], "fast": [1, 1]}
    paths = [table(lab, model, cells, accelerator_model=model) for model in ["A100", "H100"]]
    assert [(cell["accelerator_model"], cell["statuses"]["ok"]) for cell in lab.json("summary", *paths)] == [
        ("A100", 2)
    ] * 2 + [("H100", 2)] * 2
    question = ["speedup", *paths, "--metric", "t:min", "--by", "x", "--baseline", "slow"]
    assert "different accelerator models: A100, H100" in lab.onward(*question, code=2).stderr
    assert len(lab.json(*question, "--key", "accelerator_model")["rows"]) == 4
    assert "accelerator models differ" in lab.onward("compare", *paths, "--metric", "t:min").stderr


def test_speedup_knows_which_way_is_faster_and_says_what_is_left_out(lab):
    cells = [
        ({"m": m, "b": b}, [t])
        for m, b, t in [
            ("x", "base", 10),
            ("x", "new", 30),
            ("y", "base", 10),
            ("y", "new", "oom"),
            ("z", "new", 1),
        ]
    ]
    question = ["speedup", table(lab, "r", cells), "--by", "b", "--baseline", "base", "--metric"]
    result = lab.onward(*question, "t:max")
    assert [line.split() for line in result.stdout.splitlines()[2:5]] == [
        ["x", "3.00x"],
        ["y", "oom"],
        ["z", "no", "baseline"],
    ]
    assert "m=y b=new is left out: oom" in result.stderr
    assert "0.33x" in lab.onward(*question, "t").stdout
    assert "Did you mean 'base'?" in lab.onward(*question, "t", "--baseline", "bse", code=2).stderr
    assert "no trial has the metric 'u'" in lab.onward(*question, "u", code=2).stderr


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([1, 1.01, 0.99, 9, 1], "an outlier"),
        ([9, 1.01, 0.99, 1, 1], "slow first repeat"),
        ([1, 1.05, 0.96, 1, 1], ""),
        ([1, float("nan")], "NaN"),
    ],
)
def test_doubtful_repeats_are_warned_of(lab, values, words):
    lab.write("t.jsonl", "".join(json.dumps({"model": "a", "time_s": value}) + "\n" for value in values))
    warnings = lab.onward("summary", "t.jsonl").stderr
    assert words in warnings if words else warnings == ""


def test_timings_beside_other_trials_and_from_other_resources_are_warned_of(lab):
    lab.spec(command="touch {{repeat}}; until [ -e 0 -a -e 1 ]; do sleep 0.01; done; sleep 0.05", repeat=2)
    lab.run("-j2")
    assert "2 trials ran while other trials ran" in lab.onward("summary", "spec.yaml").stderr
    lab.run("--redo", "1")
    assert "other trials" not in lab.onward("summary", "spec.yaml").stderr
    lab.run("--redo", "repeat = 0", "--set", "resources.cpus=1")
    assert "different resources" in lab.onward("summary", "spec.yaml").stderr


def test_every_verdict(lab):
    steady, noisy = [100, 101, 99, 100], [60, 200, 90, 150]
    cases = {
        "same": (steady, [102, 103, 101, 102]),
        "regressed": (steady, [120, 121, 119, 120]),
        "improved": (steady, [80, 81, 79, 80]),
        "inconclusive": (steady, noisy),
        "broken": (steady, ["oom"]),
        "broken 2": (steady, [100, 100, "failed"]),
        "broken 3": (steady, [float("nan")]),
        "inconclusive 2": (steady, ["pending"]),
        "fixed": (["failed"], steady),
        "removed": (steady, []),
        "missing": (["oom"], ["oom"]),
        "regressed 2": ([-10], [-5]),
        "regressed 3": ([0], [1]),
        "added": ([], steady),
    }
    rows = compare(lab, *({x: sides[i] for x, sides in cases.items()} for i in (0, 1)), code=1)
    assert {row["key"]["x"]: row["verdict"] for row in rows} == {x: x.split()[0] for x in cases}
    assert (rows[1]["old"], rows[1]["new"], rows[1]["change"]) == (100, 120, pytest.approx(0.2))
    for verdict, code, strict_code in [
        ("same", 0, 0),
        ("inconclusive", 0, 1),
        ("broken", 1, 1),
        ("improved", 0, 0),
    ]:
        old, new = cases[verdict]
        compare(lab, {1: old}, {1: new}, code=code)
        compare(lab, {1: old}, {1: new}, "--strict", code=strict_code)


def test_a_comparison_of_nothing_is_an_error(lab):
    def refusal(old, new, *flags):
        return lab.onward("compare", table(lab, "old", old), table(lab, "new", new), *flags, code=2).stderr

    assert "no rows pair" in refusal({1: [1], 2: [1]}, {3: [1], 4: [1]}, "--metric", "t:min")
    assert "no rows pair" in refusal({"a": [1]}, {"b": [1]}, "--metric", "t:min")
    assert "nothing can be compared" in refusal({1: ["oom"], 2: [1]}, {1: ["oom"]}, "--metric", "t:min")
    assert "which way is better" in refusal({1: [1]}, {1: [1]}, "--metric", "t")
    assert "such as 10%" in refusal({1: [1]}, {1: [1]}, "--metric", "t:min", "--threshold", "10")
    assert "would be pooled" in refusal({1: [1], 2: [1]}, {1: [1]}, "--metric", "t:min", "--key", "scenario")


def test_the_same_program_passes_on_a_noisy_machine_and_a_slower_one_fails(lab):
    noise = "import os, random; print('t', float(os.environ['COST']) * random.Random(os.environ['NOISE'] + '{{x}}{{repeat}}').gauss(1, 0.06))"
    lab.spec(
        command=["python3", "-S", "-c", noise],
        matrix={"x": [1, 2, 3]},
        repeat=12,
        metrics={"t": {"regex": r"t (\S+)", "goal": "min"}},
    )
    for name, cost in [("old", "1"), ("same", "1"), ("slower", "1.2")]:
        lab.run("--dir", name, env={**lab.env, "COST": cost, "NOISE": name})
    assert "Welch's test" in lab.onward("compare", "old", "same").stderr
    markdown = lab.onward("compare", "old", "slower", "--format", "markdown", code=1).stdout
    assert markdown.startswith("### Benchmarks fail: 3 regressed\n")


def test_tables_fit_the_terminal_and_text_stays_text(lab):
    cells = [({"name": f"\x1b[31m<b>|{'long' * 20}{i}", "kept": "k" * 90}, [1, 2]) for i in range(2)]
    path = table(lab, "r", cells)
    terminal = Terminal(lab, "summary", str(path), columns=50)
    assert terminal.finish() == 0
    assert "\x1b" not in terminal.text()
    assert max(map(len, terminal.text().splitlines())) <= 50
    assert "<b>" not in lab.onward(
        "compare", path, path, "--metric", "t:min", "--format", "markdown"
    ).stdout.replace("\\<b\\>", "")


OLD_TABLE = "model,batch,iterations,t_s,mem\na,1,9,1.5,3\na,2,8,2.5,3\nb,1,7,3.5,3\nb,2,6,4.5,3\n"


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (OLD_TABLE.replace("6,4.5", "3,9.5"), "regressed"),
        (OLD_TABLE.replace("6,4.5,3", "OOM,OOM,OOM"), "broken"),
        (OLD_TABLE.replace("b,2,6,4.5,3", "b,,,,"), "broken"),
        (OLD_TABLE.replace("mem", "mem,Status").replace("3\n", "3,ok\n")[:-3] + "crashed\n", "broken"),
        (OLD_TABLE.replace("mem", "mem,error_message").replace("3\n", "3,\n")[:-1] + "boom\n", "broken"),
    ],
)
def test_what_went_wrong_in_a_table_does_not_hide_in_its_key(lab, new, verdict):
    paths = lab.write("old.csv", OLD_TABLE), lab.write("new.csv", new)
    rows = json.loads(lab.onward("compare", *paths, "--metric", "t_s", "--format", "json", code=1).stdout)
    assert [row["verdict"] for row in rows] == ["same"] * 3 + [verdict]
    assert (
        "differ in batch"
        in lab.onward("compare", paths[0], paths[0], "--metric", "t_s", "--key", "model", code=2).stderr
    )


def test_a_flaky_cell_that_fails_more_often(lab):
    old = [1] * 9 + ["failed"]
    rows = compare(
        lab, {1: old, 2: old, 3: old}, {1: old, 2: [1] * 8 + ["oom"] * 2, 3: [1] + ["oom"] * 9}, code=1
    )
    assert [row["verdict"] for row in rows] == ["same", "inconclusive", "broken"]


def test_a_saved_baseline_of_lists_equals_its_run(lab):
    lab.spec(command="""echo '{"t_s": [9, 1, 1, 2]}' >> "$ONWARD_METRICS" """, repeat=2)
    lab.run()
    lab.write("base.csv", lab.onward("results", "spec.yaml", "--format", "csv").stdout)
    assert [row["change"] for row in lab.json("compare", "base.csv", "spec.yaml", "--metric", "t_s")] == [0]
    assert "only the last counts" in lab.onward("summary", "spec.yaml").stderr


def test_rerunning_one_cell_keeps_the_others_in_a_speedup(lab):
    lab.write("all.csv", "model,be,t_s\na,x,4\na,y,2\nb,x,4\nb,y,8\n")
    lab.write("redo.csv", "model,be,t_s\na,y,1\n")
    rows = lab.json("speedup", "all.csv", "redo.csv", "--metric", "t_s", "--by", "be", "--baseline", "x")[
        "rows"
    ]
    assert {row["workload"]: row["speedup"] for row in rows if row["variant"] == "y"} == {"a": 4, "b": 0.5}


def test_the_metric_is_the_last_column_to_go(lab):
    path = table(
        lab, "r", [({f"parameter_{n}": f"value {n} of {x}" for n in range(9)}, [1.25]) for x in "ab"]
    )
    terminal = Terminal(lab, "summary", str(path), "--metric", "t", columns=60)
    assert terminal.finish() == 0
    assert "1.25" in terminal.text()


def test_a_list_can_be_the_baseline(lab):
    lab.spec(command="true", matrix={"flags": [["-O0"], ["-O3", "-g"]]})
    lab.run()
    found = lab.json("speedup", "spec.yaml", "--by", "flags", "--baseline=-O3,-g")
    assert (found["geomean"][1]["variant"], found["geomean"][1]["speedup"]) == (["-O3", "-g"], 1)


def test_compare_says_when_it_leaves_out_the_metrics_of_saved_results(lab):
    lab.spec(command="""echo '{"score": 1}' >> "$ONWARD_METRICS" """, metrics={"score": {"goal": "max"}})
    lab.write("saved.json", lab.run("--format", "json").stdout)
    assert "add --metric score:min or :max" in lab.onward("compare", "saved.json", "saved.json").stderr
    assert "add --metric" not in lab.onward("compare", "saved.json", "spec.yaml").stderr
