"""Decides which values are kept in memory. Every other one is recomputed inside each kernel that uses it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.access import STRIDED_VIEWS, VIEWS
from clarinet.backend.cl.kernels.body import Body
from clarinet.graph import Node, dtypes
from clarinet.graph.elementwise import ELEMENTWISE, TRANSCENDENTAL

ALWAYS_KEPT = frozenset({"input", "result", "copy", "commit", "reduce_rows", "reduce_columns"})
MAX_COST = 400
MAX_LEAVES = 24
MAX_DEPTH = 48  # The emitter recurses once for each op in a chain.
_COSTS = {"constant": 0, "iota": 0, "divide": 4, "hash": 6, "take": 10} | dict.fromkeys(TRANSCENDENTAL, 20)


@dataclass
class Expression:
    """What computing one element of a node in place takes."""

    cost: float
    leaves: dict[Node, None]  # The kept values that it reads.
    depth: int = 1
    replaces: bool = False  # It is the only use of a kept value, which can stay in registers if this one is kept.


def transparent(node: Node) -> bool:
    """Keeping it could only cost more than keeping its operand."""
    widens = node.op == "cast" and dtypes.itemsize(node.dtype) > dtypes.itemsize(node.inputs[0].dtype)
    return widens or node.op in VIEWS


def _searches(node: Node) -> bool:
    floats = node.op == "equal" and node.inputs[0].dtype in dtypes.FLOATS
    return floats and any(x.op in ("broadcast", "take") for x in node.inputs)


class _Uses:
    """How often each element of each node would be evaluated, if everything that uses it were kept."""

    def __init__(self, nodes: Sequence[Node], bodies: Mapping[Node, Body], outputs: set[Node]) -> None:
        self.times: dict[Node, float] = defaultdict(float)
        self.committed: set[Node] = set()
        self.matched: set[Node] = set()  # Searched for a maximum, so every use must see the same bits.
        self._repeated: set[Node] = set()  # One user alone evaluates it more than once.
        # The first node that all its uses lead to, before any that must be kept. The commit counts as one node.
        self._funnel: dict[Node, Node | None] = {}
        self._roots: set[Node] = set()
        commit = next((node for node in reversed(nodes) if node.op == "commit"), None)
        for node in reversed(nodes):
            root = node.op in ALWAYS_KEPT or node in bodies or node in outputs
            through = transparent(node) and not root
            user = self._funnel[node] if through else commit if node.op == "commit" else node
            if root:
                self._roots.add(node)
            for position, x in enumerate(node.inputs):
                if x in node.inputs[:position] and node not in bodies:
                    continue
                factor = bodies[node].reuse[position] if node in bodies else 1
                if node.op in STRIDED_VIEWS:
                    factor = node.size / x.size
                self.times[x] += factor * (self.times[node] if through else 1)
                if factor > 1 or (through and node in self._repeated):
                    self._repeated.add(x)
                self._funnel[x] = self._meeting(self._funnel[x], user) if x in self._funnel else user
                if _searches(node) or (through and node in self.matched):
                    self.matched.add(x)
                if node.op == "commit" or (node in self.committed and not root and node.op != "require"):
                    self.committed.add(x)

    def _meeting(self, first: Node | None, second: Node | None) -> Node | None:
        while first and second and first is not second:
            earlier, later = (first, second) if first.serial < second.serial else (second, first)
            first, second = None if earlier in self._roots else self._funnel[earlier], later
        return first and second

    def once(self, node: Node) -> bool:
        """Whether one evaluation serves all its uses."""
        return self.times[node] <= 1 or (self._funnel.get(node) is not None and node not in self._repeated)


def choose_kept(
    nodes: Sequence[Node], bodies: Mapping[Node, Body], outputs: set[Node], hardware: Hardware
) -> dict[Node, Expression]:
    """The values to keep, inputs first, each with its expression."""
    spare = 32 if hardware.cpu else 16  # Cheap instructions an element that cost less than a trip through memory.
    uses = _Uses(nodes, bodies, outputs)
    kept: dict[Node, Expression] = {}
    inline: dict[Node, Expression] = {}
    for node in nodes:
        expression = Expression(0 if node.op in VIEWS else _COSTS.get(node.op, 1), {})
        for x in dict.fromkeys(node.inputs):
            only_use = uses.once(x)
            if x in kept:
                expression.leaves[x] = None
                expression.replaces |= only_use and x.op != "input" and x.size == node.size and x not in outputs
            else:
                expression.leaves |= inline[x].leaves
                expression.depth = max(expression.depth, inline[x].depth + 1)
                # An operand that another operand is made from is evaluated only once.
                if not any(x in other.inputs and other in inline and other.op in ELEMENTWISE for other in node.inputs):
                    expression.cost += inline[x].cost * (x.shape[1] if node.op == "fold" else 1)
                expression.replaces |= only_use and inline[x].replaces and x.size == node.size
        forced = node.op in ALWAYS_KEPT or node in bodies or node in outputs
        forced |= expression.depth > MAX_DEPTH
        # A check must be over before the commit starts.
        forced |= node.op == "require" and node in uses.committed
        (kept if forced or _worth_keeping(node, expression, uses, spare) else inline)[node] = expression
    return kept


def _worth_keeping(node: Node, expression: Expression, uses: _Uses, spare: int) -> bool:
    if not node.inputs or transparent(node):
        return False
    if expression.cost > MAX_COST or len(expression.leaves) > MAX_LEAVES:
        return True
    trivial = node.size == 1 and expression.cost <= 4 and not expression.replaces
    if trivial and node not in uses.matched and node not in uses.committed:
        return False  # Each user computes it once, outside its loops, and need not wait a launch for it.
    if uses.once(node):
        return False
    times = uses.times[node]
    if expression.replaces or node in uses.matched or node.op == "fold" or expression.cost * (times - 1) > spare:
        return True
    size = node.size * dtypes.itemsize(node.dtype)
    reads = math.fsum(min(x.size, node.size) * dtypes.itemsize(x.dtype) for x in expression.leaves) / size
    return times * reads > reads + 1 + times
