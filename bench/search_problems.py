"""The problems of search.py, in two halves. Samplers are tuned on one, and figures are published from the other."""

import functools
import math
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ioh
from sklearn import datasets, linear_model, model_selection, pipeline, preprocessing, svm, tree

Params = dict[str, Any]
Space = dict[str, dict[str, list[Any]]]


@dataclass
class Problem:
    kind: str
    space: Space
    #: Gives the true costs for a seed and a point. Each seed has its own instance of a BBOB function.
    costs: Callable[[int, Params], list[float]]
    #: With two objectives, the corner up to which the hypervolume counts.
    reference: tuple[float, float] | None = None


def cube(dimensions: int, low: float, high: float) -> Space:
    return {f"x{i}": {"uniform": [low, high]} for i in range(dimensions)}


def vector(params: Params) -> list[float]:
    return [float(params[name]) for name in sorted(params)]


@functools.cache
def instance(function: int, seed: int, dimensions: int) -> Any:
    return ioh.get_problem(function, seed + 1, dimensions)


def regret(function: int, seed: int, x: list[float]) -> float:
    problem = instance(function, seed, len(x))
    return float(problem(x) - problem.optimum.y)


def bbob(function: int, dimensions: int, kind: str) -> Problem:
    return Problem(kind, cube(dimensions, -5, 5), lambda seed, p: [regret(function, seed, vector(p))])


def bbob_pair(first: int, second: int, dimensions: int) -> Problem:
    """Each cost is scaled to be 1 at the other's optimum."""

    def costs(seed: int, params: Params) -> list[float]:
        return [
            regret(own, seed, vector(params))
            / regret(own, seed, list(instance(other, seed, dimensions).optimum.x))
            for own, other in [(first, second), (second, first)]
        ]

    return Problem("two objectives", cube(dimensions, -5, 5), costs, (2, 2))


def zdt(has_gaps: bool) -> Problem:
    def costs(seed: int, params: Params) -> list[float]:
        first, *rest = vector(params)
        scale = 1 + 9 * sum(rest) / len(rest)
        waves = first / scale * math.sin(10 * math.pi * first) if has_gaps else 0
        return [first, scale * (1 - math.sqrt(first / scale) - waves)]

    return Problem("two objectives", cube(4, 0, 1), costs, (1.1, 5))


def tuning_task(model: Callable[..., Any], data: str, scoring: str, space: Space) -> Problem:
    """The cost is that of a cross-validation, whose folds each seed shuffles anew."""
    features, labels = getattr(datasets, f"load_{data}")(return_X_y=True)

    def costs(seed: int, params: Params) -> list[float]:
        scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), model(**params))
        folds = model_selection.KFold(3, shuffle=True, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            scores = model_selection.cross_val_score(scaled, features, labels, cv=folds, scoring=scoring)
        return [-float(scores.mean())]

    return Problem("scikit-learn", space, costs)


def bbob_half(first: int) -> dict[str, Problem]:
    """Returns every second function of the 24. Every second one of those has noise."""
    problems = {}
    for index, function in enumerate(range(first, 25, 2)):
        dimensions, kind = (3, 5, 8)[index % 3], "noisy BBOB" if index % 2 else "BBOB"
        problems[f"{kind} {function} in {dimensions} dimensions"] = bbob(function, dimensions, kind)
    return problems


TUNING = bbob_half(1) | {
    "A tree on diabetes": tuning_task(
        functools.partial(tree.DecisionTreeRegressor, random_state=0),
        "diabetes",
        "neg_mean_squared_error",
        {
            "max_depth": {"int": [1, 15]},
            "min_samples_leaf": {"int": [1, 60]},
            "max_features": {"uniform": [0.1, 1.0]},
            "ccp_alpha": {"log_uniform": [0.01, 1000]},
            "splitter": {"choice": ["best", "random"]},
        },
    ),
    "Logistic regression on wine": tuning_task(
        functools.partial(linear_model.LogisticRegression, random_state=0),
        "wine",
        "neg_log_loss",
        {
            "C": {"log_uniform": [1e-4, 1e4]},
            "tol": {"log_uniform": [1e-5, 1]},
            "max_iter": {"int": [1, 50]},
            "solver": {"choice": ["lbfgs", "sag", "saga", "newton-cg"]},
        },
    ),
    "ZDT1": zdt(has_gaps=False),
    "BBOB 1 against 13": bbob_pair(1, 13, 4),
}

HELD_OUT = bbob_half(2) | {
    "A support vector machine on diabetes": tuning_task(
        functools.partial(svm.SVR, max_iter=5000),
        "diabetes",
        "neg_mean_squared_error",
        {
            "C": {"log_uniform": [0.01, 1e4]},
            "gamma": {"log_uniform": [1e-5, 10]},
            "epsilon": {"log_uniform": [0.01, 100]},
            "kernel": {"choice": ["rbf", "sigmoid", "poly"]},
        },
    ),
    "SGD on breast cancer": tuning_task(
        functools.partial(linear_model.SGDClassifier, "log_loss", penalty="elasticnet", random_state=0),
        "breast_cancer",
        "neg_log_loss",
        {
            "alpha": {"log_uniform": [1e-7, 1]},
            "l1_ratio": {"uniform": [0, 1]},
            "eta0": {"log_uniform": [1e-5, 10]},
            "max_iter": {"int": [1, 30]},
            "learning_rate": {"choice": ["constant", "invscaling", "adaptive"]},
        },
    ),
    "ZDT3": zdt(has_gaps=True),
    "BBOB 2 against 8": bbob_pair(2, 8, 4),
}
PROBLEMS = TUNING | HELD_OUT


@functools.cache
def noise_of(name: str, seed: int) -> float:
    """The noise's deviation is a quarter of the regret that a tenth of random points beat."""
    problem, generator = PROBLEMS[name], random.Random(seed)
    if problem.kind != "noisy BBOB":
        return 0
    points = [{x: generator.uniform(-5, 5) for x in problem.space} for _ in range(1000)]
    return sorted(problem.costs(seed, point)[0] for point in points)[100] / 4


def measure(name: str, seed: int, params: Params) -> list[float]:
    """Returns the costs that a sampler sees."""
    generator = random.Random(repr((seed, sorted(params.items()))))
    return [cost + generator.gauss(0, noise_of(name, seed)) for cost in PROBLEMS[name].costs(seed, params)]
