"""What is recording on this thread: a trace, gradient tapes, or nothing."""

import threading
import weakref
from typing import Any, Self

from clarinet.graph import Node


class Trace:
    """While one is open, Variables are read and assigned in the graph and their memory is left alone."""

    def __init__(self) -> None:
        self.initial: dict[Any, Node] = {}  # Each Variable's placeholder,
        self.latest: dict[Any, Node] = {}  # and its value after the assignments so far.

    def __enter__(self) -> Self:
        self._outer, state.trace = state.trace, self
        return self

    def __exit__(self, *error: object) -> None:
        state.trace = self._outer


class _State(threading.local):
    def __init__(self) -> None:
        self.trace: Trace | None = None
        self.tapes: weakref.WeakSet[Any] = weakref.WeakSet()  # Those that can still be asked for a gradient.


state = _State()


def tracing() -> bool:
    return state.trace is not None
