"""The code that runs at the start of each Python process of a trial. It needs no framework."""

import os
import shutil
import subprocess
import sys
import venv

import pytest
from lab import ROOT


@pytest.fixture
def python(lab):
    """Runs code in a fresh environment that lies in the original, as a trial with a snapshot would."""
    venv.create(lab.folder / "original/.venv", symlinks=True)
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "python/onward", lab.folder / "run/onward", ignore=ignore)
    shutil.copy(ROOT / "python/startup/sitecustomize.py", lab.folder / "run")
    copy = lab.folder / "original/runs/copy"
    copy.mkdir(parents=True)
    (copy / ".venv").symlink_to(lab.folder / "original/.venv")

    def run(code, path=(), **variables):
        env = {
            **lab.env,
            "PYTHONPATH": os.pathsep.join(str(lab.folder / name) for name in ("run", *path)),
            "ONWARD_SNAPSHOT": str(copy),
            "ONWARD_SNAPSHOT_OF": str(lab.folder / "original"),
            **variables,
        }
        command = [lab.folder / "original/.venv/bin/python", "-c", code]
        result = subprocess.run(command, cwd=copy, env=env, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.split()

    return run


SITE = f"original/.venv/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
# This is how setuptools installs a project that has no src folder.
FINDER = """
    import importlib.util, os, sys

    class Finder:
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            if name == "package":
                folder = os.environ["ONWARD_SNAPSHOT_OF"]
                return importlib.util.spec_from_file_location(name, folder + "/src/package/__init__.py")

    sys.meta_path.append(Finder)
    """
SHOW = "import package.part; print(package.where, package.part.where)"


def write_both(lab, *names):
    for name in names:
        lab.write(f"original/{name}", "where = 'original'")
        lab.write(f"original/runs/copy/{name}", "where = 'copy'")


@pytest.mark.parametrize("route", ["pth", "finder", "PYTHONPATH", "link", "script"])
def test_a_package_of_the_original_comes_from_the_copy(lab, python, route):
    write_both(lab, "src/package/__init__.py", "src/package/part.py")
    code, source = SHOW, lab.folder / "original/src"
    (lab.folder / "link").symlink_to(source)
    if route == "pth":
        lab.write(f"{SITE}/project.pth", str(source))
    elif route == "finder":
        lab.write(f"{SITE}/project_finder.py", FINDER)
        lab.write(f"{SITE}/project.pth", "import project_finder")
    elif route == "script":
        code = f"import sys; sys.path.insert(0, {str(source)!r}); {SHOW}"
    path = {"PYTHONPATH": ["original/src"], "link": ["link"]}.get(route, [])
    assert python(code, path) == ["copy", "copy"]
    assert python(code, path, ONWARD_SNAPSHOT="") == ["original", "original"]


def test_a_module_that_was_since_deleted_or_is_in_a_namespace_comes_from_the_copy(lab, python):
    write_both(lab, "src/gone.py", "src/space/part.py")
    (lab.folder / "original/src/gone.py").unlink()
    assert (
        python("import gone, space.part; print(gone.where, space.part.where)", ["original/src"])
        == ["copy"] * 2
    )


def test_what_was_not_copied_comes_from_the_original(lab, python):
    write_both(lab, "src/copied.py")
    lab.write("original/src/new.py", "")
    lab.write(f"{SITE}/installed.py", "")
    found = python(
        "import installed, new; print(*('runs/copy' in m.__file__ for m in (installed, new)))",
        ["original/src"],
    )
    assert found == ["False", "False"]


def test_the_shadowed_sitecustomize_still_runs(lab, python):
    lab.write("theirs/sitecustomize.py", "print('ran'); mark = 'theirs'")
    code = "import sitecustomize, sys; print(sitecustomize.mark, sys.path[1].endswith('/run'))"
    assert python(code, ["theirs"]) == ["ran", "theirs", "True"]


def test_the_start_up_imports_next_to_nothing(lab, python):
    code = "import sys; print(*sys.modules)"
    added = set(python(code, ONWARD_TRAINER="lightning")) - set(python(code, PYTHONPATH=""))
    assert "_onward._startup" in added
    assert {name.split(".")[0] for name in added} <= {
        "_onward",
        "__future__",
        "importlib",
        "warnings",
        "sitecustomize",
    }


def test_a_framework_is_patched_only_once_the_script_imports_it(lab, python):
    lab.write(
        f"{SITE}/pytorch_lightning.py", "print('imported')\nclass Trainer:\n    def __init__(self): pass"
    )
    code = (
        "print('started'); import pytorch_lightning as pl; print(hasattr(pl.Trainer.__init__, '__wrapped__'))"
    )
    assert python(code, ONWARD_TRAINER="lightning") == ["started", "imported", "True"]
    assert python(code, ONWARD_TRAINER="huggingface") == ["started", "imported", "False"]
