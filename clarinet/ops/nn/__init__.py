"""The functions that neural networks are made of."""

from clarinet.ops.nn.activations import (
    celu,
    elu,
    gelu,
    glu,
    hard_shrink,
    hard_sigmoid,
    hard_silu,
    hard_swish,
    hard_tanh,
    leaky_relu,
    log_sigmoid,
    log_softmax,
    relu,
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
    tanh_shrink,
    threshold,
)
from clarinet.ops.nn.alignment import ctc_loss
from clarinet.ops.nn.attention import dot_product_attention
from clarinet.ops.nn.blocks import depth_to_space, fold, space_to_depth, unfold
from clarinet.ops.nn.classes import (
    binary_crossentropy,
    categorical_crossentropy,
    multi_hot,
    one_hot,
    sparse_categorical_crossentropy,
)
from clarinet.ops.nn.convolution import conv, conv_transpose, depthwise_conv, separable_conv
from clarinet.ops.nn.normalization import (
    batch_normalization,
    layer_normalization,
    moments,
    normalize,
    psnr,
    rms_normalization,
)
from clarinet.ops.nn.pooling import adaptive_average_pool, adaptive_max_pool, average_pool, max_pool
