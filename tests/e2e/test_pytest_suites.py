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


def test_the_suite_is_collected_with_each_value_of_the_matrix(lab):
    text = """
        import os, pytest
        @pytest.mark.parametrize("i", range(int(os.environ.get("N", 1))))
        def test_small(i):
            assert i < 2
    """
    suite(lab, text, matrix={"n": [1, 3]}, env={"N": "{{n}}"})
    lab.run(code=1)
    assert [(row["params"]["n"], row["params"]["i"], row["status"]) for row in lab.results()] == [
        (1, 0, "ok"), (3, 0, "ok"), (3, 1, "ok"), (3, 2, "failed"),
    ]  # fmt: skip


def test_a_repeat_sees_nothing_of_the_one_before(lab):
    text = """
        import os, pytest
        def double(x):
            '''
            >>> double(2)
            4
            '''
            return 2 * x

        @pytest.mark.parametrize("values", [[3, 1, 2]])
        def test_pops(values, record_property):
            record_property("pid", os.getpid())
            assert values.pop() == 2

        class TestInstance:
            def test_self(self, record_property):
                record_property("pid", os.getpid())
                assert not vars(self)
                self.used = True
    """
    suite(lab, text, [".", "--doctest-modules"], repeat=3)
    assert "warning" not in lab.run().stderr
    rows = lab.results()
    assert [row["status"] for row in rows] == ["ok"] * 9
    assert len({row["metrics"].get("pid") for row in rows} - {None}) == 3
    assert lab.plan()["trials"] == []


@pytest.mark.parametrize("scope", ["class", "module", "session"])
def test_a_failed_teardown_fails_the_same_test_as_under_pytest(lab, scope):
    text = f"""
        import pytest
        @pytest.fixture(scope="{scope}")
        def leaky():
            yield
            assert False, "leaked connections"

        class TestLeaks:
            def test_first(self, leaky): ...
            def test_second(self, leaky): ...
    """
    suite(lab, text)
    lab.write("tests/test_b.py", "def test_other(): ...")
    lab.run(code=1)
    assert lab.statuses() == (["ok", "ok", "failed"] if scope == "session" else ["ok", "failed", "ok"])
    assert {row["evidence"] for row in lab.results()} == {None, "AssertionError: leaked connections"}
    if scope != "session":
        lab.run("--redo", "test not like '%second'", code=1)
        assert lab.statuses() == ["failed", "failed", "ok"]


@pytest.mark.parametrize("scope", ["module", "session"])
def test_a_teardown_after_the_last_trial_of_a_process_fails_that_trial(lab, scope):
    text = f"""
        import time, pytest
        @pytest.fixture(scope="{scope}")
        def leaky():
            yield
            time.sleep(3)  # longer than the run waits for a worker that has nothing to clean up
            assert False, "leaked connections"

        def test_uses_it(leaky): ...
        def test_does_not(): ...
    """
    suite(lab, text)
    assert "leaked connections" in lab.run("-j2", code=1).stderr
    assert [(row["status"], row["evidence"]) for row in lab.results()] == [
        ("failed", "in the teardown of a fixture: AssertionError: leaked connections"),
        ("ok", None),
    ]
    lab.run(code=1)
    lab.write("tests/test_a.py", text.replace("False", "True").replace("(3)", "(0)"))
    lab.run("--retry", "failed")
    lab.onward("verify", "spec.yaml")


def test_a_value_of_the_matrix_may_have_no_tests(lab):
    text = "import os\nif os.environ['N'] == '2':\n    def test_two(): ..."
    suite(lab, text, matrix={"n": [1, 2]}, env={"N": "{{n}}"})
    assert "pytest found no test with N=1" in lab.run().stderr
    assert [row["params"]["n"] for row in lab.results()] == [2]


def test_an_error_in_a_doctest_or_an_interrupt_costs_the_process(lab):
    text = """
        import os
        open("starts", "a").write(str(os.getpid()) + " ")
        def raises():
            '''
            >>> 1 / 0
            '''
        def test_interrupts():
            raise KeyboardInterrupt
        def test_last(): ...
    """
    suite(lab, text, ["tests", "--doctest-modules"])
    lab.run(code=1)
    assert [row["evidence"] for row in lab.results()][1:] == ["KeyboardInterrupt", None]
    assert len(lab.read("starts").split()) == 1 + 3


@pytest.mark.slow
def test_an_inserted_case_does_not_take_the_result_of_another(lab, torch):
    text = """
        import numpy, pytest
        class Model:
            def __init__(self, size):
                self.size = size

        @pytest.mark.parametrize("value", [numpy.zeros(size) for size in SIZES])
        def test_array(value, record_property):
            record_property("size", numpy.int64(value.size))
            record_property("no_metric", numpy.complex64(1j))

        @pytest.mark.parametrize("value", [Model(size) for size in SIZES])
        def test_object(value, record_property):
            record_property("size", numpy.float32(value.size))
    """
    for sizes in ([10, 20], [5, 10, 20]):
        suite(lab, text.replace("SIZES", str(sizes)))
        lab.spec(pytest=["tests"])
        lab.run()
        assert [row["metrics"]["size"] for row in lab.results()] == sizes * 2
    assert lab.results()[0]["params"]["value"] == "ndarray[5] float64"
    assert len(lab.journal("ended")) == 4 + 1 + 3


def test_each_ending_has_its_own_status_and_evidence(lab):
    text = """
        import pytest
        def test_compares_text():
            assert "unknown error" == "CUDA out of memory"

        def test_child_ran_out():
            assert 1 == 0, "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB"

        def test_skips_a_subtest(subtests):
            with subtests.test():
                pytest.skip("not this one")

        def test_fails_a_subtest(subtests):
            with subtests.test():
                assert 1 == 2

        def test_exits():
            pytest.exit("bye", returncode=0)

        def wrong():
            '''
            >>> 1 + 1
            3
            '''
    """
    suite(lab, text, ["tests", "--doctest-modules"], oom={"retries": 0})
    lab.run(code=1)
    assert lab.statuses() == ["failed", "failed", "oom", "ok", "failed", "failed"]
    assert "Expected:\n    3\nGot:\n    2" in lab.logs(0, "--stderr")
    assert lab.results()[-1]["evidence"] == "error: the test called pytest.exit: bye"


def test_it_says_what_it_leaves_out(lab):
    suite(lab, "def test_good(): ...\ndef test_bad(): assert False")
    lab.write("tests/test_b.py", "import pytest\npytest.importorskip('nothing_here')")
    lab.write("pytest.ini", "[pytest]\naddopts = --junitxml=junit.xml --benchmark-json=times.json --lf -x")
    for _ in range(2):
        said = lab.run(code=1).stderr
        assert lab.statuses() == ["ok", "failed"]
    for words in (
        "--junitxml is ignored",
        "--benchmark-json is",
        "--last-failed is",
        "all of tests/test_b.py",
    ):
        assert said.count(words) == 1
    assert lab.read("junit.xml") == lab.read("times.json") == ""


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
