"""Theorem 2.1 and the lemmas of Appendix A: a bias classifier exists for any classes."""

from sympy import Abs, Eq, Expr, Max, Piecewise, Symbol, sqrt, symbols

from theorems import BrokenStep, Cited, Claim, Coq, Identity, Inequality, Uses, Witness, Written
from theorems.formal.setting import Setting
from theorems.symbols import epsilon, m, n

N = Symbol("N", integer=True, positive=True)
delta, gamma, row = symbols("delta gamma W_i", positive=True)
V_D, error, b_min, G_x, B_x = symbols("V_D error b_min G_x B_x", real=True)
SMALL = V_D < epsilon
b, u, v, z, z_2, own, other, volume = symbols("b u v z z_2 G_y G_l V", real=True)


def step(argument: Expr) -> Piecewise:
    return Piecewise((1, argument > 0), (0, True))


_VOLUME = "the volume of an open set D, off which"
ONE_CLASS_SETTING = Setting(
    quantities={
        V_D: f"{_VOLUME} a step network is near +1 on one class and near −1 on the others",
        error: "how far from those values it can be there",
    },
    objects="(region : nat -> vec -> Prop) (chosen : nat)",
    parameters=(n, m),
    assumptions=("are_classes n m region",),
    exists="(G : step_network)",
    found=(V_D, error),
    such_that=(
        "holds_off n m region V_D "
        "(fun x l => Rabs (step_output n G x O - (if l =? chosen then 1 else -1)) <= error)",
    ),
)

ONE_CLASS = Claim(
    id="lemma-2.1",
    title="A step network picks out one class",
    source="Yu and Gao, Lemma 2.1",
    statement="""Let $Γ$ be 1 above 0 and 0 elsewhere. For each class and each $ε > 0$, some
    $G(x) = U · Γ(Wx + b)$ is within $ε$ of $+1$ on that class and of $-1$ on the others, off an
    open set of volume below $ε$.""",
    quantities=ONE_CLASS_SETTING,
    conclusion=SMALL & (error < epsilon),
    formal=Coq("lemma_2_1"),
    checks=["constructions.checks.existence:one_class_on_a_line"],
    proof=[
        Written(
            "fill the classes with cubes",
            """On a fine grid, the cells that lie within one class hold nearly all of the classes'
            volume, and so do their closed cores. Let $D$ be the rest of the classes.""",
            gives=SMALL,
        ),
        Written(
            "a bump on one cell",
            """Let $u$ be the sum of $e^{Nt}$ over the $2n$ signed distances $t$ past the cell's
            faces. For a large $N$ it is tiny on the core, and it is at least 1 outside the cell. If
            it stays below $M$, then $(1 - u/M)^{TM}$ is near 1 on the core and below $1/T$ outside
            the cell.""",
        ),
        Written(
            "exponentials are staircases",
            """Expanded, a bump is a sum of multiples of $e^{w · x}$. Each of those is a continuous
            function of $w · x$, which a staircase of $Γ$ units follows as closely as we like.""",
            gives=error < epsilon,
        ),
    ],
    notes=[
        "The paper cites Cybenko (1989) for this. The proof here is direct, and needs no citation.",
        """The toolkit supplies a construction for boxes and balls. In one dimension it meets the
        printed tolerance. In two and three it certifies the winning label, which is all that
        Theorem 2.1 uses.""",
    ],
)

_RIGHT = "holds_off n m region V_D (fun x l => wins m (step_output n G x) l)"


def _for_any_classes(quantities: dict[Symbol, str], exists: str, *such_that: str) -> Setting:
    return Setting(
        quantities=quantities,
        objects="(region : nat -> vec -> Prop)",
        parameters=(n, m),
        assumptions=("are_classes n m region",),
        exists=exists,
        found=tuple(quantities),
        such_that=such_that,
    )


STEP_CLASSIFIER_SETTING = _for_any_classes(
    {V_D: f"{_VOLUME} a step network gives each class its label"}, "(G : step_network)", _RIGHT
)

