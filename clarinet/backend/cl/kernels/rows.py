"""Everything that is computed along a row, in one body: softmax, cross-entropy with its gradient, layer norm."""

from collections.abc import Container
from dataclasses import dataclass, field

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import Body, Sum, ceil_div, power_of_two
from clarinet.backend.cl.kernels.emitter import Emitter, Value, width_of
from clarinet.backend.cl.kernels.index import Index, variable
from clarinet.graph import Node


@dataclass
class Pass:
    """One loop over a row's elements, and then the row's own values that follow from its sums."""

    members: list[Node] = field(default_factory=list)
    sums: list[Sum] = field(default_factory=list)
    results: list[Node] = field(default_factory=list)


class Rows(Body):
    """Gives each row of a (rows, columns) table to `across` threads, which pass over it as often as is needed."""

    template = "rows.cl"
    name = "rows"

    def __init__(self, hardware: Hardware, rows: int, columns: int) -> None:
        super().__init__(hardware, rows * columns)
        self.rows, self.columns = rows, columns
        self.width = min(hardware.width, power_of_two(columns)) if hardware.cpu or columns % 4 == 0 else 1
        vectors = ceil_div(columns, self.width)
        # A thread takes several vectors if there are rows enough to fill the device without more threads.
        share = 4 if rows * vectors > 4096 * hardware.cores else 1
        self.across = min(hardware.threads, power_of_two(ceil_div(vectors, share)))
        self.rows_per_tile = ceil_div(2048, columns) if hardware.cpu else hardware.threads // self.across
        self.tiles = ceil_div(rows, self.rows_per_tile)
        self.order: list[Node] = []

    @property
    def row(self) -> Index:
        return variable("row", self.rows)

    @property
    def element(self) -> Index:
        return self.row * self.columns + variable("column", self.columns)

    def place(self, node: Node) -> Index | None:
        return self.row if node.size == self.rows else super().place(node)

    def add(self, node: Node) -> None:
        super().add(node)
        self.order.append(node)

    def can_reduce(self, node: Node) -> bool:
        return node.op == "reduce_rows" and node.inputs[0].shape == (self.rows, self.columns, 1)

    def reduce(self, node: Node) -> None:
        self.sums.append(Sum(node, f"sum{len(self.sums)}"))
        self.values[node] = self.row
        self.order.append(node)

    def prepare(self, kept: Container[Node]) -> None:
        """Puts each statement in the earliest pass that has its operands."""
        sums = {total.node: total for total in self.sums}
        self.passes: list[Pass] = []
        numbers: dict[Node, int] = {}
        for node in self.order:
            emitter = Emitter(kept)
            if node in sums:
                emitter.block().value(node.inputs[0], self.element)
            else:
                emitter.block().compute(node, self.element if node.size == self.size else self.row)
            used = {x for x, _ in emitter.accesses if x in numbers}
            in_loop = node in sums or node.size == self.size
            number = numbers[node] = max([numbers[x] + (in_loop and x.size < self.size) for x in used], default=0)
            self.stored |= {x for x in used if x.size == self.size and numbers[x] < number}
            if number == len(self.passes):
                self.passes.append(Pass())
            if node in sums:
                self.passes[number].sums.append(sums[node])
            else:
                (self.passes[number].members if in_loop else self.passes[number].results).append(node)
        self.local_bytes = 0 if self.hardware.cpu else self.scratch_for_sums(1)

    def row_name(self, node: Node) -> str:
        return f"value{self.order.index(node)}"

    def _row_values(self, passes: list[Pass]) -> dict[Node, Value]:
        nodes = [node for step in passes for node in (*(total.node for total in step.sums), *step.results)]
        return {node: Value(self.row_name(node), 1) for node in nodes}

    def loop_body(self, emitter: Emitter, number: int, index: Index) -> str:
        step, width = self.passes[number], width_of(index)
        block = emitter.block(self._row_values(self.passes[:number]))
        self.compute(block, step.members, index)
        for total in step.sums:
            dtype, operand = total.node.dtype, block.at_width(total.node.inputs[0], index, width)
            if index.lane and index.lane.bound < width:
                live = f"(int{width})({', '.join(str(-(lane < index.lane.bound)) for lane in range(width))})"
                nothing = scalars.splat(total.reducer.start[0], dtype, width)
                operand = block.define(dtype, width, scalars.select(live, operand, nothing, dtype, width)).text
            block.lines.append(total.reducer.add([f"{total.name}_lanes"], operand, width))
        return str(block)

    def across_lanes(self, emitter: Emitter, total: Sum) -> str:
        """Folds a sum's vector into its scalar state."""
        block, dtype = emitter.block(), total.node.dtype
        name, width = f"{total.name}_lanes", self.width
        while width > 1:
            width //= 2
            name = block.define(
                dtype, width, scalars.formula(total.reducer.combine, dtype, width, f"{name}.lo", f"{name}.hi")
            ).text
        block.lines.append(f"{total.state(0)[0]} = {name}{' & 1' if dtype == 'bool' else ''};")
        return str(block)

    def row_body(self, emitter: Emitter, number: int) -> str:
        """Computes a pass's results in every thread of the row. The first of them stores."""
        step = self.passes[number]
        known = self._row_values(self.passes[: number + 1])
        block = emitter.block({node: value for node, value in known.items() if node not in step.results})
        for node in step.results:
            block.lines.append(f"{self.row_name(node)} = {block.rounded(node, block.compute(node, self.row)).text};")
            block.known[node] = known[node]
        first = block.nested()
        self.compute(first, [*(total.node for total in step.sums), *step.results], self.row)
        block.lines.append(f"if (position == 0) {first}")
        return str(block)
