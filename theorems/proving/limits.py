"""Limits, by the rules of a first course. SymPy's `limit` is never asked."""

from collections.abc import Callable
from functools import cache

import sympy
from sympy import oo

from theorems.evaluation import COMPARISONS
from theorems.functions import Phi
from theorems.proving.branches import branch_of
from theorems.proving.definedness import BRANCHING, SMOOTH
from theorems.proving.formulas import INFINITIES, Unchecked, compare, negation
from theorems.proving.premises import Premises

_NEAR = sympy.Rational(1, 10**6)
_MOST_REWRITES = 24
_AT_INFINITY = {
    sympy.exp: (oo, sympy.S.Zero),
    sympy.atan: (sympy.pi / 2, -sympy.pi / 2),
    sympy.erf: (sympy.S.One, -sympy.S.One),
    Phi: (sympy.S.One, sympy.S.Zero),
}


def near(variable: sympy.Symbol, point: sympy.Expr, side: int) -> sympy.Basic:
    """A stretch that ends at `point`. `side` is 1 for above it, and -1 for below."""
    if point in INFINITIES:
        return compare(variable * sympy.sign(point), ">", 1 / _NEAR)
    distance = side * (variable - point)
    return compare(distance, ">", 0) & compare(distance, "<", _NEAR)


def limit(
    premises: Premises, function: sympy.Expr, variable: sympy.Dummy, point: sympy.Expr, side: int
) -> sympy.Expr:
    """The finite limit from one side, for a real `variable` that the premises do not mention."""
    value = tends_to(premises, function, variable, point, side)
    if value in INFINITIES:
        raise Unchecked(f"{function} tends to {value}")
    return value


def tends_to(
    premises: Premises, function: sympy.Expr, variable: sympy.Dummy, point: sympy.Expr, side: int
) -> sympy.Expr:
    """Like `limit`, but it may be infinite."""
    approach = _Approach(premises, variable, point, side)
    return approach.limit(approach.smooth(function))


