"""Other tools' files as sources, and `sql`."""

import csv
import json
import subprocess
import sys

import pytest

XLA = [
    "--metric",
    "total_time",
    "--discard",
    "3",
    "--by",
    "dynamo",
    "--baseline",
    "inductor",
    "--key",
    "model_name,batch_size",
]


def upstream(samples, name):
    lines = (samples / "pytorch-xla" / f"v100.inference.{name}.test").read_text().splitlines()
    return [line.split(",") for line in lines if not line.startswith("#")]


def xla_speedups(lab, samples, *flags, test="eval"):
    return lab.json(
        "speedup", samples / "pytorch-xla" / "v100.jsonl", "--where", f"test = '{test}'", *XLA, *flags
    )


def by_variant(entries, *fields):
    return [
        round(entry[field], 8)
        for variant in ["inductor", "openxla"]
        for entry in entries
        if entry["variant"] == variant
        for field in fields
    ]


def test_speedups_are_upstreams(lab, samples):
    found = xla_speedups(lab, samples)
    for workload, *figures in upstream(samples, "latest_grouped"):
        entries = (
            found["geomean"]
            if workload == "GEOMEAN"
            else [r for r in found["rows"] if r["workload"] == workload]
        )
        assert by_variant(entries, "speedup", "stddev") == list(map(float, figures))


@pytest.mark.parametrize(
    ("name", "flags", "fields"),
    [
        ("speedup", [], ["speedup", "stddev"]),
        ("speedup.baseline_latest", ["--baseline-at", "latest"], ["speedup", "stddev"]),
        ("histogram", [], ["p95", "p50", "p5"]),
    ],
)
def test_the_history_of_speedups_is_upstreams(lab, samples, name, flags, fields):
    history = xla_speedups(lab, samples, "--history", *flags)["geomean"]
    times = sorted({entry["time"] for entry in history})
    found = [by_variant([entry for entry in history if entry["time"] == time], *fields) for time in times]
    assert found == [list(map(float, line[1:])) for line in upstream(samples, name)]


def test_failed_rows_are_left_out_of_speedups(lab, samples):
    rows = xla_speedups(lab, samples, test="train")["rows"]
    assert [(row["workload"], round(row["speedup"], 4)) for row in rows if row["variant"] == "openxla"] == [
        ("BERT_pytorch", 2.3211)
    ]


@pytest.mark.parametrize(
    "key",
    [[], ["--key", "framework_config,peft_method,model_name_or_path,num_gpus,per_device_train_batch_size"]],
)
@pytest.mark.parametrize("as_spreadsheet", [False, True])
def test_the_fine_tuning_tables_compare(lab, samples, key, as_spreadsheet):
    old, new = (
        samples / "fms-acceleration" / name for name in ["a100_80gb.prev-9239802.csv", "a100_80gb.csv"]
    )
    if as_spreadsheet:
        rows = [
            [c.replace(".", ",") if c[:1].isdigit() else c for c in row]
            for row in csv.reader(new.read_text().splitlines())
        ]
        new = lab.write("new.csv", "".join(";".join(row) + "\r\n" for row in rows).encode("utf-8-sig"))
    for sides, code, verdict in [((old, new), 0, "improved"), ((new, old), 1, "regressed")]:
        flags = ["--metric", "train_tokens_per_second:max", "--threshold", "10%", "--format", "json"]
        verdicts = [
            row["verdict"]
            for row in json.loads(lab.onward("compare", *sides, *key, *flags, code=code).stdout)
        ]
        assert (
            len(verdicts),
            verdicts.count(verdict),
            verdicts.count("missing"),
            verdicts.count("same"),
        ) == (124, 2, 39, 83)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("pattern", "statuses", "metric", "value"),
    [
        ("nvidia-smi-loop-miris/*.csv", ["ok"], "gpu_memory_reserved_bytes", 1093 * 2**20),
        ("nvidia-smi/*h100*.csv", ["ok"], "gpu_utilization_mean", 100),
        ("hyperfine/param.json", ["ok"] * 10, "wall_s", 0.012578155),
        ("hyperfine/failing.json", ["failed"] * 3, "max_rss_bytes", 2973696),
        ("google-benchmark/*.json", ["ok"] * 6 + ["oom"] * 3, "real_time_s", 35.233860982836475e-9),
        ("pytest-benchmark/0001.json", ["ok"], "mean_s", 2.622408132654948e-07),
        ("hf-trainer-state/*.json", ["ok"], "eval_g5_loss", 4.835134983062744),
        ("pytorch-xla/output-example.json", ["ok"], "total_time", 0.07592942006886005),
    ],
)
def test_each_sample_is_recognised_and_read(lab, samples, encoding, pattern, statuses, metric, value):
    (path,) = samples.glob(pattern)
    lab.write(
        "nameless", path.read_text().replace("\n", "\n" if encoding == "utf-8" else "\r\n").encode(encoding)
    )
    rows = lab.json("results", "nameless")
    assert [row["status"] for row in rows] == statuses
    assert rows[0]["metrics"][metric] == pytest.approx(value, rel=1e-12)


