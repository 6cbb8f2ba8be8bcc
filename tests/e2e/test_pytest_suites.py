"""`pytest`: each test of an unedited suite is a cell."""

import json
import sys

import pytest

SUITE = """
    import enum
    import pytest

    class Kind(enum.Enum):
        DENSE = 1

    @pytest.fixture(scope="session")
    def model():
        open("sessions", "a").write("made\\n")
        yield
        open("sessions", "a").write("closed\\n")

    @pytest.fixture(scope="module")
    def data():
        open("modules", "a").write("made\\n")

    @pytest.mark.parametrize("executor", ["eager", "fast"])
    @pytest.mark.parametrize("size", [10, 1000])
    def test_sum(benchmark, model, data, size, executor):
        benchmark.extra_info["flops"] = size
        benchmark.pedantic(sum, [range(size)], rounds=7)

    def test_fails(model, data):
        assert 1 + 1 == 3

    @pytest.mark.skip(reason="not today")
    def test_skips(): ...

    @pytest.mark.xfail(reason="known")
    def test_xfails():
        assert False

    @pytest.mark.xfail(strict=True)
    def test_passes_unexpectedly(): ...

    class TestOdd:
        @pytest.mark.parametrize("value", [(1, 2), Kind.DENSE, float, object(), object(), 1, 1.0, "1", "a[b]", None])
        def test_value(self, model, data, value, request):
            print("ran", request.node.name)
"""


def suite(lab, text=SUITE, arguments=("tests",), **keys):
    lab.write("tests/test_a.py", text)
    lab.env = {
        name: value for name, value in lab.env.items() if not name.startswith(("PYTHONPATH", "PYTEST_"))
    }
    lab.spec(pytest=arguments, python=sys.executable, **keys)


def by_name(lab):
    rows = {}
    for row in lab.results():
        rows.setdefault(row["params"]["test"].split("::")[-1], []).append(row)
    return rows


def test_tests_are_cells_with_their_values_statuses_and_rounds(lab):
    suite(lab)
    lab.run(code=1)
    rows = by_name(lab)
    assert [row["params"] for row in rows["test_sum"]] == [
        {"test": "tests/test_a.py::test_sum", "size": size, "executor": executor}
        for size in (10, 1000)
        for executor in ("eager", "fast")
    ]
    metrics = rows["test_sum"][2]["metrics"]
    assert (metrics["rounds"], metrics["flops"]) == (7, 1000) and 0 < metrics["time_s"] < 0.1
    endings = {name: (found[0]["status"], found[0]["evidence"]) for name, found in rows.items()}
    assert endings["test_skips"] == ("skipped", "not today")
    assert endings["test_xfails"] == ("skipped", "xfail: known")
    assert endings["test_fails"] == ("failed", "AssertionError: assert (1 + 1) == 3")
    assert endings["test_passes_unexpectedly"][0] == "failed"
    assert [row["params"].get("value") for row in rows["test_value"]] == [
        [1, 2], "DENSE", "float", None, None, 1, 1.0, "1", "a[b]", None,
    ]  # fmt: skip
    assert len({text.split("ran ")[1].split()[0] for text in lab.outputs()[-10:]}) == 10
    assert (lab.read("sessions"), lab.read("modules")) == ("made\nclosed\n", "made\n")
    speedup = lab.onward(
        "speedup", "spec.yaml", "--metric", "time_s", "--by", "executor", "--baseline", "eager"
    )
    assert "fast" in speedup.stdout


def test_only_new_tests_run_after_the_suite_or_the_selection_grows(lab):
    suite(lab, arguments=["tests", "-k", "test_sum"])
    lab.run("--where", "size = 10")
    assert lab.statuses() == ["ok", "ok", "pending", "pending"]
    lab.run()
    suite(
        lab,
        SUITE + "\n    @pytest.mark.parametrize('fresh', [1])\n    def test_new(fresh): ...",
        ["-k", "sum or new"],
    )
    assert [trial["params"].get("fresh") for trial in lab.plan()["trials"]] == [1]


