{"command": "sh train.sh {{x}}", "steps": 6, "matrix": {"x": [1, 2, 0, 3, 4, 5, 6]}, "skip_if": ["x = 5"], "env": {"NOTE": "edited"}}
