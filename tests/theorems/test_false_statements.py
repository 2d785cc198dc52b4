"""Seeded statements of each kind, as they are and made false. mpmath tells which is which."""

import random

import mpmath
import pytest
import sympy
from sympy import Abs, Derivative, Eq, Integral, Limit, Max, Min, Piecewise, Rational, Sum, exp, log

from tests.theorems.steps import K, a, i, outcome, x, y
from theorems import Claim, Enumeration, Identity, Induction, Inequality, Integration, Uses
from theorems.proving import checker
from theorems.symbols import C, G, rate

pytestmark = pytest.mark.slow

CASES = 10
# The hypothesis of every statement, and the values at which its truth is worked out.
POSITIVE, POINTS = a > 0, (Rational(1, 3), 1, Rational(5, 2))


def number(rng):
    return Rational(rng.choice([-3, -2, -1, 1, 2, 3]), rng.choice([1, 2]))


def function(rng):
    """Of x. Its kinks, jumps and poles are at multiples of 1/2."""
    c = number(rng)
    smooth = [x**2 + c, a * x, exp(c * x), 1 / (x**2 + a), sympy.sin(c * x), 1 / (x - c)]
    rough = [Abs(x - c), Max(x, c), Min(x, c) * a, Piecewise((a, x > c), (x, True))]
    return rng.choice(smooth) + number(rng) * rng.choice(rough + smooth)


def numeric(expression, *symbols):
    return sympy.lambdify(symbols, expression, "mpmath")


def spoiled(rng, value):
    """The slips of a person or of SymPy: a sign, a factor, a lost term, a small constant."""
    terms = sympy.Add.make_args(value)
    return rng.choice([-value, 2 * value, value - rng.choice(terms), value + Rational(1, 1000)])


def equation(rng, make_step, guess, truth):
    """Steps that give a quantity two values, each with whether it is wrong at some point."""
    for value in (guess, spoiled(rng, guess)):
        if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I, Integral):
            value = sympy.S.One
        try:
            wrong = any(not abs(truth(v) - value.subs(a, v).evalf(30)) < 1e-7 for v in POINTS)
        except ZeroDivisionError:
            wrong = True
        yield make_step(value), wrong


def _integrals(rng, make_step):
    f, (low, high) = function(rng), sorted([number(rng), number(rng) + Rational(1, 4)])
    cuts = [low, *(Rational(c, 2) for c in range(-6, 7) if low < Rational(c, 2) < high), high]
    whole, values = Integral(f, (x, low, high)), numeric(f, x, a)

    def truth(v):
        for cut in cuts:
            values(mpmath.mpf(cut), v)  # a pole raises ZeroDivisionError
        return mpmath.quad(lambda t: values(t, mpmath.mpf(v)), cuts)

    # Half of the guesses are SymPy's own for a real a, which are wrong now and then.
    b = sympy.Symbol("b", positive=True) if rng.random() < 0.5 else a
    terms = sympy.Add.make_args(f.subs(a, b).rewrite([Abs, Max, Min], Piecewise))
    guess = sum(sympy.integrate(term, (x, low, high)) for term in terms).subs(b, a)
    return equation(rng, lambda value: make_step(whole, value), guess, truth)


def integrals(rng):
    return _integrals(rng, lambda whole, value: Identity("s", whole, value))


def integrations(rng):
    def in_one_piece(whole, value):
        return Integration("s", whole, [(whole.limits[0][2], whole.function)], value)

    return _integrals(rng, in_one_piece)


def sums(rng):
    term = rng.choice([i, i**2, a * i**3, 2**i, 1 / (i * (i + 1))]) + number(rng)
    start, shift = rng.choice([1, 2, 3]), rng.choice([-1, 0, 1, 2])
    whole = Sum(term, (i, start, K + shift + 1))
    totals = [sum(term.subs(i, t) for t in range(start, k + shift + 2)) for k in range(5)]
    for value in (guess := whole.doit(), spoiled(rng, guess)):
        wrong = any(sympy.expand(value.subs(K, k) - total) != 0 for k, total in enumerate(totals))
        yield Identity("s", whole, value), wrong


def limits(rng):
    f, side = function(rng), rng.choice("+-")
    point = rng.choice([*sorted(f.atoms(Rational)), 0])
    values, step = numeric(f, x, a), mpmath.mpf(f"{side}1e-12")

    def truth(v):
        return values(mpmath.mpf(point) + step, mpmath.mpf(v))

    whole = Limit(f, x, point, side)
    return equation(rng, lambda value: Identity("s", whole, value), f.subs(x, point), truth)


def derivatives(rng):
    f, point = function(rng), number(rng)
    values = numeric(f, x, a)

    def truth(v):
        slopes = [mpmath.diff(lambda t: values(t, v), point, direction=d) for d in (1, -1)]
        return slopes[0] if abs(slopes[0] - slopes[1]) < 1e-7 else mpmath.inf

    def step(value):
        return Identity("s", Derivative(f, x), value, given=Eq(x, point))

    return equation(rng, step, f.diff(x).subs(x, point), truth)


def relations(rng):
    """A true inequality in x, and one with its smaller side raised a little."""
    c = number(rng)
    small, large = rng.choice(
        [
            (2 * c * x, x**2 + c**2),
            (1 + c * x, exp(c * x)),
            (log(1 + x**2), x**2),
            (a * (x + c), a * Max(x + c, 0)),
            (Abs(x + c), Abs(x) + abs(c)),
        ]
    )
    return [sympy.Le(small + lift, large, evaluate=False) for lift in (0, Rational(1, 1000))]


