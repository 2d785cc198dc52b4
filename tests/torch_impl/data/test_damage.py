"""Whatever happens to a file, the result is a sound data set or one line that names the path."""

import gzip
import io
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.torch_impl.data.samples import (
    GREY,
    LABELS,
    binary_cifar,
    idx_files,
    npz,
    picture,
    pixels,
    python_cifar,
    tar,
    write,
)
from theorems.errors import InputError
from torch_impl import load_data

pytestmark = pytest.mark.filterwarnings("error")

ARRAYS = {"x": GREY["train"] / 255, "y": np.array(list("abcabcabca"))}
SETS = {
    "idx": idx_files(),
    "zipped idx": idx_files("{split}-{role}-idx{axes}-ubyte.gz"),
    "binary cifar": binary_cifar(),
    "python cifar": python_cifar(2),
    "tar": {"cifar10.tar": tar(python_cifar())},
    "zipped tar": {"cifar10.tar.gz": gzip.compress(tar(binary_cifar()), mtime=0)},
    "npz": {"set.npz": npz(**ARRAYS)},
    "zipped npz": {"set.npz": npz(np.savez_compressed, **ARRAYS)},
    "images": {
        f"{kind}/1.{kind}": picture(pixels(4, 6, 3), kind)
        for kind in ("png", "jpeg", "gif", "bmp", "tiff", "webp", "ppm")
    },
}


@st.composite
def damaged(draw, raw):
    raw = bytearray(raw)
    for _ in range(draw(st.integers(1, 3))):
        # Headers and trailers are where the structure is.
        place = draw(st.integers(0, 200) | st.integers(-100, -1) | st.integers(0, len(raw)))
        place %= len(raw) + 1
        patch = draw(st.binary(max_size=4) | st.just(b"\xff" * 4))
        end = draw(st.sampled_from([place + len(patch), place, place + 4, len(raw)]))
        raw[place:end] = patch
    return bytes(raw)


def assert_sound_or_refused(folder):
    try:
        data = load_data(folder)
    except InputError as cause:
        data = str(cause)
    if isinstance(data, str):
        assert data.startswith(f"{folder}: ")
        assert "\n" not in data
        return
    assert len(data.test.y) > 0
    assert data.train.x.shape[1:] == data.test.x.shape[1:]
    for split in (data.train, data.test):
        assert (split.x.dtype, split.x.ndim) == (torch.float32, 4)
        assert (split.y.dtype, split.y.shape) == (torch.int64, split.x.shape[:1])
        assert ((split.x >= 0) & (split.x <= 1)).all()
        assert ((split.y >= 0) & (split.y < len(data.classes))).all()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("kind", SETS)
@given(data=st.data())
def test_damaged_files(scratch, kind, data):
    name = data.draw(st.sampled_from(sorted(SETS[kind])))
    files = SETS[kind] | {name: data.draw(damaged(SETS[kind][name]))}
    assert_sound_or_refused(write(scratch / kind, files))


@pytest.mark.parametrize("kind", ["idx", "zipped idx", "zipped tar", "npz"])
@given(data=st.data())
def test_a_cut_is_always_noticed(scratch, kind, data):
    name, raw = data.draw(st.sampled_from(sorted(SETS[kind].items())))
    files = SETS[kind] | {name: raw[: data.draw(st.integers(0, len(raw) - 1))]}
    with pytest.raises(InputError, match=name):
        load_data(write(scratch / kind, files))


@given(key=st.sampled_from(["x", "y"]), data=st.data())
def test_damaged_arrays_behind_a_sound_checksum(scratch, key, data):
    buffer = io.BytesIO()
    np.save(buffer, ARRAYS[key])
    others = {name: array for name, array in ARRAYS.items() if name != key}
    folder = write(scratch / "members", {"set.npz": npz(**others)})
    with zipfile.ZipFile(folder / "set.npz", "a") as archive:
        archive.writestr(f"{key}.npy", data.draw(damaged(buffer.getvalue())))
    assert_sound_or_refused(folder)


TYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.byte_string_dtypes()
SHAPES = st.lists(st.integers(0, 4), max_size=3).map(lambda rest: (4, *rest))


@pytest.mark.parametrize("key", ["x", "y", "classes"])
@given(array=arrays.arrays(TYPES, SHAPES | st.just((4,))))
def test_arrays_of_any_type_and_shape(scratch, key, array):
    content = npz(**{"x": GREY["t10k"], "y": LABELS["t10k"], key: array})
    assert_sound_or_refused(write(scratch / "arrays", {"set.npz": content}))
