"""Plants each fault in a copy of the tree, and shows that the test that it names catches it.

`python -m tests.faults [WORD ...]` plants all, or those whose name has one of the words in it.
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.faults.planted import FAULTS
from tests.faults.running import processes, run_tests, snapshot

ROOT = Path(__file__).parents[2]
PARTS = ["relubias", "montecarlo", "torch_impl", "constructions", "theorems", "tests", "examples"]
PARTS += ["verification"]
OPTIONS = ["--hypothesis-profile=unshrunk"]


def main(words):
    faults = [f for f in FAULTS if not words or any(word in f.name for word in words)]
    if not faults:
        sys.exit(f"no fault has {' or '.join(map(repr, words))} in its name")
    workers, caught = min(os.cpu_count() or 1, 4), 0
    with tempfile.TemporaryDirectory() as folder, processes(workers) as pool:
        tree = Path(folder)
        snapshot(ROOT, PARTS, tree)
        control = pool.submit(run_tests, tree, [*OPTIONS, *sorted({f.test for f in faults})])
        runs = [pool.submit(run_tests, tree, [*OPTIONS, fault.test], fault) for fault in faults]
        try:
            for fault, run in zip(faults, runs, strict=True):
                caught += run.result().caught
                print(f"{fault.name:42} {run.result()}", flush=True)
            failure = control.result().objection or control.result().trouble
        finally:
            pool.shutdown(cancel_futures=True)
    if failure:
        sys.exit(f"The tests do not pass even with no fault planted. {failure}")
    print(f"{caught} of {len(faults)} faults caught")
    sys.exit(caught < len(faults))


if __name__ == "__main__":
    main(sys.argv[1:])
