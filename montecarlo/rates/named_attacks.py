"""From the name that a user or a claim gives to the attack whose rate is measured."""

from dataclasses import replace
from functools import cache

from theorems import symbols
from theorems.claims import RateBound
from theorems.comparison import admits
from theorems.errors import InputError
from torch_impl.attacks.budgets import NORMS, check_norm
from torch_impl.attacks.catalogue import CUSTOM, attack_named
from torch_impl.attacks.protocol import FRESH, L2, MOST_QUERIES, Access, Attack
from torch_impl.attacks.unclipped import query_count


def rate_attack(
    name: str,
    steps: int | None = None,
    queries: int | None = None,
    norm: str | None = None,
    fresh_masks: bool = False,
) -> Attack:
    """The attack of that name, if it has a rate. What is not given is as usual for it.

    The name may end in "+l2" or "+fresh", which is how a claim says `norm` and `fresh_masks`.
    """
    base, named_norm, named_fresh = split_name(name)
    attack = attack_named(base)
    if attack.access is not Access.GRADIENTS:
        raise InputError(
            f"the attack {base!r} sees {attack.access.value}, and a rate is that of an attack on "
            "the masked network; audit it instead"
        )
    norm = named_norm if norm is None else check_norm(norm)
    if norm == "l2" and norm not in attack.norms:
        raise InputError(f"the attack {base!r} has no form in the l2 norm")
    attack = attack if steps is None else attack.with_steps(steps)
    attack = attack if queries is None else attack.with_queries(queries)
    if (fresh_masks or named_fresh) and query_count(attack) > 1:
        # The shortcut, and the exact rates that rest on it, take one mask for all steps.
        attack = replace(attack, fresh_masks=True, weights=None)
    return replace(attack, norm=norm)


def split_name(name: str) -> tuple[str, str, bool]:
    """The attack's own name, its norm, and whether its masks are fresh."""
    if isinstance(name, str) and name not in CUSTOM:
        if name.endswith(L2):
            base, _, fresh = split_name(name.removesuffix(L2))
            return base, "l2", fresh
        if name.endswith(FRESH):
            return *split_name(name.removesuffix(FRESH))[:2], True
    return name, "linf", False


def attack_of(claim: RateBound, steps: int | None = None, queries: int | None = None) -> Attack:
    """A budget that is not given is the attack's own, or the nearest that the hypotheses allow."""
    if queries is None and (usual := rate_attack(claim.attack).queries):
        queries = _nearest_budget(claim, usual)
    return rate_attack(claim.attack, steps, queries)


@cache
def _nearest_budget(claim: RateBound, usual: int) -> int:
    budgets = sorted(range(1, MOST_QUERIES + 1), key=lambda budget: abs(budget - usual))
    return next((budget for budget in budgets if admits(claim, {symbols.q: budget})), usual)


def speaks_of(claim: RateBound, attack: Attack) -> bool:
    """Whether the claim is about this attack, in any norm and under fixed or fresh masks."""
    suffixes = claim.attack.removeprefix(split_name(claim.attack)[0])
    return claim.covers(attack.name + suffixes, attack.steps)


def unmet_setting(claim: RateBound, attack: Attack) -> str | None:
    """What the claim takes for granted of the norm and the masks, if that is not so here."""
    _, norm, fresh = split_name(claim.attack)
    if norm != attack.norm:
        return f"an attack in the {NORMS[norm]} norm"
    if fresh != attack.fresh_masks and query_count(attack) > 1:
        return "a fresh mask for each query" if fresh else "one mask for all queries"
    return None


def covers(claim: RateBound, attack: Attack) -> bool:
    return speaks_of(claim, attack) and not unmet_setting(claim, attack)
