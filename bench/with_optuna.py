"""Drives Optuna, with its journal as storage. The first argument selects what to do.

run      runs each of commands.json until it succeeds, two at a time, and resumes if it is started again
nothing N   runs N trials that do nothing, in this process
fill N   records N finished trials of one parameter
frame    prints how long trials_dataframe() takes, once the study is loaded
resume   prints the time at which one more trial starts
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

optuna.logging.set_verbosity(optuna.logging.ERROR)
storage = JournalStorage(JournalFileBackend("optuna.log"))
study = optuna.create_study(
    storage=storage,
    study_name="study",
    load_if_exists=True,
    sampler=optuna.samplers.RandomSampler(),
)

if sys.argv[1] == "fill":
    # This writes the three records that optimize() writes for a trial, without its scan of all the earlier
    # ones.
    for _ in range(int(sys.argv[2])):
        number = storage.create_new_trial(storage.get_study_id_from_name("study"))
        storage.set_trial_param(number, "x", 0.5, optuna.distributions.FloatDistribution(0, 1))
        storage.set_trial_state_values(number, optuna.trial.TrialState.COMPLETE, [0.5])
elif sys.argv[1] == "nothing":
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=int(sys.argv[2]))
elif sys.argv[1] == "frame":
    import pandas  # noqa: F401

    start = time.time()
    study.trials_dataframe()
    print(time.time() - start)
elif sys.argv[1] == "resume":
    study.ask().suggest_float("x", 0, 1)
    print(time.time())
else:
    commands = json.loads(Path("commands.json").read_text())

    def objective(trial: optuna.Trial) -> float:
        trial.set_user_attr("index", index := queue.pop())
        subprocess.run(commands[index], check=True)
        return 0

    while queue := sorted(
        set(range(len(commands))) - {trial.user_attrs["index"] for trial in study.trials if trial.value == 0}
    ):
        study.optimize(objective, n_trials=len(queue), n_jobs=2, catch=subprocess.CalledProcessError)
