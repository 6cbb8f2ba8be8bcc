"""Python runs this at the start of each process of a trial, because Onward puts its folder on PYTHONPATH.

Any version of Python may run it, so it uses no recent syntax.
"""

import os
import sys


def _run_shadowed():
    # type: () -> None
    """Runs the sitecustomize that Python would have run without this one."""
    here = os.path.dirname(os.path.abspath(__file__))
    entries = [(index, entry) for index, entry in enumerate(sys.path) if os.path.abspath(entry) == here]
    this = sys.modules.pop(__name__)
    for _, entry in entries:
        sys.path.remove(entry)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        for index, entry in entries:
            sys.path.insert(index, entry)


def _start_onward():
    # type: () -> None
    """Imports onward/_startup.py through an empty package, since the imports of the real one take time."""
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec("onward")
    if spec and spec.submodule_search_locations and "_onward" not in sys.modules:
        package = sys.modules["_onward"] = type(sys)("_onward")
        package.__path__ = spec.submodule_search_locations
        __import__("_onward._startup", fromlist=["start"]).start()


try:
    _run_shadowed()
finally:
    if sys.hexversion >= 0x03090000:
        _start_onward()
