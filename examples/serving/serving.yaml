# Three embedding models behind HTTP, each under three loads. Each model's server starts once.
service:
  command: python serve.py {{model}} {{service_port}}
command: python load.py {{service_port}} --concurrency {{concurrency}} --requests {{requests}}
params: {requests: 48}
matrix:
  model:
    - sentence-transformers/all-MiniLM-L6-v2
    - sentence-transformers/all-MiniLM-L12-v2
    - intfloat/e5-small-v2
  concurrency: [1, 4, 16]
repeat: 3
warmup: 1
resources: {memory: 3G}
parallel: 1
collect: [{stream: stdout}]
metrics:
  requests_per_s: {goal: max}
  latency_s: {reduce: median, goal: min}
