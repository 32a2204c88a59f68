"""Layers whose first half runs on the host, since a device has no strings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import graph, ops
from clarinet.core import Tensor, TextStandIn, convert
from clarinet.core.tensor import Readable, host_array
from clarinet.layers.frame import running
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Indices
from clarinet.layers.preprocessing.categories import encoded

SKIPPED = -1  # An index that counts for nothing in a vector.


class HostLayer(Layer):
    """Turns values into `indices` on the host, and those into its `outputs` on the device.

    A call on data does both. A compiled step cannot, so a model takes the first half as it reads its data, and the
    layer is then called on `Indices`.
    """

    casts_inputs = False
    needs_host = True

    def indices(self, values: Any) -> NDArray[np.int64]:
        raise NotImplementedError

    def outputs(self, indices: Tensor) -> Tensor:
        raise NotImplementedError

    def indices_shape(self, inputs: Any) -> graph.Shape:
        return tuple(inputs.shape)

    def call(self, inputs: Any) -> Any:
        if isinstance(inputs, Indices):
            return self.outputs(inputs.by_layer[id(self)])
        if isinstance(inputs, TextStandIn | Tensor) and running.frame.unknown_sizes:
            return self.outputs(Tensor(graph.placeholder(self.indices_shape(inputs), "int64")))
        try:
            return self.outputs(convert(self.indices(inputs)))
        except graph.UnboundError:
            raise ValueError(
                f"{self} runs on the host, so it must come straight after an input of a Sequential or functional "
                "model. Elsewhere, apply it to the data before `fit`."
            ) from None


def objects(values: Any, layer: object) -> NDArray[np.object_]:
    """An array of Python values, in which a long text does not widen the others."""
    array = np.asarray(values.numpy() if isinstance(values, Readable) else values, object)
    if array.size and isinstance(array.flat[0], list | tuple | np.ndarray):
        raise ValueError(f"{layer} takes rows of one length; `utils.pad_sequences` evens them out.")
    return array


def strings(values: Any, encoding: str, layer: object) -> NDArray[np.object_]:
    def text(value: Any) -> str:
        if not isinstance(value, str | bytes):
            raise TypeError(f"{layer} takes strings, but got {value!r}.")
        return str(value, encoding) if isinstance(value, bytes) else str(value)

    return mapped(text, objects(values, layer), object)


def integers(values: Any) -> NDArray[np.int64]:
    array = np.asarray(values)
    return host_array(array.tolist() if array.dtype == object else array, "int64")


def mapped(function: Callable[[Any], Any], array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    return np.fromiter(map(function, array.ravel().tolist()), dtype, array.size).reshape(array.shape)


def vectors(indices: Tensor, size: int, mode: str, dtype: str) -> Tensor:
    """Indices in one of the output modes. Counts are scattered, as a vocabulary is far longer than a text."""
    if mode in ("int", "one_hot"):
        return encoded(indices, size, mode, dtype)
    rows = indices.shape[:-1]
    count = int(np.prod(rows))
    starts = ops.reshape(ops.arange(count, dtype="int64") * (size + 1), (*rows, 1))
    cells = ops.reshape(starts + (indices - SKIPPED), (-1,))
    counts = ops.segment_sum(ops.ones(cells.shape, "int32"), cells, count * (size + 1))
    counts = ops.reshape(counts, (*rows, size + 1))[..., 1:]
    return ops.cast(counts > 0 if mode == "multi_hot" else counts, dtype)
