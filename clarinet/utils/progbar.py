"""A progress bar for loops of your own."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from clarinet.callbacks.progress import Meter


class Progbar:
    """Counts up to `target`, with the mean so far of each value, or the latest of those in `stateful_metrics`."""

    def __init__(
        self,
        target: int | None,
        width: int = 20,
        verbose: int = 1,
        interval: float = 0.05,
        stateful_metrics: Iterable[str] | None = None,
        *,
        unit_name: str = "step",
    ) -> None:
        self.target = target
        self.stateful_metrics = set(stateful_metrics or ())
        self._meter = Meter("", target, verbose == 1, unit_name, interval, width) if verbose else None
        self._seen = 0
        self._sums: dict[str, tuple[float, int]] = {}

    def update(
        self, current: int, values: Iterable[tuple[str, Any]] | None = None, finalize: bool | None = None
    ) -> None:
        """`values` are pairs of a name and its value for the steps since the last update."""
        steps, self._seen = max(current - self._seen, 1), current
        for name, value in values or ():
            total, count = (0.0, 0) if name in self.stateful_metrics else self._sums.get(name, (0.0, 0))
            self._sums[name] = total + steps * float(np.mean(np.asarray(value))), count + steps
        if self._meter:
            means = {name: total / count for name, (total, count) in self._sums.items()}
            self._meter.show(current, means)
            if finalize or (finalize is None and self.target is not None and current >= self.target):
                self._meter.finish(means)

    def add(self, n: int, values: Iterable[tuple[str, Any]] | None = None) -> None:
        self.update(self._seen + n, values)