def test_real_hyperfine_as_a_source_and_collected(lab):
    lab.spec(
        command="hyperfine -N -r 3 -L n 1,2 'true {n}' --export-json {{output_dir}}/h.json",
        collect=[{"file": "h.json"}],
    )
    lab.run()
    (path,) = lab.run_folder.rglob("h.json")
    theirs = json.loads(path.read_text())["results"]
    lab.write("spec.json", path.read_bytes())  # named like the spec, but not one
    ours = lab.json("summary", "spec.json")
    assert [cell["params"]["n"] for cell in ours] == [1, 2]
    for statistic in ["mean", "stddev", "median"]:
        assert [cell["metrics"]["wall_s"][statistic] for cell in ours] == pytest.approx(
            [r[statistic] for r in theirs]
        )
    assert lab.json("summary", "spec.yaml")[0]["metrics"]["true 2.2.wall_s"]["mean"] == pytest.approx(
        theirs[1]["mean"]
    )


def test_real_pytest_benchmark(lab):
    lab.write(
        "test_b.py",
        "import pytest\n@pytest.mark.parametrize('n', [1, 9])\ndef test_sum(benchmark, n): benchmark(sum, range(n))\n",
    )
    command = [sys.executable, "-m", "pytest", "--benchmark-json=b.json", "--benchmark-max-time=0.01"]
    subprocess.run(command, cwd=lab.folder, env={}, check=True, capture_output=True)
    theirs = [test["stats"] for test in json.loads(lab.read("b.json"))["benchmarks"]]
    ours = lab.json("summary", "b.json")
    assert [(cell["params"]["name"], cell["params"]["n"]) for cell in ours] == [
        ("test_sum", 1),
        ("test_sum", 9),
    ]
    assert [cell["metrics"]["time_s"]["stddev"] for cell in ours] == pytest.approx(
        [stats["stddev"] for stats in theirs]
    )


def test_xla_errors_and_skips(lab):
    def line(metrics):
        return (
            json.dumps({"model": {"model_name": "m"}, "experiment": {"test": "eval"}, "metrics": metrics})
            + "\n"
        )

    lab.write(
        "r.jsonl",
        line({"error": "SKIP"})
        + line({"error": "CUDA out of memory"})
        + line({"error": "boom"})
        + line({})[:30],
    )
    result = lab.onward("results", "r.jsonl", "--format", "json")
    assert [row["status"] for row in json.loads(result.stdout)] == ["skipped", "oom", "failed"]
    assert "r.jsonl:4: this line is cut off" in result.stderr


@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_saved_results_stand_for_their_run(lab, form):
    lab.spec(
        command="""echo '{"v": {{x}}}' >> "$ONWARD_METRICS"; [ {{x}} != 3 ]""",
        matrix={"x": [1, 2, 3], "flag": ["-a", "b"]},
        repeat=2,
    )
    lab.run(code=1)
    lab.write("saved", lab.onward("results", "spec.yaml", "--format", form).stdout)
    assert lab.json("summary", "saved") == lab.json("summary", "spec.yaml")


