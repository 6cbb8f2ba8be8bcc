"""`verify` and its repairs; and run folders that were moved, copied, made read-only or written long ago."""

import re
import shutil
import subprocess

import pytest
from lab import GATED, MEMBER, ROOT, SIGN, cannot_run, kill, wait_for

LOUD = SIGN + """; echo out {{x}}; echo '{"y": {{x}} }' >> "$ONWARD_METRICS" """


def spoil(segment, start, length=8192):
    whole = segment.read_bytes()
    segment.write_bytes(whole[:start] + bytes(length) + whole[start + length :])
    return whole


def test_zeroed_bytes_are_named_and_a_repair_saves_the_rest_and_the_original(lab):
    lab.spec(command=LOUD, matrix={"x": list(range(200))})
    lab.run("-j2")
    assert "the journal is sound" in lab.onward("verify", "spec.yaml").stderr
    (segment,) = lab.segments()
    middle = segment.stat().st_size // 2
    whole = spoil(segment, middle)
    damaged = segment.read_bytes()
    assert "onward verify runs/spec --repair" in lab.run(code=3).stderr

    start, end = map(
        int, re.search(r"bytes (\d+) to (\d+)", lab.onward("verify", "spec.yaml", code=3).stdout).groups()
    )
    assert start == whole.rfind(b"\n", 0, middle) + 1
    assert end == whole.find(b"\n", middle + 8191) + 1
    assert segment.read_bytes() == damaged

    lab.onward("verify", "spec.yaml", "--repair")
    assert [path.read_bytes() for path in lab.run_folder.glob("journal/*/*.jsonl")] == [damaged]
    lost = whole[start:end].count(b'"type":"ended"')
    assert lab.statuses().count("ok") == 200 - lost
    lab.run()
    assert len(lab.launches()) == 200 + lost
    assert [row["metrics"]["y"] for row in lab.results()] == list(range(200))
    assert lab.json("verify", "spec.yaml") == []


def test_a_repair_takes_a_lost_spec_from_its_file(lab):
    lab.spec(command=LOUD, matrix={"x": list(range(20))})
    lab.run()
    spoil(lab.segments()[0], 0, 600)
    assert "--spec" in lab.onward("verify", "runs/spec", "--repair", code=2).stderr
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run()
    assert len(lab.launches()) == 20


def test_a_repair_keeps_checkpoints_whose_assignment_and_segment_are_gone(lab):
    lab.training(die_at=[150, 250])
    lab.run(code=1)
    lab.run("--retry", "failed", code=1)
    lab.segments()[0].unlink()
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run("--retry", "failed")
    assert lab.launches() == ["0", "100", "200"]


def lose_record(segment, kind, index=0):
    lines = segment.read_bytes().split(b"\n")
    at = [i for i, line in enumerate(lines) if f'"type":"{kind}"'.encode() in line][index]
    lines[at] = bytes(len(lines[at]))
    segment.write_bytes(b"\n".join(lines))


@pytest.mark.parametrize("method", ["random", "tpe"])
def test_a_repair_keeps_a_search_whose_points_are_lost(lab, method):
    lab.spec(
        command=SIGN + """; echo '{"loss": {{x}} }' >> "$ONWARD_METRICS" """,
        objective={"metric": "loss", "goal": "min"},
        search={"method": method, "trials": 30, "space": {"x": {"uniform": [0, 1]}}},
    )
    lab.run()
    trials = {row["trial"] for row in lab.results()}
    for index in (-1, 20, 15, 3):
        lose_record(lab.segments()[0], "suggested", index)
    lab.onward("verify", "spec.yaml", "--repair")
    assert {row["trial"] for row in lab.results("--where", "status = 'ok'")} == trials
    lab.run()
    assert len(lab.launches()) == 30


def test_a_repair_never_brings_back_the_checkpoints_from_before_a_redo(lab):
    lab.training()
    lab.run()
    lab.run("--redo", "true", "--set", "before=exit 1", code=1)
    lose_record(lab.segments()[1], "reopened")
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run("--retry", "failed")
    assert lab.launches() == ["0", "0"]


