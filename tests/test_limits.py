"""Each reader refuses what is past its stated limits, within a cap on memory.

A file here would take gigabytes if it were read as it asks to be. The readers run in one child
process, which this file is too, and may add only `CAP` to what their imports took.
"""

import gzip
import io
import json
import os
import pickle
import shutil
import struct
import subprocess
import sys
import zipfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
from PIL import Image

from tests.torch_impl.data.samples import zeros_zipped

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's RLIMIT_AS"),
]

CAP = 640 * 2**20
LAYER = {"weight": [[1], [0]], "bias": [0, 0]}
LABELS = struct.pack(">2xBBI", 8, 1, 1) + b"\0"


def scenario(**changes):
    return json.dumps({"layers": [LAYER], "points": [[1]], "labels": [0], "rho": 1, **changes})


def boxes(count, size):
    box = {"low": [0] * size, "high": [1] * size}
    return json.dumps({"regions": [{"label": 0, "box": box}] * count})


def idx(*shape):
    return struct.pack(f">2xBB{len(shape)}I", 8, len(shape), *shape)


def zipped(name, mebibytes, start=b""):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(name, "w") as member:
            member.write(start)
            for _ in range(mebibytes):
                member.write(bytes(2**20))
        with archive.open("y.npy", "w") as member:
            np.save(member, [0])
    return content.getvalue()


def npy_header(*shape):
    header, fields = io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def blank_picture(side):
    content = io.BytesIO()
    Image.new("1", (side, side)).save(content, "PNG")
    return content.getvalue()


def checkpoint(header):
    return safetensors.torch.save({}, {"relubias": header})


def with_labels(images):
    return {"train-images-idx3-ubyte": images, "train-labels-idx1-ubyte": LABELS}


# By name: the command, the file or the folder of files that it is given, and the refusal.
CASES = {
    "huge.json": ("rate", lambda: b" " * (128 * 2**20 + 1), "larger than 128 MiB"),
    "lists.json": ("rate", lambda: "[" + "[]," * 30_000_000 + "0]", "20,000,000 values"),
    "deep.json": ("rate", lambda: "[" * 10**7, "nested too deeply"),
    "layers.json": ("rate", lambda: scenario(layers=[LAYER] * 1001), "limit is 1,000"),
    "digits.json": ("rate", lambda: scenario(rho="9" * 10**7), "400 characters"),
    "denominators.json": (
        "rate",
        lambda: scenario(points=[[f"1/{10**9 + i}"] for i in range(10**5)], labels=[0] * 10**5),
        "limit of 1 GiB",
    ),
    "regions.json": ("construct", lambda: boxes(501, 1), "limit is 500"),
    "dimensions.json": ("construct", lambda: boxes(500, 41), "limit is 20,000"),
    "deep-regions.json": ("construct", lambda: '{"regions":' * 10**6, "nested too deeply"),
    "commas.csv": ("construct", lambda: "10," * 30_000_000, "5,000,000 cells"),
    "spaces.csv": ("construct", lambda: "10 " * 30_000_000, "5,000,000 cells"),
    "lines.csv": ("construct", lambda: "1,a\n" + "1\n" * 30_000_000, "5,000,000 lines"),
    "quote.csv": ("construct", lambda: '1,"' + "a" * 10**7, "field limit"),
    "promises": ("data", lambda: with_labels(idx(4 * 10**9, 28, 28)), "limit is 10,000,000"),
    "zeros": (
        "data",
        lambda: with_labels(gzip.compress(idx(1024, 1024, 1024)) + zeros_zipped(1024)),
        "decompression bomb",
    ),
    "cifar10.tar.gz": ("data", lambda: zeros_zipped(2048), "512 MiB"),
    "memo": (
        "data",
        lambda: {"test_batch": pickle.EMPTY_DICT + pickle.LONG_BINPUT + b"\xff\xff\xff\x7f."},
        "intricate pickle",
    ),
    "tuples": (
        "data",
        lambda: {"test_batch": pickle.EMPTY_TUPLE + pickle.TUPLE1 * 10**6 + b"."},
        "intricate pickle",
    ),
    "zeros.npz": ("data", lambda: zipped("x.npy", 0, npy_header(2**10, 2**20)), "bomb"),
    "pictures": (
        "data",
        lambda: dict.fromkeys(("0/a.png", "1/a.png"), blank_picture(8000)),
        "limit for one image",
    ),
    "folders": ("data", lambda: {"0/a.png": b"", "1" + "/a" * 20 + ".png": b""}, "too deeply"),
    "header.safetensors": ("audit", lambda: struct.pack("<Q", 2**40) + b"{}", "header too large"),
    "lists.safetensors": (
        "audit",
        lambda: checkpoint("[" + "[]," * 20_000_000 + "0]"),
        "2,000,000 values",
    ),
    "deep.safetensors": ("audit", lambda: checkpoint("[" * 10**6), "nested too deeply"),
    "zeros.pt": ("audit", lambda: zipped("data.pkl", 64), "compressed archive"),
}
BOUNDS = {
    "(" * 10**5: "at most 400 characters",
    "(" * 201 + "C": "column 201",
    "9**9**9": "exponent above 1000",
    "(1e30*n)**999": "30 digits",
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    commands = {bound: ["falsify", "--bound", bound] for bound in BOUNDS}
    for name, (command, make, _) in CASES.items():
        made = make()
        for inner, content in made.items() if isinstance(made, dict) else [("", made)]:
            (path := folder / name / inner).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        commands[name] = ["train", "--data", f"./{name}"] if command == "data" else [command, name]
    child = subprocess.run(
        [sys.executable, "-m", "tests.test_limits", folder],
        input=json.dumps(commands), capture_output=True, text=True, cwd=Path(__file__).parents[1],
    )  # fmt: skip
    shutil.rmtree(folder)
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_by_name(name, refusals):
    status, message = refusals[name]
    assert (status, message.count("\n")) == (2, 1)
    assert name in message
    assert CASES[name][2] in message


@pytest.mark.parametrize("bound", BOUNDS, ids=range(len(BOUNDS)))
def test_a_bound_past_a_limit_is_refused(bound, refusals):
    assert refusals[bound][0] == 2
    assert BOUNDS[bound] in refusals[bound][1]


def run_under_the_cap(folder, commands):
    import resource

    import relubias.audits.model_audit  # noqa: F401  the heaviest of what the commands import
    from relubias.cli import run

    os.chdir(folder)
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + CAP, taken + CAP))
    for name, command in commands.items():
        with redirect_stderr(io.StringIO()) as errors:
            yield name, (run(command), errors.getvalue())


if __name__ == "__main__":
    print(json.dumps(dict(run_under_the_cap(sys.argv[1], json.load(sys.stdin)))))
