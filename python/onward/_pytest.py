"""The command of a `pytest` spec. It runs pytest with a plugin that takes its tests from Onward, one for each trial.

With ONWARD_COLLECT_TO, it only writes the tests to that file.
"""

from __future__ import annotations

import gc
import json
import os
import re
import sys
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import report, trials
from ._pytest_cells import Cells

_OUT_OF_MEMORY = re.compile(
    r"(?i)out.?of.?memory|\boom\b|\bMemoryError|not enough memory|can't allocate memory"
)


def _causes_of(error: BaseException | None) -> list[BaseException]:
    causes = []
    while error and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


class _Plugin:
    def __init__(self) -> None:
        self._outcomes: list[
            tuple[Any, BaseException | None]
        ] = []  # the report and the exception of each phase

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        # Onward runs the tests side by side itself, and pytest-benchmark turns itself off under xdist.
        vars(config.option).update(dist="no", tx=[], numprocesses=0)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        result = yield
        self._outcomes.append((result.get_result(), call.excinfo and call.excinfo.value))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, None]:
        """Leaves out pytest's letter for each test, so that a silent test needs no log file."""
        result = yield
        category, _, word = result.get_result()
        result.force_result((category, "", word))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        if session.testsfailed:
            raise session.Interrupted("the tests could not be collected")
        cells = Cells(session.items)
        if path := os.environ.get("ONWARD_COLLECT_TO"):
            Path(path).write_text(json.dumps(cells.params))
            return True
        for trial in trials():
            item = cells.find(trial.params)
            if not item:
                print(
                    "error: the suite no longer has this test. Run again to collect it anew.", file=sys.stderr
                )
                trial.exit_code = 1
                continue
            trial.exit_code = self._run(item)
        return True

    def _run(self, item: Any) -> int:
        self._outcomes.clear()
        item.user_properties.clear()
        # The next test is not known, so the fixtures of this one's module stay until a test from another comes.
        item.session._setupstate.teardown_exact(item)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        metrics: dict[str, Any] = {
            name: value for name, value in item.user_properties if isinstance(value, (int, float))
        }
        metrics |= self._take_benchmark(item.config)
        for outcome, error in self._outcomes:
            if outcome.failed:
                return self._fail(outcome, error)
            if outcome.skipped:
                metrics |= self._describe_skip(outcome, error)
        if metrics:
            report(metrics)
        return 0

    @staticmethod
    def _take_benchmark(config: Any) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        benchmarks = getattr(getattr(config, "_benchmarksession", None), "benchmarks", [])
        for benchmark in benchmarks:
            metrics |= {
                name: value for name, value in benchmark.extra_info.items() if isinstance(value, (int, float))
            }
            if benchmark.stats.data:
                metrics |= {"time_s": benchmark.stats.data, "rounds": len(benchmark.stats.data)}
        benchmarks.clear()
        return metrics

    @staticmethod
    def _describe_skip(outcome: Any, error: BaseException | None) -> dict[str, str]:
        if hasattr(outcome, "wasxfail"):
            reason = f"xfail: {outcome.wasxfail}" if outcome.wasxfail else "xfail"
        else:
            reason = outcome.longrepr[2].removeprefix("Skipped: ")
        # A suite often catches an out-of-memory, and skips the test. A mark that skips it beforehand is only a skip.
        for cause in _causes_of(error) if outcome.when == "call" or len(_causes_of(error)) > 1 else []:
            if _OUT_OF_MEMORY.search(text := f"{type(cause).__name__}: {cause}"):
                return {"status": "oom", "reason": text.splitlines()[0]}
        return {"status": "skipped", "reason": reason}

    @staticmethod
    def _fail(outcome: Any, error: BaseException | None) -> int:
        if error and not isinstance(error, pytest.fail.Exception):
            traceback.print_exception(type(error), error, error.__traceback__)
        else:
            print(f"error: {error or outcome.longrepr}", file=sys.stderr)
        if error and not isinstance(error, (AssertionError, pytest.fail.Exception)):
            # Any other error may have left a GPU or a fixture broken, so the next test gets a new process.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(1)
        return 1


if __name__ == "__main__":
    # The garbage collector only slows a process that just lists the tests, and any that is about to exit.
    if "ONWARD_COLLECT_TO" in os.environ:
        gc.disable()
    code = pytest.main(["--capture=no", "--quiet", *sys.argv[1:]], plugins=[_Plugin()])
    gc.freeze()
    sys.exit(code)
