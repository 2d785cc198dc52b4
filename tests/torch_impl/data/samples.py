"""Small data sets in each format, written without the package's own code."""

import gzip
import io
import pickle
import struct
import tarfile

import numpy as np
import pytest
import torch
from PIL import Image

from theorems.errors import InputError
from torch_impl import load_data


def pixels(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


GREY = {"train": pixels(10, 5, 7), "t10k": pixels(4, 5, 7, seed=1)}
LABELS = {"train": np.arange(10, dtype=np.uint8) % 3, "t10k": np.array([2, 0, 1, 1], np.uint8)}
COLOUR = pixels(6, 3, 32, 32)
COLOUR_LABELS = [3, 0, 2, 1, 1, 3]
BATCHES = {"data_batch_1": slice(0, 2), "data_batch_2": slice(2, 4), "test_batch": slice(4, 6)}
NAMES = ("plane", "car", "bird", "cat", "deer")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def idx(array, code=0x08):
    return struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


def idx_files(pattern="{split}-{role}-idx{axes}-ubyte", splits=("train", "t10k")):
    pack = (lambda raw: gzip.compress(raw, mtime=0)) if pattern.endswith(".gz") else bytes
    return {
        pattern.format(split=split, role=role, axes=arrays[split].ndim): pack(idx(arrays[split]))
        for split in splits
        for role, arrays in (("images", GREY), ("labels", LABELS))
    }


def binary_cifar():
    records = [bytes([y]) + x.tobytes() for x, y in zip(COLOUR, COLOUR_LABELS, strict=True)]
    files = {f"{name}.bin": b"".join(records[rows]) for name, rows in BATCHES.items()}
    return files | {"batches.meta.txt": "\n".join(NAMES).encode() + b"\n\n"}


def python_cifar(protocol=4):
    files = {
        name: {b"data": COLOUR[rows].reshape(2, -1), b"labels": COLOUR_LABELS[rows], b"id": b""}
        for name, rows in BATCHES.items()
    }
    files["batches.meta"] = {b"label_names": [name.encode() for name in NAMES]}
    return {name: pickle.dumps(content, protocol) for name, content in files.items()}


def tar(files, folder="cifar-10-batches"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in reversed(files.items()):
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def npz(save=np.savez, **arrays):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def picture(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def zeros_zipped(mebibytes):
    """gzip reads members that follow one another as one stream."""
    return gzip.compress(bytes(2**20)) * mebibytes


def assert_holds(split, images, labels):
    """`images` are bytes. One division in float32 is exact enough to compare with ==."""
    images = images[:, None] if images.ndim == 3 else images
    assert (split.x.dtype, split.y.dtype) == (torch.float32, torch.int64)
    assert split.x.is_contiguous()
    assert torch.equal(split.x, torch.tensor(images).float() / 255)
    assert split.y.tolist() == list(labels)


def assert_is_grey_sample(data):
    assert_holds(data.train, GREY["train"], LABELS["train"])
    assert_holds(data.test, GREY["t10k"], LABELS["t10k"])


def assert_is_cifar_sample(data):
    assert_holds(data.train, COLOUR[:4], COLOUR_LABELS[:4])
    assert_holds(data.test, COLOUR[4:], COLOUR_LABELS[4:])


def assert_refused(source, *words):
    with pytest.raises(InputError) as caught:
        load_data(source)
    message = str(caught.value)
    assert "\n" not in message
    for word in words:
        assert word in message


def noted(data, words):
    return any(words in note for note in data.notes)
