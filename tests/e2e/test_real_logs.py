"""The verdict on what real programs print. tests/unit/whole_logs_test.cpp has the stacks that need a GPU."""

import sys


def test_the_evidence_is_the_error_that_began_the_failure(lab):
    lab.write(
        "trial.py",
        """
        import faulthandler, multiprocessing, os, sys

        class BadShard(Exception):
            pass

        def fail():
            raise BadShard("shard 3 is empty\\nTo debug, set VERBOSE=1 and report this error.")

        def in_a_child(work):
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start()
            child.join()
            raise RuntimeError("Failed to start the engine")

        def abort():
            faulthandler.enable()
            os.abort()

        def fall_back():
            try:
                bytearray(1 << 60)
            except MemoryError:
                print("retrying with a smaller batch")
                {}["lr"]

        exec(sys.argv[1])
        """,
    )
    verdicts = {
        "fail()": ("failed", "BadShard: shard 3 is empty"),
        "in_a_child(fail)": ("failed", "BadShard: shard 3 is empty"),
        "in_a_child(lambda: bytearray(1 << 60))": ("oom", "MemoryError"),
        "abort()": ("failed", "killed by SIGABRT after: Fatal Python error: Aborted"),
        "fall_back()": ("failed", "KeyError: 'lr'"),
    }
    lab.spec(command=[sys.executable, "trial.py", "{{x}}"], matrix={"x": list(verdicts)})
    lab.run(code=1)
    assert {row["params"]["x"]: (row["status"], row["evidence"]) for row in lab.results()} == verdicts


def test_a_program_that_only_cites_an_out_of_memory_has_failed(lab):
    lab.write("k.cpp", "int main() { throw std::bad_alloc(); }\n")
    lab.write("k2.cpp", "int main() { return cudaErrorMemoryAllocation; }\n")
    commands = [
        "g++ -fsyntax-only k.cpp",
        "g++ -fsyntax-only k2.cpp",
        f"""{sys.executable} -c 'float("CUDA out of memory")'""",
        "echo 'Prompt: RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB'; exit 1",
    ]
    lab.spec(command=["sh", "-c", "{{x}}"], matrix={"x": commands})
    lab.run(code=1)
    rows = lab.results()
    assert [row["status"] for row in rows] == ["failed"] * 4
    for row, words in zip(
        rows, ["bad_alloc", "cudaErrorMemoryAllocation", "ValueError", "Prompt"], strict=True
    ):
        assert words in row["evidence"]


def test_failures_that_differ_are_shown_apart(lab):
    load = "import ctypes; ctypes.CDLL(['libabsent.so.9', 'libmissing.so.10'][{{x}} % 2])"
    lab.spec(command=[sys.executable, "-c", load], matrix={"x": [0, 1, 2, 3]})
    report = lab.run("--quiet", code=1).stderr
    assert report.count("and 1 more like it") == 2
    assert "libabsent.so.9" in report
    assert "libmissing.so.10" in report
