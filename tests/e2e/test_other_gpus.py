"""AMD's GPUs, on made-up files of their driver, and GPUs that only a variable tells of."""

import json

import pytest
from lab import GATED
from stand_in_gpus import H100, INTEGRATED, MI300X, RADEON, StandInAmdGpus, amd_uuid, uuid

VARIABLES = [f"{runtime}_VISIBLE_DEVICES" for runtime in ("ROCR", "HIP", "CUDA")]
ROCR, HIP, CUDA = VARIABLES
PRINT = "echo " + "/".join(
    f"${{{name}-unset}}" for name in [*VARIABLES, "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"]
)


@pytest.fixture
def amd(lab, no_nvml):
    return StandInAmdGpus(lab)


def doctor(lab, **variables):
    return json.loads(lab.onward("doctor", "--format", "json", env=lab.env | variables).stdout)


def offered(lab, **variables):
    return [(gpu["name"], gpu["uuid"]) for gpu in doctor(lab, **variables)["gpus"]]


def samples(lab, index=0):
    with open(lab.show(index)["history"][-1]["files"]["gpu_telemetry"]) as file:
        return [{k: v for k, v in json.loads(line).items() if k != "time"} for line in file]


def test_each_trial_gets_its_own_gpus_in_variables_that_agree(lab, amd):
    for _ in range(4):
        amd.add()
    # This is what Slurm sets on a node whose gres.conf has no flags.
    lab.env |= dict.fromkeys([ROCR, CUDA, "GPU_DEVICE_ORDINAL"], "1,2,3")
    cells = [{"x": x, "n": n} for x, n in enumerate([1, 2, 0, 1])]
    lab.spec(command=f"{PRINT}; {GATED}", include=cells, resources={"gpus": "{{n}}"}, parallel=9)
    coordinator = lab.start(launched=3)
    assert lab.waits() == {3: "1 GPU"}
    lab.open_gate()
    assert coordinator.wait() == 0
    assert "warning" not in lab.read("background.log")
    assert lab.outputs()[:3] == ["1/0/0/unset/unset\n", "2,3/0,1/0,1/unset/unset\n", "///1,2,3/unset\n"]
    assert lab.results()[0]["accelerator_model"] == "AMD Instinct MI300X OAM"
    assert samples(lab)[0] == {
        "uuid": amd_uuid(1),
        "memory_used_bytes": 283 << 20,
        "memory_total_bytes": 192 << 30,
        "utilization_percent": 97,
        "memory_utilization_percent": 31,
        "power_w": 612.5,
        "temperature_c": 71,
        "sm_clock_mhz": 2100,
        "memory_clock_mhz": 1300,
        "processes": [],
    }


def test_the_variables_combine_as_in_rocm(lab, amd):
    for _ in range(11):
        amd.add()
    for variables, numbers in [
        ({}, range(11)),
        ({ROCR: f"10, {amd_uuid(2)[:7].upper()}"}, [10, 2]),
        ({ROCR: "3,5,7", HIP: "2,0", CUDA: "1"}, [7, 3]),
        ({ROCR: "3,5,7", CUDA: "1"}, [5]),
        ({"GPU_DEVICE_ORDINAL": "2,3"}, [2, 3]),
        ({HIP: "4"}, [4]),
        ({ROCR: "1,1,2"}, [1]),
        ({ROCR: "1,GPU-f,2"}, [1]),
        ({ROCR: ""}, []),
        ({ROCR: "3", HIP: "-1"}, []),
    ]:
        assert offered(lab, **variables) == [(str(number), amd_uuid(number)) for number in numbers], variables
    warnings = [c["consequence"] for c in doctor(lab, **{ROCR: "3,5", HIP: "5"})["checks"] if c["warning"]]
    assert any(f"'5' in {HIP} names no further GPU of the 2 on offer" in warning for warning in warnings)


def test_a_gpu_that_a_cgroup_or_a_container_hides_takes_up_no_index(lab, amd):
    for _ in range(4):
        amd.add()
    (lab.folder / "amd" / amd.KFD / "topology/nodes/2/properties").unlink()
    (lab.folder / "amd/dev/dri/renderD130").unlink()
    assert offered(lab) == [("0", amd_uuid(1)), ("1", amd_uuid(3))]
    (lab.folder / "amd/dev/kfd").unlink()
    assert offered(lab) == []
    assert "AMD's GPUs need /dev/kfd, which this user cannot open" in lab.onward("doctor").stdout


