import numpy as np
import pytest
from PIL import Image

from tests.torch_impl.data.samples import (
    assert_holds,
    assert_refused,
    noted,
    picture,
    pixels,
    write,
)
from torch_impl import load_data
from torch_impl.data import size_limits, tree

GREY, RGB = pixels(4, 6), pixels(4, 6, 3)
PNG = picture(GREY)


@pytest.fixture
def folder(tmp_path):
    """The image of the k-th name is flat, of brightness 10 k."""

    def make(names):
        shades = (picture(np.full((2, 2), 10 * k, np.uint8)) for k in range(100))
        return write(tmp_path, dict(zip(names.split(), shades, strict=False)))

    return make


def shades(split):
    return (split.x[:, 0, 0, 0] * 25.5).round().int().tolist()


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("Training", "val"),
        ("pets/pets/train", "pets/pets/valid"),
        ("train/train", "test/images"),
    ],
)
def test_folders_for_splits(folder, train, test):
    names = (
        f"{train}/dog/1.png {train}/cat/2.PNG {train}/cat/1.png {test}/dog/1.png {test}/cat/1.png"
    )
    data = load_data(folder(names))
    assert data.classes == ("cat", "dog")
    assert (shades(data.train), data.train.y.tolist()) == ([2, 1, 0], [0, 0, 1])
    assert (shades(data.test), data.test.y.tolist()) == ([4, 3], [0, 1])


def test_a_class_that_one_split_lacks_shifts_no_label(folder):
    data = load_data(folder("train/cat/1.png train/dog/1.png test/dog/1.png"))
    assert data.test.y.tolist() == [1]


def test_without_splits_every_fifth_is_held_out(folder):
    data = load_data(folder(" ".join(f"{name}/{k}.png" for name in "ab" for k in range(5))))
    assert (shades(data.test), shades(data.train)) == ([0, 5], [1, 2, 3, 4, 6, 7, 8, 9])


@pytest.mark.parametrize("source", ["", "test", "test/2/.."])
def test_a_test_folder_alone_stays_whole_and_numbers_keep_their_values(folder, source):
    data = load_data(folder("test/10/1.png test/2/1.png") / source)
    assert (data.test.y.tolist(), len(data.train.y), len(data.classes)) == ([10, 2], 0, 11)


def test_clutter_is_ignored_and_other_files_are_noted(folder):
    root = folder("a/1.png b/1.png")
    clutter = ".DS_Store a/Thumbs.db a/._1.png __MACOSX/a/1.png .ipynb_checkpoints/1.png"
    data = load_data(write(root, dict.fromkeys(clutter.split(), b"clutter")))
    assert (data.classes, len(data.train.y) + len(data.test.y)) == (("a", "b"), 2)
    assert not noted(data, "skipped")
    data = load_data(write(root, {"a/2.heic": b"", "cover.png": PNG, "docs/x.txt": b""}))
    assert data.classes == ("a", "b")
    assert all(noted(data, name) for name in ("2.heic", "cover.png", "docs"))


def test_an_unlabelled_test_folder_gives_way_to_validation(folder):
    data = load_data(folder("train/a/1.png train/b/1.png val/b/1.png test/1.png extra/1.png"))
    assert shades(data.test) == [2]
    assert noted(data, "test is skipped")
    assert noted(data, "skipped: extra")


def test_folders_within_a_class(folder):
    data = load_data(folder("test/a/images/1.png test/b/images/1.png"))
    assert data.classes == ("a", "b")
    assert noted(data, "within a class")


def with_palette(colours):
    image = Image.frombytes("P", (6, 4), GREY.tobytes())
    image.putpalette(colours.tobytes())
    return picture(image)


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    return picture(np.rot90(GREY).copy(), kind, exif=exif)