class _Approach:
    """Here "in the end" means at all points close enough to the one approached."""

    def __init__(self, premises: Premises, x: sympy.Dummy, point: sympy.Expr, side: int) -> None:
        self.premises, self.x, self.point = premises, x, point
        self.nearby = premises.assuming(near(x, point, side))
        self.rewrites_left = _MOST_REWRITES
        self.limit: Callable[[sympy.Expr], sympy.Expr] = cache(self._limit)

    def smooth(self, f: sympy.Expr) -> sympy.Expr:
        """What `f` equals in the end, shown to be defined and differentiable there."""
        if f == self.x or not f.has(self.x):
            self.premises.require_defined(f)
            return f
        if isinstance(f, BRANCHING):
            return self.smooth(branch_of(f, self._holds))
        if f.func not in (sympy.Add, sympy.Mul, sympy.Pow, sympy.log, *SMOOTH):
            raise Unchecked(f"there is no rule for the limit of {f.func.__name__}")
        first, *rest = parts = [self.smooth(part) for part in f.args]
        if f.is_Pow and rest[0].is_integer:
            if not rest[0].is_nonnegative and self._sign(first) == 0:
                raise Unchecked(f"{f} divides by zero")
        elif (f.is_Pow or f.func is sympy.log) and (len(rest) > f.is_Pow or self._sign(first) < 1):
            raise Unchecked(f"{f} is not shown to be defined near {self.point}")
        return f.func(*parts)

    def _holds(self, relation: sympy.Basic) -> bool:
        """Whether it is shown to hold in the end."""
        if isinstance(relation, sympy.And | sympy.Or):
            return (all if isinstance(relation, sympy.And) else any)(
                map(self._holds, relation.args)
            )
        if isinstance(relation, sympy.Not) and isinstance(relation.args[0], sympy.And | sympy.Or):
            parts = (self._holds(negation(part)) for part in relation.args[0].args)
            return (any if isinstance(relation.args[0], sympy.And) else all)(parts)
        if not relation.is_Relational:
            return False
        gap = self.smooth(relation.lhs) - self.smooth(relation.rhs)
        if self.nearby.show(compare(gap, relation.rel_op, 0)):
            return True
        try:
            return bool(COMPARISONS[relation.rel_op](self._sign(gap), 0))
        except Unchecked:
            return False

    def _sign(self, f: sympy.Expr) -> int:
        """The sign that a smooth `f` keeps in the end."""
        if f in INFINITIES:
            return 1 if f == oo else -1
        known = self.nearby if f.has(self.x) else self.premises
        for sign, relation in ((1, ">"), (-1, "<"), (0, "==")):
            if known.show(compare(f, relation, 0)):
                return sign
        if f.has(self.x):
            if f.is_Mul:
                return int(sympy.prod(map(self._sign, f.args)))
            if f.is_Pow and f.exp.is_Integer:
                return int(self._sign(f.base) ** abs(f.exp))
            if sign := self._sign(self.limit(f)):
                return sign
            # What tends to 0 has the sign of its slope after a point, and the other sign before.
            self._spend(f)
            after = 1 if self.point == -oo else -1 if self.point == oo else None
            return self._sign(f.diff(self.x)) * (after or self._sign(self.x - self.point))
        raise Unchecked(f"the sign of {f} is not shown")

    def _limit(self, f: sympy.Expr) -> sympy.Expr:
        """Of a smooth `f`. It may be infinite."""
        if not f.has(self.x):
            return f
        if f == self.x:
            return self.point
        if f.is_Add:
            return self._of_sum(f)
        if f.is_Mul:
            return self._of_product(f)
        if f.is_Pow:
            return self._of_power(*f.args)
        inner = self.limit(f.args[0])
        if f.func is sympy.log:
            return oo if inner == oo else sympy.log(inner) if self._sign(inner) > 0 else -oo
        if f.func in SMOOTH and inner not in INFINITIES:
            return f.func(inner)
        if f.func in _AT_INFINITY:
            return _AT_INFINITY[f.func][inner == -oo]
        raise Unchecked(f"no rule gives the limit of {f}")

    def _of_sum(self, f: sympy.Add) -> sympy.Expr:
        values = [self.limit(term) for term in f.args]
        endless = [term for term in f.args if self.limit(term) in INFINITIES]
        if not endless:
            return sympy.Add(*values)
        if not (oo in values and -oo in values):
            return self.limit(endless[0])

        def relative_to(term: sympy.Expr) -> sympy.Expr:
            return self._of_factors([term, sympy.Add(*(other / term for other in f.args))], f)

        return self._first_that_works(f, relative_to, endless)

    def _of_product(self, f: sympy.Mul) -> sympy.Expr:
        waves = [w for w in f.args if w.func in (sympy.sin, sympy.cos) and self._is_endless(w)]
        if not waves:
            return self._of_factors(list(f.args), f)
        rest = self.limit(sympy.Mul(*(factor for factor in f.args if factor not in waves)))
        if self._sign(rest) != 0:
            raise Unchecked(f"{f} is not shown to settle")
        return sympy.S.Zero  # squeezed

    def _is_endless(self, wave: sympy.Expr) -> bool:
        return self.limit(wave.args[0]) in INFINITIES

    def _of_factors(self, factors: list[sympy.Expr], f: sympy.Expr) -> sympy.Expr:
        endless = [factor for factor in factors if self.limit(factor) in INFINITIES]
        moving = [factor for factor in factors if factor not in endless and factor.has(self.x)]
        if not endless:
            return sympy.Mul(*map(self.limit, factors))
        vanishing = [factor for factor in moving if self._sign(self.limit(factor)) == 0]
        others = [self.limit(factor) for factor in factors if factor not in endless + vanishing]
        if vanishing:
            large, small = sympy.Mul(*endless), sympy.Mul(*vanishing)
            forms = [(large, small), (small, large)]
            if not any(v.is_Pow or v.func is sympy.exp or v == self.x for v in vanishing):
                forms.reverse()
            core = self._first_that_works(f, lambda form: self._by_lhopital(*form), forms)
        else:
            core = oo * sympy.prod(self._sign(self.limit(factor)) for factor in endless)
        if core not in INFINITIES:
            return sympy.Mul(core, *others)
        sign = sympy.prod(map(self._sign, others))
        return core * sign if sign else sympy.S.Zero  # only a constant factor can be 0 here

    def _by_lhopital(self, top: sympy.Expr, other: sympy.Expr) -> sympy.Expr:
        """Of top·other, as top/(1/other): a quotient of the form 0/0 or ∞/∞."""
        slope = (1 / other).diff(self.x)
        if self._sign(other) == 0 or self._sign(slope) == 0:
            raise Unchecked(f"l'Hôpital's rule needs {slope} to differ from 0")
        return self.limit(top.diff(self.x) / slope)

    def _of_power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        if exponent.has(self.x):
            inner = self.limit(exponent * sympy.log(base))
            return (
                _AT_INFINITY[sympy.exp][inner == -oo] if inner in INFINITIES else sympy.exp(inner)
            )
        inner = self.limit(base)
        if inner not in INFINITIES and exponent.is_Integer and exponent > 0:
            return inner**exponent
        if inner not in INFINITIES and self._sign(inner) != 0:
            return inner**exponent
        growth = self._sign(exponent) * (1 if inner in INFINITIES else -1)
        if growth <= 0:
            return sympy.S.Zero if growth else sympy.S.One
        if self._sign(base) > 0 or exponent.is_even:
            return oo
        if exponent.is_odd:
            return -oo
        raise Unchecked(f"the sign of {base**exponent} is not shown")

    def _first_that_works(
        self, f: sympy.Expr, rule: Callable[..., sympy.Expr], choices: list
    ) -> sympy.Expr:
        for choice in choices:
            self._spend(f)
            try:
                return rule(choice)
            except Unchecked:
                continue
        raise Unchecked(f"no rule gives the limit of {f}")

    def _spend(self, f: sympy.Expr) -> None:
        self.rewrites_left -= 1
        if self.rewrites_left < 0 or f.count_ops() > 200:
            raise Unchecked("no rule gives the limit in a few steps")
