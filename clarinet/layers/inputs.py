"""Where a functional model starts."""

from collections.abc import Sequence
from typing import Any

from clarinet import config
from clarinet.core import Call, KerasTensor
from clarinet.layers import nests
from clarinet.layers.layer import Layer


class InputLayer(Layer):
    """The layer whose `output` is one input of a model. See `Input`."""

    def __init__(
        self,
        shape: Sequence[int | None] | None = None,
        batch_size: int | None = None,
        dtype: Any = None,
        sparse: bool | None = None,
        ragged: bool | None = None,
        batch_shape: Sequence[int | None] | None = None,
        input_tensor: KerasTensor | None = None,
        optional: bool = False,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        shape, batch_shape = kwargs.pop("input_shape", shape), kwargs.pop("batch_input_shape", batch_shape)
        if sparse or ragged:
            raise NotImplementedError("Sparse and ragged inputs are not supported; pad the data to a dense array.")
        if input_tensor is not None:
            shape, batch_size, batch_shape, dtype = None, None, input_tensor.shape, input_tensor.dtype
        if (shape is None) == (batch_shape is None) or (batch_shape is not None and batch_size is not None):
            raise ValueError("An input needs either `shape`, with or without `batch_size`, or `batch_shape`.")
        given: Any = batch_shape if shape is None else shape
        if not nests.is_shape(given) or any(size is not None and size < 0 for size in given):
            raise ValueError(f"A shape is a tuple of sizes or Nones, such as (784,), but got {given!r}.")
        sizes = given if shape is None else (batch_size, *given)
        self.batch_shape: nests.Shape = tuple(size and int(size) for size in sizes)
        tensor = KerasTensor(self.batch_shape, dtype or config.floatx())
        super().__init__(name=name, dtype=tensor.dtype, **kwargs)
        self.optional, self.built = optional, True
        tensor.name, tensor.call = self.name, Call(self, (), {}, tensor)
        self.inbound_calls.append(tensor.call)

    def get_config(self) -> dict[str, Any]:
        return {
            "batch_shape": self.batch_shape,
            "dtype": self.dtype,
            "sparse": False,
            "ragged": False,
            "name": self.name,
            "optional": self.optional,
        }


def Input(
    shape: Sequence[int | None] | None = None,
    batch_size: int | None = None,
    dtype: Any = None,
    sparse: bool | None = None,
    ragged: bool | None = None,
    batch_shape: Sequence[int | None] | None = None,
    name: str | None = None,
    tensor: KerasTensor | None = None,
    optional: bool = False,
) -> KerasTensor:
    """A model's input. `shape` leaves out the batch, and has None for a size that varies between calls."""
    output: KerasTensor = InputLayer(
        shape, batch_size, dtype, sparse, ragged, batch_shape, tensor, optional, name
    ).output
    return output
