import hashlib
import shutil
import tarfile
from pathlib import Path

import pytest

from clarinet.datasets import get_file


@pytest.fixture
def url(server):
    (server.folder / "notes.txt").write_bytes(b"first")
    return server.url + "notes.txt"


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_downloads_once_and_again_when_damaged(server, url, algorithm):
    checksum = hashlib.new(algorithm, b"first").hexdigest()
    path = Path(get_file(origin=url, file_hash=checksum))
    assert path == server.cache / "datasets" / "notes.txt"
    get_file(origin=url, file_hash=checksum)
    assert len(server.requests) == 1
    path.write_bytes(b"fir")
    get_file(origin=url, file_hash=checksum)
    assert path.read_bytes() == b"first"


def test_a_wrong_checksum_leaves_no_file(server, url):
    with pytest.raises(ValueError, match="does not match"):
        get_file(origin=url, md5_hash="0" * 32)
    assert not list((server.cache / "datasets").iterdir())


def test_a_forced_download_replaces_the_file_only_if_it_succeeds(server, url):
    path = Path(get_file("mine", url))
    (server.folder / "notes.txt").write_bytes(b"second")
    assert Path(get_file("mine", url, force_download=True)).read_bytes() == b"second"
    with pytest.raises(OSError, match=r"Cannot download .*absent.*404"):
        get_file("mine", server.url + "absent", force_download=True)
    assert path.read_bytes() == b"second"


@pytest.mark.parametrize(
    ("kind", "fname", "folder"),
    [("zip", None, "all.zip"), ("gztar", "data.tar.gz", "data_extracted"), ("tar", "data", "data")],
)
def test_extracts(server, url, tmp_path, kind, fname, folder):
    archive = shutil.move(shutil.make_archive(tmp_path / "all", kind, server.folder), server.folder)
    contents = Path(get_file(fname, server.url + Path(archive).name, extract=True))
    assert contents == server.cache / "datasets" / folder
    assert (contents / "notes.txt").read_bytes() == b"first"


def test_an_archive_stays_inside_its_folder(server, url):
    with tarfile.open(server.folder / "all.tar", "w") as archive:
        archive.add(server.folder / "notes.txt", "../outside.txt")
    with pytest.raises(ValueError, match="outside the destination"):
        get_file(origin=server.url + "all.tar", untar=True)
    assert not list(server.cache.rglob("outside.txt"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"origin": None}, "needs the `origin`"),
        ({"fname": "../notes.txt"}, "without a folder"),
        ({"file_hash": "00", "hash_algorithm": "crc"}, "hash_algorithm must be"),
        ({"archive_format": "rar"}, "archive_format must be"),
        ({"extract": True}, "not a tar or zip archive"),
    ],
)
def test_bad_arguments(url, arguments, message):
    with pytest.raises(ValueError, match=message):
        get_file(**{"origin": url, **arguments})
