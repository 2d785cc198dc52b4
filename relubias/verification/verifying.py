"""Collects the evidence that each package offers on a claim, and takes the verdict from it."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from relubias.commands.defaults import VERIFY_TRIALS
from relubias.text.wording import tidy
from relubias.verification.helpers import Helpers
from relubias.verification.result import Result, RunSettings
from theorems import comparison
from theorems.claims import Claim, RateBound
from theorems.errors import InputError, InternalError, require_count
from theorems.evidence import Conflict, CoqCheck, Evidence, Finding, Proof, of_kind
from theorems.expected import is_known_false
from theorems.formal.building import Progress, quiet
from theorems.formal.coq_evidence import formal_evidence
from theorems.ledger import Ledger, built_in
from theorems.proving.proof_evidence import derivation, example_of, symbolic_evidence
from theorems.seeds import derive
from theorems.verdicts import ERROR_EACH, Verdict, judge

if TYPE_CHECKING:
    from torch import Tensor

    from relubias.verification.rate_checks import RateChecks

_LIBRARIES = ["relubias", "torch", "numpy", "scipy", "sympy", "z3-solver", "scikit-learn"]
_LIBRARIES += ["python-flint"]


class Verification:
    """One run. A claim's numbers depend on the seed and trials, not on what else is verified.

    Without `rates`, a bound is measured as usual, and nothing else waits for torch to load.
    `helpers` know only the built-in ledger.
    """

    def __init__(
        self,
        ledger: Ledger,
        seed: int = 0,
        rates: "RateChecks | None" = None,
        helpers: Helpers | None = None,
    ) -> None:
        self.ledger, self.seed = ledger, require_count("seed", seed, 0)
        self.helpers, self._rates = helpers or Helpers(), rates
        self._results: dict[Claim, Result] = {}
        self._found: dict[Claim, list[Evidence]] = {}

    def gather(
        self, claims: Sequence[Claim], starting: Progress = quiet, in_coq: Progress = quiet
    ) -> None:
        """Coq checks all the claims together, while the other evidence on each is collected."""
        fresh, found = [claim for claim in claims if claim not in self._found], {}
        handed_over = {
            claim: self.helpers.start(_unsampled_evidence, claim.id, self.seed)
            for claim in fresh
            if self.helpers and self.ledger is built_in()
        }

        def collect() -> None:
            for claim in fresh:
                starting(claim.id)
                if claim.id not in built_in():
                    example_of(claim)  # which refuses contradictory hypotheses
                found[claim] = self._sampled_evidence(claim)
                if claim not in handed_over:
                    found[claim] += _unsampled_evidence(claim, self.seed, self.ledger)
            for claim in reversed(handed_over):
                found[claim] += handed_over[claim]()
            for claim in fresh:
                if self._rates:
                    found[claim] += self._rates.on_own_network(claim, found[claim])

        for claim, formal in formal_evidence(fresh, in_coq, collect).items():
            found[claim].append(formal)
        self._found |= found

    def result(self, wanted: Claim) -> Result:
        needed = self.ledger.with_premises([wanted], known=self._results)
        self.gather(needed)
        for claim in needed:
            premises = [self._results[used] for used in self.ledger.rests_on(claim)]
            found = self._found[claim]
            evidence = [
                *(_qualified(item, premises) for item in found),
                *_untested_clauses(claim, found),
                *_conflict(claim, found, premises),
                *self._derivation(claim, found),
            ]
            # A proof in Coq is whole. The claims that the written one uses only explain it.
            if any(item.finding is Finding.PROVES for item in of_kind(CoqCheck, found)):
                premises = []
            verdict = judge(claim.id, evidence, (premise.verdict for premise in premises))
            self._results[claim] = Result(claim, verdict, evidence, premises)
        return self._results[wanted]

    def settings(self) -> RunSettings:
        found = (item for result in self._results.values() for item in result.evidence)
        statements = sum(item.sampled_statements for item in found)
        return RunSettings(
            seed=self.seed,
            trials=self._rates.plan.trials if self._rates else VERIFY_TRIALS,
            precision=self._rates.plan.precision if self._rates else None,
            confidence=max(0.0, 1 - statements * ERROR_EACH),
            tolerance=comparison.TOLERANCE,
            versions={"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        )

    def _sampled_evidence(self, claim: Claim) -> list[Evidence]:
        if not isinstance(claim, RateBound):
            return []
        from relubias.verification.rate_checks import RateChecks

        self._rates = self._rates or RateChecks(self.seed)
        return list(self._rates.on_bound(claim, self.ledger))

    def _derivation(self, claim: Claim, found: Sequence[Evidence]) -> Iterator[Evidence]:
        unproved = claim.id not in built_in() and not (claim.proof or claim.formal)
        refuted = any(item.finding is Finding.REFUTES for item in found)
        if isinstance(claim, RateBound) and unproved and not refuted:
            known = [c for c in built_in().rate_bounds() if not is_known_false(c.id)]
            yield from derivation(claim, known, self.ledger.find)


def _unsampled_evidence(
    claim: Claim | str, seed: int, ledger: Ledger | None = None
) -> list[Evidence]:
    """Its checks and its proof, which need none of the run's sweeps."""
    find = (ledger or built_in()).find
    claim = find(claim)
    return [*checks_of(claim, derive(seed, claim.id)), *symbolic_evidence(claim, find)]


