# Times three small PyTorch models, each run in three ways. docs/analysis.md walks through it.
command: python infer.py {{args}}
matrix:
  model: [mlp, conv, attention]
  batch: [1, 32]
  backend: [eager, inference, bf16]    # add `compile` if you have a C++ compiler and a few minutes to spare
repeat: 3
identity: {files: [infer.py]}

collect:
  - {stream: stdout, format: json}
metrics:
  latency_s: {discard: 3, reduce: mean, goal: min}    # the first calls allocate and compile
  first_call_s: {from: latency_s, reduce: first}
derive:
  items_per_s: batch / latency_s
