"""The page's views of parallel coordinates, services, two trials and hardware, and what it saves."""

import base64
import re
import subprocess

import pytest
from browser import HOSTILE, expect
from browser import viewer as viewer
from lab import WITH_SERVICE, cannot_run
from pages import reporting
from stand_in_gpus import H100

pytestmark = pytest.mark.slow

COLOURS_OF = """async (encoded) => {
  const picture = Object.assign(new Image(), { src: `data:image/png;base64,${encoded}` });
  await picture.decode();
  const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  context.drawImage(picture, 0, 0);
  const pixels = new Set(new Uint32Array(context.getImageData(0, 0, picture.width, picture.height).data.buffer));
  return [picture.height, [...pixels].map((abgr) => [...new Uint8Array(new Uint32Array([abgr]).buffer)].join())];
}"""


def test_a_drag_along_parallel_coordinates_filters_the_trials(lab, viewer):
    space = {"lr": {"log_uniform": [1e-5, 1e-1]}, "size": {"choice": ["small", "medium", "large"]}}
    search = {"method": "sobol", "trials": 24, "space": space}
    lab.spec(
        command=["true"], search=search, derive={"loss": "lr"}, objective={"metric": "loss", "goal": "min"}
    )
    rows = lab.json("run", "spec.yaml")
    viewer.report("spec.yaml")
    viewer.go("Parallel")
    page = viewer.page

    def drag(axis, *depths):
        page.locator(".brush").nth(axis).scroll_into_view_if_needed()
        box = page.locator(".brush").nth(axis).bounding_box()
        for depth, button in zip(depths, [page.mouse.down, page.mouse.up], strict=True):
            page.mouse.move(box["x"] + box["width"] / 2, box["y"] + depth * box["height"])
            button()
        return {row["trial"] for row in viewer.saved_csv("Selected trials")}

    def ids(is_wanted):
        return {row["trial"][:8] for row in rows if is_wanted(**row["params"])}

    assert drag(1, 0.01, 0.6) == ids(lambda lr, size: size != "small")
    selected = drag(0, 0.3, 0.7)
    *_, low, high = page.get_by_role("searchbox").input_value().split()
    low, high = float(low.removeprefix("lr>=")), float(high.removeprefix("lr<="))
    assert 1e-4 < low < 1e-3 < high < 2e-2
    assert selected == ids(lambda lr, size: size != "small" and low <= lr <= high) != set()
    *chosen, filtered_out = viewer.chart("Parallel coordinates")["datasets"]
    assert (sum(map(len, chosen)), len(filtered_out)) == (4 * len(selected), 4 * (24 - len(selected)))
    assert drag(1, 0.5, 0.5) == ids(lambda lr, size: low <= lr <= high)
    page.get_by_role("link", name="Open in Trials").click()
    viewer.settle("#view-trials")
    assert set(viewer.column("trial")) == ids(lambda lr, size: low <= lr <= high)


def test_the_log_of_a_service_is_beside_its_trials(lab, viewer):
    lab.spec(**WITH_SERVICE, matrix={"model": ["tiny", "broken"], "x": ["one", "two"]})
    lab.run("-j1", code=1)
    rows = lab.results()
    viewer.report("spec.yaml")
    for index in [1, 3]:
        viewer.open_trial(rows[index]["trial"])
        log = viewer.card("Its service's log").get_by_role("log")
        assert log.text_content() == lab.logs(index, "--service") != ""
        viewer.page.get_by_role("link", name="2 attempts").click()
        viewer.settle("#view-services")
        assert viewer.page.get_by_role("log").text_content() == lab.logs(index, "--service")
        assert viewer.column("trial", "Trials of the service") == [
            r["trial"][:8] for r in rows[index - 1 : index + 1]
        ]


def test_two_trials_side_by_side_differ_in_parameters_code_and_curves(lab, viewer):
    script = "for step in [1, 2]: onward.report(step=step, loss=p['lr'] / step, same=1)"
    reporting(
        lab,
        script,
        matrix={"lr": [1, 4]},
        params={"model": "bert"},
        objective={"metric": "loss", "goal": "min"},
    )
    lab.git("init")
    first = lab.commit(**{".gitignore": "runs\n"})
    lab.run("--limit", 1, code=None)
    second = lab.commit()
    lab.write(".gitignore", "runs\nsaved\n")
    lab.run()
    best, worst = (lab.trial(index)[:8] for index in range(2))
    viewer.report("spec.yaml")
    viewer.open_trial(worst)
    viewer.page.get_by_role("link", name="Beside another trial").click()
    viewer.settle("#view-pair")

    assert viewer.rows("Parameters and place") == [{"name": "lr", worst: "4", best: "1"}]
    expect(viewer.card("Parameters and place")).to_contain_text("Equal: model, repeat")
    assert {"name": "loss", worst: "2", best: "0.5"} in viewer.rows("Results")
    commits, changes = viewer.rows("Code")
    assert (commits[best], commits[worst], changes[best]) == (first, second, "none")
    assert "+saved" in lab.read(changes[worst])
    expect(viewer.card("Code")).to_contain_text(f"git diff {second[:10]} {first[:10]}")
    assert [[p["y"] for p in points] for points in viewer.chart("loss by step")["datasets"]] == [
        [4, 2],
        [1, 0.5],
    ]
    viewer.page.get_by_label("Right").fill("none")
    expect(viewer.page.locator("main")).to_contain_text("No trial's id starts with 'none'.")


