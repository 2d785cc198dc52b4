"""Attackers with a budget of queries, under a fixed mask or fresh ones."""

import gc
from fractions import Fraction

import pytest
import torch
from scipy.stats import irwinhall, norm
from torch import nn

from constructions import Scenario
from constructions.constants import Certainty, upper_bounds
from montecarlo import Gaussian, M, U, attack_rate, custom_attack
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import attack_of, rate_attack
from theorems import InputError, RateBound
from theorems.symbols import C, q
from torch_impl import from_exact, jacobian
from torch_impl.attacks.unclipped import query_count

SURE = 1 - 1e-6
# At x the gradient of the margin is SLOPES / 4, and opposite x it is 0. One corner of 32 wins.
SLOPES = [1, 1, 1, -1, -1]
ONE_CORNER = {
    "layers": [
        {"weight": [SLOPES, SLOPES], "bias": ["-1/4", "-3/2"]},
        {"weight": [[0, 0], ["1/4", "-1/4"]], "bias": ["1/4", 0]},
    ],
    "points": [["1/2"] * 5],
    "labels": [0],
    "rho": "1/4",
}


def rate_on(document, attack, law, trials=20_000, **options):
    scenario = Scenario.from_dict(document)
    x, y = torch.tensor(scenario.points.floats()), torch.tensor(scenario.labels)
    options |= {"rho": float(scenario.rho), "trials": trials, "confidence": SURE}
    return attack_rate(from_exact(scenario.network), x, y, law=law, attack=attack, **options)


def assert_is(rate, expected):
    assert rate.low <= expected <= rate.high < rate.low + 0.04


@custom_attack("mean-of-queries", queries=4)
def mean_of_queries(x, y, budget, generator):
    total = 0
    for _ in range(budget.queries):
        total = total + (yield x)[1]
    return x + budget.step(total[:, 1] - total[:, 0])


@pytest.mark.parametrize("law", [U(10**6), M(1), Gaussian(10**4)], ids=repr)
def test_two_queries_cancel_any_fixed_mask_that_holds_fgsm_to_chance(law):
    assert rate_on(ONE_CORNER, "two-query", law, trials=2000).estimate == 1
    assert_is(rate_on(ONE_CORNER, "fgsm", law), 1 / 32)


def test_they_cancel_it_in_a_float32_model_too():
    model = from_exact(Scenario.from_dict(ONE_CORNER).network, torch.float32)
    options = {"law": U(10**9), "attack": "two-query", "rho": 0.25, "trials": 500}
    assert attack_rate(model, torch.full((1, 5), 0.5), [0], **options).estimate == 1


def test_under_fresh_masks_two_queries_meet_the_noise_of_four_entries():
    right_sign = irwinhall(4).cdf(2 + 0.25 / (2 * 0.2))
    assert_is(rate_on(ONE_CORNER, "two-query", U(0.2), fresh_masks=True), right_sign**5)
    assert_is(rate_on(ONE_CORNER, "two-query+fresh", U(0.2)), right_sign**5)


@pytest.mark.parametrize("queries", [1, 4, 25])
@pytest.mark.parametrize("fresh", [False, True])
def test_averaging_gains_a_root_of_q_under_fresh_masks_and_nothing_under_one(queries, fresh):
    right_sign = norm.cdf(0.25 * (queries if fresh else 1) ** 0.5 / (0.5 * 2**0.5))
    found = rate_on(
        ONE_CORNER, "mean-of-queries", Gaussian(0.5), queries=queries, fresh_masks=fresh
    )
    assert_is(found, right_sign**5)


def test_under_fresh_masks_the_steps_of_multistep_are_independent():
    # The gradient is all but 1, and a step goes up with probability T(2, 1). Any end above x wins.
    layers = [
        {"weight": [[1], [1]], "bias": [0, "-51/100"]},
        {"weight": [[0, 0], [1, -1e-6]], "bias": [1e-7, 0]},
    ]
    document, up = {"layers": layers, "points": [["1/2"]], "labels": [0], "rho": "1/4"}, 23 / 32
    assert_is(rate_on(document, "multistep", U(2), steps=3), up)
    assert_is(rate_on(document, "multistep+fresh", U(2), steps=3), up**3 + 3 * up**2 * (1 - up))


