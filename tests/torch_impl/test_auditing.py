import pytest
import torch
from torch import nn

from montecarlo import custom_attack
from theorems import InputError, RelubiasWarning
from torch_impl import BiasClassifier, Masked, audit, decompose
from torch_impl.attacks import referee

pytestmark = pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")
QUICK = ["noise", "original-model", "smoothed"]


class Vote(nn.Module):
    """B is (1/2, [mean > 1/2]), so x is robust exactly when its mean is further than ε from 1/2.

    F's own gradient points the wrong way wherever it is not 0.
    """

    def forward(self, x):
        gate = (x.flatten(1).mean(1, keepdim=True) - 0.5).relu()
        return torch.cat([torch.full_like(gate, 0.5), -2 * gate], 1)


def points(count=40):
    means = torch.linspace(0.205, 0.795, count)
    wobble = torch.tensor([0.05, -0.05]).repeat(8)
    return (
        (means.unsqueeze(1) + wobble).view(-1, 1, 4, 4),
        (means > 0.5).long(),
        (means - 0.5).abs(),
    )


@pytest.mark.slow
def test_the_worst_case_is_the_true_one_and_the_papers_attack_misses_it():
    x, y, distance = points()
    with pytest.warns(RelubiasWarning) as caught:
        result = audit(Vote(), x, y, eps=0.15)
    assert torch.equal(result.robust, distance > 0.15)
    assert torch.equal(decompose(Vote(), result.adversarial).bias.argmax(1) == y, result.robust)
    assert (result.adversarial - x).abs().max() <= 0.15
    assert not result.rounds["original-model"].broken.any()
    assert any("withstand every attack along F's gradient" in str(w.message) for w in caught)


def test_fallen_images_are_dropped_unless_they_are_to_be_attacked_alone():
    x, y, distance = points()
    y[0] = 1
    within = (distance < 0.1).tolist()
    for alone in (0, 20):
        result = audit(Vote(), x, y, eps=0.1, attacks=["smoothed", "corner"], alone=alone)
        assert result.correct.tolist() == [False] + [True] * 39
        expected = [i > 0 and (i < alone or not within[i]) for i in range(40)]
        assert result.rounds["corner"].tried.tolist() == expected


def test_several_radii_come_back_in_the_order_given():
    x, y, distance = points()
    results = audit(Vote(), x, y, eps=[0.2, 0, 0.1], attacks=QUICK)
    assert [result.eps for result in results] == [0.2, 0, 0.1]
    for result in results:
        assert torch.equal(result.robust, distance > result.eps)
    assert torch.equal(results[1].adversarial, x)


def test_an_ordinary_linear_classifier_gets_its_exact_robustness_and_no_warning():
    torch.manual_seed(0)
    model, x = nn.Linear(6, 4), 0.2 + 0.6 * torch.rand(50, 6)
    logits = model(x).detach()
    y = logits.argmax(1)
    reach = 0.05 * (model.weight - model.weight[y].unsqueeze(1)).abs().sum(2)
    exact = (logits + reach <= logits.gather(1, y.unsqueeze(1))).all(1)
    result = audit(model, x, y, eps=0.05, head="output", attacks=["fgsm", "apgd", "apgd-targeted"])
    assert 0 < exact.sum() < 50
    assert torch.equal(result.robust, exact)
    assert result.warnings == ()


def test_an_ordinary_network_that_hides_its_gradient_gets_a_warning():
    class Rounding(nn.Module):
        def forward(self, x):
            mean = (20 * x.flatten(1).mean(1, keepdim=True)).floor()
            return torch.cat([torch.full_like(mean, 9.5), mean], 1)

    x, y, distance = points()
    near = distance < 0.1
    result = audit(Rounding(), x[near], y[near], eps=0.15, head="output")
    assert not result.robust.any()
    assert ["noise" in result.warnings[0], "masked gradients" in result.warnings[1]] == [True] * 2


def test_a_masked_model_adds_the_masked_attacks_and_a_head_is_audited_as_what_it_is():
    x, y, _ = points(2)
    x = 0.5 + (x - 0.5) / 10
    masked = audit(Masked(Vote(), torch.ones(2, 16)), x, y, eps=0.2)
    assert {"original-model+mask", "unmasking+mask", "square"} <= masked.rounds.keys()
    assert audit(BiasClassifier(Vote()), x, y, eps=0.2, head="output").head == "bias"
    sparse = audit(Vote(), x, y, pixels=3)
    assert ("jsma" in sparse.rounds, "square" in sparse.rounds) == (True, False)
    assert not sparse.robust.any()


def test_the_attacks_run_weakest_first_and_a_users_only_when_named():
    custom_attack("to-a-half")(lambda output, gradient, x, y: 0.5 - x.mean(1, True).expand_as(x))
    x, y, distance = points()
    result = audit(Vote(), x, y, eps=0.1, attacks=["to-a-half"])
    assert torch.equal(result.robust, distance > 0.1)
    assert list(audit(Vote(), x, y, eps=0, mask=torch.ones(2, 16), surrogate=Vote()).rounds) == [
        *("noise", "corner", "fgsm+mask", "original-model+mask", "transfer", "fgsm", "direct"),
        *("multistep", "unmasking-once+mask", "unmasking+mask", "original-model", "pgd"),
        *("correlation", "dimmed", "smoothed", "smoothed-dimmed", "smoothed-targeted", "square"),
    ]
    assert list(audit(Vote(), x, y, eps=0, head="output", attacks="apgd").rounds) == ["apgd"]


def test_the_model_never_sees_more_than_a_chunk(monkeypatch):
    monkeypatch.setattr(referee, "_CHUNK_ENTRIES", 8 * 1024)
    sizes, model = [], nn.Sequential(nn.Flatten(), nn.Linear(16, 2), nn.Tanh())

    @model.register_forward_pre_hook
    def note(_, given):
        with torch._C.DisableTorchFunction():  # a model that reads its batch's size is shown all
            sizes.append(len(given[0]))

    x, y, _ = points(50)
    audit(model, x, y, eps=0.1, head="output", attacks=["pgd"])
    assert max(sizes) == 8


def test_no_images_and_bad_names():
    x, y, _ = points(2)
    assert audit(Vote(), x[:0], y[:0], eps=0.1).robust.shape == (0,)
    for options, message in (
        ({"head": "logits"}, "unknown head"),
        ({"attacks": ["pgd+mask"]}, "needs a mask"),
    ):
        with pytest.raises(InputError, match=message):
            audit(Vote(), x, y, eps=0.1, **options)
