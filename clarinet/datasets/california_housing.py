"""Median house values of 20,640 Californian districts in the census of 1990, with eight features each."""

import numpy as np

from clarinet.datasets.download import Location, Split, published

CHECKSUMS = {"california_housing.npz": "1a2e3a52e0398de6463aebe6f4a8da34fb21fbb6b934cf88c3425e766f2a1a6f"}


def load_data(
    version: str = "large",
    path: str = "california_housing.npz",
    test_split: float = 0.2,
    seed: int = 113,
    folder: Location | None = None,
) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)`: features `(n, 8)` and dollars `(n,)`. Version "small" has 600 rows."""
    if version not in ("small", "large"):
        raise ValueError(f'version must be "small" or "large", but got {version!r}.')
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split must be at least 0 and below 1, but got {test_split}.")
    name = "california_housing.npz"
    with published(name, CHECKSUMS[name], folder, fname=path) as file, np.load(file) as data:
        x, y = (data[key][: 600 if version == "small" else None] for key in "xy")
    train, test = np.split(np.random.RandomState(seed).permutation(len(x)), [int(len(x) * (1 - test_split))])
    return (x[train], y[train]), (x[test], y[test])
