"""The tensor, and how other values become one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import config, graph
from clarinet.backend import Backend, registry
from clarinet.core import evaluation
from clarinet.core.operators import Operators
from clarinet.core.placement import backend_on
from clarinet.core.storage import Storage
from clarinet.core.tracing import state
from clarinet.graph import Node, Shape, dtypes
from clarinet.graph.node import placement

TensorLike = Any  # A Tensor, a Variable, an array, a number or nested lists of them.

MAX_LAZY_DEPTH = 256


class Readable(Operators):
    """A tensor-like that has a value."""

    __slots__ = ()

    @property
    def value(self) -> "Tensor":
        raise NotImplementedError

    def numpy(self) -> NDArray[Any]:
        """The value, as a new array on the host."""
        node = self.value.node
        evaluation.run([node])
        storage: Storage = node.value
        return storage.numpy()

    def item(self) -> Any:
        return self.numpy().item()

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()  # What is exported is a copy on the host.

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __index__(self) -> int:
        return self.numpy().__index__()

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if spec else str(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A scalar has no length.")
        return int(self.shape[0])

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[row] for row in range(len(self)))


class Tensor(Readable):
    """An immutable array. It is computed when its value is needed, fused with the ops that led to it."""

    __slots__ = ("__weakref__", "logits", "mask", "node")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.logits: tuple[str, Tensor] | None = None  # The activation that made these probabilities, and its input.
        self.mask: Tensor | None = None  # Which steps of a sequence are real, as layers pass it on.
        if node.depth > MAX_LAZY_DEPTH and not state.trace:
            evaluation.run([node])

    @property
    def value(self) -> "Tensor":
        return self

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @property
    def dtype(self) -> str:
        return self.node.dtype

    @property
    def device(self) -> str:
        """The name of the device that computes it."""
        backend: Backend = registry.current() if state.trace else self.node.place or registry.default()
        return backend.device_name

    def to(self, device: str) -> "Tensor":
        """The same value on `device`, where ops on it then run. Gradients flow back through it."""
        backend = backend_on(device)
        if state.trace or self.node.place is backend:
            return self
        with graph.placed(backend):
            node = graph.with_gradient(self.node, [self.node], lambda upstream, result: [upstream])
        if backend is not (self.node.place or registry.default()):
            evaluation.settle(node, Storage(backend.upload([self.numpy()])[0], backend))
        return Tensor(node)

    def fill(self, value: float) -> "Tensor":
        """A tensor of this shape, dtype and device, in which every element is `value`."""
        with graph.placed(placement.get() or self.node.place):
            filling = convert(value, self.dtype).node
            if filling.shape:
                raise ValueError(f"`fill` takes one number, but got shape {filling.shape}.")
            return Tensor(graph.broadcast(filling, self.shape))

    def __repr__(self) -> str:
        try:
            values = np.array2string(self.numpy(), separator=", ", prefix="Tensor(")
        except graph.UnboundError:
            values = "<traced>"
        return f"Tensor({values}, shape={self.shape}, dtype={self.dtype})"


def evaluate(*tensors: Tensor) -> None:
    """Computes `tensors` together, so that they share their common work. In a trace, it does nothing."""
    if not state.trace:
        evaluation.run(list({tensor.node: None for tensor in tensors}))


def host_array(value: Any, dtype: str | None = None) -> NDArray[Any]:
    """A new array of `value`. A number that `dtype` cannot hold is an error."""
    dlpack_only = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    source = np.from_dlpack(value) if dlpack_only else np.asarray(value)
    if source.dtype.kind not in "biuf" and source.dtype.name != "bfloat16":
        raise TypeError(f"A tensor holds numbers, but got {type(value).__name__} data of dtype {source.dtype}.")
    if dtype is None:
        dtype = dtypes.standardize(source.dtype)
        if isinstance(value, int | float | list | tuple | range) and not isinstance(value, np.generic):
            small = dtype == "int64" and np.array_equal(source, source.astype("int32"))
            dtype = config.floatx() if dtype == "float64" else "int32" if small else dtype
    if np.can_cast(source.dtype, dtypes.NUMPY[dtype]):
        return source.astype(dtypes.NUMPY[dtype], order="C")
    with np.errstate(all="ignore"):
        result = source.astype(dtypes.NUMPY[dtype], order="C")
        lost = np.isinf(result) & np.isfinite(source) if dtype in dtypes.FLOATS else result != np.trunc(source)
    if lost.any():
        raise ValueError(f"{dtype} cannot hold the value {source[lost][0]}.")
    return result


def convert(value: TensorLike, dtype: Any = None) -> Tensor:
    """`value` as a Tensor. Arrays are copied and keep their dtype; Python floats become floatx and ints int32."""
    if dtype is not None:
        dtype = dtypes.standardize(dtype)
    if isinstance(value, Readable):
        tensor = value.value
        if dtype in (None, tensor.dtype):
            return tensor
        result = Tensor(graph.cast(tensor.node, dtype))
        result.logits = tensor.logits if dtype in dtypes.FLOATS else None
        return result
    if holds_tensors(value):
        rows = promoted(*value)
        if len(shapes := {row.shape for row in rows}) > 1:
            raise ValueError(f"A list becomes a tensor only if its items have one shape, but got {sorted(shapes)}.")
        return convert(Tensor(graph.concatenate([graph.reshape(x.node, (1, *x.shape)) for x in rows], 0)), dtype)
    if type(value) in (int, float) and dtype in ("float32", "float64") and abs(value) < 1e38:
        return Tensor(evaluation.number(value, dtype))
    array = host_array(value, dtype)
    dtype = dtypes.standardize(array.dtype)
    if array.ndim == 0:
        return Tensor(evaluation.number(array.item(), dtype))
    return Tensor(evaluation.leaf(Storage(array), array.shape, dtype))


def holds_tensors(value: Any) -> bool:
    """Whether `value` is a tensor or a Variable, or a list with one at any depth."""
    return isinstance(value, Readable) or (isinstance(value, list | tuple) and any(map(holds_tensors, value)))


def promoted(*values: TensorLike, floating: bool = False) -> list[Tensor]:
    """`values` as tensors of their common dtype, which is a float if `floating`.

    Python numbers adapt to the other operands. So do NumPy's float64 values beside a tensor, since that dtype is
    NumPy's default and not the user's choice.
    """
    operands = [x if isinstance(x, int | float | np.ndarray | np.generic) else convert(x) for x in values]
    has_tensor = any(isinstance(x, Tensor) for x in operands)
    strong, has_int = [], False
    for x in operands:
        if isinstance(x, Tensor):
            strong.append(x.dtype)
        elif isinstance(x, int):
            has_int |= not isinstance(x, bool)
        elif isinstance(x, float) or (has_tensor and x.dtype == "float64"):
            floating = True
        else:
            strong.append(dtypes.standardize(x.dtype))
    dtype = dtypes.promote(*strong) if strong else "bool"
    if floating and dtype not in dtypes.FLOATS:
        dtype = config.floatx()
    elif has_int and dtype == "bool":
        dtype = "int32"
    return [convert(x, dtype) for x in operands]


def broadcast_together(*tensors: Tensor) -> list[Node]:
    shapes = [tensor.shape for tensor in tensors]
    sized = {shape for shape in shapes if shape} or {()}
    try:
        shape = sized.pop() if len(sized) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"Shapes {' and '.join(map(str, shapes))} cannot be broadcast together.") from None
    return [tensor.node if tensor.shape == shape else graph.broadcast(tensor.node, shape) for tensor in tensors]


def _alike(values: Sequence[TensorLike]) -> bool:
    """Whether these are tensors of one shape and dtype, which need no promotion or broadcasting."""
    kinds = {(x.node.shape, x.node.dtype) if type(x) is Tensor else None for x in values}
    return len(kinds) == 1 and None not in kinds


def elementwise(op: str, *values: TensorLike, floating: bool = False) -> Tensor:
    """The elementwise primitive `op`, after promotion and broadcasting."""
    if _alike(values) and (not floating or values[0].dtype in dtypes.FLOATS):
        return Tensor(graph.apply(op, *[x.node for x in values]))
    return Tensor(graph.apply(op, *broadcast_together(*promoted(*values, floating=floating))))
