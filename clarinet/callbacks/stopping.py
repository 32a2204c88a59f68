"""Callbacks that end `fit` early."""

from typing import Any

from clarinet.callbacks.callback import Callback, Logs
from clarinet.callbacks.monitor import MonitorCallback


class EarlyStopping(MonitorCallback):
    """Stops after `patience` epochs in which `monitor` did not improve, or did not get past `baseline`."""

    backed_up = ("best", "wait", "best_epoch", "best_weights", "stopped_epoch")

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
        start_from_epoch: int = 0,
    ) -> None:
        super().__init__(monitor, mode, min_delta=min_delta)
        if patience < 0:
            raise ValueError(f"`patience` is a number of epochs, but got {patience}.")
        self.patience = patience
        self.verbose = verbose
        self.baseline = baseline
        self.restore_best_weights = restore_best_weights
        self.start_from_epoch = start_from_epoch
        self._reset()

    def _reset(self) -> None:
        self.wait = self.stopped_epoch = self.best_epoch = 0
        self.best = None
        self.best_weights: list[Any] | None = None

    def on_train_begin(self, logs: Logs = None) -> None:
        self._reset()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        current = self._current(logs)
        if current is None or epoch < self.start_from_epoch:
            return
        self.wait += 1
        if self._improves(current, self.best):
            self.best, self.best_epoch = current, epoch
            if self.restore_best_weights:
                self.best_weights = self.model.get_weights()
            if self._improves(current, self.baseline):
                self.wait = 0
        elif self.wait >= self.patience and epoch > 0:
            self.stopped_epoch = epoch
            self.model.stop_training = True

    def on_train_end(self, logs: Logs = None) -> None:
        if self.verbose and self.stopped_epoch:
            print(f"Stopped early, after epoch {self.stopped_epoch + 1}.")
        if self.best_weights is not None:
            if self.verbose:
                print(f"Going back to the weights of epoch {self.best_epoch + 1}, the best.")
            self.model.set_weights(self.best_weights)


class TerminateOnNaN(Callback):
    """Makes a non-finite loss or gradient end `fit` quietly, with the weights from before that step.

    The epoch's loss is logged as NaN. With `raise_error`, `fit` raises as it does without this callback.
    """

    def __init__(self, raise_error: bool = False) -> None:
        self.raise_error = raise_error

    def on_non_finite(self, error: FloatingPointError) -> None:
        if self.raise_error:
            raise error
        print(f"Training stops. {error}")
        self.model.stop_training = True
