"""Resumes each kind of schedule with the same settings and with new ones. It needs PyTorch."""

import copy

import torch
from onward._hyperparameters import Configuration
from torch.optim import lr_scheduler as lr

SCHEDULES = {
    "none": lambda o, rate: [],
    "lambda": lambda o, rate: [lr.LambdaLR(o, lambda step: min(step / 5, 5 / (step + 1)))],
    "cosine": lambda o, rate: [lr.CosineAnnealingLR(o, 20, eta_min=0.001)],
    "restarts": lambda o, rate: [lr.CosineAnnealingWarmRestarts(o, 4, 2)],
    "step": lambda o, rate: [lr.StepLR(o, 3, 0.5)],
    "milestones": lambda o, rate: [lr.MultiStepLR(o, [4, 14], 0.5)],
    "one cycle": lambda o, rate: [lr.OneCycleLR(o, 10 * rate, total_steps=21)],
    "plateau": lambda o, rate: [lr.ReduceLROnPlateau(o, patience=2, factor=0.5)],
    "sequential": lambda o, rate: [
        lr.SequentialLR(
            o, [lr.LinearLR(o, 0.1, total_iters=4), lr.CosineAnnealingLR(o, 9), lr.StepLR(o, 2)], [4, 13]
        )
    ],
    "chained": lambda o, rate: [lr.ChainedScheduler([lr.LinearLR(o, 0.1, total_iters=14), lr.StepLR(o, 3)])],
    "two": lambda o, rate: [lr.LinearLR(o, 0.1, total_iters=14), lr.ExponentialLR(o, 0.9)],
}


class Training:
    def __init__(self, make, rate, decay, beta):
        groups = [
            {"params": [torch.zeros(1)]},
            {"params": [torch.zeros(1)], "lr": rate / 2, "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(groups, lr=rate, weight_decay=decay, betas=(0.9, beta))
        self.schedulers = make(self.optimizer, rate)
        self.configuration = Configuration(self.optimizer, self.schedulers)

    def resume(self, other):
        for mine, theirs in zip(
            [self.optimizer, *self.schedulers], [other.optimizer, *other.schedulers], strict=True
        ):
            mine.load_state_dict(copy.deepcopy(theirs.state_dict()))
        self.configuration.apply(other.configuration, self.optimizer, self.schedulers)
        return self

    def run(self, steps):
        seen = []
        for _ in range(steps):
            seen += [
                [group["lr"], group["weight_decay"], *group["betas"]] for group in self.optimizer.param_groups
            ]
            self.optimizer.step()
            for scheduler in self.schedulers:
                scheduler.step(*[1.0] * isinstance(scheduler, lr.ReduceLROnPlateau))
        return torch.tensor(seen, dtype=torch.float64)


OLD, NEW = (0.1, 0.01, 0.99), (0.03, 0.2, 0.95)
for name, make in SCHEDULES.items():
    donor = Training(make, *OLD)
    donor.run(10)
    assert Training(make, *OLD).resume(donor).run(10).equal(Training(make, *OLD).run(20)[20:]), name
    clone, expected = Training(make, *NEW).resume(donor).run(10), Training(make, *NEW).run(20)[20:]
    assert clone.allclose(expected, rtol=1e-12, atol=0), name
    print(name, "agrees")
