"""Metrics, tables, and the other things that Onward prints."""

import csv
import io
import json
import re
import subprocess

import pytest
from lab import GATED, Terminal, strict_json

REPORT_FILE = 'cat lines >> "$ONWARD_METRICS"'


def test_a_nan_is_not_lost_and_the_json_is_strict(lab):
    lab.spec(
        command="""echo '{"loss": {{x}}}' >> "$ONWARD_METRICS" """,
        matrix={"x": ["NaN", 0.5, 0.3, "-Infinity"]},
    )
    printed = strict_json(lab.run("--format", "json").stdout)
    assert printed == lab.results()
    assert [row["metrics"]["loss"] for row in printed] == ["NaN", 0.5, 0.3, "-Infinity"]
    assert [row["params"]["x"] for row in lab.results("--where", "loss > 0.4")] == [0.5]
    table = csv.DictReader(io.StringIO(lab.onward("results", "spec.yaml", "--format", "csv").stdout))
    assert [row["loss"] for row in table] == ["NaN", "0.5", "0.3", "-Infinity"]


def test_a_malformed_metrics_line_is_counted_and_costs_no_other(lab):
    lines = [
        b'\xef\xbb\xbf{"step": 1, "loss": 0.9, "first": 1}\r',
        b"not json",
        b'{"loss": 0.',
        b"",
        b"[1, 2]",
        b'{"long": "' + b"x" * (17 << 20) + b'"}',
        b'{"deep": ' + b"[" * 100000 + b"}",
        b'{"nul": 1}\0',
        b'{"step": 2, "loss": 0.4, "times": [3, 4], "eval": {"acc": 0.7}, "gone": null, "kernel": "a\xff"}',
        b'{"wall_s": 99, "unterminated": true}',
    ]
    lab.write("lines", b"\n".join(lines))
    lab.spec(command=REPORT_FILE)
    assert re.search(r"6 malformed metrics lines .*metrics.jsonl:2\.", lab.run().stderr)
    metrics = lab.results()[0]["metrics"]
    assert metrics.pop("wall_s") < 99
    assert {
        name: value for name, value in metrics.items() if not name.endswith(("user_s", "system_s", "_bytes"))
    } == {
        "loss": 0.4,
        "first": 1,
        "times": 4,
        "eval.acc": 0.7,
        "kernel": "a\ufffd",
        "reported.wall_s": 99,
        "unterminated": True,
    }
    assert lab.show()["history"][0]["end_step"] == 2


def test_every_row_has_the_same_fields(lab):
    lab.spec(command="exit {{x}}", matrix={"x": [0, 1, 2, 3]}, skip_if="x = 2")
    lab.run("--where", "x < 3", code=1)
    rows = lab.results()
    assert [row["status"] for row in rows] == ["ok", "failed", "skipped", "pending"]
    fields = "trial scenario params repeat status attempts exit_code signal evidence host accelerator_model timestamp source metrics feasible"
    assert all(list(row) == [*fields.split(), "started_warm", "checkpoint", "in_spec"] for row in rows)
    assert (rows[3]["exit_code"], rows[3]["metrics"], rows[3]["attempts"]) == (None, {}, 0)
    jsonl = lab.onward("results", "spec.yaml", "--format", "jsonl").stdout
    assert [json.loads(line) for line in jsonl.splitlines()] == rows


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(lab):
    values = ["=1+1", "+x", "-y", "@z", " =2", "a,b", 'q"', "l\nm", -5]
    lab.spec(command="true", matrix={"=x": values}, params={"status": "mine"})
    lab.run()
    rows = list(csv.DictReader(io.StringIO(lab.onward("results", "spec.yaml", "--format", "csv").stdout)))
    assert [row["'=x"] for row in rows] == ["'=1+1", "'+x", "'-y", "'@z", "' =2", "a,b", 'q"', "l\nm", "-5"]
    assert (rows[0]["params.status"], rows[0]["status"]) == ("mine", "ok")


