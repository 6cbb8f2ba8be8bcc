"""Finding things in the page: filters, links, and the way back."""

import json

import pytest
from browser import expect
from browser import viewer as viewer
from pages import REPORT_CURVE, reporting

pytestmark = pytest.mark.slow

CELLS = [
    {"python": "3.9", "size": "small", "quant": None, "model": "bert large", "batch size": 8},
    {"python": "3.10", "size": "medium", "quant": "int8", "model": "bert", "batch size": 16},
    {"python": "3.11", "size": "large", "quant": "int8", "model": "it's", "batch size": 1024},
    {"python": "3.12", "size": "large", "quant": None, "model": "gpt", "batch size": 2048},
]
TRIAL = """
if p["model"] == "gpt": sys.exit("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
size = {"small": 1, "medium": 2, "large": 90000}[p["size"]]
onward.report(latency_ms=size * 6.00001, memory_bytes=size * 2**20, **{"tokens per s": size})
"""


@pytest.fixture
def search_box(lab, viewer):
    """That of the list of trials, in a run of CELLS."""
    reporting(lab, TRIAL, include=CELLS)
    lab.run(code=None)
    viewer.report("spec.yaml")
    viewer.go("Trials")
    return viewer.page.get_by_role("searchbox")


def test_a_filter_takes_what_the_tables_and_the_terminal_print(lab, viewer, search_box):
    ids = [row["trial"][:8] for row in lab.results()]
    expected = {
        "python>=3.10": [1, 2, 3],
        "python<3.10": [0],
        "python=3.1": [],
        "size>=medium": [1, 2, 3],
        "latency_ms<10ms": [0],
        "latency_ms > 0.01 s": [1, 2],
        "latency_ms=12 ms": [1],
        "latency_ms>8m 30s size=large": [2],
        "memory_bytes>=2 MiB": [1, 2],
        "exit_code=1": [3],
        f"trial={ids[2]}": [2],
        "status=OOM": [3],
        "status = 'ok' and quant == int8": [1, 2],
        "quant=null": [0, 3],
        "quant!=null": [1, 2],
        "quant=–": [0, 3],
        "model='bert large'": [0],
        'model="bert"': [1],
        "model=bert large": [0],
        r"model='it'\''s'": [2],
        "batch size>=1,024": [2, 3],
        '"batch size"=16': [1],
        "tokens per s<2": [0],
        f"{ids[0]} python=3.9 (repeat 0)": [0],
        "'out of memory'": [3],
    }

    def found(text):
        search_box.fill(text)
        assert search_box.get_attribute("aria-invalid") == "false", text
        return [ids.index(trial) for trial in viewer.column("trial")]

    assert {text: found(text) for text in expected} == expected

    for text, message in {
        "modle!=bert": "'modle' is not a parameter, a metric or a field. Did you mean 'model'?",
        "latency_ms<10GiB": "latency_ms is a number in ms, and '10GiB' is not.",
        "size>huge": "'huge' has no place among the values of size: small, medium, large.",
        "host>a": "host has no order, so it takes only = and !=.",
        "size=": "'size=' needs a value.",
        "size=small or size=large": "'or' is not understood. A trial must satisfy every term.",
    }.items():
        search_box.fill(text)
        expect(search_box).to_have_accessible_description(message)
        assert (search_box.get_attribute("aria-invalid"), viewer.column("trial")) == ("true", [])
    search_box.fill("size!=smal")
    expect(search_box).to_have_accessible_description(
        "No trial has size=smal. It has the values small, medium, large."
    )

    search_box.fill("")
    for heading, values in {
        "python": ["3.9", "3.10", "3.11", "3.12"],
        "size": ["small", "medium", "large", "large"],
    }.items():
        viewer.page.get_by_role("button", name=heading, exact=True).click()
        assert viewer.column(heading) == values


def test_a_status_that_no_trial_has_left_keeps_its_button(viewer, search_box):
    viewer.page.get_by_role("button", name="oom").click()
    search_box.fill("bert")
    assert viewer.column("trial") == []
    expect(viewer.page.get_by_role("button", pressed=True)).to_have_text("▲0 oom")


