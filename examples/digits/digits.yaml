# Data-parallel training on two ranks, which survives being killed. docs/training.md walks through it.
command: python train.py
env: {PYTHONPATH: ../../python}    # for `import onward`, where it is not installed
params: {lr: 0.01, save_every: 50}
resources: {ranks: 2}
steps: 600
retries: 10                        # a rank that is killed is a failure of the trial
metrics:
  accuracy: {goal: max}
