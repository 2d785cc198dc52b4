"""Mistakes that a researcher makes in a claim, and what they are told."""

import pytest
import sympy
import torch
from sympy import Eq, Symbol, exp

from montecarlo import Law
from relubias import verify
from theorems import Claim, InputError, RateBound, Uses, Written, smallest_lambda
from theorems.symbols import C, d, lam, m, mu, n

x = Symbol("x", real=True)


def like_theorem_4_5(law, step):
    two = {"two classes": Eq(m, 2)}
    bound = exp(n * mu / lam) * C
    claim = RateBound(id="mine", law=law, attack="fgsm", hypotheses=two, bound=bound, proof=[step])
    return verify(claim, trials=300, search=False)


@pytest.mark.slow
def test_a_theorem_about_another_law_is_named_as_the_cause():
    result = like_theorem_4_5("gaussian", Uses("4.5", "theorem-4.5"))
    assert result.verdict == "open"
    assert "theorem-4.5 is about fgsm under U(λ), so it gives no fact" in result.reason


@pytest.mark.slow
def test_a_formula_that_is_assigned_later_is_the_one_sampled_and_the_one_in_a_proof():
    class Narrowed(Law):
        name = "narrowed"
        density = exp(-abs(x)) / 2

    Narrowed.density = 5 * exp(-10 * abs(x))
    step = Uses("d", "theorem-4.5-any-law", {d: 1 / (2 * lam)}, clause="as an exponential")
    assert not like_theorem_4_5("narrowed", step).verdict.at_least("supported")
    masks = Narrowed(1).sample(5000, 2, 2, torch.Generator().manual_seed(0))
    assert masks.abs().mean() == pytest.approx(0.1, rel=0.03)


def test_a_sampler_that_leaves_its_formula_only_at_large_scales_is_refused():
    with pytest.raises(InputError, match="its sampler and its formula differ"):

        class Clipped(Law):
            name = "clipped"
            density = exp(-abs(x)) / 2

            def sample(self, *arguments):
                return super().sample(*arguments).clamp(-1e9, 1e9)


def test_no_counterexample_has_a_chance_rate_above_one():
    result = verify(Claim(id="mine", conclusion=C**2 <= C))
    assert result.verdict == "open"
    assert "Only a RateBound assumes C ≤ 1" in result.reason
    assert verify(Claim(id="mine", conclusion=C**2 >= C)).verdict == "refuted"


def test_a_float_that_just_misses_a_fraction_is_an_error():
    with pytest.raises(InputError, match=r"0\.9999999999999999 only just misses 1"):
        RateBound(id="mine", law="U", attack="fgsm", bound=0.7 * C + 0.2 * C + 0.1 * C)


def test_arguments_of_the_wrong_kind_are_named():
    with pytest.raises(InputError, match="list of steps"):
        Claim(id="mine", proof=Uses("4.5", "theorem-4.5"))
    with pytest.raises(InputError, match="C must be a number, not str"):
        smallest_lambda(n=4, m=2, mu=1, C="0.1", rate=0.5)


def test_a_float_that_sympy_has_folded_into_a_formula_is_refused():
    p = sympy.Symbol("p", positive=True)
    for folded in ((2 * p) ** 0.5 > sympy.sqrt(2 * p), sympy.exp(p - 0.5) >= p + 0.5):
        with pytest.raises(InputError, match="looks like a rounded value"):
            Claim(id="mine", conclusion=folded)
    assert verify(Claim(id="mine", conclusion=p**0.5 <= 0.5 * p + 0.5)).verdict == "proved"


def test_a_quantity_two_uses_away_is_not_refuted_by_free_values():
    a = sympy.Symbol("A", real=True)
    said = [Written("it is a probability", "", a >= 0)]
    base = Claim(id="base", conclusion=a >= 0, quantities={a: "an accuracy"}, proof=said)
    middle = Claim(id="middle", conclusion=a + 1 >= 0, proof=[Uses("base", base)])
    top = Claim(id="top", conclusion=2 * a + 1 >= 0, proof=[Uses("middle", middle)])
    assert verify(top).verdict == "open"
