"""Krizhevsky's 60,000 small colour pictures, in 100 fine classes that make up 20 coarse ones."""

from clarinet.datasets import cifar
from clarinet.datasets.download import Location, Split, published

CHECKSUMS = {"cifar-100-python.tar.gz": "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7"}


def load_data(label_mode: str = "fine", folder: Location | None = None) -> tuple[Split, Split]:
    """`(x_train, y_train), (x_test, y_test)`: uint8 images `(n, 32, 32, 3)` and int64 labels `(n, 1)`."""
    if label_mode not in ("fine", "coarse"):
        raise ValueError(f'label_mode must be "fine" or "coarse", but got {label_mode!r}.')
    name = "cifar-100-python.tar.gz"
    with published(name, CHECKSUMS[name], folder) as file:
        return cifar.read(file, ["train"], "test", f"{label_mode}_labels", "int64")
