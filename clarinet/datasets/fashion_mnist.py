"""Zalando's 70,000 greyscale pictures of clothes, in ten classes."""

import gzip

import numpy as np
from numpy.typing import NDArray

from clarinet.datasets.download import Location, Split, published

CHECKSUMS = {
    "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}


def load_data(folder: Location | None = None) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)` in uint8: images `(n, 28, 28)` and labels `(n,)`.

    `folder` holds the four `*-ubyte.gz` files, as Debian's `dataset-fashion-mnist` does. By default they are fetched.
    """
    x_train, y_train, x_test, y_test = (_read(name, folder) for name in CHECKSUMS)
    return (x_train, y_train), (x_test, y_test)


def _read(name: str, folder: Location | None) -> NDArray[np.uint8]:
    """An IDX file is two zeros, 8 for bytes, the rank, each size as a big-endian int32, and the values."""
    with published(name, CHECKSUMS[name], folder, "fashion-mnist") as file:
        data = gzip.decompress(file.read())
        if data[:3] != b"\0\0\x08":
            raise ValueError("it is not an IDX file of bytes.")
        shape = np.frombuffer(data, ">i4", count=data[3], offset=4)
        return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape).copy()
