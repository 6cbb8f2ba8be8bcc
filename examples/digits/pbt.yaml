# Population-based training: four members, of two ranks each, take turns on one slot. docs/early-stopping.md explains it.
command: python train.py
env: {PYTHONPATH: ../../python}
matrix: {lr: [0.0001, 0.0003, 0.001, 0.003]}
resources: {ranks: 2}
parallel: 1
steps: 600
objective: {metric: accuracy, goal: max}
pbt:
  interval: 200
  sync: true
  mutate: {lr: {log_uniform: [1e-4, 1e-1]}}
