"""The state that a layer owns, found by looking through its attributes."""

import itertools
import math
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from numpy.typing import NDArray

from clarinet.core import SeedGenerator, Variable
from clarinet.core.tensor import host_array
from clarinet.layers.weight import Trainable
from clarinet.metrics import Metric

if TYPE_CHECKING:
    from clarinet.layers.layer import Layer

Member = TypeVar("Member")

_clock = itertools.count()


class Owner(Trainable):
    """Holds variables, layers, metrics and seed generators in attributes, also inside nested lists and dicts."""

    untracked: ClassVar[tuple[str, ...]] = ()  # Attributes that refer to state without owning it.
    name: str
    built: bool

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        vars(self)["_ledger"] = _Ledger()
        return self

    _ledger: "_Ledger"

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, _HOLDERS) and name not in self.untracked:
            self._ledger.assigned[name] = next(_clock)

    def __str__(self) -> str:
        return f'{type(self).__name__} "{self.name}"'

    def _members(self, kind: type[Member]) -> list[Member]:
        """The members of one kind, in the order in which they joined.

        A layer that was appended to a list is taken to have joined when it was made.
        """
        joined: list[tuple[int, Any]] = []
        for name, time in self._ledger.assigned.items():
            for member in _leaves(vars(self).get(name)):
                if isinstance(member, kind):
                    time = max(time, member._ledger.made) if isinstance(member, Owner) else time
                    joined.append((time, member))
        return list({id(member): member for _, member in sorted(joined, key=lambda pair: pair[0])}.values())

    def _sublayers(self) -> list["Layer"]:
        """The layers held directly."""
        return cast("list[Layer]", self._members(Owner))

    def _flatten_layers(self) -> list["Layer"]:
        """This layer and those inside it, each once, and each before its own sublayers."""
        found: dict[Layer, None] = {}
        pending = [cast("Layer", self)]
        while pending:
            if (layer := pending.pop()) not in found:
                found[layer] = None
                pending += reversed(layer._sublayers())
        return list(found)

    def _adopted_variables(self) -> dict[Variable, bool]:
        """Each variable of this layer itself, and whether it was made to be trained."""
        variables = self._ledger.variables
        for variable in self._members(Variable):
            variables.setdefault(variable, variable.trainable)
        return variables

    def _own_weights(self) -> list[Variable]:
        """Those made to be trained come first, frozen or not."""
        variables = self._adopted_variables()
        return sorted(variables, key=lambda variable: not variables[variable])

    def _set_trainable(self, value: bool) -> None:
        for layer in self._flatten_layers():
            layer._trainable = value
            for variable, made_trainable in layer._adopted_variables().items():
                if made_trainable:
                    variable.trainable = value

    def trainable_flags(self) -> bytes:
        """The `trainable` flag of every layer and weight inside. A compiled step is valid for one value of this."""
        ledger, assignments = self._ledger, Trainable.assignments
        if ledger.flags_read_at != assignments:
            ledger.flags = bytes(x.trainable for x in itertools.chain[Any](self._flatten_layers(), self.weights))
            ledger.flags_read_at = assignments
        return ledger.flags

    @property
    def weights(self) -> list[Variable]:
        return list(dict.fromkeys(weight for layer in self._flatten_layers() for weight in layer._own_weights()))

    @property
    def trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if self.trainable and weight.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if not (self.trainable and weight.trainable)]

    @property
    def variables(self) -> list[Variable]:
        """The weights, and the states of the seed generators."""
        found: list[Variable] = []
        for layer in self._flatten_layers():
            found += layer._own_weights() + [generator.state for generator in layer._members(SeedGenerator)]
        return list(dict.fromkeys(found))

    @property
    def trainable_variables(self) -> list[Variable]:
        return self.trainable_weights

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if not (self.trainable and variable.trainable)]

    @property
    def metrics(self) -> list[Metric]:
        return list(dict.fromkeys(metric for layer in self._flatten_layers() for metric in layer._members(Metric)))

    @property
    def metrics_variables(self) -> list[Variable]:
        return [variable for metric in self.metrics for variable in metric.variables]

    def count_params(self) -> int:
        if not self.built and not self.weights:
            raise ValueError(f"{self} has no weights to count yet; call it on data, or call `build(input_shape)`.")
        return sum(math.prod(weight.shape) for weight in self.weights)

    def get_weights(self) -> list[NDArray[Any]]:
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Assigns all of `self.weights`, or none if any value does not fit."""
        self._assign(self.weights, weights)

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        for position, weight in enumerate(self._own_weights()):
            store[str(position)] = weight

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        self._assign(self._own_weights(), [store[str(position)] for position in range(len(store.keys()))])

    def _assign(self, weights: Sequence[Variable], values: Sequence[Any]) -> None:
        if len(values) != len(weights):
            reason = "" if self.built else ", as it is not built yet"
            raise ValueError(f"{self} has {len(weights)} weights{reason}, but got {len(values)}.")
        arrays = [host_array(value, weight.dtype) for weight, value in zip(weights, values, strict=True)]
        for weight, array in zip(weights, arrays, strict=True):
            if array.shape != weight.shape:
                raise ValueError(f'Weight "{weight.path}" has shape {weight.shape}, but got shape {array.shape}.')
        for weight, array in zip(weights, arrays, strict=True):
            weight.assign(array)


class _Ledger:
    """An owner's records, kept apart from the attributes that are searched."""

    def __init__(self) -> None:
        self.made = next(_clock)
        self.assigned: dict[str, int] = {}  # When each attribute that may hold state was last set.
        self.variables: dict[Variable, bool] = {}
        self.flags, self.flags_read_at = b"", -1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "flags_read_at": -1}


_HOLDERS = (Owner, Variable, Metric, SeedGenerator, list, tuple, dict)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
