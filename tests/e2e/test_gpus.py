"""Placement on GPUs, their telemetry, and their faults."""

import json
import runpy
import subprocess
import sys

import pytest
from lab import GATED, ONWARD, OOM_LINE, ROOT, SIGN, kill, wait_for
from stand_in_gpus import H100, StandInGpus, build_stand_in, uuid

A100 = "NVIDIA A100-SXM4-40GB"
CUDA_OOM = f"echo '{OOM_LINE}' >&2; exit 1"
ECC_ERROR = "echo 'RuntimeError: CUDA error: uncorrectable ECC error encountered' >&2; exit 1"
PRINT_DEVICES = 'printf %s "${CUDA_VISIBLE_DEVICES-unset}"'


def samples(lab, index=0, kind="gpu_telemetry"):
    with open(lab.show(index)["history"][-1]["files"][kind]) as file:
        return [json.loads(line) for line in file]


def devices(attempt):
    return [gpu["name"] for gpu in attempt["resources"]["gpus"]]


def test_trials_get_only_the_visible_devices_one_at_a_time_with_their_own_telemetry(lab, gpus):
    gpus.install(*[H100] * 4)
    lab.env["CUDA_VISIBLE_DEVICES"] = "3,1"
    hold = "mkdir gpu$CUDA_VISIBLE_DEVICES || exit 9; " + GATED + "; rmdir gpu$CUDA_VISIBLE_DEVICES; "
    lab.spec(command=hold + PRINT_DEVICES, matrix={"x": list(range(8))}, resources={"gpus": 1}, parallel=8)
    coordinator = lab.start(launched=2)
    assert lab.waits() == dict.fromkeys(range(2, 8), "1 GPU")
    assert "waiting for 1 GPU: " in lab.onward("status", "spec.yaml").stdout
    lab.open_gate()
    assert coordinator.wait() == 0
    given = lab.outputs()
    assert (given[:2], set(given)) == (["3", "1"], {"3", "1"})
    for index, device in enumerate(given):
        assert {(s["uuid"], s["temperature_c"]) for s in samples(lab, index)} == {
            (uuid(device), 60 + int(device))
        }
    assert {row["accelerator_model"] for row in lab.results()} == {H100}


@pytest.mark.parametrize("flags", [[], ["-DOLD_DRIVER"]])
def test_every_reading_is_stored_raw_from_before_the_start(lab, tmp_path, flags):
    gpus = StandInGpus(lab, build_stand_in(tmp_path, *flags))
    gpus.install(H100, H100)
    gpus.set(f"{uuid(1)}.used", 3)
    lab.env["CUDA_VISIBLE_DEVICES"] = uuid(1)[:9]
    lab.write(
        "trial",
        f"""
        file=${{ONWARD_METRICS%.metrics.jsonl}}.gpu.jsonl
        [ -s "$file" ] || exit 9
        {{ echo $$ 5000; echo 7 -1; seq 100 140 | sed 's/$/ 1/'; }} > processes; mv processes nvml/{uuid(1)}.processes
        echo 5003 > used; mv used nvml/{uuid(1)}.used
        until [ "$(grep -c '"memory_used_bytes":5246025728' "$file")" -ge 3 ]; do sleep 0.02; done
        echo $$ $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER
        """,
    )
    lab.spec(command="sh trial", resources={"gpus": 1}, telemetry={"interval": "20ms"})
    lab.run()
    pid, *given = lab.logs().split()
    assert given == [uuid(1)[:9], "PCI_BUS_ID"]
    first, *_, last = stored = samples(lab)
    assert [sample["time"] for sample in stored] == sorted(sample["time"] for sample in stored)
    assert first == {
        "time": first["time"],
        "uuid": uuid(1),
        "memory_used_bytes": 3 << 20,
        "memory_total_bytes": 80 << 30,
        "utilization_percent": 91,
        "memory_utilization_percent": 21,
        "power_w": 251.5,
        "energy_j": 9_000_000_001,
        "temperature_c": 61,
        "sm_clock_mhz": 1401,
        "memory_clock_mhz": 2601,
        "uncorrected_ecc_errors": 0,
        "throttle_reasons": ["power_cap", "hardware_thermal"],
        "processes": [],
    }
    assert last["processes"][:2] == [
        {"pid": int(pid), "memory_bytes": 5000 << 20},
        {"pid": 7, "memory_bytes": None},
    ]
    assert len(last["processes"]) == 43
    assert lab.processes() == []


