"""The page suggests no conclusion that the commands would not, and says what it leaves out."""

import json
import re
from itertools import pairwise

import pytest
from browser import expect
from browser import viewer as viewer
from pages import population, reporting

pytestmark = pytest.mark.slow

# For each square of a heat map: the red, green and blue of its background, and of its text.
COLOURS_OF_SQUARES = """(squares) => squares.map((square) => {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  return [getComputedStyle(square).backgroundColor, getComputedStyle(square.firstChild).color].map((fillStyle) => {
    Object.assign(context, { fillStyle }).fillRect(0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
  });
})"""


def write_nights(lab, *nights):
    """Each night gives each backend's times on the models a, b and c. Returns the files' names."""
    names = [f"results-of-the-nightly-suite-{number}.csv" for number in range(1, len(nights) + 1)]
    for name, night in zip(names, nights, strict=True):
        lines = [
            f"{m},{backend},{t}"
            for backend, times in night.items()
            for m, t in zip("abc", times, strict=True)
        ]
        lab.write(name, "\n".join(["model,backend,time_s", *lines, ""]))
    return names


def captions(viewer, label):
    return [[point.get("caption") for point in points] for points in viewer.chart(label)["datasets"]]


def test_a_mean_over_some_workloads_and_an_older_variant_are_marked(lab, viewer):
    both = {"eager": [10, 10, 10], "fused": [4, 4, 16]}
    nights = write_nights(lab, both | {"graph": [2, 2, 2]}, both, both | {"fused": [4, 4, "OOM"]})
    printed = lab.onward("speedup", *nights, "--by", "backend", "--baseline", "eager")
    assert "(2 of 3) 2.50x" in printed.stdout
    viewer.report(*nights)
    expect(viewer.card("What won")).to_contain_text("backend=fused runs at 2.50× (2 of 3)")
    expect(viewer.card("What won")).to_contain_text(
        f"the winner was not run again in {nights[2]}, as other cells were"
    )
    assert "graph runs" not in viewer.card("What won").inner_text()
    for line in re.findall("(?m)^warning: (.*)", printed.stderr):
        expect(viewer.card("Speedup in time_s over backend=eager")).to_contain_text(line)

    viewer.go("Speedups")
    graph, _eager, fused = captions(viewer, "Bars of speedup")
    assert fused[0].startswith("2.50× (2 of 3)") and graph[0].startswith("5.00× (older)")
    warning = f"backend = graph has no results from {nights[2]}, so its latest are from {nights[0]}."
    assert warning in printed.stderr
    speedups = viewer.card("Speedup in time_s over backend=eager")
    expect(speedups).to_contain_text(warning)
    speedups.get_by_text("As a table").click()
    origins = {row["backend"]: row["results from"] for row in viewer.saved_csv("Speedups")}
    assert origins == {"graph": f"{nights[0]} (older)", "eager": nights[2], "fused": nights[2]}
    history = viewer.chart("Speedups over time")
    assert [(round(p["y"], 2), p["coverage"], p["isComparable"]) for p in history["datasets"][1]] == [
        (1.57, "", False),
        (1.57, "", True),
        (2.5, "(2 of 3)", False),
    ]
    assert [label[-5:] for label in history["ticks"]["x"]] == ["1.csv", "2.csv", "3.csv"]


def test_the_overview_gives_each_warning_once(lab, viewer):
    rows = [
        f"{m},{backend},{t}" for m in "ab" for backend in ("eager", "fused") for t in (10, 11, 10, 11, 10, 99)
    ]
    lab.write("times.csv", "\n".join(["model,backend,time_s", *rows, ""]))
    viewer.report("times.csv", "--against", "times.csv")
    assert viewer.page.locator("main").inner_text().count("results are stale") == 1
    expect(viewer.card("Speedup in time_s over backend=eager")).to_be_visible()
    assert viewer.page.locator("main").inner_text().count("has an outlier") == 1
    viewer.go("Speedups")
    expect(viewer.card("Speedup in time_s over backend=eager")).to_contain_text("has an outlier")


