"""Picks the best device that really works."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl

from clarinet import graph
from clarinet.backend.cl.backend import OpenCLBackend
from clarinet.backend.cl.discovery import HOW_TO_GET_A_DRIVER, Device, devices
from clarinet.backend.cl.executable import Replay
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.plan import plan
from clarinet.backend.interface import NoDeviceError
from clarinet.graph import Node

TENSOR_LOCAL_BYTES = (110 << 10, 96 << 10)  # Half of what a data-centre core has, or all of a smaller one's.

_opening = threading.Lock()  # Threads that ask for a device at once must get the same backend.


@cache
def try_device(device: Device) -> OpenCLBackend | str:
    """The device as a backend, once it has compiled and run a kernel, or else the reason that it cannot."""
    hardware = device.hardware()
    if 1 < hardware.threads < 64:
        return f"its work-groups hold only {hardware.threads} work-items, and Clarinet needs 64"
    try:
        backend = OpenCLBackend(device.handle, hardware, device.name)
    except cl.Error as error:
        return str(error)
    if "cl_nv_device_attribute_query" in device.handle.extensions and device.handle.compute_capability_major_nv >= 8:
        # A driver is not bound to take inline PTX, or more local memory than it reports.
        for local_bytes in TENSOR_LOCAL_BYTES:
            faster = replace(hardware, tensor_cores=True, tf32=True, local_bytes=local_bytes)
            if _trial(backend, faster, _products, lambda x: 2 * x @ x) is None:
                backend.hardware = faster
                return backend
    return _trial(backend, hardware, lambda x: x + x, lambda x: x + x) or backend


def _products(x: Node) -> Node:
    half = graph.cast(x, "float16")
    return graph.matmul(x, x) + graph.cast(graph.matmul(half, half), "float32")


def _trial(
    backend: OpenCLBackend, hardware: Hardware, build: Callable[[Node], Node], expected: Callable[[Any], Any]
) -> str | None:
    """Why a small computation failed, if it did. Its numbers are whole, so the result must be exact."""
    value = (np.arange(48 * 48, dtype="float32") % 7 - 3).reshape(48, 48)
    x = graph.placeholder(value.shape, "float32")
    planned = plan(graph.Graph((x,), (build(x),), {}), hardware)
    if hardware.tensor_cores:
        for launch in planned.launches:
            launch[0].local_bytes = hardware.local_bytes
    try:
        (result,) = Replay(planned, backend.queue, backend.memory, backend.programs).run(backend.upload([value]))
        return None if np.array_equal(backend.download(result), expected(value)) else "it computed a wrong result"
    except (cl.Error, MemoryError, RuntimeError) as error:
        return f"it failed to run a kernel: {' '.join(str(error).split())[:300]}"


def working_devices() -> list[str]:
    with _opening:
        return [device.name for device in devices()[0] if isinstance(try_device(device), OpenCLBackend)]


def open_backend(request: str) -> OpenCLBackend:
    with _opening:
        found, problems = devices()
        for device in found:
            if device.matches(request):
                outcome = try_device(device)
                if isinstance(outcome, OpenCLBackend):
                    return outcome
                problems = [*problems, f"{device.name} was passed over because {outcome}"]
    wanted = "no working OpenCL device" + ("" if request == "auto" else f" that matches {request!r}")
    listed = "; ".join(f"{device.name}, {device.description}" for device in found)
    advice = f"The devices are: {listed}." if found else ""
    if request == "auto" or not found:
        advice = f"{advice} {HOW_TO_GET_A_DRIVER}".strip()
    raise NoDeviceError(" ".join([f"There is {wanted}.", *(f"{problem}." for problem in problems), advice]))
