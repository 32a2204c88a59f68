"""Chooses how each convolution is computed: directly, by Winograd's method, or as a product over its patches."""

import math

from clarinet import graph
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.cpu import conv as direct
from clarinet.backend.cl.kernels.cpu import winograd
from clarinet.backend.cl.kernels.gpu import patches, tiles
from clarinet.backend.cl.kernels.scalars import HALVES
from clarinet.backend.cl.plan.pieces import copy, share_dtype, summed
from clarinet.graph import Node, Shape, Window
from clarinet.graph.contraction import swapped
from clarinet.graph.program import expand
from clarinet.graph.views import pad_axis


def lower_conv(node: Node, hardware: Hardware) -> Node:
    x, kernel = node.inputs
    groups = x.shape[-1] // kernel.shape[-2]
    if planar := _planar(node, hardware, groups):
        (image, _), sliding = planar
        probe = Node("conv", [image], node.shape, node.dtype, sliding=sliding)
        if (squares := winograd.Conv(hardware, probe)).pays():
            panels = graph.transpose(_in_panels(kernel, squares), (0, 2, 1, 3))
            points = graph.matmul(copy(winograd.kernel_transform()), graph.reshape(panels, (9, panels.size // 9)))
            return Node("winograd_conv", [image, points], node.shape, node.dtype, sliding=sliding)
        if (banded := direct.Conv(hardware, probe)).fits:
            panels = graph.transpose(_in_panels(kernel, banded), (2, 0, 1, 3))
            laid_out = (
                kernel.op == "input"
                and panels.size == kernel.size
                and (banded.panels, banded.dtype) == (1, kernel.dtype)
            )
            return Node(
                "direct_conv", [image, kernel if laid_out else copy(panels)], node.shape, node.dtype, sliding=sliding
            )
    if groups == 1 and (staged := _in_patches(node, hardware)):
        return staged
    if groups == 1 and (wider := _whole_vectors(x, hardware)):
        kernel = copy(pad_axis(kernel, kernel.ndim - 2, 0, wider.shape[-1] - x.shape[-1]))
        return graph.conv(wider, kernel, node.params["sliding"])
    return expand(node)


def lower_filter_gradient(node: Node, hardware: Hardware) -> Node:
    if planar := _planar(node, hardware, node.params["groups"]):
        operands, sliding = planar

        def shares(op: str, count: int, shape: Shape, dtype: str) -> Node:
            return Node(op, operands, (count, *shape), dtype, sliding=sliding)

        probe = shares("conv_filter_gradient", 1, node.shape, node.dtype)
        if (squares := winograd.FilterGradient(hardware, probe)).pays():
            points = shares("winograd_filter_gradient", squares.runs, (36, *node.shape[-2:]), squares.dtype)
            total = graph.reshape(graph.reduce(points, "add", [0]), (36, node.size // 9))
            taps = graph.matmul(swapped(copy(winograd.kernel_transform())), total)
            return graph.reshape(graph.cast(taps, node.dtype), node.shape)
        if (banded := direct.FilterGradient(hardware, probe)).fits:
            return summed(
                node, shares("direct_filter_gradient", banded.runs, node.shape, share_dtype(node, banded.runs))
            )
    if node.params["groups"] == 1 and (staged := _in_patches(node, hardware)):
        return staged
    if node.params["groups"] == 1 and (wider := _whole_vectors(node.inputs[0], hardware)):
        padded = graph.conv_filter_gradient(wider, node.inputs[1], **node.params)
        return graph.narrow(padded, node.ndim - 2, range(node.shape[-2]))
    return expand(node)


def _in_patches(node: Node, hardware: Hardware) -> Node | None:
    """A convolution or a filter gradient on tensor cores with its input staged for all taps, where that is quicker."""
    sliding: Window = node.params["sliding"]
    (x, other), rank, taps = node.inputs, len(sliding.size), math.prod(sliding.size)
    if not tiles.on_tensor_cores(hardware, node.dtype) or rank > 2 or taps == 1 or max(sliding.strides) > 1:
        return None
    padded, positions = graph.pad(x, [(0, 0), *sliding.padding, (0, 0)]), sliding.positions(x.shape[1:-1])
    shapes = positions, padded.shape[1:-1], sliding.size, sliding.dilation
    geometry = patches.Geometry(*((1,) * (2 - rank) + shape for shape in shapes))
    pixels, channels, filters = x.shape[0] * math.prod(positions), x.shape[-1], node.shape[-1]
    gradient = node.op == "conv_filter_gradient"
    if not (choice := patches.best_tile(hardware, geometry, node.dtype, pixels, channels, filters, gradient)):
        return None
    (tile, splits), cells = choice, graph.reshape(padded, (padded.size // channels, channels))
    if gradient:
        op, b, shape = "patch_filter_gradient", graph.reshape(other, (pixels, filters)), (taps * channels, filters)
    else:
        b = graph.transpose(
            graph.reshape(other, (taps, channels * taps // tile.k, tile.k // taps, filters)), (1, 0, 2, 3)
        )
        op, b, shape = "patch_conv", graph.reshape(b, (taps * channels, filters)), (pixels, filters)
    return summed(
        node, Node(op, [cells, b], (splits, 1, *shape), share_dtype(node, splits), tile=tile, geometry=geometry)
    )


def _planar(node: Node, hardware: Hardware, groups: int) -> tuple[list[Node], Window] | None:
    """A convolution's operands and window in two dimensions, if the CPU has kernels for its kind."""
    sliding: Window = node.params["sliding"]
    if not hardware.cpu or groups > 1 or len(sliding.size) > 2 or math.prod(sliding.size) == 1:
        return None
    if len(sliding.size) == 2:
        return list(node.inputs), sliding
    flat = Window((1, *sliding.size), (1, *sliding.strides), (1, *sliding.dilation), ((0, 0), *sliding.padding))
    return [graph.reshape(x, (x.shape[0], 1, *x.shape[1:])) for x in node.inputs], flat


def _in_panels(kernel: Node, body: direct.Conv | winograd.Conv) -> Node:
    """A kernel as (taps, channels, panels, a panel's filters)."""
    span = body.vectors * body.width
    padded = pad_axis(graph.cast(kernel, body.dtype), kernel.ndim - 1, 0, -kernel.shape[-1] % span)
    return graph.reshape(padded, (math.prod(kernel.shape[:-2]), kernel.shape[-2], body.panels, span))


def _whole_vectors(image: Node, hardware: Hardware) -> Node | None:
    """On a GPU, a copy of an image with its channels padded to whole vectors, such as RGB to four."""
    missing = -image.shape[-1] % (8 if hardware.tensor_cores and image.dtype in HALVES else 4)
    if hardware.cpu or not missing or image.shape[-1] == 1:
        return None
    return copy(pad_axis(image, image.ndim - 1, 0, missing))
