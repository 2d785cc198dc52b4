"""The settings of bounds on an attack's rate."""

from dataclasses import replace

from theorems.attack_names import ANY_ATTACK
from theorems.claims import ANY_LAW, RateBound
from theorems.errors import InputError
from theorems.formal.setting import Setting
from theorems.symbols import G1, G2, B, C, G, L, blind, d, k, lam, m, n, q, rate, stride

OF_SCENARIO = {m: "classes s", n: "dimension s", C: "chance_rate s"}
_LAWS = {"M": "M lam", "U": "U lam"}
_ATTACKS = {"direct": "direct {}", "fgsm": "fgsm {}", "multistep": "multistep {} k"}
_BIAS = {B: "bias_at_most s B"}


def of_rate(claim: RateBound) -> tuple[Setting, list[str]]:
    """With whatever the claim concludes beyond its formulas."""
    name = claim.attack_name
    # Any law is given by the quantile function that all its entries share.
    quantile = "quantile" if name.base == ANY_ATTACK or claim.mentions(q) else "q"
    masks = f"fun _ => {quantile}" if claim.law == ANY_LAW else _LAWS.get(claim.law)
    further = []
    if masks and name.base == ANY_ATTACK and not claim.uniform:
        setting = _of_any_attack(masks, name.fresh_masks)
    elif masks and claim.attack == "pgd+clip" and not claim.uniform:
        setting = _of_clipped_pgd(masks)
    elif masks and str(replace(name, blind=False)) in _ATTACKS and not claim.mentions(stride):
        network = "(flattened s)" if name.blind else "s"
        subject = f"{network} ({masks}) ({_ATTACKS[name.base].format(network)})"
        setting = _of_a_papers_attack(subject, several_steps=name.base == "multistep")
        further = [f"each_corner_has {subject} ((1 / 2) ^ dimension s)"] if claim.uniform else []
    else:
        raise InputError(f"Coq has no form for {claim.attack!r} under the law {claim.law!r}")
    constants, assumed = _of_law(claim, quantile)
    own_law = [f"({quantile} : R -> R)"] if claim.law == ANY_LAW else []
    return replace(
        setting,
        objects=" ".join(filter(None, ["(s : scenario)", *own_law, setting.objects])),
        parameters=(m, rate, *constants, *setting.parameters),
        assumptions=("well_formed s", *assumed, *setting.assumptions),
    ), further


def _of_law(claim: RateBound, quantile: str) -> tuple[list[object], list[str]]:
    if claim.law != ANY_LAW:
        return [lam], []
    assumed = {L: f"curvature_at_most {quantile} L"} if claim.smooth else {}
    if claim.unimodal:
        assumed[d] = f"unimodal_at_most {quantile} d"
    elif claim.mentions(d) or not assumed:
        assumed[d] = f"density_at_most {quantile} d"
    return list(assumed), list(assumed.values())


def _of_a_papers_attack(subject: str, several_steps: bool) -> Setting:
    return Setting(
        parameters=[k] if several_steps else [],
        definitions=OF_SCENARIO | ({} if several_steps else {k: "1%nat"}),
        assumptions=[f"is_rate {subject} rate"],
        when_used={G: f"gradient_at_most s {'k' if several_steps else 1} G"} | _BIAS,
    )


def _of_clipped_pgd(masks: str) -> Setting:
    return Setting(
        parameters=[k, stride],
        definitions=OF_SCENARIO | {C: "clipped_chance_rate s"},
        assumptions=["points_in_unit_cube s", f"is_clipped_rate s ({masks}) stride k rate"],
        when_used={G: "gradient_within s (radius s) G"} | _BIAS,
    )


def _of_any_attack(masks: str, several_queries: bool) -> Setting:
    subject = f"s ({masks}) goal A"
    norms = {
        G: "entries_at_most s q A G",
        G1: "mean_sum_at_most s q A G1",
        G2: "frobenius_at_most s q A G2",
    }
    one_query = {} if several_queries else {q: "1%nat"}
    return Setting(
        objects="(goal : vec -> nat -> vec -> Prop) (A : vec -> nat -> attacker)",
        parameters=[q],
        definitions=OF_SCENARIO | {blind: f"blind_rate {subject}"} | one_query,
        assumptions=[f"rate <= attack_rate {subject}"],
        when_used=norms | _BIAS,
    )
