"""Writes the logs to a table."""

import csv
import os
from pathlib import Path

import numpy as np

from clarinet.callbacks.callback import Callback, Logs


class CSVLogger(Callback):
    """Writes a row for each epoch. With `append`, it continues an existing file in that file's columns."""

    def __init__(self, filename: str | os.PathLike[str], separator: str = ",", append: bool = False) -> None:
        self.filename = Path(filename)
        self.sep = separator
        self.append = append
        self._columns: list[str] = []

    def on_train_begin(self, logs: Logs = None) -> None:
        with self.filename.open("a+" if self.append else "w+", newline="", encoding="utf-8") as file:
            file.seek(0)
            self._columns = next(csv.reader(file, delimiter=self.sep), [])

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        row = {"epoch": epoch} | {name: np.asarray(logs[name]).tolist() for name in sorted(logs)}
        if new := [name for name in row if name not in self._columns]:
            self._widen(new)
        with self.filename.open("a", newline="", encoding="utf-8") as file:
            csv.DictWriter(file, self._columns, restval="NA", delimiter=self.sep).writerow(row)

    def _widen(self, names: list[str]) -> None:
        """Adds columns for logs that appear late, as validation's do under `validation_freq`."""
        self._columns += names
        with self.filename.open("r+", newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter=self.sep))
            file.seek(0)
            writer = csv.DictWriter(file, self._columns, restval="NA", delimiter=self.sep)
            writer.writeheader()
            writer.writerows(rows)
            file.truncate()
