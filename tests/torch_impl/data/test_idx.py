import gzip
import os
import struct

import numpy as np
import pytest

from tests.torch_impl.data.samples import (
    GREY,
    LABELS,
    assert_holds,
    assert_is_grey_sample,
    assert_refused,
    idx,
    idx_files,
    noted,
    write,
    zeros_zipped,
)
from torch_impl import load_data

IMAGES, LABELS_FILE = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
PLAIN = "{split}-{role}-idx{axes}-ubyte"
DOTTED = "{split}-{role}.idx{axes}-ubyte"
SOUND = idx(GREY["train"])


@pytest.mark.parametrize(
    "patterns",
    [
        [PLAIN],
        [f"{PLAIN}.gz"],
        [DOTTED],
        [f"emnist-digits-{PLAIN}"],
        [f"MNIST/raw/{PLAIN}", f"MNIST/raw/{PLAIN}.gz"],
        [f"data/FashionMNIST/raw/{PLAIN}.gz"],
        [f"{PLAIN}/{DOTTED}"],
        [f"{PLAIN}/{PLAIN}", DOTTED],
    ],
)
def test_every_layout_reads_alike(tmp_path, patterns):
    for pattern in patterns:
        write(tmp_path, idx_files(pattern))
    write(tmp_path, {f"._{IMAGES}": b"fork", f"__MACOSX/{IMAGES}": b"fork", "README": b""})
    data = load_data(tmp_path)
    assert_is_grey_sample(data)
    assert (data.classes, data.notes) == (("0", "1", "2"), ())


def test_zipping_is_told_by_the_bytes_and_not_the_name(tmp_path):
    files = {f"{name}.gz": raw for name, raw in idx_files().items()}
    files[LABELS_FILE] = gzip.compress(files.pop(f"{LABELS_FILE}.gz"))
    assert_is_grey_sample(load_data(write(tmp_path, files)))


def test_big_endian_floats_and_labels(tmp_path):
    images = (GREY["t10k"] / np.float32(255)).astype(">f4")
    files = {
        "test-images-idx3-float": idx(images, 0x0D),
        "test-labels-idx1-int": idx(LABELS["t10k"].astype(">i4"), 0x0C),
    }
    assert_holds(load_data(write(tmp_path, files)).test, GREY["t10k"], LABELS["t10k"])


def test_a_test_split_alone_stays_whole(tmp_path):
    data = load_data(write(tmp_path, idx_files(splits=["t10k"])))
    assert_holds(data.test, GREY["t10k"], LABELS["t10k"])
    assert_holds(data.train, GREY["t10k"][:0], [])
    assert noted(data, "only a test split")


def test_one_file_stands_for_its_set(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, idx_files() | idx_files(f"other-{PLAIN}", ["t10k"])))
    assert_refused(".", "several data sets", "other-t10k-images")
    data = load_data(IMAGES)
    assert_is_grey_sample(data)
    assert noted(data, "with the other files")


def header(*shape):
    return struct.pack(">2xBB3I", 8, 3, *shape)


BAD_IMAGES = {
    "it is empty": b"",
    "cut off within its header": SOUND[:9],
    "promises 350 bytes, and 349 follow": SOUND[:-1],
    "it is cut off": gzip.compress(SOUND)[:-12],
    "CRC": gzip.compress(SOUND)[:-8] + bytes(8),
    "promises 4,000,000,000 images": header(4 * 10**9, 28, 28),
    "limit is 1,073,741,824": header(10, 2**32 - 1, 2**32 - 1),
    "not that of a list of images": header(10, 0, 7),
    "goes on after the 350 bytes": gzip.compress(SOUND) + zeros_zipped(2000),
    "decompression bomb": gzip.compress(header(1000, 1024, 1024)) + zeros_zipped(1000),
    "a web page": b"<!DOCTYPE html>",
    "Git LFS": b"version https://git-lfs",
    "like a file of labels": idx(LABELS["train"]),
    f"has 9 images, but {LABELS_FILE} has 10 labels": idx(GREY["train"][:9]),
    "are 1×7×5, but": idx(GREY["train"].reshape(10, 7, 5)),
}


@pytest.mark.parametrize("cause", BAD_IMAGES)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    assert_refused(write(tmp_path, idx_files() | {IMAGES: BAD_IMAGES[cause]}), IMAGES, cause)


def test_copies_must_agree(tmp_path):
    other = gzip.compress(idx(LABELS["train"][::-1]))
    assert_refused(write(tmp_path, idx_files() | {f"{LABELS_FILE}.gz": other}), "differ")


def test_images_need_their_labels(tmp_path):
    assert_refused(write(tmp_path, {IMAGES: SOUND}), IMAGES, "no file of labels")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / IMAGES)
    assert_refused(tmp_path, IMAGES, "not a plain file")
    assert_refused(tmp_path / IMAGES, "neither a plain file")
