import sys
from pathlib import Path

import pytest

from montecarlo.parallel import journal
from tests.montecarlo.parallel.own_code import CLAIMS, HELPER


@pytest.fixture
def own_files(relubias, monkeypatch):
    # The claims file sets this, and it is put back afterwards.
    monkeypatch.setattr(journal, "_SECONDS_BETWEEN_WRITES", 2)

    def write(shift):
        Path("own.py").write_text(CLAIMS)
        Path("own_helper.py").write_text(HELPER.format(shift))
        sys.modules.pop("own_helper", None)

    write(0.25)
    return write
