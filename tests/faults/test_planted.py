from pathlib import Path

import pytest

from tests.faults.planted import FAULTS


@pytest.mark.parametrize("fault", FAULTS, ids=[fault.name for fault in FAULTS])
def test_each_fault_still_has_its_one_place(fault):
    root = Path(__file__).parents[2]
    assert (root / fault.tests.partition("::")[0]).exists()
    source = (root / fault.file).read_text(encoding="utf-8")
    assert source.count(fault.sound) == 1
    compile(source.replace(fault.sound, fault.faulty), fault.file, "exec")
