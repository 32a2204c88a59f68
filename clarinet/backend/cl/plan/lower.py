"""Rewrites a graph into the ops that kernels exist for, in the shapes that they take."""

import math
from collections.abc import Callable

from clarinet import graph
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import ordered
from clarinet.backend.cl.kernels.body import Body, ceil_div
from clarinet.backend.cl.kernels.cpu import conv as cpu_conv
from clarinet.backend.cl.kernels.cpu import gemm as cpu_gemm
from clarinet.backend.cl.kernels.cpu import winograd
from clarinet.backend.cl.kernels.custom import Custom
from clarinet.backend.cl.kernels.gpu import gemm as gpu_gemm
from clarinet.backend.cl.kernels.gpu import patches, tiles
from clarinet.backend.cl.kernels.scalars import HALVES
from clarinet.backend.cl.plan.convolutions import lower_conv, lower_filter_gradient
from clarinet.backend.cl.plan.pieces import copy, share_dtype, summed
from clarinet.graph import Graph, Node
from clarinet.graph.program import expand
from clarinet.graph.reduction import FEW
from clarinet.graph.simplify import simplify

LONG_ROW = 8192
BLOCK = 1024
MAX_PARTS = 16


def families(hardware: Hardware) -> dict[str, Callable[[Hardware, Node], Body]]:
    """The body for each op that has one to itself."""
    return {
        "gemm": cpu_gemm.Gemm if hardware.cpu else gpu_gemm.Gemm,
        "direct_conv": cpu_conv.Conv,
        "direct_filter_gradient": cpu_conv.FilterGradient,
        "winograd_conv": winograd.Conv,
        "winograd_filter_gradient": winograd.FilterGradient,
        "patch_conv": patches.Conv,
        "patch_filter_gradient": patches.FilterGradient,
        "scatter": ordered.Scatter,
        "running_sum": ordered.Cumsum,
        "merge": ordered.Merge,
        "custom": Custom,
    }


def lower(source: Graph, hardware: Hardware) -> Graph:
    def rule(node: Node) -> Node:
        simpler = simplify(node)
        if simpler is not node:
            return simpler
        if node.dtype == "float64" and not hardware.fp64:
            raise TypeError("This device has no float64. Cast to float32, or use the NumPy backend.")
        if node.dtype in HALVES and node.op in ("reduce", "variance", "scatter", "cumsum"):
            inputs = [graph.cast(node.inputs[0], "float32"), *node.inputs[1:]]
            return graph.cast(Node(node.op, inputs, node.shape, "float32", **node.params), node.dtype)
        return _RULES[node.op](node, hardware) if node.op in _RULES else node

    return source.rewritten(rule)


def _table(x: Node, first: int, last: int) -> Node:
    """`x` as (outer, rows, columns), where the rows are its axes from `first` to `last`."""
    return graph.reshape(
        x, [math.prod(part) for part in (x.shape[:first], x.shape[first : last + 1], x.shape[last + 1 :])]
    )


def _reduce(node: Node, hardware: Hardware) -> Node:
    x, axes = node.inputs[0], node.params["axes"]
    combine = node.params.get("combine", "variance")
    gap = next((a for a in reversed(range(axes[0], axes[-1])) if a not in axes and x.shape[a] > 1), None) if axes else 0
    if gap is not None:
        if node.op == "variance":
            return expand(node)
        inner = graph.reduce(x, combine, [axis for axis in axes if axis > gap])
        return graph.reduce(inner, combine, [axis for axis in axes if axis < gap])
    table = _table(x, axes[0], axes[-1])
    outer, rows, columns = table.shape
    along_rows = columns == 1 and axes[0] > 0
    if node.op == "variance" and (columns == 1 or rows <= FEW):
        return expand(node)
    if columns == 1 and rows > LONG_ROW and outer < 2 * hardware.cores:
        return graph.reshape(_reduce_long_rows(table, combine), node.shape)
    op = "reduce_rows" if along_rows else "fold" if rows <= FEW else "reduce_columns"
    return graph.reshape(Node(op, [table], (outer, 1, columns), node.dtype, combine=combine), node.shape)


