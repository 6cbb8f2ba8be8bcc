"""Files that are easy to misread: each gives the right answer, or a refusal that names the cause."""

import json
import shutil
import subprocess
import sys

import pytest
from lab import ROOT


def rows_of(lab, text, *flags):
    lab.write("file", text if isinstance(text, str) else json.dumps(text, indent=1))
    return [(row["params"], row["status"], row["metrics"]) for row in lab.json("results", "file", *flags)]


def statuses_of(lab, text, *flags):
    return [status for _, status, _ in rows_of(lab, text, *flags)]


def compare(lab, old, new, *flags, code):
    lab.write("old", old)
    lab.write("new", new)
    return lab.onward("compare", "old", "new", "--format", "json", *flags, code=code)


def collect(lab, text, **keys):
    lab.write("made", text)
    lab.spec(command="cp made {{output_dir}}/", collect=[{"file": "made"}], **keys)
    lab.run()


@pytest.mark.parametrize(
    "text",
    [
        ",batch,time_s\n0,8,1.5\n1,16,2.5\n",
        ",Unnamed: 0,batch,time_s\n0,0,8,1.5\n1,1,16,2.5\n",
        "# batch,time_s\n8.000000000000000000e+00,1.500000000000000000e+00\n1.6e+01,2.5e+00\n",
        "# batch time_s\n8.000000000000000000e+00 1.500000000000000000e+00\n1.6e+01 2.5e+00\n",
        "batch,time_s\n8,1.5\ntime_s,batch\n2.5,16\n",
        "batch,time_s,started_at\n8,1.5,2026-01-01 10:00:00\n16,2.5,2026-01-01 10:00:07\n",
    ],
)
def test_tables_of_pandas_numpy_and_loggers(lab, text):
    assert rows_of(lab, text) == [
        ({"batch": 8}, "ok", {"time_s": 1.5}),
        ({"batch": 16}, "ok", {"time_s": 2.5}),
    ]


def test_a_missing_number_does_not_turn_decimal_commas_into_text(lab):
    rows = rows_of(lab, "model;time_s\na;1,5\nb;n/a\n")
    assert rows == [({"model": "a"}, "ok", {"time_s": 1.5}), ({"model": "b"}, "failed", {})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2,3\n4,5,6\n", "file:2: '3' is in column 3, which has no name"),
        ('{\n "time_s": 1,\n', "cut off"),
        ('[["a", 1], ["b", 2]]', "only an object names its values"),
        ('{"Title": "t", "Host": {"Cores": 8}, "Benchmarks": [{"Statistics": {"Mean": 1}}]}', "'Benchmarks'"),
        ('{"v": 1, "results": [{"t": 1}]}\n{"v": 1, "results": [{"t": 2}]}\n', "the list 'results'"),
        ('{"model": {"0": "a", "1": "b"}, "t": {"0": 1, "1": 2}}', "orient='records'"),
        ('{"0": {"model": "a", "t": 1}, "1": {"model": "b", "t": 2}}', "orient='records'"),
        ('{"columns": ["t"], "index": [0, 1], "data": [[1], [2]]}', "orient='records'"),
        ('{"model": ["a", "b"], "t": [1, 2]}', "orient='records'"),
        ('{"schema_version": 3, "results": [{"command": "a"}]}', "schema_version 3"),
        ("model,time_s\n", "file has column names but no rows"),
        ("[]", "file holds no results"),
        ('{"context": {}, "benchmarks": []}', "file holds no results"),
        ("model,latency\na,1.2\nb,12 ms\n", "file:2: 1.2 has no unit, but '12 ms'"),
        ("model,latency_ms\na,12 MB\n", "file:2: '12 MB' cannot be converted to ms"),
        ("model,memory_mb\na,2 GiB\n", "'2 GiB' cannot be converted to MB"),
    ],
)
def test_what_cannot_be_understood_is_refused(lab, text, words):
    lab.write("file", text)
    assert words in lab.onward("results", "file", code=2).stderr


def test_naming_a_metric_shows_that_an_object_is_a_row(lab):
    lab.write("file", '{"time_s": 2, "gpus": [{"memory": 80}]}')
    assert lab.json("summary", "file", "--metric", "time_s")[0]["metrics"]["time_s"]["mean"] == 2


