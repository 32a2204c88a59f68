"""Attention over several heads, between learned projections."""

import functools
import math
import string
from collections.abc import Sequence
from typing import Any, ClassVar

from clarinet import initializers, ops, regularizers
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.activation import masked_softmax
from clarinet.layers.arguments import Sizes
from clarinet.layers.attention import lags
from clarinet.layers.dense import EinsumDense
from clarinet.layers.input_spec import InputSpec
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape, with_mask
from clarinet.layers.regularization import Dropout


class _Heads(Layer):
    """Projects query, key and value to (batch, *steps, heads, depth), attends, and projects the heads back."""

    _prefix: ClassVar[str]  # Weight files name each projection after its attribute.
    _query_heads: tuple[int, int]  # (heads, depth), as are the next two.
    _key_heads: tuple[int, int]
    _value_heads: tuple[int, int]
    output_shape: Sequence[int] | None = None
    attention_axes: Sizes | None = None

    def _set_options(
        self,
        dropout: float,
        use_bias: bool,
        window: int | None,
        use_gate: bool,
        seed: int | None,
        regularizer: Any,
        flash: bool | None,
    ) -> None:
        arguments.refuse(self, flash_attention=flash)
        self._projection_regularizer = regularizers.get(regularizer)
        self.dropout = arguments.within("dropout", dropout, 0, 1)
        self.sliding_window = None if window is None else arguments.count("sliding_window", window)
        self.use_bias, self.use_gate, self.seed = use_bias, use_gate, seed

    def build(self, query_shape: Shape, value_shape: Shape, key_shape: Shape | None = None) -> None:
        key_shape = key_shape or value_shape
        if not 3 <= len(query_shape) == len(value_shape) or tuple(key_shape[1:-1]) != tuple(value_shape[1:-1]):
            raise ValueError(
                f"{self} takes tensors of shape (batch, steps, features), with as many keys as values, "
                f"but got query {query_shape}, value {value_shape} and key {key_shape}."
            )
        steps = range(1, len(query_shape) - 1)
        self._axes = arguments.axes(steps if self.attention_axes is None else self.attention_axes, query_shape, self)
        if not set(self._axes) <= set(steps):
            raise ValueError(f"{self} cannot attend over the batch or the features, but has axes {self._axes}.")
        mixed = (self._query_heads[0], self._value_heads[1])
        self._add_projection("query", query_shape, self._query_heads)
        self._add_projection("key", key_shape, self._key_heads)
        if self.use_gate:
            self._gate_dense = self._projection("gate", query_shape, mixed, activation="sigmoid")
        self._add_projection("value", value_shape, self._value_heads)
        self._dropout_layer = Dropout(self.dropout, seed=self.seed, dtype=self.dtype_policy)
        self._dropout_layer.build(None)
        self._add_projection("output", (*query_shape[:-1], *mixed), self.output_shape or query_shape[-1:])

    def _add_projection(self, role: str, shape: Shape, sizes: Sequence[int]) -> None:
        name, summed = ("attention_output", 2) if role == "output" else (role, 1)
        setattr(self, f"{self._prefix}{role}_dense", self._projection(name, shape, sizes, summed))

    def _projection(self, name: str, shape: Shape, sizes: Sequence[int], summed: int = 1, **options: Any) -> Layer:
        """A built layer that replaces the last `summed` axes of `shape` with `sizes`."""
        letters = string.ascii_lowercase[: len(shape) + len(sizes)]
        kept, old, new = (
            letters[: len(shape) - summed],
            letters[len(shape) - summed : len(shape)],
            letters[len(shape) :],
        )
        for role in ("kernel", "bias"):
            for part in ("initializer", "regularizer", "constraint"):
                options[f"{role}_{part}"] = _fresh(getattr(self, f"{role}_{part}"))
        dense = EinsumDense(
            f"{kept}{old},{old}{new}->{kept}{new}",
            (*[None] * (len(kept) - 1), *sizes),
            bias_axes=new if self.use_bias else None,
            name=name,
            dtype=self.dtype_policy,
            trainable=self.trainable,
            activity_regularizer=self._projection_regularizer,
            **options,
        )
        dense.build(shape)
        return dense

    def _project(self, role: str, x: Tensor) -> Any:
        return getattr(self, f"{self._prefix}{role}_dense")(with_mask(x, None))

    def call(
        self,
        query: Tensor,
        value: Tensor,
        key: Tensor | None = None,
        query_mask: Tensor | None = None,
        value_mask: Tensor | None = None,
        key_mask: Tensor | None = None,
        attention_mask: Tensor | None = None,
        return_attention_scores: bool = False,
        training: bool | None = None,
        use_causal_mask: bool = False,
    ) -> Any:
        """`attention_mask` is (batch, queries, keys), true where a query may look. Scores have the heads second."""
        sequence_masks = ((query_mask, -1), (value_mask, -2), (key_mask, -2))
        allowed = [ops.expand_dims(mask, axis) for mask, axis in sequence_masks if mask is not None]
        if attention_mask is not None:
            allowed.append(attention_mask)
        if self.sliding_window:
            allowed.append(ops.abs(lags(query.shape[1], value.shape[1])) < self.sliding_window)
        projected = [self._project("query", query), self._project("key", value if key is None else key)]
        projected.append(self._project("value", value))
        explicit = return_attention_scores or bool(training and self.dropout)
        heads, scores = self._attend(projected, allowed, use_causal_mask, explicit)
        if self.use_gate:
            heads = heads * self._gate_dense(with_mask(query, None))
        outputs = with_mask(self._project("output", heads), query.mask)
        return (outputs, scores) if return_attention_scores else outputs

    def _attend(self, projected: list[Tensor], allowed: list[Tensor], causal: bool, explicit: bool) -> tuple[Any, Any]:
        """The mixed heads, and the scores if they are `explicit`. The axes that are not attended join the batch."""
        rank = projected[0].ndim
        others = [axis for axis in range(rank - 2) if axis not in self._axes]
        order = [*others, *self._axes, rank - 2, rank - 1]
        batch = [projected[0].shape[axis] for axis in others]
        queries, keys = ([x.shape[axis] for axis in self._axes] for x in projected[:2])
        count, depth = self._query_heads

        def folded(x: Tensor) -> Tensor:  # (batch, steps, heads, depth)
            x = ops.transpose(x, order)
            shape = (math.prod(x.shape[: len(others)]), math.prod(x.shape[len(others) : -2]), *x.shape[-2:])
            return ops.reshape(x, shape) if x.shape[-2] == count else ops.repeat(x, count // x.shape[-2], axis=2)

        def folded_mask(mask: Tensor) -> Tensor:  # (batch, heads, queries, keys)
            shape, split = mask.shape, max(mask.ndim - 2 * len(self._axes), 0)
            spread = (*shape[:split], *[1] * (len(batch) + 1 + len(queries + keys) - mask.ndim), *shape[split:])
            mask = ops.reshape(ops.cast(mask, "bool"), spread)
            if rank == 4:
                return mask
            whole = ops.broadcast_to(mask, (*batch, count, *queries, *keys))
            return ops.reshape(whole, (math.prod(batch), count, math.prod(queries), math.prod(keys)))

        query, key, value = map(folded, projected)
        if causal and explicit:
            allowed = [*allowed, lags(queries[0], keys[0]) >= 0]
        if causal and len(self._axes) > 1:
            raise ValueError(f"{self} attends over {len(self._axes)} axes, but a causal mask orders only one.")
        mask = functools.reduce(ops.logical_and, map(folded_mask, allowed)) if allowed else None
        if explicit:
            logits = ops.einsum("bqhd,bkhd->bhqk", query * depth**-0.5, key)
            weights = ops.softmax(logits) if mask is None else masked_softmax(logits, mask)
            heads = ops.einsum("bhqk,bkhd->bqhd", self._dropout_layer(weights), value)
            scores = ops.reshape(weights, (*batch, count, *queries, *keys))
        else:
            heads, scores = ops.dot_product_attention(query, key, value, mask=mask, is_causal=causal), None
        heads = ops.reshape(heads, (*batch, *queries, *heads.shape[-2:]))
        return ops.transpose(heads, [order.index(axis) for axis in range(rank)]), scores

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        """`call` gives the outputs the query's mask."""

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if self._projection_regularizer:
            config["activity_regularizer"] = regularizers.serialize(self._projection_regularizer)
        return config


def _fresh(value: Any) -> Any:
    """An initializer without a seed repeats its first draw, so each projection gets a new one."""
    return value.clone() if isinstance(value, initializers.Initializer) else value


class MultiHeadAttention(_Heads):
    """The Transformer's attention, called as `layer(query, value, key=None)` on (batch, steps, features).

    The output has the query's features, or `output_shape`. `attention_axes` defaults to every axis between the batch
    and the features. With `sliding_window`, a query sees only keys that are fewer steps away than that. With
    `use_gate`, the heads are multiplied by a sigmoid of the query.
    """

    _prefix = ""

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: Sizes | None = None,
        attention_axes: Sizes | None = None,
        sliding_window: int | None = None,
        flash_attention: bool | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        use_gate: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_heads, self.key_dim = arguments.count("num_heads", num_heads), arguments.count("key_dim", key_dim)
        self.value_dim = arguments.count("value_dim", key_dim if value_dim is None else value_dim)
        self._query_heads = self._key_heads = (self.num_heads, self.key_dim)
        self._value_heads = (self.num_heads, self.value_dim)
        self.output_shape = (output_shape,) if isinstance(output_shape, int) else output_shape
        self.attention_axes = (attention_axes,) if isinstance(attention_axes, int) else attention_axes
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
        self._set_options(dropout, use_bias, sliding_window, use_gate, seed, activity_regularizer, flash_attention)


class GroupedQueryAttention(_Heads):
    """`MultiHeadAttention` in which each head of keys and values serves a group of the query's heads."""

    _prefix = "_"

    def __init__(
        self,
        head_dim: int,
        num_query_heads: int,
        num_key_value_heads: int,
        dropout: float = 0.0,
        use_bias: bool = True,
        sliding_window: int | None = None,
        flash_attention: bool | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        use_gate: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self._set_options(dropout, use_bias, sliding_window, use_gate, seed, activity_regularizer, flash_attention)
        self.head_dim = arguments.count("head_dim", head_dim)
        self.num_query_heads = arguments.count("num_query_heads", num_query_heads)
        self.num_key_value_heads = arguments.count("num_key_value_heads", num_key_value_heads)
        if num_query_heads % num_key_value_heads:
            raise ValueError(f"{num_query_heads} query heads cannot share {num_key_value_heads} key heads evenly.")
        self._query_heads = (self.num_query_heads, self.head_dim)
        self._key_heads = self._value_heads = (self.num_key_value_heads, self.head_dim)
        self.input_spec = InputSpec(ndim=3)
        self._plan_weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint)
        self._plan_weight("bias", bias_initializer, bias_regularizer, bias_constraint)
