"""Momentum, orthogonalised."""

import math
import re
from collections.abc import Sequence
from typing import Any

from clarinet.core import Tensor, Variable
from clarinet.optimizers.adam import adam_step
from clarinet.optimizers.optimizer import Optimizer, Rate, fraction, norm


class Muon(Optimizer):
    """Steps each matrix by its momentum with all singular values brought near 1, and other weights as AdamW does.

    AdamW also takes embeddings if `exclude_embeddings`, and weights whose path matches a regular expression in
    `exclude_layers`. `muon_a`, `muon_b` and `muon_c` are the coefficients of the `ns_steps` Newton-Schulz iterations.
    A matrix's step has about the root mean square `rms_rate` times the rate, or is left unscaled if that is None.
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        adam_beta_1: float = 0.9,
        adam_beta_2: float = 0.999,
        adam_weight_decay: float | None = 0.004,
        epsilon: float = 1e-7,
        weight_decay: float | None = 0.004,
        *,
        exclude_layers: Sequence[str] | None = None,
        exclude_embeddings: bool = True,
        muon_a: float = 3.4445,
        muon_b: float = -4.775,
        muon_c: float = 2.0315,
        adam_lr_ratio: float = 1,
        momentum: float = 0.95,
        ns_steps: int = 5,
        nesterov: bool = True,
        rms_rate: float | None = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, weight_decay, **kwargs)
        self.adam_beta_1, self.adam_beta_2 = fraction("adam_beta_1", adam_beta_1), fraction("adam_beta_2", adam_beta_2)
        self.adam_weight_decay, self.adam_lr_ratio, self.epsilon = adam_weight_decay, adam_lr_ratio, epsilon
        self.exclude_layers, self.exclude_embeddings = list(exclude_layers or ()), exclude_embeddings
        self.muon_a, self.muon_b, self.muon_c, self.ns_steps = muon_a, muon_b, muon_c, ns_steps
        self.momentum, self.nesterov, self.rms_rate = fraction("momentum", momentum), nesterov, rms_rate

    def _takes_adam(self, weight: Variable) -> bool:
        embedding = self.exclude_embeddings and "embedding" in weight.path.lower()
        return weight.ndim != 2 or embedding or any(re.search(pattern, weight.path) for pattern in self.exclude_layers)

    def _decay_of(self, weight: Variable) -> float | None:
        return self.adam_weight_decay if self._takes_adam(weight) else self.weight_decay

    def add_slots(self, weights: list[Variable]) -> None:
        for weight in weights:
            self.add_optimizer_variables([weight], ["momentum", "velocity"] if self._takes_adam(weight) else "momentum")

    def update_step(self, gradient: Tensor, variable: Variable, learning_rate: Tensor) -> None:
        slots = self.slots_of(variable)
        if self._takes_adam(variable):
            time, rate = self._step_number(variable), learning_rate * self.adam_lr_ratio
            variable.assign_sub(
                adam_step(gradient, slots, time, rate, self.adam_beta_1, self.adam_beta_2, self.epsilon)
            )
            return
        velocity = slots[0].assign(self.momentum * slots[0] + gradient).value
        direction = self._orthogonalised(gradient + self.momentum * velocity if self.nesterov else velocity)
        scale = 1 if self.rms_rate is None else self.rms_rate * math.sqrt(max(variable.shape))
        variable.assign_sub(learning_rate * scale * direction)

    def _orthogonalised(self, x: Tensor) -> Any:
        if x.shape[0] > x.shape[1]:
            return self._orthogonalised(x.T).T  # The smaller Gram matrix.
        x = x / (norm(x) + 1e-7)
        for _ in range(self.ns_steps):
            gram = x @ x.T
            x = self.muon_a * x + (self.muon_b * gram + self.muon_c * (gram @ gram)) @ x
        return x
