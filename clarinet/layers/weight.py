"""The variable that a layer makes."""

from typing import Any

from clarinet.core import Tensor, Variable, convert
from clarinet.graph import dtypes
from clarinet.layers.frame import running


class Trainable:
    """Has a `trainable` flag. Assignments to all such flags are counted, so that a change is cheap to notice."""

    assignments = 0

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._set_trainable(bool(value))
        Trainable.assignments += 1

    def _set_trainable(self, value: bool) -> None:
        self._trainable = value


class Weight(Trainable, Variable):
    """A Variable that, with `autocast`, is read in the compute dtype of the layer that is running."""

    def __init__(self, *args: Any, autocast: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.autocast = autocast and self.dtype in dtypes.FLOATS

    @property
    def value(self) -> Tensor:
        value, dtype = self.read(), running.frame.dtype
        return convert(value, dtype) if self.autocast and dtype and dtype != self.dtype else value
