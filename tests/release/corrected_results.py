"""A pytest plugin for the previous release's tests. It names those that must fail against today's binary."""

import pytest

# Each test, with the row of CHANGELOG.md that corrects what it expects.
CORRECTED = {}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in CORRECTED:
            item.add_marker(pytest.mark.xfail(reason=CORRECTED[item.name], strict=True))
