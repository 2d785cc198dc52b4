"""Theorem 4.4: the direct attack in k steps, under U(λ)."""

from sympy import Abs, Eq, Symbol, symbols

from theorems import (
    BrokenStep,
    Case,
    Clause,
    Coq,
    Identity,
    Inequality,
    RateBound,
    Uses,
    Witness,
    Written,
)
from theorems.functions import T, any_of, g
from theorems.ledger.inequalities import N, t
from theorems.ledger.lemmas_4 import a
from theorems.ledger.small_scenarios import ONE_UNIT, far_corner, traps
from theorems.symbols import C, G, epsilon, k, lam, m, mu, n, rate, stride, theta

SMALL_GRADIENT = {"gradient below μ/2": G < mu / 2}
FURTHERMORE = [
    Clause(name="within ε", hypotheses={"λ above nμ/ε": lam > n * mu / epsilon}, bound=C + epsilon),
    Clause(
        name="within a factor 1 + ε",
        hypotheses={"λ above nμ/(εC)": lam * epsilon * C > n * mu},
        bound=(1 + epsilon) * C,
    ),
]
COUNTEREXAMPLE = {"scenario": ONE_UNIT, "lam": 20, "mu": 1, "steps": 1}

PRINTED = RateBound(
    id="theorem-4.4",
    title="Under U(λ) the k-step direct attack is within nμ/λ of chance",
    gist="""Under a mask from U(λ), the direct attack in several steps beats chance by at most a
    term that vanishes as λ grows.""",
    source="Yu and Gao, Theorem 4.4 and Appendix C",
    statement="""With a mask from $U(λ)$, the direct attack in $k$ steps (16) succeeds at most
    $nμ/λ$ more often than chance.""",
    law="U",
    attack="multistep",
    hypotheses={**SMALL_GRADIENT, "two or more classes": m >= 2},
    bound=C + n * mu / lam,
    clauses=FURTHERMORE,
    formal=Coq("theorem_4_4_refuted", refutes=True),
    witnesses=[
        Witness(
            """The attack steps right unless the label's entry of the mask is the largest of the
            three. That happens 2 times in 3 at every $λ$, while the bound falls to $1/2$.""",
            COUNTEREXAMPLE,
        ),
        Witness(
            "The same network breaks the first furthermore clause.",
            {**COUNTEREXAMPLE, "epsilon": "1/10", "clause": "within ε"},
        ),
        Witness(
            "And the second.",
            {**COUNTEREXAMPLE, "epsilon": "1/5", "clause": "within a factor 1 + ε"},
        ),
    ],
    broken_steps=[
        BrokenStep(
            name="the sign of the target's row minus the label's is uniform",
            replay="montecarlo.checks.signs:sign_depends_on_the_target",
            place="Appendix C",
            printed="The sign vector of the mask's row $n_x$ minus its row $y$ is uniform.",
            witness=Witness(
                "With three classes, one coordinate and $x = 1/2$, it is positive 2 times in 3.",
                COUNTEREXAMPLE,
            ),
            repair="It is uniform for each fixed target. Allow one try for each rival.",
        )
    ],
    false_if="""there are three or more classes and the target $n_x$ is the leading rival of the
    masked network, as substitution into (16) gives.""",
    true_if="there are two classes, or the target is fixed before the mask is drawn.",
    repair="theorem-4.4-repaired",
    notes=["The last clause prints $na$; it is read here as $nμ$."],
    cases=[
        Case(name="one unit", scenario=ONE_UNIT, steps=3),
        Case(name="far corner", scenario=far_corner(3, 3)),
        Case(name="far corner", scenario=far_corner(30, 3)),
    ],
)

z, u = symbols("z u", real=True)
LARGE_GAP_WINS = Inequality(
    "a gap above μ fixes the sign at every step",
    (z + u) * z > 0,
    given=(Abs(z) > mu) & (Abs(u) <= 2 * G),
)

