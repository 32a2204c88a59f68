"""The `.keras` file: a zip of a config and an HDF5 file, which are read in place, and of any assets."""

import io
import json
import shutil
import struct
import time
import zipfile
from typing import IO, Any, cast

from clarinet.saving import limits

KERAS_VERSION = "3.16.0"  # The release whose layouts we write.
WEIGHTS = "model.weights.h5"

_BLOCK = 2**20


def write(stream: IO[bytes], config: dict[str, Any], weights: IO[bytes]) -> None:
    metadata = {
        "keras_version": KERAS_VERSION,
        "date_saved": time.strftime("%Y-%m-%d@%H:%M:%S"),
        "clarinet_format": limits.FORMAT,
    }
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("metadata.json", json.dumps(metadata))
        archive.writestr("config.json", json.dumps(config))
        member = zipfile.ZipInfo(WEIGHTS, time.localtime()[:6])
        member.file_size = weights.seek(0, io.SEEK_END)  # Tells zipfile whether it needs 64-bit sizes.
        weights.seek(0)
        with archive.open(member, "w") as target:
            shutil.copyfileobj(weights, target, _BLOCK)


def is_archive(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(2) == b"PK"


def read(stream: IO[bytes]) -> tuple[dict[str, Any], IO[bytes]]:
    """The config, and the HDF5 file of weights."""
    try:
        with zipfile.ZipFile(stream) as archive:
            limits.check_expansion(sum(member.file_size for member in archive.infolist()), stream.seek(0, io.SEEK_END))
            version = _json(archive, "metadata.json").get("clarinet_format", 0)
            limits.check_format(version)
            # Our weights have checksums of their own, which saves this pass over them.
            if not version and (damaged := archive.testzip()):
                raise ValueError(f"It is corrupted: {damaged} does not match its checksum.")
            config, member = _json(archive, "config.json"), _member(archive, WEIGHTS)
            if member.compress_type == zipfile.ZIP_STORED:
                return config, cast(IO[bytes], _Stored(stream, member))
            return config, io.BytesIO(_contents(archive, member))
    except (zipfile.BadZipFile, EOFError) as error:
        raise ValueError(f"It is truncated or corrupted: {error}.") from None


def _member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    if name not in archive.namelist():
        raise ValueError(f"It is a zip archive without {name}.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise ValueError("It is compressed by a method other than deflate.")  # zipfile inflates those without bound.
    return archive.getinfo(name)


def _contents(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size)


def _json(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    member = _member(archive, name)
    limits.check_json_size(member.file_size)
    return limits.parse_json(_contents(archive, member))


class _Stored(io.RawIOBase):
    """An uncompressed member as a file. zipfile's own reads again from the start whenever it seeks back."""

    def __init__(self, stream: IO[bytes], member: zipfile.ZipInfo) -> None:
        stream.seek(member.header_offset + 26)  # A header ends with the lengths of the name and extras that follow it.
        lengths = struct.unpack("<HH", stream.read(4))
        self.stream, self.start, self.position = stream, stream.tell() + sum(lengths), 0
        self.size = min(member.file_size, stream.seek(0, io.SEEK_END) - self.start)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        self.stream.seek(self.start + self.position)
        count = cast(io.BufferedIOBase, self.stream).readinto(memoryview(buffer)[: max(self.size - self.position, 0)])
        self.position += count
        return count
