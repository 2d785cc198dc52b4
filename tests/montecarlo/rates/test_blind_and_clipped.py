"""Blind rates, clipped attacks and the gradient's norms, against values worked out by hand."""

import math
from fractions import Fraction

import pytest
import torch
from scipy import stats
from torch import nn

import montecarlo
from constructions import Network
from constructions.scenario import Scenario
from montecarlo import Laplace, Logistic, U, attack_rate, random_rate
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import attack_offsets
from theorems import InputError
from theorems.ledger.small_scenarios import ONE_ENTRY, counting_votes
from torch_impl import BiasClassifier, Masked, from_exact, jacobian

VOTES = Scenario.from_dict(counting_votes(5, 4))


def parts(scenario):
    x = torch.tensor(scenario.points.floats())
    return from_exact(scenario.network), x, torch.tensor(scenario.labels)


def network(seed=0, n=6, m=3):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(n, 32), nn.ReLU(), nn.Linear(32, m, bias=False)).double()
    x = (3 * torch.rand(12, n, dtype=torch.float64) - 1).clamp(0, 1)
    return model, x, BiasClassifier(model)(x).argmax(1)


@pytest.mark.parametrize("attack", ["fgsm", "multistep", "pgd", "label-descent"])
def test_shown_the_mask_alone_a_two_class_attack_is_at_chance(attack):
    setting = {"law": U(0.01), "attack": attack, "rho": 0.25, "trials": 4000}
    setting |= {"steps": 3} if attack in ("multistep", "pgd") else {}
    assert attack_rate(*parts(VOTES), **setting).estimate == 1
    found = attack_rate(*parts(VOTES), **setting, blind=True)
    assert found.low < 3 / 16 < found.high


@pytest.mark.parametrize("attack", ["fgsm", "direct", "pgd", "two-query"])
def test_where_the_network_has_no_gradient_the_blind_rate_is_the_rate_draw_for_draw(attack):
    flat = nn.Sequential(nn.Linear(6, 3), Steps())
    x, y = network()[1:]
    setting = {"law": U(1), "attack": attack, "rho": 0.3, "trials": 500, "fresh_masks": True}
    setting |= {"steps": 2} if attack == "pgd" else {}
    seeing, blind = (attack_rate(flat.double(), x, y, **setting, blind=b) for b in (False, True))
    assert 0 < seeing.estimate == blind.estimate < 1


class Steps(nn.Module):
    def forward(self, z):
        return (4 * z).floor()


def test_a_blind_attack_is_told_the_bias_part_and_the_mask():
    model, x, y = network()
    told = []

    @montecarlo.custom_attack("listener")
    def one_step(output, gradient, x, y):
        told.append((output, gradient))
        return gradient[:, 0]

    @montecarlo.custom_attack("asking-listener", queries=1)
    def asking(x, y, budget, generator):
        told.append((yield x))
        return x

    masks, index = torch.randn(2, 3, 6, dtype=torch.float64), torch.tensor([[0], [1]])
    values = BiasClassifier(model)(x[:2]) + (masks @ x[:2, :, None]).squeeze(2)
    for name in ("listener", "asking-listener"):
        attack_offsets(
            AttackSetup(model, x, y, 0.1), rate_attack(name, blind=True), masks, index, 0
        )
        torch.testing.assert_close(told[-1], (values, masks))


def test_one_entry_attains_the_bound_on_every_attacker():
    scenario = Scenario.from_dict(ONE_ENTRY)
    rates = [rate_attack("label-descent", blind=blind) for blind in (False, True)]
    seeing, blind = (exact_attack_rate(scenario, U(2), attack) for attack in rates)
    size = ExactSetup(scenario).constants(rates[0]).mean_sum
    assert (blind, size, seeing) == (Fraction(1, 2), Fraction(1, 2), blind + size / 4)
    found = attack_rate(*parts(scenario), law=U(2), attack="label-descent", rho=0.25, trials=20_000)
    assert found.low < 5 / 8 < found.high


@pytest.mark.parametrize(("steps", "step_size"), [(1, None), (4, None), (6, 0.02), (5, 0.2)])
def test_clipped_pgd_ends_where_the_textbook_loop_does(steps, step_size):
    model, x, y = network()
    mask, rho, z = torch.randn(3, 6, dtype=torch.float64) / 10, 0.3, x
    for _ in range(steps):
        z = z.detach().requires_grad_()
        loss = nn.functional.cross_entropy(Masked(model, mask)(z), y)
        z = z + (step_size or 2.5 * rho / steps) * torch.autograd.grad(loss, z)[0].sign()
        z = z.clamp(x - rho, x + rho).clamp(0, 1)
    attack, setup = (
        rate_attack("pgd", steps, clip=True, step_size=step_size),
        AttackSetup(model, x, y, rho),
    )
    offsets = attack_offsets(setup, attack, mask[None], torch.arange(12)[None], 0)
    torch.testing.assert_close((x + offsets * rho / steps).clamp(0, 1), z)
    changed = BiasClassifier(model)(z.detach()).argmax(1) != y
    assert setup.changed(torch.arange(12), offsets, steps, clip=True).tolist() == changed.tolist()


# The label changes beyond 1.1, and in (0.95, 1.05] too.
EDGE = Network(
    [
        ([[1], [1], [1]], ["-19/20", "-21/20", "-11/10"]),
        ([[0, 0, 0], ["-1/2", "19/42", "-1/2"]], ["1/8", 0]),
    ]
)


