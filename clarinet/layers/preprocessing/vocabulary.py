"""What the lookup layers share: a vocabulary that is given, learned or loaded."""

import collections
import json
import os
import re
from collections.abc import Iterable, Mapping, MutableMapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clarinet import ops
from clarinet.core import Tensor
from clarinet.layers import arguments
from clarinet.layers.preprocessing import host
from clarinet.layers.preprocessing.batches import parts
from clarinet.layers.preprocessing.fingerprint import bin_of, salt_of
from clarinet.serialization import one_of

_MODES = ("int", "one_hot", "multi_hot", "count", "tf_idf")
_OLD_MODES = {"binary": "multi_hot", "tf-idf": "tf_idf"}

# Keras's file has a token on each line. Tokens with line breaks in them need the second one too.
_LINES, _EXACT = "vocabulary.txt", "vocabulary.json"


def without_path(config: dict[str, Any]) -> dict[str, Any]:
    """A config may come from anyone, so it never chooses a file to read."""
    if isinstance(config.get("vocabulary"), str | os.PathLike):
        raise ValueError(f"The config names a file, {config['vocabulary']!r}, as its vocabulary, which is never read.")
    return config


class Lookup(host.HostLayer):
    """Numbers the mask token (in "int" mode), then the bins for unknown tokens, then the vocabulary's own tokens."""

    untracked = ("_tokens", "_positions", "_idf")

    def _set_up(
        self,
        max_tokens: int | None,
        num_oov_indices: int,
        mask_token: Any,
        oov_token: Any,
        vocabulary: Any,
        idf_weights: Any,
        invert: bool,
        output_mode: str,
        pad_to_max_tokens: bool,
        salt: Any,
        vocabulary_size: int | None,
    ) -> None:
        self.output_mode = one_of("output mode", _OLD_MODES.get(output_mode, output_mode), _MODES)
        self.num_oov_indices = arguments.count("num_oov_indices", num_oov_indices, 0)
        self.mask_token, self.oov_token, self.invert, self.salt = mask_token, oov_token, invert, salt_of(salt)
        self._first_unknown = int(mask_token is not None and self.output_mode == "int")
        self._first_known = self._first_unknown + self.num_oov_indices
        least = max(self._first_known, 2)
        self.max_tokens = None if max_tokens is None else arguments.count("max_tokens", max_tokens, least)
        self.pad_to_max_tokens = pad_to_max_tokens
        if pad_to_max_tokens and max_tokens is None:
            raise ValueError("`pad_to_max_tokens` needs `max_tokens`.")
        if invert and self.output_mode != "int":
            raise ValueError(f'`invert` needs `output_mode="int"`, but got {output_mode!r}.')
        if oov_token is None and (num_oov_indices or invert):
            raise ValueError("`oov_token` can be None only with `num_oov_indices=0`, and without `invert`.")
        # Tuples, so that a model notices a change and traces its steps again.
        self._tokens: tuple[Any, ...] = ()
        self._idf: tuple[float, ...] = ()
        self._positions: dict[Any, int] = {}
        self._size = vocabulary_size  # A config tells it ahead of the vocabulary, so that later layers can be built.
        self._in_config = False
        if vocabulary is not None:
            self.set_vocabulary(vocabulary, idf_weights)
            self._in_config |= not isinstance(vocabulary, str | os.PathLike)
        elif idf_weights is not None:
            raise ValueError("`idf_weights` needs the `vocabulary` that they belong to.")

    def _values(self, values: Any) -> NDArray[Any]:
        """An array of tokens of the right type."""
        raise NotImplementedError

    def _from_line(self, line: str) -> Any:
        return line

    # The vocabulary

    def vocabulary_size(self) -> int:
        """The number of indices, those for the mask and for unknown tokens included."""
        return self._first_known + len(self._tokens)

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        special = [self.mask_token] * self._first_unknown + [self.oov_token] * self.num_oov_indices
        return [*special * include_special_tokens, *self._tokens]

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        """Takes a list of tokens, or the path of a file with one on each line. The special tokens may lead it."""
        if isinstance(vocabulary, str | os.PathLike):
            vocabulary = self._parsed(Path(vocabulary).read_text("utf-8-sig").rstrip("\n"))
        if (array := self._values(vocabulary)).ndim != 1 or not array.size:
            raise ValueError(f"The vocabulary of {self} is a list of one or more tokens, but got {vocabulary!r}.")
        if (idf_weights is None) == (self.output_mode == "tf_idf"):
            raise ValueError(f'{self} takes `idf_weights` with its vocabulary if, and only if, its mode is "tf_idf".')
        tokens, known = array.tolist(), self._first_known
        if idf_weights is not None and np.shape(idf_weights) != array.shape:
            raise ValueError(f"{self} got {len(tokens)} tokens, but `idf_weights` of shape {np.shape(idf_weights)}.")
        if len(tokens) >= known and tokens[:known] == self.get_vocabulary()[:known]:
            self._adopt(tokens[known:], idf_weights)
        else:
            self._adopt(tokens, None if idf_weights is None else self._with_unknown(idf_weights))

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Takes the commonest tokens of an array, or of the first `steps` of an iterable of batches."""
        arrays = (np.atleast_1d(self._values(part)) for part in parts(data, steps))
        self.learn(row for array in arrays if array.size for row in array.reshape(len(array), -1).tolist())

    def learn(self, documents: Iterable[list[Any]]) -> None:
        """Takes the commonest tokens of lists of them. A tie goes to the token that sorts last."""
        counts: collections.Counter[Any] = collections.Counter()
        spread: collections.Counter[Any] = collections.Counter()  # How many documents hold each token.
        total = 0
        for document in documents:
            counts.update(document)
            spread.update(set(document) if self.output_mode == "tf_idf" else ())
            total += 1
        found = sorted(counts.keys() - {self.mask_token, self.oov_token}, key=lambda x: (counts[x], x), reverse=True)
        if not found:
            raise ValueError(f"{self} cannot adapt to data without tokens.")
        tokens = found[: self.max_tokens - self._first_known] if self.max_tokens else found
        weights = [np.log(1 + total / (1 + spread[token])) for token in tokens] if spread else None
        self._adopt(tokens, weights and self._with_unknown(weights))

    def _with_unknown(self, weights: Any) -> list[float]:
        return [np.mean(weights)] * self._first_known + list(weights)

    def _adopt(self, tokens: list[Any], idf_weights: Any) -> None:
        size = self._first_known + len(tokens)
        positions = {token: position for position, token in enumerate(tokens, self._first_known)}
        if len(positions) < len(tokens):
            ((token, count),) = collections.Counter(tokens).most_common(1)
            raise ValueError(f"The vocabulary of {self} holds {token!r} {count} times.")
        for token in (self.mask_token, self.oov_token)[: 1 + self.invert]:
            if token in positions:
                raise ValueError(f"The vocabulary of {self} holds the special token {token!r} among its own.")
        if self.max_tokens and size > self.max_tokens:
            raise ValueError(f"{self} has max_tokens={self.max_tokens}, but its vocabulary needs {size}.")
        if self.built and self.output_mode != "int" and not self.pad_to_max_tokens and self._size not in (None, size):
            raise ValueError(
                f"{self} already gives vectors of {self._size}, but the new vocabulary needs {size}; "
                "`pad_to_max_tokens` keeps their size fixed."
            )
        self._tokens, self._positions, self._size = tuple(tokens), positions, size
        self._idf = () if idf_weights is None else tuple(np.asarray(idf_weights, "float32").tolist())
        # Keras reads neither line breaks nor padded weights back from the files beside a config.
        self._in_config = not self._fits_lines() or bool(self._idf and self.pad_to_max_tokens)

    # Looking up

    def _bin_of(self, token: Any) -> int:
        return bin_of(token, self.num_oov_indices, self.salt)

    @property
    def _mask_index(self) -> int:
        return 0 if self.output_mode == "int" else host.SKIPPED

    def _unknown(self, token: Any) -> str:
        return f"{self} has num_oov_indices=0, but got {token}, which is not in its vocabulary."

    def index(self, token: Any) -> int:
        if (position := self._positions.get(token)) is not None:
            return position
        if token == self.mask_token:
            return self._mask_index
        self._require_vocabulary()
        if not self.num_oov_indices:
            raise ValueError(self._unknown(repr(token)))
        return self._first_unknown + (self._bin_of(token) if self.num_oov_indices > 1 else 0)

    def _require_vocabulary(self, known: bool = False) -> None:
        if not (known or self._tokens):
            raise ValueError(f"{self} has no vocabulary yet; call `adapt(data)` or `set_vocabulary(tokens)` first.")

    def indices(self, values: Any) -> NDArray[np.int64]:
        return host.mapped(self.index, self._values(values), "int64")

    def _width(self) -> int:
        width = self.max_tokens if self.pad_to_max_tokens else self._size
        self._require_vocabulary(known=width is not None)
        return width or 0

    def _idf_weights(self) -> NDArray[np.float32]:
        return np.pad(np.array(self._idf, "float32"), (0, self._width() - len(self._idf)))

    def outputs(self, indices: Tensor) -> Tensor:
        if self.output_mode == "int":
            return indices
        vectors = host.vectors(indices, self._width(), self.output_mode, self._float_dtype())
        return ops.cast(vectors * self._idf_weights() if self._idf else vectors, self.compute_dtype)

    # Saving

    def _argument(self, name: str, given: Any) -> Any:
        if name == "vocabulary":
            return self.get_vocabulary() if self._in_config else None
        if name == "idf_weights":
            return list(self._idf[: self.vocabulary_size()]) if self._in_config and self._idf else None
        return self._size if name == "vocabulary_size" else super()._argument(name, given)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return super().from_config(without_path(config))

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        if self._idf:
            store["idf_weights"] = self._idf_weights()

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        if "idf_weights" in store:
            if (shape := np.shape(store["idf_weights"])) != (self._width(),):
                raise ValueError(f"{self} has {self._width()} IDF weights, but got shape {shape}.")
            self._idf = tuple(np.asarray(store["idf_weights"]).tolist())

    def _fits_lines(self) -> bool:
        return all(str(token).splitlines() == [str(token)] for token in self._tokens)

    def _parsed(self, text: str) -> list[Any]:
        """The token on each line. Two empty lines are what Keras writes for a token that is a newline."""
        return [self._from_line(line) for line in re.findall(r"(\n|.*)\n", text + "\n")] if text else []

    def save_assets(self, dir_path: str) -> None:
        tokens = self.get_vocabulary()
        Path(dir_path, _LINES).write_bytes("\n".join(map(str, tokens)).encode())
        if not self._fits_lines():
            Path(dir_path, _EXACT).write_text(json.dumps(tokens))

    def load_assets(self, dir_path: str) -> None:
        lines, exact = Path(dir_path, _LINES), Path(dir_path, _EXACT)
        if not lines.exists():
            if not self._tokens:
                raise ValueError(f"It holds no vocabulary for {self}.")
            return
        tokens = json.loads(exact.read_bytes()) if exact.exists() else self._parsed(lines.read_text("utf-8"))
        if len(tokens) > self._first_known:
            self.set_vocabulary(tokens, self._idf[: len(tokens)] or None)
