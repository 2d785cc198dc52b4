"""Every tensor is on the model's device. A GPU is simulated, so that the values are real."""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import relubias
import torch_impl
from montecarlo import Gaussian, M, U, attack_rate, random_rate
from torch_impl.attacks.catalogue import BUILT_IN
from torch_impl.graph.capture import _cache_entry
from torch_impl.runtime.devices import using_threads
from torch_impl.training.architectures import build_model

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")]

GPU = torch.device("cpu", 0)
# CUDA lets these take tensors of both devices.
MAY_MIX = {"copy_", "view_as", "expand_as", "_has_compatible_shallow_copy_type", "_parse_to"}


def on_host(tensor, host=True):
    tensor.on_host = host
    return tensor


def is_on_host(value):
    return getattr(value, "on_host", False)


class SimulatedGpu(TorchFunctionMode):
    """A tensor is on the host if it was made without a device, from NumPy, or from such tensors."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        result = function(*args, **kwargs)
        if name == "__get__" and function.__self__.__name__ == "device":
            return result if is_on_host(args[0]) else GPU
        if name == "__set__" and function.__self__.__name__ == "data":
            return on_host(args[0], is_on_host(args[1]))
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        given = (*args[1:], kwargs.get("device")) if name == "to" else (kwargs.get("device"),)
        places = [place for place in given if isinstance(place, torch.device | str)]
        if name == "cpu" or places or (name == "to" and tensors[1:]):
            host = name == "cpu" or (places[0] != GPU if places else is_on_host(tensors[1]))
            moved = tensors and result is tensors[0] and host != is_on_host(result)
            return on_host(result.clone() if moved else result, host)
        assert name not in ("numpy", "__array__") or is_on_host(args[0]), "NumPy got a GPU's tensor"
        if name in ("__getitem__", "__setitem__") and not is_on_host(args[0]):  # any index serves
            tensors = [t for t in (args[0], *args[2:]) if isinstance(t, torch.Tensor)]
        sides = {is_on_host(t) for t in tensors if t.ndim or not is_on_host(t)}
        assert len(sides) < 2 or name in MAY_MIX, f"{name} got tensors on both devices"
        host = is_on_host(tensors[0]) if name in MAY_MIX and tensors else False not in sides
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor):
                on_host(tensor, host)
        return result


@pytest.fixture
def gpu(monkeypatch):
    """A model, its images and their labels by the bias part, all on the simulated GPU."""
    torch.manual_seed(0)
    model, x = build_model("lenet5", (1, 8, 8), 3).eval(), torch.rand(3, 1, 8, 8)
    y, from_numpy = torch_impl.decompose(model, x).bias.argmax(1), torch.from_numpy
    monkeypatch.setattr(torch, "from_numpy", lambda array: on_host(from_numpy(array)))
    _cache_entry.cache_clear()
    with using_threads(1), SimulatedGpu():
        yield model, x, y
    _cache_entry.cache_clear()


def test_the_simulation_catches_a_tensor_left_on_the_host(gpu):
    _, x, _ = gpu
    assert (x + torch.ones(8).to(x.device)).device == GPU
    with pytest.raises(AssertionError, match="both devices"):
        x + torch.ones(8)
    with pytest.raises(AssertionError, match="NumPy"):
        x.numpy()


@pytest.mark.parametrize("name", sorted({attack.name for attack in BUILT_IN.values()} - {"square"}))
def test_an_attack_with_a_mask_from_the_host(name, gpu):
    (model, x, y), attack = gpu, BUILT_IN[name]
    options = {"eps": 0.01} if "linf" in attack.norms else {"pixels": 2}
    options |= {"head": attack.heads[0], "surrogate": model, "steps": min(attack.steps, 2)}
    if attack.heads[0] == "bias":
        model = torch_impl.Masked(model, torch.ones(3, 64, device=GPU))
        options["mask"] = torch.ones(3, 64)
    assert torch_impl.run_attack(model, x, y, attack=name, **options).adversarial.device == GPU


def test_an_audit_and_a_certificate(gpu):
    model, x, y = gpu
    surrogate = torch_impl.train_surrogate(model, x, steps=1)
    found = torch_impl.audit(model, x, y, 0.9, surrogate=surrogate, attacks=["square", "transfer"])
    assert found.certified.device == GPU
    for classifier in (model, torch_impl.with_saturated_head(model)):
        assert torch_impl.certify(classifier, x, y, 0.01, attacks=["fgsm"]).certified.device == GPU
    assert torch_impl.gradient_bound(model, x, 0.1).device == GPU


@pytest.mark.parametrize(
    "options",
    [
        {"law": U(1), "attack": "fgsm"},
        {"law": M(1), "attack": "multistep", "steps": 2},
        {"law": Gaussian(1), "attack": "pgd", "steps": 2, "norm": "l2"},
        {"law": U(1), "attack": "two-query", "fresh_masks": True},
    ],
)
def test_a_rate(options, gpu):
    assert attack_rate(*gpu, rho=0.1, trials=20, **options).trials == 20


def test_chance_and_a_sweep(gpu):
    assert random_rate(*gpu[:2], rho=0.1, trials=20, norm="l2").trials == 20
    assert relubias.sweep(*gpu, attack="multistep", steps=2, rho=0.1, lam=1, trials=20).rows
