"""The networks on real images that every bound is measured on."""

from fractions import Fraction
from functools import lru_cache

from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo.seeds import derive
from torch_impl.conversion import rounded_to_exact
from torch_impl.data import Split, load_data
from torch_impl.small_training import train_perceptron

RHO = Fraction(1, 10)


@lru_cache(maxsize=4)
def trained_scenario(classes: int, seed: int) -> Scenario:
    """A perceptron trained with loss (6) on the digits, with the held-out images as its points.

    The labels are the digits modulo `classes`. Its weights are rounded to thousandths, so
    that it is an exact network like any other and G and B are exact too.
    """
    digits = load_data("digits")
    train = Split(digits.train.x, digits.train.y % classes)
    model = train_perceptron(train, classes, derive(seed, "training", classes))
    points = Rationals.of(digits.test.x.flatten(1).numpy())
    labels = tuple((digits.test.y % classes).tolist())
    return Scenario(rounded_to_exact(model, 1000), points, labels, RHO)
