"""The 70,000 handwritten digits of LeCun, Cortes and Burges."""

import numpy as np

from clarinet.datasets.download import Location, Split, published

CHECKSUMS = {"mnist.npz": "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"}


def load_data(path: str = "mnist.npz", folder: Location | None = None) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)` in uint8: images `(n, 28, 28)` and labels `(n,)`.

    `path` is the file's name, in `folder` or else in the cache.
    """
    with published("mnist.npz", CHECKSUMS["mnist.npz"], folder, fname=path) as file, np.load(file) as data:
        return (data["x_train"], data["y_train"]), (data["x_test"], data["y_test"])
