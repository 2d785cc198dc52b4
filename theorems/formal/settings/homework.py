"""The settings of the problem set."""

from sympy import Symbol, symbols

from theorems.formal.settings.setting import Setting
from theorems.symbols import n

r_any, r_corner, misfit = symbols("r_any r_corner misfit", real=True)
E_A, E_estimate, p_1, p_2, ratio_all = symbols("E_A E_estimate p_1 p_2 ratio_all", real=True)
N = Symbol("N", integer=True, positive=True)
N_units = Symbol("N_units", integer=True, nonnegative=True)
q = Symbol("q", nonnegative=True)

MARGIN = Setting(
    quantities={
        r_any: "a distance from each of the nine points within which some classifier gives that "
        "point's label",
        r_corner: "such a distance for the classifier max(a, b) − 3/2",
    },
    objects="(classifier : R -> R -> R)",
    parameters=(r_any,),
    assumptions=("keeps_margin classifier r_any",),
    found=(r_corner,),
    such_that=("keeps_margin (fun a b => Rmax a b - 3 / 2) r_corner",),
)

FIT = Setting(
    quantities={
        N_units: "the number of units of some network with one hidden layer and no output bias",
        misfit: "the sum of its errors |ŷ − y| at any N distinct labelled points",
    },
    objects="(X : nat -> vec) (Y : vec)",
    parameters=(n, N),
    assumptions=("(forall i k, (i < k < N)%nat -> exists j, (j < n)%nat /\\ X i j <> X k j)",),
    exists="(W : mat) (b alpha : vec)",
    found=(N_units, misfit),
    such_that=(
        "misfit = total (seq 0 N) (fun i => "
        "Rabs (output (After (Affine n W b) N_units (fun _ => alpha) (fun _ => 0)) (X i) O - Y i))",
    ),
)

SAMPLE = Setting(
    quantities={
        E_A: "the expectation of the mean response A of n participants, whose true answers are "
        "independent and yes with probability q",
        E_estimate: "the expectation of 2A − 1/2",
    },
    parameters=(n, q),
    definitions={
        E_A: "expected n q (fun answers => survey n answers (fun A => A))",
        E_estimate: "expected n q (fun answers => survey n answers (fun A => 2 * A - 1 / 2))",
    },
)

_ALL_YES = "survey n {} (fun A => indicator (A = 1))"

NEIGHBOURS = Setting(
    quantities={
        p_1: "the probability that the mean response of n participants falls in a given set",
        p_2: "that probability once any one participant's true answer is replaced",
        ratio_all: "how many times likelier it is that all respond yes if all answers are yes than "
        "if one is no",
    },
    objects="(answers : vec) (i : nat) (other : R) (event : R -> Prop)",
    parameters=(n,),
    definitions={
        p_1: "survey n answers (fun A => indicator (event A))",
        p_2: "survey n (set answers i other) (fun A => indicator (event A))",
        ratio_all: " / ".join(map(_ALL_YES.format, ("(fun _ => 1)", "(set (fun _ => 1) i 0)"))),
    },
    assumptions=("(forall j, In (answers j) [0; 1])", "(i < n)%nat", "In other [0; 1]"),
)