def test_the_old_side_of_a_comparison_may_be_on_the_page_too(lab, viewer):
    old, new = write_nights(lab, {"eager": [10, 20, 30]}, {"eager": [15, 30, 45]})
    viewer.report(old, new, "--against", f"./{old}")
    viewer.go("Comparison")
    assert viewer.column("change", "Changes") == ["+50.0%"] * 3


def test_report_and_speedup_point_out_each_others_metric_and_share_key(lab, viewer):
    script = "onward.report(latency_s=p['batch'] * {'eager': 2, 'fused': 1}[p['backend']])"
    matrix = {"model": ["a", "b"], "batch": [1, 2], "backend": ["eager", "fused"]}
    reporting(lab, script, matrix=matrix, metrics={"latency_s": {"goal": "min"}})
    lab.run()
    question = ["spec.yaml", "--by", "backend", "--baseline", "eager"]
    printed = lab.onward("speedup", *question)
    assert "Speedup in wall_s" in printed.stdout
    assert "'onward report' compares latency_s, as --metric latency_s does here" in printed.stderr
    assert "'onward report'" not in lab.onward("speedup", *question, "--metric", "wall_s").stderr
    other = "'onward speedup' compares wall_s, unless it is given --metric latency_s"
    assert other in lab.onward("report", *question).stderr
    assert other not in lab.onward("report", *question, "--metric", "latency_s").stderr

    viewer.report("spec.yaml", "--key", "batch,model")
    viewer.go("Speedups")
    expect(viewer.card("Speedup in latency_s over backend=eager")).to_contain_text(other)
    assert viewer.chart("Bars of speedup")["ticks"]["y"] == ["geometric mean", "batch=1", "batch=2"]
    unpaired = lab.onward("report", "spec.yaml", "--key", "model").stderr
    assert "there are no speedups by backend: " in unpaired and "--key has no effect" in unpaired


def test_what_won_is_not_a_variant_that_the_baseline_has_overtaken(lab, viewer):
    nights = write_nights(
        lab, {"eager": [10, 10, 10], "fused": [1, 2, 4]}, {"eager": [2, 2, 2], "fused": [5, 5, 5]}
    )
    viewer.report(*nights)
    for text in [
        "No variant is faster than the latest backend=eager.",
        "backend=fused runs at 2.00× the speed of the oldest eager, and the latest eager at 5.00×",
        f"the winner is not the latest result of its cell. In {nights[1]}, that cell has time_s 5.00 s",
    ]:
        expect(viewer.card("What won")).to_contain_text(text)


def test_what_won_on_an_old_night_is_marked_although_each_night_has_its_commit(lab, viewer):
    nights = [f"night-{night}.csv" for night in range(3)]
    for night, name in enumerate(nights):
        lab.write(name, f"commit,model,batch,time_s\nc{night},a,1,{1 + night}\nc{night},b,2,9\n")
    viewer.report(*nights)
    expect(viewer.card("What won")).to_contain_text("In night-2.csv, that cell has time_s 3.00 s")
    notes = lab.onward("report", *nights).stderr
    assert (notes.count("note: night-"), "Likewise 2 other files." in notes) == (1, True)


def test_crashed_repeats_and_intervals_are_shown_as_they_are(lab, viewer):
    script = """
if p["x"] == 1 and onward.seed() > 0: sys.exit("crashed")
onward.report(loss={1: [0] * 4, 2: [1, 1, 1, 40], 3: [20] * 4}[p["x"]][onward.seed()])
"""
    reporting(lab, script, matrix={"x": [1, 2, 3]}, repeat=4, objective={"metric": "loss", "goal": "min"})
    lab.run(code=1)
    viewer.report("spec.yaml")
    expect(viewer.page.locator(".winner")).to_have_text("x=1 ✕3 failed")
    cautions = viewer.card("What won").locator(".caution").all_inner_texts()
    assert cautions == [f"Caution: {warning}" for warning in lab.json("best", "spec.yaml")["warnings"]]
    assert "ranked on 1 of its 4 repeats" in cautions[0]

    viewer.go("Matrix")
    expect(viewer.card("loss (lower is better)")).to_contain_text("± its 95% confidence interval")
    low = lab.json("summary", "spec.yaml")[1]["metrics"]["loss"]["ci_low"]
    assert viewer.chart("Bars of loss")["limits"]["x"][0] == pytest.approx(low) and low < 0
    viewer.page.get_by_label("Scale").select_option("log")
    expect(viewer.card("Means with 95% confidence intervals")).to_contain_text(
        "A log scale has no bar for 1 value at or below 0. An arrow marks an interval that reaches below 0."
    )


