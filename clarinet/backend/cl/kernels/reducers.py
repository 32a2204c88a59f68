"""Running states of reductions: how each starts, takes in an element, merges with another, and ends."""

from collections.abc import Sequence

from clarinet.backend.cl.kernels import scalars
from clarinet.graph import Node
from clarinet.graph.reduction import neutral

State = Sequence[str]  # One C lvalue for each field.


class Reducer:
    """A sum, a product, a maximum or a minimum."""

    def __init__(self, dtype: str, combine: str = "add") -> None:
        self.dtype = dtype
        self.combine = combine
        self.start = [scalars.literal(neutral(self.combine, self.dtype), self.dtype)]

    def add(self, state: State, x: str, width: int) -> str:
        return f"{state[0]} = {scalars.formula(self.combine, self.dtype, width, state[0], x)};"

    def merge(self, state: State, other: State, width: int) -> str:
        return self.add(state, other[0], width)

    def finish(self, state: State) -> str:
        return state[0]


class Variance(Reducer):
    """One pass over deviations from the first element seen, so that a large mean costs no digits."""

    def __init__(self, dtype: str) -> None:
        super().__init__(dtype)
        self.start *= 4  # The count, the pivot, and the sums of the deviations and of their squares.

    def add(self, state: State, x: str, width: int) -> str:
        count, pivot, total, squares = state
        return (
            f"{pivot} = {count} == 0 ? {x} : {pivot}; {count} += 1; "
            f"{total} += {x} - {pivot}; {squares} += ({x} - {pivot}) * ({x} - {pivot});"
        )

    def merge(self, state: State, other: State, width: int) -> str:
        count, pivot, total, squares = state
        shift = f"({other[1]} - {pivot})"
        return (
            f"{pivot} = {count} == 0 ? {other[1]} : {pivot}; {count} += {other[0]}; "
            f"{total} += {other[2]} + {other[0]} * {shift}; "
            f"{squares} += {other[3]} + (2 * {other[2]} + {other[0]} * {shift}) * {shift};"
        )

    def finish(self, state: State) -> str:
        count, _, total, squares = state
        spread = f"({squares} / {count} - ({total} / {count}) * ({total} / {count}))"
        return f"({spread} < 0 ? 0 * {count} : {spread})"


def reducer(node: Node) -> Reducer:
    combine = node.params.get("combine", "add")
    return Variance(node.dtype) if combine == "variance" else Reducer(node.dtype, combine)
