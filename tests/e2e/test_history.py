"""`history`: each cell's series over runs, and where its level changed."""

import csv
import datetime
import itertools
import json
import random
import statistics
import subprocess

import pytest
from browser import HOSTILE
from browser import viewer as viewer

SECONDS = itertools.cycle(range(60))
FIRST_DAY = datetime.date(2026, 1, 1)


def day(night):
    return FIRST_DAY + datetime.timedelta(night)


def commit(night):
    return f"c{night:03}" * 10


def noisy(level, nights=30, seed=1):
    """A value for each night, with 1% noise around `level(night)`."""
    rng = random.Random(seed)
    return [round(level(night) * rng.gauss(1, 0.01), 5) for night in range(nights)]


SERIES = {
    "steady": noisy(lambda night: 3 if night == 7 else 1),
    "slower": noisy(lambda night: 2.4 if night >= 18 else 2, seed=2),
    "undone": noisy(lambda night: 0.5 if 10 <= night < 20 else 1, seed=3),
    "young": noisy(lambda night: 1.5 if night >= 28 else 1, seed=4),
}
CHANGES = [("undone", 20, "regressed"), ("slower", 18, "regressed"), ("undone", 10, "improved")]


def write_nights(lab, header, lines_of, nights=30, name=lambda night: f"night-{night}.csv"):
    """Returns the files as a shell would list them."""
    for night in range(nights):
        lab.write(name(night), "\n".join([header, *lines_of(night), ""]))
    return sorted(map(name, range(nights)))


def usual_nights(lab, **options):
    def lines_of(night):
        return [f"{commit(night)},{name},{values[night]}" for name, values in SERIES.items()]

    return write_nights(lab, "commit,name,time_s", lines_of, **options)


def brief(changes):
    return [(*change["key"].values(), change["position"], change["verdict"]) for change in changes]


def test_it_names_the_first_run_and_commit_of_each_new_level(lab):
    files = usual_nights(lab)
    found = lab.json("history", *files, "--metric", "time_s")
    assert brief(found["changes"]) == CHANGES
    before, after = statistics.median(SERIES["slower"][:18]), statistics.median(SERIES["slower"][18:])
    assert found["changes"][1] == {
        "key": {"name": "slower"},
        "metric": "time_s",
        "source": "night-18.csv",
        "commit": commit(18),
        "before": pytest.approx(before),
        "after": pytest.approx(after),
        "change": pytest.approx(after / before - 1),
        "verdict": "regressed",
        "p_value": pytest.approx(0, abs=1e-6),
        "run": "night-18.csv",
        "position": 18,
        "timestamp": None,
        "lasted": 12,
        "previous_run": "night-17.csv",
        "previous_commit": commit(17),
    }
    assert brief(found["unconfirmed"]) == [("young", 28, "inconclusive")]
    assert {s["key"]["name"]: [point["value"] for point in s["points"]] for s in found["series"]} == SERIES
    assert [point["level"] for point in found["series"][1]["points"]] == pytest.approx(
        [before] * 18 + [after] * 12
    )
    assert [point["commit"] for point in found["series"][0]["points"]] == [*map(commit, range(30))]


def test_every_format_says_the_same(lab):
    files = usual_nights(lab)
    summary = (
        "3 changes in 4 series over 30 runs: 2 regressed, 1 improved. "
        "In 1 series the last runs differ, but are too few to tell a change from bad runs.\n"
    )
    text = lab.onward("history", *files).stdout
    assert text.endswith(summary)
    assert text.splitlines()[4].split()[:3] == ["regressed", "night-18.csv", "c018c018c0"]
    markdown = lab.onward("history", *files, "--format", "markdown").stdout
    assert "| regressed    | night-18.csv | c018c018c0 |" in markdown
    assert markdown.endswith("|\n\n" + summary)

    def table(*flags):
        return list(
            csv.DictReader(lab.onward("history", *files, "--format", "csv", *flags).stdout.splitlines())
        )

    assert [(row["name"], int(row["position"]), row["verdict"]) for row in table()] == [
        ("young", 28, "inconclusive"),
        *CHANGES,
    ]
    assert [float(row["value"]) for row in table("--series") if row["name"] == "young"] == SERIES["young"]
    nothing = lab.onward("history", *files, "--format", "csv", "--where", "name = 'steady'").stdout
    assert nothing.startswith("name,metric,source,commit,before,") and nothing.count("\n") == 1


