"""`revisions`, `build` and `identity.git`."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from lab import kill, wait_for

IGNORED = "spec.yaml\nlaunches\nbuilds\ngo\n*.log\nprogram\n"
BUILD = 'cat version >> {{spec_dir}}/builds; grep -v broken version > program || { echo "a.c:1: error: no"; exit 2; }'
BY_REVISION = ["--by", "revision", "--baseline"]
RUN = "cat program | tee -a {{spec_dir}}/launches"


@pytest.fixture(autouse=True)
def commits(lab):
    lab.git("init")
    first = lab.commit(**{"version": "one\n", ".gitignore": IGNORED})
    lab.git("tag", "v1")
    lab.git("checkout", "-b", "work")
    return first, lab.commit(version="two\n")


def builds(lab):
    return lab.read("builds").split()


def outputs(lab):
    return [text.strip() for text in lab.outputs()]


def repository(lab):
    """All of the user's files, with those of git."""
    ours = ("runs", "builds", "launches")
    return {
        path: text
        for path, text in lab.snapshot().items()
        if path.relative_to(lab.folder).parts[0] not in ours
    }


def test_each_revision_is_built_once_elsewhere_and_their_repeats_take_turns(lab, commits):
    lab.spec(command=RUN, build=BUILD, revisions=["main", "HEAD"], repeat=2, matrix={"x": [1, 2]})
    before = repository(lab)
    assert "--by revision --baseline main" in lab.run().stderr
    assert lab.launches() == ["one", "two"] * 4
    assert [lab.history("git_commit", index=index) for index in (0, 2)] == [[(commit,)] for commit in commits]
    assert "warning" not in lab.run("--set", "repeat=3").stderr
    assert builds(lab) == ["one", "two"] and len(lab.launches()) == 12
    assert repository(lab) == before and lab.git("status", "--porcelain") == ""
    by_hand = subprocess.run(
        ["bash", "-c", lab.show()["command"]], capture_output=True, text=True, check=True
    )
    assert by_hand.stdout == "one\n"


def test_a_revision_that_moves_or_is_built_differently_runs_again(lab):
    lab.spec(command=RUN, build=BUILD, revisions=["main", "HEAD"])
    lab.run()
    lab.commit(version="three\n")
    assert "the revision 'HEAD' has other code" in lab.run().stderr
    assert outputs(lab) == ["one", "three"] and builds(lab) == ["one", "two", "three"]
    lab.spec(command=RUN, build="tr a-z A-Z < version > program", revisions=["main", "HEAD"])
    lab.run()
    assert outputs(lab) == ["ONE", "THREE"]


def test_the_working_tree_is_taken_as_it_is(lab):
    lab.commit(gone="x", kept="y")
    (lab.folder / "gone").unlink()
    lab.write("version", "edited\n")
    lab.write("new/a file", "new")
    lab.write("program", "stale")
    lab.spec(command="echo * $(cat version new/*)", revisions=["."])
    lab.run()
    assert outputs(lab) == ["kept new version edited new"] and lab.history("git_dirty") == [(True,)]
    lab.write("nohup.out", "a log")
    assert lab.plan()["add"] == 0
    lab.write("new/a file", "newer")
    assert lab.plan()["add"] == 1


def test_a_failed_build_fails_only_its_revision(lab):
    lab.commit(version="broken\n")
    lab.spec(command=RUN, build=BUILD, revisions=["HEAD", "main"], repeat=12, retries=2)
    assert "does not build" in lab.run(code=1).stderr
    assert lab.statuses() == ["failed"] * 12 + ["ok"] * 12 and lab.launches() == ["one"] * 12
    assert lab.history("evidence") == [("build: a.c:1: error: no",)]
    lab.run(code=1)
    assert builds(lab) == ["broken", "one"]
    lab.run("--retry", "failed", code=1)
    assert builds(lab) == ["broken", "one", "broken"]


