"""The model: a layer that can be trained and saved."""

import inspect
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import optree

from clarinet import saving
from clarinet.core import KerasTensor
from clarinet.layers import Input, Layer, nests
from clarinet.layers.frame import entered, running
from clarinet.models import network_config, parts, summary
from clarinet.models.inputs import conformed
from clarinet.models.network import Network, is_input, name_of, owner_of, source_of
from clarinet.models.trainer import Trainer
from clarinet.serialization import (
    custom_object_scope,
    deserialize_keras_object,
    serialize_keras_object,
    sharing,
    unknown_name,
)

Path = str | os.PathLike[str]


class Model(Trainer):
    """`Model(inputs, outputs)` joins the layers and ops between KerasTensors. A subclass may define `call` instead."""

    untracked: ClassVar[tuple[str, ...]] = ("_inputs", "_outputs", "loss", "output_names")
    _network: Network | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(Functional if cls is Model and _is_graph(args, kwargs) else cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if not _is_graph(args, kwargs):
            super().__init__(**kwargs)
            return
        kwargs |= dict(zip(("inputs", "outputs", "name"), args, strict=False))
        if "inputs" not in kwargs or "outputs" not in kwargs:
            raise TypeError("A functional model needs both `inputs` and `outputs`.")
        inputs, outputs, trainable = kwargs.pop("inputs"), kwargs.pop("outputs"), kwargs.pop("trainable", None)
        super().__init__(**kwargs)
        self.casts_inputs = False  # Each input has its own dtype.
        network = Network(inputs, outputs)
        if not all(map(is_input, network.inputs)):  # It is cut from inside another model.
            inputs = nests.each(lambda x: x if is_input(x) else Input(batch_shape=x.shape, dtype=x.dtype), inputs)
            outputs = network.run(optree.tree_leaves(inputs))
            network = Network(inputs, outputs)
        self._network, self._inputs, self._outputs, self.built = network, inputs, outputs, True
        self.output_names = [name_of(owner_of(source_of(y))) for y in network.outputs]
        if trainable is False:
            self.trainable = False

    def __getstate__(self) -> dict[str, Any]:
        """The network comes first, in order, so that pickle and deepcopy do not recurse along its whole depth."""
        return {"_network": self._network, **super().__getstate__()}

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        with entered(running.frame if training is None else running.frame._replace(training=training)):
            return self._forward(inputs, mask)

    def _forward(self, inputs: Any, mask: Any) -> Any:
        if self._network is None:
            raise NotImplementedError(f"{self} must define `call`, or be made as `Model(inputs, outputs)`.")
        outputs = self._network.run(conformed(self, self._inputs, inputs, mask))
        return outputs[0] if isinstance(outputs, list | tuple) and len(outputs) == 1 else outputs

    # Structure

    def _sublayers(self) -> list[Layer]:
        return list(dict.fromkeys([*(self._network.layers if self._network else []), *super()._sublayers()]))

    @property
    def layers(self) -> list[Layer]:
        return self._sublayers()

    def _parts(self) -> list[parts.Part]:
        if self._network:
            return parts.of_network(self._network.owners, self._network.calls)
        return parts.of_layers(self.layers, chained=False)

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """The layer called `name`, or the one at `index` in `layers`."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("`get_layer` takes either a name or an index.")
        if index is not None:
            if not -len(layers) <= index < len(layers):
                raise ValueError(f"{self} has {len(layers)} layers, so none has the index {index}.")
            return layers[index]
        named = {layer.name: layer for layer in layers}
        if name not in named:
            raise unknown_name("layer", name, named)
        return named[name]

    @property
    def input(self) -> Any:
        return super().input if self._inputs is None else self._inputs

    @property
    def output(self) -> Any:
        return super().output if self._outputs is None else self._outputs

    @property
    def inputs(self) -> list[KerasTensor]:
        return nests.tensors_in(self.input)

    @property
    def outputs(self) -> list[KerasTensor]:
        return nests.tensors_in(self.output)

    @property
    def input_shape(self) -> Any:
        return _shapes(self.inputs)

    @property
    def output_shape(self) -> Any:
        return _shapes(self.outputs)

    def summary(
        self,
        line_length: int | None = None,
        positions: Sequence[float] | None = None,
        print_fn: Callable[[str], Any] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        layer_range: Sequence[str] | None = None,
    ) -> None:
        """Prints each layer with its output shape and its number of parameters.

        Columns are as wide as their text, unless `line_length` and `positions`, the fractions of it at which they
        end, say otherwise. `layer_range` has patterns for the names of the first and the last layer to show.
        """
        rows = summary.rows(self, expand_nested, show_trainable, layer_range)
        (print_fn or print)("\n".join([str(self), *summary.table(rows, line_length, positions), *summary.totals(self)]))

    # Saving

    def get_config(self) -> dict[str, Any]:
        if self._network is None or not takes_graph(type(self)):
            return super().get_config()
        with sharing():
            graph = network_config.write(self._network, self._inputs, self._outputs)
        return {"name": self.name, "trainable": self.trainable, **graph}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        graph_keys = ("layers", "input_layers", "output_layers")
        with custom_object_scope(custom_objects), sharing():
            if not all(key in config for key in graph_keys):
                return super().from_config(config)
            inputs, outputs = network_config.read(config)
            others = {key: value for key, value in config.items() if key not in (*graph_keys, "trainable")}
            model = cls(inputs=inputs, outputs=outputs, **others)
        model._trainable = config.get("trainable", True)  # Each layer's own config says whether that layer trains.
        return model

    def get_build_config(self) -> dict[str, Any] | None:
        return {"input_shape": None} if self._network else super().get_build_config()

    def to_json(self, **kwargs: Any) -> str:
        """The architecture, without weights, for `models.model_from_json`. `kwargs` go to `json.dumps`."""
        with sharing():
            return json.dumps(serialize_keras_object(self), **kwargs)

    def save(self, filepath: Path, overwrite: bool = True, include_optimizer: bool = True) -> None:
        """Writes the architecture, the weights and the optimizer's state to a `.keras` or an `.h5` file."""
        saving.save_model(self, filepath, overwrite=overwrite, include_optimizer=include_optimizer)

    def save_weights(self, filepath: Path, overwrite: bool = True) -> None:
        """Writes the weights to a `.weights.h5` file."""
        saving.save_weights(self, filepath, overwrite=overwrite)

    def load_weights(self, filepath: Path, skip_mismatch: bool = False, by_name: bool = False) -> None:
        """Reads the weights from any file that `save` or `save_weights` wrote."""
        saving.load_weights(self, filepath, skip_mismatch=skip_mismatch, by_name=by_name)


class Functional(Model):
    """What `Model(inputs, outputs)` makes."""


def model_from_json(json_string: str, custom_objects: dict[str, Any] | None = None) -> Model:
    """The model that `to_json` described, with new weights."""
    with sharing():
        model: Model = deserialize_keras_object(json.loads(json_string), custom_objects)
    return model


def _is_graph(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return bool(args) or "inputs" in kwargs or "outputs" in kwargs


def takes_graph(cls: type[Model]) -> bool:
    """Whether the constructor can be given `inputs` and `outputs`, rather than making them."""
    return list(inspect.signature(cls.__init__).parameters)[1:3] in (["args", "kwargs"], ["inputs", "outputs"])


def _shapes(tensors: list[KerasTensor]) -> Any:
    return tensors[0].shape if len(tensors) == 1 else [x.shape for x in tensors]
