"""The files of Go, JMH, vLLM and Google Benchmark. Those in tests/data/benchmarks are from the real tools."""

import json
import statistics

import pytest
from lab import ROOT

DATA = ROOT / "tests" / "data" / "benchmarks"
GO_HEADER = "goos: linux\ngoarch: amd64\npkg: demo\ncpu: A CPU\n"
GO_END = "PASS\nok  \tdemo\t0.1s\n"


def verdicts(lab, old, new, *flags, code):
    return json.loads(lab.onward("compare", old, new, "--format", "json", *flags, code=code).stdout)


def collected(lab, name):
    lab.spec(command="cp " + name + " {{output_dir}}/made", collect=[{"file": "made"}])
    lab.run()
    return lab.results()[0]["metrics"]


def go_line(name, nanoseconds):
    return f"{name}   \t    1000\t {nanoseconds} ns/op\n"


def go_outcomes(lab, path):
    return [
        (row["params"].get("name"), row["status"], row["evidence"])
        for row in lab.json("results", path)
        if not row["params"]["pkg"].endswith("sortx")
    ]


def test_go_results_have_their_arguments_and_metrics(lab):
    rows = lab.json("results", DATA / "go-count.txt", "--where", "algo = 'stable' and n > 100")
    lines = [
        line.split()
        for line in (DATA / "go-count.txt").read_text().splitlines()
        if "algo=stable/n=1000" in line
    ]
    assert [row["repeat"] for row in rows] == [0, 1]
    assert rows[0]["params"] == {
        "name": "BenchmarkSort/algo=stable/n=1000",
        "family": "BenchmarkSort",
        "algo": "stable",
        "n": 1000,
        "procs": 2,
        "goos": "linux",
        "goarch": "amd64",
        "pkg": "example.com/demo/sortx",
    }
    for row, words in zip(rows, lines, strict=True):
        assert row["metrics"] == pytest.approx(
            {
                "time_s": float(words[2]) * 1e-9,
                "bytes_per_s": float(words[4]) * 1e6,
                "hit-ratio": 0.5,
                "items/op": 1000,
                "allocated_bytes": float(words[10]),
                "allocations": 2,
                "iterations": 100,
            }
        )
    assert len(lab.json("summary", DATA / "go-count.txt", "--where", "name like 'BenchmarkSum%'")) == 2


@pytest.mark.parametrize("name", ["go-count.txt", "go-verbose.txt"])
def test_go_failures_and_output_between_a_name_and_its_result(lab, name):
    found = go_outcomes(lab, DATA / name)
    assert list(dict.fromkeys(found)) == [
        *[(f"Benchmark{name}", "ok", None) for name in ["Sum", "Prints", "NoNewline", "Logs"]],
        *([("BenchmarkSkips", "skipped", "h_test.go:8: needs a GPU")] if "verbose" in name else []),
        ("BenchmarkFails", "failed", "h_test.go:9: wrong sum"),
        ("BenchmarkFailsLate", "failed", "h_test.go:10: late"),
        ("BenchmarkSub/good", "ok", None),
        ("BenchmarkSub/bad", "failed", "h_test.go:11: sub broke"),
        ("BenchmarkSub/late", "failed", "h_test.go:11: sub late"),
        ("BenchmarkPanics", "failed", "panic: assignment to entry in nil map"),
        *([(None, "failed", "its package could not be built")] if "count" in name else []),
    ]
    assert found.count(("BenchmarkPrints", "ok", None)) == (2 if "count" in name else 1)
    assert not any("status" in row["params"] for row in lab.json("results", DATA / name))