def test_whole_several_and_fractions_share_the_devices(lab, gpus):
    gpus.install(*[H100] * 3)
    cells = [{"x": x, "n": n} for x, n in enumerate([2, 0.5, 0.25, 0.25, 0, 4, 0.25])]
    lab.spec(command=PRINT_DEVICES + "; " + GATED, include=cells, resources={"gpus": "{{n}}"}, parallel=9)
    coordinator = lab.start(launched=5)
    assert lab.waits() == {6: "0.25 GPU"}
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.outputs()[:5] == ["0,1", "2", "2", "2", ""]
    rows = lab.results()
    assert (rows[5]["status"], rows[5]["evidence"]) == ("skipped", "needs 4 GPUs, but this machine offers 3")
    assert rows[4]["accelerator_model"] != rows[0]["accelerator_model"] == H100
    assert {sample["uuid"] for sample in samples(lab, 0)} == {uuid(0), uuid(1)}


def test_a_large_trial_is_not_starved_and_what_needs_no_gpu_overtakes_it(lab, gpus):
    gpus.install(H100, H100)
    cells = [{"x": x, "n": n} for x, n in [("a", 1), ("large", 2), ("b", 1), ("cpu", 0), ("c", 1)]]
    lab.spec(command=GATED, include=cells, resources={"gpus": "{{n}}"}, parallel=9)
    lab.start(launched=2)
    held = "an earlier trial, for which resources are held"
    assert lab.waits() == {"large": "2 GPUs", "b": held, "c": held}
    lab.open_gate("a")
    assert wait_for(lambda: lab.launches()[2:]) == ["large"]


def test_an_adopted_trial_keeps_its_gpu(lab, gpus):
    gpus.install(H100, H100)
    lab.spec(command=PRINT_DEVICES + "; " + GATED, matrix={"x": [1, 2, 3]}, resources={"gpus": 1}, parallel=9)
    kill(lab.start("--limit", "1", launched=1))
    gpus.set(f"{uuid(0)}.used", 9000)
    lab.start(launched=2)
    assert lab.waits() == {3: "1 GPU"}
    assert [lab.logs(0), lab.logs(1)] == ["0", "1"]
    assert "not clean" not in lab.read("background.log")


def test_an_oom_is_retried_with_its_device_to_itself(lab, gpus):
    gpus.install(H100)
    lab.write(
        "trial",
        f"""
        echo $1 >> launches; touch running-$1; trap "rm running-$1" EXIT
        [ $1 = big ] || {{ until [ -e go ]; do sleep 0.02; done; exit; }}
        [ $ONWARD_ATTEMPT = 2 ] || until [ -e running-a ]; do sleep 0.02; done
        [ "$(echo running-*)" = running-big ] || {{ {CUDA_OOM}; }}
        """,
    )
    lab.spec(command="sh trial {{x}}", matrix={"x": ["big", "a", "b"]}, resources={"gpus": 0.5}, parallel=9)
    coordinator = lab.start(launched=2)
    wait_for(lambda: lab.waits().get("big") == "a GPU to itself")
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.launches()[2:] == ["big", "b"]
    history = [(a["status"], a["cause"], a["resources"]["alone"]) for a in lab.show(0)["history"]]
    assert history == [("oom", "device_memory", None), ("ok", None, "on_device")]


def test_skip_if_knows_the_gpus_memory(lab, gpus):
    gpus.install(A100, mib=40960)
    lab.spec(command="true", matrix={"x": [8, 64]}, skip_if=["x * 1e9 > 0.9 * gpu_memory_bytes"])
    lab.run()
    assert lab.statuses() == ["ok", "skipped"]
    gpus.install(H100)
    lab.run()
    assert lab.statuses() == ["ok", "ok"]