def test_the_flags_choose_the_direction_the_size_and_the_cells(lab):
    files = usual_nights(lab)
    assert [c["verdict"] for c in lab.json("history", *files, "--metric", "time_s:max")["changes"]] == [
        "improved",
        "improved",
        "regressed",
    ]
    assert brief(lab.json("history", *files, "--threshold", "30%")["changes"]) == [CHANGES[0], CHANGES[2]]
    assert "leaves out 1 smaller change." in lab.onward("history", *files, "--threshold", "30%").stdout
    assert brief(lab.json("history", *files, "--where", "name = 'slower'")["changes"]) == [CHANGES[1]]
    for flags, message in [
        (["--metric", "tim_s"], "Did you mean 'time_s'"),
        (["--key", "nam"], "--key: no trial has the parameter 'nam'"),
        (["--key", "host"], "rows that differ in name would be pooled"),
        (["--key", "name,commit"], "no cell has a value in more than one run"),
        (["--by", "name", "--key", "name"], "both --by and --key"),
        (["--where", "name = 'x'"], "that match --where"),
    ]:
        assert message in lab.onward("history", *files, *flags, code=2).stderr
    assert "a history needs several runs" in lab.onward("history", files[0], code=2).stderr


def test_files_with_no_dates_go_by_their_numbers_unless_an_order_was_chosen(lab):
    files = usual_nights(lab)

    def order(*arguments):
        return [run["source"] for run in lab.json("history", *arguments)["runs"]]

    by_number = [f"night-{night}.csv" for night in range(30)]
    assert order(*files) == by_number
    assert order(*sorted(files, key=lambda name: name.replace(".", ""))) == by_number  # as most locales do
    assert order(*by_number[::-1]) == by_number[::-1]
    assert order(*files, "--keep-order") == files
    hashes = usual_nights(lab, name=lambda night: f"{random.Random(night).getrandbits(32):x}.csv")
    assert "That order is alphabetical" in lab.onward("history", *hashes).stderr


@pytest.mark.parametrize(
    ("column", "spell"),
    [
        ("date", str),
        ("Date", lambda date: f"{date:%Y%m%d}"),
        ("timestamp", lambda date: f"{date}T03:{next(SECONDS):02}:00Z"),
        ("timestamp", lambda date: 1767225600 + 86400 * (date - FIRST_DAY).days + next(SECONDS)),
    ],
)
def test_one_table_with_dates_is_a_history_whose_repeats_are_not_runs(lab, column, spell):
    lines = [
        f"{spell(day(night))},{commit(night)},{name},{values[night] + offset}"
        for night in reversed(range(30))
        for name, values in SERIES.items()
        for offset in (-0.1, 0, 0.1, 0)
    ]
    lab.write("all.csv", "\n".join([f"{column},git_sha,name,time_s", *lines, ""]))
    found = lab.json("history", "all.csv")
    assert brief(found["changes"]) == CHANGES
    assert found["changes"][1]["commit"] == commit(18)
    assert found["changes"][1]["run"] == str(day(18))
    assert [(p["value"], p["n"]) for p in found["series"][0]["points"]] == [
        (pytest.approx(value), 4) for value in SERIES["steady"]
    ]


def test_a_table_has_a_run_for_each_commit_and_says_where_its_dates_fall_short(lab):
    def history(header, spell, extra=()):
        lines = [f"{spell(night)},{SERIES['slower'][night]}" for night in range(30)]
        lab.write("all.csv", "\n".join([f"{header},time_s", *lines, *extra, ""]))
        (change,) = lab.json("history", "all.csv")["changes"]
        return change["run"], lab.onward("history", "all.csv").stderr

    assert history("commit", commit)[0] == commit(18)[:10]
    assert (
        history("date,commit", lambda night: f"{day(night // 3)},{commit(night)}")[0]
        == f"{day(6)} {commit(18)[:10]}"
    )
    run, messages = history("date", lambda night: f"{day(night):%d/%m/%Y}")
    assert run == "19/01/2026" and "warning: '01/01/2026' has no date like 2026-01-31" in messages
    assert "has no date, and is left out" in history("date", day, [",9.5"])[1]


