"""Picks a product's tile, and how many runs its sum is cut into, from a model of the device."""

from dataclasses import dataclass
from functools import lru_cache

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div

WARP = 32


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
_TENSOR = [
    (128, 128, 32, 64, 32),
    (128, 64, 32, 32, 32),
    (64, 128, 32, 32, 32),
    (64, 64, 32, 32, 16),
    (64, 64, 64, 32, 32),
    (128, 32, 32, 32, 16),
    (128, 16, 16, 16, 16),
    (256, 16, 16, 32, 16),
    (64, 32, 64, 32, 16),
    (32, 64, 64, 32, 16),
    (64, 16, 64, 32, 16),
    (32, 32, 128, 32, 16),
    (32, 32, 32, 16, 16),
    (32, 16, 128, 32, 16),
    (16, 32, 128, 16, 32),
    (16, 16, 128, 16, 16),
]


def candidates(hardware: Hardware, dtype: str) -> list[Tile]:
    tensor_cores = hardware.tensor_cores and (dtype in scalars.HALVES or (dtype == "float32" and hardware.tf32))
    workers = hardware.threads // (WARP if tensor_cores else 1)
    tiles = []
    for m, n, k, rows, columns in _TENSOR if tensor_cores else _PORTABLE:
        slices = workers * rows * columns // (m * n)
        if (
            slices
            and n <= hardware.threads
            and k * (m + n + 16) * max(scalars.held_bytes(dtype), 4) <= hardware.local_bytes
        ):
            tiles.append(Tile(m, n, k, rows, columns, slices, tensor_cores))
    return tiles


@lru_cache(maxsize=4096)
def choose(hardware: Hardware, dtype: str, batch: int, m: int, n: int, k: int) -> tuple[Tile, int]:
    splits = [
        count
        for count in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512)
        if count == 1 or k >= 128 * count
    ]
    choices = [(tile, count) for tile in candidates(hardware, dtype) for count in splits]
    return min(choices, key=lambda choice: cycles(hardware, choice[0], choice[1], batch, m, n, k))


def cycles(hardware: Hardware, tile: Tile, splits: int, batch: int, m: int, n: int, k: int) -> float:
    """An estimate of the time. A step takes a trip to memory, or the work of the groups that share a core."""
    groups = splits * batch * ceil_div(m, tile.m) * ceil_div(n, tile.n)
    per_core = ceil_div(groups, hardware.cores)
    resident = min(per_core, 2 if tile.m * tile.n > 4096 else 4)
    products = tile.m * tile.n * tile.k
    reads = products * (1 / tile.rows + 1 / tile.columns) / (32 if tile.tensor_cores else 64)
    work = max(products / (512 if tile.tensor_cores else 110), reads) + (tile.m + tile.n) * tile.k / 12
    steps = ceil_div(k, splits * tile.k)
    ending = 1500 + resident * tile.m * tile.n * tile.slices / 8
    total = per_core / resident * (steps * max(700 + work / 2, resident * work) + ending)
    return total + (3000 + splits * batch * m * n / (3 * hardware.cores) if splits > 1 else 0)