def test_collecting_an_unknown_list_of_benchmarks_warns(lab):
    collect(lab, '{"Benchmarks": [{"Method": "a", "Mean": 1}, {"Method": "b", "Mean": 2}]}')
    assert "its list 'Benchmarks'" in lab.onward("results", "spec.yaml").stderr


def test_hyperfine_2(lab):
    def result(value, seconds, code, unit="second"):
        run = {
            "time_wall_clock": {"value": seconds, "unit": unit},
            "time_user": {"value": 0.25, "unit": "second"},
            "memory_peak_resident": {"value": 4096.0, "unit": "byte"},
            "instructions": {"value": 7},
            "exit_code": code,
        }
        return {
            "command": "pack",
            "parameters": {"j": {"value": "4"}},
            "environment": {"A": value},
            "measurements": [run],
        }

    rows = rows_of(
        lab, {"schema_version": 2, "results": [result("x", 0.5, 0), result("y", 1, 3), result("z", 1, None)]}
    )
    assert rows[0] == (
        {"command": "pack", "j": 4, "env.A": "x"},
        "ok",
        {"wall_s": 0.5, "user_s": 0.25, "max_rss_bytes": 4096, "instructions": 7},
    )
    assert [status for _, status, _ in rows] == ["ok", "failed", "failed"]
    lab.write("file", json.dumps({"schema_version": 2, "results": [result("x", 1, 0, "millisecond")]}))
    assert "the unit 'millisecond'" in lab.onward("results", "file", code=2).stderr


def test_xla_verification_codes(lab):
    timed = {"total_time": [1.0]}
    cases = [
        ("PASS", {}, "ok"),
        ("FAIL", {}, "failed"),
        ("FAIL", timed, "failed"),
        ("VERIFIER_SKIPPED", {}, "skipped"),
        ("VERIFIER_SKIPPED", timed, "ok"),
        ("SKIP_VERIFICATION", timed, "ok"),
        ("VERIFIER_DIDNT_RUN", {"error": "CUDA out of memory"}, "oom"),
    ]
    line = {"model": {"model_name": "m"}, "experiment": {"test": "eval"}}
    text = "".join(
        json.dumps(line | {"metrics": m, "verification_code": code}) + "\n" for code, m, _ in cases
    )
    assert statuses_of(lab, text) == [status for _, _, status in cases]
    assert lab.json("results", "file")[1]["evidence"] == "its verification_code is FAIL"


def test_optunas_table(lab):
    rows = rows_of(
        lab,
        """
        ,number,value,datetime_start,duration,params_dropout,state
        0,0,0.5,2026-01-01 10:00:00.5,0 days 00:01:30.500000,0.137,COMPLETE
        1,1,,2026-01-01 10:02:00.5,0 days 00:00:01,0.262,FAIL
        2,2,0.5,2026-01-01 10:03:00.5,0 days 00:00:02,0.318,PRUNED
        3,3,,2026-01-01 10:04:00.5,,0.494,RUNNING
        4,4,,,,,WAITING
        """,
    )
    assert rows[0] == ({"params_dropout": 0.137}, "ok", {"value": 0.5, "duration": 90.5})
    assert [status for _, status, _ in rows] == ["ok", "failed", "stopped", "running", "pending"]


JMH = '"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: kb"\n'


def jmh(*rows):
    return JMH + "".join(f'"copy","avgt",1,20,{score},0.1,"{unit}",{kb}\n' for score, unit, kb in rows)


def test_jmhs_parameters_and_units(lab):
    old = jmh((2.5, "us/op", 1), (900.5, "us/op", 1000))
    assert [(params["Param: kb"], metrics["Score"]) for params, _, metrics in rows_of(lab, old)] == [
        (1, 2.5),
        (1000, 900.5),
    ]
    slower = compare(lab, old, jmh((2.5, "us/op", 1), (2000.5, "us/op", 1000)), "--metric", "Score", code=1)
    assert [row["verdict"] for row in json.loads(slower.stdout)] == ["same", "regressed"]
    for first_unit in ["us/op", "ms/op"]:
        new = jmh((2.5, first_unit, 1), (9.5, "ms/op", 1000))
        assert "their units differ" in compare(lab, old, new, "--metric", "Score:min", code=2).stderr


