"""What the paper leaves unsaid, and what is chosen for it here."""

from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path("reproduction")
MNIST, CIFAR = "mnist", "cifar10"
TITLES = {MNIST: "MNIST", CIFAR: "CIFAR-10"}
SIZES = {MNIST: (60_000, 10_000), CIFAR: (50_000, 10_000)}
SHAPES = {MNIST: (1, 28, 28), CIFAR: (3, 32, 32)}
DIGESTS = {MNIST: "acbc157149477606"}
CLAIM_RULE = (
    "A claim is reproduced if the first accuracy is above the second less the slack, over all of "
    "both intervals; not reproduced if it is below that; and else open."
)

TRAINING_EPS = {MNIST: 0.3, CIFAR: 8 / 255}
STRONG_EPS = {MNIST: 0.3, CIFAR: 0.2}
MASK_SCALE = 100
DEEP_MODELS, DEEP_GAMMA = ("paper-cifar10", "vgg19", "vgg19-narrow"), 100.0

TOLERANCE = 0.01
LEAST_LEARNT = 0.2  # twice what guessing gives

CHOICES = {
    "Training": (
        f"ε is {TRAINING_EPS[MNIST]} on MNIST, the usual radius and the largest attacked, and "
        "8/255 on CIFAR-10. Table 1 is also run at 0.1. Algorithm 1 is repaired, and γ, the gates, "
        "the optimiser and the augmentation are the defaults of `relubias train`. No choice was "
        "tuned toward the paper's figures."
    ),
    "Deep networks": (
        f"Under (6), VGG-19 and the paper's CIFAR-10 network take γ = {DEEP_GAMMA:g}. At γ = 1 the "
        "narrow VGG-19 learns nothing; of 10 and 100, the latter gave the better clean accuracy "
        "after four epochs. No γ has been tried at full width."
    ),
    "Strong adversaries": (
        f"The paper cites them without a definition. Here they are 40 steps of PGD on F, at ε = "
        f"{STRONG_EPS[MNIST]} on MNIST and {STRONG_EPS[CIFAR]} on CIFAR-10."
    ),
    "Clean errors": (
        "They count as adversaries in Tables 4, 5, 8, 9, 10 and 12, as the paper's reading of its "
        "Table 8 implies. Tables 6 and 11 count flips among the images that were right. Table 7 is "
        "equation (11): a change of label, with no clipping."
    ),
    "Budgets": (
        "Under l∞, PGD takes steps of 0.01 with no random start. Under l0, JSMA works on the "
        "softmax, without a target and one pixel at a time. A pixel is all its channels."
    ),
    "Correlation attack": (
        "Algorithm 3 has no budget. Here it takes ten sign steps, or the pixels that promise most."
    ),
    "Surrogate": (
        "That of `relubias audit`: a LeNet-5 fitted to the classifier's softmax at training images."
    ),
    "Figures": (
        "The networks are trained with (6). The image is the first test image that F and B_F both "
        "get right; in Figure 3, the first such 9."
    ),
    "Agreement": (
        f"A cell agrees if the paper's figure is within {100 * TOLERANCE:g} point of our 95% "
        "interval. The interval covers the choice of test images, and not that of the seed: each "
        "network is trained once. Nothing is judged on a network whose trained classifier is right "
        f"on under {LEAST_LEARNT:.0%} of the test images."
    ),
}


@dataclass(frozen=True)
class Scale:
    """`stand_ins` replace the paper's architectures, and `sources` its data sets.

    It runs the experiments on the data sets that have `epochs`. `attacked` and `audited` count test
    images. `search_scale` scales the audit's long searches.
    """

    epochs: dict[str, int]
    inner_steps: dict[str, int]
    batch_sizes: dict[str, int]
    attacked: int
    audited: int
    stand_ins: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    most_training_images: dict[str, int] = field(default_factory=dict)
    precisions: dict[str, str] = field(default_factory=dict)  # by architecture
    surrogate_steps: int = 400
    search_scale: float = 1.0
    caution: str = ""

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(self.epochs)


SCALES = {
    "smoke": Scale(
        epochs={MNIST: 10, CIFAR: 10},
        inner_steps={MNIST: 1, CIFAR: 1},
        batch_sizes={MNIST: 64, CIFAR: 64},
        attacked=60,
        audited=30,
        stand_ins=dict.fromkeys(("paper-cifar10", "vgg19", "resnet18"), "mlp")
        | {"paper-mnist": "lenet5"},
        sources={MNIST: "digits", CIFAR: "digits"},
        surrogate_steps=60,
        search_scale=0.02,
        caution="This scale only exercises the code, and says nothing about the paper. ",
    ),
    "cpu": Scale(
        epochs={MNIST: 10, CIFAR: 10},
        inner_steps={MNIST: 5, CIFAR: 2},
        batch_sizes={MNIST: 128, CIFAR: 64},
        attacked=1_000,
        audited=100,
        stand_ins={
            "paper-mnist": "lenet5",
            "paper-cifar10": "paper-mnist",
            "vgg19": "vgg19-narrow",
            "resnet18": "resnet18-narrow",
        },
        most_training_images={CIFAR: 5_000},
    ),
    "mnist": Scale(
        epochs={MNIST: 8},
        inner_steps={MNIST: 5},
        batch_sizes={MNIST: 128},
        attacked=1_000,
        audited=100,
        precisions={"paper-mnist": "bfloat16"},
    ),
    "full": Scale(
        epochs={MNIST: 50, CIFAR: 100},
        inner_steps={MNIST: 20, CIFAR: 10},
        batch_sizes={MNIST: 128, CIFAR: 128},
        attacked=10_000,
        audited=1_000,
        surrogate_steps=4_000,
    ),
}
