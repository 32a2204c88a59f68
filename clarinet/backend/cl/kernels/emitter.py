"""Writes the straight-line C that computes an expression's element, or a vector of them, at an index."""

import itertools
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clarinet.backend.cl.kernels import access, scalars
from clarinet.backend.cl.kernels.index import ZERO, Atom, Index, variable
from clarinet.graph import Fault, Node, dtypes
from clarinet.graph.node import LITERALS


@dataclass(frozen=True)
class Check:
    """A fault that a kernel can report, with a float's bits or with an integer."""

    fault: Fault
    floating: bool


Argument = Node | Check | tuple[float, str]  # A buffer, a check's code, or a number with its dtype.


class Value(NamedTuple):
    """A C variable or literal."""

    text: str
    width: int


class Emitter:
    """Collects the parameters of one body. Nodes that are `kept` in memory are loaded; others are computed in place.

    Buffers, counts and constants are all parameters, so that one function serves every layer of the same shape.
    """

    def __init__(self, kept: Container[Node]) -> None:
        self.kept = kept
        self.arguments: dict[str, Argument] = {}
        self.written: set[Node] = set()
        self.accesses: list[tuple[Node, Index]] = []
        self.gathers = 0  # Vectors that had to be built lane by lane.
        self.divisions: set[Atom] = set()
        self._names: dict[object, str] = {}
        self._counter = itertools.count()

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._counter)}"

    def parameter(self, key: object, argument: Argument, prefix: str) -> str:
        if key not in self._names:
            self._names[key] = f"{prefix}{len(self._names)}"
            self.arguments[self._names[key]] = argument
        return self._names[key]

    def pointer(self, node: Node, write: bool = False) -> str:
        if node.op == "local":
            return f"((local {scalars.STORED[node.dtype]} *)({node.params['start']}))"
        if write:
            self.written.add(node)
        return self.parameter(node, node, "buffer")

    def locate(self, node: Node, index: Index) -> tuple[Node, Index]:
        """The buffer that holds an element of a kept node, and its index there."""
        return node, index

    def count(self, name: str, value: int) -> None:
        """Declares an integer parameter."""
        self.arguments[name] = (value, "index")

    def block(self, known: dict[Node, Value] | None = None) -> "Block":
        return Block(self, dict(known or {}))

    def read(self, node: Node, index: Index, use: str | Callable[[str], str], width: int | None = None) -> str:
        """A C block that computes `node` at `index`, and ends in the statement `use` makes of the variable."""
        block = self.block()
        name = block.at_width(node, index, width or width_of(index))
        block.lines.append(use.format(name) if isinstance(use, str) else use(name))
        return str(block)

    def address(self, node: Node, index: Index, use: Callable[[str, list[str]], str]) -> str:
        block = self.block()
        found = block.address(node, index)
        assert found
        block.lines.append(use(*found))
        return str(block)

    def streams(self, roots: Sequence[Node], index: Index, order: Index, made: Container[Node] = ()) -> list[Node]:
        """The buffers that `roots` at `index` read at `order`: each is passed over once, in step with them."""
        probe = Emitter(self.kept)
        for node in roots:
            (probe.block().compute if node in made else probe.block().value)(node, index)
        return list(dict.fromkeys(x for x, at in probe.accesses if at == order and x not in made))

    def own_streams(self, node: Node) -> list[Node]:
        return self.streams([node], variable("own", node.size), variable("own", node.size))

    def prefetch(self, nodes: Sequence[Node], element: str) -> str:
        """Asks for the cache line of one element of each buffer."""
        return " ".join(f"PREFETCH({self.pointer(node)} + {element});" for node in nodes)

    def write(self, node: Node, index: Index, value: str) -> str:
        block = self.block()
        block.store(node, index, block.define(node.dtype, width_of(index), value))
        return str(block)


class Nested(Emitter):
    """Emits a body inside another's function. `place` gives each of its values an offset in an outer buffer."""

    def __init__(self, kept: Container[Node], outer: Emitter, place: Callable[[Node], tuple[Node, Index]]) -> None:
        super().__init__(kept)
        self.arguments, self.written = outer.arguments, outer.written
        self._names, self._counter = outer._names, outer._counter
        self._outer, self._place = outer, place
        self.declarations = ""

    def locate(self, node: Node, index: Index) -> tuple[Node, Index]:
        buffer, offset = self._place(node)
        return self._outer.locate(buffer, offset + index)

    def prefetch(self, nodes: Sequence[Node], element: str) -> str:
        return ""

    def count(self, name: str, value: int) -> None:
        self.declarations += f"const index_t {name} = {value};\n"


def _space(buffer: Node) -> str:
    return "local" if buffer.op == "local" else "global"


def width_of(index: Index) -> int:
    return lane.number if (lane := index.lane) else 1


