"""`service`: a server that trials share. test_backends.py has what every back end promises."""

import socket
import subprocess
import sys

import pytest
from lab import OOM_LINE, SERVER, WITH_SERVICE, kill, wait_for
from manual import block
from stand_in_gpus import H100


def spec(lab, models, requests=("a", "b"), service=(), **keys):
    service = WITH_SERVICE["service"] | dict(service)
    matrix = {"x": list(requests), "model": models}
    lab.spec(**WITH_SERVICE | {"service": service, "matrix": matrix} | keys)


def test_trials_are_scheduled_by_service_and_no_process_is_left(lab):
    spec(lab, ["m1", "m2", "m3"], repeat=3, warmup=1)
    lab.run()
    assert lab.starts() == ["m1", "m2", "m3"]
    assert lab.launches() == ["a", "a", "b", "b", "a", "b", "a", "b"] * 3
    assert lab.processes() == []
    assert lab.logs(0, "--service").startswith("loading m1")
    assert lab.show()["history"][0]["files"]["service"]


def test_scenarios_share_a_service_and_those_without_one_run_too(lab):
    scenarios = {"one": {}, "plain": {"service": None, "command": "true"}, "two": {}}
    spec(lab, ["m"], scenarios=scenarios, repeat=2)
    lab.run()
    assert lab.starts() == ["m"] and lab.statuses() == ["ok"] * 12


def test_a_service_keeps_its_gpu_until_it_has_gone(lab, gpus):
    gpus.install(H100, H100)
    # The server takes a while to go, and fails if another has its GPU.
    command = """
        mkdir gpu-$CUDA_VISIBLE_DEVICES || exit 1
        trap 'sleep 0.3; rmdir gpu-$CUDA_VISIBLE_DEVICES' TERM
        {{*server}} serve {{service_port}} {{model}} & wait"""
    keys = {"params": {"server": " ".join(SERVER)}, "resources": {"gpus": 1}, "repeat": 3, "parallel": 3}
    spec(lab, ["m1", "m2", "m3", "m4"], service={"command": command}, **keys)
    lab.run()
    assert sorted(lab.starts()) == ["m1", "m2", "m3", "m4"]
    assert len({output.split()[2] for output in lab.outputs()}) == 2
    assert len(set(lab.outputs())) == 4


def test_an_out_of_memory_under_a_trial_gets_a_fresh_server(lab):
    spec(lab, ["m"], ["a", "oom", "b"])
    lab.run()
    assert lab.statuses() == ["ok", "oom", "ok"] and lab.attempts(1) == ["oom", "oom"]
    assert lab.results()[1]["evidence"].startswith("service: torch.OutOfMemoryError")
    assert len(lab.starts()) == 3


def test_the_memory_limit_is_the_services(lab):
    spec(lab, ["m"], ["leak", "a"], resources={"memory": "200M"}, oom={"retries": 0})
    lab.run()
    assert lab.statuses() == ["oom", "ok"]
    assert "service: " in lab.results()[0]["evidence"] and "memory limit" in lab.results()[0]["evidence"]


def test_a_service_that_cannot_start_fails_only_its_own_trials_and_is_tried_once(lab):
    spec(lab, ["broken", "m"], list("abcdefghijkl"))
    assert "ValueError: no such weights" in lab.run(code=1).stderr
    assert lab.starts() == ["broken", "m"] and lab.statuses() == ["failed", "ok"] * 12
    assert "no such weights" in lab.logs(22, "--service")
    lab.run("--retry", "failed", code=1)
    assert lab.starts() == ["broken", "m", "broken"]


@pytest.mark.parametrize(
    ("service", "status", "evidence"),
    [
        ({"timeout": "300ms"}, "timeout", "not ready after 300ms, since nothing listens on port"),
        ({"timeout": "300ms", "ready": "echo loading; false"}, "timeout", "'ready' said: loading"),
        ({"ready": "no-such-curl"}, "failed", "service.ready: no-such-curl: command not found"),
        ({"command": "sleep 1000 {{service_port}} &"}, "failed", "It must stay in the foreground"),
        ({"command": "no-such-server {{service_port}}"}, "failed", "no-such-server: command not found"),
    ],
)
def test_a_service_that_never_gets_ready_says_why(lab, service, status, evidence):
    spec(lab, ["slow"], service=service)
    lab.run(code=1)
    assert [(row["status"], evidence in row["evidence"]) for row in lab.results()] == [(status, True)] * 2
    assert lab.launches() == [] and lab.processes() == []


