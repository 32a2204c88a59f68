"""A whole loop in one launch.

The rows of a batch do not meet inside a recurrent step, so each group takes a share of them through every step, and
no group ever waits for another. A step whose rows do meet runs in one group.
"""

from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body, Code, ceil_div, render
from clarinet.backend.cl.kernels.emitter import Emitter, Nested
from clarinet.backend.cl.kernels.index import ZERO, Index, variable
from clarinet.backend.cl.plan.memory import aligned, bytes_of
from clarinet.graph import Graph, Node, placeholder
from clarinet.graph.elementwise import ELEMENTWISE

if TYPE_CHECKING:  # Scheduling a loop schedules its step.
    from clarinet.backend.cl.plan.schedule import Schedule

LOCAL_BYTES = 8 << 10  # For the values of a step.


class _RowsMeet(Exception):
    pass


def share_of_rows(step: Graph, varying: Container[Node], shares: int) -> tuple[Graph, dict[Node, tuple[int, bool]]]:
    """`step` for one of `shares` equal parts of its first axis.

    Also returns, for each new input, the position of the old one and whether it is a part of that or the whole.
    """
    sources: dict[Node, tuple[int, bool]] = {}

    @cache
    def rebuilt(node: Node, part: bool) -> Node:
        if part and (not node.shape or node.shape[0] % shares):
            raise _RowsMeet
        shape = (node.shape[0] // shares, *node.shape[1:]) if part else node.shape
        if node.op == "input":
            if node in varying and not part and shares > 1:
                raise _RowsMeet
            copy = placeholder(shape, node.dtype)
            sources[copy] = step.inputs.index(node), part
            return copy
        parts = _parted_inputs(node) if part else [False] * len(node.inputs)
        params = node.params
        if part and node.op == "slice":
            params = {"ranges": (range(shape[0]), *params["ranges"][1:])}
        copy = Node(
            node.op, [rebuilt(x, p) for x, p in zip(node.inputs, parts, strict=True)], shape, node.dtype, **params
        )
        copy.scope = node.scope
        return copy

    part = shares > 1
    updates = {rebuilt(old, part): rebuilt(new, part) for old, new in step.updates.items()}
    outputs = tuple(rebuilt(node, part) for node in step.outputs)
    return Graph(tuple(sources), outputs, updates), sources


def _parted_inputs(node: Node) -> list[bool]:
    """For some rows of `node`: which inputs give the matching rows, and which are needed whole."""
    op, params = node.op, node.params
    if op in ("matmul", "conv"):
        return [True, op == "matmul" and node.ndim > 2]
    if op == "broadcast":
        return [node.inputs[0].shape[0] > 1]
    if op == "take" and node.inputs[1].ndim:
        return [False, True]
    if (
        op in ELEMENTWISE
        or op in ("constant", "reshape")
        or (op == "transpose" and params["axes"][0] == 0)
        or (op == "slice" and params["ranges"][0] == range(node.inputs[0].shape[0]))
        or (op in ("reduce", "variance") and 0 not in params["axes"])
        or (op in ("pad", "concatenate", "window", "cumsum") and params["axis"] > 0)
    ):
        return [True] * len(node.inputs)
    raise _RowsMeet


class LoopBody(Body):
    """Runs the bodies of a step one after another, with its values at offsets in this body's buffers."""

    name = "loop"
    anchor: Node

    def __init__(self, hardware: Hardware, node: Node, schedule: Callable[[Graph, Hardware], "Schedule"]) -> None:
        super().__init__(hardware, 0, node)
        self.values[node] = None
        self.schedule = schedule
        self.results: dict[int, Node] = {}
        self.reuse = [1] * len(node.inputs)

    def place(self, node: Node) -> Index | None:
        return None

    def attach(self, result: Node) -> None:
        self.results[result.params["number"]] = result
        self.values[result] = None

    def _split(self, step: Graph, varying: Container[Node]) -> tuple[Graph, dict[Node, tuple[int, bool]]]:
        rows = min((node.shape[0] for node in (*step.updates, *step.outputs) if node.shape), default=1)
        hardware = self.hardware
        counts = [count for count in range(1, min(rows, 1024) + 1) if rows % count == 0]
        # A CPU wants enough rows to fill its register tiles; a GPU wants every core at work.
        wanted = max(min(hardware.cores, rows // 4), ceil_div(rows, 32), 1) if hardware.cpu else hardware.cores
        self.tiles = min(counts, key=lambda count: ceil_div(count, wanted) / count)
        try:
            return share_of_rows(step, varying, self.tiles)
        except _RowsMeet:
            self.tiles = 1
            return share_of_rows(step, varying, 1)

    def code(self, kept: Container[Node], stored: Container[Node], emitter: Emitter | None = None) -> Code:
        emitter = emitter or Emitter(kept)
        node = self.anchor
        whole: Graph = node.params["step"]
        first_slice = len(whole.inputs) - node.params["slices"]
        first_carry = first_slice - len(whole.updates)
        wanted = {n: x for n, x in enumerate(whole.outputs, len(whole.updates)) if n in self.results}
        step, sources = self._split(replace(whole, outputs=tuple(wanted.values())), whole.inputs[first_carry:])
        # A user's kernel takes global pointers, and an inner loop has no local memory of its own.
        near = not (
            self.hardware.cpu or isinstance(emitter, Nested) or any(x.op in ("custom", "loop") for x in step.nodes())
        )
        places = _Places(emitter, self.tiles, node.params["length"], LOCAL_BYTES if near else 0)
        starts, ends, sequences = {}, {}, []
        for inner, (position, part) in sources.items():
            outer = node.inputs[position]
            if first_carry <= position < first_slice:
                starts[inner] = places.put(placeholder(inner.shape, inner.dtype), outer)
                if result := self.results.get(position - first_carry):
                    ends[places.put(placeholder(inner.shape, inner.dtype), result)] = inner
            else:
                places.put(inner, outer, part, timed=position >= first_slice)
                sequences += [inner] * (position >= first_slice)
        one_core = replace(self.hardware, cores=1, local_bytes=self.hardware.local_bytes - places.room)
        stepping = self.schedule(step, one_core)
        for inner, number in zip(stepping.outputs, wanted, strict=True):
            places.put(inner, self.results[number], timed=True)
        before, after = (self.schedule(Graph((*x, *x.values()), (), x), one_core) for x in (starts, ends))
        stages = [self._stages(schedule, emitter, places) for schedule in (before, stepping, after)]
        ahead = emitter.block()
        upcoming = [(inner, *emitter.locate(*places.of(inner))) for inner in sequences]
        streams = [(emitter.pointer(x), ahead.integer(at), inner.size) for inner, x, at in upcoming if x.op != "local"]
        text = render("loop.cl", kernel=self, stages=stages, streams=streams, **places.names)
        self.local_bytes += places.used
        return Code(text, emitter.arguments, emitter.written)

    def _stages(self, schedule: "Schedule", emitter: Emitter, places: "_Places") -> list[tuple[int, str, bool]]:
        """Each body's tiles, its C, and whether the group must then wait for all its threads."""
        stages = []
        for level in schedule.levels:
            for body in sorted(level, key=lambda body: bool(body.sums or body.anchor)):
                body.commits = False  # A step's updates are its own state, which a fault need not protect.
                nested = Nested(schedule.kept, emitter, places.of)
                text = body.code(schedule.kept, schedule.stored, nested).text
                stages.append((body.tiles, nested.declarations + text, body.local_bytes > 0))
                self.local_bytes = max(self.local_bytes, ceil_div(body.local_bytes, 64) * 64)
                self.flops += body.flops * self.anchor.params["length"] * self.tiles
            stages[-1] = (*stages[-1][:2], True)
        return stages


class _Places:
    """Where each value of a step lives: in a part of one of the loop's buffers, or in local memory."""

    def __init__(self, emitter: Emitter, shares: int, length: int, room: int) -> None:
        self.names = {name: emitter.fresh(name) for name in ("share", "moment", "length", "nearby")}
        emitter.count(self.names["length"], length)
        self.room, self.used = room, 0
        self._shares = shares
        self._share, self._moment = (
            variable(self.names["share"], shares),
            variable(self.names["moment"], max(length, 2)),
        )
        self._places: dict[Node, tuple[Node, Index]] = {}

    def put(self, inner: Node, outer: Node, part: bool = True, timed: bool = False) -> Node:
        offset = (self._moment * (self._shares if part else 1) if timed else ZERO) + (self._share if part else ZERO)
        self._places[inner] = outer, offset * inner.size
        return inner

    def of(self, inner: Node) -> tuple[Node, Index]:
        if inner not in self._places:
            size = aligned(bytes_of(inner))
            if self.used + size <= self.room:
                start = f"{self.names['nearby']} + {self.used // 16}"
                self.put(inner, Node("local", (), inner.shape, inner.dtype, start=start), part=False)
                self.used += size
            else:
                self.put(inner, Node("temporary", (), (self._shares, inner.size), inner.dtype))
        return self._places[inner]
