"""The settings of the head that makes any network a bias classifier, and of the band it leaves."""

from sympy import Symbol, symbols

from theorems.formal.settings.setting import Setting
from theorems.symbols import m, n

delta = Symbol("delta", positive=True)
added = Symbol("added", integer=True, nonnegative=True)
lead, misfit, F_off, B_off, W_off = symbols("lead misfit F_off B_off W_off", real=True)
reach, drift = symbols("reach drift", real=True)

# F is found before any point is named, so one network serves them all.
HEAD = Setting(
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

NEAR_ORIGIN = Setting(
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
