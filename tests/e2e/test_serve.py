"""`serve`, and how `report` treats its file and its flags."""

import re

import psutil
import pytest
from browser import HOSTILE, expect
from browser import viewer as viewer
from lab import GATED, wait_for
from pages import IS_SCROLLED_TO_END, REPORT_CURVE, Server


@pytest.fixture
def finished(lab):
    lab.spec(command="echo output of {{x}}", matrix={"x": [1, 2]})
    lab.run()


def test_it_listens_on_loopback_wants_its_token_and_changes_nothing(lab, finished):
    before = lab.snapshot("runs")
    server, other = Server(lab, "spec.yaml"), Server(lab, "spec.yaml")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.url)
    assert [c.laddr.ip for c in server.process.net_connections() if c.status == "LISTEN"] == ["127.0.0.1"]
    assert server.ask(server.home)[0] == 200
    for path in ["/", "/overview", other.home, other.home + "overview", server.home[:-2] + "/"]:
        status, body = server.ask(path)
        assert (status, "token" in body) == (403, True)
    assert {server.ask(server.home, method)[0] for method in ["POST", "PUT", "DELETE"]} == {405}
    assert len(server.json("overview")["overview"]["trials"]) == 2
    server.process.terminate()
    assert server.process.wait() == 0
    assert lab.snapshot("runs") == before


def test_it_answers_only_to_its_own_names(lab, finished):
    server = Server(lab, "spec.yaml")
    hosts = {"localhost:9": 200, "[::1]:9": 200, "other.example": 403, "localhost.example:9": 403, "": 403}
    assert {host: server.ask(server.home, headers={"Host": host})[0] for host in hosts} == hosts


def test_it_serves_nothing_outside_the_run(lab, finished):
    secret = lab.write("secret", "not for the page")
    (log,) = lab.run_folder.glob(f"trials/*/{lab.trial(1)}*.stdout")
    log.unlink()
    log.symlink_to(secret)
    server = Server(lab, "spec.yaml")
    assert server.json(f"trial?{lab.trial(0)}")[0]["logs"][0]["text"] == "output of 1\n"
    assert server.json(f"trial?{lab.trial(1)}")[0]["logs"] == []
    assert server.json("trial?../../secret") == [None]
    for path in ["../../secret", "%2e%2e/secret", "journal/000001.jsonl"]:
        assert server.ask(server.home + path)[0] == 404


def test_requests_are_bounded_and_idle_connections_keep_nobody_out(lab, finished):
    server = Server(lab, "spec.yaml")
    assert server.ask(server.home + "x" * 9000)[0] == 431
    assert server.ask(server.home + "curves?" + "a," * 100)[0] == 400
    for request in [b"nonsense\r\n\r\n", b"GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\nx"]:
        with server.connect() as connection:
            connection.sendall(request)
            assert connection.recv(100).startswith(b"HTTP/1.1 400")
    idle = [server.connect() for _ in range(100)]
    assert server.ask(server.home)[0] == 200
    assert len(psutil.Process(server.process.pid).net_connections()) < 70
    for connection in idle:
        connection.close()


def test_it_notices_a_later_start_and_outlives_a_damaged_spec(lab, finished):
    server = Server(lab, "spec.yaml")
    edition = server.json("overview")["edition"]
    assert server.json(f"overview?{edition}")["overview"] is None
    lab.write("spec.yaml", "command: [")
    wait_for(lambda: server.ask(server.home + "overview")[0] == 503)
    lab.spec(command="echo output of {{x}}", matrix={"x": [1, 2, 3]})
    lab.run()
    wait_for(lambda: server.ask(server.home + "overview")[1].count('"status":"ok"') == 6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "spec.yaml", "--out", "spec.yaml"], "exists and is not a report"),
        (["report", "spec.yaml", "--out", "runs"], "stands for a folder"),
        (["report", "spec.yaml", "--out", "absent/r.html"], "No such file or directory"),
        (["report", "spec.yaml", "--metric", "wal_s"], "Did you mean 'wall_s'?"),
        (["report", "spec.yaml", "--by", "x"], "give both --by and --baseline"),
        (["report", "spec.yaml", "--by", "x", "--baseline", "7"], "no row has x = 7"),
        (["report", "spec.yaml", "--against", "spec.yml"], "Did you mean spec.yaml?"),
        (["report", "spec.yaml", "--threshold", "5%"], "--threshold needs --against"),
        (["report", "spec.yaml", "--where", "x > 5"], "there are no trials"),
        (["serve", "spec.yaml", "--port", "70000"], "--port takes a whole number"),
        (["serve", "spec.yaml", "--host", "somewhere"], "is not an IP address"),
    ],
)
def test_bad_flags_are_refused_and_cost_no_file(lab, finished, arguments, message):
    lab.write("report.html", "<!doctype html>an earlier report")
    before = lab.snapshot()
    assert message in lab.onward(*arguments, code=2).stderr
    assert lab.snapshot() == before


def test_a_port_that_is_taken_is_named(lab, finished):
    port = Server(lab, "spec.yaml").port
    assert f"cannot listen on port {port}" in lab.onward("serve", "spec.yaml", "--port", port, code=2).stderr


def test_a_report_replaces_an_earlier_one_whole_or_not_at_all(lab, finished):
    earlier = lab.write("report.html", "<!doctype html>an earlier report")
    before = lab.snapshot()
    lab.prefix = ["bash", "-c", 'trap "" XFSZ; ulimit -f 50; exec "$@"', "-"]
    assert "report.html" in lab.onward("report", "spec.yaml", code=3).stderr
    assert lab.snapshot() == before
    lab.prefix = []
    lab.onward("report", "spec.yaml")
    assert earlier.read_text().endswith("</html>\n")
    for out in ["-", "/dev/stdout"]:
        assert lab.onward("report", "spec.yaml", "--out", out).stdout.endswith("</html>\n")


