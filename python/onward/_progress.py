"""Shows a run's progress and messages: in a notebook, on a terminal or in a log."""

from __future__ import annotations

import html
import shutil
import sys
import time
from collections.abc import Mapping
from typing import Any

_UNFINISHED = ("running", "paused", "pending")


def count_finished(counts: Mapping[str, int]) -> int:
    return sum(count for status, count in counts.items() if status not in _UNFINISHED)


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items())


def _describe(record: Mapping[str, Any]) -> str:
    """Describes a record of `run --progress`, or the output of `status`."""
    parts = [f"{count_finished(record['counts']):,}/{record['total']:,}", describe_counts(record["counts"])]
    if best := record.get("best"):
        params = " ".join(f"{name}={_short(value)}" for name, value in best["params"].items())
        parts.append(f"best {best['metric']} {_short(best['value'])} with {params}".removesuffix(" with "))
    return "".join(c if c.isprintable() else "?" for c in " · ".join(filter(None, parts)))


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _share_done(record: Mapping[str, Any]) -> float:
    return count_finished(record["counts"]) / max(int(record["total"]), 1)


class Display:
    """Shows only messages. Its subclasses show the progress too."""

    def update(self, record: Mapping[str, Any]) -> None:
        pass

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class _Log(Display):
    _INTERVAL_S = 10

    def __init__(self) -> None:
        self._next_line = time.monotonic() + 1

    def update(self, record: Mapping[str, Any]) -> None:
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + self._INTERVAL_S
            self.say(_describe(record))


class _Terminal(Display):
    _BAR_WIDTH = 20

    def __init__(self) -> None:
        self._bar = ""

    def update(self, record: Mapping[str, Any]) -> None:
        filled = round(self._BAR_WIDTH * _share_done(record))
        line = f"{'█' * filled}{'░' * (self._BAR_WIDTH - filled)} {_describe(record)}"
        self._bar = line[: shutil.get_terminal_size().columns - 1]
        self._draw("")

    def say(self, line: str) -> None:
        self._draw(line + "\n")

    def close(self) -> None:
        self._bar = ""
        self._draw("")

    def _draw(self, above: str) -> None:
        print(f"\r\x1b[K{above}{self._bar}", end="", file=sys.stderr, flush=True)


class _Notebook(Display):
    def __init__(self) -> None:
        self._handle: Any = None

    def update(self, record: Mapping[str, Any]) -> None:
        text = _describe(record)
        bar = f'<progress value="{_share_done(record):.3f}"></progress> {html.escape(text)}'
        bundle = {"text/plain": text, "text/html": bar}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)

    def say(self, line: str) -> None:
        # A notebook shows standard error in red.
        print(line, file=sys.stderr if line.startswith(("warning:", "error:")) else sys.stdout, flush=True)


def choose_display(is_quiet: bool) -> Display:
    if is_quiet:
        return Display()
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _Notebook()
    return _Terminal() if sys.stderr.isatty() else _Log()


class Transcript:
    """Passes what `onward run --progress` writes to a display, but holds an error back for an exception."""

    def __init__(self, display: Display) -> None:
        #: The `started` record, once the run has started.
        self.start: Mapping[str, Any] | None = None
        self._display = display
        self._has_work_left = True
        self._error: list[str] = []

    def add_record(self, record: Mapping[str, Any]) -> None:
        if record["type"] == "started":
            self.start = record
        elif record["type"] == "progress":
            self.note_counts(record)
            self._display.update(record)

    def note_counts(self, record: Mapping[str, Any]) -> None:
        self._has_work_left = count_finished(record["counts"]) < record["total"]

    def add_message(self, line: str) -> None:
        if self._error or line.startswith("error: "):
            self._error.append(line)
        else:
            self._display.say(line)

    def take_error(self, is_fatal: bool) -> str:
        """Returns the error that has ended the run early, if one has. Any other was a hook's, and is shown."""
        lines, self._error = self._error, []
        if is_fatal or self._has_work_left:
            return "\n".join(lines)
        for line in lines:
            self._display.say(line)
        return ""
