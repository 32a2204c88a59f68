"""Picks a product's tile, and how many runs its sum is cut into, from a model of the device."""

from dataclasses import dataclass
from functools import lru_cache

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div

WARP = 32
_SPLITS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512)


@dataclass(frozen=True)
class Tile:
    """A group computes `m` by `n` results, `k` steps at a time.

    Each thread, or each warp on tensor cores, holds `rows` by `columns` of them. Where that leaves threads over, the
    steps are shared among `slices` of the group.
    """

    m: int
    n: int
    k: int
    rows: int
    columns: int
    slices: int
    tensor_cores: bool


# (m, n, k, rows, columns)
_PORTABLE = [
    (128, 128, 8, 8, 8),
    (128, 64, 16, 8, 4),
    (64, 128, 16, 4, 8),
    (64, 64, 16, 4, 4),
    (128, 32, 16, 4, 4),
    (32, 128, 16, 4, 4),
    (256, 16, 16, 4, 4),
    (128, 16, 16, 4, 4),
    (64, 32, 32, 4, 4),
    (32, 64, 32, 4, 4),
    (64, 16, 32, 4, 4),
    (32, 32, 64, 4, 4),
    (32, 32, 32, 4, 4),
    (32, 16, 64, 4, 4),
    (16, 32, 64, 4, 4),
    (16, 16, 64, 4, 4),
]
# The same, with k in 32-bit words.
_TENSOR = [
    (128, 128, 32, 64, 32),
    (128, 64, 32, 32, 32),
    (64, 128, 32, 32, 32),
    (64, 64, 32, 32, 16),
    (128, 32, 16, 32, 16),
    (128, 32, 32, 32, 16),
    (32, 128, 32, 16, 32),
    (128, 16, 16, 16, 16),
    (256, 16, 16, 32, 16),
    (64, 32, 64, 32, 16),
    (32, 64, 64, 32, 16),
    (64, 16, 64, 32, 16),
    (32, 32, 64, 32, 16),
    (32, 32, 32, 16, 16),
    (32, 16, 128, 32, 16),
    (16, 32, 128, 16, 32),
    (16, 16, 128, 16, 16),
]


def candidates(hardware: Hardware, dtype: str) -> list[Tile]:
    tensor_cores = on_tensor_cores(hardware, dtype)
    workers = hardware.threads // (WARP if tensor_cores else 1)
    packing = 2 if tensor_cores and dtype in scalars.HALVES else 1
    tiles = []
    for m, n, k, rows, columns in _TENSOR if tensor_cores else _PORTABLE:
        slices = workers * rows * columns // (m * n)
        stage_bytes = k * (m + n + 16) * max(scalars.held_bytes(dtype), 4)
        if slices and n <= hardware.threads and stage_bytes <= hardware.local_bytes:
            tiles.append(Tile(m, n, k * packing, rows, columns, slices, tensor_cores))
    return tiles


def split_counts(k: int) -> list[int]:
    return [count for count in _SPLITS if count == 1 or k >= 128 * count]


def on_tensor_cores(hardware: Hardware, dtype: str) -> bool:
    return hardware.tensor_cores and (dtype in scalars.HALVES or (dtype == "float32" and hardware.tf32))


@lru_cache(maxsize=4096)
def choose(hardware: Hardware, dtype: str, batch: int, m: int, n: int, k: int) -> tuple[Tile, int]:
    choices = [(tile, count) for tile in candidates(hardware, dtype) for count in split_counts(k)]
    return min(choices, key=lambda choice: cycles(hardware, dtype, choice[0], choice[1], batch, m, n, k))


def cycles(
    hardware: Hardware, dtype: str, tile: Tile, splits: int, batch: int, m: int, n: int, k: int, staged: int = 0
) -> float:
    """An estimate of the time, fitted to an H100. `staged` counts A's elements in a step, if it is not a matrix."""
    per_core = ceil_div(splits * batch * ceil_div(m, tile.m) * ceil_div(n, tile.n), hardware.cores)
    together = min(per_core, 2 if tile.m * tile.n > 4096 else 3)  # They hide each other's waits.
    words = tile.k / (2 if tile.tensor_cores and dtype in scalars.HALVES else 1)
    per_product, per_load = (0.0012, 0.077) if tile.tensor_cores else (0.0083, 0.11)
    work = words * (per_product * tile.m * tile.n + per_load * ((staged / tile.k or tile.m) + tile.n))
    step = work + (300 + 0.2 * work) / together
    ending = 0.05 * tile.m * tile.n * tile.slices + 4000 / together
    summing = 10000 + 0.25 * splits * batch * m * n / hardware.cores if splits > 1 else 0
    return per_core * (ceil_div(k, splits * tile.k) * step + ending) + summing
