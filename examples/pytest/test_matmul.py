"""An ordinary pytest-benchmark suite, which knows nothing of Onward."""

import itertools

import pytest
import torch

SIZES = [16, 64, 256]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("layout", ["NN", "NT", "TN", "TT"])
@pytest.mark.parametrize(("m", "n", "k"), list(itertools.product(SIZES, repeat=3)))
def test_matmul(benchmark, m, n, k, layout, dtype):
    a = torch.randn(m, k, dtype=dtype) if layout[0] == "N" else torch.randn(k, m, dtype=dtype).T
    b = torch.randn(k, n, dtype=dtype) if layout[1] == "N" else torch.randn(n, k, dtype=dtype).T
    benchmark.pedantic(torch.matmul, (a, b), rounds=10, warmup_rounds=1)
