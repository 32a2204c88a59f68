"""Matrix products on a CPU."""

import math
from collections.abc import Container

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.contraction import Product, plain
from clarinet.backend.cl.kernels.cpu import registers
from clarinet.graph import Node

PACKED_BYTES = 128 << 10


class Gemm(Product):
    """A tile is a range of rows, by a few panels of `vectors` vectors of columns.

    B is packed into private memory a chunk of k at a time. A is read in place if it is a plain matrix, and is otherwise
    staged, so that its loader runs on whole vectors.
    """

    template = "cpu/gemm.cl"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.width = registers.vector_width(hardware, self.dtype)
        self.vector_type = scalars.held(self.dtype, self.width)
        self.vectors = _vectors(hardware, ceil_div(self.n, self.width))
        most = min(registers.most_rows(hardware, self.vectors), 12)
        self.rows = most if self.m > 4 * most else registers.even_share(self.m, most)
        self.step = math.lcm(self.rows, self.width)  # Blocks of rows start on a vector's edge.
        panels = ceil_div(self.n, self.vectors * self.width)
        wanted = ceil_div(registers.tile_count(hardware, self.flops), self.splits * self.batch)
        # More panels to a tile mean fewer passes over A, as long as the rows alone give tiles enough.
        panel_bytes = self.vectors * self.width * self.itemsize
        room = 2 * PACKED_BYTES // (panel_bytes * self.k) if self.k <= 512 else 4 if self.splits > 1 else 1
        room = min(room, panels * max(self.m // 256, 1) // wanted) if self.m > self.rows else 1
        self.panels = max(count for count in range(1, max(room, 1) + 1) if panels % count == 0)
        self.column_blocks = panels // self.panels
        shares = min(ceil_div(wanted, self.column_blocks), ceil_div(self.m, 64))
        self.rows_per_tile = ceil_div(self.m, self.step * shares) * self.step
        self.parts = ceil_div(self.m, self.rows_per_tile)
        self.tiles = self.splits * self.batch * self.parts * self.column_blocks
        self.run = ceil_div(self.k, self.splits * self.width) * self.width
        fitting = 2 * PACKED_BYTES // (panel_bytes * self.panels)
        self.resumes = self.run > min(fitting, 1024)
        self.chunk = min(fitting // 2, 512) // self.width * self.width if self.resumes else self.run
        self.block = ceil_div(256 // self.panels if self.resumes else 96, self.step) * self.step
        self.reuse = (self.column_blocks, ceil_div(self.m, self.block) if self.resumes else self.parts)

    @staticmethod
    def splits_for(hardware: Hardware, batch: int, m: int, n: int, k: int) -> int:
        """Long sums are cut up when the result alone has too few tiles, as a filter's gradient has."""
        tiles = batch * ceil_div(m, 256) * ceil_div(n, 16 * hardware.width)
        return max(min(registers.tile_count(hardware, 2 * batch * m * n * k) // tiles, k // 1024), 1)

    def prepare(self, kept: Container[Node]) -> None:
        across, along = self.gathers(kept, self.a, self.a_index, self.width)
        direct = plain(kept, self.a) and self.a.dtype == self.dtype
        self.a_layout = "in place" if direct else "along" if along <= across else "across"
        if self.a_layout == "across":  # A whole block of it is staged.
            self.chunk = min(self.chunk, max(PACKED_BYTES // (self.block * self.itemsize * self.width), 1) * self.width)
            self.resumes = self.run > self.chunk
        across, along = self.gathers(kept, self.b, self.b_index, self.width)
        self.b_layout = "along" if along < across else "in place" if self.m <= self.rows else "across"


def _vectors(hardware: Hardware, total: int) -> int:
    """Wide panels load the least for each product, but their last one may be partly empty."""
    cost = {1: 1.3, 2: 1.04, 3: 1.02, 4: 1.0} if hardware.registers == 32 else {1: 1.3, 2: 1.0}
    return min(cost, key=lambda vectors: ceil_div(total, vectors) * vectors * cost[vectors])
