import gzip
import os
import pickle
import struct
import tarfile

import numpy as np
import pytest

from tests.torch_impl.data.samples import (
    COLOUR,
    COLOUR_LABELS,
    NAMES,
    assert_holds,
    assert_is_cifar_sample,
    assert_refused,
    binary_cifar,
    noted,
    python_cifar,
    tar,
    write,
    zeros_zipped,
)
from torch_impl import load_data

ARCHIVE = "cifar-10-binary.tar.gz"
ROWS = COLOUR[4:].reshape(2, -1)


@pytest.mark.parametrize("version", [binary_cifar, python_cifar])
@pytest.mark.parametrize("source", ["both/batches", "both", f"both/{ARCHIVE}", "packed"])
def test_the_folder_its_parent_and_the_archive_read_alike(tmp_path, version, source):
    archive = gzip.compress(tar(version() | {"readme.html": b"<p>", "._test_batch": b"fork"}))
    write(tmp_path / "both/batches", version())
    write(tmp_path, {f"both/{ARCHIVE}": archive, f"packed/{ARCHIVE}": archive})
    before = sorted(tmp_path.rglob("*"))
    data = load_data(tmp_path / source)
    assert_is_cifar_sample(data)
    assert data.classes == NAMES
    assert noted(data, "absent: 3, 4, 5")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("protocol", range(6))
def test_every_pickle_protocol(tmp_path, protocol):
    assert_is_cifar_sample(load_data(write(tmp_path, python_cifar(protocol))))


def test_a_pickle_as_python_2_wrote_it(tmp_path):
    raw = (
        b"\x80\x02}q\x01(U\x04dataq\x02cnumpy.core.multiarray\n_reconstruct\nq\x03cnumpy\nndarray\n"
        b"q\x04K\x00\x85U\x01b\x87Rq\x05(K\x01K\x02M\x00\x0c\x86cnumpy\ndtype\nq\x06U\x02u1K\x00"
        b"K\x01\x87Rq\x07(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T"
        + struct.pack("<I", ROWS.size)
        + ROWS.tobytes()
        + b"tbU\x06labelsq\x08]q\t(K\x01K\x03eu."
    )
    assert_holds(load_data(write(tmp_path, {"test_batch": raw})).test, COLOUR[4:], [1, 3])


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("labels", [np.array([1, 3], ">i2"), list(np.array([1, 3]))])
def test_batches_that_users_pickle_again(tmp_path, labels, protocol):
    raw = pickle.dumps({"data": np.asfortranarray(ROWS), "labels": labels}, protocol)
    assert_holds(load_data(write(tmp_path, {"test_batch": raw})).test, COLOUR[4:], [1, 3])


def test_without_names_the_classes_are_numbers(tmp_path):
    files = binary_cifar()
    del files["batches.meta.txt"]
    assert load_data(write(tmp_path, files)).classes == ("0", "1", "2", "3")
    data = load_data(write(tmp_path, {"batches.meta.txt": b""}))
    assert data.classes == ("0", "1", "2", "3")
    assert noted(data, "batches.meta.txt names no class")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_names_as_windows_saves_them(tmp_path, encoding):
    names = "café \r\nb\r\n\r\nc\r\nd".encode(encoding)
    data = load_data(write(tmp_path, binary_cifar() | {"batches.meta.txt": names}))
    assert data.classes == ("café", "b", "c", "d")


def test_batches_are_joined_by_number(tmp_path):
    files = binary_cifar()
    files["data_batch_10.bin"] = files.pop("data_batch_1.bin")
    order = [2, 3, 0, 1]
    train = load_data(write(tmp_path, files)).train
    assert_holds(train, COLOUR[order], [COLOUR_LABELS[row] for row in order])


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write(tmp_path, {"test_batch": pickle.dumps({b"data": MakesFolder()})})
    assert_refused(tmp_path, "test_batch", "asks to run", "mkdir")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "raw",
    [
        b"\x80\x02Nr\xff\xff\xff\x7f.",
        b"\x80\x02})" + b"\x85" * 500_000 + b"Ns.",
        b"\x80\x02})" + b"q\x00h\x00\x86" * 80 + b"Ns.",
        b"\x80\x02})" + b"2\x86" * 80 + b"Ns.",
        pickle.dumps({"labels": ["long" * 10_000] * 10_000}),
    ],
    ids=["huge memo", "deep key", "key doubled by the memo", "key doubled by DUP", "many copies"],
)
def test_a_pickle_cannot_exhaust_the_unpickler(tmp_path, raw):
    assert_refused(write(tmp_path, {"test_batch": raw}), "test_batch", "intricate")


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ([1, 3], "not hold a dictionary"),
        ({"data": ROWS, "labels": [1]}, "2 images, but 'labels' has 1 label"),
        ({"data": ROWS, "labels": [1, -3]}, "image 1 has label -3"),
        ({"data": ROWS, "labels": [1, 10**30]}, "whole numbers"),
        ({"data": ROWS, "fine_labels": [1, 3]}, "its 'labels' must be"),
        ({"data": ROWS / 255, "labels": [1, 3]}, "uint8"),
        ({"data": np.array([None]), "labels": [1]}, "other than numbers"),
    ],
)
def test_bad_python_batches(tmp_path, batch, cause):
    assert_refused(write(tmp_path, {"test_batch": pickle.dumps(batch)}), "test_batch", cause)


BAD_FILES = {
    "test_batch.bin: it is cut off": {"test_batch.bin": bytes(3072)},
    "test_batch.bin: it is empty": {"test_batch.bin": b""},
    "test_batch.bin: image 0 has label 77": {"test_batch.bin": bytes([77]) * 3073},
    "outside the 2 classes that batches.meta names": {"batches.meta.txt": b"a\nb"},
    "'a' appears twice": {"batches.meta.txt": b"a\nb\na\nc"},
    "several data sets": python_cifar(),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_folders(tmp_path, cause):
    assert_refused(write(tmp_path, binary_cifar() | BAD_FILES[cause]), cause)


def member(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("test_batch.bin")
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT))


PACKED = gzip.compress(tar(binary_cifar()))
BAD_ARCHIVES = {
    "it is cut off": PACKED[:-2000],
    "CRC": PACKED[:-8] + bytes(8),
    "not a .tar.gz archive": b"<html>",
    "no batch of CIFAR-10": tar({"train": b"CIFAR-100"}),
    "the same batch": tar(binary_cifar() | python_cifar()),
    "more than 512 MiB": member(4 * 10**9),
    "decompression bomb": member(400 * 2**20) + zeros_zipped(400),
    "bytes, so it is cut off or": member(2**40, tarfile.GNUTYPE_LONGNAME) + zeros_zipped(100),
    "not a plain file": member(0, tarfile.SYMTYPE),
    "more than 1,000 files": tar(dict.fromkeys(range(1001), b"")),
}


@pytest.mark.parametrize("cause", BAD_ARCHIVES)
def test_bad_archives(tmp_path, cause):
    assert_refused(write(tmp_path, {ARCHIVE: BAD_ARCHIVES[cause]}) / ARCHIVE, ARCHIVE, cause)
