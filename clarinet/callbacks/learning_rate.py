"""Callbacks that set the optimizer's learning rate between epochs. Changing it compiles nothing."""

import inspect
from collections.abc import Callable

import numpy as np

from clarinet.callbacks.callback import Callback, Logs
from clarinet.callbacks.monitor import MonitorCallback


def _rate(callback: Callback) -> float:
    return float(callback.model.optimizer.learning_rate)


def _set_rate(callback: Callback, rate: float, epoch: int, verbose: int) -> None:
    callback.model.optimizer.learning_rate = rate
    if verbose:
        print(f"Epoch {epoch + 1}: {type(callback).__name__} sets the learning rate to {rate:g}.")


class LearningRateScheduler(Callback):
    """Starts each epoch at the rate `schedule(epoch, rate)`, or `schedule(epoch)`. Epochs count from 0."""

    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule = schedule
        self.verbose = verbose

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        arguments: tuple[float, ...] = (epoch, _rate(self))
        try:
            inspect.signature(self.schedule).bind(*arguments)
        except TypeError:
            arguments = (epoch,)
        rate = self.schedule(*arguments)
        if not hasattr(rate, "__float__"):
            raise TypeError(f"The schedule must return a learning rate, but gave {rate!r} for epoch {epoch}.")
        _set_rate(self, float(rate), epoch, self.verbose)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        logs["learning_rate"] = _rate(self)


class ReduceLROnPlateau(MonitorCallback):
    """Multiplies the rate by `factor` after `patience` epochs without improvement, then rests for `cooldown` epochs."""

    backed_up = ("best", "wait", "cooldown_counter")

    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0.0,
    ) -> None:
        super().__init__(monitor, mode, min_delta=min_delta)
        if factor >= 1:
            raise ValueError(f"`factor` must be below 1 to reduce the rate, but got {factor}.")
        self.factor = factor
        self.patience = patience
        self.verbose = verbose
        self.cooldown = cooldown
        self.min_lr = min_lr
        self.wait = self.cooldown_counter = 0

    def on_train_begin(self, logs: Logs = None) -> None:
        self.best = None
        self.wait = self.cooldown_counter = 0

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        rate = logs["learning_rate"] = _rate(self)
        if (current := self._current(logs)) is None:
            return
        if self.cooldown_counter:
            self.cooldown_counter -= 1
        if self._improves(current, self.best):
            self.best, self.wait = current, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and rate > np.float32(self.min_lr):  # The rate is held as a float32.
                _set_rate(self, max(rate * self.factor, self.min_lr), epoch, self.verbose)
                self.cooldown_counter, self.wait = self.cooldown, 0
