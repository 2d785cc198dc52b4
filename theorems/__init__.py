"""States claims: their hypotheses, bounds, proof steps and verdicts."""

from theorems.claims import BrokenStep, Case, Claim, Clause, Coq, RateBound, Witness
from theorems.errors import (
    InputError,
    InternalError,
    RelubiasError,
    RelubiasWarning,
    UnsupportedModelError,
)
from theorems.ledger import built_in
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
    "Enumeration",
    "Identity",
    "Induction",
    "Inequality",
    "InputError",
    "Integration",
    "InternalError",
    "RateBound",
    "RelubiasError",
    "RelubiasWarning",
    "UnsupportedModelError",
    "Uses",
    "Verdict",
    "Witness",
    "Written",
    "built_in",
    "smallest_lambda",
]
