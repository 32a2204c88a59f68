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
from clarinet.backend.interface import NoDeviceError
from clarinet.graph import Node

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
        backend.hardware = replace(hardware, tensor_cores=True, local_bytes=96 << 10)
        if _trial(backend, "float16", lambda x: graph.matmul(x, x), lambda x: x @ x) is None:
            return backend
        backend.hardware = hardware
    return _trial(backend, "float32", lambda x: x + x, lambda x: x + x) or backend


def _trial(
    backend: OpenCLBackend, dtype: str, build: Callable[[Node], Node], expected: Callable[[Any], Any]
) -> str | None:
    """Why a small computation failed, if it did. Its numbers are whole, so the result must be exact."""
    value = np.random.default_rng(0).integers(-4, 5, (48, 48)).astype(dtype)
    x = graph.placeholder(value.shape, dtype)
    try:
        (result,) = backend.compile(graph.Graph((x,), (build(x),), {})).run(backend.upload([value]))
        return None if np.array_equal(backend.download(result), expected(value)) else "it computed a wrong result"
    except (cl.Error, MemoryError) as error:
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
