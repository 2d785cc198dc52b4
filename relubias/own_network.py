"""A claim, measured on the user's own network."""

from collections.abc import Iterable, Iterator, Sequence

from montecarlo.bounds.sweeps import Panel
from montecarlo.rates.victim import Victim
from theorems import symbols
from theorems.claims import Claim, RateBound
from theorems.comparison import Status
from theorems.errors import InputError
from theorems.evaluation import decide
from theorems.verdicts import Evidence, Finding
from torch_impl.checks.on_model import CASES, measure_equation

# One point of the first of these kinds speaks for the whole network.
_PRECEDENCE = (
    *(Status.VIOLATED, Status.HOLDS, Status.CONSISTENT),
    *(Status.UNDECIDED, Status.VACUOUS, Status.INAPPLICABLE),
)


def measurable(claims: Sequence[Claim]) -> list[Claim]:
    """Those that can be measured on a given network. It is an error if there is none."""
    if found := [claim for claim in claims if isinstance(claim, RateBound) or claim.id in CASES]:
        return found
    raise InputError(
        f"{claims[0].id} cannot be measured on a given network; the bounds on a rate can, and so "
        f"can {', '.join(CASES)}"
    )


def on_network(
    claim: Claim, victim: Victim, panels: Sequence[Panel], found: Sequence[Evidence], seed: int
) -> Evidence:
    """It leaves the verdict alone. A violated bound has already counted, as a sweep's evidence."""
    if isinstance(claim, RateBound):
        status, summary = _of_bound(claim, victim, panels, found)
    else:
        measured = measure_equation(claim, victim.model, victim.x, seed)
        checked = measured.evidence("The module's own output and gradient were set against ours.")
        status, summary = _overall(checked.data["cases"]), checked.summary
        if status is Status.VIOLATED:
            summary += " So the module is no ReLU network to autograd: look for a detach."
        elif not len(measured):
            summary = "Every point that was tried is on a kink."
    return Evidence(
        "model", Finding.SILENT, f"On your network: {status}. {summary}", {"status": status}
    )


def _overall(statuses: Iterable[str]) -> Status:
    return min(map(Status, statuses), key=_PRECEDENCE.index, default=Status.INAPPLICABLE)


def _of_bound(
    claim: RateBound, victim: Victim, panels: Sequence[Panel], found: Sequence[Evidence]
) -> tuple[Status, str]:
    sweeps = [item for item in found if item.kind == "sweep" and item.data["own"]]
    if not sweeps:
        sizes = {
            symbols.n: victim.n,
            symbols.m: victim.m,
            symbols.x_norm: victim.on_unit_norm.norms,
        }
        settled = {name: h for name, h in claim.hypotheses.items() if h.free_symbols <= set(sizes)}
        failed = [f"“{name}”" for name, h in settled.items() if not decide(h, sizes)]
        needs = " and ".join(failed) or "another attack or chance rate than it has"
        return Status.INAPPLICABLE, f"It needs {needs}, and here n = {victim.n}, m = {victim.m}."
    status = _overall(status for item in sweeps for status in _statuses(item))
    summary = " ".join(item.summary for item in sweeps)
    if status in (Status.VACUOUS, Status.INAPPLICABLE):
        own = [(p.experiment, c) for p in panels if p.own for c in p.claims if c.id == claim.id]
        reasons = (experiment.prospect(instance).reason for experiment, instance in own)
        summary += "".join(f" No λ helps: {why}." for why in dict.fromkeys(reasons) if why)
    return status, summary


def _statuses(sweep: Evidence) -> Iterator[Status]:
    """A violation counts only once it is confirmed."""
    if sweep.finding is Finding.REFUTES:
        yield Status.VIOLATED
    for row in sweep.data["rows"]:
        status = Status(row["bound"]["status"])
        yield Status.UNDECIDED if status is Status.VIOLATED else status
