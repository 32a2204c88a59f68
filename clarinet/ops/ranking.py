"""The largest elements."""

from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.ops import numpy
from clarinet.ops.numpy.indexing import pick


@operation
def top_k(x: TensorLike, k: int, sorted: bool = True, is_stable: bool = True) -> tuple[Tensor, Tensor]:
    """The `k` largest elements of the last axis and their indices: always descending and stable, with NaN first."""
    x = convert(x)
    if not x.ndim or not 0 <= k <= x.shape[-1]:
        raise ValueError(f"The last axis of shape {x.shape} has no top {k}.")
    indices = x.shape[-1] - 1 - numpy.argsort(x[..., ::-1])[..., ::-1][..., :k]
    return pick(x, indices, x.ndim - 1), indices


@operation
def in_top_k(targets: TensorLike, predictions: TensorLike, k: int) -> Tensor:
    """Whether fewer than `k` classes score above each target. A target whose score is NaN never is."""
    own = numpy.take_along_axis(predictions, numpy.expand_dims(targets, -1), -1)
    return (numpy.sum(own < predictions, -1) < k) & ~numpy.isnan(own[..., 0])