def test_go_output_as_json_events_or_pasted_from_a_page(lab):
    text = (DATA / "go-verbose.txt").read_text()
    pieces = [text[start : start + 50] for start in range(0, len(text), 50)]
    events = [{"Action": "output", "Package": "demo", "Output": piece} for piece in pieces]
    lab.write("events", "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    lab.write("pasted", text.replace("  ", "\N{NO-BREAK SPACE} "))
    for name in ["events", "pasted"]:
        assert lab.json("results", name) == lab.json("results", DATA / "go-verbose.txt")


def test_go_procs_are_told_from_a_name_that_ends_in_a_number(lab):
    rows = lab.json("results", DATA / "go-cpu.txt")[-2:]
    assert [(row["params"]["name"], row["params"]["procs"]) for row in rows] == [
        ("BenchmarkSum/utf-8", 1),
        ("BenchmarkSum/utf-8", 2),
    ]


@pytest.mark.parametrize(
    "ending",
    [
        "--- FAIL: BenchmarkB\n    b_test.go:1: wrong\nFAIL\nexit status 1\nFAIL\tdemo\t0.1s\n",
        "panic: boom\n\ngoroutine 7 [running]:\ndemo.BenchmarkB(0x1?)\n\tb_test.go:4\nFAIL\tdemo\t0.1s\n",
        "BenchmarkB-8   \tsignal: killed\nFAIL\tdemo\t0.1s\n",
        "exit status 3\nFAIL\tdemo\t0.1s\n",
        "BenchmarkB-8   \t    1000\t 20",
    ],
)
def test_a_go_benchmark_that_dies_is_broken(lab, ending):
    start = GO_HEADER + go_line("BenchmarkA-8", 10)
    lab.write("old", start + go_line("BenchmarkB-8", 2000) + GO_END)
    lab.write("new", (start + ending).encode())
    found = verdicts(lab, "old", "new", code=1)
    assert {row["key"]["name"]: row["verdict"] for row in found} == {
        "BenchmarkA": "same",
        "BenchmarkB": "broken",
    }


def test_a_go_package_that_no_longer_builds_is_broken(lab):
    lab.write("old", GO_HEADER + go_line("BenchmarkA-8", 10) + go_line("BenchmarkB-8", 20) + GO_END)
    lab.write("new", "# demo\n./a.go:2:12: undefined: y\nFAIL\tdemo [build failed]\nFAIL\n")
    assert [row["verdict"] for row in verdicts(lab, "old", "new", code=1)] == ["broken"] * 2


def test_go_configuration_lines(lab):
    def run(commit, hits):
        line = f"BenchmarkA-8 1000 {hits} ns/op {hits} hits/op\n"
        return f"commit: {commit}\ndate: 2026-03-01T10:00:00Z\n{GO_HEADER}Unit hits/op better=higher\n{line}{GO_END}"

    lab.write("old", run("aaaaaaa", 10))
    lab.write("new", run("bbbbbbb", 20))
    assert lab.json("results", "old")[0]["timestamp"].startswith("2026-03-01T10:00:00")
    assert verdicts(lab, "old", "new", code=1)[0]["verdict"] == "regressed"
    assert verdicts(lab, "old", "new", "--metric", "hits/op", code=0)[0]["verdict"] == "improved"
    lab.write("both", lab.read("old") + lab.read("new"))
    assert [cell["params"]["commit"] for cell in lab.json("summary", "both")] == ["aaaaaaa", "bbbbbbb"]
    found = lab.json("speedup", "old", "new", "--by", "commit", "--baseline", "aaaaaaa")
    assert found["geomean"][1]["speedup"] == pytest.approx(0.5)
    lab.write("two", "".join(f"gc: {gc}\n" + go_line("BenchmarkA", 10) for gc in ["old", "new"]) + GO_END)
    assert [cell["params"]["gc"] for cell in lab.json("summary", "two")] == ["old", "new"]


def test_speedup_by_an_argument_of_go_benchmarks(lab):
    times = {
        "Sort/algo=a/n=1": 40,
        "Sort/algo=a/n=2": 90,
        "Sort/algo=b/n=1": 10,
        "Sort/algo=b/n=2": 10,
        "X": 1,
    }
    lab.write("file", "".join(go_line(f"Benchmark{name}-8", time) for name, time in times.items()))
    rows = lab.json("speedup", "file", "--by", "algo", "--baseline", "a")["rows"]
    assert {r["workload"]: r["speedup"] for r in rows if r["variant"] == "b"} == pytest.approx({1: 4, 2: 9})


def test_go_output_is_collected_from_a_stream(lab):
    lines = [go_line("BenchmarkA/n=1-8", 10), go_line("BenchmarkA/n=1-8", 30), go_line("BenchmarkB-8", 5)]
    lab.write("made", "--- FAIL: BenchmarkFirst\n" + GO_HEADER + "".join(lines) + "FAIL\tdemo\t0.1s\n")
    lab.spec(command="cat made", collect=[{"stream": "stdout", "format": "go-test"}])
    lab.run()
    metrics = lab.results()[0]["metrics"]
    assert [metrics["BenchmarkA/n=1.time_s"], metrics["BenchmarkB.time_s"]] == pytest.approx([20e-9, 5e-9])


def jmh_result(mode, unit, forks, **more):
    data = "rawDataHistogram" if mode == "sample" else "rawData"
    return {"benchmark": "b", "mode": mode, "primaryMetric": {"scoreUnit": unit, data: forks}, **more}


def test_jmh_forks_are_repeats_that_give_its_own_score(lab):
    results = json.loads((DATA / "jmh.json").read_text())
    cells = lab.json("summary", DATA / "jmh.json")
    for cell, result in zip(cells, results, strict=True):
        metric, scale = ("ops_per_s", 1e6) if result["mode"] == "thrpt" else ("time_s", 1e-6)
        forks = [statistics.mean(fork) * scale for fork in result["primaryMetric"]["rawData"]]
        found = cell["metrics"][metric]
        assert (cell["params"]["kb"], found["n"], found["of"]) == (int(result["params"]["kb"]), 2, "trials")
        assert found["mean"] == pytest.approx(result["primaryMetric"]["score"] * scale)
        assert found["stddev"] == pytest.approx(statistics.stdev(forks))
    allocated = results[-1]["secondaryMetrics"]["gc.alloc.rate.norm"]["score"]
    assert cells[-1]["metrics"]["gc.alloc.rate.norm"]["mean"] == pytest.approx(allocated)


def test_jmh_iterations_are_inner_samples(lab):
    histograms = [[[[1, 3], [5, 1]], [[4, 2]]]]
    lab.write("file", json.dumps([jmh_result("sample", "ms/op", histograms)]))
    found = lab.json("summary", "file")[0]["metrics"]["time_s"]
    assert (found["of"], found["min"], found["max"], found["mean"]) == ("samples", 0.002, 0.004, 0.003)


@pytest.mark.parametrize(
    ("mode", "old_unit", "new_unit", "metric", "verdict"),
    [
        ("avgt", "us/op", "ms/op", "time_s", "regressed"),
        ("ss", "ms/op", "ns/op", "time_s", "improved"),
        ("thrpt", "ops/s", "ops/ms", "ops_per_s", "improved"),
        ("thrpt", "ops/s", "ops/min", "ops_per_s", "regressed"),
    ],
)
def test_jmh_goals_follow_the_mode_and_units_are_converted(lab, mode, old_unit, new_unit, metric, verdict):
    for name, unit in [("old", old_unit), ("new", new_unit)]:
        lab.write(name, json.dumps([jmh_result(mode, unit, [[10, 11], [11, 12], [10, 10]])]))
    (row,) = verdicts(lab, "old", "new", code=int(verdict == "regressed"))
    assert (row["metric"], row["verdict"], row["new_n"]) == (metric, verdict, 3)
    refusal = lab.onward("compare", "old", "new", "--metric", "primaryMetric.rawData:min", code=2)
    assert "primaryMetric.scoreUnit" in refusal.stderr


def test_jmh_versions_are_not_pooled(lab):
    results = [jmh_result("avgt", "s/op", [[1]], params={"v": version}) for version in ["3.1", "3.10"]]
    lab.write("file", json.dumps(results))
    assert [cell["params"]["v"] for cell in lab.json("summary", "file")] == ["3.1", "3.10"]


def test_collected_jmh_keeps_the_names_of_plain_json(lab):
    result = json.loads((DATA / "jmh.json").read_text())[0]
    lab.write("file", json.dumps([result]))
    metrics = collected(lab, "file")
    assert metrics["time_s"] == pytest.approx(result["primaryMetric"]["score"] * 1e-6)
    assert metrics["primaryMetric.scoreError"] == result["primaryMetric"]["scoreError"]


def served(ttft_ms=50.0, completed=4, **more):
    """What `vllm bench serve` saves, which has 0 for each latency if no request succeeds."""
    result = {
        "date": "20260301-101500",
        "backend": "vllm",
        "label": None,
        "model_id": "m",
        "num_prompts": 4,
        "request_rate": "inf",
        "burstiness": 1.0,
        "max_concurrency": 8,
        "duration": 2.0,
        "completed": completed,
        "failed": 4 - completed,
        "total_output_tokens": 10 * completed,
        "request_throughput": completed / 2,
        "request_goodput": None,
        "output_throughput": 5.0 * completed,
    }
    for statistic in ["mean", "median", "std", "p99"]:
        result[f"{statistic}_ttft_ms"] = ttft_ms if completed else 0.0
        result[f"{statistic}_tpot_ms"] = 0.0
    return json.dumps(result | more)


def test_vllm_appended_results_are_cells_and_repeats(lab):
    lines = [served(40.0, tp="1"), served(60.0, tp="1", date="20260301-101600"), served(25.0, tp="2")]
    lab.write("file", "\n".join(lines))
    first, second = lab.json("summary", "file")
    assert (first["params"]["tp"], first["params"]["max_concurrency"], second["params"]["tp"]) == (1, 8, 2)
    assert (first["metrics"]["mean_ttft_ms"]["n"], first["metrics"]["mean_ttft_ms"]["mean"]) == (2, 50)
    assert "mean_tpot_ms" not in first["metrics"]
    assert lab.json("results", "file")[1]["timestamp"].startswith("2026-03-01T10:16:00")


def test_vllm_failed_requests_never_win(lab):
    lab.write("old", served(commit_id="aaaaaaa"))
    lab.write("new", served(completed=0, commit_id="bbbbbbb", errors=["Connection refused"] * 4))
    found = verdicts(lab, "old", "new", "--metric", "mean_ttft_ms", code=1)
    assert (found[0]["verdict"], found[0]["reason"]) == (
        "broken",
        "failed: no request succeeded: Connection refused",
    )
    assert "mean_ttft_ms" not in collected(lab, "new")

    details = {"ttfts": [0.01, 0.0, 0.03, 0.5], "errors": ["", "refused", "", "cut off"]}
    lab.write("new", served(20.0, completed=2, **details))
    result = lab.onward("compare", "old", "new", "--format", "json", code=1)
    assert "2 of 4 requests failed" in result.stderr
    assert {row["metric"]: row["verdict"] for row in json.loads(result.stdout)}["failed"] == "regressed"
    assert lab.json("results", "new")[0]["metrics"]["ttfts"] == pytest.approx(0.02)
    assert lab.json("results", "new", "--require", "failed = 0")[0]["status"] == "failed"


def test_vllm_latency_and_throughput(lab):
    def latency(scale):
        values = [scale, 1.01 * scale]
        return {"avg_latency": statistics.mean(values), "latencies": values, "percentiles": {"50": scale}}

    def throughput(scale):
        counts = {"elapsed_time": 2.5 * scale, "num_requests": 10, "total_num_tokens": 1000}
        return counts | {"requests_per_second": 4 / scale, "tokens_per_second": 400 / scale}

    for make, metric in [(latency, "avg_latency"), (throughput, "tokens_per_second")]:
        lab.write("old", json.dumps(make(1.5), indent=4))
        lab.write("new", json.dumps(make(3.5), indent=4))
        assert [(row["metric"], row["verdict"]) for row in verdicts(lab, "old", "new", code=1)] == [
            (metric, "regressed")
        ]


def test_collected_vllm_keeps_the_names_of_plain_json(lab):
    lab.write("file", served())
    metrics = collected(lab, "file")
    assert (metrics["mean_ttft_ms"], metrics["num_prompts"], metrics["completed"]) == (50, 4, 4)


def google_files(lab, name, factor=1):
    """Writes the file as it is, and as --benchmark_report_aggregates_only has it."""
    document = json.loads((DATA / "google.json").read_text())
    for run in document["benchmarks"]:
        run["cpu_time"] = run.get("cpu_time", 0) * factor
    lab.write(name, json.dumps(document))
    document["benchmarks"] = [run for run in document["benchmarks"] if run["run_type"] == "aggregate"]
    lab.write(name + "-aggregates", json.dumps(document))


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("BM_a", {"family": "BM_a"}),
        ("Fixture/Get/8/-3", {"family": "Fixture/Get", "arg0": 8, "arg1": -3}),
        (
            "BM_t<std::map<int,int>>/rows:2/4/min_time:0.010/real_time/threads:2",
            {
                "family": "BM_t<std::map<int,int>>",
                "rows": 2,
                "arg1": 4,
                "threads": 2,
                "options": "min_time:0.010/real_time",
            },
        ),
        ("BM_a/std::sort/name:3", {"family": "BM_a/std::sort", "arg0": "name:3"}),
    ],
)
def test_google_names_are_split(lab, name, parts):
    run = {"name": name, "real_time": 1, "time_unit": "s"}
    lab.write("file", json.dumps({"context": {}, "benchmarks": [run]}))
    assert lab.json("results", "file")[0]["params"] == {"name": name, **parts}


