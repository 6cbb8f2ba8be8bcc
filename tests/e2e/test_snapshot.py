"""`snapshot: true`, and the diff that every run saves of a dirty tree."""

import shutil
import subprocess

import pytest
from lab import wait_for

MIB = 1 << 20


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@b"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture(autouse=True)
def repository(lab):
    git(lab.folder, "init")
    lab.write("train.sh", "#!/bin/sh\necho old", executable=True)
    lab.write(".gitignore", "data/\nruns/\ngo\n")
    git(lab.folder, "add", ".")
    git(lab.folder, "commit", "-m", "first")


def edit(lab):
    lab.write("train.sh", "#!/bin/sh\necho new", executable=True)


def outputs(lab):
    return [text.strip() for text in lab.outputs()]


def test_an_edit_reaches_neither_the_running_sweep_nor_its_resume(lab):
    lab.env["GATE"] = str(lab.folder / "go")
    command = 'until [ -e "$GATE" ]; do sleep 0.02; done; ./train.sh'
    lab.spec(command=command, matrix={"x": [1, 2, 3, 4]}, snapshot=True, identity={"files": ["train.sh"]})
    coordinator = lab.start("--limit", "2")
    wait_for(lambda: lab.journal("assigned"))
    edit(lab)
    git(lab.folder, "commit", "-am", "second")
    lab.open_gate()
    coordinator.wait()
    assert "warning" not in lab.read("background.log")
    (lab.folder / "background.log").unlink()
    warning = lab.run("--limit", "1", "--quiet", code=None).stderr
    assert "lacks your changes to train.sh. To move to the new code, add --update-snapshot" in warning
    assert lab.plan()["add"] == 1
    lab.run()
    assert outputs(lab) == ["old"] * 4
    assert len({lab.show(index)["history"][0]["git_commit"] for index in range(4)}) == 1
    lab.run("--update-snapshot")
    assert outputs(lab) == ["new"] * 4


def test_results_of_two_snapshots_are_told_apart(lab):
    lab.spec(command="./train.sh", repeat=2, snapshot=True)
    lab.write("helper", "1")
    lab.run("--limit", "1", code=None)
    lab.write("helper", "2")
    assert "(snapshot 1)" in lab.run("--update-snapshot").stderr
    assert "different commits" in lab.onward("summary", "spec.yaml").stderr
    restored = [lab.show(index)["history"][0]["restore_code"] + " && cat helper" for index in (0, 1)]
    assert [subprocess.check_output(["bash", "-c", command]) for command in restored] == [b"1", b"2"]


def test_data_is_reachable_and_not_copied(lab, tmp_path):
    lab.write("data/small", "ignored ")
    lab.write("large", b"large " + bytes(11 * MIB))
    lab.write("env/pyvenv.cfg", "venv ")
    lab.write("runs/earlier/model", "earlier ")
    lab.write("vendor/new", "nested ")
    git(lab.folder / "vendor", "init")
    (tmp_path / "outside").write_text("outside ")
    (lab.folder / "out").symlink_to("../outside")
    (lab.folder / "alias").symlink_to(lab.folder / "vendor" / "new")
    command = "cd ..; head -qc 8 data/* env/* runs/earlier/model out alias; head -c 5 large"
    lab.write("sub/spec.yaml", f"command: {command}\nsnapshot: true\nrepeat: 2")
    flags = ["run", "sub/spec.yaml", "--dir", "runs/spec", "--limit", "1"]
    lab.onward(*flags, code=None)
    lab.write("vendor/new", "changed")
    lab.onward(*flags)
    logs = [lab.onward("logs", "runs/spec", row["trial"]).stdout for row in lab.json("results", "runs/spec")]
    assert [text.strip() for text in logs] == ["ignored venv earlier outside nested large"] * 2
    copy = lab.run_folder / "snapshots" / "1"
    assert all((copy / name).is_symlink() for name in ("data", "large", "env"))
    assert not (copy / "runs" / "spec").exists()


def test_plan_writes_nothing_and_a_moved_run_finds_its_snapshot(lab):
    lab.spec(command="./train.sh", repeat=2, snapshot=True)
    lab.plan()
    assert not lab.run_folder.exists()
    lab.run("--limit", "1", code=None)
    edit(lab)
    lab.run_folder.rename(lab.folder / "runs" / "moved")
    lab.run("--dir", "runs/moved")
    (lab.folder / "runs" / "moved").rename(lab.run_folder)
    assert outputs(lab) == ["old", "old"]


def test_a_snapshot_that_cannot_be_had_is_refused(lab):
    lab.spec(command="./train.sh")
    assert "needs 'snapshot: true'" in lab.refusal("--update-snapshot")
    lab.spec(command="./train.sh", snapshot=True)
    for number in range(110):
        with lab.write(f"images/{number}", "").open("wb") as file:
            file.truncate(10 * MIB)
    assert "Most of it is in images" in lab.refusal()
    shutil.rmtree(lab.folder / "images")
    lab.run()
    shutil.rmtree(lab.run_folder / "snapshots")
    assert "is gone" in lab.run(code=2).stderr
    shutil.rmtree(lab.folder / ".git")
    assert "is in no repository" in lab.run("--update-snapshot", code=2).stderr


def test_show_says_how_to_get_back_the_code_of_a_dirty_tree(lab):
    git(lab.folder, "config", "diff.noprefix", "true")
    lab.write("train.sh", b"#!/bin/sh\necho dirty\nexit\n\0\xff", executable=True)
    content = (lab.folder / "train.sh").read_bytes()
    lab.spec(command="./train.sh")
    lab.run()
    edit(lab)
    git(lab.folder, "commit", "-am", "second")
    command = lab.show()["history"][0]["restore_code"]
    assert command in lab.onward("show", "spec.yaml", lab.trial()).stdout
    assert subprocess.check_output(["bash", "-c", f"{{ {command}; }} >&2 && cat train.sh"]) == content


def test_an_edit_of_a_tree_that_is_dirty_already_gets_its_own_diff(lab):
    edit(lab)
    lab.spec(command="echo 'echo {{x}}' >> train.sh; sleep 1.2", matrix={"x": [1, 2]})
    lab.run()
    assert len({lab.show(index)["history"][0]["restore_code"] for index in (0, 1)}) == 2


def test_show_says_so_if_the_diff_was_too_large_to_save(lab):
    lab.write("train.sh", "#!/bin/sh\n" + "# a line\n" * 200_000, executable=True)
    lab.spec(command="true")
    lab.run()
    assert lab.show()["history"][0]["restore_code"] is None
    assert "changes that were not saved" in lab.onward("show", "spec.yaml", lab.trial()).stdout
