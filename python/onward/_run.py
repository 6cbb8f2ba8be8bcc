"""`Run`, through which Python reads and steers a run, and `load`."""

from __future__ import annotations

import html
import json
import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._binary import OnwardError, Output, flags_of, json_of, output_of, start
from ._frames import frame_of
from ._progress import Display, Transcript, choose_display, describe_counts

if TYPE_CHECKING:
    import pandas as pd

# A notebook's table leaves these out, so that the parameters and the metrics fit.
_DETAILS = [
    "exit_code",
    "signal",
    "host",
    "accelerator_model",
    "timestamp",
    "checkpoint",
    "user_s",
    "system_s",
]
_latest_work: dict[Path, bytes] = {}


class Report:
    """The page of `onward report`, which a notebook shows inline."""

    def __init__(self, text: str, height: int) -> None:
        self.html = text
        self._height = height

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # Without a base of its own, the page's links would lead to the notebook.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts allow-downloads" title="Onward report" '
            f'style="width: 100%; height: {self._height}px; border: 0"></iframe>'
        )


class Run:
    """A run, or another tool's results. It holds only their path, so each call reads them as they are now.

    Keywords are the flags of the command of the same name. A call raises OnwardError if its command fails.
    """

    def __init__(
        self, path: str | os.PathLike[str], background_pid: int | None = None, work: bytes | None = None
    ) -> None:
        """`work` stands for the spec and the function that this process has just started there."""
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        self._background_pid = background_pid
        self._work = work
        if work:
            _latest_work[self.path] = work

    def _source(self) -> str:
        if self._work and self._work != _latest_work[self.path]:
            Display().say(
                f"warning: another spec or function has run in {self.path} since, and these are its results. "
                "To compare two runs, give each a dir= of its own."
            )
        return str(self.path)

    def results(
        self,
        *,
        where: str | None = None,
        all: bool = False,
        require: str | Sequence[str] = (),
        key: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """Returns a row for each trial."""
        flags = flags_of({"where": where, "all": all, "require": require, "key": key})
        return frame_of("results", self._source(), *flags, times=["timestamp"])

    def summary(
        self,
        *,
        metric: str | Sequence[str] = (),
        where: str | None = None,
        all: bool = False,
        discard: int | None = None,
        require: str | Sequence[str] = (),
        key: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """Returns a row for each cell, with the statistics of its repeats in columns such as `loss.mean`."""
        flags = flags_of(
            {"metric": metric, "where": where, "all": all, "discard": discard, "require": require, "key": key}
        )
        return frame_of("summary", self._source(), *flags, times=["timestamp"])

    def curves(self, trial: str | None = None, *, all: bool = False) -> pd.DataFrame:
        """Returns a row for each step of each trial, or of one, as `onward metrics` does."""
        return frame_of("metrics", self._source(), *([trial] if trial else []), *flags_of({"all": all}))

    def sql(self, query: str, *, all: bool = False, key: str | Sequence[str] = ()) -> pd.DataFrame:
        """Returns the answer to a query over the tables `trials`, `attempts`, `metrics` and `telemetry`."""
        return frame_of("sql", *flags_of({"all": all, "key": key}), "--", self._source(), query)

    def best(
        self,
        *,
        metric: str | None = None,
        where: str | None = None,
        top: int | None = None,
        per: str | Sequence[str] = (),
    ) -> Any:
        """Returns the winner as a dict, as `onward best --format json` does, or with `top` or `per` a list of them.

        With several objectives it returns the Pareto front, as a list. `metric` is, for example, "loss:min".
        """
        return json_of(
            "best", self._source(), *flags_of({"metric": metric, "where": where, "top": top, "per": per})
        )

    def importance(self, *, metric: str | None = None, where: str | None = None) -> pd.DataFrame:
        """Returns how much each parameter matters, the largest first."""
        return frame_of("importance", self._source(), *flags_of({"metric": metric, "where": where}))

    def logs(self, trial: str, *, stderr: bool = False, attempt: int | None = None) -> str:
        """Returns what a trial has printed. A function's traceback is in `stderr`."""
        flags = flags_of({"stderr": stderr, "attempt": attempt})
        return output_of("logs", self._source(), trial, *flags).decode(errors="replace")

    def report(self, *, height: int = 720) -> Report:
        """Returns the page of `onward report`. `height` is in pixels, for a notebook."""
        return Report(output_of("report", self._source(), "--out=-").decode(), height)

    def status(self) -> dict[str, Any]:
        """Returns how far the run has come, as `onward status --format json` does."""
        return dict(json_of("status", str(self.path)))

    def stop(self, *, force: bool = False) -> Run:
        """Ends the running trials and the run, which can be resumed. It returns once they have ended."""
        output_of("stop", str(self.path), *flags_of({"force": force}))
        return self

    def wait(self, timeout: float | None = None, *, quiet: bool = False) -> Run:
        """Shows the progress until the run ends. After an interrupt or a TimeoutError, the run goes on."""
        display = choose_display(quiet)
        messages = []
        with start(["status", str(self.path), "--watch", "--format=jsonl"]) as watcher:
            try:
                for is_record, line in Output(watcher).lines(timeout):
                    display.update(json.loads(line)) if is_record else messages.append(line)
            finally:
                watcher.kill()
                display.close()
        if watcher.returncode != 0:
            raise OnwardError("\n".join(messages), watcher.returncode)
        if self._background_pid:
            self._show_ending(self._background_pid, display)
        return self

    def _show_ending(self, pid: int, display: Display) -> None:
        """Shows the messages of the run that this object started in the background, and raises its error."""
        while _is_running(pid):  # It has yet to print its summary and to run `on_finish`.
            time.sleep(0.02)
        self._background_pid = None
        transcript, is_ours = Transcript(display), False
        with open(self.path / "run.log", encoding="utf-8", errors="replace") as log:
            for line in log:
                if line.startswith('{"type":"started"'):
                    is_ours = json.loads(line)["pid"] == pid
                elif is_ours and line.startswith('{"type":"progress"'):
                    transcript.note_counts(json.loads(line))
                elif is_ours and not line.startswith('{"type":'):
                    transcript.add_message(line.rstrip("\n"))
        if error := transcript.take_error(is_fatal=False):
            raise OnwardError(error)

    def __repr__(self) -> str:
        try:
            return f"<Run {self.path}: {describe_counts(self.status()['counts'])}>"
        except OnwardError:  # Another tool's results have no status.
            return f"<Run {self.path}>"

    def _repr_html_(self) -> str | None:
        try:
            table = frame_of("results", str(self.path), is_quiet=True)
        except (ModuleNotFoundError, OnwardError):
            return None
        counts = describe_counts(Counter(table["status"]))
        table = table.drop(columns=_DETAILS, errors="ignore").dropna(axis="columns", how="all")
        return f"<p><b>{html.escape(str(self.path))}</b>: {counts}</p>" + str(
            table.to_html(index=False, max_rows=20, na_rep="", notebook=True)
        )


def _is_running(pid: int) -> bool:
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())  # It is empty for a zombie.
    except OSError:
        return False


def load(source: str | os.PathLike[str]) -> Run:
    """Opens a run folder, its spec, or the results of another tool. It raises OnwardError if that is none of them."""
    run = Run(source)
    if not (run.path / "journal").is_dir():
        output_of("results", str(run.path), "--where=false", is_quiet=True)
    return run
