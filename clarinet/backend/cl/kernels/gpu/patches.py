"""Stride-1 convolution and its filter gradient on tensor cores, with each input staged once for all taps.

Take the padded images as one matrix of cells by channels. A run of output pixels reads one run of its rows, and each
tap is a fixed offset in that. So a group stages the run, and the tensor cores read it once for each tap.
"""

import math
from collections.abc import Container
from dataclasses import dataclass, replace

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.gpu import tiles
from clarinet.backend.cl.kernels.gpu.gemm import Gemm, Operand
from clarinet.backend.cl.kernels.gpu.tiles import Tile
from clarinet.backend.cl.kernels.index import Index, lanes, variable
from clarinet.graph import Node, Shape, dtypes

MAX_CHANNELS = 128  # With more, the products take the time, and not the staging.
GRADIENT_CHANNELS = 16  # The channels in a tile of the filter gradient: one tensor-core block for each tap.
# (m, n, rows, columns)
_FORWARD = [(256, 16, 32, 16), (128, 32, 32, 16), (128, 64, 32, 32), (256, 64, 64, 32)]


@dataclass(frozen=True)
class Geometry:
    """Outputs of shape `positions`, in padded images of shape `cells`."""

    positions: Shape
    cells: Shape
    size: Shape
    dilation: Shape

    def cell(self, pixel: object) -> str:
        """The first cell under an output pixel."""
        (height, breadth), (_, pitch) = self.positions, self.cells
        rows, images = f"(count_t)({pixel}) / {breadth}", f"(count_t)({pixel}) / {height * breadth}"
        return f"({pixel} + {rows} * {pitch - breadth} + {images} * {(self.cells[0] - height) * pitch})"

    def offset(self, tap: str) -> str:
        down, across = f"({tap}) / {self.size[1]}", f"({tap}) % {self.size[1]}"
        return f"{down} * {self.dilation[0] * self.cells[1]} + {across} * {self.dilation[1]}"

    def span(self, count: int) -> int:
        """The most cells that a tile of `count` pixels reads."""
        (height, breadth), (tall, pitch) = self.positions, self.cells
        starts = range(0, math.lcm(count, height * breadth), count)
        rows = max((start % breadth + count - 1) // breadth for start in starts)
        images = max((start % (height * breadth) + count - 1) // (height * breadth) for start in starts)
        return count + (rows + 1) * (pitch - breadth) + (images + 1) * (tall - height) * pitch


def best_tile(
    hardware: Hardware, geometry: Geometry, dtype: str, pixels: int, channels: int, filters: int, gradient: bool
) -> tuple[Tile, int] | None:
    """The tile and the splits of the sum, if they promise to beat a product over patches."""
    taps, packing = math.prod(geometry.size), 4 // dtypes.itemsize(dtype)
    choices: list[tuple[Tile, int]] = []  # Each tile, with the elements of A in a step.
    if channels > MAX_CHANNELS // (2 if gradient else 1):
        return None
    if not gradient:
        for m, n, rows, columns in _FORWARD:
            chunks = [words * packing for words in (8, 16) if channels % (words * packing) == 0]
            choices += [
                (Tile(m, n, taps * chunk, rows, columns, 1, True), geometry.span(m) * chunk) for chunk in chunks
            ]
    elif channels % GRADIENT_CHANNELS == 0 and taps <= 9:
        for n, k in [(16, 128 * packing), (32, 64 * packing), (64, 64 * packing)]:
            m = taps * GRADIENT_CHANNELS
            choices.append((Tile(m, n, k, m, 16, 128 // n, True), geometry.span(k) * GRADIENT_CHANNELS))
    problem = (1, taps * channels, filters, pixels) if gradient else (1, pixels, filters, taps * channels)
    best, least = None, tiles.cycles(hardware, dtype, *tiles.choose(hardware, dtype, *problem), *problem)
    for tile, staged in choices:
        stage_bytes = (1.5 * staged + tile.k * (tile.n + 8)) * dtypes.itemsize(dtype)
        if stage_bytes * min(ceil_div(problem[3], tile.k), 2) <= hardware.local_bytes:
            for splits in tiles.split_counts(problem[3]) if gradient else [1]:
                if (time := tiles.cycles(hardware, dtype, tile, splits, *problem, staged)) < least:
                    best, least = (tile, splits), time
    return best


class _Patches(Gemm):
    """Its first operand is the matrix of cells. Taps and channels are ordered (chunk of channels, tap, channel)."""

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.geometry: Geometry = node.params["geometry"]
        self.cells, self.channels = self.a.shape
        self.counts["cells"] = self.cells
        self.taps = math.prod(self.geometry.size)
        self.reuse = (self.reuse[0] * self.taps, self.reuse[1])  # Computing the cells here measured slower.

    def _source(self, width: int) -> Index:
        channel = variable("channel", self.channels // width) * width + lanes(width, width)
        return variable("cell", self.cells) * self.channels + channel

    def _locating(self, cell: str, channel: str, width: int) -> str:
        return f"const index_t cell = {cell}, channel = ({channel}) / {width}; const bool inside = cell < cells;"


class Conv(_Patches):
    name = "conv"

    def a_operand(self, kept: Container[Node]) -> Operand:
        width, chunk, geometry = 16 // self.staged_bytes, self.tile.k // self.taps, self.geometry
        index, first = self._source(width), geometry.cell("first_a")
        locating = self._locating(f"{first} + i", f"(count_t)k0 / {self.taps} + j", width)
        staged = self.staging(kept, "a", self.a, index, locating, geometry.span(self.tile.m), chunk, width, True)

        def place(x: str, k: str) -> tuple[str, str]:
            pixel = f"min((index_t)(first_a + {x}), rows - 1)"
            return (
                f"{geometry.cell(pixel)} - {first} + {geometry.offset(f'(count_t)({k}) / {chunk}')}",
                f"(count_t)({k}) % {chunk}",
            )

        return replace(staged, place=place)


class FilterGradient(_Patches):
    name = "conv_filter_gradient"

    def a_operand(self, kept: Container[Node]) -> Operand:
        width, chunk, geometry = 16 // self.staged_bytes, GRADIENT_CHANNELS, self.geometry
        locating = self._locating(f"{geometry.cell('k0')} + j", f"(count_t)part * {chunk} + i", width)
        staged = self.staging(
            kept, "a", self.a, self._source(width), locating, chunk, geometry.span(self.tile.k), width, False
        )

        def place(x: str, k: str) -> tuple[str, str]:
            pixel = f"min((index_t)(ready_k + {k}), depth - 1)"
            cell = (
                f"{geometry.cell(pixel)} - {geometry.cell('ready_k')} + {geometry.offset(f'(count_t)({x}) / {chunk}')}"
            )
            return f"(count_t)({x}) % {chunk}", cell

        return replace(staged, place=place)

    def result_index(self, column: Index) -> Index:
        """The result is in the kernel's own order."""
        block, channel = divmod(variable("m", self.m), GRADIENT_CHANNELS)
        chunk, tap = divmod(block, self.taps)
        row = (variable("split", self.splits) * self.taps + tap) * self.channels + chunk * GRADIENT_CHANNELS + channel
        return row * self.n + column
