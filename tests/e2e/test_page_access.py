"""Every view works by keyboard, for a screen reader, and in Firefox."""

import csv
import sys

import pytest
from browser import viewer as viewer
from firefox import firefox_in
from lab import ROOT, WITH_SERVICE, cannot_run, wait_for
from pages import population

pytestmark = pytest.mark.slow

AXE = ROOT / "web" / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""
CONTROLS = "main :is(a, button, input, select, summary, [tabindex='0'])"
# What a view says, and whether each of its charts has been painted.
CONTENTS = """
const isPainted = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
const main = document.querySelector("main");
return [main.textContent, [...main.querySelectorAll("canvas")].map(isPainted)];
"""
TRIAL = """
import onward, sys, time
time.sleep(0.03)  # for some telemetry
p = onward.params()
print("loading", p["model"])
if p["model"] == "large" and p["backend"] == "fused": sys.exit("RuntimeError: no kernel")
speed = {"eager": 1, "fused": 2}[p["backend"]] * float(open("speed").read())
for step in range(1, 9): onward.report(step=step, latency_s=(len(p["model"]) + onward.seed() / 9 + 1 / step) / speed)
"""


def report_of_a_suite(lab):
    """Returns the address of a report with every view but Search."""
    lab.write("trial.py", TRIAL)
    lab.spec(
        command=[sys.executable, "-S", "trial.py"],
        service=WITH_SERVICE["service"],
        matrix={"model": ["tiny", "large"], "backend": ["eager", "fused"]},
        repeat=2,
        metrics={"latency_s": {"goal": "min"}},
        telemetry={"interval": "10ms"},
    )
    for folder, speed in {"old": "1", "new": "0.8"}.items():
        lab.write("speed", speed)
        lab.run("--dir", folder, code=1)
    lab.onward("report", "old", "new", "--against", "old", "--out", "suite.html")
    return (lab.folder / "suite.html").as_uri()


def report_of_a_population(lab):
    population(lab, steps=8)
    lab.run()
    lab.onward("report", "spec.yaml", "--out", "population.html")
    return (lab.folder / "population.html").as_uri()


def fragments_of(viewer):
    """Those of the tabs, of a trial, and of two trials."""
    tabs = [f"#{tab.lower()}" for tab in viewer.tabs()]
    viewer.go("Trials")
    return [*tabs, viewer.page.locator("tbody a").last.get_attribute("href"), "#pair"]


def main_of(fragment):
    return "main[id^=trial]" if fragment.startswith("#trial?") else f"#view-{fragment[1:]}"


@pytest.mark.parametrize("report", [report_of_a_suite, report_of_a_population])
def test_the_keyboard_reaches_every_control_and_axe_finds_nothing_serious(lab, viewer, report):
    if not AXE.exists():
        cannot_run("axe-core is not in web/node_modules; scripts/test --all installs it")
    viewer.open(report(lab))
    page = viewer.page
    page.evaluate(AXE.read_text())
    fragments = fragments_of(viewer)
    if report is report_of_a_population:
        fragments = ["#search", "#timeline"]
    else:
        assert len(fragments) == 13
    for fragment in fragments:
        if (tab := page.locator(f"nav a[href='{fragment}']")).count() > 0:
            tab.press("Enter")
        else:
            page.goto(viewer.home + fragment)
        viewer.settle(main_of(fragment))
        for scheme, width in [("dark", 360), ("light", 1280)]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_selector(f"html[data-theme={scheme}]")
            assert page.evaluate(SERIOUS_FINDINGS) == [], (fragment, scheme)
        page.locator("main").focus()
        controls = page.locator(CONTROLS).filter(visible=True)
        controls.evaluate_all(
            "(all) => all.forEach((e) => e.addEventListener('focus', () => (e.isReached = true)))"
        )
        for _ in range(controls.count()):
            page.keyboard.press("Tab")
        assert controls.evaluate_all("(all) => all.filter((e) => !e.isReached).map((e) => e.outerHTML)") == []


@pytest.mark.filterwarnings("ignore:'telnetlib' is deprecated")
def test_firefox_shows_what_chromium_does(lab, viewer):
    with firefox_in(lab) as firefox:

        def wait_until_drawn(main):
            wait_for(lambda: firefox.find_elements("css selector", f"#page[aria-busy=false] {main}"))

        def click(selector):
            firefox.find_element("css selector", selector).click()

        for address in [report_of_a_population(lab), report_of_a_suite(lab)]:
            viewer.open(address)
            firefox.navigate(address)
            wait_until_drawn("main")
            for fragment in fragments_of(viewer) if address.endswith("suite.html") else ["#search"]:
                viewer.page.goto(address + fragment)
                viewer.settle(main_of(fragment))
                firefox.navigate(address + fragment)
                wait_until_drawn(main_of(fragment))
                text, painted = firefox.execute_script(CONTENTS)
                expected_text, expected_painted = viewer.page.evaluate(f"() => {{ {CONTENTS} }}")
                # The two put different spaces into a time of day.
                assert (text.split(), painted) == (expected_text.split(), expected_painted), fragment
                assert all(painted), fragment

        click("nav a[href='#parallel']")
        wait_until_drawn("#view-parallel")
        brush = firefox.find_elements("css selector", ".brush")[1]
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, -100, origin=brush).pointer_down().pointer_move(0, -200, origin=brush)
        mouse.pointer_up().perform()
        firefox.find_element("css selector", "input[type=search]").send_keys(" status=ok")
        click("button[aria-label^='Save PNG']")
        click("button[aria-label^='Save CSV']")
        picture = lab.folder / "saved" / "parallel-coordinates.png"
        wait_for(lambda: picture.exists() and picture.read_bytes().startswith(b"\x89PNG"))
        rows = list(csv.DictReader(wait_for(lambda: lab.read("saved/selected-trials.csv")).splitlines()))
        assert len(rows) == 4 and all("model=tiny backend=fused" in row["parameters"] for row in rows)
