"""Nodes that several lowering rules make."""

from clarinet import graph
from clarinet.backend.cl.kernels.scalars import HALVES
from clarinet.graph import Node


def copy(x: Node) -> Node:
    """`x`, laid out in memory."""
    return Node("copy", [x], x.shape, x.dtype)


def share_dtype(node: Node, shares: int) -> str:
    """The dtype for parts of a sum that has `shares` of them."""
    return "float32" if node.dtype in HALVES and shares > 1 else node.dtype


def summed(node: Node, shares: Node) -> Node:
    """`node`, from its parts along the first axis of `shares`."""
    return graph.reshape(graph.cast(graph.reduce(shares, "add", [0]), node.dtype), node.shape)