def test_another_gpu_model_runs_again_and_both_results_are_kept(lab, gpus):
    lab.spec(command=SIGN, params={"x": 1}, resources={"gpus": 1})
    for models, launches in [([A100], 1), ([A100, A100], 1), ([H100], 2), ([A100], 2)]:
        gpus.install(*models)
        message = lab.run().stderr
        assert len(lab.launches()) == launches
        assert ("hardware changed" in message) == (models == [H100])
        assert [row["accelerator_model"] for row in lab.results()] == models[:1]
    assert [row["accelerator_model"] for row in lab.results("--all")] == [A100, H100]

    gpus.set("fail.nvmlInit_v2")
    assert (
        f"taking the hardware to be '{A100}' still"
        in lab.run(env={**lab.env, "CUDA_VISIBLE_DEVICES": "0"}).stderr
    )
    lab.run()
    assert (len(lab.launches()), lab.statuses()) == (2, ["ok"])


def test_hardware_can_be_left_out_of_identity(lab, gpus):
    lab.spec(command=SIGN, params={"x": 1}, resources={"gpus": 1}, identity={"hardware": False})
    for model in [A100, H100]:
        gpus.install(model)
        lab.run()
    assert [row["accelerator_model"] for row in lab.results("--all")] == [A100]


def test_a_gpu_that_is_not_clean_is_warned_of(lab, gpus):
    gpus.install(H100, H100)
    gpus.set(f"{uuid(1)}.used", 3072)
    gpus.set(f"{uuid(1)}.processes", "4242 3000")
    lab.spec(command="true", resources={"gpus": 2})
    assert "warning: GPU 1 is not clean: 3.00 GiB in use by pid 4242" in lab.run().stderr
    assert "GPU 1 was not clean at the start" in lab.onward("results", "spec.yaml").stderr
    checks = {check["topic"]: check for check in lab.json("doctor")["checks"]}
    assert (checks["gpu 0"]["warning"], checks["gpu 1"]["warning"]) == (False, True)


@pytest.mark.parametrize("trouble", ["hang", "crash"])
def test_an_nvml_that_breaks_during_a_run_hurts_no_trial(lab, gpus, trouble):
    gpus.install(H100)
    keys = {"resources": {"gpus": 1}, "telemetry": {"interval": "10ms"}, "repeat": 3}
    lab.spec(command=f"touch nvml/{trouble}.nvmlDeviceGetPowerUsage", **keys)
    assert "GPU telemetry is incomplete" in lab.run().stderr
    assert [(row["status"], row["attempts"]) for row in lab.results()] == [("ok", 1)] * 3
    assert samples(lab)[0]["power_w"] == 250.5
    wait_for(lambda: lab.processes() == [])


def test_a_reading_that_fails_is_absent_and_costs_no_other(lab, gpus):
    gpus.install(H100)
    gpus.set("fail.nvmlDeviceGetPowerUsage")
    lab.spec(command="true", resources={"gpus": 1})
    lab.run()
    assert "power_w" not in samples(lab)[0]
    assert samples(lab)[0]["temperature_c"] == 60


@pytest.mark.parametrize("trouble", ["fail", "crash", pytest.param("hang", marks=pytest.mark.slow), "absent"])
def test_without_nvml_trials_run_on_the_named_devices(lab, gpus, request, trouble):
    gpus.install(H100)
    gpus.set(f"{trouble}.nvmlInit_v2")
    if trouble == "absent":
        request.getfixturevalue("no_nvml")
    lab.env["CUDA_VISIBLE_DEVICES"] = "5,GPU-abc,-1,6"
    lab.spec(command=PRINT_DEVICES, resources={"gpus": "{{n}}"}, matrix={"n": [2, 3]})
    assert "they have no telemetry" in lab.run().stderr
    assert (lab.logs(), lab.statuses()) == ("5,GPU-abc", ["ok", "skipped"])
    assert lab.results()[0]["accelerator_model"] == "unknown GPU"


@pytest.mark.parametrize("visible", ["", "-1"])
def test_with_no_gpu_the_trials_are_skipped_and_run_later(lab, gpus, visible):
    gpus.install(H100)
    lab.spec(command="true", resources={"gpus": 1}, identity={"hardware": False})
    assert "no trial ended ok" in lab.run(env={**lab.env, "CUDA_VISIBLE_DEVICES": visible}).stderr
    assert lab.results()[0]["evidence"] == "needs 1 GPU, but this machine offers none"
    lab.run()
    assert lab.statuses() == ["ok"]


