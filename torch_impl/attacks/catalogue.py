"""Every attack by name: those that each family's file lists, and the user's own."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from theorems import attack_names
from theorems.errors import InputError, unknown_name
from torch_impl.attacks import apgd, baselines, gradient_sign, queries, square
from torch_impl.attacks.protocol import Attack
from torch_impl.attacks.queries import one_step_attack, query_attack

Function = TypeVar("Function", bound=Callable[..., Any])

MASKED, LOGITS = "+mask", "+logits"
# Weakest first, so that what is left after each attack is close to what it leaves alone.
_LISTED = [
    a for family in (baselines, queries, gradient_sign, apgd, square) for a in family.ATTACKS
]
BUILT_IN = {attack.name: attack.with_mask(False) for attack in _LISTED}
AUDIT_ORDER = {
    **{attack.name + MASKED * attack.masked: attack for attack in _LISTED if attack.in_audit},
    **{
        name + LOGITS: BUILT_IN[name].on_logits()
        for name in ("jsma", "apgd", "apgd-targeted", "square")
    },
}
CUSTOM: dict[str, Attack] = {}
attack_names.BUDGETS |= {
    name: attack.queries for name, attack in BUILT_IN.items() if attack.queries
}


def attack_named(name: str) -> Attack:
    attacks = BUILT_IN | CUSTOM
    if callable(name):
        raise InputError("give an attack by the name under which custom_attack registered it")
    if not isinstance(name, str) or name not in attacks:
        raise unknown_name("attack", name, attacks)
    return attacks[name]


def audit_attacks(names: Iterable[str]) -> dict[str, Attack]:
    """With "+mask" an attack sees the masked network, and with "+logits" what a head hides."""
    return {
        name: attack_named(name.removesuffix(LOGITS)).on_logits()
        if name.endswith(LOGITS)
        else attack_named(name.removesuffix(MASKED)).with_mask(name.endswith(MASKED))
        for name in ([names] if isinstance(names, str) else names)
    }


def custom_attack(name: str, *, queries: int | None = None) -> Callable[[Function], Function]:
    """Registers an attack under `name`, for rates, audits, claims and commands to use.

    The function gets what the paper's attacker sees, for a batch of N trials: the masked
    network's `output` (N, m) and `gradient` (N, m, n), the point `x` (N, n) and its label `y` (N).
    It returns a direction (N, n), and the attack moves by ρ along it: in l∞, along its signs.
    For random numbers, it takes a fifth argument named `generator`.

    With `queries`, it is a generator function of `x`, `y`, a `budget` and a torch `generator`. Up
    to `budget.queries` times it may ask `output, gradient = yield points`, about any points (N, n).
    It returns the points that it ends at, which are projected to within `budget.size` of x.
    """
    if not isinstance(name, str):
        raise InputError('custom_attack takes a name, as in @custom_attack("weakest-rival")')
    # Theorems, proofs and stored results speak of these by name, as in "pgd+clip".
    if attack_names.AttackName.read(name).base in (*BUILT_IN, attack_names.ANY_ATTACK):
        raise InputError(f"the attack {name!r} is built in; give yours another name")

    def register(function: Function) -> Function:
        _require_arguments(name, function, queries)
        if queries is not None:
            CUSTOM[name] = query_attack(name, function, queries)
        elif inspect.isgeneratorfunction(function):
            raise InputError(f"{name!r} yields queries, so it needs a budget, as in queries=10")
        else:
            CUSTOM[name] = one_step_attack(name, function)
        attack_names.register(name, CUSTOM[name].queries or None)
        return function

    return register


def _require_arguments(name: str, function: Callable[..., Any], queries: int | None) -> None:
    signature = inspect.signature(function)
    in_one_step = queries is None and not inspect.isgeneratorfunction(function)
    named = {"generator": None} if in_one_step and "generator" in signature.parameters else {}
    wanted = "output, gradient, x, y" if in_one_step else "x, y, budget, generator"
    try:
        signature.bind(*wanted.split(), **named)
    except TypeError:
        raise InputError(f"the attack {name!r} must take ({wanted}), not {signature}") from None