def test_control_characters_never_reach_the_terminal(lab):
    nasty = "\x1b]0;title\x07\x9b2J\u202e|"
    lab.write("lines", json.dumps({nasty: nasty}))
    lab.spec(command=REPORT_FILE + "; echo {{x}} >&2; false", matrix={"x": [nasty, "b"]}, params={"y": nasty})
    printed = lab.run(code=1)
    texts = [printed.stdout, printed.stderr, lab.onward("plan", "spec.yaml", "--redo", "true").stdout]
    for arguments in [("results", "spec.yaml"), ("show", "spec.yaml", lab.trial())]:
        for name in ["table", "markdown", "csv"]:
            terminal = Terminal(lab, *arguments, "--format", name, columns=300)
            assert terminal.finish() == 0
            texts.append(terminal.text())
    for text in texts:
        assert "title" in text
        assert not re.search("[\x1b\x07\x9b\u202e]", text)
    markdown = lab.onward("results", "spec.yaml", "--format", "markdown").stdout.splitlines()[2:]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in markdown}) == 1


def test_a_table_has_units_and_fits_the_terminal(lab):
    lab.write("lines", '{"latency_s": 0.0123, "model_bytes": 3221225472}')
    lab.spec(command=REPORT_FILE, matrix={"x": ["模型", "long" * 30]}, params={"threads": 4})
    table = lab.run().stdout.splitlines()
    assert table[0] == "threads=4"
    assert table[1].split() == ["trial", "status", "x", "latency_s", "model_bytes", "wall_s", "max_rss_bytes"]
    assert re.search(r"12\.3 ms +3\.00 GiB", table[2])
    assert len(table[2]) + len("模型") == len(table[3])
    terminal = Terminal(lab, "results", "spec.yaml", columns=60)
    assert terminal.finish() == 0
    assert max(map(len, terminal.text().splitlines())) <= 60
    assert "also has wall_s" in terminal.text()


def test_a_table_has_the_objective_before_the_other_metrics(lab):
    lab.spec(
        command="""echo '{"a": 1, "b": 2}' >> "$ONWARD_METRICS" """, objective={"metric": "b", "goal": "max"}
    )
    for table in (lab.onward("run", "spec.yaml"), lab.onward("results", "spec.yaml")):
        assert table.stdout.split()[:4] == ["trial", "status", "b", "a"]


def test_progress_is_redrawn_on_a_terminal_and_plain_lines_in_a_log(lab):
    lab.spec(command=GATED, matrix={"x": list(range(100))})
    lab.open_gate(0)
    terminal = Terminal(lab, "run", "spec.yaml")
    terminal.expect(" left")
    terminal.expect(" 1/100")
    lab.open_gate()
    assert terminal.finish() == 0
    assert "more rows: onward results runs/spec" in terminal.text()
    log = lab.run("--redo", "x < 2").stderr
    assert re.search(r"^\[99/100\] ok \w{8} x=0 in .*\n\[100/100\] ok \w{8} x=1 in ", log, re.MULTILINE)
    assert not re.search("[\r\x1b]", log)


def test_the_command_that_show_prints_repeats_the_trial(lab):
    lab.spec(
        command='echo {{x}} {{n}} "$A" $ONWARD_SEED; cat {{params_file}}; touch {{output_dir}}/f; '
        + REPORT_FILE,
        env={"A": "{{x}}"},
        matrix={"x": ["it's $(a)\nb"]},
        params={"n": 1},
        seed=3,
    )
    lab.write("lines", '{"loss": 1}\n')
    lab.run()
    before = lab.snapshot("runs/spec/trials")
    command = lab.onward("show", "spec.yaml", lab.trial()[:5]).stdout.splitlines()[-1]
    assert command == lab.show()["command"]
    repeated = subprocess.check_output(["bash", "-c", command], cwd="/", text=True)
    assert repeated.strip() == lab.logs().strip()
    assert lab.snapshot("runs/spec/trials") == before


