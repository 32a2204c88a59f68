"""Damaged files, and files that ask for more than a model needs, are refused by name and cause."""

import json
import zipfile
from functools import reduce

import h5py
import numpy as np
import pytest

import clarinet
from clarinet.saving import load_model
from tests.saving.models import branches, peak_memory, perceptron, save, state, trained

pytestmark = pytest.mark.usefixtures("reference")

FORMATS = ["model.keras", "model.h5", "model.weights.h5"]
KERNEL = "layers/dense_1/vars/0"


def rewrite(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | changes).items():
            archive.writestr(name, data)


def config_in(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("config.json"))


@pytest.mark.parametrize("name", FORMATS)
def test_damage_is_reported_and_changes_nothing(tmp_path, name):
    (source, _, _), (model, _, _) = trained(clarinet, perceptron), trained(clarinet, perceptron)
    path, before = save(source, tmp_path / name), state(model)
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[whole.index(source.get_weights()[-1].tobytes())] ^= 1
    for data, cause in [
        (flipped, "checksum"),
        (whole[:-9], "truncated"),
        (whole[:50], "truncated"),
        (b"", "truncated"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"{name}.*{cause}"):
            model.load_weights(path, skip_mismatch=True)
        np.testing.assert_equal(state(model), before)


@pytest.mark.parametrize("name", FORMATS[:2])
def test_no_flipped_bit_gives_another_model(tmp_path, name):
    model, _, _ = trained(clarinet, perceptron)
    path = save(model, tmp_path / name)
    whole, expected = path.read_bytes(), load_model(path).get_config()
    for position in np.random.choice(len(whole), 100):
        data = bytearray(whole)
        data[position] ^= 1 << np.random.randint(8)
        path.write_bytes(data)
        try:
            loaded = load_model(path)
        except ValueError as error:
            assert name in str(error)
        else:
            np.testing.assert_equal(state(loaded), state(model))
            assert loaded.get_config() == expected


def test_an_archive_without_our_checksums_is_held_to_those_of_zip(tmp_path):
    model, _ = perceptron(clarinet)
    path = save(model, tmp_path / "model.keras")
    rewrite(path, {"metadata.json": "{}"})
    path.write_bytes(path.read_bytes().replace(model.get_weights()[0].tobytes(), bytes(64)))
    with pytest.raises(ValueError, match=r"model\.weights\.h5 does not match its checksum"):
        load_model(path)


def test_newer_formats(tmp_path):
    model, _ = perceptron(clarinet)
    rewrite(save(model, tmp_path / "model.keras"), {"metadata.json": '{"clarinet_format": 2}'})
    with h5py.File(save(model, tmp_path / "model.h5"), "r+") as file:
        file.attrs["clarinet_format"] = 2
    for name in FORMATS[:2]:
        with pytest.raises(ValueError, match=f"{name}.*format 2.*upgrade"):
            load_model(tmp_path / name)


def virtual(file, other):
    layout = h5py.VirtualLayout((4, 5), "f4")
    layout[:] = h5py.VirtualSource(other, KERNEL, (4, 5))
    file.create_virtual_dataset(KERNEL, layout)


@pytest.mark.parametrize(
    ("replace", "cause"),
    [
        (lambda file, other: file.update({KERNEL: h5py.ExternalLink(other, KERNEL)}), "links are never followed"),
        (lambda file, other: file.update({KERNEL: h5py.SoftLink("/layers/dense/vars/0")}), "links are never followed"),
        (lambda file, other: file.update({KERNEL: file["layers"]}), "links are never followed"),
        (lambda file, other: file.create_dataset(KERNEL, (4, 5), "f4", external=other), "stored in another file"),
        (virtual, "stored in another file"),
        (lambda file, other: file.create_dataset(KERNEL, (4, 5), "f4", compression="lzf"), "filter"),
        (lambda file, other: file.create_dataset(KERNEL, data="text"), "weights are numbers"),
        (lambda file, other: file.create_dataset(KERNEL, (10**6, 10**6), "f4", chunks=(8, 8)), "declares 4,000,000,"),
        (lambda file, other: file.create_group("deep/" * 300), "nested more than 200"),
    ],
)
def test_weights_come_only_from_the_file_itself(tmp_path, replace, cause):
    model, _ = perceptron(clarinet)
    path, other = (save(model, tmp_path / f"{stem}.weights.h5") for stem in ("model", "other"))
    with h5py.File(path, "r+") as file:
        del file[KERNEL], file.attrs["clarinet_format"]
        replace(file, str(other))
    with pytest.raises(ValueError, match=rf"model\.weights\.h5.*{cause}"):
        model.load_weights(path)


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        ({"class_name": "Dens"}, "'Dens'; did you mean 'Dense'"),
        ({"module": "fractions", "class_name": "Fraction"}, "Unknown class 'Fraction'"),
        ({"module": "keras.utils", "class_name": "function", "config": "get_file"}, "Unknown function 'get_file'"),
        ({"class_name": "Lambda", "config": {"function": {"class_name": "__lambda__", "config": {}}}}, "never run"),
        ({"config": {"units": 10**9}}, "asks for 16,000,000,000 bytes"),
        ({"config": reduce(lambda inner, _: [inner], range(300), [])}, "nested more than 200"),
    ],
)
def test_a_config_names_only_known_classes_of_plausible_size(tmp_path, layer, cause):
    path = save(perceptron(clarinet)[0], tmp_path / "model.keras")
    config = config_in(path)
    config["config"]["layers"][1].update(layer)
    rewrite(path, {"config.json": json.dumps(config)})

    def load():
        with pytest.raises(ValueError, match=rf"model\.keras.*{cause}"):
            load_model(path)

    assert peak_memory(load) < 2**24


def test_an_archive_is_not_inflated_or_extracted(tmp_path):
    path = save(perceptron(clarinet)[0], tmp_path / "inner" / "model.keras")
    rewrite(path, {"../stray.txt": "text"})
    load_model(path)
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("assets/zeros", bytes(2**27))
    with pytest.raises(ValueError, match="It declares 134,"):
        load_model(path)


def places(value):
    """Each container inside `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.filterwarnings("ignore")
def test_any_config_gives_a_model_or_an_error_that_names_the_file(tmp_path):
    path = save(trained(clarinet, branches)[0], tmp_path / "model.keras")
    config = config_in(path)
    slots, values = list(places(config)), [None, -1, 10**12, 0.5, "", "left", [], {}, [[0]], {"class_name": "Model"}]
    for _ in range(60):
        container, key = slots[np.random.randint(len(slots))]
        original, container[key] = container[key], values[np.random.randint(len(values))]
        rewrite(path, {"config.json": json.dumps(config)})
        container[key] = original
        try:
            assert isinstance(load_model(path), clarinet.Model)
        except ValueError as error:
            assert "model.keras" in str(error)
