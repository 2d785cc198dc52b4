"""The part of a run that samples attack rates. Only it needs torch."""

from collections.abc import Iterator, Sequence

import relubias.rates.sweep_json  # noqa: F401 (the JSON forms of this evidence)
from montecarlo.laws import law_named
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import attack_names, rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.search.evolution import searches
from montecarlo.sweeps.families import FamilySweeps
from montecarlo.sweeps.rate_evidence import replay, sweep_evidence
from relubias.commands.defaults import VERIFY_TRIALS
from relubias.verification.own_network import on_network
from theorems.claims import Claim, RateBound
from theorems.errors import InputError
from theorems.evidence import Evidence
from theorems.files import reading
from theorems.law_formulas import instances, is_replaced
from theorems.ledger import Ledger, built_in
from theorems.seeds import derive
from theorems.sizing import size_evidence


class RateChecks:
    """The `searched` claims are searched for counterexamples too.

    Those in `measured` are also measured on the user's `own` setup.
    """

    def __init__(
        self,
        seed: int = 0,
        trials: int | None = None,
        precision: float | None = None,
        searched: Sequence[Claim] = (),
        own: AttackSetup | None = None,
        measured: Sequence[Claim] = (),
        runner: Runner = IN_PROCESS,
    ) -> None:
        self.plan = SamplingPlan.asked(trials, precision, VERIFY_TRIALS, seed=seed, runner=runner)
        self._searched, self._own, self._measured = searched, own, measured
        self._sweeps = FamilySweeps(self.plan, own, measured)

    def on_bound(self, claim: RateBound, ledger: Ledger) -> Iterator[Evidence]:
        seed = derive(self.plan.seed, claim.id)
        with reading(claim.id):
            law_named(instances(claim)[0].law)
            rate_attack(attack_names(claim)[0])
            if claim.id in built_in() and is_replaced(claim.law):
                raise InputError(
                    f"it is about the built-in law {claim.law!r}, which yours has replaced; "
                    "give yours another name"
                )
        for witness in claim.witnesses:
            yield replay(claim, witness, seed, runner=self.plan.runner)
        for panel in self._sweeps.panels(family := ledger.family(claim)):
            for instance in instances(claim):
                if instance in panel.claims:
                    yield from sweep_evidence(instance, panel)
        yield from size_evidence(claim, family[0])
        if claim in self._searched:
            yield from searches(claim, seed)

    def on_own_network(self, claim: Claim, found: Sequence[Evidence]) -> list[Evidence]:
        if self._own is None or claim not in self._measured:
            return []
        return [on_network(claim, self._own, found, derive(self.plan.seed, claim.id))]
