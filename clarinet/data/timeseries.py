"""Sliding windows over a series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.data.dataset import Dataset, from_rows
from clarinet.layers.arguments import count
from clarinet.serialization import one_of


def timeseries_dataset_from_array(
    data: Any,
    targets: Any,
    sequence_length: int,
    sequence_stride: int = 1,
    sampling_rate: int = 1,
    batch_size: int | None = 128,
    shuffle: bool = False,
    seed: int | None = None,
    start_index: int | None = None,
    end_index: int | None = None,
    format: str = "tf",
) -> Dataset:
    """Windows of `sequence_length` steps of `data[start_index:end_index]`, one starting every `sequence_stride` steps.

    A window takes every `sampling_rate`th step. If there are `targets`, the one that starts at step i has `targets[i]`.
    """
    one_of("format", format, ("tf",))
    first = 0 if start_index is None else count("start_index", start_index, 0)
    end = len(data) if end_index is None else count("end_index", end_index)
    if not first < end <= len(data):
        raise ValueError(f"Steps {first} to {end} are not a range within the {len(data)} steps of the data.")
    offsets = np.arange(count("sequence_length", sequence_length)) * count("sampling_rate", sampling_rate)
    data, targets = np.asarray(data), None if targets is None else np.asarray(targets)
    stop = end - offsets[-1] if targets is None else min(end - offsets[-1], len(targets))
    starts = np.arange(first, stop, count("sequence_stride", sequence_stride))
    if not starts.size:
        raise ValueError(f"Steps {first} to {end} hold no window that spans {offsets[-1] + 1} steps and has a target.")

    def read(rows: NDArray[Any]) -> Any:
        windows = data[starts[rows, None] + offsets]
        return windows if targets is None else (windows, targets[starts[rows]])

    return from_rows(read, len(starts), batch_size, shuffle, seed)
