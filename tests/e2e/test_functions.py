"""`onward.run(function=...)`: how a function's trials run, and when it is the same work."""

import shutil
import subprocess
import sys

import pytest
from lab import OOM_LINE, ROOT, wait_for

from scripts import script, start_script

SIGN = "print(p.get('x'), file=open('launches', 'a'))"

TRAINING = """
    def f(p):
        step, weight = 0, 0.0
        if path := onward.resume_from():
            step, weight = eval((path / "state").read_text())
        while step < onward.total_steps(8):
            step += 1
            weight += p["x"]
            onward.report(step=step, score=weight)
            if step % 2 == 0:
                with onward.checkpoint(step) as folder:
                    (folder / "state").write_text(repr((step, weight)))
                if onward.should_stop(step):
                    break
        return {"final": weight}
"""
SCORED = {"steps": 8, "objective": {"metric": "score", "goal": "max"}}


def call(spec=None, flags=""):
    return f"run = onward.run({spec or {'matrix': {'x': [1, 2]}}!r}, function=f, dir='runs/f', {flags})"


def rows(lab):
    return lab.json("results", "runs/f")


def metric(lab, name):
    return [row["metrics"].get(name) for row in rows(lab)]


def test_a_copy_of_the_package_may_lie_beside_the_script(lab):
    shutil.copytree(ROOT / "python" / "onward", lab.folder / "onward")
    del lab.env["PYTHONPATH"]
    script(lab, "def f(p):\n    onward.report(twice=2 * p['x'])", call())
    assert metric(lab, "twice") == [2, 4]


def test_each_ending_costs_one_trial_and_has_its_evidence(lab):
    endings = ["dict", "number", "none", "raises", "crashes", "oom", "text", "hangs", "dict again"]
    code = f"""
        def f(p):
            if p["x"] == "raises":
                return 1 / 0
            if p["x"] == "crashes":
                os.kill(os.getpid(), 11)
            if p["x"] == "oom":
                raise RuntimeError({OOM_LINE!r})
            while p["x"] == "hangs":
                time.sleep(1)
            return {{"number": 1.5, "none": None, "text": "a"}}.get(p["x"], {{"a": 2}})
    """
    script(lab, code, call({"matrix": {"x": endings}, "timeout": "3s"}))
    assert [row["status"] for row in rows(lab)] == "ok ok ok failed failed oom failed timeout ok".split()  # noqa: SIM905
    assert (metric(lab, "a")[::8], metric(lab, "value")[1]) == ([2, 2], 1.5)
    raised, returned_text = rows(lab)[3], rows(lab)[6]
    assert raised["evidence"] == "ZeroDivisionError: division by zero"
    assert "returned a str" in returned_text["evidence"]
    lab.write("script.py", "")
    traceback = lab.onward("logs", "runs/f", raised["trial"], "--stderr").stdout
    assert 'script.py", line 5, in f\n    return 1 / 0' in traceback and "_call.py" not in traceback
    by_hand = lab.json("show", "runs/f", raised["trial"])["command"]
    assert "return 1 / 0" in subprocess.run(["bash", "-c", by_hand], capture_output=True, text=True).stderr


def test_trials_share_a_process_and_a_cache_but_no_captured_value_or_random_number(lab):
    code = """
        import functools, pickle, random
        from random import uniform
        from numpy.random import rand
        seen, generator = [], random.Random(1)
        class Model: ...

        @functools.cache
        def load():
            print("loaded", file=open("loads", "a"))

        def f(p):
            load(), generator, pickle.loads(pickle.dumps(Model()))
            seen.append(p["x"])
            return {"pid": os.getpid(), "seen": len(seen), "uniform": uniform(0, 1), "rand": rand()}
    """
    said = script(lab, code, call()).stderr
    assert "a copy of the global 'generator', and draws the same numbers" in said
    assert (metric(lab, "seen"), lab.read("loads")) == ([1, 1], "loaded\n")
    assert [len(set(metric(lab, name))) for name in ("pid", "uniform", "rand")] == [1, 2, 2]


