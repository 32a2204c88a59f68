"""The loop of `fit` and `evaluate`, for every backend."""

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from clarinet.backend import registry
from clarinet.callbacks import CallbackList, ProgbarLogger, TerminateOnNaN
from clarinet.core import Variable
from clarinet.core.seeds import default_generator
from clarinet.data import Feed, Source
from clarinet.models.logs import LazyLogs, Logs, MetricReader, downloaded, flattened
from clarinet.models.steps import Steps

REPORT_SECONDS = 0.1
MAX_STRIDE_GROWTH = 8  # The first steps say little about the pace: they compile, or only fill the queue.


class Pace:
    """Says how many steps to queue before the progress bar is next due. Without a bar, there is no limit."""

    def __init__(self, progress: ProgbarLogger | None) -> None:
        self.progress = progress
        self.stride = 1
        self.restart()

    def restart(self) -> None:
        self.started = time.perf_counter()
        self.due = self.stride if self.progress and self.progress.is_live else sys.maxsize

    def report(self, steps: int, logs: Logs) -> None:
        """Shows `steps` steps as done. If that was due, the time that they took sets the next stride."""
        if self.progress:
            self.progress.show(steps, logs)
        if steps >= self.due:
            now = time.perf_counter()
            growth = min(REPORT_SECONDS / max(now - self.started, 1e-9), MAX_STRIDE_GROWTH)
            self.stride = max(int(self.stride * growth), 1)
            self.started, self.due = now, steps + self.stride


class Loop:
    """Runs the "train" or "test" step over a feed. Unless a callback follows each batch, the host only enqueues."""

    def __init__(self, model: Any, mode: str, feed: Feed, callbacks: CallbackList, shown: bool = True) -> None:
        self.model, self.mode, self.feed, self.callbacks = model, mode, feed, callbacks
        self.steps: Steps = model._compiled_steps
        self.follows_batches = callbacks.follows_batches(mode)
        self.pace = Pace(callbacks.find(ProgbarLogger) if shown else None)
        self.watch = registry.current().watch()
        self.stop_flag = "stop_training" if mode == "train" else "stop_evaluating"
        self._interrupted: tuple[dict[str, Any], Path] | None = None  # A backup from inside the next epoch.

    def epoch(self, number: int | None = None) -> Logs:
        """Runs an epoch and returns its logs."""
        self.number, self.done = number, 0
        self.step_logs: Logs | None = None
        self.steps.refresh()
        self.model.reset_metrics()
        if self._interrupted:  # Loading again undoes what callbacks did at this epoch's second start.
            self.done, self._interrupted = self._load(*self._interrupted), None
        self.first = self.feed.begin(resume=self.mode == "train") - self.done
        self.steps.cursors[self.mode].assign(self.first + self.done)
        self.pace.restart()
        try:
            self._run()
            logs = self._logs()
        except FloatingPointError as error:
            if not (guard := self.callbacks.find(TerminateOnNaN)):
                raise
            guard.on_non_finite(error)
            logs = self._results() | {"loss": float("nan")}
        self.pace.report(self.done, logs)
        return logs

    def state(self, steps: int) -> dict[str, Any]:
        """What the weights' file lacks for going on after `steps` steps of an epoch, or after the epoch if 0."""
        return {
            "steps": steps,
            "logs": self._checked(self.step_logs) if steps else None,  # The epoch's too, if no step is left.
            "position": self.first + self.done,
            "finished": self.feed.finished,
            "shuffle": [self.model.shuffle_seed, self.model.shuffle_count],
            "stopped": self.model.stop_training,
            "variables": [variable.numpy() for variable in self._unsaved_variables()],
        }

    def resume(self, state: dict[str, Any], weights: Path) -> None:
        """Goes back to where `state` was taken."""
        seed, count = state["shuffle"]
        self.model.shuffle_seed, self.model.shuffle_count = seed, max(count - 1, 0)  # The same pass is drawn again.
        source = self.feed.seek(state["position"], state["finished"])
        # One step makes the weights, slots and metrics. What it does to them is overwritten.
        self.steps.refresh()
        self.steps.cursors[self.mode].assign(0)
        self.steps.run(Steps.in_loop, self.mode, source, self.follows_batches)
        if self._load(state, weights):
            self._interrupted = state, weights

    def _load(self, state: dict[str, Any], weights: Path) -> int:
        self.model.load_weights(weights)
        for variable, value in zip(self._unsaved_variables(), state["variables"], strict=True):
            variable.assign(value)
        self.model.stop_training, self.step_logs = state["stopped"], state["logs"]
        return int(state["steps"])

    def _unsaved_variables(self) -> list[Variable]:
        return [default_generator.state, *self.model.metrics_variables]

    def _run(self) -> None:
        with closing(self.feed.epoch(self.done)) as runs:
            for source, count in runs:
                end = self.done + count
                while self.done < end:
                    if self.follows_batches:
                        self._followed_step(source)
                    else:
                        self._queue(source, min(end, self.pace.due) - self.done)
                    if self.done >= self.pace.due:
                        self.pace.report(self.done, self._logs())
                    if getattr(self.model, self.stop_flag):
                        return

    def _queue(self, source: Source, times: int) -> None:
        arguments = self.mode, source, self.follows_batches
        with self._locating(FloatingPointError):  # An eager step raises at once.
            self.step_logs = self.steps.run(Steps.in_loop, *arguments, watch=self.watch, times=times)
        self.done += times

    def _followed_step(self, source: Source) -> None:
        batch = self.done
        getattr(self.callbacks, f"on_{self.mode}_batch_begin")(batch)
        self.steps.refresh()
        self._queue(source, 1)
        logs = LazyLogs(functools.partial(self._checked, self.step_logs))
        getattr(self.callbacks, f"on_{self.mode}_batch_end")(batch, logs)

    def _checked(self, logs: Logs | None) -> Logs:
        with self._locating(ArithmeticError, LookupError, ValueError):
            self.watch.check()
        return downloaded(logs or {})

    def _logs(self) -> Logs:
        """The metrics' results, unless the step returns other logs than those."""
        logs, results = self._checked(self.step_logs), self._results()
        return results if self.step_logs is None or logs.keys() == results.keys() else logs

    def _results(self) -> Logs:
        return downloaded(flattened(self.model.get_metrics_result()) if self.model.run_eagerly else self._reader())

    @functools.cached_property
    def _reader(self) -> MetricReader:
        """Made late, since the first step makes the metrics."""
        return MetricReader(self.model.get_metrics_result)

    @contextmanager
    def _locating(self, *kinds: type[Exception]) -> Iterator[None]:
        """Adds to a fault the step at which it arose: neither that step nor any later one moved the cursor."""
        try:
            yield
        except kinds as fault:
            position = int(self.steps.cursors[self.mode])
            step = f"{'step' if self.mode == 'train' else 'evaluation step'} {position - self.first + 1}"
            place = step if self.number is None else f"epoch {self.number + 1}, {step}"
            message = f"At {place}: {fault}"
            if isinstance(fault, FloatingPointError):
                message += f" {self._cause(position)}"
            raise type(fault)(message) from None

    def _cause(self, position: int) -> str:
        if self.feed.is_finite(position):
            return "Its batch is finite, so training diverged; try a lower learning rate."
        return "Its batch holds a NaN or an infinity."
