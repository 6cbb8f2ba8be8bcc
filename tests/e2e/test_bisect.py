"""`onward bisect`, and the manual's ways to compare commits."""

import re
import subprocess

import pytest
import yaml
from lab import kill, strict_json, wait_for
from manual import block

# Its "time" is the file `cost` with noise that follows from the seed and the commit, and a slow phase of the machine.
BENCH = """
read -r cost < cost; read -r number < number
echo $number >> "$LAB/launches"
while [ -e "$LAB/hold-$number" ]; do sleep 0.02; done
[ "$cost" != crash ] || exit 3
noise=$(echo $number $ONWARD_SEED | cksum | cut -d" " -f1)
echo "{\\"time_s\\": $((cost * (100 + noise % 9) * (ONWARD_SEED % 4 + 1)))}" >> "$ONWARD_METRICS"
"""
SPEC = {
    "build": 'cat number >> "$LAB/builds"; ! grep -q broken cost',
    "command": "bash bench.sh",
    "metrics": {"time_s": {"goal": "min"}},
}


@pytest.fixture(autouse=True)
def repository(lab):
    lab.git("init")
    lab.env["LAB"] = str(lab.folder)
    lab.write(".gitignore", "spec.yaml\nlaunches\nbuilds\nhold-*\n*.log")
    lab.write("bench.sh", BENCH)
    lab.spec(**SPEC)


def history(lab, costs):
    return [lab.commit(f"change {n}", cost=f"{cost}\n", number=f"{n}\n") for n, cost in enumerate(costs)]


def bisect(lab, good, *flags, code=0):
    result = lab.onward("bisect", "spec.yaml", "--good", good, "--format", "json", *flags, code=code)
    return result.stderr if code == 2 else strict_json(result.stdout)


def test_the_first_bad_commit_is_found_through_a_kill_with_the_users_files_untouched(lab):
    commits = history(lab, [100] * 11 + [110] * 22)
    lab.spec(**SPEC, params={"order": "row", "repeat": 7})  # `bisect` sets keys of these names.
    lab.write("cost", "the user is editing")
    before = lab.snapshot(".git")
    lab.write("hold-8", "")
    killed = lab.start(command=("bisect", "spec.yaml", "--good", commits[0]))
    wait_for(lambda: "8" in lab.launches())
    kill(killed)
    (lab.folder / "hold-8").unlink()

    found = bisect(lab, commits[0])
    assert (found["commit"], found["subject"], found["parent"]) == (commits[11], "change 11", commits[10])
    assert found["change"] == pytest.approx(0.1, abs=0.05) and found["p_value"] <= 0.002
    assert lab.json("results", found["run"])[0]["params"]["order"] == "row"
    assert [step["verdict"] for step in found["steps"]][:2] == ["bad", "good"] and len(found["steps"]) == 5
    builds = lab.read("builds").split()
    assert len(builds) == len(set(builds)) == 7
    assert lab.snapshot(".git") == before and lab.git("status", "--porcelain") == "M cost"

    launches = lab.launches()
    text = lab.onward("bisect", "spec.yaml", "--good", commits[0], "--quiet")
    assert f"The first bad commit is:\n  {commits[11]}  change 11" in text.stdout
    assert re.search(r"From the good commit to the bad, .*, over the \d+ rounds that ran both", text.stdout)
    assert text.stderr.startswith("warning: nothing was measured")
    assert lab.launches() == launches


def test_commits_that_do_not_build_or_run_are_passed_over(lab):
    commits = history(lab, [100, 100, 150, 150, "broken", "crash", "broken", "broken", 150, 150, 150])
    found = bisect(lab, commits[0])
    assert found["commit"] == commits[2]
    assert {step["evidence"] for step in found["steps"] if step["verdict"] == "skipped"} >= {
        "failed: exit code 3"
    }


def test_a_commit_that_does_not_build_can_hide_the_answer(lab):
    commits = history(lab, [100, 100, "broken", 150, 150])
    found = bisect(lab, commits[0], code=1)
    assert (found["commit"], found["candidates"]) == (None, commits[2:4])


def test_many_small_losses_are_not_blamed_on_one_commit(lab):
    lab.spec(**SPEC | {"command": 'echo "{\\"time_s\\": $(cat cost)}" >> "$ONWARD_METRICS"'})
    commits = history(lab, range(100, 112))
    assert bisect(lab, commits[0], code=1)["commit"] is None


def test_a_commit_in_a_merged_branch_is_found_for_a_metric_that_should_rise(lab):
    (first,) = history(lab, [150])
    lab.git("checkout", "-b", "side")
    lab.commit(other="1")
    culprit = lab.commit(cost="100\n")
    lab.commit(other="2")
    lab.git("checkout", "main")
    lab.commit(readme="1")
    lab.git("merge", "side", "-m", "merge")
    merge = lab.git("rev-parse", "HEAD")
    lab.commit(readme="2")
    assert bisect(lab, first, "--metric", "time_s:max")["commit"] == culprit
    assert bisect(lab, first, "--metric", "time_s:max", "--first-parent")["commit"] == merge


