"""The report in a browser."""

import json
import subprocess
from itertools import product

import pytest
from browser import HOSTILE, expect
from browser import viewer as viewer
from pages import population, reporting
from stand_in_gpus import H100

pytestmark = pytest.mark.slow


def test_the_matmul_example_from_the_headline_to_one_trial(lab, viewer):
    lab.copy_example("matmul")
    skip = "skip_if=['N = 2048']"
    rows = lab.json("run", "matmul.yaml", "--set", skip, "--set", "resources.memory=64M")
    viewer.report("matmul.yaml")
    page = viewer.page
    assert viewer.tabs()[:4] == ["Overview", "Trials", "Matrix", "Speedups"]
    expect(viewer.card("Progress")).to_contain_text("Finished: 30 trials✓18 ok▲6 oom»6 skipped")
    cells = [cell for cell in lab.json("summary", "matmul.yaml") if "gflops" in cell["metrics"]]
    best = max(cells, key=lambda cell: cell["metrics"]["gflops"]["mean"])
    expect(page.locator(".winner")).to_have_text(" ".join(f"{k}={v}" for k, v in best["params"].items()))
    expect(viewer.card("What broke")).to_contain_text("6 oom all with M=8192 N=8192 K=8192")
    expect(viewer.card("What broke")).to_contain_text(
        next(r["evidence"] for r in rows if r["status"] == "oom")
    )

    viewer.go("Matrix")
    squares = page.locator(".heat tbody td").all_text_contents()
    assert (len(squares), squares.count("▲oom"), squares.count("»skipped")) == (15, 3, 3)
    bars = [bar for bars in viewer.chart("Bars of gflops")["datasets"] for bar in bars if bar["x"]]
    assert sorted(end for bar in bars for end in bar["range"]) == pytest.approx(
        sorted(cell["metrics"]["gflops"][end] for cell in cells for end in ["ci_low", "ci_high"])
    )
    page.get_by_label("Columns", exact=True).select_option("K")
    page.get_by_label("Rows", exact=True).select_option("dtype")
    page.get_by_label("M", exact=True).select_option("=512")
    assert page.locator(".heat tbody tr th:first-child").all_inner_texts() == ["float32", "float64", "int32"]
    expect(page.get_by_text("Only the cells with M=512.")).to_have_count(2)

    viewer.go("Trials")
    assert viewer.column("trial") == [row["trial"][:8] for row in rows]
    fastest = sorted((row for row in rows if row["status"] == "ok"), key=lambda r: -r["metrics"]["gflops"])
    page.get_by_role("button", name="gflops").click()
    speeds = {row["trial"][:8]: row["metrics"]["gflops"] for row in fastest}
    assert [speeds[trial] for trial in viewer.column("trial")[:18]] == list(speeds.values())
    page.get_by_role("button", name="gflops").click()
    assert [speeds[trial] for trial in viewer.column("trial")[:18]] == sorted(speeds.values())
    page.get_by_role("searchbox").fill("M>=512 float64")
    assert sorted(viewer.column("M")) == ["2048", "2048", "512", "512", "8192", "8192"]
    page.get_by_role("button", name="oom").click()
    page.reload()
    viewer.settle()
    assert viewer.column("M") == ["8192", "8192"]

    trial = viewer.column("trial")[0]
    viewer.open_trial(trial)
    shown = lab.json("show", "matmul.yaml", trial)
    assert viewer.column("evidence", "Attempts") == [attempt["evidence"] for attempt in shown["history"]]
    assert page.locator(".command").text_content() == shown["command"]
    viewer.tour()


@pytest.mark.heavy
def test_the_search_example_shows_its_best_and_what_asha_stopped(lab, viewer, torch):
    lab.copy_example("digits")
    flags = ["--set", "search.trials=5", "--set", "steps=600", "--set", "asha.factor=2", "-j2"]
    rows = lab.json("run", "asha.yaml", "--set", f"env.PYTHONPATH={lab.env['PYTHONPATH']}", *flags)
    viewer.report("asha.yaml")
    best = lab.json("best", "asha.yaml")
    expect(viewer.card("What won")).to_contain_text(best["trial"][:8])
    viewer.go("Search")
    assert viewer.chart("over time")["datasets"][-1][-1]["y"] == best["metrics"]["accuracy"]
    against = viewer.chart("accuracy by lr")
    assert against["x"] == "logarithmic"
    assert {(point["x"], point["y"]) for points in against["datasets"] for point in points} == {
        (row["params"]["lr"], row["metrics"]["accuracy"]) for row in rows
    }
    assert "stopped" in [row["status"] for row in rows]
    expect(viewer.page.locator(".legend").first).to_contain_text("stopped early")
    expect(viewer.card("Each parameter against accuracy")).to_contain_text("after less training")
    viewer.tour()


