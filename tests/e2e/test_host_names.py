"""Another host with this one's name, and this host after a restart. Both have another boot id."""

import os

import pytest
from lab import GATED


@pytest.fixture
def coordinator(lab):
    """It runs a trial under this host's name and another boot id."""
    lab.pretend_boot("00000000-0000-4000-8000-000000000001")
    lab.spec(command=GATED, params={"x": 1})
    process = lab.start(launched=1)
    lab.prefix = []
    return process


def test_a_run_on_another_host_of_the_same_name_is_left_alone(lab, coordinator):
    assert lab.statuses() == ["running"]
    assert "in use" in lab.run(code=3).stderr
    lab.open_gate()
    assert coordinator.wait() == 0
    assert lab.launches() == ["1"]


@pytest.mark.usefixtures("coordinator")
def test_after_a_restart_a_run_resumes_without_waiting_for_heartbeats(lab):
    lab.kill_everything()
    for path in lab.run_folder.rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert lab.statuses() == ["pending"]
    lab.open_gate()
    assert "is silent" not in lab.run().stderr
    assert lab.history("status") == [("lost",), ("ok",)]
