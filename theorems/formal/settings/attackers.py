"""The settings of attackers beyond the paper's three, and of one sign of FGSM."""

from sympy import symbols

from theorems.formal.settings.setting import Setting
from theorems.symbols import G, lam, m, n

seen_z, seen_0, W_z, W_0 = symbols("seen_z seen_0 W_z W_0", real=True)
oracle, F_z, linear_0, B_oracle, B_z = symbols("oracle F_z linear_0 B_oracle B_z", real=True)
u, noise, p_sign, p_true, p_false, p_down = symbols(
    "u noise p_sign p_true p_false p_down", real=True
)

_ORACLE = "masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z"

TWO_QUERIES = Setting(
    quantities={
        seen_z: "one entry of the masked gradient at any point z, under any mask",
        seen_0: "that entry at a reference point",
        W_z: "that entry of the network's own gradient at z",
        W_0: "that entry of its own gradient at the reference point",
        oracle: "one masked output at z, minus z times its masked gradient at the reference point",
        F_z: "the network's own output at z",
        linear_0: "z times its own gradient at the reference point",
        B_oracle: "the oracle, minus z times the difference of the two masked gradients",
        B_z: "the network's bias part at z",
    },
    objects="(s : scenario) (F : network) (W : mat) (x z : vec) (i j : nat)",
    definitions={
        seen_z: "masked_gradient s W z i j",
        seen_0: "masked_gradient s W x i j",
        W_z: "W_at F z i j",
        W_0: "W_at F x i j",
        oracle: _ORACLE,
        F_z: "output F z i",
        linear_0: "dot (inputs F) (W_at F x i) z",
        B_oracle: f"{_ORACLE} - dot (inputs F) "
        "(fun c => masked_gradient s W z i c - masked_gradient s W x i c) z",
        B_z: "B_at F z i",
    },
    assumptions=("runs s F",),
)

_GAP = "jacobian s x r j - jacobian s x y j"
_ROWS = ("(r < classes s)%nat", "(y < classes s)%nat", "r <> y", "(j < dimension s)%nat")

ONE_QUERY = Setting(
    quantities={
        u: "one row's entry of the gradient minus another's, where both are at most G in size",
        noise: "how far a masked entry, less the centre of its band, can be from the gradient's",
        p_sign: "the probability under M(λ) that the difference of two such entries has u's sign",
    },
    objects="(s : scenario) (x : vec) (r y j : nat) (level : R)",
    parameters=(G, lam, p_sign),
    definitions={
        u: _GAP,
        noise: "Rabs (recentred lam r (jacobian s x r j + M lam r level) - jacobian s x r j)",
    },
    assumptions=(
        *_ROWS,
        "Rabs (jacobian s x r j) <= G",
        "Rabs (jacobian s x y j) <= G",
        "0 < level < 1",
        "is_probability (classes s) (dimension s) (M lam) (fun W => "
        "sign (recentred lam r (masked_gradient s W x r j) "
        f"- recentred lam y (masked_gradient s W x y j)) = sign ({_GAP})) p_sign",
    ),
)

_FGSM = "is_probability 2 (dimension s) (U lam) (fun W => fgsm s W x y j = {}sign ({})) {}"

ONE_SIGN = Setting(
    quantities={
        u: "the rival's entry of the gradient minus the label's, with two classes",
        p_true: "the probability under U(λ) that FGSM's step in that coordinate has u's sign",
        p_false: "the probability that it has the opposite sign",
    },
    objects="(s : scenario) (x : vec) (r y j : nat)",
    parameters=(lam, p_true, p_false),
    definitions={u: _GAP},
    assumptions=(
        "classes s = 2%nat",
        *_ROWS,
        _FGSM.format("", _GAP, p_true),
        _FGSM.format("- ", _GAP, p_false),
    ),
)

ANY_LAW = Setting(
    quantities={
        p_down: "the probability, under any one law of masks, that the direct attack lowers the "
        "first coordinate, for some constant network with m classes, at a point of the unit cube "
        "that it labels rightly"
    },
    objects="(P : (mat -> Prop) -> R)",
    parameters=(m, n),
    assumptions=("is_inner_probability P",),
    exists="(s : scenario) (F : network) (x : vec) (y : nat)",
    found=(p_down,),
    such_that=(
        "runs s F",
        "W_at F = (fun _ _ _ => 0)",
        "in_unit_cube n x",
        "classes s = m",
        "dimension s = n",
        "label s x = y",
        "p_down = P (fun W => direct s W x y O = -1)",
    ),
)
