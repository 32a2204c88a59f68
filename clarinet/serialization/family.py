"""`get`, `serialize` and `deserialize`, written once for activations, losses, optimizers and their like."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from clarinet.serialization import registry
from clarinet.serialization.configs import decode, serialize_keras_object
from clarinet.serialization.names import snake_case, unknown_name


class Family:
    """Registers the public names of `namespace` as Keras's `module`, and turns identifiers into its members.

    A string names a member as the package does, in snake case, or by one of `aliases`. `accepts` tells whether an
    object can serve as a `kind`, and `default` is what None stands for.
    """

    def __init__(
        self,
        kind: str,
        module: str,
        namespace: Mapping[str, Any],
        aliases: Mapping[str, Any] | None = None,
        accepts: Callable[[Any], bool] = callable,
        default: Any = None,
    ) -> None:
        registry.register_all(module, namespace)
        members = registry.MODULES[module]
        self.names = {snake_case(name): member for name, member in members.items()} | members | dict(aliases or {})
        self.kind, self.module, self.accepts, self.default = kind, module, accepts, default

    def get(self, identifier: Any) -> Any:
        """The object for a name, a config or a class. An object is returned as it is."""
        if identifier is None:
            return self.default
        found = identifier
        if isinstance(identifier, str):
            names = registry.visible_custom_objects() | self.names
            if identifier not in names:
                raise unknown_name(self.kind, identifier, names)
            found = names[identifier]
        elif isinstance(identifier, dict) and "class_name" in identifier:
            found = decode({"config": {}} | identifier, self.module)
        if inspect.isclass(found):
            found = found()
        if not self.accepts(found):
            raise ValueError(f"Expected a name, a config or an object as the {self.kind}, but got {identifier!r}.")
        return found

    def serialize(self, obj: Any) -> Any:
        """The config of `obj`."""
        return serialize_keras_object(obj)

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """The object that `serialize` describes."""
        with registry.custom_object_scope(custom_objects):
            return self.get(config)
