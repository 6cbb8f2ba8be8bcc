"""Runs Apache Otava's detector, on its default settings. It reads a list of histories, and prints their changes."""

import json
import sys

from otava.series import Metric, Series


def positions_in(values: list[float]) -> list[int]:
    series = Series("bench", None, list(range(len(values))), {"time": Metric()}, {"time": values}, {})
    return [int(point.index) for point in series.analyze().change_points["time"]]


if __name__ == "__main__":
    print(json.dumps([[positions_in(values) for values in history] for history in json.load(sys.stdin)]))
