"""Trains a classifier of scikit-learn's digits with DistributedDataParallel.

A run that is resumed from a checkpoint ends with the same weights as one that was never interrupted.
"""

import math
import os
import sys
import zlib

import onward
import torch
import torch.distributed as dist
from sklearn.datasets import load_digits
from torch import nn

BATCH = 96  # the total over all ranks, so that the number of ranks does not change the training


def digits() -> tuple[torch.Tensor, torch.Tensor]:
    images, labels = load_digits(return_X_y=True)
    return torch.tensor(images / 16, dtype=torch.float32), torch.tensor(labels)


def any_rank_should_stop(step: int) -> bool:
    """Gives every rank the same answer, although they see a request to stop at different moments."""
    should_stop = torch.tensor(int(onward.should_stop(step)))
    dist.all_reduce(should_stop, dist.ReduceOp.MAX)
    return bool(should_stop)


def main() -> None:
    params = onward.params(lr=0.01, save_every=50)
    total = onward.total_steps(600)
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
    else:
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    rank, world_size = dist.get_rank(), dist.get_world_size()

    images, labels = digits()
    held_out = len(images) // 5
    torch.manual_seed(onward.seed())
    model = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10))
    optimizer = torch.optim.Adam(model.parameters())
    if path := onward.resume_from():
        state = torch.load(path / "state.pt")
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
    parallel = nn.parallel.DistributedDataParallel(model)

    for step in range(onward.start_step() + 1, total + 1):
        # The batch, the noise and the learning rate follow from the step, so a checkpoint need not hold them.
        random = torch.Generator().manual_seed(onward.seed() * 1_000_003 + step)
        batch = torch.randint(held_out, len(images), (BATCH,), generator=random)
        noisy = images[batch] + 0.1 * torch.randn(BATCH, 64, generator=random)
        rate = params["lr"] * (1 + math.cos(math.pi * (step - 1) / total)) / 2
        # The rate is set at every step, because the optimizer's loaded state has the rate of the trial that
        # saved it.
        optimizer.param_groups[0]["lr"] = rate

        shard = slice(rank, None, world_size)
        loss = nn.functional.cross_entropy(parallel(noisy[shard]), labels[batch][shard])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        dist.all_reduce(mean_loss := loss.detach() / world_size)
        onward.report(step=step, loss=mean_loss, learning_rate=optimizer.param_groups[0]["lr"])

        stopping = any_rank_should_stop(step) or step == total
        if rank == 0 and (stopping or step % params["save_every"] == 0):
            accuracy = (model(images[:held_out]).argmax(1) == labels[:held_out]).float().mean()
            weights = torch.cat([weight.detach().flatten() for weight in model.parameters()])
            with onward.checkpoint(
                step, accuracy=accuracy, weights_crc=zlib.crc32(weights.numpy())
            ) as folder:
                torch.save(
                    {"model": model.state_dict(), "optimizer": optimizer.state_dict()}, folder / "state.pt"
                )
            print(f"step {step}: loss {mean_loss:.4f}, accuracy {accuracy:.3f}")
        if stopping:
            break
    dist.destroy_process_group()
    # This skips Python's shutdown, during which one of Gloo's threads can abort the process.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
