"""Places temporary values in a few arenas, so that those whose lives do not overlap share memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clarinet.graph import Node, dtypes

ALIGNMENT = 128


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def bytes_of(node: Node) -> int:
    return node.size * dtypes.itemsize(node.dtype)


@dataclass
class _Arena:
    size: int = 0
    live: dict[Node, tuple[int, int]] = field(default_factory=dict)

    def find(self, size: int, limit: int) -> int | None:
        """The start of the smallest gap that holds `size`, or else of the free end."""
        gaps, end = [], 0
        for start, stop in sorted(self.live.values()):
            if start - end >= size:
                gaps.append((start - end, end))
            end = stop
        return min(gaps)[1] if gaps else end if end + size <= limit else None


def place(steps: Sequence[Sequence[Node]], limit: int) -> tuple[dict[Node, tuple[int, int]], list[int]]:
    """Each node's (arena, offset), and each arena's size. `steps` lists the nodes that each launch touches."""
    last = {node: number for number, nodes in enumerate(steps) for node in nodes}
    arenas: list[_Arena] = []
    places: dict[Node, tuple[int, int]] = {}
    for number, nodes in enumerate(steps):
        for node in sorted((node for node in nodes if node not in places), key=bytes_of, reverse=True):
            size = aligned(bytes_of(node))
            offsets = ((which, arena.find(size, limit)) for which, arena in enumerate(arenas))
            which, offset = next(((w, o) for w, o in offsets if o is not None), (len(arenas), 0))
            if which == len(arenas):
                arenas.append(_Arena())
            places[node] = which, offset
            arenas[which].live[node] = offset, offset + size
            arenas[which].size = max(arenas[which].size, offset + size)
        for node in nodes:
            if last[node] == number:
                del arenas[places[node][0]].live[node]
    return places, [arena.size for arena in arenas]
