"""What makes `compare` exit 1, and what it writes for CI."""

import csv
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from test_statistics import table

STEADY = [100, 101, 99, 100]
VERDICTS = {
    "same": (STEADY, [102, 103, 101, 102]),
    "regressed": (STEADY, [120, 121, 119, 120]),
    "improved": (STEADY, [80, 81, 79, 80]),
    "inconclusive": (STEADY, [60, 200, 90, 150]),
    "broken": (STEADY, ["oom"]),
    "fixed": (["failed"], STEADY),
    "removed": (STEADY, []),
    "added": ([], STEADY),
    "missing": (["oom"], ["oom"]),
}


def sides(lab, old, new):
    return ["compare", table(lab, "old", old), table(lab, "new", new), "--metric", "t:min"]


def with_verdicts(lab, verdicts):
    return sides(lab, *({x: VERDICTS[x][side] for x in verdicts} for side in (0, 1)))


def rows_of(lab, *command, code=None):
    return json.loads(lab.onward(*command, "--format", "json", code=code).stdout)


def junit(lab, *command):
    """The names of the test cases by outcome, after checking the suite's counts and the exit code."""
    result = lab.onward(*command, "--format", "junit", code=None, text=False)
    (suite,) = ElementTree.fromstring(result.stdout)
    names = {
        tag: [case.get("name") for case in suite.iter("testcase") if case.find(tag) is not None]
        for tag in ("failure", "skipped", "system-out")
    }
    assert [int(suite.get(count)) for count in ("failures", "skipped", "tests")] == [
        len(names["failure"]),
        len(names["skipped"]),
        sum(map(len, names.values())),
    ]
    assert result.returncode == bool(names["failure"])
    return names


def assert_alerts_in_every_format(lab, command, words):
    for form in ("table", "json", "jsonl", "csv", "columns", "markdown", "junit"):
        result = lab.onward(*command, "--format", form)
        assert words in result.stdout, form
        assert words in result.stderr, form
        lab.onward(*command, "--format", form, "--strict", code=1)
    assert lab.onward(*command, "--format", "markdown").stdout.startswith("### Benchmarks are inconclusive")
    (failure,) = junit(lab, *command, "--strict")["failure"]
    assert words in failure


def test_fail_on_adds_verdicts_and_junit_fails_on_the_same(lab):
    harmless = [verdict for verdict in VERDICTS if verdict not in ("regressed", "broken")]
    command = with_verdicts(lab, harmless)
    assert junit(lab, *command) == {
        "failure": [],
        "skipped": ["x=inconclusive", "x=removed", "x=missing", "x=added"],
        "system-out": ["x=same", "x=improved", "x=fixed"],
    }
    for verdict in harmless:
        assert junit(lab, *command, "--fail-on", verdict)["failure"] == [f"x={verdict}"]
    assert junit(lab, *command, "--strict")["failure"] == ["x=inconclusive"]
    command = with_verdicts(lab, VERDICTS)
    failures = junit(lab, *command, "--fail-on", "removed,inconclusive", "--fail-on", "added")["failure"]
    assert failures == [f"x={x}" for x in ("regressed", "inconclusive", "broken", "removed", "added")]
    assert "Did you mean 'removed'?" in lab.onward(*command, "--fail-on", "remved", code=2).stderr
    assert "unknown format 'junit'" in lab.onward("summary", "old", "--format", "junit", code=2).stderr


def test_junit_is_well_formed_whatever_the_text(lab):
    text = '<a b="c">&amp; ]]> \' \x1b[31m \x00 \n \ufffe \uffff é 😀'
    command = sides(lab, {text: [1], "b": [1]}, {text: ["failed"], "b": [1]})
    lab.write("new", json.dumps([row | {"evidence": text} for row in json.loads(lab.read("new"))]))
    (name,) = junit(lab, *command)["failure"]
    assert '<a b="c">&amp; ]]>' in name
    assert r"\x1b[31m \x00 \n \ufffe \uffff é 😀" in name


