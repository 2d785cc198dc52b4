"""Decoding image files into one array."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from theorems.errors import InputError
from theorems.files import reading
from torch_impl.data import size_limits
from torch_impl.data.contents import dimensions, listed

# Pillow goes by a file's contents, and hands some other formats to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
MOST_PIXELS = 2**24


def read_images(
    root: Path, splits: Sequence[Collection[Path]], notes: list[str]
) -> list[np.ndarray]:
    """For each list of files, float32 of shape (N, C, H, W), with the same C, H and W in all."""
    decoded: dict[Path, np.ndarray] = {}
    remarks: dict[str, list[Path]] = defaultdict(list)
    files = [file for split in splits for file in split]
    for file in files:
        with reading(file):
            decoded[file], assumed = _decode(root / file)
        first, pixels = decoded[files[0]], decoded[file]
        if pixels.shape[1:] != first.shape[1:]:
            raise InputError(
                f"{files[0]} is {dimensions(first.shape[:0:-1])} pixels, but {file} is "
                f"{dimensions(pixels.shape[:0:-1])}; resize the images to one size"
            )
        size_limits.require_fit("images", (max(map(len, splits)), *pixels.shape))
        for remark in assumed:
            remarks[remark].append(file)
    channels = max(len(pixels) for pixels in decoded.values())
    if grey := [file for file in files if len(decoded[file]) < channels]:
        remarks["grey images among coloured ones get three equal channels"] = grey
    notes += [f"{remark}: {listed(names, most=2)}" for remark, names in remarks.items()]
    arrays = [np.empty((len(split), channels, *first.shape[1:]), np.float32) for split in splits]
    for array, split in zip(arrays, splits, strict=True):
        for row, file in zip(array, split, strict=True):
            pixels = decoded.pop(file)
            row[:] = pixels
            if pixels.dtype == np.uint8:
                row /= 255
    return arrays


def _decode(file: Path) -> tuple[np.ndarray, list[str]]:
    """uint8, or float32 in [0, 1], of shape (C, H, W); and what was assumed."""
    if not file.is_file():
        raise InputError("it is a broken link, or not a plain file")
    too_large = InputError(f"it has more than {MOST_PIXELS:,} pixels, the limit for one image")
    with size_limits.decoding("an image"), warnings.catch_warnings(action="ignore"):
        try:
            # Given a path, Pillow maps a rotated TIFF into memory with its sides swapped.
            with open(file, "rb") as stream, Image.open(stream, formats=FORMATS) as image:
                if image.width * image.height > MOST_PIXELS:
                    raise too_large
                assumed = []
                if getattr(image, "is_animated", False):
                    assumed.append("only the first frame is read")
                ImageOps.exif_transpose(image, in_place=True)
                return _pixels(image, assumed), assumed
        except Image.DecompressionBombError:
            raise too_large from None
        except UnidentifiedImageError:
            raise InputError("it is damaged or is not an image") from None


def _pixels(image: Image.Image, assumed: list[str]) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # convert() would clip these to 8 bits
        white = 1 if image.mode == "F" else 65535
        values = np.asarray(image).astype(np.float32)
        if not ((values >= 0) & (values <= white)).all():
            raise InputError(f"it holds NaN or values outside [0, {white}]")
        return values[None] / white
    grey, palette = image.mode in ("1", "L", "LA"), image.mode in ("P", "PA")
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if np.asarray(image.getchannel("A")).min() < 255:
            assumed.append("transparent pixels are laid on white")
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if grey:
        return np.asarray(image.convert("L"))[None]
    pixels = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
    return pixels[:1] if palette and (pixels == pixels[0]).all() else pixels
