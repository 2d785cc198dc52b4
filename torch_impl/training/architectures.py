"""Architectures by name, for inputs of any shape, and users' own factories."""

import importlib
import inspect
import math
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from theorems.errors import InputError, unknown_name, users_code

Shape = tuple[int, ...]
_POOL = "pool"


def perceptron(*widths: int) -> list[nn.Module]:
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return layers[:-1]


def _check_images(shape: Shape) -> None:
    if len(shape) != 3:
        raise InputError(f"a convolutional model needs images, and these have the shape {shape}")


def mlp(shape: Shape, classes: int) -> nn.Module:
    return nn.Sequential(*perceptron(math.prod(shape), 128, 64, classes))


def lenet5(shape: Shape, classes: int) -> nn.Module:
    """With ReLU and max-pooling. Images under 32 pixels are padded, as MNIST's were at first."""
    _check_images(shape)
    channels, *sides = shape
    side = min(sides)
    if side < 4:
        raise InputError(f"lenet5 needs images of at least 4 × 4 pixels, not {shape}")
    first, second = (2 if side < 32 else 0), (2 if side < 16 else 0)
    area = math.prod(((s + 2 * first - 4) // 2 + 2 * second - 4) // 2 for s in sides)
    return nn.Sequential(
        nn.Conv2d(channels, 6, 5, padding=first),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5, padding=second),
        nn.ReLU(),
        nn.MaxPool2d(2),
        *perceptron(16 * area, 120, 84, classes),
    )


class _VotingLeNet(nn.Module):
    """LeNet-5 whose second stream is 0 until its last hidden layer, so B is a vote of those gates.

    Each earlier bias is multiplied by the brightest pixel, which is never far from 1. It still
    sets a threshold, but belongs to the linear part, and no earlier gate can make B jump.
    """

    def __init__(self, shape: Shape, classes: int, voters: int = 256) -> None:
        super().__init__()
        *layers, _, _ = (m for m in lenet5(shape, classes).children() if hasattr(m, "bias"))
        self.offsets = nn.ParameterList(layer.bias for layer in layers)
        for layer in layers:
            layer.register_parameter("bias", None)
        self.first, self.second, self.third = layers
        self.voters, self.votes = nn.Linear(120, voters), nn.Linear(voters, classes)
        nn.init.ones_(self.voters.bias)

    def forward(self, x: Tensor) -> Tensor:
        brightest, h = x.flatten(1).amax(1, keepdim=True), x
        for convolution, offset in zip((self.first, self.second), self.offsets, strict=False):
            h = (max_pool2d(convolution(h), 2) + (brightest * offset)[..., None, None]).relu()
        h = (self.third(h.flatten(1)) + brightest * self.offsets[2]).relu()
        return self.votes(self.voters(h).relu())


class _Thresholds(nn.Module):
    """Each channel becomes three, which rise from 0 to 1 at about 0.35, 0.5 and 0.65.

    They are constant within 0.3 of black and of white, where most of a digit's pixels are.
    """

    start: Tensor
    width: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("start", torch.tensor([0.301, 0.45, 0.6]).view(3, 1, 1))
        self.register_buffer("width", torch.tensor([0.099, 0.1, 0.08]).view(3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return ((x.unsqueeze(2) - self.start) / self.width).clamp(0, 1).flatten(1, 2)


def _threshold_cnn(
    convolutions: Sequence[tuple[int, int]], units: int, shape: Shape, classes: int
) -> nn.Module:
    """For the objective `ibp`. Each convolution is given as its channels and its stride."""
    _check_images(shape)
    channels, sides, layers = 3 * shape[0], list(shape[1:]), list[nn.Module]()
    for width, stride in convolutions:
        stride = min(stride, *sides)
        layers.append(nn.Conv2d(channels, width, 2 + stride, stride, 1, bias=False))
        layers += [nn.BatchNorm2d(width, momentum=0.02), nn.ReLU()]
        channels, sides = width, [side // stride for side in sides]
    layers += [nn.Flatten(), nn.Linear(channels * math.prod(sides), units, bias=False)]
    layers += [nn.BatchNorm1d(units, momentum=0.02), nn.ReLU()]
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):  # as Shi and others (2021) do
            nn.init.normal_(layer.weight, std=math.sqrt(2 * math.pi) / layer.weight[0].numel())
        elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.weight.requires_grad_(False)  # a unit whose gain reached 0 would stay dead
    return nn.Sequential(_Thresholds(), *layers, nn.Linear(units, classes))


def _stack(plan: Sequence[int | str], head: Sequence[int], shape: Shape, classes: int) -> nn.Module:
    """3 × 3 convolutions with batch norm. A pool is left out once a side is down to one pixel."""
    _check_images(shape)
    channels, *sides = shape
    layers: list[nn.Module] = []
    for width in plan:
        if isinstance(width, int):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
            channels = width
        elif min(sides) > 1:
            layers.append(nn.MaxPool2d(2))
            sides = [side // 2 for side in sides]
    return nn.Sequential(*layers, *perceptron(channels * math.prod(sides), *head, classes))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.shortcut.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return (self.branch(x) + self.shortcut(x)).relu()


def _resnet18(width: int, shape: Shape, classes: int) -> nn.Module:
    """The usual form for small images: a 3 × 3 stem and no pool after it."""
    _check_images(shape)
    layers = [
        nn.Conv2d(shape[0], width, 3, padding=1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
    ]
    for inputs, outputs in pairwise(width * factor for factor in (1, 1, 2, 4, 8)):
        layers += [_Residual(inputs, outputs, outputs // inputs), _Residual(outputs, outputs, 1)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), *perceptron(8 * width, classes))


def _stages(*stages: Sequence[int]) -> list[int | str]:
    plan: list[int | str] = []
    for stage in stages:
        plan += [*stage, _POOL]
    return plan


def _vgg19(width: int, shape: Shape, classes: int) -> nn.Module:
    plan = _stages([width] * 2, [2 * width] * 2, [4 * width] * 4, [8 * width] * 4, [8 * width] * 4)
    return _stack(plan, (), shape, classes)


MODELS: dict[str, Callable[[Shape, int], nn.Module]] = {
    "mlp": mlp,
    "lenet5": lenet5,
    "lenet5-voting": _VotingLeNet,
    "threshold-cnn": partial(_threshold_cnn, [(16, 2), (32, 2)], 256),
    "threshold-cnn-wide": partial(_threshold_cnn, [(32, 2), (64, 2)], 512),
    "paper-mnist": partial(_stack, _stages([32], [64], [128]), (256, 100)),
    "paper-cifar10": partial(
        _stack, _stages([64, 64, 128, 128], [256] * 3, [512] * 3, [512] * 3), (1024, 512, 128)
    ),
    "vgg19": partial(_vgg19, 64),
    "vgg19-narrow": partial(_vgg19, 8),
    "resnet18": partial(_resnet18, 64),
    "resnet18-narrow": partial(_resnet18, 8),
}


def is_factory(name: str) -> bool:
    return ":" in name


def build_model(name: str, shape: Shape | None, classes: int | None) -> nn.Module:
    """A built-in architecture, or the result of `package.module:factory`.

    A factory is given `shape` and `classes` if it has parameters of those names.
    """
    if not is_factory(name):
        if name not in MODELS:
            hint = f"choose {', '.join(MODELS)}, or give package.module:factory"
            raise unknown_name("model", name, MODELS, hint)
        if shape is None or classes is None:
            raise InputError(f"the model {name!r} needs a shape and classes; give a module to fill")
        return MODELS[name](shape, classes)
    factory = import_factory(name)
    return call_factory(factory, name, shape, classes)


def call_factory(
    factory: Callable[..., object], name: str, shape: Shape | None, classes: int | None
) -> nn.Module:
    if isinstance(factory, nn.Module):
        raise InputError(f"{name} is a network; name the class or function that makes one")
    signature, known = inspect.signature(factory), {"shape": shape, "classes": classes}
    given = {k: v for k, v in known.items() if k in signature.parameters and v is not None}
    try:
        signature.bind(**given)
    except TypeError as cause:
        raise InputError(f"{name} can be given only shape and classes: {cause}") from None
    with users_code(f"the factory {name}"):
        model = factory(**given)
    if not isinstance(model, nn.Module):
        raise InputError(f"{name} must return a torch.nn.Module, not {type(model).__name__}")
    return model


def factory_module(name: str) -> str:
    """The module of `package.module:factory`, which may also be in the current folder."""
    if os.getcwd() not in sys.path:  # an installed command does not look there by itself
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    return name.rpartition(":")[0].removesuffix(".py").removeprefix("./").replace("/", ".")


def import_factory(name: str) -> Callable[..., object]:
    module_name, attribute = factory_module(name), name.rpartition(":")[2]
    try:
        module = importlib.import_module(module_name)
    except Exception as cause:
        raise InputError(
            f"cannot import {module_name!r}: {type(cause).__name__}: {cause}"
        ) from cause
    factory = getattr(module, attribute, None)
    if not callable(factory):
        raise InputError(f"{module_name} has no function or class named {attribute!r}")
    return factory
