"""What z3 is told of the atoms of a translation. Each fact is true over the reals.

Where an atom is undefined, as log x is for x ≤ 0, the facts leave it free.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations
from typing import Any

import sympy
import z3

from theorems.errors import InputError
from theorems.evaluation import Undefined, enclose
from theorems.functions import Phi, Phi_inv, g, shifted
from theorems.proving import graph_points
from theorems.proving.graph_points import Point
from theorems.proving.translation import Translation

_MOST_POINTS_IN_TRIPLES = 8
# Beyond these, a constant in a fact would have too many digits.
_FARTHEST_EXP, _FARTHEST_NORMAL = 200, 30


class Facts:
    def __init__(self, translation: Translation) -> None:
        self.translation, self.term = translation, translation.term
        self.always = z3.BoolVal(True, translation.context)
        self.on_exp: list[Point] = []
        self.on_normal: list[Point] = []
        self._read: list[sympy.Basic] = []
        self._own: list[Any] = []

    def basic(self) -> list[Any]:
        """What holds of each variable and atom by itself."""
        atoms = self.translation.atoms
        while len(self._read) < len(atoms):  # the arguments of one may hold more
            atom = list(atoms)[len(self._read)]
            self._read.append(atom)
            self._own += [*self._describe(atom, atoms[atom]), *self._pinned(atom, atoms[atom])]
        return [*self.translation.plain_facts, *self._own]

    def usual(self) -> list[Any]:
        """Few enough to be given all at once."""
        facts = [*self.basic(), *self._orders(), *self._pairs()]
        for p, q, r in self._triples():
            if _is_zero(p.x + q.x - r.x) or _is_zero(p.y * q.y - r.y):
                facts += graph_points.exp_product(p, q, r)
        return facts

    def further(self) -> Iterator[list[Any]]:
        """Too many to be given at once. They come in batches, the simplest first."""
        before = {fact.get_id() for fact in self.basic()}
        linked = list(self._links())
        new = [fact for fact in self.basic() if fact.get_id() not in before]
        yield [*new, *self._orders(), *linked]
        yield [fact for p in self.on_exp for fact in graph_points.exp_bounds(p, 1)]
        yield list(self._pairs())
        yield [fact for triple in self._triples() for fact in graph_points.exp_product(*triple)]
        for degree in (3, 5):
            yield [fact for p in self.on_exp for fact in graph_points.exp_bounds(p, degree)]

    def around(self, value: Callable[[Any], Fraction]) -> Iterator[list[Any]]:
        """Bounds that are tight near the values that the terms have in some model."""
        whole = [v for symbol, v in self.translation.variables.items() if symbol.is_integer]
        below = [(v, self.translation.number(math.floor(value(v)))) for v in whole]
        yield [z3.Or(variable <= floor, variable >= floor + 1) for variable, floor in below]
        for digits in (1, 2, 4):
            facts: list[Any] = []
            for p in self.on_exp:
                if not p.inverse:
                    centre = _rounded(value(p.x), _FARTHEST_EXP, digits)
                elif value(p.y) > 0:
                    near = min(max(value(p.y), Fraction(1, 10**80)), Fraction(10**80))
                    centre = Fraction(f"{float(near):.{digits}g}")
                else:
                    continue
                facts += graph_points.exp_bounds(p, 1, centre)
            for p in self.on_normal:
                # Φ is flat far out, where a bound half-way in rules out much more.
                for centre in (value(p.x) / 2, value(p.x)):
                    facts += graph_points.normal_bounds(
                        p, _rounded(centre, _FARTHEST_NORMAL, digits)
                    )
            yield facts

    def _describe(self, atom: sympy.Expr, value: Any) -> list[Any]:
        if atom in self.translation.roots:
            return [self.translation.roots[atom]]
        if isinstance(atom, sympy.exp) or atom == sympy.E:
            return self._exp(Point(self.term(atom.as_base_exp()[1]), value, self.always))
        if not (atom.is_Pow or atom.is_Function):
            return []
        first, *rest = map(self.term, atom.args)
        if atom.is_Pow:
            return _power(first, rest[0], value)
        if atom.func is sympy.log and not rest:
            return self._exp(Point(value, first, first > 0, inverse=True))
        if atom.func is Phi:
            return self._normal(Point(first, value, self.always))
        if atom.func is sympy.erf:
            scaled = self.term(sympy.sqrt(2)) * first
            return self._normal(Point(scaled, (1 + value) / 2, self.always))
        if atom.func is Phi_inv:
            return self._normal(Point(value, first, z3.And(first > 0, first < 1), inverse=True))
        if atom.func is shifted:
            moved = self.term(Phi_inv(atom.args[0])) + rest[0]
            sure = z3.Implies(z3.Or(first == 0, first == 1), value == first)
            return [sure, *self._normal(Point(moved, value, z3.And(first > 0, first < 1)))]
        if atom.func is g and atom.args[1].is_integer:
            known = z3.And(
                first <= value, value <= 1, z3.Implies(first * rest[1] == 0, value == first)
            )
            return [z3.Implies(self._g_is_defined(atom), known)]
        return [value >= -1, value <= 1] if atom.func in (sympy.sin, sympy.cos) else []

    def _exp(self, point: Point) -> list[Any]:
        self.on_exp.append(point)
        return graph_points.exp_signs(point)

    def _normal(self, point: Point) -> list[Any]:
        self.on_normal.append(point)
        return graph_points.normal_signs(point)

    def _g_is_defined(self, atom: g) -> Any:
        return z3.And([self.translation.formula(condition) for condition in atom.domain()])

    def _pinned(self, atom: sympy.Expr, value: Any) -> list[Any]:
        if atom.free_symbols:
            return []
        try:
            span, number = enclose(atom, {}), self.translation.number
            return [value >= number(span.low), value <= number(span.high)]
        except (Undefined, OverflowError, InputError):
            return []

    def _orders(self) -> Iterator[Any]:
        """Equal arguments give equal values, and larger ones may give larger values."""
        for points in (self.on_exp, self.on_normal):
            for p, q in combinations(points, 2):
                yield from graph_points.rising(p, q)
        for p, q in combinations(self.on_normal, 2):
            yield from graph_points.normal_symmetry(p, q)
        atoms, roots = self.translation.atoms, self.translation.roots
        calls = [a for a in self._read if (a.is_Pow or a.is_Function) and a not in roots]
        for one, other in permutations(calls, 2):
            if one.func != other.func or len(one.args) != len(other.args):
                continue
            these, those = (list(map(self.term, call.args)) for call in (one, other))
            if one.is_Pow:
                yield from _two_powers(one, these, atoms[one], those, atoms[other])
            elif one.func is g:
                less = [a <= b for a, b in zip(these, those, strict=True)]
                both = z3.And(self._g_is_defined(one), self._g_is_defined(other), *less)
                yield z3.Implies(both, atoms[one] <= atoms[other])
            elif one.func not in (sympy.exp, sympy.log):
                same = [a == b for a, b in zip(these, those, strict=True)]
                yield z3.Implies(z3.And(same), atoms[one] == atoms[other])

    def _pairs(self) -> Iterator[Any]:
        for p, q in combinations(self.on_exp, 2):
            if not (p.inverse or q.inverse):
                yield from graph_points.exp_tangents(p, q)
            yield from graph_points.exp_reciprocal(p, q)

    def _triples(self) -> Iterator[tuple[Point, Point, Point]]:
        points = self.on_exp[:_MOST_POINTS_IN_TRIPLES]
        for p, q in combinations_with_replacement(points, 2):
            yield from ((p, q, r) for r in points if r is not p and r is not q)

    def _links(self) -> Iterator[Any]:
        """Facts that bring in atoms of their own, such as the logarithm of a power's base."""
        atoms = self.translation.atoms
        for atom in list(atoms):
            if atom.func is g:
                chance, size, bias = atom.args
                factor = self.term(sympy.Pow(1 + bias, size, evaluate=False))
                yield z3.Implies(
                    self._g_is_defined(atom), atoms[atom] <= factor * self.term(chance)
                )
        for atom in [atom for atom in atoms if atom.is_Pow]:
            logarithm = sympy.log(atom.base, evaluate=False)
            if atom not in self.translation.roots or logarithm in atoms:
                base, exponent = map(self.term, atom.args)
                yield from _bernoulli(base, exponent, atoms[atom])
                # A name for the product keeps the degree of the facts about it low.
                product = self.translation.named(exponent * self.term(logarithm))
                yield from self._exp(Point(product, atoms[atom], base > 0))
        if self.on_normal:
            number = self.translation.number
            middle = Point(number(0), number(Fraction(1, 2)), self.always)
            for peak in (sympy.Rational(39895, 10**5), 1 / sympy.sqrt(2 * sympy.pi)):
                if peak.is_Rational or sympy.pi in atoms:
                    for p, q in combinations([middle, *self.on_normal], 2):
                        yield from graph_points.normal_slope(p, q, self.term(peak))
            # Only where the formulas have an exp to compare a tail with.
            for bell in self.on_exp:
                for p in self.on_normal:
                    for fact in graph_points.normal_tail(p, bell.y):
                        yield from bell.then(z3.Implies(2 * bell.x >= -p.x * p.x, fact))


