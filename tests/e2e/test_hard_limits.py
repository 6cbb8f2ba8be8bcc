"""A full disk, resource limits, a lost working folder, and the errors of a network file system."""

import os
import resource
import shutil
import subprocess

import pytest
from lab import GATED, SIGN, cannot_run, wait_for

# What NFS does after a lost reply, in a listing that breaks off, and to a file that another host has replaced.
NFS_FAULTS = """
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int link(const char* from, const char* to) {
  int (*real)(const char*, const char*) = dlsym(RTLD_NEXT, "link");
  if (getenv("LOSE_REPLY")) real(from, to);
  return real(from, to);
}

struct dirent* readdir(DIR* folder) {
  struct dirent* (*real)(DIR*) = dlsym(RTLD_NEXT, "readdir");
  struct dirent* entry = real(folder);
  if (!entry || !getenv("FAIL_AT") || strcmp(entry->d_name, getenv("FAIL_AT")) != 0) return entry;
  errno = EIO;
  return NULL;
}

ssize_t pread(int fd, void* bytes, size_t count, off_t at) {
  static int failures;
  ssize_t (*real)(int, void*, size_t, off_t) = dlsym(RTLD_NEXT, "pread");
  if (!getenv("STALE_READS") || failures++ >= atoi(getenv("STALE_READS"))) return real(fd, bytes, count, at);
  errno = ESTALE;
  return -1;
}
"""


@pytest.fixture
def nfs(lab, tmp_path):
    library = tmp_path / "faults.so"
    source = lab.write("faults.c", NFS_FAULTS)
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return {**lab.env, "LD_PRELOAD": str(library)}


def test_a_link_whose_reply_was_lost_still_wins_the_run(lab, nfs):
    lab.spec(command="true")
    lab.run(env={**nfs, "LOSE_REPLY": "1"})
    assert lab.statuses() == ["ok"]


def test_a_listing_that_breaks_off_is_an_error_and_hides_no_result(lab, nfs):
    lab.spec(command="true", matrix={"x": [1, 2]})
    lab.run("--limit", "1")
    lab.run()
    result = lab.onward("results", "spec.yaml", env={**nfs, "FAIL_AT": "000002.jsonl"}, code=3)
    assert "Input/output error" in result.stderr


def test_a_file_that_went_stale_is_read_again_but_not_for_ever(lab, nfs):
    lab.spec(command="true")
    lab.run()
    lab.onward("results", "spec.yaml", env={**nfs, "STALE_READS": "1"})
    result = lab.onward("results", "spec.yaml", env={**nfs, "STALE_READS": "1000"}, code=None)
    assert result.returncode != 0
    assert "Stale file handle" in result.stderr


def test_a_deleted_working_folder_leaves_the_trials_pending(lab):
    spec = lab.write(
        "project/spec.yaml", f"command: {GATED}\nmatrix: {{x: [1, 2, 3]}}\n".replace("go", "../go")
    )
    coordinator = lab.start(command=("run", "project/spec.yaml", "--dir", "run"))
    wait_for((spec.parent / "launches").exists)
    shutil.rmtree(spec.parent)
    lab.open_gate()
    assert coordinator.wait() == 3
    assert "project, where trials start, was moved or deleted" in lab.read("background.log")
    assert [row["status"] for row in lab.json("results", "run")] == ["ok", "pending", "pending"]


def test_clean_frees_a_disk_that_is_full(lab):
    disk = lab.folder / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], capture_output=True
    ).returncode:
        cannot_run("only root can mount a small disk")
    try:
        save = 'head -c 500000 /dev/zero > "$ONWARD_CHECKPOINT_DIR/1"'
        line = """echo '{"step": 1, "loss": {{x}}, "checkpoint": "1"}' >> "$ONWARD_METRICS\""""
        lab.spec(
            command=f"{save}; {line}", matrix={"x": [1, 2, 3]}, objective={"metric": "loss", "goal": "min"}
        )
        lab.run("--dir", "disk/run")
        subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler"], capture_output=True)
        assert shutil.disk_usage(disk).free == 0
        lab.onward("clean", "disk/run")
        assert [str(path) for path in disk.glob("run/trials/*/*/1")] == [
            lab.json("best", "disk/run")["checkpoint"]
        ]
        assert lab.json("verify", "disk/run") == []
    finally:
        subprocess.run(["umount", disk], check=True)


def test_the_limit_on_open_files_is_named(lab):
    lab.spec(command="sleep 0.2", matrix={"x": list(range(40))}, parallel=40)
    said = lab.run(code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))).stderr
    assert "(ulimit -n) is 24" in said
    assert "carry on" not in said


def test_the_limit_on_processes_is_named(lab, tmp_path_factory):
    if os.geteuid() != 0:
        cannot_run("the limit counts all of a user's processes, so this needs a user of its own")
    lab.spec(command=["sleep", "0.5"], matrix={"x": list(range(20))}, parallel=20)
    lab.folder.chmod(0o777)
    # The kernel lets root pass this limit. The capability only opens the way to the binary and the folder.
    user = 40_000 + os.getpid() % 20_000
    capability = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    lab.prefix = ["setpriv", f"--reuid={user}", *capability, "prlimit", "--nproc=10"]
    said = lab.run(code=3).stderr
    assert "(ulimit -u) is 10" in said
    assert "carry on" not in said
    assert "failed" not in lab.statuses()


def test_running_out_of_address_space_names_the_limit_and_calls_on_finish(lab):
    line = """{ printf '{"a": ['; yes 1, | head -n 3000000 | tr -d '\\n' || true; echo '1]}'; } > "$ONWARD_METRICS\""""
    lab.spec(
        command=f"{GATED}; {line}; {SIGN}", params={"x": 1}, on_finish="echo $ONWARD_EXIT_CODE > finished"
    )
    coordinator = lab.start(launched=1)
    limit = coordinator.memory_info().vms + (32 << 20)
    coordinator.rlimit(resource.RLIMIT_AS, (limit, limit))
    lab.open_gate()
    assert coordinator.wait() == 3
    assert "(ulimit -v) is" in lab.read("background.log")
    assert lab.read("finished") == "3\n"


def test_a_cgroup_that_is_killed_as_a_group_is_pointed_out(lab):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        cannot_run("only root can show a process a made-up cgroup")
    lab.write("cgroup", "0::/pod/leaf\n")
    lab.write("mountinfo", "30 24 0:26 / groups rw - cgroup2 cgroup2 rw\n")
    lab.write("groups/pod/leaf/memory.oom.group", "0\n")
    lab.write("groups/pod/memory.oom.group", "0\n")
    cover = 'for file in cgroup mountinfo; do mount --bind $file /proc/$$/$file || exit; done; exec "$@"'
    lab.prefix = ["unshare", "--mount", "sh", "-c", cover, "sh"]
    assert "oom.group" not in lab.onward("doctor").stdout
    lab.write("groups/pod/memory.oom.group", "1\n")
    said = "memory.oom.group is set in groups/pod, so one trial"
    assert f"warning: {said}" in lab.onward("doctor").stdout
    lab.spec(command="true")
    assert said in lab.run().stderr
    lab.spec(command="true", resources={"memory": "1G"})
    assert "oom.group" not in lab.run().stderr
