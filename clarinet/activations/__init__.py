"""The nonlinear functions that layers take by name."""

from typing import Any

from clarinet.activations.functions import exponential, gelu, linear, mish, relu
from clarinet.ops import (
    celu,
    elu,
    glu,
    hard_shrink,
    hard_sigmoid,
    hard_silu,
    hard_swish,
    hard_tanh,
    leaky_relu,
    log_sigmoid,
    log_softmax,
    relu6,
    selu,
    sigmoid,
    silu,
    soft_shrink,
    softmax,
    softplus,
    softsign,
    sparse_plus,
    sparse_sigmoid,
    sparsemax,
    squareplus,
    swish,
    tanh,
    tanh_shrink,
    threshold,
)
from clarinet.serialization import Family

_family = Family("activation", "keras.activations", globals(), default=linear)
get, deserialize = _family.get, _family.deserialize


def serialize(activation: Any) -> Any:
    """The name of one of our activations, or the config of any other."""
    return activation.__name__ if activation in _family.names.values() else _family.serialize(activation)
