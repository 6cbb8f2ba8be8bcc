"""Runs a user's Python script, which uses the `onward` package, in a new interpreter in the lab."""

import subprocess
import sys
import textwrap

from lab import APART, PATIENCE_S


def _command(lab, parts, python):
    text = "\n".join(textwrap.dedent(part) for part in ("import os, time, onward", *parts))
    return [python, lab.write("script.py", text)]


def script(lab, *parts, code=0, python=sys.executable):
    result = subprocess.run(
        _command(lab, parts, python),
        cwd=lab.folder,
        env=lab.env,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_S,
        **APART,
    )
    assert result.returncode == code, result.stderr[-3000:]
    return result


def start_script(lab, *parts):
    # A shell starts its background jobs with SIGINT ignored, and Python would keep that.
    command = ["env", "--default-signal", *_command(lab, parts, sys.executable)]
    process = subprocess.Popen(
        command, cwd=lab.folder, env=lab.env, stderr=subprocess.PIPE, text=True, **APART
    )
    lab.started.append(process)
    return process
