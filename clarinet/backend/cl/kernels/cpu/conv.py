"""Direct 2-D convolution and its filter gradient on a CPU.

Both work on bands of an image's rows. A band's input is staged in private memory once, through its loader and with
its padding, so that the inner loops have constant offsets and no bounds to check.
"""

import itertools
import math
from collections.abc import Container

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.contraction import count_gathers
from clarinet.backend.cl.kernels.cpu import registers
from clarinet.backend.cl.kernels.cpu.planar import Planar
from clarinet.backend.cl.kernels.index import vectors
from clarinet.graph import Node

BAND_BYTES = 40 << 10  # A band of this size stays in the first-level cache.
TAPS_AT_ONCE = 3


class _Banded(Planar):
    """The geometry of a band. `depth` of the image's channels are staged."""

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node, 3 if hardware.registers == 32 else 2)
        self.patch_breadth = self.reach(1, self.out_breadth)
        self.depth = self.channels

    def reach(self, axis: int, outputs: int) -> int:
        """The input cells under a run of outputs."""
        sliding = self.sliding
        return (outputs - 1) * sliding.strides[axis] + (sliding.size[axis] - 1) * sliding.dilation[axis] + 1

    def cut_bands(self, extra_per_row: int = 0) -> None:
        """Chooses the output rows in a band. A band also stages `extra_per_row` elements for each."""

        def size(rows: int) -> int:
            return (self.reach(0, rows) * self.patch_breadth * self.depth + rows * extra_per_row) * self.itemsize

        # Neighbouring bands overlap, so a thin band stages more than it saves.
        least = min(self.out_height, 4)
        fitting = [
            rows
            for rows in range(1, self.out_height + 1)
            if size(rows) <= (BAND_BYTES if rows > least else registers.PRIVATE_BYTES)
        ]
        self.fits = bool(fitting)
        self.most_band_rows = registers.even_share(self.out_height, max(fitting, default=1))
        spread = ceil_div(min(registers.tile_count(self.hardware, self.flops), self.hardware.cores), self.images)
        self.band_rows = min(self.most_band_rows, ceil_div(self.out_height, spread))
        self.bands_per_image = ceil_div(self.out_height, self.band_rows)
        self.bands = self.images * self.bands_per_image

    def prepare(self, kept: Container[Node]) -> None:
        """With few channels, a row is staged in vectors that span pixels, if its loader allows."""
        before = self.sliding.padding[1][0]
        whole = self.depth == self.channels and before >= 0 and before + self.breadth <= self.patch_breadth
        along_row = self.row_index(vectors("vector", self.breadth * self.channels, self.width))
        self.whole_rows = whole and self.channels % self.width != 0 and not count_gathers(kept, self.image, along_row)


class Conv(_Banded):
    """A register tile is `rows` neighbouring pixels by `vectors` of filters. Each input it loads feeds several taps."""

    template = "cpu/conv.cl"
    name = "conv"
    reuse = (1.0, 1.0)

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        several = min(self.sliding.size[1], TAPS_AT_ONCE if hardware.registers == 32 else 1)
        most = {
            taps: min(registers.most_rows(hardware, self.vectors, (taps - 1) * self.vectors), 16)
            for taps in (1, several)
        }
        # A tile that spans the image knows which of its inputs are padding, and leaves them out.
        self.taps_at_once = 1 if most[several] < self.out_breadth <= most[1] else several
        self.rows = registers.even_share(self.out_breadth, most[self.taps_at_once])
        self.cut_bands()
        self.bands_per_tile = ceil_div(self.bands, registers.tile_count(hardware, self.flops))
        self.tiles = self.parts = ceil_div(self.bands, self.bands_per_tile)
        self.fits &= self.rows * self.vectors >= 6 and self.columns <= 2048

    def inputs_used(self, taps: range) -> dict[int, list[tuple[int, int]]]:
        """For each input column under a register tile, the (pixel, tap) pairs that it feeds."""
        uses: dict[int, list[tuple[int, int]]] = {}
        for pixel, tap in itertools.product(range(self.rows), taps):
            column = pixel * self.sliding.strides[1] + tap * self.sliding.dilation[1]
            if self.rows < self.out_breadth or 0 <= column - self.sliding.padding[1][0] < self.breadth:
                uses.setdefault(column, []).append((pixel, tap))
        return dict(sorted(uses.items()))


class FilterGradient(_Banded):
    """A tile sums a block of channels and filters over a run of bands. The result is (runs, taps, channels, filters).

    A register tile is `taps_at_once` taps of `channels_at_once` channels, by `vectors` of filters.
    """

    template = "cpu/filter_gradient.cl"
    name = "conv_filter_gradient"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.panels_per_tile = max(p for p in _divisors(self.panels) if p * self.vectors <= 4)
        self.span = self.panels_per_tile * self.vectors * self.width
        room = registers.PRIVATE_BYTES // (self.taps * self.span * self.itemsize)
        self.depth = max((d for d in _divisors(self.channels) if d <= min(room, 96)), default=1)
        most = registers.most_rows(hardware, self.vectors)
        shapes = [(t, c) for t in (self.sliding.size[1], self.taps, 1) for c in _divisors(self.depth) if t * c <= most]
        self.taps_at_once, self.channels_at_once = max(
            shapes, key=lambda shape: min(math.prod(shape), 24 // self.vectors)
        )
        self.rows = self.taps_at_once * self.channels_at_once
        self.cut_bands(self.out_breadth * self.span)
        self.blocks = self.channels // self.depth * (self.panels // self.panels_per_tile)
        runs = ceil_div(registers.tile_count(hardware, self.flops), self.blocks)
        self.bands_per_tile = ceil_div(self.bands, min(runs, 4 * hardware.cores))
        self.runs = ceil_div(self.bands, self.bands_per_tile)
        self.tiles = self.runs * self.blocks
        self.fits &= room > 0 and self.rows * self.vectors >= 6 and self.depth >= min(self.channels, 8)
        self.reuse = (self.panels // self.panels_per_tile, self.channels // self.depth)

    def can_reduce(self, node: Node) -> bool:
        return False


def _divisors(number: int) -> list[int]:
    return [d for d in range(1, number + 1) if number % d == 0]
