"""The measurements of search.py, which runs this file in a Python that has Optuna, ioh and scikit-learn."""

import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import onward
import optuna
from harness import ROOT, Figure, onward_json, report, scratch_folder
from search_problems import HELD_OUT, PROBLEMS, TUNING, Params, cube, vector
from search_studies import History, loss_of, onward_studies, optuna_study, suggest

OURS, THEIRS = ["auto", "tpe"], ["GPSampler", "TPESampler"]
HALF, SEEDS = sys.argv[1], int(sys.argv[2])


def studies_of(name: str) -> dict[str, list[History]]:
    ours = {method: onward_studies(method, name, SEEDS) for method in OURS}
    return ours | {kind: [optuna_study(kind, name, seed) for seed in range(SEEDS)] for kind in THEIRS}


def mean_ranks(contests: list[dict[str, float]], samplers: list[str]) -> dict[str, float]:
    """A contest is one seed of one problem. The best has rank 1, and equals share their ranks."""
    return {
        own: statistics.mean(
            0.5
            + sum((losses[other] < losses[own]) + (losses[other] == losses[own]) / 2 for other in samplers)
            for losses in contests
        )
        for own in samplers
    }


def ranks() -> list[Figure]:
    names = list(HELD_OUT if HALF == "held-out" else TUNING)
    with ProcessPoolExecutor() as pool:
        studies = dict(zip(names, pool.map(studies_of, names), strict=True))
    figures = []
    for budget in (30, 100):
        by_kind: dict[str, list[dict[str, float]]] = {}
        for name, found in studies.items():
            by_kind.setdefault(PROBLEMS[name].kind, []).extend(
                {sampler: loss_of(name, seed, found[sampler][seed][:budget]) for sampler in found}
                for seed in range(SEEDS)
            )
        by_kind["one objective"] = by_kind["BBOB"] + by_kind["noisy BBOB"] + by_kind["scikit-learn"]
        for kind, contests in by_kind.items():
            means = mean_ranks(contests, OURS + THEIRS)
            print(f"{budget} trials, {kind}:", ", ".join(f"{who} {rank:.2f}" for who, rank in means.items()))
            if kind in ("one objective", "two objectives"):
                lead = min(means[peer] for peer in THEIRS) - means["auto"]
                figures.append(
                    Figure(f"auto's lead in rank, {budget} trials, {kind}", lead, 0, "", is_floor=True)
                )
        wins = 2 - mean_ranks(by_kind["noisy BBOB"], ["tpe", "TPESampler"])["tpe"]
        figures.append(
            Figure(f"tpe beats TPESampler with noise, {budget} trials", 100 * wins, 50, "%", is_floor=True)
        )
    return figures


def suggestion_time(method: str, sampler: str, trials: int, dimensions: int) -> Figure:
    """Both samplers see the problem of suggestion_time.cpp, after points that they have chosen themselves."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=0))
    times = []
    for _ in range(trials + 15):
        start = time.perf_counter()
        trial = study.ask()
        point = vector(suggest(trial, cube(dimensions, 0, 1)))
        times.append(time.perf_counter() - start)
        study.tell(trial, sum((x - 0.3) ** 2 + math.sin(9 * x) / 9 for x in point))
    theirs = statistics.median(times[trials:])
    ours = float(
        subprocess.check_output([ROOT / "build/suggestion_time", method, str(trials), str(dimensions)])
    )
    name = f"A suggestion of {method} after {trials} trials in {dimensions} dimensions"
    detail = f"Onward {ours * 1e3:.1f} ms, {sampler} {theirs * 1e3:.1f} ms."
    return Figure(name, theirs / ours, 10, "x", detail, is_floor=True)


def suggestion_times() -> list[Figure]:
    return [suggestion_time("gp", "GPSampler", 200, 10), suggestion_time("tpe", "TPESampler", 1000, 6)]


def ishigami(x: list[float]) -> float:
    a, b, c = (math.pi * (2 * each - 1) for each in x[:3])
    return math.sin(a) + 7 * math.sin(b) ** 2 + 0.1 * c**4 * math.sin(a)


def sobol_g(x: list[float]) -> float:
    return math.prod((abs(4 * each - 2) + a) / (1 + a) for each, a in zip(x, [0, 1, 4.5, 99], strict=True))


def noisy_plane(x: list[float]) -> float:
    return 8 * x[0] + 4 * x[1] + 2 * x[2] + random.Random(repr(x)).gauss(0, 0.5)


def finds_order(function: Callable[[list[float]], float], method: str, seed: int) -> bool:
    """Each function's total effects fall from x0 to x3."""
    spec = {
        "seed": seed,
        "objective": {"metric": "value", "goal": "min"},
        "search": {"method": method, "trials": 100, "space": cube(4, 0, 1)},
    }

    def trial(params: Params) -> float:
        return function(vector(params))

    with scratch_folder() as folder:
        run = onward.run(spec, function=trial, dir=f"{folder}/run", quiet=True)
        return [row["param"] for row in onward_json("importance", str(run.path))] == list(cube(4, 0, 1))


def importance() -> list[Figure]:
    return [
        Figure(
            f"importance gives the true order of {function.__name__} after {method}",
            sum(finds_order(function, method, seed) for seed in range(SEEDS)),
            SEEDS,
            " times",
            is_floor=True,
        )
        for function in (ishigami, sobol_g, noisy_plane)
        for method in ("sobol", "gp")
    ]


if __name__ == "__main__":
    sys.exit(max(report(globals()[name]()) for name in sys.argv[3:]))
