"""The simulation of tests/sim: that the promises hold in it, that a seed replays, and that it can fail."""

import subprocess

import pytest
from lab import ROOT

pytestmark = pytest.mark.slow


def simulate(program, *arguments):
    result = subprocess.run([ROOT / "build" / program, *map(str, arguments)], capture_output=True, text=True)
    return result.returncode, result.stdout


@pytest.mark.parametrize("first", [0, 1000, 2000])
def test_the_promises_hold_through_every_kind_of_fault(first):
    code, output = simulate("simulation", first, 1000)
    assert code == 0, output
    for fault in ["crash in a write", "power cut", "late visibility", "full disk", "syncs that fail"]:
        assert fault in output
    for fault in [
        "frozen worker",
        "zombie coordinator",
        "controller that times out",
        "requeued while it runs",
    ]:
        assert fault in output


def test_a_seed_replays_exactly():
    assert simulate("simulation", 0, 100) == simulate("simulation", 0, 100) != simulate("simulation", 1, 100)
    assert simulate("simulation", 5) == simulate("simulation", 5)


@pytest.mark.parametrize(
    ("mutant", "promise"),
    [
        ("no_journal_sync", "is forgotten"),
        ("no_checkpoint_sync", "checkpoint"),
        ("order_before_sync", "an order that the journal forgot"),
        ("no_seal", "damaged"),
        ("no_ownership_check", "an order that the journal forgot"),
        ("pause_without_checkpoint", "paused with no new checkpoint"),
    ],
)
def test_it_catches_a_spoilt_product(mutant, promise):
    code, output = simulate(f"mutant/{mutant}", 0, 3000)
    assert code == 1
    assert promise in output.split("breaks a promise: ")[1]
