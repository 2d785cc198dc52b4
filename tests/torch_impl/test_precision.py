"""Torch keeps these settings on any build, so they are tested without a GPU, in new processes."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
    import threading, torch
    from torch_impl.runtime.precision import full_precision
    backends, cuda = torch.backends, torch.device("cuda")

    def settings():
        return backends.cuda.matmul.fp32_precision, backends.cudnn.conv.fp32_precision

    def check():
        before = settings()
        with full_precision(cuda):
            assert settings() == ("ieee", "ieee")
        assert settings() == before

    # What is inherited stays inherited.
    backends.fp32_precision = "ieee"
    followed = settings()
    for setting in ("none", "tf32"):
        backends.fp32_precision = setting
        check()
        backends.fp32_precision = "ieee"
        assert settings() == followed
    backends.fp32_precision = "none"

    # The thread that came in first leaves first.
    inside, leave = threading.Event(), threading.Event()
    def first():
        with full_precision(cuda):
            inside.set()
            leave.wait()
    (thread := threading.Thread(target=first)).start()
    inside.wait()
    with full_precision(cuda):
        leave.set()
        thread.join()
        assert settings() == ("ieee", "ieee")
    assert settings() == ("none", "tf32")

    with full_precision(cuda):
        with backends.cudnn.flags(enabled=False):
            pass
        assert settings() == ("ieee", "ieee")
    assert settings() == ("none", "tf32") and backends.cudnn.allow_tf32

    torch.set_float32_matmul_precision("medium")
    check()
    with full_precision(torch.device("cpu")):
        assert backends.mkldnn.matmul.fp32_precision == "ieee"
    assert torch.get_float32_matmul_precision() == "medium"
"""


def test_short_floats_are_off_inside_and_as_they_were_after():
    run = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(SCRIPT)], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