def test_jmhs_json(lab):
    def result(kb, score):
        metric = {"score": score, "scoreUnit": "us/op", "rawData": [[score, score]]}
        return {
            "jmhVersion": "1.37",
            "benchmark": "copy",
            "forks": 1,
            "params": {"kb": kb},
            "primaryMetric": metric,
        }

    params, _, metrics = rows_of(lab, [result("1", 2.5), result("1000", 900.5)])[1]
    assert params == {"benchmark": "copy", "kb": "1000", "primaryMetric.scoreUnit": "us/op"}
    assert metrics == {"primaryMetric.score": 900.5, "primaryMetric.rawData": 900.5}


def test_times_that_carry_their_units(lab):
    rows = rows_of(lab, 'Method,Mean\na,"1,500.0 μs"\nb,2 ms\n')
    assert [metrics["Mean"] for _, _, metrics in rows] == pytest.approx([0.0015, 0.002])


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        ("latency_ms", ["12 ms", "1.3 s", "500 us", "7"], [12, 1300, 0.5, 7]),
        ("ttft_ms", ["12ms", "2 min"], [12, 120_000]),
        ("Latency (us)", ["12 ms", "3 µs"], [12_000, 3]),
        ("time_ms_p50", ["12 ms", "1 s"], [12, 1000]),
        ("p99LatencyMs", ["12 ms", "1 s"], [12, 1000]),
        ("latency_min", ["12 ms", "0"], [0.012, 0]),
        ("memory_mib", ["2 GiB", "512 MiB"], [2048, 512]),
        ("memory_mb", ["2 MB", "3"], [2, 3]),
    ],
)
def test_a_cells_unit_is_converted_to_its_columns(lab, column, cells, values):
    text = f"model,{column}\n" + "".join(f"a,{cell}\n" for cell in cells)
    assert [metrics[column] for _, _, metrics in rows_of(lab, text)] == values


def test_a_regression_is_seen_when_only_one_file_writes_units(lab):
    result = compare(
        lab, "model,latency_ms\na,1.2\n", "model,latency_ms\na,12 ms\n", "--metric", "latency_ms", code=1
    )
    assert [row["verdict"] for row in json.loads(result.stdout)] == ["regressed"]
    result = compare(
        lab, "model,latency\na,0.012\n", "model,latency\na,12 ms\n", "--metric", "latency", code=0
    )
    assert "new: the times in 'latency' are converted to seconds" in result.stderr


@pytest.mark.parametrize(
    ("column", "fine", "bad", "status"),
    [
        ("error", False, True, "failed"),
        ("error", "false", "true", "failed"),
        ("error", "nan", "CUDA out of memory", "oom"),
        ("error", 0, "the shapes differ", "failed"),
        ("exception", None, True, "failed"),
        ("failed", False, True, "failed"),
        ("oom", False, True, "oom"),
        ("timed_out", False, True, "timeout"),
    ],
)
def test_a_column_that_reports_an_error_fails_its_row(lab, column, fine, bad, status):
    rows = [{"model": "a", column: cell, "time_s": 1.5} for cell in [fine, bad, fine]]
    table = f"model,{column},time_s\n" + "".join(f"a,{row[column]},1.5\n" for row in rows)
    assert statuses_of(lab, rows) == statuses_of(lab, table) == ["ok", status, "ok"]


def test_an_error_may_be_an_object_or_a_list(lab):
    for fine, bad in [(None, {"message": "no such model"}), ([], ["no such model"])]:
        assert statuses_of(lab, [{"error": cell, "time_s": 1} for cell in [fine, bad]]) == ["ok", "failed"]


def test_versions_are_not_pooled(lab):
    lab.write("file", "python,lr,time_s\n3.1,1e-3,1\n3.10,0.001,2\n3.10,1e-3,4\n")
    cells = [(cell["params"], cell["metrics"]["time_s"]["mean"]) for cell in lab.json("summary", "file")]
    assert cells == [({"python": "3.1", "lr": 0.001}, 1), ({"python": "3.10", "lr": 0.001}, 3)]
    assert "'python' has both 3.1 and 3.10" in lab.onward("summary", "file").stderr


@pytest.mark.parametrize("rest", ["model,time_ms\nb,900\n", "time_ms,model\n900,b\n"])
def test_a_later_header_may_rename_a_column(lab, rest):
    assert rows_of(lab, "model,time_s\na,1.5\n" + rest) == [
        ({"model": "a"}, "ok", {"time_s": 1.5}),
        ({"model": "b"}, "ok", {"time_ms": 900}),
    ]


