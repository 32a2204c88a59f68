"""Time GEMM and the three convolution passes alone, in GFLOP/s.

python benchmarks/contractions.py [gemm | conv]
"""

import math
import sys
import time

import numpy as np

from clarinet import graph
from clarinet.backend import registry
from clarinet.graph.contraction import swapped

# (m, n, k)
PRODUCTS = [(1536, 1024, 1000), (128, 512, 784), (128, 256, 512), (4096, 512, 128), (73728, 64, 32), (50, 300, 117)]
# (batch, side, channels, filters, size, stride)
CONVOLUTIONS = [
    (128, 28, 1, 32, 3, 1),
    (128, 11, 32, 64, 3, 1),
    (128, 32, 16, 16, 3, 1),
    (128, 32, 16, 32, 3, 2),
    (128, 16, 32, 32, 3, 1),
    (128, 8, 64, 64, 3, 1),
    (16, 14, 256, 256, 3, 1),
    (50, 21, 20, 44, 5, 1),
]


def rate(flops, result, *inputs):
    """The best of several timings, each of about 30 ms."""
    backend, rng = registry.current(), np.random.default_rng(0)
    arrays = backend.upload([rng.standard_normal(x.shape, "float32") for x in inputs])
    executable = backend.compile(graph.Graph(inputs, (result,), {}))
    fence = backend.upload([np.zeros(1)])[0]
    times, best = 1, math.inf
    for _ in range(10):
        start = time.perf_counter()
        executable.run(arrays, times=times)
        backend.download(fence)
        best = min(best, (time.perf_counter() - start) / times)
        times = math.ceil(0.03 / best)
    return f"{flops / best / 1e9:10.0f}"


def main():
    def array(*shape):
        return graph.placeholder(shape, "float32")

    print(f"{'':32}{'forward':>10}{'input':>10}{'weights':>10}")
    for m, n, k in PRODUCTS if "conv" not in sys.argv else []:
        x, w, y = array(m, k), array(k, n), array(m, n)
        passes = [(graph.matmul(x, w), x, w), (graph.matmul(y, swapped(w)), y, w), (graph.matmul(swapped(x), y), x, y)]
        print(f"{f'gemm {m}x{n}x{k}':32}" + "".join(rate(2 * m * n * k, *each) for each in passes))
    for batch, side, channels, filters, size, stride in CONVOLUTIONS if "gemm" not in sys.argv else []:
        sliding = graph.Window((size,) * 2, (stride,) * 2, (1, 1), ((size // 2, size // 2),) * 2)
        x, w = array(batch, side, side, channels), array(size, size, channels, filters)
        y = array(batch, *sliding.positions((side, side)), filters)
        passes = [
            (graph.conv(x, w, sliding), x, w),
            (graph.conv_input_gradient(y, w, sliding, x.shape), y, w),
            (graph.conv_filter_gradient(x, y, sliding, 1), x, y),
        ]
        name = f"conv {batch}x{side}²x{channels} to {filters}, {size}/{stride}"
        print(f"{name:32}" + "".join(rate(2 * y.size * w.size // filters, *each) for each in passes))


if __name__ == "__main__":
    main()
