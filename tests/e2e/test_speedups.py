"""The variants of `speedup`, and `--derive`."""

import json
import shlex

import pytest

TABLE = """
    model,dynamo,xla,batch,time_s
    a,inductor,,8,4
    a,openxla,PJRT,8,2
    a,openxla,XRT,8,1
    b,inductor,,2,9
    b,openxla,PJRT,2,3
    b,openxla,XRT,2,18
    """


def speedups(lab, *arguments):
    rows = lab.json("speedup", *arguments)["rows"]
    return [
        (row["workload"], row["variant"], round(row["speedup"], 9)) for row in rows if row["speedup"] != 1
    ]


@pytest.mark.parametrize("baseline", ["inductor,null", "inductor,", "inductor", "xla=null, dynamo=inductor"])
def test_a_variant_over_two_columns(lab, baseline):
    lab.write("t.csv", TABLE)
    assert speedups(lab, "t.csv", "--metric", "time_s", "--by", "dynamo,xla", "--baseline", baseline) == [
        ("a", ["openxla", "PJRT"], 2),
        ("b", ["openxla", "PJRT"], 3),
        ("a", ["openxla", "XRT"], 4),
        ("b", ["openxla", "XRT"], 0.5),
    ]


@pytest.mark.parametrize(
    ("by", "baseline", "words"),
    [
        ("dynamo,xla", "openxla", "Give one of 'openxla,PJRT', 'openxla,XRT'"),
        ("dynamo,xla", "openxla,PJTR", "Did you mean 'openxla,PJRT'?"),
        ("dynamo,xla", "inductor,null,1", "no row has dynamo,xla = inductor,null,1"),
        ("dynamo,xls", "inductor", "no trial has the parameter 'xls'"),
    ],
)
def test_a_variant_that_is_not_clear_is_refused(lab, by, baseline, words):
    lab.write("t.csv", TABLE)
    flags = ["--metric", "time_s", "--by", by, "--baseline", baseline]
    assert words in lab.onward("speedup", "t.csv", *flags, code=2).stderr


def test_only_baseline_rows_are_a_result(lab):
    lab.write("t.csv", "model,backend,time_s\na,eager,4\nb,eager,2\na,fast,oom\n")
    question = ["speedup", "t.csv", "--metric", "time_s", "--by", "backend", "--baseline", "eager"]
    assert [(e["variant"], e["speedup"]) for e in lab.json(*question)["geomean"]] == [("eager", 1)]
    result = lab.onward(*question, "--where", "backend = 'eager'")
    assert [line.split() for line in result.stdout.splitlines()[2:4]] == [["a", "1.00x"], ["b", "1.00x"]]
    assert "no variant but the baseline has a value of time_s" in result.stderr
    lab.write("t.csv", "model,backend,time_s\na,eager,4\nb,fast,2\n")
    assert "no measured row pairs" in lab.onward(*question, code=2).stderr


def test_a_night_with_only_the_baseline_says_that_the_others_are_older(lab):
    def line(dynamo, day):
        experiment = {"model": {"model_name": "m"}, "experiment": {"dynamo": dynamo}}
        return json.dumps(experiment | {"metrics": {"total_time": [1]}, "timestamp": 86400 * day}) + "\n"

    lab.write("nights", line("inductor", 1) + line("openxla", 1) + line("inductor", 2))
    result = lab.onward("speedup", "nights", "--by", "dynamo", "--baseline", "inductor")
    assert "dynamo = openxla has no results from 1970-01-03" in result.stderr


def test_the_example_of_the_help_works_on_pytorch_xla(lab, samples):
    (example,) = [line for line in lab.onward("speedup", "--help").stdout.splitlines() if ".jsonl" in line]
    lab.write("results.jsonl", (samples / "pytorch-xla" / "v100.jsonl").read_text())
    rows = lab.json(*shlex.split(example)[1:], "--where", "test = 'eval'")["rows"]
    assert {r["workload"]: round(r["speedup"], 8) for r in rows if r["variant"][0] == "openxla"} == {
        "BERT_pytorch": 1.56880282,
        "Background_Matting": 0.77297688,
    }
    lab.onward(*shlex.split(example)[1:])


def test_variants_that_scenarios_set_pair_without_a_key(lab):
    lab.spec(
        command="""echo '{"t_s": [100, {{cost}}{{size}}]}' >> "$ONWARD_METRICS" """,
        matrix={"size": [0, 5]},
        scenarios={
            "plain": {"params": {"backend": "eager", "cost": 3}},
            "compiled": {"params": {"backend": "inductor", "cost": 1}},
        },
    )
    lab.run()
    for by, baseline, other in [("backend", "eager", "inductor"), ("scenario", "plain", "compiled")]:
        question = ["spec.yaml", "--metric", "t_s", "--discard", "1", "--by", by, "--baseline", baseline]
        assert speedups(lab, *question) == [(0, other, 3), (5, other, round(35 / 15, 9))]
        assert "cost." in lab.onward("speedup", *question).stderr
    flags = ["--derive", "per_s=(size + 1) / t_s", "--metric", "per_s", "--discard", "1"]
    assert [cell["metrics"]["per_s"]["mean"] for cell in lab.json("summary", "spec.yaml", *flags)] == [
        pytest.approx(value) for value in [1 / 30, 6 / 35, 1 / 10, 6 / 15]
    ]
    assert lab.json("best", "spec.yaml", *flags[:4])["params"] == {
        "backend": "inductor",
        "cost": 1,
        "size": 5,
    }


def test_derive_applies_to_files(lab):
    lab.write("old.csv", TABLE)
    lab.write("new.csv", TABLE.replace(",18", ",36"))
    flags = ["--derive", "items_per_s = batch / time_s", "--derive", "twice=2 * items_per_s"]
    rows = lab.json("results", "old.csv", *flags, "--where", "twice > 4", "--require", "twice < 10")
    assert [(row["metrics"]["items_per_s"], row["status"]) for row in rows] == [(4, "ok"), (8, "failed")]
    assert lab.json("sql", "old.csv", "select max(twice) as most from trials", *flags) == [{"most": 16}]
    flags += ["--metric", "items_per_s", "--format", "json"]
    found = json.loads(lab.onward("compare", "old.csv", "new.csv", *flags, code=1).stdout)
    assert [row["change"] for row in found if row["verdict"] == "regressed"] == [-0.5]


def test_derive_gives_no_value_from_text_or_nothing(lab):
    lab.write("t.csv", "rate,a_s,b_s\n2,1,1\nfast,1,1\nslow,1,\n")
    result = lab.onward("results", "t.csv", "--derive", "x=rate * 2", "--derive", "y=b_s", "--format", "json")
    metrics = [row["metrics"] for row in json.loads(result.stdout)]
    assert [(row.get("x"), row.get("y")) for row in metrics] == [(4, 1), (None, 1), (None, None)]
    assert "its rate is text" in result.stderr
    assert "it has no b_s" in result.stderr


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("batch / time_s", "takes NAME=EXPR"),
        ("x=batch / tme_s", "Did you mean 'time_s'?"),
        ("x=batch /", "ends where a value should follow"),
        ("batch=2", "is a parameter or a field already"),
        ("time_s=2 * time_s", "derived from itself"),
    ],
)
def test_a_bad_formula_is_refused(lab, formula, words):
    lab.write("t.csv", TABLE)
    assert words in lab.onward("results", "t.csv", "--derive", formula, code=2).stderr