@pytest.mark.slow
def test_the_live_page_follows_the_matmul_example_without_disturbing_its_reader(lab, viewer):
    lab.copy_example("matmul")
    gate = "before=" + GATED.replace("{{x}}", "{{dtype}}")
    flags = ["--where", "M = 128 and repeat = 0", "--set", gate]
    run = lab.start(*flags, command=("run", "matmul.yaml"), launched=1)
    server = Server(lab, "matmul.yaml")
    viewer.open(server.url)
    page = viewer.page
    expect(viewer.card("Progress")).to_contain_text("Running: 0 of 30 trials done")
    expect(viewer.card("Running now")).to_contain_text("dtype=float32")
    viewer.tour()

    viewer.go("Trials")
    page.get_by_role("searchbox").press_sequentially("M=128 repeat=")
    lab.open_gate("float32")
    expect(page.get_by_role("button", name="all 0")).to_be_visible()
    page.keyboard.type("0")
    expect(page.locator("tbody .status")).to_have_text(["✓ok", "●running", "○pending"])
    lab.open_gate()
    expect(page.locator("tbody .status")).to_have_text(["✓ok"] * 3)
    expect(page.get_by_role("searchbox")).to_be_focused()
    run.wait()
    viewer.go("Overview")
    expect(viewer.card("Progress")).to_contain_text("Stopped: 3 of 30 trials done")
    expect(viewer.card("What won")).to_contain_text("The highest gflops")

    viewer.check()
    server.process.terminate()
    expect(page.get_by_role("alert")).to_have_text("Not up to date. The server does not answer.")
    expect(viewer.card("Progress")).to_contain_text("3 of 30")
    page.close()
    viewer.complaints = [text for text in viewer.complaints if "net::ERR_" not in text]


@pytest.mark.slow
def test_a_log_and_a_curve_follow_their_trial(lab, viewer):
    lab.write(
        "trial.sh",
        """
        say() { echo "{\\"step\\": $1, \\"loss\\": $1}" >> "$ONWARD_METRICS"; }
        say 1; say 2; seq 200; echo "$1"; echo started >> launches
        until [ -e go-1 ]; do sleep 0.02; done
        say 3; seq 200; echo the next line
        until [ -e go ]; do sleep 0.02; done
        """,
    )
    lab.spec(command="bash trial.sh {{x}}", params={"x": HOSTILE})
    lab.start(launched=1)
    viewer.open(Server(lab, "spec.yaml").url)
    viewer.open_trial(lab.trial())
    log = viewer.page.get_by_role("log")
    expect(log).to_contain_text(HOSTILE)
    lab.open_gate(1)
    expect(log).to_contain_text("the next line")
    assert log.evaluate(IS_SCROLLED_TO_END)
    wait_for(lambda: len(viewer.chart("loss by step")["datasets"][0]) == 3)
    lab.open_gate()
    expect(viewer.card("Trial").locator(".status")).to_have_text("✓ok")
    assert viewer.page.locator("img").count() == 0


def serve_gated_trials(lab, viewer, values, then="true", **keys):
    """Opens the live page of a run in which each trial waits for its gate, and then runs the command `then`."""
    lab.spec(command=f"{GATED}; {then}", matrix={"x": values}, parallel=len(values), **keys)
    lab.start(launched=len(values))
    viewer.open(Server(lab, "spec.yaml").url)
    expect(viewer.card("Running now").get_by_role("link")).to_have_count(len(values))


@pytest.mark.slow
def test_the_focus_stays_on_its_trial_when_an_earlier_row_goes(lab, viewer):
    serve_gated_trials(lab, viewer, [1, 2, 3])
    links = viewer.card("Running now").get_by_role("link")
    links.get_by_text(lab.trial(1)[:8]).focus()
    lab.open_gate(1)
    expect(links).to_have_count(2)
    viewer.page.keyboard.press("Enter")
    expect(viewer.card("Parameters")).to_be_visible()
    assert viewer.page.url.endswith(lab.trial(1))


@pytest.mark.slow
def test_the_focus_follows_a_row_that_moves_and_a_button_that_shifts(lab, viewer):
    serve_gated_trials(lab, viewer, [1, 2, 3, 4])
    page = viewer.page
    viewer.go("Trials")
    page.get_by_role("button", name="running").focus()
    lab.open_gate(1)
    expect(page.get_by_role("button", name="1 ok")).to_be_visible()
    assert page.locator(":focus").all_text_contents() == ["●3 running"]

    page.get_by_role("button", name="status").click()
    last = lab.trial(3)[:8]
    page.get_by_role("link", name=last).focus()
    lab.open_gate(4)
    wait_for(lambda: viewer.column("x") == ["1", "4", "2", "3"])
    assert page.locator(":focus").all_text_contents() == [last]


@pytest.mark.slow
def test_an_opened_spec_stays_open_when_a_card_appears_above_it(lab, viewer):
    serve_gated_trials(lab, viewer, [1], then=REPORT_CURVE)
    viewer.card("Source").locator("summary").click()
    expect(viewer.card("Curves")).to_have_count(0)
    lab.open_gate()
    expect(viewer.card("Curves").locator("canvas").first).to_be_visible()
    assert viewer.card("Source").locator("pre").is_visible()
