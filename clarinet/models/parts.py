"""A model's layers and ops as its summary, its picture and TensorBoard show them."""

from typing import Any, NamedTuple

from clarinet.core import Call
from clarinet.layers import Layer
from clarinet.models.network import name_of, outputs_of, owner_of, source_of


class Part(NamedTuple):
    name: str
    kind: str
    layer: Any  # None for an op.
    calls: list[Call]  # Those on KerasTensors, within the model.
    sources: list[str]  # The names of the parts that it is called on. A model with its own `call` does not tell.

    def output_shape(self) -> str:
        shapes = {", ".join(str(y.shape) for y in outputs_of(call)) for call in self.calls}
        if not shapes and (config := self.layer.get_build_config()) and config.get("input_shape"):
            try:
                return str(self.layer.compute_output_shape(config["input_shape"]))
            except (TypeError, ValueError):  # Its call takes more than that shape tells.
                return "?"
        return "multiple" if len(shapes) > 1 else next(iter(shapes), "?")


def of_network(owners: list[Any], own_calls: list[Call]) -> list[Part]:
    parts, inside = [], set(own_calls)
    for owner in owners:
        layer = owner if isinstance(owner, Layer) else None
        calls = [call for call in (layer.inbound_calls if layer else [owner]) if call in inside or not call.inputs]
        sources = [name_of(owner_of(source_of(x))) for call in calls for x in call.inputs]
        kind = type(layer).__name__ if layer else owner.operation.__name__
        parts.append(Part(name_of(owner), kind, layer, calls, sources))
    return parts


def of_layers(layers: list[Layer], chained: bool) -> list[Part]:
    sources = [[], *([layer.name] * chained for layer in layers)]
    return [Part(x.name, type(x).__name__, x, x.inbound_calls, s) for x, s in zip(layers, sources, strict=False)]
