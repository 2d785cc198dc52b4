"""Evolves designs toward a bound, then shrinks and confirms any that gets past it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from montecarlo.evidence import replay
from montecarlo.search import moves
from montecarlo.search.designs import Design
from montecarlo.search.moves import Space
from montecarlo.search.scoring import Attempt, Scorer
from theorems import symbols
from theorems.claims import RateBound, Witness
from theorems.comparison import admits
from theorems.proving.evidence import example_of
from theorems.verdicts import Evidence, Finding
from torch_impl.seeds import derive, numpy_generator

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


def falsify(
    claim: RateBound, seed: int = 0, report: Callable[[str], None] | None = None
) -> Evidence:
    """A confirmed counterexample, or else the closest approach and what was searched."""
    return _Search(claim, seed, report or (lambda _: None)).run()


class _Search:
    def __init__(self, claim: RateBound, seed: int, report: Callable[[str], None]) -> None:
        self.claim, self.seed, self.report = claim, seed, report
        self.rng = numpy_generator(seed, "search")
        self.scorer = Scorer(claim, derive(seed, "scoring"))
        self.example = example_of(claim)
        # The most promising design of each size. Keeping every size stops one from crowding out.
        self.best: dict[tuple[int, int, int, bool], Attempt] = {}
        self.polished: list[Attempt] = []

    def run(self) -> Evidence:
        everything = self._space([n for dimensions, _ in _ROUNDS for n in dimensions], True)
        for index, (dimensions, work) in enumerate(_ROUNDS):
            space = self._space(dimensions, index == len(_ROUNDS) - 1)
            if not (space.dimensions and space.classes and space.steps):
                continue
            self.report(f"searching n = {min(space.dimensions)} to {max(space.dimensions)}")
            self._evolve(space, work)
            found = [self._polish(attempt) for attempt in self._leaders(space)]
            self.polished += filter(None, found)
            clear = [a for a in found if a and a.excess >= _CLEAR_EXCESS]
            for attempt in sorted(clear, key=lambda a: a.design.size)[:2]:
                if evidence := self._confirm(self._shrink(attempt, everything)):
                    return evidence
        # The best of many noisy figures is too high, so the finalists are measured on new draws.
        self.scorer.seed = derive(self.seed, "finalists")
        ranked = sorted(self.polished, key=lambda a: a.merit, reverse=True)
        # Polishing drifts toward a bound near 1, which it is no feat to approach.
        telling = [attempt for attempt in self._ranked(at_chance=False) if attempt.bound < 0.9]
        chosen = [*ranked[:8], *telling[:2]]
        finalists = list(filter(None, (self._fine(attempt.design) for attempt in chosen)))
        for attempt in sorted((a for a in finalists if a.excess > 0), key=lambda a: -a.excess)[:2]:
            if evidence := self._confirm(self._shrink(attempt, everything)):
                return evidence
        return self._nothing_found(finalists)

    def _space(self, dimensions: Any, with_example: bool) -> Space:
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
        return Space(sizes, allowed(symbols.m, _CLASSES, 100), steps, scales)

    def _evolve(self, space: Space, work: float) -> None:
        spent, seen = 0.0, set()
        while spent < work:
            design = self._propose(space, exploring=spent < work / 4)
            spent += 0.01
            too_large = design.steps > 1 and design.n > _MOST_DIMENSIONS_FOR_STEPS
            if design in seen or too_large:
                continue
            seen.add(design)
            attempt = self.scorer.attempt(design, _ROUGH_DRAWS)
            if attempt:
                spent += 0.25 + _ROUGH_DRAWS * design.n * (design.m + 3 * design.steps) / 1e6 / 3
                niche = (*design.size, attempt.at_chance)
                if niche not in self.best or attempt.promise > self.best[niche].promise:
                    self.best[niche] = attempt

    def _propose(self, space: Space, exploring: bool) -> Design:
        ranked = self._ranked(at_chance=self.rng.random() < 0.3) or list(self.best.values())
        if not ranked or self.rng.random() < (0.7 if exploring else 0.1):
            return moves.random_design(self.rng, space)
        design = ranked[int(len(ranked) * self.rng.random() ** 3)].design
        if design.n not in space.dimensions:
            design = moves.with_dimension(design, int(self.rng.choice(space.dimensions)))
        for _ in range(self.rng.integers(1, 3)):
            design = moves.varied(self.rng, design, space)
        return design

    def _leaders(self, space: Space) -> Iterator[Attempt]:
        """The most promising, as many as can be measured finely in a few seconds."""
        for at_chance in (False, True):
            own = [a for a in self._ranked(at_chance) if a.design.n in space.dimensions]
            entries = 0
            for attempt in own[:_POLISHED]:
                if entries < 150:
                    yield attempt
                entries += attempt.design.n * (attempt.design.m + attempt.design.steps)

    def _ranked(self, at_chance: bool) -> list[Attempt]:
        kind = (attempt for attempt in self.best.values() if attempt.at_chance == at_chance)
        return sorted(kind, key=lambda attempt: -attempt.promise)

    def _fine(self, design: Design) -> Attempt | None:
        draws = max(
            _ROUGH_DRAWS, min(_FINE_DRAWS, 4_000_000 // (design.n * design.m * design.steps))
        )
        return self.scorer.attempt(design, draws, exactly=True)

    def _polish(self, attempt: Attempt) -> Attempt | None:
        """The design at its best λ, measured finely or exactly."""
        best = self._fine(attempt.design)
        for factors in ((0.25, 0.5, 2, 4, 10), (0.7, 1.4)):
            if best and best.promise > -0.5:
                design = best.design
                scaled = (
                    replace(design, lam=moves.rounded(float(design.lam) * f)) for f in factors
                )
                best = max([best, *filter(None, map(self._fine, scaled))], key=lambda a: a.merit)
        return best

    def _shrink(self, attempt: Attempt, space: Space) -> Attempt:
        self.report("shrinking a counterexample")
        # A wide excess may be traded for simplicity, but not down to where it is hard to see.
        floor = min(max(attempt.excess / 4, _CLEAR_EXCESS), attempt.excess * 0.9)
        floor = max(floor, _CLEAR_EXCESS) if attempt.excess >= _CLEAR_EXCESS else floor
        seen = {attempt.design}
        while len(seen) < 60:
            for design in moves.simpler(attempt.design, space):
                if design not in seen:
                    seen.add(design)
                    candidate = self._fine(design)
                    if candidate and candidate.excess >= floor:
                        attempt = candidate
                        break
            else:
                break
        return attempt

    def _confirm(self, attempt: Attempt) -> Evidence | None:
        """By the same replay as any witness: rigorous hypotheses, and exact or fresh rates."""
        self.report("confirming it")
        design, mu = attempt.design, self.scorer.facts(attempt.design)[symbols.mu]
        scenario = design.scenario(attempt.winning).to_dict()
        story = (
            f"The search found a network with n = {design.n}, m = {design.m}, λ = {design.lam} and "
            f"μ = {mu}" + (f", attacked in {design.steps} steps." if design.steps > 1 else ".")
        )
        values = {"scenario": scenario, "lam": design.lam, "mu": mu, "steps": design.steps}
        # Enough for an interval at confidence 1 − 1e-9 to be well inside the excess.
        most = _CONFIRMING_WORK // (design.n * (design.m + 3 * design.steps))
        trials = min(max(math.ceil(60 / attempt.excess**2), 200_000), most)
        trials = trials if attempt.error else _ROUGH_DRAWS
        evidence = replay(self.claim, Witness(story, values), derive(self.seed, "confirm"), trials)
        if evidence.finding is not Finding.REFUTES:
            return None
        return replace(
            evidence, kind="search", data={**evidence.data, "searched": self._searched()}
        )

    def _searched(self) -> dict[str, Any]:
        sizes = [sorted({size[i] for size in self.best}) for i in range(3)]
        counts = {"designs": self.scorer.designs_tried, "trials": self.scorer.trials_spent}
        return {**counts, **dict(zip(("n", "m", "steps"), sizes, strict=True))}

    def _nothing_found(self, finalists: list[Attempt]) -> Evidence:
        searched = self._searched()
        # A rate of 0 against a bound of 0 is as close as can be, and says nothing.
        closest = max(
            finalists, key=lambda a: (a.rate > 0, a.bound < 0.9, *a.merit[1:]), default=None
        )
        if closest is None:
            summary = "The search found no network that meets the hypotheses with a bound below 1."
            return Evidence(
                "search", Finding.SILENT, summary, {"searched": searched, "closest": None}
            )
        design = closest.design
        ranges = ", ".join(
            f"{name} = {sizes[0]}" + f" to {sizes[-1]}" * (len(sizes) > 1)
            for name, sizes in (
                ("n", searched["n"]),
                ("m", searched["m"]),
                ("k", searched["steps"]),
            )
        )
        data = {
            "scenario": design.scenario(closest.winning).to_dict(),
            "lam": float(design.lam),
            "mu": float(self.scorer.facts(design)[symbols.mu]),
            "steps": design.steps,
            "rate": closest.rate,
            "standard_error": closest.error,
            "bound": closest.bound,
            "chance": closest.chance,
        }
        error = f" (standard error {closest.error:.1g})" if closest.error else ""
        summary = (
            f"The search confirmed no counterexample among {searched['designs']:,} networks with "
            f"{ranges}. Its closest approach was a rate of {closest.rate:.4g}{error} against a "
            f"bound of {closest.bound:.4g}, at n = {design.n}, m = {design.m}, "
            f"λ = {data['lam']:g}, μ = {data['mu']:g} and C = {closest.chance:.3g}."
        )
        return Evidence("search", Finding.SILENT, summary, {"searched": searched, "closest": data})
