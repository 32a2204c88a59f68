"""The files that layers keep in a `.keras` archive beside their weights, such as vocabularies."""

import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

from clarinet.saving import mismatch
from clarinet.saving.owners import owners

_ROOT = "assets"


def keepers(model: Any, method: str = "save_assets") -> dict[str, Any]:
    return {path: owner for path, owner in owners(model).items() if hasattr(owner, method)}


def write(stream: IO[bytes], model: Any) -> None:
    """Adds to an archive what each layer's `save_assets(folder)` writes."""
    if not (layers := keepers(model)):
        return
    with tempfile.TemporaryDirectory() as top, zipfile.ZipFile(stream, "a") as archive:
        for path, layer in layers.items():
            layer.save_assets(_folder(top, path))
        for file in sorted(filter(Path.is_file, Path(top).rglob("*"))):
            archive.write(file, file.relative_to(top))


def read(stream: IO[bytes], model: Any, skip_mismatch: bool = False) -> None:
    """Calls each layer's `load_assets(folder)`. The archive's size must have been checked."""
    if not (layers := keepers(model, "load_assets")):
        return
    with tempfile.TemporaryDirectory() as top, zipfile.ZipFile(stream) as archive:
        # zipfile makes no links, and keeps every name inside the folder.
        archive.extractall(top, [name for name in archive.namelist() if name.startswith(f"{_ROOT}/")])
        for path, layer in layers.items():
            with mismatch.skipped_if(skip_mismatch):
                layer.load_assets(_folder(top, path))


def _folder(top: str, path: str) -> str:
    folder = Path(top, _ROOT, path)
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)