def test_what_declares_no_gpu_is_left_as_it_is_and_never_loads_nvml(lab, gpus):
    gpus.set("hang.nvmlInit_v2")
    lab.spec(command=PRINT_DEVICES, resources={"cpus": 1})
    assert "NVML" not in lab.run(env={**lab.env, "CUDA_VISIBLE_DEVICES": "7"}).stderr
    assert lab.logs() == "7"


def test_mig_instances_are_devices_of_their_own(lab, gpus):
    gpus.set(
        "gpus", f"{uuid(0)} 81920 {H100}\nMIG-aa 10240 {H100} MIG 1g.10gb\nMIG-bb 10240 {H100} MIG 1g.10gb\n"
    )
    lab.spec(command=PRINT_DEVICES + "; " + GATED, matrix={"x": [1, 2]}, resources={"gpus": 1}, parallel=2)
    lab.start(launched=2)
    wait_for(lambda: all(lab.outputs()))
    assert lab.outputs() == ["MIG-aa", "MIG-bb"]
    assert samples(lab, 1)[0].keys() == {
        "time",
        "uuid",
        "memory_used_bytes",
        "memory_total_bytes",
        "processes",
    }


def test_a_faulty_gpu_is_taken_out_of_use_and_costs_no_retry(lab, gpus):
    gpus.install(H100, H100)
    lab.spec(command=f"[ $CUDA_VISIBLE_DEVICES != 0 ] || {{ {ECC_ERROR}; }}", resources={"gpus": 1}, repeat=6)
    assert f"GPU 0 ({uuid(0)}) is out of use" in lab.run().stderr
    attempts = [(a["status"], devices(a)) for index in range(6) for a in lab.show(index)["history"]]
    assert attempts == [("interrupted", ["0"])] + [("ok", ["1"])] * 6


@pytest.mark.parametrize("sign", ["ecc", "lost"])
def test_of_several_gpus_only_the_one_that_nvml_blames_is_taken_out(lab, gpus, sign):
    gpus.install(*[H100] * 3)
    lab.spec(
        command=f"[ $ONWARD_ATTEMPT = 2 ] || {{ echo 1 > nvml/{uuid(1)}.{sign}; {ECC_ERROR}; }}",
        resources={"gpus": 2},
    )
    lab.run()
    assert [devices(attempt) for attempt in lab.show()["history"]] == [["0", "1"], ["0", "2"]]


def test_a_trial_that_faults_everywhere_fails_and_leaves_the_other_gpus(lab, gpus):
    gpus.install(*[H100] * 4)
    lab.spec(command=ECC_ERROR, resources={"gpus": 1})
    assert lab.run(code=1).stderr.count("is out of use") == 1
    assert "the trial is the likelier cause" in lab.results()[0]["evidence"]


def test_with_no_gpu_left_the_run_stops_and_fails_nothing(lab, gpus):
    gpus.install(H100)
    lab.spec(command=f"[ -e fixed ] || {{ {ECC_ERROR}; }}", resources={"gpus": 1}, repeat=3)
    assert "too few GPUs are left in use for 3 trials" in lab.run(code=3).stderr
    assert lab.statuses() == ["pending"] * 3
    lab.write("fixed", "")
    lab.run()


@pytest.mark.parametrize(
    ("ending", "first"),
    [
        ("echo 'unspecified launch failure' >&2; exit 1", "interrupted"),
        ("sleep 100", "interrupted"),
        ("true", "ok"),
    ],
)
def test_a_gpu_that_nvml_blames_is_taken_out_whatever_the_log_says(lab, gpus, ending, first):
    gpus.install(H100, H100)
    command = f"[ $CUDA_VISIBLE_DEVICES != 0 ] || {{ touch nvml/{uuid(0)}.lost; {ending}; }}"
    lab.spec(command=command, resources={"gpus": 1}, repeat=3, parallel=1, timeout="6s")
    assert "is out of use" in lab.run().stderr
    attempts = [(a["status"], devices(a)) for index in range(3) for a in lab.show(index)["history"]]
    assert attempts[0] == (first, ["0"])
    assert {(status, *names) for status, names in attempts[1:]} == {("ok", "1")}