def test_thousands_separators_in_a_metric(lab):
    rows = rows_of(lab, 'layers,tokens\n"128,256",987\n"256,512","1,234"\n"256,512","2,345.5"\n')
    assert rows[1:] == [({"layers": "256,512"}, "ok", {"tokens": number}) for number in [1234, 2345.5]]
    assert "file:3: '1,234' is read as 1234" in lab.onward("results", "file").stderr
    assert rows_of(lab, 'model,time_ms\na,"1,234"\n') == [({"model": "a"}, "ok", {"time_ms": 1234})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model,time_s\na,1\nname,latency\nb,2\n", "file:3: 'latency' is not a number"),
        ('model,time_s\na,1\nb,"1,234"\nc,"0,5"\n', "file:3: '1,234' is not a number"),
        ('{"time_s": 1}\n{"time_s": "slow"}\n', "file: 'slow' is not a number"),
    ],
)
def test_text_in_a_metric_gets_a_warning(lab, text, words):
    lab.write("file", text)
    assert words in lab.onward("results", "file").stderr


@pytest.mark.parametrize(("text", "words"), [("step,loss\n", "but no rows"), ("[]", "holds no JSON object")])
def test_collecting_a_file_with_no_rows_warns(lab, text, words):
    collect(lab, text)
    assert words in lab.onward("results", "spec.yaml").stderr


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("printf 't: %s\\n' 1 N/A 3", {"regex": r"t: (\S+)"}),
        ("""printf '{"t": %s}\\n' 1 '"N/A"' 3 >> "$ONWARD_METRICS\"""", {}),
    ],
)
def test_text_among_the_samples_of_a_mean_gets_a_warning(lab, command, rule):
    lab.spec(command=command, metrics={"t": rule | {"reduce": "mean"}})
    lab.run()
    assert lab.results()[0]["metrics"]["t"] == 2
    warning = f"trial {lab.trial(0)} has the text 'N/A' among the samples of 't'"
    assert warning in lab.onward("results", "spec.yaml").stderr


def test_a_specs_table_keeps_lists_and_follows_a_reordered_header(lab):
    lab.write("gpus.tsv", "gpus\tn\n0\t1\n0,1\t2\n")
    lab.write("copies.csv", "src,dst\na,b\ndst,src\nd,c\n")
    lab.spec(command="echo {{args}}", scenarios={"g": {"table": "gpus.tsv"}, "c": {"table": "copies.csv"}})
    assert "copies.csv:3: this line names the columns anew" in lab.run().stderr
    assert lab.outputs() == [
        "--gpus=0 --n=1\n",
        "--gpus=0,1 --n=2\n",
        "--src=a --dst=b\n",
        "--src=c --dst=d\n",
    ]


def test_speedup_refuses_two_units(lab):
    lab.write("file", "model,backend,time,unit\na,old,2,s\na,new,500,ms\n")
    flags = ["--metric", "time", "--by", "backend", "--baseline", "old", "--key", "model"]
    assert "their units differ" in lab.onward("speedup", "file", *flags, code=2).stderr


def test_gnu_parallels_joblog(lab):
    lines = ["Seq Host Starttime JobRuntime Send Receive Exitval Signal Command".replace(" ", "\t")] + [
        f"{n}\t:\t1700000000.{n}00\t     2.500\t0\t0\t{code}\t{signal}\t{command}"
        for n, code, signal, command in [(1, 0, 0, '"./a" x\ty'), (2, 1, 0, "./b"), (3, 0, 9, "./c")]
    ]
    rows = rows_of(lab, "\n".join(lines) + "\n")
    assert rows[0] == ({"Command": '"./a" x\ty'}, "ok", {"JobRuntime": 2.5, "Send": 0, "Receive": 0})
    assert [status for _, status, _ in rows] == ["ok", "failed", "failed"]


@pytest.mark.parametrize(
    ("column", "cells", "statuses"),
    [
        ("exit_code", "0 1", "ok failed"),
        ("returncode", "0 -9", "ok failed"),
        ("ExitCode", "0:0 0:9 2:0", "ok failed failed"),
        ("State", "COMPLETED OUT_OF_MEMORY TIMEOUT SOMETHING", "ok oom timeout failed"),
        ("status", "complete pruned", "ok stopped"),
        ("success", "True False", "ok failed"),
        ("state", "CA NY", "ok ok"),
    ],
)
def test_columns_that_say_how_a_row_ended(lab, column, cells, statuses):
    text = f"model,{column},time_s\n" + "".join(f"a,{cell},1.5\n" for cell in cells.split())
    assert statuses_of(lab, text) == statuses.split()