class Block:
    """A C scope. `known` holds the values of this very element that are already in variables."""

    def __init__(self, emitter: Emitter, known: dict[Node, Value]) -> None:
        self.emitter = emitter
        self.known = known
        self.lines: list[str] = []
        self._values: dict[tuple[Node, Index], Value] = {}
        self._atoms: dict[Atom, str] = {}

    def __str__(self) -> str:
        return "\n".join(["{", *self.lines, "}"])

    def nested(self) -> "Block":
        inner = Block(self.emitter, dict(self.known))
        inner._values, inner._atoms = dict(self._values), dict(self._atoms)
        return inner

    def define(self, dtype: str, width: int, text: str) -> Value:
        name = self.emitter.fresh("v")
        self.lines.append(f"{scalars.held(dtype, width)} {name} = {text};")
        return Value(name, width)

    def integer(self, index: Index) -> str:
        terms = [self._atom(atom) + (f" * {factor}" if factor != 1 else "") for atom, factor in index.terms.items()]
        return " + ".join(terms + [str(index.constant)] * (index.constant != 0 or not terms))

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom.inner, str):
            return atom.inner
        if atom not in self._atoms:
            inner = self.integer(atom.inner)
            text = inner if atom.kind == "within" else f"(count_t)({inner}) {atom.kind} {atom.number}"
            self.emitter.divisions.add(atom)
            self._atoms[atom] = self.emitter.fresh("i")
            self.lines.append(f"const index_t {self._atoms[atom]} = {text};")
        return self._atoms[atom]

    def value(self, node: Node, index: Index) -> Value:
        if node in self.known:
            return self.known[node]
        key = node, index
        if key not in self._values:
            self._values[key] = self._load(node, index) if node in self.emitter.kept else self.compute(node, index)
        return self._values[key]

    def at_width(self, node: Node, index: Index, width: int) -> str:
        return self.widen(self.value(node, index), node.dtype, width)

    def widen(self, value: Value, dtype: str, width: int) -> str:
        return (
            value.text
            if value.width == width
            else self.define(dtype, width, scalars.splat(value.text, dtype, width)).text
        )

    def rounded(self, node: Node, value: Value) -> Value:
        """A kept value as those who load it will see it."""
        if node.dtype not in scalars.HALVES:
            return value
        return self.define(node.dtype, value.width, scalars.cast(value.text, "float32", node.dtype, value.width))

    def store(self, node: Node, index: Index, value: Value) -> None:
        node, index = self.emitter.locate(node, index)
        pointer, width = self.emitter.pointer(node, write=True), width_of(index)
        start, count = (index.start(), index.lane.bound) if index.lane else (index, 1)
        assert start is not None
        address, name = f"{pointer} + ({self.integer(start)})", self.widen(value, node.dtype, width)
        self.lines.append(
            scalars.store(address, name, node.dtype, count, width, start.multiple_of(width), _space(node))
        )

    def _load(self, node: Node, index: Index) -> Value:
        self.emitter.accesses.append((node, index))
        start, count, width = (index.start(), lane.bound, lane.number) if (lane := index.lane) else (index, 1, 1)
        if start is None:
            return self._by_lane(node, index, Block.value)
        buffer, start = self.emitter.locate(node, start)
        address = f"{self.emitter.pointer(buffer)} + ({self.integer(start)})"
        return self.define(
            node.dtype, width, scalars.load(address, node.dtype, count, width, start.multiple_of(width), _space(buffer))
        )

    def _by_lane(self, node: Node, index: Index, compute: Callable[["Block", Node, Index], Value]) -> Value:
        """A vector that is put together one scalar at a time."""
        lane, inner = index.lane, self.nested()
        assert lane
        self.emitter.gathers += 1
        counter, cells = self.emitter.fresh("lane"), self.emitter.fresh("cells")
        for x, known in self.known.items():
            if known.width > 1:
                element = f"(({scalars.held(x.dtype)} *)&{known.text})[{counter}]"
                inner.known[x] = Value(f"({element} & 1)" if x.dtype == "bool" else element, 1)
        scalar = compute(inner, node, index.at_lane(variable(counter, lane.bound))).text
        inner.lines.append(f"{cells}[{counter}] = {'-' if node.dtype == 'bool' else ''}{scalar};")
        self.lines.append(f"{scalars.held(node.dtype)} {cells}[{lane.number}] = {{0}};")
        self.lines.append(f"UNROLL for (int {counter} = 0; {counter} < {lane.bound}; {counter}++) {inner}")
        joined = ", ".join(f"{cells}[{position}]" for position in range(lane.number))
        return self.define(node.dtype, lane.number, f"({scalars.held(node.dtype, lane.number)})({joined})")

    def compute(self, node: Node, index: Index) -> Value:
        """Evaluates `node`'s own op, even if the node is kept in memory."""
        if node.op in access.STRIDED_VIEWS:
            return self.value(node.inputs[0], access.source_index(node, index))
        match node.op:
            case "constant":
                return self._constant(node, node.params["value"])
            case "copy" | "commit":
                return self.value(node.inputs[0], index)
            case "iota":
                return self._iota(node, index)
            case "pad" | "concatenate":
                return self._choose(node, index)
            case "take":
                return self._take(node, index)
            case "fold":
                return self._fold(node, index)
        if scalars.scalar_only(node) and index.lane:
            return self._by_lane(node, index, Block.compute)
        width, operands = self._common([self.value(x, index) for x in node.inputs], node.inputs)
        if node.op == "require":
            return self._require(node, index, width, *operands)
        if node.op == "hash":
            result = self.define(node.dtype, width, "0")
            self.lines.append(scalars.hash_statements(result.text, *operands))
            return result
        return self.define(node.dtype, width, scalars.expression(node, width, operands))

    def _common(self, values: Sequence[Value], nodes: Sequence[Node]) -> tuple[int, list[str]]:
        width = max(value.width for value in values)
        return width, [self.widen(value, x.dtype, width) for value, x in zip(values, nodes, strict=True)]

    def _constant(self, node: Node, value: float) -> Value:
        if value in LITERALS:
            return Value(scalars.literal(value, node.dtype), 1)
        return Value(self.emitter.parameter((node, "value"), (value, node.dtype), "number"), 1)

    def _iota(self, node: Node, index: Index) -> Value:
        start, width = index.start() if index.lane else index, width_of(index)
        if start is None:
            return self._by_lane(node, index, Block.compute)
        first = f"({scalars.held(node.dtype)})({self.integer(start)})"
        steps = f" + ({scalars.held(node.dtype, width)})({', '.join(map(str, range(width)))})" if width > 1 else ""
        return self.define(node.dtype, width, first + steps)

    def _choose(self, node: Node, index: Index) -> Value:
        """The element of whichever input covers this position of the node's axis, or else the fill."""
        pieces, width = access.pieces(node, index), width_of(index)
        if pieces is None:
            return self._by_lane(node, index, Block.compute)
        fill = self._constant(node, node.params.get("fill", 0))
        result = self.define(node.dtype, width, self.widen(fill, node.dtype, width))
        for piece in pieces:
            test, inner = self._covers(piece), self.nested()
            inner.lines.append(f"{result.text} = {inner.at_width(piece.node, piece.source, width)};")
            self.lines.append(f"if ({test}) {inner}")
        return result

    def _covers(self, piece: access.Piece) -> str:
        return "true" if piece.certain else f"(count_t)({self.integer(piece.position)}) < {piece.size}"

    def address(self, node: Node, index: Index) -> tuple[str, list[str]] | None:
        """If a vector is an aligned run of memory: its pointer, and the tests that tell it from zero padding."""
        tests = []
        while node not in self.emitter.kept:
            if node.op in access.STRIDED_VIEWS:
                node, index = node.inputs[0], access.source_index(node, index)
            elif node.op == "pad" and node.params["fill"] == 0 and (pieces := access.pieces(node, index)):
                tests.append(self._covers(pieces[0]))
                node, index = pieces[0].node, pieces[0].source
            else:
                return None
        buffer, located = self.emitter.locate(node, index)
        start = located.start()
        if start is None or not start.multiple_of(width_of(index)) or _space(buffer) == "local":
            return None
        return f"{self.emitter.pointer(buffer)} + ({self.integer(start)})", tests

    def _take(self, node: Node, index: Index) -> Value:
        x, indices = node.inputs
        row_size = math.prod(x.shape[1:])
        which, column = divmod(index, row_size)
        if which.lane:
            return self._by_lane(node, index, Block.compute)
        last = self.emitter.parameter((node, "last"), (x.shape[0] - 1, "int64"), "number")
        chosen, row = self.value(indices, which).text, self.emitter.fresh("i")
        self.lines.append(f"const index_t {row} = clamp((long){chosen}, 0L, {last});")
        return self.value(x, variable(row, x.shape[0]) * row_size + column)

    def _fold(self, node: Node, index: Index) -> Value:
        """A short reduction, unrolled."""
        x = node.inputs[0]
        before, _, after = access.around(node, 1, index)
        total, *others = [self.value(x, access.flat(x, 1, before, ZERO + row, after)) for row in range(x.shape[1])]
        for other in others:
            width, operands = self._common([total, other], [x, x])
            total = self.define(x.dtype, width, scalars.formula(node.params["combine"], x.dtype, width, *operands))
        return total

    def _require(self, node: Node, index: Index, width: int, value: str, valid: str) -> Value:
        check = Check(node.params["fault"], node.dtype in dtypes.FLOATS)
        code = self.emitter.parameter((node, "fault"), check, "code")
        count = index.lane.bound if index.lane and width > 1 else 1
        bad = self.define("bool", width, f"!{valid}").text
        cells = [f".s{position:x}" for position in range(count)] if width > 1 else [""]
        first = "".join(f"{bad}{cell} ? {value}{cell} : " for cell in cells[:-1]) + value + cells[-1]
        bits = f"as_int((float)({first}))" if check.floating else f"(long)({first})"
        failed = f"any({bad})" if count == width > 1 else " | ".join(bad + cell for cell in cells)
        self.lines.append(f"if ({failed}) report(fault, {code}, {bits});")
        zero = f"({scalars.held(node.dtype, width)})(0)"
        return self.define(node.dtype, width, scalars.select(valid, value, zero, node.dtype, width))
