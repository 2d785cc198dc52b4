"""What the symbols of a claim stand for, in words and in the terms of Spec.v."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Symbol, symbols

from theorems.symbols import MEANINGS, B, C, G, k, lam, m, n, rate


@dataclass(frozen=True)
class Setting:
    """The objects that a statement ranges over, and how they give its quantities their values.

    `parameters` are the symbols that `assumptions` mention. Each of `when_used` is assumed only if
    the claim mentions its symbol.
    """

    quantities: Mapping[Symbol, str]
    objects: str = ""
    parameters: Sequence[Symbol] = ()
    definitions: Mapping[Symbol, str] = field(default_factory=dict)
    assumptions: Sequence[str] = ()
    when_used: Mapping[Symbol, str] = field(default_factory=dict)


_OF_SCENARIO = {m: "classes s", n: "dimension s", C: "chance_rate s"}
_LAWS = {"M": "M lam", "U": "U lam"}
_ATTACKS = {"direct": "direct s", "fgsm": "fgsm s", "multistep": "multistep s k"}


def of_rate(law: str, attack: str) -> tuple[Setting, str] | None:
    """The setting of a bound on a rate, and what it means for the direction to be uniform."""
    if law not in _LAWS or attack not in _ATTACKS:
        return None
    subject, several = f"s ({_LAWS[law]}) ({_ATTACKS[attack]})", attack == "multistep"
    setting = Setting(
        quantities={},
        objects="(s : scenario)",
        parameters=(m, lam, rate, *[k] * several),
        definitions=_OF_SCENARIO | ({} if several else {k: "1%nat"}),
        assumptions=("well_formed s", f"is_rate {subject} rate"),
        when_used={G: f"gradient_at_most s {'k' if several else 1} G", B: "bias_at_most s B"},
    )
    return setting, f"each_corner_has {subject} ((1 / 2) ^ dimension s)"


K, j = Symbol("K", integer=True, positive=True), Symbol("j", integer=True, nonnegative=True)
d, psi, r = symbols("d psi r", positive=True)
t = Symbol("t", nonnegative=True)
x_j, p_corner, p_inside, p_apart, p_close, w_rest = symbols(
    "x_j p_corner p_inside p_apart p_close w_rest", real=True
)
_BOUNDED = "(forall i, (i < K)%nat -> density_at_most (Q i) d)"

ANY_ATTACK = Setting(
    quantities={
        p_corner: "the probability of each sign vector at each point, under any law and attack",
        **{symbol: MEANINGS[symbol] for symbol in (n, rate, C)},
    },
    objects="(s : scenario) (Q : law) (A : attack)",
    parameters=(p_corner, rate),
    definitions={symbol: _OF_SCENARIO[symbol] for symbol in (n, C)},
    assumptions=("well_formed s", "is_rate s Q A rate", "each_corner_has s Q A p_corner"),
)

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

# The first is for a formula that holds for all values of its symbols.
SETTINGS = (Setting(quantities={}), ANY_ATTACK, WEIGHTED_SUM, SPACING, RACE)