def test_versions_and_numbers_that_look_alike_each_keep_their_order(lab, viewer):
    lab.spec("command: 'true'\nmatrix: {py: [3.9, 3.10, 3.11], dropout: [0.5, 0.25, 0.10]}\n")
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Trials")
    viewer.page.get_by_role("searchbox").fill("py>=3.10 dropout>0.3")
    assert [(row["py"], row["dropout"]) for row in viewer.rows("Trials")] == [
        ("3.10", "0.5"),
        ("3.11", "0.5"),
    ]


def test_back_returns_to_the_place_in_the_list(lab, viewer):
    lab.write("many.csv", "x,time_s\n" + "".join(f"n{x},{x}\n" for x in range(1, 300)))
    viewer.report("many.csv")
    viewer.go("Trials")
    page = viewer.page
    page.get_by_role("button", name="Next").click()
    link = page.locator("tbody a").nth(70)
    link.scroll_into_view_if_needed()
    top, name = page.evaluate("scrollY"), link.inner_text()
    link.click()
    viewer.settle("main[id^=trial]")
    assert page.evaluate("scrollY") == 0 < top
    page.go_back()
    viewer.settle("#view-trials")
    assert (page.evaluate("scrollY"), page.locator(":focus").inner_text()) == (top, name)


def test_an_address_shows_the_same_in_another_time_zone(lab, viewer):
    def line(day):
        experiment = {"model": {"model_name": "m"}, "experiment": {"dynamo": "inductor"}}
        return json.dumps(experiment | {"metrics": {"total_time": [day]}, "timestamp": 86400 * day}) + "\n"

    lab.write("nights.jsonl", "".join(line(day) for day in [1, 1, 2, 2]))
    viewer.report("nights.jsonl")
    viewer.go("Matrix")
    viewer.page.locator(".heat tbody td a").last.click()
    viewer.settle("#view-trials")
    with viewer.elsewhere(timezone_id="America/Los_Angeles") as other:
        other.home = viewer.home
        other.page.goto(viewer.page.url)
        other.settle()
        assert other.rows("Trials") == viewer.rows("Trials")
        assert other.column("source") == ["1970-01-03"] * 2


def test_long_names_are_shortened_to_different_texts(lab, viewer):
    backends = [f"inductor-with-max-autotune-and-{part}-and-cuda-graphs-switched-on" for part in "abc"]
    lines = [f"{model},{backend},1" for model in "xy" for backend in backends]
    lab.write("times.csv", "\n".join(["model,backend,time_s", *lines, ""]))
    viewer.report("times.csv")
    viewer.go("Matrix")
    headings = viewer.page.locator(".heat thead tr").last.locator("th").all_inner_texts()[1:]
    captions = [bars[0]["caption"] for bars in viewer.chart("Bars of time_s")["datasets"]]
    viewer.page.get_by_label("Columns", exact=True).select_option("model")
    viewer.page.set_viewport_size({"width": 360, "height": 800})
    for texts in [headings, captions, viewer.chart("Bars of time_s")["ticks"]["y"]]:
        assert len(set(texts)) == 3 and all("…" in text for text in texts), texts


def test_on_a_phone_the_first_tap_shows_the_tooltip_and_the_second_opens_the_trial(lab, viewer):
    lab.spec(command=REPORT_CURVE)
    lab.run()
    with viewer.elsewhere(has_touch=True, viewport={"width": 360, "height": 800}) as phone:
        phone.report("spec.yaml")
        phone.go("Curves")
        canvas, position = phone.page.locator("canvas"), phone.point("loss by step", 0, 0)["position"]
        canvas.tap(position=position)
        phone.page.wait_for_function(
            "() => Chart.getChart(document.querySelector('canvas'))?.tooltip.footer?.[0] === 'Tap again to open'"
        )
        assert phone.page.url.endswith("#curves")
        canvas.tap(position=position)
        phone.settle("main[id^=trial]")
    viewer.report("spec.yaml")
    viewer.go("Curves")
    viewer.page.locator("canvas").click(position=viewer.point("loss by step", 0, 0)["position"])
    viewer.settle("main[id^=trial]")
