"""Layers that number strings or integers by a vocabulary."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import graph, ops
from clarinet.core import Tensor, convert, tracing
from clarinet.layers import arguments
from clarinet.layers.frame import running
from clarinet.layers.preprocessing import host
from clarinet.layers.preprocessing.vocabulary import Lookup
from clarinet.serialization import one_of


class StringLookup(Lookup):
    """Gives each string its index in a vocabulary, or with `invert` each index its string, in a NumPy array.

    The vocabulary is given, or learned by `adapt`. Other strings are hashed to one of `num_oov_indices` indices.
    """

    input_dtype = "string"

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: str | None = None,
        oov_token: str = "[UNK]",
        vocabulary: Any = None,
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        encoding: str = "utf-8",
        name: str | None = None,
        salt: Any = None,
        *,
        oov_method: str = "floormod",
        vocabulary_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        arguments.refuse(self, sparse=sparse)
        self.encoding, self.needs_host = encoding, not invert
        tokens = max_tokens, num_oov_indices, mask_token, oov_token, vocabulary, idf_weights
        self._set_up(*tokens, invert, output_mode, pad_to_max_tokens, salt, vocabulary_size)

    def _values(self, values: Any) -> NDArray[Any]:
        return host.strings(values, self.encoding, self)

    def call(self, inputs: Any) -> Any:
        if not self.invert:
            return super().call(inputs)
        if tracing():
            raise ValueError(f"{self} gives strings, which a model cannot; call it on what `predict` returns.")
        self._require_vocabulary()
        tokens = dict(enumerate(self.get_vocabulary()))
        return host.mapped(lambda index: tokens.get(index, self.oov_token), host.integers(inputs), object)


class IntegerLookup(Lookup):
    """Gives each integer its index in a vocabulary, or with `invert` each index its integer.

    The vocabulary is given, or learned by `adapt`. Other integers go to one of `num_oov_indices` indices, by their
    remainder or their hash. It runs on the device, unless it hashes.
    """

    input_dtype = "int64"

    def __init__(
        self,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        mask_token: int | None = None,
        oov_token: int = -1,
        vocabulary: Any = None,
        vocabulary_dtype: str = "int64",
        idf_weights: Any = None,
        invert: bool = False,
        output_mode: str = "int",
        sparse: bool = False,
        pad_to_max_tokens: bool = False,
        oov_method: str = "floormod",
        salt: Any = None,
        name: str | None = None,
        *,
        vocabulary_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        arguments.refuse(self, sparse=sparse)
        one_of("vocabulary dtype", vocabulary_dtype, ("int64",))
        self.oov_method = one_of("`oov_method`", oov_method, ("floormod", "farmhash"))
        if salt is not None and oov_method != "farmhash":
            raise ValueError('`salt` needs `oov_method="farmhash"`.')
        tokens = max_tokens, num_oov_indices, mask_token, oov_token, vocabulary, idf_weights
        self._set_up(*tokens, invert, output_mode, pad_to_max_tokens, salt, vocabulary_size)
        self.needs_host = oov_method == "farmhash" and num_oov_indices > 1 and not invert

    def _values(self, values: Any) -> NDArray[Any]:
        return host.integers(values)

    def _from_line(self, line: str) -> int:
        return int(line)

    def call(self, inputs: Any) -> Any:
        if self.needs_host:
            return super().call(inputs)
        x = convert(inputs, "int64")
        if not self._tokens:  # A model may be laid out, or loaded, ahead of its vocabulary.
            self._require_vocabulary(known=running.frame.unknown_sizes is not None)
            return self.outputs(x)
        if self.invert:
            tokens = np.array([*self.get_vocabulary(), self.oov_token])
            return ops.take(tokens, ops.where((x >= 0) & (x < len(tokens)), x, len(tokens) - 1))
        positions = self._positions | ({} if self.mask_token is None else {self.mask_token: self._mask_index})
        keys, indices = (convert(column, "int64") for column in zip(*sorted(positions.items()), strict=True))
        place = _last_not_above(keys, x)
        known = ops.equal(ops.take(keys, place), x)
        unknown = self._first_unknown + ops.mod(x, max(self.num_oov_indices, 1))
        if not self.num_oov_indices:
            unknown = Tensor(graph.require(x.node, known.node, graph.Fault(ValueError, self._unknown("{value}"))))
        return self.outputs(ops.where(known, ops.take(indices, place), unknown))


def _last_not_above(keys: Tensor, x: Tensor) -> Tensor:
    """A binary search in ascending `keys`. It gives 0 where all are above `x`."""
    place = ops.zeros(x.shape, "int32")
    for bit in reversed(range(len(keys).bit_length())):
        trial = ops.minimum(place + 2**bit, len(keys) - 1)
        place = ops.where(ops.take(keys, trial) <= x, trial, place)
    return place
