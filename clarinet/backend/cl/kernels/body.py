"""A body: a C function of its tile's index, which computes some nodes together."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mako.lookup import TemplateLookup

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.emitter import Argument, Block, Emitter, Value, width_of
from clarinet.backend.cl.kernels.index import Index, lanes, variable
from clarinet.backend.cl.kernels.reducers import Reducer, reducer
from clarinet.graph import Node

SUMS_LOCAL_BYTES = 24 << 10


@cache
def _templates() -> TemplateLookup:
    return TemplateLookup([str(Path(__file__).parent)], strict_undefined=True, filesystem_checks=False)


def render(template: str, **names: Any) -> str:
    text: str = _templates().get_template(template).render(variable=variable, lanes=lanes, scalars=scalars, **names)
    return text


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def power_of_two(n: int) -> int:
    """The least one that is at least `n`."""
    return 1 << max(n - 1, 0).bit_length()


@dataclass
class Sum:
    """A reduction over rows that a body accumulates, of the node's operand or of an earlier body's partial states."""

    node: Node
    name: str
    merges: Sequence[Node] = ()
    partials: list[Node] = field(default_factory=list)  # Where each tile leaves its state, unless it has all rows.

    @property
    def reducer(self) -> Reducer:
        return reducer(self.node)

    @property
    def takes(self) -> Sequence[Node]:
        return self.merges or self.node.inputs

    def state_bytes(self, width: int) -> int:
        return scalars.held_bytes(self.node.dtype) * len(self.reducer.start) * width

    def state(self, slot: object) -> list[str]:
        return [f"{self.name}_{number}[{slot}]" for number in range(len(self.reducer.start))]


@dataclass
class Code:
    """A body as C: the statements of its function, and what to call it with."""

    text: str
    arguments: dict[str, Argument]
    written: set[Node]


class Body:
    """Computes `size` elements, each followed by the `members` that depend on just that element.

    Families whose elements form a table of `columns` can also add up `sums` over its rows, in `parts` shares.
    """

    template: str
    name: str
    tiles: int
    parts = 1
    local_bytes = 0
    flops = 0
    commits = False
    reuse: Sequence[float] = (1, 1)  # How often each element of each of the anchor's operands is evaluated.

    def __init__(self, hardware: Hardware, size: int, anchor: Node | None = None) -> None:
        self.hardware = hardware
        self.size = size
        self.anchor = anchor
        self.members: list[Node] = []
        self.sums: list[Sum] = []
        self.stored: set[Node] = set()
        # The values that this body makes, and the index at which its other statements can use each.
        self.values: dict[Node, Index | None] = {anchor: self.element} if anchor else {}

    @property
    def element(self) -> Index:
        return variable("element", self.size)

    def place(self, node: Node) -> Index | None:
        """The index at which this body would compute an elementwise `node`, if it can."""
        return self.element if node.size == self.size else None

    def add(self, node: Node) -> None:
        self.members.append(node)
        self.values[node] = self.place(node)

    def can_reduce(self, node: Node) -> bool:
        """Whether this body's elements line up with the (outer, rows, columns) operand of a reduction."""
        return False

    def reduce(self, node: Node) -> Sum | None:
        """Takes on a reduction. If the result is only partial, returns what another body must finish."""
        total = Sum(node, f"sum{len(self.sums)}")
        outer, _, columns = node.shape
        total.partials = [Node("partial", (), (outer, self.parts, columns), node.dtype) for _ in total.reducer.start]
        self.sums.append(total)
        self.values.update(dict.fromkeys(total.partials))
        return total

    def prepare(self, kept: Container[Node]) -> None:
        """Makes the choices that depend on everything that has joined the body."""

    def code(self, kept: Container[Node], stored: Container[Node], emitter: Emitter | None = None) -> Code:
        self.stored = {node for node in self.values if node in stored or node.op == "commit"}
        self.prepare(kept)
        emitter = emitter or Emitter(kept)
        text = render(self.template, kernel=self, emit=emitter)
        return Code(text, emitter.arguments, emitter.written)

    def merged_together(self, sums: Sequence[Sum], width: int) -> list[dict[int, Sum]]:
        """`sums` in batches whose threads' states fit in local memory, each by its offset there in bytes a thread."""
        batches: list[dict[int, Sum]] = []
        used = room = SUMS_LOCAL_BYTES // self.hardware.threads
        for total in sums:
            if used + total.state_bytes(width) > room:
                batches.append({})
                used = 0
            batches[-1][used] = total
            used += total.state_bytes(width)
        return batches

    def scratch_for_sums(self, width: int) -> int:
        batches = self.merged_together(self.sums, width)
        ends = [offset + total.state_bytes(width) for batch in batches for offset, total in batch.items()]
        return max(ends, default=0) * self.hardware.threads

    def compute(self, block: Block, nodes: Sequence[Node], index: Index) -> None:
        """Evaluates `nodes`, then stores those that other bodies read."""
        for node in nodes:
            if node not in block.known:
                block.known[node] = block.rounded(node, block.compute(node, index))
        for node in nodes:
            if node in self.stored:
                block.store(node.params.get("target", node), index, block.known[node])

    def _outcomes(self, block: Block, index: Index, result: str | None) -> dict[Node, str]:
        """Computes one vector of elements, given the anchor's `result`. Returns what is to be stored or summed."""
        if self.anchor and result:
            block.known[self.anchor] = block.rounded(
                self.anchor, block.define(self.anchor.dtype, width_of(index), result)
            )
        for node in self.members:
            block.known[node] = block.rounded(node, block.compute(node, index))
        needed = [node for node in block.known if node in self.stored] + [x for total in self.sums for x in total.takes]
        return {node: block.at_width(node, index, width_of(index)) for node in needed}

    def _settle(self, block: Block, outcomes: dict[Node, str], index: Index, slot: object) -> None:
        width = width_of(index)
        for node in (self.anchor, *self.members):
            if node in self.stored:
                block.store(node.params.get("target", node), index, Value(outcomes[node], width))
        for total in self.sums:
            taken, state = [outcomes[x] for x in total.takes], total.state(slot)
            step = (
                total.reducer.merge(state, taken, width) if total.merges else total.reducer.add(state, taken[0], width)
            )
            block.lines.append(step)

    def epilogue(self, emitter: Emitter, index: Index, result: str | None = None, slot: object = 0) -> str:
        """The C for one vector of elements, given the anchor's `result`. Sums go to their state number `slot`."""
        block = emitter.block()
        self._settle(block, self._outcomes(block, index, result), index, slot)
        return str(block)

    def split_epilogue(self, emitter: Emitter, index: Index, result: str | None, count: int) -> tuple[str, str, str]:
        """The epilogue of element number `turn` out of `count`, as declarations, then its loads, then its stores."""
        first, second = emitter.block(), emitter.block()
        outcomes = self._outcomes(first, index, result)
        arrays = {node: emitter.fresh("outcome") for node in outcomes}
        first.lines += [f"{arrays[node]}[turn] = {value};" for node, value in outcomes.items()]
        self._settle(second, {node: f"{array}[turn]" for node, array in arrays.items()}, index, 0)
        declared = (f"{scalars.held(node.dtype, width_of(index))} {array}[{count}];" for node, array in arrays.items())
        return " ".join(declared), str(first), str(second)

    def conclusion(self, emitter: Emitter, index: Index, slot: object = 0) -> str:
        """The C that stores one vector of each sum's state, at `index` of its (outer, parts, columns) partials."""
        block = emitter.block()
        for total in self.sums:
            for partial, state in zip(total.partials, total.state(slot), strict=True):
                block.store(partial, index, Value(state, width_of(index)))
        return str(block)

    @staticmethod
    def merge_steps(count: int) -> list[tuple[int, int]]:
        """A tree over `count` threads, as (threads left, states that each merges). It is wide, to save barriers."""
        steps = []
        while count > 1:
            ways = min(count, 8)
            count //= ways
            steps.append((count, ways))
        return steps
