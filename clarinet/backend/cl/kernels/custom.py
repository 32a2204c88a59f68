"""A user's own statements, as a body."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.emitter import Emitter
from clarinet.backend.cl.kernels.index import ZERO
from clarinet.backend.cl.kernels.ordered import Alone
from clarinet.graph import Node


class Custom(Alone):
    """Runs the statements for each work-item, with a pointer to each of the operands, which are laid out in memory."""

    template = "custom.cl"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.name = node.params["source"].name
        count = node.params["work_items"]
        self.per_tile = min(ceil_div(count, hardware.cores), 4096) if hardware.cpu else hardware.threads
        self.tiles = ceil_div(count, self.per_tile)
        self.reuse = [1] * len(node.inputs)

    def pointer(self, emitter: Emitter, node: Node) -> str:
        if not node.size:
            return "0"
        buffer, start = emitter.locate(node, ZERO)
        return f"{emitter.pointer(buffer, write=node is self.anchor)} + ({emitter.block().integer(start)})"


@contextmanager
def blaming_users_code(program: str, build_error: type[Exception]) -> Iterator[None]:
    """Turns a failed build of `program` into an error that names the user's kernels that the compiler names."""
    try:
        yield
    except build_error as error:
        names = dict.fromkeys(re.findall(r'^#line 1 "(\w+)"$', program, re.MULTILINE))
        if not names:
            raise
        blamed = [name for name in names if f"{name}:" in str(error)] or names  # NVIDIA's log ignores `#line`.
        listed = " or ".join(f'"{name}"' for name in blamed)
        raise ValueError(f"The code of kernel {listed} does not compile.\n{error}") from None
