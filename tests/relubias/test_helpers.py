"""The processes that share `verify`'s work."""

import os
import signal
import subprocess
import sys
import warnings

import pytest

from relubias.text.json_output import as_json
from relubias.verification import helpers
from relubias.verification.helpers import Helpers
from relubias.verification.verifying import Verification
from theorems import RelubiasWarning, built_in

pytestmark = pytest.mark.slow


@pytest.fixture
def helper(monkeypatch):
    """One that has started, whatever the machine's cores."""
    monkeypatch.setattr(helpers, "_cores", lambda: 2)
    with Helpers(wanted=True) as one:
        yield one, handed_over(one, os.getpid)


def handed_over(one, *work):
    """Collected only once it can no longer be taken back."""
    collect = one.start(*work)
    one._couriers.submit(int).result()
    return collect()


def test_a_helper_finds_the_evidence_that_this_process_would(helper):
    one, pid = helper
    assert pid != os.getpid()
    claim = built_in()["compound-growth"]
    shared, alone = (Verification(built_in(), helpers=h).result(claim) for h in (one, None))
    assert shared.verdict == "proved"
    assert as_json(shared) == as_json(alone)
    with pytest.raises(ZeroDivisionError):
        handed_over(one, divmod, 1, 0)
    with pytest.warns(RelubiasWarning, match="careful"):
        handed_over(one, warnings.warn, "careful", RelubiasWarning)
    assert handed_over(one, os.getpid) == pid


def test_the_work_of_a_helper_that_dies_is_done_here(helper):
    one, pid = helper
    os.kill(pid, signal.SIGKILL)
    assert [handed_over(one, os.getpid) for _ in range(2)] == [os.getpid()] * 2


def test_the_other_helpers_take_the_work_after_one_dies(monkeypatch):
    monkeypatch.setattr(helpers, "_cores", lambda: 3)
    with Helpers(wanted=True) as two:
        first, second = (two._hand_over(os.getpid)[0] for _ in range(2))
        os.kill(first, signal.SIGKILL)
        assert [two._hand_over(os.getpid) for _ in range(4)] == [[], [second], [second], [second]]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_helper_ends_with_its_run(stop, tmp_path):
    """With work waiting, and some taken back. Nor does it run the user's file of a usual name."""
    (tmp_path / "signal.py").write_text("print('mine')")
    program = (
        "import signal, time; from relubias.verification import helpers\n"
        "helpers._cores = lambda: 2; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with helpers.Helpers(True) as one:\n"
        "    one.start(exec, 'import time; print(flush=True); time.sleep(999)')\n"
        "    waiting = [one.start(len, bytes(10**5)) for _ in range(9)]\n"
        "    waiting[-1](); time.sleep(999)"
    )
    command = [sys.executable, "-P", "-c", program]
    run = subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path)
    assert run.stdout.readline() == b"\n"
    run.send_signal(stop)
    assert run.communicate(timeout=60)[0] == b""  # the helper holds this pipe open while it lives
    assert run.returncode == -stop
