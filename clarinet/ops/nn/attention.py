"""Scaled dot-product attention."""

from clarinet.core import Tensor, TensorLike, convert, operation, promoted
from clarinet.ops import numpy
from clarinet.ops.arguments import finite_limits, widened
from clarinet.ops.nn.activations import softmax


@operation
def dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    bias: TensorLike = None,
    mask: TensorLike = None,
    scale: float | None = None,
    is_causal: bool = False,
    flash_attention: bool | None = None,
    attn_logits_soft_cap: float | None = None,
) -> Tensor:
    """softmax(query · key * scale + bias) · value, where `mask` holds.

    The query is (batch, targets, heads, depth). The key and the value are (batch, sources, groups, depth), and
    heads / groups neighbouring heads share each group. `bias` and `mask` broadcast to (batch, heads, targets, sources).
    """
    if flash_attention:
        raise ValueError("`flash_attention=True` is not supported: there is no such kernel.")
    q, k, v = promoted(query, key, value, floating=True)
    if not q.ndim == k.ndim == v.ndim == 4 or k.shape[:3] != v.shape[:3] or q.shape[2] % k.shape[2]:
        raise ValueError(f"A query of shape {q.shape} cannot attend to a key of {k.shape} and a value of {v.shape}.")
    (batch, targets, heads, depth), (_, sources, groups, _) = q.shape, k.shape
    grouped = numpy.reshape(q, (batch, targets, groups, heads // groups, depth))
    scores = widened(numpy.einsum("btghd,bsgd->bghts", grouped * (depth**-0.5 if scale is None else scale), k))
    logits = numpy.reshape(scores, (batch, heads, targets, sources))
    if attn_logits_soft_cap is not None:
        logits = numpy.tanh(logits / attn_logits_soft_cap) * attn_logits_soft_cap
    if bias is not None:
        logits = logits + numpy.broadcast_to(convert(bias, logits.dtype), logits.shape)
    hidden = finite_limits(logits.dtype)[0]  # Finite, so that a row with nothing to see is uniform and not NaN.
    if mask is not None:
        logits = numpy.where(numpy.broadcast_to(mask, logits.shape), logits, hidden)
    if is_causal:
        logits = numpy.where(numpy.tri(targets, sources, dtype="bool"), logits, hidden)
    weights = numpy.reshape(convert(softmax(logits), v.dtype), scores.shape)
    return numpy.reshape(numpy.einsum("bghts,bsgd->btghd", weights, v), (batch, targets, heads, v.shape[-1]))
