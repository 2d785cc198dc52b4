"""Problem 1 of the problem set: one hidden layer of ReLU units, under hinge loss."""

from itertools import product
from typing import Any

from sympy import (
    And,
    Derivative,
    Eq,
    Implies,
    Max,
    Min,
    Ne,
    Or,
    Piecewise,
    Rational,
    Symbol,
    symbols,
)

from theorems import Claim, Coq, Enumeration, Identity, Inequality, Witness, Written
from theorems.formal.setting import Setting
from theorems.symbols import n

SOURCE = "DS 102, Homework 6, Problem 1"
POINTS = list(product(range(3), repeat=2))
LABELS = [1 if max(point) == 2 else -1 for point in POINTS]
# Each unit is (α, w₁, w₂, b). The model has no output bias, so the constant costs a unit.
WIDEST = [(4, 1, 0, "-5/4"), (4, 0, 1, "-5/4"), (-1, 0, 0, 1)]

a, b, p, q, s = symbols("a b p q s", real=True)
GRID = {p: range(3), q: range(3)}
ON_GRID = And(*(Or(*(Eq(coordinate, value) for value in range(3))) for coordinate in (p, q)))
NEAR = (a - p) ** 2 + (b - q) ** 2 < Rational(1, 4)
label = Piecewise((1, Max(p, q) >= 2), (-1, True))


def network(units: list, first: Any, second: Any) -> Any:
    return sum(al * Max(0, w1 * first + w2 * second + c) for al, w1, w2, c in units)


r_any, r_corner, misfit = symbols("r_any r_corner misfit", real=True)
MARGIN_SETTING = Setting(
    quantities={
        r_any: "a distance from each of the nine points within which some classifier gives that "
        "point's label",
        r_corner: "such a distance for the classifier max(a, b) − 3/2",
    },
    objects="(classifier : R -> R -> R)",
    parameters=(r_any,),
    assumptions=("keeps_margin classifier r_any",),
    found=(r_corner,),
    such_that=("keeps_margin (fun a b => Rmax a b - 3 / 2) r_corner",),
)

MARGIN = Claim(
    id="homework-1a",
    title="The nine points have a largest margin of 1/2",
    source=f"{SOURCE}(a)",
    statement="""Label $(p, q) ∈ \\{0, 1, 2\\}^2$ with $+1$ if $\\max(p, q) = 2$ and with $-1$
    otherwise. No classifier that gets all nine right has a margin above $1/2$, and the boundary
    $\\max(a, b) = 3/2$ attains that.""",
    quantities=MARGIN_SETTING,
    conclusion=(r_any <= Rational(1, 2)) & Eq(r_corner, Rational(1, 2)),
    formal=Coq("homework_1a"),
    checks=["constructions.checks.problem_1:exact_margins"],
    figures="relubias.report.claim_figures:nine_points",
    proof=[
        Enumeration(
            "the corner boundary keeps 1/2 away",
            Implies(NEAR, label * (Max(a, b) - Rational(3, 2)) > 0),
            GRID,
        ),
        Written(
            "that is its margin",
            "Each of those discs has one sign.",
            gives=Eq(r_corner, Rational(1, 2)),
        ),
        Written(
            "a boundary must cross a short segment",
            "The points $(1, 1)$ and $(2, 1)$ have opposite labels, and a segment is connected.",
            gives=(s >= 1) & (s <= 2) & (r_any <= Min(s - 1, 2 - s)),
        ),
        Inequality("the crossing is within 1/2 of an end", Min(s - 1, 2 - s) <= Rational(1, 2)),
    ],
    notes=[
        """The boundary of largest margin is not unique: that of homework-1b cuts the corner and
        does as well. The definition of margin must also ask for the labels to be right."""
    ],
)

EXACT_WIDEST = [tuple(map(Rational, unit)) for unit in WIDEST]
ZERO_LOSS = label * network(EXACT_WIDEST, p, q) >= 1
WIDE = Implies(NEAR, label * network(EXACT_WIDEST, a, b) > 0)

THREE_UNITS = Claim(
    id="homework-1b",
    title="Three units fit the nine points with zero hinge loss and margin 1/2",
    source=f"{SOURCE}(b)",
    statement="""The network $4\\,\\mathrm{relu}(a - 5/4) + 4\\,\\mathrm{relu}(b - 5/4) -
    \\mathrm{relu}(1)$ has zero hinge loss on the nine points $(p, q)$, and keeps its sign at every
    $(a, b)$ within $1/2$ of each.""",
    hypotheses={"one of the nine points": ON_GRID},
    conclusion=ZERO_LOSS & WIDE,
    checks=["constructions.checks.problem_1:widest_network_near_its_boundary"],
    figures="relubias.report.claim_figures:nine_points",
    proof=[Enumeration("zero loss", ZERO_LOSS, GRID), Enumeration("a wide margin", WIDE, GRID)],
)

TWO = [symbols(f"alpha_{j} u_{j} v_{j} c_{j}", real=True) for j in (1, 2)]
SIGNS = [TWO[0][0], TWO[1][0]]
TWO_FAIL = Or(*(y * network(TWO, *point) < 1 for point, y in zip(POINTS, LABELS, strict=True)))