def _power(base: Any, exponent: Any, value: Any) -> list[Any]:
    return [
        z3.Implies(base > 0, value > 0),
        z3.Implies(z3.And(base == 0, exponent > 0), value == 0),
        z3.Implies(z3.And(base >= 0, base <= 1, exponent >= 0), value <= 1),
        z3.Implies(z3.And(base >= 1, exponent >= 0), value >= 1),
        z3.Implies(exponent == 0, value == 1),
        z3.Implies(exponent == 1, value == base),
    ]


def _bernoulli(base: Any, exponent: Any, value: Any) -> list[Any]:
    tangent, concave = 1 + exponent * (base - 1), z3.And(exponent >= 0, exponent <= 1)
    convex = z3.Or(z3.And(base >= 0, exponent >= 1), z3.And(base > 0, exponent <= 0))
    return [
        z3.Implies(convex, value >= tangent),
        z3.Implies(z3.And(base >= 0, concave), value <= tangent),
    ]


def _two_powers(
    power: sympy.Pow, these: list[Any], value: Any, those: list[Any], other: Any
) -> Iterator[Any]:
    (b, e), (b2, e2) = these, those
    yield z3.Implies(z3.And(b >= 0, b <= b2, e == e2, e >= 0), value <= other)
    if b.eq(b2):
        yield z3.Implies(z3.And(b >= 0, b <= 1, e >= 0, e <= e2), other <= value)
        if _is_zero(e2 - e - 1):
            whole = z3.And(e >= 0, z3.Or(b >= 0, bool(power.exp.is_integer)))
            yield z3.Implies(z3.And(whole, e2 == e + 1), other == b * value)


def _is_zero(polynomial: Any) -> bool:
    """This only picks the facts that are worth giving. They are true whatever it says."""
    simple = z3.simplify(polynomial, som=True)
    return z3.is_rational_value(simple) and simple.as_fraction() == 0


def _rounded(value: Fraction, farthest: int, digits: int) -> Fraction:
    return Fraction(round(min(max(value, -farthest), farthest) * 4**digits), 4**digits)
