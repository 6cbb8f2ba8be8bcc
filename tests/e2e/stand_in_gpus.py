"""GPUs that are not there, through the stand-in NVML of tests/nvml or made-up files of AMD's driver."""

import subprocess
import sysconfig
from pathlib import Path

from lab import ROOT

H100 = "NVIDIA H100 80GB HBM3"


def build_stand_in(folder, *flags):
    (header,) = Path(sysconfig.get_path("purelib")).glob("nvidia/*/include/nvml.h")
    # A definition that differs from the header's would become a C++ overload, which this warning catches.
    strict = ["-Werror=missing-declarations", "-isystem", header.parent]
    source = ROOT / "tests" / "nvml" / "stand_in.cpp"
    library = folder / "libnvidia-ml.so.1"
    subprocess.run(
        ["g++", "-std=c++20", "-shared", "-fPIC", *strict, *flags, source, "-o", library], check=True
    )
    return folder


def uuid(index):
    return f"GPU-{index}{index}aa0000-1111-2222-3333-444455556666"


class StandInGpus:
    def __init__(self, lab, library_folder):
        self.lab = lab
        lab.env.update(STAND_IN_NVML=str(lab.folder / "nvml"), LD_LIBRARY_PATH=str(library_folder))

    def install(self, *models, mib=81920):
        self.set("gpus", "".join(f"{uuid(index)} {mib} {model}\n" for index, model in enumerate(models)))

    def set(self, name, content=""):
        self.lab.write(f"nvml/{name}", str(content))


MI300X = {
    "product_name": "AMD Instinct MI300X OAM",
    "current_compute_partition": "SPX",
    "mem_info_vram_total": 192 << 30,
    "mem_info_vram_used": 283 << 20,
    "gpu_busy_percent": 97,
    "mem_busy_percent": 31,
    "hwmon/hwmon4/power1_input": 612_500_000,
    "hwmon/hwmon4/temp2_input": 71_000,
    "hwmon/hwmon4/freq1_input": 2_100_000_000,
    "hwmon/hwmon4/freq2_input": 1_300_000_000,
}
RADEON = {
    "mem_info_vram_total": 24 << 30,
    "mem_info_vram_used": 26 << 20,
    "hwmon/hwmon2/power1_average": 88_000_000,
    "hwmon/hwmon2/temp1_input": 54_000,
    "hwmon/hwmon2/temp2_input": 66_000,
}
INTEGRATED = {
    "mem_info_vram_total": 512 << 20,
    "mem_info_vram_used": 400 << 20,
    "hwmon/hwmon3/in1_label": "vddnb",
}


class StandInAmdGpus:
    """The files of amdgpu on a host with two CPU sockets. Later nodes are earlier on the bus."""

    KFD = "sys/class/kfd/kfd"

    def __init__(self, lab):
        self.lab, self.nodes = lab, 0
        self.set("dev/kfd")
        (lab.folder / "amd" / self.KFD / "proc").mkdir(parents=True)
        for _ in range(2):
            self.add_node(0, cpu_cores_count=48, simd_count=0)

    def set(self, name, content=""):
        return self.lab.write(f"amd/{name}", f"{content}\n")

    def add_node(self, gpu_id, **properties):
        node = f"{self.KFD}/topology/nodes/{self.nodes}"
        self.nodes += 1
        self.set(f"{node}/gpu_id", gpu_id)
        self.set(f"{node}/properties", "\n".join(f"{name} {value}" for name, value in properties.items()))
        self.set(f"{node}/mem_banks/0/properties", f"heap_type 1\nsize_in_bytes {16 << 30}")

    def add(self, card=MI300X, *, bus=None, partition=0, **properties):
        """Adds a GPU, and returns its number N. Its gpu_id is 5000 + N, and its render device 128 + N."""
        number = self.nodes - 2
        bus = 0xE0 - number if bus is None else bus
        usual = {"simd_count": 1216, "gfx_target_version": 110000, "device_id": 0x744C, "domain": 1}
        own = {"location_id": bus << 8 | partition, "drm_render_minor": 128 + number}
        self.add_node(5000 + number, **usual | own | {"unique_id": 0xF0 + number << 56 | 0xAB} | properties)
        self.set(f"dev/dri/renderD{128 + number}")
        for name, content in card.items():
            self.set(f"sys/bus/pci/devices/0001:{bus:02x}:00.0/{name}", content)
        return number

    def hold(self, pid, number, mib):
        self.set(f"{self.KFD}/proc/{pid}/vram_{5000 + number}", mib << 20)


def amd_uuid(number):
    return f"GPU-{0xF0 + number:x}000000000000ab"
