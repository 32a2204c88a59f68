"""Learning rates that are a function of the step. They are computed on the device, inside the compiled step."""

import math
from collections.abc import Sequence
from typing import Any

from clarinet import config, ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.serialization import Configurable, Family

_ROUNDING = 5e-7  # The relative error of a few steps in float32.


def _steps(name: str, count: float) -> float:
    if count <= 0:
        raise ValueError(f"`{name}` must be positive, but got {count}.")
    return count


def _half_cosine(progress: Tensor) -> Any:
    """Falls from 1 to 0 as `progress` goes from 0 to 1."""
    return 0.5 + 0.5 * ops.cos(math.pi * progress)


class LearningRateSchedule(Configurable):
    """Maps the count of steps taken to a learning rate. A subclass defines `__call__` with `ops`."""

    def __call__(self, step: TensorLike) -> Tensor:
        return convert(self._rate(convert(step, config.floatx())))

    def _rate(self, step: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `__call__(step)`.")


class _PeriodicDecay(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool, name: str
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _steps("decay_steps", decay_steps)
        self.decay_rate, self.staircase, self.name = decay_rate, staircase, name

    def _periods(self, step: Tensor) -> Any:
        return step // self.decay_steps if self.staircase else step / self.decay_steps


class ExponentialDecay(_PeriodicDecay):
    """`initial_learning_rate * decay_rate ** (step / decay_steps)`; `staircase` rounds the quotient down."""

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        decay_rate: float,
        staircase: bool = False,
        name: str = "ExponentialDecay",
    ) -> None:
        super().__init__(initial_learning_rate, decay_steps, decay_rate, staircase, name)

    def _rate(self, step: Tensor) -> Any:
        return self.initial_learning_rate * self.decay_rate ** self._periods(step)


class InverseTimeDecay(_PeriodicDecay):
    """`initial_learning_rate / (1 + decay_rate * step / decay_steps)`; `staircase` rounds the quotient down."""

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        decay_rate: float,
        staircase: bool = False,
        name: str = "InverseTimeDecay",
    ) -> None:
        super().__init__(initial_learning_rate, decay_steps, decay_rate, staircase, name)

    def _rate(self, step: Tensor) -> Any:
        return self.initial_learning_rate / (1 + self.decay_rate * self._periods(step))


class PiecewiseConstantDecay(LearningRateSchedule):
    """`values[i]` up to and including step `boundaries[i]`, and the last value after the last boundary."""

    def __init__(self, boundaries: Sequence[int], values: Sequence[float], name: str = "PiecewiseConstant") -> None:
        if len(values) != len(boundaries) + 1:
            raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, but got {len(values)}.")
        if list(boundaries) != sorted(boundaries):
            raise ValueError(f"The boundaries must ascend, but got {boundaries}.")
        self.boundaries, self.values, self.name = boundaries, values, name

    def _rate(self, step: Tensor) -> Any:
        rate = convert(self.values[0], step.dtype)
        for boundary, value in zip(self.boundaries, self.values[1:], strict=True):
            rate = ops.where(step > float(boundary), float(value), rate)
        return rate


class PolynomialDecay(LearningRateSchedule):
    """Falls to `end_learning_rate` as `(1 - step / decay_steps) ** power`.

    With `cycle`, `decay_steps` is raised to its first multiple that is not below the step.
    """

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        name: str = "PolynomialDecay",
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _steps("decay_steps", decay_steps)
        self.end_learning_rate, self.power, self.cycle, self.name = end_learning_rate, power, cycle, name

    def _rate(self, step: Tensor) -> Any:
        end = self.decay_steps * (ops.maximum(-(-step // self.decay_steps), 1) if self.cycle else 1)
        remaining = ops.maximum(end - step, 0) / end
        return self.end_learning_rate + (self.initial_learning_rate - self.end_learning_rate) * remaining**self.power


class CosineDecay(LearningRateSchedule):
    """Falls along half a cosine, over `decay_steps`, to `alpha` times its start.

    Given a `warmup_target`, it first goes there in a straight line over `warmup_steps`.
    """

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        alpha: float = 0.0,
        name: str = "CosineDecay",
        warmup_target: float | None = None,
        warmup_steps: int = 0,
    ) -> None:
        if warmup_steps and warmup_target is None:
            raise ValueError("CosineDecay needs a `warmup_target` to reach in its `warmup_steps`.")
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, _steps("decay_steps", decay_steps)
        self.alpha, self.name, self.warmup_target, self.warmup_steps = alpha, name, warmup_target, warmup_steps

    def _rate(self, step: Tensor) -> Any:
        start = self.initial_learning_rate
        peak = start if self.warmup_target is None else self.warmup_target
        progress = ops.minimum((step - self.warmup_steps) / self.decay_steps, 1)
        decayed = peak * (self.alpha + (1 - self.alpha) * _half_cosine(progress))
        if not self.warmup_steps:
            return decayed
        return ops.where(step < self.warmup_steps, start + (peak - start) * step / self.warmup_steps, decayed)


class CosineDecayRestarts(LearningRateSchedule):
    """Cosine decay that starts again and again, each time `t_mul` times as long and `m_mul` times as high."""

    def __init__(
        self,
        initial_learning_rate: float,
        first_decay_steps: int,
        t_mul: float = 2.0,
        m_mul: float = 1.0,
        alpha: float = 0.0,
        name: str = "SGDRDecay",
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.first_decay_steps = _steps("first_decay_steps", first_decay_steps)
        self.t_mul, self.m_mul, self.alpha, self.name = t_mul, m_mul, alpha, name

    def _rate(self, step: Tensor) -> Any:
        if self.t_mul == 1:
            restarts, progress = step // self.first_decay_steps, step % self.first_decay_steps / self.first_decay_steps
        else:
            # Restart i comes when `growth` is t_mul ** i. A logarithm is too coarse to tell on which step.
            growth = 1 + step / self.first_decay_steps * (self.t_mul - 1)
            nearest = ops.round(ops.log(growth) / math.log(self.t_mul))
            early = (growth / self.t_mul**nearest - 1) * math.copysign(1, self.t_mul - 1) < -_ROUNDING
            restarts = ops.where(early, nearest - 1, nearest)
            progress = (growth / self.t_mul**restarts - 1) / (self.t_mul - 1)
        height = self.m_mul**restarts * _half_cosine(progress)
        return self.initial_learning_rate * (self.alpha + (1 - self.alpha) * height)


_SCHEDULES = {name: x for name, x in globals().items() if getattr(x, "__module__", None) == __name__}
_family = Family("schedule", "keras.optimizers.schedules", _SCHEDULES)
serialize, deserialize = _family.serialize, _family.deserialize
