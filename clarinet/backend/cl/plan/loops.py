"""A whole loop in one launch.

The rows of a batch do not meet inside a recurrent step, so each group takes a share of them through every step, and
no group ever waits for another. A step whose rows do meet runs in one group.
"""

from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body, Code, ceil_div, render
from clarinet.backend.cl.kernels.emitter import Emitter, Nested
from clarinet.backend.cl.kernels.index import ZERO, Index, variable
from clarinet.backend.cl.plan.schedule import Schedule
from clarinet.graph import Graph, Node, placeholder
from clarinet.graph.elementwise import ELEMENTWISE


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

    def __init__(self, hardware: Hardware, node: Node, schedule: Callable[[Graph, Hardware], Schedule]) -> None:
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
        node, length = self.anchor, self.anchor.params["length"]
        whole: Graph = node.params["step"]
        first_slice = len(whole.inputs) - node.params["slices"]
        first_carry = first_slice - len(whole.updates)
        wanted = {n: x for n, x in enumerate(whole.outputs, len(whole.updates)) if n in self.results}
        step, sources = self._split(replace(whole, outputs=tuple(wanted.values())), whole.inputs[first_carry:])
        names = {name: emitter.fresh(name) for name in ("share", "moment", "length")}
        emitter.count(names["length"], length)
        share, moment = variable(names["share"], self.tiles), variable(names["moment"], max(length, 2))

        def window(inner: Node, outer: Node, part: bool = True, timed: bool = False) -> tuple[Node, Index]:
            offset = (moment * (self.tiles if part else 1) if timed else ZERO) + (share if part else ZERO)
            return outer, offset * inner.size

        places, starts = {}, {}
        for inner, (position, part) in sources.items():
            places[inner] = window(inner, node.inputs[position], part, position >= first_slice)
            if first_carry <= position < first_slice:
                first = placeholder(inner.shape, inner.dtype)
                state = self.results.get(position - first_carry) or Node(
                    "state", (), node.inputs[position].shape, inner.dtype
                )
                places[first], places[inner], starts[inner] = places[inner], window(inner, state), first
        one_core = replace(self.hardware, cores=1)
        setup = self.schedule(Graph((*starts, *starts.values()), (), starts), one_core)
        stepping = self.schedule(step, one_core)
        for inner, number in zip(stepping.outputs, wanted, strict=True):
            places[inner] = window(inner, self.results[number], timed=True)

        def place(inner: Node) -> tuple[Node, Index]:
            if inner not in places:
                places[inner] = window(inner, Node("temporary", (), (self.tiles, inner.size), inner.dtype))
            return places[inner]

        def stages(schedule: Schedule) -> list[tuple[int, str]]:
            texts = []
            for body in (body for level in schedule.levels for body in level):
                body.commits = False  # A step's updates are its own state, which a fault need not protect.
                nested = Nested(schedule.kept, emitter, place)
                text = body.code(schedule.kept, schedule.stored, nested).text
                texts.append((body.tiles, nested.declarations + text))
                self.local_bytes = max(self.local_bytes, body.local_bytes)
                self.flops += body.flops * length * self.tiles
            return texts

        text = render("loop.cl", kernel=self, setup=stages(setup), step=stages(stepping), **names)
        return Code(text, emitter.arguments, emitter.written)