def test_an_integrated_gpu_keeps_its_index_and_is_used_only_if_named(lab, amd):
    amd.add(INTEGRATED, unique_id=0, gfx_target_version=90012, device_id=0x1638)
    assert offered(lab) == []
    assert f"integrated GPU is used only if {ROCR} names it" in lab.onward("doctor").stdout
    (gpu,) = doctor(lab, **{ROCR: "0"})["gpus"]
    assert (gpu["model"], gpu["memory_bytes"]) == ("AMD gfx90c (device 1638)", 16 << 30)
    amd.add(RADEON)
    lab.spec(command=PRINT, resources={"gpus": 1})
    lab.run()
    assert lab.logs() == "1/0/0/unset/unset\n"
    assert (samples(lab)[0]["power_w"], samples(lab)[0]["temperature_c"]) == (88, 54)
    checks = {check["topic"]: check for check in doctor(lab)["checks"]}
    assert checks["gpus"]["found"] == "amdgpu lists 2 GPUs"
    assert checks["gpu 0"]["consequence"] == "Left alone."
    assert checks["gpu 1"]["found"] == f"AMD gfx1100 (device 744c), 24.0 GiB, {amd_uuid(1)}, clean"


def test_partitions_are_devices_with_only_their_own_memory(lab, amd):
    card = MI300X | {"current_compute_partition": "DPX", "mem_info_vram_used": 100 << 30}
    for partition in range(2):
        amd.add(card, bus=5, partition=partition, unique_id=7)
    amd.hold(41, 0, 9000)
    amd.hold(41, 1, 2)
    lab.spec(command="true", resources={"gpus": 2})
    said = lab.run().stderr
    assert f"GPU 0 is not clean: 8.79 GiB in use by pid 41. To leave it out, set {ROCR}." in said
    assert "GPU 1" not in said
    assert lab.results()[0]["accelerator_model"] == "AMD Instinct MI300X OAM DPX"
    assert samples(lab)[1] == {
        "uuid": "GPU-0000000000000007-renderD129",
        "memory_used_bytes": 0,
        "memory_total_bytes": 16 << 30,
        "processes": [],
    }


def test_hips_out_of_memory_is_retried_alone_and_a_gpu_that_vanishes_is_taken_out(lab, amd):
    amd.add(), amd.add()
    oom = "echo 'RuntimeError: HIP error: out of memory' >&2; exit 1"
    vanish = f"rm -r amd/{amd.KFD}/topology/nodes/3; exit 1"
    lab.env[ROCR] = "1,0"
    lab.spec(command=f"case $ONWARD_ATTEMPT in 1) {oom};; 2) {vanish};; esac", resources={"gpus": 1})
    assert f"GPU 1 ({amd_uuid(1)}) is out of use" in lab.run().stderr
    assert lab.history("status", "cause") == [("oom", "device_memory"), ("interrupted", "gpu"), ("ok", None)]


def test_an_env_that_overrides_the_choice_of_gpus_is_pointed_out(lab, amd):
    amd.add()
    lab.spec(command="true", resources={"gpus": 1}, env={ROCR: "0"})
    assert f"its 'env' overrides {ROCR}" in lab.run().stderr


def test_nvidias_gpus_come_first(lab, gpus):
    gpus.install(H100)
    StandInAmdGpus(lab).add()
    assert offered(lab, **{ROCR: "0", "ZE_AFFINITY_MASK": "0"}) == [("0", uuid(0))]


@pytest.mark.parametrize(
    ("names", "second"),
    [
        ([ROCR], "5/0/0/unset/unset"),
        (["ZE_AFFINITY_MASK"], "unset/unset/5/unset/5"),
        (["ZE_AFFINITY_MASK", CUDA], "unset/unset/5/unset/5"),
    ],
)
def test_with_no_driver_to_ask_the_gpus_are_those_that_a_variable_names(lab, no_nvml, names, second):
    lab.env |= dict.fromkeys(names, "4,5")
    lab.spec(command=f"{PRINT}; {GATED}", matrix={"x": [1, 2]}, resources={"gpus": 1}, parallel=2)
    lab.start(launched=2)
    assert lab.logs(1).strip() == second
