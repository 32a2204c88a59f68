"""Shows how far a loop has come."""

import sys
import time
from typing import Any

import numpy as np

from clarinet.callbacks.callback import Callback, Logs


class Meter:
    """A bar, if it is `wanted` and a terminal or a notebook can show it, which ends as one line."""

    def __init__(
        self, title: str, total: int | None, wanted: bool, unit: str = "step", interval: float = 0.05, width: int = 0
    ) -> None:
        self.title, self.unit = title, unit
        self.start, self.steps = time.perf_counter(), 0
        self.bar: Any = None
        if wanted and (sys.stdout.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            options: dict[str, Any] = {"unit": unit, "leave": False, "dynamic_ncols": True, "mininterval": interval}
            options["bar_format"] = f"{{l_bar}}{{bar:{width}}}{{r_bar}}" if width and total else None
            bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's monitor is a thread that never ends.
            self.bar = bar(desc=title, total=total, file=sys.stdout, miniters=1, **options)

    def show(self, steps: int, logs: Logs) -> None:
        self.steps = steps
        if self.bar is not None:
            self.bar.set_postfix_str(_described(logs), refresh=False)
            self.bar.update(steps - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None

    def finish(self, logs: Logs) -> None:
        self.close()
        seconds, unit = time.perf_counter() - self.start, self.unit
        pace = f"{self.steps} {unit}s in {_duration(seconds)} ({_duration(seconds / max(self.steps, 1))}/{unit})"
        print(" - ".join(filter(None, [self.title, pace, _described(logs)])), flush=True)


class ProgbarLogger(Callback):
    """Prints a line for each epoch. In a terminal or a notebook, and unless `verbose` is 2, a bar comes before it.

    It has no batch hooks: the loop calls `show` about ten times a second while the bar `is_live`.
    """

    def __init__(self) -> None:
        self._meter = Meter("", None, wanted=False)
        self._in_fit = False

    @property
    def is_live(self) -> bool:
        return self._meter.bar is not None

    def show(self, steps: int, logs: Logs) -> None:
        self._meter.show(steps, logs)

    def close(self) -> None:
        self._meter.close()

    def on_train_begin(self, logs: Logs = None) -> None:
        self._in_fit = True

    def on_train_end(self, logs: Logs = None) -> None:
        self._in_fit = False

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._begin(f"Epoch {epoch + 1}/{self.params['epochs']}")

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._meter.finish(logs)

    def on_test_begin(self, logs: Logs = None) -> None:
        if not self._in_fit:
            self._begin("Evaluate")

    def on_test_end(self, logs: Logs = None) -> None:
        if not self._in_fit:
            self._meter.finish(logs)

    def on_predict_begin(self, logs: Logs = None) -> None:
        self._begin("Predict")

    def on_predict_end(self, logs: Logs = None) -> None:
        self._meter.finish({})

    def _begin(self, title: str) -> None:
        self._meter = Meter(title, self.params["steps"], self.params["verbose"] in ("auto", 1))


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f}s"
    return f"{seconds * 1e3:.1f}ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f}us"


def _described(logs: Logs) -> str:
    return " - ".join(f"{name}: {_shown(value)}" for name, value in logs.items())


def _shown(value: Any) -> str:
    if not isinstance(value, float | np.floating | np.ndarray):
        return str(value)
    mean = float(np.mean(value))
    return f"{mean:.4e}" if 0 < abs(mean) < 1e-3 or abs(mean) >= 1e6 else f"{mean:.4f}"
