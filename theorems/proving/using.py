"""What a `Uses` step may take from another claim, and what it must show first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sympy

from theorems.attack_names import ANY_ATTACK
from theorems.claims import ANY_LAW, Claim, RateBound
from theorems.errors import InputError
from theorems.formal.setting import existential
from theorems.probability.instances import Where
from theorems.proving.densities import require_law_of
from theorems.proving.domains import RATE_DOMAIN, budget_of
from theorems.proving.formulas import Unchecked, compare, substituted
from theorems.proving.premises import Premises
from theorems.symbols import L, beta, blind, d, epsilon, mu, q, rate, stride


@dataclass(frozen=True)
class Use:
    """It gives `conclusion` once `needs` follow. With none, `remark` may say why.

    `first` and `last` show what no formula says, of the attack and of the law.
    """

    needs: Mapping[str, sympy.Basic]
    conclusion: sympy.Basic | None
    remark: str = ""
    first: Callable[[Premises], None] | None = None
    last: Callable[[Premises], None] | None = None


def use_of(used: Claim, claim: Claim, where: Where) -> Use:
    use = Use({f"“{name}”": h for name, h in used.hypotheses.items()}, used.conclusion)
    if isinstance(used, RateBound):
        use = _use_of_bound(use, used, claim, where)
    if _means_the_same(used, claim, where):
        return use
    # Where Coq proves the claim, its steps only explain, and may draw on any result.
    is_told = not (claim.formal or isinstance(claim, RateBound))
    if is_told and not used.quantities.items() <= claim.quantities.items():
        names = ", ".join(map(str, used.quantities))
        remark = (
            f"{used.id} gives no fact unless {names} mean the same here; add its quantities to "
            "this claim, with quantities="
        )
        return Use({}, None, remark)
    return Use({}, None, use.remark)


def _use_of_bound(use: Use, used: RateBound, claim: Claim, where: Where) -> Use:
    of_the_law = [d, L] if used.law == ANY_LAW else []
    if set(where) - {mu, beta, epsilon, *used.parameters, *of_the_law}:
        raise InputError(
            "only mu, beta and epsilon of a rate's bound, its parameters, and d or L for any law, "
            "can be replaced"
        )
    subject = _subject(used, claim) if isinstance(claim, RateBound) else None
    if subject is None or not isinstance(claim, RateBound):
        # Its `rate` is another quantity, so only a written step can draw on it.
        remark = f"{used.id} is about {used.attack} under {used.masks}, so it gives no fact"
        return replace(use, conclusion=None, remark=remark)
    return Use(
        {**use.needs, **{f"on the range of {r.lhs}": r for r in RATE_DOMAIN}},
        used.conclusion if subject == rate else substituted(used.conclusion, {rate: subject}),
        first=partial(_require_attack_of, used, claim),
        last=partial(require_law_of, used, claim, where) if of_the_law else None,
    )


def _subject(used: RateBound, claim: RateBound) -> sympy.Symbol | None:
    """What the rate that `used` bounds is called in `claim`."""
    if used.law not in (claim.law, ANY_LAW):
        return None
    if used.covers(claim.attack):
        return rate
    return blind if used.covers(str(replace(claim.attack_name, blind=True))) else None


def _require_attack_of(used: RateBound, claim: RateBound, premises: Premises) -> None:
    theirs, ours = used.attack_name, claim.attack_name
    if theirs.base == ANY_ATTACK:
        asks_once = premises.show(compare(q, "==", 1))
        if not (asks_once or theirs.fresh_masks):
            raise Unchecked(f"{used.id} is about one query, and {claim.attack} may make more")
        if not (asks_once or ours.fresh_masks):
            raise Unchecked(
                f"{claim.attack} may make several queries under one mask, and two of them cancel "
                f"it (see any-attacker-one-mask); write {claim.attack}+fresh, or assume Eq(q, 1)"
            )
        return
    if claim.mentions(stride) and not used.mentions(stride):
        raise Unchecked(f"{used.id} is about the attack's usual step, and not about any stride")
    for budget in budget_of(used):
        if not theirs.asks_once and not premises.show(budget):
            raise Unchecked(f"{used.id} is about the attack's own budget, of {budget.rhs} queries")


def _means_the_same(used: Claim, claim: Claim, where: Mapping[Any, Any]) -> bool:
    """A quantity may depend on any symbol of its claim, so replacing one makes it another.

    Of one that merely exists, nothing follows for the value that another claim has in mind.
    """
    if not used.quantities:
        return True
    kept = all(symbol == value for symbol, value in where.items())
    return (
        kept
        and not existential(used.quantities)
        and used.quantities.items() <= claim.quantities.items()
    )
