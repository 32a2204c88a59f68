"""Several tensors into one, and one into several."""

import itertools
from collections.abc import Sequence

from clarinet import graph
from clarinet.core import Tensor, TensorLike, operation, promoted
from clarinet.graph.views import replaced
from clarinet.ops.arguments import Sizes, axis_of, integers
from clarinet.ops.numpy.shapes import expand_dims, ndim, ravel, squeeze, with_axis


@operation
def concatenate(xs: Sequence[TensorLike], axis: int | None = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    if len(xs) == 0:
        raise ValueError("There must be at least one tensor to join.")
    parts = [(ravel(x) if axis is None else x).node for x in promoted(*xs)]
    axis = axis_of(axis or 0, parts[0].ndim)
    if len({(part.ndim, replaced(part.shape, axis)) for part in parts}) > 1:
        shapes = " and ".join(str(part.shape) for part in parts)
        raise ValueError(f"Shapes {shapes} cannot be joined along axis {axis}: their other axes differ.")
    return Tensor(graph.concatenate(parts, axis))


@operation
def stack(x: Sequence[TensorLike], axis: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""
    parts = promoted(*x)
    if len(shapes := {part.shape for part in parts}) > 1:
        raise ValueError(f"Only tensors of one shape can be stacked, but got {' and '.join(map(str, sorted(shapes)))}.")
    return concatenate([expand_dims(part, axis) for part in parts], axis)


@operation
def append(x1: TensorLike, x2: TensorLike, axis: int | None = None) -> Tensor:
    """x2 after x1, along `axis` or flattened."""
    return concatenate([x1, x2], axis)


def _lifted(xs: Sequence[TensorLike], new_axes: dict[int, Sizes]) -> list[TensorLike]:
    """Each tensor with the new axes that are listed for its number of dimensions."""
    return [expand_dims(x, new_axes.get(ndim(x), ())) for x in xs]


@operation
def hstack(xs: Sequence[TensorLike]) -> Tensor:
    """Joins along the second axis, or along the only one."""
    return concatenate(_lifted(xs, {0: 0}), int(any(ndim(x) > 1 for x in xs)))


@operation
def vstack(xs: Sequence[TensorLike]) -> Tensor:
    """Joins along the first axis. A vector is a row."""
    return concatenate(_lifted(xs, {0: (0, 1), 1: 0}))


@operation
def column_stack(xs: Sequence[TensorLike]) -> Tensor:
    """Joins along the second axis. A vector is a column."""
    return concatenate(_lifted(xs, {0: (0, 1), 1: 1}), 1)


@operation
def dstack(xs: Sequence[TensorLike]) -> Tensor:
    """Joins along the third axis. A vector is a row of a matrix."""
    return concatenate(_lifted(xs, {0: (0, 1, 2), 1: (0, 2), 2: 2}), 2)


@operation
def array_split(x: TensorLike, indices_or_sections: Sizes, axis: int = 0) -> list[Tensor]:
    """Cuts an axis at the given indices, or into that many sections, of which the first may be one longer."""
    x, axis = with_axis(x, axis)
    whole, cuts = range(x.shape[axis]), integers(indices_or_sections)
    if ndim(indices_or_sections) == 0:
        if cuts[0] < 1:
            raise ValueError(f"The number of sections must be positive, but got {cuts[0]}.")
        length, longer = divmod(len(whole), cuts[0])
        cuts = tuple(section * length + min(section, longer) for section in range(1, cuts[0]))
    bounds = itertools.pairwise([0, *cuts, len(whole)])
    return [Tensor(graph.narrow(x.node, axis, whole[start:stop])) for start, stop in bounds]


@operation
def split(x: TensorLike, indices_or_sections: Sizes, axis: int = 0) -> list[Tensor]:
    """Cuts an axis at the given indices, or into that many equal sections."""
    x, axis = with_axis(x, axis)
    parts = array_split(x, indices_or_sections, axis)
    if ndim(indices_or_sections) == 0 and x.shape[axis] % len(parts):
        raise ValueError(f"Axis {axis} of shape {x.shape} cannot be split into {len(parts)} equal sections.")
    return parts


@operation
def vsplit(x: TensorLike, indices_or_sections: Sizes) -> list[Tensor]:
    """`split` along the first axis."""
    return split(x, indices_or_sections)


@operation
def hsplit(x: TensorLike, indices_or_sections: Sizes) -> list[Tensor]:
    """`split` along the second axis, or along the only one."""
    return split(x, indices_or_sections, int(ndim(x) > 1))


@operation
def dsplit(x: TensorLike, indices_or_sections: Sizes) -> list[Tensor]:
    """`split` along the third axis."""
    return split(x, indices_or_sections, 2)


@operation
def unstack(x: TensorLike, num: int | None = None, axis: int = 0) -> list[Tensor]:
    """The slices along `axis`, without that axis. If `num` is given, there must be that many."""
    x, axis = with_axis(x, axis)
    if num not in (None, x.shape[axis]):
        raise ValueError(f"Axis {axis} of shape {x.shape} cannot be unstacked into {num} tensors.")
    return [squeeze(Tensor(graph.narrow(x.node, axis, range(i, i + 1))), axis) for i in range(x.shape[axis])]
