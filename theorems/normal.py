"""The standard normal law in interval arithmetic, which mpmath lacks."""

from typing import Any

from scipy.special import ndtri_exp

_SERIES_UP_TO, _DEPTH, _FAR = 4, 50, 10**8


def normal_cdf(x: Any) -> Any:
    """An interval that holds Φ at every point of the mpmath interval `x`."""
    low = _cdf_at(x.a)
    return x.ctx.mpf([max(low.a, 0), min((low if x.a == x.b else _cdf_at(x.b)).b, 1)])


def normal_quantile(chance: Any) -> Any:
    """An interval that holds Φ⁻¹ of a narrow interval within (0, 1/2]. SciPy only proposes."""
    iv = chance.ctx
    guess = float(ndtri_exp(float(iv.log(chance).a)))
    for margin in (1e-13, 1e-9, 1e-3):
        low, high = (iv.mpf(guess + side * margin * (1 + abs(guess))) for side in (-1, 1))
        if _cdf_at(low).b <= chance.a and chance.b <= _cdf_at(high).a:
            return iv.mpf([low, high])
    return iv.mpf([-iv.inf, iv.inf])


def _cdf_at(x: Any) -> Any:
    iv, size = x.ctx, abs(x)
    if size.b > _FAR:
        tail = iv.mpf([0, _cdf_at(iv.mpf(-_FAR)).b])
        return tail if x.b < 0 else 1 - tail
    square = size**2
    density = iv.exp(-square / 2) / iv.sqrt(2 * iv.pi)
    if size.b <= _SERIES_UP_TO:
        # Φ(x) − 1/2 = φ(x)·(x + x³/3 + x⁵/(3·5) + …)
        term, total, odd = size, size, 1
        while odd < 2 * _SERIES_UP_TO**2 or term.b > 1e-24:
            odd += 2
            term = term * square / odd
            total += term
        # Each later term is below half of the one before, so together they are below the last.
        tail = 0.5 - density * (total + iv.mpf([0, term.b]))
    else:
        # Laplace: Φ(−x) = φ(x)/(x + 1/(x + 2/(x + …))), where every tail is at least x.
        fraction = size + iv.mpf([0, (_DEPTH / size).b])
        for level in range(_DEPTH - 1, 0, -1):
            fraction = size + level / fraction
        tail = density / fraction
    return tail if x.b < 0 else 1 - tail
