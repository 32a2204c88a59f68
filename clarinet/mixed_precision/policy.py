"""Dtype policies, and the one that new layers take."""

from dataclasses import dataclass
from typing import Any, Self

from clarinet import config
from clarinet.graph import dtypes
from clarinet.serialization import register, unknown_name

_MIXED = ("mixed_bfloat16", "mixed_float16")


@dataclass(frozen=True)
class DTypePolicy:
    """One dtype for everything, or "mixed_bfloat16" or "mixed_float16": float32 weights and 16-bit arithmetic."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in (*_MIXED, *dtypes.NUMPY, "string"):
            raise unknown_name("dtype policy", self.name, [*_MIXED, *dtypes.NUMPY])

    @property
    def compute_dtype(self) -> str:
        return self.name.removeprefix("mixed_")

    @property
    def variable_dtype(self) -> str:
        return "float32" if self.name in _MIXED else self.name

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(config["name"])


for _name in ("DTypePolicy", "FloatDTypePolicy", "Policy"):  # What Keras has called it, newest first.
    register("keras", DTypePolicy, _name)

_chosen: DTypePolicy | None = None


def dtype_policy() -> DTypePolicy:
    """The policy of layers that are made without a `dtype`. Until one is set, it follows `config.floatx()`."""
    return _chosen or DTypePolicy(config.floatx())


def set_dtype_policy(policy: Any) -> None:
    """Gives `policy` to the layers made from now on. `None` withdraws the choice."""
    global _chosen
    _chosen = None if policy is None else get(policy)


def get(identifier: Any) -> DTypePolicy:
    """The policy that a name, a dtype or a saved config stands for."""
    if identifier is None:
        return dtype_policy()
    if isinstance(identifier, DTypePolicy):
        return identifier
    if isinstance(identifier, dict):
        identifier = identifier["config"]["name"]
    return DTypePolicy(identifier if isinstance(identifier, str) else dtypes.standardize(identifier))