def _reduce_long_rows(table: Node, combine: str) -> Node:
    """Folds a few long rows into blocks first, so that they are shared among cores and lanes."""
    outer, rows, _ = table.shape
    whole = rows // BLOCK * BLOCK
    blocks = graph.reduce(
        graph.reshape(graph.narrow(table, 1, range(whole)), (outer, rows // BLOCK, BLOCK)), combine, [1]
    )
    rest = graph.narrow(table, 1, range(whole, rows))
    return graph.reduce(graph.concatenate([graph.reshape(blocks, (outer, BLOCK, 1)), rest], 1), combine, [1])


def _matmul(node: Node, hardware: Hardware) -> Node:
    if node.dtype == "bool":
        return graph.cast(graph.matmul(*(graph.cast(x, "int32") for x in node.inputs)), "bool")
    batch, (m, k), n = math.prod(node.shape[:-2]), node.inputs[0].shape[-2:], node.shape[-1]
    if not hardware.cpu and m <= 2:  # So few rows would leave a tile of the product nearly empty.
        dtype, full = share_dtype(node, 2), (batch, m, k, n)
        a, b = (graph.cast(x, dtype) for x in node.inputs)
        a, b = (
            graph.broadcast(graph.reshape(a, (batch, m, k, 1)), full),
            graph.broadcast(graph.reshape(b, (batch, 1, k, n)), full),
        )
        return graph.reshape(graph.cast(graph.reduce(a * b, "add", [2]), node.dtype), node.shape)
    if hardware.cpu:
        splits = cpu_gemm.Gemm.splits_for(hardware, batch, m, n, k)
        return summed(node, Node("gemm", node.inputs, (splits, batch, m, n), share_dtype(node, splits)))
    tile, splits = tiles.choose(hardware, node.dtype, batch, m, n, k)
    return summed(node, Node("gemm", node.inputs, (splits, batch, m, n), share_dtype(node, splits), tile=tile))


def _cumsum(node: Node, hardware: Hardware) -> Node:
    table = _table(node.inputs[0], node.params["axis"], node.params["axis"])
    outer, rows, columns = table.shape
    if rows <= BLOCK:
        return graph.reshape(Node("running_sum", [table], table.shape, node.dtype), node.shape)
    # Sum within blocks, and add to each the total of the blocks before it.
    length = BLOCK // 8
    count = ceil_div(rows, length)
    padded = graph.pad(table, [(0, 0), (0, count * length - rows), (0, 0)])
    within = graph.cumsum(graph.reshape(padded, (outer, count, length, columns)), 2)
    totals = graph.cumsum(graph.narrow(within, 2, range(length - 1, length)), 1)
    whole = within + graph.broadcast(graph.pad(totals, [(0, 0), (1, -1), (0, 0), (0, 0)]), within.shape)
    return graph.reshape(graph.narrow(graph.reshape(whole, padded.shape), 1, range(rows)), node.shape)


def _concatenate(node: Node, hardware: Hardware) -> Node:
    """Many parts are joined in rounds, since a kernel takes few pointers and tests each part in turn."""
    if len(node.inputs) <= MAX_PARTS:
        return node
    runs = [node.inputs[start : start + MAX_PARTS] for start in range(0, len(node.inputs), MAX_PARTS)]
    return graph.concatenate([copy(graph.concatenate(run, **node.params)) for run in runs], **node.params)


def _argsort(node: Node, hardware: Hardware) -> Node:
    order = graph.broadcast(graph.iota(node.shape[-1]), node.shape)
    (keys,) = node.inputs
    keys = keys if keys.op == "input" else copy(keys)  # Each comparison must see the same bits.
    for doubling in range((node.shape[-1] - 1).bit_length()):
        order = Node("merge", [keys, order], node.shape, node.dtype, run=1 << doubling)
    return order


def _custom(node: Node, hardware: Hardware) -> Node:
    inputs = tuple(x if x.op in ("input", "copy") or not x.size else copy(x) for x in node.inputs)
    return node if inputs == node.inputs else node.with_inputs(inputs)


_RULES: dict[str, Callable[[Node, Hardware], Node]] = {
    "reduce": _reduce,
    "variance": _reduce,
    "matmul": _matmul,
    "conv": lower_conv,
    "conv_filter_gradient": lower_filter_gradient,
    "concatenate": _concatenate,
    "cumsum": _cumsum,
    "argsort": _argsort,
    "custom": _custom,
}
