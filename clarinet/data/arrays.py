"""Reads a user's x, y and sample weights as arrays in the dtypes that a model takes."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet import config
from clarinet.core import KerasTensor, Tensor, Variable
from clarinet.core.tensor import host_array
from clarinet.graph import dtypes


class Templates(NamedTuple):
    """A model's symbolic inputs and outputs, if it has them, and the dtype for floats that neither describes."""

    inputs: Any
    outputs: Any
    floatx: str
    # For an input that the host must look up, such as text: what turns its data into a structure of arrays.
    reader: Callable[[KerasTensor | None], Callable[[Any], Any] | None] = lambda symbol: None


def pack_x_y_sample_weight(x: Any, y: Any = None, sample_weight: Any = None) -> Any:
    """The shortest form of a batch: `x`, `(x, y)` or `(x, y, sample_weight)`."""
    if sample_weight is not None:
        return x, y, sample_weight
    if y is not None:
        return x, y
    return (x,) if isinstance(x, list | tuple) else x


def unpack_x_y_sample_weight(data: Any) -> tuple[Any, Any, Any]:
    """A batch as `(x, y, sample_weight)`, with None for what it lacks."""
    if not isinstance(data, list | tuple):
        return data, None, None
    if not 1 <= len(data) <= 3:
        raise ValueError(f"A batch is `x`, `(x, y)` or `(x, y, sample_weight)`, but got {len(data)} items.")
    filled = [*data, None, None]
    return filled[0], filled[1], filled[2]


class Column:
    """One array of a data set. It is converted as it is read, since all of it may not fit in memory."""

    def __init__(self, value: Any, name: str, floatx: str) -> None:
        self.name = name
        self.is_sparse = hasattr(value, "tocsr")
        self.streams = self.is_sparse or isinstance(value, np.memmap) or type(value).__module__.startswith("h5py.")
        self.values: Any = value.tocsr() if self.is_sparse else value if self.streams else _numbers(value, name)
        self.shape: tuple[int, ...] = self.values.shape
        if not self.shape:
            raise ValueError(f"{name} needs one row for each sample, but got the single number {value}.")
        self.dtype = dtypes.standardize(self.values.dtype)
        if self.dtype in ("float32", "float64"):
            self.dtype = floatx

    def read(self, rows: slice | NDArray[np.int32]) -> NDArray[Any]:
        """Contiguous rows in the machine's byte order. They are a view if nothing needs converting."""
        if self.streams and not isinstance(rows, slice):
            ascending, positions = np.unique(rows, return_inverse=True)  # HDF5 reads in no other order.
            values = self.values[ascending][positions]
        else:
            values = self.values[rows]
        if self.is_sparse:
            values = values.toarray()
        if values.dtype == dtypes.NUMPY[self.dtype]:
            return np.ascontiguousarray(values)
        return host_array(values, self.dtype)


def _numbers(value: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length; `utils.pad_sequences` evens them out.") from None
    if array.dtype.kind == "O" and array.ndim:
        for position, item in np.ndenumerate(array):
            if isinstance(item, list | tuple | np.ndarray):
                return _numbers(array.tolist(), name)
            if not isinstance(item, numbers.Real | np.bool_):
                column = f", column {value.columns[position[1]]!r}" if hasattr(value, "columns") else ""
                raise TypeError(f"{name} must hold numbers, but has {item!r} in row {position[0]}{column}.")
        return np.array(array.tolist())
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        found = "text" if array.dtype.kind in "SUT" else type(value).__name__ if array.ndim == 0 else array.dtype
        raise TypeError(f"{name} must hold numbers, but got {found}.")
    return array


def columns(x: Any, y: Any, sample_weight: Any, templates: Templates) -> tuple[Any, Any, Any]:
    """The three structures with a Column for each array. All have the same number of rows."""

    def given(value: Any, name: str, symbol: KerasTensor | None) -> Any:
        value = value.to_frame() if hasattr(value, "to_frame") else value
        if read := templates.reader(symbol):
            return optree.tree_map(lambda array: Column(array, name, templates.floatx), read(value))
        return Column(value, name, templates.floatx if symbol is None else symbol.dtype)

    def target(value: Any, name: str, symbol: KerasTensor | None) -> Column:
        return Column(value, name, templates.floatx)

    if x is None:
        raise ValueError("There is no data: x is None.")
    result: Any = (
        _mapped(given, x, "x", templates.inputs),
        _mapped(target, y, "y", templates.outputs),
        _mapped(target, sample_weight, "sample_weight", templates.outputs),
    )
    first, *others = optree.tree_leaves(result)
    for other in others:
        if other.shape[0] != first.shape[0]:
            raise ValueError(f"{first.name} has {first.shape[0]} rows, but {other.name} has {other.shape[0]}.")
    return result[0], result[1], result[2]


def _mapped(make: Callable[[Any, str, KerasTensor | None], Any], value: Any, name: str, template: Any) -> Any:
    """Lists of numbers are arrays, unless the template has several tensors; lists of arrays are structures."""
    if value is None:
        return None
    parts = template if isinstance(template, list | tuple) else optree.tree_leaves(template)
    if isinstance(value, Mapping):
        named = template if isinstance(template, dict) else {x.name: x for x in optree.tree_leaves(template)}
        return {key: _mapped(make, item, f"{name}[{key!r}]", named.get(key)) for key, item in value.items()}
    if isinstance(value, list | tuple) and (len(value) == len(parts) > 1 or _holds_arrays(value)):
        parts = parts if len(parts) == len(value) else [None] * len(value)
        items = [_mapped(make, item, f"{name}[{index}]", parts[index]) for index, item in enumerate(value)]
        return tuple(items) if isinstance(value, tuple) else items
    only = parts[0] if len(parts) == 1 else None
    return make(value, name, only if isinstance(only, KerasTensor) else None)


def _holds_arrays(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value is None or isinstance(value, Mapping | Tensor | Variable) or bool(getattr(value, "shape", ()))


def class_weights(y: Any, sample_weight: Any, class_weight: Mapping[int, float]) -> Column:
    """The weight of each row's class, which is 1 for a class that `class_weight` leaves out."""
    if sample_weight is not None:
        raise ValueError("Pass `class_weight` or `sample_weight`, but not both.")
    if not isinstance(class_weight, Mapping):
        raise TypeError(f"`class_weight` is a dict from class to weight, but got {type(class_weight).__name__}.")
    if not isinstance(y, Column):
        raise ValueError("`class_weight` needs `y` to be one array of labels; pass `sample_weight` instead.")
    labels = y.read(slice(None))
    if labels.ndim > 1:
        labels = labels[..., 0] if labels.shape[-1] == 1 else labels.argmax(axis=-1)
    labels = np.rint(labels.astype("float64"))
    weights = np.ones(labels.shape)
    for label, weight in class_weight.items():
        weights[labels == int(label)] = weight
    return Column(weights, "class_weight", config.floatx())
