"""Rearranging axes by a pattern, or into windows."""

import math
import re

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.arguments import per_axis
from clarinet.ops.numpy.shapes import with_axis


def _groups(side: str) -> list[list[str]]:
    """The names that make up each axis: "b (h w)" is [["b"], ["h", "w"]]."""
    return [(group or name).split() for group, name in re.findall(r"\(([^()]*)\)|([^\s()]+)", side)]


@operation
def rearrange(tensor: TensorLike, pattern: str, **axes_lengths: int) -> Tensor:
    """Splits, reorders and merges axes, as in `rearrange(x, "b (h w) c -> b c h w", h=4)`."""
    x = convert(tensor)
    left, _, right = map(_groups, pattern.partition("->"))
    old, new = ([name for group in side for name in group] for side in (left, right))
    problem = f"The pattern {pattern!r} with lengths {axes_lengths} does not fit shape {x.shape}."
    if len(left) != x.ndim or sorted(set(old)) != sorted(new) or len(old) != len(new) or set(axes_lengths) - set(old):
        raise ValueError(problem)
    sizes = dict(axes_lengths)
    for group, size in zip(left, x.shape, strict=True):
        unknown = [name for name in group if name not in sizes]
        sizes |= dict.fromkeys(unknown, size // (math.prod(sizes.get(name, 1) for name in group) or 1))
        if len(unknown) > 1 or math.prod(sizes[name] for name in group) != size:
            raise ValueError(problem)
    moved = numpy.transpose(numpy.reshape(x, [sizes[name] for name in old]), [old.index(name) for name in new])
    return numpy.reshape(moved, [math.prod(sizes[name] for name in group) for group in right])


@operation
def extract_sequences(x: TensorLike, sequence_length: int, sequence_stride: int) -> Tensor:
    """The windows that slide along the last axis, in shape (..., windows, sequence_length)."""
    x, axis = with_axis(x, -1)
    (length,), (stride,) = (
        per_axis("sequence_length", sequence_length, 1),
        per_axis("sequence_stride", sequence_stride, 1),
    )
    return Tensor(graph.window(x.node, axis, length, stride))
