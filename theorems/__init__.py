"""States claims: their hypotheses, bounds, proof steps and verdicts."""

from theorems.claims import BrokenStep, Case, Claim, Clause, Coq, Defined, RateBound, Witness
from theorems.errors import (
    InputError,
    InternalError,
    RelubiasError,
    RelubiasWarning,
    UnsupportedModelError,
)
from theorems.ledger import built_in
from theorems.probability.protocols import Protocol
from theorems.probability.variables import any_variable, cases, copies, private, sum_of
from theorems.sizing import smallest_lambda
from theorems.steps import (
    Cited,
    Enumeration,
    Identity,
    Induction,
    Inequality,
    Integration,
    Uses,
    Written,
)
from theorems.verdicts import Verdict

__all__ = [
    "BrokenStep",
    "Case",
    "Cited",
    "Claim",
    "Clause",
    "Coq",
    "Defined",
    "Enumeration",
    "Identity",
    "Induction",
    "Inequality",
    "InputError",
    "Integration",
    "InternalError",
    "Protocol",
    "RateBound",
    "RelubiasError",
    "RelubiasWarning",
    "UnsupportedModelError",
    "Uses",
    "Verdict",
    "Witness",
    "Written",
    "any_variable",
    "built_in",
    "cases",
    "copies",
    "private",
    "smallest_lambda",
    "sum_of",
]
