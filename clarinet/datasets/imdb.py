"""The 50,000 film reviews of Maas et al., marked positive or negative. A word is its rank by frequency."""

import json
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.datasets.download import Location, Split, published
from clarinet.datasets.unpickling import unpickle

CHECKSUMS = {
    "imdb.npz": "69664113be75683a8fe16e3ed0ab59fda8886cb3cd7ada244f7d9544e4676b9f",
    "imdb_word_index.json": "bfafd718b763782e994055a2d397834f",
}


def load_data(
    path: str = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    folder: Location | None = None,
) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)`: arrays of lists of tokens, and labels of 0 or 1.

    A review is `start_char`, then each word's rank plus `index_from`. Only those shorter than `maxlen` are kept.
    Tokens outside `range(skip_top, num_words)` become `oov_char`, or are dropped if that is None.
    """
    with published("imdb.npz", CHECKSUMS["imdb.npz"], folder, fname=path) as file, zipfile.ZipFile(file) as archive:
        parts = [(_array(archive, f"x_{part}"), _array(archive, f"y_{part}")) for part in ("train", "test")]
    shuffler = np.random.RandomState(seed)
    start = [] if start_char is None else [start_char]
    splits = []
    for words, labels in parts:
        rows = [row for row in shuffler.permutation(len(words)) if not maxlen or len(start) + len(words[row]) < maxlen]
        if not rows:
            raise ValueError(f"No review is shorter than maxlen={maxlen}.")
        splits.append(([start + [word + index_from for word in words[row]] for row in rows], labels[rows]))
    # By default Keras stops short of the highest token, and a model trained there has no row for it.
    known = range(skip_top, num_words or max(max(review) for reviews, _ in splits for review in reviews))

    def restricted(review: list[int]) -> list[int]:
        if oov_char is None:
            return [token for token in review if token in known]
        return [token if token in known else oov_char for token in review]

    train, test = ((np.fromiter(map(restricted, reviews), object), labels) for reviews, labels in splits)
    return train, test


def get_word_index(path: str = "imdb_word_index.json", folder: Location | None = None) -> dict[str, int]:
    """Each word's rank, before `index_from` is added."""
    name = "imdb_word_index.json"
    with published(name, CHECKSUMS[name], folder, fname=path) as file:
        return dict(json.load(file))


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        return np.asarray(unpickle(file)) if dtype.hasobject else np.frombuffer(file.read(), dtype).reshape(shape)
