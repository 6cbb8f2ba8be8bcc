"""A pytest plugin for the previous release's tests. It names those that cannot pass against today's binary."""

import pytest

# These must fail, for a reason that CHANGELOG.md gives. Each key is the start of a test's name.
CORRECTED = {
    "test_asha_stops_what_is_not_in_the_best_part": "the evidence names the cut-off",
    "test_a_script_that_never_checkpoints_gets_an_error_and_no_loop[never": "PBT gives up after two trials",
    "test_every_row_has_the_same_fields": "rows have new fields",
    "test_clean_frees_all_but_the_best": "rows have the new field 'checkpoint', which 'clean' changes",
    "test_doctor_says_what_it_found_and_what_follows": "'doctor' has a new topic",
    "test_the_sections_of_this_test_are_all_that_the_schema_has": "the schema has new sections",
}
LEFT_OUT = {
    "test_the_demo_loses_and_repeats_nothing": "it builds and runs the released source",
    "test_with_no_terminal_watch_prints_a_line_for_each_change[table": "it does not wait for the trials' start",
    'test_jobs_that_cannot_run_stop_the_run_with_the_cause_and_fail_no_trial[{"resources": {"nodes"': "the job now stays queued",
}


def pytest_collection_modifyitems(items):
    for item in items:
        for name, reason in CORRECTED.items():
            if item.name.startswith(name):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
        for name, reason in LEFT_OUT.items():
            if item.name.startswith(name):
                item.add_marker(pytest.mark.skip(reason=reason))