def test_a_comparison_gives_no_all_clear_for_what_has_not_run_and_draws_a_rise_from_0(lab, viewer):
    script = "onward.report(errors=p['x'] * int(open('errors').read()) + (p['x'] > 1))"
    reporting(lab, script, matrix={"x": list(range(6))}, metrics={"errors": {"goal": "min"}})
    lab.write("errors", "0")
    lab.run("--dir", "old")
    lab.write("errors", "1")
    lab.run("--dir", "new", "--limit", 1, code=None)
    viewer.report("new", "--against", "old")
    against = viewer.card("Against old")
    expect(against).to_contain_text("No regression has shown, but 5 of 6 results could not be judged.")
    expect(against).to_contain_text(lab.json("compare", "old", "new")[0]["alert"])

    lab.run("--dir", "new", "--limit", 2, code=None)
    viewer.report("new", "--against", "old")
    expect(against).to_contain_text("The worst: x=1, errors up from 0")
    assert "up from 0" in lab.onward("compare", "old", "new", code=1).stdout
    viewer.go("Comparison")
    assert viewer.column("change", "Changes")[:2] == ["up from 0", "+200.0%"]
    (bars,) = viewer.chart("The largest changes")["datasets"]
    assert bars[0]["caption"].startswith("up from 0") and bars[0]["x"] > bars[1]["x"] == 200
    expect(against).to_contain_text("Not drawn: 3 results with no value on one side.")
    assert "Infinity" not in viewer.page.locator("main").inner_text()


def test_a_log_scale_keeps_the_best_trial_in_sight(lab, viewer):
    search = {"trials": 4, "space": {"x": {"choice": [-1, 0, 1, 1000]}}}
    lab.spec(
        command=["true"], search=search, derive={"loss": "x"}, objective={"metric": "loss", "goal": "min"}
    )
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Search")
    viewer.page.get_by_label("Scale of loss").select_option("log")
    expect(viewer.card("The best loss over time")).to_contain_text("2 values at or below 0")
    chart = viewer.chart("loss by x")
    on_edge = [p["link"] for points in chart["datasets"] for p in points if p["y"] == chart["limits"]["y"][0]]
    assert len(on_edge) == 2 and f"#trial?id={lab.json('best', 'spec.yaml')['trial']}" in on_edge


def test_a_log_scale_shows_a_value_whose_neighbours_are_below_0(lab, viewer):
    reporting(lab, "for step, loss in enumerate([-1, 5, -1, 2, 3]): onward.report(step=step, loss=loss)")
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Curves")
    viewer.page.get_by_label("Scale").select_option("log")
    radii = (
        "(canvas) => Chart.getChart(canvas).getDatasetMeta(0).data.map(({ options }) => options.radius > 0)"
    )
    assert viewer.page.locator("canvas").evaluate(radii) == [False, True, False, False, False]


