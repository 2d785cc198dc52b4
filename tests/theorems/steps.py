"""Symbols, and short ways to run the checker, for the tests of proofs."""

from sympy import Symbol, symbols

from theorems import Claim, built_in
from theorems.proving.checker import check_proof, check_steps
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.verdicts import judge

LEDGER = built_in()
x, y, a = symbols("x y a", real=True)
p = Symbol("p", positive=True)
i, j = symbols("i j", integer=True)
K = Symbol("K", integer=True, nonnegative=True)


def verdict(claim):
    return judge(claim.id, symbolic_evidence(claim, LEDGER.find))


def outcome(step, **hypotheses):
    (result,) = check_steps(Claim(id="t", hypotheses=hypotheses), [step], LEDGER.find)
    return result.answer


def unsound(claim):
    return [result for result in check_proof(claim, LEDGER.find) if not result.sound]
