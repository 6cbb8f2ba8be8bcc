# Data-parallel training on two ranks, which survives being killed. docs/training.md walks through it.
command: python train.py
env: {PYTHONPATH: ../../python}    # lets `import onward` work without installing it
params: {lr: 0.01, save_every: 50}
resources: {ranks: 2}
steps: 600
retries: 10                        # a killed rank fails the attempt, which is then retried
metrics:
  accuracy: {goal: max}
