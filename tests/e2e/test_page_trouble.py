"""The page of a run that is in trouble."""

import re
import shutil
import signal

import pytest
from browser import expect
from browser import viewer as viewer
from lab import kill, wait_for
from pages import IS_SCROLLED_TO_END, REPORT_CURVE, Server, reporting

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("ending", ["kill", "Ctrl-C"])
def test_a_half_done_trial_keeps_its_curves_and_restarts(lab, viewer, ending):
    lab.training({"retries": 1}, die_at=[150], hold_at=[0, 250])
    run = lab.start()
    wait_for(lambda: (lab.folder / "held").exists())
    server = Server(lab, "spec.yaml")
    viewer.open(server.url)
    viewer.go("Curves")
    if ending == "kill":
        kill(*(process for process in lab.processes() if process.pid != server.process.pid))
    else:
        run.send_signal(signal.SIGINT)
    run.wait()
    wait_for(lambda: lab.statuses() == ["pending"])

    def check():
        viewer.go("Overview")
        expect(viewer.card("Progress")).to_contain_text("1 pending")
        assert "Curves" in viewer.tabs()
        viewer.go("Curves")
        viewer.page.get_by_label("Metric").select_option("loss")
        assert [point["x"] for point in viewer.chart("loss by step")["datasets"][0]] == list(range(1, 251))
        assert viewer.column("from step", "Restarts") == ["100"]

    check()
    viewer.report("spec.yaml")
    check()


def test_a_log_with_long_lines_follows_and_stays_in_its_place(lab, viewer):
    lab.write(
        "trial.sh",
        rf"""
        lines() {{ for i in $(seq 80); do printf '%s %0150d\n' "$1" "$i"; done; }}
        wait_at() {{ until [ -e "go-$1" ]; do sleep 0.02; done; }}
        lines first; printf '\r 10%%|#  |'; echo started >> launches; wait_at 1
        printf '\r 50%%|## |\r100%%|###|\n'; lines second; {REPORT_CURVE}; wait_at 2
        lines third; wait_at 3
        lines Traceback >&2; echo "KeyError: 'lr'" >&2; exit 1
        """,
    )
    lab.spec(command="bash trial.sh")
    lab.start(launched=1)
    viewer.open(Server(lab, "spec.yaml").url)
    viewer.open_trial(lab.trial())
    page, log = viewer.page, viewer.page.get_by_role("log")
    expect(log).to_contain_text("10%")
    assert log.evaluate(IS_SCROLLED_TO_END)
    page.set_viewport_size({"width": 700, "height": 600})
    wait_for(lambda: log.evaluate(IS_SCROLLED_TO_END), 10)

    log.scroll_into_view_if_needed()
    top = log.bounding_box()["y"]
    lab.open_gate(1)
    expect(viewer.card("Curves")).to_be_attached()
    expect(log).to_contain_text(re.compile(r"second 0+80"))
    assert log.evaluate(IS_SCROLLED_TO_END)
    assert log.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert [line for line in log.text_content().splitlines() if "%" in line] == ["100%|###|"]
    expect(viewer.card("Log")).to_contain_text("Left out: the earlier states of progress bars")

    log.evaluate("(log) => log.scrollTo(0, 100)")
    lab.open_gate(2)
    expect(log).to_contain_text("third")
    assert log.evaluate("(log) => log.scrollTop") == 100
    expect(viewer.card("Log")).not_to_contain_text("Following")
    page.get_by_role("button", name="Follow").click()
    expect(viewer.card("Log")).to_contain_text("Following")

    top = log.bounding_box()["y"]
    lab.open_gate(3)
    expect(viewer.card("Trial")).to_contain_text("KeyError")
    expect(log).to_contain_text("KeyError: 'lr'")
    assert log.evaluate(IS_SCROLLED_TO_END)
    assert log.bounding_box()["y"] == pytest.approx(top, abs=1)


def test_redrawn_bars_take_one_line_each_and_leave_room_for_the_rest(lab, viewer):
    # The second bar is written as tqdm writes a nested one.
    script = r"""
print("the first line")
for i in range(1001): print(f"\router {i}\n\rinner {i}\x1b[A", end="")
print("\n\nthe last line\r")
"""
    reporting(lab, script)
    lab.run()
    viewer.report("spec.yaml")
    viewer.open_trial(lab.trial())
    lines = viewer.page.get_by_role("log").text_content().splitlines()
    assert lines == ["the first line", "outer 1000", "inner 1000", "the last line"]


def test_the_live_page_drops_what_a_new_run_an_edit_or_clean_has_replaced(lab, viewer):
    script = """
edition = int(open("edition").read())
print(f"edition {edition}: speed 7, speed 8")
for step in [1, 2]: onward.report(step=step, loss=edition + p["x"])
with onward.checkpoint(2) as folder: (folder / "weights").write_text("1")
"""
    keys = {"matrix": {"x": [0, 100]}, "objective": {"metric": "loss", "goal": "min"}}
    reporting(lab, script, **keys)
    lab.write("edition", "1")
    lab.run()
    viewer.open(Server(lab, "spec.yaml").url)
    viewer.open_trial(lab.trial(1))
    trial = viewer.page.url
    expect(viewer.card("Trial")).to_contain_text("Checkpoint")
    viewer.go("Curves")

    def losses():
        return [points[0]["y"] for points in viewer.chart("loss by step")["datasets"]]

    assert losses() == [1, 101]
    # The new run has the same trials, with the same statuses.
    lab.write("edition", "2")
    lab.run("--dir", "again")
    lab.run_folder.rename(lab.folder / "gone")
    (lab.folder / "again").rename(lab.run_folder)
    shutil.rmtree(lab.folder / "gone")
    wait_for(lambda: losses() == [2, 102], 30)

    reporting(lab, script, **keys, metrics={"speed": {"regex": r"speed (\d)"}})
    expect(viewer.page.get_by_label("Metric")).to_contain_text("speed")
    viewer.page.goto(trial)
    expect(viewer.page.get_by_role("log")).to_contain_text("edition 2")
    lab.onward("clean", "spec.yaml", "--yes")
    expect(viewer.card("Trial")).not_to_contain_text("Checkpoint")
    viewer.complaints = [text for text in viewer.complaints if "status of 503" not in text]


@pytest.mark.parametrize("imported", ["p['library']", "p['library'] + '_core'"])
def test_each_message_of_a_failure_is_shown_with_its_count(lab, viewer, imported):
    reporting(lab, f"__import__({imported})", matrix={"library": ["apex", "deepspeed"], "x": [1, 2, 3, 4]})
    lab.run(code=1)
    viewer.report("spec.yaml")
    broke = viewer.card("What broke").inner_text()
    for message in {row["evidence"] for row in lab.results()}:
        assert re.search(rf"4 (×|failed.*\n+) ?{re.escape(message)}", broke), broke
