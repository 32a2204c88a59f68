"""`scan`: a loop with its own gradient, so that sequences are never unrolled.

The step of a scan is ordinary graph, above the nodes that stand for its carries and for a slice of each sequence.
Any value of the step can be asked for afterwards, stacked over time. That is how the backward loop gets what it keeps
from the forward one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from clarinet.graph import dtypes
from clarinet.graph.autodiff import gradients
from clarinet.graph.contraction import matmul, swapped
from clarinet.graph.elementwise import cast
from clarinet.graph.node import Node, constant, gradient_of, placeholder, walk
from clarinet.graph.reduction import reduce
from clarinet.graph.views import broadcast, reshape, transpose

_COSTLY = ("matmul", "conv", "stacked", "final")  # The backward loop keeps these, and computes the rest again.


@dataclass(frozen=True, eq=False)
class Loop:
    """A scan's inputs give the `constants`, the first `carries`, and the sequences of the `slices`, in that order."""

    constants: tuple[Node, ...]
    carries: tuple[Node, ...]
    slices: tuple[Node, ...]
    following: tuple[Node, ...]  # Each carry's next value.
    inside: dict[Node, None]  # What each step computes.
    length: int
    reverse: bool

    @property
    def bound(self) -> tuple[Node, ...]:
        return (*self.constants, *self.carries, *self.slices)


def scan(
    carries: Mapping[Node, tuple[Node, Node]],
    slices: Mapping[Node, Node],
    results: Sequence[Node],
    length: int,
    reverse: bool = False,
) -> Node:
    """Loops with each carry's (first, next) value and each slice's sequence. Read it with `final` and `stacked`.

    Whatever the carries and `results` need that does not change from step to step is computed once, beforehand.
    """
    varying = {*carries, *slices}
    start = min(node.serial for node in varying)
    roots = [*(following for _, following in carries.values()), *results]
    order = walk(roots, lambda node: () if node in varying or node.serial < start else _needs(node))
    inside: dict[Node, None] = {}
    for node in order:
        free = node.op in ("broadcast", "constant") and node.serial > start
        if node not in carries and node not in slices and (free or not varying.isdisjoint(_needs(node))):
            inside[node] = None
            if not varying.isdisjoint(_needs(node)):
                varying.add(node)
    used = walk(roots, lambda node: _needs(node) if node in inside else ())
    constants = tuple(node for node in used if node not in inside and node not in varying)
    loop = Loop(constants, tuple(carries), tuple(slices), tuple(roots[: len(carries)]), inside, length, reverse)
    return Node(
        "scan", [*constants, *(first for first, _ in carries.values()), *slices.values()], (), "float32", loop=loop
    )


def _needs(node: Node) -> Sequence[Node]:
    """The inputs, and the guard that the node's gradient uses."""
    return (*node.inputs, node.guard) if node.guard else node.inputs


def final(scanned: Node, carry: Node) -> Node:
    return Node("final", [scanned], carry.shape, carry.dtype, of=carry)


def stacked(scanned: Node, node: Node) -> Node:
    """The value of `node` at each step, in the order of the sequences."""
    loop: Loop = scanned.params["loop"]
    shape = (loop.length, *node.shape)
    if node in loop.slices:
        return scanned.inputs[loop.bound.index(node)]
    if node in loop.constants:
        return broadcast(node, shape)
    if node.op == "transpose" and node in loop.inside:
        return transpose(stacked(scanned, node.inputs[0]), [0, *(axis + 1 for axis in node.params["axes"])])
    if node.op == "reshape" and node in loop.inside:
        return reshape(stacked(scanned, node.inputs[0]), shape)
    return Node("stacked", [scanned], shape, node.dtype, of=node)


def _summed(scanned: Node, node: Node) -> Node:
    """The sum of `node` over all steps. A weight's gradient becomes one product, outside the loop."""
    loop: Loop = scanned.params["loop"]
    if node in loop.inside:
        if node.op in ("add", "reshape", "transpose", "pad", "negative"):
            if node.params.get("fill", 0) == 0:
                return node.with_inputs([_summed(scanned, x) for x in node.inputs])
        elif node.op == "cast" and node.inputs[0].dtype in dtypes.FLOATS:
            return cast(_summed(scanned, node.inputs[0]), node.dtype)
        elif node.op == "reduce" and node.params["combine"] == "add":
            axes = [0, *(axis + 1 for axis in node.params["axes"])]
            return reshape(reduce(stacked(scanned, node.inputs[0]), "add", axes), node.shape)
        elif node.op == "conv_filter_gradient":
            images = [reshape(stacked(scanned, x), (loop.length * x.shape[0], *x.shape[1:])) for x in node.inputs]
            return node.with_inputs(images)
        elif node.op == "matmul" and node.ndim == 2:
            depth = loop.length * node.inputs[1].shape[0]
            a, b = swapped(stacked(scanned, node.inputs[0])), stacked(scanned, node.inputs[1])
            return matmul(swapped(reshape(a, (depth, node.shape[0]))), reshape(b, (depth, node.shape[1])))
    return reshape(reduce(stacked(scanned, node), "add", [0]), node.shape)


@gradient_of("scan")
def _scan_gradient(upstream: Mapping[Node, Node], scanned: Node, *inputs: Node, loop: Loop) -> list[Node | None]:
    """Another scan, in the other direction. `upstream` has the gradient of each of the scan's results."""
    slices = {node: stacked(scanned, node) for node in (*loop.carries, *loop.slices)}
    slices |= {node: stacked(scanned, node) for node in loop.inside if node.op in _COSTLY}
    flowing = {carry: placeholder(carry.shape, carry.dtype) for carry in loop.carries if carry.dtype in dtypes.FLOATS}
    last = {carry: constant(0, carry.shape, carry.dtype) for carry in flowing}
    seeds = [(new, flowing[old]) for old, new in zip(loop.carries, loop.following, strict=True) if old in flowing]
    for result, gradient in upstream.items():
        node = result.params["of"]
        if result.op == "final":
            last[node] = last[node] + gradient
        else:
            seeds.append((node, placeholder(node.shape, node.dtype)))
            slices[seeds[-1][1]] = gradient
    found = gradients(seeds, loop.bound, loop.inside.__contains__)
    shares = {node: share for node, share in zip(loop.bound, found, strict=True) if share}
    carries = {
        node: (last[carry], shares.get(carry) or constant(0, carry.shape, carry.dtype))
        for carry, node in flowing.items()
    }
    backward = scan(carries, slices, list(shares.values()), loop.length, not loop.reverse)

    def each(
        nodes: Sequence[Node], read: Callable[[Node, Node], Node], table: Mapping[Node, Node]
    ) -> list[Node | None]:
        return [read(backward, table[node]) if node in table else None for node in nodes]

    return (
        each(loop.constants, _summed, shares) + each(loop.carries, final, flowing) + each(loop.slices, stacked, shares)
    )