SHARP = RateBound(
    id="theorem-4.4-sharp",
    title="With two classes, a smaller bound for several steps",
    source="A sharper Theorem 4.4, for m = 2",
    statement="""With two classes and a mask from $U(λ)$, the $k$-step attack fails at least $(1 -
    θ)^n$ times as often as chance does.""",
    law="U",
    attack="multistep",
    hypotheses={**SMALL_GRADIENT, "two classes": Eq(m, 2)},
    bound=1 - (1 - theta) ** n * (1 - C),
    formal=Coq("theorem_4_4_sharp"),
    proof=[
        LARGE_GAP_WINS,
        Uses("the law of a difference", "lemma-4.3", {a: mu}, given=mu <= 2 * lam),
        Inequality("the chance of a gap above μ", Eq(2 * (1 - T(lam, mu)), 1 - theta), by=[]),
        Written(
            "then the attack ends at a uniform corner",
            """The $n$ differences are independent and symmetric, so their signs are uniform and
            independent of their sizes. When all exceed $μ$, the $k$ steps add up to one corner.""",
            given=Eq(m, 2),
            gives=1 - rate >= (2 * (1 - T(lam, mu))) ** n * (1 - C),
        ),
    ],
    notes=[
        """The attack goes to a uniform corner unless some coordinate of the mask's two rows differs
        by less than $μ$.""",
        """On the network with traps, where $C = 0$, the measured rate comes as near to it as $G$ is
        to $μ/2$. That is computed, and not proved. It suggests that several steps do need $λ$ of
        order $nμ$.""",
    ],
    refines="theorem-4.4-binary",
)

BINARY = RateBound(
    id="theorem-4.4-binary",
    title="Under U(λ), with two classes, the k-step attack is within nμ/λ of chance",
    source="Theorem 4.4 for m = 2, following Appendix C",
    statement="""With two classes and a mask from $U(λ)$, the direct attack in $k$ steps succeeds at
    most $nμ/λ$ more often than chance.""",
    law="U",
    attack="multistep",
    hypotheses={**SMALL_GRADIENT, "two classes": Eq(m, 2)},
    bound=C + n * mu / lam,
    clauses=FURTHERMORE,
    formal=Coq("theorem_4_4_binary"),
    proof=[
        Uses("all gaps above μ, or else count a success", "theorem-4.4-sharp"),
        Identity(
            "the paper's form of 1 − θ",
            2 * (2 * lam - mu) ** 2 / (8 * lam**2),
            1 - (4 * lam * mu - mu**2) / (4 * lam**2),
        ),
        Inequality("θ is at most μ/λ", (theta <= mu / lam) & (theta <= 1), by=[]),
        Uses("all n gaps are likely", "bernoulli-inequality", {N: n, t: theta}),
        Inequality("within nθ of chance", rate <= C + n * theta),
    ],
    notes=[
        """Appendix C drops a factor $2^{-n}$ before its sum over corners, and uses the closed form
        of $T(λ, μ)$ beyond $μ = 2λ$. Neither slip harms the result."""
    ],
    cases=[Case(name="traps", scenario=traps(3), steps=3)],
)

p_gaps = Symbol("p_gaps", real=True)

