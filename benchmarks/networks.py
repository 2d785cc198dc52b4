"""The bias part, PGD and a training step, each beside the other ways to get the same result."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.harness import Row, interleaved
from torch_impl import BiasClassifier, pgd
from torch_impl.data import Split
from torch_impl.runtime.precision import full_precision
from torch_impl.training.architectures import build_model
from torch_impl.training.objectives import Objective
from torch_impl.training.recipe import Recipe
from torch_impl.training.trainer import Trainer
from torch_impl.training.world import World

BATCH = 256


def appendix_network(device: torch.device) -> tuple[nn.Module, Tensor]:
    torch.manual_seed(0)
    model, x = build_model("paper-mnist", (1, 28, 28), 10).to(device), torch.rand(BATCH, 1, 28, 28)
    with torch.no_grad():
        for _ in range(20):  # gives the batch norms their statistics
            model(x[:32].to(device))
    return model.eval(), x.to(device)


def equation_4(model: nn.Module, x: Tensor, create_graph: bool = False) -> tuple[Tensor, Tensor]:
    """F(x), and F(x) − W_x x with the rows of W_x from autograd."""
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        output = model(x)
        options = {"retain_graph": True, "create_graph": create_graph}
        rows = [torch.autograd.grad(logit.sum(), x, **options)[0] for logit in output.unbind(1)]
        return output, output - torch.stack([(row * x.detach()).sum((1, 2, 3)) for row in rows], 1)


def require_alike(ours: Tensor, theirs: Tensor, least: float) -> None:
    """A gate within rounding of 0 may fall either way, so a few entries may differ."""
    alike = torch.isclose(ours, theirs, rtol=1e-3, atol=1e-4).double().mean()
    if alike < least:
        raise AssertionError(f"only {alike:.1%} of the results agree")


def bias_part(device: torch.device) -> Iterator[Row]:
    model, x = appendix_network(device)
    head = BiasClassifier(model)
    ways = {
        "ours": lambda: head(x),
        "forward": lambda: model(x),
        "jvp": lambda: torch.sub(*torch.func.jvp(model, (x,), (x,))),
        "autograd": lambda: equation_4(model, x)[1],
    }
    with torch.no_grad():
        for other in ("jvp", "autograd"):
            require_alike(head(x), ways[other](), 0.95)
        times = interleaved(ways, rounds=11)
    work, note = "B_F, Appendix F's MNIST network, batch 256", f"ours {1000 * times['ours']:.0f} ms"
    yield Row(work, "the plain forward pass", times["forward"] / times["ours"], 1 / 1.1, note)
    yield Row(work, "`torch.func.jvp`", times["jvp"] / times["ours"], 2.5)
    yield Row(work, "equation (4) by autograd", times["autograd"] / times["ours"], 12)


def projected_gradient(device: torch.device) -> Iterator[Row]:
    from benchmarks import peers

    model, x = appendix_network(device)
    model.get_parameter("17.bias").data[0] += 3  # no image falls, so none is dropped early
    model.requires_grad_(False)
    y, options = torch.zeros(BATCH, dtype=torch.long, device=device), (0.02, 0.002, 20)
    ways = {
        "ours": lambda: pgd(model, x, y, *options),
        "torchattacks": lambda: peers.torchattacks_pgd(model, x, y, *options),
        "Foolbox": lambda: peers.foolbox_pgd(model, x, y, *options),
    }
    ours = ways["ours"]()
    if not torch.equal(model(ours).argmax(1), y):
        raise AssertionError("an image fell, so ours stopped early")
    losses = [
        cross_entropy(model(found), y) for found in (ours, *(ways[n]() for n in list(ways)[1:]))
    ]
    # Paths part once a sign near 0 differs, so it is the losses that must agree.
    torch.testing.assert_close(losses[1:], losses[:1] * 2, rtol=0.01, atol=0)
    times = interleaved(ways, rounds=3)
    fastest = min(("torchattacks", "Foolbox"), key=times.__getitem__)
    yield Row(
        "`pgd`, 20 steps, the same network, no early exit",
        "the faster of torchattacks and Foolbox",
        times[fastest] / times["ours"],
        1.7,
        f"ours {times['ours']:.2f} s; {fastest} was the faster",
    )


def training_step(device: torch.device) -> Iterator[Row]:
    """The Jacobian needs fixed batch statistics, while ours pays for updating them."""
    torch.manual_seed(0)
    appendix, x = appendix_network(device)
    x, y = x[:128], torch.randint(10, (128,), device=device)
    lenet = build_model("lenet5", (1, 28, 28), 10).to(device)
    for name, model in (("LeNet-5", lenet), ("Appendix F's MNIST network", appendix)):
        hard, soft = (Objective(model, Recipe(gates=gates)) for gates in ("hard", "sigmoid"))

        def gradient(loss: Tensor, model: nn.Module = model) -> Tensor:
            return torch.cat([g.flatten() for g in torch.autograd.grad(loss, model.parameters())])

        def by_jacobian(model: nn.Module = model) -> Tensor:
            parts = equation_4(model, x, create_graph=True)
            return gradient(sum(cross_entropy(part, y, reduction="sum") for part in parts))

        ways = {
            "hard": lambda hard=hard: gradient(hard.bias_loss(x, y).sum()),
            "sigmoid": lambda soft=soft: gradient(soft.bias_loss(x, y).sum()),
            "jacobian": by_jacobian,
        }
        if model is lenet:
            require_alike(ways["hard"](), by_jacobian(), 0.95)
        times = interleaved(ways, rounds=5)
        yield Row(
            f"a training step of loss (6), {name}, batch 128",
            "the Jacobian with `create_graph`",
            times["jacobian"] / times["hard"],
            5,
            f"{times['jacobian'] / times['sigmoid']:.1f} with sigmoid gates",
        )


def whole_step(device: torch.device) -> Iterator[Row]:
    """With the inner attack and the optimiser."""
    model, x = appendix_network(device)
    train = Split(x, torch.randint(10, (len(x),)))

    def trainer(precision: str) -> Trainer:
        recipe = Recipe("paper-mnist", eps=0.3, ramp=0, precision=precision)
        return Trainer(deepcopy(model), train, recipe.for_data(x.shape[1:], len(x)), World(device))

    times = interleaved({p: partial(trainer(p).step, 0) for p in ("bfloat16", "float32")}, rounds=9)
    yield Row(
        f"a whole step of loss (6) with `--precision bfloat16` ({times['bfloat16']:.2f} s)",
        "`--precision float32`",
        times["float32"] / times["bfloat16"],
        1.5,
    )


def rows(device: torch.device, with_peers: bool = True) -> Iterator[Row]:
    with full_precision(device), warnings.catch_warnings(action="ignore", category=FutureWarning):
        for benchmark in (
            bias_part,
            *([projected_gradient] if with_peers else []),
            training_step,
            whole_step,
        ):
            yield from benchmark(device)
