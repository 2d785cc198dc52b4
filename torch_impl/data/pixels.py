"""From arrays of any usual shape and type to (N, C, H, W) floats in [0, 1]."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data.contents import Part

ROUNDING = 1e-6  # min-max scaling leaves values such as 1 + 2e-16


def channels_first(part: Part, notes: list[str], channels: str = "") -> Part:
    """`channels` is "first" or "last" where the file says which."""
    with reading(part.images_name):
        return replace(part, images=_with_four_axes(part.images, channels, notes))


def _with_four_axes(images: np.ndarray, channels: str, notes: list[str]) -> np.ndarray:
    if images.ndim == 4:
        first = (channels or _channel_side(images.shape)) == "first"
        return images if first else images.transpose(0, 3, 1, 2)
    if images.ndim == 3:
        return images[:, None]
    if images.ndim > 4:
        raise InputError(f"its shape is {images.shape}, and images have at most four axes")
    length = images.shape[1] if images.ndim == 2 else 1
    height, width = (28, 28) if length == 28 * 28 else (1, length)
    notes.append(f"each row of {length:,} values is read as one {height}×{width} grey image")
    return images.reshape(len(images), 1, height, width)


def _channel_side(shape: tuple[int, ...]) -> str:
    if shape[1:] == (1, 1, 1):
        return "first"
    for usual in ((1, 3), (2, 4)):
        first, last = shape[1] in usual, shape[3] in usual
        if first != last:
            return "first" if first else "last"
        if first:
            break
    raise InputError(
        f"its shape {shape} does not show where the channels are; "
        'save it in an .npz file with channels="first" or channels="last"'
    )


def scale(parts: Collection[Part], notes: list[str]) -> list[np.ndarray]:
    """Each part's images in [0, 1]. Whole numbers get one divisor, so that the splits agree."""
    whole = [part for part in parts if part.images.dtype.kind in "iu"]
    white = _white(whole, notes) if whole else 1
    scaled = []
    for part in parts:
        if part.images.dtype.kind == "f":
            with reading(part.images_name):
                scaled.append(_within_range(part.images, notes))
        else:
            images = part.images.astype(np.float32, order="C")
            images /= 1 if part.images.dtype.kind == "b" else white
            scaled.append(images)
    return scaled


def _white(parts: list[Part], notes: list[str]) -> int:
    """The whole number that stands for full brightness."""
    sixteen_bits = all(part.images.dtype.str[1:] == "u2" for part in parts)
    brightest = 0
    for part in parts:
        low, high = int(part.images.min()), int(part.images.max())
        if low < 0 or (high > 255 and not sixteen_bits):
            raise InputError(
                f"{part.images_name}: its whole numbers run from {low} to {high}, outside 0 to "
                "255; save them as floats in [0, 1]"
            )
        brightest = max(brightest, high)
    if all(part.images.dtype == np.uint8 for part in parts):
        if brightest == 1:
            notes.append("the brightest pixel is 1 of 255; if 1 means white, save floats or bools")
        return 255
    white = next(level for level in (1, 255, 65535) if brightest <= level)
    notes.append(f"the pixels are whole numbers up to {brightest}, and {white} is taken as white")
    return white


def _within_range(images: np.ndarray, notes: list[str]) -> np.ndarray:
    finite = np.isfinite(images).all(axis=(1, 2, 3))
    if not finite.all():
        raise InputError(f"image {finite.argmin()} holds NaN or an infinity")
    low, high = float(images.min()), float(images.max())
    if low < -ROUNDING or high > 1 + ROUNDING:
        bytes_as_floats = low >= 0 and 2 <= high <= 255
        fix = "divide by 255 if they are pixels" if bytes_as_floats else "undo any normalisation"
        if images.shape[1:3] == (1, 1) and not bytes_as_floats:
            fix = "map each feature into [0, 1], and undo that inside the model"
        raise InputError(f"its values run from {low:.7g} to {high:.7g}, outside [0, 1]; {fix}")
    images = np.require(images, np.float32, ["C", "W"])
    if low < 0 or high > 1:
        notes.append(f"values outside [0, 1] by at most {ROUNDING:g} are clipped")
        images.clip(0, 1, out=images)
    return images