def test_google_cells_still_go_by_name(lab):
    google_files(lab, "file")
    rows = lab.json("results", "file")
    lab.write("saved", json.dumps(rows))
    lab.write("names-only", json.dumps([row | {"params": {"name": row["params"]["name"]}} for row in rows]))
    for old in ["file", "saved", "names-only"]:
        found = verdicts(lab, old, "file", code=0)
        assert [(list(row["key"]), row["verdict"]) for row in found] == [(["name"], "same")] * 4
    assert len(lab.json("speedup", "file", "--by", "name", "--baseline", "BM_loop/64")["geomean"]) == 4
    assert "BM_loop/64.real_time_s" in collected(lab, "file")


def test_speedup_by_google_family(lab):
    google_files(lab, "file")
    runs = json.loads(lab.read("file"))["benchmarks"]
    means = {run["run_name"]: run["real_time"] for run in runs if run.get("aggregate_name") == "mean"}
    expected = {size: means[f"BM_loop/{size}"] / means[f"BM_memset/{size}"] for size in [64, 4096]}
    full, brief = (
        lab.json("speedup", name, "--by", "family", "--baseline", "BM_loop")["rows"][2:]
        for name in ["file", "file-aggregates"]
    )
    assert {row["workload"]: row["speedup"] for row in full} == pytest.approx(expected)
    assert brief == [pytest.approx(row) for row in full]


def test_google_aggregates_have_the_statistics_of_their_repetitions(lab):
    google_files(lab, "old")
    google_files(lab, "new", 1.2)
    for more, unknown in [([], ["min", "max"]), (["new"], ["min", "max", "median"])]:
        brief, full = (lab.json("summary", name, *more) for name in ["old-aggregates", "old"])
        for ours, theirs in zip(brief, full, strict=True):
            found, expected = ours["metrics"]["cpu_time_s"], theirs["metrics"]["cpu_time_s"]
            assert found == pytest.approx(expected | dict.fromkeys(unknown), abs=1e-18)


def test_google_aggregates_compare_as_their_repetitions_do(lab):
    def judged(old, new):
        found = verdicts(lab, old, new, "--metric", "cpu_time_s", code=None)
        return [(row["verdict"], row["old_n"], row["new_n"], round(row["p_value"], 8)) for row in found]

    google_files(lab, "old")
    google_files(lab, "new", 1.2)
    full = judged("old", "new")
    assert [row[1:3] for row in full] == [(3, 3)] * 4
    for old, new in [
        ("old-aggregates", "new"),
        ("old", "new-aggregates"),
        ("old-aggregates", "new-aggregates"),
    ]:
        assert judged(old, new) == full
