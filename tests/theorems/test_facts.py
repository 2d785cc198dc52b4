"""Every fact that z3 may be given is evaluated in mpmath, at the true values of its atoms."""

import math
import operator
import random
from fractions import Fraction
from functools import reduce
from itertools import chain

import mpmath
import pytest
import z3
from sympy import E, Rational, erf, exp, log, pi, sin, sqrt

from tests.theorems.steps import K, a, x, y
from theorems.functions import Phi, Phi_inv, g, shifted
from theorems.proving.facts import Facts
from theorems.proving.translation import Translation

mp = mpmath.mp.clone()
mp.dps = 80
GROUPS = {
    "exp": [exp(x), exp(y), exp(x + y), exp(-x), exp(2 * x), E],
    "log": [log(x), log(y), log(x * y), log(1 / x), log(2), exp(a)],
    "powers": [x**y, x ** (y + 1), a**y, x**a],
    "whole powers": [x**K, x ** (K + 1), y**K, 2**K],
    "roots": [sqrt(x), x ** Rational(2, 3), y ** Rational(1, 7), log(x), exp(log(y) * a)],
    "normal": [Phi(x), Phi(-y), erf(a), exp(-(x**2) / 2), exp(y), sqrt(pi)],
    "quantiles": [Phi_inv(x), Phi_inv(y), shifted(x, a), shifted(y, x), Phi(a)],
    "votes": [g(x, K, y), g(a, K + 1, y), g(x, K, a), sin(x), sin(y)],
}
EDGES = [Fraction(v, 4) for v in (0, 0, 4, 4, -4, 2, 2, 1, 3, 8, -8, -1)]


def value_from(rng):
    """Edges, where a guard may be wrong; and small, moderate and large numbers of either sign."""
    kind = rng.random()
    if kind < 0.3:
        return rng.choice(EDGES)
    if kind < 0.6:
        return Fraction(rng.randrange(1, 1024), 1024)
    return rng.choice([0, 1]) + Fraction(rng.randrange(-999, 1000), rng.choice([128, 512, 2**16]))


def votes(chance, size, bias):
    """g, from its definition: the corners are taken in the order of their weight."""
    room, total = chance * 2**size, 0
    for agreeing in range(size, -1, -1):
        taken = min(room, math.comb(size, agreeing))
        room -= taken
        total += taken * (1 + bias) ** agreeing * (1 - bias) ** (size - agreeing) / 2**size
    return total


def quantile(chance):
    return mp.sqrt(2) * mp.erfinv(2 * chance - 1)


def true_value(atom, u, v=None, w=None):
    """None where it is undefined."""
    if atom.is_Pow:
        whole = v == int(v) and (u != 0 or v >= 0)
        return u**v if whole or u > 0 or (u == 0 and v >= 0) else None
    if atom.func is log:
        return mp.log(u) if u > 0 else None
    if atom.func is Phi_inv:
        return quantile(u) if 0 < u < 1 else None
    if atom.func is shifted:
        return mp.ncdf(quantile(u) + v) if 0 < u < 1 else u if u in (0, 1) else None
    if atom.func is g:
        return votes(u, int(v), w) if 0 <= u <= 1 and 0 <= w <= 1 and v >= 1 else None
    return {exp: mp.exp, erf: mp.erf, sin: mp.sin, Phi: mp.ncdf}[atom.func](u)


def sign(left, right):
    """Sides that agree to 70 digits are equal: no fact here is that close without being so."""
    return 0 if mp.almosteq(left, right, 1e-70, 1e-75) else 1 if left > right else -1


