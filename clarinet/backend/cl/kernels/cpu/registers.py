"""The register tile of CPU contractions: `rows` broadcast scalars times `vectors` vectors."""

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div

# Private arrays live on a worker thread's stack, which is 512 KB on macOS.
PRIVATE_BYTES = 160 << 10


def vector_width(hardware: Hardware, dtype: str) -> int:
    return hardware.width * 4 // max(scalars.held_bytes(dtype), 4)


def most_rows(hardware: Hardware, vectors: int, spare: int = 0) -> int:
    """Rows whose sums fit in registers beside one row of vectors, a broadcast scalar and `spare` more."""
    return (hardware.registers - vectors - 1 - spare) // vectors


def even_share(total: int, most: int) -> int:
    """The size of each share, when `total` is cut into as few shares of at most `most` as possible."""
    return ceil_div(total, ceil_div(total, most))


def tile_count(hardware: Hardware, flops: int) -> int:
    """Enough tiles to balance the cores' loads, but none too small to be worth handing out."""
    if hardware.cores == 1 or flops < 1 << 20:
        return 1
    return hardware.cores * min(ceil_div(flops, hardware.cores << 23), 8)