def test_ready_is_waited_for(lab):
    service = {"command": "until [ -e go ]; do sleep 0.02; done; touch up; sleep 1000"}
    lab.spec(command="test -e up", service=service | {"ready": "echo >> asked; test -e up"})
    coordinator = lab.start()
    wait_for(lambda: len(lab.read("asked")) > 2)
    lab.open_gate()
    assert coordinator.wait() == 0


def test_another_server_on_a_fixed_port_is_not_measured(lab):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        lab.spec(command="true", service={"command": "sleep 1000", "ready": f": </dev/tcp/127.0.0.1/{port}"})
        assert "another server answers" in lab.run(code=1).stderr


def test_a_client_that_would_hang_is_ended_when_its_service_dies(lab):
    service = {"command": "until [ -e launches ]; do sleep 0.02; done; echo 'fatal: lost'; exit 3"}
    lab.spec(command="touch launches; sleep 1000", service=service | {"ready": "true"})
    lab.run(code=1)
    assert lab.results()[0]["evidence"] == "service: it died during the trial: exit code 3 after: fatal: lost"


def test_a_service_dies_with_its_worker_even_with_no_coordinator(lab):
    spec(lab, ["m"], ["a", "gated", "b"])
    coordinator = lab.start(launched=2)
    kill(coordinator, *lab.workers())
    wait_for(lambda: lab.processes() == [])
    lab.open_gate()
    lab.run()
    assert lab.launches() == ["a", "gated", "gated", "b"] and lab.starts() == ["m", "m"]


def test_the_trial_of_a_killed_coordinator_keeps_its_service(lab):
    spec(lab, ["m"], ["gated", "a"])
    kill(lab.start(launched=1))
    resumed = lab.start()
    wait_for(lambda: "adopted 1" in lab.read("background.log"))
    lab.open_gate()
    assert resumed.wait() == 0
    assert lab.launches() == ["gated", "a"] and lab.processes() == []


@pytest.mark.parametrize("model", ["m", "slow"])
def test_a_stop_ends_the_service_and_costs_no_trial(lab, model):
    spec(lab, [model], ["gated", "a"])
    coordinator = lab.start(launched=int(model == "m"))
    wait_for(lab.starts)
    lab.onward("stop", "spec.yaml")
    assert coordinator.wait() == 75
    assert lab.statuses() == ["pending"] * 2 and lab.processes() == []


def test_a_trial_that_is_held_back_can_be_cancelled(lab):
    spec(lab, ["m"], ["gated", "a", "b"])
    coordinator = lab.start(launched=1)
    lab.onward("cancel", "spec.yaml", lab.trial(1))
    lab.open_gate()
    coordinator.wait()
    assert lab.statuses() == ["ok", "cancelled", "ok"] and lab.starts() == ["m"]


def test_further_repeats_and_searches_keep_the_server(lab):
    spec(lab, ["m1", "m2"], repeat={"min": 2, "max": 4, "precision": "0.0001%"}, order="shuffled")
    lab.run()
    assert len(lab.results()) == 16 and sorted(lab.starts()) == ["m1", "m2"]
    search = {"method": "tpe", "trials": 12, "space": {"x": {"uniform": [0, 1]}}}
    objective = {"metric": "wall_s", "goal": "min"}
    lab.spec(**WITH_SERVICE, matrix={"model": ["m3"]}, search=search, objective=objective)
    lab.run("-y")
    assert lab.starts()[2:] == ["m3"]


def test_variables_reach_the_service_if_its_trials_agree_on_them(lab):
    service = {"command": ": {{model}}; echo $A,$B,$C,$D >> starts; sleep 1000", "ready": "test -s starts"}
    env = {"A": "constant", "B": "{{model}}", "C": "{{x}}"}
    lab.spec(
        command="true", service=service | {"env": {"D": "own"}}, env=env, matrix={"x": [1, 2], "model": "m"}
    )
    assert "the service does not get C, which varies with 'x'" in lab.run().stderr
    assert lab.starts() == ["constant,m,,own"]


