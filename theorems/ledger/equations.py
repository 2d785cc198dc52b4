"""The numbered equations that the theorems stand on."""

from sympy import Abs, Derivative, Eq, Function, Implies, Symbol, exp, log, symbols

from theorems import Claim, Coq, Identity, Inequality, Written
from theorems.formal.rate_setting import OF_SCENARIO
from theorems.formal.setting import Setting
from theorems.symbols import MEANINGS, C, G, lam, m, n, rate

x, w, b, v, c, w_R = symbols("x w b v c w_R", real=True)

F_x, F_z, B_x, W_x, W_R = symbols("F_x F_z B_x W_x W_R", real=True)
linear_z, drift, B_used, along = symbols("linear_z drift B_used along", real=True)
AFFINE = Eq(F_z, linear_z + B_x) & Eq(drift, 0) & Eq(B_used, B_x)

PIECE_SETTING = Setting(
    quantities={
        F_z: "one output of a ReLU network at a point z where the same units are on as at x",
        linear_z: "that output's row of the matrix at x, times z",
        B_x: "that output's bias part at x",
        drift: "the sum of the sizes of the changes in that row and that bias part from x to z",
        B_used: "the output at x minus its linear part, which is the bias part of section 4",
    },
    objects="(s : scenario) (F : network) (x z : vec) (i : nat)",
    definitions={
        F_z: "output F z i",
        linear_z: "dot (inputs F) (W_at F x i) z",
        B_x: "B_at F x i",
        drift: "total (seq 0 (inputs F)) (fun j => Rabs (W_at F z i j - W_at F x i j)) "
        "+ Rabs (B_at F z i - B_at F x i)",
        B_used: "bias_part s x i",
    },
    assumptions=("runs s F", "pattern F z = pattern F x"),
)