STACKED = Claim(
    id="lemma-2.2",
    title="Stacked step networks classify",
    source="Yu and Gao, Lemma 2.2",
    statement="""For each $ε > 0$, some step network with one hidden layer gives the right label off
    an open set of volume below $ε$.""",
    quantities=STEP_CLASSIFIER_SETTING,
    conclusion=SMALL,
    formal=Coq("lemma_2_2"),
    checks=["constructions.checks.existence:stacked_classes_on_a_line"],
    proof=[
        Uses("one network for each class", "lemma-2.1"),
        Written(
            "side by side",
            "Block-diagonal output weights keep each class's output as it was.",
            gives=V_D <= m * volume,
        ),
        Inequality(
            "the right output is the largest",
            own > other,
            given=(Abs(own - 1) < epsilon) & (Abs(other + 1) < epsilon) & (epsilon <= 1),
        ),
        Written(
            "each of the m exceptional sets is small",
            "Take $ε/m$ for $ε$ in each use of Lemma 2.1.",
            gives=volume < epsilon / m,
        ),
    ],
    notes=["The proof needs $ε ≤ 1$, which costs nothing, and its block indices are off by one."],
)

V_slab = Symbol("V_slab", real=True)
a, W_2, W_max, diameter = symbols("a W_2 W_max diameter", positive=True)
SLAB_SETTING = Setting(
    quantities={
        V_slab: "the volume of the points of the unit cube with |W · x + b| < a, where W is not 0",
        W_2: "the length of W",
        W_max: "the largest entry of W, in size",
        diameter: "√n, the diameter of the cube",
    },
    objects="(W : vec) (b : R)",
    parameters=(n, a),
    definitions={
        V_slab: "volume n (fun x => Rabs (dot n W x + b) < a)",
        W_2: "sqrt (dot n W W)",
        W_max: "sup_norm n W",
        diameter: "sqrt (INR n)",
    },
    assumptions=("0 < sup_norm n W",),
)

SLAB = Claim(
    id="lemma-2.3",
    title="A thin slab has a small volume",
    source="Yu and Gao, Lemma 2.3",
    statement="""For $W ≠ 0$, the points of the cube with $|W · x + b| < a$ have a volume of at most
    $2a\\sqrt{n}^{n-1}/|W|_2$.""",
    quantities=SLAB_SETTING,
    conclusion=V_slab <= 2 * a * diameter ** (n - 1) / W_2,
    formal=Coq("lemma_2_3"),
    checks=["constructions.checks.existence:volumes_of_slabs"],
    proof=[
        Inequality(
            "the slab's thickness",
            (z - z_2) / W_2 < 2 * a / W_2,
            given=(Abs(z + b) < a) & (Abs(z_2 + b) < a),
        ),
        Written(
            "a box around it",
            """In an orthonormal basis that starts with $W$, the slab has that thickness one way
            and at most the cube's diameter $\\sqrt{n}$ in each of the $n - 1$ others.""",
            gives=V_slab <= 2 * a / W_2 * diameter ** (n - 1),
        ),
    ],
    notes=["It is very loose: at $n = 784$ its constant exceeds $10^{1133}$. See lemma-2.3-sharp."],
)

SLAB_BY_WEIGHT = Claim(
    id="lemma-2.3-largest-weight",
    title="The largest weight alone bounds the slab's volume",
    source="A sharper Lemma 2.3",
    statement="That volume is at most $2a/|W|_∞$.",
    quantities=SLAB_SETTING,
    conclusion=V_slab <= 2 * a / W_max,
    formal=Coq("lemma_2_3_largest_weight"),
    checks=["constructions.checks.existence:volumes_of_slabs"],
    proof=[
        Inequality(
            "along the largest weight the slab is short",
            u - v < 2 * a / W_max,
            given=(Abs(W_max * u + b) < a) & (Abs(W_max * v + b) < a),
        ),
        Written(
            "integrate that coordinate first",
            "The other coordinates contribute a factor of 1.",
            gives=V_slab <= 2 * a / W_max,
        ),
    ],
)

SLAB_SHARP = Claim(
    id="lemma-2.3-sharp",
    title="The slab's volume, with constants free of the dimension",
    source="A sharper Lemma 2.3",
    statement="That volume is at most $2a/|W|_∞$, and at most $2\\sqrt{2}\\,a/|W|_2$.",
    quantities=SLAB_SETTING,
    conclusion=(V_slab <= 2 * a / W_max) & (V_slab <= 2 * sqrt(2) * a / W_2),
    checks=["constructions.checks.existence:volumes_of_slabs"],
    proof=[
        Uses("the first bound", SLAB_BY_WEIGHT),
        Cited(
            "sections of the cube",
            """Ball's cube-slicing theorem (1986): no hyperplane section of the unit cube has an
            area above $\\sqrt{2}$. The slab's thickness is $2a/|W|_2$.""",
            gives=V_slab <= sqrt(2) * 2 * a / W_2,
        ),
    ],
    missing="The second bound needs Ball's cube-slicing theorem, which is cited, and not checked.",
)

