"""The simulation of tests/sim: that the invariants hold in it, that a seed replays, and that it can fail."""

import re
import subprocess

import pytest
from lab import ROOT

pytestmark = pytest.mark.slow


def simulate(program, *arguments):
    result = subprocess.run([ROOT / "build" / program, *map(str, arguments)], capture_output=True, text=True)
    return result.returncode, result.stdout


@pytest.mark.parametrize("first", [0, 1000, 2000])
def test_the_invariants_hold_through_every_kind_of_fault_and_event(first):
    code, output = simulate("simulation", first, 1000)
    assert code == 0, output
    for fault in ["crash in a write", "power cut", "late visibility", "full disk", "syncs that fail"]:
        assert fault in output
    for fault in [
        "frozen worker",
        "zombie coordinator",
        "controller that times out",
        "requeued while it runs",
        "killed warm process",
    ]:
        assert fault in output
    assert re.search(r"[1-9][\d,]*  resume from the state cache", output)
    for action in ["an edit of", "--keep-results", "--redo", "--retry", "onward cancel", "onward stop"]:
        assert action in output


# Each seed once showed a fault. The words show that it still leads to the same events.
RARE_SEEDS = {
    "a replaced coordinator creates a Job late (1)": (118369, "a process frozen in a write"),
    "a replaced coordinator creates a Job late (2)": (152754, "a process frozen in a write"),
    "a retry after out-of-memory has a service in a pod": (189798, '"failed_service":"log"'),
    "a pod arrives although its creation timed out": (1071060, "but kubectl times out"),
    "a replaced coordinator wakes before its second try at a creation": (1272163, "it wakes"),
}


@pytest.mark.parametrize(("seed", "words"), RARE_SEEDS.values(), ids=RARE_SEEDS)
def test_a_seed_that_once_failed_keeps_the_invariants(seed, words):
    code, output = simulate("simulation", seed)
    assert code == 0, output[-500:]
    assert words in output and '"backend":"kubernetes"' in output


def test_it_fails_if_a_kind_of_event_never_occurs():
    # The first two seeds have no objective, and so no search.
    code, output = simulate("simulation", 0, 2)
    assert code == 3
    missing = output.split("These kinds of event never occurred: ")[1]
    assert "suggested" in missing
    assert "assigned" not in missing


def test_a_seed_replays_exactly():
    assert simulate("simulation", 0, 100) == simulate("simulation", 0, 100) != simulate("simulation", 1, 100)
    assert simulate("simulation", 5) == simulate("simulation", 5)


@pytest.mark.parametrize(
    ("mutant", "violation"),
    [
        ("no_journal_sync", "is forgotten"),
        ("no_checkpoint_sync", "checkpoint"),
        ("order_before_sync", "an order that the journal forgot"),
        ("no_seal", "damaged"),
        ("no_ownership_check", "an order that the journal forgot"),
        ("pause_without_checkpoint", "paused with no new checkpoint"),
        ("retry_from_scratch", "a start left"),
        ("asha_stops_the_best", "ASHA"),
        ("best_checkpoint_discarded", "one of the best checkpoints"),
        ("retry_in_same_process", "a retry ran in the process"),
        ("slots_share_a_host", "one of them must run alone"),
        ("cache_loses_scores", "the state cache differs"),
    ],
)
def test_it_catches_a_spoilt_product(mutant, violation):
    code, output = simulate(f"mutant/{mutant}", 0, 3000)
    assert code == 1
    assert violation in output.split("violates an invariant: ")[1]