def test_repeats_and_a_matrix_multiply_the_tests(lab):
    text = "import os\ndef test_mode(record_property):\n    record_property('mode', int(os.environ['MODE']))"
    suite(lab, text, matrix={"n": [1, 2]}, env={"MODE": "{{n}}"}, repeat=2)
    lab.run()
    assert [row["metrics"]["mode"] for row in lab.results()] == [1, 1, 2, 2]


def test_out_of_memory_is_oom_even_as_a_skip_and_prunes_larger_sizes(lab):
    suite(
        lab,
        """
        import pytest

        @pytest.mark.parametrize("size", [1, 2, 3])
        @pytest.mark.parametrize("how", ["raises", "skips"])
        def test_big(how, size):
            try:
                if size > 1:
                    raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
            except RuntimeError:
                if how == "raises":
                    raise
                pytest.skip("too large")

        @pytest.mark.skip(reason="would run out of memory")
        def test_marked(): ...
        """,
        oom={"monotonic": ["size"], "retries": 0},
    )
    lab.run()
    assert lab.statuses() == ["ok", "oom", "skipped"] * 2 + ["skipped"]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("import nothing_here", {}, "No module named 'nothing_here'"),
        ("def helper(): ...", {}, "found no test"),
        (SUITE, {"arguments": ["tets"]}, "not found: tets"),
        (SUITE, {"matrix": {"size": [1]}}, "a parameter of the tests already"),
        (SUITE, {"command": "true"}, "'command' cannot be set"),
    ],
    ids=["import", "empty", "path", "name", "command"],
)
def test_a_suite_that_cannot_run_is_refused(lab, text, keys, message):
    suite(lab, text, **keys)
    assert message in lab.run(code=2).stderr
    assert not lab.run_folder.exists()


@pytest.mark.slow
def test_the_example_times_torch(lab, torch):
    lab.copy_example("pytest")
    lab.env = {name: value for name, value in lab.env.items() if not name.startswith("PYTEST_")}
    lab.onward("run", "pytest.yaml", "--where", "m = 16 and n = 16")
    rows = lab.json("results", "pytest.yaml", "--where", "status = 'ok'")
    assert {row["params"]["dtype"] for row in rows} == {"torch.float32", "torch.bfloat16"}
    assert len(rows) == 24 and all(row["metrics"]["flops_per_s"] > 0 for row in rows)


@pytest.mark.slow
def test_a_suite_of_nvfusers_problems_has_a_cell_for_each(lab, torch, samples):
    problems = samples / "nvfuser" / "matmul_problems.csv"
    text = f"""
        import csv
        import pytest
        import torch

        with open({str(problems)!r}) as file:
            PROBLEMS = [(int(m), int(n), int(k), layout) for m, n, k, layout in list(csv.reader(file))[1:]]

        @pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: "-".join(map(str, problem)))
        def test_matmul(benchmark, problem):
            m, n, k = (size // 1024 + 1 for size in problem[:3])
            benchmark.extra_info["flops"] = 2 * m * n * k
            benchmark.pedantic(torch.matmul, (torch.randn(m, k), torch.randn(k, n)), rounds=3)
    """
    suite(lab, text)
    lab.spec(pytest=["tests"])
    lab.run("--limit", "200", code=None)
    rows = lab.results()
    assert [",".join(map(str, row["params"]["problem"])) for row in rows] == problems.read_text().split()[1:]
    assert [row["status"] for row in rows] == ["ok"] * 200 + ["pending"] * 7800
    assert rows[0]["metrics"]["flops"] == 2 * 1 * 3 * 149


def test_a_json_spec_of_a_suite_is_not_taken_for_a_results_file(lab):
    lab.write("test_one.py", "def test_one(): pass")
    lab.write("suite.json", json.dumps({"pytest": ["test_one.py"], "python": sys.executable}))
    lab.onward("run", "suite.json")
    assert [row["status"] for row in lab.json("results", "suite.json")] == ["ok"]
