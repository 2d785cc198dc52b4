"""A claim's bound on one network, as a function of λ."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from constructions.constants import Certainty, Constants
from montecarlo.intervals import Rate
from theorems import symbols
from theorems.claims import Clause, RateBound
from theorems.comparison import applicability, with_constants
from theorems.evaluation import Span, Values


@dataclass(frozen=True)
class BoundCurve:
    """If it mentions the blind rate, it is sure only at the scales at which that was measured.

    In between that is interpolated, and with none C stands in, which is enough to choose scales.
    """

    claim: RateBound
    facts: Values
    constants: Constants
    chance: float
    blind: Mapping[Fraction, Rate] = field(default_factory=dict)

    def values(self, lam: Fraction) -> Values:
        """Of every symbol, with the μ and β that the claim takes."""
        # μ follows the largest entry seen, but hypotheses are decided on all that G may be.
        gradient, sampled = self.constants.gradient_span, self.constants.gradient
        seen = sampled if self.constants.certainty is Certainty.SAMPLED else gradient
        known = {symbols.G: seen, symbols.B: self.constants.bias, symbols.lam: lam, **self.facts}
        norms = {symbols.G1: self.constants.mean_sum, symbols.G2: self.constants.frobenius}
        if self.constants.certainty is Certainty.SAMPLED:
            known |= {symbol: Span(value, math.inf) for symbol, value in norms.items()}
        else:
            known |= norms
        known[symbols.blind] = self._blind_at(lam).span if self.blind else self.facts[symbols.C]
        return {**with_constants(self.claim, known), symbols.G: gradient}

    def _blind_at(self, lam: Fraction) -> Rate:
        if lam in self.blind:
            return self.blind[lam]
        table = [(math.log(at), r.estimate, r.low, r.high) for at, r in sorted(self.blind.items())]
        logs, *columns = zip(*table, strict=True)
        estimate, low, high = (float(np.interp(math.log(lam), logs, each)) for each in columns)
        return Rate(estimate, low, high)

    def enclosure(self, lam: Fraction) -> Span | None:
        """Over the intervals of C and of the blind rate. None where a hypothesis fails."""
        bound, failed = applicability(self.claim, self.values(lam))
        return None if failed else bound

    def estimate(self, lam: Fraction, clause: Clause | None = None) -> float | None:
        """At their estimates. The middle of its enclosure may be some way from that."""
        values = dict(self.values(lam))
        if self.chance:  # at 0, any multiple of C would look like a perfect guarantee
            values[symbols.C] = Fraction(self.chance)
        if self.blind and (blind := self._blind_at(lam).estimate):
            values[symbols.blind] = Fraction(blind)
        bound = applicability(self.claim, values, clause)[0]
        return None if bound is None else bound.middle
