"""Loss scaling, which keeps float16 gradients from underflowing."""

import functools
from collections.abc import Sequence
from typing import Any

from clarinet import initializers, ops
from clarinet.core import Tensor, TensorLike, Variable, convert
from clarinet.optimizers.optimizer import Gradients, Optimizer, Rate, at_least, only_if


class LossScaleOptimizer(Optimizer):
    """Has `inner_optimizer` train on a scaled loss, and finds the scale as it goes.

    A step whose gradients overflow is skipped and halves the scale; `dynamic_growth_steps` good ones double it.
    """

    def __init__(
        self,
        inner_optimizer: Optimizer,
        initial_scale: float = 2.0**15,
        dynamic_growth_steps: int = 2000,
        name: str | None = None,
    ) -> None:
        if not isinstance(inner_optimizer, Optimizer) or inner_optimizer.loss_scale_factor is not None:
            raise ValueError("LossScaleOptimizer wraps an optimizer that has no `loss_scale_factor` of its own.")
        super().__init__(0.0, name=name)
        self.inner_optimizer, self.initial_scale = inner_optimizer, initial_scale
        self.dynamic_growth_steps = at_least(1, "dynamic_growth_steps", dynamic_growth_steps)

    @property
    def learning_rate(self) -> Any:
        return self.inner_optimizer.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: Rate) -> None:
        self.inner_optimizer.learning_rate = rate

    @property
    def iterations(self) -> Any:
        return self.inner_optimizer.iterations

    @property
    def revision(self) -> int:
        return super().revision + self.inner_optimizer.revision

    @property
    def variables(self) -> list[Variable]:
        return super().variables + self.inner_optimizer.variables

    def add_slots(self, weights: list[Variable]) -> None:
        self.step_counter = self.add_variable((), dtype="int32", name="step_counter")
        self.dynamic_scale = self.add_variable(
            (), initializers.Constant(self.initial_scale), "float32", "dynamic_scale"
        )
        if not self.inner_optimizer.built:
            self.inner_optimizer.build(weights)

    def scale_loss(self, loss: TensorLike) -> Any:
        return ops.multiply(loss, self.dynamic_scale if self.built else self.initial_scale)

    def _take_step(self, gradients: Gradients, rate: Tensor) -> None:
        unscaled = {weight: convert(x / self.dynamic_scale, x.dtype) for weight, x in gradients.items()}
        finite = functools.reduce(ops.logical_and, [ops.all(ops.isfinite(x)) for x in unscaled.values()])
        inner = self.inner_optimizer
        with only_if(finite, [*self._positions, *inner.variables]):
            inner._take_step({weight: ops.where(finite, x, 0) for weight, x in unscaled.items()}, rate)
        grows = self.step_counter + 1 == self.dynamic_growth_steps
        self.dynamic_scale.assign(self.dynamic_scale * ops.where(finite, ops.where(grows, 2.0, 1.0), 0.5))
        self.step_counter.assign(ops.where(finite & ~grows, self.step_counter + 1, 0))

    def finalize_variable_values(self, var_list: Sequence[Variable]) -> None:
        self.inner_optimizer.finalize_variable_values(var_list)
