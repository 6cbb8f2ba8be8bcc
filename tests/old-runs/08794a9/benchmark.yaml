{"command": "sh bench.sh {{x}}", "matrix": {"x": [1, 2]}, "repeat": 4, "warmup": 1}
