import io
import zipfile

import numpy as np
import pytest
import torch

from tests.torch_impl.data.samples import (
    GREY,
    LABELS,
    assert_holds,
    assert_is_grey_sample,
    assert_refused,
    noted,
    npz,
    pixels,
    write,
)
from torch_impl import load_data
from torch_impl.data import size_limits

X, Y = GREY["t10k"], LABELS["t10k"]
RGB = pixels(4, 3, 5, 7)
FOUR = (GREY["train"], LABELS["train"], X, Y)


@pytest.fixture
def saved(tmp_path):
    return lambda **arrays: write(tmp_path, {"set.npz": npz(**arrays)}) / "set.npz"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "keys",
    [
        "x_train y_train x_test y_test",
        "X_train Y_train X_test Y_test",
        "train_images train_labels test_images test_labels",
        "trainX trainY valX valY",
        "x y x_test y_test",
    ],
)
def test_usual_keys(saved, keys, save):
    file = saved(save=save, **dict(zip(keys.split(), FOUR, strict=True)))
    assert_is_grey_sample(load_data(file))
    assert_is_grey_sample(load_data(file.parent))


def test_a_file_for_each_split(tmp_path):
    files = {"train.npz": npz(x=FOUR[0], y=FOUR[1]), "test.npz": npz(images=X, labels=Y)}
    assert_is_grey_sample(load_data(write(tmp_path, files)))
    assert_refused(write(tmp_path, {"test.npz": npz(x_train=X, y_train=Y)}), "other splits")


def test_what_is_left_out_is_noted(saved):
    arrays = {"train_images": X, "train_labels": Y, "val_images": X[:1], "val_labels": Y[:1]}
    data = load_data(saved(**arrays, test_images=X, test_labels=Y[:, None], ids=[{}]))
    assert_holds(data.test, X, Y)
    assert noted(data, "validation split is left out")
    assert noted(data, "not used: 'ids'")


def test_a_fifth_of_each_class_is_held_out(saved):
    x, y = np.arange(50, dtype=np.uint8).reshape(50, 1, 1), np.arange(50) % 10
    data = load_data(saved(x=x, y=y))
    assert_holds(data.test, x[:10], y[:10])
    assert_holds(data.train, x[10:], y[10:])
    assert noted(data, "every fifth")


def test_an_empty_split_counts_as_absent(saved):
    data = load_data(saved(x_train=X[:0], y_train=Y[:0], x_test=X, y_test=Y))
    assert (len(data.train.y), len(data.test.y)) == (0, 4)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (X[:, None], X),
        (X[..., None], X),
        (RGB, RGB),
        (RGB.transpose(0, 2, 3, 1), RGB),
        (RGB[..., :4], RGB[..., :4]),
        (np.asfortranarray(RGB), RGB),
        (X / np.float32(255), X),
        ((X / 255).astype(">f8"), X),
        (X.astype(np.int64), X),
        (X.astype(np.uint16) * 257, X),
        (X > 99, (X > 99) * 255),
        ((X > 99).astype(int), (X > 99) * 255),
        (X.reshape(4, 35), X.reshape(4, 1, 35)),
        (pixels(4, 784), pixels(4, 784).reshape(4, 28, 28)),
    ],
)
def test_shapes_and_types_of_images(saved, stored, expected):
    assert_holds(load_data(saved(x_test=stored, y_test=Y)).test, expected, Y)


def test_channels_that_could_be_either_must_be_stated(saved):
    x = pixels(4, 3, 5, 3)
    assert_refused(saved(x_test=x, y_test=Y), "x_test", 'channels="last"')
    data = load_data(saved(x_test=x, y_test=Y, channels="last"))
    assert_holds(data.test, x.transpose(0, 3, 1, 2), Y)


