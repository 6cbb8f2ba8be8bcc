"""Times the forward pass of a small model, and prints every sample. It does not depend on Onward."""

import argparse
import json
import time

import torch
from torch import nn


def build(name: str, batch: int) -> tuple[nn.Module, torch.Tensor]:
    if name == "mlp":
        layers = [layer for _ in range(6) for layer in (nn.Linear(256, 256), nn.GELU())]
        return nn.Sequential(*layers), torch.randn(batch, 256)
    if name == "conv":
        layers = [layer for _ in range(3) for layer in (nn.Conv2d(16, 16, 3), nn.BatchNorm2d(16), nn.ReLU())]
        return nn.Sequential(*layers), torch.randn(batch, 16, 32, 32)
    return nn.TransformerEncoderLayer(128, 4, 256, batch_first=True), torch.randn(batch, 32, 128)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["mlp", "conv", "attention"], required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--backend", choices=["eager", "inference", "bf16", "compile"], required=True)
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = torch.bfloat16 if options.backend == "bf16" else torch.float32
    model, inputs = build(options.model, options.batch)
    model, inputs = model.eval().to(device, dtype), inputs.to(device, dtype)
    if options.backend == "compile":
        model.compile()

    samples = []
    with torch.inference_mode(options.backend != "eager"):
        for _ in range(30):
            start = time.perf_counter()
            model(inputs).sum().item()  # reading the result waits for a GPU
            samples.append(time.perf_counter() - start)
    print(json.dumps({"latency_s": samples}))


if __name__ == "__main__":
    main()
