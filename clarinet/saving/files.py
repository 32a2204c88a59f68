"""Saving and loading, from a path to a model and back."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from clarinet.saving import archive, assets, atomic, by_layer, by_path, hdf5, limits, progress, whole_h5
from clarinet.saving.owners import restored_on_failure
from clarinet.serialization import custom_object_scope, deserialize_keras_object, serialize_keras_object, sharing

Location = str | os.PathLike[str]


def save_model(model: Any, filepath: Location, overwrite: bool = True, include_optimizer: bool = True) -> None:
    """Writes the architecture, the weights and the state of training to a `.keras` or an `.h5` file.

    A file that is there already stays whole until the new one is. Without `overwrite`, the user is asked first.
    """
    path = Path(filepath)
    if path.suffix not in (".keras", ".h5", ".hdf5"):
        raise ValueError(f"The name of a model's file must end in .keras or .h5, but got {str(path)!r}.")
    if path.suffix != ".keras" and (keeper := next(iter(assets.keepers(model).values()), None)):
        raise ValueError(f"{keeper} has assets, such as a vocabulary, which only a .keras file holds.")
    config = _config_of(model, include_optimizer)
    if not _may_write(path, overwrite):
        return
    with atomic.replacing(path) as stream:
        if path.suffix == ".keras":
            with tempfile.TemporaryFile(dir=Path(stream.name).parent) as weights:  # HDF5 seeks; a zip member cannot.
                _write_weights(weights, model, include_optimizer)
                archive.write(stream, config, weights)
            assets.write(stream, model)
        else:
            with hdf5.writing(stream) as file:
                whole_h5.write(file, model, config)
                progress.write(file, model)


def load_model(
    filepath: Location, custom_objects: Mapping[str, Any] | None = None, compile: bool = True, safe_mode: bool = True
) -> Any:
    """The model in a `.keras` or an `.h5` file, compiled as it was and ready to train on.

    Classes and functions of your own must be registered, or be in `custom_objects`. No code in a file is ever run,
    whatever `safe_mode` is.
    """
    with _opened(filepath) as stream, custom_object_scope(custom_objects):
        return _read_model(stream, compile)


def save_weights(model: Any, filepath: Location, overwrite: bool = True) -> None:
    """Writes the weights and the state of training, without the architecture, to a `.weights.h5` file."""
    path = Path(filepath)
    if not path.name.endswith(".weights.h5"):
        raise ValueError(f"The name of a file of weights must end in .weights.h5, but got {str(path)!r}.")
    _require_built(model, "save")
    if _may_write(path, overwrite):
        with atomic.replacing(path) as stream:
            _write_weights(stream, model)


def load_weights(model: Any, filepath: Location, skip_mismatch: bool = False, by_name: bool = False) -> None:
    """Loads the weights of a file of any of the three formats. If that fails, the model is left as it was.

    `skip_mismatch` passes over the layers whose weights do not fit, with a warning. `by_name` pairs layers by their
    names instead of their order, which only a whole-model `.h5` file allows.
    """
    _require_built(model, "load")
    with _opened(filepath) as stream:
        weights = archive.read(stream)[1] if archive.is_archive(stream) else stream
        with hdf5.reading(weights) as file, restored_on_failure(model):
            _read_weights(file, model, skip_mismatch, by_name)
            if weights is not stream:
                assets.read(stream, model, skip_mismatch)


def _require_built(model: Any, action: str) -> None:
    if not model.built and not model.weights:  # A model with only a `train_step`, such as a GAN, is never called.
        raise ValueError(f"{model} has no weights to {action} yet; call it on data, or call `build(input_shape)`.")


def _may_write(path: Path, overwrite: bool) -> bool:
    return overwrite or not path.exists() or input(f"Overwrite {path}? [y/N] ").strip().lower() in ("y", "yes")


def _config_of(model: Any, include_optimizer: bool) -> dict[str, Any]:
    with sharing():
        config = serialize_keras_object(model)
    if not include_optimizer:
        config.pop("compile_config", None)
    try:
        return limits.parse_json(json.dumps(config))
    except ValueError as error:
        raise ValueError(f"{model} cannot be saved, as its file would not load. {error}") from None


def _write_weights(stream: IO[bytes], model: Any, include_optimizer: bool = True) -> None:
    with hdf5.writing(stream) as file:
        by_path.write(file, model, include_optimizer)
        progress.write(file, model)


@contextmanager
def _opened(filepath: Location) -> Iterator[IO[bytes]]:
    with open(filepath, "rb") as stream:
        try:
            yield stream
        except MemoryError:
            raise
        except Exception as error:  # A bad file can make h5py, zipfile or a constructor raise anything.
            cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
            raise ValueError(f"Cannot load {os.fspath(filepath)}. {cause}") from error


def _read_model(stream: IO[bytes], compile: bool) -> Any:
    config, weights = archive.read(stream) if archive.is_archive(stream) else (None, stream)
    with hdf5.reading(weights) as file:
        config = whole_h5.read_config(file) if config is None else config
        if not compile:
            config.pop("compile_config", None)
        with sharing(), limits.variables_in_proportion(file.bytes):
            model = deserialize_keras_object(config)
        if not hasattr(model, "load_own_variables"):
            raise ValueError(f"Its config describes a {type(model).__name__}, not a model.")
        _read_weights(file, model)
        if weights is not stream:
            assets.read(stream, model)
        if by_layer.is_layout_of(file) and getattr(model, "optimizer", None):
            whole_h5.read_optimizer(file, model.optimizer)
    return model


def _read_weights(file: hdf5.Reader, model: Any, skip_mismatch: bool = False, by_name: bool = False) -> None:
    values = progress.read(file)
    if by_layer.is_layout_of(file):
        by_layer.read(file, model, skip_mismatch, by_name)
    elif by_name:
        raise ValueError("It does not keep weights under the names of layers, so `by_name` cannot be used.")
    else:
        by_path.read(file, model, skip_mismatch)
    progress.restore(model, values)