PALETTE = pixels(256, 3)
ALPHA = np.where(GREY > 99, 255, 0).astype(np.uint8)
IMAGES = {
    "grey.png": (PNG, GREY),
    "rgb.bmp": (picture(RGB, "BMP"), RGB),
    "rgb.webp": (picture(RGB, "WEBP", lossless=True), RGB),
    "flat.jpg": (picture(np.full((4, 6), 128, np.uint8), "JPEG"), np.full((4, 6), 128)),
    "misnamed.jpg": (PNG, GREY),
    "one-bit.png": (picture(GREY > 99), ALPHA),
    "palette.png": (with_palette(PALETTE), PALETTE[GREY]),
    "grey-palette.png": (with_palette(PALETTE[:, [0, 0, 0]]), PALETTE[GREY, 0]),
    "opaque.png": (picture(np.dstack([RGB, ALPHA | 255])), RGB),
    "alpha.png": (picture(np.dstack([RGB, ALPHA])), RGB | ~ALPHA[..., None]),
    "grey-alpha.png": (picture(np.dstack([GREY, ALPHA])), GREY | ~ALPHA),
    "16-bit.png": (picture(GREY.astype(np.uint16) * 257), GREY),
    "16-bit.tif": (picture((GREY.astype(np.uint16) * 257).astype(">u2"), "TIFF"), GREY),
    "16-bit.pgm": (b"P5 6 4 65535\n" + GREY.repeat(2).tobytes(), GREY),
    "float.tif": (picture(GREY / np.float32(255), "TIFF"), GREY),
    "turned.png": (turned("PNG"), GREY),
    "turned.tif": (turned("TIFF"), GREY),
}


@pytest.mark.parametrize("name", IMAGES)
def test_kinds_of_image(tmp_path, name):
    raw, expected = IMAGES[name]
    data = load_data(write(tmp_path, {f"test/0/{name}": raw}))
    assert_holds(data.test, np.atleast_3d(expected).transpose(2, 0, 1)[None], [0])
    assert noted(data, "laid on white") == ("alpha" in name)


def test_grey_among_colour_gets_three_channels(tmp_path):
    data = load_data(write(tmp_path, {"train/0/g.png": PNG, "test/0/c.png": picture(RGB)}))
    assert_holds(data.train, np.stack([GREY] * 3)[None], [0])
    assert noted(data, "g.png")


BAD_IMAGES = {
    "1.png is 6×4 pixels, but": picture(GREY.T.copy()),
    "truncated": PNG[:50],
    "not an image": b"%!PS-Adobe-3.0 EPSF-3.0\n",
    "limit for one image": b"P5 5000 5000 255\n",
    "more than 16,777,216 pixels": b"P5 500000 500000 255\n",
    "NaN": picture(np.full((4, 6), np.nan, np.float32), "TIFF"),
}


@pytest.mark.parametrize("cause", BAD_IMAGES)
def test_a_bad_image_is_named(tmp_path, cause):
    files = {"a/1.png": PNG, "b/bad.png": BAD_IMAGES[cause]}
    assert_refused(write(tmp_path, files), "bad.png", cause)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("1.png 2.png", "need a folder for each class"),
        ("train/1.png test/1.png", "need a folder for each class"),
        ("images/1.png images/2.png", "give each class a folder"),
        ("cat/1.png dog/1.png test/1.png", "may be a split, or a class"),
        ("fit/a/1.png fit/b/1.png try/a/1.png try/b/1.png", "may be fit, try or a, b"),
        ("train/a/1.png val/a/1.png valid/a/1.png", "both val and valid"),
        ("train/cat/1.png test/Cat/1.png", "may be one class or two"),
        ("1/1.png 01/1.png", "may be one class or two"),
    ],
)
def test_unclear_layouts_are_refused(folder, names, cause):
    assert_refused(folder(names), cause)


def test_links_that_loop_or_lead_nowhere(folder):
    root = folder("a/1.png b/1.png")
    (root / "a/2.png").symlink_to("gone.png")
    assert_refused(root, "2.png", "broken link")
    (root / "a/again").symlink_to(root / "a")
    assert_refused(root, "links to itself")


def test_limits_on_a_folder(folder, monkeypatch):
    root = folder("a/1.png a/2.png b/1.png")
    monkeypatch.setattr(size_limits, "MOST_VALUES", 11)
    assert_refused(root, "3×1×2×2 values")
    monkeypatch.setattr(tree, "MOST_ENTRIES", 4)
    assert_refused(root, "limit of 4 files")
