"""The geometry that the CPU's 2-D convolution kernels share."""

import math

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.contraction import Contraction
from clarinet.backend.cl.kernels.cpu import registers
from clarinet.backend.cl.kernels.index import Index, variable
from clarinet.graph import Node, Window


class Planar(Contraction):
    """A pass of a convolution over `image`. Its `columns` are the filters, in `panels` of `vectors` vectors."""

    images: int
    height: int
    breadth: int
    channels: int
    out_height: int
    out_breadth: int

    def __init__(self, hardware: Hardware, node: Node, most_vectors: int) -> None:
        super().__init__(hardware, node)
        self.image = node.inputs[0]
        self.sliding: Window = node.params["sliding"]
        self.images, self.height, self.breadth, self.channels = self.image.shape
        self.out_height, self.out_breadth = self.sliding.positions(self.image.shape[1:3])
        self.taps = math.prod(self.sliding.size)
        self.flops = 2 * self.images * self.out_height * self.out_breadth * self.taps * self.channels * self.columns
        self.width = registers.vector_width(hardware, self.dtype)
        self.vector_type = scalars.held(self.dtype, self.width)
        count = ceil_div(self.columns, self.width)
        self.vectors = count if count <= most_vectors else 2
        self.panels = ceil_div(count, self.vectors)

    def row_index(self, offset: Index) -> Index:
        """The index of `offset` in row `y` of input `image`."""
        row = variable("image", self.images) * self.height + variable("y", self.height)
        return row * (self.breadth * self.channels) + offset

    def image_index(self, channel: Index) -> Index:
        return self.row_index(variable("x", self.breadth) * self.channels + channel)

    def output_index(self, column: Index) -> Index:
        row = variable("image", self.images) * self.out_height + variable("y", self.out_height)
        return (row * self.out_breadth + variable("x", self.out_breadth)) * self.columns + column
