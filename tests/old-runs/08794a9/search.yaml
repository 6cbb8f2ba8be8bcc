{"command": "sh train.sh {{x}}", "steps": 4, "objective": {"metric": "sum", "goal": "max"}, "search": {"method": "tpe", "trials": 12, "space": {"x": {"int": [1, 1000]}}}}
