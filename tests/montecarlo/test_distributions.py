"""Laws that are given by a formula."""

import pickle

import cloudpickle
import numpy as np
import pytest
import torch
from scipy import stats
from sympy import Max, Piecewise, Rational, Symbol, erfinv, exp, log, pi, sin, sqrt, tan, zeta

from montecarlo import Gaussian, Law, M, U
from montecarlo.distributions import quantile_function, require_agreement
from montecarlo.laws import law_named
from theorems import InputError
from theorems.law_formulas import DISTRIBUTIONS, Distribution
from theorems.symbols import lam

x = Symbol("t", real=True)
HALF = Rational(1, 2)
LAPLACE = exp(-abs(x)) / 2


def law(parent=Law, **fields):
    return type("Mine", (parent,), {"name": "mine", **fields})


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def normal(shape, generator):
    return torch.randn(shape, generator=generator)


def two_modes(z):
    return (stats.norm.cdf(z, -300) + stats.norm.cdf(z, 300)) / 2


def two_bands(z):
    return (stats.uniform.cdf(z, -2) + stats.uniform.cdf(z, 1)) / 2


@pytest.mark.parametrize(
    ("kind", "formula", "cdf"),
    [
        ("density", LAPLACE, stats.laplace.cdf),
        ("density", 1 / (pi * (1 + x**2)), stats.cauchy.cdf),
        ("density", exp(-x) / (1 + exp(-x)) ** 2, stats.logistic.cdf),
        ("density", exp(-x) * exp(-exp(-x)), stats.gumbel_r.cdf),
        ("density", Max(0, 1 - abs(x)), stats.triang(0.5, -1, 2).cdf),
        ("density", Piecewise((1 / (2 * sqrt(x)), (x > 0) & (x < 1)), (0, True)), np.sqrt),
        ("density", Piecewise((HALF, (abs(x) > 1) & (abs(x) < 2)), (0, True)), two_bands),
        ("density", sum(exp(-((x - c) ** 2) / 2) for c in (-300, 300)) / sqrt(8 * pi), two_modes),
        ("quantile", log(x / (1 - x)), stats.logistic.cdf),
        ("quantile", tan(pi * (x - HALF)), stats.cauchy.cdf),
        ("quantile", sqrt(2) * erfinv(2 * x - 1), stats.norm.cdf),
    ],
)
def test_the_derived_sampler_inverts_scipys_distribution_function(kind, formula, cdf):
    levels = np.array([1e-5, *np.linspace(0.001, 0.999, 400), 1 - 1e-5])
    found = cdf(quantile_function(Distribution.read(kind, formula))(levels))
    assert np.abs(found - levels).max() < 1e-7  # the inversion aims at 1e-9, and cuts the tails


def test_a_law_with_only_a_formula_draws_at_its_scale_in_any_process():
    mine = law(density=LAPLACE)(3)
    masks = mine.sample(500, 3, 20, seeded())
    assert stats.kstest(masks.flatten(), "laplace", (0, 3)).pvalue > 1e-3
    assert torch.equal(pickle.loads(cloudpickle.dumps(mine)).sample(500, 3, 20, seeded()), masks)
    assert not torch.equal(mine.sample(500, 3, 20, seeded(1)), masks)


@pytest.mark.parametrize("built_in", [U, Gaussian])
def test_the_built_in_samplers_draw_from_the_formulas_that_proofs_use(built_in):
    masks = built_in(5).sample(60_000, 2, 3, seeded()).numpy() / 5
    require_agreement(DISTRIBUTIONS[built_in.name], masks)
    with pytest.raises(InputError, match="do not follow"):
        require_agreement(DISTRIBUTIONS[built_in.name], masks * 1.05)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"density": exp(-abs(x))}, "integrates to 2, not to 1"),
        ({"density": 1 / (1 + abs(x))}, "not to 1"),
        ({"density": LAPLACE * (1 + 2 * sin(x))}, "negative at -0.52"),
        ({"density": sqrt(1 - x**2) * 2 / pi}, "not a number at -?1"),
        ({"density": Piecewise((HALF, abs(x) < 1))}, "not a number at -?1"),
        ({"density": exp(-abs(x) / lam) / (2 * lam)}, "in one variable.*at scale 1"),
        ({"density": exp(-lam)}, "declare lam with real=True"),
        ({"density": x > 0}, "must be a formula"),
        ({"density": zeta(x, x, evaluate=False).diff(x)}, "cannot be computed"),
        ({"quantile": sin(4 * x)}, "falls at 0.39"),
        ({"quantile": log(x - HALF)}, "not a number"),
        ({"density": LAPLACE, "quantile": x}, "not both"),
    ],
)
def test_a_formula_that_is_no_law_is_refused(fields, cause):
    with pytest.raises(InputError, match=f"^the law 'mine': .*{cause}"):
        law(**fields)


