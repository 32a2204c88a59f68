"""Tables that turn tokens into vectors."""

from typing import Any

from clarinet import graph, ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.layer import Layer
from clarinet.layers.nests import Shape, with_mask


def checked_tokens(tokens: Tensor, lowest: int, count: int, layer: Layer) -> Tensor:
    """`tokens` as int32. One that is not a whole number from `lowest` to `count - 1` fails the step."""
    if tokens.dtype in graph.dtypes.FLOATS:
        tokens = ops.cast(tokens, graph.dtypes.promote(tokens.dtype, "float32"))
        valid = ops.equal(tokens, ops.floor(tokens))
    else:
        tokens, valid = ops.cast(tokens, "int32" if tokens.dtype == "int32" else "int64"), ops.ones_like(tokens, "bool")
    valid = valid & (tokens >= lowest) & (tokens < count)
    fault = graph.Fault(IndexError, f"{layer} has {count} tokens, 0 to {count - 1}, but got token {{value}}.")
    return ops.cast(Tensor(graph.require(tokens.node, valid.node, fault)), "int32")


class Embedding(Layer):
    """Looks up each token in a table of shape (input_dim, output_dim). Negative tokens count from its end.

    With `mask_zero`, token 0 is padding, which later layers skip. `weights` gives the table's first values.
    """

    casts_inputs = False
    _unsaved = ("weights", "input_length")

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        weights: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        if (length := kwargs.pop("input_length", None)) is not None:  # How Keras 2 declared the input.
            kwargs.setdefault("input_shape", (length,))
        super().__init__(**kwargs)
        arguments.refuse(self, lora_rank=lora_rank, lora_alpha=lora_alpha, quantization_config=quantization_config)
        self.input_dim = arguments.count("input_dim", input_dim)
        self.output_dim = arguments.count("output_dim", output_dim)
        self.mask_zero = mask_zero
        self._plan_weight("embeddings", embeddings_initializer, embeddings_regularizer, embeddings_constraint)
        if weights is not None:
            self.build()
            self.set_weights(weights if isinstance(weights, list) and len(weights) == 1 else [weights])

    def build(self, input_shape: Shape | None = None) -> None:
        if not self.built:  # Without autocast, only the rows that are taken are cast.
            self.embeddings = self._make_weight("embeddings", (self.input_dim, self.output_dim), autocast=False)

    def call(self, inputs: Tensor) -> Tensor:
        tokens = checked_tokens(inputs, -self.input_dim, self.input_dim, self)
        rows = ops.where(tokens < 0, tokens + self.input_dim, tokens)
        vectors = ops.cast(Tensor(graph.take(self.embeddings.value.node, rows.node)), self.compute_dtype)
        return with_mask(vectors, self.compute_mask(inputs))

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        return ops.not_equal(inputs, 0) if self.mask_zero else None
