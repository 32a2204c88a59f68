"""Optimizers that follow the gradient or its moving average, with no rate of each element's own."""

from typing import Any

from clarinet import ops
from clarinet.core import Tensor, Variable
from clarinet.optimizers.optimizer import Optimizer, Rate, fraction, move_towards


class SGD(Optimizer):
    """Gradient descent. With `momentum`, it steps by a velocity into which the rate is folded."""

    def __init__(
        self, learning_rate: Rate = 0.01, momentum: float = 0.0, nesterov: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.momentum, self.nesterov = fraction("momentum", momentum), nesterov

    def add_slots(self, weights: list[Variable]) -> None:
        if self.momentum:
            self.add_optimizer_variables(weights, "momentum")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        step = -learning_rate * gradient
        if self.momentum:
            (velocity,) = self.slots_of(variable)
            velocity.assign(self.momentum * velocity + step)
            step = self.momentum * velocity + step if self.nesterov else velocity.value
        variable.assign_add(step)


class Lion(Optimizer):
    """Steps by the sign of a blend of the gradient and its moving average."""

    def __init__(self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.99, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = fraction("beta_1", beta_1), fraction("beta_2", beta_2)

    def add_slots(self, weights: list[Variable]) -> None:
        self.add_optimizer_variables(weights, "momentum")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        (momentum,) = self.slots_of(variable)
        variable.assign_sub(learning_rate * ops.sign(self.beta_1 * momentum + (1 - self.beta_1) * gradient))
        move_towards(momentum, gradient, self.beta_2)
