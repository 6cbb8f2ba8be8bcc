"""The spec's `metrics`, `collect` and `derive`, and the built-in figures."""

import json

import pytest
from lab import SIGN
from stand_in_gpus import H100, uuid

MIB = 2**20


def metrics(lab, source="spec.yaml"):
    (row,) = lab.json("results", source)
    return {
        name: value
        for name, value in row["metrics"].items()
        if name not in {"wall_s", "user_s", "system_s", "max_rss_bytes"}
    }


def collected(lab, content, **collector):
    """The metrics and the warnings of a trial that leaves `content` in a file."""
    lab.write("content", content)
    lab.spec(command='cp content "$ONWARD_OUTPUT_DIR/out"', collect=[{"file": "out", **collector}])
    lab.run("--redo", "1")
    return metrics(lab), lab.onward("results", "spec.yaml").stderr


def test_new_formulas_change_finished_trials_and_launch_nothing(lab):
    keys = {"command": SIGN + "; cat log", "params": {"x": 8}}
    lab.write("log", b"\x1b[1mTFLOPS: 1,250.5,\x1b[0m\n 5%|#|\r{'latency': [9, 1, 2, 6]}\nTFLOPS: 300\n")
    lab.spec(**keys)
    lab.run()
    before = lab.snapshot("runs")
    lab.spec(
        **keys,
        collect=[{"stream": "stdout", "format": "json"}],
        metrics={
            "tflops": {"regex": r"TFLOPS: (\S+)", "reduce": "max"},
            "latency": {"discard": 1, "reduce": "mean"},
        },
        derive={"twice": "2 * rate", "rate": "x / latency"},
    )
    expected = {"tflops": 1250.5, "latency": 3, "rate": 8 / 3, "twice": 16 / 3}
    assert metrics(lab) == expected
    assert lab.show()["metrics"]["rate"] == 8 / 3
    assert (metrics(lab, "runs/spec"), lab.snapshot("runs")) == ({}, before)
    assert lab.plan()["add"] == 0
    lab.run()
    assert (metrics(lab, "runs/spec"), lab.launches()) == (expected, ["8"])


def test_every_reduction(lab):
    ways = {"last": 2, "first": 4, "min": 1, "max": 9, "mean": 4, "median": 3, "sum": 16}
    rules = {way: {"from": "x", "reduce": way, "discard": 1} for way in ways}
    lab.write("lines", '{"x": 100}\n{"x": [4, 9]}\n{"x": 1, "y": [1, NaN, 2]}\n{"x": 2}\n')
    lab.spec(
        command='cp lines "$ONWARD_METRICS"',
        metrics={**rules, "y": {"reduce": "min"}, "none": {"from": "x", "discard": 5}},
    )
    assert "has only 5 samples of 'none', and 5 are discarded" in lab.run().stderr
    assert metrics(lab) == {**ways, "x": 2, "y": "NaN"}


def test_scenarios_have_their_own_rules_and_units_show_in_tables(lab):
    scenarios = {"a": {}, "b": {"metrics": {"t": {"reduce": "first"}}}}
    lab.spec(
        command="echo t=1500 t=2500 >&2",
        metrics={"t": {"regex": r"t=(\d+)", "unit": "ms"}},
        scenarios=scenarios,
    )
    table = lab.run().stdout
    assert [row["metrics"]["t"] for row in lab.results()] == [2500, 1500]
    assert "2.50 s" in table


def test_what_cannot_be_computed_is_absent_with_a_warning(lab):
    lab.spec(
        command="""echo speed: 12ms; echo '{"loss": 1, "mem": "Not available"}' >> "$ONWARD_METRICS" """,
        metrics={"lost": {"regex": "nowhere"}, "speed": {"regex": r"speed: (\S+)", "goal": "max"}},
        collect=[{"file": "gpu.csv", "format": "nvidia-smi"}],
        derive={"typo": "los * 2", "of_text": "mem + 1", "by_zero": "loss / 0"},
    )
    warnings = lab.run().stderr
    assert metrics(lab) == {"loss": 1, "mem": "Not available", "speed": "12ms"}
    for words in [
        "no gpu.csv",
        "regex matches nothing",
        "Did you mean 'loss'?",
        "the text '12ms'",
        "text where 'of_text'",
    ]:
        assert words in warnings


def test_output_that_was_cut_gives_no_half_number(lab):
    lab.spec(command="printf 'v=100\\nv=2000\\n'", metrics={"v": {"regex": r"v=(\d+)"}})
    lab.run()
    (saved,) = lab.run_folder.rglob("*.stdout")
    saved.write_text("v=100\nv=2")
    assert metrics(lab) == {"v": 100}
    assert "holds only 9" in lab.onward("results", "spec.yaml").stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("metrics: {a: {regex: '(x'}}", "bad pattern"),
        ("metrics: {a: {regex: '(x)(y)'}}", "(?: )"),
        ("metrics: {a: {reduce: avg}}", "cannot be 'avg'"),
        ("metrics: {a: {gaol: min}}", "Did you mean 'goal'?"),
        ("metrics: {a: {regex: x, from: b}}", "not both"),
        ("metrics: {a: {discard: -1}}", "whole number"),
        ("collect: [{file: a, format: nvidia_smi}]", "Did you mean 'nvidia-smi'?"),
        ("collect: [{file: ../a}]", "inside the attempt's output folder"),
        ("collect: [{format: json}]", "either a 'file' or a 'stream'"),
        ("derive: {a: b + 1, b: a * 2}", "derived from itself"),
        ("derive: {a: 1 +}", "bad expression"),
    ],
)
def test_bad_analysis_keys_are_refused(lab, keys, words):
    lab.spec(f"command: 'true'\n{keys}\n")
    message = lab.refusal()
    assert "spec.yaml:2" in message
    assert words in message