def test_both_splits_get_one_scale(saved):
    bright = np.full((4, 2, 2), 255)
    data = load_data(saved(x_train=bright, y_train=Y, x_test=bright // 255, y_test=Y))
    assert torch.equal(data.test.x, data.train.x / 255)
    assert noted(data, "255 is taken as white")


def test_doubtful_scales_are_noted(saved):
    assert noted(load_data(saved(x=X % 2, y=Y)), "brightest pixel is 1 of 255")
    data = load_data(saved(x_test=[[-1e-17, 1 + 2e-7]], y_test=[0]))
    assert data.test.x.flatten().tolist() == [0, 1]
    assert noted(data, "clipped")


WORDS = np.array(["ant", "bee", "émeu"])


@pytest.mark.parametrize(
    ("stored", "labels", "classes"),
    [
        (Y[:, None], Y, "0 1 2"),
        (Y.astype(np.float32), Y, "0 1 2"),
        (np.eye(4)[Y], Y, "0 1 2 3"),
        (Y > 0, [1, 0, 1, 1], "0 1"),
        (Y + 1, Y + 1, "0 1 2 3"),
        (np.array([5000, 7, 1999, 1999]), Y, "7 1999 5000"),
        (WORDS[Y], Y, "ant bee émeu"),
        (WORDS[Y].astype(">U4"), Y, "ant bee émeu"),
        (np.strings.encode(WORDS[Y], "utf-8"), Y, "ant bee émeu"),
        (np.array(["3", "0", "1.0", " 1.0"]), [3, 0, 1, 1], "0 1 2 3"),
        (np.array(["b", "A", "a", "a"]), Y, "A a b"),
    ],
)
def test_forms_of_labels(saved, stored, labels, classes):
    data = load_data(saved(x_test=X, y_test=stored))
    assert data.test.y.tolist() == list(labels)
    assert data.classes == tuple(classes.split())


def test_words_are_numbered_over_both_splits(saved):
    data = load_data(saved(x_train=X, y_train=list("bbcc"), x_test=X, y_test=list("accc")))
    assert (data.train.y.tolist(), data.test.y.tolist()) == ([1, 1, 2, 2], [0, 2, 2, 2])
    assert noted(data, "no training image is of class a")


@pytest.mark.parametrize("labels", [Y, np.array(["z", "y", "x"])[Y]])
def test_class_names_keep_their_order(saved, labels):
    data = load_data(saved(x_test=X, y_test=labels, class_names=list("zyxw")))
    assert (data.test.y.tolist(), data.classes) == (list(Y), tuple("zyxw"))


BAD_ARRAYS = {
    "x: image 2 holds NaN": {"x": [[0.0], [1.0], [np.nan], [0.5]]},
    "divide by 255": {"x": X.astype(float)},
    "x: its values run from -1.7 to 2.4": {"x": [[-1.7, 2.4]] * 4},
    "x: its whole numbers run from 300": {"x": [[300]] * 4},
    "x: its type is complex128": {"x": X * 1j},
    "x: it holds Python objects": {"x": X.astype(object)},
    "at most four axes": {"x": X[:, None, None]},
    "not that of a list of images": {"x": 0.5},
    "x has 4 images, but y has 3 labels": {"y": Y[:3]},
    "y: the label of image 1, -1, is negative": {"y": [1, -1, 1, 1]},
    "the label -1 is negative": {"y": ["1", "-1", "1", "1"]},
    "0.5, is not a whole number": {"y": [0, 0.5, 1, 1]},
    "not a finite number": {"y": [0, np.nan, 1, 1]},
    "too large": {"y": [0, 1e300, 1, 1]},
    "missing value": {"y": ["a", "nan", "b", "b"]},
    "is blank": {"y": ["a", " ", "b", "b"]},
    "image 0 is not one-hot": {"y": np.ones((4, 3))},
    "'Cat' and 'cat' may be one class": {"y": ["cat", "Cat", "dog", "dog"]},
    "limit of 1,000": {"x": pixels(1001, 1), "y": np.arange(1001)},
    "2 is not among the 2 class names": {"classes": ["a", "b"]},
    "both x and images": {"images": X},
    "both x and x_train": {"x_train": X, "y_train": Y},
    "x_test has no labels": {"x_test": X},
    "one has words": {"x_test": X, "y_test": WORDS[Y]},
    "have 3 and 4 entries": {"y": np.eye(3)[Y], "x_test": X, "y_test": np.eye(4)[Y]},
    'channels must be "first" or "last"': {"channels": "NCHW"},
    "no images": {"x": X[:0], "y": Y[:0]},
    "one image": {"x": X[:1], "y": Y[:1]},
}


@pytest.mark.parametrize("cause", BAD_ARRAYS)
def test_bad_arrays(saved, cause):
    assert_refused(saved(**{"x": X, "y": Y} | BAD_ARRAYS[cause]), "set.npz", cause)


def test_unknown_keys_are_listed(saved):
    assert_refused(saved(arr_0=X, arr_1=Y), "'arr_0', 'arr_1'", "x_train")


@pytest.mark.parametrize(
    ("shape", "packing", "cause"),
    [
        ((4 * 10**9, 28, 28), zipfile.ZIP_STORED, "4,000,000,000 images"),
        ((4, 28, 28), zipfile.ZIP_STORED, "cut off"),
        ((-4, 28, 28), zipfile.ZIP_STORED, "shape"),
        ((4, 5, 7), zipfile.ZIP_BZIP2, "not packed as NumPy packs"),
    ],
)
def test_headers_are_not_trusted(saved, shape, packing, cause):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    file = saved(y=Y)
    with zipfile.ZipFile(file, "a", packing) as archive:
        archive.writestr("x.npy", header.getvalue() + X.tobytes())
    assert_refused(file, "set.npz: x:", cause)


def test_a_zip_bomb_is_not_unpacked(saved, monkeypatch):
    monkeypatch.setattr(size_limits, "HARMLESS_BYTES", 2**20)
    file = saved(save=np.savez_compressed, x=np.zeros((4, 1024, 1024), np.uint8), y=Y)
    assert_refused(file, "set.npz: x:", "decompression bomb")
