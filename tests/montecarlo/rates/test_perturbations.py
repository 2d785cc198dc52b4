"""Every attack that sees F has a rate, under the theorems' conventions."""

from dataclasses import replace
from math import comb

import pytest
import torch
from torch import nn

from constructions import Scenario
from montecarlo import U, attack_rate, custom_attack
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import attack_offsets
from theorems import InputError, InternalError
from theorems.ledger.small_scenarios import counting_votes
from torch_impl import Masked, from_exact
from torch_impl.attacks import catalogue
from torch_impl.attacks.protocol import Access

SURE = 1 - 1e-6
SEEING_F = [name for name, a in catalogue.BUILT_IN.items() if a.access is Access.GRADIENTS]


def rate_on(document, attack, law, **options):
    scenario = Scenario.from_dict(document)
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    options |= {"rho": float(scenario.rho), "trials": 4000, "confidence": SURE}
    return attack_rate(from_exact(scenario.network), x, y, law=law, attack=attack, **options)


def perceptron(rho=0.4):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Linear(16, 3)).double()
    return AttackSetup(model, torch.randn(4, 5).double(), torch.tensor([0, 1, 2, 0]), rho)


def two_masks():
    return U("1/5").sample(2, 3, 5, torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", SEEING_F)
@pytest.mark.parametrize("rho", [0.4, 0])
def test_every_attack_that_sees_f_moves_within_rho_and_by_its_seed(name, rho):
    setup, attack, index = perceptron(rho), rate_attack(name), torch.arange(4)[None]
    offsets = attack_offsets(setup, attack, two_masks(), index, 0)
    assert offsets.shape == (8, 5)
    assert offsets.abs().max() <= attack.steps
    assert offsets.any(1).all() or not rho
    assert torch.equal(offsets, attack_offsets(setup, attack, two_masks(), index, 0))


@pytest.mark.parametrize(
    ("name", "up"),
    [
        # The gradient is 1 everywhere, and the mask leaves its sign with probability T(2, 1).
        *((name, 23 / 32) for name in ("pgd", "original-model", "jsma", "apgd", "apgd-targeted")),
        ("correlation", 9 / 32),
    ],
)
def test_on_a_constant_gradient_an_iterative_attack_has_a_binomial_rate(name, up):
    expected = sum(comb(5, j) * up**j * (1 - up) ** (5 - j) for j in (4, 5))
    document = counting_votes(5, 4)  # whose second unit is made too weak to bend the gradient
    document["layers"][1] = {"weight": [["-1/2", 0], ["1/2", -1e-6]], "bias": [1e-6, 0]}
    found = rate_on(document, name, U(2))
    assert found.low <= expected <= found.high < found.low + 0.08


def test_pgd_in_a_rate_is_the_textbook_loop_on_each_masked_network_without_clipping():
    setup, masks, ends = perceptron(), two_masks(), []
    for mask in masks:
        point = x = setup.x
        for _ in range(7):
            point = point.clone().requires_grad_()
            loss = nn.functional.cross_entropy(Masked(setup.model, mask)(point), setup.y)
            point = point.detach() + 1 / 7 * torch.autograd.grad(loss, point)[0].sign()
            point = point.clamp(x - 0.4, x + 0.4)
        ends.append(point - x)
    offsets = attack_offsets(setup, rate_attack("pgd", 7), masks, torch.arange(4)[None], 0)
    torch.testing.assert_close(offsets * 0.4 / 7, torch.cat(ends))


@pytest.mark.parametrize("name", ["fgsm", "direct", "multistep", "fgsm+l2", "multistep+l2"])
def test_an_attacks_shortcut_goes_where_its_moves_go(name):
    setup, attack, index = perceptron(), rate_attack(name), torch.arange(4)[None]
    quick = attack_offsets(setup, attack, two_masks(), index, 0)
    played = attack_offsets(setup, replace(attack, weights=None), two_masks(), index, 0)
    torch.testing.assert_close(played, quick, rtol=0, atol=1e-8 * (attack.norm == "l2"))


def test_jsma_in_a_rate_moves_one_pixel_by_rho_at_each_step():
    offsets = attack_offsets(
        perceptron(), rate_attack("jsma", 2), two_masks(), torch.tensor([[0]]), 0
    )
    assert offsets.abs().sort().values.tolist() == [[0, 0, 0, 2, 2]] * 2


def test_unmasking_beats_a_mask_that_holds_pgd_to_chance():
    # The first unit is on only outside the unit cube, so its slope is what unmasking finds. The
    # label changes once the point goes up.
    layers = [
        {"weight": [[1], [1]], "bias": [-2, "-25/8"]},
        {"weight": [[0, 0], [1, "-9/10"]], "bias": [0, 0]},
    ]
    document = {"layers": layers, "points": [[3]], "labels": [0], "rho": "1/4"}
    masked = rate_on(document, "pgd", U(10**6))
    assert masked.low < 1 / 2 < masked.high < 0.6
    assert rate_on(document, "unmasking", U(10**6)).estimate == 1


def test_each_draw_has_reference_points_of_its_own():
    same = two_masks()[:1].expand(50, -1, -1)
    offsets = attack_offsets(
        perceptron(), rate_attack("unmasking-once"), same, torch.tensor([[0]]), 0
    )
    assert len(offsets.unique(dim=0)) > 1


def test_an_attack_must_declare_that_it_asks_outside_its_budget():
    sly = replace(rate_attack("unmasking"), anywhere=False)
    with pytest.raises(InternalError, match="asked for other points"):
        attack_offsets(perceptron(), sly, two_masks(), torch.tensor([[0]]), 0)


def test_steps_that_would_round_away_are_refused():
    model, x = nn.Linear(2, 2).bfloat16(), torch.ones(1, 2).bfloat16()
    with pytest.raises(InputError, match="round away"):
        attack_rate(model, x, torch.tensor([0]), law=U(1), attack="pgd", rho=0.1)


def test_an_end_on_a_kink_is_judged_in_fractions():
    # The unit switches on past 3/10. In floats 0.1 + 0.2 is past it.
    layers = [{"weight": [[1]], "bias": ["-3/10"]}, {"weight": [[0], [-1]], "bias": ["1/8", 0]}]
    document = {"layers": layers, "points": [["1/10"]], "labels": [0], "rho": "1/5"}
    setup, index = ExactSetup(Scenario.from_dict(document)), torch.tensor([0])
    up = torch.tensor([[[0.0], [9.0]]], dtype=torch.float64)
    offsets = attack_offsets(setup, rate_attack("original-model", 7), up, index[None], 0)
    assert (offsets.tolist(), setup.changed(index, offsets, 7).tolist()) == ([[7]], [False])
    beyond = torch.tensor([[1 + 2.0**-45]], dtype=torch.float64)
    assert setup.changed(index, beyond).tolist() == [True]


@pytest.mark.parametrize("name", sorted(catalogue.BUILT_IN.keys() - SEEING_F))
def test_an_attack_that_sees_something_else_has_no_rate(name):
    with pytest.raises(InputError, match=f"{name!r} sees .* audit it instead"):
        rate_on(counting_votes(5, 4), name, U(2))


@pytest.mark.parametrize("name", ["direct", "fgsm", "multistep"])
def test_the_names_that_theorems_speak_of_cannot_be_taken(name):
    with pytest.raises(InputError, match="is built in"):
        custom_attack(name)


def test_a_users_attack_may_not_shadow_a_built_in_one():
    with pytest.raises(InputError, match="'pgd' is built in"):
        custom_attack("pgd")
