"""From the name that a user or a claim gives to the attack whose rate is measured."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

from constructions.typed_input import read_positive
from theorems import symbols
from theorems.attack_names import ANY_ATTACK, BUDGETS, AttackName
from theorems.claims import RateBound
from theorems.comparison import admits
from theorems.errors import InputError
from theorems.floats import simplest_fraction
from torch_impl.attacks.budgets import NORMS, check_norm
from torch_impl.attacks.catalogue import attack_named
from torch_impl.attacks.protocol import MOST_QUERIES, Access, Attack
from torch_impl.attacks.unclipped import query_count

# A claim about any attack is measured and searched with these. The last needs fresh masks.
_REPRESENTATIVES = ("fgsm", "label-descent", "multistep+fresh")


def rate_attack(
    name: str,
    steps: int | None = None,
    queries: int | None = None,
    norm: str | None = None,
    fresh_masks: bool = False,
    *,
    clip: bool = False,
    step_size: Any = None,
    blind: bool = False,
) -> Attack:
    """The attack of that name, if it has a rate. What is not given is as usual for it.

    The name may end in "+l2", "+clip", "+fresh" or "+blind", which is how a claim says those.
    """
    named = AttackName.read(name)
    attack = attack_named(named.base)
    if attack.access is not Access.GRADIENTS:
        raise InputError(
            f"the attack {named.base!r} sees {attack.access.value}, and a rate is that of an "
            "attack on the masked network; audit it instead"
        )
    norm = named.norm if norm is None else check_norm(norm)
    if norm == "l2" and norm not in attack.norms:
        raise InputError(f"the attack {named.base!r} has no form in the l2 norm")
    attack = attack if steps is None else attack.with_steps(steps)
    attack = attack if queries is None else attack.with_queries(queries)
    if step_size is not None:
        attack = attack.with_step_size(read_positive(step_size, "step_size"))
    fresh_masks = (fresh_masks or named.fresh_masks) and query_count(attack) > 1
    clip = clip or named.clip
    if fresh_masks or step_size is not None or (clip and attack.steps > 1):
        # The shortcut, and the exact rates that rest on it, take one mask and a straight path.
        attack = replace(attack, weights=None)
    return replace(
        attack, norm=norm, clip=clip, fresh_masks=fresh_masks, blind=blind or named.blind
    )


def attack_names(claim: RateBound) -> list[str]:
    """Its own attack, or if it speaks of any attack, some of those."""
    name = claim.attack_name
    if name.base != ANY_ATTACK:
        return [claim.attack]
    return list(_REPRESENTATIVES if name.fresh_masks else _REPRESENTATIVES[:-1])


def attack_of(
    claim: RateBound,
    steps: int | None = None,
    queries: int | None = None,
    name: str | None = None,
    step_size: Any = None,
) -> Attack:
    """A budget that is not given is the attack's own, or the nearest that the hypotheses allow.

    `name` chooses among the attacks that the claim speaks of.
    """
    name = name or attack_names(claim)[0]
    if queries is None and (usual := rate_attack(name).queries):
        queries = _nearest_budget(claim, usual)
    return rate_attack(name, steps, queries, step_size=step_size)


@cache
def _nearest_budget(claim: RateBound, usual: int) -> int:
    budgets = sorted(range(1, MOST_QUERIES + 1), key=lambda budget: abs(budget - usual))
    return next((budget for budget in budgets if admits(claim, {symbols.q: budget})), usual)


def stride_of(attack: Attack, rho: float) -> Fraction:
    """The length of one of its steps, over ρ. It means nothing if they have no one size."""
    if attack.step_size is None or not rho:
        return Fraction(attack.path_length or 1, attack.steps)
    return attack.step_size / simplest_fraction(rho)


def speaks_of(claim: RateBound, attack: Attack) -> bool:
    """Whether the claim is about this attack, whatever its norm, its clipping and its masks."""
    name = replace(claim.attack_name, base=attack.name, blind=attack.blind)
    return claim.covers(str(name), attack.steps)


def unmet_setting(claim: RateBound, attack: Attack) -> str | None:
    """What the claim takes for granted of how the attack is run, if that is not so here."""
    name, several = claim.attack_name, query_count(attack) > 1
    is_general = name.base == ANY_ATTACK
    if not is_general or claim.mentions(symbols.C):
        if name.norm != attack.norm:
            return f"an attack in the {NORMS[name.norm]} norm"
        if name.clip != attack.clip:
            return "clipping to [0, 1]" if name.clip else "no clipping"
    if several and is_general and not name.fresh_masks:
        return "one query"
    if several and name.fresh_masks != attack.fresh_masks:
        return "a fresh mask for each query" if name.fresh_masks else "one mask for all queries"
    if claim.mentions(symbols.stride) and not attack.path_length:
        return "an attack with a step size"
    if attack.step_size is not None and not (is_general or claim.mentions(symbols.stride)):
        return "the attack's usual step size"
    own = BUDGETS.get(name.base, attack.queries)
    if attack.queries != own and not claim.mentions(symbols.q):
        return f"the attack's own budget, of {own} queries"
    return None


def covers(claim: RateBound, attack: Attack) -> bool:
    return speaks_of(claim, attack) and not unmet_setting(claim, attack)
