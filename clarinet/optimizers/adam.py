"""Adam and its kin: moving averages of the gradient and of its size, corrected for their start at zero."""

from typing import Any

from clarinet import ops
from clarinet.core import Tensor, Variable, convert
from clarinet.optimizers.optimizer import Gradients, Optimizer, Rate, at_least, fraction, move_towards, norm


def warmed(beta: float, time: Tensor) -> Tensor:
    """1 - beta ** time. Subtracting would magnify the error of a device's `pow` a thousandfold."""
    return -ops.expm1(time * ops.log(convert(beta, time.dtype)))


def adam_step(
    gradient: Tensor, slots: list[Variable], time: Tensor, rate: Tensor, beta_1: float, beta_2: float, epsilon: float
) -> Tensor:
    """Updates Adam's two averages, and AMSGrad's peak if there is a third slot. Returns what to subtract."""
    mean, mean_square, *peak = slots
    move_towards(mean, gradient, beta_1)
    move_towards(mean_square, ops.square(gradient), beta_2)
    if peak:
        mean_square = peak[0].assign(ops.maximum(peak[0], mean_square))
    rate = rate * ops.sqrt(warmed(beta_2, time)) / warmed(beta_1, time)
    return ops.divide(rate * mean, ops.sqrt(mean_square) + epsilon)


class _Moments(Optimizer):
    """Keeps two slots for each weight, which decay by `beta_1` and `beta_2`."""

    _second_slot = "velocity"

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = fraction("beta_1", beta_1), fraction("beta_2", beta_2)
        self.epsilon = at_least(0, "epsilon", epsilon)

    def add_slots(self, weights: list[Variable]) -> None:
        self.add_optimizer_variables(weights, ["momentum", self._second_slot])

    def _moments(self, gradient: Tensor, weight: Variable) -> tuple[Variable, Tensor]:
        """Updates the averages. Returns the gradient's, and the corrected root of its square's, plus epsilon."""
        mean, mean_square = self.slots_of(weight)
        move_towards(mean, gradient, self.beta_1)
        move_towards(mean_square, ops.square(gradient), self.beta_2)
        return mean, ops.sqrt(mean_square / warmed(self.beta_2, self._step_number(weight))) + self.epsilon


class Adam(_Moments):
    """Steps by the gradient's moving mean over the root of its moving mean square, or of its peak if `amsgrad`."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta_1, beta_2, epsilon, **kwargs)
        self.amsgrad = amsgrad

    def add_slots(self, weights: list[Variable]) -> None:
        super().add_slots(weights)
        if self.amsgrad:
            self.add_optimizer_variables(weights, "velocity_hat")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        slots, time = self.slots_of(variable), self._step_number(variable)
        variable.assign_sub(adam_step(gradient, slots, time, learning_rate, self.beta_1, self.beta_2, self.epsilon))


class AdamW(Adam):
    """Adam with weight decay by default."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        weight_decay: float = 0.004,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta_1, beta_2, epsilon, amsgrad, weight_decay=weight_decay, **kwargs)


class Adamax(_Moments):
    """Adam with a decaying peak of the gradient's size in place of its root mean square."""

    _second_slot = "norm"

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        mean, peak = self.slots_of(variable)
        move_towards(mean, gradient, self.beta_1)
        peak.assign(ops.maximum(self.beta_2 * peak, ops.abs(gradient)))
        rate = learning_rate / warmed(self.beta_1, self._step_number(variable))
        variable.assign_sub(rate * mean / (peak + self.epsilon))


class Nadam(_Moments):
    """Adam with Nesterov's look ahead, and a momentum that rises to `beta_1`."""

    def add_slots(self, weights: list[Variable]) -> None:
        super().add_slots(weights)
        self._product = self.add_variable((), "ones", weights[0].dtype if weights else None, "momentum_product")

    def _momentum(self, time: Tensor) -> Any:
        return self.beta_1 * (1 - 0.5 * 0.96**time)

    def _update(self, gradients: Gradients, rate: Tensor) -> None:
        self._product.assign(self._product * self._momentum(self._step_number(self._product)))
        super()._update(gradients, rate)

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        mean, size = self._moments(gradient, variable)
        time, product = self._step_number(variable), convert(self._product, variable.dtype)
        present, following = self._momentum(time), self._momentum(time + 1)
        ahead = following / (1 - product * following) * mean + (1 - present) / (1 - product) * gradient
        variable.assign_sub(learning_rate * ahead / size)


class Lamb(_Moments):
    """Adam's direction, scaled for each weight to that weight's own norm."""

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        mean, size = self._moments(gradient, variable)
        direction = mean / warmed(self.beta_1, self._step_number(variable)) / size
        wanted, actual = norm(variable), norm(direction)
        trust = ops.where((wanted > 0) & (actual > 0), wanted / actual, 1)
        variable.assign_sub(learning_rate * trust * direction)
