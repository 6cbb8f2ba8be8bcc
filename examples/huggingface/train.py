"""Fine-tunes a small model from the hub to tell which module of Python a docstring is from.

This is an ordinary Trainer script. It takes any of TrainingArguments as a flag.
"""

import importlib
import inspect
import random

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
    set_seed,
)

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODULES = ["asyncio", "datetime", "decimal", "logging", "os", "socket"]


def docstrings_of(name):
    found = [value for _, value in inspect.getmembers(importlib.import_module(name), callable)]
    found += [
        value for kind in found if inspect.isclass(kind) for value in vars(kind).values() if callable(value)
    ]
    return {value.__doc__ for value in found if value.__doc__}


def examples(tokenizer):
    """Returns the docstrings that belong to only one of the modules, in a fixed random order."""
    texts = [docstrings_of(name) for name in MODULES]
    rows = [
        {**tokenizer(text, truncation=True, max_length=32), "label": label}
        for label, own in enumerate(texts)
        for text in sorted(own)
        if sum(text in other for other in texts) == 1
    ]
    random.Random(0).shuffle(rows)
    return rows


def accuracy(result):
    return {"accuracy": (result.predictions.argmax(-1) == result.label_ids).mean()}


(arguments,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
set_seed(arguments.seed)
tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=len(MODULES))
rows = examples(tokenizer)
trainer = Trainer(
    model,
    arguments,
    train_dataset=rows[150:],
    eval_dataset=rows[:150],
    processing_class=tokenizer,
    compute_metrics=accuracy,
)
trainer.train()
trainer.save_model()
