"""Decides which values are kept in memory. Every other one is recomputed inside each kernel that uses it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.access import VIEWS
from clarinet.backend.cl.kernels.body import Body
from clarinet.graph import Node, dtypes
from clarinet.graph.elementwise import TRANSCENDENTAL

ALWAYS_KEPT = frozenset({"input", "result", "copy", "commit", "reduce_rows", "reduce_columns"})
MAX_COST = 400
MAX_LEAVES = 24
_COSTS = {"constant": 0, "iota": 0, "divide": 4, "hash": 6, "take": 10} | dict.fromkeys(TRANSCENDENTAL, 20)


@dataclass
class Expression:
    """What computing one element of a node in place takes."""

    cost: float
    leaves: dict[Node, None]  # The kept values that it reads.
    replaces: bool = False  # It is the only use of a kept value, which can stay in registers if this one is kept.


class _Uses:
    """How often each element of each node would be evaluated, and by which kept values."""

    def __init__(self, nodes: Sequence[Node], bodies: Mapping[Node, Body], outputs: set[Node]) -> None:
        self.times: dict[Node, float] = defaultdict(float)
        self.repeated: set[Node] = set()  # One user alone evaluates it more than once.
        self.sinks: dict[Node, set[Node | None]] = defaultdict(set)  # None stands for the commit. Two are enough.
        self.committed: set[Node] = set()
        for node in reversed(nodes):
            root = node.op in ALWAYS_KEPT or node in bodies or node in outputs
            sinks = {None if node.op == "commit" else node} if root else self.sinks[node]
            for position, x in enumerate(node.inputs):
                if node.op in VIEWS:
                    factor = max(node.size / x.size, 1) if node.op != "pad" else 1
                    times = factor * (1 if root else self.times[node]) * min(node.size / x.size, 1)
                else:
                    times = factor = bodies[node].reuse[position] if node in bodies else 1
                if x not in node.inputs[:position]:
                    self.times[x] += times
                if factor > 1 or (node.op in VIEWS and node in self.repeated and not root):
                    self.repeated.add(x)
                if len(self.sinks[x]) < 2:
                    self.sinks[x] |= sinks
                if node.op == "commit" or (node in self.committed and not root and node.op != "require"):
                    self.committed.add(x)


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
            only_use = uses.times[x] <= 1
            if x in kept:
                expression.leaves[x] = None
                expression.replaces |= only_use and x.op != "input" and x.size == node.size and x not in outputs
            else:
                expression.leaves |= inline[x].leaves
                expression.cost += inline[x].cost * (x.shape[1] if node.op == "fold" else 1)
                expression.replaces |= only_use and inline[x].replaces and x.size == node.size
        forced = node.op in ALWAYS_KEPT or node in bodies or node in outputs
        # A check must be over before the commit starts.
        forced |= node.op == "require" and node in uses.committed
        (kept if forced or _worth_keeping(node, expression, uses, spare) else inline)[node] = expression
    return kept


def _worth_keeping(node: Node, expression: Expression, uses: _Uses, spare: int) -> bool:
    if node.op in VIEWS or not node.inputs:
        return False
    if expression.cost > MAX_COST or len(expression.leaves) > MAX_LEAVES:
        return True
    if node.size == 1 and expression.cost <= 4 and node not in uses.committed and not expression.replaces:
        return False  # Each user computes it once, outside its loops, and need not wait a launch for it.
    times = uses.times[node]
    if times <= 1 or (len(uses.sinks[node]) == 1 and node not in uses.repeated):
        return False
    if expression.replaces or node.op == "fold" or expression.cost * (times - 1) > spare:
        return True
    size = node.size * dtypes.itemsize(node.dtype)
    reads = math.fsum(min(x.size, node.size) * dtypes.itemsize(x.dtype) for x in expression.leaves) / size
    return times * reads > reads + 1 + times