def test_a_build_that_is_cut_short_starts_from_a_fresh_checkout(lab):
    build = "test ! -e half && touch half && echo >> {{spec_dir}}/launches; "
    build += "until [ -e {{spec_dir}}/go ]; do sleep 0.02; done; echo half >> half"
    lab.spec(command="cat half", build=build, revisions=["main"])
    kill(lab.start(launched=1))
    wait_for(lambda: lab.processes() == [])
    coordinator = lab.start(launched=2)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    lab.open_gate()
    lab.run()
    assert outputs(lab) == ["half"] and len(lab.launches()) == 3


def test_git_in_a_checkout_sees_that_revision_and_its_submodules(lab, commits):
    lab.git("init", str(lab.folder.parent / "library"))
    for version in ("old", "new"):
        lab.write("../library/lib", version)
        lab.git("add", ".", folder="../library")
        lab.git("commit", "-m", version, folder="../library")
    lab.git("-c", "protocol.file.allow=always", "submodule", "add", "../library", "third party/library")
    lab.git("checkout", "HEAD~", folder="third party/library")
    lab.commit()
    lab.git("checkout", "main", folder="third party/library")
    lab.commit()
    lab.write("third party/library/lib", "edited")
    command = "cat third*/library/lib; git describe --tags --abbrev=0; git status --porcelain"
    lab.spec(command=command, revisions=["HEAD~", "HEAD", "."])
    lab.run()
    assert outputs(lab) == ["oldv1", "newv1", 'editedv1\n M "third party/library"']


def test_a_spec_in_a_folder_of_a_shallow_clone_with_scenarios_and_included_cells(lab):
    lab.commit(**{"bench/name": "bench"})
    lab.git("clone", "--depth=1", "--no-single-branch", f"file://{lab.folder}", str(lab.folder.parent / "ci"))
    lab.folder = lab.folder.parent / "ci" / "bench"
    scenarios = {"a": {"include": [{"x": 1}, {"x": 2, "revision": "HEAD"}]}, "b": {"matrix": {"x": [3]}}}
    lab.spec(
        command="echo $(cat ../version) {{args}}", revisions=["origin/main", "HEAD"], scenarios=scenarios
    )
    lab.run()
    assert outputs(lab) == ["one --x=1", "two --x=1", "two --x=2", "one --x=3", "two --x=3"]
    assert "The clone is shallow" in lab.refusal("--set", "revisions=[HEAD~]")


@pytest.mark.parametrize("install", ["in place", "as links", "from the main worktree", "as a copy"])
def test_an_installed_package_comes_from_the_revision_or_gets_a_warning(lab, install):
    old = lab.commit(**{"src/package/__init__.py": "NAME = 'old'"})
    lab.commit(**{"src/package/__init__.py": "NAME = 'new'"})
    site = (
        lab.folder / "src"
        if install in ("in place", "from the main worktree")
        else lab.folder.parent / "site"
    )
    if install == "as a copy":
        shutil.copytree(lab.folder / "src", site)
    elif install == "as links":
        (site / "package").mkdir(parents=True)
        (site / "package/__init__.py").symlink_to(lab.folder / "src/package/__init__.py")
    elif install == "from the main worktree":
        lab.git("worktree", "add", "../other")
        lab.folder = lab.folder.parent / "other"
    lab.env["PYTHONPATH"] += os.pathsep + str(site)
    lab.spec(command=[sys.executable, "-c", "import package; print(package.NAME)"], revisions=[old, "HEAD"])
    assert ("not from its own copy" in lab.run().stderr) == (install == "as a copy")
    assert outputs(lab) == ["new" if install == "as a copy" else "old", "new"]


def test_a_pytest_suite_is_judged_by_its_benchmarks_and_may_gain_a_test(lab):
    suite = "import time\ndef test_it(benchmark):\n    benchmark.pedantic(time.sleep, [{}], rounds=2); time.sleep({})\n"
    lab.commit(**{"test_it.py": suite.format(0, 0.3)})
    lab.commit(**{"test_it.py": suite.format(0.1, 0) + "def test_new(): ..."})
    lab.write("python", f'#!/bin/sh\nexec {sys.executable} "$@"', executable=True)
    lab.spec(pytest=["test_it.py"], python="./python", revisions=["HEAD~", "HEAD"])
    lab.env["PYTEST_XDIST_WORKER"] = "gw0"  # This would turn the benchmarks off.
    lab.run()
    found = json.loads(
        lab.onward("compare", "spec.yaml", *BY_REVISION, "HEAD~", "--format", "json", code=1).stdout
    )
    assert [(row["metric"], row["verdict"]) for row in found] == [
        ("time_s", "regressed"),
        ("time_s", "added"),
    ]


