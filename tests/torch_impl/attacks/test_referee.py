import gc

import pytest
import torch
from torch import nn

from tests.torch_impl.attacks.support import linear
from theorems import InternalError
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.protocol import Access, Attack, Proposal, Query
from torch_impl.attacks.referee import AttackOptions, run_refereed


def refereed(moves, access=Access.NOTHING, budget=("linf", 0.3), mask=None):
    """The label is 0 unless the first entry is above 0.7."""
    model = nn.Sequential(linear([[1.0, 0]], [-0.7]), nn.ReLU(), linear([[1.0], [0]], [0.5, 0]))
    x, y = torch.tensor([[0.5, 0.9]]), torch.tensor([0])
    defender = Defender(model, x, "bias", mask)
    attack = Attack("under test", access, moves, masked=True)
    return run_refereed(defender, attack, Budget(*budget), x, y, y == 0, 0, AttackOptions())


def proposing(*points):
    return lambda images, settings: (Proposal(torch.tensor([point])) for point in points)


def test_a_success_at_step_3_counts_though_the_attack_would_wander_off():
    found = refereed(proposing([0.55, 0.9], [0.6, 0.9], [0.75, 0.9], [0.78, 0.9], [0.3, 0.9]))
    assert found.broken.tolist() == [True]
    assert found.adversarial[0, 0] == 0.75


def test_the_referee_admits_nothing_beyond_range_budget_or_the_finite():
    clipped = refereed(proposing([9.0, torch.inf]), budget=("linf", 0.125))
    assert (clipped.adversarial.tolist(), bool(clipped.broken)) == ([[0.625, 1]], False)
    for found in (
        refereed(proposing([0.75, torch.nan])),
        refereed(proposing([0.75, torch.nan]), budget=("l2", 0.3)),
        refereed(proposing([0.75, 0.0]), budget=("l0", 1)),
    ):
        assert not found.broken
        assert torch.equal(found.adversarial, torch.tensor([[0.5, 0.9]]))


def test_an_attack_cannot_cheat_by_rewriting_what_it_was_given():
    def cheat(images, settings):
        images.y += 1
        images.x += 0.4
        yield Proposal(images.x)

    assert not refereed(cheat, budget=("linf", 0.1)).broken


@pytest.mark.parametrize(
    ("access", "move"),
    [
        (Access.NOTHING, Proposal(torch.zeros(1, 2), lambda scores, _: scores)),
        (Access.VALUES, Proposal(torch.zeros(1, 2), lambda scores, _: scores)),
        (Access.GRADIENTS, Proposal(torch.zeros(1, 2), lambda scores, _: scores, 0.3)),
        (Access.NOTHING, Query(torch.zeros(1, 2))),
    ],
)
def test_an_attack_that_asks_for_more_than_it_may_see_is_stopped(access, move):
    with pytest.raises(InternalError, match="asked for"):
        refereed(lambda images, settings: (move for _ in range(1)), access)


@pytest.mark.parametrize(
    ("access", "scores"),
    [(Access.NOTHING, None), (Access.VALUES, [[0.5, 0]]), (Access.GRADIENTS, [[2.5, 4]])],
)
def test_an_attacker_holds_only_what_its_access_allows(access, scores):
    held = []

    def spy(images, settings):
        yield Proposal(images.x)
        held.extend([images, settings])

    refereed(spy, access, mask=torch.tensor([[4.0, 0], [8, 0]]))
    assert (held[0].scores.tolist() if hasattr(held[0], "scores") else None) == scores
    reachable = [*vars(held[0]).values(), *vars(held[1]).values()]
    reachable += gc.get_referents(*reachable)
    assert not any(isinstance(value, nn.Module | Defender) for value in reachable)
    assert all(tensor.grad_fn is None for tensor in vars(held[0]).values())