REPAIRED = RateBound(
    id="theorem-4.4-repaired",
    title="Under U(λ) the k-step attack gets about one try per rival class",
    source="A repair of Theorem 4.4",
    statement="""With a mask from $U(λ)$, the direct attack in $k$ steps does no better than $m - 1$
    independent random corners, up to a term below $nμ/λ$.""",
    law="U",
    attack="multistep",
    hypotheses={**SMALL_GRADIENT, "λ at least μ": lam >= mu, "two or more classes": m >= 2},
    bound=any_of(m - 1, C) + any_of(n, mu / lam),
    clauses=[Clause(name="in linear form", hypotheses={}, bound=(m - 1) * C + n * mu / lam)],
    formal=Coq("theorem_4_4_repaired"),
    proof=[
        LARGE_GAP_WINS,
        Written(
            "all gaps are likely to exceed μ",
            """The target does not depend on the label's row of the mask. Given the other rows, each
            of its $n$ entries avoids an interval of length $2μ$ with probability at least
            $1 - μ/λ$.""",
            given=lam >= mu,
            gives=p_gaps >= (1 - mu / lam) ** n,
        ),
        Written(
            "m − 1 tries",
            """Then the attack ends at the corner given by the target's row minus the label's. Given
            the label's row, the $m - 1$ such corners are independent and alike, and each alone is
            uniform. The chance that one wins is concave in each one's chance, so Jensen's
            inequality applies, over that row and over the points.""",
            gives=rate <= any_of(m - 1, C) + 1 - p_gaps,
        ),
        Uses("linear in C", "bernoulli-inequality", {N: m - 1, t: C}, by=[]),
        Uses("linear in μ/λ", "bernoulli-inequality", {N: n, t: mu / lam}, by=["λ at least μ"]),
    ],
    notes=[
        """The proof needs ties between rivals to be broken without looking at the label's row of
        the mask, as taking the first does. At $x = 0$ the mask does not move the logits, so they
        can tie under every mask."""
    ],
    refines="theorem-4.4",
)

ONE_STEP = RateBound(
    id="theorem-4.4-one-step",
    title="In one step, the direct attack stays proportional to chance",
    source="A repair of Theorem 4.4, for k = 1",
    statement="""With a mask from $U(λ)$, the direct attack in one step succeeds with probability at
    most $(m - 1) g$, where $g$ is the bound of theorem-4.5-sharp for a single rival.""",
    law="U",
    attack="direct",
    hypotheses={**SMALL_GRADIENT, "two or more classes": m >= 2},
    bound=(m - 1) * g(C, n, theta),
    formal=Coq("theorem_4_4_one_step"),
    proof=[
        Uses("a fixed target", "theorem-4.5-sharp", given=Eq(m, 2)),
        Written(
            "a union over the targets",
            """The attack wins only if, for some rival $i$, the sign of row $i$ minus the label's
            row wins. For a fixed $i$ that vector has the law that it has with two classes.""",
            given=G < mu / 2,
            gives=rate <= (m - 1) * g(C, n, theta),
        ),
    ],
    refines="theorem-4.4",
)

CLIPPED = RateBound(
    id="theorem-4.4-clipped",
    title="With two classes, clipped PGD under one mask is near the clipped chance rate",
    source="Theorem 4.4 for the attack that people run",
    statement="""PGD takes $k$ steps along the signs of the loss's gradient, and keeps within $ρ$ of
    $x$ and within the unit cube. Let it start at $x$, which is in the cube, and let its steps add
    up to at least $ρ$. With two classes and one
    mask from $U(λ)$, it obeys the bound of theorem-4.4-sharp, where $C$ is the rate of a random
    corner that is clipped alike.""",
    law="U",
    attack="pgd+clip",
    hypotheses={**SMALL_GRADIENT, "two classes": Eq(m, 2), "steps that reach ρ": k * stride >= 1},
    bound=1 - (1 - C) * (1 - theta) ** n,
    clauses=[Clause(name="in linear form", hypotheses={}, bound=C + n * mu / lam)],
    formal=Coq("theorem_4_4_clipped"),
    proof=[
        Written(
            "all the steps go the same way",
            """With probability $(1 - θ)^n$, the two rows of the mask differ by more than $μ$ in
            every entry, and their signs are then a uniform corner. Each step follows those signs,
            so PGD ends at that corner, clipped.""",
            gives=(rate <= 1 - (1 - C) * (1 - theta) ** n) & (rate <= C + n * mu / lam),
        )
    ],
    notes=[
        """Steps that fall short of $ρ$ end inside the ball, where the label may change although it
        does at no corner. Nor may $C$ be the unclipped rate, for the same reason."""
    ],
    cases=[Case(name="traps", scenario=traps(3), steps=5)],
)

CLAIMS = [PRINTED, BINARY, REPAIRED, ONE_STEP, SHARP, CLIPPED]
