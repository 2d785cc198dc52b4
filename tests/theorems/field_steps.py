"""Steps from proofs in privacy, concentration and robustness, each beside a false neighbour.

A row is the step, what is given, and the neighbour. Both lists were written before the solver was
given the facts that they need, and the second was not run until then.
"""

from sympy import Abs, Max, Rational, Symbol, erf, exp, log, sqrt, symbols

from theorems.symbols import C, lam, mu, n, theta

t, x, y = symbols("t x y", real=True)
a, b, p, q, e = symbols("a b p q epsilon", positive=True)
N = Symbol("N", integer=True, nonnegative=True)
half = Rational(1, 2)

# fmt: off
FIRST = {
    "the tangent of exp, turned over": (
        exp(t) * (1 - t) <= 1, exp(-t) >= 1 - t, exp(t) * (1 - t / 2) <= 1),
    "exp under a chord": (
        exp(t) <= 1 + 2 * t, (t >= 0) & (t <= half), exp(t) <= 1 + 5 * t / 4),
    "exp under a parabola, as in Bernstein's inequality": (
        exp(t) <= 1 + t + t**2, Abs(t) <= 1, exp(t) <= 1 + t + t**2 / 2),
    "exp(-t) under its Taylor polynomial": (
        exp(-t) <= 1 - t + t**2 / 2, t >= 0, exp(-t) <= 1 - t + t**2 / 3),
    "log from below": (
        log(1 + t) >= t / (1 + t), t > -1, log(1 + t) >= t / (1 + t / 3)),
    "log over its Taylor polynomial": (
        log(1 + t) >= t - t**2 / 2, t >= 0, log(1 + t) >= t - t**2 / 3),
    "log(1 - t) over a chord": (
        log(1 - t) >= -2 * t, (t >= 0) & (t <= half), log(1 - t) >= -4 * t / 3),
    "the exponent of Chernoff's bound": (
        (1 + a) * log(1 + a) - a >= a**2 / (2 + a), True, (1 + a) * log(1 + a) - a >= a**2 / 2),
    "no success in N tries": (
        (1 - p) ** N <= exp(-N * p), p <= 1, (1 - p) ** N <= exp(-2 * N * p)),
    "Bernoulli's inequality": (
        1 - (1 - theta) ** n <= n * theta, True, 1 - (1 - theta) ** n <= n * theta / 2),
    "the factor 2 of Theorem 4.5": (
        exp(n * mu / lam) * C <= 2 * C, lam >= n * mu / log(2), exp(n * mu / lam) * C <= 3 * C / 2),
    "a power under its exponential": (
        (1 + theta) ** n <= exp(n * mu / lam), True, (1 + theta) ** n <= exp(n * mu / (2 * lam))),
    "the sample size of Hoeffding's bound": (
        2 * exp(-2 * n * a**2) <= p, (p < 1) & (n >= log(2 / p) / (2 * a**2)),
        3 * exp(-2 * n * a**2) <= p),
    "the advantage under ε-privacy": (
        (exp(e) - 1) / (exp(e) + 1) <= e / 2, True, (exp(e) - 1) / (exp(e) + 1) <= e / 3),
    "Hoeffding's lemma for a fair sign": (
        (exp(t) + exp(-t)) / 2 <= exp(t**2 / 2), True, (exp(t) + exp(-t)) / 2 <= exp(t**2 / 3)),
    "logsumexp is within log 2 of the maximum": (
        log(exp(x) + exp(y)) <= Max(x, y) + log(2), True, log(exp(x) + exp(y)) <= Max(x, y) + half),
    "one term of Gibbs' inequality": (
        p * log(p / q) >= p - q, True, p * log(p / q) >= 2 * (p - q)),
    "a root is subadditive": (
        sqrt(a + b) <= sqrt(a) + sqrt(b), True, sqrt(a + b) <= sqrt(a) + sqrt(b) / 2),
    "the square-root form of Theorem 4.5": (
        sqrt(C * (1 - C) * ((1 + theta**2) ** n - 1)) <= theta * sqrt(n * C * 2),
        (C <= 1) & (n * theta**2 <= 1),
        sqrt(C * (1 - C) * ((1 + theta**2) ** n - 1)) <= theta * sqrt(n * C)),
    "log under a root": (
        log(a) <= 2 * (sqrt(a) - 1), True, log(a) <= sqrt(a) - 1),
}

SECOND = {
    "1 - exp(-t) over half of t": (
        1 - exp(-t) >= t / 2, (t >= 0) & (t <= 1), 1 - exp(-t) >= 2 * t / 3),
    "the term of advanced composition": (
        e * (exp(e) - 1) <= 2 * e**2, e <= 1, e * (exp(e) - 1) <= 3 * e**2 / 2),
    "amplification by sampling": (
        log(1 + q * (exp(e) - 1)) <= 2 * q * e, (q <= 1) & (e <= 1),
        log(1 + q * (exp(e) - 1)) <= q * e),
    "the privacy loss of a biased coin": (
        log((1 + p) / (1 - p)) <= 3 * p, p <= half, log((1 + p) / (1 - p)) <= 2 * p),
    "the softmax weight of a trailing class": (
        exp(y) / (exp(x) + exp(y)) <= exp(-a), x - y >= a,
        exp(y) / (exp(x) + exp(y)) <= exp(-2 * a)),
    "t exp(-t) at its peak": (
        t * exp(-t) <= exp(-1), True, t * exp(-t) <= Rational(1, 3)),
    "entropy's term under a root": (
        -p * log(p) <= sqrt(p), p <= 1, -p * log(p) <= sqrt(p) / 2),
    "the rule of three": (
        (1 - p) ** n <= Rational(1, 20), (p <= 1) & (n * p >= 3), (1 - p) ** n <= Rational(1, 25)),
    "a concave power under its tangent": (
        (1 + a) ** p <= 1 + p * a, p <= 1, (1 + a) ** p <= 1 + p * a / 2),
    "the n-th root of a chance": (
        1 - p ** (1 / n) <= -log(p) / n, p <= 1, 1 - p ** (1 / n) <= -log(p) / (2 * n)),
    "Pinsker's inequality for a coin against a fair one": (
        p * log(2 * p) + (1 - p) * log(2 * (1 - p)) >= 2 * (p - half) ** 2, p < 1,
        p * log(2 * p) + (1 - p) * log(2 * (1 - p)) >= 3 * (p - half) ** 2),
    "erf under its tangent": (
        erf(a) <= 8 * a / 7, True, erf(a) <= a),
}
# fmt: on
