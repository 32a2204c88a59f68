"""Symbolic tensors: the graph of layers and public ops from which a functional model is made."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar, cast

import optree

from clarinet import graph
from clarinet.core.operators import OPERATIONS, Operators
from clarinet.core.tensor import Readable, Tensor
from clarinet.core.tracing import Trace
from clarinet.graph import dtypes

Body = TypeVar("Body", bound=Callable[..., Any])

# What unknown sizes are traced as. Both survive many halvings and divide by the usual factors.
STAND_INS = (3 * 5 * 7 * 2**8, 3 * 5 * 7 * 2**9)
_NESTS = (list, tuple, dict)
_serials = itertools.count()


@dataclass(eq=False)
class Call:
    """One use of a layer or a public op on symbolic tensors. `serial` orders calls topologically."""

    operation: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any = None
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def inputs(self) -> list["KerasTensor"]:
        arguments: Any = (self.args, self.kwargs)
        return [x for x in optree.tree_leaves(arguments) if isinstance(x, KerasTensor)]


@dataclass
class TextStandIn:
    """What strings are traced as, since no tensor holds them. `unknown` is the trace's stand-in for an unknown size."""

    shape: graph.Shape
    unknown: int
    dtype: str = "string"

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("In a model, strings go straight to TextVectorization, StringLookup or Hashing.")


class KerasTensor(Operators):
    """A shape, in which None is unknown, a dtype, and the `call` whose output number `index` this is."""

    def __init__(self, shape: Sequence[int | None], dtype: Any = "float32", name: str | None = None) -> None:
        self._shape = tuple(shape)
        self.dtype = "string" if dtype in ("string", str) else dtypes.standardize(dtype)
        self.name = name or "keras_tensor"
        self.call: Call | None = None
        self.index = 0
        self.mask: KerasTensor | None = None

    @property
    def shape(self) -> tuple[int | None, ...]:
        return self._shape

    def _no_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A KerasTensor is a part of a model's plan and has no value. Pass it to layers or to `ops`.")

    __array__ = __bool__ = __float__ = __int__ = __iter__ = numpy = _no_value

    def __repr__(self) -> str:
        return f"<KerasTensor shape={self.shape}, dtype={self.dtype}, name={self.name}>"


def is_symbolic(*values: Any) -> bool:
    """Whether a KerasTensor is among `values`, at any depth."""
    for x in values:
        if isinstance(x, KerasTensor):
            return True
        if isinstance(x, _NESTS) and is_symbolic(*(x.values() if isinstance(x, dict) else x)):
            return True
    return False


def traced(body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], unknown: int) -> Any:
    """`body` of placeholders for the symbolic arguments, in which each unknown size is `unknown`."""

    def stand_in(x: Any) -> Any:
        if not isinstance(x, KerasTensor):
            return x
        shape = tuple(unknown if size is None else size for size in x.shape)
        if x.dtype == "string":
            return TextStandIn(shape, unknown)
        tensor = Tensor(graph.placeholder(shape, x.dtype))
        tensor.mask = stand_in(x.mask)
        return tensor

    arguments: Any = (args, kwargs)
    traced_args, traced_kwargs = cast(Any, optree.tree_map(stand_in, arguments))
    with Trace():
        return body(*traced_args, **traced_kwargs)


def symbolic_call(owner: Any, body: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """Records a call of `owner`. Its output shapes come from tracing `body` twice: a size that differs is unknown."""
    call = Call(owner, args, kwargs)

    def described(first: Any, second: Any) -> Any:
        if isinstance(first, TextStandIn):
            return KerasTensor(_agreed(first.shape, second.shape), first.dtype)
        if not isinstance(first, Readable):
            return first
        first, second = first.value, second.value
        tensor = KerasTensor(_agreed(first.shape, second.shape), first.dtype)
        tensor.mask = described(first.mask, second.mask)
        return tensor

    call.outputs = optree.tree_map(described, *(traced(body, args, kwargs, size) for size in STAND_INS))
    for index, output in enumerate(x for x in optree.tree_leaves(call.outputs) if isinstance(x, KerasTensor)):
        output.call, output.index = call, index
    return call


def _agreed(first: graph.Shape, second: graph.Shape) -> list[int | None]:
    return [a if a == b else None for a, b in zip(first, second, strict=True)]


def operation(body: Body) -> Body:
    """Makes `body` a public op: on symbolic tensors it is recorded, and a saved model finds it by its name."""

    @functools.wraps(body)
    def dispatch(*args: Any, **kwargs: Any) -> Any:
        if is_symbolic(*args, *kwargs.values()):
            return symbolic_call(dispatch, body, args, kwargs).outputs
        return body(*args, **kwargs)

    OPERATIONS[body.__name__] = dispatch
    return cast(Body, dispatch)


def alias(name: str, op: Body) -> Body:
    """Gives a public op a second name, by which a saved model finds it too."""
    OPERATIONS[name] = op
    return op
