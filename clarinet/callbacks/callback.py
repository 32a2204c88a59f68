"""The callback protocol."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

from clarinet.extras import needed
from clarinet.serialization import one_of

Logs = Any  # A mapping from the names of metrics to their values.


class Callback:
    """Override the hooks that you need. `self.model` is the model; setting its `stop_training` ends `fit`.

    A callback with a batch hook makes the host take part in each step, which slows small models.
    """

    backed_up: ClassVar[tuple[str, ...]] = ()  # The attributes that BackupAndRestore carries into a resumed `fit`.
    params: Any = None
    _model: Any = None

    @property
    def model(self) -> Any:
        return self._model

    def set_model(self, model: Any) -> None:
        self._model = model

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def on_train_begin(self, logs: Logs = None) -> None: ...
    def on_train_end(self, logs: Logs = None) -> None: ...
    def on_test_begin(self, logs: Logs = None) -> None: ...
    def on_test_end(self, logs: Logs = None) -> None: ...
    def on_predict_begin(self, logs: Logs = None) -> None: ...
    def on_predict_end(self, logs: Logs = None) -> None: ...
    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None: ...
    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None: ...
    def on_batch_begin(self, batch: int, logs: Logs = None) -> None: ...
    def on_batch_end(self, batch: int, logs: Logs = None) -> None: ...
    def on_test_batch_begin(self, batch: int, logs: Logs = None) -> None: ...
    def on_test_batch_end(self, batch: int, logs: Logs = None) -> None: ...
    def on_predict_batch_begin(self, batch: int, logs: Logs = None) -> None: ...
    def on_predict_batch_end(self, batch: int, logs: Logs = None) -> None: ...

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self.on_batch_end(batch, logs)


HOOKS = [name for name in vars(Callback) if name.startswith("on_")]


class PeriodicCallback(Callback):
    """Can be told to act every so many training steps."""

    backed_up: ClassVar[tuple[str, ...]] = ("_steps_seen",)
    _steps_seen = 0
    _on_period: Callable[[int, Logs], None]

    def _every(self, period: int | str, argument: str) -> None:
        if isinstance(period, int) and period > 0:
            self._period = period
            vars(self)["on_train_batch_end"] = self._count_step  # Only then, since a batch hook slows `fit`.
        elif period != "epoch":
            raise ValueError(f'`{argument}` is "epoch" or a number of steps, but got {period!r}.')

    def _count_step(self, batch: int, logs: Logs = None) -> None:
        self._steps_seen += 1
        if self._steps_seen % self._period == 0:
            self._on_period(batch, logs)
        type(self).on_train_batch_end(self, batch, logs)  # A subclass's own hook, which this one hides.


class History(Callback):
    """What `fit` returns. `history` has a list for each log, with a value for each of `epoch`."""

    backed_up = ("history", "epoch", "_epochs_of")

    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: list[int] = []
        self._epochs_of: dict[str, list[int]] = {}  # Validation may skip epochs.

    def set_model(self, model: Any) -> None:
        super().set_model(model)
        model.history = self

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)
            self._epochs_of.setdefault(name, []).append(epoch)

    def plot(self, to_file: str | os.PathLike[str] | None = None) -> Any:
        """A Matplotlib figure with a chart for each log, in which training and validation are two curves."""
        pyplot = needed("matplotlib.pyplot", "plot")
        if not (names := list(dict.fromkeys(name.removeprefix("val_") for name in self.history))):
            raise ValueError("This history has no epochs to plot.")
        size = (4 * len(names), 3)
        figure, (charts,) = pyplot.subplots(1, len(names), figsize=size, squeeze=False, layout="constrained")
        for chart, name in zip(charts, names, strict=True):
            for log, label in ((name, "training"), (f"val_{name}", "validation")):
                if log in self.history:
                    chart.plot([epoch + 1 for epoch in self._epochs_of[log]], self.history[log], ".-", label=label)
            chart.set(title=name, xlabel="epoch")
            chart.locator_params("x", integer=True)
            chart.legend()
        if to_file is not None:
            figure.savefig(to_file)
        return figure


class LambdaCallback(Callback):
    """A callback made of functions. Each takes the arguments of the hook that it is named after."""

    def __init__(
        self,
        on_epoch_begin: Callable[..., Any] | None = None,
        on_epoch_end: Callable[..., Any] | None = None,
        on_train_begin: Callable[..., Any] | None = None,
        on_train_end: Callable[..., Any] | None = None,
        on_train_batch_begin: Callable[..., Any] | None = None,
        on_train_batch_end: Callable[..., Any] | None = None,
        **kwargs: Callable[..., Any] | None,
    ) -> None:
        hooks = {
            "on_epoch_begin": on_epoch_begin,
            "on_epoch_end": on_epoch_end,
            "on_train_begin": on_train_begin,
            "on_train_end": on_train_end,
            "on_train_batch_begin": on_train_batch_begin,
            "on_train_batch_end": on_train_batch_end,
        }
        for hook, function in (hooks | kwargs).items():
            one_of("hook", hook, HOOKS)
            if function is not None:
                setattr(self, hook, function)
