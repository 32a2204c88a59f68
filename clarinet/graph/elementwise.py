"""Primitives that map elements to elements. Those that NumPy has carry its name and its meaning."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from clarinet.graph.node import COMPARISONS, GRADIENTS, Node, apply, constant, definition_of, gradient_of, guard
from clarinet.graph.views import broadcast


@dataclass(frozen=True)
class Fault:
    """What a failed `require` raises. The offending element replaces `{value}` in the message."""

    error: type[Exception]
    message: str

    def exception(self, value: float) -> Exception:
        return self.error(self.message.replace("{value}", str(value)))


def cast(x: Node, dtype: str) -> Node:
    return x if x.dtype == dtype else Node("cast", (x,), x.shape, dtype)


def where(condition: Node, x: Node | float, y: Node | float) -> Node:
    dtype = next(z.dtype for z in (x, y) if isinstance(z, Node))
    branches = [z if isinstance(z, Node) else constant(z, condition.shape, dtype) for z in (x, y)]
    return Node("where", (condition, *branches), condition.shape, dtype)


def require(x: Node, valid: Node, fault: Fault) -> Node:
    """`x`, checked: an element that is not `valid` becomes zero, and the run raises `fault` and commits nothing."""
    if chosen := guard.get():
        chosen = broadcast(chosen, x.shape)
        x = where(apply("bitwise_or", valid, chosen), x, 0)
        valid = apply("bitwise_or", valid, apply("invert", chosen))
    return Node("require", (x, valid), x.shape, x.dtype, fault=fault)


def hashed(counter: Node, first_key: Node, second_key: Node) -> Node:
    """Random uint32 bits that depend only on a counter and two keys, all uint32."""
    return apply("hash", counter, first_key, second_key)


# Shifts and multipliers of Chris Wellons's public-domain `lowbias32` bijection.
MIX = (16, 0x7FEB352D, 15, 0x846CA68B, 16)


@definition_of("hash")
def _hash(counter: Node, first_key: Node, second_key: Node) -> Node:
    def mix(x: Node) -> Node:
        for position, number in enumerate(MIX):
            x = x * number if position % 2 else apply("bitwise_xor", x, apply("right_shift", x, number))
        return x

    return mix(apply("bitwise_xor", mix(counter + first_key), second_key))


def _larger_share(upstream: Node, x: Node, y: Node) -> tuple[Node, Node]:
    """The gradient goes to the larger operand; a tie splits it."""
    tie = where(apply("equal", x, y), upstream * 0.5, 0)
    return where(apply("less", y, x), upstream, tie), where(apply("less", x, y), upstream, tie)


def _power_gradient(upstream: Node, result: Node, x: Node, y: Node) -> tuple[Node, Node]:
    lowered = apply("power", x, where(apply("equal", y, 0), 1, y - 1))
    return upstream * y * lowered, upstream * result * apply("log", where(apply("equal", x, 0), 1, x))


# The derivative of each unary function at x, where it has the value y.
_DERIVATIVES: dict[str, Callable[[Node, Node], Node | float]] = {
    "abs": lambda x, y: apply("sign", x),
    "sqrt": lambda x, y: apply("divide", 0.5, y),
    "rsqrt": lambda x, y: y / x * -0.5,
    "exp": lambda x, y: y,
    "expm1": lambda x, y: y + 1,
    "log": lambda x, y: apply("divide", 1, x),
    "log1p": lambda x, y: apply("divide", 1, x + 1),
    "sin": lambda x, y: apply("cos", x),
    "cos": lambda x, y: -apply("sin", x),
    "tan": lambda x, y: y * y + 1,
    "arcsin": lambda x, y: apply("rsqrt", 1 - x * x),
    "arccos": lambda x, y: -apply("rsqrt", 1 - x * x),
    "arctan": lambda x, y: apply("divide", 1, x * x + 1),
    "sinh": lambda x, y: apply("cosh", x),
    "cosh": lambda x, y: apply("sinh", x),
    "tanh": lambda x, y: 1 - y * y,
    "arcsinh": lambda x, y: apply("rsqrt", x * x + 1),
    "arccosh": lambda x, y: apply("rsqrt", x * x - 1),
    "arctanh": lambda x, y: apply("divide", 1, 1 - x * x),
    "erf": lambda x, y: apply("exp", -(x * x)) * (2 / math.sqrt(math.pi)),
}
_STEPS = ("sign", "floor", "ceil", "rint", "trunc", "floor_divide")
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift", "hash")


def _chain_rule(upstream: Node, result: Node, x: Node) -> tuple[Node]:
    return (upstream * _DERIVATIVES[result.op](x, result),)


def _flat(upstream: Node, result: Node, *inputs: Node) -> list[Node]:
    return [constant(0, x.shape, x.dtype) for x in inputs]


_RULES: dict[str, Callable[..., tuple[Node | None, ...]]] = {
    "negative": lambda g, z, x: (-g,),
    "add": lambda g, z, x, y: (g, g),
    "subtract": lambda g, z, x, y: (g, -g),
    "multiply": lambda g, z, x, y: (g * y, g * x),
    "divide": lambda g, z, x, y: (g / y, -(g / y * z)),
    "remainder": lambda g, z, x, y: (g, -(g * apply("floor_divide", x, y))),
    "power": _power_gradient,
    "maximum": lambda g, z, x, y: _larger_share(g, x, y),
    "minimum": lambda g, z, x, y: _larger_share(g, y, x),
    "arctan2": lambda g, z, x, y: (g * y / (x * x + y * y), -(g * x / (x * x + y * y))),
    "where": lambda g, z, condition, x, y: (None, where(condition, g, 0), where(condition, 0, g)),
    "cast": lambda g, z, x: (cast(g, x.dtype),),
    "require": lambda g, z, x, valid, fault: (g, None),
}
GRADIENTS.update(_RULES)
for _op in _DERIVATIVES:
    gradient_of(_op)(_chain_rule)
for _op in _STEPS:
    gradient_of(_op)(_flat)

TRANSCENDENTAL = frozenset(_DERIVATIVES) - {"abs"} | {"power", "arctan2"}
ELEMENTWISE = frozenset({*_RULES, *_DERIVATIVES, *_STEPS, *_BITWISE, *COMPARISONS})
