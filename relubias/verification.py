"""Collects the evidence that each package offers on a claim, and takes the verdict from it."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import torch
from torch import Tensor

from constructions.checks import CHECKS as EXACT_CHECKS
from montecarlo.bounds.evidence import replay, sweep_evidence
from montecarlo.bounds.sweeps import Panel, Sweeps
from montecarlo.checks import CHECKS as SAMPLED_CHECKS
from montecarlo.laws import law_named
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.exact_victim import victim_of
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.victim import Victim
from montecarlo.search.falsify import searches
from relubias.defaults import VERIFY_TRIALS
from relubias.describing import claim_data, tidy
from relubias.own_network import measurable, on_network
from theorems import comparison
from theorems.claims import Claim, RateBound
from theorems.errors import InputError, InternalError, require_count
from theorems.expected import EXPECTED, is_known_false
from theorems.files import FORMAT, reading
from theorems.formal.building import Progress, quiet
from theorems.formal.evidence import formal_evidence
from theorems.formal.kernel import Status
from theorems.laws import instances
from theorems.ledger import Ledger, built_in
from theorems.proving.evidence import derivation, example_of, symbolic_evidence
from theorems.reasons import why_open
from theorems.sizing import size_evidence
from theorems.verdicts import (
    ERROR_EACH,
    Evidence,
    Finding,
    Verdict,
    checkers,
    judge,
    untested_clauses,
)
from torch_impl.checks import CHECKS as TORCH_CHECKS
from torch_impl.seeds import derive
from torch_impl.streams import check_batch

_CHECKS = [*EXACT_CHECKS, *TORCH_CHECKS, *SAMPLED_CHECKS]
_LIBRARIES = ["relubias", "torch", "numpy", "scipy", "sympy", "z3-solver", "scikit-learn"]
_LIBRARIES += ["python-flint"]


@dataclass(eq=False)
class Result:
    """`checked_by` names what checked its proof or refutation: "coq", "exact", "sympy" or "z3".

    `coq_missing` says why a Coq proof of it, or of a claim that it rests on, was not checked here.
    """

    claim: Claim
    verdict: Verdict
    evidence: Sequence[Evidence]
    rests_on: Sequence["Result"]
    checked_by: list[str] = field(init=False)
    coq_missing: str = field(init=False)

    def __post_init__(self) -> None:
        found = checkers(self.verdict, self.evidence)
        if self.verdict is Verdict.PROVED:
            found.update(*(premise.checked_by for premise in self.rests_on))
        self.checked_by = sorted(found)
        reasons = [self._coq_reason(Status.UNAVAILABLE), *(r.coq_missing for r in self.rests_on)]
        self.coq_missing = next(filter(None, reasons), "")

    @property
    def expected(self) -> Verdict | None:
        """None for a user's own claim. Without Coq, no proof that needs it is expected."""
        expected = EXPECTED.get(self.claim.id)
        return Verdict.SUPPORTED if expected is Verdict.PROVED and self.coq_missing else expected

    @property
    def reason(self) -> str | None:
        """Why it is `open`, if it is."""
        if self.verdict is not Verdict.OPEN:
            return None
        return why_open(self.claim, self.evidence, {r.claim.id: r.verdict for r in self.rests_on})

    @property
    def on_model(self) -> comparison.Status | None:
        """How it stands on the user's network, if one was given, such as "holds" or "vacuous"."""
        return next((item.data["status"] for item in self.evidence if item.kind == "model"), None)

    def _coq_reason(self, status: Status) -> str:
        rulings = [item.data for item in self.evidence if item.kind == "formal"]
        return next((ruling["reason"] for ruling in rulings if ruling["status"] is status), "")

    @property
    def as_expected(self) -> bool:
        if self.on_model is comparison.Status.VIOLATED and self.expected is not Verdict.REFUTED:
            return False
        if self.expected is None:
            return self.verdict is not Verdict.REFUTED
        return self.verdict is self.expected and not self._coq_reason(Status.REFUSED)

    @property
    def broken_steps(self) -> list[dict[str, Any]]:
        """The faulty printed steps whose witnesses replayed."""
        replays = {e.data["step"]: e for e in self.evidence if e.data.get("broken")}
        return [
            {
                "name": step.name,
                "place": step.place,
                "printed": tidy(step.printed),
                "witness": replays[step.name].summary,
                "repair": tidy(step.repair),
            }
            for step in self.claim.broken_steps
            if step.name in replays
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            **claim_data(self.claim),
            "verdict": self.verdict,
            "reason": self.reason,
            "checked_by": self.checked_by,
            "on_model": self.on_model,
            "expected": self.expected,
            "rests_on": [{"id": r.claim.id, "verdict": r.verdict} for r in self.rests_on],
            "broken_steps": self.broken_steps,
            "evidence": [
                {"kind": e.kind, "finding": e.finding, "summary": e.summary, **e.data}
                for e in self.evidence
            ],
        }

    def __repr__(self) -> str:
        lines = (f"\n  {item.finding}: {item.summary}" for item in self.evidence)
        reason = f". {self.reason}" if self.reason else ""
        return f"{self.claim.id} is {self.verdict}{reason}" + "".join(lines)


