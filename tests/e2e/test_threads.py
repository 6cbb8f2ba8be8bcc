"""Keeps every thread of Onward busy at once. scripts/sanitize runs these tests under ThreadSanitizer too."""

from concurrent.futures import ThreadPoolExecutor

from lab import wait_for
from stand_in_gpus import H100
from test_serve import Server

# The trial prints, reports and saves at every step, until the file `go` exists or it is asked to stop.
BUSY = """
    step=$ONWARD_START_STEP
    echo "$step" >> launches
    until [ -e go -o -e "$ONWARD_STOP_FILE" ]; do
      step=$((step + 1))
      echo "out $step"; echo "err $step" >&2; echo $step > "$ONWARD_CHECKPOINT_DIR/$step"
      echo "{\\"step\\": $step, \\"loss\\": $step, \\"checkpoint\\": \\"$step\\"}" >> "$ONWARD_METRICS"
      sleep 0.01
    done
"""


def busy_spec(lab, **keys):
    lab.write("busy.sh", BUSY)
    lab.spec(command="sh busy.sh", steps=1_000_000, telemetry={"interval": "10ms"}, **keys)


def wait_for_saves(lab, count):
    """Waits until the journal has that many more checkpoints."""
    total = len(lab.journal("saved")) + count
    wait_for(lambda: len(lab.journal("saved")) >= total, between_looks_s=0.1)


def test_a_worker_samples_seals_and_captures_at_once_through_a_stop_and_a_resume(lab, gpus):
    gpus.install(H100)
    busy_spec(lab, resources={"gpus": 1}, timeout="1h", stall_timeout="1h")
    coordinator = lab.start(launched=1)
    wait_for_saves(lab, 10)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    stopped_at = lab.journal("saved")[-1]["step"]

    coordinator = lab.start(launched=2)
    wait_for_saves(lab, 10)
    lab.open_gate()
    assert coordinator.wait() == 0
    last = lab.journal("saved")[-1]["step"]
    assert lab.history("status", "start_step") == [("interrupted", 0), ("ok", stopped_at)]
    assert [row["loss"] for row in lab.steps()] == list(range(1, last + 1))
    assert lab.logs().splitlines() == [f"out {step}" for step in range(stopped_at + 1, last + 1)]
    for kind in ("telemetry", "gpu"):
        assert len(list(lab.run_folder.glob(f"trials/*/*.{kind}.jsonl"))) == 2


def test_busy_trials_are_ended_by_a_timeout_and_by_a_cancel(lab):
    busy_spec(
        lab, scenarios={"timed": {"timeout": "2s"}, "endless": {}}, parallel=2, checkpoints={"wait": "1s"}
    )
    coordinator = lab.start(launched=2)
    wait_for_saves(lab, 10)
    lab.onward("cancel", "spec.yaml", lab.trial(1))
    assert coordinator.wait() == 1
    assert lab.statuses() == ["timeout", "cancelled"]


def test_readers_that_share_a_large_run_between_threads_lose_no_row(lab):
    trials = 600
    # The padding makes a journal of several chunks, which is then decoded in parallel.
    lab.spec(
        command="""echo '{"step": 1, "loss": {{x}}}' >> "$ONWARD_METRICS"; echo rate={{x}}""",
        params={"padding": "p" * 3000},
        matrix={"x": list(range(trials))},
        metrics={"rate": {"regex": r"rate=(\d+)"}},
        derive={"twice": "2 * loss"},
        objective={"metric": "twice", "goal": "max"},
        parallel=2,
    )
    lab.run()
    assert lab.segments()[0].stat().st_size > 3 * 512 * 1024
    figures = [(row["metrics"]["rate"], row["metrics"]["twice"]) for row in lab.results()]
    assert figures == [(x, 2 * x) for x in range(trials)]
    assert lab.onward("results", "spec.yaml").stdout.count(" ok ") == trials
    assert lab.json("best", "spec.yaml")["params"]["x"] == trials - 1
    lab.onward("clean", "spec.yaml")
    lab.onward("report", "spec.yaml", "--out", "report.html")
    assert lab.read("report.html").count('data-first-rank="') > 1


def test_serve_answers_many_clients_while_it_reads_a_live_run_again(lab):
    busy_spec(lab, matrix={"x": [1, 2]}, parallel=2)
    coordinator = lab.start(launched=2)
    wait_for_saves(lab, 4)
    trials = [lab.trial(0), lab.trial(1)]
    server = Server(lab, "spec.yaml")
    editions = set()

    def follow_overview():
        editions.add(server.json("overview")["edition"])
        return len(editions) >= 4

    def follow_trial(trial):
        assert server.json(f"trial?{trial}")[0]["logs"][0]["text"].startswith("out ")
        assert None not in server.json(f"curves?{','.join(trials)}")
        return len(editions) >= 4

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(wait_for, follow_overview) for _ in range(2)]
        clients += [pool.submit(wait_for, lambda trial=trial: follow_trial(trial)) for trial in trials]
    for client in clients:
        client.result()
    lab.open_gate()
    assert coordinator.wait() == 0
    server.process.terminate()
    assert server.process.wait() == 0


def test_a_sampler_fits_while_the_coordinator_takes_results(lab):
    space = {"x": {"uniform": [0, 1]}, "y": {"uniform": [0, 1], "when": "x > 0.5"}}
    lab.spec(
        command=["true"],
        matrix={"sign": [1, -1]},
        search={"method": "gp", "trials": 12, "space": space},
        derive={"loss": "sign * x"},
        objective={"metric": "loss", "goal": "min"},
    )
    lab.run("-j3")
    assert lab.statuses() == ["ok"] * 24