def test_each_metric_may_have_its_own_threshold_and_has_a_geometric_mean(lab):
    lab.write("old.csv", "model,a_s,b_s\nx,1.0,1.0\ny,2.0,2.0\nz,0.0,3.0\ngone,1.5,1.5\n")
    lab.write("new.csv", "model,a_s,b_s\nx,1.03,1.03\ny,0.5,2.16\nz,0.0,3.0\n")
    command = ["compare", "old.csv", "new.csv", "--metric", "a_s,b_s"]

    def regressed(*thresholds):
        rows = rows_of(lab, *command, *(f"--threshold={each}" for each in thresholds))
        return [(row["key"]["model"], row["metric"]) for row in rows if row["verdict"] == "regressed"]

    assert regressed() == [("y", "b_s")]
    assert regressed("a_s=2%") == [("x", "a_s"), ("y", "b_s")]
    assert regressed("a_s=2%", "1%", "10%") == [("x", "a_s")]
    assert "over 5% (2% for a_s)" in lab.onward(*command, "--threshold", "a_s=2%", code=1).stderr
    assert "'c_s' is not a metric" in lab.onward(*command, "--threshold", "c_s=2%", code=2).stderr
    assert "such as 10%" in lab.onward(*command, "--threshold", "a_s=2", code=2).stderr

    assert [(row["geomean_change"], row["geomean_cells"]) for row in rows_of(lab, *command)[:2]] == [
        (pytest.approx((1.03 * 0.25) ** (1 / 2) - 1), 2),
        (pytest.approx((1.03 * 1.08) ** (1 / 3) - 1), 3),
    ]
    for form in ("table", "markdown", "junit"):
        text = lab.onward(*command, "--format", form, code=1).stdout
        assert "Geometric mean of b_s: +3.6% over 3 of 4 cells." in text
    first = next(csv.DictReader(lab.onward(*command, "--format", "csv", code=1).stdout.splitlines()))
    assert first["geomean_cells"] == "2"


def test_each_variant_has_its_own_geometric_mean(lab):
    lab.write("t.csv", "be,model,t_s\nx,a,1.5\nx,b,1.5\ny,a,3\ny,b,12\nz,a,1.5\nz,b,0.375\n")
    text = lab.onward("compare", "t.csv", "--by", "be", "--baseline", "x", "--metric", "t_s", code=1).stdout
    assert re.findall(r"mean of t_s for be=(.): (\S+) over 2 of 2", text) == [
        ("y", "+300.0%"),
        ("z", "-50.0%"),
    ]


def test_a_comment_folds_away_what_did_not_change(lab):
    old, new = {x: [1] for x in range(40)}, {x: [1 + x / 10 * (x < 25)] for x in range(40)}
    text = lab.onward(*sides(lab, old, new), "--format", "markdown", code=1).stdout
    shown, more, unchanged = text.split("<details>")
    assert [int(x) for x in re.findall(r"regressed .*\| +(\d+) \|", shown)] == list(range(24, 4, -1))
    assert (more.count("| regressed"), unchanged.count("| same")) == (4, 16)
    assert "| same" not in shown


@pytest.mark.parametrize(("cells", "params", "width"), [(3000, 1, 10), (400, 2, 100), (4, 300, 40)])
def test_a_comment_fits_on_github_and_says_what_it_leaves_out(lab, cells, params, width):
    def side(slowdown):
        return [
            ({f"p{n}": f"{x} {'<é|' * width}" for n in range(params)}, [1 + slowdown * (x % 2)])
            for x in range(cells)
        ]

    text = lab.onward(*sides(lab, side(0), side(1)), "--format", "markdown", code=1).stdout
    assert len(text.encode()) < 60_000
    assert text.count("<details>") == text.count("</details>") == 2
    left_out = [int(n.replace(",", "")) for n in re.findall(r"leaves out ([\d,]+) row", text)]
    assert sum(left_out) + len(re.findall(r"(?m)^\| (regressed|same)", text)) == cells


def test_a_mostly_unpaired_baseline_is_an_alert(lab):
    old = {x: [1] for x in range(84)}
    words = "most of the baseline is unpaired: a new result was found for only 12 of its 84 cells"
    assert_alerts_in_every_format(lab, sides(lab, old, {x: [1] for x in range(12)}), words)
    skipped = sides(lab, old, {x: [1 if x < 12 else "skipped"] for x in range(84)})
    assert words in lab.onward(*skipped, "--strict", code=1).stderr
    half = sides(lab, old, {x: [1] for x in range(42)})
    assert "42 cells of the old results had no new one" in lab.onward(*half, "--strict").stderr


