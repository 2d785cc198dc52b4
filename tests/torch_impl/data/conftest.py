import pytest

from torch_impl.data import named


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test here knows a real address or the user's cache."""
    monkeypatch.setattr(named, "EDITIONS", {})
    monkeypatch.setenv("RELUBIAS_CACHE", str(tmp_path_factory.mktemp("cache")))
