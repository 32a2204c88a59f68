"""Layers that change how another layer is applied."""

from typing import Any

from clarinet import initializers, ops
from clarinet.core import Tensor, Variable
from clarinet.layers import arguments, nests
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape


class Wrapper(Layer):
    """Holds one `layer`, and builds it."""

    casts_inputs = False

    def __init__(self, layer: Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(layer, Layer):
            raise TypeError(f"{type(self).__name__} wraps a layer, but got {layer!r}.")
        self.layer = layer

    def build(self, input_shape: Shape | None = None) -> None:
        if not self.layer.built:
            self.layer.build(input_shape)


class TimeDistributed(Wrapper):
    """Applies `layer` to every step of (batch, steps, ...), as one batch of batch * steps samples."""

    def __init__(self, layer: Layer, **kwargs: Any) -> None:
        super().__init__(layer, **kwargs)
        self.input_spec = InputSpec(min_ndim=3)

    def build(self, input_shape: Any = None) -> None:
        batch, steps, *sample = input_shape
        super().build((batch and steps and batch * steps, *sample))

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor | None = None) -> Any:
        batch, steps = inputs.shape[:2]

        def folded(x: Tensor) -> Tensor:
            return ops.reshape(x, (batch * steps, *x.shape[2:]))

        def unfolded(y: Tensor) -> Tensor:
            sequence = ops.reshape(y, (batch, steps, *y.shape[1:]))
            sequence.logits = y.logits and (y.logits[0], unfolded(y.logits[1]))
            return sequence

        return nests.each(unfolded, self.layer(nests.with_mask(folded(inputs), nests.each(folded, mask))))


class SpectralNormalization(Wrapper):
    """Before each training call, divides the kernel of `layer` by an estimate of its largest singular value."""

    def __init__(self, layer: Layer, power_iterations: int = 1, **kwargs: Any) -> None:
        super().__init__(layer, **kwargs)
        self.power_iterations = arguments.count("power_iterations", power_iterations)

    def build(self, input_shape: Shape | None = None) -> None:
        super().build(input_shape)
        kernel = getattr(self.layer, "kernel", getattr(self.layer, "embeddings", None))
        if not isinstance(kernel, Variable):
            raise ValueError(f"{self} needs a layer with a `kernel` or `embeddings`, but got {self.layer}.")
        self.kernel = kernel
        start = initializers.TruncatedNormal(stddev=0.02)
        self.vector_u = self.add_weight(
            (1, kernel.shape[-1]), start, kernel.dtype, trainable=False, autocast=False, name="vector_u"
        )

    def call(self, inputs: Tensor, training: bool | None = False) -> Any:
        if training:
            kernel = self.kernel.read()
            matrix, u = ops.reshape(kernel, (-1, kernel.shape[-1])), self.vector_u.value
            for _ in range(self.power_iterations):
                v = ops.normalize(u @ matrix.T)
                u = ops.normalize(v @ matrix)
            sigma = ops.sum((v @ matrix) * u)
            self.vector_u.assign(ops.where(sigma == 0, self.vector_u, u))
            self.kernel.assign(kernel / ops.where(sigma == 0, 1, sigma))
        return self.layer(inputs)
