# Tunes a Trainer script that knows nothing of Onward. docs/tutorial-trainer.md walks through it.
command: python train.py --learning_rate {{lr}} --weight_decay {{decay}} --seed {{seed}} --logging_steps 10 --save_steps 60
trainer: huggingface
preload: auto
steps: 180
objective: {metric: eval_accuracy, goal: max}
search:
  method: tpe
  trials: 16
  space:
    lr: {log_uniform: [1e-5, 1e-3]}
    decay: {uniform: [0, 0.3]}
asha: {min_steps: 20, factor: 3}
