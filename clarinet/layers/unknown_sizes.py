"""Finds which sizes are unknown when a layer is first called inside another's symbolic trace."""

from collections.abc import Callable
from typing import Any

import optree


class _Reached(BaseException):
    """Ends a second trace with the shapes that it was run for. A user's `except Exception` lets it pass."""


class UnknownSizes:
    """Follows one symbolic call, whose trace has a stand-in for each unknown size.

    Pooling or reshaping turns a stand-in into a number like any other. So `retrace` runs the call with another
    stand-in, as far as the layer that is to be built, and a size that differs there is unknown.
    """

    def __init__(self, retrace: Callable[[], Any]) -> None:
        self.retrace = retrace
        self.calls = 0  # The layer calls so far in this trace, which identify a place in it.
        self.goal: int | None = None
        self.found: dict[str, Any] = {}  # Few shapes are distinct, so a deep model is not traced once for each layer.

    def blanked(self, shapes: Any) -> Any:
        """The shapes of the present call, with None for each unknown size."""
        if self.goal == self.calls:
            raise _Reached(shapes)
        if self.goal is not None:  # The layer is made anew in each call, and goes with this trace.
            return shapes
        if (key := repr(shapes)) not in self.found:
            self.found[key] = optree.tree_map(lambda a, b: a if a == b else None, shapes, self._retraced(shapes))
        return self.found[key]

    def _retraced(self, shapes: Any) -> Any:
        place = self.calls
        self.goal, self.calls = place, 0
        try:
            self.retrace()
        except _Reached as reached:
            (shapes,) = reached.args
        finally:
            self.goal, self.calls = None, place
        return shapes
