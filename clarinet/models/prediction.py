"""The loop of `predict`."""

import math
from contextlib import closing
from typing import Any

import numpy as np
import optree
from numpy.typing import NDArray

from clarinet import graph
from clarinet.backend import registry
from clarinet.callbacks import CallbackList, ProgbarLogger
from clarinet.core import Tensor, Trace
from clarinet.data import Feed, Table
from clarinet.graph import dtypes
from clarinet.models.logs import LazyLogs
from clarinet.models.loop import Pace
from clarinet.models.steps import Steps

# How much output may wait on the device. A download waits for all queued work, so each should fetch many batches.
MAX_WAITING_BYTES = 64 << 20
MAX_WAITING_BATCHES = 256


def to_host(outputs: Any) -> Any:
    return outputs.numpy() if isinstance(outputs, Tensor) else optree.tree_map(np.asarray, outputs)


class Prediction:
    """Queues batches without waiting for them, and downloads their outputs in groups."""

    def __init__(self, model: Any, callbacks: CallbackList) -> None:
        self.model, self.callbacks = model, callbacks
        self.steps: Steps = model._steps
        self.watch = registry.current().watch()
        self.waiting: list[Any] = []
        self.waiting_bytes = 0
        self.results: list[Any] = []

    def run(self, feed: Feed) -> Any:
        pace = Pace(self.callbacks.find(ProgbarLogger))
        follows_batches = self.callbacks.follows_batches("predict")
        self.steps.refresh()
        feed.begin()
        done = 0
        with closing(feed.epoch()) as runs:
            for source, _ in runs:
                if follows_batches:
                    self.callbacks.on_predict_batch_begin(done)
                outputs = self.steps.run(Steps.predict, source.data, watch=self.watch)
                self._keep(outputs)
                if follows_batches:
                    self.callbacks.on_predict_batch_end(done, self._logs(outputs))
                done += 1
                if done >= pace.due:
                    self._download()
                    pace.report(done, {})
                if follows_batches and self.model.stop_predicting:
                    break
        self._download()
        pace.report(done, {})
        return optree.tree_map(_joined, *self.results)

    def _keep(self, outputs: Any) -> None:
        self.waiting.append(outputs)
        self.waiting_bytes += sum(math.prod(y.shape) * dtypes.itemsize(y.dtype) for y in optree.tree_leaves(outputs))
        if self.waiting_bytes > MAX_WAITING_BYTES or len(self.waiting) >= MAX_WAITING_BATCHES:
            self._download()

    def _download(self) -> None:
        self.watch.check()
        self.results += map(to_host, self.waiting)
        self.waiting, self.waiting_bytes = [], 0

    def _logs(self, outputs: Any) -> LazyLogs:
        def read() -> dict[str, Any]:
            self.watch.check()
            return {"outputs": to_host(outputs)}

        return LazyLogs(read)


def _joined(*batches: NDArray[Any]) -> NDArray[Any]:
    if not batches[0].ndim:
        return np.stack(batches)
    if len(shapes := {batch.shape[1:] for batch in batches}) > 1:
        raise ValueError(f"Batches gave rows of different shapes, {sorted(shapes)}; use `predict_on_batch` for each.")
    return np.concatenate(batches) if len(batches) > 1 else batches[0]


def of_no_rows(model: Any, table: Table) -> Any:
    """Empty outputs. Their shapes come from tracing one row, which computes nothing."""
    shapes = [column.shape for column in table.columns]
    if shapes == [(0,)] and model._inputs is not None:  # An empty list says nothing of its rows.
        shapes = [[size or 1 for size in model.inputs[0].shape]]
    pairs = zip(shapes, table.columns, strict=True)
    rows = [Tensor(graph.placeholder((1, *shape[1:]), column.dtype)) for shape, column in pairs]
    with Trace():
        outputs = model.predict_step(table.structure.unflatten(rows))
    return optree.tree_map(lambda y: np.empty((0, *y.shape[1:]), dtypes.NUMPY[y.dtype]), outputs)