@pytest.mark.parametrize("visible", [None, "0,1", f"{uuid(0)},{uuid(1)}"])
def test_a_gpu_that_is_lost_at_a_resume_costs_no_result_and_no_other_gpu(lab, gpus, visible):
    gpus.install(A100, H100)
    lab.env.update({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    lab.spec(command=SIGN, matrix={"x": [1, 2, 3]}, resources={"gpus": 1})
    lab.run("--limit", "1")
    gpus.set(f"{uuid(0)}.lost")
    assert "NVML cannot reach GPU" in lab.run("--limit", "1").stderr
    gpus.set(f"{uuid(1)}.lost")
    assert "too few GPUs" in lab.run(code=3).stderr
    assert (lab.launches(), lab.statuses()) == (["1", "2"], ["ok", "ok", "pending"])


def test_an_oom_on_the_smaller_of_two_models_is_retried_on_the_larger(lab, gpus):
    gpus.set("gpus", f"{uuid(0)} 40960 {A100}\n{uuid(1)} 81920 {H100}\n")
    command = f"[ $CUDA_VISIBLE_DEVICES = 1 ] || {{ {CUDA_OOM}; }}"
    keys = {"command": command, "matrix": {"x": [1, 2]}, "resources": {"gpus": 1}, "parallel": 1}
    lab.spec(**keys, oom={"retries": 0, "monotonic": "x"})
    lab.run()
    assert lab.statuses() == ["oom", "oom"]
    lab.spec(**keys, oom={"monotonic": "x"})
    lab.run("--retry", "oom")
    assert lab.statuses() == ["ok", "ok"]


def fits_unless_filled(lab):
    """A trial that runs out of memory only beside another process."""
    lab.write(
        "trial",
        f"echo $1 >> launches; [ $(cat nvml/GPU-$CUDA_VISIBLE_DEVICES*.used) -lt 1000 ] || {{ {CUDA_OOM}; }}",
    )
    lab.spec(
        command="sh trial {{x}}", matrix={"x": [1, 8, 64]}, resources={"gpus": 1}, oom={"monotonic": "x"}
    )


def test_an_oom_on_a_gpu_that_another_process_filled_is_not_final_and_prunes_nothing(lab, gpus):
    gpus.install(H100)
    gpus.set(f"{uuid(0)}.used", 70000)
    fits_unless_filled(lab)
    assert "other processes had filled the GPU on which 3 trials ran out of memory" in lab.run(code=3).stderr
    assert (lab.statuses(), len(lab.launches())) == (["pending"] * 3, 6)
    gpus.set(f"{uuid(0)}.used", 0)
    lab.run()
    assert lab.statuses() == ["ok"] * 3


def test_such_a_trial_moves_to_another_gpu(lab, gpus):
    gpus.install(H100, H100)
    gpus.set(f"{uuid(0)}.used", 70000)
    gpus.set(f"{uuid(1)}.used", 900)  # or it would be preferred from the start
    fits_unless_filled(lab)
    assert "GPU 0 was not clean at the start" in lab.run().stderr
    assert (lab.statuses(), len(lab.launches())) == (["ok"] * 3, 4)


def test_a_gpu_that_is_filled_during_the_attempt_counts_too(lab, gpus):
    gpus.install(H100)
    command = f"[ $ONWARD_ATTEMPT != 1 ] || {{ echo 70000 > nvml/{uuid(0)}.used; {CUDA_OOM}; }}"
    lab.spec(command=command, resources={"gpus": 1}, oom={"retries": 0})
    lab.run()
    assert lab.attempts() == ["oom", "ok"]


@pytest.mark.parametrize(("mib", "flags"), [(2000, []), (70000, ["--set", "oom.needs_clean_gpu=false"])])
def test_an_oom_is_final_beside_a_small_user_or_if_the_spec_says_so(lab, gpus, mib, flags):
    gpus.install(H100)
    gpus.set(f"{uuid(0)}.used", mib)
    fits_unless_filled(lab)
    lab.run(*flags)
    assert lab.statuses() == ["oom", "skipped", "skipped"]


def test_a_server_of_before_is_not_taken_for_another_user(lab, gpus):
    gpus.install(H100)
    keys = {"before": f"echo 70000 > nvml/{uuid(0)}.used", "after": f"echo 0 > nvml/{uuid(0)}.used"}
    lab.spec(command=CUDA_OOM, resources={"gpus": 1}, **keys)
    assert "not clean" not in lab.run().stderr
    assert lab.statuses() == ["oom"]


def test_a_trial_that_no_sample_saw_has_no_memory_figure_rather_than_zero(lab, gpus):
    gpus.install(H100)
    use = f"echo 5000 > nvml/{uuid(0)}.used; echo 0 > nvml/{uuid(0)}.used"
    lab.spec(command=use, resources={"gpus": 1}, telemetry={"interval": "1h"})
    lab.run()
    assert [name for name in lab.results()[0]["metrics"] if name.startswith("gpu_")] == ["gpu_energy_j"]


def test_a_gpu_that_this_user_may_not_open_is_left_out_in_silence(lab, gpus):
    gpus.install(H100, H100)
    gpus.set(f"{uuid(0)}.forbidden")
    lab.spec(command="true", resources={"gpus": 1})
    assert "warning" not in lab.run().stderr
    assert [sample["uuid"] for sample in samples(lab)] == [uuid(1)] * 2


@pytest.mark.parametrize("code", [999, 6, 16], ids=["unknown", "not-found", "reset-required"])
def test_a_gpu_that_answered_and_then_keeps_failing_is_lost(lab, gpus, code):
    gpus.install(H100, H100)
    command = f"[ $CUDA_VISIBLE_DEVICES != 0 ] || {{ echo {code} > nvml/{uuid(0)}.error; exit 1; }}"
    lab.spec(command=command, resources={"gpus": 1})
    assert f"GPU 0 ({uuid(0)}) is out of use" in lab.run().stderr
    assert lab.attempts() == ["interrupted", "ok"]


@pytest.mark.parametrize("trouble", [f"{uuid(0)}.hiccup", "fail.nvmlDeviceGetMemoryInfo"])
def test_an_error_that_passes_or_hits_one_reading_blames_no_gpu(lab, gpus, trouble):
    gpus.install(H100)
    lab.spec(command=f"touch nvml/{trouble}; exit 1", resources={"gpus": 1}, telemetry={"interval": "1h"})
    assert "out of use" not in lab.run(code=1).stderr
    assert lab.attempts() == ["failed"]
    assert "memory_used_bytes" not in samples(lab)[-1]


@pytest.mark.slow
def test_a_driver_that_hangs_after_a_bad_ending_is_a_fault_of_the_gpu(lab, gpus):
    gpus.install(H100, H100)
    hang = "nvml/hang.nvmlDeviceGetPowerUsage"
    command = f"[ $CUDA_VISIBLE_DEVICES != 0 ] || {{ touch {hang}; exit 1; }}"
    lab.spec(command=command, resources={"gpus": 1}, parallel=1)
    assert f"GPU 0 ({uuid(0)}) is out of use" in lab.run().stderr
    assert lab.history("status", "evidence")[0] == (
        "interrupted",
        "the driver of its GPU stopped answering: exit code 1",
    )
    assert lab.statuses() == ["ok"]


# Drops each SIGKILL that Onward sends to a trial, and puts the sender's clock 10 seconds forward.
UNKILLABLE = """
#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>

static _Atomic long skipped;
static long (*real_syscall)(long, ...);
static int (*real_clock)(clockid_t, struct timespec*);

__attribute__((constructor)) static void find_functions(void) {
  real_syscall = dlsym(RTLD_NEXT, "syscall");
  real_clock = dlsym(RTLD_NEXT, "clock_gettime");
}

long syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number != SYS_pidfd_send_signal || (int)b != 9 /* SIGKILL */) {
    return real_syscall(number, a, b, c, d, e, f);
  }
  skipped += 10;
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = real_clock(clock, time);
  if (clock == CLOCK_MONOTONIC) time->tv_sec += skipped;
  return result;
}
"""


@pytest.mark.parametrize(
    ("ending", "count", "first"), [("exit 1", 1, "interrupted"), ("true", 1, "ok"), ("wait", 0, "cancelled")]
)
def test_a_process_that_sigkill_does_not_end_is_left_behind_with_its_gpu(lab, gpus, ending, count, first):
    gpus.install(H100, H100)
    source = lab.write("unkillable.c", UNKILLABLE)
    library = lab.folder.parent / "unkillable.so"
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, source, "-o", library, "-ldl"], check=True)
    lab.env["LD_PRELOAD"] = str(library)
    command = f"[ -e launches ] || {{ trap '' TERM; sleep 1000 & echo $! > launches; {ending}; }}"
    lab.spec(command=command, resources={"gpus": count}, repeat=2, parallel=1, grace="10ms")
    coordinator = lab.start(launched=1)
    if ending == "wait":
        lab.onward("cancel", "spec.yaml", lab.trial(0))
    wait_for(lambda: coordinator.poll() is not None)
    attempt = lab.show(0)["history"][0]
    assert (attempt["status"], lab.statuses()[1]) == (first, "ok")
    assert "SIGKILL did not end pid" in (said := f"{attempt['evidence']} {attempt['note']}")
    assert lab.launches()[0] in said
    assert devices(lab.show(1)["history"][0]) == ["1"] * count