def test_a_repair_keeps_a_clones_parameters_and_misses_no_checkpoint_that_was_deleted(lab):
    lab.spec(
        command=MEMBER,
        matrix={"lr": [0.01, 0.02, 0.03, 0.04]},
        steps=12,
        checkpoints={"keep": 1},
        objective={"metric": "q", "goal": "max"},
        pbt={"interval": 2, "mutate": {"lr": {"uniform": [0.001, 0.1]}}},
    )
    lab.run()
    before = [row["params"] for row in lab.results()]
    for _ in lab.journal("exploited"):
        lose_record(lab.segments()[0], "exploited")
    lose_record(lab.segments()[0], "discarded", 3)
    lab.onward("verify", "spec.yaml", "--repair")
    assert [row["params"] for row in lab.results()] == before != [{"lr": lr / 100} for lr in range(1, 5)]


def test_a_repair_takes_a_lost_edit_from_the_spec(lab):
    for values in ([1], [1, 2]):
        lab.spec(command=SIGN, matrix={"x": values})
        lab.run()
    lose_record(lab.segments()[1], "spec")
    lab.onward("verify", "spec.yaml", "--repair")
    assert lab.statuses() == ["ok", "ok"]


@pytest.mark.parametrize("fate", ["zeroed", "emptied", "deleted"])
def test_a_last_segment_that_is_gone_is_never_called_sound(lab, fate):
    for values in ([1], [1, 2]):
        lab.spec(command=SIGN, matrix={"x": values})
        lab.run()
    last = lab.segments()[1]
    last.unlink() if fate == "deleted" else last.write_bytes(bytes(last.stat().st_size * (fate == "zeroed")))
    if fate == "zeroed":
        assert "header is unreadable" in lab.run(code=3).stderr
    assert last.name in lab.onward("verify", "spec.yaml", code=3).stdout
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run()
    assert lab.launches() == ["1", "2", "2"]


def test_a_torn_tail_is_told_of(lab):
    lab.spec(command="true")
    lab.run()
    with open(lab.segments()[0], "ab") as segment:
        segment.write(bytes(100))
    assert "The last 100 bytes" in lab.onward("verify", "spec.yaml").stderr


def test_a_live_run_is_not_repaired_even_with_its_header_gone_and_a_lost_worker_is_told_of(lab):
    lab.spec(command=GATED, matrix={"x": [1]})
    coordinator = lab.start(launched=1)
    wait_for(lambda: any(record["synced"] > 1000 for record in lab.journal("started")))
    with open(lab.segments()[0], "r+b") as segment:
        segment.write(bytes(50))
    assert "still owns the run" in lab.onward("verify", "spec.yaml", "--repair", code=3).stderr
    kill(coordinator)
    lose_record(lab.segments()[0], "worker_added")
    assert "1 trial may still be running" in lab.onward("verify", "spec.yaml", "--repair").stderr


def test_short_raw_files_and_damaged_checkpoints_are_found(lab):
    lab.training()
    lab.run()
    trial = lab.show()
    (lab.folder / trial["history"][0]["files"]["metrics"]).write_text("{")
    (lab.folder / trial["checkpoints"][0]["path"] / "state").write_text("")
    found = lab.onward("verify", "spec.yaml", "--format", "csv", code=1).stdout.splitlines()
    assert [line.split(",")[0] for line in found] == ["kind", "raw_file", "checkpoint"]


def test_a_newer_format_is_never_repaired(lab):
    lab.spec(command="true")
    lab.run()
    (segment,) = lab.segments()
    segment.write_text(segment.read_text().replace('"format":1', '"format":2'))
    before = lab.snapshot()
    assert "run format 2" in lab.onward("verify", "spec.yaml", "--repair", code=3).stderr
    assert lab.snapshot() == before


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_run_resumes_where_it_was_moved_or_copied_to(lab, how):
    lab.training(die_at=[150])
    lab.run(code=1)
    how(lab.run_folder, lab.folder / "elsewhere")
    original = lab.snapshot("runs")
    lab.run("--dir", "elsewhere", "--retry", "failed")
    assert lab.launches() == ["0", "100"]
    assert len(lab.json("metrics", "elsewhere", lab.json("results", "elsewhere")[0]["trial"])) == 300
    assert lab.snapshot("runs") == original


