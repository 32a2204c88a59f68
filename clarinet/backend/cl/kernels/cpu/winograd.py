"""3 by 3 convolution on a CPU by Winograd's F(4, 3), which takes a quarter of the products.

A square of 4 by 4 outputs is A' (U * V) A, with U = G g G' from the kernel and V = B' d B from 6 by 6 inputs. Summed
over channels, that is 36 matrix products. The points are 0, ±√½, ±√2 and infinity, which lose fewer digits than
whole numbers do.
"""

import math

from clarinet import graph
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.cpu import registers
from clarinet.backend.cl.kernels.cpu.planar import Planar
from clarinet.graph import Node

_SMALL, _LARGE = math.sqrt(0.5), math.sqrt(2)
_SCALES = {0: 1, _SMALL: -1.5, -_SMALL: -1.5, _LARGE: 6, -_LARGE: 6}
_G = [[point**power / scale for power in range(3)] for point, scale in _SCALES.items()] + [[0, 0, 1]]


def kernel_transform() -> Node:
    """G g G' as one (36, 9) matrix on a kernel's taps."""
    g = graph.concatenate([graph.constant(cell, (1,), "float32") for row in _G for cell in row], 0)
    down, across = (graph.broadcast(graph.reshape(g, shape), (6, 6, 3, 3)) for shape in [(6, 1, 3, 1), (1, 6, 1, 3)])
    return graph.reshape(down * across, (36, 9))


class _Squares(Planar):
    """The geometry of the squares, which are numbered through the whole batch and taken `block` at a time."""

    block: int

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node, 2)
        self.down, self.across = ceil_div(self.out_height, 4), ceil_div(self.out_breadth, 4)
        self.squares = self.images * self.down * self.across
        self.rows = min(registers.most_rows(hardware, self.vectors), 12)

    def pays(self) -> bool:
        """Whether it is clearly quicker than the direct way, counting vector instructions."""
        sliding, inputs, outputs = self.sliding, ceil_div(self.channels, self.width), self.panels * self.vectors
        if (sliding.size, sliding.strides, sliding.dilation, self.dtype) != ((3, 3), (1, 1), (1, 1), "float32"):
            return False
        products = 36 * self.channels * outputs
        work = (self.squares + 40) * products + self.squares * 330 * (inputs + outputs)  # 40 stands for making U.
        return 12 <= self.channels <= 256 and self.columns <= 512 and 1.3 * work < self.flops / (2 * self.width)


class Conv(_Squares):
    """A register tile is the squares of a block, by `vectors` of filters. It takes U as (36, panels, channels, ...)."""

    template = "cpu/winograd_conv.cl"
    name = "winograd_conv"
    reuse = (2.25, 1)

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.block = self.rows = self.rows if self.channels <= 128 else 6
        blocks = ceil_div(self.squares, self.block)
        self.squares_per_tile = ceil_div(blocks, registers.tile_count(hardware, self.flops)) * self.block
        self.tiles = self.parts = ceil_div(self.squares, self.squares_per_tile)


class FilterGradient(_Squares):
    """Sums V times A dy A' over a run of squares, for a block of channels and a panel of filters.

    The result is (runs, 36, channels, filters), which the transpose of `kernel_transform` turns into taps.
    """

    template = "cpu/winograd_filter_gradient.cl"
    name = "winograd_filter_gradient"
    block = 24

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.depth = min(ceil_div(self.channels, self.width) * self.width, 32)
        self.rows = math.gcd(self.depth, 1 << registers.most_rows(hardware, self.vectors).bit_length() - 1)
        self.channel_blocks = ceil_div(self.channels, self.depth)
        blocks = self.channel_blocks * self.panels
        runs = min(ceil_div(registers.tile_count(hardware, self.flops), 2 * blocks), 4 * hardware.cores)
        self.squares_per_tile = ceil_div(self.squares, runs)
        self.runs = ceil_div(self.squares, self.squares_per_tile)
        self.tiles = self.runs * blocks
        self.reuse = (2.25 * self.panels, self.channel_blocks)

    def can_reduce(self, node: Node) -> bool:
        return False
