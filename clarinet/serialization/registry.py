"""Everything that a config can name: our classes and functions under Keras's names, and the user's own."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Named = TypeVar("Named")

MODULES: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # Keras's module -> name -> our class or function.
ADDRESSES: dict[Any, tuple[str, str]] = {}  # The module and name under which each of those is written.

_custom_objects: dict[str, Any] = {}
_custom_names: dict[Any, str] = {}
_scoped: ContextVar[Mapping[str, Any] | None] = ContextVar("custom_objects", default=None)


def register(module: str, target: Any, name: str | None = None) -> None:
    """Lets configs name `target` as Keras's `module.name`. It is written under the first name that it is given."""
    name = name or target.__name__
    MODULES[module][name] = target
    ADDRESSES.setdefault(target, (module, name))


def register_all(module: str, namespace: Mapping[str, Any]) -> None:
    """Registers a package's public classes and functions, aliases included, but none of this package's."""
    members = {
        name: member
        for name, member in namespace.items()
        if (inspect.isclass(member) or inspect.isfunction(member))
        and is_ours(member)
        and not member.__module__.startswith(__package__)
        and not name.startswith("_")
        and name not in ("get", "serialize", "deserialize")
    }
    for name in sorted(members, key=lambda name: name != members[name].__name__):
        register(module, members[name], name)


def is_ours(target: Any) -> bool:
    return str(getattr(target, "__module__", "")).partition(".")[0] == "clarinet"


def lookup(module: str, name: str) -> Any:
    """What we have for Keras's `module.name`, or None."""
    return MODULES.get(module, {}).get(name)


def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Callable[[Named], Named]:
    """A decorator that lets saved models find a class or function, as "package>name", without `custom_objects`."""

    def decorate(target: Any) -> Any:
        if inspect.isclass(target) and not hasattr(target, "get_config"):
            raise ValueError(f"{target.__name__} needs a `get_config` method to be registered.")
        _custom_names[target] = f"{package}>{name or target.__name__}"
        _custom_objects[_custom_names[target]] = target
        return target

    return decorate


def get_custom_objects() -> dict[str, Any]:
    """The registered custom objects by name. Changing the dict changes what configs can name."""
    return _custom_objects


@contextmanager
def custom_object_scope(custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """Lets configs and string arguments name `custom_objects` inside a `with` block."""
    token = _scoped.set({**(_scoped.get() or {}), **(custom_objects or {})})
    try:
        yield
    finally:
        _scoped.reset(token)


CustomObjectScope = custom_object_scope


def visible_custom_objects() -> dict[str, Any]:
    return {**_custom_objects, **(_scoped.get() or {})}


def get_registered_name(obj: Any) -> str:
    """The name that a saved model has for a custom class or function."""
    return _custom_names.get(obj) or str(obj.__name__)


def get_registered_object(
    name: str, custom_objects: Mapping[str, Any] | None = None, module_objects: Mapping[str, Any] | None = None
) -> Any:
    """The custom class or function called `name`, or None."""
    return {**(module_objects or {}), **(custom_objects or {}), **visible_custom_objects()}.get(name)
