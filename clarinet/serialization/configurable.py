"""Objects whose config comes from the arguments that they were made with."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from clarinet.serialization import registry
from clarinet.serialization.configs import decode, encode
from clarinet.serialization.names import unknown_name


@dataclass
class _Record:
    """What the constructors that have run so far say about an object's config."""

    values: dict[str, Any]  # What would make the object again.
    ours: set[str]  # The arguments that reached one of our constructors unchanged.
    open: bool = True  # Whether each constructor so far hands on **kwargs.
    positional: bool = False  # Whether the outermost constructor was given *args.


def _recording(constructor: Callable[..., None], ours: bool) -> Callable[..., None]:
    parameters = list(inspect.signature(constructor).parameters.values())[1:]
    positions = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    defaults = {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    hands_on = any(p.kind is p.VAR_KEYWORD for p in parameters)

    @functools.wraps(constructor)
    def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(positions, args, strict=False), **kwargs)
        extra = [name for name in kwargs if name not in defaults]
        record = vars(self).get("_record")
        if record is None:
            record = vars(self)["_record"] = _Record(defaults | given, set(), positional=len(args) > len(positions))
        if record.open:
            # What a subclass left to this constructor could have been passed through it.
            record.values |= {name: x for name, x in defaults.items() if name not in given | record.values}
            record.open = hands_on
        if extra and not hands_on:
            known = [name for name in record.values if name not in extra]
            raise TypeError(*unknown_name(f"{type(self).__name__} argument", extra[0], known).args)
        if ours:
            arguments = defaults | given
            record.ours |= {name for name in defaults if record.values.get(name, record) is arguments[name]}
        constructor(self, *args, **kwargs)

    return construct


class Configurable:
    """Remembers its constructor's arguments, so that no subclass has to write `get_config` or `from_config`.

    An argument of one of our constructors is read back from the attribute of its name, if there is one, so the config
    follows later changes. An argument of a user's constructor is kept as it was given.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            cls.__init__ = _recording(cls.__init__, registry.is_ours(cls))  # type: ignore[method-assign]

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, serialized."""
        record = vars(self).get("_record") or _Record({}, set())
        extended = not registry.is_ours(type(self).get_config)  # A user's `get_config` adds the user's arguments.
        if record.positional and not extended:
            raise NotImplementedError(f"{type(self).__name__} was made with *args, so it needs its own `get_config`.")
        config = {}
        for name, value in record.values.items():
            if name in record.ours:
                value = self._argument(name, value)
                if name.endswith("activation") and value in registry.MODULES["keras.activations"].values():
                    value = value.__name__
            elif extended:
                continue
            config[name] = encode(value, strict=False)
        return config

    def _argument(self, name: str, given: Any) -> Any:
        """The present value of an argument of one of our constructors."""
        return getattr(self, name, given)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The object that `get_config` describes."""
        return cls(**{name: decode(value) for name, value in config.items()})
