"""PNG files, and the small copies of them that a record holds."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, PngImagePlugin

from cipherbench.errors import BadInput
from cipherbench.files import check_name

THUMBNAIL = 160
"""Pixels along the longer side."""
_SOFTWARE = "cipherbench"


def hexadecimal(colour: str) -> str:
    """#rrggbb, from any of CSS's ways to write a colour. Raises ValueError."""
    try:
        return "#" + bytes(ImageColor.getrgb(colour)[:3]).hex()
    except ValueError:
        raise ValueError("must be a colour, such as #e68232 or orange") from None


def read_png(path: Path, most_pixels: int) -> NDArray[np.uint8]:
    """Indexed [row][column][red, green, blue, alpha]. Raises BadInput."""
    check_name(path)
    try:
        with PngImagePlugin.PngImageFile(path) as image:
            if image.width * image.height > most_pixels:
                size = f"{image.width} x {image.height}"
                raise BadInput(f"{path}: has {size} pixels, and the limit is {most_pixels:,}")
            # Pillow clips 16-bit greys, where it scales 16-bit colours.
            fitted = Image.fromarray(np.asarray(image) >> 8) if image.mode == "I;16" else image
            return np.array(fitted.convert("RGBA"))
    except BadInput:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _encoded(image: Image.Image, notes: PngImagePlugin.PngInfo | None = None) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def png(rgb: NDArray[Any], alpha: NDArray[Any] | None = None) -> bytes:
    """Make a PNG file that names cipherbench as its software."""
    planes = rgb if alpha is None or alpha.min() == 255 else np.dstack([rgb, alpha])
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", _SOFTWARE)
    return _encoded(Image.fromarray(planes.astype(np.uint8)), notes)


def is_ours(content: bytes) -> bool:
    """Tell whether `png` made this file."""
    try:
        with PngImagePlugin.PngImageFile(io.BytesIO(content)) as image:
            return image.info.get("Software") == _SOFTWARE
    except (OSError, SyntaxError, ValueError):
        return False


def thumbnail(rgb: NDArray[Any]) -> str:
    """A PNG in base 64."""
    image = Image.fromarray(rgb.astype(np.uint8))
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    return base64.b64encode(_encoded(image)).decode()


def from_thumbnail(text: str) -> NDArray[np.uint8]:
    """Raises ValueError."""
    try:
        with PngImagePlugin.PngImageFile(io.BytesIO(base64.b64decode(text))) as image:
            if max(image.size) <= THUMBNAIL:
                return np.array(image.convert("RGB"))
    except (OSError, SyntaxError):
        pass
    raise ValueError(f"must be a PNG of up to {THUMBNAIL} pixels a side, in base 64")