def test_python_dicts_are_read_as_python_prints_them(lab):
    lab.write(
        "log",
        """
        INFO step done {'a': np.float64(0.5), 'b': tensor(2., device='cuda:0'), 'c': (1, 3,), 'ok': True}
        100%|##| 2/2 {'loss': '0.6931', 'n': None, 'bad': nan, 'nested': {1: -inf}, 'text': "it's {x}"}
        set {1, 2} and code { return 1; }
        """,
    )
    lab.spec(command="cat log", collect=[{"stream": "stdout"}])
    lab.run()
    assert metrics(lab) == {
        "a": 0.5,
        "b": 2,
        "c": 3,
        "ok": True,
        "loss": 0.6931,
        "bad": "NaN",
        "nested.1": "-Infinity",
        "text": "it's {x}",
    }


SMI = """\
memory.used [MiB], index, timestamp, power.draw [W], utilization.gpu [%]
100 MiB, 0, 2026/01/01 10:00:00.000, 100.00 W, 0 %
500 MiB, 1, 2026/01/01 10:00:00.000, 50.00 W, [N/A]
1100 MiB, 0, 2026/01/01 10:00:02.000, 300.00 W, 90 %
3500 MiB, 1, 2026/01/01 10:00:02.000, 50.00 W, 60 %
"""


@pytest.mark.parametrize(
    "saved",
    [
        SMI.encode(),
        SMI.replace(" MiB,", ",").replace(" W,", ",").replace(" %\n", "\n").encode(),
        SMI.replace(", ", ";").replace(".00 W", ",00 W").replace("\n", "\r\n").encode("utf-8-sig"),
        SMI.replace(", ", "\t").encode("utf-16"),
        SMI.replace("1100 MiB", '"1,100"').replace("3500 MiB", "3 500 MiB").encode(),
        (SMI + "99").encode(),
    ],
)
def test_gpu_figures_from_an_nvidia_smi_log(lab, saved):
    found, warnings = collected(lab, saved, format="nvidia-smi")
    assert found == {
        "gpu_memory_peak_bytes": 3500 * MIB,
        "gpu_memory_reserved_bytes": 2000 * MIB,
        "gpu_utilization_mean": 50,
        "gpu_energy_j": 500,
    }
    assert ("left out" in warnings) == saved.endswith(b"99")


def test_gpu_figures_from_telemetry(lab, gpus):
    gpus.install(H100, H100)
    gpus.set(f"{uuid(0)}.used", 10)
    use = "; ".join(f"echo {mib} > nvml/{uuid(index)}.used" for index, mib in [(0, 1010), (1, 3000)])
    lab.spec(command=use, resources={"gpus": 2})
    lab.run()
    found = metrics(lab)
    assert (found["gpu_memory_peak_bytes"], found["gpu_memory_reserved_bytes"]) == (3000 * MIB, 2000 * MIB)
    assert (found["gpu_utilization_mean"], found["gpu_energy_j"] > 0) == (90.5, True)
    assert (
        "throttled during 1 trial (power_cap, hardware_thermal)" in lab.onward("summary", "spec.yaml").stderr
    )
    query = "select max(memory_used_bytes) as peak from telemetry group by uuid order by uuid"
    assert lab.json("sql", "spec.yaml", query) == [{"peak": 1010 * MIB}, {"peak": 3000 * MIB}]


def test_torch_memory_from_hugging_faces_metrics(lab):
    entry = {
        "before_init_mem_gpu": 36141687296,
        "init_mem_gpu_alloc_delta": 0,
        "init_mem_gpu_peaked_delta": 0,
        "train_mem_gpu_alloc_delta": -17491768832,
        "train_mem_gpu_peaked_delta": 26747825664,
    }
    found, _ = collected(lab, json.dumps({"log_history": [entry]}, indent=2), format="hf-trainer")
    assert (found["torch_memory_allocated_bytes"], found["torch_memory_peak_bytes"]) == (
        36141687296,
        45397744128,
    )
    found, _ = collected(lab, repr({**entry, "train_mem_gpu_peaked_delta": "Not available"}), format="json")
    assert (found["torch_memory_allocated_bytes"], found.get("torch_memory_peak_bytes")) == (
        36141687296,
        None,
    )


@pytest.mark.parametrize(
    ("content", "collector", "expected", "words"),
    [
        ("step,a,b\n1,2,x\n2,3,\n3", {"format": "csv"}, {"a": 3, "b": "x"}, "left out"),
        ('{"a": 1}\n{"a": 25', {}, {"a": 1}, "cut off"),
        ('{\n  "log_history": [\n    {"loss": 1},\n', {"format": "hf-trainer"}, {}, "cut off"),
        ('{"a": 1}', {"format": "hyperfine"}, {}, "no results in the format hyperfine"),
        ("1094, 5\n1095, 6\n", {"format": "nvidia-smi"}, {}, "name the columns"),
        ("", {"format": "csv"}, {}, "is empty"),
    ],
)
def test_a_collected_file_that_is_cut_off_or_wrong_is_warned_of(lab, content, collector, expected, words):
    found, warnings = collected(lab, content, **collector)
    assert found == expected
    assert words in warnings


def test_a_pattern_collects_files_in_their_natural_order(lab):
    lab.spec(
        command='cd "$ONWARD_OUTPUT_DIR"; for n in 9 10; do echo "{\\"n\\": $n}" > r-$n.json; done',
        collect=[{"file": "r-*.json"}],
    )
    lab.run()
    assert metrics(lab) == {"n": 10}
