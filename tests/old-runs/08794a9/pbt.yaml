{"command": "sh train.sh {{x}}", "steps": 8, "objective": {"metric": "sum", "goal": "max"}, "matrix": {"x": [10, 50, 100]}, "pbt": {"interval": 2, "mutate": {"x": {"int": [1, 1000]}}}}