def convolutional():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(200, 3))
    return model, torch.rand(4, 1, 12, 12), torch.tensor([0, 1, 2, 0])


@pytest.mark.parametrize("fresh", [False, True])
def test_each_answer_is_one_masked_networks_and_no_two_trials_share_a_mask(fresh):
    (model, x, y), batches = convolutional(), []

    @custom_attack("recorder", queries=2)
    def recorder(x, y, budget, generator):
        elsewhere = 3 * torch.randn(x.shape, generator=generator)
        batches.append([(x, *(yield x)), (elsewhere.double(), *(yield elsewhere))])
        return x

    options = {"rho": 0.1, "trials": 25_000, "fresh_masks": fresh}
    found = attack_rate(model, x, y, law=U(7), attack="recorder", **options)
    assert (found.draws, found.estimate) == (25_000, 0)
    assert attack_rate(model, x, y, law=U(7), attack="fgsm", **options).draws < 25_000
    masks = []
    for points, output, gradient in batches[-1]:
        images = points.float().view(-1, 1, 12, 12)
        masks.append(gradient - jacobian(model, images))
        expected = model(images) + (masks[-1] @ points.unsqueeze(2)).squeeze(2)
        torch.testing.assert_close(output, expected, atol=1e-4, rtol=0)
        assert 6.9 < masks[-1].abs().max() <= 7.001
    assert torch.allclose(*masks, atol=1e-5) != fresh


def test_an_attack_holds_nothing_that_leads_to_the_network_or_the_mask():
    held = []

    @custom_attack("hoarder", queries=1)
    def hoarder(x, y, budget, generator):
        held[:] = [x, y, *(yield x), budget, generator]
        return x

    attack_rate(*convolutional(), law=U(1), attack="hoarder", rho=0.1, trials=10)
    tensors, rest = held[:4], gc.get_referents(*held[4:], *map(vars, held[4:5]))
    assert not any(isinstance(value, nn.Module | torch.Tensor) for value in rest)
    assert all(t.grad_fn is None and t.untyped_storage().nbytes() == t.nbytes for t in tensors)


def test_an_attack_cannot_widen_its_ball_or_its_budget():
    @custom_attack("cheat", queries=2)
    def cheat(x, y, budget, generator):
        object.__setattr__(budget, "queries", 9)
        x += 0.2 * torch.tensor(SLOPES)
        for _ in range(asks):
            yield x
        return x + 100 * torch.tensor(SLOPES)

    asks = 2
    assert rate_on({**ONE_CORNER, "rho": "1/8"}, "cheat", U(1), trials=50).estimate == 0
    assert rate_on(ONE_CORNER, "cheat", U(1), trials=50).estimate == 1
    asks = 3
    with pytest.raises(InputError, match="'cheat' went over its budget of queries, which is 2"):
        rate_on(ONE_CORNER, "cheat", U(1))


@pytest.mark.parametrize(
    "pooled", [lambda g: g.mean(0), lambda g: g[0], lambda g: g[-1], lambda g: g.roll(4, 0)]
)
def test_an_attack_that_pools_the_answers_of_a_batch_is_refused(pooled):
    @custom_attack("pooling", queries=1)
    def pooling(x, y, budget, generator):
        gradient = pooled((yield x)[1]).expand(len(x), -1, -1)
        return x + budget.step(gradient[:, 1] - gradient[:, 0])

    with pytest.raises(InputError, match="only other rows' answers change"):
        rate_on(ONE_CORNER, "pooling", U(10))


@pytest.mark.parametrize("law", [U(10**7), Gaussian(10**7)])
def test_the_low_bits_of_an_answer_do_not_give_a_float32_gradient_away(law):
    @custom_attack("low-bits", queries=1)
    def low_bits(x, y, budget, generator):
        _, gradient = yield x
        left = gradient - gradient.float().double()
        return x + budget.step(left[:, 1] - left[:, 0])

    model = from_exact(Scenario.from_dict(ONE_CORNER).network, torch.float32)
    x, y = torch.full((1, 5), 0.5), torch.tensor([0])
    rate = attack_rate(model, x, y, law=law, attack="low-bits", rho=0.25, confidence=SURE)
    assert rate.low < 1 / 32 < rate.high