def test_a_count_of_weights_is_no_parameter(lab):
    rows = rows_of(lab, "model,loss,params_m,param_C\na,1.5,7.25,0.5\na,2.5,9.75,0.25\n")
    assert rows[0] == ({"model": "a", "param_C": 0.5}, "ok", {"loss": 1.5, "params_m": 7.25})


THIN = "model,mem_mib,loss,time_s\na,10,1.5,2\nb,80,,\nc,10,nan,0\n"


def test_require_says_what_a_row_needs(lab):
    assert statuses_of(lab, THIN) == ["ok", "ok", "ok"]
    assert "--require time_s" in lab.onward("results", "file").stderr
    assert statuses_of(lab, THIN, "--require", "time_s") == ["ok", "failed", "ok"]
    assert statuses_of(lab, THIN, "--require", "time_s,loss") == ["ok", "failed", "failed"]
    assert statuses_of(lab, THIN, "--require", "max(time_s, 0) > 0") == ["ok", "failed", "failed"]
    assert "--require" not in lab.onward("summary", "file", "--require", "loss").stderr
    assert "Did you mean 'loss'?" in lab.onward("results", "file", "--require", "time_s,los", code=2).stderr
    query = "select count(*) as n from trials where status = 'ok'"
    assert lab.json("sql", "file", query, "--require", "loss") == [{"n": 1}]


def test_the_fine_tuning_rows_with_no_result_can_be_failed(lab, samples):
    rows = lab.json("results", samples / "fms-acceleration" / "a100_80gb.csv", "--require", "train_loss")
    assert sum(row["status"] == "failed" for row in rows) == 39


def test_a_time_that_falls_to_zero_gets_a_warning(lab):
    old, new = "clients,ttft_ms,errors\n1,41,3\n200,90,3\n", "clients,ttft_ms,errors\n1,41,0\n200,0,0\n"
    flags = ["--key", "clients", "--metric", "ttft_ms:min,errors:min"]
    warnings = compare(lab, old, new, *flags, code=0).stderr
    assert "ttft_ms fell to exactly 0 for clients=200" in warnings
    assert "errors fell" not in warnings
    assert "broken" in compare(lab, old, new, *flags, "--require", "ttft_ms > 0", code=1).stdout


def test_real_pytest_benchmarks_pair_although_their_objects_move(lab):
    lab.write(
        "test_b.py",
        """
        import pytest
        @pytest.mark.parametrize("codec", [object(), object()], ids=["plain", "zip"])
        @pytest.mark.parametrize("n", [1])
        def test_a(benchmark, codec, n): benchmark(int)
        """,
    )
    command = [sys.executable, "-m", "pytest", "--benchmark-json=b.json", "--benchmark-max-time=0.001"]
    subprocess.run(command, cwd=lab.folder, env={}, check=True, capture_output=True)
    slower = json.loads(lab.read("b.json").replace(" at 0x", " at 0x1"))
    slower["benchmarks"][1]["stats"]["mean"] *= 10
    slower["benchmarks"][1]["stats"]["stddev"] = 0
    rows = json.loads(compare(lab, lab.read("b.json"), json.dumps(slower), code=1).stdout)
    assert [(row["key"], row["verdict"]) for row in rows] == [
        ({"codec": "plain"}, "same"),
        ({"codec": "zip"}, "regressed"),
    ]


def test_addresses_in_a_table_do_not_keep_rows_from_pairing(lab):
    table = "f,time_s\nlen,1\n<function g at 0x7f00000{}>,{}\n"
    compare(lab, table.format("1000", 1), table.format("2000", 10), "--metric", "time_s", code=1)


def test_cs_nan_and_inf_in_json(lab):
    collect(lab, '{\n  "ops": 1200,\n  "latency": -nan,\n  "rate": inf,\n  "note": "a \\" nan"\n}\n')
    metrics = lab.results()[0]["metrics"]
    assert [metrics[name] for name in ["ops", "latency", "rate", "note"]] == [
        1200,
        "NaN",
        "Infinity",
        'a " nan',
    ]