def test_compare_names_the_commits_and_says_when_they_have_moved_or_not_run(lab, commits):
    def compare(source, code):
        return lab.onward("compare", source, *BY_REVISION, "main", "--strict", code=code).stderr

    lab.spec(
        command="echo 1",
        metrics={"t": {"regex": "1", "goal": "min"}},
        revisions=["main", "HEAD"],
        matrix={"x": [1, 2, 3]},
    )
    lab.run("--limit", "2")
    assert "yet to run 4 of its 6 trials" in compare("spec.yaml", 1)
    lab.run()
    assert f"'main' is {commits[0][:10]}" in compare("spec.yaml", 0)
    lab.commit()
    assert "HEAD has moved" in compare("spec.yaml", 1) and "moved" not in compare("runs/spec", 0)


def test_compare_warns_when_one_revision_was_measured_later(lab):
    lab.spec(command="cat version", revisions=["main", "HEAD"], repeat=3)
    compare = ["compare", "spec.yaml", *BY_REVISION, "main", "--threshold", "10000%"]
    warned = []
    for version, flags in [("three", []), ("four", []), ("five", ["--redo", "true"])]:
        lab.commit(version=version)
        lab.run(*flags)
        warned.append("did not take turns" in lab.onward(*compare).stderr)
    assert warned == [False, True, False]


def test_a_redo_after_a_new_commit_lets_the_revisions_take_turns_in_every_round(lab):
    # Its figure never gets precise.
    command = """cat version >> {{spec_dir}}/launches; echo '{"t": 1{{repeat}}}' >> "$ONWARD_METRICS\""""
    repeat = {"min": 2, "max": 5, "precision": "0.1%"}
    lab.spec(command=command, revisions=["main", "HEAD"], repeat=repeat, metrics={"t": {"goal": "min"}})
    lab.run()
    lab.commit(version="three\n")
    messages = lab.run("--redo", "true").stderr
    assert "outdates 5 finished trials" in messages and "no longer has" not in messages
    assert lab.launches() == ["one", "two"] * 5 + ["one", "three"] * 5
    assert "take turns" not in lab.onward("compare", "spec.yaml", *BY_REVISION, "main").stderr


def test_a_shard_has_all_revisions_of_its_cells(lab):
    lab.spec(command="true", revisions=["main", "HEAD"], ranges={"x": {"from": 1, "to": 12}})
    cells = Counter(trial["params"]["x"] for trial in lab.plan("--shard", "0/2")["trials"])
    assert set(cells.values()) == {2} and len(cells) < 12


def test_git_hooks_links_and_hidden_edits_do_not_lead_back_to_the_users_files(lab):
    (lab.folder / "link").symlink_to(lab.folder / "version")
    lab.commit()
    lab.git("update-index", "--skip-worktree", "version")
    lab.write("version", "hidden")
    lab.env.update(GIT_DIR=str(lab.folder / ".git"), GIT_INDEX_FILE=str(lab.folder / ".git/index"))
    lab.spec(command="cat link; git add link", build="git rm --cached --quiet link", revisions=["HEAD", "."])
    before = repository(lab)
    lab.run()
    assert outputs(lab) == ["two", "hidden"] and repository(lab) == before


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": "PYTHONPATH=. python bench.py"}, "not from the checkout"),
        ({"build": "make", "env": {"CFLAGS": "{{x}}"}, "matrix": {"x": [1, 2]}}, "does not get CFLAGS"),
        ({"revisions": ["HEAD", "work", "v1", "main"]}, "has the newest first"),
        ({}, "HEAD lacks your uncommitted changes"),
    ],
)
def test_what_would_measure_other_code_than_is_meant_is_remarked_on(lab, keys, message):
    lab.write("version", "edited")
    lab.spec(**{"command": "true", "revisions": ["main", "HEAD"]} | keys)
    assert message in lab.onward("plan", "spec.yaml").stderr


