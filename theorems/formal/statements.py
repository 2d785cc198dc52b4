"""A claim as a Coq proposition. It is printed from the claim, and never typed a second time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy

from theorems.attack_names import ANY_ATTACK
from theorems.claims import COQ_NAME, Claim, Clause, RateBound
from theorems.errors import InputError
from theorems.formal.own_setting import definitions_of, of_formula, speaks_of_chance
from theorems.formal.rate_setting import of_rate
from theorems.formal.setting import Setting
from theorems.formal.terms import RESERVED, in_order, is_natural, proposition, term
from theorems.probability.variables import read
from theorems.symbols import THETA_FORMULA, epsilon, m, rate, theta, x_norm

_WIDTH = 96


@dataclass(frozen=True)
class Statement:
    """For all `binders`, the `premises` imply the `conclusions` and `clauses` for some `found`."""

    binders: str
    definitions: Sequence[str]
    premises: Sequence[str]
    found: str
    conclusions: Sequence[str]
    clauses: Sequence[str]

    def __str__(self) -> str:
        lines = [f"forall {self.binders},"] if self.binders else []
        lines += _filled(self.definitions) + _filled(f"{p} ->" for p in self.premises)
        lines += [f"exists {self.found},"] if self.found else []
        *first, last = [*self.conclusions, *self.clauses]
        lines += [*(f"{part} /\\" for part in first), last]
        return "\n  ".join("\n    ".join(_broken(line)) for line in lines)


def formal_statement(claim: Claim) -> str:
    """The type that the claim's Coq theorem must have."""
    stated = statement(claim)
    if not (claim.formal and claim.formal.refutes):
        return str(stated)
    if isinstance(claim, RateBound):  # which is false even of real networks
        stated = replace(stated, premises=["(exists F, runs s F)", *stated.premises])
    # The main statement is false, and so is each clause that a witness breaks.
    broken = {witness.values.get("clause") for witness in claim.witnesses}
    false = [replace(stated, clauses=())]
    false += [
        replace(stated, conclusions=(), clauses=[text])
        for clause, text in zip(getattr(claim, "clauses", ()), stated.clauses, strict=True)
        if clause.name in broken
    ]
    return " /\\\n".join(f"~ ({part})" for part in false)


def trusted_files(claim: Claim) -> list[str]:
    """Those that define the words of its statement, without their ending."""
    leaks = isinstance(claim, RateBound) and (
        claim.attack_name.base == ANY_ATTACK or claim.unimodal or claim.smooth
    )
    named = claim.quantities.trusted if isinstance(claim.quantities, Setting) else ()
    return ["Spec", *named, *["LeakSpec"] * leaks, *["FiniteSpec"] * speaks_of_chance(claim)]


def statement(claim: Claim) -> Statement:
    if claim.conclusion is None:
        raise InputError("a claim needs a conclusion, as a formula, to be stated in Coq")
    setting, further = _setting(claim)
    hypotheses, clauses = list(map(read, claim.hypotheses.values())), getattr(claim, "clauses", ())
    conclusion = read(claim.conclusion)
    if isinstance(claim, RateBound):
        hypotheses.insert(0, m >= 2)
    formulas = [conclusion, *hypotheses]
    everywhere = [*formulas, *(f for clause in clauses for f in _formulas(clause))]
    defined = {theta: term(THETA_FORMULA)} if sympy.Tuple(*everywhere).has(theta) else {}
    everywhere += [*setting.parameters, *setting.found]
    _require_distinct_names(everywhere, setting)
    # ε belongs to the clauses, unless the claim itself mentions it.
    symbols = _free(everywhere) - ({epsilon} - _free(formulas))
    defined = {s: d for s, d in setting.definitions.items() if s in symbols} | defined
    at_points = isinstance(claim, RateBound)
    if at_points and x_norm in _free([claim.conclusion, *(c.bound for c in clauses)]):
        raise InputError("Coq has no form for |x|∞ in a bound, as it differs from point to point")
    if assumed := _free([*hypotheses, *_conditions(claim.conclusion)]) & set(setting.found):
        raise InputError(f"the claim finds a value of {min(map(str, assumed))}, so it assumes none")
    bound = sorted(symbols - {*defined, *setting.found, *([x_norm] if at_points else [])}, key=str)
    premises = [
        *setting.assumptions,
        *(text for symbol, text in setting.when_used.items() if symbol in symbols),
        *(sign for symbol in bound if symbol != rate for sign in _signs(symbol)),
        *(_hypothesis(relation, at_points) for relation in hypotheses),
    ]
    main = in_order(map(proposition, sympy.And.make_args(conclusion)))
    return Statement(
        " ".join(filter(None, [setting.objects, _binders(bound)])),
        [f"let {symbol.name} := {value} in" for symbol, value in defined.items()],
        list(dict.fromkeys(premises)),
        " ".join(filter(None, [setting.exists, _binders(setting.found)])),
        [*setting.such_that, *main, *further],
        [_clause(clause, symbols) for clause in clauses],
    )