FEWEST = Claim(
    id="homework-1b-fewest",
    title="Two units are not enough",
    source=f"A sequel to {SOURCE}(b)",
    statement="""Any network of two units has a positive hinge loss at one of the nine points. Since
    $α\\,\\mathrm{relu}(z) = ±\\mathrm{relu}(|α| z)$, each $α$ is taken to be $±1$.""",
    hypotheses={"each α is ±1": And(*(Eq(sign, 1) | Eq(sign, -1) for sign in SIGNS))},
    conclusion=TWO_FAIL,
    proof=[
        Inequality(
            "a weight moves inside its unit", Eq(s * Max(0, a), Max(0, s * a)), given=s >= 0
        ),
        Enumeration("for each choice of signs", TWO_FAIL, dict.fromkeys(SIGNS, (-1, 1))),
    ],
    notes=[
        """In short: both labels occur, so the network is $\\mathrm{relu}(f) - \\mathrm{relu}(g)$
        for affine $f$ and $g$. It is positive at $(2, 0)$ and $(0, 2)$, so $f > 0$ between them.
        There it is concave, and so positive at $(1, 1)$ too."""
    ],
)

# One unit's parameters; and the point, its label, the other units' output and the regularisation.
PARAMETERS = alpha, w_1, w_2, c = symbols("alpha w_1 w_2 b", real=True)
GIVEN = x_1, x_2, y, others, weight = symbols("x_1 x_2 y r lam", real=True)
height = w_1 * x_1 + w_2 * x_2 + c
slack = 1 - y * (alpha * Max(0, height) + others)
LOSS = Max(0, slack) + weight / 2 * (w_1**2 + w_2**2 + alpha**2)
both_on = Piecewise((1, (slack > 0) & (height > 0)), (0, True))
GRADIENTS = {
    alpha: weight * alpha - both_on * y * height,
    w_1: weight * w_1 - both_on * y * alpha * x_1,
    w_2: weight * w_2 - both_on * y * alpha * x_2,
    c: -both_on * y * alpha,
}

GRADIENT = Claim(
    id="homework-1c",
    title="The gradients of the regularised hinge loss",
    source=f"{SOURCE}(c)",
    statement="""Take one unit, with height $h = w · x + b$, and let $r$ be the others' output.
    Let $I$ be 1 when both $h > 0$ and $y\\hat{y} < 1$, and 0 otherwise. Off the kinks, the
    gradients of one point's loss are $λα - Iyh$ in $α$, $λw - Iyαx$ in $w$, and $-Iyα$ in $b$.""",
    hypotheses={"off the unit's kink": Ne(height, 0), "off the hinge": Ne(slack, 0)},
    conclusion=And(*(Eq(Derivative(LOSS, v), d, evaluate=False) for v, d in GRADIENTS.items())),
    checks=[
        "constructions.checks.problem_1:descent_with_the_stated_gradients",
        "torch_impl.checks.training_steps:gradients_by_autograd",
    ],
    proof=[
        Identity(f"in {v}", Derivative(LOSS, v), d, by=["off the unit's kink", "off the hinge"])
        for v, d in GRADIENTS.items()
    ],
    notes=["On a kink the toolkit takes the unit, or the hinge, to be off."],
)

least_loss = Symbol("least_loss", nonnegative=True)

ANY_DATA = Claim(
    id="homework-1d",
    title="Enough units fit any data set",
    source=f"{SOURCE}(d)",
    statement="For any data set in the plane, some network of this form has zero hinge loss.",
    quantities={least_loss: "the least mean hinge loss of such a network on a given data set"},
    conclusion=Eq(least_loss, 0),
    witnesses=[
        Witness(
            "One point with both labels: no prediction is both at least $1$ and at most $-1$.",
            {"points": [[0, 0], [0, 0]], "labels": [1, -1]},
        )
    ],
    false_if="the data set is arbitrary, so that a point may appear with both labels.",
    true_if="the labels are consistent, as the problem surely means.",
    repair="homework-1d-repaired",
    checks=["constructions.checks.problem_1:least_loss_of_any_prediction"],
)

N = Symbol("N", integer=True, positive=True)
N_units = Symbol("N_units", integer=True, nonnegative=True)
FITTED = Eq(N_units, N) & Eq(misfit, 0)

FIT_SETTING = Setting(
    quantities={
        N_units: "the number of units of some network with one hidden layer and no output bias",
        misfit: "the sum of its errors |ŷ − y| at any N distinct labelled points",
    },
    objects="(X : nat -> vec) (Y : vec)",
    parameters=(n, N),
    assumptions=("(forall i k, (i < k < N)%nat -> exists j, (j < n)%nat /\\ X i j <> X k j)",),
    exists="(W : mat) (b alpha : vec)",
    found=(N_units, misfit),
    such_that=(
        "misfit = total (seq 0 N) (fun i => "
        "Rabs (output (After (Affine n W b) N_units (fun _ => alpha) (fun _ => 0)) (X i) O - Y i))",
    ),
)

CONSISTENT_DATA = Claim(
    id="homework-1d-repaired",
    title="N units fit any N consistently labelled points",
    source=f"A repair of {SOURCE}(d)",
    statement="At $N$ distinct labelled points, some network of $N$ units has $\\hat{y} = y$.",
    quantities=FIT_SETTING,
    conclusion=FITTED,
    formal=Coq("homework_1d_repaired"),
    checks=["constructions.checks.problem_1:random_labels"],
    proof=[
        Written(
            "put the points on a line",
            "Each pair of points rules out one direction, so along some other all heights differ.",
        ),
        Inequality(
            "a unit that starts at height p is 0 before it", Eq(Max(0, a - p), 0), given=a <= p
        ),
        Inequality(
            "and its weight can fit the next height q",
            Eq(others + (y - others) / (q - p) * Max(0, q - p), y),
            given=q > p,
        ),
        Written("one unit for each point", "Take the points in order of height.", gives=FITTED),
    ],
)

CLAIMS = [MARGIN, THREE_UNITS, FEWEST, GRADIENT, ANY_DATA, CONSISTENT_DATA]
