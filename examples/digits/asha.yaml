# A search in which ASHA stops the trials that start badly. docs/early-stopping.md explains it.
command: python train.py
env: {PYTHONPATH: ../../python}
params: {save_every: 30}    # train.py measures its accuracy whenever it saves
steps: 1200
objective: {metric: accuracy, goal: max}
search:
  method: sobol
  trials: 32
  space:
    lr: {log_uniform: [1e-5, 1]}
asha: {min_steps: 30, factor: 4}
