"""Matrix products on a CPU."""

import math
from collections.abc import Container

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.contraction import Product, plain
from clarinet.backend.cl.kernels.cpu import registers
from clarinet.graph import Node

CHUNK = 256  # Steps of k whose operands are staged at once.


class Gemm(Product):
    """A tile is a panel of `vectors` vectors of columns, for a range of rows.

    B is packed into private memory a chunk at a time. A is read in place if it is a plain matrix, and is otherwise
    staged a block of rows at a time, so that its loader runs on whole vectors.
    """

    template = "cpu/gemm.cl"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.width = registers.vector_width(hardware, self.dtype)
        self.vector_type = scalars.held(self.dtype, self.width)
        self.vectors = _vectors(hardware, ceil_div(self.n, self.width))
        self.panels = ceil_div(self.n, self.vectors * self.width)
        most = min(registers.most_rows(hardware, self.vectors), 12)
        self.rows = most if self.m > 4 * most else registers.even_share(self.m, most)
        self.step = math.lcm(self.rows, self.width)  # Blocks of rows start on a vector's edge.
        wanted = ceil_div(registers.tile_count(hardware, self.flops), self.splits * self.batch * self.panels)
        self.rows_per_tile = ceil_div(self.m, self.step * min(wanted, ceil_div(self.m, 64))) * self.step
        self.parts = ceil_div(self.m, self.rows_per_tile)
        self.tiles = self.splits * self.batch * self.parts * self.panels
        self.run = ceil_div(self.k, self.splits * self.width) * self.width
        self.reuse = (self.panels, max(self.parts, self.m // 192))

    @staticmethod
    def splits_for(hardware: Hardware, dtype: str, batch: int, m: int, n: int, k: int) -> int:
        """Long sums are cut up when the result alone has too few tiles, as a filter's gradient has."""
        tiles = batch * ceil_div(m, 96) * ceil_div(n, 4 * hardware.width)
        return max(min(registers.tile_count(hardware, 2 * batch * m * n * k) // tiles, k // 2048), 1)

    def prepare(self, kept: Container[Node]) -> None:
        across, along = self.gathers(kept, self.a, self.a_index, self.width)
        direct = plain(kept, self.a) and self.a.dtype == self.dtype
        self.a_layout = "in place" if direct else "along" if along <= across else "across"
        across, along = self.gathers(kept, self.b, self.b_index, self.width)
        self.b_layout = "along" if along < across else "in place" if self.m <= self.rows else "across"
        self.chunk = CHUNK * 4 // max(self.itemsize, 4) * (2 if direct else 1)
        self.block = ceil_div(192 if direct else 96, self.step) * self.step
        self.resumes = self.run > self.chunk


def _vectors(hardware: Hardware, total: int) -> int:
    """Wide panels load the least for each product, but their last one may be partly empty."""
    cost = {1: 1.3, 2: 1.04, 3: 1.02, 4: 1.0} if hardware.registers == 32 else {1: 1.3, 2: 1.0}
    return min(cost, key=lambda vectors: ceil_div(total, vectors) * vectors * cost[vectors])
