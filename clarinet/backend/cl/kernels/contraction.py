"""What all contractions share: operands that are read through loaders, and an epilogue on each result."""

import math
from collections.abc import Callable, Container

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import access, scalars
from clarinet.backend.cl.kernels.body import Body
from clarinet.backend.cl.kernels.emitter import Emitter
from clarinet.backend.cl.kernels.index import Index, variable, vectors
from clarinet.graph import Node


class Contraction(Body):
    """Sums of products, whose results form a table of `columns`."""

    anchor: Node

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node.size, node)
        self.columns: int = node.shape[-1]
        self.dtype = "float32" if node.dtype in scalars.HALVES else node.dtype  # What the sums are taken in.
        self.itemsize = scalars.held_bytes(self.dtype)

    def can_reduce(self, node: Node) -> bool:
        return node.op != "reduce_rows" and node.inputs[0].shape == (1, self.size // self.columns, self.columns)

    def epilogue_streams(self, emitter: Emitter) -> list[Node]:
        """The buffers that the epilogue reads or writes in step with the results."""
        roots = [*self.members, *(total.takes[0] for total in self.sums)]
        read = [x for x in emitter.streams(roots, self.element, self.element, self.members) if x is not self.anchor]
        return read + [x for x in (self.anchor, *self.members) if x in self.stored]


class Product(Contraction):
    """(batch, m, k) times (batch, k, n), with k cut into `splits` runs: the result is (splits, batch, m, n)."""

    name = "gemm"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.a, self.b = node.inputs
        self.splits, self.batch, self.m, self.n = node.shape
        self.k = self.b.shape[-2]
        self.flops = 2 * math.prod(node.shape[1:]) * self.k

    def can_reduce(self, node: Node) -> bool:
        return self.splits == self.batch == 1 and super().can_reduce(node)

    def a_index(self, m: Index, k: Index) -> Index:
        return (variable("matrix", self.batch) * self.m + m) * self.k + k

    def b_index(self, n: Index, k: Index) -> Index:
        return (variable("matrix", self.batch) * self.k + k) * self.n + n

    def result_index(self, column: Index) -> Index:
        matrix = variable("split", self.splits) * self.batch + variable("matrix", self.batch)
        return (matrix * self.m + variable("m", self.m)) * self.n + column

    def gathers(
        self, kept: Container[Node], operand: Node, at: Callable[[Index, Index], Index], width: int
    ) -> tuple[int, int]:
        """How many gathers it takes to read a vector of `operand` across k, and along k."""
        extent = operand.size // (self.batch * self.k)
        across = at(vectors("x", extent, width), variable("k", self.k))
        along = at(variable("x", extent), vectors("k", self.k, width))
        return count_gathers(kept, operand, across), count_gathers(kept, operand, along)


def count_gathers(kept: Container[Node], node: Node, index: Index) -> int:
    emitter = Emitter(kept)
    emitter.block().value(node, index)
    return emitter.gathers


def plain(kept: Container[Node], node: Node) -> bool:
    """Whether `node` is a strided matrix in memory."""
    while node not in kept and node.op in access.STRIDED_VIEWS - {"window"}:
        node = node.inputs[0]
    return node in kept
