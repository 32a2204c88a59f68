"""Files fetched once, checked against a checksum, and kept in the user's cache folder."""

import os
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from numpy.typing import NDArray

from clarinet import settings

ORIGIN = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"

Location = str | os.PathLike[str]
Split = tuple[NDArray[Any], NDArray[Any]]


def get_file(
    fname: Location | None = None,
    origin: str | None = None,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: Location = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: str = "auto",
    cache_dir: Location | None = None,
    force_download: bool = False,
) -> str:
    """Downloads `origin` as `cache_dir/cache_subdir/fname`, unless a file with the right hash is there already.

    Returns the file's path or, with `extract`, that of a folder holding the archive's contents.
    """
    import pooch

    if origin is None:
        raise ValueError("get_file needs the `origin` to download from.")
    if archive_format not in ("auto", "tar", "zip"):
        raise ValueError(f'archive_format must be "auto", "tar" or "zip", but got {archive_format!r}.')
    name = os.fspath(fname or urlsplit(origin).path.rpartition("/")[2])
    if name in ("", "..") or name != Path(name).name:
        raise ValueError(f"fname must be the name of a file, without a folder, but got {name!r}.")
    checksum = _checksum(file_hash, hash_algorithm) if file_hash else _checksum(md5_hash, "md5")
    folder = Path(cache_dir or settings.cache_folder()).expanduser() / cache_subdir
    file, contents = folder / name, folder / f"{name.partition('.')[0]}_extracted"
    if (extract or untar) and not (fname and "." in name):
        file, contents = folder / f"{name}_archive", file

    def fetch(into: Path) -> None:
        try:
            pooch.retrieve(origin, checksum, file.name, into, progressbar=True)
        except OSError as error:
            raise OSError(f"Cannot download {origin}: {error}") from None

    if force_download:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:  # The old file stays if the download fails.
            fetch(Path(staging))
            Path(staging, file.name).replace(file)
    else:
        fetch(folder)
    if not (extract or untar):
        return str(file)
    _extract(file, contents, "tar" if untar else archive_format)
    return str(contents)


@contextmanager
def published(
    name: str, checksum: str, folder: Location | None, subfolder: str = "", fname: str = ""
) -> Iterator[BinaryIO]:
    """Opens one of a data set's files, and names it in the error if its contents cannot be read.

    Only a download is held to `checksum`: distributions compress the same data afresh.
    """
    if folder is None:
        path = Path(
            get_file(fname or name, ORIGIN + name, file_hash=checksum, cache_subdir=Path("datasets", subfolder))
        )
    else:
        path = Path(folder).expanduser() / (fname or name)
    with path.open("rb") as file:
        try:
            yield file
        except Exception as error:  # Each of gzip, zlib, zip, tar and pickle has errors of its own.
            raise ValueError(f"Cannot read {path}: {error}") from error


def _checksum(digest: str | None, algorithm: str) -> str | None:
    if algorithm not in ("auto", "md5", "sha256"):
        raise ValueError(f'hash_algorithm must be "auto", "md5" or "sha256", but got {algorithm!r}.')
    if digest and algorithm == "auto":
        algorithm = "sha256" if len(digest) == 64 else "md5"
    return digest and f"{algorithm}:{digest}"


def _extract(archive: Path, folder: Path, archive_format: str) -> None:
    if archive_format != "zip" and tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            try:
                tar.extractall(folder, filter="data")
            except tarfile.FilterError as error:
                raise ValueError(f"Cannot extract {archive}: {error}.") from None
    elif archive_format != "tar" and zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as members:
            members.extractall(folder)
    else:
        kind = "tar or zip" if archive_format == "auto" else archive_format
        raise ValueError(f"Cannot extract {archive}: it is not a {kind} archive.")