def test_curves_without_steps_or_with_one_sample_are_drawn_or_named(lab, viewer):
    samples = {
        "steps": [{"step": 1, "loss": 4}, {"step": 2, "loss": 3}, {"loss": 2}],
        "no-steps": [{"loss": 6}, {"loss": 5}],
        "one": [{"step": 2, "loss": 7}],
        "one-with-no-step": [{"loss": 8}],
    }
    for name, lines in samples.items():
        lab.write(name, "".join(json.dumps(line) + "\n" for line in lines))
    lab.spec(command='cp {{x}} "$ONWARD_METRICS"', matrix={"x": list(samples)})
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Curves")

    def values(label):
        return sorted([point["y"] for point in points] for points in viewer.chart(label)["datasets"])

    assert (values("loss by step"), values("loss by sample")) == ([[4, 3], [7]], [[6, 5]])
    expect(viewer.card("Curves")).to_contain_text(
        f"Not drawn: 1 trial with no sample of loss, or only one that has no step ({lab.trial(3)[:8]})."
    )
    expect(viewer.card("Curves")).to_contain_text("Not drawn: 1 sample with no step.")
    viewer.open_trial(lab.trial(2))
    expect(viewer.card("Curves")).to_contain_text("Not drawn, with only one sample: loss 7 at step 2.")


def test_members_of_a_population_are_told_apart_and_their_lost_work_is_explained(lab, viewer):
    # With so few choices, some members must end with equal parameters.
    pbt = {"interval": 4, "sync": True, "mutate": {"lr": {"choice": [0.005, 0.05, 0.1]}}}
    population(lab, matrix={"lr": [0.005, 0.1]}, repeat=2, pbt=pbt)
    lab.run()
    members = [lab.show(index) for index in range(4)]
    assert len({member["params"]["lr"] for member in members}) < 4
    viewer.report("spec.yaml")
    viewer.go("Curves")
    legend = [text.strip() for text in viewer.page.locator(".legend a").all_inner_texts()]
    assert sorted(legend) == sorted(member["trial"][:8] for member in members)

    clone = next(member for member in members if member["schedule"][0]["trial"] != member["trial"])
    replaced = [row for row in viewer.rows("Restarts") if row["lost as"].endswith("replaced")]
    assert clone["trial"][:8] in [row["trial"] for row in replaced]
    viewer.open_trial(clone["trial"])
    for step in range(1, 13):
        stage = [stage for stage in clone["schedule"] if stage["from_step"] < step][-1]
        trainer = f"trained by {stage['trial'][:8]} with lr={stage['params']['lr']}"
        assert viewer.point("q by step", 0, step - 1)["tip"][::2] == [clone["trial"][:8], trainer]
    viewer.go("Timeline")
    assert "⇄replaced" in viewer.column("cause", "Lost work")
    assert "paused" not in viewer.page.locator("main").inner_text()


def test_what_breaks_a_constraint_is_marked_wherever_it_looks_best(lab, viewer):
    script = """onward.report(loss=1 / p["width"] / p["depth"], memory=p["width"] * p["depth"])"""
    keys = {"objective": {"metric": "loss", "goal": "min"}, "constraints": ["memory < 8"]}
    reporting(lab, script, matrix={"width": [1, 4], "depth": [1, 2]}, **keys)
    lab.run()
    viewer.report("spec.yaml")
    expect(viewer.card("What won")).to_contain_text("Left out for breaking a constraint: 1 trial.")
    viewer.go("Matrix")
    squares = viewer.page.locator("td.measured").all_text_contents()
    assert sorted(squares) == ["0.125breaks a constraint", "0.5", "1", "★ 0.25"]
    marked = [
        caption for bars in captions(viewer, "Bars of loss") for caption in bars if "constraint" in caption
    ]
    assert len(marked) == 1 and marked[0].startswith("0.125")
    assert {row["loss"]: row["not ok"] for row in viewer.saved_csv("Heat map")}[
        "0.125"
    ] == "breaks a constraint"
    viewer.go("Parallel")
    viewer.page.get_by_role("searchbox").fill("loss<0.2")
    assert viewer.column("status", "Selected trials") == ["✓ok breaks a constraint"]


