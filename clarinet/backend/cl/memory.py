"""Device memory: pooled buffers, arrays at offsets in them, and the arenas that all plans share."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

from clarinet.graph import Shape

_serials = itertools.count()


@dataclass(eq=False)
class Allocation:
    """`serial` identifies it without keeping it alive."""

    buffer: cl.MemoryObjectHolder
    size: int
    serial: int = field(default_factory=lambda: next(_serials))


@dataclass(eq=False)
class DeviceArray:
    allocation: Allocation
    offset: int
    shape: Shape
    dtype: str


class Memory:
    """Work is queued in order, so a buffer can be reused as soon as the host lets go of it."""

    def __init__(self, queue: cl.CommandQueue, limit: int) -> None:
        self.limit = limit
        self._allocate = ImmediateAllocator(queue)  # It fails now, where a plain buffer would fail at a later launch.
        self._pool = MemoryPool(self._allocate, leading_bits_in_bin_id=8)  # It rounds sizes up by at most 0.4%.
        self._idle_bytes = min(queue.device.global_mem_size // 16, 1 << 30)
        self._arenas: list[Allocation] = []

    def allocate(self, size: int) -> Allocation:
        if size > self.limit:
            raise MemoryError(
                f"An array needs {size:,} bytes, but this device allows {self.limit:,} in one piece. "
                "Use a smaller batch."
            )
        pool = self._pool
        try:
            return Allocation((pool if size <= 0.99 * self.limit else self._allocate)(max(size, 16)), size)
        except (cl.Error, MemoryError):
            raise MemoryError(f"The device has no room for {size:,} more bytes. Use a smaller batch.") from None
        finally:
            if pool.managed_bytes - pool.active_bytes > self._idle_bytes:
                pool.free_held()

    def arenas(self, sizes: Sequence[int]) -> list[Allocation]:
        for number, size in enumerate(sizes):
            if number == len(self._arenas) or self._arenas[number].size < size:
                del self._arenas[number:]
                self._arenas.append(self.allocate(size))
        return self._arenas[: len(sizes)]
