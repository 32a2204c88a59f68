"""Names that Keras keeps under `preprocessing.image`."""

from clarinet.data import array_to_img, img_to_array, load_img, save_img

__all__ = ["array_to_img", "img_to_array", "load_img", "save_img"]
