"""Attention over one head, with no projections."""

from collections.abc import Sequence
from typing import Any

from clarinet import ops, random
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.activation import masked_softmax
from clarinet.layers.nests import Shape, is_shape
from clarinet.layers.regularization import Seeded
from clarinet.serialization import one_of


def lags(queries: int, keys: int) -> Tensor:
    """How many steps each key is behind each query: (queries, keys)."""
    return ops.subtract(ops.expand_dims(ops.arange(queries), 1), ops.arange(keys))


class Attention(Seeded):
    """`softmax(scores(query, key)) @ value`, called on `[query, value]` or `[query, value, key]`.

    The scores are dot products, or with `score_mode="concat"` the sums of `tanh(query + key)`.
    """

    def __init__(
        self,
        use_scale: bool = False,
        score_mode: str = "dot",
        dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(seed, **kwargs)
        self.use_scale = use_scale
        self.score_mode = one_of("score mode", score_mode, ("dot", "concat"))
        self.dropout = arguments.within("dropout", dropout, 0, 1)

    def build(self, input_shape: Sequence[Shape]) -> None:
        if not isinstance(input_shape, list | tuple) or is_shape(input_shape) or len(input_shape) not in (2, 3):
            raise ValueError(f"{self} takes `[query, value]` or `[query, value, key]`, but got shape {input_shape}.")
        self._make_scales(input_shape[0][-1])

    def _make_scales(self, features: int) -> None:
        self.scale = self.add_weight((), "ones", name="scale") if self.use_scale else None
        if self.score_mode == "concat":
            self.concat_score_weight = self.add_weight((), "ones", name="concat_score_weight")

    def _scaled(self, x: Tensor) -> Tensor:
        return x if self.scale is None else ops.multiply(x, self.scale)

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        if self.score_mode == "dot":
            return self._scaled(query @ ops.swapaxes(key, -1, -2))
        return ops.multiply(self.concat_score_weight, ops.sum(ops.tanh(self._scaled(_pair_sums(query, key))), -1))

    def call(
        self,
        inputs: Sequence[Tensor],
        mask: Sequence[Tensor | None] | None = None,
        training: bool | None = False,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Any:
        query, value, key = inputs[0], inputs[1], inputs[-1]
        query_mask, value_mask = (mask or (None, None))[:2]
        scores = self._scores(query, key)
        kept = None if value_mask is None else ops.expand_dims(ops.cast(value_mask, "bool"), -2)
        if use_causal_mask:
            earlier = lags(*scores.shape[-2:]) >= 0
            kept = earlier if kept is None else kept & earlier
        weights = ops.softmax(scores) if kept is None else masked_softmax(scores, kept)
        if training and self.dropout:
            weights = random.dropout(weights, self.dropout, seed=self.seed_generator)
        outputs = weights @ value
        if query_mask is not None:
            outputs = ops.where(ops.expand_dims(query_mask, -1), outputs, 0)
        return (outputs, weights) if return_attention_scores else outputs

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return previous_mask and previous_mask[0]


class AdditiveAttention(Attention):
    """Attention whose scores are `sum(scale * tanh(query + key))`, with a learned scale for each feature."""

    def __init__(self, use_scale: bool = True, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(use_scale, "dot", dropout, **kwargs)

    def _make_scales(self, features: int) -> None:
        self.scale = self.add_weight((features,), name="scale") if self.use_scale else None

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        return ops.sum(self._scaled(ops.tanh(_pair_sums(query, key))), -1)


def _pair_sums(query: Tensor, key: Tensor) -> Tensor:
    """(..., queries, keys, features)."""
    return ops.add(ops.expand_dims(query, -2), ops.expand_dims(key, -3))
