"""Pixel sums come from od and awk run on the files. Counts and first labels are well known."""

from pathlib import Path

import pytest
import torch

from torch_impl import load_data

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")


def load(*folders):
    for folder in folders:
        if folder.is_dir():
            return load_data(folder)
    pytest.skip(f"there is no {folders[0]}")


def byte_sum(x):
    return int((x * 255).round().sum(dtype=torch.float64))


def test_mnist(real_data):
    data = load(real_data / "mnist")
    assert (data.train.x.shape, data.notes) == ((60000, 1, 28, 28), ())
    assert data.train.y[:10].tolist() == [5, 0, 4, 1, 9, 2, 1, 3, 1, 4]
    assert data.test.y[:10].tolist() == [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]
    counts = [5923, 6742, 5958, 6131, 5842, 5421, 5918, 6265, 5851, 5949]
    assert data.train.y.bincount().tolist() == counts
    assert (byte_sum(data.train.x[0]), byte_sum(data.test.x)) == (27_525, 264_923_200)
    ones = data.test.x[data.test.y == 1].mean(dim=(0, 1))
    assert ones[:, 14].sum() > 2 * ones[14].sum()  # a 1 stands upright


def test_fashion_mnist(real_data):
    data = load(real_data / "fashion-mnist", DEBIAN_FASHION)
    assert data.train.y[:10].tolist() == [9, 0, 0, 3, 0, 2, 7, 2, 5, 5]
    assert data.train.y.bincount().tolist() == [6000] * 10
    assert byte_sum(data.test.x) == 573_469_082


def test_a_sample_of_cifar10(real_data):
    data = load(real_data / "cifar10-sample")
    assert data.train.x.shape == (5000, 3, 32, 32)
    assert (data.classes[0], data.classes[9]) == ("airplane", "truck")
    assert data.test.y[:10].tolist() == [4, 2, 2, 1, 7, 8, 3, 8, 5, 2]
    assert data.test.y.bincount().tolist() == [100] * 10
    sums = [byte_sum(data.test.x[:, channel]) for channel in range(3)]
    assert sums == [129_683_886, 127_218_713, 117_662_728]
