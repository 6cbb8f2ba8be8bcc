"""Headless Chromium. A test fails if its page logs anything or reaches for anything else."""

import contextlib
import csv
import os
import shutil

import pytest
from lab import PATIENCE_S, cannot_run
from playwright.sync_api import expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)>"

expect.set_options(timeout=1000 * PATIENCE_S)

CHART_OF = """(element) => {
  const chart = Chart.getChart(element.querySelector("canvas"));
  const plain = (point) => Object.fromEntries(Object.entries(point).filter(([, v]) => typeof v !== "function"));
  return {
    datasets: chart.data.datasets.map(({ data }) => data.map(plain)),
    rules: chart.config.options.plugins.rules.rules,
    x: chart.scales.x.type,
    y: chart.scales.y.type,
    limits: { x: [chart.scales.x.min, chart.scales.x.max], y: [chart.scales.y.min, chart.scales.y.max] },
    ticks: { x: chart.scales.x.ticks.map(({ label }) => label), y: chart.scales.y.ticks.map(({ label }) => label) },
  };
}"""

POINT_OF = """(element, [dataset, index]) => {
  const chart = Chart.getChart(element.querySelector("canvas"));
  const { x, y } = chart.getDatasetMeta(dataset).data[index];
  const { data, tip } = chart.data.datasets[dataset];
  return { position: { x, y }, tip: (data[index].tip ?? tip)(data[index]) };
}"""

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CHROMIUM = pytest.StashKey()


class Viewer:
    def __init__(self, lab, page):
        self.lab = lab
        self.page = page
        self.home = None
        self.complaints = []
        self.requests = []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("dialog", lambda dialog: (self.complaints.append("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, address):
        # A live page goes on asking its server until it has been left.
        self.page.goto("about:blank")
        self.check()
        self.home, self.requests = address, []
        self.page.goto(address)
        self.settle()

    def elsewhere(self, **device):
        """Another viewer, as on a phone or in another time zone."""
        return viewer_in(self.lab, self.page.context.browser, **device)

    def report(self, *arguments):
        self.lab.onward("report", *arguments)
        self.open((self.lab.folder / "report.html").as_uri())

    def check(self):
        assert self.complaints == []
        assert [url for url in self.requests if not url.startswith((self.home, "data:"))] == []

    def settle(self, main="main"):
        self.page.wait_for_selector(f"#page[aria-busy=false] {main}")

    def tabs(self):
        return self.page.locator("nav a").all_inner_texts()

    def go(self, tab):
        self.page.locator("nav").get_by_text(tab).click()
        self.settle(f"#view-{tab.lower()}")

    def open_trial(self, trial):
        self.go("Trials")
        self.page.get_by_role("link", name=trial[:8]).click()
        self.settle("main[id^=trial]")

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def rows(self, table):
        """Each row as a dict by heading."""
        lines = self.page.get_by_role("table", name=table, exact=True).evaluate(
            "(table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        headings = [heading.rstrip("↕↑↓") for heading in lines[0]]
        return [dict(zip(headings, line, strict=True)) for line in lines[1:]]

    def column(self, heading, table="Trials"):
        return [row[heading] for row in self.rows(table)]

    def chart(self, label):
        """What Chart.js was given to draw."""
        return self.page.get_by_role("img", name=label).evaluate(CHART_OF)

    def point(self, label, dataset, index):
        """Where a point is on its chart, and the lines of its tooltip."""
        return self.page.get_by_role("img", name=label).evaluate(POINT_OF, [dataset, index])

    def save(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        download.value.save_as(path := self.lab.folder / "saved" / download.value.suggested_filename)
        return path

    def saved_csv(self, table):
        with open(self.save(f"Save CSV: {table}"), encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def tour(self):
        """Opens every view in both themes and on a phone, where none may be wider than the screen."""
        for scheme, width in [("dark", 360), ("light", 1280)]:
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 800})
            expect(self.page.locator("html")).to_have_attribute("data-theme", scheme)
            for tab in reversed(self.tabs()):
                self.go(tab)
                assert self.page.evaluate("document.documentElement.scrollWidth") <= width, tab
                assert self.page.locator("img").count() == 0, tab


def chromium_of(module):
    """The tests of one file share a browser."""
    if CHROMIUM not in module.stash:
        path = shutil.which(os.environ.get("ONWARD_BROWSER", "chromium"))
        if not path:
            cannot_run(
                "there is no chromium on the PATH; scripts/test --all installs it, or set ONWARD_BROWSER"
            )
        playwright = sync_playwright().start()
        module.addfinalizer(playwright.stop)
        # Users have scrollbars, and one that appears makes lines wrap anew.
        module.stash[CHROMIUM] = playwright.chromium.launch(
            executable_path=path, args=CHROMIUM_FLAGS, ignore_default_args=["--hide-scrollbars"]
        )

        def close():
            module.stash[CHROMIUM].close()
            del module.stash[CHROMIUM]

        module.addfinalizer(close)
    return module.stash[CHROMIUM]


@contextlib.contextmanager
def viewer_in(lab, chromium, **device):
    with chromium.new_context(locale="en-US", **device) as context:
        viewer = Viewer(lab, context.new_page())
        yield viewer
    viewer.check()


@pytest.fixture
def viewer(lab, request):
    with viewer_in(lab, chromium_of(request.node.getparent(pytest.Module))) as viewer:
        yield viewer
