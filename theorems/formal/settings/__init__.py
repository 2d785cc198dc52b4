"""The settings that Coq knows. A claim chooses one by its `quantities`.

Like Spec.v, these files are trusted: they say in Coq what each quantity's words mean.
"""

from collections.abc import Mapping

from sympy import Symbol

from theorems.formal.settings import (
    attackers,
    existence,
    homework,
    lemmas,
    networks,
    rates,
    saturation,
)
from theorems.formal.settings.setting import Setting

SETTINGS = (
    Setting(quantities={}),  # a formula that holds for all values of its symbols
    rates.ANY_ATTACK,
    *(
        value
        for module in (attackers, existence, homework, lemmas, networks, saturation)
        for value in vars(module).values()
        if isinstance(value, Setting)
    ),
)


def existential(quantities: Mapping[Symbol, str]) -> list[Symbol]:
    """Those of which a claim says only that some values will do."""
    known = (s for s in SETTINGS if s.quantities.items() <= quantities.items())
    return sorted({symbol for setting in known for symbol in setting.found}, key=str)