DECOMPOSITION = Claim(
    id="equation-3",
    title="A ReLU network is its linear part plus its bias part",
    source="Yu and Gao, equation (3)",
    statement="""$F(x) = W_x x + B_x$, where $W_x$ and $B_x$ depend only on which units are on. So
    both are constant wherever that pattern is.""",
    quantities=PIECE_SETTING,
    conclusion=AFFINE,
    formal=Coq("equation_3"),
    checks=["constructions.checks.exact_pieces:two_points_of_one_piece"],
    on_model="torch_impl.checks.on_model:same_piece",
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

GRADIENT_SETTING = Setting(
    quantities={
        F_x: "one output of a ReLU network, at a point x where no unit is on a kink",
        along: "that output's gradient at x, times x",
        B_x: "that output's bias part at x",
    },
    objects="(F : network) (x : vec) (i : nat)",
    definitions={F_x: "output F x i", B_x: "B_at F x i"},
    assumptions=("off_kinks F x",),
    exists="(v : vec)",
    found=(along,),
    such_that=("is_gradient (inputs F) (fun z => output F z i) x v", "along = dot (inputs F) v x"),
)

BIAS_BY_GRADIENT = Claim(
    id="equation-4",
    title="Off the kinks, the bias part is the output minus gradient times input",
    source="Yu and Gao, equation (4)",
    statement="Where no unit is on a kink, $B_F(x) = F(x) - ∇F(x) · x$.",
    quantities=GRADIENT_SETTING,
    conclusion=Eq(B_x, F_x - along),
    formal=Coq("equation_4"),
    checks=[
        "constructions.checks.exact_pieces:gradient_from_a_difference_quotient",
        "montecarlo.checks.rounded_bias:equation_4_in_float32",
    ],
    on_model="torch_impl.checks.on_model:by_gradient",
    proof=[
        Written(
            "the pattern is constant nearby",
            "Pre-activations are continuous, so by (3) the network is affine around $x$.",
            gives=Eq(F_x, along + B_x),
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

seen, B_seen, L_j, average, p_rival, gap = symbols("seen B_seen L_j average p_rival gap", real=True)
SHIFTED = Eq(seen, W_x + W_R) & Eq(B_seen, B_x)

MASKED_SETTING = Setting(
    quantities={
        seen: "one entry of the masked network's gradient at x",
        W_x: "that entry for the network itself",
        W_R: "that entry of the mask",
        B_seen: "one masked output at x, minus its gradient times x",
        B_x: "that output's bias part in the network itself",
    },
    objects="(s : scenario) (F : network) (W : mat) (x : vec) (i j : nat)",
    definitions={
        seen: "masked_gradient s W x i j",
        W_x: "W_at F x i j",
        W_R: "W i j",
        B_seen: "masked_logit s W x i - dot (inputs F) (masked_gradient s W x i) x",
        B_x: "B_at F x i",
    },
    assumptions=("runs s F",),
    such_that=(
        "(off_kinks F x -> "
        "is_gradient (inputs F) (fun z => masked_logit s W z i) x (masked_gradient s W x i))",
    ),
)

MASK = Claim(
    id="equation-9",
    title="A mask changes the gradient and leaves the bias part alone",
    source="Yu and Gao, equation (9)",
    statement="""For $\\tilde{F}(x) = F(x) + W_R x$, the gradient is $W_x + W_R$ and the bias part
    is that of $F$.""",
    quantities=MASKED_SETTING,
    conclusion=SHIFTED,
    formal=Coq("equation_9"),
    checks=["torch_impl.checks.gradients:masked_against_exact"],
    on_model="torch_impl.checks.on_model:under_a_mask",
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

p_corner = Symbol("p_corner", real=True)
ANY_ATTACK_SETTING = Setting(
    quantities={
        p_corner: "the probability of each sign vector at each point, for any attack and any mask "
        "whose entries are independent, and alike within a row",
        **{symbol: MEANINGS[symbol] for symbol in (n, rate, C)},
    },
    objects="(s : scenario) (Q : law) (A : attack)",
    parameters=(p_corner, rate),
    definitions={symbol: OF_SCENARIO[symbol] for symbol in (n, C)},
    assumptions=("well_formed s", "is_rate s Q A rate", "each_corner_has s Q A p_corner"),
)

CHANCE = Claim(
    id="equation-11",
    title="An attack whose direction is uniform succeeds at the chance rate",
    source="Yu and Gao, equation (11)",
    statement="""If the attack's sign vector is uniform on $\\{-1, 1\\}^n$ at every point, its rate
    (10) equals $C$, the mean share of the corners $x + ρV$ at which the label changes.""",
    quantities=ANY_ATTACK_SETTING,
    hypotheses={"a uniform direction": Eq(p_corner, 2**-n)},
    conclusion=Eq(rate, C),
    formal=Coq("equation_11"),
    checks=["montecarlo.checks.signs:uniform_directions"],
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
    checks=["montecarlo.checks.signs:closest_rows_of_m"],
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

AVERAGE = Eq(L_j, average) & Implies(Eq(m, 2), Eq(L_j, p_rival * gap) & (p_rival > 0))

LOSS_SETTING = Setting(
    quantities={
        L_j: "one entry of the gradient of a masked network's cross-entropy, off the kinks",
        average: "the softmax average of that entry of each class's gradient less the label's",
        p_rival: "the softmax weight of the leading rival",
        gap: "that entry of the rival's gradient, minus the label's",
        m: MEANINGS[m],
    },
    objects="(s : scenario) (F : network) (W : mat) (x : vec) (y j : nat)",
    definitions={
        m: "classes s",
        average: "loss_gradient s W x y j",
        p_rival: "softmax (classes s) (masked_logit s W x) (target s W x y)",
        gap: "slope s W x y (target s W x y) j",
    },
    assumptions=("runs s F", "off_kinks F x", "(y < classes s)%nat", "(j < inputs F)%nat"),
    exists="(v : vec)",
    found=(L_j,),
    such_that=(
        "is_gradient (inputs F) (fun z => - ln (softmax (classes s) (masked_logit s W z) y)) x v",
        "L_j = v j",
    ),
)

LOSS_GRADIENT = Claim(
    id="equation-15",
    title="The gradient of cross-entropy is a softmax average of differences of rows",
    source="Yu and Gao, equation (15)",
    statement="""The gradient of the loss is $\\sum_i p_i (∇F_i - ∇F_y)$, where $p$ is the softmax
    of $F$. With two classes it is a positive multiple of the rival's gradient minus the
    label's.""",
    quantities=LOSS_SETTING,
    conclusion=AVERAGE,
    formal=Coq("equation_15"),
    checks=["torch_impl.checks.gradients:loss_gradient_two_ways"],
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