def test_the_same_trials_on_both_sides_are_an_alert_and_an_honest_rerun_is_not(lab):
    commit = "git -c user.name=a -c user.email=a@b commit --quiet --allow-empty -m a"
    subprocess.run(f"git init --quiet; {commit}", shell=True, cwd=lab.folder, check=True)
    lab.spec(command="echo {{x}}", matrix={"x": [1, 2]}, metrics={"size": {"regex": r"\d+", "goal": "min"}})
    lab.run()
    lab.run("--dir", "again")
    assert "note: both sides ran at commit" in lab.onward("compare", "again", "spec.yaml", "--strict").stderr

    shutil.copytree(lab.run_folder, lab.folder / "cached", symlinks=True)
    for form in ("json", "csv"):
        lab.write(f"saved.{form}", lab.onward("results", "spec.yaml", "--format", form).stdout)
    subprocess.run(commit, shell=True, cwd=lab.folder, check=True)
    lab.run()
    words = "the very same trials in 2 of 2 cells"
    assert_alerts_in_every_format(lab, ["compare", "cached", "spec.yaml"], words)
    for old in ("saved.json", "saved.csv"):
        assert words in lab.onward("compare", old, "spec.yaml", "--strict", code=1).stderr
    assert "no ok trial ran at it" in lab.onward("compare", "again", "spec.yaml", "--strict", code=1).stderr
    lab.run("--redo", "x = 1")
    lab.onward("compare", "again", "spec.yaml", "--strict")
    assert "same trials in 1 of 2 cells" in lab.onward("compare", "cached", "spec.yaml", "--strict").stderr


def test_a_file_with_no_dates_is_known_as_a_copy_by_its_timings(lab):
    for name in ("a.csv", "b.csv"):
        lab.write(name, "model,t_s,size_bytes\n" + "".join(f"m{x},{x}.0123,{x}000.5\n" for x in range(6)))
    assert "stale" in lab.onward("compare", "a.csv", "b.csv", "--metric", "t_s", "--strict", code=1).stderr
    lab.onward("compare", "a.csv", "b.csv", "--metric", "size_bytes", "--strict")
    lab.onward("compare", "a.csv", "a.csv", "--metric", "size_bytes", "--strict", code=1)


@pytest.mark.parametrize("metric", ["mean_s", "median_s", "ops:max"])
def test_a_change_within_pytest_benchmarks_spread_is_inconclusive(lab, metric):
    # Each side has a mean, a standard deviation and a least sample.
    cases = {
        "same": [(1, 0.5, 0.5), (1.01, 0.5, 0.5)],
        "inconclusive": [(1, 0.08, 0.5), (1.3, 0.08, 0.5)],
        "inconclusive though faster": [(1.3, 0.08, 0.5), (1, 0.08, 0.5)],
        "regressed": [(1, 0.07, 0.5), (1.3, 0.07, 0.5)],
        "improved": [(1.3, 0, 1.3), (1, 0, 1)],
        "regressed despite pauses": [(1, 50, 0.9), (10, 50, 9)],
    }
    for side in (0, 1):
        tests = []
        for name, both in cases.items():
            mean, stddev, least = both[side]
            figures = {"mean": mean, "median": mean, "ops": 1 / mean, "stddev": stddev, "min": least}
            tests.append({"name": name, "stats": figures})
        lab.write(f"{side}.json", json.dumps({"machine_info": {}, "benchmarks": tests}))
    rows = rows_of(lab, "compare", "0.json", "1.json", "--metric", metric, code=1)
    assert [row["verdict"] for row in rows] == [name.split()[0] for name in cases]
    assert (rows[1]["noise_test"], rows[1]["reason"]) == ("spread", "within the spread of the samples")


def test_a_real_pytest_benchmark_file_has_its_spread(lab):
    lab.write("test_b.py", "def test_a(benchmark): benchmark(sorted, range(1000))")
    command = [sys.executable, "-m", "pytest", "--benchmark-json=old.json", "--benchmark-max-time=0.01"]
    subprocess.run(
        command,
        cwd=lab.folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"},
        check=True,
        capture_output=True,
    )
    saved = json.loads(lab.read("old.json"))
    figures = saved["benchmarks"][0]["stats"]
    figures["mean"] += min(figures["stddev"], figures["mean"]) / 2
    lab.write("new.json", json.dumps(saved))
    assert rows_of(lab, "compare", "old.json", "new.json", "--threshold", "0")[0]["verdict"] == "inconclusive"


def test_a_list_of_samples_and_a_named_deviation_are_spreads_too(lab):
    lab.spec(
        command="""echo '{"t_s": {{samples}}, "mean_ttft_ms": {{mean}}, "std_ttft_ms": 2}' >> "$ONWARD_METRICS" """,
        matrix={"samples": ["[8, 10, 12]", "[11, 13, 15]", "[18, 20, 22]"]},
        scenarios={
            "a": {"params": {"mean": 10}},
            "b": {"params": {"mean": 13}},
            "c": {"params": {"mean": 20}},
        },
        metrics={"t_s": {"reduce": "mean"}},
    )
    lab.run()
    for by, baseline, metric in [("samples", "[8, 10, 12]", "t_s"), ("mean", "10", "mean_ttft_ms")]:
        rows = rows_of(lab, "compare", "spec.yaml", "--by", by, "--baseline", baseline, "--metric", metric)
        assert [row["verdict"] for row in rows] == ["inconclusive"] * 3 + ["regressed"] * 3