def test_restarts_are_marked_and_their_lost_work_is_shown(lab, viewer):
    lab.training({"retries": 2, "telemetry": {"interval": "10ms"}}, die_at=[150, 260], pace=0.001)
    lab.run()
    viewer.report("spec.yaml")
    expect(viewer.card("What broke")).to_contain_text("2 attempts ended early")
    expect(viewer.card("Progress")).to_contain_text(f"Work kept{int(100 * lab.status()['goodput'])}%")

    viewer.go("Curves")
    viewer.page.get_by_label("Metric").select_option("loss")
    curve = viewer.chart("loss by step")
    assert curve["rules"] == [{"x": step, "label": "failed (signal 9), world size 1"} for step in [100, 200]]
    kept, _markers, *lost = curve["datasets"]
    assert [point["y"] for point in kept] == pytest.approx([row["loss"] for row in lab.steps()], rel=1e-4)
    assert [(points[0]["x"], points[-1]["x"]) for points in lost] == [(101, 150), (201, 260)]

    viewer.go("Timeline")
    lost_bars, kept_bars = viewer.chart("Attempts on slots")["datasets"]
    assert len(kept_bars) == 3
    assert [bar["x"][1] - bar["x"][0] for bar in lost_bars] == pytest.approx(
        [lost_s for (lost_s,) in lab.history("lost_s")[:2]], abs=1e-5
    )
    viewer.go("Resources")
    memory = viewer.chart("Memory by trial time")
    assert max(point["y"] for point in memory["datasets"][0]) > 2**20
    assert len(memory["rules"]) == 2


def test_gpu_use_is_drawn_and_each_gpu_is_a_slot(lab, viewer, gpus):
    gpus.install(H100, H100)
    lab.spec(command="true", matrix={"x": [1, 2]}, resources={"gpus": 1}, parallel=2)
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Resources")
    sampled = lab.json("sql", "spec.yaml", "select * from telemetry")
    drawn = viewer.chart("GPU power")["datasets"]
    assert {point["y"] for points in drawn for point in points} == {row["power_w"] for row in sampled}
    viewer.go("Timeline")
    assert {bar["y"] for bar in viewer.chart("Attempts on slots")["datasets"][1]} == {"0", "1"}


def test_a_population_has_its_lineage_and_schedule(lab, viewer):
    population(lab)
    lab.run()
    members = [lab.show(index) for index in range(4)]
    clone = max(members, key=lambda member: len(member["schedule"]))
    viewer.report("spec.yaml")
    viewer.go("Search")
    viewer.page.get_by_label("Follow").select_option(clone["trial"])
    assert [(row["from step"], row["trained by"]) for row in viewer.rows("Schedule")] == [
        (str(stage["from_step"]), stage["trial"][:8]) for stage in clone["schedule"]
    ]
    clonings = [attempt for member in members for attempt in member["history"] if attempt["cloned_from"]]
    assert len(viewer.chart("lineage")["datasets"][1]) == len(clonings) > 0
    viewer.tour()


def test_several_sources_give_a_history_and_against_gives_verdicts(lab, viewer):
    script = """
old = open("edition").read() == "old"
if not old and p["model"] == "c": sys.exit("it broke")
onward.report(latency_s={"eager": 4, "fused": 2 if old else 1 if p["model"] == "a" else 3}[p["backend"]])
"""
    reporting(lab, script, matrix={"model": ["a", "b", "c"], "backend": ["eager", "fused"]})
    for edition in ["old", "new"]:
        lab.write("edition", edition)
        lab.run("--dir", edition, code=None)

    viewer.report("old", "new")
    viewer.go("Speedups")
    question = ["--metric", "latency_s", "--by", "backend", "--baseline", "eager"]
    means = lab.json("speedup", "old", "new", *question, "--history")["geomean"]
    _, fused = viewer.chart("Speedups over time")["datasets"]
    assert [point["y"] for point in fused] == [m["speedup"] for m in means if m["variant"] == "fused"]
    assert len(fused) == 2
    viewer.go("Trials")
    assert viewer.column("source") == ["old"] * 6 + ["new"] * 6
    viewer.page.get_by_role("searchbox").fill("source=./new")
    assert viewer.column("source") == ["new"] * 6
    viewer.page.locator("tbody a").last.click()
    expect(viewer.page.get_by_role("log")).to_have_text("it broke")
    viewer.tour()

    viewer.report("new", "--against", "old", "--metric", "latency_s")
    expect(viewer.card("Against old")).to_contain_text("✕2 broken▼1 regressed▲1 improved=2 same")
    viewer.go("Comparison")
    assert viewer.column("change", "Changes")[2:4] == ["+50.0%", "-50.0%"]
    viewer.tour()


