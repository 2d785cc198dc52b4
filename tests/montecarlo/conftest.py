import pytest

from torch_impl.runtime.devices import using_threads


@pytest.fixture(autouse=True)
def _side_by_side():
    """`make test` gives torch one thread, and then no two blocks of trials would run at once."""
    with using_threads(2):
        yield
