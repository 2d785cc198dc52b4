"""The small scenarios that witnesses and sweeps share, as plain data."""

from fractions import Fraction
from typing import Any

# F(z) = (1/8, -(2/5) relu(z - 5/8), 0). The label changes at x + ρ and not at x - ρ, so C = 1/2.
ONE_UNIT = {
    "layers": [
        {"weight": [[1]], "bias": ["-5/8"]},
        {"weight": [[0], ["-2/5"], [0]], "bias": ["1/8", 0, 0]},
    ],
    "points": [["1/2"]],
    "labels": [0],
    "rho": "1/4",
}

# F(z) = (1/8 − z/2 + relu(z − 5/8)/2, 0) near x. The gradient has one entry, and C = 1/2.
ONE_ENTRY = {
    "layers": [
        {"weight": [[1], [1]], "bias": [0, "-5/8"]},
        {"weight": [["-1/2", "1/2"], [0, 0]], "bias": ["1/8", 0]},
    ],
    "points": [["1/2"]],
    "labels": [0],
    "rho": "1/4",
}


def counting_votes(size: int, needed: int) -> dict[str, Any]:
    """Two classes. The label changes when at least `needed` of the coordinates go up.

    Every entry of the gradient pushes that way, and is as large as G = 1/2 allows.
    """
    threshold = Fraction(size + 2 * needed - 1, 4)
    return {
        "layers": [
            {"weight": [[1] * size] * 2, "bias": [0, str(-threshold)]},
            {"weight": [["-1/2", 0], ["1/2", "-1/2"]], "bias": [str(threshold / 4), 0]},
        ],
        "points": [["1/2"] * size],
        "labels": [0],
        "rho": "1/4",
    }


def far_corner(size: int, classes: int) -> dict[str, Any]:
    """At x = (1, …, 1) the gradient is 0, and only the corner x + ρ(1, …, 1) changes the label.

    The rival row of the mask that leads at x is likely to be positive, so each rival gets a try.
    """
    threshold = Fraction(5 * size - 1, 4)
    return {
        "layers": [
            {"weight": [[1] * size], "bias": [str(-threshold)]},
            {
                "weight": [[0], ["-1/2"], *[[0]] * (classes - 2)],
                "bias": ["1/8", *[0] * (classes - 1)],
            },
        ],
        "points": [[1] * size],
        "labels": [0],
        "rho": "1/4",
    }


def traps(size: int) -> dict[str, Any]:
    """Two classes, with C = 0: the label changes only when some coordinate is in (11/20, 3/4].

    Three steps end there whenever the mask is too weak to carry that coordinate over the ridge.
    """
    rows = [[int(j == i) for j in range(size)] for i in range(size) for _ in range(3)]
    slopes = [Fraction(1, 2), Fraction(-1), Fraction(11, 15)] * size
    return {
        "layers": [
            {"weight": rows, "bias": [0, "-11/20", "-3/4"] * size},
            {
                "weight": [[str(-s) for s in slopes], [str(s) for s in slopes]],
                "bias": ["1/2", 0],
            },
        ],
        "points": [["1/2"] * size],
        "labels": [0],
        "rho": "3/10",
    }
