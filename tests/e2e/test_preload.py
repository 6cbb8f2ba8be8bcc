"""`preload`: each trial is a fork of a warm Python, and must not be able to tell."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest
from lab import kill, wait_for

# An installed library. It records each time that it is imported.
LIBRARY = """
    import atexit, os, sys
    with open("imports", "a") as record:
        record.write("heavy\\n")
    print("heavy says hello", file=sys.stderr)
    MODE = os.environ.get("HEAVY_MODE")
    os.environ["SET_BY_HEAVY"] = "1"
    os.environ.copy()
    atexit.register(print, "heavy's atexit")
"""

OBSERVER = """
    import heavy, helper
    import json, os, resource, signal, sys, threading
    seen = {
        "argv": sys.argv, "orig_argv": sys.orig_argv[1:], "path": sys.path, "folder": os.getcwd(), "flags": list(sys.flags),
        "main": {name: repr(value).split(" at 0x")[0] for name, value in globals().items() if name.startswith("__")},
        "variables": {name: value for name, value in os.environ.items() if not name.startswith("ONWARD_")},
        "cpus": len(os.sched_getaffinity(0)), "threads": threading.active_count(), "stdin": sys.stdin.read(),
        "signals": [str(signal.getsignal(number)) for number in range(1, 32)],
        "blocked": list(signal.pthread_sigmask(signal.SIG_BLOCK, [])), "leads_group": os.getpgrp() == os.getpid(),
        "streams": [(stream.encoding, stream.isatty(), stream.write_through) for stream in (sys.stdout, sys.stderr)],
        "parent": os.readlink(f"/proc/{os.getppid()}/exe"), "x": json.loads(os.environ["ONWARD_PARAMS"]),
        "helper": helper.VERSION, "mode": heavy.MODE, "files": resource.getrlimit(resource.RLIMIT_NOFILE),
    }
    print(json.dumps(seen, indent=1, sort_keys=True))