def test_only_the_cell_that_got_worse_is_followed(lab):
    command = 'echo {{size}} >> "$LAB/sizes"; echo "{\\"time_s\\": $(( {{size}} == 2 ? $(cat cost) : 5 ))}" >> "$ONWARD_METRICS"'
    lab.spec(**SPEC | {"command": command, "matrix": {"size": [1, 2, 3]}, "setup": "echo >> set-ups"})
    commits = history(lab, [100, 100, 100, 120])
    found = bisect(lab, commits[0])
    assert (found["commit"], found["key"]) == (commits[3], {"size": 2})
    assert lab.read("sizes").split().count("1") == 6 and lab.read("set-ups") == "\n"


@pytest.mark.parametrize(
    ("costs", "flags", "message"),
    [
        ([100, 100, 100], [], "nothing to bisect: time_s is not worse by 5%"),
        ([150, 100, 100], [], "nothing to bisect"),
        ([100, 100, 101], ["--max-repeats", "3", "--threshold", "0.1%"], "raise --max-repeats"),
        (["broken", 100, 150], [], "the good commit"),
        ([100, 100, 150], ["--metric", "tiem_s:min"], "Did you mean 'time_s'?"),
        ([100, 100, 150], ["--bad", "HEAD~2"], "the same commit"),
        ([100, 100, 150], ["--bad", "nowhere"], "git knows no commit 'nowhere'"),
    ],
)
def test_there_may_be_nothing_to_bisect(lab, costs, flags, message):
    assert message in bisect(lab, history(lab, costs)[0], *flags, code=2)


def test_the_good_commit_must_come_first(lab):
    commits = history(lab, [100, 150])
    assert "no ancestor" in bisect(lab, commits[1], "--bad", commits[0], code=2)


def type_in(lab, text, folder="."):
    return subprocess.run(
        ["bash", "-e", "-c", text], cwd=lab.folder / folder, env=lab.env, capture_output=True, text=True
    )


def test_the_manuals_commands_work_on_a_compiled_benchmark(lab):
    program = '#include <stdio.h>\nint main(void) {{ printf("{{\\"time_s\\": %d}}", {}); }}'
    lab.write(
        "bench.yaml",
        block("yaml", "revisions: Revisions, repeats and bisection") + "collect: {stream: stdout}\n",
    )
    lab.write("bench.yaml", lab.read("bench.yaml") + "metrics: {time_s: {goal: min}}\n")
    lab.commit(Makefile="bench: bench.c", **{"bench.c": program.format(100)})
    lab.git("tag", "v1.0")
    lab.git("checkout", "-b", "change")
    culprit = lab.commit(**{"bench.c": program.format(110)})
    lab.commit()
    verdict = type_in(lab, block("sh", "revisions: Revisions, repeats and bisection"))
    assert verdict.returncode == 1 and verdict.stdout.count("regressed") >= 2, verdict.stderr
    assert culprit in type_in(lab, block("sh", "revisions: `bisect`").replace("wall_s", "time_s")).stdout


@pytest.mark.parametrize(
    ("base", "change", "code", "verdict"),
    [
        (100, 100, 0, "same"),
        (100, 130, 1, "regressed"),
        (100, "broken", 1, "broken"),
        ("broken", 130, 1, "fixed"),
    ],
)
def test_the_recipe_posts_the_verdict_for_a_pull_request(lab, base, change, code, verdict):
    lab.write("bench.yaml", yaml.dump(SPEC | {"repeat": 8}))
    history(lab, [base])
    lab.git("checkout", "-b", "change")
    lab.commit(cost=f"{change}\n", number="1\n")
    lab.git("checkout", "--detach", "main")
    lab.git("merge", "--no-ff", "change", "-m", "as merged")
    checkout, step = yaml.safe_load(block("yaml", "recipes: A regression gate in CI"))["jobs"]["benchmark"][
        "steps"
    ]
    lab.git("clone", f"--depth={checkout['with']['fetch-depth']}", f"file://{lab.folder}", "runner")
    lab.write("bin/gh", '#!/bin/sh\necho "$1 $2 $3" | cat - "$5" > "$LAB/comment"', executable=True)
    lab.env.update(PATH=f"{lab.folder}/bin:{lab.env['PATH']}", NUMBER="7", GITHUB_STEP_SUMMARY="summary")

    result = type_in(lab, step["run"], "runner")
    assert result.returncode == code, result.stderr
    assert lab.read("comment") == "pr comment 7\n" + lab.read("runner/summary")
    assert f"1 {verdict}" in lab.read("comment")
