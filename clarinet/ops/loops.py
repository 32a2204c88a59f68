"""Loops. The step is traced once, however many times it runs."""

from collections.abc import Callable
from typing import Any

import optree

from clarinet.core import convert, looping, operation, tracing
from clarinet.ops import branching
from clarinet.ops import numpy as ops


@operation
def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` along the first axis of `xs`. Returns the last carry, and each y stacked.

    `unroll` is a hint that changes no result.
    """
    xs = optree.tree_map(convert, xs)
    lengths = {len(x) for x in optree.tree_leaves(xs)} | ({length} if length is not None else set())
    if len(lengths) != 1:
        raise ValueError(f"scan needs `xs` or `length` to give one length, but got {sorted(lengths)}.")
    if xs is None and not optree.tree_leaves(init):
        raise ValueError("scan needs a state or a sequence, but `init` and `xs` are both empty.")
    result: tuple[Any, Any] = looping.scan(f, init, xs, lengths.pop(), reverse)
    return result


@operation
def map(f: Callable[[Any], Any], xs: Any) -> Any:
    """`f` of each slice along the first axis of `xs`, stacked."""
    return scan(lambda _, x: (None, f(x)), None, xs)[1]


def vectorized_map(function: Callable[[Any], Any], elements: Any) -> Any:
    """The same as `map`."""
    return map(function, elements)


@operation
def fori_loop(lower: int, upper: int, body_fun: Callable[[Any, Any], Any], init_val: Any) -> Any:
    """Runs `value = body_fun(i, value)` for each i in `range(lower, upper)`. The bounds must be known."""
    counts = ops.arange(int(lower), max(int(upper), int(lower)))
    return scan(lambda value, count: (body_fun(count, value), None), init_val, counts)[0]


@operation
def while_loop(
    cond: Callable[..., Any], body: Callable[..., Any], loop_vars: Any, maximum_iterations: int | None = None
) -> Any:
    """Runs `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` holds.

    Compiled code needs `maximum_iterations`. It runs the body that often, and discards what comes after the end.
    """
    several = isinstance(loop_vars, list | tuple)
    values = _as_tuple(loop_vars)

    def step(values: Any, _: None) -> tuple[Any, None]:
        return branching.cond(cond(*values), lambda: _as_tuple(body(*values)), lambda: values), None

    if not tracing():
        done = 0
        while done != maximum_iterations and cond(*values):
            values, done = _as_tuple(body(*values)), done + 1
    elif maximum_iterations is None:
        raise ValueError("A while_loop in compiled code needs `maximum_iterations`.")
    else:
        values = scan(step, values, length=maximum_iterations)[0]
    return values if several else values[0]


def _as_tuple(values: Any) -> Any:
    state: Any = tuple(values) if isinstance(values, list | tuple) else (values,)
    return optree.tree_map(convert, state)
