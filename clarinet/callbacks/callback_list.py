"""The callbacks of one call."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import optree

from clarinet.callbacks.backup import BackupAndRestore
from clarinet.callbacks.callback import HOOKS, Callback, History, Logs
from clarinet.callbacks.progress import ProgbarLogger

Kind = TypeVar("Kind")


class CallbackList:
    """Has each hook of `Callback`, and passes it on to `callbacks` in their order."""

    def __init__(
        self,
        callbacks: Any = None,
        add_history: bool = False,
        add_progbar: bool = False,
        model: Any = None,
        **params: Any,
    ) -> None:
        given: Any = callbacks.callbacks if isinstance(callbacks, CallbackList) else callbacks
        self.callbacks: list[Callback] = optree.tree_leaves(given)
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise TypeError(f"`callbacks` must hold instances of `callbacks.Callback`, but got {callback!r}.")
        for kind, wanted in ((History, add_history), (ProgbarLogger, add_progbar)):
            if wanted and not self.find(kind):
                self.callbacks.append(kind())
        self.callbacks.sort(key=lambda x: isinstance(x, BackupAndRestore))  # Last, so that it saves what others did.
        self.set_params(params)
        if model is not None:
            self.set_model(model)

    def append(self, callback: Callback) -> None:
        self.callbacks.append(callback)

    def set_params(self, params: dict[str, Any]) -> None:
        for callback in self.callbacks:
            callback.set_params(params)

    def set_model(self, model: Any) -> None:
        for callback in self.callbacks:
            callback.set_model(model)

    def __getattr__(self, hook: str) -> Callable[..., None]:
        if hook not in HOOKS:
            raise AttributeError(f"A CallbackList has no attribute {hook!r}.")
        is_numbered = "epoch" in hook or "batch" in hook

        def call(*args: Any, logs: Logs = None, **number: int) -> None:
            args = (*args, *number.values())  # The `epoch` or the `batch`.
            if len(args) == is_numbered:
                args = (*args, {} if logs is None else logs)
            for callback in self.callbacks:
                getattr(callback, hook)(*args)

        return call

    def find(self, kind: type[Kind]) -> Kind | None:
        return next((callback for callback in self.callbacks if isinstance(callback, kind)), None)

    def follows_batches(self, mode: str) -> bool:
        """Whether any callback has a hook for the batches of "train", "test" or "predict"."""
        prefixes = ("on_train_batch", "on_batch") if mode == "train" else (f"on_{mode}_batch",)
        hooks = [hook for hook in HOOKS if hook.startswith(prefixes)]
        return any(_overrides(callback, hooks) for callback in self.callbacks)


def _overrides(callback: Callback, hooks: Iterable[str]) -> bool:
    return any(getattr(getattr(callback, hook), "__func__", None) is not getattr(Callback, hook) for hook in hooks)
