"""The Keras 3 API, compiled to OpenCL kernels."""

import importlib
from typing import Any

from clarinet import (
    activations,
    backend,
    callbacks,
    config,
    constraints,
    datasets,
    initializers,
    layers,
    losses,
    metrics,
    mixed_precision,
    models,
    ops,
    optimizers,
    preprocessing,
    random,
    regularizers,
    saving,
    tree,
    utils,
)
from clarinet.core import GradientTape, KerasTensor, Kernel, Tensor, Variable, device, devices, function
from clarinet.initializers import Initializer
from clarinet.layers import Input, InputSpec, Layer
from clarinet.losses import Loss
from clarinet.metrics import Metric
from clarinet.mixed_precision import DTypePolicy
from clarinet.models import Model, Sequential
from clarinet.optimizers import Optimizer
from clarinet.regularizers import Regularizer
from clarinet.version import __version__


def __getattr__(name: str) -> Any:
    """The names that need pyopencl, which takes longer to import than the rest of Clarinet."""
    if name == "opencl":
        return importlib.import_module("clarinet.opencl")
    if name == "Profile":
        return importlib.import_module("clarinet.backend.cl.profiler").Profile
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
