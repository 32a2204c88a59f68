"""`fit`, `evaluate`, `predict` and their forms for one batch."""

import functools
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from clarinet.backend import registry
from clarinet.callbacks import BackupAndRestore, CallbackList, History, ProgbarLogger, SwapEMAWeights
from clarinet.core import host_generator
from clarinet.data import Feed, Table, Templates, is_stream, open_feed, unpack_x_y_sample_weight
from clarinet.graph import dtypes
from clarinet.models.compilation import Compilable
from clarinet.models.host_inputs import host_reader
from clarinet.models.logs import Logs, downloaded
from clarinet.models.loop import Loop
from clarinet.models.prediction import Prediction, of_no_rows, to_host
from clarinet.models.steps import Steps
from clarinet.serialization import one_of


class Trainer(Compilable):
    """The part of a model that runs steps over data."""

    history: History  # That of the last `fit`.
    stop_training = stop_evaluating = stop_predicting = False
    _inputs: Any = None  # The KerasTensors of a functional or sequential model, in the structure that it was given.
    _outputs: Any = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._compiled_steps = Steps(self)
        # Pass number `shuffle_count` over the data is ordered by these two alone, so a checkpoint can carry on.
        self.shuffle_seed, self.shuffle_count = int(host_generator().integers(2**32)), 0

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool | str = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int | Container[int] = 1,
    ) -> History:
        """Trains from `initial_epoch` up to `epochs`, and returns each epoch's logs.

        `x` and `y` are arrays, or lists or dicts of them; or `x` alone gives batches, as a generator or a PyDataset
        does. `validation_split` holds out the last rows. `validation_freq` is an interval, or a list of epochs counted
        from 1. A non-finite loss or gradient raises a FloatingPointError and leaves the weights as they were.
        """
        self._compiled_for("fit")
        one_of("value of `shuffle`", shuffle, (True, False, None, "batch"))
        if isinstance(validation_freq, int):
            validation_freq = range(validation_freq, epochs + 1, validation_freq)
        data, held_out = self._read_data(x, y, sample_weight, class_weight), None
        if validation_data is not None:
            held_out = self._read_data(*unpack_x_y_sample_weight(validation_data))
        elif validation_split:
            if not isinstance(data, Table):
                raise ValueError("`validation_split` needs arrays; with batches, pass `validation_data`.")
            data, held_out = data.split(validation_split)
        feed = self._open_feed(data, batch_size, steps_per_epoch, shuffle, class_weight)
        if held_out is not None:
            held_out = self._open_feed(held_out, validation_batch_size or batch_size, validation_steps)

        self.stop_training = False
        logs: Logs = {}
        with self._open_callbacks(callbacks, verbose, feed, epochs, add_history=True) as hooks:
            history = self.history  # A callback may call `fit` too.
            training = Loop(self, "train", feed, hooks)
            validation = held_out and Loop(self, "test", held_out, hooks, shown=False)
            hooks.on_train_begin()
            if (backup := hooks.find(BackupAndRestore)) and (resumed := backup.attach(training)):
                initial_epoch, logs = resumed
            for epoch in range(initial_epoch, epochs):
                if self.stop_training:
                    break
                hooks.on_epoch_begin(epoch)
                logs = training.epoch(epoch)
                if validation and epoch + 1 in validation_freq:
                    logs |= {f"val_{name}": value for name, value in self._run_test(validation, epoch).items()}
                hooks.on_epoch_end(epoch, logs)
            if swapper := hooks.find(SwapEMAWeights):
                swapper.restore()
            if self.optimizer and logs:
                self.optimizer.finalize_variable_values(self.trainable_weights)
            hooks.on_train_end(logs)
        return history

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss and then each metric, over data as `fit` takes it. With no metrics, it is the loss alone."""
        self._compiled_for("evaluate")
        feed = self._open_feed(self._read_data(x, y, sample_weight), batch_size, steps)
        with self._open_callbacks(callbacks, verbose, feed) as hooks:
            logs = self._run_test(Loop(self, "test", feed, hooks))
        return logs if return_dict else self._listed(logs)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> Any:
        """The outputs for `x` as NumPy arrays, computed batch by batch. Many threads may call it at once."""
        data = self._read_data(x)
        if isinstance(data, Table) and not len(data):
            return of_no_rows(self, data)
        # Batches are uploaded one by one, so that no trace depends on the number of rows.
        feed = open_feed(data, self._templates(), batch_size, steps, resident_bytes=-1)
        self.stop_predicting = False
        with self._open_callbacks(callbacks, verbose, feed) as hooks:
            hooks.on_predict_begin()
            outputs = Prediction(self, hooks).run(feed)
            hooks.on_predict_end()
        return outputs

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: Mapping[int, float] | None = None,
        return_dict: bool = False,
    ) -> Any:
        """Takes one step, and returns that batch's loss and metrics as `evaluate` does."""
        self._compiled_for("train_on_batch")
        logs = downloaded(
            self._compiled_steps.run(Steps.on_batch, "train", self._read_batch(x, y, sample_weight, class_weight))
        )
        return logs if return_dict else self._listed(logs)

    def test_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False) -> Any:
        self._compiled_for("test_on_batch")
        logs = downloaded(self._compiled_steps.run(Steps.on_batch, "test", self._read_batch(x, y, sample_weight)))
        return logs if return_dict else self._listed(logs)

    def predict_on_batch(self, x: Any) -> Any:
        """The outputs for one batch, as NumPy arrays, with the least delay."""
        return to_host(self._compiled_steps.run(Steps.predict, self._read_batch(x)))

    def _templates(self) -> Templates:
        floatx = dtypes.promote(self.variable_dtype, "float32")
        return Templates(self._inputs, self._outputs, floatx, functools.partial(host_reader, self))

    def _read_batch(self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None) -> Any:
        self._compiled_steps.refresh()
        table = Table(x, y, sample_weight, self._templates(), class_weight)
        return table.tensors(table.read())

    def _read_data(self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None) -> Any:
        """A Table, or `x` itself if it gives batches."""
        if not is_stream(x):
            return Table(x, y, sample_weight, self._templates(), class_weight)
        if y is not None or sample_weight is not None:
            raise ValueError(f"x is a {type(x).__name__}, so its batches must hold the targets and the weights too.")
        return x

    def _open_feed(
        self, data: Any, batch_size: int | None, steps: int | None, shuffle: Any = False, class_weight: Any = None
    ) -> Feed:
        limit, shuffler = registry.current().resident_bytes, self._next_shuffle if shuffle else None
        return open_feed(data, self._templates(), batch_size, steps, limit, shuffler, shuffle != "batch", class_weight)

    def _next_shuffle(self) -> np.random.Generator:
        self.shuffle_count += 1
        return np.random.default_rng([self.shuffle_seed, self.shuffle_count])

    @contextmanager
    def _open_callbacks(
        self, given: Any, verbose: int | str, feed: Feed, epochs: int = 1, add_history: bool = False
    ) -> Iterator[CallbackList]:
        one_of("value of `verbose`", verbose, ("auto", 0, 1, 2))
        hooks = CallbackList(given, add_history, bool(verbose), self, verbose=verbose, epochs=epochs, steps=feed.steps)
        try:
            yield hooks
        finally:
            if progress := hooks.find(ProgbarLogger):
                progress.close()

    def _run_test(self, loop: Loop, epoch: int | None = None) -> Logs:
        self.stop_evaluating = False
        loop.callbacks.on_test_begin()
        logs = loop.epoch(epoch)
        loop.callbacks.on_test_end(logs)
        return logs

    def _listed(self, logs: Logs) -> Any:
        """The logs in Keras's order: those that bear a metric's own name as the metrics come, then the others."""
        names = [part.name for metric in self.metrics for part in getattr(metric, "metrics", [metric])]
        values = [logs[name] for name in dict.fromkeys([*names, *logs]) if name in logs]
        return values[0] if len(values) == 1 else values
