"""Matches a call's arguments to the parameters of a layer's methods. It is much quicker than `Signature.bind`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from clarinet.layers import nests

Parameters = dict[str, inspect.Parameter]


@functools.lru_cache(maxsize=1024)
def parameters_of(method: Callable[..., Any]) -> Parameters:
    """The named parameters after `self`."""
    _, *parameters = inspect.signature(method).parameters.values()
    return {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


class Arguments:
    """What a layer was called with. `named` is in the order of the parameters, and `inputs` is the first of them."""

    def __init__(self, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.parameters, self.args, self.kwargs = parameters_of(call), list(args), dict(kwargs)
        self.named = dict(zip(self.parameters or ("inputs",), args, strict=False))
        self.named.update((name, kwargs[name]) for name in self.parameters if name in kwargs)
        self.inputs = next(iter(self.named.values()), None)

    def settle_training(self, inherited: bool | None) -> bool | None:
        """The `training` that was given, or else the inherited one. Without either, the parameter's default holds."""
        given = self.kwargs.pop("training", self.named.get("training"))
        training = inherited if given is None else given
        if training is not None:
            self._pass("training", training)
        return training

    def settle_masks(self) -> Any:
        """Fills in `mask` and each `<argument>_mask` from the tensors, unless they were given. Returns `mask`."""
        for name, value in self.named.items():
            if f"{name}_mask" in self.parameters and self.named.get(f"{name}_mask") is None:
                self._pass(f"{name}_mask", nests.masks_of(value))
        mask = nests.masks_of(self.inputs) if self.named.get("mask") is None else self.named["mask"]
        self._pass("mask", mask)
        return mask

    def _pass(self, name: str, value: Any) -> None:
        if name in self.named and (position := list(self.parameters).index(name)) < len(self.args):
            self.args[position] = value
        elif name in self.parameters:
            self.kwargs[name] = value
