"""`method: largest`, which finds the largest value that does not run out of memory."""

import math
from collections import Counter

import pytest
from lab import OOM_LINE

FITS = f"echo {{{{limit}}}} {{{{batch}}}} >> launches; [ {{{{batch}}}} -le {{{{limit}}}} ] || {{ echo '{OOM_LINE}' >&2; exit 1; }}"


def largest(lab, limits, batch=None, **keys):
    search = {"method": "largest", "space": {"batch": batch or {"int": [1, 4096]}}}
    lab.spec(**{"command": FITS, "matrix": {"limit": limits}, "search": search, **keys})


def answers(lab):
    return [row["params"]["batch"] for row in lab.json("best", "spec.yaml", "--per", "limit")]


def tried(lab):
    return [tuple(map(int, line.split())) for line in lab.launches()]


def test_each_cell_gets_its_exact_answer_from_small_sizes_in_few_launches(lab):
    limits = [1, 37, 1024, 3001, 4095]
    largest(lab, [*limits, 9999])
    closing = lab.run().stderr
    assert answers(lab) == [*limits, 4096]
    assert "The largest batch for limit=37: 37." in closing
    assert "4096, which is the top of its range" in closing
    assert max(Counter(limit for limit, _ in tried(lab)).values()) <= 2 * math.log2(4096) + 1
    assert all(batch <= 2 * limit for limit, batch in tried(lab))
    launches = lab.launches()
    lab.run()
    assert lab.launches() == launches


def test_it_keeps_to_the_steps_and_says_if_nothing_fits(lab):
    largest(lab, [100, 3], {"int": [8, 512], "step": 8})
    assert "no batch for limit=3 has ended ok" in lab.run().stderr
    assert answers(lab) == [96]


def test_in_parallel_an_out_of_memory_counts_only_when_it_comes_alone(lab):
    largest(lab, [20, 50])
    lab.run("-j2")
    assert answers(lab) == [20, 50]
    for index, row in enumerate(lab.results()):
        assert row["status"] == "ok" or lab.history("resources", index=index)[-1][0]["alone"]


def test_it_resumes_after_a_kill_and_repeats_only_the_lost_launch(lab):
    largest(lab, [300], command=FITS + "; until [ {{batch}} != 64 -o -e go ]; do sleep 0.02; done")
    lab.start(launched=7)
    lab.kill_everything()
    lab.open_gate()
    lab.run()
    assert answers(lab) == [300]
    assert [launch for launch, count in Counter(tried(lab)).items() if count > 1] == [(300, 64)]


def test_it_searches_on_after_an_edit_changes_what_fits(lab):
    largest(lab, [40])
    lab.run()
    for extra in (25, -30):
        largest(lab, [40], command=FITS.replace("-le {{limit}}", f"-le $(({{{{limit}}}} + {extra}))"))
        lab.run("--yes")
        assert answers(lab) == [40 + extra]


def test_the_answer_is_within_the_present_space(lab):
    largest(lab, [29])
    lab.run()
    for keys, answer in [({"batch": {"int": [1, 10]}}, 10), ({"exclude": ["batch > 7"]}, 7), ({}, 29)]:
        largest(lab, [29], **keys)
        assert f"limit=29: {answer}" in lab.run("--yes").stderr
        assert answers(lab) == [answer]


def test_best_warns_until_the_search_has_ended_and_a_skipped_value_does_not_end_it(lab):
    largest(lab, [29], skip_if=["batch = 16"])
    lab.run("--limit", "3")
    assert "a larger value may fit" in lab.json("best", "spec.yaml")["warnings"][0]
    assert "still to draw" in lab.run("--where", "batch < 8").stderr
    lab.run()
    best = lab.json("best", "spec.yaml")
    assert (best["params"]["batch"], best["warnings"]) == (29, [])


def test_a_value_that_fails_for_another_reason_is_no_answer(lab):
    largest(lab, [100], command=FITS + "; [ {{batch}} -le 77 ]")
    assert "77. The next that was tried, 78, ended as failed" in lab.run(code=1).stderr
    assert answers(lab) == [77]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"batch": {"uniform": [1, 9]}}, "takes one integer parameter"),
        ({"constraints": ["gb < 40"]}, "goes only by out-of-memory"),
        ({"asha": {}, "steps": 9, "objective": {"metric": "a", "goal": "min"}}, "run to their end"),
    ],
)
def test_what_it_cannot_search_is_refused(lab, keys, message):
    largest(lab, [1], **keys)
    assert message in lab.refusal()
