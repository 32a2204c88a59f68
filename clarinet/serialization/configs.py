"""Writes objects as the nested dicts that Keras saves, and reads them back."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from clarinet.serialization import registry
from clarinet.serialization.names import unknown_name

LAMBDA_ADVICE = (
    "define it with `def`, and register it with `register_keras_serializable` or pass it in `custom_objects`"
)


def _array_config(array: Any) -> dict[str, Any]:
    return {"value": array.tolist(), "dtype": str(array.dtype)}


def _read_array(config: dict[str, Any]) -> Any:
    dtype = np.dtype(str if config["dtype"] == "string" else config["dtype"])
    if dtype.kind not in "biuf" and dtype.name != "bfloat16":
        dtype = np.dtype(str)  # A declared width could ask for any amount of memory.
    return np.array(config["value"], dtype)


def _refuse_bytecode(config: Any) -> NoReturn:
    raise ValueError(f"The config holds the bytecode of a Python lambda, which is never run; {LAMBDA_ADVICE}.")


# Values that are written as {"class_name": tag, "config": fields}. The rooms above add their own types.
ENCODERS: dict[type, tuple[str, Callable[[Any], dict[str, Any]]]] = {
    bytes: ("__bytes__", lambda x: {"value": x.decode()}),
    slice: ("__slice__", lambda x: {"start": x.start, "stop": x.stop, "step": x.step}),
    type(...): ("__ellipsis__", lambda x: {}),
    np.ndarray: ("__numpy__", _array_config),
}
DECODERS: dict[str, Callable[[Any], Any]] = {
    "__bytes__": lambda fields: fields["value"].encode(),
    "__slice__": lambda fields: slice(fields["start"], fields["stop"], fields["step"]),
    "__ellipsis__": lambda fields: ...,
    "__numpy__": _read_array,
    "__tensor__": _read_array,
    "__tuple__": lambda fields: tuple(fields["value"]),
    "__lambda__": _refuse_bytecode,
}


@dataclass
class _Shared:
    written: dict[int, tuple[Any, dict[str, Any]]] = field(default_factory=dict)  # An object and its first config.
    first_configs: set[int] = field(default_factory=set)
    read: dict[Any, Any] = field(default_factory=dict)


_shared: ContextVar[_Shared | None] = ContextVar("shared", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Inside, an object that is written twice is marked with a `shared_object_id`, and is read back as one object."""
    token = _shared.set(_shared.get() or _Shared())
    try:
        yield
    finally:
        _shared.reset(token)


def serialize_keras_object(obj: Any) -> Any:
    """`obj` as data that JSON can hold. An object becomes {module, class_name, config, registered_name}."""
    return encode(obj, strict=True)


def encode(value: Any, strict: bool) -> Any:
    """Serializes `value`. A part that cannot be written is an error if `strict`, and otherwise stays as it is."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        items = [encode(item, strict) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    if isinstance(value, dict):
        shared = _shared.get()
        # An object's first config keeps its identity, because a second use of the object has to mark it.
        result = value if shared and id(value) in shared.first_configs else {}
        result.update({key: encode(item, strict) for key, item in value.items()})
        return result
    for kind, (tag, fields) in ENCODERS.items():
        if isinstance(value, kind):
            return {"class_name": tag, "config": encode(fields(value), strict)}
    if hasattr(value, "get_config") and not inspect.isclass(value):
        return _encode_object(value, strict)
    if inspect.isfunction(value) and value.__name__ != "<lambda>":
        module, name, registered_name = _address(value)
        name = registered_name or name
        return {"module": module, "class_name": "function", "config": name, "registered_name": name}
    if hasattr(value, "__array__"):
        return {"class_name": "__tensor__", "config": _array_config(np.asarray(value))}
    if not strict:
        return value
    if inspect.isfunction(value):
        raise ValueError(f"A Python lambda cannot be saved; {LAMBDA_ADVICE} when loading.")
    raise TypeError(f"An object of type {type(value).__name__} cannot be saved, because it has no `get_config` method.")


def _address(target: Any) -> tuple[str | None, str, str | None]:
    """The module, name and registered name of a class or function. Only Keras's public ones go without the last."""
    if target in registry.ADDRESSES:
        module, name = registry.ADDRESSES[target]
        return module, name, name if module.startswith("keras.src.") else None
    module = target.__module__
    return None if module == "__main__" else module, target.__name__, registry.get_registered_name(target)


