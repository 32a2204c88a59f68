"""The Keras 3 API, compiled to OpenCL kernels."""

from clarinet import backend, config, ops
from clarinet.core import GradientTape, KerasTensor, Tensor, Variable, function
from clarinet.version import __version__
