"""Activation functions."""

import math

from clarinet import graph
from clarinet.core import Tensor, TensorLike, alias, convert, operation
from clarinet.graph import Node
from clarinet.ops import numpy
from clarinet.ops.arguments import Axes, axes_of, floats, numbers, widened
from clarinet.ops.differentiation import stop_gradient, with_slope
from clarinet.ops.special import erf


def _rectified(x: TensorLike, ceiling: int | None) -> Tensor:
    """`x` limited to [0, ceiling]. The gradient reads the result, so that the input need not be kept for it."""
    node = numbers(x)[0].node
    value = graph.where(graph.apply("less", node, 0), 0, node)
    if ceiling:
        value = graph.where(graph.apply("less", ceiling, value), ceiling, value)

    def backward(upstream: Node, result: Node) -> list[Node]:
        passed = graph.where(graph.apply("less", 0, result), upstream, 0)
        return [graph.where(graph.apply("less", result, ceiling), passed, 0) if ceiling else passed]

    return Tensor(graph.with_gradient(value, [node], backward))


@operation
def relu(x: TensorLike) -> Tensor:
    """max(x, 0)."""
    return _rectified(x, None)


@operation
def relu6(x: TensorLike) -> Tensor:
    """min(max(x, 0), 6)."""
    return _rectified(x, 6)


@operation
def leaky_relu(x: TensorLike, negative_slope: float = 0.2) -> Tensor:
    """x, times `negative_slope` where it is negative."""
    x = floats(x)
    return numpy.where(x < 0, x * negative_slope, x)


@operation
def elu(x: TensorLike, alpha: float = 1.0) -> Tensor:
    """x where it is positive, and alpha * (exp(x) - 1) elsewhere."""
    x = floats(x)
    positive = x > 0
    return numpy.where(positive, x, alpha * numpy.expm1(numpy.where(positive, 0, x)))


@operation
def celu(x: TensorLike, alpha: float = 1.0) -> Tensor:
    """x where it is positive, and alpha * (exp(x / alpha) - 1) elsewhere."""
    x = floats(x)
    positive = x > 0
    return numpy.where(positive, x, alpha * numpy.expm1(numpy.where(positive, 0, x) / alpha))


@operation
def selu(x: TensorLike) -> Tensor:
    """The scaled `elu` that keeps a mean of 0 and a variance of 1."""
    return 1.0507009873554805 * elu(x, 1.6732632423543772)


@operation
def gelu(x: TensorLike, approximate: bool = True) -> Tensor:
    """x times the normal distribution function of x, or its approximation by tanh."""
    x = floats(x)
    wide = widened(x)
    if approximate:
        signed = numpy.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide * wide * wide))
    else:
        signed = erf(wide * math.sqrt(0.5))
    return convert(0.5 * wide * (1 + signed), x.dtype)


@operation
def sigmoid(x: TensorLike) -> Tensor:
    """1 / (1 + exp(-x)). The result remembers `x`, for the cross-entropy."""
    x = floats(x)
    result = with_slope(convert(1 / (1 + numpy.exp(-widened(x))), x.dtype), x, lambda y: y * (1 - y))
    result.logits = ("sigmoid", x)
    return result


@operation
def softplus(x: TensorLike) -> Tensor:
    """log(1 + exp(x)), without overflow."""
    x = floats(x)
    return with_slope(relu(x) + numpy.log1p(numpy.exp(-abs(x))), x, lambda _: sigmoid(x))


@operation
def log_sigmoid(x: TensorLike) -> Tensor:
    """log(sigmoid(x)), without underflow."""
    return -softplus(-floats(x))


@operation
def silu(x: TensorLike) -> Tensor:
    """x * sigmoid(x)."""
    return numpy.multiply(x, sigmoid(x))


@operation
def softsign(x: TensorLike) -> Tensor:
    """x / (1 + |x|)."""
    return numpy.divide(x, 1 + abs(floats(x)))


@operation
def hard_sigmoid(x: TensorLike) -> Tensor:
    """x / 6 + 1/2, limited to [0, 1]."""
    return relu6(floats(x) + 3) / 6


@operation
def hard_silu(x: TensorLike) -> Tensor:
    """x * hard_sigmoid(x)."""
    return numpy.multiply(x, hard_sigmoid(x))


