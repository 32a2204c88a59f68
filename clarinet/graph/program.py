"""A whole computation, as a backend is given it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from clarinet.graph.node import DEFINITIONS, Node, scope, walk

Rule = Callable[[Node], Node]


@dataclass(frozen=True, eq=False)
class Graph:
    """Computes `outputs` from `inputs`, then overwrites each input in `updates` with its new value.

    Graphs of the same structure are equal.
    """

    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    updates: dict[Node, Node]

    def nodes(self) -> list[Node]:
        return walk([*self.outputs, *self.updates.values()])

    @cached_property
    def _structure(self) -> tuple[object, ...]:
        positions: dict[Node, int] = {}
        steps: list[object] = []
        for node in dict.fromkeys([*self.inputs, *self.nodes()]):
            positions[node] = len(steps)
            steps.append((node.signature(), *[positions[x] for x in node.inputs]))
        ends = [positions[node] for node in (*self.outputs, *self.updates, *self.updates.values())]
        return (*steps, *ends, len(self.outputs))

    def __hash__(self) -> int:
        return hash(self._structure)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._structure == other._structure

    def rewritten(self, rule: Rule) -> "Graph":
        """The graph with `rule` applied to each node, inputs first. Equal nodes are computed once.

        The rule returns its node or a replacement, whose new nodes are rewritten in turn.
        """
        done = {node: node for node in self.inputs}
        unique: dict[tuple[object, ...], Node] = {}

        def visit(roots: Sequence[Node]) -> None:
            for old in walk(roots, lambda node: () if node in done else node.inputs):
                if old in done:
                    continue
                inputs = tuple(done[x] for x in old.inputs)
                key = (old.signature(), inputs)
                if key not in unique:
                    node = old if inputs == old.inputs else old.with_inputs(inputs)
                    with scope(node.scope):
                        replacement = rule(node)
                    if replacement is node:
                        done[node] = node
                    else:
                        visit([replacement])
                    unique[key] = done[replacement]
                done[old] = unique[key]

        visit([*self.outputs, *self.updates.values()])
        updates = {old: done[new] for old, new in self.updates.items() if done[new] is not old}
        return Graph(self.inputs, tuple(done[node] for node in self.outputs), updates)

    def __str__(self) -> str:
        lines = [repr(node) for node in self.nodes()]
        lines += [f"%{old.serial} <- %{new.serial}" for old, new in self.updates.items()]
        return "\n".join([*lines, "return " + ", ".join(f"%{node.serial}" for node in self.outputs)])


def expand(node: Node, claimed: Container[str] = ()) -> Node:
    """A composite's definition, unless the backend has claimed its name."""
    if node.op in DEFINITIONS and node.op not in claimed:
        return DEFINITIONS[node.op](*node.inputs, **node.params)
    return node
