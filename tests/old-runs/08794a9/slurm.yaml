{"command": "sh train.sh {{x}}", "steps": 4, "matrix": {"x": [1, 2, 3]}, "backend": "slurm", "slurm": {"max_jobs": 1, "time": "10m"}}