swish = alias("swish", silu)
hard_swish = alias("hard_swish", hard_silu)


@operation
def hard_tanh(x: TensorLike) -> Tensor:
    """x limited to [-1, 1]."""
    return numpy.clip(x, -1, 1)


@operation
def tanh_shrink(x: TensorLike) -> Tensor:
    """x - tanh(x)."""
    return numpy.subtract(x, numpy.tanh(x))


@operation
def hard_shrink(x: TensorLike, threshold: float = 0.5) -> Tensor:
    """Zero where |x| <= threshold, and x elsewhere."""
    return numpy.where(numpy.absolute(x) <= threshold, 0, x)


@operation
def soft_shrink(x: TensorLike, threshold: float = 0.5) -> Tensor:
    """x moved towards zero by up to `threshold`."""
    return numpy.subtract(x, numpy.clip(x, -threshold, threshold))


@operation
def threshold(x: TensorLike, threshold: float, default_value: float) -> Tensor:
    """x where it is above `threshold`, and `default_value` elsewhere."""
    return numpy.where(numpy.less_equal(x, threshold), default_value, x)


@operation
def squareplus(x: TensorLike, b: float = 4) -> Tensor:
    """(x + sqrt(x² + b)) / 2."""
    x = floats(x)
    wide = widened(x)  # The square of 256 is beyond float16.
    return convert((wide + numpy.sqrt(numpy.square(wide) + b)) / 2, x.dtype)


@operation
def sparse_plus(x: TensorLike) -> Tensor:
    """0 below -1, x above 1, and (x + 1)² / 4 between."""
    x = floats(x)
    return numpy.where(x >= 1, x, numpy.square(relu(x + 1)) / 4)


@operation
def sparse_sigmoid(x: TensorLike) -> Tensor:
    """(x + 1) / 2, limited to [0, 1]."""
    return numpy.clip(floats(x) + 1, 0, 2) / 2


@operation
def glu(x: TensorLike, axis: int = -1) -> Tensor:
    """The first half of `axis`, times the sigmoid of its second half."""
    values, gates = numpy.split(x, 2, axis)
    return values * sigmoid(gates)


@operation
def sparsemax(x: TensorLike, axis: int = -1) -> Tensor:
    """The nearest point at which the elements along `axis` are non-negative and sum to 1."""
    x = floats(x)
    lines = numpy.moveaxis(below_peak(x, axis), axis, -1)
    levels = (numpy.cumsum(numpy.flip(numpy.sort(lines), -1), -1) - 1) / numpy.arange(1, lines.shape[-1] + 1)
    return convert(numpy.moveaxis(relu(lines - numpy.max(levels, -1, keepdims=True)), -1, axis), x.dtype)


def below_peak(x: Tensor, axis: Axes) -> Tensor:
    """`x` minus its maximum, in at least 32 bits: the same softmax, and no exponential of it overflows."""
    x = widened(x)
    return x - stop_gradient(Tensor(graph.reduce(x.node, "maximum", axes_of(axis, x.ndim))))


@operation
def softmax(x: TensorLike, axis: Axes = -1) -> Tensor:
    """exp(x) / sum(exp(x)). Along the last axis, the result remembers `x`, for the cross-entropy."""
    x = floats(x)
    wide = widened(x)
    weights = numpy.exp(below_peak(wide, axis))

    def backward(upstream: Node, result: Node) -> list[Node]:
        weighted = Tensor(upstream * result)
        return [(weighted - Tensor(result) * numpy.sum(weighted, axis, keepdims=True)).node]

    value = weights / numpy.sum(weights, axis, keepdims=True)
    result = convert(Tensor(graph.with_gradient(value.node, [wide.node], backward)), x.dtype)
    if axes_of(axis, x.ndim) == (x.ndim - 1,):
        result.logits = ("softmax", x)
    return result


@operation
def log_softmax(x: TensorLike, axis: Axes = -1) -> Tensor:
    """log(softmax(x)), without underflow."""
    x = floats(x)
    shifted = below_peak(x, axis)
    return convert(shifted - numpy.log(numpy.sum(numpy.exp(shifted), axis, keepdims=True)), x.dtype)