def test_clipping_moves_both_the_attack_and_chance():
    model, y = from_exact(EDGE), torch.tensor([0])
    x = torch.tensor([[0.82]], dtype=torch.float64)  # 1.07 is safe, and 1 is not
    assert [random_rate(model, x, rho=0.25, clip=c).exact for c in (False, True)] == [0, 0.5]
    setting = {"law": U(100), "attack": "fgsm", "rho": 0.25, "trials": 1000}
    assert attack_rate(model, x, y, **setting).estimate == 0
    clipped = attack_rate(model, x, y, **setting, clip=True)
    assert clipped.low < 0.5 < clipped.high


def test_a_clipped_point_lies_exactly_on_a_kink_at_the_edge():
    layers = [{"weight": [[1]], "bias": [-1]}, {"weight": [[0], [-1]], "bias": ["1/8", 0]}]
    setup = ExactSetup(
        Scenario.from_dict({"layers": layers, "points": [["0.93"]], "labels": [0], "rho": "0.3"})
    )
    attack, mask = rate_attack("pgd", 7, clip=True), torch.tensor([[[0.0], [9.0]]]).double()
    index = torch.zeros(1, 1, dtype=torch.long)
    offsets = attack_offsets(setup, attack, mask, index, 0)
    assert [bool(setup.changed(index[0], offsets, 7, clip)) for clip in (False, True)] == [
        True,
        False,
    ]


def test_bad_clipping_and_step_sizes_are_named():
    model, x, y = network()
    setting = {"law": U(1), "rho": 0.1, "trials": 10}
    with pytest.raises(InputError, match=r"clipping is to \[0, 1\], and x has entries from 0 to 2"):
        attack_rate(model, 2 * x, y, attack="fgsm", clip=True, **setting)
    with pytest.raises(InputError, match="no step size"):
        attack_rate(model, x, y, attack="apgd", step_size=0.01, **setting)
    with pytest.raises(InputError, match="step_size must be above 0"):
        attack_rate(model, x, y, attack="pgd", step_size=0, **setting)


def test_g1_is_the_mean_of_the_points_norms_and_g2_the_largest():
    model, x, y = network()
    weights, setup = jacobian(model, x).flatten(1), AttackSetup(model, x, y, 0.2)
    found = setup.constants(rate_attack("fgsm"))
    expected = [float(weights.abs().sum(1).mean()), float(weights.norm(dim=1).max())]
    assert [found.mean_sum, found.frobenius] == pytest.approx(expected)
    assert found.certainty == "exact"
    near, anywhere = (setup.constants(rate_attack(name)) for name in ("pgd", "two-query"))
    moved = x + 0.2 * (2 * torch.rand(300, *x.shape) - 1)
    seen = jacobian(model, moved.flatten(0, 1)).view(300, 12, -1)
    assert seen.abs().sum(2).amax(0).mean() <= float(near.mean_sum) <= anywhere.mean_sum
    assert seen.norm(dim=2).max() <= float(near.frobenius) <= anywhere.frobenius
    assert near.certainty == "upper bound"


def test_a_scenario_has_exact_norms_in_each_points_own_reach():
    # The gradient is (0, 0) below 5/8 and (3, −4) above.
    layers = [{"weight": [[1]], "bias": ["-5/8"]}, {"weight": [[3], [-4]], "bias": [1, 0]}]
    points = {"points": [[0], ["1/2"], [1]], "labels": [0] * 3, "rho": "1/4"}
    setup = ExactSetup(Scenario.from_dict({"layers": layers, **points}))
    found = [setup.constants(rate_attack(name)) for name in ("fgsm", "pgd", "two-query")]
    assert [(c.mean_sum, c.frobenius) for c in found] == [
        (Fraction(7, 3), 5),
        (Fraction(14, 3), 5),
        (7, 5),
    ]


@pytest.mark.parametrize(
    ("law", "reference"), [(Laplace, stats.laplace), (Logistic, stats.logistic)]
)
def test_the_further_laws_have_their_usual_scale(law, reference):
    drawn = law(3).sample(5000, 2, 2, torch.Generator().manual_seed(0)).flatten()
    assert stats.kstest(drawn, reference(scale=3).cdf).pvalue > 0.01
    assert math.isclose(drawn.std(), reference(scale=3).std(), rel_tol=0.03)


def test_a_one_step_attack_may_not_pool_rows_and_takes_its_coins_from_the_generator():
    model, x, y = network()
    setting = {"law": U(1), "rho": 0.3, "trials": 300}
    montecarlo.custom_attack("pooling")(
        lambda output, gradient, x, y: gradient.mean((0, 1)).expand_as(x)
    )
    with pytest.raises(InputError, match="only other rows' answers"):
        attack_rate(model, x, y, attack="pooling", **setting)
    montecarlo.custom_attack("unseeded")(lambda output, gradient, x, y: torch.randn_like(x))
    with pytest.raises(InputError, match="named `generator`"):
        attack_rate(model, x, y, attack="unseeded", **setting)

    @montecarlo.custom_attack("coin")
    def coin(output, gradient, x, y, generator):
        return torch.randn(x.shape, generator=generator)

    first, second = (attack_rate(model, x, y, attack="coin", **setting) for _ in range(2))
    assert first == second
    assert first.low < random_rate(model, x, rho=0.3).exact < first.high
