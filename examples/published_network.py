"""What the theorems say of an ImageNet classifier that others trained and published.

pip install huggingface_hub
python examples/published_network.py

pip install transformers
python examples/published_network.py microsoft/resnet-50
"""

import sys
from collections import OrderedDict
from typing import Any

import torch
from sklearn.datasets import load_sample_images
from torch import Tensor, nn

import relubias
import torch_impl

RESNET_18 = "timm/resnet18.a1_in1k"
RHO, SCALE, TRIALS = 2 / 255, 100, 16


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        stride = width // inputs
        self.conv1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(width), nn.BatchNorm2d(width)
        shortcut = nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)
        self.downsample = nn.Sequential(*shortcut[: 2 * (stride > 1)])

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


def resnet18() -> nn.Module:
    """He and others (2016), with the names that torchvision and timm give its layers."""
    layers = OrderedDict[str, nn.Module](conv1=nn.Conv2d(3, 64, 7, 2, 3, bias=False))
    layers.update(bn1=nn.BatchNorm2d(64), relu=nn.ReLU(), maxpool=nn.MaxPool2d(3, 2, 1))
    for stage, (inputs, width) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        layers[f"layer{stage}"] = nn.Sequential(Block(inputs, width), Block(width, width))
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, 1000))
    return nn.Sequential(layers)


class OnPixels(nn.Module):
    """With ImageNet's normalisation inside, so that B_x is taken at the black image."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Any:
        mean, std = x.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        return self.network((x - mean) / std)


def published(name: str) -> nn.Module:
    if name == RESNET_18:
        from huggingface_hub import hf_hub_download

        network = torch_impl.load_model(hf_hub_download(name, "model.safetensors"), resnet18)
    else:
        from transformers import AutoModelForImageClassification

        network = AutoModelForImageClassification.from_pretrained(name)
    return OnPixels(network).eval()


def photographs() -> Tensor:
    """The middle of each of the two that come with scikit-learn: a pagoda and a flower."""
    images = torch.stack([torch.tensor(image) for image in load_sample_images().images])
    middle = images.permute(0, 3, 1, 2)[..., 106:533] / 255
    return nn.functional.interpolate(middle, 224, mode="bilinear", antialias=True).clamp(0, 1)


def main(name: str = RESNET_18, trials: int = TRIALS) -> None:
    model, x = published(name), photographs()
    with torch.no_grad():
        parts = torch_impl.decompose(model, x)
    y = parts.output.argmax(1)  # the photographs have no labels, so the network's own serve
    print(f"F says {y.tolist()}, and its bias part {parts.bias.argmax(1).tolist()}.")

    found = relubias.sweep(model, x, y, attack="fgsm", rho=RHO, lam=SCALE, trials=trials).as_json()
    rates = {"A random corner": found["random_rate"], "FGSM": found["rows"][0]["attack_rate"]}
    for what, rate in rates.items():
        print(
            f"{what} changes the bias part's label in {rate['estimate']:.0%} of {rate['trials']} "
            f"trials [{rate['low']:.0%}, {rate['high']:.0%}]."
        )
    for bound in found["least_lambda"]:
        says = f"below 1 from λ = {bound['lam']:.3g}" if bound["lam"] else bound["reason"]
        print(f"{bound['claim']}: {says}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