"""

ENDINGS = {
    "exception": "def fail():\n    raise ValueError('bad') from KeyError(1)\nfail()",
    "syntax": "def (",
    "exit code": "sys.exit(259)",
    "exit message": "sys.exit('no good')",
    "interrupt": "raise KeyboardInterrupt",
    "signal": "os.kill(os.getpid(), 11)",
    "out of memory": "raise RuntimeError('CUDA out of memory. Tried to allocate 2.00 GiB')",
    "atexit": "import atexit\natexit.register(print, 'first')\natexit.register(print, 'second')",
    "thread": "import threading, time\nthreading.Thread(target=lambda: (time.sleep(0.2), print('late'))).start()",
    "unclosed": "file = open(OUT, 'w')\nfile.write('kept')",
    "unclosed in a library": "heavy.file = open(OUT, 'w')\nheavy.file.write('kept')",
    "destructor": "class A:\n    def __del__(self):\n        print('deleted', os.sep)\na = A()",
    "logging": "import logging\nlogging.basicConfig(filename=OUT)\nlogging.error('kept')",
    "printf": "import ctypes\nlibc = ctypes.CDLL(None)\nlibc.fopen.restype = ctypes.c_void_p\n"
    "libc.fputs(b'kept', ctypes.c_void_p(libc.fopen(OUT.encode(), b'w')))",
    "pool": "import multiprocessing as m\ndef f(x):\n    return x * 2\nif __name__ == '__main__':\n"
    "    for how in ('fork', 'spawn'):\n        with m.get_context(how).Pool(1) as pool:\n"
    "            print(pool.map(f, [1, 2]))\n            pool.close()\n            pool.join()",
    "closed stdout": "import atexit\natexit.unregister(print)\nsys.stdout.close()",
    "warning": "import warnings\nwarnings.warn('careful', DeprecationWarning)",
}


@pytest.fixture(autouse=True)
def installed_library(lab):
    lab.env["PYTHONPATH"] = str(lab.write("site-packages/heavy.py", LIBRARY).parent)
    lab.write("helper.py", "VERSION = 1\n")


def imports(lab):
    return len(lab.read("imports").split())


def observe(lab, name, **keys):
    """Runs a spec into a folder of its own, and returns all that each trial shows and leaves."""
    lab.spec(**keys)
    lab.run("--dir", name, code=None)
    seen = []
    for row in lab.json("results", name):
        files = lab.json("show", name, row["trial"])["history"][0]["files"]
        paths = [files["stdout"], files["stderr"], *Path(files["output_dir"] or "/nowhere").glob("*")]
        texts = [Path(path).read_text() if path else "" for path in paths]
        assert row["started_warm"] == ("preload" in keys)
        seen.append([row["status"], row["exit_code"], row["signal"], row["evidence"], *texts])
    return seen


@pytest.mark.parametrize(
    "start", [["observer.py"], ["-B", "-W", "error", "./observer.py"], ["-m", "observer"]]
)
def test_a_script_sees_the_same_as_after_a_cold_start(lab, start):
    lab.write("observer.py", OBSERVER)
    keys = {
        "command": [sys.executable, *start, "{{x}}", "é a"],
        "matrix": {"x": [1, 2, 3]},
        "env": {"OWN_SETTING_OF_THE_SCRIPT": "{{x}}"},
        "resources": {"cpus": 1},
        "parallel": 1,
    }
    cold = observe(lab, "cold", **keys)
    assert imports(lab) == 3 and cold[0][0] == "ok"
    assert observe(lab, "warm", preload=["heavy"], **keys) == cold
    assert imports(lab) == 3 + 1


def test_a_script_ends_and_leaves_the_same_as_after_a_cold_start(lab):
    for name, code in ENDINGS.items():
        lab.write(f"ends {name}.py", f"import heavy, os, sys\nOUT = sys.argv[1] + '/out'\n{code}\n")
    keys = {
        "command": [sys.executable, "ends {{name}}.py", "{{output_dir}}"],
        "matrix": {"name": [*ENDINGS, "missing"]},
    }
    cold = observe(lab, "cold", **keys)
    warm = observe(lab, "warm", preload=["heavy"], **keys)
    for name, before, after in zip([*ENDINGS, "missing"], cold, warm, strict=True):
        # These two scripts never reach their import, but the library has been imported for them.
        if name in ("syntax", "missing"):
            assert after[:3] == before[:3]
        else:
            assert after == before, name


def test_each_value_of_a_variable_that_is_read_on_import_has_its_own_warm_process(lab):
    lab.write("a.py", "import heavy; print(heavy.MODE)")
    keys = {"matrix": {"mode": ["a", "b"]}, "env": {"HEAVY_MODE": "{{mode}}"}, "repeat": 2}
    lab.spec(command=[sys.executable, "a.py"], preload="auto", **keys)
    lab.run()
    assert [text.split()[0] for text in lab.outputs()] == ["a", "a", "b", "b"]
    assert imports(lab) == 2


def test_the_users_own_modules_and_an_upgraded_library_are_never_stale(lab):
    lab.write("helper.py", "import heavy\nVERSION = 1\n")
    lab.write("a.py", "import helper; print(helper.VERSION, getattr(helper.heavy, 'NEW', 0))")
    change = "case {{x}} in 2) echo 'VERSION = 22' >> helper.py;; 3) cd site-packages; echo NEW=1 > n; mv n heavy.py; esac"
    lab.spec(command=[sys.executable, "a.py"], matrix={"x": [1, 2, 3]}, before=change, preload=["helper"])
    lab.run()
    assert [text.splitlines()[0] for text in lab.outputs()] == ["1 0", "22 0", "22 1"]


def test_a_listed_module_of_the_users_own_is_imported_by_each_trial(lab):
    lab.write("helper.py", "import heavy, sys\nX = sys.argv[1:]\n")
    lab.write("a.py", "import helper; print(*helper.X)")
    lab.spec(command=[sys.executable, "a.py", "{{x}}"], matrix={"x": [1, 2, 3]}, preload=["helper"])
    lab.run()
    assert ([text.split()[0] for text in lab.outputs()], imports(lab)) == (["1", "2", "3"], 1)


def test_settings_that_the_script_makes_before_its_import_take_effect(lab):
    lab.write("vendored/site-packages/heavy.py", "import os\nMODE = 'vendored ' + os.environ['HEAVY_MODE']")
    lab.write(
        "a.py",
        """
        import os, sys
        from pathlib import Path
        HERE = Path(__file__).parent
        sys.path.insert(0, str(HERE / "vendored" / "site-packages"))
        os.environ["HEAVY_MODE"] = os.environ.get("HEAVY_MODE", "") + "early"
        import heavy
        print(heavy.MODE, os.environ["HEAVY_MODE"], len(sys.path))
        """,
    )
    keys = {"command": [sys.executable, "a.py"], "repeat": 2}
    assert observe(lab, "warm", preload=["heavy"], **keys) == observe(lab, "cold", **keys)


@pytest.mark.parametrize(
    ("script", "library", "reason"),
    [
        (
            "",
            "import threading, time; threading.Thread(target=time.sleep, args=[9], daemon=True).start()",
            "a thread",
        ),
        ("import os, sys; os.environ['HEAVY_MODE'] = sys.argv[0]", "", "a.py:1 changes the environment"),
        (
            "",
            "import os; 'ONWARD_TRIAL' in os.environ and 'a.py' not in __import__('sys').argv and os._exit(3)",
            "ended",
        ),
    ],
)
def test_it_starts_cold_and_says_why_if_a_fork_could_differ(lab, script, library, reason):
    lab.write("site-packages/heavy.py", library + "\n")
    lab.write("a.py", script + "\nimport heavy")
    lab.spec(command=[sys.executable, "a.py"], preload=["heavy"], repeat=2)
    assert re.search(f"'preload' has no effect, because .*{reason}", lab.run("--quiet").stderr)
    assert [(row["status"], row["started_warm"]) for row in lab.results()] == [("ok", False)] * 2


@pytest.mark.parametrize("command", ["python a.py | cat", "torchrun a.py", "./a.sh", "python -c 1"])
def test_a_command_that_cannot_be_forked_is_refused(lab, command):
    lab.spec(command=command, preload="auto")
    assert "'preload' needs a command of the form" in lab.refusal()


def test_limits_and_ranks_apply_to_a_fork(lab):
    lab.write(
        "a.py",
        """
        import heavy, os, sys, time
        print(os.environ["RANK"])
        memory = bytearray(b"x") * (600 << 20) if sys.argv[1] == "big" else None
        time.sleep(0 if sys.argv[1] == "quick" else 60)
        """,
    )
    keys = {"resources": {"ranks": 2, "memory": "100M", "cpus": 0.5}, "timeout": "5s", "oom": {"retries": 0}}
    lab.spec(
        command=[sys.executable, "a.py", "{{x}}"],
        matrix={"x": ["slow", "big", "quick"]},
        preload="auto",
        **keys,
    )
    lab.run(code=1)
    assert [(row["status"], row["started_warm"]) for row in lab.results()] == [
        (status, True) for status in ("timeout", "oom", "ok")
    ]
    assert lab.logs(2, "--rank", "1").startswith("1")


def warm_processes(lab):
    workers = {worker.pid for worker in lab.workers()}
    return [p for p in lab.processes() if p.ppid() in workers and "_onward_warm" in " ".join(p.cmdline())]


def test_no_process_is_left_and_nothing_is_lost_whichever_is_killed(lab):
    lab.write(
        "a.py",
        """
        import heavy, os, sys, time
        open("launches", "a").write(sys.argv[1] + "\\n")
        while not os.path.exists("go-" + sys.argv[1]):
            time.sleep(0.02)
        """,
    )
    lab.spec(command=[sys.executable, "a.py", "{{x}}"], matrix={"x": [1, 2]}, preload="auto")
    coordinator = lab.start(launched=1)
    kill(min(warm_processes(lab), key=lambda process: process.pid))
    lab.open_gate(1)
    wait_for(lambda: lab.launches() == ["1", "2"])
    doomed = warm_processes(lab)
    kill(*lab.workers())
    wait_for(
        lambda: (
            lab.launches() == ["1", "2", "2"]
            and not any(p.is_running() and p.status() != "zombie" for p in doomed)
        )
    )
    lab.open_gate(2)
    assert coordinator.wait() == 0
    assert [row["started_warm"] for row in lab.results()] == [True, True]
    wait_for(lambda: not lab.processes())


def test_a_fork_that_its_worker_never_hears_of_does_not_run(lab):
    # The warm process dies a while after it has forked, in place of answering with the pid.
    library = """
        import os, socket, time
        send = socket.socket.sendall
        socket.socket.sendall = lambda self, data: (time.sleep(0.3), os._exit(1)) if b"pid" in data else send(self, data)
        """
    lab.write("site-packages/heavy.py", library)
    lab.write("a.py", "import heavy; print(1, file=open('launches', 'a'))")
    lab.spec(command=[sys.executable, "a.py"], preload="auto")
    lab.run()
    assert (lab.launches(), lab.results()[0]["started_warm"]) == (["1"], False)


def test_a_stop_does_not_wait_for_an_import(lab):
    lab.write("site-packages/heavy.py", "import time; open('imports', 'w').write('x'); time.sleep(600)")
    lab.write("a.py", "import heavy")
    lab.spec(command=[sys.executable, "a.py"], preload="auto")
    coordinator = lab.start()
    wait_for(lambda: imports(lab))
    coordinator.send_signal(signal.SIGINT)
    assert coordinator.wait() == 130
    wait_for(lambda: not lab.processes())


def test_warm_and_cold_times_are_not_mixed_in_silence(lab):
    lab.write("a.py", "import heavy")
    lab.spec(command=[sys.executable, "a.py"], repeat=2)
    lab.run("--dir", "cold")
    lab.run("--dir", "warm", "--set", "preload=auto")
    lab.write("warm.json", json.dumps(lab.json("results", "warm")))
    assert "only the new trials started warm" in lab.onward("compare", "cold", "warm.json", code=None).stderr
    assert "some trials started warm and some cold" in lab.onward("summary", "cold", "warm").stderr
    assert "warm and" not in lab.onward("summary", "warm").stderr
    lab.spec(command=[sys.executable, "a.py"], matrix={"x": [1, 2]})
    lab.run("--where", "x = 1", code=None)
    lab.run("--set", "preload=auto")
    assert "some trials started warm" in lab.onward("best", "spec.yaml", "--metric", "wall_s:min").stderr


def test_slow_imports_get_a_suggestion_and_slow_work_does_not(lab):
    lab.write("a.py", "import time\nfor _ in range(200):\n    open(__file__).read(); time.sleep(0.01)")
    lab.write("b.py", "import time; time.sleep(2)")
    for script, is_suggested in (("a.py", True), ("b.py", False)):
        lab.spec(command=[sys.executable, script], repeat=4, parallel=4)
        assert ("'preload: auto'" in lab.run().stderr) == is_suggested


TORCH_SCRIPT = """
    import json, random, sys
    import numpy, torch
    if sys.argv[1] == "seeded":
        random.seed(1), numpy.random.seed(1), torch.manual_seed(1)
    model = torch.nn.Linear(300, 300)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for batch in torch.utils.data.DataLoader(torch.rand(64, 300), batch_size=32, num_workers=2, shuffle=True):
        model(batch).sum().backward()
        optimizer.step()
    matrix = numpy.random.rand(300, 300)
    print(json.dumps([random.random(), (matrix @ matrix).sum(), model.weight.sum().item(), torch.get_num_threads()]))
"""


@pytest.mark.slow
def test_torch_trains_as_after_a_cold_start_and_repeats_differ(lab, torch):
    del lab.env["OMP_NUM_THREADS"]
    lab.write("train.py", TORCH_SCRIPT)
    keys = {"command": "python train.py {{how}}", "matrix": {"how": ["seeded"]}}
    [cold] = observe(lab, "cold", **keys)
    keys["matrix"]["how"].append("free")
    warm = observe(lab, "warm", preload="auto", repeat=3, **keys)
    assert warm[:3] == [cold] * 3
    draws = list(zip(*(json.loads(trial[4]) for trial in warm[3:]), strict=True))
    assert [len(set(values)) for values in draws] == [3, 3, 3, 1]
