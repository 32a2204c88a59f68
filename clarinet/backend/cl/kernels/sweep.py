"""Fused elementwise work, with sums over rows. Pooling, batch norm, dropout and optimizer updates are all sweeps."""

import math
from collections.abc import Container, Sequence

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body, Sum, ceil_div, power_of_two
from clarinet.backend.cl.kernels.emitter import Emitter, width_of
from clarinet.backend.cl.kernels.index import Index, variable, vectors
from clarinet.graph import Node, Shape, walk

CPU_TILE = 16384  # Elements: enough to hide the cost of starting a tile.
UNROLLED_CHARACTERS = 30000


class Sweep(Body):
    """Passes over an (outer, rows, columns) table in vectors along the columns.

    A tile is `rows_per_tile` rows of a block of columns. In it, `across` threads stand side by side, each with `slots`
    vectors, and the others take turns at the rows. Without sums the table may be flat: rows of one vector, and a tail.
    """

    template = "sweep.cl"

    def __init__(self, hardware: Hardware, size: int, commits: bool = False) -> None:
        super().__init__(hardware, size)
        self.commits = commits
        self.table: tuple[int, ...] = ()
        self.results: list[Node] = []  # What is computed from finished sums.
        self.finishes = False
        self.rows_at_once = 1

    @property
    def name(self) -> str:  # type: ignore[override]
        return "update" if self.commits else "reduce" if self.sums else "map"

    @property
    def result(self) -> Index:
        """It stays a variable when there is one result, so that no element's index can equal it."""
        return variable("result", max(self.table[0] * self.table[2], 2))

    def place(self, node: Node) -> Index | None:
        if self.finishes and node.size == self.table[0] * self.table[2]:
            return self.result
        return super().place(node)

    def add(self, node: Node) -> None:
        self.values[node] = self.place(node)
        (self.results if self.finishes and self.values[node] == self.result else self.members).append(node)

    def can_reduce(self, node: Node) -> bool:
        operand = node.inputs[0]
        return node.op != "reduce_rows" and operand.size == self.size and self.table in ((), operand.shape)

    def reduce(self, node: Node) -> Sum | None:
        if not self.sums:
            self._tile_sums(node.inputs[0].shape, whole=False)
        if not self.finishes:
            return super().reduce(node)
        self.finish(node)
        return None

    def finish(self, node: Node, partials: Sequence[Node] = ()) -> None:
        """Takes on a reduction whose rows each tile sees whole: those of its operand, or else its `partials`."""
        if not self.sums and partials:
            self._tile_sums(partials[0].shape, whole=True)
        self.sums.append(Sum(node, f"sum{len(self.sums)}", partials))
        self.values[node] = self.result

    def _tile_sums(self, table: tuple[int, ...], whole: bool) -> None:
        hardware = self.hardware
        outer, rows, columns = self.table = table
        self.width = min(hardware.width, power_of_two(columns))
        if hardware.cpu:
            self._tile_columns(1, 24)
            parts = min(ceil_div(8 * hardware.cores, outer * self.blocks), ceil_div(self.size, 8 * CPU_TILE))
            parts = max(parts, ceil_div(rows, 1 << 14))  # A long float sum loses digits.
        else:
            # Few rows are finished in one tile, whose threads each take a few of them.
            whole |= rows <= 512 or hardware.cores == 1
            wide = outer * columns >= 64 * hardware.cores or hardware.cores == 1
            depth = min(power_of_two(ceil_div(rows, 16 if wide else 4)), 32 if wide else hardware.threads)
            self._tile_columns(hardware.threads // depth if whole else 16, 1)
            turns = ceil_div(rows, hardware.threads // self.across)
            parts = min(ceil_div(6 * hardware.cores, outer * self.blocks), ceil_div(turns, 4))
            self.rows_at_once = min(power_of_two(turns), 4)
        self.rows_per_tile = ceil_div(rows, 1 if whole else parts)
        self.parts = ceil_div(rows, self.rows_per_tile)
        self.finishes = self.parts == 1

    def _tile_columns(self, threads: int, slots: int) -> None:
        count = ceil_div(self.table[2], self.width)
        self.across = min(power_of_two(count), power_of_two(threads), self.hardware.threads)
        self.blocks = ceil_div(count, self.across * slots)
        self.slots = ceil_div(count, self.across * self.blocks)

    def prepare(self, kept: Container[Node]) -> None:
        hardware = self.hardware
        self.flat = False
        if not self.sums:
            self.width, columns = self._best_layout(kept)
            self.flat = columns is None
            columns = columns or self.width
            self.table = (1, self.size // columns, columns)
            self._tile_columns(hardware.threads, CPU_TILE // self.width if hardware.cpu else 1)
            if hardware.cpu:
                wanted = max(CPU_TILE, self.size // (32 * hardware.cores))
                self.rows_per_tile = ceil_div(wanted, self.slots * self.width)
            else:
                self.rows_per_tile = hardware.threads // self.across
                if hardware.cores == 1:
                    self.rows_per_tile = self.table[1] + 1
            self.parts = max(ceil_div(self.table[1] + (self.size % columns > 0), self.rows_per_tile), 1)
        self.tiles = self.table[0] * self.parts * self.blocks
        self.local_bytes = 0 if hardware.cpu else self.scratch_for_sums(self.width)
        self.span, self.unrolled = 1, False
        if hardware.cpu and self.size > CPU_TILE // 4:
            self._nest_loops(kept)

    def row(self, span: int) -> Index:
        return variable("line", max(ceil_div(self.table[1], span), 2)) * span + variable("row", span)

    def _trial(self, kept: Container[Node], index: Index) -> tuple[Emitter, str]:
        emitter = Emitter(kept)
        return emitter, self.epilogue(emitter, index)

    def _shapes(self, kept: Container[Node]) -> set[Shape]:
        roots = [*self.members, *(x for total in self.sums for x in total.takes)]
        return {x.shape for x in walk(roots, lambda x: x.inputs if x in self.members or x not in kept else ())}

    def _best_layout(self, kept: Container[Node]) -> tuple[int, int | None]:
        """The vector width and the row length (None: flat) at which the fewest vectors are built lane by lane."""

        def gathers(width: int, columns: int) -> int:
            index = variable("line", self.size // columns + 1) * columns + vectors("vector", columns, width)
            return self._trial(kept, index)[0].gathers

        width = self.hardware.width
        if self.size <= (self.hardware.threads if self.hardware.cores == 1 else 1):  # Each has a thread to itself.
            return 1, None
        if (fewest := gathers(width, width)) == 0:
            return width, None
        lengths = {shape[-1] for shape in self._shapes(kept) if len(shape) > 1 and self.size % shape[-1] == 0}
        best: tuple[int, int | None] = (width if self.hardware.cpu else 1, None)
        for columns in sorted(lengths - {1}, reverse=True):
            narrowed = min(width, power_of_two(columns))
            if (count := gathers(narrowed, columns)) < fewest:
                fewest, best = count, (narrowed, columns)
        return best

    def _nest_loops(self, kept: Container[Node]) -> None:
        """Divisions in indices are a CPU's main cost here. Looping over lines of `span` rows takes most outside."""
        _, rows, columns = self.table
        column = vectors("vector", columns, self.width)

        def divisions(span: int) -> int:
            atoms = self._trial(kept, self.row(span) * columns + column)[0].divisions
            return sum(atom.number.bit_count() > 1 and atom.uses("row" if span > 1 else "line") for atom in atoms)

        emitter, text = self._trial(kept, self.row(1) * columns + column)
        self.unrolled = bool(self.sums) and self.slots * len(text) < UNROLLED_CHARACTERS
        if self.size > 4 * CPU_TILE and any(atom.number.bit_count() > 1 for atom in emitter.divisions):
            sizes = {math.prod(shape[axis:]) for shape in self._shapes(kept) for axis in range(1, len(shape))}
            sizes |= {size * columns for shape in self._shapes(kept) for size in shape[1:-1]}
            spans = [size // columns for size in sorted(sizes) if size % columns == 0 and rows % (size // columns) == 0]
            self.span = min([1, *(span for span in reversed(spans) if 4 <= span <= 1024)], key=divisions)

    def conclusion(self, emitter: Emitter, index: Index, slot: object = 0) -> str:
        if not self.finishes:
            return super().conclusion(emitter, index, slot)
        block = emitter.block()
        for total in self.sums:
            finished = total.reducer.finish(total.state(slot))
            block.known[total.node] = block.define(total.node.dtype, width_of(index), finished)
        self.compute(block, [*block.known, *self.results], index)
        return str(block)
