"""Class labels: their encodings, and the cross-entropies between them and predictions."""

from typing import Any

from clarinet import config, graph
from clarinet.core import Tensor, TensorLike, convert, operation
from clarinet.graph import Node, dtypes
from clarinet.graph.views import replaced
from clarinet.ops import numpy
from clarinet.ops.arguments import axis_of, dense_only, dtype_or_floatx, floats, positions, shape_of, widened, within
from clarinet.ops.nn.activations import below_peak, log_softmax, relu, sigmoid


@operation
def one_hot(x: TensorLike, num_classes: int, axis: int = -1, dtype: Any = None, sparse: bool = False) -> Tensor:
    """A new axis with a one at each label's position. A label outside [0, num_classes) gives only zeros."""
    dense_only(sparse)
    labels = numpy.expand_dims(widened(convert(x)), axis).node
    axis = axis_of(axis, labels.ndim)
    shape = shape_of(replaced(labels.shape, axis, num_classes))
    hot = graph.apply("equal", graph.broadcast(labels, shape), positions(shape, axis, labels.dtype))
    return Tensor(graph.cast(hot, dtype_or_floatx(dtype)))


@operation
def multi_hot(
    inputs: TensorLike, num_classes: int | None = None, axis: int = -1, dtype: Any = None, sparse: bool = False
) -> Tensor:
    """For each row of labels, a one at the position of every class that is among them."""
    if num_classes is None:
        raise ValueError("`multi_hot` needs `num_classes`.")
    hot = one_hot(inputs, num_classes, axis, "bool", sparse)
    return convert(numpy.any(hot, 1 if hot.ndim > 2 else 0), dtype_or_floatx(dtype))


def _logits(output: Tensor, from_logits: bool, activation: str) -> Tensor | None:
    """The logits behind `output`, in at least 32 bits, if they are known."""
    if from_logits:
        return widened(output)
    if output.logits and output.logits[0] == activation:
        return convert(output.logits[1], widened(output).dtype)
    return None


def _clipped(probabilities: Tensor) -> Tensor:
    return numpy.clip(probabilities, config.epsilon(), 1 - config.epsilon())


def _log_shares(output: Tensor, axis: int) -> Tensor:
    wide = widened(output)
    return numpy.log(_clipped(wide / numpy.sum(wide, axis, keepdims=True)))


def _class_logits(output: Tensor, from_logits: bool, axis: int) -> Tensor | None:
    if output.shape[axis] == 1:
        raise ValueError(
            f"Categorical cross-entropy needs at least two classes, but the output has shape {output.shape}. "
            "For a single output, use binary cross-entropy."
        )
    return _logits(output, from_logits, "softmax") if from_logits or axis == output.ndim - 1 else None


def _targets_like(target: TensorLike, output: Tensor) -> Tensor:
    targets = convert(target, widened(output).dtype)
    if targets.shape != output.shape:
        raise ValueError(f"The target and the output must have one shape, but got {targets.shape} and {output.shape}.")
    return targets


@operation
def binary_crossentropy(target: TensorLike, output: TensorLike, from_logits: bool = False) -> Tensor:
    """-target * log(output) - (1 - target) * log(1 - output), for each element."""
    output = floats(output)
    targets, logits = _targets_like(target, output), _logits(output, from_logits, "sigmoid")
    if logits is None:
        chance = _clipped(widened(output))
        return convert(-(targets * numpy.log(chance) + (1 - targets) * numpy.log(1 - chance)), output.dtype)

    def backward(upstream: Node, result: Node) -> list[Node]:
        return [upstream * (sigmoid(logits) - targets).node, -(upstream * logits.node)]

    loss = relu(logits) - logits * targets + numpy.log1p(numpy.exp(-abs(logits)))
    return convert(Tensor(graph.with_gradient(loss.node, [logits.node, targets.node], backward)), output.dtype)


@operation
def categorical_crossentropy(
    target: TensorLike, output: TensorLike, from_logits: bool = False, axis: int = -1
) -> Tensor:
    """-sum(target * log(output)) over the classes in `axis`."""
    output = floats(output)
    axis = axis_of(axis, output.ndim)
    targets, logits = _targets_like(target, output), _class_logits(output, from_logits, axis)
    logarithms = _log_shares(output, axis) if logits is None else log_softmax(logits, axis)
    return convert(-numpy.sum(targets * logarithms, axis), output.dtype)


def checked_labels(target: TensorLike, classes: int, owner: str = "the cross-entropy's output") -> Tensor:
    """Labels as int32. One that is not a whole number in [0, classes) is an error."""
    node = widened(convert(target)).node
    valid = within(node, 0, classes)
    if node.dtype in dtypes.FLOATS:
        valid = graph.apply("bitwise_and", valid, graph.apply("equal", node, graph.apply("trunc", node)))
    message = f"Label {{value}} is not one of the {classes} classes, 0 to {classes - 1}, of {owner}."
    return Tensor(graph.cast(graph.require(node, valid, graph.Fault(IndexError, message)), "int32"))


@operation
def sparse_categorical_crossentropy(
    target: TensorLike, output: TensorLike, from_logits: bool = False, axis: int = -1
) -> Tensor:
    """-log(output) at each label, where the classes lie along `axis`."""
    output = floats(output)
    axis = axis_of(axis, output.ndim)
    logits, classes = _class_logits(output, from_logits, axis), output.shape[axis]
    labels, shape = checked_labels(target, classes), replaced(output.shape, axis)
    if labels.shape not in (shape, (*shape, 1), replaced(output.shape, axis, 1)):
        raise ValueError(f"An output of shape {output.shape} needs labels of shape {shape}, but got {labels.shape}.")
    chosen = one_hot(numpy.reshape(labels, shape), classes, axis, "bool")
    if logits is None:
        return convert(-numpy.sum(numpy.where(chosen, _log_shares(output, axis), 0), axis), output.dtype)
    shifted = below_peak(logits, axis)
    loss = numpy.log(numpy.sum(numpy.exp(shifted), axis)) - numpy.sum(numpy.where(chosen, shifted, 0), axis)
    return convert(loss, output.dtype)
