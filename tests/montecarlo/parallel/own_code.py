"""A user's own law and attack, which count their draws and can stop the run."""

import os
import sys
from pathlib import Path

ONE_UNIT = Path(__file__).parents[3] / "examples" / "one-unit.json"
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1"}
# A law and an attack in two files, neither of which a worker can import.
HELPER = "def shifted(masks):\n    return masks - {}\n"
CLAIMS = """import os, signal, torch, own_helper
from montecarlo import Law, custom_attack
from montecarlo.parallel import journal
journal._SECONDS_BETWEEN_WRITES = float(os.environ.get("WRITE_EVERY", 2))
drawn = []
class Own(Law):
    name = "own"
    def draw(self, shape, generator):
        drawn.append(shape[0])
        if sum(drawn) - shape[0] < 500_000 <= sum(drawn) and "STOP_WITH" in os.environ:
            signal.raise_signal(int(os.environ["STOP_WITH"]))
        return own_helper.shifted(torch.rand(shape, generator=generator))
@custom_attack("first-row")
def first_row(output, gradient, x, y):
    return gradient[:, 0]
"""
OWN = ("rate", ONE_UNIT, "--claims", "own.py", "--law", "own", "--attack", "first-row", "--json")


def drawn():
    return sum(sys.modules["relubias_claims_own"].drawn)
