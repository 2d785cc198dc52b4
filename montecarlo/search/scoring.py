"""How near a candidate comes to breaking a bound. This steers the search and proves nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy
import torch

from constructions.scenario import Scenario
from montecarlo.laws import law_named
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.named_attacks import attack_of, stride_of
from montecarlo.rates.perturbations import sample_directions
from montecarlo.search.candidates import Candidate, HalfSpace, with_safe_points
from theorems import symbols
from theorems.claims import RateBound
from theorems.comparison import JUST_ABOVE, applicability, with_constants
from theorems.evaluation import as_float
from theorems.proving.formulas import unfolded
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.unclipped import query_count
from torch_impl.bias.conversion import from_exact

_ARGUMENTS = [s for s in symbols.MEANINGS if s not in (symbols.rate, symbols.theta)]
_MOST_LEVELS = 6
_LISTED_CORNERS_UP_TO = 4
_SHARES = (Fraction(3, 4), Fraction(1, 2), Fraction(1, 4), Fraction(1, 10))


@dataclass(frozen=True)
class Score:
    """A candidate with its best winning set. `error` is the standard error of `rate`.

    Its point makes up a `share` of the data, and at the rest no attack can succeed. That breaks
    bounds that are not concave in C. The other figures are all per attackable point.
    """

    candidate: Candidate
    winning: tuple[HalfSpace, ...]
    chance: float
    bound: float
    rate: float
    error: float
    share: Fraction

    @property
    def excess(self) -> float:
        """A cautious figure for the rate minus the bound, over all the points."""
        return (self.rate - 2 * self.error - self.bound) * self.share

    @property
    def scenario(self) -> Scenario:
        return with_safe_points(self.candidate.scenario(self.winning), self.share)

    @property
    def at_chance(self) -> bool:
        """Whether the bound allows next to nothing over chance, as most do at a huge λ.

        There noise alone looks promising, so such scores are ranked apart from the others.
        """
        return abs(self.bound - self.chance) < 0.02

    @property
    def fitness(self) -> float:
        """The excess beside what the bound allows over chance.

        The plain excess would reward candidates in which nothing happens, where it is near 0.
        """
        excess = self.rate - self.error - self.bound
        return (excess - 0.002) / (abs(self.bound - self.chance) + 0.004)

    @property
    def rank(self) -> tuple[float, bool, float]:
        return max(self.excess, 0), not self.at_chance, self.fitness


class Scorer:
    def __init__(self, claim: RateBound, attack: str, seed: int) -> None:
        self.claim, self.seed = claim, seed
        self.law, self.attack = law_named(claim.law), attack_of(claim, name=attack)
        self.candidates_tried = self.trials_spent = 0
        self._parameters = [s for s in claim.parameters if s not in _ARGUMENTS]
        formulas = [claim.bound, *claim.hypotheses.values()]
        plain = [unfolded(formula) for formula in formulas]
        self._in_floats = sympy.lambdify([*_ARGUMENTS, *self._parameters], plain, "math")

    def facts(self, candidate: Candidate) -> dict[Any, Any]:
        """With μ at a round value that the candidate's whole gradient stays under."""
        attack, slope = self.attack.with_steps(candidate.steps), candidate.gradient / 2
        entries = [abs(entry) for row in candidate.slopes for entry in row]
        facts: dict[Any, Any] = {
            symbols.n: candidate.n,
            symbols.m: candidate.m,
            symbols.k: candidate.steps,
            symbols.q: query_count(attack),
            symbols.stride: stride_of(attack, float(candidate.rho)),
            symbols.G1: slope * sum(entries),
            symbols.G2: Fraction(slope * math.hypot(*entries)),
            symbols.blind: Fraction(1, 2),
            symbols.lam: candidate.lam,
            symbols.G: candidate.gradient,
            symbols.B: max(candidate.lags) * candidate.lam + candidate.gradient * candidate.n,
            symbols.x_norm: max(candidate.point),
            symbols.C: Fraction(1, 2),
        }
        facts = with_constants(self.claim, facts)
        facts[symbols.mu] /= 1 + JUST_ABOVE
        facts[symbols.G] *= 1 - candidate.slack
        return facts

    def score(self, candidate: Candidate, draws: int, exactly: bool = False) -> Score | None:
        """None where the hypotheses fail or the bound says nothing."""
        facts = self.facts(candidate)

        @cache
        def bound_at(chance: float, blind: float) -> float:
            return self._bound({**facts, symbols.C: chance, symbols.blind: blind})

        def tightest(chance: float, blind: float) -> tuple[float, Fraction]:
            """Several points are taken only where they gain more than rounding."""
            alone = bound_at(chance, blind), Fraction(1)
            if self.attack.clip:  # the added points lie outside the cube
                return alone
            mixed = min((bound_at(chance * s, blind * s) / s, s) for s in _SHARES)
            return mixed if mixed[0] < alone[0] - 1e-9 else alone

        if all(tightest(chance, chance)[0] >= 1 for chance in (0.0, 0.5**candidate.n, 0.5)):
            return None
        self.candidates_tried += 1
        self.trials_spent += draws
        moves, already = self._run(candidate, self.attack, draws)
        blind_moves, blind_already = moves, already
        if has_blind := self.claim.mentions(symbols.blind):
            blind_moves, blind_already = self._run(
                candidate, replace(self.attack, blind=True), draws
            )
        # The first quarter of the draws suggests winning sets, and the rest measures them.
        cut, scores = draws // 4, []
        both = np.concatenate([moves[cut:], blind_moves[cut:]]) if has_blind else moves[cut:]
        for winning, chance, landed in _winning_sets(moves[:cut], both, candidate.steps):
            wins, blind_wins = landed[: draws - cut], landed[cut - draws :]
            blind = float((blind_wins | blind_already[cut:]).mean()) if has_blind else chance
            bound, share = tightest(chance, blind)
            if bound < 1:
                rate = float((wins | already[cut:]).mean())
                error = math.sqrt((rate * (1 - rate) + 1 / draws) / (draws - cut))
                scores.append(Score(candidate, winning, chance, bound, rate, error, share))
        best = max(scores, key=lambda s: s.rank, default=None)
        exact_is_quick = candidate.n <= (5 if candidate.m == 2 else 2 if candidate.m <= 4 else 0)
        if best and exactly and exact_is_quick:
            law, attack = self.law(candidate.lam), self.attack.with_steps(candidate.steps)
            exact = exact_attack_rate(candidate.scenario(best.winning), law, attack)
            best = best if exact is None else replace(best, rate=float(exact), error=0.0)
        return best

    def _bound(self, facts: dict[Any, Any]) -> float:
        """The least over the settings of its parameters, and infinite where a hypothesis fails."""
        return min(self._bound_with(setting | facts) for setting in self.claim.settings)

    def _bound_with(self, facts: dict[Any, Any]) -> float:
        try:
            values = (float(facts[symbol]) for symbol in (*_ARGUMENTS, *self._parameters))
            bound, *met = self._in_floats(*values)
            return float(bound) if all(met) else math.inf
        except (ArithmeticError, NameError, TypeError, ValueError):  # beyond what floats can do
            span, failed = applicability(self.claim, facts)
            return math.inf if failed or span is None else as_float(span.high)

    def _run(
        self, candidate: Candidate, attack: Attack, draws: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The attack's moves in steps, and whether the ridge alone makes each change the label."""
        scenario = candidate.scenario()
        x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
        setup = AttackSetup(from_exact(scenario.network), x, y, float(candidate.rho))
        law, steps = self.law(candidate.lam), candidate.steps
        moves = sample_directions(setup, law, attack.with_steps(steps), draws, self.seed)
        moves = (moves * steps).round()
        already = np.zeros(draws, dtype=bool)
        if steps > 1:
            already = setup.changed(torch.zeros(draws, dtype=torch.long), moves, steps).numpy()
        return moves.float().numpy(), already


def _winning_sets(
    suggesting: np.ndarray, moves: np.ndarray, steps: int
) -> Iterator[tuple[tuple[HalfSpace, ...], float, np.ndarray]]:
    """Each with its share of the corners, and which of the moves land in it."""
    size, drift = moves.shape[1], suggesting.mean(axis=0)
    yield (), 0.0, np.zeros(len(moves), dtype=bool)

    def inside(heights: np.ndarray, level: int) -> np.ndarray:
        return heights > steps * max(level - 2, 0) + 0.5

    leaning = [np.sign(drift), np.sign(drift) * (np.abs(drift) > np.abs(drift).max() / 2)]
    for direction in dict.fromkeys(
        tuple(d.astype(int).tolist()) for d in (np.ones(size), *leaning)
    ):
        used, heights = sum(map(abs, direction)), moves @ np.array(direction, dtype=np.float32)
        levels = [level for level in range(2 - used % 2, used + 1, 2) if level**2 <= 12 * used]
        for level in levels[:: 1 + len(levels) // (_MOST_LEVELS + 1)]:
            yield ((direction, level),), _chance_at_least(used, level), inside(heights, level)
    if 2 <= size <= _LISTED_CORNERS_UP_TO:
        corners = (np.arange(2**size)[:, None] >> np.arange(size) & 1) * 2 - 1
        order = np.argsort(-inside(suggesting @ corners.T, size).sum(axis=0), kind="stable")
        wins = np.zeros(len(moves), dtype=bool)
        for count in range(1, 2**size):
            wins = wins | inside(moves @ corners[order[count - 1]].astype(np.float32), size)
            listed = tuple((tuple(corner), size) for corner in corners[order[:count]].tolist())
            yield listed, count / 2**size, wins


@cache
def _chance_at_least(signs: int, level: int) -> float:
    """The chance that so many fair signs add up to `level` or more."""
    return sum(math.comb(signs, j) for j in range((signs + level) // 2, signs + 1)) / 2**signs