def test_a_table_is_saved_whole_and_a_chart_as_a_picture(lab, viewer):
    texts = ["=1+1", "@cmd", "-x", 'a,"b"\nc', "µ", HOSTILE]
    lab.spec(command=["true"], matrix={"=text": texts, "n": list(range(-1, 19))}, derive={"third": "n / 3.0"})
    lab.run()
    viewer.report("spec.yaml", "--metric", "third:min")
    viewer.go("Trials")
    viewer.page.get_by_role("searchbox").fill("n<18")
    saved = viewer.saved_csv("Trials")
    rows = lab.results("--where", "n < 18")
    assert len(saved) == len(rows) > len(viewer.rows("Trials"))
    assert [(row["trial"], int(row["n"]), float(row["third"]), float(row["user_s"])) for row in saved] == [
        (row["trial"], row["params"]["n"], row["metrics"]["third"], row["metrics"]["user_s"]) for row in rows
    ]
    assert {row["'=text"] for row in saved} == {"'=1+1", "'@cmd", "'-x", *texts[3:]}

    viewer.go("Matrix")
    assert sorted(float(row["third"]) for row in viewer.saved_csv("Heat map"))[::6] == [
        n / 3 for n in range(-1, 19)
    ]
    for button, element, colour in [
        ("Bars of", "canvas", "47,116,208,255"),
        ("Heat map", ".heat", "20,80,159,255"),
    ]:
        picture = viewer.save(f"Save PNG: {button}")
        height, colours = viewer.page.evaluate(COLOURS_OF, base64.b64encode(picture.read_bytes()).decode())
        assert picture.suffix == ".png" and height > 2 * viewer.page.locator(element).bounding_box()["height"]
        assert colour in colours and all(each.endswith(",255") for each in colours)


def test_several_hosts_with_different_gpus_stay_apart(lab, viewer, gpus):
    prefix = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']
    if subprocess.run([*prefix, "node", "true"], check=False).returncode != 0:
        cannot_run("no namespace for a host's name can be made")
    models = {"node-1": H100, "node-2": "NVIDIA A100-SXM4-80GB"}
    lab.spec(command="true", matrix={"backend": ["eager", "fused"], "x": [0]}, resources={"gpus": 2})
    for x, (host, model) in enumerate(models.items(), 1):
        gpus.install(model, model)
        lab.prefix = [*prefix, host]
        lab.run("--dir", host, "--set", f"matrix.x=[{x}]")
    lab.prefix = []
    viewer.report(*models, "--metric", "wall_s")
    expect(viewer.card("Progress")).to_contain_text("Hosts2")
    expect(viewer.card("Worth knowing")).to_contain_text(
        "no speedups by backend: the results are from different accelerator"
    )
    expect(viewer.card("wall_s (lower is better)")).to_contain_text(
        "these cells ran on different accelerator models"
    )

    viewer.go("Trials")
    assert {row["host"]: row["accelerator_model"] for row in viewer.rows("Trials")} == models
    viewer.page.get_by_role("searchbox").fill(f"accelerator_model={H100} host=node-1")
    assert viewer.column("x") == ["1", "1"]
    viewer.go("Timeline")
    assert viewer.chart("Attempts on slots")["ticks"]["y"] == ["node-1 GPU 0,1", "node-2 GPU 0,1"]
    viewer.go("Resources")
    sampled = lab.json("sql", *models, "select * from telemetry where uuid is not null")
    charts = {
        "GPU memory": "memory_used_bytes",
        "GPU utilization": "utilization_percent",
        "GPU power": "power_w",
    }
    for label, column in charts.items():
        drawn = viewer.chart(label)["datasets"]
        assert len(drawn) == 8
        assert sorted(p["y"] for points in drawn for p in points) == sorted(row[column] for row in sampled)


def test_each_node_of_a_trial_has_its_own_line_of_telemetry(lab, viewer, on_slurm, gpus):
    gpus.install(H100, H100)
    # The second node holds 64 MiB more, and each waits until it has been sampled twice since.
    script = """
import glob, os, time
rank = int(os.environ["RANK"])
held = b"x" * (rank << 26)
def samples():
    paths = glob.glob("runs/spec/trials/*/*.telemetry.jsonl")
    return sum(len(open(path).readlines()) for path in paths if (".rank1." in path) == rank)
before = samples()
while samples() < before + 2: time.sleep(0.02)
"""
    reporting(lab, script, resources={"nodes": 2, "gpus": 2}, telemetry={"interval": "50ms"})
    lab.run()
    viewer.report("spec.yaml")
    viewer.go("Resources")
    query = "select max(rss_bytes) as peak from telemetry group by node order by node"
    peaks = [row["peak"] for row in lab.json("sql", "spec.yaml", query)]
    assert peaks[1] > peaks[0] + 2**25
    memory = re.compile("^Memory by")
    assert [max(p["y"] for p in points) for points in viewer.chart(memory)["datasets"]] == peaks
    assert viewer.point(memory, 1, 0)["tip"][0].endswith("node 1")
    gpu_lines = [f"node {node}, GPU {gpu}" for node in (0, 1) for gpu in (0, 1)]
    assert sorted(viewer.page.locator(".legend li").all_inner_texts()) == sorted(
        ["node 0", "node 1", *gpu_lines]
    )
    for line, name in enumerate(gpu_lines):
        assert viewer.point("GPU memory", line, 0)["tip"][0].endswith(name)


def test_hosts_that_share_a_name_have_their_own_lanes(lab, viewer):
    lab.spec(command="true", matrix={"x": [1, 2]})
    for x in (1, 2):
        lab.pretend_boot(f"{x}0000000-0000-4000-8000-000000000001")
        lab.run("--where", f"x = {x}")
    viewer.report("spec.yaml")
    viewer.go("Timeline")
    host = lab.results()[0]["host"]
    assert viewer.chart("Attempts on slots")["ticks"]["y"] == [f"{host} (boot {x}0000000)" for x in (1, 2)]
