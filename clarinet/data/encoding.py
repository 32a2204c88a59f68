"""Prepares labels, sequences and features on the host."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clarinet.serialization import one_of


def to_categorical(x: ArrayLike, num_classes: int | None = None) -> NDArray[np.float64]:
    """One-hot rows for the labels `x`. A last axis of size 1 gives way to the classes."""
    given = np.asarray(x)
    labels = given.astype("int64")
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    count = num_classes or int(labels.max()) + 1
    if given.dtype.kind == "f" and (fractions := given[given % 1 != 0]).size:
        raise ValueError(f"Labels are whole numbers, but got {fractions[0]}.")
    if (outside := labels[(labels < -count) | (labels >= count)]).size:
        raise ValueError(f"The label {outside[0]} is out of range for {count} classes.")
    encoded = np.zeros((*labels.shape, count))
    np.put_along_axis(encoded, labels[..., None], 1, axis=-1)
    return encoded


def pad_sequences(
    sequences: Sequence[Any],
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> NDArray[Any]:
    """Sequences as rows of length `maxlen`, by default the longest's. Each is filled or cut at its start or its end."""
    one_of("padding", padding, ("pre", "post"))
    one_of("truncating", truncating, ("pre", "post"))
    rows = [np.asarray(sequence, dtype) for sequence in sequences]
    if any(row.ndim == 0 for row in rows):
        raise ValueError("`sequences` must be a list of sequences, but it holds a single value.")
    step_shapes = {row.shape[1:] for row in rows if len(row)} or {()}
    if len(step_shapes) > 1:
        raise ValueError(f"The steps of all sequences must have one shape, but got {sorted(step_shapes)}.")
    length = max(map(len, rows), default=0) if maxlen is None else maxlen
    widest = np.result_type(np.asarray(value, dtype), *{row.dtype for row in rows})  # Strings differ in width.
    padded = np.full((len(rows), length, *step_shapes.pop()), value, widest)
    for target, row in zip(padded, rows, strict=True):
        if size := min(len(row), length):
            kept = row[-size:] if truncating == "pre" else row[:size]
            target[slice(-size, None) if padding == "pre" else slice(size)] = kept
    return padded


def normalize(x: ArrayLike, axis: int | None = -1, order: int = 2) -> NDArray[Any]:
    """`x` divided by its norm along `axis`. Zeros stay zeros."""
    array = np.asarray(x)
    norm = np.linalg.norm(array, order, axis, keepdims=True)
    return np.asarray(array / np.where(norm == 0, 1, norm))
