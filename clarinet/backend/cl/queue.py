"""The device's one in-order queue, and the fault words that its kernels report to."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from clarinet.backend.cl.kernels.emitter import Check
from clarinet.backend.cl.kernels.launch import WORK_PER_BYTE
from clarinet.backend.cl.memory import Memory
from clarinet.backend.interface import Watch

WORK_AHEAD = 5e9  # Operations a core that the host may queue ahead of the device: about a tenth of a second.
MAX_MARKS = 256


def _driver_function(name: str) -> Any:
    """The function that pyopencl calls: a preloaded tool's, such as Oclgrind's, or else that of its own loader."""
    paths = ["OpenCL"] if sys.platform == "win32" else [None, cl._cl.__file__]
    return next(getattr(library, name) for library in map(ctypes.CDLL, paths) if hasattr(library, name))


# pyopencl makes an event for every launch, which is a fifth of its cost.
_enqueue_kernel = _driver_function("clEnqueueNDRangeKernel")


class Queue:
    """`with queue as commands:` keeps other threads from queueing in between."""

    def __init__(self, context: cl.Context) -> None:
        self.commands = cl.CommandQueue(context)
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._marks: deque[tuple[int, cl.Event]] = deque()
        self._queued, self._most_queued = 0, WORK_AHEAD * self.commands.device.max_compute_units
        self.codes: dict[Check, int] = {}

    def __enter__(self) -> cl.CommandQueue:
        if os.getpid() != self._process:
            raise RuntimeError('OpenCL does not survive `fork`. Start worker processes with the "spawn" method.')
        self._lock.acquire()
        return self.commands

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def mark(self, event: cl.Event, work: int) -> None:
        """Holds the event of some queued `work`, and waits for older ones if much is queued. Ctrl-C stays prompt."""
        self._marks.append((work, event))
        self._queued += work
        while len(self._marks) > 2 and (len(self._marks) > MAX_MARKS or self._queued > self._most_queued):
            work, event = self._marks.popleft()
            self._queued -= work
            event.wait()

    def launcher(self, kernels: Sequence[cl.Kernel], sizes: Sequence[int], group: int) -> Callable[[int], None]:
        """A function that queues `kernels`, each with its count of work-items, given their work. Use it in `with`."""
        handle, local = ctypes.c_void_p(self.commands.int_ptr), ctypes.byref(ctypes.c_size_t(group))
        calls = [
            (
                handle,
                ctypes.c_void_p(kernel.int_ptr),
                1,
                None,
                ctypes.byref(ctypes.c_size_t(size)),
                local,
                0,
                None,
                None,
            )
            for kernel, size in zip(kernels[:-1], sizes[:-1], strict=True)
        ]

        def enqueue(work: int) -> None:
            for call in calls:
                if status := _enqueue_kernel(*call):
                    raise RuntimeError(f"The OpenCL driver refused a kernel: {cl.status_code.to_string(status)}.")
            self.mark(cl.enqueue_nd_range_kernel(self.commands, kernels[-1], (sizes[-1],), (group,)), work)

        return enqueue

    def write(self, buffer: cl.MemoryObjectHolder, offset: int, value: NDArray[Any]) -> None:
        if value.size:
            data = np.ascontiguousarray(value).reshape(-1).view("uint8")
            with self as commands:
                self.mark(
                    cl.enqueue_copy(commands, buffer, data, dst_offset=offset, is_blocking=False),
                    WORK_PER_BYTE * data.size,
                )

    def read(self, value: NDArray[Any], buffer: cl.MemoryObjectHolder, offset: int) -> None:
        if value.size:
            with self as commands:
                cl.enqueue_copy(commands, value.reshape(-1).view("uint8"), buffer, src_offset=offset)
                self._marks.clear()
                self._queued = 0

    def fault_code(self, check: Check) -> int:
        return self.codes.setdefault(check, len(self.codes) + 1)


class FaultWord(Watch):
    """Two longs on the device: the code of the first failed check, and its value."""

    def __init__(self, queue: Queue, memory: Memory) -> None:
        super().__init__()
        self._queue = queue
        with queue:
            self.allocation = memory.allocate(16)
            self.clear()

    def clear(self) -> None:
        self._queue.write(self.allocation.buffer, 0, np.zeros(2, "int64"))
        self.error, self.unread = None, False

    def check(self) -> None:
        if self.unread and not self.error:
            word = np.empty(2, "int64")
            self.unread = False
            self._queue.read(word, self.allocation.buffer, 0)
            if word[0]:
                check = list(self._queue.codes)[word[0] - 1]
                self.error = check.fault.exception(
                    word[1].astype("int32").view("float32") if check.floating else word[1]
                )
        super().check()
