import os
import signal
import subprocess
import sys

import pytest

import clarinet
from tests.saving.models import perceptron

pytestmark = [pytest.mark.usefixtures("reference"), pytest.mark.skipif(os.name != "posix", reason="POSIX files")]

SAVE_PAST_A_LIMIT = """
import resource, signal, sys
import clarinet
from pathlib import Path
model = clarinet.Sequential([clarinet.Input((200,)), clarinet.layers.Dense(200)])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
model.save(sys.argv[1])
"""


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
@pytest.mark.parametrize("killed", [False, True], ids=["out_of_space", "killed"])
def test_a_failed_save_leaves_the_previous_file(tmp_path, name, killed):
    path = tmp_path / name
    path.write_bytes(b"previous")
    command = [sys.executable, "-c", SAVE_PAST_A_LIMIT, path, "SIG_DFL" if killed else "SIG_IGN"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert path.read_bytes() == b"previous"
    if killed:
        assert result.returncode == -signal.SIGXFSZ
    else:
        assert result.stderr.endswith(f"File too large: '{path}'\n")
        assert list(tmp_path.iterdir()) == [path]


def test_permissions_and_symlinks_are_kept(tmp_path):
    model, _ = perceptron(clarinet)
    target, link, plain = tmp_path / "runs" / "model.keras", tmp_path / "latest.keras", tmp_path / "plain"
    model.save(target)
    plain.touch()
    assert target.stat().st_mode == plain.stat().st_mode
    target.write_bytes(b"previous")
    target.chmod(0o640)
    link.symlink_to(target)
    model.save(link)
    assert link.is_symlink()
    assert (target.stat().st_mode & 0o777, target.read_bytes()[:2]) == (0o640, b"PK")


def test_a_folder_is_not_replaced(tmp_path):
    (tmp_path / "model.keras").mkdir()
    with pytest.raises(PermissionError, match=r"model\.keras"):
        perceptron(clarinet)[0].save(tmp_path / "model.keras")


@pytest.mark.parametrize(("answer", "kept"), [("", True), ("n", True), ("Y", False)])
def test_asks_before_overwriting(tmp_path, monkeypatch, answer, kept):
    path = tmp_path / "model.keras"
    path.write_bytes(b"previous")
    monkeypatch.setattr("builtins.input", lambda _: answer)
    perceptron(clarinet)[0].save(path, overwrite=False)
    assert (path.read_bytes() == b"previous") == kept
