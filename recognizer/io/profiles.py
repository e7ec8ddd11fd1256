"""Converting pictures to sRGB by their ICC colour profiles."""

import io
from functools import lru_cache

from PIL import Image, ImageCms

_MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}  # Pillow's, by a profile's colour space.


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Return an 8-bit image in sRGB. As in a browser, a profile that is damaged or of other channels is ignored."""
    transform = _transform(profile) if isinstance(profile, bytes) else None
    if transform is None or transform.input_mode not in _spaces_of(image.mode):
        return image
    if not image.has_transparency_data:
        return transform.apply(image.convert(transform.input_mode))
    image = image.convert("RGBA")
    converted = transform.apply(image.convert(transform.input_mode))
    converted.putalpha(image.getchannel("A"))
    return converted


def _spaces_of(mode: str) -> tuple[str, ...]:
    """Return the kinds of profile that can describe an image of this mode."""
    if mode in ("CMYK", "LAB"):
        return (mode,)
    return ("L", "RGB") if Image.getmodebase(mode) == "L" else ("RGB",)


@lru_cache(4)  # The strips of a picture, the frames of an animation and the pictures of a folder share one.
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _MODES[source.profile.xcolor_space]
        # Little CMS would otherwise interpolate between 33 greys, which is far off in the shadows.
        flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    except (OSError, KeyError, ValueError, ImageCms.PyCMSError):
        return None
