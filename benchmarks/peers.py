"""The other tools, called as their own documentation does. `make peers` installs them."""

import logging

import foolbox
import pyautoattack
import torchattacks
from torch import Tensor, nn

logging.getLogger("auto-attack").setLevel(logging.ERROR)


def torchattacks_pgd(
    model: nn.Module, x: Tensor, y: Tensor, eps: float, step_size: float, steps: int
) -> Tensor:
    return torchattacks.PGD(model, eps, step_size, steps, random_start=False)(x, y)


def foolbox_pgd(
    model: nn.Module, x: Tensor, y: Tensor, eps: float, step_size: float, steps: int
) -> Tensor:
    attack = foolbox.attacks.LinfPGD(abs_stepsize=step_size, steps=steps, random_start=False)
    return attack.run(foolbox.PyTorchModel(model, (0, 1), device=x.device), x, y, epsilon=eps)


def torchattacks_apgd(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> Tensor:
    return torchattacks.APGD(model, eps=eps, steps=100, seed=0)(x, y)


def torchattacks_square(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> Tensor:
    return torchattacks.Square(model, eps=eps, n_queries=5000, seed=0)(x, y)


def autoattack(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> Tensor:
    suite = pyautoattack.AutoAttack(
        model, norm="Linf", eps=eps, version="standard", seed=0, device=x.device
    )
    return suite.run_standard_evaluation(x, y)[0]
