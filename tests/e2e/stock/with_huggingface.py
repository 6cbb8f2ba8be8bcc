"""An ordinary Trainer script, with shuffling, dropout and a hard-coded folder. An epoch has 7 steps."""

import argparse
import os
import time
import zlib

import torch
import transformers
from transformers import GPT2Config, GPT2LMHeadModel, HfArgumentParser, TrainingArguments


def texts(seed, count):
    random = torch.Generator().manual_seed(seed)
    # Every fourth token is noise, so a few texts are soon learnt by heart, and the evaluation gets worse.
    rows = (torch.randint(32, (count, 1), generator=random) + torch.arange(16)) % 32
    rows[:, ::4] = torch.randint(32, (count, 4), generator=random)
    return [{"input_ids": row, "labels": row} for row in rows]


class Hold(transformers.TrainerCallback):
    """Waits after step N for as long as the file hold-N exists."""

    def on_step_begin(self, args, state, control, **kwargs):
        if os.path.exists(f"hold-{state.global_step}"):
            print(os.getpid(), file=open("held", "a"), flush=True)  # noqa: SIM115
        while os.path.exists(f"hold-{state.global_step}"):
            time.sleep(0.02)


parser = HfArgumentParser(TrainingArguments, formatter_class=argparse.HelpFormatter)
parser.set_defaults(output_dir="results", learning_rate=1e-2, use_cpu=True, per_device_train_batch_size=4)
parser.add_argument("--patience", type=int)
parser.add_argument("--trainer", default="Trainer")
arguments, options = parser.parse_args_into_dataclasses()
if options.trainer == "Seq2SeqTrainer":
    vars(arguments).update(generation_config=None, generation_max_length=None, generation_num_beams=None)
    arguments.predict_with_generate = False

transformers.set_seed(0)
config = GPT2Config(vocab_size=32, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
model = GPT2LMHeadModel(config)
callbacks = [Hold()] + ([transformers.EarlyStoppingCallback(options.patience)] if options.patience else [])
trainer = getattr(transformers, options.trainer)(
    model, arguments, train_dataset=texts(0, 26), eval_dataset=texts(1, 8), callbacks=callbacks
)
# The training begins.
trainer.train()
trainer.evaluate(texts(2, 8))
trainer.save_model()
print("weights", zlib.crc32(b"".join(p.detach().numpy().tobytes() for p in model.parameters())))
