"""The paper's experimental claims, each judged by comparing two measured proportions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from montecarlo.intervals import Proportion
from relubias.experiments.choices import CIFAR, MNIST, TOLERANCE
from relubias.experiments.metrics import Metric
from relubias.experiments.tables import CLASSIFIERS, in_steps, worst


@dataclass(frozen=True)
class ExperimentalClaim:
    """The claim is that the `first` proportion is not below the `second` by more than `slack`."""

    claim: str
    data: str
    first: tuple[str, Metric]
    second: tuple[str, Metric]
    slack: float = TOLERANCE

    def verdict(self, first: Proportion, second: Proportion) -> str:
        if first.low > second.high - self.slack:
            return "reproduced"
        return "not reproduced" if first.high < second.low - self.slack else "open"


def _findings(data: str, eps: float, radius: str) -> list[ExperimentalClaim]:
    bias, ordinary = CLASSIFIERS["B of F(2)"](data), CLASSIFIERS["F(1)"](data)

    def by(attack: str) -> Callable[[Any], Metric]:
        if data == MNIST:
            return lambda classifier: in_steps("robust", classifier, attack, eps)
        return lambda pair: Metric("robust", pair[0], pair[1], attack, eps, steps=20)

    chance = (f"B under random signs at ε = {radius}", Metric("robust", *bias, "corner", eps))
    papers = (f"B under the paper's attack at ε = {radius}", by("pgd")(bias))
    audited = (f"B under the audit at ε = {radius}", worst("robust", bias, eps))
    return [
        ExperimentalClaim(
            "B_F is as accurate as F",
            data,
            ("B of F(2)", Metric("clean", *bias)),
            ("F(1)", Metric("clean", *ordinary)),
        ),
        ExperimentalClaim(
            "B_F is more robust than F, under the paper's attack",
            data,
            papers,
            ("F(1) under it", by("pgd")(ordinary)),
            0.0,
        ),
        ExperimentalClaim(
            "B_F is more robust than F, in the worst case",
            data,
            audited,
            ("F(1) under it", worst("robust", ordinary, eps)),
            0.0,
        ),
        ExperimentalClaim(
            "With a mask, the paper's attack does no better than chance",
            data,
            ("B under the masked attack", by("pgd+mask")(bias)),
            chance,
            0.05,
        ),
        ExperimentalClaim(
            "With a mask, no gradient attack does better than chance",
            data,
            ("B under unmasking", by("unmasking+mask")(bias)),
            chance,
            0.05,
        ),
        ExperimentalClaim(
            "The original-model attack is the strongest", data, audited, papers, 0.05
        ),
    ]


FINDINGS = _findings(MNIST, 0.3, "0.3") + _findings(CIFAR, 8 / 255, "8/255")
