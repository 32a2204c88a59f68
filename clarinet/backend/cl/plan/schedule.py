"""A graph as bodies, level by level."""

from dataclasses import dataclass

from clarinet.backend.cl.kernels.body import Body
from clarinet.graph import Node


@dataclass
class Schedule:
    """The bodies of a level do not depend on each other. The `kept` values that others read are `stored`."""

    levels: list[list[Body]]
    outputs: list[Node]
    kept: set[Node]
    stored: set[Node]
    largest: int  # The elements in the largest value or view.
