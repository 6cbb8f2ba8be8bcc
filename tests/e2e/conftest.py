import os
import shutil
import tempfile
from pathlib import Path

import pytest
from cluster import Cluster
from kubernetes_cluster import KubernetesCluster
from lab import ROOT, Lab, cannot_run
from stand_in_gpus import StandInGpus, build_stand_in


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow suites")
    parser.addoption(
        "--kills", type=int, default=40, help="how many the chaos test makes; its long form is 1000"
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture
def lab(tmp_path):
    # A space and a quote in every path, so that no test passes by the luck of a tame one.
    folder = tmp_path / "a lab's"
    folder.mkdir()
    lab = Lab(folder)
    yield lab
    lab.close()


@pytest.fixture
def samples():
    """Real files from other projects. They are no part of this one, so their absence is never a failure."""
    folder = Path(os.environ.get("ONWARD_SAMPLES", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("ONWARD_SAMPLES does not name the folder of sample files")
    return folder


@pytest.fixture(scope="session")
def stand_in_library(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("nvml"))


@pytest.fixture
def gpus(lab, stand_in_library):
    return StandInGpus(lab, stand_in_library)


@pytest.fixture
def no_nvml(lab):
    """Keeps out any real NVML: an empty file of that name cannot be loaded, and ends the search."""
    lab.env["LD_LIBRARY_PATH"] = str(lab.write("no-nvml/libnvidia-ml.so.1", "").parent)


@pytest.fixture
def torch(lab):
    """Puts a Python that has PyTorch first on the lab's PATH."""
    folder = ROOT / "build" / "torch" / "bin"
    if not (folder / "python").exists():
        cannot_run("PyTorch is not installed in build/torch; scripts/test --all does that")
    lab.env.update(PATH=f"{folder}:{lab.env['PATH']}", OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1")
    return folder


@pytest.fixture(scope="session")
def running_cluster():
    if os.geteuid() != 0:
        cannot_run("only root can start Slurm")
    # Not under pytest's folder, which munge would refuse because others cannot enter it.
    folder = Path(tempfile.mkdtemp(prefix="onward-slurm-"))
    folder.chmod(0o755)
    cluster = Cluster(folder)
    cluster.script("start")
    yield cluster
    cluster.script("stop")
    shutil.rmtree(folder)


@pytest.fixture
def slurm(lab, running_cluster):
    lab.env["SLURM_CONF"] = running_cluster.env["SLURM_CONF"]
    yield running_cluster
    lab.kill_everything()
    running_cluster.reset()


@pytest.fixture
def on_slurm(lab, slurm):
    lab.base = {"backend": "slurm"}


@pytest.fixture(scope="session")
def running_kubernetes():
    if os.geteuid() != 0 or not (ROOT / "build" / "kubernetes" / "bin").exists():
        cannot_run(
            "Kubernetes needs root, and build/kubernetes, which scripts/test --all installs with micromamba"
        )
    with tempfile.TemporaryDirectory(prefix="onward-k8s-") as folder:
        cluster = KubernetesCluster(Path(folder))
        cluster.script("start")
        yield cluster
        cluster.script("stop")


@pytest.fixture
def kubernetes(lab, running_kubernetes):
    """Gives the lab a namespace, and has its specs run there."""
    running_kubernetes.open_namespace(lab)
    lab.base = {"backend": "kubernetes", "kubernetes": running_kubernetes.settings(lab)}
    yield running_kubernetes
    lab.kill_everything()
    running_kubernetes.reset()
