"""The check of a run whose trials add their parameter x to a sum at each step."""


def check_sums(lab, run, steps):
    """A sum is right only if each step was added once, across all checkpoints."""
    for row in lab.json("results", run):
        if row["status"] == "ok":
            schedule = lab.json("show", run, row["trial"])["schedule"]
            ends = [stage["from_step"] for stage in schedule[1:]] + [steps]
            stages = zip(schedule, ends, strict=True)
            assert row["metrics"]["sum"] == sum(
                s["params"]["x"] * (end - s["from_step"]) for s, end in stages
            )
