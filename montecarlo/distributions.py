"""Sampling from a law's formula, and testing another sampler against that formula."""

from collections.abc import Callable
from functools import cache

import numpy as np
import sympy
from scipy.special import bdtr

from theorems.errors import InputError
from theorems.laws import Distribution
from theorems.verdicts import CONFIRMATION

Function = Callable[[np.ndarray], np.ndarray]

# Evenly spaced in log |x| from 1e-6 to 1e15. No node is 0, where many a formula is undefined.
_NODES = 1e-6 * np.sinh(np.linspace(-49, 49.0003, 30_001))
# A cell is halved until one half holds at most this much more mass than the other.
_UNEVEN, _MOST_HALVINGS, _MOST_CELLS = 2e-8, 36, 10**6
_MASS_ERROR = 1e-5
_LEVELS = (np.arange(2**20) + 0.5) / 2**20
# Where a sampler is compared with the formula: each entry alone, and each pair at the quartiles.
_CUTS = np.array([0.001, 0.004, 0.016, *np.arange(1, 16) / 16, 0.984, 0.996, 0.999])
_TESTS = 12  # of three kinds, on four samples
_QUARTILES = np.isin(_CUTS, (0.25, 0.5, 0.75))


@cache
def quantile_function(law: Distribution) -> Function:
    """From uniform variables to entries. A formula that is plainly no law is refused."""
    values = _numerical(law)
    if law.kind == "density":
        edges, below = _distribution_function(law, values)
        return lambda levels: np.interp(levels, below, edges)
    entries = values(_LEVELS)
    if not np.isfinite(entries).all():
        raise InputError(f"its quantile is not a number at {_LEVELS[~np.isfinite(entries)][0]:.4g}")
    falls = np.diff(entries) < -1e-12 * np.abs(entries[1:])
    if falls.any():
        raise InputError(f"its quantile function falls at {_LEVELS[1:][falls][0]:.4g}")
    return values


def _numerical(law: Distribution) -> Function:
    def values(at: np.ndarray) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):  # each branch of a Piecewise is computed everywhere
                found = np.broadcast_to(compiled()(at), at.shape)
            return np.where(np.isreal(found), found.real, np.nan).astype(float, copy=False)
        except Exception as cause:  # SymPy prints any function, and NumPy may then lack it
            said = f"{type(cause).__name__}: {' '.join(str(cause).split())}"
            raise InputError(f"its {law.kind} cannot be computed in floats ({said})") from None

    compiled = cache(lambda: sympy.lambdify(law.variable, law.formula, ["scipy", "numpy"]))
    return values


def _distribution_function(law: Distribution, density: Function) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the mass below each. Between them a straight line errs by about 1e-8.

    SciPy's numerical inversion needs a density with no gap in its support, which a mask may have.
    """
    low, high, starts, masses = _NODES[:-1], _NODES[1:], [], []
    for halvings in range(_MOST_HALVINGS + 1):
        f = _checked(law, np.linspace(low, high, 5), density)
        left, right = ((high - low) * (f[i] + 4 * f[i + 1] + f[i + 2]) / 12 for i in (0, 2))
        rough = np.abs(left - right) + (high - low) * np.abs(f[0] - 2 * f[2] + f[4]) > _UNEVEN
        rough &= halvings < _MOST_HALVINGS and len(low) < _MOST_CELLS
        starts.append(np.stack([low, high])[:, ~rough])
        masses.append((left + right)[~rough])
        middle = (low[rough] + high[rough]) / 2
        low, high = np.concatenate([low[rough], middle]), np.concatenate([middle, high[rough]])
    cells, mass = np.concatenate(starts, axis=1), np.concatenate(masses)
    if not abs(mass.sum() - 1) <= _MASS_ERROR:
        raise InputError(f"its density integrates to {mass.sum():.6g}, not to 1")
    order = np.argsort(cells[0])
    below = np.concatenate([[0], np.cumsum(mass[order])])
    return np.append(cells[0, order], _NODES[-1]), below / below[-1]


def _checked(law: Distribution, points: np.ndarray, density: Function) -> np.ndarray:
    values = density(points)
    if (lost := ~np.isfinite(values)).any():
        # Far out, a quotient of exponentials overflows where the density is as good as 0.
        nearest = float(min(points[lost], key=abs))
        true = law.formula.subs(law.variable, sympy.Float(nearest, 30)).evalf()
        if not (true.is_real and abs(true * nearest) < 1e-12):
            raise InputError(f"its density is not a number at {nearest:.4g}, in floats")
        values = np.where(lost, 0, values)
    if (values < -1e-12).any():
        raise InputError(f"its density is negative at {min(points[values < -1e-12], key=abs):.4g}")
    return np.maximum(values, 0)


def require_agreement(law: Distribution, masks: np.ndarray) -> None:
    """That masks at scale 1 could have independent entries of this law.

    Each test is an exact binomial one. They reject a right sampler once in 1e9 times at most.
    """
    quantile = quantile_function(law)
    entries, cuts = quantile(_LEVELS), quantile(_CUTS)
    cuts = cuts + 1e-6 * np.abs(cuts)  # an atom that is drawn in float32 stays below its cut
    chances = np.searchsorted(entries, cuts, side="right") / len(entries)
    # Two masks to a row, so that one draw is also set against the next.
    below = masks.reshape(len(masks) // 2, -1, 1) <= cuts
    rows, places = below.shape[:2]
    coarse = below[:, :, _QUARTILES].reshape(rows, -1).astype(np.float32)
    place, chance = np.repeat(np.arange(places), 3), np.tile(chances[_QUARTILES], places)
    pairs = place[:, None] < place
    tests = {
        "its entries do not follow": (below.sum((0, 1)), rows * places, chances),
        "some of its entries do not follow": (below.sum(0), rows, chances),
        "its entries are not independent draws from": (
            (coarse.T @ coarse)[pairs],
            rows,
            np.outer(chance, chance)[pairs],
        ),
    }
    for fault, (counts, trials, p) in tests.items():
        if _least_p_value(counts, trials, p) * counts.size < (1 - CONFIRMATION) / _TESTS:
            raise InputError(f"its sampler and its formula differ: {fault} its {law.kind}")


def _least_p_value(counts: np.ndarray, trials: int, chances: np.ndarray) -> float:
    """Two-sided. Of the counts that have one chance, only the least and the greatest matter."""
    tails = []
    for chance in np.unique(chances):
        alike = counts[..., chances == chance]
        tails.append(bdtr(int(alike.min()), trials, chance))
        tails.append(bdtr(trials - int(alike.max()), trials, 1 - chance))
    return 2 * min(tails)
