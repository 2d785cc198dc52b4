"""`BiasClassifier` in other people's tools. `make peers` installs them."""

import pytest
import torch
from torch import nn

from theorems import RelubiasWarning
from torch_impl import BiasClassifier, pgd

for tool in ("foolbox", "torchattacks", "pyautoattack"):
    pytest.importorskip(tool)

from benchmarks import peers  # noqa: E402


def network():
    torch.manual_seed(0)
    hidden = nn.Linear(16, 40)
    hidden.bias.data = -hidden.weight.data.sum(1) * torch.rand(40)
    return nn.Sequential(nn.Flatten(), hidden, nn.ReLU(), nn.Linear(40, 10, bias=False)).eval()


@pytest.mark.parametrize("their_pgd", [peers.foolbox_pgd, peers.torchattacks_pgd])
def test_their_pgd_is_warned_of_the_zero_gradient_and_works_with_the_smoothed_one(their_pgd):
    model, x = network(), torch.rand(30, 1, 4, 4)
    head = BiasClassifier(model)
    y = head(x).argmax(1)
    with pytest.warns(RelubiasWarning, match="gradient is zero"):
        assert torch.equal(their_pgd(head, x, y, 0.3, 0.05, 10), x)
    moved = their_pgd(BiasClassifier(model, softness=0.3), x, y, 0.3, 0.05, 10)
    assert (head(moved).argmax(1) != y).float().mean() > 0.8
    assert not model.training


@pytest.mark.parametrize("their_pgd", [peers.foolbox_pgd, peers.torchattacks_pgd])
def test_our_pgd_ends_where_theirs_does_if_nothing_falls(their_pgd):
    model, x, y = network().double(), torch.rand(8, 1, 4, 4).double(), torch.zeros(8).long()
    model[3].weight.data[0] += 1
    torch.testing.assert_close(pgd(model, x, y, 0.1, 0.02, 8), their_pgd(model, x, y, 0.1, 0.02, 8))


def test_autoattack_breaks_it_through_smoothed_gates():
    head, x = BiasClassifier(network(), softness=0.3), torch.rand(5, 1, 4, 4)
    y = head(x).argmax(1)
    assert (head(peers.autoattack(head, x, y, 0.5)).argmax(1) != y).all()
