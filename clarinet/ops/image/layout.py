"""Lets an op of a channels-last batch take one image or a batch, in either data format."""

from collections.abc import Callable

from clarinet.core import Tensor, TensorLike, convert
from clarinet.ops.nn.windows import from_channels_last, to_channels_last


def as_batch(images: TensorLike, data_format: str | None, rank: int = 2) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """(batch, *space, channels), and the function that gives a result the layout that `images` had."""
    x = convert(images)
    if x.ndim not in (rank + 1, rank + 2):
        raise ValueError(f"Expected one image with {rank + 1} axes or a batch of them, but got shape {x.shape}.")
    single = x.ndim == rank + 1

    def restored(batch: Tensor) -> Tensor:
        result = from_channels_last(batch, data_format)
        return result[0] if single else result

    return to_channels_last(x[None] if single else x, data_format), restored
