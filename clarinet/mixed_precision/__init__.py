"""The dtypes in which layers keep their weights and compute."""

from clarinet.mixed_precision.policy import DTypePolicy, dtype_policy, get, set_dtype_policy
from clarinet.optimizers import LossScaleOptimizer

Policy = DTypePolicy
global_policy = dtype_policy
set_global_policy = set_dtype_policy
