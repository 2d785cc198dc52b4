"""That a law's formula has what a claim about any law needs: a bounded density, one peak, or a
bounded curvature. SymPy only proposes where the peak is."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

import sympy
from sympy import oo

from theorems.claims import ANY_LAW, RateBound
from theorems.errors import InputError
from theorems.law_formulas import DISTRIBUTIONS
from theorems.proving.branches import without_branches
from theorems.proving.calculus import require_defined, worked_out
from theorems.proving.definedness import UnknownFunction, users_functions
from theorems.proving.formulas import Unchecked, compare, substituted, sympy_may_fail
from theorems.proving.integrals import between, cuts_between
from theorems.proving.limits import limit, tends_to
from theorems.proving.premises import Premises
from theorems.proving.second_opinion import require_agreement
from theorems.symbols import L, d, lam

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_EXAMPLES = {d: "1 / (2 * lam)", L: "1 / lam**2"}


def require_law_of(
    used: RateBound, claim: RateBound, where: Mapping[sympy.Symbol, sympy.Expr], premises: Premises
) -> None:
    """That the law of `claim` is among those that `used` speaks of."""
    # A smooth law has some bound on its density, so a claim in L alone needs none.
    needed = [L] if used.smooth else []
    needed += [d] if used.mentions(d) or not needed else []
    if claim.law == ANY_LAW:
        return _require_narrower(used, claim, {s: where.get(s, s) for s in needed}, premises)
    if claim.law not in DISTRIBUTIONS:
        if claim.law == "M" and (used.unimodal or L in needed):
            raise Unchecked(
                "the law 'M' has two bands and a gap, so it is neither unimodal nor smooth, and "
                "one query defeats it (see any-attacker-under-M)"
            )
        raise Unchecked(
            f"the law {claim.law!r} has no density or quantile formula, so its entries are not "
            "known to be independent and alike"
        )
    for symbol in needed:
        if symbol not in where and (symbol == L or used.mentions(d)):
            what = "density" if symbol == d else "curvature"
            example = f"{{{symbol}: {_EXAMPLES[symbol]}}}"
            raise InputError(f"give a bound on the law's {what}, as in {example}")
    # The law's own symbol may be one of the claim's, of which the premises know something.
    given = DISTRIBUTIONS[claim.law]
    at = sympy.Dummy(given.variable.name, real=True)
    formula = substituted(given.formula, {given.variable: at})
    try:
        if names := users_functions(formula):
            raise UnknownFunction(f"the checker does not know {min(names)}")
        law = (_Density if given.kind == "density" else _Quantile)(premises, formula, at)
        if d in needed:
            law.require_at_most(where[d] if d in where else _some_bound(law.require_at_most))
        if L in needed:
            law.require_curvature_at_most(where[L])
        if used.unimodal:
            law.require_one_peak()
        law.require_a_law()
    except (Unchecked, UnknownFunction) as cause:
        reason = f"of the {given.kind} of the law {claim.law!r}, {cause}"
        raise Unchecked(reason, getattr(cause, "denial", ())) from None


def _some_bound(require: Callable[[sympy.Expr], None]) -> sympy.Expr:
    """For a claim that needs the density to be bounded, and does not say by what."""
    for height in (1, 1000):
        with suppress(Unchecked):
            require(height / lam)
            return height / lam
    return 10**9 / lam


def _require_narrower(
    used: RateBound, claim: RateBound, bounds: Mapping[sympy.Symbol, sympy.Expr], premises: Premises
) -> None:
    if used.unimodal and not claim.unimodal:
        raise Unchecked(f"{used.id} is about unimodal laws; give this claim unimodal=True too")
    if L in bounds and not claim.smooth:
        raise Unchecked(f"{used.id} is about smooth laws; state this claim in L too")
    for symbol, bound in bounds.items():
        reason = f"{symbol} is not shown to be at most {bound}"
        premises.require(compare(symbol, "<=", bound), reason)


class _Formula:
    """At scale 1. `premises` speak of λ and of the bounds, and `alone` of nothing."""

    ends: tuple[sympy.Expr, sympy.Expr]

    def __init__(self, premises: Premises, formula: sympy.Expr, at: sympy.Dummy) -> None:
        self.premises, self.formula, self.at = premises, formula, at
        self.alone = Premises(tools=premises.tools, thorough=premises.thorough)

    def cuts(self) -> list[sympy.Expr]:
        return cuts_between(self.alone, self.formula, self.at, *self.ends)

    def pieces(self, cuts: Sequence[sympy.Expr]) -> list[tuple[Premises, sympy.Expr]]:
        """What is known between each two cuts, and the formula's one branch there."""
        found = []
        for start, end in pairwise(cuts):
            if start != -oo and end != oo:
                self.alone.require(
                    compare(start, "<", end), f"{start} and {end} may be out of order"
                )
            inside = between(self.alone, self.at, start, end)
            require_defined(inside, self.formula)
            found.append((inside, without_branches(self.formula, self.at, inside.show)))
        return found

    def slope(self, inside: Premises, function: sympy.Expr) -> sympy.Expr:
        return worked_out(inside, sympy.Derivative(function, self.at))

    def jump(
        self, cut: sympy.Expr, before: sympy.Expr, after: sympy.Expr, sign: str
    ) -> sympy.Basic:
        at_cut = partial(limit, self.alone, variable=self.at, point=cut)
        return compare(at_cut(function=before, side=-1), sign, at_cut(function=after, side=1))

    def require_one_turn(self, of: Callable[[Premises, sympy.Expr], sympy.Expr]) -> None:
        """That some function of each branch rises up to one point, and falls from there."""
        cuts = self.cuts()
        for turn in self._possible_turns(cuts, of):
            with suppress(Unchecked):
                return self._require_turn_at(turn, cuts, of)
        raise Unchecked("it is not shown to be unimodal: to rise to one peak, and then fall")

    def _possible_turns(
        self, cuts: Sequence[sympy.Expr], of: Callable[[Premises, sympy.Expr], sympy.Expr]
    ) -> list[sympy.Expr]:
        turns = [_ZERO if self.ends[0] == -oo else sympy.S.Half, *cuts]
        for inside, piece in self.pieces(cuts):
            with suppress(Unchecked), sympy_may_fail():
                turns += sympy.solve(of(inside, piece).diff(self.at), self.at)
        return [turn for turn in dict.fromkeys(turns) if turn.is_number and turn.is_real]

    def _require_turn_at(
        self,
        turn: sympy.Expr,
        cuts: Sequence[sympy.Expr],
        of: Callable[[Premises, sympy.Expr], sympy.Expr],
    ) -> None:
        require_defined(self.alone, turn)
        cuts = sorted({*cuts, turn}, key=float)  # whose order `pieces` then shows
        if (cuts[0], cuts[-1]) != self.ends:
            raise Unchecked(f"{turn} is out of range")
        pieces, peak = self.pieces(cuts), cuts.index(turn)
        heights = [of(inside, piece) for inside, piece in pieces]
        for place, ((inside, _), height) in enumerate(zip(pieces, heights, strict=True)):
            _require(inside, compare(self.slope(inside, height), ">=" if place < peak else "<=", 0))
        for place, (before, after) in enumerate(pairwise(heights), 1):
            if place != peak:
                _require(
                    self.alone,
                    self.jump(cuts[place], before, after, "<=" if place < peak else ">="),
                )