def test_a_plain_table_and_a_curve(lab):
    lab.write("t.csv", "model,batch,run,latency_ms\na,8,1,10\na,8,2,12\na,16,1,n/a\n")
    cells = [
        (c["params"], c["statuses"], c["metrics"].get("latency_ms", {}).get("mean"))
        for c in lab.json("summary", "t.csv")
    ]
    assert cells == [
        ({"model": "a", "batch": 8}, {"ok": 2}, 11),
        ({"model": "a", "batch": 16}, {"failed": 1}, None),
    ]
    lab.write("curve.log", "loading\n{'step': 1, 'loss': 2.0}\n{'step': 2, 'loss': 1.5}\n")
    assert [row["metrics"] for row in lab.json("results", "curve.log")] == [{"loss": 1.5}]


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"just words\nand more\n", "no column of numbers"), (b"PK\x03\x04", "workbook"), (b"", "empty")],
)
def test_what_is_no_results_file_is_refused(lab, content, words):
    lab.write("file.txt", content)
    assert words in lab.onward("summary", "file.txt", code=2).stderr


def test_sql_has_four_tables_and_only_reads(lab):
    lab.spec(
        command="""printf '{"step": %s, "loss": %s}\\n' 1 4 2 {{group}} >> "$ONWARD_METRICS"; [ $ONWARD_ATTEMPT = 2 ]""",
        matrix={"group": [1, 3]},
        params={"Status": "x'); drop table trials; --", 'a"b': 1},
        retries=1,
    )
    lab.run()

    def ask(query):
        return [list(row.values()) for row in lab.json("sql", "spec.yaml", query)]

    assert ask('select "group", loss, status, "a""b" from trials') == [[1, 1, "ok", 1], [3, 3, "ok", 1]]
    columns = lab.json("sql", "spec.yaml", "select * from attempts")[0].keys()
    assert lab.show()["history"][0].keys() - columns == {"metrics", "files"}
    assert ask("select status, count(*), min(wall_s) > 0 from attempts group by 1") == [
        ["failed", 2, 1],
        ["ok", 2, 1],
    ]
    assert ask("select step, avg(value) from metrics where name = 'loss' and attempt = 2 group by 1") == [
        [1, 4],
        [2, 2],
    ]
    assert ask("select count(*) from telemetry, json_each('[1]')") == [[0]]
    for query, words in [
        ("select losss from trials", "Did you mean 'loss'?"),
        ("select started_warm from trials", "Another table has a column of that name."),
        ('select "los" from trials', "no such column"),
        ("delete from trials", "only read"),
        ("attach 'x.db' as x", "only read"),
        ("select 1; select 2", "one query"),
    ]:
        assert words in lab.onward("sql", "spec.yaml", query, code=2).stderr
    assert not (lab.folder / "x.db").exists()


def test_curves_of_other_seeds_and_accelerators_stay_apart(lab):
    lab.write(
        "s.csv",
        "accelerator_model,seed,step,status,loss\nA,0,1,ok,5\nA,0,2,ok,4\nA,1,1,ok,5\nA,1,2,failed,9\nB,0,1,ok,3\n",
    )
    rows = [
        (row["accelerator_model"], row["status"], row["metrics"]["loss"])
        for row in lab.json("results", "s.csv")
    ]
    assert rows == [("A", "ok", 4), ("A", "failed", 9), ("B", "ok", 3)]


def test_a_sweep_is_not_taken_for_repeats_and_half_a_number_is_no_value(lab):
    lab.write("t.csv", "alpha,accuracy\n0.1,0.912\n0.01,0.934\n0.001,0")
    assert [row["metrics"] for row in lab.json("results", "t.csv")] == [
        {"accuracy": 0.912},
        {"accuracy": 0.934},
        {},
    ]
    assert "looks cut off" in lab.onward("results", "t.csv").stderr


def test_devices_are_told_apart_in_a_log_that_does_not_name_them(lab):
    lines = [
        f"2026/01/01 10:00:0{second}.00{gpu}, {mib} MiB"
        for second, gpu, mib in [(0, 0, 0), (0, 1, 0), (1, 0, 10), (1, 1, 30)]
    ]
    lab.write("gpu.csv", "\n".join(["timestamp, memory.used [MiB]", *lines, ""]))
    assert lab.json("results", "gpu.csv")[0]["metrics"]["gpu_memory_reserved_bytes"] == 20 * 2**20
