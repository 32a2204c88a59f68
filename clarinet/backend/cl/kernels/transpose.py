"""Transposes that move the last axis, in squares of vectors, so that reads and writes are both contiguous."""

import math

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import access
from clarinet.backend.cl.kernels.body import Body, ceil_div
from clarinet.backend.cl.kernels.index import Index, variable
from clarinet.graph import Node


class Transpose(Body):
    """The result is (outer, rows, middle, columns), where the rows are the operand's last axis.

    A tile is `side` by `side` squares: one for each thread of a GPU.
    """

    template = "transpose.cl"
    name = "transpose"
    anchor: Node

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node.size, node)
        axis, shape = node.params["axes"].index(node.ndim - 1), node.shape
        self.outer: int = math.prod(shape[:axis])
        self.rows: int = shape[axis]
        self.middle, self.columns = math.prod(shape[axis + 1 : -1]), shape[-1]
        self.pays = axis < node.ndim - 1 and min(self.rows, self.columns) >= 8 and node.size >= 1 << 14
        self.width = hardware.width
        self.side = 16 if hardware.threads >= 256 else 8
        self.down, self.across = (ceil_div(size, self.side * self.width) for size in (self.rows, self.columns))
        self.tiles = self.outer * self.middle * self.down * self.across

    def index(self, row: Index, column: Index) -> Index:
        line = (variable("outer", self.outer) * self.rows + row) * self.middle + variable("middle", self.middle)
        return line * self.columns + column

    def source_index(self, row: Index) -> Index:
        return access.source_index(self.anchor, self.index(row, variable("column", self.columns)))
