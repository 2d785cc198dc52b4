"""Collects the evidence that each package offers on a claim, and takes the verdict from it."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor

from montecarlo.laws import law_named
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import attack_names, rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.setups import setup_of
from montecarlo.search.evolution import searches
from montecarlo.sweeps.families import FamilySweeps, Panel
from montecarlo.sweeps.rate_evidence import replay, sweep_evidence, untested_clauses
from relubias.commands.defaults import VERIFY_TRIALS
from relubias.text.wording import tidy
from relubias.verification.own_network import measurable, on_network
from relubias.verification.result import Result, RunSettings
from theorems import comparison
from theorems.claims import Claim, RateBound
from theorems.errors import InputError, InternalError, require_count
from theorems.evidence import Conflict, CoqCheck, Evidence, Finding, Proof, of_kind
from theorems.expected import is_known_false
from theorems.files import reading
from theorems.formal.building import Progress, quiet
from theorems.formal.coq_evidence import formal_evidence
from theorems.law_formulas import instances, is_replaced
from theorems.ledger import Ledger, built_in
from theorems.proving.proof_evidence import derivation, example_of, symbolic_evidence
from theorems.sizing import size_evidence
from theorems.verdicts import ERROR_EACH, Verdict, judge
from torch_impl.bias.streams import check_batch
from torch_impl.runtime.seeds import derive

_LIBRARIES = ["relubias", "torch", "numpy", "scipy", "sympy", "z3-solver", "scikit-learn"]
_LIBRARIES += ["python-flint"]


class Verification:
    """One run. A claim's numbers depend on the seed and trials, not on what else is verified.

    The claims in `measured` are also measured on the user's `own` setup.
    """

    def __init__(
        self,
        ledger: Ledger,
        seed: int = 0,
        trials: int | None = None,
        searched: Sequence[Claim] = (),
        precision: float | None = None,
        runner: Runner = IN_PROCESS,
        own: AttackSetup | None = None,
        measured: Sequence[Claim] = (),
    ) -> None:
        self._own, self._measured = own, measured
        self._searched, self._runner = searched, runner
        self.ledger, self.seed = ledger, require_count("seed", seed, 0)
        self.plan = SamplingPlan.asked(trials, precision, VERIFY_TRIALS, seed=seed, runner=runner)
        self._sweeps = FamilySweeps(self.plan, own, measured)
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
                    seed = derive(self.seed, claim.id)
                    found[claim].append(on_network(claim, self._own, found[claim], seed))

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
                *(untested_clauses(claim, found) if isinstance(claim, RateBound) else ()),
                *_conflict(claim, found, premises),
                *self._derivation(claim, found),
            ]
            # A proof in Coq is whole. The claims that the written one uses only explain it.
            if any(item.finding is Finding.PROVES for item in of_kind(CoqCheck, found)):
                premises = []
            verdict = judge(claim.id, evidence, (premise.verdict for premise in premises))
            self._results[claim] = Result(claim, verdict, evidence, premises)
        return self._results[wanted]

    def panels(self, claim: RateBound) -> list[Panel]:
        return self._sweeps.panels(self.ledger.family(claim))

    def settings(self) -> RunSettings:
        found = (item for result in self._results.values() for item in result.evidence)
        statements = sum(item.sampled_statements for item in found)
        return RunSettings(
            seed=self.seed,
            trials=self.plan.trials,
            precision=self.plan.precision,
            confidence=max(0.0, 1 - statements * ERROR_EACH),
            tolerance=comparison.TOLERANCE,
            versions={"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        )

    def _evidence(self, claim: Claim) -> Iterator[Evidence]:
        seed = derive(self.seed, claim.id)
        if claim.id not in built_in():
            example_of(claim)  # which refuses contradictory hypotheses
        if isinstance(claim, RateBound):
            with reading(claim.id):
                law_named(instances(claim)[0].law)
                rate_attack(attack_names(claim)[0])
                if claim.id in built_in() and is_replaced(claim.law):
                    raise InputError(
                        f"it is about the built-in law {claim.law!r}, which yours has replaced; "
                        "give yours another name"
                    )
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
        own = setup_of(model, x, y, rho)
    elif any(value is not None for value in (x, y, rho)):
        raise InputError("x, y and rho go with a model")
    run = Verification(ledger, seed, trials, searched, precision, own=own, measured=[claim])
    return run.result(claim)
