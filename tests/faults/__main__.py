"""Plants each fault in a copy of the tree, and shows that the tests catch it.

`python -m tests.faults [WORD]` plants all, or those whose name has WORD in it.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.faults.planted import FAULTS

ROOT = Path(__file__).parents[2]
PARTS = ("relubias", "montecarlo", "torch_impl", "constructions", "theorems", "tests", "examples")


def first_failure(tree, *tests):
    """The test that fails, or None if all pass."""
    command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no"]
    run = subprocess.run([*command, *tests], cwd=tree, capture_output=True, text=True)
    failed = re.search(r"^FAILED \S+?::(\S+)", run.stdout, re.MULTILINE)
    if run.returncode and not failed:  # a tree that cannot be imported has caught nothing
        sys.exit(f"pytest could not run {' '.join(tests)}:\n{run.stdout}{run.stderr}")
    return failed and failed[1]


def main(word=""):
    faults, missed = [fault for fault in FAULTS if word in fault.name], 0
    if not faults:
        sys.exit(f"no fault has {word!r} in its name")
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        shutil.copy(ROOT / "pyproject.toml", tree)
        for part in PARTS:
            shutil.copytree(ROOT / part, tree / part, ignore=shutil.ignore_patterns("__pycache__"))
        if broken := first_failure(tree, *sorted({fault.tests for fault in faults})):
            sys.exit(f"{broken} fails with no fault planted")
        for fault in faults:
            file = tree / fault.file
            sound = file.read_text(encoding="utf-8")
            file.write_text(sound.replace(fault.sound, fault.faulty), encoding="utf-8")
            catcher = first_failure(tree, fault.tests)
            file.write_text(sound, encoding="utf-8")
            missed += not catcher
            print(f"{fault.name:38} {f'caught by {catcher}' if catcher else 'MISSED'}", flush=True)
    print(f"{len(faults) - missed} of {len(faults)} faults caught")
    sys.exit(missed > 0)


main(*sys.argv[1:])
