"""The table that `Model.summary` prints."""

import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clarinet.core import Variable
from clarinet.graph import dtypes
from clarinet.models.parts import Part

Row = list[str]

_COUNT = "Parameters"


def rows(model: Any, expand_nested: bool, show_trainable: bool, layer_range: Sequence[str] | None) -> list[Row]:
    """The heading, then a row for each layer. A model that branches also shows what each layer is called on."""
    records = list(_records(_in_range(model._parts(), layer_range), expand_nested, ""))
    columns = ["Layer", "Output shape", _COUNT]
    columns += ["Inputs"] * _branches(model) + ["Trainable"] * show_trainable
    return [columns, *([record[column] for column in columns] for record in records)]


def _branches(model: Any) -> bool:
    network = model._network
    return bool(network) and (
        len(network.inputs) + len(network.outputs) > 2
        or len(network.calls) != len(network.owners) - 1
        or any(len(call.inputs) > 1 for call in network.calls)
    )


def _in_range(parts: list[Part], layer_range: Sequence[str] | None) -> list[Part]:
    matches = []
    for pattern in layer_range or ():
        found = [index for index, part in enumerate(parts) if re.match(pattern, part.name)]
        if not found:
            raise ValueError(f"`layer_range` has {pattern!r}, which matches no layer's name.")
        matches += found
    return parts[min(matches) : max(matches) + 1] if matches else parts


def _records(parts: list[Part], expand_nested: bool, indent: str) -> Iterator[dict[str, str]]:
    for part in parts:
        layer = part.layer
        weights = layer.weights if layer else []
        yield {
            "Layer": f"{indent}{part.name} ({part.kind})",
            "Output shape": part.output_shape(),
            _COUNT: f"{_count(weights):,}" if not layer or layer.built else "unbuilt",
            "Inputs": ", ".join(part.sources),
            "Trainable": ("yes" if layer.trainable else "no") if weights else "",
        }
        if expand_nested and hasattr(layer, "_parts"):
            yield from _records(layer._parts(), expand_nested, indent + "  ")


def table(cells: list[Row], line_length: int | None, positions: Sequence[float] | None) -> list[str]:
    """Aligned lines. Text that is wider than its column goes on in the next line."""
    heading = cells[0]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    if positions is not None and len(positions) != len(heading):
        raise ValueError(f"`positions` needs one fraction for each of {', '.join(heading)}, but got {len(positions)}.")
    if line_length or positions:
        ends = positions or [end / sum(widths) for end in itertools.accumulate(widths)]
        edges = [0, *(round(end * (line_length or sum(widths))) for end in ends)]
        widths = [max(right - left, 3) for left, right in itertools.pairwise(edges)]

    def lines(row: Row) -> Iterator[str]:
        wrapped = [textwrap.wrap(text, width - 2) for text, width in zip(row, widths, strict=True)]
        for parts in itertools.zip_longest(*wrapped, fillvalue=""):
            yield "  ".join(
                part.rjust(width - 2) if title == _COUNT else part.ljust(width - 2)
                for part, width, title in zip(parts, widths, heading, strict=True)
            ).rstrip()

    rule = "-" * (sum(widths) - 2)
    return [rule, *lines(heading), rule, *(line for row in cells[1:] for line in lines(row)), rule]


def totals(model: Any) -> list[str]:
    groups = {
        "Total": model.weights,
        "Trainable": model.trainable_weights,
        "Non-trainable": model.non_trainable_weights,
    }
    if model.optimizer and model.optimizer.built:
        groups["Optimizer"] = model.optimizer.variables
    return [f"{title} parameters: {_count(group):,} ({_size(group)})" for title, group in groups.items()]


def _count(variables: Iterable[Variable]) -> int:
    return sum(math.prod(variable.shape) for variable in variables)


def _size(variables: Iterable[Variable]) -> str:
    size = sum(math.prod(variable.shape) * dtypes.itemsize(variable.dtype) for variable in variables)
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:.{2 * bool(power)}f} {('B', 'KiB', 'MiB', 'GiB')[power]}"
