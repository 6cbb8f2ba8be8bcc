"""Headless Chromium. A test fails if its page logs anything or reaches for anything else."""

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
  };
}"""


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
        self.check()
        self.home, self.requests = address, []
        self.page.goto("about:blank")
        self.page.goto(address)
        self.settle()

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


@pytest.fixture
def viewer(lab):
    chromium = shutil.which(os.environ.get("ONWARD_BROWSER", "chromium"))
    if not chromium:
        cannot_run("there is no chromium on the PATH; scripts/test --all installs it, or set ONWARD_BROWSER")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        viewer = Viewer(lab, browser.new_page(locale="en-US"))
        yield viewer
        browser.close()
    viewer.check()
