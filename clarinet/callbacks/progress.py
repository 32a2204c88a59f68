"""Shows how far a loop has come."""

import sys
import time
from typing import Any

import numpy as np

from clarinet.callbacks.callback import Callback, Logs


class ProgbarLogger(Callback):
    """Prints a line for each epoch. In a terminal or a notebook, and unless `verbose` is 2, a bar comes before it.

    It has no batch hooks: the loop calls `show` about ten times a second while the bar `is_live`.
    """

    def __init__(self) -> None:
        self._bar: Any = None
        self._in_fit = False
        self._start = 0.0
        self._steps = 0

    @property
    def is_live(self) -> bool:
        return self._bar is not None

    def show(self, steps: int, logs: Logs) -> None:
        self._steps = steps
        if self._bar is not None:
            self._bar.set_postfix_str(_described(logs), refresh=False)
            self._bar.update(steps - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def on_train_begin(self, logs: Logs = None) -> None:
        self._in_fit = True

    def on_train_end(self, logs: Logs = None) -> None:
        self._in_fit = False

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._begin(f"Epoch {epoch + 1}/{self.params['epochs']}")

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._end(logs)

    def on_test_begin(self, logs: Logs = None) -> None:
        if not self._in_fit:
            self._begin("Evaluate")

    def on_test_end(self, logs: Logs = None) -> None:
        if not self._in_fit:
            self._end(logs)

    def on_predict_begin(self, logs: Logs = None) -> None:
        self._begin("Predict")

    def on_predict_end(self, logs: Logs = None) -> None:
        self._end({})

    def _begin(self, title: str) -> None:
        self._title, self._start, self._steps = title, time.perf_counter(), 0
        if self.params["verbose"] in ("auto", 1) and (sys.stdout.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            options: dict[str, Any] = {"unit": "step", "leave": False, "dynamic_ncols": True, "mininterval": 0.05}
            bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's monitor is a thread that never ends.
            self._bar = bar(desc=title, total=self.params["steps"], file=sys.stdout, miniters=1, **options)

    def _end(self, logs: Logs) -> None:
        self.close()
        seconds = time.perf_counter() - self._start
        pace = f"{self._steps} steps in {_duration(seconds)} ({_duration(seconds / max(self._steps, 1))}/step)"
        print(" - ".join(filter(None, [self._title, pace, _described(logs)])), flush=True)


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