class Verification:
    """One run. A claim's numbers depend on the seed and trials, not on what else is verified.

    The claims in `measured` are also measured on the user's `own` victim.
    """

    def __init__(
        self,
        ledger: Ledger,
        seed: int = 0,
        trials: int | None = None,
        searched: Sequence[Claim] = (),
        precision: float | None = None,
        runner: Runner = IN_PROCESS,
        own: Victim | None = None,
        measured: Sequence[Claim] = (),
    ) -> None:
        self._own, self._measured = own, measured
        self._searched, self._runner = searched, runner
        self.ledger, self.seed = ledger, require_count("seed", seed, 0)
        self.plan = SamplingPlan.asked(trials, precision, VERIFY_TRIALS, seed=seed, runner=runner)
        self._sweeps = Sweeps(self.plan, own, measured)
        self._results: dict[Claim, Result] = {}
        self._found: dict[Claim, list[Evidence]] = {}

    def gather(
        self, claims: Sequence[Claim], starting: Progress = quiet, in_coq: Progress = quiet
    ) -> None:
        """Coq checks all the claims together, while the other evidence on each is collected."""
        fresh, found = [claim for claim in claims if claim not in self._found], {}

        def collect() -> None:
            for claim in fresh:
                starting(claim.id)
                found[claim] = list(self._evidence(claim))
                if self._own is not None and claim in self._measured:
                    panels = self.panels(claim) if isinstance(claim, RateBound) else []
                    seed = derive(self.seed, claim.id)
                    found[claim].append(on_network(claim, self._own, panels, found[claim], seed))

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
                *untested_clauses(claim, found),
                *_conflict(claim, found, premises),
                *self._derivation(claim, found),
            ]
            # A proof in Coq is whole. The claims that the written one uses only explain it.
            if any(item.kind == "formal" and item.finding is Finding.PROVES for item in found):
                premises = []
            verdict = judge(claim.id, evidence, (premise.verdict for premise in premises))
            self._results[claim] = Result(claim, verdict, evidence, premises)
        return self._results[wanted]

    def panels(self, claim: RateBound) -> list[Panel]:
        return self._sweeps.panels(self.ledger.family(claim))

    def document(self, results: Sequence[Result]) -> dict[str, Any]:
        """What report.json holds."""
        statements = sum(_statements(e) for r in self._results.values() for e in r.evidence)
        return {
            "format": FORMAT,
            "seed": self.seed,
            "trials": self.plan.trials,
            "precision": self.plan.precision,
            "confidence": max(0.0, 1 - statements * ERROR_EACH),
            "tolerance": comparison.TOLERANCE,
            "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
            "claims": [result.as_json() for result in results],
        }

    def _evidence(self, claim: Claim) -> Iterator[Evidence]:
        seed = derive(self.seed, claim.id)
        if claim.id not in built_in():
            example_of(claim)  # which refuses contradictory hypotheses
        if isinstance(claim, RateBound):
            with reading(claim.id):
                law_named(instances(claim)[0].law)
                rate_attack(claim.attack)
            for witness in claim.witnesses:
                yield replay(claim, witness, seed, runner=self._runner)
            for panel in self.panels(claim):
                for instance in instances(claim):
                    if instance in panel.claims:
                        yield from sweep_evidence(instance, panel)
            yield from size_evidence(claim, self.ledger.family(claim)[0])
            if claim in self._searched:
                yield from searches(claim, seed)
        yield from checks_of(claim, seed)
        yield from symbolic_evidence(claim, self.ledger.find)

    def _derivation(self, claim: Claim, found: Sequence[Evidence]) -> Iterator[Evidence]:
        unproved = claim.id not in built_in() and not (claim.proof or claim.formal)
        refuted = any(item.finding is Finding.REFUTES for item in found)
        if isinstance(claim, RateBound) and unproved and not refuted:
            known = [c for c in built_in().rate_bounds() if not is_known_false(c.id)]
            yield from derivation(claim, known, self.ledger.find)