def _encode_object(value: Any, strict: bool) -> dict[str, Any]:
    module, name, registered_name = _address(type(value))
    arguments = value.get_config()
    if not isinstance(arguments, dict):
        raise TypeError(f"{name}.get_config must return a dict, but returned {type(arguments).__name__}.")
    config = {"module": module, "class_name": name, "config": encode(arguments, strict)}
    config["registered_name"] = registered_name
    for key in ("build_config", "compile_config"):
        if hasattr(value, f"get_{key}") and (part := getattr(value, f"get_{key}")()) is not None:
            config[key] = encode(part, strict)
    if shared := _shared.get():
        _, first = shared.written.setdefault(id(value), (value, config))
        shared.first_configs.add(id(first))
        if first is not config:
            first["shared_object_id"] = config["shared_object_id"] = id(value)
    return config


def deserialize_keras_object(
    config: Any, custom_objects: Mapping[str, Any] | None = None, safe_mode: bool = True
) -> Any:
    """The object that `config` describes. Its classes and functions are ours or custom objects; none is imported.

    Bytecode is refused whatever `safe_mode` is.
    """
    with registry.custom_object_scope(custom_objects):
        return registry.visible_custom_objects().get(config, config) if isinstance(config, str) else decode(config)


def decode(config: Any, home: str = "keras.layers") -> Any:
    """Deserializes `config`. A name that comes without its module is looked for in `home` first."""
    if isinstance(config, list | tuple):
        items = [decode(item, home) for item in config]
        return tuple(items) if isinstance(config, tuple) else items
    if not isinstance(config, dict):
        return config
    if "class_name" not in config or "config" not in config:
        return {key: decode(item, home) for key, item in config.items()}
    name, arguments = config["class_name"], config["config"]
    if not isinstance(name, str):
        raise ValueError(f"A config's class_name is a string, but got {name!r}.")
    if name in DECODERS:
        try:
            return DECODERS[name](decode(arguments, home))
        except (AttributeError, LookupError, OverflowError, TypeError) as error:
            raise ValueError(f"The config of a {name.strip('_')} is malformed: {error!r}.") from None
    if name == "function":
        return _resolve("function", arguments, config, home)
    shared, key = _shared.get(), config.get("shared_object_id")
    if not shared or not isinstance(key, int):
        return _decode_object(config, home)
    if key not in shared.read:
        shared.read[key] = _decode_object(config, home)
    return shared.read[key]


def _decode_object(config: dict[str, Any], home: str) -> Any:
    name, arguments = config["class_name"], config["config"] or {}
    if not isinstance(arguments, dict):
        raise ValueError(f"The config of a {name} is a dict, but got {type(arguments).__name__}.")
    instance = _resolve("class", name, config, home).from_config(arguments)
    if config.get("build_config") and not instance.built:
        instance.build_from_config(config["build_config"])
    if config.get("compile_config"):
        instance.compile_from_config(config["compile_config"])
    return instance


def _resolve(kind: str, name: Any, config: dict[str, Any], home: str) -> Any:
    """The "class" or "function" that a config names. One is never given for the other: classes get called."""
    module, registered_name = config.get("module"), config.get("registered_name")
    if not isinstance(name, str) or not isinstance(module, str | None) or not isinstance(registered_name, str | None):
        raise ValueError(f"A config names a {kind} by strings, but got {name!r} in module {module!r}.")
    custom = registry.visible_custom_objects()
    candidates = [custom.get(registered_name or name), registry.lookup(module or "", name)]
    # Keras 2 wrote no modules, and early Keras 3 wrote "builtins" for functions.
    if module == "builtins" or not (module or registered_name):
        candidates += [registry.lookup(place, name) for place in (home, *registry.MODULES)]
    candidates.append(custom.get(name.rpartition(">")[2]))
    if found := [target for target in candidates if _is_a(kind, target)]:
        return found[0]
    nearby = registry.MODULES.get(module or home, {}) | custom
    others = {other for other, target in nearby.items() if _is_a(kind, target)} - {name, registered_name}
    raise ValueError(
        f"{unknown_name(kind, registered_name or name, sorted(others))} "
        "If it is your own, pass it in `custom_objects` or decorate it with `register_keras_serializable`."
    )


def _is_a(kind: str, target: Any) -> bool:
    return hasattr(target, "from_config") if kind == "class" else callable(target) and not inspect.isclass(target)
