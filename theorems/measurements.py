"""A claim's own hypotheses and conclusion, decided at the values that a check has measured.

A check only measures. Whatever it is compared with comes from the claim, so that a change to the
claim's formula changes what is checked.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import sympy
from sympy.core.relational import Relational

from theorems.claims import Claim
from theorems.comparison import TOLERANCE
from theorems.evaluation import Span, Undefined, as_float, decide, enclose, shown
from theorems.evidence import Check, Finding, Replay, Status, finding_of_replay
from theorems.notation import formula
from theorems.proving.declarations import admits
from theorems.verdicts import CONFIRMATION, ERROR_EACH

# One case gives each symbol a value, by name. A key may also be the left side of a relation in the
# claim, such as an integral, where that is what was measured. A value is a rational, a SymPy
# number, a Span that is sure to hold it, or Sampled.
Measurement = Mapping[str | sympy.Expr, Any]

# The networks of the checks take some hundred operations on numbers below 1e4, and each errs by at
# most one part in 1e16.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Sampled:
    """`interval(confidence)` has a `.low` and a `.high`."""

    interval: Callable[[float], Any]


def rounded(value: Any, error: float = ROUNDING) -> Span:
    """A number that was computed in floats."""
    return Span(float(value) - error, float(value) + error)


class Measurements:
    """Cases set against a claim.

    `constructed` names the quantities of an object that the claim only says exists. A construction
    that misses is no counterexample.
    """

    def __init__(
        self, claim: Claim, cases: Iterable[Measurement], constructed: Collection[str] = ()
    ) -> None:
        self._cases = list(cases)
        keys = {key for case in self._cases for key in case}
        sides = {key: sympy.Dummy("measured") for key in keys if not isinstance(key, str)}
        self._conclusion = claim.conclusion.replace(
            lambda part: part.is_Relational and part.lhs in sides,
            lambda part: part.func(sides[part.lhs], part.rhs, evaluate=False),
        )
        self._hypotheses = list(claim.hypotheses.values())
        if isinstance(self._conclusion, sympy.Implies):  # or it would hold for want of a case
            premise, self._conclusion = self._conclusion.args
            self._hypotheses.append(premise)
        stated = sympy.Tuple(self._conclusion, *self._hypotheses).free_symbols
        named = {symbol.name: symbol for symbol in stated - set(sides.values())}
        self._symbols = named | sides
        self._constructed = [named[name] for name in constructed if name in named]
        given = (value for case in self._cases for value in case.values())
        self.intervals = sum(isinstance(value, Sampled) for value in given)
        self._values = [self._at(case, 1 - ERROR_EACH) for case in self._cases]
        self._statuses = list(map(self._status, self._cases, self._values))
        self._counts = Counter(self._statuses)

    def __len__(self) -> int:
        return len(self._cases)

    @property
    def met(self) -> int:
        """The number of cases that could have broken the conclusion, and did not."""
        return self._counts[Status.HOLDS] + self._counts[Status.CONSISTENT]

    def evidence(self, what: str, /, **reported: object) -> Check:
        """`what` says what was generated and measured."""
        check = partial(
            Check,
            cases=dict(self._counts),
            intervals=self.intervals,
            reported=reported,
        )
        violated = self._with_status(Status.VIOLATED)
        if not violated:
            said = ", ".join(f"{count} {status}" for status, count in self._counts.items())
            finding = Finding.SUPPORTS if self.met else Finding.SILENT
            return check(finding, f"{what} Cases: {said or 'none'}.")
        refuting = next(filter(self._refutes, violated), None)
        case = violated[0] if refuting is None else refuting
        values = self._shown(case)
        at = ", ".join(f"{name} = {value}" for name, value in values.items())
        summary = f"{what} The hypotheses hold and the conclusion fails at {at}."
        if refuting is None:
            summary += " That refutes nothing, since "
            if decide(self._conclusion, self._confirmed(case)) is False:
                summary += "another construction may do better."
            else:
                summary += "it does not stand at confidence 1 − 1e-9."
            return check(Finding.FAILS, summary, values=values)
        return check(Finding.REFUTES, summary, values=values, exact=_is_exact(case))

    def replay(self, summary: str, values: Mapping[str, object], **reported: object) -> Replay:
        """For the cases of a witness, each of which must refute the claim."""
        refuting = list(filter(self._refutes, self._with_status(Status.VIOLATED)))
        breaks = 0 < len(refuting) == len(self)
        summary += "" if breaks else " That does not refute the claim."
        exact = all(map(_is_exact, self._cases))
        finding = finding_of_replay(breaks)
        return Replay(finding, summary, exact=exact, values=values, reported=reported)

    def largest_ratios(self) -> dict[Relational, float]:
        """For each inequality of the conclusion, its lesser side over its greater, at the worst."""
        inequalities = [r for r in self._conclusion.atoms(Relational) if hasattr(r, "lts")]
        return {
            relation: max(
                (
                    as_float(lesser.low) / as_float(greater.high)
                    for lesser, greater in self._enclosed(relation.lts, relation.gts)
                    if greater.high > 0
                ),
                default=0.0,
            )
            for relation in sympy.ordered(inequalities)
        }

    def largest_error(self) -> float:
        """Between the two sides of the equalities that the conclusion asserts outright."""
        parts = (r for r in sympy.And.make_args(self._conclusion) if isinstance(r, sympy.Eq))
        errors = (abs(a.middle - b.middle) for r in parts for a, b in self._enclosed(*r.args))
        return max(errors, default=0.0)

    def _enclosed(self, *sides: sympy.Expr) -> Iterable[list[Span]]:
        for values, status in zip(self._values, self._statuses, strict=True):
            if status not in (Status.INAPPLICABLE, Status.UNDECIDED):
                yield [enclose(side, values) for side in sides]

    def _with_status(self, wanted: Status) -> list[Measurement]:
        return [
            c for c, status in zip(self._cases, self._statuses, strict=True) if status is wanted
        ]

    def _at(self, case: Measurement, confidence: float) -> dict[sympy.Symbol, Span]:
        return {s: _span(case[key], confidence) for key, s in self._symbols.items() if key in case}

    def _confirmed(self, case: Measurement) -> dict[sympy.Symbol, Span]:
        """With intervals so wide that all those of the check hold together at 1 − 1e-9."""
        return self._at(case, 1 - (1 - CONFIRMATION) / max(self.intervals, 1))

    def _applies(self, values: Mapping[sympy.Symbol, Span]) -> bool:
        declared = (_admits(s, v.exact) for s, v in values.items() if v.exact is not None)
        return all(declared) and all(decide(h, values) for h in self._hypotheses)

    def _status(self, case: Measurement, values: Mapping[sympy.Symbol, Span]) -> Status:
        if not self._applies(values):
            return Status.INAPPLICABLE
        holds = decide(self._conclusion, values)
        if holds is not None:
            return Status.HOLDS if holds else Status.VIOLATED
        try:
            for relation in self._conclusion.atoms(Relational):
                enclose(relation.lhs, values), enclose(relation.rhs, values)
        except Undefined:
            return Status.UNDECIDED
        narrow = all(value.width < TOLERANCE for value in values.values())
        return Status.CONSISTENT if narrow else Status.UNDECIDED

    def _refutes(self, case: Measurement) -> bool:
        values = self._confirmed(case)
        parts = (p for p in sympy.And.make_args(self._conclusion) if not p.has(*self._constructed))
        return self._applies(values) and any(decide(part, values) is False for part in parts)

    def _shown(self, case: Measurement) -> dict[str, str]:
        values = self._at(case, 1 - ERROR_EACH)
        names = {s: k if isinstance(k, str) else formula(k) for k, s in self._symbols.items()}
        return dict(sorted((names[symbol], shown(value)) for symbol, value in values.items()))


def _admits(symbol: sympy.Symbol, value: Fraction) -> bool:
    """Most symbols are only real, and asking SymPy about each value is slow."""
    return (
        symbol.is_Dummy or symbol == sympy.Symbol(symbol.name, real=True) or admits(symbol, value)
    )


def _span(value: Any, confidence: float) -> Span:
    if isinstance(value, Sampled):
        found = value.interval(confidence)
        return Span(found.low, found.high)
    if isinstance(value, sympy.Expr):
        return enclose(value, {})
    return value if isinstance(value, Span) else Span(*[Fraction(value)] * 2)


def _is_exact(case: Measurement) -> bool:
    return not any(isinstance(value, Sampled | Span) for value in case.values())
