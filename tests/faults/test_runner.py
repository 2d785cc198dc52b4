"""`make faults` plants the faults. These tests check the way that a run is judged."""

import pytest

from tests.faults.running import Fault, processes, run_tests

PRODUCT = "ONE = 1\n\ndef double(x):\n    return 2 * x\n"
TESTS = """
import pytest
import product

@pytest.fixture
def one():
    assert product.ONE == 1

def test_double(one):
    assert product.double(3) == 6
"""


@pytest.fixture(scope="module")
def pool():
    with processes(1) as started:
        yield started


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sound", "faulty", "error", "said"),
    [
        ("2 * x", "3 * x", "", "caught by test_double: AssertionError: assert 9 == 6"),
        ("2 * x", "x + x", "", "MISSED"),
        ("2 * x", "2 * y", "", "NOT SHOWN: test_it.py::test_double: NameError"),
        ("2 * x", "x / 0", "ZeroDivisionError", "caught by test_double: ZeroDivisionError"),
        ("2 * x", "2 *", "", "NOT SHOWN: pytest could not run"),
        ("ONE = 1", "import absent", "", "NOT SHOWN: pytest could not run"),
        (
            "ONE = 1",
            "ONE = 2",
            "",
            "NOT SHOWN: test_it.py::test_double: AssertionError: assert 2 == 1",
        ),
        ("return 2 * x", "import pytest; pytest.skip()", "", "NOT SHOWN: test_it.py"),
    ],
)
def test_only_the_tests_own_failure_catches_a_fault(sound, faulty, error, said, pool, tmp_path):
    (tmp_path / "product.py").write_text(PRODUCT)
    (tmp_path / "test_it.py").write_text(TESTS)
    fault = Fault("under test", "product.py", sound, faulty, "test_it.py::test_double", error)
    outcome = pool.submit(run_tests, tmp_path, [fault.test], fault).result()
    assert str(outcome).startswith(said)
    assert outcome.caught == said.startswith("caught")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["product.py", "test_it.py"]
    assert (tmp_path / "product.py").read_text() == PRODUCT
