"""NumPy-like and neural-network functions of tensors, differentiable and fused on every backend."""

from clarinet.ops import image, linalg, nn, numpy
from clarinet.ops.branching import cond, switch
from clarinet.ops.conversion import cast, convert_to_numpy, convert_to_tensor, dtype, is_tensor, saturate_cast, shape
from clarinet.ops.differentiation import custom_gradient, grad, stop_gradient
from clarinet.ops.linalg import cdist, matrix_power, norm
from clarinet.ops.loops import fori_loop, map, scan, vectorized_map, while_loop
from clarinet.ops.nn import *
from clarinet.ops.numpy import *
from clarinet.ops.patterns import extract_sequences, rearrange
from clarinet.ops.ranking import in_top_k, top_k
from clarinet.ops.scattering import scatter, scatter_update, segment_max, segment_min, segment_sum, slice, slice_update
from clarinet.ops.special import erf, erfc, erfinv, logsumexp, rsqrt
