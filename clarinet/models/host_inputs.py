"""Runs the host's half of a model's first layers, such as `TextVectorization`, as the data is read."""

from collections.abc import Callable
from typing import Any

from clarinet.core import KerasTensor
from clarinet.layers import Pipeline, nests
from clarinet.layers.nests import Indices
from clarinet.layers.preprocessing import host
from clarinet.models.inputs import fitted_shape


def host_reader(model: Any, symbol: KerasTensor | None) -> Callable[[Any], Indices] | None:
    """What turns the data for one input into `Indices`, if that input goes to layers that need the host."""
    users = _users(model, symbol)
    layers = [user for user in users if getattr(user, "needs_host", False)]
    if not layers:
        return None
    if len(layers) < len(users):
        raise ValueError(f"{layers[0]} runs on the host, so it cannot share its input with a layer that does not.")

    def read(data: Any) -> Indices:
        values = host.objects(data, layers[0])
        if symbol is not None:
            values = values.reshape(fitted_shape(model, symbol, values.shape))
        return Indices({id(layer): layer.indices(values) for layer in layers})

    return read


def _users(layer: Any, symbol: KerasTensor | None) -> list[Any]:
    """The layers and ops that are called on one of a layer's inputs, looking inside models."""
    if network := getattr(layer, "_network", None):
        users = []
        for call in network.users.get(symbol, ()):
            inner = _declared(call.operation) or [None] * len(call.inputs)
            for given, declared in zip(call.inputs, inner, strict=False):
                users += _users(call.operation, declared) if given is symbol else []
        return users
    stack = layer.layers if isinstance(layer, Pipeline) else getattr(layer, "_stack", ())
    if not stack:
        return [layer]
    first, *others = _declared(stack[0]) or [None]
    return [stack[0]] if others else _users(stack[0], first)


def _declared(operation: Any) -> list[Any]:
    return nests.tensors_in(getattr(operation, "_inputs", None))
