"""What a model minimises and measures, and the steps that users override."""

import inspect
import warnings
from typing import Any

import optree

from clarinet import graph, ops, optimizers
from clarinet.core import GradientTape, Tensor, convert
from clarinet.data import unpack_x_y_sample_weight
from clarinet.graph import dtypes
from clarinet.layers import Layer
from clarinet.metrics import Mean, Metric
from clarinet.models.logs import Logs
from clarinet.models.objective import CompiledLoss, CompiledMetrics
from clarinet.models.steps import Steps
from clarinet.serialization import deserialize_keras_object, serialize_keras_object

_NON_FINITE_LOSS = graph.Fault(FloatingPointError, "The loss is {value}, so the step changed no weight.")


class _Compilation:
    """What `compile` was given. It is no attribute of its own, so a model that holds this one does not inherit it."""

    def __init__(self, arguments: dict[str, Any], layer_names: list[str] | None) -> None:
        self.arguments = arguments
        loss, plain, weighted = arguments["loss"], arguments["metrics"], arguments["weighted_metrics"]
        self.tracker = Mean(name="loss")
        self.loss = None if loss is None else CompiledLoss(loss, arguments["loss_weights"], layer_names)
        self.metrics = CompiledMetrics(plain, weighted, layer_names) if plain or weighted else None

    def all_metrics(self) -> list[Metric]:
        trackers = self.loss.trackers.values() if self.loss else ()
        return [self.tracker, *([self.metrics] if self.metrics else []), *trackers]


class Compilable(Layer):
    """The part of a model that says what one step does."""

    optimizer: Any = None
    loss: Any = None
    output_names: list[str] | None = None
    run_eagerly = False
    steps_per_execution = 1  # Hints for other libraries: every step is compiled, and whole epochs are queued.
    jit_compile: bool | str = "auto"
    _compilation: _Compilation | None = None

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: bool | str = "auto",
        auto_scale_loss: bool = True,
    ) -> None:
        """Sets the optimizer, the loss and the metrics. For several outputs, give lists, or dicts by output name.

        `run_eagerly` runs each step op by op, so that its values can be printed.
        """
        optimizer = optimizers.get(optimizer)
        arguments = {
            "optimizer": optimizer,
            "loss": loss,
            "loss_weights": loss_weights,
            "metrics": metrics,
            "weighted_metrics": weighted_metrics,
            "run_eagerly": run_eagerly,
            "steps_per_execution": steps_per_execution,
            "jit_compile": not run_eagerly if jit_compile == "auto" else jit_compile,
        }
        self._compilation = _Compilation(arguments, self.output_names)
        needs_scaling = auto_scale_loss and optimizer and self.dtype_policy.name == "mixed_float16"
        if needs_scaling and not isinstance(optimizer, optimizers.LossScaleOptimizer):
            optimizer = optimizers.LossScaleOptimizer(optimizer, name="loss_scale_optimizer")
        self.optimizer, self.loss, self.run_eagerly = optimizer, loss, run_eagerly
        self.steps_per_execution, self.jit_compile = steps_per_execution, arguments["jit_compile"]
        self._compiled_steps = Steps(self)

    @property
    def compiled(self) -> bool:
        return self._compilation is not None

    def _compiled_for(self, method: str) -> _Compilation:
        if self._compilation is None:
            raise ValueError(f"Call `compile` before `{method}`, to give {self} a loss and an optimizer.")
        return self._compilation

    def get_compile_config(self) -> dict[str, Any]:
        return serialize_keras_object(self._compilation.arguments) if self._compilation else {}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        if type(self).compile is not Compilable.compile:
            message = f"{self} has its own `compile`; call it now, or override `compile_from_config` to match it."
            warnings.warn(message, stacklevel=2)
            return
        self.compile(**deserialize_keras_object(config))
        if self.optimizer and self.built:
            self.optimizer.build(self.trainable_variables)

    # Metrics

    @property
    def metrics(self) -> list[Metric]:
        """The loss's tracker, the compiled metrics, and those that the model and its layers hold."""
        return [*(self._compilation.all_metrics() if self._compilation else []), *super().metrics]

    @property
    def metrics_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    def reset_metrics(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    def get_metrics_result(self) -> Logs:
        results: Logs = {}
        for metric in self.metrics:
            result = metric.result()
            results.update(result if isinstance(result, dict) else {metric.name: result})
        return results

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Logs:
        """Updates the compiled metrics, and returns the results of all metrics."""
        if compiled := self._compiled_for("compute_metrics").metrics:
            compiled.update_state(y, y_pred, sample_weight)
        return self.get_metrics_result()

    # Steps

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        """The compiled loss, plus the regularizers' penalties and what the layers passed to `add_loss`."""
        compiled = self._compiled_for("compute_loss").loss
        terms = compiled(y, y_pred, sample_weight) if compiled else []
        terms += [ops.sum(convert(term, dtypes.promote(term.dtype, "float32"))) for term in self.losses]
        if not terms:
            raise ValueError(f"{self} has nothing to minimise: pass a `loss` to `compile`.")
        return sum(terms[1:], terms[0])

    def train_step(self, data: Any) -> Logs:
        """Trains on one batch and returns the logs. An override is compiled whole, as this is."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        if self.optimizer is None:
            raise ValueError(f"{self} was compiled without an optimizer, so it cannot be trained.")
        with GradientTape() as tape:
            y_pred = self(x, training=True)
            loss = self._loss_of(x, y, y_pred, sample_weight, training=True)
            scaled_loss = self.optimizer.scale_loss(loss)
        self._track_loss(Tensor(graph.require(loss.node, ops.isfinite(loss).node, _NON_FINITE_LOSS)), x)
        if weights := self.trainable_weights:
            self.optimizer.apply_gradients(zip(tape.gradient(scaled_loss, weights), weights, strict=True))
        else:
            warnings.warn(f"{self} has no trainable weights.", stacklevel=2)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Any) -> Logs:
        """Evaluates one batch and returns the logs."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        y_pred = self(x, training=False)
        self._track_loss(self._loss_of(x, y, y_pred, sample_weight, training=False), x)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def predict_step(self, data: Any) -> Any:
        x, _, _ = unpack_x_y_sample_weight(data)
        return self(x, training=False)

    def _loss_of(self, *batch: Any, training: bool) -> Tensor:
        if "training" in inspect.signature(self.compute_loss).parameters:
            return convert(self.compute_loss(*batch, training=training))  # type: ignore[misc]
        return convert(self.compute_loss(*batch))

    def _track_loss(self, loss: Tensor, x: Any) -> None:
        rows = optree.tree_leaves(x)[0].shape[0]
        self._compiled_for("train_step").tracker.update_state(loss, sample_weight=rows)
