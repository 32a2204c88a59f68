"""Layers that make one tensor of a list of them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.arguments import Sizes
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape, is_shape


class _Merging(Layer):
    _pair_only: ClassVar[bool] = False

    def build(self, input_shape: Sequence[Shape]) -> None:
        if not isinstance(input_shape, list | tuple) or is_shape(input_shape):
            raise ValueError(f"{self} takes a list of tensors, as in `layer([x, y])`.")
        if self._pair_only and len(input_shape) != 2:
            raise ValueError(f"{self} takes two tensors, but got {len(input_shape)}.")
        if not self._fit(input_shape):
            raise ValueError(f"{self} cannot merge shapes {' and '.join(map(str, input_shape))}.")

    def _fit(self, shapes: Sequence[Shape]) -> bool:
        """Whether the shapes broadcast, after the batch."""
        columns = [[shape[-n] for shape in shapes if n < len(shape)] for n in range(1, max(map(len, shapes)))]
        return all(len(set(sizes) - {None, 1}) <= 1 for sizes in columns)


class _Elementwise(_Merging):
    """Folds the inputs with `_combine`. The output is masked only where every input is."""

    _combine: Callable[[Tensor, Tensor], Tensor]

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        rank = max(x.ndim for x in inputs)
        terms = [ops.reshape(x, x.shape[:1] + (1,) * (rank - x.ndim) + x.shape[1:]) for x in inputs]
        return functools.reduce(self._combine, terms)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        if previous_mask is None or any(mask is None for mask in previous_mask):
            return None
        return functools.reduce(ops.logical_or, previous_mask)


class _Skipping(_Elementwise):
    """Leaves out each input at the steps where it is masked."""

    _neutral: ClassVar[float]

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        y = super().call([_filled(x, x.mask, self._neutral) for x in inputs])
        return _filled(y, self.compute_mask(inputs, [x.mask for x in inputs]), self._blank(inputs))

    def _blank(self, inputs: Sequence[Tensor]) -> Any:
        """What a step gets if every input is masked there."""
        return inputs[0]


def _filled(x: Tensor, mask: Tensor | None, fill: Any) -> Tensor:
    return x if mask is None else ops.where(ops.expand_dims(mask, -1), x, fill)


class Add(_Elementwise):
    """The sum of the inputs."""

    _combine = staticmethod(ops.add)


class Subtract(_Elementwise):
    """The first input minus the second."""

    _combine = staticmethod(ops.subtract)
    _pair_only = True


class Multiply(_Skipping):
    """The product of the inputs."""

    _combine = staticmethod(ops.multiply)
    _neutral = 1

    def _blank(self, inputs: Sequence[Tensor]) -> Any:
        return 0


class Average(Add):
    """The mean of the inputs."""

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        return ops.divide(super().call(inputs), len(inputs))


class Maximum(_Skipping):
    """The largest of the inputs at each element."""

    _combine = staticmethod(ops.maximum)
    _neutral = -math.inf


class Minimum(_Skipping):
    """The smallest of the inputs at each element."""

    _combine = staticmethod(ops.minimum)
    _neutral = math.inf


class Concatenate(_Merging):
    """Joins the inputs along `axis`."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def _fit(self, shapes: Sequence[Shape]) -> bool:
        (joined,) = arguments.axes(self.axis, shapes[0], self)
        return len(set(map(len, shapes))) == 1 and all(
            axis == joined or len(set(sizes) - {None}) <= 1 for axis, sizes in enumerate(zip(*shapes, strict=True))
        )

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        return ops.concatenate(inputs, self.axis)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:
        if previous_mask is None or all(mask is None for mask in previous_mask):
            return None
        masks = [
            ops.ones(x.shape[:-1], "bool") if mask is None else mask if mask.ndim < x.ndim else ops.any(mask, -1)
            for x, mask in zip(inputs, previous_mask, strict=True)
        ]
        axis = self.axis % inputs[0].ndim
        return functools.reduce(ops.logical_or, masks) if axis == masks[0].ndim else ops.concatenate(masks, axis)


class Dot(_Merging):
    """For each sample, sums the products of two inputs over one axis of each. With `normalize`, gives cosines."""

    _pair_only = True

    def __init__(self, axes: Sizes, normalize: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axes, self.normalize = axes, normalize

    def _summed(self, shapes: Sequence[Shape]) -> list[int]:
        axes = self.axes if isinstance(self.axes, Sequence) else [self.axes] * 2
        return [arguments.axes(axis, shape, self)[0] for axis, shape in zip(axes, shapes, strict=True)]

    def _fit(self, shapes: Sequence[Shape]) -> bool:
        axes = self._summed(shapes)
        return 0 not in axes and len({shapes[0][axes[0]], shapes[1][axes[1]]} - {None}) <= 1

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        axes = self._summed([x.shape for x in inputs])
        x, y = (ops.moveaxis(z, axis, -1) for z, axis in zip(inputs, axes, strict=True))
        if self.normalize:
            x, y = ops.normalize(x), ops.normalize(y)
        rows, columns = (ops.reshape(z, (z.shape[0], math.prod(z.shape[1:-1]), z.shape[-1])) for z in (x, y))
        shape = x.shape[1:-1] + y.shape[1:-1] or (1,)
        return ops.reshape(ops.matmul(rows, ops.swapaxes(columns, 1, 2)), (x.shape[0], *shape))

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None


def add(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Add` layer."""
    return Add(**kwargs)(inputs)


def subtract(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Subtract` layer."""
    return Subtract(**kwargs)(inputs)


def multiply(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Multiply` layer."""
    return Multiply(**kwargs)(inputs)


def average(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Average` layer."""
    return Average(**kwargs)(inputs)


def maximum(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Maximum` layer."""
    return Maximum(**kwargs)(inputs)


def minimum(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Minimum` layer."""
    return Minimum(**kwargs)(inputs)


def concatenate(inputs: Sequence[Any], axis: int = -1, **kwargs: Any) -> Any:
    """Calls a new `Concatenate` layer."""
    return Concatenate(axis, **kwargs)(inputs)


def dot(inputs: Sequence[Any], axes: Sizes = -1, **kwargs: Any) -> Any:
    """Calls a new `Dot` layer."""
    return Dot(axes, **kwargs)(inputs)
