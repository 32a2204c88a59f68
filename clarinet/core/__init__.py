"""Values as users hold them, and the two ways to compute them: lazily, or through a compiled function."""

from clarinet.core.compiled import Function, function
from clarinet.core.kernel import Kernel
from clarinet.core.operation import (
    OPERATIONS,
    Call,
    KerasTensor,
    TextStandIn,
    alias,
    is_symbolic,
    operation,
    symbolic_call,
)
from clarinet.core.placement import device, devices
from clarinet.core.seeds import SeedGenerator, host_generator, set_random_seed
from clarinet.core.tape import GradientTape
from clarinet.core.tensor import Tensor, TensorLike, convert, elementwise, evaluate, promoted
from clarinet.core.tracing import Trace, tracing
from clarinet.core.variable import Variable
