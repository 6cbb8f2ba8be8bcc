#!/usr/bin/env python3
"""Compares TPE with Optuna's: the regret on standard functions, and the time that a suggestion takes."""

import argparse
import math
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from harness import ROOT, Figure, report, results, run_spec, scratch_folder

Space = dict[str, dict[str, list[Any]]]
MATH = {
    "sin": math.sin,
    "cos": math.cos,
    "exp": math.exp,
    "pow": math.pow,
    "sqrt": math.sqrt,
    "log10": math.log10,
}


@dataclass
class Problem:
    """A function to minimise. Its formula must be valid both in SQLite, for Onward's `derive`, and in Python."""

    name: str
    space: Space
    formula: str
    minimum: float = 0

    def evaluate(self, params: dict[str, Any]) -> float:
        return float(eval(self.formula, {**MATH, **params}))


def cube(dimensions: int, low: float, high: float) -> Space:
    return {f"x{i}": {"uniform": [low, high]} for i in range(dimensions)}


def total(term: str, count: int) -> str:
    return "(" + " + ".join(term.format(x=f"x{i}", next=f"x{i + 1}") for i in range(count)) + ")"


def hartmann6() -> str:
    a = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    p = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    wells = ["+".join(f"{a[i][j]} * pow(x{j} - {p[i][j] / 1e4}, 2)" for j in range(6)) for i in range(4)]
    return "".join(f"- {depth} * exp(-({well}))" for depth, well in zip([1, 1.2, 3, 3.2], wells, strict=True))


PROBLEMS = [
    Problem(
        "Branin",
        {"x0": {"uniform": [-5, 10]}, "x1": {"uniform": [0, 15]}},
        f"pow(x1 - {5.1 / 4 / math.pi**2} * x0 * x0 + {5 / math.pi} * x0 - 6, 2) + {10 - 10 / 8 / math.pi} * cos(x0) + 10",
        0.397887,
    ),
    Problem("Hartmann 6", cube(6, 0, 1), hartmann6(), -3.32237),
    Problem("Rosenbrock 4", cube(4, -5, 10), total("100 * pow({next} - {x} * {x}, 2) + pow(1 - {x}, 2)", 3)),
    Problem(
        "Ackley 5",
        cube(5, -15, 30),
        f"{20 + math.e} - 20 * exp(-0.2 * sqrt({total('{x} * {x}', 5)} / 5)) - exp({total(f'cos({math.tau} * {{x}})', 5)} / 5)",
    ),
    Problem("Rastrigin 4", cube(4, -4, 6.24), total(f"10 + {{x}} * {{x}} - 10 * cos({math.tau} * {{x}})", 4)),
    Problem(
        "Styblinski-Tang 10",
        cube(10, -5, 5),
        total("(pow({x}, 4) - 16 * {x} * {x} + 5 * {x}) / 2", 10),
        -391.6617,
    ),
    Problem(
        "Booth, log-scaled",
        {"a": {"log_uniform": [1e-6, 1e4]}, "b": {"log_uniform": [1e-4, 1e6]}},
        "pow(log10(a) + 2 * log10(b) - 7, 2) + pow(2 * log10(a) + log10(b) - 5, 2)",
    ),
    Problem(
        "A mixed space",
        {
            "lr": {"log_uniform": [1e-6, 1]},
            "dropout": {"uniform": [0, 0.8]},
            "layers": {"int": [1, 12]},
            "optimizer": {"choice": ["sgd", "adam", "lion", "rms"]},
            "activation": {"choice": ["relu", "gelu", "tanh"]},
        },
        "pow(log10(lr) + 3.5 - 2 * (optimizer == 'sgd'), 2) + 8 * pow(dropout - 0.04 * layers, 2) + pow(layers - 7, 2) / 20"
        " + 0.5 * (optimizer != 'adam') + 0.3 * (activation != 'gelu')",
    ),
]


def onward_regret(problem: Problem, seeds: range, trials: int) -> list[float]:
    # Each cell of a matrix is a search of its own, with its own draws.
    spec = {
        "command": ["true"],
        "matrix": {"study": list(seeds)},
        "derive": {"value": problem.formula},
        "objective": {"metric": "value", "goal": "min"},
        "search": {"method": "tpe", "trials": trials, "space": problem.space},
    }
    with scratch_folder() as name:
        folder = Path(name)
        run_spec(folder, spec, "-q")
        rows = results(folder)
    return [
        min(problem.evaluate(row["params"]) for row in rows if row["params"]["study"] == seed)
        - problem.minimum
        for seed in seeds
    ]


def suggest(trial: optuna.Trial, space: Space) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for name, domain in space.items():
        ((kind, values),) = domain.items()
        if kind == "choice":
            params[name] = trial.suggest_categorical(name, values)
        elif kind == "int":
            params[name] = trial.suggest_int(name, values[0], values[1])
        else:
            params[name] = trial.suggest_float(name, values[0], values[1], log=kind == "log_uniform")
    return params


def optuna_study(problem: Problem, seed: int, trials: int) -> optuna.Study:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: problem.evaluate(suggest(trial, problem.space)), n_trials=trials)
    return study


def suggestion_time() -> Figure:
    problem = PROBLEMS[1]
    study = optuna_study(problem, 0, 1000)
    times = []
    for _ in range(30):
        start = time.perf_counter()
        suggest(study.ask(), problem.space)
        times.append(time.perf_counter() - start)
    theirs = statistics.median(times)
    ours = float(subprocess.check_output([ROOT / "build" / "suggestion_time"]))
    detail = f"Onward {ours * 1e3:.2f} ms, Optuna {optuna.__version__} {theirs * 1e3:.1f} ms."
    return Figure(
        "A suggestion after 1,000 trials of 6 parameters, against Optuna", ours / theirs, 0.1, "x", detail
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    subprocess.run([ROOT / "scripts" / "build", "suggestion_time"], check=True, stdout=subprocess.DEVNULL)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    figures = []
    for problem in PROBLEMS:
        ours = statistics.median(onward_regret(problem, seeds, options.trials))
        theirs = statistics.median(
            optuna_study(problem, seed, options.trials).best_value - problem.minimum for seed in seeds
        )
        figures.append(
            Figure(
                f"{problem.name}: median regret against Optuna's",
                ours / theirs,
                1.5,
                "x",
                f"{ours:.3g} against {theirs:.3g}.",
            )
        )
    worse = Figure(
        "Functions on which Onward's regret is the higher",
        sum(figure.value > 1 for figure in figures),
        (len(figures) - 1) // 2,
        "",
    )
    return report([*figures, worse, suggestion_time()])


if __name__ == "__main__":
    sys.exit(main())