SAMPLERS = {
    "too wide": (lambda s, g: 1.04 * normal(s, g), "its entries do not follow"),
    "by the size": (lambda s, g: normal(s, g) * (3 / s[2]) ** 0.5, "its entries do not follow"),
    "sorted rows": (lambda s, g: normal(s, g).sort(1).values, "some of its entries"),
    "equal rows": (lambda s, g: normal((s[0], 1, s[2]), g).expand(s), "some of|not independent"),
    "equal sizes": (
        lambda s, g: normal(s, g).sign() * normal((*s[:2], 1), g).abs(),
        "not independent",
    ),
    "antithetic": (
        lambda s, g: torch.stack([z := normal(s, g)[::2], -z], 1).flatten(0, 1),
        "not independent",
    ),
}


@pytest.mark.parametrize("fault", SAMPLERS)
def test_a_sampler_that_differs_from_the_formula_is_refused(fault):
    draw, cause = SAMPLERS[fault]
    with pytest.raises(InputError, match=cause):
        law(density=Gaussian.density, draw=lambda _, *asked: draw(*asked))


def test_a_sampler_that_does_more_with_lambda_is_refused():
    with pytest.raises(InputError, match="do not follow"):
        law(density=Gaussian.density, draw=lambda law, *asked: normal(*asked) / float(law.lam))


def test_a_sampler_that_agrees_is_the_one_that_is_used():
    mine = law(density=Gaussian.density, draw=lambda _, *asked: normal(*asked))
    assert torch.equal(mine(1).sample(2, 2, 2, seeded()).float(), normal((2, 2, 2), seeded()))
    assert DISTRIBUTIONS["mine"] == DISTRIBUTIONS["gaussian"]


def test_a_law_may_have_atoms():
    tenths = Piecewise((-Rational(1, 10), x < HALF), (Rational(1, 10), True))
    law(quantile=tenths, draw=lambda _, *asked: normal(*asked).sign() / 10)
    assert DISTRIBUTIONS["mine"].kind == "quantile"


class Folded:
    def draw(self, shape, generator):
        return super().draw(shape, generator).abs()


@pytest.mark.slow
def test_a_law_that_draws_otherwise_has_no_formula_even_under_a_name_that_had_one():
    laplace = law(density=LAPLACE)
    makers = [
        lambda: law(M),
        lambda: law(density=0.1, draw=lambda _, *asked: normal(*asked)),
        lambda: law(laplace, draw=lambda self, *asked: laplace.draw(self, *asked).abs()),
        lambda: law(Gaussian, __init__=lambda self, lam: Gaussian.__init__(self, 2 * lam)),
        lambda: type("Mine", (Folded, U), {"name": "mine"}),
    ]
    for make in makers:
        law(law(laplace))
        assert "mine" in DISTRIBUTIONS
        assert make()(1).sample(2, 3, 4, seeded()).shape == (2, 3, 4)
        assert "mine" not in DISTRIBUTIONS


def test_a_law_with_nothing_to_draw_from_and_the_name_any_are_refused():
    law(density="exp(-abs(x))/2")
    with pytest.raises(InputError, match="no draw method, and no density"):
        law_named("mine")
    with pytest.raises(InputError, match="give yours another name"):
        law(name="any", density=LAPLACE)
