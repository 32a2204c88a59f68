"""Optimizers that divide each element's step by the size of its past gradients."""

from typing import Any

from clarinet import initializers, ops
from clarinet.core import Tensor, TensorLike, Variable
from clarinet.optimizers.optimizer import Optimizer, Rate, at_least, fraction, move_towards


class RMSprop(Optimizer):
    """Divides the step by the root of the gradient's moving mean square, or of its variance if `centered`."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.momentum = fraction("rho", rho), fraction("momentum", momentum)
        self.epsilon, self.centered = at_least(0, "epsilon", epsilon), centered

    def add_slots(self, weights: list[Variable]) -> None:
        self.add_optimizer_variables(weights, "velocity")
        if self.momentum:
            self.add_optimizer_variables(weights, "momentum")
        if self.centered:
            self.add_optimizer_variables(weights, "average_gradient")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        mean_square, *others = self.slots_of(variable)
        move_towards(mean_square, ops.square(gradient), self.rho)
        spread = mean_square.value
        if self.centered:
            mean = others[-1]
            move_towards(mean, gradient, self.rho)
            spread = ops.maximum(spread - ops.square(mean), 0)  # Rounding can take a steady gradient's below zero.
        step = learning_rate * gradient / ops.sqrt(spread + self.epsilon)
        if self.momentum:
            velocity = others[0]
            step = velocity.assign(self.momentum * velocity + step).value
        variable.assign_sub(step)


class Adagrad(Optimizer):
    """Divides the step by the root of the summed squared gradients."""

    def __init__(
        self, learning_rate: Rate = 0.001, initial_accumulator_value: float = 0.1, epsilon: float = 1e-7, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.initial_accumulator_value = at_least(0, "initial_accumulator_value", initial_accumulator_value)
        self.epsilon = at_least(0, "epsilon", epsilon)

    def add_slots(self, weights: list[Variable]) -> None:
        self.add_optimizer_variables(weights, "accumulator", initializers.Constant(self.initial_accumulator_value))

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        (total,) = self.slots_of(variable)
        total.assign_add(ops.square(gradient))
        variable.assign_sub(learning_rate * gradient / ops.sqrt(total + self.epsilon))


class Adadelta(Optimizer):
    """Scales the gradient by the ratio of the recent steps' size to the recent gradients'."""

    def __init__(self, learning_rate: Rate = 0.001, rho: float = 0.95, epsilon: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.rho, self.epsilon = fraction("rho", rho), at_least(0, "epsilon", epsilon)

    def add_slots(self, weights: list[Variable]) -> None:
        self.add_optimizer_variables(weights, ["accumulated_grad", "accumulated_delta_var"])

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        squared_gradients, squared_steps = self.slots_of(variable)
        move_towards(squared_gradients, ops.square(gradient), self.rho)
        step = gradient * ops.sqrt((squared_steps + self.epsilon) / (squared_gradients + self.epsilon))
        move_towards(squared_steps, ops.square(step), self.rho)
        variable.assign_sub(learning_rate * step)


def _root_mean_square(x: TensorLike) -> Tensor:
    return ops.sqrt(ops.mean(ops.square(x)))


class Adafactor(Optimizer):
    """Estimates a matrix's squared gradients from their row and column means, and steps in proportion to the weight.

    With `relative_step`, the rate of step t is at most 1 / sqrt(t).
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_2_decay: float = -0.8,
        epsilon_1: float = 1e-30,
        epsilon_2: float = 1e-3,
        clip_threshold: float = 1.0,
        relative_step: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_2_decay, self.epsilon_1, self.epsilon_2 = beta_2_decay, epsilon_1, epsilon_2
        self.clip_threshold, self.relative_step = clip_threshold, relative_step

    def add_slots(self, weights: list[Variable]) -> None:
        for weight in weights:
            shape = weight.shape
            # Keras's checkpoints hold two unused scalars for a weight that is no matrix.
            factors = (shape[:-1], shape[:-2] + shape[-1:]) if weight.ndim > 1 else ((), ())
            self._slots[weight] = [self.add_variable(part, dtype=weight.dtype, name=weight.name) for part in factors]
            self.add_variable_from_reference(weight, "velocity")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        rows, columns, mean_square = self.slots_of(variable)
        time = self._step_number(variable)
        decay = 1 - time**self.beta_2_decay
        squares = ops.square(gradient) + self.epsilon_1
        if variable.ndim > 1:
            move_towards(rows, ops.mean(squares, -1), decay)
            move_towards(columns, ops.mean(squares, -2), decay)
            mean_square.assign((rows / ops.mean(rows, -1, keepdims=True))[..., None] * columns[..., None, :])
        else:
            move_towards(mean_square, squares, decay)
        if self.relative_step:
            learning_rate = ops.minimum(learning_rate, ops.rsqrt(time))
        direction = gradient / ops.sqrt(mean_square)
        size = learning_rate * ops.maximum(_root_mean_square(variable), self.epsilon_2)
        variable.assign_sub(direction * (size / ops.maximum(_root_mean_square(direction) / self.clip_threshold, 1)))


class Ftrl(Optimizer):
    """Follow the regularized leader: each weight minimises its past linearised losses plus L1 and L2 penalties."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        if learning_rate_power > 0:
            raise ValueError(f"`learning_rate_power` must be at most 0, but got {learning_rate_power}.")
        self.learning_rate_power, self.beta = learning_rate_power, beta
        self.initial_accumulator_value = at_least(0, "initial_accumulator_value", initial_accumulator_value)
        self.l1_regularization_strength = at_least(0, "l1_regularization_strength", l1_regularization_strength)
        self.l2_regularization_strength = at_least(0, "l2_regularization_strength", l2_regularization_strength)
        self.l2_shrinkage_regularization_strength = at_least(
            0, "l2_shrinkage_regularization_strength", l2_shrinkage_regularization_strength
        )

    def add_slots(self, weights: list[Variable]) -> None:
        starts = [initializers.Constant(self.initial_accumulator_value), "zeros"]
        self.add_optimizer_variables(weights, ["accumulator", "linear"], starts)

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        total, linear = self.slots_of(variable)
        before = total**-self.learning_rate_power
        after = total.assign_add(ops.square(gradient)) ** -self.learning_rate_power
        shrinkage = 2 * self.l2_shrinkage_regularization_strength
        linear.assign_add(gradient + (shrinkage - (after - before) / learning_rate) * variable)
        curvature = (after + self.beta) / learning_rate + 2 * self.l2_regularization_strength
        limit = self.l1_regularization_strength
        variable.assign((ops.clip(linear, -limit, limit) - linear) / curvature)
