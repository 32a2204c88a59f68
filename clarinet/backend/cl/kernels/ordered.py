"""Kernels in which an element depends on the order of others: scatter, running sums and sorting."""

import math

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body, ceil_div, power_of_two
from clarinet.backend.cl.kernels.index import Index
from clarinet.backend.cl.kernels.reducers import reducer
from clarinet.graph import Node


class Alone(Body):
    """A body that writes its result straight to memory, and hosts nothing."""

    anchor: Node

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node.size, node)
        self.values[node] = None
        self.reducer = reducer(node)

    def place(self, node: Node) -> Index | None:
        return None


class Scatter(Alone):
    """A group owns a block of the result, and applies the updates that fall in it in order: there are no atomics."""

    template = "scatter.cl"
    name = "scatter"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.columns = math.prod(node.shape[1:])
        self.width = min(hardware.width, power_of_two(self.columns))
        self.vectors = ceil_div(self.columns, self.width)
        self.across = min(hardware.threads, power_of_two(self.vectors))
        self.rows_per_tile = ceil_div(node.shape[0], 4 * hardware.cores)
        self.tiles = ceil_div(node.shape[0], self.rows_per_tile)
        self.local_bytes = 0 if hardware.cpu else 8 * hardware.threads
        self.reuse = (1, 4)


class Cumsum(Alone):
    """A thread runs down one vector of columns of an (outer, rows, columns) table."""

    template = "cumsum.cl"
    name = "cumsum"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.width = min(hardware.width, power_of_two(node.shape[2]))
        self.vectors = ceil_div(node.shape[2], self.width)
        self.per_tile = ceil_div(4096, node.shape[1]) if hardware.cpu else hardware.threads
        self.tiles = ceil_div(node.shape[0] * self.vectors, self.per_tile)


class Merge(Alone):
    """One pass of a merge sort. Each element finds its place by a binary search of the neighbouring sorted run."""

    template = "merge.cl"
    name = "merge"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.per_tile = 4096 if hardware.cpu else hardware.threads
        self.tiles = ceil_div(node.size, self.per_tile)
