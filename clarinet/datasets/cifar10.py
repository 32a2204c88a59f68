"""Krizhevsky's 60,000 small colour pictures, in ten classes."""

from clarinet.datasets import cifar
from clarinet.datasets.download import Location, Split, published

CHECKSUMS = {"cifar-10-python.tar.gz": "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce"}


def load_data(folder: Location | None = None) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)` in uint8: images `(n, 32, 32, 3)` and labels `(n, 1)`."""
    name = "cifar-10-python.tar.gz"
    with published(name, CHECKSUMS[name], folder) as file:
        return cifar.read(file, [f"data_batch_{number}" for number in range(1, 6)], "test_batch", "labels", "uint8")