def test_dates_inside_files_decide_their_order(lab):
    def name(night):
        return f"{night * 7 % 30}.jsonl"

    for night in range(30):
        line = {
            "model": {"model_name": "bert"},
            "experiment": {"dynamo": "inductor"},
            "metrics": {"total_time": [SERIES["slower"][night]]},
            "timestamp": 1767225600 + 86400 * night,
        }
        lab.write(name(night), json.dumps(line) + "\n")
    files = sorted(map(name, range(30)))
    lab.write("all.jsonl", "".join(map(lab.read, files)))
    for sources, source in [(files, name(18)), (["all.jsonl"], "all.jsonl")]:
        (change,) = lab.json("history", *sources)["changes"]
        assert (change["source"], change["timestamp"][:10]) == (source, str(day(18)))


def test_by_takes_the_values_of_a_parameter_for_the_runs(lab):
    lines = [f"{night + 1},v{night},{SERIES['slower'][night]}" for night in range(30)]
    lab.write("old-first.csv", "\n".join(["build,revision,time_s", *lines, ""]))
    lab.write("new-first.csv", "\n".join(["build,revision,time_s", *lines[::-1], ""]))
    for arguments, run in [(["old-first.csv"], "v18"), (["new-first.csv", "--by", "build"], "19")]:
        (change,) = lab.json("history", *arguments)["changes"]
        assert (change["run"], change["verdict"]) == (run, "regressed")


def test_gaps_are_passed_over_and_a_cell_that_has_stopped_is_named(lab):
    def lines_of(night):
        value = SERIES["slower"][night]
        yield f"gaps,{'OOM' if night in (5, 17) else value}"
        yield f"broken,{value if night < 15 else 'OOM'}"
        yield from [f"late,{value}"] * (night >= 10) + [f"gone,{value}"] * (night < 12)

    files = write_nights(lab, "name,time_s", lines_of)
    found = lab.json("history", *files)
    assert sorted((c["key"]["name"], c["previous_run"], c["source"]) for c in found["changes"]) == [
        ("gaps", "night-16.csv", "night-18.csv"),
        ("late", "night-17.csv", "night-18.csv"),
    ]
    point = found["series"][0]["points"][5]
    assert (point["value"], point["n"], point["status"]) == (None, 0, "oom")
    warnings = lab.onward("history", *files).stderr
    assert "name=broken has had no time_s since night-14.csv: in night-15.csv it was oom." in warnings
    assert "name=gone has not run since night-11.csv." in warnings
    assert "a change needs 3 on each side" in lab.onward("history", *files[:4]).stderr


def test_a_version_does_not_cut_a_series_and_hardware_and_shards_do(lab):
    def found(header, value_of):
        files = write_nights(
            lab,
            f"{header},name,time_s",
            lambda night: [
                f"{value_of(night)},{name},{SERIES[name][night]}" for name in ("steady", "slower")
            ],
        )
        return lab.json("history", *files), lab.onward("history", *files).stderr, files

    history, warnings, _ = found("torch", lambda night: "v2.5" if night >= 18 else "v2.4")
    assert brief(history["changes"]) == [CHANGES[1]]
    assert 'torch was "v2.4" and became "v2.5" in night-18.csv' in warnings

    history, warnings, _ = found("suite", lambda night: "ab"[night % 2])
    assert [len(series["points"]) for series in history["series"]] == [15] * 4
    assert "warning" not in warnings

    history, warnings, files = found("accelerator_model", lambda night: "V100" if night >= 18 else "H100")
    assert history["changes"] == []
    assert "each accelerator model has series of its own: H100, V100" in warnings
    assert "a change may be one of hardware" in lab.onward("history", *files, "--key", "name").stderr


