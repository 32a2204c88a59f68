"""Taking gradients, and choosing what they are."""

from collections.abc import Callable

from clarinet import graph
from clarinet.core import Tensor, TensorLike, convert, operation


@operation
def stop_gradient(variable: TensorLike) -> Tensor:
    """The same value, which gradients treat as a constant."""
    return Tensor(graph.stop_gradient(convert(variable).node))


def with_slope(value: Tensor, x: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
    """`value`, an elementwise function of `x` whose derivative is `slope(value)`."""
    return Tensor(graph.with_gradient(value.node, [x.node], lambda upstream, y: [upstream * slope(Tensor(y)).node]))
