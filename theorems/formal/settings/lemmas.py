"""The settings of the lemmas on independent variables."""

from sympy import Symbol, symbols

from theorems.formal.settings.setting import Setting

K, j = Symbol("K", integer=True, positive=True), Symbol("j", integer=True, nonnegative=True)
d, psi, r = symbols("d psi r", positive=True)
t = Symbol("t", nonnegative=True)
x_j, p_inside, p_apart, p_close, w_rest = symbols("x_j p_inside p_apart p_close w_rest", real=True)
_BOUNDED = "(forall i, (i < K)%nat -> density_at_most (Q i) d)"

WEIGHTED_SUM = Setting(
    quantities={
        p_inside: "the probability that a weighted sum of independent variables falls in a given "
        "interval of length t, where one of them has a density of at most d",
        x_j: "the weight of that one",
    },
    objects="(Q : law) (x : vec) (start : R)",
    parameters=(K, j, d, t, p_inside),
    definitions={x_j: "x j"},
    assumptions=(
        "is_law Q",
        "(j < K)%nat",
        "density_at_most (Q j) d",
        "is_probability K 1 Q (sum_between K x start (start + t)) p_inside",
    ),
)

SPACING = Setting(
    quantities={
        p_apart: "the probability that K independent variables, each with a density of at most d, "
        "all differ by more than ψ"
    },
    objects="(Q : law)",
    parameters=(K, d, psi, p_apart),
    assumptions=("is_law Q", _BOUNDED, "is_probability K 1 Q (all_apart K psi) p_apart"),
)

RACE = Setting(
    quantities={
        p_close: "the probability that the top two of K independent variables, each with a density "
        "of at most d, are within t",
        w_rest: "the mean of min(1, r(1 − w)), where w is the largest of their softmax weights",
    },
    objects="(Q : law)",
    parameters=(K, d, t, r, p_close, w_rest),
    assumptions=(
        "is_law Q",
        _BOUNDED,
        "is_probability K 1 Q (top_two_within K t) p_close",
        "is_mean K 1 Q (fun W => Rmin 1 (r * (1 - top_weight K W))) w_rest",
    ),
)