def test_two_names_of_one_commit_share_a_build_and_get_a_warning(lab):
    lab.spec(command=RUN, build=BUILD, revisions=["work", "HEAD", "."])
    assert "the revisions 'work' and '.' are the same code" in lab.run().stderr
    assert builds(lab) == ["two"]


def test_with_no_revisions_the_build_runs_in_place(lab):
    lab.spec(command=RUN, build=BUILD)
    lab.run()
    assert lab.read("program") == "two\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"revisions": ["mian"]}, "git knows no commit 'mian'"),
        ({"revisions": ["--all"]}, "git knows no commit '--all'"),
        ({"revisions": ["main..HEAD"]}, "git knows no commit"),
        ({"revisions": ["main", "main"]}, "has main twice"),
        ({"revisions": []}, "is empty"),
        ({"revisions": ["main"], "matrix": {"revision": [1]}}, "has one already"),
        ({"revisions": ["main"], "include": [{"revision": "HEAD"}]}, "'HEAD' is not under 'revisions'"),
        ({"revisions": ["main"], "snapshot": True}, "rules out 'snapshot'"),
        ({"revisions": ["main"], "build": "make {{x}}", "matrix": {"x": [1]}}, "only constants"),
        ({"revisions": ["main"], "build": "pip install -e ."}, "into the same Python"),
        ({"scenarios": {"a": {"revisions": ["main"]}}}, "applies to the whole run"),
    ],
)
def test_revisions_that_cannot_work_are_refused(lab, keys, message):
    lab.spec(command="true", **keys)
    assert message in lab.refusal()


def test_with_identity_git_another_commit_or_diff_is_other_work(lab):
    lab.commit(**{".gitignore": ""})
    lab.spec(command="cat version; touch output", identity={"git": True})
    lab.commit()
    lab.run()
    lab.spec(command="cat version; touch output", identity={"git": True}, retries=1)
    assert lab.plan()["add"] == 0
    lab.write("version", "edited\n")
    assert "the uncommitted changes are different" in lab.run().stderr
    assert outputs(lab) == ["edited"]
    lab.git("checkout", "version")
    assert "warning" not in lab.run().stderr and outputs(lab) == ["two"]
    lab.git("commit", "--allow-empty", "-m", "empty")
    assert "the commit changed from" in lab.plan()["reasons"][0]


def test_with_identity_git_a_change_during_the_run_starts_nothing_more(lab):
    command = "echo >> launches; until [ -e go ]; do sleep 0.02; done"
    lab.spec(command=command, identity={"git": True}, repeat=2)
    coordinator = lab.start(launched=1)
    lab.commit(version="three\n")
    wait_for(lambda: "It is in identity.git" in lab.read("background.log"))
    lab.open_gate()
    assert coordinator.wait() == 3 and len(lab.launches()) == 1


def test_with_identity_git_a_snapshot_keeps_its_commit(lab):
    lab.spec(command="cat version", identity={"git": True}, snapshot=True)
    lab.run()
    lab.commit(version="three\n")
    assert lab.plan()["add"] == 0
    lab.run("--update-snapshot")
    assert outputs(lab) == ["three"] and lab.plan()["add"] == 0


def test_history_finds_the_revision_at_which_the_level_changed(lab):
    commits = [lab.commit(version=f"{100 if number < 8 else 150}\n") for number in range(16)]
    lab.spec(command="cat version", metrics={"t": {"regex": r"\d+", "goal": "min"}}, revisions=commits)
    lab.run()
    (change,) = lab.json("history", "spec.yaml", "--metric", "t")["changes"]
    assert commits[8].startswith(change["commit"]) and change["verdict"] == "regressed"
