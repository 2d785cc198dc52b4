"""The numbered equations that the theorems stand on."""

from sympy import Abs, Derivative, Eq, Function, Implies, exp, log, symbols

from theorems import Claim, Coq, Identity, Inequality, Written
from theorems.formal.settings import networks as of
from theorems.formal.settings.rates import ANY_ATTACK, p_corner
from theorems.symbols import C, G, lam, m, n, rate

x, w, b, v, c, w_R = symbols("x w b v c w_R", real=True)

AFFINE = Eq(of.F_z, of.linear_z + of.B_x) & Eq(of.drift, 0) & Eq(of.B_used, of.B_x)

DECOMPOSITION = Claim(
    id="equation-3",
    title="A ReLU network is its linear part plus its bias part",
    source="Yu and Gao, equation (3)",
    statement="""$F(x) = W_x x + B_x$, where $W_x$ and $B_x$ depend only on which units are on. So
    both are constant wherever that pattern is.""",
    quantities=of.PIECE.quantities,
    conclusion=AFFINE,
    formal=Coq("equation_3"),
    proof=[
        Identity("a layer keeps the form", v * (w * x + b) + c, (v * w) * x + (v * b + c)),
        Inequality(
            "so does a unit, on or off",
            Eq(Abs(w * x + b) + w * x + b, 2 * (w * x + b)) | Eq(Abs(w * x + b) + w * x + b, 0),
        ),
        Written(
            "layer by layer", "Induction on the layers gives the form for every output.", AFFINE
        ),
    ],
    notes=[
        """On a kink $W_x$ and $B_x$ are not unique. Here a unit is on when its pre-activation is
        above 0, and that pattern defines them."""
    ],
)

BIAS_BY_GRADIENT = Claim(
    id="equation-4",
    title="Off the kinks, the bias part is the output minus gradient times input",
    source="Yu and Gao, equation (4)",
    statement="Where no unit is on a kink, $B_F(x) = F(x) - ∇F(x) · x$.",
    quantities=of.GRADIENT.quantities,
    conclusion=Eq(of.B_x, of.F_x - of.along),
    formal=Coq("equation_4"),
    proof=[
        Written(
            "the pattern is constant nearby",
            "Pre-activations are continuous, so by (3) the network is affine around $x$.",
            gives=Eq(of.F_x, of.along + of.B_x),
        ),
        Identity("for an affine map", w * x + b - Derivative(w * x + b, x) * x, b),
    ],
    notes=[
        """On a kink the formula depends on how the derivative is chosen. For
        $\\mathrm{relu}(x - 1/2) - \\mathrm{relu}(1/2 - x)$ at $1/2$, the true derivative gives
        $-1/2$ and the activation pattern gives $0$.""",
        "In floats the subtraction cancels badly under a large mask, so the toolkit never uses it.",
    ],
)

masked = (w * x + b) + w_R * x

SHIFTED = Eq(of.seen, of.W_x + of.W_R) & Eq(of.B_seen, of.B_x)

MASK = Claim(
    id="equation-9",
    title="A mask changes the gradient and leaves the bias part alone",
    source="Yu and Gao, equation (9)",
    statement="""For $\\tilde{F}(x) = F(x) + W_R x$, the gradient is $W_x + W_R$ and the bias part
    is that of $F$.""",
    quantities=of.MASKED.quantities,
    conclusion=SHIFTED,
    formal=Coq("equation_9"),
    proof=[
        Identity("the gradient", Derivative(masked, x), w + w_R),
        Identity("the bias part", masked - Derivative(masked, x) * x, b),
        Written(
            "entry by entry",
            "The mask adds no unit, so the activation patterns are those of $F$.",
            gives=SHIFTED,
        ),
    ],
)

