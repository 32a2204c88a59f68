"""Follows one log, to tell when it improves."""

import math
import warnings

from clarinet.callbacks.callback import Callback, Logs
from clarinet.serialization import one_of


class MonitorCallback(Callback):
    """A change of the log `monitor` improves it if it exceeds `min_delta` in the direction `mode`."""

    def __init__(self, monitor: str, mode: str, best: float | None = None, min_delta: float = 0) -> None:
        self.monitor, self.best, self.min_delta = monitor, best, abs(min_delta)
        self.mode = one_of("mode", mode, ("auto", "min", "max"))

    def _current(self, logs: Logs) -> float | None:
        if self.monitor not in logs:
            message = f"{type(self).__name__} follows {self.monitor!r}, but the logs are {', '.join(logs)}."
            warnings.warn(message, stacklevel=2)
            return None
        return float(logs[self.monitor])

    def _improves(self, value: float, reference: float | None) -> bool:
        sign = 1 if self._higher_is_better() else -1
        return not math.isnan(value) if reference is None else sign * (value - reference) > self.min_delta

    def _higher_is_better(self) -> bool:
        name = self.monitor.removeprefix("val_")
        if self.mode != "auto" or name.endswith("loss"):
            return self.mode == "max"
        for metric in self.model.metrics:
            logged = getattr(metric, "by_log", {metric.name: metric}).get(name)
            if logged and logged._direction:
                return bool(logged._direction == "up")
        raise ValueError(f'Is a higher or a lower {self.monitor!r} better? Pass `mode="max"` or `mode="min"`.')
