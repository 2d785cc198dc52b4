"""Training keeps to the devices that it is given."""

from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from theorems import InputError
from torch_impl import with_saturated_head
from torch_impl.attacks.budgets import Budget
from torch_impl.certification.verifier import Verifier
from torch_impl.training.architectures import build_model
from torch_impl.training.recipe import CHOICES, Recipe
from torch_impl.training.trainer import Trainer
from torch_impl.training.world import World, process_group


class OnlyOn(TorchDispatchMode):
    """Fails on any tensor elsewhere. On the meta device, reading a value fails too."""

    def __init__(self, device):
        super().__init__()
        self.device, self.calls = device, 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor) and t.ndim]
        assert all(t.device.type == self.device for t in tensors), op
        self.calls += 1
        return op(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    "options",
    [{"objective": objective} for objective in CHOICES["objective"]] + [{"inner": "smoothed"}],
)
def test_a_step_stays_on_its_device_and_never_waits_for_it(options, few_digits):
    recipe = Recipe("paper-mnist", epochs=1, inner_steps=1, augment="shift-flip", **options)
    recipe = replace(recipe, batch_size=4).for_data((1, 8, 8), 96)

    model = build_model(recipe.model, (1, 8, 8), 10)
    on_meta = Trainer(model, few_digits.train, recipe, World(torch.device("meta")))
    on_meta.step(1)  # captures the graph, with a probe made on the host
    with OnlyOn("meta") as watcher:
        loss = on_meta.step(0)
    assert loss.is_meta
    assert watcher.calls > 100


@pytest.mark.parametrize("name", ["lenet5", "threshold-cnn", "resnet18-narrow"])
def test_intervals_stay_on_their_device(name):
    model = with_saturated_head(build_model(name, (1, 8, 8), 10)).to("meta")
    x, y = torch.empty(4, 1, 8, 8, device="meta"), torch.empty(4, dtype=torch.long, device="meta")
    Verifier(model, x, "bias")  # captures the graph, with a probe made on the host
    with OnlyOn("meta"):
        assert Verifier(model, x, "bias").by_intervals(x, y, Budget("linf", 0.1)).is_meta


def test_more_processes_than_gpus_are_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    with pytest.raises(InputError, match=r"4 processes .* there are 2"):
        process_group(torch.device("cuda")).__enter__()
