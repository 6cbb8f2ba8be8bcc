"""Today's binary on the run folders that tests/old-runs/make.py wrote with earlier ones."""

import json
import os
import shutil
import subprocess

import pytest
from lab import ROOT, cannot_run
from sums import check_sums

OLD_RUNS = ROOT / "tests" / "old-runs"
SPECS = sorted(path.with_suffix("").with_suffix(".yaml") for path in OLD_RUNS.glob("*/*.printed.jsonl"))
FINISHED = {"ok", "failed", "stopped", "skipped", "cancelled"}
# A run that was left by a crash on another host would be taken over only after a minute.
ON_ITS_HOST = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname example && exec "$@"', "-"]
KINDS_OF_08794A9 = """
    spec run_started run_ended worker_added worker_arrived worker_leaving worker_gone assigned started warmed
    saved discarded extended suggested marked halted scored ranked exploited released ended skipped cancelled
    reopened kept
"""


def open_copy(lab, spec):
    shutil.copytree(spec.parent, lab.folder, dirs_exist_ok=True)
    lab.run_folder = lab.folder / spec.stem
    # Git keeps no times, and files written since this boot would mean a living host of the same name.
    for path in lab.run_folder.rglob("*"):
        os.utime(path, (1e9, 1e9))
    return spec.stem


@pytest.fixture(params=SPECS, ids=lambda spec: f"{spec.parent.name}-{spec.stem}")
def run(lab, request):
    """The name of a copy of an old run, in the lab's folder."""
    if subprocess.run([*ON_ITS_HOST, "true"]).returncode != 0:
        cannot_run("this user may not make a namespace with another host name")
    lab.prefix = ON_ITS_HOST
    return open_copy(lab, request.param)


def without_additions(new, old):
    """Leaves out of `new` the fields that `old` does not have, since a release may add fields."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


def test_the_runs_of_08794a9_hold_every_kind_of_record():
    segments = (OLD_RUNS / "08794a9").glob("*/journal/*.jsonl")
    kinds = {json.loads(line)["type"] for segment in segments for line in segment.read_text().splitlines()}
    assert kinds - {"header"} == set(KINDS_OF_08794A9.split())
    assert len(kinds) == 1 + 25


def test_an_old_run_is_sound_and_reads_as_it_did(lab, run):
    before = lab.snapshot(run)
    lab.onward("verify", run)
    for line in lab.read(f"{run}.printed.jsonl").splitlines():
        printed = json.loads(line.replace("/srv/example/work", str(lab.folder)))
        old, new = printed["json"], lab.json(*printed["command"])
        # A lost attempt lasts until the time of its files, which a checkout does not keep.
        if printed["command"][0] == "show":
            # This field is a shell command, which quotes the folder.
            old.pop("command")
            for attempt in old["history"]:
                if attempt["status"] == "lost":
                    attempt.pop("lost_s")
        elif printed["command"][0] == "status":
            for name in ("goodput", "trial_time_s"):
                old.pop(name)
            for start in old["starts"]:
                start["directory"] = "/srv/example/work"
        assert without_additions(new, old) == old, printed["command"]
    lab.onward("report", run, "--out", "report.html")
    assert 'data-first-rank="0"' in lab.read("report.html")
    assert lab.snapshot(run) == before


def resume_and_check(lab, run, *flags):
    spec = json.loads(lab.read(f"{run}.yaml"))
    before = lab.json("results", run)
    finished = [row for row in before if row["status"] in FINISHED]
    saved_at = {
        row["trial"]: max(
            (saved["step"] for saved in lab.json("show", run, row["trial"])["checkpoints"]), default=0
        )
        for row in before
        if row not in finished
    }
    assert saved_at
    assert any(saved_at.values()) == ("steps" in spec)

    has_failure = any(row["status"] == "failed" for row in before)
    lab.onward("run", f"{run}.yaml", "--dir", run, *flags, code=int(has_failure))
    lab.onward("verify", run)
    after = lab.json("results", run)
    assert {row["status"] for row in after} <= FINISHED
    assert len(after) == spec.get("search", {}).get("trials", len(before))
    assert [row for row in finished if row not in after] == []

    launches = [launch.split() for launch in lab.launches()]
    assert {trial for trial, _ in launches}.isdisjoint(row["trial"] for row in finished)
    for trial, start_step in launches:
        # A member of a population may go back to a donor's checkpoint, but never to the start.
        assert int(start_step) > 0 if "pbt" in spec else int(start_step) == saved_at.get(trial, 0)
    check_sums(lab, run, spec.get("steps", 1))


def test_an_old_run_resumes_from_its_checkpoints_and_reruns_nothing(lab, run):
    resume_and_check(lab, run, "--backend", "local")


@pytest.mark.slow
def test_an_old_run_resumes_on_slurm(lab, slurm):
    run = open_copy(lab, OLD_RUNS / "08794a9" / "slurm.yaml")
    resume_and_check(lab, run)
    assert len(lab.journal("worker_arrived")) == 2
