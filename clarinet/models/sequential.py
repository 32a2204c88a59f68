"""A model that is a stack of layers."""

from collections.abc import Iterable
from typing import Any, Self

from clarinet.core import KerasTensor
from clarinet.graph import dtypes
from clarinet.layers import InputLayer, Layer, TextVectorization, nests
from clarinet.layers.frame import building, running
from clarinet.models import parts
from clarinet.models.inputs import conformed
from clarinet.models.model import Model
from clarinet.models.network import is_input, source_of
from clarinet.models.network_config import read_layer
from clarinet.serialization import custom_object_scope, deserialize_keras_object, serialize_keras_object, sharing


class Sequential(Model):
    """Passes each layer's output to the next. It is built as it grows if it starts with an `Input`."""

    casts_inputs = False
    untracked = (*Model.untracked, "_input_layer", "_chain", "_stack")

    def __init__(self, layers: Iterable[Any] | None = None, trainable: bool = True, name: str | None = None) -> None:
        super().__init__(trainable=trainable, name=name)
        self._stack: tuple[Layer, ...] = ()
        self._input_layer: InputLayer | None = None
        self._chain: list[Any] = []  # Once the input is known: its KerasTensor, then each layer's output.
        self._checks_input = True
        for layer in layers or ():
            self.add(layer)

    @property
    def layers(self) -> list[Layer]:
        return list(self._stack)

    def _sublayers(self) -> list[Layer]:
        return list(dict.fromkeys([*self._stack, *super()._sublayers()]))

    def _parts(self) -> list[parts.Part]:
        return parts.of_layers(self.layers, chained=True)

    def add(self, layer: Any, rebuild: bool = True) -> None:
        """Appends a layer. Only that layer is built, so `rebuild`, which saves time in Keras, changes nothing."""
        if isinstance(layer, KerasTensor) and is_input(layer):
            layer = source_of(layer).operation
        if not isinstance(layer, Layer):
            raise TypeError(f"A Sequential model holds layers, but got {layer!r}.")
        if isinstance(layer, InputLayer):
            if self._stack or self._input_layer:
                raise ValueError(f"An Input can only come first in {self}.")
            self._start(layer)
            return
        if any(other.name == layer.name and other is not layer for other in self._stack):
            raise ValueError(f"The layers of a model need different names, but two are called {layer.name!r}.")
        if not self._stack and not self._input_layer and (declared := _declared_input(layer)):
            self._start(declared)
        if self._chain:
            self._extend(layer)
        self._stack += (layer,)
        self._settle()

    def pop(self, rebuild: bool = True) -> Layer:
        """Removes the last layer and returns it."""
        if not self._stack:
            raise ValueError(f"{self} has no layer to remove.")
        layer, self._stack = self._stack[-1], self._stack[:-1]
        del self._chain[len(self._stack) + 1 :]
        self._settle()
        return layer

    def build(self, input_shape: Any = None) -> None:
        """Builds each layer for inputs of this shape, which includes the batch."""
        if not self._stack:
            raise ValueError(f"{self} has no layers; `add` some first.")
        if input_shape is None and not self._input_layer and _splits_text(self._stack[0]):
            input_shape = (None,)  # Strings are no tensor, so a call on them brings no shape.
        if self._input_layer:
            if input_shape is not None and tuple(input_shape)[1:] != self._input_layer.batch_shape[1:]:
                raise ValueError(f"{self} takes shape {self._input_layer.batch_shape}, but got shape {input_shape}.")
        elif nests.is_shape(input_shape):
            self._start(_input_for(self._stack[0], input_shape))
            self._checks_input = False  # One batch does not tell which of its sizes may vary, nor a shape the dtype.
            self._settle()

    def _start(self, input_layer: InputLayer) -> None:
        self._chain = [input_layer.output]
        try:
            for layer in self._stack:
                self._extend(layer)
        except BaseException:
            self._chain = []
            raise
        self._input_layer = input_layer

    def _extend(self, layer: Layer) -> None:
        with building(running.frame.path if self._building else running.frame.path_of(self.name)):
            self._chain.append(layer(self._chain[-1]))

    def _settle(self) -> None:
        self.built = len(self._chain) > 1
        self._outputs = self._chain[-1] if self.built else None
        self._inputs = self._chain[0] if self._chain else None

    def _forward(self, inputs: Any, mask: Any) -> Any:
        if self._inputs is not None and self._checks_input:
            (inputs,) = conformed(self, self._inputs, inputs, mask)
        elif nests.tensors_in(mask) and not isinstance(mask, list | tuple | dict):
            inputs = nests.with_mask(inputs, mask)
        for layer in self._stack:
            inputs = layer(inputs)
        return inputs

    def get_config(self) -> dict[str, Any]:
        policy = serialize_keras_object(self.dtype_policy)
        with sharing():
            layers = serialize_keras_object([*filter(None, [self._input_layer]), *self._stack])
        return {"name": self.name, "trainable": self.trainable, "dtype": policy, "layers": layers}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        model = cls(trainable=config.get("trainable", True), name=config.get("name"))
        with custom_object_scope(custom_objects), sharing():
            if config.get("dtype"):
                model.dtype_policy = deserialize_keras_object(config["dtype"])
            for entry in config["layers"]:
                model.add(read_layer(entry))
        return model

    def get_build_config(self) -> dict[str, Any] | None:
        return {"input_shape": self._input_layer.batch_shape} if self._input_layer else super().get_build_config()


def _splits_text(layer: Layer) -> bool:
    return isinstance(layer, TextVectorization) and layer.split is not None


def _input_for(layer: Layer, shape: nests.Shape) -> InputLayer:
    """Data comes in full precision even if `layer` computes in half."""
    dtype = layer.input_dtype
    return InputLayer(batch_shape=shape, dtype=dtypes.promote(dtype, "float32") if dtype in dtypes.FLOATS else dtype)


def _declared_input(layer: Layer) -> InputLayer | None:
    """The input that a first layer stands for: by its `input_shape` argument, or as a model that has one."""
    if layer.batch_input_shape is not None:
        return _input_for(layer, layer.batch_input_shape)
    if isinstance(layer, Model) and len(inputs := nests.tensors_in(layer._inputs)) == 1:
        return InputLayer(batch_shape=inputs[0].shape, dtype=inputs[0].dtype)
    return None
