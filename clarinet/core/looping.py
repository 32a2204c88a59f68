"""Traces a Python function as the step of a loop."""

from collections.abc import Callable, Sequence
from typing import Any

import optree

from clarinet import graph
from clarinet.core.tensor import Tensor, convert, evaluate
from clarinet.core.tracing import Trace
from clarinet.core.variable import Variable
from clarinet.graph import Node, loop


def scan(step: Callable[[Any, Any], tuple[Any, Any]], first: Any, sequences: Any, length: int, reverse: bool) -> Any:
    """Runs `carry, y = step(carry, x)` along the first axis of `sequences`; returns the last carry and the stacked y.

    Variables that the step assigns are carried too.
    """
    first, sequences = optree.tree_map(convert, first), optree.tree_map(convert, sequences)
    starts, structure = optree.tree_flatten(first)
    series, series_structure = optree.tree_flatten(sequences)

    def traced(known: dict[Any, Node], assigned: Sequence[Variable]) -> tuple[Trace, list[Node], list[Node], Any, Any]:
        carries = [graph.placeholder(x.shape, x.dtype) for x in (*starts, *assigned)]
        slices = [graph.placeholder(x.shape[1:], x.dtype) for x in series]
        with Trace() as trace:
            trace.latest = known | dict(zip(assigned, carries[len(starts) :], strict=True))
            carry = structure.unflatten(map(Tensor, carries[: len(starts)]))
            carry, y = step(carry, series_structure.unflatten(map(Tensor, slices)))
            return trace, carries, slices, structure.flatten_up_to(carry), optree.tree_map(convert, y)

    # The first trace only finds which Variables the step reads and assigns.
    found = traced({}, [])[0]
    assigned = [variable for variable, node in found.latest.items() if node is not found.initial[variable]]
    known = {variable: variable.read().node for variable in found.latest}
    trace, carries, slices, following, y = traced(known, assigned)
    following = [_same_type(old, new) for old, new in zip(starts, following, strict=True)]
    following += [trace.latest[variable] for variable in assigned]
    firsts = [*(x.node for x in starts), *(known[variable] for variable in assigned)]
    scanned = loop.scan(
        dict(zip(carries, zip(firsts, following, strict=True), strict=True)),
        dict(zip(slices, (x.node for x in series), strict=True)),
        [x.node for x in optree.tree_leaves(y)],
        length,
        reverse,
    )
    finals = [Tensor(loop.final(scanned, carry)) for carry in carries]
    ys = optree.tree_map(lambda x: Tensor(loop.stacked(scanned, x.node)), y)
    evaluate(*finals, *optree.tree_leaves(ys))  # One run gives them all.
    for variable, value in zip(assigned, finals[len(starts) :], strict=True):
        variable.assign(value)
    return structure.unflatten(finals[: len(starts)]), ys


def _same_type(old: Tensor, new: Any) -> Node:
    node = convert(new, old.dtype if isinstance(new, int | float) else None).node
    if (node.shape, node.dtype) != (old.shape, old.dtype):
        raise ValueError(
            f"A loop's state must keep its shape and dtype: {old.dtype} {old.shape} became {node.dtype} {node.shape}."
        )
    return node
