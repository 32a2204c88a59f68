"""State that lasts from one step to the next."""

import weakref
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import config, graph
from clarinet.backend import registry
from clarinet.core import evaluation
from clarinet.core.storage import Storage
from clarinet.core.tensor import Readable, Tensor, TensorLike, convert, host_array
from clarinet.core.tracing import state
from clarinet.graph import Node, Shape, dtypes

# Set while a file is loaded, so that a config cannot ask for more memory than its file holds.
size_check: ContextVar[Callable[[Shape, str], None] | None] = ContextVar("size_check", default=None)


class Variable(Readable):
    """A tensor that can be assigned. It stays on the device, where compiled steps update it in place.

    `initializer` is a value, or a function of `shape` and `dtype` that returns one.
    """

    def __init__(
        self,
        initializer: TensorLike,
        shape: Sequence[int] | None = None,
        dtype: Any = None,
        trainable: bool = True,
        name: str | None = None,
    ) -> None:
        self.name = self.path = name or "variable"
        self.trainable = trainable
        self.regularizer: Callable[[Any], Any] | None = None
        self.constraint: Callable[[Any], Any] | None = None
        dtype = dtype and dtypes.standardize(dtype)
        if callable(initializer):
            if shape is None:
                raise ValueError(f'Variable "{self.name}" needs a shape to call its initializer with.')
            dtype = dtype or config.floatx()
            if check := size_check.get():
                check(tuple(shape), dtype)
            initializer = initializer(tuple(shape), dtype=dtype)
        array = host_array(initializer, dtype)
        self._shape: Shape = array.shape if shape is None else tuple(shape)
        self._check_shape(array.shape)
        self.dtype = dtypes.standardize(array.dtype)
        self.storage = Storage(array)
        self._reader: Callable[[], Node | None] = lambda: None

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def device(self) -> str:
        """The name of the device that last updated it. Others that read it keep a copy until it changes."""
        return (self.storage.home[0] or registry.current()).device_name

    @property
    def value(self) -> Tensor:
        """The present value. Later assignments do not change it."""
        return self.read()

    def read(self) -> Tensor:
        """The same, in the variable's own dtype even where a layer casts it."""
        if trace := state.trace:
            if self not in trace.latest:
                trace.initial[self] = trace.latest[self] = graph.placeholder(self.shape, self.dtype)
            node = trace.latest[self]
        else:
            node = self._leaf()
        for tape in state.tapes:
            tape.note(self, node)
        return Tensor(node)

    def numpy(self) -> NDArray[Any]:
        return super().numpy() if state.trace else self.storage.numpy()

    def assign(self, value: TensorLike) -> "Variable":
        if not state.trace and not isinstance(value, Readable):
            array = host_array(value, self.dtype)
            self._check_shape(array.shape)
            self.release_readers()
            self.storage.write(array)
            return self
        node = convert(value, self.dtype).node
        self._check_shape(node.shape)
        if trace := state.trace:
            trace.initial.setdefault(self, graph.placeholder(self.shape, self.dtype))
            trace.latest[self] = graph.stop_gradient(node)
        else:
            evaluation.run([node])
            self.release_readers()
            evaluation.overwrite(self.storage, node)
        return self

    def assign_add(self, value: TensorLike) -> "Variable":
        return self.assign(self.read() + value)

    def assign_sub(self, value: TensorLike) -> "Variable":
        return self.assign(self.read() - value)

    def fill(self, value: float) -> "Variable":
        """Sets every element to `value`."""
        return self.assign(self.read().fill(value))

    def release_readers(self) -> None:
        """Gives the tensors that still refer to the present value a copy of it, before it is overwritten."""
        if node := self._reader():
            node.value = self.storage.copy()
            self._reader = lambda: None

    def _leaf(self) -> Node:
        node = self._reader()
        if node is None:
            node = evaluation.leaf(self.storage, self.shape, self.dtype)
            node.place = None  # It is shared by readers on every device.
            self._reader = weakref.ref(node)
        return node

    def _check_shape(self, shape: Shape) -> None:
        if shape != self.shape:
            raise ValueError(f'Variable "{self.path}" has shape {self.shape}, but got a value of shape {shape}.')

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "storage": self.storage.numpy(), "_reader": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, storage=Storage(attributes["storage"]), _reader=lambda: None)

    def __repr__(self) -> str:
        values = np.array2string(self.storage.numpy(), separator=", ", threshold=20)
        return f"<Variable path={self.path}, shape={self.shape}, dtype={self.dtype}, value={values}>"
