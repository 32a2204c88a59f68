"""The node of a graph, and the tables in which primitives keep their rules."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

Shape = tuple[int, ...]
Gradient = Callable[..., Sequence["Node | None"]]
Definition = Callable[..., "Node"]

# rule(upstream, result, *inputs, **params) gives the gradient of each input.
GRADIENTS: dict[str, Gradient] = {}
# A composite's definition(*inputs, **params) rebuilds it from simpler ops, for backends with no kernel of that name.
DEFINITIONS: dict[str, Definition] = {}
COMPARISONS = frozenset({"equal", "not_equal", "less", "less_equal"})
# Numbers that compiled code may hold. Any other is an argument, so that changing it compiles nothing.
LITERALS = (0, 1, -1, 2, 0.5, math.inf, -math.inf)

serials = itertools.count()
_by_serial = operator.attrgetter("serial")
_scope = ContextVar("scope", default="")
placement: ContextVar[Any] = ContextVar("placement", default=None)
guard: ContextVar["Node | None"] = ContextVar("guard", default=None)


class Node:
    """One value: the primitive `op` applied to `inputs`.

    `serial` grows with each node made, so it orders any graph topologically. `scope` names the layer that made the
    node. In a branch, `guard` is the scalar that says whether the branch is chosen. `place` and `value` belong to the
    caller: eager code keeps there the device that was asked for, which a node passes on to its users, and a result.
    """

    __slots__ = (
        "__weakref__",
        "depth",
        "dtype",
        "guard",
        "inputs",
        "op",
        "params",
        "place",
        "scope",
        "serial",
        "shape",
        "value",
    )

    def __init__(self, op: str, inputs: Sequence["Node"], shape: Sequence[int], dtype: str, /, **params: Any) -> None:
        self.op = op
        self.inputs: tuple[Node, ...] = tuple(inputs)
        self.shape: Shape = tuple(shape)
        self.dtype = dtype
        self.params = params
        self.scope = _scope.get()
        self.serial = next(serials)
        self.guard: Node | None = guard.get() if inputs else None
        self.place: Any = placement.get()
        self.depth: int = 1
        for x in inputs:
            self.place = self.place or x.place
            if x.depth >= self.depth:
                self.depth = x.depth + 1
        self.value: Any = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def signature(self) -> tuple[Any, ...]:
        """Equal for nodes that compute the same thing from the same inputs."""
        params = repr(self.params) if self.op == "constant" else tuple(self.params.values())  # 0.0 == -0.0
        return self.op, self.shape, self.dtype, params

    def with_inputs(self, inputs: Sequence["Node"]) -> "Node":
        copy = Node(self.op, inputs, self.shape, self.dtype, **self.params)
        copy.scope = self.scope
        return copy

    def __repr__(self) -> str:
        arguments = [f"%{x.serial}" for x in self.inputs] + [f"{k}={v!r}" for k, v in self.params.items()]
        return f"%{self.serial}: {self.dtype}{list(self.shape)} = {self.op}({', '.join(arguments)})"

    def __add__(self, other: "Node | float") -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: "Node | float") -> "Node":
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Node":
        return apply("subtract", other, self)

    def __mul__(self, other: "Node | float") -> "Node":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Node | float") -> "Node":
        return apply("divide", self, other)

    def __neg__(self) -> "Node":
        return apply("negative", self)


def placeholder(shape: Sequence[int], dtype: str) -> Node:
    return Node("input", (), shape, dtype)


def constant(value: float, shape: Sequence[int], dtype: str) -> Node:
    """An array filled with one number."""
    return Node("constant", (), shape, dtype, value=value)


def iota(size: int, dtype: str = "int32") -> Node:
    """0, 1, ..., size - 1."""
    return Node("iota", (), (size,), dtype)


def apply(op: str, *operands: Node | float) -> Node:
    """An elementwise primitive over nodes of one shape and dtype. Numbers take that shape and dtype."""
    model = operands[0] if isinstance(operands[0], Node) else next(x for x in operands if isinstance(x, Node))
    inputs = [x if isinstance(x, Node) else constant(x, model.shape, model.dtype) for x in operands]
    for x in inputs:
        assert x.shape == model.shape and x.dtype == model.dtype, (op, inputs)
    return Node(op, inputs, model.shape, "bool" if op in COMPARISONS else model.dtype)


def gradient_of(op: str) -> Callable[[Gradient], Gradient]:
    return lambda rule: GRADIENTS.setdefault(op, rule)


def definition_of(op: str) -> Callable[[Definition], Definition]:
    return lambda rule: DEFINITIONS.setdefault(op, rule)


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def scope(name: str) -> AbstractContextManager[None]:
    """Marks the nodes made inside as belonging to the layer `name`."""
    return setting(_scope, name)


def placed(place: Any) -> AbstractContextManager[None]:
    """Gives the nodes made inside this `place`."""
    return setting(placement, place)


def branch(chosen: Node) -> AbstractContextManager[None]:
    """Marks the nodes made inside as counting only if the scalar `chosen` holds: for checks, and for gradients."""
    outer = guard.get()
    return setting(guard, apply("bitwise_and", outer, chosen) if outer else chosen)


@contextmanager
def beside(node: Node) -> Iterator[None]:
    """Makes the nodes inside in the layer, the branch and the place of `node`."""
    with scope(node.scope), setting(guard, node.guard or guard.get()), placed(node.place or placement.get()):
        yield


def walk(roots: Iterable[Node], inputs: Callable[[Node], Iterable[Node]] = lambda node: node.inputs) -> list[Node]:
    """Every node that `roots` depend on, inputs first."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        for node in inputs(pending.pop()):
            if node not in seen:
                seen.add(node)
                pending.append(node)
    return sorted(seen, key=_by_serial)