def _untested_clauses(claim: Claim, found: Sequence[Evidence]) -> Iterator[Evidence]:
    if isinstance(claim, RateBound):
        from montecarlo.sweeps.rate_evidence import untested_clauses

        yield from untested_clauses(claim, found)


def checks_of(claim: Claim, seed: int) -> list[Evidence]:
    """What the checks that it names find, and the replays of its faulty steps."""
    found = [item for name in claim.checks for item in resolve_name(name)(claim, seed)]
    found += [resolve_name(s.replay)(claim, s) for s in claim.broken_steps if s.replay]
    if any(item.finding is Finding.PROVES for item in found):
        raise InputError(f"{claim.id}: a check may support or refute a claim, but not prove it")
    return found


def _qualified(evidence: Evidence, premises: Sequence[Result]) -> Evidence:
    """A proof is only as good as the claims that it uses."""
    weak = [f"{p.claim.id} is {p.verdict}" for p in premises if p.verdict is not Verdict.PROVED]
    if isinstance(evidence, Proof) and evidence.finding is Finding.PROVES and weak:
        summary = f"{evidence.summary} But it uses claims that are not proved: {', '.join(weak)}."
        return replace(evidence, finding=Finding.SILENT, summary=summary)
    return replace(evidence, summary=tidy(evidence.summary))


def _conflict(claim: Claim, found: list[Evidence], premises: Sequence[Result]) -> list[Evidence]:
    """What a confirmed violation means when no step of the proof fails."""
    proofs = [e for e in of_kind(Proof, found) if e.finding is not Finding.FAILS]
    if not proofs or all(item.finding is not Finding.REFUTES for item in found):
        return []
    trusted_premises = all(p.expected and p.verdict is not Verdict.REFUTED for p in premises)
    if proofs[0].finding is Finding.PROVES and trusted_premises:
        raise InternalError(f"{claim.id} has both a passing proof and a confirmed violation")
    summary = (
        "NO STEP OF THE PROOF FAILS, YET THE CLAIM IS VIOLATED. A step that is only written down, "
        "or a claim that the proof uses, must be false."
    )
    return [Conflict(Finding.FAILS, summary)]


def verify(
    claim: Claim | str,
    *,
    model: Any = None,
    x: "Tensor | None" = None,
    y: "Tensor | None" = None,
    rho: float | None = None,
    seed: int = 0,
    trials: int | None = None,
    precision: float | None = None,
    search: bool | None = None,
) -> Result:
    """Checks one claim, given itself or its id, and returns its `.verdict` and `.evidence`.

    `.checked_by` names what checked a proof or a refutation, and `.reason` says why a claim is
    `open`. A true claim may be `proved` where Coq is installed and `supported` elsewhere, so a test
    should ask `.verdict.at_least("supported")`.

    With a `model`, its points `x`, their labels `y` and a radius `rho`, a bound is measured on that
    network too, and `.on_model` says how it stands there. Equations (3), (4) and (9) need only
    `model` and `x`. A scenario may take the place of all four.

    Each measured point takes `trials` trials, by default 50,000. With `precision` it is sampled
    until its interval is at most that wide, and `trials`, if given, is the most that it may take.
    By default, a bound of your own is searched for counterexamples and a built-in one is not.
    """
    import torch

    from montecarlo.rates.setups import setup_of
    from relubias.verification.own_network import measurable
    from relubias.verification.rate_checks import RateChecks
    from torch_impl.bias.streams import check_batch

    claim = built_in().find(claim)
    searched = [claim] if (claim.id not in built_in() if search is None else search) else []
    ledger = built_in().with_claims([claim])
    own = None
    if model is not None:
        measurable([claim])
        if x is not None and not isinstance(claim, RateBound):
            check_batch(model, x)
            y, rho = torch.zeros(len(x), dtype=torch.long), 0
        own = setup_of(model, x, y, rho)
    elif any(value is not None for value in (x, y, rho)):
        raise InputError("x, y and rho go with a model")
    rates = RateChecks(require_count("seed", seed, 0), trials, precision, searched, own, [claim])
    return Verification(ledger, seed, rates).result(claim)
