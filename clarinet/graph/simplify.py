"""Rewrites that save work on every backend and change no result."""

from clarinet.graph.elementwise import ELEMENTWISE
from clarinet.graph.node import Node, constant
from clarinet.graph.reduction import neutral
from clarinet.graph.views import broadcast, concatenate, reshape, transpose

_REARRANGING = ("reshape", "transpose", "broadcast", "slice", "window")


def simplify(node: Node) -> Node:
    """One step towards a simpler node, for `Graph.rewritten`."""
    if not node.inputs or node.op == "loop" or (node.op == "custom" and node.size):
        return node
    x = node.inputs[0]
    if node.size == 0 or (node.op != "concatenate" and any(y.size == 0 for y in node.inputs)):
        return constant(_of_nothing(node), node.shape, node.dtype)
    if node.op in _REARRANGING and x.op == "constant":
        return constant(x.params["value"], node.shape, node.dtype)
    if node.op == "concatenate" and any(y.size == 0 for y in node.inputs):
        return concatenate([y for y in node.inputs if y.size], node.params["axis"])
    if node.op == x.op == "reshape":
        return reshape(x.inputs[0], node.shape)
    if node.op == "transpose":
        axes = node.params["axes"]
        if x.op == "transpose":
            return transpose(x.inputs[0], [x.params["axes"][axis] for axis in axes])
        moved = [axis for axis in axes if x.shape[axis] > 1]
        return reshape(x, node.shape) if moved == sorted(moved) else node
    return _simplify_elementwise(node) if node.op in ELEMENTWISE else node


def _of_nothing(node: Node) -> float:
    """What fills the result of an op on an empty input."""
    if "combine" in node.params:
        return neutral(node.params["combine"], node.dtype)
    return float("nan") if node.op == "variance" else float(node.params.get("fill", 0))


def _simplify_elementwise(node: Node) -> Node:
    values = [x.params["value"] if x.op == "constant" else None for x in node.inputs]
    if node.op in ("multiply", "divide") and values[1] == 1:
        return node.inputs[0]
    if node.op == "multiply" and values[0] == 1:
        return node.inputs[1]
    if node.op == "power" and values[1] in (1, 2):
        return node.inputs[0] if values[1] == 1 else node.inputs[0] * node.inputs[0]
    # Compute before broadcasting, on fewer elements.
    shapes = {x.inputs[0].shape if x.op == "broadcast" else node.shape for x in node.inputs if x.op != "constant"}
    if len(shapes) == 1 and (shape := shapes.pop()) != node.shape:
        small = [x.inputs[0] if x.inputs else constant(x.params["value"], shape, x.dtype) for x in node.inputs]
        return broadcast(Node(node.op, small, shape, node.dtype, **node.params), node.shape)
    return node
