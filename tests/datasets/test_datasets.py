"""Each data set, at a small size in its published layout, beside what Keras makes of the same files."""

import gzip
import hashlib
import importlib
import io
import json
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest

from clarinet import datasets


def integers(limit, *shape):
    return np.random.randint(limit, size=shape, dtype="uint8")


def write_fashion_mnist(folder):
    for name in datasets.fashion_mnist.CHECKSUMS:
        values = integers(256, 5, 28, 28) if "images" in name else integers(10, 5)
        header = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">i4").tobytes()
        (folder / name).write_bytes(gzip.compress(header + values.tobytes()))


def write_mnist(folder):
    images = {f"x_{part}": integers(256, 5, 28, 28) for part in ("train", "test")}
    np.savez(folder / "mnist.npz", **images, y_train=integers(10, 5), y_test=integers(10, 5))


def write_california_housing(folder):
    np.savez(folder / "california_housing.npz", x=np.random.rand(700, 8), y=np.random.rand(700))


def write_imdb(folder):
    reviews = np.fromiter(((integers(30, length) + 1).tolist() for length in range(1, 21)), object)
    np.savez(folder / "imdb.npz", x_train=reviews[::2], x_test=reviews[1::2], y_train=range(10), y_test=range(10))
    (folder / "imdb_word_index.json").write_text(json.dumps({"the": 1}))


def write_archive(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, value in members.items():
            member, data = tarfile.TarInfo(name), pickle.dumps(value, protocol=3)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


WRITERS = {
    "fashion_mnist": write_fashion_mnist,
    "mnist": write_mnist,
    "california_housing": write_california_housing,
    "imdb": write_imdb,
}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fashion_mnist", {}),
        ("mnist", {}),
        ("california_housing", {}),
        ("california_housing", {"version": "small", "test_split": 0.3, "seed": 1}),
        ("imdb", {}),
        ("imdb", {"num_words": 20, "skip_top": 5, "maxlen": 12, "seed": 1}),
        ("imdb", {"num_words": 20, "start_char": None, "oov_char": None, "index_from": 0}),
    ],
)
def test_downloaded_and_local_files_give_what_keras_gives(server, monkeypatch, name, arguments):
    ours, theirs = getattr(datasets, name), importlib.import_module(f"keras.src.datasets.{name}")
    WRITERS[name](server.folder)
    monkeypatch.setattr(theirs, "get_file", lambda *_, origin, **__: server.folder / origin.rpartition("/")[2])
    expected = theirs.load_data(**arguments)
    np.testing.assert_equal(ours.load_data(**arguments, folder=server.folder), expected)
    assert not server.requests
    with pytest.raises(ValueError, match="does not match"):
        ours.load_data(**arguments)
    for file in ours.CHECKSUMS:
        monkeypatch.setitem(ours.CHECKSUMS, file, hashlib.sha256((server.folder / file).read_bytes()).hexdigest())
    np.testing.assert_equal(ours.load_data(**arguments), expected)


@pytest.mark.parametrize("name", [*WRITERS, "cifar10", "cifar100"])
def test_checksums_are_those_that_keras_knows(name):
    source = Path(importlib.import_module(f"keras.src.datasets.{name}").__file__).read_text()
    assert all(file in source and checksum in source for file, checksum in getattr(datasets, name).CHECKSUMS.items())


def test_word_index(server):
    write_imdb(server.folder)
    assert datasets.imdb.get_word_index(folder=server.folder) == {"the": 1}


def test_cifar10(server):
    images, labels = integers(256, 6, 2, 3072), integers(10, 6, 2)
    names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    members = {f"cifar/{names[i]}": {"data": images[i], "labels": labels[i].tolist()} for i in (3, 5, 2, 0, 4, 1)}
    write_archive(server.folder / "cifar-10-python.tar.gz", members)
    x, y = images.reshape(12, 3, 32, 32).transpose(0, 2, 3, 1), labels.reshape(12, 1)
    np.testing.assert_equal(datasets.cifar10.load_data(server.folder), ((x[:10], y[:10]), (x[10:], y[10:])))


@pytest.mark.parametrize(("mode", "label"), [("fine", 99), ("coarse", 19)])
def test_cifar100(server, mode, label):
    batch = {"data": integers(256, 1, 3072), "fine_labels": [99], "coarse_labels": [19]}
    write_archive(server.folder / "cifar-100-python.tar.gz", {"cifar/train": batch, "cifar/test": batch})
    (x, y), _ = datasets.cifar100.load_data(mode, server.folder)
    assert (x.shape, y.tolist()) == ((1, 32, 32, 3), [[label]])


def test_a_pickle_may_hold_only_arrays(server):
    write_archive(server.folder / "cifar-100-python.tar.gz", {"train": print})
    with pytest.raises(ValueError, match=r"cifar-100-python.tar.gz: it refers to builtins.print"):
        datasets.cifar100.load_data(folder=server.folder)


def test_missing_and_truncated_files_are_named(server):
    with pytest.raises(FileNotFoundError, match="train-images"):
        datasets.fashion_mnist.load_data(server.folder)
    write_fashion_mnist(server.folder)
    path = server.folder / "t10k-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match=r"Cannot read .*t10k-images"):
        datasets.fashion_mnist.load_data(server.folder)