OPERATIONS = {
    z3.Z3_OP_ADD: lambda *terms: mp.fsum(terms),
    z3.Z3_OP_MUL: lambda *terms: mp.fprod(terms),
    z3.Z3_OP_SUB: lambda *terms: reduce(operator.sub, terms),
    z3.Z3_OP_UMINUS: operator.neg,
    z3.Z3_OP_DIV: operator.truediv,
    z3.Z3_OP_TRUE: lambda: True,
    z3.Z3_OP_FALSE: lambda: False,
    z3.Z3_OP_AND: lambda *parts: all(parts),
    z3.Z3_OP_OR: lambda *parts: any(parts),
    z3.Z3_OP_IMPLIES: lambda case, then: then or not case,
    z3.Z3_OP_ITE: lambda case, then, otherwise: then if case else otherwise,
    z3.Z3_OP_EQ: lambda p, q: p == q if isinstance(p, bool) else sign(p, q) == 0,
    z3.Z3_OP_DISTINCT: lambda p, q: sign(p, q) != 0,
    z3.Z3_OP_LE: lambda p, q: sign(p, q) <= 0,
    z3.Z3_OP_LT: lambda p, q: sign(p, q) < 0,
    z3.Z3_OP_GE: lambda p, q: sign(p, q) >= 0,
    z3.Z3_OP_GT: lambda p, q: sign(p, q) > 0,
}


class Meaning:
    """z3's terms as functions of a point. What is undefined there takes a value at random."""

    def __init__(self, translation):
        self.translation, self.compiled, self.known = translation, {}, {}
        self.point, self.rng = {}, random.Random(0)

    def at(self, point):
        self.point, self.known, self.undefined = point, {}, mp.mpf(self.rng.uniform(-3, 3))

    def __call__(self, term):
        return self.value(self.node(term))

    def node(self, term):
        """Reading z3's terms is slow, so each is read once."""
        key = term.get_id()
        if key not in self.compiled:
            self.compiled[key] = (*self.read(term), term)
        return key

    def value(self, key):
        if key not in self.known:
            operation, parts, _ = self.compiled[key]
            found = operation(*map(self.value, parts))
            self.known[key] = self.undefined if found is None else found
        return self.known[key]

    def read(self, term):
        if z3.is_rational_value(term):
            number = mp.mpf(term.numerator_as_long()) / term.denominator_as_long()
            return lambda: number, []
        if term.decl().kind() in OPERATIONS:
            return OPERATIONS[term.decl().kind()], list(map(self.node, term.children()))
        translation = self.translation
        named = chain(translation.variables.items(), translation.atoms.items())
        for atom in (atom for atom, variable in named if variable.eq(term)):
            if atom.is_Symbol:
                return lambda atom=atom: mp.mpf(float(self.point[atom])), []  # each is dyadic
            if atom.is_NumberSymbol:
                return lambda atom=atom: +(mp.e if atom == E else mp.pi), []
            parts = [self.node(translation.term(part)) for part in atom.args]
            return lambda *values, atom=atom: true_value(atom, *values), parts
        for base in (base for base, variable in translation.inverses.items() if variable.eq(term)):
            return lambda value: 1 / value if value else None, [self.node(translation.term(base))]
        return lambda value: value, [self.node(translation.names[term.get_id()])]


@pytest.mark.parametrize("group", GROUPS)
def test_every_fact_holds_at_the_true_values(group):
    translation, rng = Translation(), random.Random(group)
    for atom in GROUPS[group]:
        translation.term(atom)
    facts, meaning = Facts(translation), Meaning(translation)
    pool = [*facts.usual(), *chain(*facts.further())]
    for _ in range(6):  # these are true wherever they are centred
        pool += chain(*facts.around(lambda _: value_from(rng)))
    nodes = list(map(meaning.node, pool))
    assert len(nodes) > 50
    for _ in range(80):
        point = {symbol: value_from(rng) for symbol in (x, y, a)} | {K: Fraction(rng.randrange(6))}
        meaning.at(point)
        for node, fact in zip(nodes, pool, strict=True):
            assert meaning.value(node), (point, fact)


@pytest.mark.parametrize("atom", [exp(x), log(x), Phi(x), Phi_inv(x), erf(x)], ids=str)
def test_bounds_hold_close_to_their_centre_where_rounding_would_show(atom):
    translation, rng = Translation(), random.Random(0)
    translation.term(atom)
    facts, meaning = Facts(translation), Meaning(translation)
    facts.basic()
    for _ in range(12):
        meaning.at({x: Fraction(rng.randrange(1, 16), 16)})
        for fact in chain(*facts.around(lambda term: Fraction(float(meaning(term))))):
            assert meaning(fact), (meaning.point, fact)
