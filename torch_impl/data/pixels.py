"""From arrays of any usual shape and type to (N, C, H, W) floats within the inputs' range."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data.contents import Part
from torch_impl.runtime.ranges import UNIT_RANGE, Range, outside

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


def scale(parts: Collection[Part], notes: list[str], bounds: Range | None) -> list[np.ndarray]:
    """Each part's images within `bounds`, or in [0, 1].

    Whole numbers are pixels, with one divisor so that the splits agree. With `bounds`, those of a
    table are features, and stay as they are, as do any that fit a finite range already.
    """
    features = bounds is not None and (
        all(part.images.shape[1:3] == (1, 1) for part in parts) or _fit(parts, bounds)
    )
    whole = [part for part in parts if part.images.dtype.kind in "iu" and not features]
    white = _white(whole, notes) if whole else 1
    scaled = []
    for part in parts:
        if features or part.images.dtype.kind == "f":
            with reading(part.images_name):
                scaled.append(_within_range(part.images, notes, bounds))
        else:
            images = part.images.astype(np.float32, order="C")
            images /= 1 if part.images.dtype.kind == "b" else white
            scaled.append(spread_over(bounds, images, notes))
    return scaled


def _fit(parts: Collection[Part], bounds: Range) -> bool:
    least, most = min(p.images.min() for p in parts), max(p.images.max() for p in parts)
    is_binary = least >= 0 and most <= 1
    is_inside = bounds[0] <= least and most <= bounds[1]
    return math.isfinite(bounds[1] - bounds[0]) and is_inside and not is_binary


def spread_over(bounds: Range | None, pixels: np.ndarray, notes: list[str]) -> np.ndarray:
    """From [0, 1] to finite bounds, so that black is the one and white the other, as in Foolbox."""
    low, high = bounds or UNIT_RANGE
    if math.isfinite(high - low) and (low, high) != UNIT_RANGE:
        notes.append(f"black is taken as {low:g} and white as {high:g}")
        return (low + (high - low) * pixels.astype(np.float64)).astype(np.float32)
    if not math.isfinite(high - low):
        notes.append("black is taken as 0 and white as 1")
    return pixels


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


def _within_range(images: np.ndarray, notes: list[str], bounds: Range | None) -> np.ndarray:
    with np.errstate(over="ignore"):
        images = np.require(images, np.float32, ["C", "W"])
        least, most = np.array(bounds or UNIT_RANGE, np.float32)
    finite = np.isfinite(images).all(axis=(1, 2, 3))
    if not finite.all():
        raise InputError(f"image {finite.argmin()} holds NaN or an infinity")
    low, high = images.min(), images.max()
    if low < least - ROUNDING or high > most + ROUNDING:
        fix = (
            "divide by 255 if they are pixels"
            if low >= 0 and 2 <= high <= 255
            else "undo any normalisation"
        )
        if images.shape[1:3] == (1, 1):
            fix = "map each feature into that range"
        raise InputError(
            f"its values run {outside(low, high, bounds or UNIT_RANGE)}; {fix}, or give their own "
            "range as bounds (--bounds LOW,HIGH in certify and audit)"
        )
    if low < least or high > most:
        notes.append(f"values outside [{least:g}, {most:g}] by at most {ROUNDING:g} are clipped")
        images.clip(least, most, out=images)
    return images