def test_plan_prints_exact_commands_and_changes_nothing(lab):
    lab.spec(command="./bench --name {{x}}", matrix={"x": ["a b", "c", "d"]}, skip_if=["x = 'd'"])
    plan = lab.onward("plan", "spec.yaml").stdout
    assert plan.startswith("runs/spec: keep 0, add 2, drop 0, skip 1\n")
    assert "./bench --name 'a b'\n" in plan
    assert [trial["argv"] for trial in lab.plan()["trials"]] == [
        ["./bench", "--name", "a b"],
        ["./bench", "--name", "c"],
    ]
    assert not (lab.folder / "runs").exists()


def test_the_starter_spec_runs_as_it_is_and_with_its_options_on(lab):
    lab.onward("init", "spec.yaml")
    assert "exists already" in lab.onward("init", "spec.yaml", code=2).stderr
    assert lab.plan()["add"] == 18
    lab.spec(
        re.sub(r"^# (?=[a-z]+:|  - )", "", lab.read("spec.yaml"), flags=re.MULTILINE).replace("make", "true")
    )
    lab.run("--where", "lines = 100000 or level = 9")
    assert lab.status()["counts"] == {"ok": 9, "pending": 6}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reslts", "spec.yaml"], "Did you mean 'results'?"),
        (["results", "spec.yml"], "Did you mean spec.yaml?"),
        (["results", "runs"], "runs is not a run"),
        (["results", "spec.yaml", "--format", "jsn"], "Did you mean 'json'?"),
        (["results", "spec.yaml", "--where", "x = a"], "Text goes in single quotes"),
        (["show", "spec.yaml", "zzz"], "no trial's id starts with 'zzz'"),
        (["show", "spec.yaml"], "TRIAL is required"),
        (["run", "runs/spec"], "name its spec"),
        (["run"], "give either a spec, or a command"),
    ],
)
def test_bad_usage_names_its_cause(lab, arguments, message):
    lab.spec(command="true", matrix={"x": ["a"]})
    lab.run()
    assert message in lab.onward(*arguments, code=2).stderr


def test_an_ambiguous_id_lists_its_matches(lab):
    lab.spec(command="true", repeat=17)
    lab.run()
    first_digits = [row["trial"][0] for row in lab.results()]
    assert (
        "Give more of it"
        in lab.onward("show", "spec.yaml", max(first_digits, key=first_digits.count), code=2).stderr
    )


def test_plan_shows_hooks_and_the_parameters_that_no_command_shows(lab):
    lab.spec(
        command="./bench",
        before="cc {{flags}}",
        matrix={"flags": [["-O2", "-g"]], "size": [77]},
        params={"c": 5},
    )
    assert "./bench  # size=77\n          before: cc -O2 -g\n" in lab.onward("plan", "spec.yaml").stdout
    assert [(trial["before"], trial["after"]) for trial in lab.plan()["trials"]] == [("cc -O2 -g", None)]


def test_a_spec_stands_for_all_its_shards(lab):
    lab.spec(command="echo {{x}}", matrix={"x": list(range(8, 16))})
    for shard in ("0/2", "1/2"):
        lab.run("--shard", shard)
    assert sorted(lab.outputs(), key=int) == [f"{x}\n" for x in range(8, 16)]
    assert [lab.show(index)["trial"] for index in (0, 7)] == [lab.trial(0), lab.trial(7)]
    assert lab.onward("status", "spec.yaml").stdout.count("finished") >= 2
    assert "no shard" in lab.onward("show", "spec.yaml", "zz", code=2).stderr
    status = lab.status()
    assert (status["active"], status["counts"], status["total"]) == (False, {"ok": 8}, 8)
    assert [0 < shard["total"] < 8 for shard in status["shards"]] == [True, True]
    assert lab.onward("status", "spec.yaml", "--format", "csv").stdout == "status,trials\nok,8\n"
    assert lab.json("show", "spec.yaml", lab.trial(7).upper())["trial"] == lab.trial(7)


