"""The settings of the equations that hold in every ReLU network."""

from sympy import symbols

from theorems.formal.settings.setting import Setting
from theorems.symbols import MEANINGS, m

F_x, F_z, B_x, W_x, W_R = symbols("F_x F_z B_x W_x W_R", real=True)
linear_z, drift, B_used, along = symbols("linear_z drift B_used along", real=True)
seen, B_seen, L_j, average, p_rival, gap = symbols("seen B_seen L_j average p_rival gap", real=True)
W_1, B_1, W_2, B_2 = symbols("W_1 B_1 W_2 B_2", real=True)

PIECE = Setting(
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

GRADIENT = Setting(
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

MASKED = Setting(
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

LOSS = Setting(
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

_LINEAR = "approaches x {} (fun z => dot (inputs F) (W_at F z i) z) {}"
_BIAS = "approaches x {} (fun z => B_at F z i) {}"

KINK = Setting(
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
