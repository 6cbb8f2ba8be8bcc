"""An ordinary Lightning script, with shuffling, dropout and noisy data. An epoch has 7 batches."""

import argparse
import json
import os
import random
import time
import zlib

import lightning.pytorch as pl
import torch
from torch.optim import lr_scheduler
from torch.utils.data import DataLoader


class Points(torch.utils.data.Dataset):
    def __init__(self, seed, count, noise):
        self.x = torch.randn(count, 8, generator=torch.Generator().manual_seed(seed))
        self.noise = noise

    def __len__(self):
        return len(self.x)

    def __getitem__(self, index):
        x = self.x[index]
        return x + self.noise * random.random() * torch.randn(8), x[:2].prod().reshape(1)


class Model(pl.LightningModule):
    def __init__(self, options):
        super().__init__()
        self.save_hyperparameters()
        self.options = options
        self.net = torch.nn.Sequential(
            torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Dropout(0.2), torch.nn.Linear(32, 1)
        )

    def loss(self, batch, name):
        loss = torch.nn.functional.mse_loss(self.net(batch[0]), batch[1])
        self.log(name, loss, sync_dist=True)
        return loss

    def training_step(self, batch, index):
        return self.loss(batch, "loss")

    def validation_step(self, batch, index):
        self.loss(batch, "val_loss")

    def test_step(self, batch, index):
        self.loss(batch, "test_loss")

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), lr=self.options.lr, weight_decay=self.options.decay)
        if self.options.schedule == "plateau":
            schedule = {"scheduler": lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, factor=0.5)}
        elif self.options.schedule == "epochs":
            schedule = {"scheduler": lr_scheduler.CosineAnnealingLR(optimizer, self.trainer.max_epochs)}
        else:
            steps = self.trainer.estimated_stepping_batches
            schedule = {"scheduler": lr_scheduler.CosineAnnealingLR(optimizer, steps), "interval": "step"}
        return {"optimizer": optimizer, "lr_scheduler": {"monitor": "val_loss", **schedule}}

    def on_train_batch_start(self, batch, index):
        """Waits after step N for as long as the file hold-N exists."""
        if os.path.exists(f"hold-{self.global_step}"):
            print(os.getpid(), file=open("held", "a"), flush=True)  # noqa: SIM115
        while os.path.exists(f"hold-{self.global_step}"):
            time.sleep(0.02)


parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.02)
parser.add_argument("--decay", type=float, default=0.0)
parser.add_argument("--schedule", default="steps")
parser.add_argument("--patience", type=int)
parser.add_argument("--own_generator", action="store_true")
for name in ("trainer", "loader", "checkpoint"):
    parser.add_argument(f"--{name}", type=json.loads, default={})
options = parser.parse_args()

pl.seed_everything(0)
model = Model(options)
generator = torch.Generator().manual_seed(1) if options.own_generator else None
train = DataLoader(
    Points(0, 26, 0.1), **{"batch_size": 4, "shuffle": True, **options.loader}, generator=generator
)
validation = DataLoader(Points(1, 16, 0), batch_size=8)
callbacks = [pl.callbacks.ModelCheckpoint(**options.checkpoint)] if options.checkpoint else []
callbacks += [pl.callbacks.EarlyStopping("val_loss", patience=options.patience)] if options.patience else []
trainer = pl.Trainer(**{"max_epochs": 3, "accelerator": "cpu", **options.trainer}, callbacks=callbacks)
# The training begins.
trainer.fit(model, train, validation)
trainer.test(model, validation, ckpt_path="best", weights_only=False)
print("weights", zlib.crc32(b"".join(p.detach().numpy().tobytes() for p in model.parameters())))
