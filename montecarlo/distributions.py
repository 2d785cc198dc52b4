"""Sampling from a law's formula, and testing another sampler against that formula."""

import warnings
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace

import numpy as np
import sympy
from scipy.special import bdtr

from theorems.errors import InputError
from theorems.law_formulas import Distribution
from theorems.verdicts import CONFIRMATION

Function = Callable[[np.ndarray], np.ndarray]

# Evenly spaced in log |x| from 1e-6 to 1e15. No node is 0, where many a formula is undefined.
_NODES = 1e-6 * np.sinh(np.linspace(-49, 49.0003, 30_001))
_LEVEL_ERROR, _MASS_ERROR, _NEGLIGIBLE, _MOST_PARTS = 1e-9, 1e-5, 1e-16, 64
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
        return _inverted(law, values)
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


def _inverted(law: Distribution, density: Function) -> Function:
    """By SciPy's numerical inversion, on each part of the support, since that allows no gap."""
    from scipy import integrate, ndimage  # which few runs need
    from scipy.stats.sampling import NumericalInversePolynomial, UNURANError

    def pdf(at: float) -> float:
        return max(float(np.nan_to_num(density(np.array([at]))[0], posinf=0)), 0)

    cells = _checked(law, _NODES, density) * np.gradient(_NODES)
    runs = [run for (run,) in ndimage.find_objects(ndimage.label(cells > _NEGLIGIBLE)[0])]
    if len(runs) > _MOST_PARTS:
        raise InputError(f"its density has over {_MOST_PARTS} separate parts; give its quantile")
    parts, masses = [], []
    for run in runs:
        ends = _NODES[max(run.start - 1, 0)], _NODES[min(run.stop, len(_NODES) - 1)]
        options = {"domain": ends, "center": _NODES[run][cells[run].argmax()]}
        try:
            with warnings.catch_warnings(action="ignore"):  # of round-off beside a pole
                part = NumericalInversePolynomial(
                    SimpleNamespace(pdf=pdf), u_resolution=_LEVEL_ERROR, **options
                )
                masses.append(5 * integrate.quad(pdf, *part.ppf([0.4, 0.6]))[0])
        except UNURANError as cause:
            raise InputError(
                f"its density cannot be inverted ({cause}); give its quantile"
            ) from None
        parts.append(part)
    if not abs(sum(masses) - 1) <= _MASS_ERROR:
        raise InputError(f"its density integrates to {sum(masses):.6g}, not to 1")
    below = np.cumsum([0, *masses]) / sum(masses)

    def quantile(levels: np.ndarray) -> np.ndarray:
        found, chosen = np.empty(levels.shape), below[1:-1].searchsorted(levels)
        for index, part in enumerate(parts):
            within = (levels[chosen == index] - below[index]) / (below[index + 1] - below[index])
            found[chosen == index] = part.ppf(within.clip(0, 1))
        return found

    return quantile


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
