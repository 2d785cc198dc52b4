from pathlib import Path

import pytest
import torch
from sklearn.datasets import load_digits

from tests.torch_impl.data.samples import (
    GREY,
    assert_is_grey_sample,
    assert_refused,
    idx_files,
    noted,
    picture,
    write,
)
from torch_impl import load_data
from torch_impl.data import Data, Split


def test_every_fifth_digit_is_a_test():
    data, digits = load_data("digits"), load_digits()
    assert (data.test.x[:, 0] * 16).tolist() == digits.images[::5].tolist()
    assert data.test.y.tolist() == digits.target[::5].tolist()
    assert data.train.y.tolist() == [y for k, y in enumerate(digits.target) if k % 5]
    assert (data.train.x.shape, data.train.x.dtype) == ((1437, 1, 8, 8), torch.float32)
    assert (data.classes, data.notes) == (tuple("0123456789"), ())


def test_default_classes_cover_the_largest_label():
    some = Split(torch.zeros(2, 1, 1, 1), torch.tensor([0, 2]))
    none = Split(some.x[:0], some.y[:0])
    assert Data(none, some).classes == ("0", "1", "2")
    assert Data(none, none).classes == ()


def test_a_name_comes_before_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "digits", idx_files()).parent)
    assert noted(load_data("digits"), "./digits")
    assert_is_grey_sample(load_data("./digits"))
    assert_is_grey_sample(load_data(Path("digits")))


def test_relative_paths_and_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "mine", idx_files()).parent)
    monkeypatch.setenv("HOME", str(tmp_path))
    for source in ("mine", ".", "~/mine"):
        assert_is_grey_sample(load_data(source))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("cifar-10", "unknown data set 'cifar-10' (did you mean 'cifar10'?)"),
        ("MNIST", "mnist, fashion-mnist, cifar10, or give a path"),
        ("", "unknown data set ''"),
        ("gone/mnist", "gone/mnist: No such file"),
        ("gone.npz", "gone.npz: No such file"),
        (Path("mnist"), "mnist: No such file"),
        ("a\0b", "not a path"),
        (None, "a name or a path"),
        (".", "the folder is empty"),
    ],
)
def test_sources_that_lead_nowhere(tmp_path, monkeypatch, source, words):
    monkeypatch.chdir(tmp_path)
    assert_refused(source, words)


def test_other_files_get_the_list_of_formats(tmp_path):
    write(tmp_path, {"archive.zip": b"PK"})
    assert_refused(tmp_path, "no data set is among archive.zip", "IDX files")
    assert_refused(tmp_path / "archive.zip", "unpack it")


def test_several_sets_in_one_folder_are_refused(tmp_path):
    write(tmp_path / "MNIST/raw", idx_files())
    write(tmp_path / "FashionMNIST/raw", idx_files())
    assert_refused(tmp_path, "several", str(Path("FashionMNIST/raw")))
    write(tmp_path / "MNIST", {"a/1.png": picture(GREY["train"][0])})
    assert_is_grey_sample(load_data(tmp_path / "MNIST"))
    write(tmp_path / "MNIST", {"b/1.png": picture(GREY["train"][0])})
    assert_refused(tmp_path / "MNIST", "both folders of images and")
