"""The GPU against the CPU. Everything here skips without one."""

import copy

import pytest
import torch

from torch_impl import (
    audit,
    certify,
    decompose,
    gradient_bound,
    jacobian,
    load_data,
    load_model,
    on_kink,
    run_attack,
)
from torch_impl.attacks.catalogue import BUILT_IN
from torch_impl.graph.capture import _cache_entry
from torch_impl.training.architectures import MODELS, build_model
from torch_impl.training.recipe import CHOICES, Recipe
from torch_impl.training.trainer import Trainer
from torch_impl.training.world import World

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning"),
]


@pytest.mark.parametrize("name", MODELS)
def test_the_parts_are_those_of_the_cpu(name):
    torch.manual_seed(0)
    model, x = build_model(name, (3, 16, 16), 10).eval().double(), torch.rand(5, 3, 16, 16).double()
    on_gpu = copy.deepcopy(model).cuda()
    torch.testing.assert_close(decompose(on_gpu, x.cuda()).bias.cpu(), decompose(model, x).bias)
    torch.testing.assert_close(jacobian(on_gpu, x.cuda()).cpu(), jacobian(model, x))
    assert not on_kink(on_gpu, x.cuda()).any()


@pytest.mark.parametrize("seed", range(3))
def test_tf32_does_not_reach_the_capture_or_the_gates(seed, monkeypatch):
    """In float32, against float64. TF32 would be out by about 1e-3."""
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    torch.manual_seed(seed)
    model, x = build_model("vgg19", (3, 32, 32), 10).cuda(), torch.rand(16, 3, 32, 32).cuda()
    with torch.no_grad():
        for _ in range(20):  # gives the batch norms their statistics
            model(x)
        _cache_entry.cache_clear()
        found = decompose(model.eval(), x).output
        exact = model.double()(x.double())
    assert (found - exact).abs().max() < 1e-4 * exact.abs().max()


def test_autocast_does_not_reach_the_gates():
    model, x = build_model("lenet5", (1, 28, 28), 10).cuda(), torch.rand(64, 1, 28, 28).cuda()
    expected = decompose(model, x).bias
    with torch.autocast("cuda"):
        assert torch.equal(decompose(model, x).bias, expected)


@pytest.mark.parametrize("objective", CHOICES["objective"])
def test_a_training_step_never_waits_for_the_gpu(objective):
    train = load_data("digits").train
    recipe = Recipe("paper-mnist", objective, augment="shift").for_data((1, 8, 8), len(train.y))
    model = build_model(recipe.model, (1, 8, 8), 10)
    trainer = Trainer(model, train, recipe, World(torch.device("cuda")))
    trainer.step(0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.step(1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_attack_keeps_its_budget(name):
    torch.manual_seed(0)
    model, x = build_model("lenet5", (1, 8, 8), 10).cuda(), torch.rand(9, 1, 8, 8).cuda()
    head, in_linf = BUILT_IN[name].heads[0], "linf" in BUILT_IN[name].norms
    y = getattr(decompose(model, x), head).argmax(1)
    budget = {"eps": 0.1} if in_linf else {"pixels": 3}
    moved = run_attack(model, x, y, attack=name, head=head, surrogate=model, steps=5, **budget)
    change = (moved.adversarial - x).flatten(1)
    assert change.abs().max() <= 0.1 if in_linf else (change != 0).sum(1).max() <= 3


def test_a_model_trained_on_the_gpu_is_as_good_on_the_cpu(relubias):
    history = relubias("train", "--device", "cuda", "--epochs", 30, "--json").json["history"]
    test = load_data("digits").test
    result = audit(load_model("model.safetensors"), test.x, test.y, eps=0)
    assert result.correct.double().mean() == pytest.approx(history[-1]["bias"], abs=0.01)
    assert history[-1]["bias"] > 0.85
    assert relubias("audit", "model.safetensors", "--device", "cuda", "--images", 10).status == 0


@pytest.mark.parametrize("name", ["lenet5", "threshold-cnn", "resnet18-narrow"])
def test_certificates_and_gradient_bounds_are_those_of_the_cpu(name):
    torch.manual_seed(0)
    model, x = build_model(name, (1, 8, 8), 10).eval(), torch.rand(8, 1, 8, 8)
    y, on_gpu = model(x).argmax(1), copy.deepcopy(model).cuda()
    options = {"eps": 1e-3, "head": "output", "attacks": []}
    found = certify(on_gpu, x.cuda(), y.cuda(), **options).certified
    assert torch.equal(found.cpu(), certify(model, x, y, **options).certified)
    bound = gradient_bound(on_gpu, x.cuda(), 0.1)
    torch.testing.assert_close(bound.cpu(), gradient_bound(model, x, 0.1))
