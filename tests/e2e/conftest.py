import os
from pathlib import Path

import pytest
from lab import Lab


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow suites")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all"):
        items.sort(key=lambda item: item.get_closest_marker("slow") is None)
    else:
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
