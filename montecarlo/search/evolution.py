"""Evolves candidates toward a bound, then shrinks and confirms any that gets past it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any

from montecarlo.rates.named_attacks import attack_names
from montecarlo.search import mutations
from montecarlo.search.candidates import Candidate
from montecarlo.search.mutations import SearchSpace
from montecarlo.search.scoring import Score, Scorer
from montecarlo.sweeps.rate_evidence import RateReplay, replay
from theorems import symbols
from theorems.claims import RateBound, Witness
from theorems.comparison import admits
from theorems.evidence import Evidence, Finding
from theorems.law_formulas import instances
from theorems.proving.proof_evidence import example_of
from theorems.seeds import derive, numpy_generator

# Each round tries these dimensions, for this much work: roughly, millions of mask entries drawn.
_ROUNDS = (((1, 2, 3), 110), ((4, 5, 6, 7, 8, 9, 10), 190), ((12, 16, 24, 40, 64, 128, 256), 230))
_CLASSES = (2, 3, 4, 5, 7, 10)
_STEPS = (1, 2, 3, 5)
_MOST_DIMENSIONS_FOR_STEPS = 16
_ROUGH_DRAWS, _FINE_DRAWS = 4096, 65_536
_POLISHED = 4
# A witness with this excess is easy for others to check.
_CLEAR_EXCESS = 0.0105
_CONFIRMING_WORK = 100_000_000


@dataclass(frozen=True)
class Searched:
    """How many networks and trials were tried, and at which sizes."""

    designs: int
    trials: int
    n: Sequence[int]
    m: Sequence[int]
    steps: Sequence[int]


@dataclass(frozen=True)
class Approach:
    scenario: Mapping[str, object]
    lam: float
    mu: float
    steps: int
    rate: float
    standard_error: float
    bound: float
    chance: float


@dataclass(frozen=True, kw_only=True)
class FoundWitness(RateReplay):
    kind = "search"
    searched: Searched


@dataclass(frozen=True, kw_only=True)
class NothingFound(Evidence):
    kind = "search"
    searched: Searched
    closest: Approach | None = None


SearchEvidence = FoundWitness | NothingFound


def falsify(
    claim: RateBound,
    seed: int = 0,
    report: Callable[[str], None] | None = None,
    clause: str | None = None,
) -> SearchEvidence:
    """A confirmed counterexample, or else the closest approach and what was searched."""
    return _Search(claim, attack_names(claim)[0], clause, seed, report or (lambda _: None)).run()


def searches(
    claim: RateBound, seed: int = 0, report: Callable[[str], None] | None = None
) -> Iterator[SearchEvidence]:
    """Of its bound and each clause, for some laws and attacks that it covers, until one falls."""
    clauses = [None, *(clause.name for clause in claim.clauses)]
    for instance, attack, clause in product(instances(claim), attack_names(claim), clauses):
        found = _Search(instance, attack, clause, seed, report or (lambda _: None)).run()
        under = "" if instance is claim else f"Under {instance.masks}: "
        under += "" if attack == claim.attack else f"By {attack}: "
        against = f"Against the clause “{clause}”: " if clause else ""
        yield replace(found, summary=under + against + found.summary)
        if found.finding is Finding.REFUTES:
            return


class _Search:
    def __init__(
        self,
        whole: RateBound,
        attack: str,
        clause: str | None,
        seed: int,
        report: Callable[[str], None],
    ) -> None:
        claim = whole if clause is None else whole.of_clause(clause)
        self.whole, self.clause = whole, clause
        self.claim, self.seed, self.report = claim, seed, report
        self.rng = numpy_generator(seed, "search")
        self.scorer = Scorer(claim, attack, derive(seed, "scoring"))
        self.example = example_of(claim)
        # The fittest candidate of each size. Keeping every size stops one from crowding out.
        self.best: dict[tuple[int, int, int, bool], Score] = {}
        self.polished: list[Score] = []

    def run(self) -> SearchEvidence:
        if self.scorer.attack.norm != "linf":  # it builds networks around the corners of a cube
            summary = "The search covers only attacks in the l∞ norm, so nothing was searched."
            return NothingFound(Finding.SILENT, summary, searched=self._searched())
        everything = self._space([n for dimensions, _ in _ROUNDS for n in dimensions], True)
        for index, (dimensions, work) in enumerate(_ROUNDS):
            space = self._space(dimensions, index == len(_ROUNDS) - 1)
            if not (space.dimensions and space.classes and space.steps):
                continue
            self.report(f"searching n = {min(space.dimensions)} to {max(space.dimensions)}")
            self._evolve(space, work)
            found = [self._polish(score) for score in self._leaders(space)]
            self.polished += filter(None, found)
            clear = [s for s in found if s and s.excess >= _CLEAR_EXCESS]
            for score in sorted(clear, key=lambda s: s.candidate.size)[:2]:
                if evidence := self._confirm(self._shrink(score, everything)):
                    return evidence
        # The best of many noisy figures is too high, so the finalists are measured on new draws.
        self.scorer.seed = derive(self.seed, "finalists")
        ranked = sorted(self.polished, key=lambda s: s.rank, reverse=True)
        # Polishing drifts toward a bound near 1, which it is no feat to approach.
        telling = [score for score in self._ranked(at_chance=False) if score.bound < 0.9]
        chosen = [*ranked[:8], *telling[:2]]
        finalists = list(filter(None, (self._fine(score.candidate) for score in chosen)))
        for score in sorted((s for s in finalists if s.excess > 0), key=lambda s: -s.excess)[:2]:
            if evidence := self._confirm(self._shrink(score, everything)):
                return evidence
        return self._nothing_found(finalists)

    def _space(self, dimensions: Any, with_example: bool) -> SearchSpace:
        """Within the hypotheses, which may ask for sizes that are not on the usual lists."""

        def allowed(symbol: Any, usual: Any, most: int, add: bool = True) -> list[int]:
            known = int(self.example.get(symbol, 0))
            sizes = [size for size in usual if admits(self.claim, {symbol: size})]
            unusual = add and not sizes and 0 < known <= most
            return [known] if unusual else sizes

        steps = allowed(symbols.k, _STEPS, 20) if self.scorer.attack.steps > 1 else [1]
        scales = []
        if symbols.lam in self.example:
            gradient = self.example.get(symbols.mu, Fraction(1)) / 2
            scales.append((self.example[symbols.lam], gradient))
        sizes = allowed(symbols.n, dimensions, 1000, with_example)
        return SearchSpace(sizes, allowed(symbols.m, _CLASSES, 100), steps, scales)

    def _evolve(self, space: SearchSpace, work: float) -> None:
        spent, seen = 0.0, set()
        while spent < work:
            candidate = self._propose(space, exploring=spent < work / 4)
            spent += 0.01
            too_large = candidate.steps > 1 and candidate.n > _MOST_DIMENSIONS_FOR_STEPS
            if candidate in seen or too_large:
                continue
            seen.add(candidate)
            score = self.scorer.score(candidate, _ROUGH_DRAWS)
            if score:
                queries = self.scorer.attack.queries or 1
                spent += 0.25 + queries * _ROUGH_DRAWS * candidate.trial_work / 1e6 / 3
                niche = (*candidate.size, score.at_chance)
                if niche not in self.best or score.fitness > self.best[niche].fitness:
                    self.best[niche] = score

    def _propose(self, space: SearchSpace, exploring: bool) -> Candidate:
        ranked = self._ranked(at_chance=self.rng.random() < 0.3) or list(self.best.values())
        if not ranked or self.rng.random() < (0.7 if exploring else 0.1):
            local = self.scorer.attack.anywhere and self.rng.random() < 0.5
            return replace(mutations.random_candidate(self.rng, space), local=local)
        candidate = ranked[int(len(ranked) * self.rng.random() ** 3)].candidate
        if candidate.n not in space.dimensions:
            candidate = mutations.with_dimension(candidate, int(self.rng.choice(space.dimensions)))
        for _ in range(self.rng.integers(1, 3)):
            candidate = mutations.mutated(self.rng, candidate, space)
        return candidate

    def _leaders(self, space: SearchSpace) -> Iterator[Score]:
        """The fittest, as many as can be measured finely in a few seconds."""
        for at_chance in (False, True):
            own = [s for s in self._ranked(at_chance) if s.candidate.n in space.dimensions]
            entries = 0
            for score in own[:_POLISHED]:
                if entries < 150:
                    yield score
                entries += score.candidate.n * (score.candidate.m + score.candidate.steps)

    def _ranked(self, at_chance: bool) -> list[Score]:
        kind = (score for score in self.best.values() if score.at_chance == at_chance)
        return sorted(kind, key=lambda score: -score.fitness)

    def _fine(self, candidate: Candidate) -> Score | None:
        draws = max(_ROUGH_DRAWS, min(_FINE_DRAWS, 4_000_000 // math.prod(candidate.size)))
        return self.scorer.score(candidate, draws, exactly=True)

    def _polish(self, score: Score) -> Score | None:
        """The candidate at its best λ, measured finely or exactly."""
        best = self._fine(score.candidate)
        for factors in ((0.25, 0.5, 2, 4, 10), (0.7, 1.4)):
            if best and best.fitness > -0.5:
                scales = [mutations.rounded(float(best.candidate.lam) * f) for f in factors]
                scaled = [replace(best.candidate, lam=lam) for lam in scales]
                best = max([best, *filter(None, map(self._fine, scaled))], key=lambda s: s.rank)
        return best

    def _shrink(self, score: Score, space: SearchSpace) -> Score:
        self.report("shrinking a counterexample")
        # A wide excess may be traded for simplicity, but not down to where it is hard to see.
        floor = min(max(score.excess / 4, _CLEAR_EXCESS), score.excess * 0.9)
        floor = max(floor, _CLEAR_EXCESS) if score.excess >= _CLEAR_EXCESS else floor
        seen = {score.candidate}
        while len(seen) < 60:
            for candidate in mutations.simpler(score.candidate, space):
                if candidate not in seen:
                    seen.add(candidate)
                    simpler = self._fine(candidate)
                    if simpler and simpler.excess >= floor:
                        score = simpler
                        break
            else:
                break
        return score

    def _confirm(self, score: Score) -> FoundWitness | None:
        """By the same replay as any witness: rigorous hypotheses, and exact or fresh rates."""
        self.report("confirming it")
        candidate, mu = score.candidate, self.scorer.facts(score.candidate)[symbols.mu]
        scenario, (n, m, steps) = score.scenario, candidate.size
        story = f"The search found a network with n = {n}, m = {m}, λ = {candidate.lam} and "
        story += f"μ = {mu}"
        if score.share < 1:
            story += f", attacked at {len(scenario.labels)} points"
        story += f", attacked in {steps} steps." if steps > 1 else "."
        values = {"scenario": scenario.to_dict(), "lam": candidate.lam, "mu": mu, "steps": steps}
        witness = Witness(
            story, {**values, "clause": self.clause, "attack": self.scorer.attack.full_name}
        )
        # Enough for an interval at confidence 1 − 1e-9 to be well inside the excess.
        most = _CONFIRMING_WORK // candidate.trial_work
        trials = min(max(math.ceil(60 / score.excess**2), 200_000), most)
        trials = trials if score.error else _ROUGH_DRAWS
        evidence = replay(self.whole, witness, derive(self.seed, "confirm"), trials)
        if evidence.finding is not Finding.REFUTES:
            return None
        return FoundWitness(**vars(evidence), searched=self._searched())

    def _searched(self) -> Searched:
        sizes = (sorted({size[i] for size in self.best}) for i in range(3))
        return Searched(self.scorer.candidates_tried, self.scorer.trials_spent, *sizes)

    def _nothing_found(self, finalists: list[Score]) -> NothingFound:
        searched = self._searched()
        # A rate of 0 against a bound of 0 is as close as can be, and says nothing.
        closest = max(
            finalists, key=lambda s: (s.rate > 0, s.bound < 0.9, *s.rank[1:]), default=None
        )
        if closest is None:
            summary = "The search found no network that meets the hypotheses with a bound below 1."
            return NothingFound(Finding.SILENT, summary, searched=searched)
        candidate = closest.candidate
        ranges = ", ".join(
            f"{name} = {sizes[0]}" + (f" to {sizes[-1]}" if len(sizes) > 1 else "")
            for name, sizes in zip("nmk", (searched.n, searched.m, searched.steps), strict=True)
        )
        rate, error, bound, chance = (
            figure * closest.share
            for figure in (closest.rate, closest.error, closest.bound, closest.chance)
        )
        approach = Approach(
            scenario=closest.scenario.to_dict(),
            lam=float(candidate.lam),
            mu=float(self.scorer.facts(candidate)[symbols.mu]),
            steps=candidate.steps,
            rate=rate,
            standard_error=error,
            bound=bound,
            chance=chance,
        )
        within = f" (standard error {error:.1g})" if error else ""
        summary = (
            f"The search confirmed no counterexample among {searched.designs:,} networks with "
            f"{ranges}. Its closest approach was a rate of {rate:.4g}{within} against a "
            f"bound of {bound:.4g}, at n = {candidate.n}, m = {candidate.m}, "
            f"λ = {approach.lam:g}, μ = {approach.mu:g} and C = {chance:.3g}."
        )
        if rate - 2 * error > bound:
            summary += " That looks like a violation, but it did not stand when it was replayed."
        return NothingFound(Finding.SILENT, summary, searched=searched, closest=approach)
