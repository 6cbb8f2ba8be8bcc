#!/usr/bin/env python3
"""Measures the report of a large run: its size, and how soon a browser makes it usable."""

import argparse
import json
import math
import os
import random
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import ONWARD, Figure, report, scratch_folder, timed
from playwright.sync_api import Browser, Page, sync_playwright

SPIKE = 99.0

# Each trial has its own curves, with noise in every digit, since smoother ones would compress unrealistically
# well.
COMMAND = 'cp "curves/{{trial}}" "$ONWARD_METRICS" && cat "curves/{{trial}}.log"'


def make_run(folder: Path, trials: int, steps: int) -> None:
    spec = {
        "command": COMMAND,
        "matrix": {"lr": [round(1e-5 * 1.1**i, 8) for i in range(100)], "width": list(range(trials // 100))},
        "objective": {"metric": "loss", "goal": "min"},
    }
    (folder / "large.json").write_text(json.dumps(spec))
    timed([ONWARD, "plan", "large.json", "--all", "--format", "json"], folder)
    (folder / "curves").mkdir()
    draw = random.Random(0)
    for planned in json.loads((folder / "output.log").read_text())["trials"]:
        floor, spike_at = draw.random(), draw.randrange(1, steps - 1)
        losses = [floor + math.exp(-5 * step / steps) + 0.1 * draw.random() for step in range(steps)]
        losses[spike_at] = SPIKE
        path = folder / "curves" / planned["trial"]
        path.write_text(
            "".join(
                f'{{"step": {step + 1}, "loss": {loss}, "accuracy": {1 / (1 + loss)}}}\n'
                for step, loss in enumerate(losses)
            )
        )
        log = "".join(f"step {step}: loss {losses[step]}\n" for step in range(0, steps, 10))
        path.with_suffix(".log").write_text(log)
    timed([ONWARD, "run", "large.json", "-q", "-j2"], folder)


def until_drawn(page: Page, action: Callable[[], object], selector: str) -> float:
    """Returns the seconds from the action until an element that matches the selector has been painted."""
    start = time.perf_counter()
    action()
    page.wait_for_selector(f"#page[aria-busy=false] {selector}")
    page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
    return time.perf_counter() - start


def visit(browser: Browser, address: str) -> tuple[dict[str, float], bool]:
    """Returns the seconds of each step of a visit, and whether the worst trial's curve has its spike."""
    page = browser.new_page()
    took = {"open": until_drawn(page, lambda: page.goto(address), "main")}
    for tab in ["Matrix", "Parallel", "Curves", "Timeline", "Trials"]:
        link = page.locator("nav").get_by_text(tab)
        took[tab] = until_drawn(page, link.click, f"#view-{tab.lower()}")
    box = page.get_by_role("searchbox")
    took["filter"] = until_drawn(page, lambda: box.fill("loss>0.5"), "table")
    heading = page.get_by_role("button", name="loss")
    heading.click()
    took["sort"] = until_drawn(page, heading.click, "[aria-sort=descending]")
    took["trial"] = until_drawn(page, page.locator("tbody a").first.click, "canvas")
    drawn = page.locator("canvas").first.evaluate("(canvas) => Chart.getChart(canvas).data.datasets[0].data")
    page.close()
    return took, max(point["y"] for point in drawn) == SPIKE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="where to leave a copy of the report")
    options = parser.parse_args()

    with scratch_folder() as name, sync_playwright() as playwright:
        folder = Path(name)
        make_run(folder, options.trials, options.steps)
        writing_s = timed([ONWARD, "report", "large.json"], folder)
        file = folder / "report.html"
        megabytes = file.stat().st_size / 1e6
        if options.keep:
            shutil.copy(file, options.keep)
        chromium = shutil.which(os.environ.get("ONWARD_BROWSER", "chromium"))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        visits = [visit(browser, file.as_uri()) for _ in range(options.rounds)]

    took = {step: statistics.median(times[step] for times, _ in visits) for step in visits[0][0]}
    opening_s = took.pop("open")
    steps = ", ".join(f"{step} {seconds:.2f} s" for step, seconds in took.items())
    run = f"{options.trials:,} trials of {options.steps:,} steps"
    return report(
        [
            Figure(f"The report of {run}", megabytes, 10, " MB", f"Written in {writing_s:.1f} s."),
            Figure("From opening it to the drawn overview", opening_s, 2, " s"),
            Figure("The slowest step after that", max(took.values()), 2, " s", steps),
            Figure("Visits that missed a one-step spike", sum(not kept for _, kept in visits), 0, ""),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
