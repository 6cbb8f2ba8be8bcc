"""Runs one problem of search.py with a sampler of Onward's or of Optuna's, and scores the outcome."""

import hashlib
import json
from pathlib import Path

import onward
import optuna
import search_problems
from harness import ROOT, onward_json, scratch_folder
from search_problems import PROBLEMS, Params, Space, measure

TRIALS = 100
#: A study's points with their measured costs, in the order in which they ran.
History = list[tuple[Params, list[float]]]


def onward_studies(method: str, name: str, seeds: int) -> list[History]:
    problem = PROBLEMS[name]
    metrics = ["first", "second"] if problem.reference else ["first"]
    # Each cell of a matrix is a search of its own, with its own draws.
    spec = {
        "matrix": {"study": range(seeds)},
        "objective": [{"metric": metric, "goal": "min"} for metric in metrics],
        "search": {"method": method, "trials": TRIALS, "space": problem.space},
    }

    def trial(params: Params) -> dict[str, float]:
        return dict(zip(metrics, measure(name, params.pop("study"), params), strict=True))

    with scratch_folder() as folder:
        run = onward.run(spec, function=trial, dir=f"{folder}/run", quiet=True)
        rows = onward_json("results", str(run.path))
    studies: list[History] = [[] for _ in range(seeds)]
    for row in rows:
        studies[row["params"].pop("study")].append((row["params"], [row["metrics"][m] for m in metrics]))
    return studies


def suggest(trial: optuna.Trial, space: Space) -> Params:
    params: Params = {}
    for name, domain in space.items():
        ((kind, values),) = domain.items()
        if kind == "choice":
            params[name] = trial.suggest_categorical(name, values)
        elif kind == "int":
            params[name] = trial.suggest_int(name, values[0], values[1])
        else:
            params[name] = trial.suggest_float(name, values[0], values[1], log=kind == "log_uniform")
    return params


def optuna_study(sampler: str, name: str, seed: int) -> History:
    """Optuna's studies take an hour and depend only on their seeds, so build/ keeps them for the next time."""
    key = repr((optuna.__version__, sampler, name, seed, TRIALS, Path(search_problems.__file__).read_text()))
    kept = ROOT / "build" / "optuna-studies" / hashlib.sha256(key.encode()).hexdigest()
    if not kept.exists():
        problem = PROBLEMS[name]
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        directions = [optuna.study.StudyDirection.MINIMIZE] * (2 if problem.reference else 1)
        study = optuna.create_study(
            sampler=getattr(optuna.samplers, sampler)(seed=seed), directions=directions
        )
        study.optimize(lambda trial: measure(name, seed, suggest(trial, problem.space)), n_trials=TRIALS)
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps([(trial.params, trial.values) for trial in study.trials]))
    history: History = json.loads(kept.read_text())
    return history


def loss_of(name: str, seed: int, history: History) -> float:
    """Returns the true cost of the point that measured best or, with two objectives, minus the hypervolume."""
    problem = PROBLEMS[name]
    if not problem.reference:
        return problem.costs(seed, min(history, key=lambda entry: entry[1])[0])[0]
    volume, (right, top) = 0.0, problem.reference
    for first, second in sorted(costs for _, costs in history):
        if first < right and second < top:
            volume, top = volume + (right - first) * (top - second), second
    return -volume