def test_a_search_draws_a_conditional_parameter_to_scale_and_counts_what_the_front_lacks(lab, viewer):
    script = """onward.report(loss=p.get("momentum") or 1, size=p["n"]); sys.exit(p["n"] > 75)"""
    space = {
        "optimizer": {"choice": ["adam", "sgd"]},
        "momentum": {"uniform": [0, 1], "when": "optimizer = 'sgd'"},
        "n": {"int": [1, 100]},
    }
    objectives = [{"metric": "loss", "goal": "min"}, {"metric": "size", "goal": "min"}]
    reporting(lab, script, objective=objectives, search={"method": "sobol", "trials": 8, "space": space})
    lab.run(code=1)
    viewer.report("spec.yaml")
    viewer.go("Search")
    momenta = [row["params"]["momentum"] for row in lab.results() if row["params"]["optimizer"] == "sgd"]
    chart = viewer.chart("loss by momentum")
    assert chart["x"] == "linear"
    assert sorted(point["x"] for points in chart["datasets"] for point in points) == sorted(momenta)
    expect(viewer.card("Each parameter against loss")).to_contain_text(
        f"Not drawn: {8 - len(momenta)} trials with no momentum."
    )
    expect(viewer.card("The Pareto front")).to_contain_text(f"({lab.statuses().count('failed')} failed)")


def test_an_axis_of_huge_values_has_one_notation(lab, viewer):
    reporting(lab, "for step in range(1, 9): onward.report(step=step, loss=10.0 ** (3 * step - 3))")
    lab.run()
    viewer.report("spec.yaml", "--metric", "loss:min")
    viewer.go("Curves")
    ticks = viewer.chart("loss by step")["ticks"]["y"]
    assert any(1e4 < float(tick) < 1e12 for tick in ticks) and any(float(tick) > 1e12 for tick in ticks)


def test_a_label_has_its_scenario_and_null_and_a_lone_curve_has_a_name_and_distinct_ticks(lab, viewer):
    script = """
for step in [1, 2]: onward.report(step=step, time_ms=100 + step / 10 + (p.get("quant", 1) is not None))
"""
    scenarios = {
        "serve": {"matrix": {"quant": [None, "int8"], "status": ["warm"]}},
        "train": {"matrix": {"a": [1], "b": [1], "c": [1, 2]}},
    }
    reporting(lab, script, scenarios=scenarios)
    lab.run()
    viewer.report("spec.yaml", "--metric", "time_ms:min")
    expect(viewer.card("What won").locator(".winner")).to_contain_text(
        "scenario=serve status=warm quant=null"
    )
    viewer.go("Trials")
    first = viewer.saved_csv("Trials")[0]
    assert (first["status"], first["params.status"]) == ("ok", "warm")
    viewer.go("Curves")
    viewer.page.get_by_role("searchbox").fill("quant=int8")
    viewer.settle()
    expect(viewer.card("Curves")).to_contain_text(
        f"Trial {lab.trial(1)[:8]} scenario=serve status=warm quant=int8"
    )
    ticks = viewer.chart("time_ms by step")["ticks"]["y"]
    assert len(set(ticks)) == len(ticks) > 2 and "101.2 ms" in ticks


def test_close_values_have_close_colours_and_legible_text_in_a_heat_map(lab, viewer):
    def luminance(colour):
        linear = [c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    lines = [f"r{i // 8},c{i % 8},{100 + i}" for i in range(101)]
    lab.write("times.csv", "\n".join(["model,shape,time_s", *lines, ""]))
    viewer.report("times.csv")
    viewer.go("Matrix")
    for scheme in ["dark", "light"]:
        viewer.page.emulate_media(color_scheme=scheme)
        expect(viewer.page.locator("html")).to_have_attribute("data-theme", scheme)
        squares = sorted(viewer.page.locator("td.measured").evaluate_all(COLOURS_OF_SQUARES))
        assert len(squares) == 101
        assert max(after[0][0] - before[0][0] for before, after in pairwise(squares)) <= 3
        for colours in squares:
            dark, light = sorted(map(luminance, colours))
            assert (light + 0.05) / (dark + 0.05) >= 4.5, (scheme, colours)
