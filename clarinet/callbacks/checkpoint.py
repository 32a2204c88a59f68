"""Saves the model as it trains."""

import os
from pathlib import Path

from clarinet.callbacks.callback import Logs, PeriodicCallback
from clarinet.callbacks.monitor import MonitorCallback


class ModelCheckpoint(MonitorCallback, PeriodicCallback):
    """Saves after each epoch, or every `save_freq` steps; with `save_best_only`, only when `monitor` improves.

    `filepath` may name `{epoch}`, `{batch}` and any log, as in "model-{epoch:02d}-{val_loss:.2f}.keras".
    """

    backed_up = ("best", *PeriodicCallback.backed_up)

    def __init__(
        self,
        filepath: str | os.PathLike[str],
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: int | str = "epoch",
        initial_value_threshold: float | None = None,
    ) -> None:
        super().__init__(monitor, mode, initial_value_threshold)
        self.filepath = os.fspath(filepath)
        endings = (".weights.h5",) if save_weights_only else (".keras", ".h5")
        if not self.filepath.endswith(endings):
            raise ValueError(f"The checkpoint's name must end in {' or '.join(endings)}, but got {self.filepath!r}.")
        self.verbose = verbose
        self.save_best_only = save_best_only
        self.save_weights_only = save_weights_only
        self.save_freq = save_freq
        self._epoch = 0
        self._every(save_freq, "save_freq")

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._epoch = epoch

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_freq == "epoch":
            self._save(logs, epoch=epoch + 1)

    def _on_period(self, batch: int, logs: Logs) -> None:
        self._save(logs, epoch=self._epoch + 1, batch=batch + 1)

    def _save(self, logs: Logs, **position: int) -> None:
        if self.save_best_only and (current := self._current(logs)) is not None:
            if not self._improves(current, self.best):
                self._say(f"{self.monitor} is no better than {self.best}.")
                return
            self.best = current
        fields = {**logs, **position}
        try:
            path = Path(self.filepath.format(**fields))
        except KeyError as error:
            raise KeyError(f"{self.filepath!r} names {error}, but the fields are {', '.join(fields)}.") from None
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.model.save_weights if self.save_weights_only else self.model.save)(path)
        self._say(f"saved {path}.")

    def _say(self, message: str) -> None:
        if self.verbose:
            print(f"Epoch {self._epoch + 1}: {message}")
