import numpy as np
import pytest
import torch

from tests.torch_impl.data.samples import assert_refused, noted, write
from torch_impl import load_data

INF = float("inf")
TRAIN = "age,income,label\n30,-1.5,no\n41,2e3,yes\n52,0.25,no\n"
TEST = "age,income,label\n63,7,yes\n"


def rows(labels, pixels):
    return "".join(
        ",".join(map(str, [label, *image.flatten()])) + "\n"
        for label, image in zip(labels, pixels, strict=True)
    ).encode()


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig")],
)
def test_a_table_keeps_its_values_and_its_labels_names(saved, tmp_path):
    folder = write(tmp_path, {"train.csv": saved(TRAIN), "test.csv": saved(TEST)})
    data = load_data(folder, bounds=(-INF, INF))
    assert data.train.x.flatten(1).tolist() == [[30, -1.5], [41, 2000], [52, 0.25]]
    assert (data.classes, data.train.y.tolist()) == (("no", "yes"), [0, 1, 0])
    assert (data.test.x.flatten(1).tolist(), data.test.y.tolist()) == ([[63, 7]], [1])
    assert_refused(folder, "bounds")


def test_columns_in_another_order_are_refused(tmp_path):
    files = {"train.csv": b"a,b,label\n0,1,0\n1,0,1\n", "test.csv": b"b,a,label\n0,1,0\n"}
    assert_refused(write(tmp_path, files), "another order")


@pytest.mark.parametrize("shape", [(28, 28, 1), (32, 32, 3)])
def test_rows_of_a_label_and_then_pixels(shape, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(3, *shape))
    data = load_data(write(tmp_path, {"set_test.csv": rows([7, 2, 1], pixels)}) / "set_test.csv")
    assert [data.classes[label] for label in data.test.y] == ["7", "2", "1"]
    torch.testing.assert_close(data.test.x, torch.tensor(pixels).permute(0, 3, 1, 2) / 255)
    assert noted(data, "pixel by pixel")


def test_a_folder_of_arrays(tmp_path):
    x = np.random.default_rng(0).random((10, 4), dtype=np.float32)
    np.save(tmp_path / "X.npy", x)
    np.save(tmp_path / "y.npy", np.arange(10) // 5)
    data = load_data(tmp_path)
    for split, places in ((data.train, [1, 2, 3, 4, 6, 7, 8, 9]), (data.test, [0, 5])):
        assert split.x.flatten(1).tolist() == x[places].tolist()
        assert split.y.tolist() == [place // 5 for place in places]


def test_pixels_are_spread_over_a_finite_range(tmp_path):
    pixels = np.full((2, 28, 28), 51)
    pixels[1] = 255
    file = write(tmp_path, {"test.csv": rows([0, 1], pixels)}) / "test.csv"
    assert load_data(file, bounds=(-1, 1)).test.x[:, 0, 0, 0].tolist() == pytest.approx([-0.6, 1])


def test_counts_that_fit_their_range_are_not_taken_for_pixels(tmp_path):
    file = write(tmp_path, {"test.csv": rows([0, 1], np.full((2, 784), 5))}) / "test.csv"
    assert load_data(file, bounds=(0, 5)).test.x.unique().tolist() == [5]


def test_other_files_in_the_folder_never_take_a_tables_place(tmp_path):
    write(tmp_path, {"test.csv": b"a,label\n0.5,1\n", "plot.png": b"", "audit/images.png": b""})
    assert load_data(tmp_path).test.x.item() == 0.5
    np.savez(tmp_path / "answers.npz", x=np.zeros((2, 1)), y=[0, 1])
    assert_refused(tmp_path, "several data sets")


def test_the_default_file_of_pandas(tmp_path):
    file = write(tmp_path, {"test.csv": b",0,1,target\n0,0.5,0.25,1\n1,0,1,0\n"}) / "test.csv"
    test = load_data(file).test
    assert (test.x.flatten(1).tolist(), test.y.tolist()) == ([[0.5, 0.25], [0, 1]], [1, 0])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"test.csv": b"target,a,sex\n0,0.5,1\n"}, "under 'target'"),
        ({"test.csv": b"0.1,0.2,target\n0,0.5,cat\n"}, "may be a header"),
        ({"test.csv": b",a,label\n0,0.5,1\n0,0.2,0\n"}, "no heading"),
        ({"train.csv": b"label,a\n0,1\n1,0\n", "test.csv": b"0,1\n"}, "different headings"),
    ],
)
def test_a_column_that_may_be_something_else_is_refused(files, cause, tmp_path):
    assert_refused(write(tmp_path, files), cause)
