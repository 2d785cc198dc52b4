"""`certify`, the audit's two ends, and the saturated head, on trained networks."""

import copy

import pytest
import torch
from torch import nn

from theorems import progress
from theorems.errors import InputError, InternalError, UnsupportedModelError
from torch_impl import (
    BiasClassifier,
    Masked,
    audit,
    certify,
    decompose,
    gradient_bound,
    jacobian,
    load_data,
    train,
    with_saturated_head,
)
from torch_impl.certification.verifier import Verifier
from torch_impl.training.architectures import build_model

pytestmark = pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")
EPS = 0.08


@pytest.fixture(scope="module")
def digits():
    test = load_data("digits").test
    return test.x[:100], test.y[:100]


def trained(objective, epochs):
    torch.manual_seed(0)
    model = with_saturated_head(build_model("mlp", (1, 8, 8), 10))
    train(model, "digits", objective=objective, eps=EPS, epochs=epochs, learning_rate=0.01)
    return model


@pytest.fixture(scope="module")
def defended():
    return trained("ibp", 15)


@pytest.fixture(scope="module")
def undefended():
    return trained("plain", 8)


def test_each_image_gets_one_answer_and_a_broken_one_its_input(defended, digits):
    x, y = digits
    found = certify(defended, x, y, EPS, attacks=["apgd+logits"])
    assert (found.certified.int() + found.broken + found.undecided == 1).all()
    assert 50 < found.by_intervals.sum() < found.certified.sum()
    assert (found.broken & found.correct).any()
    assert torch.equal(decompose(defended, found.adversarial).bias.argmax(1) != y, found.broken)
    assert (found.adversarial.double() - x).abs().max() <= EPS
    assert 0 <= found.adversarial.min() <= found.adversarial.max() <= 1


def test_no_attack_breaks_a_certified_image(defended, digits):
    found = certify(defended, *digits, EPS, attacks=[])
    attacked = audit(defended.model, *digits, EPS, head="output", attacks=["apgd", "apgd-targeted"])
    assert not (found.certified & ~attacked.robust).any()
    assert (attacked.robust & ~found.certified).sum() < 10


def test_the_head_keeps_the_certificates_of_the_network_under_it(defended, digits):
    options = {"eps": EPS, "attacks": [], "linear_bounds": False}
    plain = certify(defended.model, *digits, head="output", **options).certified
    mask = 100 * torch.randn(10, 64)
    for same in (defended, BiasClassifier(defended), Masked(defended, mask)):
        assert torch.equal(certify(same, *digits, **options).certified, plain)
    assert certify(defended.model, *digits, **options).certified.sum() < plain.sum() / 2


def test_the_head_hides_every_gradient_and_adds_no_robustness(undefended, digits):
    x, y = digits
    labels = undefended.model(x).argmax(1)
    assert torch.equal(decompose(undefended, x).bias, nn.functional.one_hot(labels, 10).float())
    assert not jacobian(undefended, x).any()
    result = audit(undefended, x[:30], y[:30], eps=0.3)
    assert result.rounds["original-model"].broken.sum() == 0
    assert (result.correct.sum() > 25, result.robust.sum()) == (True, 0)
    with pytest.raises(InputError, match="needs a saturated head"):
        audit(undefended.model, x, y, eps=0.3, attacks=["apgd+logits"])


def test_an_audit_gives_both_ends_and_can_skip_what_is_certified(defended, digits):
    whole, short = (
        audit(defended, *digits, [0.02, EPS], attacks=["apgd+logits"], skip_certified=skip)
        for skip in (False, True)
    )
    for every, some in zip(whole, short, strict=True):
        assert torch.equal(every.certified, some.certified)
        assert (every.certified <= every.rounds["apgd+logits"].tried).all()
        assert not (some.certified & some.rounds["apgd+logits"].tried).any()
        assert (some.certified <= some.robust).all()
    assert whole[0].certified.sum() > whole[1].certified.sum() > 50