def test_a_logger_that_writes_another_header_after_a_resume(lab):
    collect(lab, "step,loss\n1,4\nstep,val_loss,loss\n2,9,3\nloss,step\n2,3\n")
    assert [(row["step"], row["loss"], row.get("val_loss")) for row in lab.steps()] == [
        (1, 4, None),
        (2, 3, 9),
        (3, 2, None),
    ]


LINES = [{"loss": 4, "epoch": 1}, {"loss": 3, "epoch": 2}, {"eval_loss": 5, "epoch": 2}]


@pytest.mark.parametrize(
    "keys",
    [
        {"command": 'cat lines >> "$ONWARD_METRICS"'},
        {"command": "cat lines", "collect": [{"stream": "stdout"}]},
        {
            "command": "cat lines",
            "metrics": {name: {"regex": rf'"{name}": (\d+)'} for name in ["eval_loss", "loss", "epoch"]},
        },
        {"command": "cp table {{output_dir}}/", "collect": [{"file": "table"}]},
    ],
)
def test_with_no_step_a_line_is_a_row(lab, keys):
    lab.write("lines", "".join(json.dumps(line) + "\n" for line in LINES))
    lab.write("table", "loss,epoch,eval_loss\n4,1,\n3,2,\n,2,5\n")
    lab.spec(**keys)
    lab.run()
    assert lab.steps() == [{"step": None, "attempt": 1} | line for line in LINES]


def test_each_item_of_a_list_is_a_row(lab):
    lab.spec(command="""echo '{"n": 2, "t": [5, 6]}' >> "$ONWARD_METRICS\"""")
    lab.run()
    assert [(row.get("n"), row["t"]) for row in lab.steps()] == [(2, 5), (None, 6)]


def test_sql_marks_superseded_samples(lab):
    lab.training({"retries": 1}, die_at=[150])
    lab.run()
    query = "select attempt, superseded, min(step), max(step) from metrics where name = 'loss' group by 1, 2"
    rows = [list(row.values()) for row in lab.json("sql", "spec.yaml", query)]
    assert rows == [[1, 0, 1, 100], [1, 1, 101, 150], [2, 0, 101, 300]]


def test_a_specs_table_runs_what_it_lists(lab):
    lab.write("arch.csv", "arch\nsm_80;sm_86\nsm_89;sm_90\n")
    lab.write("python.csv", 'python\n"3.10"\n"3.1"\n')
    lab.spec(command="echo {{args}}", scenarios={"a": {"table": "arch.csv"}, "p": {"table": "python.csv"}})
    lab.run()
    assert lab.outputs() == [
        "--arch=sm_80;sm_86\n",
        "--arch=sm_89;sm_90\n",
        "--python=3.10\n",
        "--python=3.1\n",
    ]
    (record,) = lab.journal("spec")
    assert json.loads(record["parsed_tables"]["python.csv"]) == {
        "columns": ["python"],
        "cells": ["3.10", "3.1"],
    }
    lab.write("saved.csv", lab.onward("results", "spec.yaml", "--format", "csv").stdout)
    assert [cell["params"]["python"] for cell in lab.json("summary", "saved.csv")] == [
        None,
        None,
        "3.10",
        "3.1",
    ]


def test_a_run_keeps_the_rows_that_the_first_release_read(lab):
    shutil.copytree(ROOT / "tests" / "old-runs" / "format-1-tables", lab.folder, dirs_exist_ok=True)
    trials = [
        ("c25d346b07c6c90d", {"sm_80": "sm_89", "sm_86": "sm_90"}),
        ("d95761ec11fad544", {"python": 3.1}),
        ("b6371dda6bbf2c12", {"python": 3.9}),
        ("c857006563dbcba8", {"model": "bert", "lr": 0.5}),
        ("3d7db6ee9e566bd9", {"model": "# gpt", "lr": 0.25}),
    ]

    def listed():
        return [(row["trial"], row["params"]) for row in lab.json("results", "run")]

    assert listed() == trials
    # An override makes the run record its spec again, now with the parsed tables.
    assert (
        "earlier version of Onward read from arch.csv" in lab.run("--dir", "run", "--set", "grace=5s").stderr
    )
    assert listed() == trials
    lab.run("--dir", "run")
    assert lab.launches() == ["--model=# gpt --lr=0.25"]
    lab.write("arch.csv", lab.read("arch.csv") + "\n")
    lab.run("--dir", "run")
    assert lab.launches()[1:] == ["--arch=sm_80;sm_86", "--arch=sm_89;sm_90"]
