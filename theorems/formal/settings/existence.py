"""The settings of Theorem 2.1 and its lemmas."""

from sympy import Symbol, symbols

from theorems.formal.settings.setting import Setting
from theorems.symbols import m, n

V_D, error, b_min, G_x, B_x = symbols("V_D error b_min G_x B_x", real=True)
V_slab = Symbol("V_slab", real=True)
a, W_2, W_max, diameter = symbols("a W_2 W_max diameter", positive=True)
layers = Symbol("layers", integer=True, nonnegative=True)

_VOLUME = "the volume of an open set D, off which"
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


ONE_CLASS = Setting(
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

STEP_CLASSIFIER = _for_any_classes(
    {V_D: f"{_VOLUME} a step network gives each class its label"}, "(G : step_network)", _RIGHT
)

NONZERO_BIASES = _for_any_classes(
    {**STEP_CLASSIFIER.quantities, b_min: "a size that each of its hidden biases has, at least"},
    "(G : step_network)",
    _RIGHT,
    "(forall u, (u < units G)%nat -> b_min <= Rabs (biases G u))",
)

BIAS_CLASSIFIER = _for_any_classes(
    {V_D: f"{_VOLUME} a ReLU network's bias part gives each class its label"},
    "(F : network)",
    "inputs F = n",
    "holds_off n m region V_D (fun x l => wins m (B_at F x) l)",
)

CONSTANT_ON_CLASSES = _for_any_classes(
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

AS_RELU = Setting(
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

SLAB = Setting(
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
