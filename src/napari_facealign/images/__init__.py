"""Find images, and read their sizes, pixels and frames."""

from .find import Listing, find_images, is_image, list_images, may_have_frames, natural_key
from .fingerprint import fingerprint
from .info import MAX_FRAMES, MAX_PIXELS, ImageError, ImageInfo, Pixels
from .read import image_info, read_image

__all__ = [
    "MAX_FRAMES",
    "MAX_PIXELS",
    "ImageError",
    "ImageInfo",
    "Listing",
    "Pixels",
    "find_images",
    "fingerprint",
    "image_info",
    "is_image",
    "list_images",
    "may_have_frames",
    "natural_key",
    "read_image",
]