def test_what_is_said_of_every_file_is_said_once(lab):
    files = write_nights(lab, "batch,time_s", lambda night: ["8,1.5", "64,2.5"])
    notes = [line for line in lab.onward("history", *files).stderr.splitlines() if "taking batch" in line]
    assert [note.endswith("Likewise 29 other files.") for note in notes] == [True]


def test_values_in_different_units_are_refused(lab):
    files = write_nights(
        lab,
        "name,score,unit",
        lambda night: [f"{name},{'2,ms' if night < 5 else '2000,us'}" for name in "ab"],
        nights=10,
    )
    assert "their units differ" in lab.onward("history", *files, "--metric", "score:min", code=2).stderr


def test_run_folders_go_by_their_start_and_bring_their_commits_and_goals(lab):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments]
        return subprocess.check_output(command, cwd=lab.folder, text=True).strip()

    lab.spec(
        command='cat figures >> "$ONWARD_METRICS"',
        metrics={"size_bytes": {"goal": "min"}, "score": {"goal": "max"}},
        repeat=2,
    )
    git("init", "--quiet")
    names, commits = [f"runs/{letter}" for letter in "hdafcgbe"], []
    for night, name in enumerate(names):
        lab.write(
            "figures",
            json.dumps({"size_bytes": 4096 if night < 4 else 5000, "score": 70 if night < 5 else 90}) + "\n",
        )
        git("add", "figures")
        git("commit", "--quiet", "--allow-empty", "-m", name)
        commits.append(git("rev-parse", "HEAD"))
        lab.run("--dir", name)
    changes = lab.json("history", *sorted(names))["changes"]
    assert [(c["metric"], c["source"], c["commit"][:10], c["after"], c["verdict"]) for c in changes] == [
        ("score", names[5], commits[5][:10], 90, "improved"),
        ("size_bytes", names[4], commits[4][:10], 5000, "regressed"),
    ]


def test_a_runs_parameters_are_settings_whatever_their_names(lab):
    lab.spec(command="true", matrix={"sha": [1, 256], "date": ["2026-01-01", "2026-01-02"]})
    for name in "ab":
        lab.run("--dir", name)
    found = lab.json("history", "a", "b")
    assert [[(p["n"], p["commit"]) for p in s["points"]] for s in found["series"]] == [[(1, None)] * 2] * 4


@pytest.mark.slow
def test_the_page_draws_what_the_command_says(lab, viewer):
    lines = [
        f"{day(night)},{commit(night)},{name.replace('steady', HOSTILE)},{'OOM' if night == 3 else values[night]}"
        for night in range(30)
        for name, values in SERIES.items()
    ]
    lab.write("all.csv", "\n".join(["date,commit,name,time_s", *lines, ""]))
    found = lab.json("history", "all.csv", "--threshold", "30%")
    viewer.report("all.csv", "--threshold", "30%")
    summary = lab.onward("history", "all.csv", "--threshold", "30%").stdout.splitlines()[-1]
    assert summary in viewer.card("Over time").inner_text()
    viewer.go("History")
    assert [
        (row["series"], row["since"], row["commit"], row["change"]) for row in viewer.rows("Changes of level")
    ] == [
        (f"time_s, name={c['key']['name']}", c["run"], c["commit"][:10], f"{c['change']:+.1%}")
        for c in found["unconfirmed"] + found["changes"]
    ]
    chart = viewer.chart("History of time_s, name=undone")
    firsts, levels, values, failed = chart["datasets"]
    assert [point["x"] for point in firsts] == [10, 20]
    assert [rule["label"].split()[1] for rule in chart["rules"]] == [commit(20)[:10], commit(10)[:10]]
    assert {point["y"] for point in levels} == {point["level"] for point in found["series"][2]["points"]}
    assert [(point["x"], point["y"]) for point in values] == [
        p for p in enumerate(SERIES["undone"]) if p[0] != 3
    ]
    assert [point["x"] for point in failed] == [3]

    viewer.page.get_by_role("link", name="time_s, name=young").click()
    viewer.page.get_by_role("img", name="History of time_s, name=undone").wait_for(state="detached")
    assert viewer.column("lasted", "Changes of level") == ["2 runs"]
    viewer.tour()