@pytest.mark.parametrize("kind", ["numa", "shared"])
def test_where_the_kernel_manages_the_memory_only_that_of_processes_counts(lab, gpus, kind):
    gpus.install(H100)
    gpus.set(f"{uuid(0)}.{kind}")
    gpus.set(f"{uuid(0)}.used", 70000)
    use = f"printf '7 300\\n8 200\\n' > nvml/{uuid(0)}.processes"
    lab.spec(command=use, resources={"gpus": 1}, telemetry={"interval": "1h"})
    size = "shared or unknown memory" if kind == "shared" else "80.0 GiB"
    assert f"{H100}, {size}, {uuid(0)}, clean" in lab.onward("doctor").stdout
    assert "not clean" not in lab.run().stderr
    assert lab.results()[0]["metrics"]["gpu_memory_peak_bytes"] == 500 << 20


def test_a_small_user_has_not_filled_a_gpu_that_shares_the_hosts_memory(lab, gpus):
    gpus.install(H100)
    gpus.set(f"{uuid(0)}.shared")
    gpus.set(f"{uuid(0)}.processes", "7 50")
    lab.spec(command=CUDA_OOM, resources={"gpus": 1}, oom={"retries": 0})
    lab.run()
    assert lab.attempts() == ["oom"]


def test_a_trial_with_several_mig_instances_is_warned_of(lab, gpus):
    gpus.set("gpus", f"{uuid(0)} 81920 {H100}\nMIG-aa 10240 {H100} MIG\nMIG-bb 10240 {H100} MIG\n")
    lab.spec(command="true", matrix={"n": [1, 2]}, resources={"gpus": "{{n}}"})
    assert "given 2 MIG instances, but a process sees only one" in lab.run().stderr
    assert not lab.show(0)["history"][0]["note"]


def test_gpu_checks_inventory_reads_what_onward_lists(lab, gpus, monkeypatch):
    gpus.install(H100)
    for name, value in lab.env.items():
        monkeypatch.setenv(name, value)
    script = runpy.run_path(str(ROOT / "scripts" / "gpu-check"))
    row = {"index": "0", "uuid": uuid(0), "name": H100, "memory.total": "81920"}
    check = script["Check"](ONWARD, lab.folder / "check", [row])
    assert "equal nvidia-smi's" in script["check_inventory"](check)
    row["memory.total"] = "40960"
    with pytest.raises(script["CheckFailed"]):
        script["check_inventory"](check)


def test_gpu_check_says_why_it_cannot_run(lab):
    command = [sys.executable, ROOT / "scripts" / "gpu-check", "--onward", ONWARD]
    result = subprocess.run(command, env={"PATH": str(lab.folder)}, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "nvidia-smi is not on PATH" in result.stderr