# The shift of the printed proof, with the smallest nonzero row norm in place of the largest.
DIAMETERS = Symbol("D", positive=True)
SHIFT = epsilon * W_2 / (4 * N * DIAMETERS)

NONZERO_BIASES_SETTING = _for_any_classes(
    {
        **STEP_CLASSIFIER_SETTING.quantities,
        b_min: "a size that each of its hidden biases has, at least",
    },
    "(G : step_network)",
    _RIGHT,
    "(forall u, (u < units G)%nat -> b_min <= Rabs (biases G u))",
)

NONZERO_BIASES = Claim(
    id="lemma-2.4",
    title="The hidden biases can be taken nonzero",
    source="Yu and Gao, Lemma 2.4",
    statement="The network of Lemma 2.2 can be chosen with no hidden bias equal to 0.",
    quantities=NONZERO_BIASES_SETTING,
    conclusion=SMALL & (b_min > 0),
    formal=Coq("lemma_2_4"),
    checks=["constructions.checks.existence:repaired_shift"],
    proof=[
        Uses("a network that is right off a volume of ε/2", "lemma-2.2"),
        Inequality(
            "a unit shifted by γ changes only in a slab",
            Eq(step(z), step(z - gamma)) | ((z > 0) & (z <= gamma)),
        ),
        Uses("each slab is small", "lemma-2.3"),
        Inequality(
            "all N together, where D is Lemma 2.3's constant and W₂ the smallest nonzero row norm",
            N * 2 * SHIFT * DIAMETERS / row <= epsilon / 2,
            given=row >= W_2,
        ),
        Written(
            "rows of zeros, and an open set",
            """A unit with no weights and no bias is off, and stays off. The union of the slabs lies
            in an open set of hardly more volume.""",
            gives=SMALL & (b_min > 0),
        ),
    ],
    broken_steps=[
        BrokenStep(
            name="the shift may scale with the largest row norm",
            replay="constructions.checks.existence:printed_shift",
            place="Appendix A, the choice of γ in Lemma 2.4",
            printed="""With $γ$ proportional to the largest row norm of $W$, shifting the zero
            biases by $γ$ changes the network on a volume below $ε/2$.""",
            witness=Witness(
                """On $(0, 1)$, the network $(Γ(x/100), Γ(x)/2)$ always gives the first label. With
                $ε = 1/2$ the printed shift is $1/16$, which switches its first unit off.""",
                {
                    "weight": [["1/100"], [1]],
                    "bias": [0, 0],
                    "output": [[1, 0], [0, "1/2"]],
                    "epsilon": "1/2",
                },
            ),
            repair="Scale $γ$ with the smallest nonzero row norm.",
        )
    ],
)

AS_RELU_SETTING = Setting(
    quantities={
        G_x: "one output, at any point, of a step network none of whose hidden biases is 0",
        B_x: "the bias part there of the ReLU network whose output weights are the step network's, "
        "each divided by its unit's bias",
    },
    objects="(G : step_network) (c x : vec) (i : nat)",
    parameters=(n,),
    definitions={
        G_x: "step_output n G x i + c i",
        B_x: "B_at (After (Affine n (weights G) (biases G)) (units G) "
        "(fun l u => outer G l u / biases G u) c) x i",
    },
    assumptions=("(forall u, (u < units G)%nat -> biases G u <> 0)",),
)

RELU = Claim(
    id="lemma-2.5",
    title="A step network is the bias part of a ReLU network",
    source="Yu and Gao, Lemma 2.5",
    statement="""If no hidden bias of a step network is 0, then dividing each unit's output weights
    by its bias gives a ReLU network whose bias part is that step network, at every point.""",
    quantities=AS_RELU_SETTING,
    conclusion=Eq(B_x, G_x),
    formal=Coq("lemma_2_5"),
    checks=["constructions.checks.existence:step_network_and_bias_part"],
    proof=[
        Inequality(
            "a unit's linear and bias parts", Eq(Max(0, z + b), z * step(z + b) + b * step(z + b))
        ),
        Identity(
            "its bias part, weighted", u / b * (b * step(z + b)), u * step(z + b), given=Abs(b) > 0
        ),
        Written(
            "sum over the units",
            "The bias part of a sum is the sum of the bias parts.",
            gives=Eq(B_x, G_x),
        ),
    ],
)

