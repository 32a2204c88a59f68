"""The properties of a device from which kernels take their shape."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    """A CPU runs one work-item a group, on wide vectors. A GPU runs `threads` of them, which share local memory."""

    threads: int  # Work-items in a group: 1, or a power of two from 64 to 256.
    width: int  # Lanes of a float vector.
    cores: int
    allocation_bytes: int
    launch_work: int = 0  # Operations that one core does in the time that a launch costs.
    pointers: int = 100  # Buffers that one kernel may take.
    local_bytes: int = 32 << 10
    fp64: bool = True
    tensor_cores: bool = False  # Inline PTX `mma.sync` works.
    tf32: bool = False  # Products of float32 may use it.

    @property
    def cpu(self) -> bool:
        return self.threads == 1

    @property
    def registers(self) -> int:
        """A CPU's vector registers. AVX-512 and NEON have 32, and AVX2 has 16."""
        return 16 if self.width == 8 else 32