CAPTURES = f"""
    import dataclasses, enum, functools, logging, re
    import numpy as np, pandas as pd
    from os import environ
    from random import random

    NAMES, TABLE, ARRAY = {{"a", "b", "c", "d"}}, pd.DataFrame({{"s": ["u", "v"]}}), np.arange(6).reshape(2, 3)
    LOG, PATTERN, UNUSED = logging.getLogger("a"), re.compile("a"), time.time()

    class Kind(enum.Enum):
        ONE = 1

    class Meta(type):
        def size(cls):
            return 7

    @dataclasses.dataclass
    class Config(metaclass=Meta):
        rate: float = 0.1
        act: object = lambda: 1
        def scaled(self):
            return self.rate * 2

    def helper(n, base=10):
        return base if n == 0 else helper(n - 1)

    def make(offset):
        def objective(p, weight):
            '''Words.'''
            {SIGN}
            LOG, PATTERN, Kind.ONE, environ, random()
            try:
                size = len(NAMES) + len(TABLE)
                size += np.sum(ARRAY, axis=0).size
            except KeyError:
                size = 0
            return size + offset + weight + helper(2) + Config().scaled() + (p["x"] in {{"y", "z"}})
        return objective

    f = functools.partial(make(3), weight=4)
"""


def test_the_same_function_in_a_new_interpreter_reruns_nothing(lab):
    moved = "\n\n" + CAPTURES.replace("try:", "try:  # a comment\n")
    for seed, code in enumerate([CAPTURES, CAPTURES, moved]):
        lab.env["PYTHONHASHSEED"] = str(seed)
        script(lab, code, call(), python=sys.executable.removesuffix("3") + "3" * (seed % 2))
    assert (lab.launches(), metric(lab, "value")) == (["1", "2"], [26.2, 26.2])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("size + offset", "size - offset", "the function changed"),
        ("make(3)", "make(5)", "the function changed"),
        ("weight=4", "weight=5", "the function changed"),
        ("axis=0", "keepdims=0", "the function changed"),
        ("KeyError", "OSError", "the function changed"),
        ("base=10", "base=11", "the global 'helper' changed"),
        ("Words.", "A prompt.", "the function changed"),
        ("return 7", "return 8", "the global 'Config' changed"),
        ("rate * 2", "rate * 3", "the global 'Config' changed"),
        ('"v"', '"w"', "the global 'TABLE' changed"),
        ("reshape(2, 3)", "reshape(3, 2)", "the global 'ARRAY' changed"),
        ('"d"', '"e"', "the global 'NAMES' changed"),
    ],
)
def test_an_edit_or_another_captured_value_is_new_work(lab, old, new, reason):
    script(lab, CAPTURES, call({"params": {"x": 1}}))
    said = script(lab, CAPTURES.replace(old, new), call({"params": {"x": 1}})).stderr
    assert "A change outdates 1 finished trial" in said and f": {reason}." in said
    assert lab.launches() == ["1", "1"]


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (
            "import pandas as pd; v = pd.DataFrame({'a': [1.0]}); v['s'] = 'x'; v['b'] = 2.0",
            "v.values, v.sum()",
        ),
        ("import scipy.sparse as s; v = s.csr_matrix(([1, 2], [1, 0], [0, 2]))", "v.sum(), v.max()"),
        ("import enum; v = enum.Flag('v', 'A B')", "v.A | v.B, ~v.A"),
    ],
)
def test_reading_a_captured_value_does_not_make_it_new_work(lab, make, use):
    script(lab, make, f"def f(p):\n    {SIGN}, v", call(), use, call())
    assert lab.launches() == ["1", "2"]


@pytest.mark.slow
def test_fitted_and_declared_models_are_the_same_work_in_a_new_interpreter(lab):
    code = f"""
        import pydantic
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.neighbors import KNeighborsClassifier
        words, near = TfidfVectorizer().fit(["aa bb"]), KNeighborsClassifier(1).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
        class Settings(pydantic.BaseModel):
            rate: float = pydantic.Field(0.1, gt=0)

        def f(p):
            {SIGN}
            return words.transform(["aa"]).nnz + near.predict([[3]])[0] + Settings().rate
    """
    script(lab, code, call())
    script(lab, code, "near.predict([[1]]), Settings(rate=2)", call())
    assert (lab.launches(), metric(lab, "value")) == (["1", "2"], [2.1, 2.1])
    assert "the global 'Settings' changed" in script(lab, code.replace("gt=0", "gt=-1"), call()).stderr


