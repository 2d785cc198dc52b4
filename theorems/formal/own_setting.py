"""The setting of a formula that may speak of finite variables, or of a user's definitions."""

import re

import sympy
from sympy.core.function import AppliedUndef

from theorems.claims import COQ_NAME, Claim, Defined
from theorems.errors import InputError
from theorems.formal.setting import Setting
from theorems.formal.terms import RESERVED, is_natural
from theorems.probability.variables import Variable, is_random, read

# What terms.py prints for sums and for chance. FiniteSpec.v defines those that Spec.v does not.
_WORDS = "after certainly choose copies expectation finite_law is_finite_law private probability"
_WORDS += " seq sum_of total variance"


def definitions_of(claim: Claim) -> dict[sympy.Symbol, Defined]:
    return {s: meaning for s, meaning in claim.quantities.items() if isinstance(meaning, Defined)}


def type_of(defined: Defined) -> str:
    return " -> ".join([*("nat" if is_natural(s) else "R" for s in defined.arguments), "R"])


def speaks_of_chance(claim: Claim) -> bool:
    stated = _stated(claim)
    return is_random(stated) or stated.has(sympy.binomial, sympy.Sum)


def _stated(claim: Claim) -> sympy.Tuple:
    return read(
        sympy.Tuple(
            *claim.hypotheses.values(), sympy.true if claim.conclusion is None else claim.conclusion
        )
    )


def of_formula(claim: Claim) -> Setting:
    stated, own = _stated(claim), definitions_of(claim)
    variables = sorted({variable.name for variable in stated.atoms(Variable)})
    functions = sorted({(call.name, len(call.args)) for call in stated.atoms(AppliedUndef)})
    arguments = list(dict.fromkeys(s for defined in own.values() for s in defined.arguments))
    for symbol in arguments:
        if symbol in own:
            raise InputError(f"{symbol} is a quantity, so it cannot be the argument of another")
    words = [*variables, *(name for name, _ in functions)]
    words += [name for name, _ in {(d.name, (d.file, type_of(d))) for d in own.values()}]
    symbols = {symbol.name for symbol in (*stated.atoms(sympy.Symbol), *arguments, *own)}
    needed = _WORDS.split() if speaks_of_chance(claim) else []
    for name in [*words, *symbols]:
        is_taken = name in needed or (name in words and name in {*RESERVED, *symbols})
        # A variable's value is named as the variable, with a prime.
        is_primed = bool(variables) and name.endswith("'")
        if is_taken or is_primed or words.count(name) > 1 or not re.fullmatch(COQ_NAME, name):
            raise InputError(f"Coq cannot take {name!r} as the name of a symbol here")
    objects = [f"({' '.join(variables)} : finite_law R)"] if variables else []
    objects += [f"({name} : {' -> '.join(['R'] * (count + 1))})" for name, count in functions]
    return Setting(
        objects=" ".join(objects),
        parameters=arguments,
        definitions={s: " ".join([d.name, *map(str, d.arguments)]) for s, d in own.items()},
        assumptions=[f"is_finite_law {name}" for name in variables],
    )
