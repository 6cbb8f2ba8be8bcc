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
from collections import Counter
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, NoReturn

import pytest

from . import report, trials
from ._pytest_cells import Cells, name_of_test, unwrap_scalar
from ._trials import fail_previous_trial

_OUT_OF_MEMORY = re.compile(
    r"(?i)out.?of.?memory|\boom\b|\bMemoryError|not enough memory|can't allocate memory"
)

# These would write a report of only some tests, or choose tests by what an earlier process saw.
_WHOLE_SESSION_OPTIONS = {
    "xmlpath": "--junitxml",
    "benchmark_json": "--benchmark-json",
    "benchmark_save": "--benchmark-save",
    "benchmark_autosave": "--benchmark-autosave",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
}


def _causes_of(error: BaseException | None) -> list[BaseException]:
    causes = []
    while error and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


def _numbers_among(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keeps the values that are real numbers, including those of NumPy and torch."""
    values = {name: unwrap_scalar(value) for name, value in pairs}
    return {name: value for name, value in values.items() if isinstance(value, (int, float))}


class _Plugin:
    def __init__(self) -> None:
        # The report and the exception of each phase of the present test, and of each of its subtests.
        self._outcomes: list[tuple[Any, BaseException | None]] = []
        self._warnings: list[str] = []
        self._case_counts: Counter[str] = Counter()
        self.has_run_trials = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        options = vars(config.option)
        # Onward runs the tests side by side itself, and pytest-benchmark turns itself off under xdist.
        options.update(dist="no", tx=[], numprocesses=0, maxfail=0)
        # This variable is inherited when a test of another suite, under xdist, starts the run.
        os.environ.pop("PYTEST_XDIST_WORKER", None)
        for name, flag in _WHOLE_SESSION_OPTIONS.items():
            if options.get(name):
                options[name] = None
                self._warnings.append(
                    f"pytest's {flag} is ignored, because no process sees all the tests. "
                    "'onward results' has them all, and --retry runs failed ones again."
                )

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leaves out run folders, which hold Onward's package and snapshots of the tests."""
        return (collection_path / "journal" / "000001.jsonl").exists() or None

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            reason = report.longrepr[2].removeprefix("Skipped: ")
            self._warnings.append(f"pytest skips all of {report.nodeid}, so it has no trials: {reason}")

    def pytest_itemcollected(self, item: Any) -> None:
        self._case_counts[name_of_test(item)] += 1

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
        cells = Cells(session.items, self._case_counts)
        if path := os.environ.get("ONWARD_COLLECT_TO"):
            Path(path).write_text(json.dumps({"tests": cells.params, "warnings": self._warnings}))
            return True
        successors = dict(zip(session.items, session.items[1:]))
        for trial in trials():
            if item := cells.find(trial.params):
                trial.exit_code = self._run(item, successors.get(item))
            elif "revision" in trial.params and "ONWARD_SNAPSHOT" in os.environ:
                report({"status": "skipped", "reason": "this revision has no such test"})
            else:
                print(
                    "error: pytest no longer collects this test. The suite has changed since the run started, "
                    "or its tests differ from one process to the next.",
                    file=sys.stderr,
                )
                trial.exit_code = 1
        self._end_earlier_fixtures(session)
        self.has_run_trials = True
        return True

    def _run(self, item: Any, successor: Any) -> int:
        """Runs one test, and returns the trial's exit code.

        `successor` is the test that plain pytest would run next. The fixtures that it does not share end with this
        test, so an error in their teardown fails the same test as under plain pytest.
        """
        self._outcomes.clear()
        item.user_properties.clear()
        self._end_earlier_fixtures(item.session, but_for=item)
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=successor)
        except pytest.exit.Exception as request:
            self._end_fixtures(item.session)
            print(f"error: the test called pytest.exit: {request}", file=sys.stderr)
            self._exit_at_once()
        except KeyboardInterrupt:
            self._end_fixtures(item.session)
            traceback.print_exc()
            self._exit_at_once()
        metrics = _numbers_among(item.user_properties) | self._take_benchmark(item.config)
        for outcome, error in self._outcomes:
            if outcome.failed:
                return self._fail(item, outcome, error)
        # The outcomes of subtests come before the test's own, and a skipped subtest does not skip the test.
        for outcome, skip in {outcome.when: (outcome, error) for outcome, error in self._outcomes}.values():
            if outcome.skipped:
                metrics |= self._describe_skip(outcome, skip)
        if metrics:
            report(metrics)
        return 0

    @staticmethod
    def _end_fixtures(session: Any, but_for: Any = None) -> str | None:
        """Ends the fixtures that the test `but_for` does not share, and returns the error of their teardown."""
        try:
            session._setupstate.teardown_exact(but_for)
        except (Exception, pytest.fail.Exception) as error:
            return f"{type(error).__name__}: {error}".splitlines()[0]
        return None

    def _end_earlier_fixtures(self, session: Any, but_for: Any = None) -> None:
        """Ends the fixtures that are left because this process did not get the test that they end with."""
        if error := self._end_fixtures(session, but_for):
            fail_previous_trial(f"in the teardown of a fixture: {error}")

    @staticmethod
    def _take_benchmark(config: Any) -> dict[str, Any]:
        metrics: dict[str, Any] = {}
        benchmarks = getattr(getattr(config, "_benchmarksession", None), "benchmarks", [])
        for benchmark in benchmarks:
            metrics |= _numbers_among(benchmark.extra_info.items())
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

    def _fail(self, item: Any, outcome: Any, error: BaseException | None) -> int:
        """Prints why the test failed. Onward takes the last error in the log for the cause."""
        if not error or isinstance(error, pytest.fail.Exception):
            print(f"error: {error or outcome.longrepr}", file=sys.stderr)
        elif isinstance(item, pytest.DoctestItem):
            print(outcome.longreprtext, "error: the doctest failed", sep="\n", file=sys.stderr)
            if "UNEXPECTED EXCEPTION" in outcome.longreprtext:
                self._end_fixtures(item.session)
                self._exit_at_once()
        elif isinstance(error, AssertionError):
            # pytest's explanation quotes the compared values, which may read like an error of their own.
            text = str(error)
            summary = text.splitlines()[0] if text.startswith("assert ") else text.split("\nassert ")[0]
            print(outcome.longreprtext, f"AssertionError: {summary}", sep="\n", file=sys.stderr)
        else:
            # Any other error may have left a GPU or a fixture broken, so the next test gets a new process.
            self._end_fixtures(item.session)
            traceback.print_exception(type(error), error, error.__traceback__)
            self._exit_at_once()
        return 1

    @staticmethod
    def _exit_at_once() -> NoReturn:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


if __name__ == "__main__":
    # The garbage collector only slows a process that just lists the tests, and any that is about to exit.
    if "ONWARD_COLLECT_TO" in os.environ:
        gc.disable()
    plugin = _Plugin()
    code = pytest.main(["--capture=no", "--quiet", *sys.argv[1:]], plugins=[plugin])
    gc.freeze()
    # A failed test has failed its own trial, and must not fail the last one too.
    sys.exit(0 if plugin.has_run_trials and code == pytest.ExitCode.TESTS_FAILED else code)
