"""Lemmas that each use the two before them have exponentially many paths, and none is walked."""

from sympy import Symbol

from relubias import verify
from relubias.report.claim_graph import lay_out
from theorems import Claim, Uses, built_in
from theorems.ledger import Ledger

LADDER = """
from sympy import Symbol
from theorems import Claim, Uses
x = Symbol("x", positive=True)
rungs = []
for i in range(60):
    proof = [Uses(below.id, below) for below in rungs[-2:]]
    rungs.append(Claim(id=f"rung-{i}", conclusion=x**2 + i + 1 > x, proof=proof))
"""


def test_a_ladder_is_listed_verified_and_drawn(relubias, tmp_path):
    (tmp_path / "ladder.py").write_text(LADDER)
    assert "rung-59" in relubias("list", "--claims", "ladder.py").out
    claims = relubias("verify", "--claims", "ladder.py", "--json").json["claims"]
    assert [(c["verdict"], "z3" in c["checked_by"]) for c in claims] == [("proved", True)] * 60


def test_a_ladder_in_python_is_verified_and_shown():
    namespace = {}
    exec(LADDER, namespace)
    top = namespace["rungs"][-1]
    assert len(repr(top)) < 1000
    assert len(lay_out([verify(top)]).nodes) == 60


def test_a_ladder_may_be_taller_than_pythons_stack():
    x, rungs = Symbol("x", positive=True), []
    for i in range(3000):
        proof = [Uses(below.id, below.id) for below in rungs[-2:]]
        rungs.append(Claim(id=f"rung-{i}", conclusion=x > 1, proof=proof))
    assert Ledger([*built_in().values(), *rungs]).with_premises(rungs[-1:]) == rungs