def test_an_audit_goes_on_without_certificates_where_there_can_be_none(defended, digits):
    smooth = nn.Sequential(defended.model, nn.Tanh())
    options = {"head": "output", "attacks": ["fgsm"]}
    assert audit(smooth, *digits, 0.1, **options).certified is None
    assert audit(defended, *digits, 1, norm="l2", **options).certified is None
    with pytest.raises(UnsupportedModelError, match="Tanh"):
        audit(smooth, *digits, 0.1, skip_certified=True, **options)
    with pytest.raises(InputError, match="l∞ norm only"):
        audit(defended, *digits, 1, norm="l2", skip_certified=True, **options)


def test_an_image_both_certified_and_broken_is_an_internal_error(undefended, digits, monkeypatch):
    monkeypatch.setattr(Verifier, "by_intervals", lambda self, x, y, *_: y >= 0)
    x = digits[0]
    y = undefended.model(x).argmax(1)
    with pytest.raises(InternalError, match="both certified and broken"):
        audit(undefended, x, y, 0.3, attacks=["apgd+logits"])
    with pytest.raises(InternalError, match="image 0 is both"):
        certify(undefended, x, (y + 1) % 10, 0.3)


def test_answers_depend_on_no_mode_and_on_no_other_image(defended, digits):
    x, y = (part[:20] for part in digits)
    options = {"eps": 1.5 * EPS, "attacks": []}
    expected, bound = (
        certify(defended, x, y, **options).certified,
        gradient_bound(defended.model, x, EPS),
    )
    assert 0 < expected.sum() < 20
    model = copy.deepcopy(defended).train()
    with torch.inference_mode(), torch.autocast("cpu"):
        assert torch.equal(certify(model, x.clone(), y.clone(), **options).certified, expected)
        assert torch.equal(gradient_bound(model.model, x.clone(), EPS), bound)
    assert model.training
    alone = [certify(defended, x[[i]], y[[i]], **options).certified for i in range(20)]
    assert torch.equal(torch.cat(alone), expected)
    assert certify(defended, x[:0], y[:0], EPS).certified.shape == (0,)
    assert gradient_bound(defended, x[:0], EPS).shape == (0,)


def test_the_progress_of_each_stage_reaches_its_end(defended, digits, monkeypatch):
    with progress.display() as bar:
        monkeypatch.setattr(bar, "remove_task", lambda task: None)
        certify(defended, *digits, EPS, attacks=["fgsm"])
    stages = {task.description: task.percentage for task in bar.tasks[1:]}
    assert stages == {"intervals": 100, "attack: fgsm": 100, "linear bounds": 100}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, x, y: certify(model, x, y, 8), "did you mean 8/255"),
        (lambda model, x, y: certify(model, 2 * x, y, 0.1), r"outside \[0, 1\]"),
        (lambda model, x, y: certify(model, x, y + 5, 0.1), "labels from 0 to 9"),
        (lambda model, x, y: certify(model, x, y, 0.1, head="logits"), "unknown head"),
        (lambda model, x, y: gradient_bound(model, x, -1), "must not be negative"),
        (lambda model, x, y: with_saturated_head(model, delta=0), "above 0"),
        (lambda model, x, y: with_saturated_head(nn.Identity())(x), "a row of logits"),
    ],
)
def test_bad_input_is_named(call, message, undefended, digits):
    with pytest.raises(InputError, match=message):
        call(undefended, *digits)


def test_a_head_whose_forward_pass_was_replaced_is_not_taken_for_one():
    network = nn.Linear(1, 2)
    network.load_state_dict({"weight": torch.tensor([[1.0], [0]]), "bias": torch.tensor([0, 0.5])})
    model = with_saturated_head(network)
    model.forward = network.forward
    found = certify(model, torch.tensor([[0.9], [0.6]]), [0, 0], 0.2, head="output", attacks=[])
    assert found.certified.tolist() == [True, False]
