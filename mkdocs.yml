# `scripts/lint` builds this into build/site. `build/venv/bin/mkdocs serve` shows it while you edit.
site_name: Onward
site_dir: build/site
strict: true
theme: {name: readthedocs, highlightjs: false}    # Highlighting would load a script from elsewhere.
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - index.md
  - install.md
  - Tutorials: [tutorial-gate.md, tutorial-trainer.md, tutorial-function.md, other-tools.md]
  - Run something: [running.md, parameters.md, python.md, warm.md, code.md, recipes.md]
  - Benchmark: [revisions.md, compare.md, history.md, services.md]
  - Train and tune: [trainers.md, training.md, search.md, early-stopping.md, conclusions.md, wandb.md]
  - See results: [analysis.md, report.md]
  - Use hardware: [resources.md, sharing.md, slurm.md, kubernetes.md]
  - Reference:
      [spec.md, commands.md, json.md, trials.md, failures.md, metrics.md, checkpoints.md, ranking.md, gpus.md, sources.md, glossary.md]
  - Inside Onward: [reliability.md, performance.md, run-format.md, architecture.md]
