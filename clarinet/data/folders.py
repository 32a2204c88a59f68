"""Data sets of the files in a folder, which has a subfolder for each class."""

import codecs
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet.data import images
from clarinet.data.dataset import Dataset, from_rows
from clarinet.data.encoding import to_categorical
from clarinet.layers import arguments
from clarinet.ops.image.resizing import INTERPOLATIONS, taps
from clarinet.serialization import one_of

Location = str | os.PathLike[str]

_IMAGE_EXTENSIONS = (".bmp", ".gif", ".jpeg", ".jpg", ".png")


def image_dataset_from_directory(
    directory: Location,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    color_mode: str = "rgb",
    batch_size: int | None = 32,
    image_size: arguments.Sizes = (256, 256),
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    interpolation: str = "bilinear",
    follow_links: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    data_format: str | None = None,
    format: str = "tf",
    verbose: bool = True,
) -> Any:
    """Batches of float32 images from 0 to 255, of (height, width) `image_size`, with their labels.

    `labels` is "inferred" from the subfolders, None, or a list in the order of the sorted paths. With
    `validation_split`, `subset` picks the "training" files, the "validation" files, or a Dataset of each for "both".
    """
    one_of("format", format, ("tf",))
    one_of("color mode", color_mode, images.COLOR_MODES)
    interpolation = one_of("interpolation", interpolation.lower(), INTERPOLATIONS)
    size, data_format = arguments.counts("image_size", image_size, 2), arguments.data_format(data_format)
    if crop_to_aspect_ratio and pad_to_aspect_ratio:
        raise ValueError("Images can be cropped or padded to the aspect ratio, but not both.")
    images.pillow()

    def read(path: str) -> NDArray[Any]:
        try:
            image = np.atleast_3d(images.load_img(path, color_mode))
        except (OSError, SyntaxError) as error:  # Pillow raises either for a damaged file.
            raise ValueError(f"Cannot read {path} as an image: {error}.") from None
        if crop_to_aspect_ratio:
            image = image[images.middle(image.shape[:2], size)]
        image = (_padded if pad_to_aspect_ratio else _resized)(image, size, interpolation)
        return images.img_to_array(image, data_format, "float32")

    def read_all(paths: list[str]) -> NDArray[Any]:
        with ThreadPoolExecutor(os.cpu_count(), "clarinet-images") as pool:
            return np.stack(list(pool.map(read, paths)))

    files = _Files(directory, _IMAGE_EXTENSIONS, labels, label_mode, class_names, follow_links)
    return files.datasets(read_all, batch_size, shuffle, seed, validation_split, subset, verbose)


def text_dataset_from_directory(
    directory: Location,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    batch_size: int | None = 32,
    max_length: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    follow_links: bool = False,
    format: str = "tf",
    verbose: bool = True,
) -> Any:
    """Batches of the texts in `.txt` files, cut to `max_length` characters. See `image_dataset_from_directory`."""
    one_of("format", format, ("tf",))
    length = None if max_length is None else arguments.count("max_length", max_length)

    def read_all(paths: list[str]) -> NDArray[Any]:
        return np.array([_text(path)[:length] for path in paths], object)

    files = _Files(directory, (".txt",), labels, label_mode, class_names, follow_links)
    return files.datasets(read_all, batch_size, shuffle, seed, validation_split, subset, verbose)