def test_what_users_wrote_stays_text(lab, viewer):
    script = """
print(p["x"]); sys.stdout.flush(); sys.stdout.buffer.write(b"\\xff\\x1b[31m<!-- data --> %NONCE%\\n")
for step in [1, 2]: onward.report(step=step, **{p["x"]: step, "__proto__": 1, "label": p["x"]})
if p["constructor"] == 2: sys.exit(p["x"])
"""
    reporting(lab, script, matrix={"x": [HOSTILE, "<!--<script>"], "constructor": [1, 2]})
    lab.run("--dir", "<b>run", code=1)
    viewer.report("<b>run", "--title", HOSTILE)
    assert viewer.page.title().startswith(HOSTILE)
    expect(viewer.page.locator("h1")).to_have_text(HOSTILE)
    expect(viewer.card("What broke")).to_contain_text(HOSTILE)
    expect(viewer.card("Source")).to_contain_text("<b>run")
    viewer.tour()
    viewer.go("Trials")
    assert viewer.column("x") == [HOSTILE] * 2 + ["<!--<script>"] * 2
    viewer.open_trial(viewer.column("trial")[0])
    expect(viewer.card("Parameters")).to_contain_text(HOSTILE)
    assert viewer.page.get_by_role("log").text_content() == f"{HOSTILE}\n\ufffd<!-- data --> %NONCE%\n"
    assert viewer.page.locator("img, b").count() == 0


def test_a_thinned_curve_keeps_its_spikes_and_says_what_it_left_out(lab, viewer):
    odd = {7001: 500, 13337: -500, 15000: float("nan")}
    lines = [json.dumps({"step": step, "loss": odd.get(step, step % 7)}) for step in range(1, 20001)]
    lab.write("lines", "\n".join(lines) + "\n")
    lab.spec(command='cp lines "$ONWARD_METRICS"; seq 100000')
    lab.run()
    viewer.report("spec.yaml")
    viewer.open_trial(lab.trial())
    curve = viewer.chart("loss by step")
    points = {point["x"]: point["y"] for point in curve["datasets"][0]}
    assert (points[7001], points[13337], min(points), max(points)) == (500, -500, 1, 20000)
    assert curve["rules"] == [{"x": 15000, "label": "NaN"}]
    expect(viewer.card("Curves")).to_contain_text(f"Thinned to {len(points):,} of 20,000 points")
    assert viewer.page.get_by_role("log").text_content().endswith("\n99999\n100000\n")
    expect(viewer.card("Log")).to_contain_text("Left out: the first 567 KiB")


def test_extreme_values_can_be_drawn_on_either_scale(lab, viewer):
    script = 'for step in [1, 2]: onward.report(step=step, loss=p["x"], zero=0)'
    reporting(lab, script, matrix={"x": [0, -1.7e308, 1e-320, 1.7e308, 5]})
    lab.run()
    viewer.report("spec.yaml")
    for tab, label in [("Matrix", "Bars of"), ("Curves", "by step")]:
        viewer.go(tab)
        for metric, (scale, kind) in product(
            ["loss", "zero"], [("log", "logarithmic"), ("linear", "linear")]
        ):
            viewer.page.get_by_label("Metric").select_option(metric)
            viewer.page.get_by_label("Scale").select_option(scale)
            assert viewer.chart(label)["x" if tab == "Matrix" else "y"] == kind


