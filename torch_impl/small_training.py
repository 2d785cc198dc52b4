"""Loss (6) on a small perceptron, in seconds."""

import torch
from torch import nn
from torch.nn.functional import cross_entropy

from torch_impl.data import Split
from torch_impl.devices import using_threads
from torch_impl.directions import sign_attack
from torch_impl.streams import Streams


def train_perceptron(train: Split, classes: int, seed: int, epochs: int = 60) -> nn.Sequential:
    """One hidden layer of 64 units. The inner step is FGSM on F.

    Hard gates would give the first layer's weights no gradient from the bias part, so the backward
    pass takes them for sigmoids.
    """
    eps, gamma, softness = 0.1, 0.2, 0.25
    # Sums split over threads round differently, and training magnifies the difference.
    with torch.random.fork_rng(devices=[]), using_threads(1):
        torch.manual_seed(seed)
        model = nn.Sequential(
            nn.Flatten(), nn.Linear(train.x[0].numel(), 64), nn.ReLU(), nn.Linear(64, classes)
        )
        optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
        for _ in range(epochs):
            for batch in torch.randperm(len(train.y)).split(128):
                x, y = train.x[batch], train.y[batch]
                x = sign_attack(model, x, y, attack="fgsm", rho=eps).clamp(0, 1)
                output, bias = Streams(model, x, learning=True).parts(x, softness=softness)
                optimiser.zero_grad()
                (cross_entropy(bias, y) + gamma * cross_entropy(output, y)).backward()
                optimiser.step()
            schedule.step()
    return model.eval()
