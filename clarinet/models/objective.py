"""Pairs the losses and metrics that `compile` was given with a model's outputs."""

import collections
from collections.abc import Callable, Sequence
from typing import Any

import optree

from clarinet import losses, metrics, ops
from clarinet.core import Tensor, Variable
from clarinet.metrics import Metric
from clarinet.serialization import one_of, snake_case


class Outputs:
    """A model's predictions in a flat list, with their names: keys in a dict, and otherwise their layers' names."""

    def __init__(self, y_pred: Any, layer_names: Sequence[str] | None) -> None:
        paths, self.tensors, _ = optree.tree_flatten_with_path(y_pred)
        self.names: list[str | None] = [
            _joined(path) if isinstance(y_pred, dict) else layer_names[index] if layer_names else None
            for index, path in enumerate(paths)
        ]

    def __len__(self) -> int:
        return len(self.tensors)

    def each(self, given: Any, argument: str, shared: bool = False) -> list[Any]:
        """What `given` has for each output, or None. One item serves every output if it may be `shared`."""
        if given is None or (shared and not isinstance(given, dict | list | tuple)):
            return [given] * len(self)
        paths, leaves, _ = optree.tree_flatten_with_path(given, none_is_leaf=True)
        if isinstance(given, dict) and all(self.names):
            named = given if set(given) <= set(self.names) else dict(zip(map(_joined, paths), leaves, strict=True))
            for name in named:
                one_of(f"output in `{argument}`:", name, self.names)
            return [named.get(name) for name in self.names]
        items = list(given) if isinstance(given, list | tuple) and len(given) == len(self) else leaves
        if len(items) != len(self):
            count = f"{len(self)} output{'s' * (len(self) > 1)}"
            raise ValueError(f"The model has {count}, but `{argument}` has {len(items)}; give one for each.")
        if isinstance(given, dict) and len(self) > 1:
            raise ValueError(f"The model's outputs have no names, so `{argument}` must be a list, not a dict.")
        return items


def _joined(path: tuple[Any, ...]) -> str:
    return "/".join(map(str, path))


def _kind_of_labels(y_true: Tensor, y_pred: Tensor) -> str:
    """What the shapes say of the task, as a prefix for "accuracy" or "crossentropy"."""
    if y_pred.ndim == 1 or y_pred.shape[-1] == 1:
        return "binary"
    return "sparse_categorical" if y_true.ndim < y_pred.ndim or y_true.shape[-1] == 1 else "categorical"


def _name_of(function: Callable[..., Any]) -> str:
    return snake_case(getattr(function, "__name__", type(function).__name__))


def _check_names(given: Any, get: Callable[[Any], Any], chosen_by_shape: tuple[str, ...]) -> None:
    for identifier in optree.tree_leaves(given):
        if identifier not in chosen_by_shape:
            get(identifier)


def _target(y_true: Tensor | None, name: str | None) -> Tensor:
    if y_true is None:
        output = f" for the output {name!r}" if name else ""
        raise ValueError(f"There are no targets{output}: pass `y`, or batches of `(x, y)`.")
    return y_true


