"""Layers that turn numbers into categories, and categories into vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clarinet import ops
from clarinet.core import Tensor, Variable
from clarinet.layers import arguments
from clarinet.layers.embedding import checked_tokens
from clarinet.layers.layer import Layer
from clarinet.layers.preprocessing.batches import batches
from clarinet.serialization import one_of

_VECTOR_MODES = ("one_hot", "multi_hot", "count")


def encoded(tokens: Tensor, count: int, mode: str, dtype: str, weights: Tensor | None = None) -> Tensor:
    """Tokens from 0 to `count - 1` in one of the output modes. "multi_hot" and "count" give a vector for each row."""
    if mode == "int":
        return tokens
    if mode == "one_hot":
        return ops.one_hot(tokens[..., 0] if tokens.ndim > 1 and tokens.shape[-1] == 1 else tokens, count, dtype=dtype)
    hot = ops.one_hot(ops.reshape(tokens, tokens.shape or (1,)), count, dtype=dtype)
    if weights is not None:
        hot = hot * ops.expand_dims(ops.cast(weights, dtype), -1)
    return (ops.sum if mode == "count" else ops.max)(hot, axis=1 if tokens.ndim > 1 else 0)


class CategoryEncoding(Layer):
    """Turns tokens into vectors of `num_tokens`: "one_hot" for each token, "multi_hot" or "count" for each row."""

    casts_inputs = False

    def __init__(
        self, num_tokens: int | None = None, output_mode: str = "multi_hot", sparse: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        arguments.refuse(self, sparse=sparse)
        self.num_tokens = arguments.count("num_tokens", num_tokens)
        self.output_mode = one_of("output mode", "multi_hot" if output_mode == "binary" else output_mode, _VECTOR_MODES)

    def call(self, inputs: Tensor, count_weights: Tensor | None = None) -> Tensor:
        if count_weights is not None and self.output_mode != "count":
            raise ValueError(f'{self} takes `count_weights` only with `output_mode="count"`.')
        tokens = checked_tokens(inputs, 0, self.num_tokens, self)
        return encoded(tokens, self.num_tokens, self.output_mode, self.compute_dtype, count_weights)


class Discretization(Layer):
    """Gives each number its bin: the count of boundaries that it has reached.

    The boundaries are given, or `adapt` places them so that `num_bins` bins are equally full. It takes exact
    quantiles, which meet any tolerance `epsilon`.
    """

    casts_inputs = False
    untracked = ("_edges",)
    _unsaved = ("trainable",)  # Keras would refuse it.

    def __init__(
        self,
        bin_boundaries: Sequence[float] | None = None,
        num_bins: int | None = None,
        epsilon: float = 0.01,
        output_mode: str = "int",
        sparse: bool = False,
        dtype: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, **kwargs)
        arguments.refuse(self, sparse=sparse)
        self.num_bins = (
            None if bin_boundaries is not None and num_bins is None else arguments.count("num_bins", num_bins)
        )
        self.output_mode = one_of("output mode", output_mode, ("int", *_VECTOR_MODES))
        self.bin_boundaries = None if bin_boundaries is None else np.asarray(bin_boundaries, "float64").tolist()
        edges = np.zeros((num_bins or 1) - 1) if self.bin_boundaries is None else np.array(self.bin_boundaries)
        if (np.diff(edges) < 0).any() or num_bins not in (None, len(edges) + 1):
            raise ValueError(f"`bin_boundaries` must ascend and make `num_bins` bins, but got {self.bin_boundaries}.")
        # A Variable, so that a step which was compiled before `adapt` sees the new boundaries.
        self._edges = Variable(edges, dtype=self._float_dtype(), trainable=False)

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Takes the boundaries from an array, or from the first `steps` of an iterable of batches."""
        if self.num_bins is None:
            raise ValueError(f"{self} was given its `bin_boundaries`, so it cannot adapt.")
        values = np.concatenate([batch.ravel() for batch in batches(data, self, steps)])
        shares = np.arange(1, self.num_bins) / self.num_bins
        self.bin_boundaries = np.quantile(values, shares, method="interpolated_inverted_cdf").tolist()
        self._edges.assign(self.bin_boundaries)

    def call(self, inputs: Tensor) -> Tensor:
        if self.bin_boundaries is None:
            raise ValueError(f"{self} has no boundaries yet; call `adapt(data)` first.")
        bins = ops.sum(ops.cast(ops.expand_dims(inputs, -1) >= self._edges, "int32"), axis=-1)
        return encoded(bins, len(self._edges) + 1, self.output_mode, self.compute_dtype)
