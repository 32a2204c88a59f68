"""Cuts a Graph out of the nodes that tensors hold."""

from collections import defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence

from clarinet.graph.loop import Loop
from clarinet.graph.node import Node, placeholder, walk
from clarinet.graph.program import Graph


class UnboundError(TypeError):
    def __init__(self) -> None:
        super().__init__(
            "This tensor has no value yet, because its function is being compiled. To branch on it, use `ops.cond` or "
            "`ops.where`; to look at it, run the function eagerly, as `compile(run_eagerly=True)` does."
        )


def _operands(node: Node) -> Sequence[Node]:
    """The inputs, without those that only a gradient uses."""
    return node.inputs[:1] if node.op == "identity" else node.inputs


def _awaited(node: Node) -> Sequence[Node]:
    return () if node.value else _operands(node)


def extract(inputs: Sequence[Node], outputs: Sequence[Node], updates: Mapping[Node, Node]) -> tuple[Graph, list[Node]]:
    """A copy of the computation that holds no memory, and the nodes with a value that it takes after `inputs`."""
    given = set(inputs)
    order = walk([*outputs, *updates.values()], lambda node: () if node in given else _awaited(node))
    known = [node for node in order if node.value and node not in given]
    return _copy(order, [*inputs, *known], outputs, updates), known


def outline(outputs: Sequence[Node]) -> tuple[Hashable, list[Node]]:
    """A key that is equal only where `extract` gives equal Graphs, and far cheaper. Also the nodes that it covers."""
    order = walk(outputs, _awaited)
    positions: dict[Node, int] = {}
    key: list[Hashable] = []
    for node in order:
        positions[node] = len(positions)
        if node.value:
            key.append((node.shape, node.dtype))
        elif node.op == "identity":
            key.append(positions[node.inputs[0]])
        elif node.op == "scan":
            return extract([], outputs, {})[0], order
        else:
            key.append((node.signature(), *map(positions.get, node.inputs)))
    return (len(order), *key, *map(positions.get, outputs)), order


def _copy(
    order: Sequence[Node], inputs: Sequence[Node], outputs: Sequence[Node], updates: Mapping[Node, Node]
) -> Graph:
    copies = {node: placeholder(node.shape, node.dtype) for node in inputs}
    wanted: dict[Node, list[Node]] = defaultdict(list)
    for node in order:
        if node.op == "stacked" and node not in copies and node.params["of"] not in wanted[node.inputs[0]]:
            wanted[node.inputs[0]].append(node.params["of"])
    for node in order:
        if node in copies:
            continue
        operands = [copies[x] for x in _operands(node)]
        match node.op:
            case "input":
                raise UnboundError
            case "identity":
                copy = operands[0]
            case "scan":
                copy = _closed(node, operands, wanted[node])
            case "final" | "stacked":
                carries = node.inputs[0].params["loop"].carries
                listed, before = (carries, 0) if node.op == "final" else (wanted[node.inputs[0]], len(carries))
                copy = Node("result", operands, node.shape, node.dtype, number=before + listed.index(node.params["of"]))
            case _:
                copy = node.with_inputs(operands)
        copies[node] = copy
    return Graph(
        tuple([copies[node] for node in inputs]),
        tuple([copies[node] for node in outputs]),
        {copies[old]: copies[new] for old, new in updates.items()},
    )


def _closed(scanned: Node, operands: Sequence[Node], outputs: Sequence[Node]) -> Node:
    """A scan as backends see it: a "loop" over the Graph `step`, whose updates are the carries.

    The step's inputs are constants, then carries, then `slices` slices. Its results are the last value of each
    carry, then each output stacked.
    """
    loop: Loop = scanned.params["loop"]
    order = walk([*loop.carries, *loop.following, *outputs], lambda x: _operands(x) if x in loop.inside else ())
    used: Container[Node] = set(order)
    kept = {inner: outer for inner, outer in zip(loop.bound, operands, strict=True) if inner in used}
    step = _copy(order, list(kept), outputs, dict(zip(loop.carries, loop.following, strict=True)))
    slices = sum(node in used for node in loop.slices)
    closed = Node(
        "loop", list(kept.values()), (), "float32", step=step, slices=slices, length=loop.length, reverse=loop.reverse
    )
    closed.scope = scanned.scope
    return closed
