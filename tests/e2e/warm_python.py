"""Imports the frameworks once, and then runs each script that it is asked to in a fork.

A request is a line of JSON with a list of processes, which run side by side. The answer lists their exit codes.
"""

import atexit
import json
import os
import runpy
import signal
import sys
import traceback

import lightning.pytorch.cli
import pytorch_lightning  # noqa: F401
import torch.utils.tensorboard  # noqa: F401
from transformers import GPT2LMHeadModel, Seq2SeqTrainer, Trainer  # noqa: F401


def run(argv, env, cwd, log):
    signal.alarm(200)  # so that a deadlock ends
    os.chdir(cwd)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ.update(env)
    sys.argv = argv
    sys.path[:0] = env["PYTHONPATH"].split(":")
    sys.modules.pop("sitecustomize", None)
    lightning.pytorch.utilities.rank_zero_only.rank = int(env.get("RANK", 0))
    try:
        __import__("sitecustomize")
        runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def fork(process):
    if pid := os.fork():
        return pid
    atexit._clear()
    code = run(**process)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(code)


for line in sys.stdin:
    pids = [fork(process) for process in json.loads(line)]
    print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in pids]), flush=True)
