"""From texts to tokens."""

import re
import string
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from clarinet.core import Tensor
from clarinet.graph import Shape
from clarinet.layers import arguments
from clarinet.layers.preprocessing import host
from clarinet.layers.preprocessing.batches import parts
from clarinet.layers.preprocessing.lookups import StringLookup
from clarinet.layers.preprocessing.vocabulary import without_path
from clarinet.serialization import one_of

# Case, punctuation and spaces are ASCII's alone, as in Keras, so that a vocabulary means the same in both.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_STRIP = str.maketrans("", "", string.punctuation)
_STANDARDS: dict[Any, Any] = {
    "lower_and_strip_punctuation": {**_LOWER, **_STRIP},
    "lower": _LOWER,
    "strip_punctuation": _STRIP,
    None: {},
}
_SPLITS: dict[Any, Callable[[str], list[str]]] = {"whitespace": re.compile(r"\S+", re.ASCII).findall, "character": list}


class TextVectorization(host.HostLayer):
    """Standardizes each text, splits it into tokens, joins those into n-grams, and looks them up in a vocabulary.

    Texts have shape (batch,) or (batch, 1). In "int" mode, 0 pads a row and 1 is an unknown token. A function for
    `standardize` maps an array of texts to another, and one for `split` maps it to a list of tokens for each text.
    """

    input_dtype = "string"

    def __init__(
        self,
        max_tokens: int | None = None,
        standardize: Any = "lower_and_strip_punctuation",
        split: Any = "whitespace",
        ngrams: int | Sequence[int] | None = None,
        output_mode: str = "int",
        output_sequence_length: int | None = None,
        pad_to_max_tokens: bool = False,
        vocabulary: Any = None,
        idf_weights: Any = None,
        sparse: bool = False,
        ragged: bool = False,
        encoding: str = "utf-8",
        name: str | None = None,
        *,
        vocabulary_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        arguments.refuse(self, sparse=sparse, ragged=ragged)
        self.standardize = standardize if callable(standardize) else one_of("standardization", standardize, _STANDARDS)
        self.split = split if callable(split) else one_of("split", split, (*_SPLITS, None))
        self._widths: Sequence[int]
        if isinstance(ngrams, list | tuple):
            self._widths = arguments.counts("ngrams", ngrams, len(ngrams))
        else:
            self._widths = range(1, 2 if ngrams is None else arguments.count("ngrams", ngrams) + 1)
        if output_sequence_length is not None:
            arguments.count("output_sequence_length", output_sequence_length)
            if output_mode != "int":
                raise ValueError(f'`output_sequence_length` needs `output_mode="int"`, but got {output_mode!r}.')
        self.output_sequence_length = output_sequence_length
        self._lookup_layer = StringLookup(  # Saved files know it by this attribute.
            max_tokens,
            mask_token="",
            vocabulary=vocabulary,
            idf_weights=idf_weights,
            output_mode=output_mode,
            pad_to_max_tokens=pad_to_max_tokens,
            encoding=encoding,
            name=self.name,
            vocabulary_size=vocabulary_size,
            dtype=self.dtype_policy,
        )

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Takes the commonest tokens of texts, `batch_size` at a time, or of the first `steps` of their batches."""
        self._lookup_layer.learn(row for part in parts(data, steps, batch_size) for row in self._rows(part))

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[str]:
        return self._lookup_layer.get_vocabulary(include_special_tokens)

    def set_vocabulary(self, vocabulary: Any, idf_weights: Any = None) -> None:
        self._lookup_layer.set_vocabulary(vocabulary, idf_weights)

    def vocabulary_size(self) -> int:
        return self._lookup_layer.vocabulary_size()

    def build(self, input_shape: Any = None) -> None:
        self._lookup_layer.build(None)

    def _leading(self, shape: Shape) -> Shape:
        """The axes that the texts keep. Without a split, the last one holds the tokens of a text."""
        if self.split is None:
            return shape[:-1]
        if len(shape) > 1 and shape[-1] != 1:
            raise ValueError(f"{self} takes texts of shape (batch,) or (batch, 1), but got shape {shape}.")
        return shape[:-1] if len(shape) > 1 else shape

    def _rows(self, values: Any) -> list[list[str]]:
        """The tokens of each text."""
        array = self._lookup_layer._values(values)
        count = int(np.prod(self._leading(array.shape)))
        if callable(self.standardize):
            array = self._lookup_layer._values(self.standardize(array.astype(str)))
        else:
            array = host.mapped(lambda text: text.translate(_STANDARDS[self.standardize]), array, object)
        if self.split is None:
            rows = array.reshape(count, array.size // max(count, 1)).tolist()
        elif callable(self.split):
            rows = [self._lookup_layer._values(row).tolist() for row in self.split(array.ravel().astype(str))]
        else:
            rows = list(map(_SPLITS[self.split], array.flat))
        return [[token for width in self._widths for token in _ngrams(row, width)] for row in rows]

    def indices(self, values: Any) -> NDArray[np.int64]:
        lookup, texts = self._lookup_layer, host.objects(values, self)
        leading = self._leading(texts.shape)
        flat = texts.reshape(-1, 1 if self.split else texts.shape[-1] if texts.ndim else 1)
        rows = [
            np.array([lookup.index(token) for token in row[: self.output_sequence_length]], "int64")
            for part in parts(flat)  # The tokens of a whole data set take far more memory than their indices.
            for row in self._rows(part)
        ]
        length = self.output_sequence_length or max(map(len, rows), default=0)
        if lookup.output_mode not in ("int", "one_hot"):
            length = 1 << length.bit_length()  # Padding does not show in counts, and few lengths need few traces.
        padded = np.full((len(rows), length), lookup.index(""), "int64")
        for target, row in zip(padded, rows, strict=True):
            target[: len(row)] = row
        return padded.reshape(*leading, length)

    def indices_shape(self, inputs: Any) -> Shape:
        if inputs.dtype != "string":
            raise TypeError(f'{self} takes strings, but got {inputs.dtype}; give its `Input` `dtype="string"`.')
        length = inputs.unknown
        if self.split is None and inputs.shape:
            length = sum(max(inputs.shape[-1] - width + 1, 0) for width in self._widths)
        return (*self._leading(inputs.shape), self.output_sequence_length or length)

    def outputs(self, indices: Tensor) -> Tensor:
        return self._lookup_layer.outputs(indices)

    def _argument(self, name: str, given: Any) -> Any:
        if name in ("vocabulary", "idf_weights", "vocabulary_size"):
            return self._lookup_layer._argument(name, given)
        return super()._argument(name, given)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return super().from_config(without_path(config))

    # Keras stores the lookup's state twice, once under this layer, and reads both.

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        self._lookup_layer.save_own_variables(store)

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        self._lookup_layer.load_own_variables(store)

    def save_assets(self, dir_path: str) -> None:
        self._lookup_layer.save_assets(dir_path)

    def load_assets(self, dir_path: str) -> None:
        self._lookup_layer.load_assets(dir_path)


def _ngrams(tokens: list[str], width: int) -> list[str]:
    return tokens if width == 1 else [" ".join(tokens[i : i + width]) for i in range(len(tokens) - width + 1)]