def fails_among(relation, symbol, values):
    gap = relation.lhs - relation.rhs
    return any(gap.subs({symbol: v, a: w}).evalf(30) > 1e-20 for v in values for w in POINTS)


HALVES = [Rational(v, 2) for v in range(-6, 7)]


def inequalities(rng):
    return [(Inequality("s", r), fails_among(r, x, HALVES)) for r in relations(rng)]


def enumerations(rng):
    listed = [0, *rng.sample(HALVES, 3)]
    return [(Enumeration("s", r, {x: listed}), fails_among(r, x, listed)) for r in relations(rng)]


def inductions(rng):
    base, start = rng.choice([2, 3]), rng.choice([0, 1, 2])
    for slope in (base - 1, base + rng.choice([0, 1])):
        relation = 1 + slope * K <= base**K
        yield Induction("s", relation, K, start), fails_among(relation, K, range(start, 9))


def uses(rng):
    """A true lemma about some kind of number, used of another."""
    declared, sides, good = rng.choice(
        [
            ("even", lambda s: (1, (s - 1) ** 2), 2 * K),
            ("odd", lambda s: (1, (s - 2) ** 2), 2 * K + 1),
            ("integer", lambda s: (s, s**2), K - 3),
            ("positive", lambda s: (s**2, s**3 + s * (1 + a)), K + a),
            ("prime", lambda s: (1, (s - 4) ** 2), sympy.Integer(5)),
        ]
    )
    s = sympy.Symbol("s", **{declared: True})
    stated = sympy.Le(*sides(s), evaluate=False)
    lemma = Claim(id="lemma", hypotheses={"a": POSITIVE}, conclusion=stated)
    for value in (good, rng.choice([good - 1, good / 2, -good])):
        fact = sympy.Le(*sides(value), evaluate=False)
        yield Uses("s", lemma, {s: value}), fails_among(fact, K, range(6))


def extreme_arguments(rng):
    """Both orders of two sides that all but meet, at an argument that is tiny or huge."""
    tiny, huge = Rational(1, 2 ** rng.randint(60, 700)), sympy.Integer(2 ** rng.randint(60, 700))
    for left, right, value in rng.sample(
        [
            (exp(x), 1 + x, rng.choice([tiny, -tiny])),
            (log(x), x - 1, 1 + rng.choice([tiny, -tiny])),
            (sympy.atan(x), x, rng.choice([tiny, -tiny])),
            (sympy.sin(x), x - x**3 / 6, tiny),
            (sympy.atan(x), sympy.pi / 2 - 1 / x, huge),
            ((1 + 1 / x) ** x, sympy.E, huge),
            (sympy.sqrt(x**2 + 1), x, huge),
            (sympy.sign(log(sympy.cos(x))), 0, tiny),
            (Abs(sympy.sin(exp(x) - 1 - x)), -sympy.sin(exp(x) - 1 - x), tiny),
        ],
        3,
    ):
        with mpmath.workprec(6000):
            gap = numeric(left - right, x)(mpmath.mpf(value.p) / value.q)
        for order, wrong in ((sympy.Le, gap > 0), (sympy.Ge, gap < 0)):
            relation = order(left, right, evaluate=False)
            yield Inequality("s", relation, given=Eq(x, value)), wrong
            yield Enumeration("s", relation, {x: [value]}), wrong


def quantities_under_calculus(rng):
    """A quantity is right as a factor outside. Inside, it is wrong if it is, say, x itself."""
    quantity, f = rng.choice([rate, C, G]), x**2 + abs(number(rng))
    for operator in (
        lambda body: Derivative(body, x),
        lambda body: Integral(body, (x, 1, 2)),
        lambda body: Limit(body, x, 2),
        lambda body: Sum(body.subs(x, i), (i, 1, 3)),
        lambda body: Integral(Integral(x, (x, 0, body.subs(x, y))), (y, 0, 1)),
    ):
        value = operator(f).doit()
        yield Identity("s", quantity * operator(f), quantity * value), False
        yield Identity("s", operator(quantity * f), operator(quantity * f).doit()), True


KINDS = [integrals, integrations, sums, limits, derivatives]
KINDS += [inequalities, enumerations, inductions, uses]
KINDS += [extreme_arguments, quantities_under_calculus]


@pytest.mark.parametrize("statements", KINDS, ids=lambda kind: kind.__name__)
def test_no_step_proves_a_false_statement(statements, monkeypatch):
    # The rules must be right on their own, and no counterexample is needed.
    monkeypatch.setattr(checker, "require_agreement", lambda *_: None)
    for search in ("find_example", "simple_example"):
        monkeypatch.setattr(checker, search, lambda *_: None)
    accepted = {True: [], False: []}
    for seed in range(CASES):
        for step, wrong in statements(random.Random(seed)):
            checked = outcome(step, positive=POSITIVE).outcome == "checked"
            assert not (wrong and checked), (seed, step)
            accepted[bool(wrong)].append(checked)
    assert len(accepted[True]) >= CASES / 3
    assert sum(accepted[False]) >= len(accepted[False]) / 2 >= CASES / 4
