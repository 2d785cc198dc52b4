"""Every attack by name: those that each family's file lists, and the user's own."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

from theorems.errors import InputError, RelubiasWarning, unknown_name
from torch_impl.attacks import apgd, baselines, gradient_sign, square
from torch_impl.attacks.custom import checked_signs, one_step
from torch_impl.attacks.protocol import Access, Attack, Direction

MASKED = "+mask"
# Weakest first, so that what is left after each attack is close to what it leaves alone.
AUDIT_ORDER = {
    attack.name + MASKED * attack.masked: attack
    for family in (baselines, gradient_sign, apgd, square)
    for attack in family.ATTACKS
}
BUILT_IN = {
    name: attack.with_mask(False) for attack in AUDIT_ORDER.values() for name in attack.names
}
CUSTOM: dict[str, Attack] = {}


def attack_named(name: str) -> Attack:
    attacks = BUILT_IN | CUSTOM
    if not isinstance(name, str) or name not in attacks:
        raise unknown_name("attack", name, attacks)
    return BUILT_IN.get(name, attacks[name])


def audit_attacks(names: Iterable[str]) -> dict[str, Attack]:
    """A name with "+mask" is that attack on the masked network."""
    return {
        name: attack_named(name.removesuffix(MASKED)).with_mask(name.endswith(MASKED))
        for name in ([names] if isinstance(names, str) else names)
    }


def custom_attack(name: str) -> Callable[[Direction], Direction]:
    """Registers a one-step attack under `name`, for rates, audits, claims and commands to use.

    The function gets what the paper's attacker sees, for a batch of N trials: the masked
    network's `output` (N, m) and `gradient` (N, m, n), the point `x` (N, n) and its label `y` (N).
    It returns a direction (N, n), and the attack moves by ρ along its signs.
    """
    if not isinstance(name, str):
        raise InputError('custom_attack takes a name, as in @custom_attack("weakest-rival")')
    if name in BUILT_IN:
        # Theorems and their proofs speak of these by name.
        if BUILT_IN[name].weights:
            raise InputError(f"the attack {name!r} is built in; give yours another name")
        message = f"{name!r} is also a built-in attack: rates will run yours, and audits that one"
        warnings.warn(message, RelubiasWarning, stacklevel=2)

    def register(direction: Direction) -> Direction:
        signs = partial(checked_signs, name, direction)
        CUSTOM[name] = Attack(name, Access.GRADIENTS, partial(one_step, signs), direction=signs)
        return direction

    return register