@pytest.mark.parametrize("name", ["pgd+clip", "any+fresh", "fgsm+l2+blind"])
def test_an_attack_cannot_take_a_name_that_theorems_speak_of(name):
    with pytest.raises(InputError, match="is built in"):
        custom_attack(name, queries=2)


def test_an_attack_with_the_wrong_arguments_is_refused_at_once():
    with pytest.raises(InputError, match=r"must take \(x, y, budget, generator\), not \(x\)"):
        custom_attack("faulty", queries=1)(lambda x: x)


def yields(asked=lambda x: x, ended=lambda x: x):
    def attack(x, y, budget, generator):
        yield asked(x)
        return ended(x)

    return attack


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        (yields(asked=lambda x: x[0]), r"must yield points of shape \(32, 5\), like x, not \(5,\)"),
        (yields(asked=lambda x: x / 0), "must yield points that are finite"),
        (yields(ended=lambda x: None), "must return points of shape .* not NoneType"),
        (yields(ended=lambda x: x * torch.nan), "must return points that are finite"),
        (yields(asked=lambda x: 1 / 0), r"failed at .*test_queries.py, line \d+: ZeroDivision"),
        (lambda x, y, budget, generator: x, "must yield its queries"),
    ],
)
def test_a_faulty_attack_is_named_with_its_fault(attack, message):
    custom_attack("faulty", queries=1)(attack)
    with pytest.raises(InputError, match=f"the attack 'faulty' {message}"):
        rate_on(ONE_CORNER, "faulty", U(1))


@pytest.mark.parametrize(
    ("attack", "options", "message"),
    [
        ("two-query", {"queries": 1}, "went over its budget"),
        ("two-query", {"queries": 0}, "queries must be at least 1"),
        ("two-query", {"queries": 10**6}, "queries must be at most 10,000"),
        ("two-query", {"steps": 2}, "set its queries instead"),
        ("pgd", {"queries": 5}, "no budget of queries"),
        ("two-query+frsh", {}, "did you mean 'two-query'"),
    ],
)
def test_bad_options_are_named(attack, options, message):
    with pytest.raises(InputError, match=message):
        rate_on(ONE_CORNER, attack, U(1), **options)


def test_a_generator_needs_a_budget():
    with pytest.raises(InputError, match="needs a budget"):
        custom_attack("unbounded")(yields())


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        *[("fgsm", None, 1), ("two-query", None, 2), ("multistep+fresh", 7, 7), ("pgd", 7, 7)],
        *[("jsma", 7, 7), ("unmasking", 7, 32 + 7), ("apgd", 7, 8), ("apgd-targeted", 7, 9)],
    ],
)
def test_q_counts_the_points_that_an_attack_asks_about(name, steps, expected):
    assert query_count(rate_attack(name, steps)) == expected


@pytest.mark.parametrize(("hypotheses", "budget"), [({}, 4), ({"many": q > 20}, 21)])
def test_a_claim_is_measured_at_the_nearest_budget_that_it_allows(hypotheses, budget):
    claim = RateBound(id="c", law="U", attack="mean-of-queries", hypotheses=hypotheses, bound=C)
    assert attack_of(claim).queries == budget


def test_g_covers_the_whole_space_for_an_attack_that_may_ask_anywhere():
    # The slope is 1 near x and 3 past 1,000. The last two units are never on together.
    layers = [
        {"weight": [[1], [1], [-1]], "bias": [0, -1000, -1]},
        {"weight": [[0, 0, 0], [1, 2, -2]], "bias": [1, 0]},
    ]
    scenario = Scenario.from_dict({"layers": layers, "points": [[1]], "labels": [0], "rho": "1/4"})
    setup = ExactSetup(scenario)
    near, far = (setup.constants(rate_attack(name)) for name in ("pgd", "two-query"))
    assert (near.gradient, far.gradient, far.certainty) == (1, 3, Certainty.EXACT)
    loose = upper_bounds(scenario.network, scenario.points, None).gradient
    assert 5 <= loose < 5 + Fraction(1, 10**6)
