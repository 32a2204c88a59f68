"""NumPy-like and neural-network functions of tensors, differentiable and fused on every backend."""

from clarinet.ops import nn, numpy
from clarinet.ops.conversion import cast, convert_to_numpy, convert_to_tensor, dtype, is_tensor, shape
from clarinet.ops.differentiation import stop_gradient
from clarinet.ops.nn import *
from clarinet.ops.numpy import *
from clarinet.ops.special import erf, logsumexp, rsqrt
