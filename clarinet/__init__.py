"""The Keras 3 API, compiled to OpenCL kernels."""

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
    utils,
)
from clarinet.core import GradientTape, KerasTensor, Tensor, Variable, function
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
    if name != "Profile":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from clarinet.backend.cl.profiler import Profile  # Importing pyopencl takes longer than the rest of Clarinet.

    return Profile
