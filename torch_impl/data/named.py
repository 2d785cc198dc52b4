"""The data sets that have names."""

import torch

from theorems.files import cache_folder, reading
from torch_impl.data.assembly import assemble, hold_out
from torch_impl.data.downloads import Edition, fetch
from torch_impl.data.layouts import read_set
from torch_impl.data.pixels import spread_over
from torch_impl.data.sets import Data, Split
from torch_impl.runtime.ranges import Range

_TORONTO = ("https://www.cs.toronto.edu/~kriz/",)
EDITIONS = {
    "mnist": [
        Edition(
            ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"),
            {
                "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
                "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
                "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
                "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
            },
        )
    ],
    "fashion-mnist": [
        Edition(
            ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
            {
                "train-images-idx3-ubyte.gz": "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
                "train-labels-idx1-ubyte.gz": "25c81989df183df01b3e8a0aad5dffbe",
                "t10k-images-idx3-ubyte.gz": "bef4ecab320f06d8554ea6380940ec79",
                "t10k-labels-idx1-ubyte.gz": "bb300cfdad3c16e7a12a480ee83cd310",
            },
        )
    ],
    "cifar10": [
        Edition(_TORONTO, {"cifar-10-binary.tar.gz": "c32a1d4ab5d03f1284b67883e8d87530"}),
        Edition(_TORONTO, {"cifar-10-python.tar.gz": "c58f30108f718f92721af3b95e74349a"}),
    ],
}
NAMES = ("digits", *EDITIONS)
FASHION_CLASSES = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)


def load_named(name: str, bounds: Range | None = None) -> Data:
    if name == "digits":
        return _load_digits(bounds)
    folder = cache_folder() / name
    files = fetch(name, folder, EDITIONS[name])
    with reading(folder):
        contents = read_set(folder, files)
        if name == "fashion-mnist":
            contents.classes = FASHION_CLASSES
        return assemble(contents, bounds)


def _load_digits(bounds: Range | None) -> Data:
    """Bundled with scikit-learn. Every fifth image is a test."""
    from sklearn.datasets import load_digits  # slow to import

    digits = load_digits()
    notes: list[str] = []
    pixels = spread_over(bounds, digits.images / 16, notes)
    x = torch.tensor(pixels, dtype=torch.float32).unsqueeze(1)
    y = torch.tensor(digits.target, dtype=torch.long)
    return Data(*hold_out(Split(x, y), torch.arange(len(y)) % 5 == 0), notes=tuple(notes))
