"""Categories without a vocabulary."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import ops
from clarinet.core import Tensor
from clarinet.graph import dtypes
from clarinet.layers import arguments
from clarinet.layers.preprocessing import host
from clarinet.layers.preprocessing.fingerprint import bin_of, salt_of
from clarinet.serialization import one_of


class Hashing(host.HostLayer):
    """Puts each string or integer in one of `num_bins` bins, the same as in Keras. `mask_value` has bin 0 to itself."""

    input_dtype = "int64"

    def __init__(
        self,
        num_bins: int,
        mask_value: Any = None,
        salt: Any = None,
        output_mode: str = "int",
        sparse: bool = False,
        *,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=dtype or ("int64" if output_mode == "int" else None), **kwargs)
        arguments.refuse(self, sparse=sparse)
        self.num_bins, self.mask_value, self.salt = arguments.count("num_bins", num_bins), mask_value, salt_of(salt)
        self.output_mode = one_of("output mode", output_mode, ("int", "one_hot", "multi_hot", "count"))
        if output_mode == "int" and self.dtype not in dtypes.INTEGERS:
            raise ValueError(f'With `output_mode="int"`, {self} needs an integer dtype, but got {self.dtype}.')

    def indices(self, values: Any) -> NDArray[np.int64]:
        array = host.objects(values, self)
        is_text = any(isinstance(value, str | bytes) for value in array.flat)
        masks = self.mask_value is not None and self.num_bins > 1
        mask = self.mask_value.decode() if isinstance(self.mask_value, bytes) else self.mask_value

        def index(value: Any) -> int:
            return 0 if masks and value == mask else masks + bin_of(value, self.num_bins - masks, self.salt)

        return host.mapped(index, host.strings(array, "utf-8", self) if is_text else host.integers(array), "int64")

    def outputs(self, indices: Tensor) -> Tensor:
        return ops.cast(host.vectors(indices, self.num_bins, self.output_mode, self.compute_dtype), self.compute_dtype)
