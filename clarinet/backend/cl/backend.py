"""One OpenCL device as a backend."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from clarinet import settings
from clarinet.backend.cl.executable import Replay
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.memory import DeviceArray, Memory
from clarinet.backend.cl.plan import plan
from clarinet.backend.cl.plan.memory import aligned
from clarinet.backend.cl.programs import Programs
from clarinet.backend.cl.queue import FaultWord, Queue
from clarinet.backend.interface import Backend, Executable, Watch
from clarinet.graph import Graph, dtypes


class OpenCLBackend(Backend):
    name = "opencl"

    def __init__(self, handle: cl.Device, hardware: Hardware, device_name: str) -> None:
        self.hardware = hardware
        self.device_name = device_name
        self.resident_bytes = min(hardware.allocation_bytes, handle.global_mem_size // 4)
        context = cl.Context([handle])
        self.queue = Queue(context)
        self.memory = Memory(self.queue.commands, hardware.allocation_bytes)
        self.programs = Programs(context)

    def upload(self, values: Sequence[NDArray[Any]]) -> list[DeviceArray]:
        """Packs the arrays into as few allocations as hold them, so that a kernel reaches many through one pointer."""
        shelves: list[list[NDArray[Any]]] = []
        used = self.memory.limit + 1
        for value in values:
            if used + aligned(value.nbytes) > self.memory.limit:
                shelves.append([])
                used = 0
            shelves[-1].append(value)
            used += aligned(value.nbytes)
        arrays = []
        with self.queue:
            for shelf in shelves:
                allocation, offset = self.memory.allocate(sum(aligned(value.nbytes) for value in shelf)), 0
                for value in shelf:
                    arrays.append(DeviceArray(allocation, offset, value.shape, dtypes.standardize(value.dtype)))
                    self.write(arrays[-1], value)
                    offset += aligned(value.nbytes)
        return arrays

    def download(self, array: DeviceArray) -> NDArray[Any]:
        value = np.empty(array.shape, dtypes.NUMPY[array.dtype])
        self.queue.read(value, array.allocation.buffer, array.offset)
        return value

    def write(self, array: DeviceArray, value: NDArray[Any]) -> None:
        self.queue.write(array.allocation.buffer, array.offset, value)

    def copy(self, array: DeviceArray) -> DeviceArray:
        size = int(np.prod(array.shape)) * dtypes.itemsize(array.dtype)
        with self.queue as commands:
            result = DeviceArray(self.memory.allocate(size), 0, array.shape, array.dtype)
            if size:
                source = array.allocation.buffer
                cl.enqueue_copy(commands, result.allocation.buffer, source, byte_count=size, src_offset=array.offset)
        return result

    def compile(self, graph: Graph) -> Executable:
        hardware = replace(self.hardware, tf32=settings.get("matmul_precision") == "tf32")
        return Replay(plan(graph, hardware), self.queue, self.memory, self.programs)

    def watch(self) -> Watch:
        return FaultWord(self.queue, self.memory)

    def devices(self) -> list[str]:
        from clarinet.backend.cl.selection import working_devices  # That module makes instances of this class.

        return working_devices()

    def on(self, device: str) -> Backend:
        from clarinet.backend.cl.selection import open_backend

        return open_backend(device)
