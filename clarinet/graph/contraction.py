"""Matrix products and convolutions.

Images are (batch, *space, channels) and kernels are (*taps, channels / groups, filters), for any number of spatial
axes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clarinet.graph.node import Node, Shape, constant, definition_of, gradient_of
from clarinet.graph.reduction import reduce
from clarinet.graph.views import (
    Padding,
    broadcast,
    concatenate,
    narrow,
    pad,
    replaced,
    reshape,
    transpose,
    window,
)


@dataclass(frozen=True)
class Window:
    """How a kernel or a pool slides over each spatial axis."""

    size: Shape
    strides: Shape
    dilation: Shape
    padding: Padding

    def positions(self, space: Sequence[int]) -> Shape:
        """The output's spatial shape."""
        axes = zip(space, self.size, self.strides, self.dilation, self.padding, strict=True)
        return tuple((n + sum(widths) - (k - 1) * d - 1) // s + 1 for n, k, s, d, widths in axes)


def matmul(a: Node, b: Node) -> Node:
    """(*batch, m, k) times (*batch, k, n)."""
    assert a.shape[:-2] == b.shape[:-2] and a.shape[-1] == b.shape[-2] and a.dtype == b.dtype, (a, b)
    return Node("matmul", (a, b), (*a.shape[:-1], b.shape[-1]), a.dtype)


def swapped(x: Node) -> Node:
    """`x` with its last two axes exchanged."""
    return transpose(x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])


def patches(x: Node, sliding: Window, fill: float = 0) -> Node:
    """A view of what the window covers at each position: (batch, *positions, taps, channels)."""
    rank = len(sliding.size)
    x = pad(x, [(0, 0), *sliding.padding, (0, 0)], fill)
    for axis in reversed(range(rank)):
        x = window(x, 1 + axis, sliding.size[axis], sliding.strides[axis], sliding.dilation[axis])
    x = transpose(x, [0, *range(1, 2 * rank, 2), *range(2, 2 * rank + 1, 2), 2 * rank + 1])
    return reshape(x, (*x.shape[: 1 + rank], math.prod(sliding.size), x.shape[-1]))


def conv(x: Node, kernel: Node, sliding: Window) -> Node:
    """Cross-correlation. There are as many groups as the kernel's channels fit into the image's."""
    assert kernel.shape[:-2] == sliding.size and x.dtype == kernel.dtype, (x, kernel)
    shape = (x.shape[0], *sliding.positions(x.shape[1:-1]), kernel.shape[-1])
    return Node("conv", (x, kernel), shape, x.dtype, sliding=sliding)


