"""NumPy-like and neural-network functions of tensors, differentiable and fused on every backend."""