def test_a_trial_leaves_nothing_behind_for_the_next(lab):
    code = """
        import functools
        CONFIG = {"scale": 1}
        class Model:
            @functools.cached_property
            def size(self):
                return count([1, [2, 3]])

        @functools.singledispatch
        def count(item):
            return 1
        count.register(list, lambda items: sum(map(count, items)))

        @functools.cache
        def scale(x):
            return CONFIG["scale"]

        def f(p):
            seen = [hasattr(Model, "mark"), "MARK" in os.environ, os.getcwd() == "/", scale(p["x"]) != 1]
            Model.mark, os.environ["MARK"], CONFIG["scale"] = 1, "1", 5
            os.chdir("/")
            return {"seen": sum(seen), "size": Model().size, "pid": os.getpid()}
    """
    script(lab, code, call())
    assert (metric(lab, "seen"), metric(lab, "size"), len(set(metric(lab, "pid")))) == ([0, 0], [3, 3], 1)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_finds_the_scripts_helpers_and_the_modules_as_they_were(lab, method):
    lab.write("pkg/__init__.py", "")
    lab.write("pkg/net.py", "SCALE = 10")
    code = f"""
        import multiprocessing, pkg.net
        def scaled(x):
            return x * pkg.net.SCALE

        def f(p):
            print("SCALE = 100", file=open("pkg/net.py", "w"), flush=True)
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                return pool.apply(scaled, [p["x"]])
    """
    script(lab, code, call())
    assert metric(lab, "value") == [10, 20]
    assert "the module 'pkg.net' changed" in script(lab, code, call()).stderr
    assert metric(lab, "value") == [100, 200]


def test_another_program_that_a_trial_starts_keeps_its_own_modules(lab):
    lab.write("utils.py", "VALUE = 1")
    lab.write("other/utils.py", "VALUE = 2")
    code = """
        import subprocess, sys, utils
        command = [sys.executable, "-c", "import utils; print(utils.VALUE)"]
        f = lambda p: {"own": utils.VALUE, "other": int(subprocess.check_output(command, cwd="other"))}
    """
    assert "warning" not in script(lab, code, call()).stderr
    assert (metric(lab, "own"), metric(lab, "other")) == ([1, 1], [2, 2])


def test_a_module_that_is_found_only_as_the_function_runs_is_warned_of(lab):
    lab.write("models/small.py", "SIZE = 3")
    code = "import importlib; f = lambda p: importlib.import_module('models.small').SIZE"
    assert "finds models/small.py only as it runs" in script(lab, code, call()).stderr


def test_a_run_whose_folder_has_gone_to_another_function_says_so(lab):
    code = "first = onward.run({'params': {'x': 1}}, function=lambda p: 1, dir='runs/f')"
    again = code.replace("first", "second")
    assert "another spec" not in script(lab, code, again, "first.results()").stderr
    said = script(lab, code, again.replace("p: 1", "p: 2"), "first.results(), second.results()").stderr
    assert said.count("another spec or function has run in") == 1


def test_results_can_be_kept_through_an_edit(lab):
    for value, flags in [(1, ""), (2, "keep_results=True")]:
        script(lab, f"f = lambda p: {value}", call(flags=flags))
    assert metric(lab, "value") == [1, 1]
    assert "If they still hold, use keep_results=True." in script(lab, "f = lambda p: 3", call()).stderr


def test_own_modules_count_and_an_edit_does_not_reach_a_running_sweep(lab):
    lab.write("pkg/__init__.py", "")
    lab.write("pkg/settings.py", "SCALE = 10")
    objective = f"""
        import os, time
        def f(p):
            from . import settings
            {SIGN}
            while not os.path.exists("go"):
                time.sleep(0.02)
            return p["x"] * settings.SCALE
    """
    lab.write("pkg/objective.py", objective)
    code = "from pkg.objective import f", call({"matrix": {"x": [1, 2]}, "reuse": False})
    caller = start_script(lab, *code)
    wait_for(lab.launches)
    lab.write("pkg/settings.py", "SCALE = 100")
    lab.open_gate()
    assert (caller.wait(), metric(lab, "value")) == (0, [10, 20])
    assert "the module 'pkg.settings' changed" in script(lab, *code).stderr
    lab.write("pkg/settings.py", "SCALE = 100  # a comment")
    said = script(lab, "import pkg.settings; pkg.settings.SCALE = 7", *code).stderr
    assert "pkg.settings.SCALE is 7 here, but trials import the file, where it is 100" in said
    assert (metric(lab, "value"), len(lab.launches())) == ([100, 200], 4)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "import threading; lock = threading.Lock(); f = lambda p: lock",
            "uses lock, which is a _thread.lock",
        ),
        (
            "c = {'log': open('a', 'w')}; g = lambda: c; f = lambda p: g()",
            "uses g -> c -> log, which is a _io.Text",
        ),
        ("f = (lambda batches: lambda p: batches)(x for x in 'ab')", "uses batches, which is a generator"),
        ("f = lambda lr, batch: 1", "must take one argument"),
        ("f = 0.5", "takes the function itself"),
    ],
)
def test_what_cannot_be_sent_is_named(lab, code, message):
    assert message in script(lab, code, call(), code=1).stderr
    assert not (lab.folder / "runs").exists()


