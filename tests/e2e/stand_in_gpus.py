"""GPUs that are not there, through the stand-in NVML of tests/nvml."""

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
