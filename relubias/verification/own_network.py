"""A claim, measured on the user's own network."""

from collections.abc import Iterable, Iterator, Sequence

from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.sweeps.rate_evidence import SweepEvidence
from theorems import symbols
from theorems.claims import Claim, RateBound
from theorems.errors import InputError
from theorems.evaluation import decide
from theorems.evidence import Evidence, Finding, OnModel, Status, of_kind
from theorems.ledger import built_in
from torch_impl.checks.on_model import measure_equation

# One point of the first of these kinds speaks for the whole network.
_PRECEDENCE = (
    Status.VIOLATED,
    Status.HOLDS,
    Status.CONSISTENT,
    Status.UNDECIDED,
    Status.VACUOUS,
    Status.INAPPLICABLE,
)


def measurable(claims: Sequence[Claim]) -> list[Claim]:
    """Those that can be measured on a given network. It is an error if there is none."""
    if found := [claim for claim in claims if isinstance(claim, RateBound) or claim.on_model]:
        return found
    others = (claim.id for claim in built_in().values() if claim.on_model)
    raise InputError(
        f"{claims[0].id} cannot be measured on a given network; the bounds on a rate can, and so "
        f"can {', '.join(others)}"
    )


def on_network(claim: Claim, setup: AttackSetup, found: Sequence[Evidence], seed: int) -> Evidence:
    """It leaves the verdict alone. A violated bound has already counted, as a sweep's evidence."""
    if isinstance(claim, RateBound):
        status, summary = _of_bound(claim, setup, found)
    else:
        measured = measure_equation(claim, setup.model, setup.x, seed)
        checked = measured.evidence("The module's own output and gradient were set against ours.")
        status, summary = _overall(checked.cases), checked.summary
        if status is Status.VIOLATED:
            summary += " So the module is no ReLU network to autograd: look for a detach."
        elif not len(measured):
            summary = "Every point that was tried is on a kink."
    return OnModel(Finding.SILENT, f"On your network: {status}. {summary}", status=status)


def _overall(statuses: Iterable[str]) -> Status:
    return min(map(Status, statuses), key=_PRECEDENCE.index, default=Status.INAPPLICABLE)


def _of_bound(
    claim: RateBound, setup: AttackSetup, found: Sequence[Evidence]
) -> tuple[Status, str]:
    sweeps = [item for item in of_kind(SweepEvidence, found) if item.own]
    if not sweeps:
        sizes = {
            symbols.n: setup.n,
            symbols.m: setup.m,
            symbols.x_norm: setup.on_unit_norm.norms,
        }
        settled = {name: h for name, h in claim.hypotheses.items() if h.free_symbols <= set(sizes)}
        failed = [f"“{name}”" for name, h in settled.items() if not decide(h, sizes)]
        needs = " and ".join(failed) or "another attack or chance rate than it has"
        return Status.INAPPLICABLE, f"It needs {needs}, and here n = {setup.n}, m = {setup.m}."
    status = _overall(status for item in sweeps for status in _statuses(item))
    summary = " ".join(item.summary for item in sweeps)
    if status in (Status.VACUOUS, Status.INAPPLICABLE):
        least = (each for item in sweeps for each in item.sweep.least_lambda)
        reasons = (each.reason for each in least if each.claim == claim.id)
        summary += "".join(f" No λ helps: {why}." for why in dict.fromkeys(reasons) if why)
    return status, summary


def _statuses(sweep: SweepEvidence) -> Iterator[Status]:
    """A violation counts only once it is confirmed."""
    if sweep.finding is Finding.REFUTES:
        yield Status.VIOLATED
    for _, bound in sweep.points:
        yield Status.UNDECIDED if bound.status is Status.VIOLATED else bound.status
