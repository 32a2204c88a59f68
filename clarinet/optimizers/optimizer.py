"""What all optimizers share: the learning rate, slots, clipping, weight decay, accumulation and averaging."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

from numpy.typing import ArrayLike

from clarinet import config, graph, initializers, ops
from clarinet.core import Tensor, TensorLike, Variable, convert, function, tracing
from clarinet.core.tensor import host_array
from clarinet.optimizers.schedules import LearningRateSchedule
from clarinet.serialization import Configurable, custom_object_scope, unique_name

Rate = float | LearningRateSchedule | Callable[[], TensorLike]
Gradients = dict[Variable, Tensor]

NON_FINITE_GRADIENT = graph.Fault(FloatingPointError, "A gradient holds {value}, so the step changed no weight.")


def fraction(name: str, value: float) -> float:
    """`value`, checked to be in [0, 1]."""
    if not 0 <= value <= 1:
        raise ValueError(f"`{name}` must be between 0 and 1, but got {value}.")
    return value


def at_least(lowest: float, name: str, value: Any) -> Any:
    """`value`, checked to be None or no less than `lowest`."""
    if value is not None and not value >= lowest:
        raise ValueError(f"`{name}` must be at least {lowest}, but got {value}.")
    return value


def norm(x: TensorLike) -> Tensor:
    return ops.sqrt(ops.sum(ops.square(x)))


def move_towards(average: Variable, value: Tensor, decay: float | Tensor) -> None:
    """One step of an exponential moving average."""
    average.assign_add((value - average) * (1 - decay))


@contextmanager
def only_if(condition: Tensor, variables: Sequence[Variable]) -> Iterator[None]:
    """Undoes, on the device, what the block assigns to `variables` unless `condition` holds."""
    before = [variable.value for variable in variables]
    yield
    for variable, old in zip(variables, before, strict=True):
        if variable.value.node is not old.node:
            variable.assign(ops.where(condition, variable, old))


class Optimizer(Configurable):
    """Updates weights from their gradients. A subclass defines `update_step`, and `add_slots` if it keeps state.

    Gradients are first clipped: each to the norm `clipnorm`, all together to `global_clipnorm`, or each element to
    `clipvalue`. `weight_decay` shrinks the weights by that times the learning rate. With
    `gradient_accumulation_steps`, only every so many calls update, from their mean gradient. `use_ema` keeps a moving
    average of each weight, which replaces it every `ema_overwrite_frequency` steps and at the end of `fit`.
    """

    _revision = 0

    def __init__(
        self,
        learning_rate: Rate,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
    ) -> None:
        if [clipnorm, clipvalue, global_clipnorm].count(None) < 2:
            raise ValueError("An optimizer takes only one of `clipnorm`, `clipvalue` and `global_clipnorm`.")
        self.name = name or unique_name(type(self).__name__)
        self.weight_decay = weight_decay
        self.clipnorm = at_least(0, "clipnorm", clipnorm)
        self.clipvalue = at_least(0, "clipvalue", clipvalue)
        self.global_clipnorm = at_least(0, "global_clipnorm", global_clipnorm)
        self.use_ema = use_ema
        self.ema_momentum = fraction("ema_momentum", ema_momentum)
        self.ema_overwrite_frequency = at_least(1, "ema_overwrite_frequency", ema_overwrite_frequency)
        self.loss_scale_factor = loss_scale_factor
        self.gradient_accumulation_steps = at_least(2, "gradient_accumulation_steps", gradient_accumulation_steps)
        self.built = False
        self.averages: dict[Variable, Variable] = {}  # Each weight's moving average, under `use_ema`.
        self._accumulators: dict[Variable, Variable] = {}
        self._slots: dict[Variable, list[Variable]] = {}
        self._positions: dict[Variable, int] = {}
        self._undecayed: tuple[set[Variable], list[str]] = set(), []
        self._variables: dict[Variable, None] = {}
        self._calls = self.add_variable((), dtype="int32", name="iteration")
        self._rate: Any = learning_rate
        if not callable(learning_rate):
            value = initializers.Constant(at_least(0, "learning_rate", float(learning_rate)))
            self._rate = self.add_variable((), value, name="learning_rate")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, Variable) and name != "learning_rate":
            self._variables[value] = None
        if name != "learning_rate" and not tracing():
            vars(self)["_revision"] = self._revision + 1

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled_step"}

    @property
    def revision(self) -> int:
        """Grows when an attribute is set, since compiled steps hold its old value. Setting the rate leaves it alone."""
        return self._revision

    @property
    def learning_rate(self) -> Any:
        """The present rate: a Variable, or the value of the schedule."""
        if isinstance(self._rate, LearningRateSchedule):
            return self._rate(self._calls.value)
        return self._rate() if callable(self._rate) else self._rate

    @learning_rate.setter
    def learning_rate(self, rate: Rate) -> None:
        if callable(rate):
            self._variables.pop(self._rate, None)
            self._rate = rate
        elif callable(self._rate):
            raise TypeError("This optimizer's learning rate follows a schedule, so it cannot be set to a number.")
        else:
            self._rate.assign(rate)

    @property
    def iterations(self) -> Any:
        """The count of updates so far."""
        steps = self.gradient_accumulation_steps
        return self._calls // steps if steps else self._calls

    @property
    def variables(self) -> list[Variable]:
        """The count of steps, the rate unless it is a schedule, then the slots."""
        return list(self._variables)

    def build(self, variables: Sequence[Variable]) -> None:
        """Makes the state for updating `variables`. The first `apply` does it otherwise."""
        if self.built:
            return
        self._positions = {variable: position for position, variable in enumerate(variables)}
        if self.use_ema:
            self.averages = {x: self.add_variable_from_reference(x, "average") for x in variables}
        if self.gradient_accumulation_steps:
            self._accumulators = {x: self.add_variable_from_reference(x, "gradient_accumulator") for x in variables}
        self._slots = {}
        self.add_slots(list(variables))
        self.built = True

    def add_slots(self, weights: list[Variable]) -> None:
        """Makes the variables that `update_step` keeps for each of `weights`."""

    def slots_of(self, weight: Variable) -> list[Variable]:
        """The variables that were made from `weight`, in their order."""
        return self._slots.get(weight, [])

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        """Assigns one weight and its slots. It is traced, and fused with the updates of all others."""
        raise NotImplementedError(f"{type(self).__name__} must define `update_step`.")

    def add_variable(
        self, shape: Sequence[int], initializer: Any = "zeros", dtype: Any = None, name: str | None = None
    ) -> Variable:
        """A new variable that is saved with the optimizer."""
        variable = Variable(initializers.get(initializer), shape, dtype or config.floatx(), trainable=False, name=name)
        variable.path = f"{self.name}/{variable.name}"
        self._variables[variable] = None
        return variable

    def add_variable_from_reference(
        self, reference_variable: Variable, name: str | None = None, initializer: Any = "zeros"
    ) -> Variable:
        """A new slot with the shape and dtype of a weight."""
        weight = reference_variable
        slot = self.add_variable(
            weight.shape, initializer, weight.dtype, f"{weight.path.replace('/', '_')}_{name or 'var'}"
        )
        self._slots.setdefault(weight, []).append(slot)
        return slot

    def add_optimizer_variables(
        self, trainable_variables: Sequence[Variable], name: str | Sequence[str], initializer: Any = "zeros"
    ) -> Any:
        """A list with a new slot for each weight; or, given several names, one such list for each name."""
        if isinstance(name, str):
            return self.add_optimizer_variables(trainable_variables, [name], initializer)[0]
        starts = initializer if isinstance(initializer, list | tuple) else [initializer] * len(name)
        kinds = list(zip(name, starts, strict=True))
        rows = [[self.add_variable_from_reference(x, *kind) for kind in kinds] for x in trainable_variables]
        return tuple([row[column] for row in rows] for column in range(len(kinds)))

    def _get_variable_index(self, variable: Variable) -> int:
        return self._positions[variable]

    def assign(self, variable: Variable, value: TensorLike) -> None:
        variable.assign(value)

    def assign_add(self, variable: Variable, value: TensorLike) -> None:
        variable.assign_add(value)

    def assign_sub(self, variable: Variable, value: TensorLike) -> None:
        variable.assign_sub(value)

    def exclude_from_weight_decay(
        self, var_list: Iterable[Variable] | None = None, var_names: Iterable[str] | None = None
    ) -> None:
        """Spares the weights in `var_list`, and those whose name matches a regular expression in `var_names`."""
        self._undecayed = set(var_list or ()), list(var_names or ())

    def scale_loss(self, loss: TensorLike) -> Any:
        """The loss to differentiate: `apply` divides gradients by the same factor."""
        return loss if self.loss_scale_factor is None else loss * self.loss_scale_factor

    def apply_gradients(self, grads_and_vars: Iterable[tuple[TensorLike | None, Variable]]) -> Any:
        """`apply` for (gradient, weight) pairs. Returns `iterations`."""
        pairs = list(grads_and_vars)
        self.apply([gradient for gradient, _ in pairs], [weight for _, weight in pairs])
        return self.iterations

    def apply(self, grads: Sequence[TensorLike | None], trainable_variables: Iterable[Variable] | None = None) -> None:
        """Takes one step. If a gradient is not finite, it raises FloatingPointError and changes nothing."""
        if trainable_variables is None and not self.built:
            raise ValueError("An optimizer that is not built needs `trainable_variables` beside the gradients.")
        weights = list(self._positions if trainable_variables is None else trainable_variables)
        if len(grads) != len(weights):
            raise ValueError(f"The optimizer got {len(grads)} gradients for {len(weights)} weights.")
        if not weights:
            return
        if not self.built:
            self.build(weights)
        gradients = self._paired(grads, weights)
        rate = self.learning_rate
        rate = rate if isinstance(rate, Variable) else convert(rate)
        self._compiled_step(list(gradients), list(gradients.values()), rate, self.revision)

    def _paired(self, gradients: Sequence[TensorLike | None], weights: list[Variable]) -> Gradients:
        paired: Gradients = {}
        for gradient, weight in zip(gradients, weights, strict=True):
            if weight not in self._positions:
                raise ValueError(f'This optimizer was built without "{weight.path}"; make a new one to train it.')
            if weight in paired:
                raise ValueError(f'The optimizer got two gradients for "{weight.path}"; add them up first.')
            if gradient is not None:
                paired[weight] = convert(gradient, weight.dtype)
                if (shape := paired[weight].shape) != weight.shape:
                    raise ValueError(f'"{weight.path}" has shape {weight.shape}, but its gradient has shape {shape}.')
        if not paired:
            raise ValueError("No weight has a gradient: the loss does not depend on any of them.")
        if missing := [weight.path for weight in weights if weight not in paired]:
            warnings.warn(f"The loss does not depend on {', '.join(missing)}, which will not train.", stacklevel=3)
        return paired

    @function
    def _compiled_step(self, weights: list[Variable], gradients: list[Tensor], rate: TensorLike, revision: int) -> None:
        """`revision` is an argument only so that a new one is traced anew."""
        with graph.scope(self.name):
            self._take_step(dict(zip(weights, gradients, strict=True)), convert(rate))

    def _take_step(self, gradients: Gradients, rate: Tensor) -> None:
        if self.loss_scale_factor is not None:
            gradients = {weight: x / self.loss_scale_factor for weight, x in gradients.items()}
        gradients = {
            weight: Tensor(graph.require(x.node, ops.isfinite(x).node, NON_FINITE_GRADIENT))
            for weight, x in gradients.items()
        }
        if self.gradient_accumulation_steps:
            self._accumulate(gradients, rate, self.gradient_accumulation_steps)
        else:
            self._update(gradients, rate)
        self._average()
        for weight in gradients:
            if weight.constraint is not None:
                weight.assign(weight.constraint(weight.value))
        self._calls.assign_add(1)

    def _accumulate(self, gradients: Gradients, rate: Tensor, steps: int) -> None:
        due = (self._calls + 1) % steps == 0
        totals = {weight: self._accumulators[weight] + x for weight, x in gradients.items()}
        with only_if(due, [*gradients, *self.variables]):
            self._update({weight: total / steps for weight, total in totals.items()}, rate)
        for weight, total in totals.items():
            self._accumulators[weight].assign(ops.where(due, 0, total))

    def _update(self, gradients: Gradients, rate: Tensor) -> None:
        spared, patterns = self._undecayed
        for weight, gradient in self._clipped(gradients).items():
            own_rate, decay = convert(rate, weight.dtype), self._decay_of(weight)
            if decay and weight not in spared and not any(re.search(pattern, weight.name) for pattern in patterns):
                weight.assign_sub(weight * (decay * own_rate))
            self.update_step(gradient, weight, own_rate)

    def _decay_of(self, weight: Variable) -> float | None:
        return self.weight_decay

    def _clipped(self, gradients: Gradients) -> Gradients:
        if limit := self.clipvalue:
            return {weight: ops.clip(x, -limit, limit) for weight, x in gradients.items()}
        if limit := self.clipnorm:
            return {weight: x * (limit / ops.maximum(norm(x), limit)) for weight, x in gradients.items()}
        if limit := self.global_clipnorm:
            shrink = limit / ops.maximum(ops.sqrt(sum(ops.sum(ops.square(x)) for x in gradients.values())), limit)
            return {weight: x * convert(shrink, x.dtype) for weight, x in gradients.items()}
        return gradients

    def _average(self) -> None:
        for weight, average in self.averages.items():
            move_towards(average, weight.value, convert(self.iterations != 0, weight.dtype) * self.ema_momentum)
            if self.ema_overwrite_frequency:
                weight.assign(ops.where((self.iterations + 1) % self.ema_overwrite_frequency == 0, average, weight))

    def _step_number(self, like: Variable) -> Tensor:
        """Which update this is, counting from 1, in the dtype of `like`."""
        return convert(self.iterations + 1, like.dtype)

    def finalize_variable_values(self, var_list: Sequence[Variable]) -> None:
        """Replaces each weight with its moving average, under `use_ema`."""
        if self.averages and int(self._calls):
            for weight in var_list:
                if weight in self.averages:
                    weight.assign(self.averages[weight].numpy())

    def set_weights(self, weights: Sequence[ArrayLike]) -> None:
        """Assigns all of `variables`, or none of them if a value does not fit."""
        variables = self._expecting(len(weights))
        arrays = [host_array(value, variable.dtype) for variable, value in zip(variables, weights, strict=True)]
        for variable, array in zip(variables, arrays, strict=True):
            if array.shape != variable.shape:
                raise ValueError(
                    f'"{variable.path}" has shape {variable.shape}, but got a value of shape {array.shape}.'
                )
        for variable, array in zip(variables, arrays, strict=True):
            variable.assign(array)

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        store.update({str(position): variable for position, variable in enumerate(self.variables)})

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        for position, variable in enumerate(self._expecting(len(store))):
            variable.assign(store[str(position)])

    def _expecting(self, count: int) -> list[Variable]:
        variables = self.variables
        if count != len(variables):
            advice = "" if self.built else " Build it first."
            raise ValueError(f"The optimizer has {len(variables)} variables, but got {count} values.{advice}")
        return variables

    def _argument(self, name: str, given: Any) -> Any:
        if name == "learning_rate":
            return self._rate if callable(self._rate) else float(self._rate)
        return super()._argument(name, given)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Mapping[str, Any] | None = None) -> Self:
        with custom_object_scope(custom_objects):
            return super().from_config(config)