CHANCE = Claim(
    id="equation-11",
    title="An attack whose direction is uniform succeeds at the chance rate",
    source="Yu and Gao, equation (11)",
    statement="""If the attack's sign vector is uniform on $\\{-1, 1\\}^n$ at every point, its rate
    (10) equals $C$, the mean share of the corners $x + ρV$ at which the label changes.""",
    quantities=ANY_ATTACK.quantities,
    hypotheses={"a uniform direction": Eq(p_corner, 2**-n)},
    conclusion=Eq(rate, C),
    formal=Coq("equation_11"),
    proof=[
        Written(
            "exchange the two means",
            "At each point, each of the $2^n$ corners is reached with probability $2^{-n}$.",
            gives=Eq(rate, C),
        )
    ],
    notes=[
        """The paper says "a random vector". Equation (11) needs that to mean uniform, and the
        toolkit reads it so."""
    ],
)

i, j = symbols("i j", integer=True, nonnegative=True)
w_i, w_j, u_i, u_j = symbols("w_i w_j u_i u_j", real=True)
IN_BANDS = (
    (j >= i + 1)
    & (Abs(w_i) >= (2 * i + 1) * lam)
    & (Abs(w_i) <= (2 * i + 2) * lam)
    & (Abs(w_j) >= (2 * j + 1) * lam)
    & (Abs(w_j) <= (2 * j + 2) * lam)
)
SMALL = (Abs(u_i) <= G) & (Abs(u_j) <= G)
masked_difference = w_j - w_i + u_j - u_i

ROW_GAP = Claim(
    id="equation-13",
    title="Under M(λ), the mask alone decides the sign of a difference of rows",
    source="Yu and Gao, equation (13)",
    statement="""In any one coordinate, let $w_i, w_j$ be the entries of rows $i < j$ of a mask from
    $M(λ)$, and $u_i, u_j$ those of the gradient. The masked difference has the sign of
    $w_j - w_i$, which is the sign of $w_j$.""",
    hypotheses={"gradient below λ/2": G < lam / 2},
    conclusion=Implies(
        IN_BANDS & SMALL, (masked_difference * (w_j - w_i) > 0) & (masked_difference * w_j > 0)
    ),
    proof=[
        Inequality("the bands are λ apart", Abs(w_j) - Abs(w_i) >= lam, given=IN_BANDS),
        Inequality("the gradient moves less than that", Abs(u_j - u_i) < lam, given=SMALL),
    ],
    notes=[
        """The equation is true for every pair of rows. The sentence after it goes wrong, by taking
        the pair to be fixed: see theorem-4.1."""
    ],
)

F_y, F_i, S = Function("F_y", real=True)(x), Function("F_i", real=True)(x), Function("S")(x)
total = exp(F_y) + exp(F_i) + S

AVERAGE = Eq(of.L_j, of.average) & Implies(
    Eq(m, 2), Eq(of.L_j, of.p_rival * of.gap) & (of.p_rival > 0)
)

LOSS_GRADIENT = Claim(
    id="equation-15",
    title="The gradient of cross-entropy is a softmax average of differences of rows",
    source="Yu and Gao, equation (15)",
    statement="""The gradient of the loss is $\\sum_i p_i (∇F_i - ∇F_y)$, where $p$ is the softmax
    of $F$. With two classes it is a positive multiple of the rival's gradient minus the
    label's.""",
    quantities=of.LOSS.quantities,
    conclusion=AVERAGE,
    formal=Coq("equation_15"),
    proof=[
        Identity(
            "two classes",
            Derivative(log(exp(F_y) + exp(F_i)) - F_y, x),
            exp(F_i) / (exp(F_y) + exp(F_i)) * (F_i.diff(x) - F_y.diff(x)),
        ),
        Identity(
            "one rival's term, with S the sum over the other rivals",
            Derivative(total * exp(-F_y), x) * exp(F_y),
            exp(F_i) * (F_i.diff(x) - F_y.diff(x)) + S.diff(x) - S * F_y.diff(x),
        ),
        Written(
            "sum over the rivals",
            """The loss is the logarithm of the sum of $e^{F_i - F_y}$, and each rival adds a term
            of that form to the sum's derivative.""",
            gives=AVERAGE,
        ),
    ],
)

CLAIMS = [DECOMPOSITION, BIAS_BY_GRADIENT, MASK, CHANCE, ROW_GAP, LOSS_GRADIENT]