def test_a_read_only_run_opens(lab):
    lab.training()
    lab.run()
    trial = lab.trial()
    lab.prefix = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    lab.prefix += ['mount --bind runs runs && mount -o remount,bind,ro runs && exec "$0" "$@"']
    if subprocess.run([*lab.prefix, "true"], cwd=lab.folder).returncode:
        cannot_run("this user cannot mount a folder read-only")
    for command in ("status", "results", "summary", "verify", "plan", "stop"):
        lab.onward(command, "spec.yaml")
    for command in ("show", "metrics", "logs"):
        lab.onward(command, "spec.yaml", trial)
    lab.onward("tensorboard", "spec.yaml", "--out", "events")
    lab.onward("report", "spec.yaml", "--out", "report.html")
    assert lab.json("sql", "spec.yaml", "select count(*) n from attempts") == [{"n": 1}]
    assert "Read-only file system" in lab.run(code=3).stderr


def test_a_run_of_format_1_opens_whole_and_resumes(lab):
    """Never write this folder anew: it stands for those that users have."""
    shutil.copytree(ROOT / "tests" / "old-runs" / "format-1", lab.folder, dirs_exist_ok=True)
    lab.run_folder = lab.folder / "run"
    lab.onward("verify", "run")
    rows = lab.json("results", "run")
    assert [(row["params"]["x"], row["status"], row["metrics"].get("sum")) for row in rows] == [
        (1, "ok", 21),
        (2, "failed", None),
        (3, "pending", None),
        (4, "pending", None),
    ]
    assert lab.onward("logs", "run", rows[1]["trial"], "--stderr").stdout == "ValueError: no luck\n"
    lab.write("go", "")
    lab.run("--dir", "run", code=1)
    assert lab.launches() == ["3 from 4", "4 from 0"]
    assert [row["metrics"].get("sum") for row in lab.json("results", "run")] == [21, None, 63, 84]
    history = lab.json("show", "run", rows[2]["trial"])["history"]
    assert [(attempt["status"], attempt["start_step"]) for attempt in history] == [
        ("interrupted", 0),
        ("ok", 4),
    ]


def test_a_run_that_has_lost_its_last_segment_says_so_and_reruns_nothing(lab):
    lab.spec(command=SIGN, matrix={"x": [1, 2]})
    lab.run("--limit", "1")
    lab.run()
    lab.segments()[-1].unlink()
    for command in (["run", "spec.yaml"], ["cancel", "spec.yaml", lab.trial(1)], ["clean", "spec.yaml"]):
        assert "000002.jsonl is missing" in lab.onward(*command, code=3).stderr
    assert lab.launches() == ["1", "2"]
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run()
    assert lab.launches() == ["1", "2", "2"]


def test_a_repair_does_not_read_a_spec_that_the_journal_has(lab):
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]})
    lab.run()
    lose_record(lab.segments()[0], "ended")
    lab.spec("command: [half an edit")
    lab.onward("verify", "spec.yaml", "--repair")
    assert lab.json("status", "runs/spec")["counts"] == {"ok": 2, "pending": 1}


def test_a_shard_that_has_lost_its_spec_is_still_that_shard(lab):
    lab.spec(command=SIGN, matrix={"x": list(range(16))})
    lab.run("--shard", "1/2")
    launched = lab.launches()
    assert 0 < len(launched) < 16
    lose_record(lab.folder / "runs/spec.shard-1-of-2/journal/000001.jsonl", "spec")
    lab.onward("verify", "spec.yaml", "--repair")
    lab.run("--shard", "1/2")
    assert lab.launches() == launched