class CompiledLoss:
    """The weighted sum of each output's loss. With several, `trackers` has the mean of each, before its weight."""

    _BY_SHAPE = ("crossentropy", "ce")

    def __init__(self, loss: Any, loss_weights: Any, layer_names: Sequence[str] | None) -> None:
        _check_names(loss, losses.get, self._BY_SHAPE)
        self.loss, self.loss_weights, self.layer_names = loss, loss_weights, layer_names
        self.trackers: dict[int, metrics.Mean] = {}

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> list[Tensor]:
        """The terms of the sum."""
        outputs = Outputs(y_pred, self.layer_names)
        identifiers = outputs.each(self.loss, "loss", shared=True)
        trained = [index for index, identifier in enumerate(identifiers) if identifier is not None]
        given = optree.tree_leaves(y_true)
        if len(given) == len(trained) and not isinstance(y_true, dict):  # Outputs without a loss need no targets.
            y_true = [given[trained.index(index)] if index in trained else None for index in range(len(outputs))]
        targets = outputs.each(y_true, "y")
        sample_weights = outputs.each(sample_weight, "sample_weight", shared=True)
        factors = outputs.each(self.loss_weights, "loss_weights", shared=True)
        terms = []
        for index in trained:
            name, prediction = outputs.names[index], outputs.tensors[index]
            target = _target(targets[index], name)
            loss = self._resolved(identifiers[index], target, prediction)
            value = loss(target, prediction, sample_weights[index])
            if len(trained) > 1:
                if index not in self.trackers:
                    self.trackers[index] = metrics.Mean(name=f"{name or loss.name}_loss")
                self.trackers[index].update_state(value, sample_weight=prediction.shape[0])
            terms.append(value if factors[index] is None else ops.multiply(value, factors[index]))
        return terms

    def _resolved(self, identifier: Any, y_true: Tensor, y_pred: Tensor) -> losses.Loss:
        by_shape = identifier in self._BY_SHAPE
        loss = losses.get(f"{_kind_of_labels(y_true, y_pred)}_crossentropy" if by_shape else identifier)
        if isinstance(loss, losses.Loss):
            return loss
        return losses.LossFunctionWrapper(loss, name=identifier if isinstance(identifier, str) else _name_of(loss))


class CompiledMetrics(Metric):
    """All the metrics of all outputs. They are made on first use, since "accuracy" depends on the shapes."""

    _BY_SHAPE = ("accuracy", "acc")

    def __init__(self, plain: Any, weighted: Any, layer_names: Sequence[str] | None) -> None:
        super().__init__(name="compile_metrics")
        self._given = {"metrics": plain, "weighted_metrics": weighted}
        for argument, given in self._given.items():
            if not isinstance(given, list | tuple | dict | None):
                raise TypeError(f"`{argument}` is a list or a dict, but got {given!r}.")
            _check_names(given, metrics.get, self._BY_SHAPE)
        self._layer_names = layer_names
        # By the name of its log: a metric, the index of its output, and whether it is weighted.
        self._entries: dict[str, tuple[Metric, int, bool]] = {}

    @property
    def by_log(self) -> dict[str, Metric]:
        return {name: metric for name, (metric, _, _) in self._entries.items()}

    @property
    def metrics(self) -> list[Metric]:
        return list(self.by_log.values())

    @property
    def variables(self) -> list[Variable]:
        return [variable for metric in self.metrics for variable in metric.variables]

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        outputs = Outputs(y_pred, self._layer_names)
        targets = outputs.each(y_true, "y")
        weights = outputs.each(sample_weight, "sample_weight", shared=True)
        self._entries = self._entries or self._made(outputs, targets)
        for metric, index, is_weighted in self._entries.values():
            metric.update_state(targets[index], outputs.tensors[index], weights[index] if is_weighted else None)

    def _made(self, outputs: Outputs, targets: list[Any]) -> dict[str, tuple[Any, int, bool]]:
        entries = {}
        uses: collections.Counter[str] = collections.Counter()
        for argument, given in self._given.items():
            is_weighted = argument == "weighted_metrics"
            for index, identifiers in enumerate(outputs.each(given or None, argument) if len(outputs) > 1 else [given]):
                output = outputs.names[index]
                prefix = f"{output}_" if output and len(outputs) > 1 else ""
                for identifier in optree.tree_leaves(identifiers):
                    metric = self._resolved(identifier, _target(targets[index], output), outputs.tensors[index])
                    name = prefix + metric.name
                    if is_weighted and name in uses:
                        name = f"{prefix}weighted_{metric.name}"
                    entries[f"{name}_{uses[name]}" if uses[name] else name] = metric, index, is_weighted
                    uses[name] += 1
        return entries

    def _resolved(self, identifier: Any, y_true: Tensor, y_pred: Tensor) -> Any:
        by_shape = identifier in self._BY_SHAPE
        metric = metrics.get(f"{_kind_of_labels(y_true, y_pred)}_accuracy" if by_shape else identifier)
        if not isinstance(metric, Metric):
            metric = metrics.MeanMetricWrapper(metric, name=_name_of(metric))
        if isinstance(identifier, str):
            metric.name = identifier
        return metric

    def reset_state(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    def result(self) -> dict[str, Any]:
        return {name: metric.result() for name, metric in self.by_log.items()}
