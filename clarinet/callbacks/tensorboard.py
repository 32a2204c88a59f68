"""Writes the logs as TensorBoard's events."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from clarinet.callbacks.callback import Logs, PeriodicCallback
from clarinet.extras import needed


class TensorBoard(PeriodicCallback):
    """Writes the runs "train" and "validation" for `tensorboard --logdir <log_dir>`, with Keras's tags.

    Logs are written after each epoch, and also every `update_freq` steps if that is a number or "batch". Histograms of
    the weights are written every `histogram_freq` epochs.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str] = "logs",
        histogram_freq: int = 0,
        write_graph: bool = True,
        write_images: bool = False,
        write_steps_per_second: bool = False,
        update_freq: int | str = "epoch",
        profile_batch: Any = 0,
        embeddings_freq: int = 0,
        embeddings_metadata: Any = None,
    ) -> None:
        if write_images or embeddings_freq or embeddings_metadata:
            raise NotImplementedError("The TensorBoard callback writes no images and no embeddings.")
        if profile_batch:
            raise NotImplementedError("The TensorBoard callback does not profile; use `clarinet.Profile`.")
        needed("tensorboard", "tensorboard")
        self._every(1 if update_freq == "batch" else update_freq, "update_freq")
        self.log_dir = Path(log_dir)
        self.histogram_freq = histogram_freq
        self.write_graph = write_graph
        self.write_steps_per_second = write_steps_per_second
        self.update_freq = update_freq
        self._writers: dict[str, Any] = {}
        self._in_fit = False

    def on_train_begin(self, logs: Logs = None) -> None:
        self._in_fit = True
        if self.write_graph:
            from tensorboard.compat.proto.graph_pb2 import GraphDef

            nodes = [{"name": part.name, "op": part.kind, "input": part.sources} for part in self.model._parts()]
            self._write("train", graph_def=GraphDef(node=nodes).SerializeToString())

    def on_train_end(self, logs: Logs = None) -> None:
        self._in_fit = False
        self._close()

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._start = time.perf_counter(), self._iterations()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        from tensorboard.plugins.histogram.summary_v2 import histogram_pb

        validation = {name.removeprefix("val_"): value for name, value in logs.items() if name.startswith("val_")}
        training = {name: value for name, value in logs.items() if not name.startswith("val_")}
        if self.model.optimizer:
            training.setdefault("learning_rate", self.model.optimizer.learning_rate)
        self._scalars("train", "epoch_{}", training | self._pace(), epoch)
        self._scalars("validation", "epoch_{}", validation, epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            for weight in self.model.weights:
                summary = histogram_pb(f"{weight.path}/histogram", weight.numpy())
                self._write("train", step=epoch, summary=summary)
        for writer in self._writers.values():
            writer.flush()

    def on_test_end(self, logs: Logs = None) -> None:
        self._scalars("validation", "evaluation_{}_vs_iterations", logs, self._iterations())
        if not self._in_fit:
            self._close()

    def _on_period(self, batch: int, logs: Logs) -> None:
        self._scalars("train", "batch_{}", {**logs, **self._pace()}, self._steps_seen)

    def _iterations(self) -> int:
        return int(self.model.optimizer.iterations) if self.model.optimizer else 0

    def _pace(self) -> dict[str, float]:
        if not self.write_steps_per_second:
            return {}
        seconds, iterations = self._start
        return {"steps_per_second": (self._iterations() - iterations) / (time.perf_counter() - seconds)}

    def _scalars(self, run: str, tag: str, logs: Logs, step: int) -> None:
        """A log with several values, such as a score for each class, is written as one curve for each."""
        from tensorboard.plugins.scalar.summary_v2 import scalar_pb

        for name, log in logs.items():
            for index, value in np.ndenumerate(np.asarray(log)):
                if not isinstance(value, str):
                    summary = scalar_pb("/".join([tag.format(name), *map(str, index)]), float(value))
                    self._write(run, step=step, summary=summary)

    def _write(self, run: str, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        if run not in self._writers:
            self._writers[run] = EventFileWriter(str(self.log_dir / run))
        self._writers[run].add_event(Event(wall_time=time.time(), **fields))

    def _close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()