def _setting(claim: Claim) -> tuple[Setting, list[str]]:
    """With whatever the claim concludes beyond its formulas."""
    if isinstance(claim, RateBound) and not claim.quantities:
        return of_rate(claim)
    if not isinstance(claim, RateBound) and len(definitions_of(claim)) == len(claim.quantities):
        return of_formula(claim), []
    if isinstance(claim.quantities, Setting) and not isinstance(claim, RateBound):
        return claim.quantities, []
    raise InputError(f"Coq has no form for the quantities {', '.join(map(str, claim.quantities))}")


def _conditions(conclusion: sympy.Basic) -> Iterator[sympy.Basic]:
    """Its parts that are not plainly asserted."""
    for part in sympy.And.make_args(conclusion):
        if isinstance(part, sympy.Implies):
            yield from (part.args[0], *_conditions(part.args[1]))
        elif not part.is_Relational:
            yield part


def _formulas(clause: Clause) -> list[sympy.Basic]:
    return [clause.bound, *clause.hypotheses.values()]


def _free(formulas: Iterable[sympy.Basic]) -> set[sympy.Symbol]:
    return set().union(*(formula.free_symbols for formula in formulas))


def _require_distinct_names(formulas: Sequence[sympy.Basic], setting: Setting) -> None:
    """Coq knows a symbol by its name alone."""
    symbols = set().union(*(formula.atoms(sympy.Symbol, type(theta)) for formula in formulas))
    own = {*setting.parameters, *setting.found, *setting.definitions, *setting.when_used}
    names = Counter(symbol.name for symbol in symbols | own)
    words = set(re.findall(COQ_NAME, setting.text()))
    taken = RESERVED | words & {symbol.name for symbol in _free(formulas) - own}
    for symbol in sorted(symbols, key=str):
        if names[symbol.name] > 1:
            raise InputError(f"two different symbols are named {symbol.name}")
        if symbol.name in taken or not re.fullmatch(COQ_NAME, symbol.name):
            raise InputError(f"Coq cannot take {symbol.name!r} as the name of a symbol")
        if not symbol.is_real or (symbol.is_integer and not is_natural(symbol)):
            raise InputError(f"declare {symbol.name} real, or an integer that is not negative")


def _binders(symbols: Sequence[sympy.Symbol]) -> str:
    groups = {"nat": [s.name for s in symbols if is_natural(s)]}
    groups["R"] = [s.name for s in symbols if not is_natural(s)]
    return " ".join(f"({' '.join(names)} : {kind})" for kind, names in groups.items() if names)


def _signs(symbol: sympy.Symbol) -> list[str]:
    """Leaving out any other assumption only makes the statement stronger."""
    if is_natural(symbol):
        return [f"(0 < {symbol.name})%nat"] if symbol.is_positive else []
    if symbol.is_positive:
        return [f"0 < {symbol.name}"]
    return [f"0 <= {symbol.name}"] if symbol.is_nonnegative else []


def _hypothesis(relation: sympy.Basic, at_points: bool) -> str:
    if at_points and relation.has(x_norm):
        norm = "let x_norm := sup_norm (dimension s) x in"
        return f"at_each_point s (fun x _ => {norm} {proposition(relation)})"
    return proposition(relation)


def _clause(clause: Clause, outer: set[sympy.Symbol]) -> str:
    own = sorted(_free(_formulas(clause)) - outer, key=str)
    parts = [sign for symbol in own for sign in _signs(symbol)]
    parts += [_hypothesis(relation, at_points=True) for relation in clause.hypotheses.values()]
    text = " -> ".join([*parts, f"rate <= {term(clause.bound)}"])
    return f"(forall {_binders(own)}, {text})" if own else f"({text})" if parts else text


def _filled(parts: Iterable[str]) -> list[str]:
    """Lines that break only between parts."""
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + len(part) < _WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines


def _broken(line: str) -> list[str]:
    """A long line breaks between its outermost terms, arguments or premises."""
    gaps = [
        gap.start() for gap in re.finditer(r" (?=[-+] )|(?<=\)) (?=\()|(?<=->) |(?<==>) ", line)
    ]
    if len(line) <= _WIDTH or not gaps:
        return [line]
    depth = {gap: line.count("(", 0, gap) - line.count(")", 0, gap) for gap in gaps}
    cuts = [-1, *(gap for gap in gaps if depth[gap] == min(depth.values())), len(line)]
    pieces = _filled(line[start + 1 : end] for start, end in pairwise(cuts))
    return [part for piece in pieces for part in _broken(piece)]