@pytest.mark.parametrize("key", ["command", "snapshot"])
def test_a_key_that_does_not_fit_a_function_is_refused(lab, key):
    assert (
        f"'{key}'"
        in script(lab, "f = lambda p: 1", call({key: True}), code=1).stderr.split("OnwardError")[-1]
    )


def test_a_spec_file_takes_a_function_which_starts_in_the_callers_folder(lab):
    lab.write("specs/sweep.yaml", "matrix: {x: [1e-3]}\nobjective: {metric: loss, goal: min}")
    script(lab, f"def f(p):\n    {SIGN}\n    return p['x']", "onward.run('specs/sweep.yaml', function=f)")
    assert (lab.launches(), lab.json("best", "specs/sweep.yaml")["mean"]) == (["0.001"], 0.001)


@pytest.mark.parametrize("keys", [{"preload": ["json"]}, {"resources": {"ranks": 2}}, {"reuse": False}])
def test_other_ways_to_start_give_each_trial_a_process(lab, keys):
    script(lab, "f = lambda p: {'pid': os.getpid()}", call({"matrix": {"x": [1, 2]}, **keys}))
    assert len(set(metric(lab, "pid")) - {None}) == 2


def test_asha_stops_the_worse_trials(lab):
    script(lab, TRAINING, call({"matrix": {"x": [9, 1, 2]}, "asha": {"min_steps": 2, "factor": 2}, **SCORED}))
    assert [row["status"] for row in rows(lab)] == ["ok", "stopped", "stopped"]


def test_pbt_clones_and_its_winner_can_be_replayed(lab):
    pbt = {"interval": 2, "sync": True, "mutate": {"x": {"uniform": [1, 9]}}}
    check = """
        curves = run.curves()
        assert all(curve.step.tolist() == [*range(1, 9)] for _, curve in curves.groupby("trial")), curves
    """
    script(lab, TRAINING, call({"matrix": {"x": [1, 2, 8, 9]}, "pbt": pbt, **SCORED}), check)
    assert min(metric(lab, "final")) > 8 * 2 and metric(lab, "final") == metric(lab, "score")
    best = lab.json("best", "runs/f")
    assert best["checkpoint"].endswith("step-8")
    assert lab.json("replay", "runs/f", best["trial"])["metrics"]["final"] == best["metrics"]["final"]


@pytest.mark.slow
def test_a_function_runs_on_slurm(lab, slurm):
    code = "f = lambda p: {'job': int(os.environ['SLURM_JOB_ID']), 'twice': 2 * p['x']}"
    script(lab, code, call(flags="backend='slurm'"))
    assert metric(lab, "twice") == [2, 4] and all(metric(lab, "job"))


@pytest.mark.slow
@pytest.mark.heavy
def test_a_captured_torch_model_is_the_same_work_and_is_fresh_in_each_trial(lab, torch):
    code = f"""
        import torch
        torch.manual_seed(0)
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(4, 1)
            @torch.enable_grad()
            def forward(self, x):
                return self.layer(x)
        model, data = Net(), torch.randn(8, 4)

        def f(p):
            {SIGN}
            loss = model(data).square().mean()
            loss.backward()
            torch.optim.SGD(model.parameters(), lr=0.1).step()
            return loss
    """
    for _ in range(2):
        script(lab, code, call(), python="python")
    assert lab.launches() == ["1", "2"] and len(set(metric(lab, "value")) - {None}) == 1
