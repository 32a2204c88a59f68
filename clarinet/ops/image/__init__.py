"""Functions of one image or a batch of them."""

from clarinet.ops.image.colour import hsv_to_rgb, rgb_to_grayscale, rgb_to_hsv
from clarinet.ops.image.regions import crop_images, extract_patches, extract_patches_3d, gaussian_blur, pad_images
from clarinet.ops.image.resizing import resize
from clarinet.ops.image.warping import affine_transform, map_coordinates
