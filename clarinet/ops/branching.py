"""Choosing between computations."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import optree

from clarinet import graph
from clarinet.core import Tensor, TensorLike, Variable, is_symbolic
from clarinet.core.tensor import holds_tensors
from clarinet.core.tracing import state
from clarinet.ops import conversion, numpy


def cond(pred: TensorLike, true_fn: Callable[[], Any], false_fn: Callable[[], Any]) -> Any:
    """`true_fn()` if `pred` holds, and otherwise `false_fn()`. See `switch` for what happens in compiled code."""
    return switch(conversion.cast(pred, "bool") if _is_unknown(pred) else bool(pred), [false_fn, true_fn])


def switch(index: TensorLike, branches: Sequence[Callable[..., Any]], *operands: Any) -> Any:
    """`branches[index](*operands)`, with the index limited to those that exist.

    When the index is traced, every branch is computed, so all must give the same shapes. Only the chosen one's
    results, assignments, checks and gradients count.
    """
    if not branches:
        raise ValueError("`switch` needs at least one branch.")
    if not _is_unknown(index):
        return branches[min(max(int(index), 0), len(branches) - 1)](*operands)
    index = conversion.cast(numpy.clip(numpy.reshape(index, ()), 0, len(branches) - 1), "int32")
    outcomes = [_isolated(branch, operands, index == position) for position, branch in enumerate(branches)]
    results, assignments = zip(*outcomes, strict=True)
    if trace := state.trace:
        for variable in dict.fromkeys(variable for assigned in assignments for variable in assigned):
            values = [Tensor(assigned.get(variable, trace.latest[variable])) for assigned in assignments]
            variable.assign(_chosen(index, *values))
    return optree.tree_map(functools.partial(_chosen, index), *results)


def _is_unknown(x: TensorLike) -> bool:
    return is_symbolic(x) or (state.trace is not None and holds_tensors(x))


def _isolated(branch: Callable[..., Any], operands: Sequence[Any], chosen: Tensor) -> tuple[Any, dict[Any, graph.Node]]:
    """A branch's result, and the assignments that it made, which are taken back."""
    trace = state.trace
    if trace is None or is_symbolic(chosen):
        return branch(*operands), {}
    before = dict(trace.latest)
    with graph.branch(chosen.node):
        result = optree.tree_map(lambda x: x.value if isinstance(x, Variable) else x, branch(*operands))
    before = trace.initial | before
    assigned = {variable: node for variable, node in trace.latest.items() if node is not before[variable]}
    trace.latest.update(before)
    return result, assigned


def _chosen(index: Tensor, *values: TensorLike) -> Tensor:
    if len(shapes := {conversion.shape(x) for x in values}) > 1:
        raise ValueError(f"Traced branches must give one shape, but got {' and '.join(sorted(map(str, shapes)))}.")
    result: Tensor = values[0]
    for position, value in enumerate(values[1:], 1):
        result = numpy.where(index == position, value, result)
    return result