def test_the_keyboard_reaches_a_trial_and_its_command_repeats_it(lab, viewer):
    lab.spec(command="echo {{x}} >> launches", matrix={"x": [3, 20, 100]})
    lab.run()
    viewer.report("spec.yaml")
    page = viewer.page

    def tab_to(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").rstrip("↕") == text:
                return
        pytest.fail(f"Tab never reaches {text}")

    tab_to("Dark theme")
    page.keyboard.press("Enter")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    tab_to("Trials")
    page.keyboard.press("Enter")
    viewer.settle("#view-trials")
    tab_to("x")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert viewer.column("x") == ["100", "20", "3"]
    tab_to(lab.trial(2)[:8])
    page.keyboard.press("Enter")
    subprocess.run(["bash", "-c", page.locator(".command").text_content()], check=True)
    assert lab.launches() == ["3", "20", "100", "100"]


def test_another_tools_file_and_a_run_with_work_left_have_reports(lab, viewer):
    lab.write("old.csv", "model,step,loss\n" + "".join(f"{m},{s},{1 / s}\n" for m in "ab" for s in [1, 2, 4]))
    viewer.report("old.csv")
    assert viewer.tabs() == ["Overview", "Trials", "Matrix", "Curves"]
    assert [point["y"] for point in viewer.chart("loss by step")["datasets"][0]] == [1, 0.5, 0.25]
    viewer.tour()

    lab.spec(command="false", matrix={"x": list(range(120)), "y": [1, 2]})
    lab.run("--limit", 1, code=None)
    viewer.report("spec.yaml")
    expect(viewer.card("Progress")).to_contain_text("Stopped: 1 of 240 trials done")
    viewer.tour()
    viewer.go("Trials")
    for _ in range(2):
        viewer.page.get_by_role("button", name="Next").click()
    assert viewer.column("x")[::2] == [str(x) for x in range(100, 120)]
    viewer.page.locator("tbody a").first.click()
    expect(viewer.card("Trial")).to_contain_text("pending")


def test_values_that_look_alike_stay_apart(lab, viewer):
    matrix = {"python": ["3.1", "3.10"], "beta": [0.999999, 0.9999991]}
    lab.spec(command="true", matrix=matrix, computed={"third": "beta / 3"}, repeat=2)
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Trials")
    assert set(viewer.column("beta")) == {"0.999999", "0.9999991"}
    assert set(viewer.column("third")) == {"0.333333", "0.33333303"}
    viewer.go("Matrix")
    viewer.page.locator(".heat tbody td a").first.click()
    viewer.settle("#view-trials")
    assert viewer.column("python") == ["3.1", "3.1"]


def test_a_search_with_repeats_names_the_winner_that_best_does(lab, viewer):
    script = "onward.report(loss={1: [1, 100, 100], 2: [11, 9, 10]}[p['k']][onward.seed()])"
    search = {"trials": 2, "space": {"k": {"choice": [1, 2]}}}
    reporting(lab, script, search=search, repeat=3, objective={"metric": "loss", "goal": "min"})
    lab.run()
    best = lab.json("best", "spec.yaml")
    viewer.report("spec.yaml")
    expect(viewer.page.locator(".winner")).to_contain_text("k=2")
    for text in [best["trial"][:8], "as the mean of 3", *best["warnings"]]:
        expect(viewer.card("What won")).to_contain_text(text)
    viewer.go("Search")
    assert viewer.chart("over time")["datasets"][-1][-1]["y"] == best["mean"] == 10


def test_the_front_the_constraints_and_the_importances_are_drawn(lab, viewer):
    lab.spec(
        command=["true"],
        search={"method": "sobol", "trials": 32, "space": {name: {"uniform": [0, 1]} for name in "xy"}},
        derive={"loss": "x + y / 3", "speed": "x - y / 3"},
        objective=[{"metric": "loss", "goal": "min"}, {"metric": "speed", "goal": "max"}],
        constraints=["speed <= 0.5"],
    )
    rows = lab.json("run", "spec.yaml")
    front = lab.json("best", "spec.yaml")
    viewer.report("spec.yaml")
    assert viewer.column("trial", "Pareto front") == [row["trial"][:8] for row in front][:12]
    on_front, behind, infeasible = viewer.chart("loss against speed")["datasets"]
    assert [point["y"] for point in on_front] == pytest.approx(
        [row["metrics"]["loss"] for row in front], rel=1e-4
    )
    assert (len(infeasible), len(behind)) == (
        sum(not row["feasible"] for row in rows),
        sum(row["feasible"] for row in rows) - len(front),
    )
    viewer.go("Search")
    bars = viewer.chart("importance, in percent")["datasets"][0]
    shares = [100 * row["importance"] for row in lab.json("importance", "spec.yaml")]
    assert [bar["x"] for bar in bars] == pytest.approx(shares, rel=1e-3)
    viewer.tour()
