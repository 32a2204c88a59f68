"""Runs graphs on each form of the kernels, with poisoned memory, beside float64 NumPy."""

import os
from dataclasses import replace
from functools import cache

import numpy as np

from clarinet import graph
from clarinet.backend.cl import selection
from clarinet.backend.cl.backend import OpenCLBackend
from clarinet.backend.cl.memory import Memory
from clarinet.backend.numpy import NumpyBackend
from tests.checks import assert_close

PORTABLE = {"width": 4, "tensor_cores": False, "local_bytes": 32 << 10}
# Overrides of the device's own Hardware. CLARINET_TEST_FORMS names the ones to test.
FORMS = {
    "native": {},
    "gpu": PORTABLE | {"threads": 256, "cores": 8, "launch_work": 0},
    "small_gpu": PORTABLE | {"threads": 64, "cores": 2, "launch_work": 120_000},
    "avx2": {"threads": 1, "width": 8, "cores": 16, "launch_work": 0, "tensor_cores": False},
    "neon": {"threads": 1, "width": 4, "cores": 4, "tensor_cores": False},
}
TESTED = os.environ.get("CLARINET_TEST_FORMS", "native,gpu").split(",")


class PoisonedMemory(Memory):
    """Fills each buffer with NaNs before a kernel can write it."""

    def __init__(self, queue, limit):
        super().__init__(queue.commands, limit)
        self.queue = queue

    def _poisoned(self, allocation):
        self.queue.write(allocation.buffer, 0, np.full(allocation.size, 255, "uint8"))
        return allocation

    def allocate(self, size):
        return self._poisoned(super().allocate(size))

    def arenas(self, sizes):
        return [self._poisoned(arena) for arena in super().arenas(sizes)]


@cache
def backend_for(form, **overrides):
    native = selection.open_backend(os.environ.get("CLARINET_DEVICE", "auto"))
    hardware = replace(native.hardware, **FORMS[form] | overrides)
    backend = OpenCLBackend(native.programs.device, hardware, native.device_name)
    backend.memory = PoisonedMemory(backend.queue, hardware.allocation_bytes)
    return backend


def run(backend, build, values):
    inputs = tuple(graph.placeholder(x.shape, x.dtype.name) for x in values)
    outputs = build(*inputs)
    program = graph.Graph(inputs, tuple(outputs) if isinstance(outputs, list | tuple) else (outputs,), {})
    return [backend.download(x) for x in backend.compile(program).run(backend.upload(values))]


def check_graph(backend, build, *values, tolerance=2e-5):
    wide = [x.astype("float64") if x.dtype.name in graph.dtypes.FLOATS else x for x in values]
    assert_close(run(backend, build, values), run(NumpyBackend(), build, wide), tolerance)
