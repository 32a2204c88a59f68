"""The archive layout that CIFAR-10 and CIFAR-100 share."""

import tarfile
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

import numpy as np

from clarinet import config
from clarinet.datasets.download import Split
from clarinet.datasets.unpickling import unpickle


def read(file: BinaryIO, train: Sequence[str], test: str, labels: str, label_dtype: str) -> tuple[Split, Split]:
    """Joins the batches named in `train`, and reads the one named `test`, without extracting any."""
    batches = {}
    with tarfile.open(fileobj=file, mode="r:gz") as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if name in (*train, test) and (batch := archive.extractfile(member)):
                batches[name] = unpickle(batch)

    def split(*names: str) -> Split:
        x = np.concatenate([batches[name]["data"] for name in names]).reshape(-1, 3, 32, 32)
        y = np.concatenate([batches[name][labels] for name in names]).astype(label_dtype)
        if config.image_data_format() == "channels_last":
            x = np.ascontiguousarray(x.transpose(0, 2, 3, 1))
        return x, y[:, None]

    return split(*train), split(test)