BIAS_CLASSIFIER_SETTING = _for_any_classes(
    {V_D: f"{_VOLUME} a ReLU network's bias part gives each class its label"},
    "(F : network)",
    "inputs F = n",
    "holds_off n m region V_D (fun x l => wins m (B_at F x) l)",
)

EXISTENCE = Claim(
    id="theorem-2.1",
    title="For any classes, some network's bias part classifies them",
    gist="""For any classes that are disjoint open sets, some network's bias part labels them
    correctly, except on a volume as small as one likes.""",
    source="Yu and Gao, Theorem 2.1 and Appendix A",
    statement="""For disjoint open sets $O_1, …, O_m$ in the unit cube and each $ε > 0$, there are a
    ReLU network and an open set $D$ of volume below $ε$ such that the bias part $B_F$ gives the
    label $l$ on $O_l ∖ D$.""",
    quantities=BIAS_CLASSIFIER_SETTING,
    conclusion=SMALL,
    formal=Coq("theorem_2_1"),
    checks=["constructions.checks.existence:certified_networks"],
    figures="relubias.report.claim_figures:constructed_network",
    proof=[
        Uses("a step network with nonzero hidden biases", "lemma-2.4"),
        Uses("which is a bias part", "lemma-2.5"),
        Written("with the same exceptions", "The two networks agree at every point.", gives=SMALL),
    ],
    notes=[
        """This is the theorem as meant. Its last clause, read literally, says that $F$ itself is
        right on all of $O_l$. That cannot be: two classes may alternate infinitely often along a
        line, and $F$ has finitely many linear pieces.""",
        "Only the hidden biases end up nonzero, not all parameters as printed. That is enough.",
    ],
)

layers = Symbol("layers", integer=True, nonnegative=True)
CONSTANT_ON_CLASSES_SETTING = _for_any_classes(
    {
        V_D: f"{_VOLUME} a ReLU network is constant near each point, where it and its bias part "
        "are the unit vector of the label",
        layers: "its number of hidden layers",
    },
    "(F : network)",
    "inputs F = n",
    "layers = depth F",
    "holds_off n m region V_D (fun x l => "
    "around n x (fun z => is_unit_vector m (output F z) l /\\ is_unit_vector m (B_at F z) l))",
)

BOXES = Claim(
    id="theorem-2.1-boxes",
    title="With two hidden layers, F and its bias part are both right",
    source="A stronger Theorem 2.1, with an explicit network",
    statement="""With two hidden layers, the network can be constant near every point of
    $O_l ∖ D$, so that $F$ and $B_F$ both give the label $l$ there.""",
    quantities=CONSTANT_ON_CLASSES_SETTING,
    conclusion=SMALL & Eq(layers, 2),
    formal=Coq("theorem_2_1_boxes"),
    checks=["constructions.checks.existence:deep_network_and_its_shells"],
    proof=[
        Written(
            "fill the classes with boxes",
            """An open set is a union of disjoint boxes up to a null set, and finitely many hold all
            but $ε/2$ of its volume. Each box $(u, v)$ gets a unit $\\mathrm{relu}(1 - d/δ)$, where
            $d$ sums the two terms below over the coordinates.""",
            gives=Eq(layers, 2),
        ),
        Inequality(
            "on the core, both terms are off",
            Eq(Max(0, u + delta - z) + Max(0, z - v + delta), 0),
            given=(z >= u + delta) & (z <= v - delta),
        ),
        Inequality(
            "outside the box, one coordinate switches the unit off",
            1 - (Max(0, u + delta - z) + Max(0, z - v + delta)) / delta <= 0,
            given=(z <= u) | (z >= v),
        ),
        Written("thin shells", "The volume of a box's shell is at most $2nδ$.", gives=SMALL),
    ],
    notes=[
        """Where the classes are boxes, the toolkit builds this network. Then $D$ is their outer
        shell of thickness $δ$, whose volume it computes exactly."""
    ],
)

CLAIMS = [
    EXISTENCE,
    BOXES,
    ONE_CLASS,
    STACKED,
    SLAB,
    SLAB_BY_WEIGHT,
    SLAB_SHARP,
    NONZERO_BIASES,
    RELU,
]
