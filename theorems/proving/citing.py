"""A `Uses` step: another claim, with values of this one's in place of its symbols."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy.core.function import AppliedUndef, UndefinedFunction

from theorems.claims import Claim, RateBound
from theorems.errors import InputError, unknown_name
from theorems.evaluation import exact_expression
from theorems.notation import formula
from theorems.probability.instances import Where, needs_of_values, put_in, statistics_in
from theorems.probability.listing import Listing
from theorems.probability.variables import Variable, is_any_function, is_random, read, variables_in
from theorems.proving import rules
from theorems.proving.formulas import Unchecked, substituted, variables_of_calculus
from theorems.proving.obligations import Obligation, as_number, statement_of
from theorems.proving.premises import Premises
from theorems.proving.using import use_of
from theorems.steps import Uses
from theorems.symbols import MEANINGS


def citation(step: Uses, claim: Claim, used: Claim, listing: Listing) -> Obligation:
    where = _read_where(step.where, used)
    if step.clause is not None:
        if not isinstance(used, RateBound):
            raise InputError(f"{used.id} is not a bound on a rate, so it has no clauses")
        used = used.of_clause(step.clause)
    use = use_of(used, claim, where)
    needs = {name: read(need) for name, need in use.needs.items()}
    stated = read(sympy.true if use.conclusion is None else use.conclusion)
    symbols = {key: value for key, value in where.items() if isinstance(key, sympy.Symbol)}
    # A variable of calculus would capture a symbol of the same name.
    inner = variables_of_calculus(sympy.Tuple(stated, *needs.values()))
    for symbol in inner & sympy.Tuple(*symbols.values()).free_symbols:
        raise InputError(f"{symbol} is a variable of calculus in {used.id}; rename yours")

    # To the rule, each statistic is one more symbol that is given a value.
    statistics = statistics_in([stated, *needs.values()])
    stand_ins = {part: sympy.Dummy(real=True) for part in statistics}
    *bare_needs, bare = (substituted(each, stand_ins) for each in (*needs.values(), stated))
    for call in sympy.Tuple(bare, *bare_needs).atoms(AppliedUndef):
        if call.func in where:
            raise InputError(f"{call.func} can be replaced only where it is applied to chance")
    given = symbols | {stand_ins[part]: put_in(part, where) for part in statistics}
    plain = {symbol: listing.plain(value) for symbol, value in given.items()}
    fact = substituted(bare, given)
    named = {
        f"{name}, which here is {formula(substituted(need, given))},": need
        for name, need in zip(needs, bare_needs, strict=True)
    }
    loose = _without_values(used, claim, where, [stated, *needs.values()])

    def rule(premises: Premises) -> None:
        if use.first:
            use.first(premises)
        try:
            rules.instance(premises, named, bare, plain)
        except Unchecked as cause:
            offer = f"{used.id} would give {formula(fact)}, but " if fact != sympy.true else ""
            raise Unchecked(f"{offer}{cause}", cause.denial) from None
        if use.last:  # by now its d and L are shown to be defined, and positive
            use.last(premises)

    met = sympy.And(*(substituted(need, plain) for need in bare_needs))
    chance = [need for value in given.values() for need in listing.needs(value)]
    chance += needs_of_values(statistics, where, listing) if statistics else []
    return Obligation(fact, rule, met, use.conclusion is None, use.remark or loose, chance)


def _replaceable(formulas: Iterable[sympy.Basic]) -> dict[str, Any]:
    """Its symbols, its variables of any law, and its unknown functions, by name."""
    whole = sympy.Tuple(*formulas)
    functions = {call.func for call in sympy.Tuple(*statistics_in(whole)).atoms(AppliedUndef)}
    found = [*whole.free_symbols, *(v for v in whole.atoms(Variable) if v.is_any), *functions]
    return {key.name: key for key in sorted(found, key=str)}


def _read_where(where: Mapping[Any, Any], used: Claim) -> Where:
    known = _replaceable([*statement_of(used), *getattr(used, "formulas", ())])
    found = {}
    for given, value in where.items():
        if str(given) not in known:
            raise unknown_name(f"symbol of {used.id}:", str(given), sorted(known))
        key = known[str(given)]
        found[key] = (
            _function(key, value, used) if isinstance(key, UndefinedFunction) else as_number(value)
        )
        if isinstance(key, sympy.Symbol) and variables_in(found[key]):
            raise InputError(f"{key} is a number in {used.id}, and {formula(found[key])} is random")
    return found


def _function(key: Any, given: Any, used: Claim) -> sympy.Lambda:
    if not is_any_function(key):
        raise InputError(f"{key} is declared more than real in {used.id}, so none can replace it")
    calls = sympy.Tuple(*statement_of(used)).atoms(key)
    counts = {len(call.args) for call in calls}
    if not isinstance(given, sympy.Lambda) or {len(given.variables)} != counts or is_random(given):
        raise InputError(
            f"{key} is a function in {used.id}; give a sympy.Lambda of {min(counts)} symbols, with "
            "nothing random in it"
        )
    if any(
        v != sympy.Symbol(v.name) and v != sympy.Symbol(v.name, real=True) for v in given.variables
    ):
        raise InputError(f"{key} may be given any numbers, so declare its symbols real and no more")
    return exact_expression(given)


def _without_values(used: Claim, claim: Claim, where: Where, formulas: list[sympy.Basic]) -> str:
    """A remark on those of its symbols that are left as they are, and mean nothing in `claim`."""
    ours = [*_replaceable(statement_of(claim)).values(), *where, *used.quantities]
    ours += MEANINGS if isinstance(used, RateBound) else ()
    loose = [name for name, key in _replaceable(formulas).items() if key not in ours]
    if not loose:
        return ""
    example = ", ".join(f'"{name}": …' for name in loose)
    return (
        f"{used.id} is left in its own {', '.join(loose)}, which this claim does not speak of; "
        f"give the step {{{example}}}"
    )