@pytest.mark.parametrize("command", ["status", "summary"])
def test_shards_that_are_missing_or_overlap_are_warned_of(lab, command):
    lab.spec(command="true", matrix={"x": list(range(8, 16))})
    lab.run("--shard", "0/2")
    assert len(lab.status()["shards"]) == 1
    assert "only 1 of the 2 shards" in lab.onward(command, "spec.yaml").stderr
    assert "shards" not in lab.onward(command, "runs/spec.shard-0-of-2").stderr
    lab.run("--shard", "1/2")
    assert "shards" not in lab.onward(command, "spec.yaml").stderr
    lab.run()
    assert "count twice" in lab.onward(command, "spec.yaml").stderr


def test_one_cancel_reaches_trials_in_several_shards(lab):
    lab.spec(command="true", matrix={"x": list(range(8, 16))})
    for shard in ("0/2", "1/2"):
        lab.run("--shard", shard, "--limit", "1")
    lab.onward("cancel", "spec.yaml", *[row["trial"] for row in lab.results("--where", "status = 'pending'")])
    assert lab.status()["counts"] == {"ok": 2, "cancelled": 6}


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_saved_summary_is_refused_as_a_source(lab, form):
    lab.spec(command="true", matrix={"x": [1, 2]}, repeat=2)
    lab.run()
    lab.write(f"old.{form}", lab.onward("summary", "spec.yaml", "--format", form).stdout)
    assert "Save 'onward results' instead" in lab.onward("compare", f"old.{form}", "spec.yaml", code=2).stderr


def test_status_counts_the_trials_that_have_a_checkpoint_to_go_on_from(lab):
    lab.training(die_at=[150])
    lab.run(code=1)
    assert lab.status()["resumable"] == 0
    lab.run("--retry", "failed", "--set", "setup=exit 1", code=1)
    assert lab.status()["resumable"] == 1
    assert "1 waiting trial will go on from a checkpoint" in lab.onward("status", "spec.yaml").stdout


def test_logs_end_their_last_line_only_on_a_terminal(lab):
    lab.spec(command="printf half")
    lab.run()
    arguments = ["logs", "spec.yaml", lab.results()[0]["trial"]]
    assert lab.onward(*arguments).stdout == "half"
    terminal = Terminal(lab, *arguments)
    assert (terminal.finish(), terminal.text()) == (0, "half\r\n")


def test_logs_point_to_the_hook_that_failed(lab):
    lab.spec(command="true", before="echo no >&2; exit 1")
    lab.run(code=1)
    assert "Try --hooks" in lab.onward("logs", "spec.yaml", lab.trial(), "--stderr").stderr


def test_every_command_that_prints_data_has_every_format(lab):
    report = """echo '{"step": 1, "t": {{x}} }' >> "$ONWARD_METRICS" """
    lab.spec(command=report, matrix={"x": [1, 2]}, objective={"metric": "t", "goal": "min"})
    lab.run()
    for command, word in [
        (["results"], "status"),
        (["summary"], "ok"),
        (["speedup", "--by", "x", "--baseline", "1", "--metric", "t", "--baseline-at", "oldest"], "0.5"),
        (["compare", "spec.yaml"], "same"),
        (["sql", "select 42 as answer"], "42"),
        (["metrics", lab.trial()], "attempt"),
        (["best"], lab.trial()[:8]),
        (["status"], "ok"),
        (["plan", "--redo", "true"], "redo"),
    ]:
        texts = {
            name: lab.onward(command[0], "spec.yaml", *command[1:], "--format", name).stdout
            for name in ("table", "json", "jsonl", "csv", "markdown")
        }
        assert all(word in text for text in texts.values()), texts
        assert all(json.loads(text) for text in [texts["json"], *texts["jsonl"].splitlines()])
        assert len({len(row) for row in csv.reader(texts["csv"].splitlines())}) == 1
        assert "| ---" in texts["markdown"] or "|---" in texts["markdown"]
