"""Every classifier is a bias classifier, outside a band that can be thin but not empty."""

from sympy import And, Eq, Max, Symbol, symbols

from theorems import Claim, Coq, Inequality, Written
from theorems.formal.setting import Setting
from theorems.symbols import m, n

G_l, G_j, rest = symbols("G_l G_j rest", real=True)
added = Symbol("added", integer=True, nonnegative=True)
lead, misfit, F_off, B_off, W_off = symbols("lead misfit F_off B_off W_off", real=True)
AS_STATED = Eq(added, 2) & Eq(misfit, 0)
CONSTANT = And(*(Eq(off, 0) for off in (F_off, B_off, W_off)))

delta = Symbol("delta", positive=True)
# F is found before any point is named, so one network serves them all.
HEAD_SETTING = Setting(
    quantities={
        added: "how many more hidden layers than a ReLU network G some network F has",
        misfit: "how far the outputs of F can be from the formula, at any point",
        lead: "an amount by which one class of G leads every other",
        F_off: "how far an output of F can be from the unit vector of a class with such a lead",
        B_off: "how far an entry of its bias part, in which that class wins, can be from it",
        W_off: "how far an entry of W_x can be from 0, wherever there is such a lead",
    },
    objects="(G : network)",
    parameters=(m, delta, lead),
    exists="(F : network)",
    found=(added, misfit, F_off, B_off, W_off),
    such_that=(
        "inputs F = inputs G",
        "depth F = (depth G + added)%nat",
        "(forall x l, (l < m)%nat -> Rabs (output F x l - Rmax 0 (1 - total (seq 0 m) (fun j => "
        "if j =? l then 0 else Rmax 0 (1 - (output G x l - output G x j) / delta)))) <= misfit)",
        "(forall x l, (l < m)%nat -> "
        "(forall j, (j < m)%nat -> j <> l -> output G x l - output G x j >= lead) -> "
        "wins m (B_at F x) l /\\ forall i, (i < m)%nat -> "
        "Rabs (output F x i - indicator (i = l)) <= F_off /\\ "
        "Rabs (B_at F x i - indicator (i = l)) <= B_off /\\ "
        "forall j, Rabs (W_at F x i j) <= W_off)",
    ),
)

SATURATED_HEAD = Claim(
    id="saturated-head",
    title="Every classifier is a bias classifier",
    source="A companion to Theorem 2.1, for a given network",
    statement="""For each ReLU network $G$ and each $δ > 0$, one network $F$ with two more hidden
    layers has the outputs
    $F_l = \\mathrm{relu}(1 - \\sum_{j ≠ l} \\mathrm{relu}(1 - (G_l - G_j)/δ))$. Wherever a class
    $l$ leads every other class of $G$ by at least $δ$, both $F(x)$ and $B_F(x)$ are the unit vector
    $e_l$, and $W_x = 0$. So the bias classifier has the label of $G$ there.""",
    quantities=HEAD_SETTING,
    hypotheses={"two classes or more": m >= 2, "outside the band": lead >= delta},
    conclusion=AS_STATED & CONSTANT,
    formal=Coq("saturated_head"),
    checks=["constructions.checks.exact_heads:heads_on_random_networks"],
    proof=[
        Written(
            "the network",
            """Each $1 - (G_l - G_j)/δ$ is affine in what the last layer of $G$ reads, so these
            shortfalls can take that layer's place. A layer with one unit for each class follows,
            and then the identity.""",
            gives=AS_STATED,
        ),
        Inequality(
            "the leader has no shortfall", 1 - (G_l - G_j) / delta <= 0, given=G_l - G_j >= lead
        ),
        Inequality(
            "the shortfall against the leader switches any other class off",
            1 - Max(0, 1 - (G_j - G_l) / delta) - rest <= 0,
            given=(G_l >= G_j) & (rest >= 0),
        ),
        Written(
            "only a constant gets through",
            """A unit that is off passes on neither a linear part nor a bias part. So the leader's
            unit holds its own bias of 1 and nothing of $G$, and the other outputs hold nothing.""",
            gives=CONSTANT,
        ),
    ],
    notes=[
        """It cuts both ways. Where $G$ is certified to lead by $δ$ throughout a box, the bias
        classifier is certified too. Where an adversarial example makes a wrong class of $G$ lead by
        $δ$, it fools the bias classifier too, although $W_x$ is 0 there.""",
        """It holds on the kinks of $G$, and at a lead of exactly $δ$. There it rests on the rule
        that a unit at 0 is off: $W_x$ is 0, but $F$ need have no gradient.""",
        """With a smaller lead the label can be wrong. For $G(x) = (0, x - 1/2)$ and $δ = 1$, at
        $x = 3/4$, $F$ is $(0, 1/4)$ and $B_F$ is $(0, -1/2)$. No other construction is right for
        every $G$ at every lead: see band-is-needed.""",
    ],
)

reach, drift = symbols("reach drift", real=True)
NEAR_ORIGIN = (reach > 0) & Eq(drift, 0)

NEAR_ORIGIN_SETTING = Setting(
    quantities={
        reach: "a distance from the origin, in each coordinate",
        drift: "how far a ReLU network's bias part can be from F(0) within it",
    },
    objects="(F : network)",
    parameters=(n, m),
    assumptions=("inputs F = n",),
    found=(reach, drift),
    such_that=(
        "(forall x i, (forall j, (j < n)%nat -> Rabs (x j) < reach) -> (i < m)%nat -> "
        "Rabs (B_at F x i - output F (fun _ => 0) i) <= drift)",
        "~ (forall x l, in_unit_cube n x -> (l < 2)%nat -> wins 2 x l -> wins m (B_at F x) l)",
    ),
)

BAND = Claim(
    id="band-is-needed",
    title="No bias classifier tells which of two coordinates is larger",
    source="A limit on saturated-head",
    statement="""Near the origin, the bias part of any ReLU network is the constant $F(0)$. So no
    bias classifier has the label of $G(x) = (x_1, x_2)$ at all points of the unit cube with
    $x_1 ≠ x_2$.""",
    quantities=NEAR_ORIGIN_SETTING,
    hypotheses={"two classes or more": m >= 2},
    conclusion=NEAR_ORIGIN,
    formal=Coq("band_is_needed"),
    checks=["constructions.checks.exact_heads:bias_parts_near_the_origin"],
    proof=[
        Written(
            "layer by layer",
            """Suppose that near the origin, a unit's bias part is its pre-activation $c$ at the
            origin. If $c ≠ 0$, the unit keeps its state nearby, by continuity. If $c = 0$, its
            state does not matter. Either way it passes on $\\mathrm{relu}(c)$.""",
            gives=NEAR_ORIGIN,
        ),
        Written(
            "two points on the axes",
            "For a small $t > 0$, the points $(t, 0)$ and $(0, t)$ have the same bias part.",
        ),
    ],
    notes=["Theorem 2.1 is not at odds with this, since it excepts a set of small volume."],
)

CLAIMS = [SATURATED_HEAD, BAND]
