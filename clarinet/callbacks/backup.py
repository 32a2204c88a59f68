"""Lets a `fit` that was killed go on where it was."""

import json
import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from clarinet.callbacks.callback import Callback, Logs, PeriodicCallback

_FILE = re.compile(r"\.?backup-(\d+)\.(npz|weights\.h5)(\.\w+\.tmp)?")


class BackupAndRestore(PeriodicCallback):
    """Backs up after each epoch, or every `save_freq` steps too. A `fit` that finds a backup goes on from it.

    `double_checkpoint` also keeps the backup before the last, for when the last is damaged. A `fit` that ends well
    deletes its backups, unless `delete_checkpoint` is off.
    """

    def __init__(
        self,
        backup_dir: str | os.PathLike[str],
        save_freq: int | str = "epoch",
        double_checkpoint: bool = False,
        delete_checkpoint: bool = True,
    ) -> None:
        if not backup_dir:
            raise ValueError("BackupAndRestore needs a folder as `backup_dir`.")
        self._every(save_freq, "save_freq")
        self.backup_dir = Path(backup_dir)
        self.save_freq = save_freq
        self.double_checkpoint = double_checkpoint
        self.delete_checkpoint = delete_checkpoint

    def attach(self, loop: Any) -> tuple[int, Logs] | None:
        """Follows `loop`, and restores the last backup. Returns the next epoch and the last one's logs."""
        self._loop = loop
        self.backup_dir.mkdir(parents=True, exist_ok=True)
        if not (numbers := self._numbers()):
            return None
        try:
            return self._restore(numbers[-1])
        except ValueError as error:
            if not self.double_checkpoint or len(numbers) < 2:
                raise
            warnings.warn(f"Going back to the backup before the last. {error}", stacklevel=2)
            self._delete(keep=numbers[-2:-1])
            return self._restore(numbers[-2])

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._save(epoch + 1, 0, logs)

    def _on_period(self, batch: int, logs: Logs) -> None:
        self._save(self._loop.number, batch + 1, {})

    def on_train_end(self, logs: Logs = None) -> None:
        if self.delete_checkpoint:
            self._delete(keep=[])

    def _save(self, epoch: int, steps: int, logs: Logs) -> None:
        """The weights appear last and in one step, so a backup that has them is whole."""
        earlier = self._numbers()[-1:]
        number = sum(earlier) + 1
        memories = {key: {name: getattr(x, name) for name in x.backed_up} for key, x in self._callbacks().items()}
        state = {"epoch": epoch, "logs": logs, "loop": self._loop.state(steps), "callbacks": memories}
        _write(self._path(number, "npz"), state)
        self.model.save_weights(self._path(number, "weights.h5"))
        self._delete(keep=[*earlier, number] if self.double_checkpoint else [number])

    def _restore(self, number: int) -> tuple[int, Logs]:
        state = _read(self._path(number, "npz"))
        self._loop.resume(state["loop"], self._path(number, "weights.h5"))
        for key, callback in self._callbacks().items():
            vars(callback).update(state["callbacks"].get(key, {}))
        return state["epoch"], state["logs"]

    def _callbacks(self) -> dict[str, Callback]:
        """The callbacks of this `fit`, by their class and their place among those of that class."""
        found: dict[str, Callback] = {}
        for callback in self._loop.callbacks.callbacks:
            earlier = sum(type(other) is type(callback) for other in found.values())
            found[f"{type(callback).__name__} {earlier}"] = callback
        return found

    def _path(self, number: int, ending: str) -> Path:
        return self.backup_dir / f"backup-{number}.{ending}"

    def _files(self) -> list[tuple[int, Path]]:
        matches = {path: _FILE.fullmatch(path.name) for path in self.backup_dir.iterdir()}
        return sorted((int(match[1]), path) for path, match in matches.items() if match)

    def _numbers(self) -> list[int]:
        return [number for number, path in self._files() if path == self._path(number, "weights.h5")]

    def _delete(self, keep: list[int]) -> None:
        for number, path in self._files():
            if number not in keep:
                self._path(number, "weights.h5").unlink(missing_ok=True)  # First, so that what is left is no backup.
                path.unlink(missing_ok=True)


def _write(path: Path, state: dict[str, Any]) -> None:
    """JSON, with its arrays beside it."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> dict[str, str]:
        name, array = str(len(arrays)), np.asarray(value)
        if array.dtype.hasobject:
            raise TypeError(f"A backup holds numbers, strings, arrays, lists and dicts, but got {value!r}.")
        arrays[name] = array
        return {"__array__": name, "dtype": str(array.dtype)}

    text = json.dumps(state, default=set_aside)
    with path.open("wb") as file:
        np.savez(file, json=np.bytes_(text), **arrays)
        file.flush()
        os.fsync(file.fileno())


def _read(path: Path) -> Any:
    def filled(fields: dict[str, Any]) -> Any:
        return arrays[fields["__array__"]].view(fields["dtype"])[()] if "__array__" in fields else fields

    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return json.loads(arrays["json"].item(), object_hook=filled)
    except Exception as error:  # Each of zipfile, NumPy and json has errors of its own.
        raise ValueError(f"Cannot load {path}. {error}") from error
