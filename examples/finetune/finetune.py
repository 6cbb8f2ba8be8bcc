"""Trains a small GPT-2, made from a config, with Hugging Face's Trainer. It does not depend on Onward."""

import argparse
import json

import torch
from torch import nn
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed


class LowRank(nn.Module):
    """A LoRA adapter, which adds a trainable low-rank correction to the output of a frozen layer."""

    def __init__(self, frozen: nn.Module, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(inputs, rank, bias=False)
        self.up = nn.Linear(rank, outputs, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.frozen(x) + self.up(self.down(x))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--length", type=int, default=64)
    parser.add_argument("--rank", type=int, help="train only LoRA adapters of this rank")
    parser.add_argument("--output_dir", required=True)
    options = parser.parse_args()

    set_seed(0)
    width, vocabulary = 256, 1000
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=vocabulary, n_embd=width, n_layer=4, n_head=4, bos_token_id=0, eos_token_id=0)
    )
    if options.rank:
        model.requires_grad_(False)
        for block in model.transformer.h:
            block.attn.c_attn = LowRank(block.attn.c_attn, width, 3 * width, options.rank)
    print(f"trainable parameters: {model.num_parameters(only_trainable=True):,}")

    texts = [(start + torch.arange(options.length)) % vocabulary for start in range(256)]
    arguments = TrainingArguments(
        options.output_dir,
        per_device_train_batch_size=options.batch,
        max_steps=10,
        logging_steps=2,
        save_strategy="no",
        skip_memory_metrics=False,
    )
    result = Trainer(
        model, arguments, train_dataset=[{"input_ids": text, "labels": text} for text in texts]
    ).train()
    print(json.dumps(result.metrics))


if __name__ == "__main__":
    main()
