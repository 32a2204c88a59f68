"""What a running layer hands down to the layers and weights that it uses."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from clarinet import graph
from clarinet.core.tracing import state
from clarinet.layers.unknown_sizes import UnknownSizes


class Frame(NamedTuple):
    path: str = ""  # The names of the layers that are building or running, outermost first.
    in_call: bool = False
    training: bool | None = None
    dtype: str | None = None  # What float weights are read as.
    unknown_sizes: UnknownSizes | None = None  # Set while a call on KerasTensors is traced.

    def path_of(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


class _Running(threading.local):
    frame = Frame()


running = _Running()


@contextmanager
def entered(frame: Frame) -> Iterator[None]:
    outer, running.frame = running.frame, frame
    try:
        with graph.scope(frame.path):
            yield
    finally:
        running.frame = outer


@contextmanager
def building(path: str) -> Iterator[None]:
    """Steps out of any trace, which would swallow the assignments that a `build` makes."""
    trace, state.trace = state.trace, None
    try:
        with entered(running.frame._replace(path=path, dtype=None, unknown_sizes=None)):
            yield
    finally:
        state.trace = trace