def conv_filter_gradient(x: Node, upstream: Node, sliding: Window, groups: int) -> Node:
    shape = (*sliding.size, x.shape[-1] // groups, upstream.shape[-1])
    return Node("conv_filter_gradient", (x, upstream), shape, x.dtype, sliding=sliding, groups=groups)


def conv_input_gradient(upstream: Node, kernel: Node, sliding: Window, shape: Sequence[int]) -> Node:
    """The gradient of the image, of `shape`, that `conv` was given. This is also the transposed convolution."""
    *taps, depth, filters = kernel.shape
    groups, rank = shape[-1] // depth, len(taps)
    kernel = reshape(kernel, (*taps, depth, groups, filters // groups))
    kernel = transpose(kernel, [*range(rank), rank + 2, rank + 1, rank])
    return _interleave_phases(upstream, reshape(kernel, (*taps, filters // groups, shape[-1])), sliding, shape, 0)


def _interleave_phases(upstream: Node, kernel: Node, sliding: Window, shape: Sequence[int], axis: int) -> Node:
    """Undoes the stride of `axis` and those after it, with no product wasted on a zero.

    The cells of an image that are equal modulo the stride (a phase) all meet the same taps. So each phase is a
    stride-1 convolution of `upstream` with those taps in reverse.
    """
    if axis == len(sliding.size):
        return conv(upstream, kernel, replace(sliding, size=kernel.shape[:-2], strides=(1,) * axis))
    stride, dilation, before = sliding.strides[axis], sliding.dilation[axis], sliding.padding[axis][0]
    length = -(-shape[1 + axis] // stride)
    phase_shape = replaced(shape, 1 + axis, length)
    common = math.gcd(stride, dilation)
    phases = []
    for phase in range(stride):
        taps = [tap for tap in range(sliding.size[axis]) if (phase + before - tap * dilation) % stride == 0]
        if taps:
            lead = (taps[-1] * dilation - phase - before) // stride
            trail = length + (len(taps) - 1) * (dilation // common) - lead - upstream.shape[1 + axis]
            inner = replace(
                sliding,
                dilation=replaced(sliding.dilation, axis, dilation // common),
                padding=(*sliding.padding[:axis], (lead, trail), *sliding.padding[axis + 1 :]),
            )
            reversed_taps = narrow(kernel, axis, range(taps[-1], -1, -(stride // common)))
            cells = _interleave_phases(upstream, reversed_taps, inner, phase_shape, axis + 1)
        else:
            cells = constant(0, phase_shape, upstream.dtype)
        phases.append(reshape(cells, replaced(shape, 1 + axis, length, 1)))
    whole = reshape(concatenate(phases, 2 + axis), replaced(shape, 1 + axis, length * stride))
    return narrow(whole, 1 + axis, range(shape[1 + axis]))


def _grouped_patches(x: Node, sliding: Window, groups: int) -> Node:
    """(pixels, taps, groups, channels / groups)."""
    view = patches(x, sliding)
    return reshape(view, (math.prod(view.shape[:-2]), view.shape[-2], groups, x.shape[-1] // groups))


def _patch_matrices(view: Node) -> Node:
    pixels, taps, groups, depth = view.shape
    return reshape(transpose(view, (2, 0, 1, 3)), (groups, pixels, taps * depth))


def _by_group(x: Node, groups: int) -> Node:
    """(..., groups * n) as (groups, rows, n)."""
    return transpose(reshape(x, (math.prod(x.shape[:-1]), groups, x.shape[-1] // groups)), (1, 0, 2))


@definition_of("conv")
def _conv(x: Node, kernel: Node, sliding: Window) -> Node:
    *_, depth, filters = kernel.shape
    groups = x.shape[-1] // depth
    view = _grouped_patches(x, sliding, groups)
    if depth == 1 and groups > 1:  # Depthwise: nothing is summed across channels, so there is no matrix to multiply.
        full = (*view.shape[:3], filters // groups)
        result = reduce(broadcast(view, full) * broadcast(reshape(kernel, full[1:]), full), "add", [1])
    else:
        result = transpose(matmul(_patch_matrices(view), _by_group(kernel, groups)), (1, 0, 2))
    return reshape(result, (x.shape[0], *sliding.positions(x.shape[1:-1]), filters))


@definition_of("conv_filter_gradient")
def _conv_filter_gradient(x: Node, upstream: Node, sliding: Window, groups: int) -> Node:
    view = _grouped_patches(x, sliding, groups)
    (pixels, taps, _, depth), filters = view.shape, upstream.shape[-1]
    if depth == 1 and groups > 1:
        full = (pixels, taps, groups, filters // groups)
        result = reduce(broadcast(view, full) * broadcast(reshape(upstream, replaced(full, 1, 1)), full), "add", [0])
    else:
        result = transpose(matmul(swapped(_patch_matrices(view)), _by_group(upstream, groups)), (1, 0, 2))
    return reshape(result, (*sliding.size, depth, filters))


@gradient_of("matmul")
def _matmul_gradient(upstream: Node, result: Node, a: Node, b: Node) -> list[Node]:
    return [matmul(upstream, swapped(b)), matmul(swapped(a), upstream)]


@gradient_of("conv")
def _conv_gradient(upstream: Node, result: Node, x: Node, kernel: Node, sliding: Window) -> list[Node]:
    groups = x.shape[-1] // kernel.shape[-2]
    return [conv_input_gradient(upstream, kernel, sliding, x.shape), conv_filter_gradient(x, upstream, sliding, groups)]


@gradient_of("conv_filter_gradient")
def _second_gradient(upstream: Node, result: Node, x: Node, y: Node, sliding: Window, groups: int) -> list[Node]:
    return [conv_input_gradient(y, upstream, sliding, x.shape), conv(x, upstream, sliding)]
