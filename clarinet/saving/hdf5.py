"""HDF5 files as arrays by path: written with checksums, and read without leaving the file."""

import json
import math
import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from clarinet.graph import dtypes
from clarinet.saving import limits
from clarinet.version import __version__

_BUILT_IN_FILTERS = {1, 2, 3}  # gzip, shuffle and Fletcher-32. Any other may load a plugin.
_BFLOAT16 = np.dtype("V2")  # HDF5 has no such type, so Keras stores two opaque bytes.


def _checksum(array: NDArray[Any]) -> int:
    return zlib.crc32(array.reshape(-1).view("uint8").data)


class Writer:
    def __init__(self, file: Any) -> None:
        self.file = file
        self.checksums: dict[str, int] = {}

    def array(self, path: str, value: Any) -> None:
        array = np.asarray(value, order="C")
        if array.dtype.kind not in "biufS" and array.dtype.name != "bfloat16":
            raise TypeError(f"A file holds arrays of numbers or bytes, but {path} has dtype {array.dtype}.")
        if array.dtype.name == "bfloat16":
            self.file.create_dataset(path, data=array.view(_BFLOAT16)).attrs["dtype"] = "bfloat16"
        else:
            self.file.create_dataset(path, data=array)
        self.checksums[path] = _checksum(array)

    def attribute(self, group: str, name: str, value: str | Sequence[str]) -> None:
        """Writes text with a fixed length, which keeps it out of HDF5's global heap, where damage goes unnoticed."""
        array = np.array(value.encode() if isinstance(value, str) else [text.encode() for text in value], "S")
        self.file.require_group(group or "/").attrs[name] = array
        self.checksums[f"{group}@{name}"] = _checksum(array)

    def label(self, group: str, name: str) -> None:
        """Names a group for those who browse the file. Loading never reads it."""
        self.file.require_group(group).attrs["name"] = name


@contextmanager
def writing(stream: IO[bytes]) -> Iterator[Writer]:
    import h5py

    # From HDF5 1.8 on, a file's own structure has checksums, and an attribute may pass 64 KB.
    with h5py.File(stream, "w", libver=("v108", "v108")) as file:
        writer = Writer(file)
        writer.attribute("", "clarinet_version", __version__)
        yield writer
        file.attrs["clarinet_format"] = limits.FORMAT
        file.attrs["clarinet_checksums"] = np.bytes_(json.dumps(writer.checksums).encode())


class Reader:
    """Checks a whole file's structure at once, and each array or attribute against its checksum as it is read."""

    def __init__(self, file: Any) -> None:
        self.groups = {"": file}
        self.datasets: dict[str, Any] = {}
        self.members: defaultdict[str, list[str]] = defaultdict(list)  # The names of each group's datasets.
        self.bytes = 0
        self.checksums: dict[str, int] | None = None
        if "clarinet_format" in file.attrs:
            limits.check_format(file.attrs["clarinet_format"])
            self.checksums = limits.parse_json(file.attrs["clarinet_checksums"])
        self._survey()
        limits.check_expansion(self.bytes, file.id.get_filesize())

    def array(self, path: str) -> NDArray[Any]:
        array = self._verified(path, np.asarray(self.datasets[path][()]))
        return array.view(dtypes.NUMPY["bfloat16"]) if array.dtype == _BFLOAT16 else array

    def stored(self, path: str) -> "Stored":
        if path not in self.datasets:
            raise ValueError(f"It is corrupted: {path} is missing.")
        return Stored(self, path)

    def has(self, group: str, name: str) -> bool:
        return group in self.groups and name in self.groups[group].attrs

    def texts(self, group: str, name: str) -> list[str]:
        """The strings of an attribute. Keras splits a long one into `name0`, `name1`, ..."""
        if not self.has(group, name):
            parts: list[list[str]] = []
            while self.has(group, f"{name}{len(parts)}"):
                parts.append(self.texts(group, f"{name}{len(parts)}"))
            return [text for part in parts for text in part]
        attributes = self.groups[group].attrs
        stored = attributes.get_id(name)
        array = self._verified(f"{group}@{name}", np.asarray(attributes[name], stored.dtype))
        return [text.decode() if isinstance(text, bytes) else text for text in array.reshape(-1)]

    def _verified(self, key: str, array: NDArray[Any]) -> NDArray[Any]:
        if self.checksums is not None and self.checksums.get(key) != _checksum(array):
            raise ValueError(f"It is corrupted: {key} does not match its checksum.")
        return array

    def _survey(self) -> None:
        import h5py

        pending, seen = [""], {self.groups[""].id}
        while pending:
            parent = pending.pop()
            for name in self.groups[parent]:
                path = posixpath.join(parent, name)
                is_plain = self.groups[parent].id.links.get_info(name.encode()).type == h5py.h5l.TYPE_HARD
                if not is_plain or (member := self.groups[parent][name]).id in seen:
                    raise ValueError(f"{path} is an HDF5 link, and links are never followed.")
                if path.count("/") >= limits.MAX_DEPTH:
                    raise ValueError(f"Its groups are nested more than {limits.MAX_DEPTH} deep.")
                seen.add(member.id)
                if isinstance(member, h5py.Group):
                    self.groups[path] = member
                    pending.append(path)
                else:
                    self._admit(path, member)
                    self.members[parent].append(name)

    def _admit(self, path: str, dataset: Any) -> None:
        if dataset.external or dataset.is_virtual:
            raise ValueError(f"{path} is stored in another file, and other files are never opened.")
        options = dataset.id.get_create_plist()
        if any(options.get_filter(index)[0] not in _BUILT_IN_FILTERS for index in range(options.get_nfilters())):
            raise ValueError(f"{path} needs an HDF5 filter other than gzip.")
        if dataset.dtype.kind not in "biufS" and dataset.dtype != _BFLOAT16:
            raise ValueError(f"{path} has dtype {dataset.dtype}, but weights are numbers.")
        self.bytes += max(math.prod(dataset.shape), math.prod(dataset.chunks or ())) * dataset.dtype.itemsize
        self.datasets[path] = dataset


class Stored:
    """An array that is read when NumPy asks for it."""

    def __init__(self, file: Reader, path: str) -> None:
        self.file, self.path, self.shape = file, path, file.datasets[path].shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.file.array(self.path), dtype)


@contextmanager
def reading(stream: IO[bytes]) -> Iterator[Reader]:
    import h5py

    try:
        file = h5py.File(stream, "r")
    except OSError as error:
        raise ValueError(f"It is truncated, corrupted or not a model's file: {error}.") from None
    with file:
        yield Reader(file)
