"""Time each family of ops eagerly, small and large, beside NumPy, PyTorch and JAX, as a Markdown table.

python benchmarks/ops.py [--gpu] [--side 8192]
"""

import argparse
import functools
import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl

import clarinet
from clarinet.core import evaluate

SMALL_SIDE = 16

# Each op as a function of a library's namespace, two square matrices and a permutation of their rows. Its number is
# the least traffic that it needs, in matrices read and written.
OPS = {
    "add": (3, lambda xp, a, b, rows: a + b),
    "exp": (2, lambda xp, a, b, rows: xp.exp(a)),
    "chain of five": (3, lambda xp, a, b, rows: xp.abs((a + b) * a - b) * b),
    "sum of all": (1, lambda xp, a, b, rows: xp.sum(a)),
    "sum along axis 0": (1, lambda xp, a, b, rows: xp.sum(a, 0)),
    "sum along axis 1": (1, lambda xp, a, b, rows: xp.sum(a, 1)),
    "sum along a middle axis": (1, lambda xp, a, b, rows: xp.sum(a.reshape(4, -1, 16), 1)),
    "transpose": (2, lambda xp, a, b, rows: a.T),
    "gather rows": (2, lambda xp, a, b, rows: a[rows]),
    "concatenate along axis 0": (4, lambda xp, a, b, rows: xp.concatenate([a, b], 0)),
    "concatenate along axis 1": (4, lambda xp, a, b, rows: xp.concatenate([a, b], 1)),
}


@dataclass
class Library:
    """`launch` starts a result on its way into row-major memory, and `wait` returns when it is there."""

    name: str
    namespace: Any
    array: Callable
    launch: Callable = lambda result: result
    wait: Callable = lambda result: None


def launched(tensor):
    evaluate(tensor)
    return tensor


def libraries(gpu):
    os.environ["JAX_PLATFORMS"] = "cpu"
    import torch

    queue = clarinet.opencl.queue()
    yield Library("Clarinet", clarinet.ops, clarinet.ops.array, launched, lambda result: queue.finish())
    if gpu:
        wait = torch.cuda.synchronize
        yield Library("PyTorch", torch, lambda x: torch.tensor(x).cuda(), torch.Tensor.contiguous, lambda _: wait())
    else:
        import jax

        yield Library("NumPy", np, np.array, np.ascontiguousarray)
        yield Library("PyTorch", torch, torch.tensor, torch.Tensor.contiguous)
        yield Library("JAX", jax.numpy, jax.numpy.array, wait=jax.block_until_ready)


def seconds(call, wait, clock=time.perf_counter):
    """The time of one call: the best of several runs, each of about 30 ms."""
    wait(call())
    repeats, best = 1, math.inf
    for _ in range(8):
        start = clock()
        for _ in range(repeats):
            result = call()
        wait(result)
        best = min(best, (clock() - start) / repeats)
        repeats = math.ceil(0.03 / best)
    return best


@functools.cache
def inputs(side):
    rng = np.random.default_rng(0)
    return *rng.random((2, side, side), "float32"), rng.permutation(side)


def op_seconds(library, op, side, clock=time.perf_counter):
    operands = [library.array(x) for x in inputs(side)]
    return seconds(lambda: library.launch(op(library.namespace, *operands)), library.wait, clock)


def copy_bandwidth(side):
    """The bytes read and written in a second, by the faster of the driver's copy and a kernel's."""
    queue, tensor = clarinet.opencl.queue(), launched(clarinet.ops.ones((side, side)))
    source = clarinet.opencl.to_array(tensor)
    target = cl.array.empty_like(source)
    by_driver = seconds(
        lambda: cl.enqueue_copy(queue, target.data, source.data, byte_count=source.nbytes), cl.Event.wait
    )
    by_kernel = seconds(lambda: launched(clarinet.ops.stop_gradient(tensor)), lambda result: queue.finish())
    return 2 * source.nbytes / min(by_driver, by_kernel)


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="run on a GPU, beside PyTorch on CUDA")
    parser.add_argument("--side", type=int, default=8192, help="the side of the large matrices, a multiple of 16")
    args = parser.parse_args()
    side = args.side
    clarinet.config.set_device("gpu" if args.gpu else "cpu")
    ours, *_ = compared = list(libraries(args.gpu))
    bandwidth = copy_bandwidth(side)
    host = op_seconds(ours, OPS["add"][1], SMALL_SIDE, time.thread_time)
    print(f"{clarinet.opencl.queue().device.name}: copy bandwidth {bandwidth / 1e9:.1f} GB/s.")
    print(f"Host time of a small `a + b` that has run before: {host * 1e6:.1f} µs.\n")
    print_row(["Op, on float32", "Side", *(f"{library.name}, µs" for library in compared), "Share of copy bandwidth"])
    print_row(["---", *["---:"] * (len(compared) + 2)])
    for size in (SMALL_SIDE, side):
        for name, (traffic, op) in OPS.items():
            times = [op_seconds(library, op, size) for library in compared]
            share = f"{traffic * 4 * size**2 / times[0] / bandwidth:.0%}" if size == side else ""
            print_row([name, str(size), *(f"{1e6 * each:,.1f}" for each in times), share])


if __name__ == "__main__":
    main()
