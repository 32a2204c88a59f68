"""A model's compiled steps, kept for as long as they are true to it."""

import functools
import operator
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import optree

from clarinet import ops
from clarinet.backend import Watch
from clarinet.core import Function, Tensor, Variable, convert, evaluation
from clarinet.data import Resident, Source
from clarinet.graph import Shape
from clarinet.mixed_precision import DTypePolicy
from clarinet.models.logs import Logs, flattened
from clarinet.optimizers import Optimizer

# The loops' own state, which no step reads, and a flag whose every value has its own traces.
_IGNORED = ("stop_training", "stop_evaluating", "stop_predicting", "shuffle_seed", "shuffle_count", "_trainable")
_SETTINGS = (int, float, str, tuple, type(None), DTypePolicy, Variable, Optimizer)  # And layers and other callables.


class _Snapshot:
    """What a trace takes for granted: the settings and the parts of each layer, and the optimizers' settings."""

    def __init__(self, model: Any) -> None:
        places = [
            (vars(layer), name)
            for layer in model._flatten_layers()
            for name, value in vars(layer).items()
            if (isinstance(value, _SETTINGS) or callable(value)) and name not in _IGNORED
        ]
        self.tables, self.names = zip(*places, strict=True)
        self.values = list(map(dict.get, self.tables, self.names))
        self.revisions = [(x, x.revision) for x in self.values if isinstance(x, Optimizer)]

    def holds(self) -> bool:
        present = map(dict.get, self.tables, self.names)
        return all(map(operator.is_, present, self.values)) and all(x.revision == old for x, old in self.revisions)


class Steps:
    """Runs `train_step`, `test_step` and `predict_step`, each as one compiled function unless `run_eagerly` is set."""

    def __init__(self, model: Any) -> None:
        self.model = model
        # The position in its pass of the batch that each loop takes next. A step that fails leaves it as it was.
        self.cursors = {mode: Variable(np.int32(0), trainable=False) for mode in ("train", "test", "predict")}
        self._stacks = functools.lru_cache(maxsize=16)(_new_stacks)
        self._lock, self._block_lock = threading.RLock(), threading.Lock()
        self._snapshot: _Snapshot | None = None
        self._functions: dict[bytes, Function] = {}  # One for each choice of what trains.
        self._function: Function

    def __reduce__(self) -> tuple[Any, ...]:
        return Steps, (self.model,)

    def refresh(self) -> None:
        """Picks the traces for the model as it is now. Those that it has outgrown are dropped."""
        with self._lock:
            if self._snapshot and not self._snapshot.holds():
                self._snapshot, self._functions = None, {}
            flags = self.model.trainable_flags()
            self._function = self._functions.get(flags) or self._functions.setdefault(flags, Function(self._traced))

    def run(self, body: Callable[..., Any], *args: Any, watch: Watch | None = None, times: int = 1) -> Any:
        """Queues `times` calls of `body(self, *args)`, and returns the last result."""
        if self.model.run_eagerly:
            return [body(self, *args) for _ in range(times)][-1]
        return self._function.replay((body, *args), watch=watch, times=times)

    def _traced(self, body: Callable[..., Any], *args: Any) -> Any:
        with self._lock:
            result = body(self, *args)
            # Tracing may have built layers, which adds weights.
            self._snapshot = _Snapshot(self.model)
            self._functions.setdefault(self.model.trainable_flags(), self._function)
        return result

    def in_loop(self, mode: str, source: Source, with_logs: bool) -> Logs | None:
        """One step of a loop. Its logs are left out, unless asked for, when the metrics can give them later."""
        cursor = self.cursors[mode]
        logs = flattened(getattr(self.model, f"{mode}_step")(source.batch(cursor)))
        cursor.assign_add(1)
        return logs if with_logs or logs.keys() != flattened(self.model.get_metrics_result()).keys() else None

    def on_batch(self, mode: str, data: Any) -> Logs:
        self.model.reset_metrics()
        return flattened(getattr(self.model, f"{mode}_step")(data))

    def predict(self, data: Any) -> Any:
        return optree.tree_map(convert, self.model.predict_step(data))

    def run_block(self, block: Resident, times: int, like: Any, watch: Watch) -> Any:
        """Queues the predictions for a block's first batches. Each output, shaped `like` one batch's, is stacked."""
        span = optree.tree_leaves(block.data)[0].shape[0] // block.batch_size
        outputs, structure = optree.tree_flatten(like)
        with self._block_lock:  # Threads share the cursor and the stacks.
            stacks = self._stacks(*[((span, *y.shape), y.dtype) for y in outputs])
            self.cursors["predict"].assign(0)
            self.run(Steps._predict_into, block, stacks, watch=watch, times=times)
            return structure.unflatten(Tensor(evaluation.leaf(x.storage.copy(), x.shape, x.dtype)) for x in stacks)

    def _predict_into(self, block: Resident, stacks: list[Variable]) -> None:
        cursor = self.cursors["predict"]
        for y, stack in zip(optree.tree_leaves(self.predict(block.batch(cursor))), stacks, strict=True):
            slots = ops.reshape(ops.arange(len(stack)), (-1,) + (1,) * y.ndim)
            stack.assign(ops.where(slots == cursor, y, stack))
        cursor.assign_add(1)


def _new_stacks(*types: tuple[Shape, str]) -> list[Variable]:
    return [Variable(np.zeros(shape), dtype=dtype, trainable=False, name="outputs") for shape, dtype in types]
