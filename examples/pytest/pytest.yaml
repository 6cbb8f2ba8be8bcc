# Each test of the suite is a cell. Try: onward speedup pytest.yaml --metric time_s --by layout --baseline NN
pytest: [test_matmul.py]
derive:
  flops_per_s: 2 * m * n * k / time_s
oom: {monotonic: [m, n, k]}
