"""Tunes gradient descent on a narrow valley. Start it with `python study.py`, and again to resume."""

import onward


def train(params):
    position, velocity = [1.0, 1.0], [0.0, 0.0]
    for step in range(1, 82):
        for axis, slope in enumerate([1, 50]):
            velocity[axis] = params["momentum"] * velocity[axis] - params["lr"] * slope * position[axis]
            position[axis] += velocity[axis]
        onward.report(step=step, loss=(position[0] ** 2 + 50 * position[1] ** 2) / 2)


spec = {
    "objective": {"metric": "loss", "goal": "min"},
    "search": {
        "method": "auto",
        "trials": 30,
        "space": {"lr": {"log_uniform": [1e-4, 1e-1]}, "momentum": {"uniform": [0, 0.95]}},
    },
}

if __name__ == "__main__":
    run = onward.run(spec, function=train, dir="runs/study")
    print(run.results()[["status", "lr", "momentum", "loss"]].sort_values("loss").head())
