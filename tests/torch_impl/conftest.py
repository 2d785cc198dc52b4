import pytest

from torch_impl import load_data
from torch_impl.data import Data, Split


@pytest.fixture(scope="session")
def few_digits():
    digits = load_data("digits")
    train, test = (Split(s.x[:n], s.y[:n]) for s, n in ((digits.train, 96), (digits.test, 20)))
    return Data(train, test, digits.classes)
