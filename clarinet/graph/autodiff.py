"""Reverse-mode differentiation. Gradients are ordinary nodes, so they fuse and can be differentiated again."""

from collections.abc import Callable, Sequence

from clarinet.graph import dtypes
from clarinet.graph.elementwise import where
from clarinet.graph.node import GRADIENTS, Node, beside, gradient_of, guard, scope, walk
from clarinet.graph.views import broadcast

Backward = Callable[[Node, Node], Sequence[Node | None]]


def with_gradient(value: Node, sources: Sequence[Node], backward: Backward) -> Node:
    """`value`, except that `backward(upstream, result)` gives the gradients of `sources`."""
    return Node("identity", (value, *sources), value.shape, value.dtype, backward=backward)


def stop_gradient(x: Node) -> Node:
    return with_gradient(x, (), lambda upstream, result: ())


@gradient_of("identity")
def _identity_gradient(upstream: Node, result: Node, *inputs: Node, backward: Backward) -> list[Node | None]:
    return [None, *backward(upstream, result)]


def gradients(
    seeds: Sequence[tuple[Node, Node]], sources: Sequence[Node], recorded: Callable[[Node], bool] = lambda node: True
) -> list[Node | None]:
    """The gradient of each source, or None where no target depends on it.

    `seeds` pairs each target with its upstream gradient. Gradients pass only through nodes that are `recorded`.
    """

    def differentiable_inputs(node: Node) -> Sequence[Node]:
        if not recorded(node) or node.dtype not in dtypes.FLOATS:
            return ()
        return node.inputs[1:] if node.op == "identity" else node.inputs

    order = walk([target for target, _ in seeds], differentiable_inputs)
    reached = {source for source in sources if source.dtype in dtypes.FLOATS}
    passing = []
    for node in order:
        if any(x in reached for x in differentiable_inputs(node)):
            reached.add(node)
            passing.append(node)

    totals: dict[Node, Node] = {}
    results: dict[Node, dict[Node, Node]] = {}  # A scan has a gradient for each of its results.

    def add(node: Node, gradient: Node | None) -> None:
        if gradient is not None and node in reached:
            assert (gradient.shape, gradient.dtype) == (node.shape, node.dtype), (node, gradient)
            totals[node] = totals[node] + gradient if node in totals else gradient

    for target, seed in seeds:
        add(target, seed)
    for node in reversed(passing):
        if node in totals and node.op in ("final", "stacked"):
            results.setdefault(node.inputs[0], {})[node] = totals[node]
        elif upstream := totals.get(node) or results.get(node):
            with beside(node):
                shares = GRADIENTS[node.op](upstream, node, *node.inputs, **node.params)
            with scope(node.scope):
                for x, share in zip(node.inputs, shares, strict=True):
                    add(x, share and _leaving_branch(share, node, x))
    return [totals.get(source) for source in sources]


def _leaving_branch(share: Node, node: Node, x: Node) -> Node:
    """A branch that is not chosen gets a gradient of zero, but may make NaN of it. That must not get out to `x`."""
    if node.guard is None or node.guard in (x.guard, guard.get()):
        return share
    return where(broadcast(node.guard, share.shape), share, 0)
