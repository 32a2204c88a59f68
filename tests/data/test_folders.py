from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clarinet import Sequential, layers, ops, utils
from tests.checks import assert_close

pytestmark = pytest.mark.usefixtures("reference")

NOISE = np.random.default_rng(0).integers(0, 256, (9, 14, 3), "uint8")


def place(root, name):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return root / name


def images(root, **options):
    return utils.image_dataset_from_directory(root, **{"shuffle": False, "verbose": False} | options)


@pytest.fixture
def reviews(tmp_path):
    for number in range(10):
        place(tmp_path, f"{'neg' if number < 5 else 'pos'}/{number}.txt").write_text(f"{number < 5} {number}")
    return tmp_path


@pytest.mark.parametrize("color_mode", ["rgb", "rgba", "grayscale"])
def test_pictures_are_read_as_people_save_them(color_mode, tmp_path):
    grey = Image.new("L", (6, 4), 100)
    for mode, name in [("L", "a.PNG"), ("LA", "b.png"), ("RGBA", "c.png"), ("CMYK", "d.JPG"), ("P", "deep/e.gif")]:
        grey.convert(mode).save(place(tmp_path, f"cats/{name}"))
    Image.fromarray(np.full((4, 6), 100 * 257, "uint16")).save(place(tmp_path, "dogs/f.png"))
    for stray in "cats/._a.PNG", "cats/Thumbs.db", "dogs/.ipynb_checkpoints/f.png", "__MACOSX/a.png", "README.txt":
        place(tmp_path, stray).write_text("stray")
    dataset = images(tmp_path, image_size=(2, 3), color_mode=color_mode)
    ((x, y),) = dataset
    assert dataset.class_names == ["cats", "dogs"] and y.tolist() == [0, 0, 0, 0, 0, 1] and x.dtype == "float32"
    pixel = {"rgb": [100] * 3, "rgba": [100, 100, 100, 255], "grayscale": [100]}[color_mode]
    assert_close(x.numpy(), np.broadcast_to(pixel, (6, 2, 3, len(pixel))))


def test_a_rotated_picture_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned a quarter clockwise.
    Image.fromarray(NOISE).save(path := tmp_path / "turned.png", exif=exif)
    assert_close(utils.img_to_array(utils.load_img(path)), np.rot90(NOISE, -1))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic", "lanczos3"])
@pytest.mark.parametrize("crop", [False, True])
def test_pictures_are_resized_as_by_the_op(interpolation, crop, tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "noise.png")
    options = {"interpolation": interpolation, "crop_to_aspect_ratio": crop, "data_format": "channels_first"}
    (x,) = images(tmp_path, labels=None, image_size=(12, 5), batch_size=None, **options)
    assert_close(x, ops.image.resize(NOISE.transpose(2, 0, 1).astype("float32"), (12, 5), **options))


def test_padding_keeps_the_whole_picture(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "noise.png")
    (x,) = images(tmp_path, labels=None, image_size=(13, 14), pad_to_aspect_ratio=True)
    assert_close(x[0], np.pad(NOISE, [(2, 2), (0, 0), (0, 0)]))


def test_a_damaged_picture_is_named(tmp_path):
    place(tmp_path, "cats/broken.jpg").write_text("no picture")
    with pytest.raises(ValueError, match=r"Cannot read .*broken\.jpg as an image"):
        list(images(tmp_path))


def test_arrays_and_images_convert_both_ways(tmp_path):
    utils.save_img(path := tmp_path / "noise.png", NOISE.transpose(2, 0, 1), "channels_first", scale=False)
    assert_close(utils.img_to_array(utils.load_img(path)), NOISE)
    square = utils.load_img(path, target_size=(9, 9), keep_aspect_ratio=True)
    assert_close(utils.img_to_array(square, dtype="uint8"), NOISE[:, 2:11])
    assert np.asarray(utils.array_to_img([[[-1], [0], [3]]])).tolist() == [[0, 63, 255]]
    with pytest.warns(UserWarning, match="no alpha"):
        utils.save_img(tmp_path / "alpha.JPG", np.ones((2, 2, 4)))
    with pytest.raises(ValueError, match="from 0 to 255, but one is 300"):
        utils.array_to_img(np.full((1, 1, 3), 300), scale=False)


def test_texts_lose_their_byte_order_marks_and_carriage_returns(tmp_path):
    for number, encoding in enumerate(["utf-8", "utf-8-sig", "utf-16"]):
        (tmp_path / f"{number}.TXT").write_bytes("thé\r\nvert!".encode(encoding))
    (texts,) = utils.text_dataset_from_directory(tmp_path, labels=None, max_length=8)
    assert texts.tolist() == ["thé\nvert"] * 3
    (tmp_path / "old.txt").write_bytes("thé vert".encode("latin-1"))
    with pytest.raises(ValueError, match=r"old\.txt as utf-8 text: byte 2"):
        list(utils.text_dataset_from_directory(tmp_path, labels=None))


def test_a_seed_splits_files_as_in_keras(reviews):
    options = {"validation_split": 0.3, "seed": 1}
    training, validation = utils.text_dataset_from_directory(reviews, subset="both", **options)
    assert [Path(path).stem for path in validation.file_paths] == ["7", "8", "5"]
    assert utils.text_dataset_from_directory(reviews, subset="training", **options).file_paths == training.file_paths
    (first, labels), (second, _) = training.repeat(2)
    assert first.tolist() != second.tolist() and labels.tolist() == [text.startswith("False") for text in first]


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({"label_mode": "binary"}, [0.0]),
        ({"label_mode": "categorical"}, [1.0, 0.0]),
        ({"labels": [0.5] * 10}, 0.5),
        ({"class_names": ["pos"]}, 0),
    ],
)
def test_labels_take_the_form_that_is_asked_for(options, first, reviews):
    ((_, labels),) = utils.text_dataset_from_directory(reviews, shuffle=False, **options)
    assert labels[0].tolist() == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_names": ["pos", "negs"]}, "neg"),
        ({"labels": [1, 2]}, "10 files, but 2 labels"),
        ({"class_names": ["pos"], "label_mode": "binary"}, "needs two classes"),
        ({"validation_split": 0.2}, "both or neither"),
        ({"validation_split": 0.2, "subset": "both"}, "pass a `seed`"),
        ({"validation_split": 0.01, "subset": "both", "seed": 0}, "leaves no validation"),
    ],
)
def test_a_mistake_is_named(options, message, reviews):
    with pytest.raises(ValueError, match=message):
        utils.text_dataset_from_directory(reviews, **options)


def test_a_model_adapts_to_a_folder_and_trains_on_it(reviews):
    dataset = utils.text_dataset_from_directory(reviews, label_mode="binary", batch_size=4).cache()
    vectorizer = layers.TextVectorization(output_mode="multi_hot")
    vectorizer.adapt(dataset.map(lambda text, label: text))
    model = Sequential([vectorizer, layers.Dense(1)])
    model.compile("sgd", "mse")
    history = model.fit(dataset, validation_data=dataset.take(1), epochs=5, verbose=0).history
    assert history["val_loss"][-1] < history["val_loss"][0]
