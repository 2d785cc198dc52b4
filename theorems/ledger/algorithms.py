"""What Algorithm 1 (training) and Algorithm 3 (the correlation attack) take for granted."""

from sympy import Derivative, Eq, Equivalent, Expr, Symbol, symbols

from theorems import BrokenStep, Claim, Coq, Inequality, Uses, Witness, Written
from theorems.formal.setting import Setting

TWO_POINTS = {
    "scenario": {
        "layers": [{"weight": [[0], [1]], "bias": [0, 0]}],
        "points": [["1/4"], ["3/4"]],
        "labels": [0, 1],
        "rho": "1/10",
    },
    "step_size": 0.1,
    "iterations": 20,
}

J_before, J_after = symbols("J_before J_after", real=True)
loss_start, loss_moved, loss_after = symbols("loss_start loss_moved loss_after", real=True)
MOVED = "the loss of (6) at the inputs that an iteration's inner loop ends with"

TRAINING = Claim(
    id="algorithm-1",
    title="The printed training steps solve problem (6)",
    source="Yu and Gao, Algorithm 1",
    statement="""Each iteration of Algorithm 1 moves the inputs toward the inner maximum of (6), and
    the parameters toward its outer minimum.""",
    quantities={
        loss_start: "the loss of (6) at the given inputs",
        loss_moved: MOVED,
        J_before: "the objective of (6), which is the inner maximum, before that iteration",
        J_after: "that objective after the outer step",
    },
    conclusion=(loss_moved >= loss_start) & (J_after <= J_before),
    witnesses=[
        Witness("Two points on a line and an affine network, for which (6) is convex.", TWO_POINTS)
    ],
    broken_steps=[
        BrokenStep(
            name="the inner loop finds a hard input",
            replay="torch_impl.checks.training_steps:inner_step_does_not_move",
            place="Algorithm 1, the inner loop",
            printed="The inputs follow the gradient of the bias part's loss.",
            witness=Witness(
                "The bias part is piecewise constant, so that gradient is 0.", TWO_POINTS
            ),
            repair="Climb the loss of $F$, and project back to within $ε$.",
        )
    ],
    false_if="""it is read as printed, with positive step sizes: the outer step adds the gradient,
    and the inner step uses a gradient that is 0.""",
    true_if="both signs are slips, and the inner step is meant to use the loss of $F$.",
    repair="algorithm-1-repaired",
    notes=["Problems (5) and (6) print one maximum outside the sum; it is read as one per input."],
    checks=["torch_impl.checks.training_steps:printed_steps"],
)

slope = Symbol("g", nonnegative=True)
step, curvature = symbols("eta L", positive=True)

TRAINING_REPAIRED = Claim(
    id="algorithm-1-repaired",
    title="With ascent inside and descent outside, a short step lowers the loss",
    source="A repair of Algorithm 1",
    statement="""Move each input by projected ascent on the loss of $F$, then step against the
    gradient of (6)'s loss at those inputs. Off the kinks, unless that gradient $g$ is 0, a short
    enough step lowers that loss. Nothing is promised of the global minimum.""",
    quantities={
        loss_moved: MOVED,
        loss_after: "the loss at those inputs after an outer step of size η",
        slope: "the length of that loss's gradient in the parameters",
        curvature: "a bound on its curvature along that step, which crosses no kink",
    },
    hypotheses={"the gradient is not 0": slope > 0, "a short step": step * curvature < 2},
    conclusion=loss_after < loss_moved,
    checks=["torch_impl.checks.training_steps:repaired_steps"],
    proof=[
        Written(
            "the loss is smooth nearby",
            """Off the kinks the gates stay fixed under a small change of the parameters, so the
            loss has some bound $L$ on its curvature. Taylor's theorem then bounds its change.""",
            gives=loss_after <= loss_moved - step * slope**2 + curvature * step**2 * slope**2 / 2,
        ),
    ],
    missing="Taylor's theorem for the loss as a function of the parameters is only written down.",
)

w, b, x, x_2 = symbols("w b x x_2", real=True)


def bias_at(point: Symbol) -> Expr:
    return w * point + b - Derivative(w * point + b, point).doit() * point


CORRELATION = Claim(
    id="correlation-attack",
    title="Read as a law, the linear part falls if and only if the bias part rises",
    source="A strict reading of Yu and Gao, Section 3.3",
    statement="""For nearby inputs and any output, $W_F(x) ≥ W_F(x_2)$ if and only if
    $B_F(x) ≤ B_F(x_2)$. The paper reports this only as a frequent event in trained networks; the
    question here is whether it always holds. The formula is the case of two inputs in one linear
    region, where $F(x) = wx + b$.""",
    conclusion=Equivalent(w * x >= w * x_2, bias_at(x) <= bias_at(x_2)),
    witnesses=[
        Witness(
            """Within one linear region the bias part is constant while the linear part moves: take
            $w = 1$, $x = 1/2$ and $x_2 = 51/100$.""",
            {"w": 1, "b": 1, "x": "1/2", "x_2": "51/100"},
        )
    ],
    false_if="it is read as holding for every pair of nearby inputs.",
    true_if="""the two inputs are limits from either side of a kink. The paper's own, statistical
    remark is not refuted here; the reproduction of its Figure 3 measures it.""",
    repair="correlation-attack-repaired",
)

W_1, B_1, W_2, B_2 = symbols("W_1 B_1 W_2 B_2", real=True)
_LINEAR = "approaches x {} (fun z => dot (inputs F) (W_at F z i) z) {}"
_BIAS = "approaches x {} (fun z => B_at F z i) {}"
KINK_SETTING = Setting(
    quantities={
        W_1: "the limit of one output's linear part, on the way to a point along some ray",
        B_1: "the limit of its bias part on that way",
        W_2: "the limit of its linear part, on the way to the same point along another ray",
        B_2: "the limit of its bias part on that other way",
    },
    objects="(F : network) (x v w : vec) (i : nat)",
    parameters=(W_1, B_1, W_2, B_2),
    assumptions=(
        _LINEAR.format("v", W_1),
        _BIAS.format("v", B_1),
        _LINEAR.format("w", W_2),
        _BIAS.format("w", B_2),
    ),
)

CORRELATION_REPAIRED = Claim(
    id="correlation-attack-repaired",
    title="At a kink, the two parts jump by opposite amounts",
    source="A repair of Section 3.3",
    statement="""Let $W_1, B_1$ and $W_2, B_2$ be the limits of the linear and bias parts of one
    output from the two sides of a kink. A ReLU network is continuous, so their sums agree.""",
    quantities=KINK_SETTING,
    conclusion=Eq(B_2 - B_1, W_1 - W_2) & Equivalent(W_1 >= W_2, B_1 <= B_2),
    formal=Coq("correlation_attack_repaired"),
    checks=["constructions.checks.exact_pieces:both_sides_of_a_kink"],
    proof=[
        Uses("the output is the sum of the two parts", "equation-3"),
        Written(
            "continuity",
            "Affine maps and ReLU are continuous, so the output has one limit at a kink.",
            gives=Eq(W_1 + B_1, W_2 + B_2),
        ),
        Inequality("rearrange", Eq(B_2 - B_1, W_1 - W_2)),
    ],
)

CLAIMS = [TRAINING, TRAINING_REPAIRED, CORRELATION, CORRELATION_REPAIRED]