class _Files:
    """The `paths` under a folder, in Keras's order, with their `targets` and `class_names` if they have labels."""

    def __init__(
        self,
        directory: Location,
        extensions: tuple[str, ...],
        labels: Any,
        label_mode: str | None,
        class_names: Sequence[str] | None,
        follow_links: bool,
    ) -> None:
        one_of("label mode", label_mode, ("int", "categorical", "binary", None))
        labels = None if label_mode is None else labels
        subfolders = sorted(x.name for x in os.scandir(directory) if x.is_dir() and not _is_hidden(x.name))
        self.class_names: list[str] | None = None
        if isinstance(labels, str):
            one_of("value of `labels`", labels, ("inferred",))
            self.class_names = [one_of("class folder", name, subfolders) for name in class_names or subfolders]
            groups = [_found(os.path.join(directory, name), extensions, follow_links) for name in self.class_names]
            labels = [label for label, group in enumerate(groups) for _ in group]
        elif class_names is not None:
            raise ValueError('`class_names` names subfolders, so it needs `labels="inferred"` and a `label_mode`.')
        else:
            groups = [_found(os.fspath(directory), extensions, follow_links)]
        self.paths = [path for group in groups for path in group]
        if not self.paths:
            place = directory if self.class_names is None else f"the subfolders of {directory}"
            raise ValueError(f"There are no {', '.join(extensions)} files in {place}.")
        self.targets = None if labels is None else self._encoded(np.asarray(labels), label_mode)

    def _encoded(self, labels: NDArray[Any], label_mode: str | None) -> NDArray[Any]:
        if len(labels) != len(self.paths):
            raise ValueError(f"There are {len(self.paths)} files, but {len(labels)} labels.")
        self.class_names = self.class_names or [str(label) for label in np.unique(labels)]
        if label_mode == "categorical":
            return to_categorical(labels, len(self.class_names)).astype("float32")
        if label_mode == "binary":
            if len(self.class_names) != 2:
                raise ValueError(f'`label_mode="binary"` needs two classes, but there are {len(self.class_names)}.')
            return labels[:, None].astype("float32")
        return labels.astype("int32") if np.array_equal(labels, labels.astype("int32")) else labels

    def datasets(
        self,
        read: Callable[[list[str]], NDArray[Any]],
        batch_size: int | None,
        shuffle: bool,
        seed: int | None,
        validation_split: float | None,
        subset: str | None,
        verbose: bool,
    ) -> Any:
        one_of("subset", subset, ("training", "validation", "both", None))
        if bool(validation_split) != bool(subset):
            raise ValueError("`validation_split` and `subset` go together: pass both or neither.")
        if subset and shuffle and seed is None:
            raise ValueError("With `validation_split`, pass a `seed` or `shuffle=False`, or the subsets would overlap.")
        say = print if verbose else str
        classes = f" belonging to {len(self.class_names)} classes" if self.class_names else ""
        say(f"Found {len(self.paths)} files{classes}.")
        order = np.arange(len(self.paths))
        if shuffle and seed is not None:
            np.random.RandomState(seed).shuffle(order)  # Keras's draw, so that a seed splits the files alike in both.
        if not subset:
            return self._dataset(read, order, batch_size, shuffle, seed)
        size = len(order) - int(arguments.within("validation_split", validation_split, 0, 1) * len(order))
        datasets: list[Dataset] = []
        for name, rows in (("training", order[:size]), ("validation", order[size:])):
            if subset in (name, "both"):
                if not rows.size:
                    raise ValueError(f"`validation_split={validation_split}` of {len(order)} files leaves no {name}.")
                say(f"Using {len(rows)} files for {name}.")
                datasets.append(self._dataset(read, rows, batch_size, shuffle and not datasets, seed))
        return datasets if subset == "both" else datasets[0]

    def _dataset(
        self, read: Callable[[list[str]], Any], rows: Any, batch_size: int | None, shuffle: bool, seed: int | None
    ) -> Dataset:
        paths = [self.paths[row] for row in rows]

        def batch(places: NDArray[Any]) -> Any:
            x = read([paths[place] for place in places])
            return x if self.targets is None else (x, self.targets[rows[places]])

        dataset = from_rows(batch, len(paths), batch_size, shuffle, seed)
        dataset.class_names, dataset.file_paths = self.class_names, list(paths)
        return dataset


def _is_hidden(name: str) -> bool:
    """Systems and notebooks leave such things about: "._cat.jpg", ".ipynb_checkpoints"."""
    return name.startswith(".") or name == "__MACOSX"


def _found(top: str, extensions: tuple[str, ...], follow_links: bool) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(top, onerror=_raise, followlinks=follow_links):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        found += [(folder, name) for name in names if name.lower().endswith(extensions) and not _is_hidden(name)]
    return [os.path.join(*parts) for parts in sorted(found)]


def _raise(error: OSError) -> None:
    raise error


def _text(path: str) -> str:
    """A file's text without its byte order mark, and with each line ending as a newline."""
    data = Path(path).read_bytes()
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read {path} as {error.encoding} text: byte {error.start} is not valid.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _resized(image: NDArray[Any], size: Sequence[int], interpolation: str) -> NDArray[Any]:
    """`ops.image.resize` in NumPy, since a device would compile anew for each size of picture."""
    for axis, count in enumerate(size):
        if count != image.shape[axis]:
            cells, weights = taps(image.shape[axis], count, interpolation, antialias=False)
            shaped = weights.astype("float32").T.reshape(-1, count, *(1,) * (2 - axis))
            image = np.sum([image.take(tap, axis) * weight for tap, weight in zip(cells.T, shaped, strict=True)], 0)
    return image


def _padded(image: NDArray[Any], size: Sequence[int], interpolation: str) -> NDArray[Any]:
    """The whole image, as large as fits in `size`, between black bars."""
    scale = min(map(Fraction, size, image.shape))
    top, left = (int((whole - part * scale) / 2) for whole, part in zip(size, image.shape, strict=False))
    height, width = (max(int(part * scale), 1) for part in image.shape[:2])
    canvas = np.zeros((*size, image.shape[2]), "float32")
    canvas[top : top + height, left : left + width] = _resized(image, (height, width), interpolation)
    return canvas