def test_another_service_is_other_work_and_plan_and_show_have_it(lab):
    spec(lab, ["m"], ["a"])
    assert lab.plan()["trials"][0]["service"].endswith("serve '{{service_port}}' m")
    lab.run()
    by_hand = lab.show()["command"]
    again = subprocess.run(["bash", "-c", by_hand], env=lab.env, stdout=subprocess.DEVNULL, check=False)
    assert again.returncode == 0 and lab.starts() == ["m", "m"]
    spec(lab, ["m"], ["a"], service={"env": {"FAST": 1}})
    assert lab.plan()["reasons"] == ["'service' changed"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"service": {"command": "serve"}}, "cannot tell when this service is ready"),
        ({"service": {"command": "serve {{port}}"}}, "Its port is {{service_port}}"),
        ({"service": {"command": "serve {{service_port}} {{seed}}"}}, "{{seed}} belongs to one trial"),
        ({"service": {"command": "serve {{service_port}} {{modle}}"}}, "unknown placeholder {{modle}}"),
        ({"service": {"ready": "true"}}, "command"),
        ({"service": "serve"}, "map"),
        ({"command": "ask {{service_port}}"}, "needs the key 'service'"),
        ({"service": {"command": "serve {{service_port}}"}, "resources": {"nodes": 2}}, "one node"),
    ],
)
def test_a_service_that_cannot_work_is_refused(lab, keys, message):
    lab.spec(**{"command": "true"} | keys)
    assert message in lab.refusal()


def test_the_manuals_spec_starts_three_servers(lab):
    lab.write("bin/python", f'#!/bin/sh\nexec {sys.executable} -S "$@"', executable=True)
    lab.env.update(PATH=f"{lab.folder}/bin:{lab.env['PATH']}", no_proxy="*")
    lab.write("health", "")
    lab.write("load.py", "")
    lab.write(
        "serve.py",
        """
        import http.server, sys
        print(sys.argv[2], file=open("starts", "a"), flush=True)
        http.server.HTTPServer(("127.0.0.1", int(sys.argv[4])), http.server.SimpleHTTPRequestHandler).serve_forever()
        """,
    )
    lab.spec(block("yaml", "services: Services"))
    lab.run()
    assert lab.statuses() == ["ok"] * 27 and lab.starts() == ["small", "medium", "large"]


def test_two_services_with_one_fixed_port_take_turns(lab):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    service = {"command": [*SERVER, "serve", port, "{{model}}"], "ready": f": </dev/tcp/127.0.0.1/{port}"}
    lab.spec(
        command=[*SERVER, "ask", port, "a"],
        service=service,
        matrix={"model": ["m1", "m2"]},
        parallel=2,
        repeat=2,
    )
    lab.run()
    assert [output.split()[0] for output in lab.outputs()] == ["m1", "m1", "m2", "m2"]


def test_a_fixed_port_that_a_worker_has_leased_is_not_waited_for(lab):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    service = {"command": [*SERVER, "serve", port, "m"], "ready": f": </dev/tcp/127.0.0.1/{port}"}
    lab.spec(command=[*SERVER, "ask", port, "a"], service=service)
    with socket.socket(socket.AF_UNIX) as lease:
        lease.bind(f"\0onward-port-{port}".encode().ljust(108, b"\0"))
        lab.run()
    assert [row["status"] for row in lab.results()] == ["ok"]


def test_a_new_server_is_warmed_up_again(lab):
    spec(lab, ["m"], ["a"], repeat=4, warmup=2)
    lab.run("--limit", "2")
    lab.run()
    assert len(lab.launches()) == 2 * (2 + 2)


@pytest.mark.parametrize(
    ("line", "status"),
    [(OOM_LINE, "oom"), ("I srv alloc: - prompt is already in the cache, skipping", "failed")],
)
def test_a_failed_trial_is_oom_only_if_its_living_server_says_so(lab, line, status):
    lab.env["LINE"] = line
    command = 'while :; do until [ -e asked ]; do sleep 0.02; done; echo "$LINE"; rm asked; done'
    client = "touch asked; while [ -e asked ]; do sleep 0.02; done; false"
    lab.spec(command=client, service={"command": command, "ready": "true"})
    assert "warning: trial" not in lab.run(code=None).stderr and lab.statuses() == [status]