def checks_of(claim: Claim, seed: int) -> list[Evidence]:
    """What the packages' `checks/` find."""
    return [item for checks in _CHECKS for item in checks.run(claim, seed)]


def _qualified(evidence: Evidence, premises: Sequence[Result]) -> Evidence:
    """A proof is only as good as the claims that it uses."""
    weak = [f"{p.claim.id} is {p.verdict}" for p in premises if p.verdict is not Verdict.PROVED]
    if evidence.kind == "proof" and evidence.finding is Finding.PROVES and weak:
        summary = f"{evidence.summary} But it uses claims that are not proved: {', '.join(weak)}."
        return replace(evidence, finding=Finding.SILENT, summary=summary)
    return replace(evidence, summary=tidy(evidence.summary))


def _conflict(claim: Claim, found: list[Evidence], premises: Sequence[Result]) -> list[Evidence]:
    """What a confirmed violation means when no step of the proof fails."""
    proofs = [e for e in found if e.kind == "proof" and e.finding is not Finding.FAILS]
    if not proofs or all(item.finding is not Finding.REFUTES for item in found):
        return []
    trusted_premises = all(p.expected and p.verdict is not Verdict.REFUTED for p in premises)
    if proofs[0].finding is Finding.PROVES and trusted_premises:
        raise InternalError(f"{claim.id} has both a passing proof and a confirmed violation")
    summary = (
        "NO STEP OF THE PROOF FAILS, YET THE CLAIM IS VIOLATED. A step that is only written down, "
        "or a claim that the proof uses, must be false."
    )
    return [Evidence("conflict", Finding.FAILS, summary)]


def _statements(evidence: Evidence) -> int:
    """How many intervals and tests it rests on, each wrong with probability ERROR_EACH at most."""
    if evidence.kind == "sweep":
        return len(evidence.data["rows"]) + 1
    return evidence.data.get("intervals", evidence.kind in ("uniformity", "witness"))


def verify(
    claim: Claim | str,
    *,
    model: Any = None,
    x: Tensor | None = None,
    y: Tensor | None = None,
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
    claim = built_in().find(claim)
    searched = [claim] if (claim.id not in built_in() if search is None else search) else []
    ledger = built_in().with_claims([claim])
    own = None
    if model is not None:
        measurable([claim])
        if x is not None and not isinstance(claim, RateBound):
            check_batch(model, x)
            y, rho = torch.zeros(len(x), dtype=torch.long), 0
        own = victim_of(model, x, y, rho)
    elif any(value is not None for value in (x, y, rho)):
        raise InputError("x, y and rho go with a model")
    run = Verification(ledger, seed, trials, searched, precision, own=own, measured=[claim])
    return run.result(claim)
