"""Computes A^n + B^n on one device, and then with each power on a device of its own."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import clarinet
from clarinet import ops

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=2048)
parser.add_argument("--power", type=int, default=10)
args = parser.parse_args()

# Each row sums to 1, so the powers stay finite.
matrices = np.random.default_rng(0).dirichlet(np.ones(args.size), (2, args.size)).astype("float32")


def power(matrix, device):
    with clarinet.device(device):
        return ops.matrix_power(matrix, args.power).numpy()


def sum_of_powers(devices):
    with ThreadPoolExecutor() as threads:
        return sum(threads.map(power, matrices, devices))


first, *others = clarinet.devices()
results = []
for devices in ([first, first], [first, others[0] if others else first]):
    sum_of_powers(devices)  # The first run compiles.
    start = time.perf_counter()
    results.append(sum_of_powers(devices))
    print(f"On {' and '.join(devices)}: {time.perf_counter() - start:.3f} s")

print(f"Largest relative difference: {np.abs(results[1] / results[0] - 1).max():.1e}")