class _Density(_Formula):
    ends = (-oo, oo)

    def require_a_law(self) -> None:
        require_defined(self.alone, self.formula)
        _require(self.alone, compare(self.formula, ">=", 0), "it may be negative")
        mass = worked_out(self.alone, sympy.Integral(self.formula, (self.at, -oo, oo)))
        if not self.alone.show_equal(mass, _ONE):
            raise Unchecked(f"its integral is {mass}, which is not shown to be 1")

    def require_at_most(self, bound: sympy.Expr) -> None:
        require_defined(self.alone, self.formula)
        below = compare(self.formula, "<=", bound * lam)
        _require(self.premises, below, f"at scale λ it may exceed {bound}")

    def require_one_peak(self) -> None:
        self.require_one_turn(lambda _, density: density)

    def require_curvature_at_most(self, bound: sympy.Expr) -> None:
        density = self.formula
        require_defined(self.alone, density)
        _require(
            self.alone, compare(density, ">", 0), "it may be 0, and so its logarithm is unbounded"
        )
        try:
            first = self.slope(self.alone, density)
            second = self.slope(self.alone, first)
        except Unchecked as cause:
            raise Unchecked(f"it is not shown to be smooth everywhere: {cause}") from None
        _require_curvature(self.premises, first**2 - density * second, density**2, bound)


class _Quantile(_Formula):
    """The density is 1 over the slope. Between its smooth pieces it may jump, but only upward."""

    ends = (_ZERO, _ONE)

    def require_a_law(self) -> None:
        """That each piece rises is shown with the bound on the density or the curvature."""
        self._require_jumps("<=", "it may fall at {}")

    def require_at_most(self, bound: sympy.Expr) -> None:
        for inside, piece in self.pieces(self.cuts()):
            steep = compare(self.slope(inside, piece) * bound * lam, ">=", 1)
            _require(
                self.premises.assuming(*inside.facts), steep, f"its density may exceed {bound}"
            )

    def require_one_peak(self) -> None:
        self._require_jumps("==", "it may jump at {}, and a law with a gap is not unimodal")
        self.require_one_turn(lambda inside, piece: 1 / self.slope(inside, piece))

    def require_curvature_at_most(self, bound: sympy.Expr) -> None:
        ((inside, quantile),) = self.pieces(self.ends)
        for end, side in ((_ZERO, 1), (_ONE, -1)):
            if tends_to(self.alone, quantile, self.at, end, side) != -side * oo:
                raise Unchecked("its range has an end, where the density falls to 0")
        first = self.slope(inside, quantile)
        second = self.slope(inside, first)
        third = self.slope(inside, second)
        _require(inside, compare(first, ">", 0), "it may not rise")
        there = self.premises.assuming(*inside.facts)
        _require_curvature(there, third * first - 2 * second**2, first**4, bound)

    def _require_jumps(self, sign: str, reason: str) -> None:
        cuts = self.cuts()
        branches = [piece for _, piece in self.pieces(cuts)]
        for cut, (before, after) in zip(cuts[1:-1], pairwise(branches), strict=True):
            self.alone.require(self.jump(cut, before, after, sign), reason.format(cut))


def _require_curvature(
    premises: Premises, top: sympy.Expr, bottom: sympy.Expr, bound: sympy.Expr
) -> None:
    """(−ln p)″ is `top` over `bottom`, which is positive. z3 does better on a simpler form."""
    reason, simpler = f"at scale λ its (−ln p)″ may exceed {bound}", top / bottom
    with suppress(Unchecked), sympy_may_fail():
        proposed = sympy.factor(sympy.simplify(top / bottom))
        require_defined(premises, proposed)
        if premises.show_equal(proposed * bottom, top):
            simpler = proposed
    _require(premises, compare(simpler, "<=", bound * lam**2), reason)


def _require(premises: Premises, goal: sympy.Basic, reason: str = "") -> None:
    premises.require(goal, reason)
    require_agreement(premises.facts, goal, "a fact about a law's formula")
