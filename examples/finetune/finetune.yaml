# Compares the speed and memory of full fine-tuning and LoRA. docs/analysis.md walks through it.
command: python finetune.py {{args}} --output_dir {{output_dir}}
params: {length: 64}
matrix: {batch: [4, 16]}
scenarios:
  full:
  lora: {matrix: {rank: [4, 16]}}
oom: {monotonic: [batch]}
# On a GPU, add `resources: {gpus: 1}` for the gpu_* figures. The torch_memory_* ones then appear too.

collect:
  - {stream: stdout, format: json}    # the dicts that the Trainer prints, and its memory metrics
metrics:
  trainable_parameters: {regex: 'trainable parameters: (\S+)'}
  train_runtime: {unit: s}
  tokens_per_s: {goal: max}
derive:
  tokens_per_s: train_samples_per_second * length
  host_memory_bytes: before_init_mem_cpu + init_mem_cpu_alloc_delta + train_mem_cpu_alloc_delta + train_mem_cpu_peaked_delta
