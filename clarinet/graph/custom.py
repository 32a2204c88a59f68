"""The primitive whose code is the user's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from clarinet.graph.node import Node, Shape, gradient_of


@dataclass(frozen=True)
class Source:
    """OpenCL C statements that read the arrays named `inputs`, and the same function in NumPy, if there is one."""

    name: str
    text: str
    inputs: tuple[str, ...]
    reference: Callable[..., Any] | None


def custom(source: Source, inputs: Sequence[Node], shape: Shape, dtype: str, work_items: int) -> Node:
    """The array that `source` fills, when it runs once for each work-item."""
    return Node("custom", inputs, shape, dtype, source=source, work_items=work_items)


@gradient_of("custom")
def _no_gradient(upstream: Node, result: Node, *inputs: Node, source: Source, work_items: int) -> list[Node]:
    raise TypeError(
        f'Kernel "{source.name}" has no gradient. Give it one with `gradient=`, or use `ops.stop_gradient`.'
    )
