"""Connectionist temporal classification: a loss for label sequences whose timing is unknown."""

from typing import Any

from clarinet import ops
from clarinet.core import Tensor, TensorLike, convert
from clarinet.losses.loss import MEAN, LossFunctionWrapper
from clarinet.ops.arguments import floats, widened
from clarinet.ops.nn.classes import checked_labels

_IMPOSSIBLE = -1e5  # The logarithm of no chance. It is finite, so that gradients are.


def _shifted(x: Tensor, count: int, fill: float) -> Any:
    return ops.pad(x, ((0, 0), (count, 0)), constant_values=fill)[:, :-count]


def ctc(y_true: TensorLike, y_pred: TensorLike) -> Tensor:
    """Minus the log-probability of all paths through logits (rows, steps, classes) that spell labels (rows, length).

    Class 0 is the blank, and pads the labels at their end. Labels that need more steps than there are cost about 1e5.
    """
    labels, logits = convert(y_true), widened(floats(y_pred))
    if (labels.ndim, logits.ndim) != (2, 3) or len(labels) != len(logits):
        raise ValueError(
            "ctc needs labels (rows, length) and logits (rows, steps, classes), "
            f"but got {labels.shape} and {logits.shape}."
        )
    labels = checked_labels(labels, logits.shape[-1], "ctc")
    rows, length = labels.shape
    # A path goes through these states in order: a blank, the first label, a blank, ..., the last label, a blank.
    states = ops.pad(ops.reshape(ops.stack([labels, ops.zeros_like(labels)], -1), (rows, 2 * length)), ((0, 0), (1, 0)))
    may_skip = states != _shifted(states, 2, 0)  # Only the blank between two different labels can be left out.
    emissions = ops.take_along_axis(ops.log_softmax(logits), states[:, None], -1)

    def advance(reached: Tensor, emission: Tensor) -> tuple[Tensor, None]:
        skipping = ops.where(may_skip, _shifted(reached, 2, _IMPOSSIBLE), _IMPOSSIBLE)
        return ops.logsumexp(ops.stack([reached, _shifted(reached, 1, _IMPOSSIBLE), skipping]), 0) + emission, None

    positions = ops.broadcast_to(ops.arange(2 * length + 1), states.shape)
    start = convert(positions > 0, logits.dtype) * _IMPOSSIBLE
    reached, _ = ops.scan(advance, start, ops.transpose(emissions, (1, 0, 2)))
    last = 2 * ops.sum(labels != 0, -1, keepdims=True)
    return ops.negative(
        ops.logsumexp(ops.where((positions == last) | (positions == last - 1), reached, _IMPOSSIBLE), -1)
    )


class CTC(LossFunctionWrapper):
    """`ctc` as a Loss."""

    def __init__(self, reduction: str | None = MEAN, name: str = "ctc", dtype: Any = None) -> None:
        super().__init__(ctc, reduction, name, dtype)
