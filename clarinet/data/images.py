"""Pictures to and from files and arrays, through Pillow."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarinet import config
from clarinet.extras import needed
from clarinet.layers import arguments
from clarinet.serialization import one_of

COLOR_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}
_INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "hamming", "box", "lanczos")


def pillow() -> Any:
    needed("PIL.ImageOps", "images")  # It imports PIL.Image.
    return needed("PIL", "images")


def load_img(
    path: Any,
    color_mode: str = "rgb",
    target_size: Sequence[int] | None = None,
    interpolation: str = "nearest",
    keep_aspect_ratio: bool = False,
) -> Any:
    """The picture in a file as a Pillow image with 8 bits a channel, turned upright as its EXIF data says.

    It is resized to the (height, width) `target_size`, from its middle part if `keep_aspect_ratio`.
    """
    mode, library = COLOR_MODES[one_of("color mode", color_mode, COLOR_MODES)], pillow()
    resampling = library.Image.Resampling[one_of("interpolation", interpolation, _INTERPOLATIONS).upper()]
    with library.Image.open(path) as file:
        image = library.ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255.
        image = library.Image.fromarray((np.asarray(image).clip(0, 2**16 - 1) >> 8).astype("uint8"))
    image = (image.convert("RGBA") if "transparency" in image.info else image).convert(mode)
    if target_size is None:
        return image
    height, width = arguments.counts("target_size", tuple(target_size)[:2], 2)
    if keep_aspect_ratio:
        rows, columns = middle((image.height, image.width), (height, width))
        return image.resize((width, height), resampling, (columns.start, rows.start, columns.stop, rows.stop))
    return image.resize((width, height), resampling)


def middle(size: Sequence[int], like: Sequence[int]) -> tuple[slice, ...]:
    """The largest central part of a (height, width) that has the proportions of another."""
    fitting = (size[1] * like[0] // like[1], size[0] * like[1] // like[0])
    kept = [max(min(whole, fit), 1) for whole, fit in zip(size, fitting, strict=True)]
    return tuple(slice((whole - part) // 2, (whole + part) // 2) for whole, part in zip(size, kept, strict=True))


def img_to_array(img: Any, data_format: str | None = None, dtype: Any = None) -> NDArray[Any]:
    """An image as (height, width, channels), or with its channels first."""
    array = np.asarray(img, dtype or config.floatx())
    if array.ndim not in (2, 3):
        raise ValueError(f"An image has 2 or 3 axes, but got shape {array.shape}.")
    array = np.atleast_3d(array)
    return np.moveaxis(array, -1, 0) if arguments.data_format(data_format) == "channels_first" else array


def array_to_img(x: Any, data_format: str | None = None, scale: bool = True, dtype: Any = None) -> Any:
    """A Pillow image of 1, 3 or 4 channels. `scale` stretches the values to run from 0 to 255."""
    array = given = np.asarray(x, dtype or config.floatx())
    if array.ndim == 3 and arguments.data_format(data_format) == "channels_first":
        array = np.moveaxis(array, 0, -1)
    if array.ndim != 3 or array.shape[-1] not in (1, 3, 4):
        raise ValueError(f"An image has 3 axes and 1, 3 or 4 channels, but got shape {given.shape}.")
    if scale:
        array = (array - array.min()) / (np.ptp(array) or 1) * 255
    is_grey = array.shape[-1] == 1
    limit = 2**16 if is_grey else 2**8
    if (outside := array[~((array > -1) & (array < limit))]).size:
        raise ValueError(f"The values of this image must run from 0 to {limit - 1}, but one is {outside[0]}.")
    array = array.astype("uint8" if array.max() < 2**8 else "uint16")
    return pillow().Image.fromarray(array[..., 0] if is_grey else array)


def save_img(
    path: Any, x: Any, data_format: str | None = None, file_format: str | None = None, scale: bool = True, **kwargs: Any
) -> None:
    """Writes `array_to_img(x)`, by default in the format of the path's extension. `kwargs` go to Pillow's `save`."""
    image = array_to_img(x, data_format, scale)
    is_jpeg = (file_format or Path(str(path)).suffix[1:]).lower() in ("jpg", "jpeg")
    if is_jpeg and image.mode == "RGBA":
        warnings.warn("JPEG has no alpha channel, so it is left out.", stacklevel=2)
        image = image.convert("RGB")
    image.save(path, "jpeg" if is_jpeg else file_format, **kwargs)
