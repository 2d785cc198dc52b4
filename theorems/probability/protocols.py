"""A way to answer a question, stated once as its coins. All else about it is derived."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any

import sympy
from sympy.stats import Bernoulli, Expectation, FiniteRV, Probability

from theorems.claims import Claim
from theorems.errors import InputError, users_code
from theorems.evaluation import exact_expression
from theorems.notation import formula
from theorems.probability.listing import Listing
from theorems.probability.outcomes import Law, law_of
from theorems.probability.variables import private, read, shielded
from theorems.proving.formulas import Unchecked, compare, substituted
from theorems.steps import Enumeration

SIMULATED = "montecarlo.checks.simulation:simulated"
# A true answer and another; the share of people who have the last answer; a bound on a ratio.
b, b_2 = sympy.symbols("b b_2", real=True)
q = sympy.Symbol("q", nonnegative=True)
r = sympy.Symbol("r", positive=True)
_MOST_ANSWERS = 12


@dataclass(frozen=True, eq=False)
class Protocol:
    """`respond` takes a true answer, and returns the response as a formula in random variables.

    The answer may be one of the numbers `answers`, or a formula that stands for one. Where the
    coins have symbols for their chances, `hypotheses` gives their range.

    >>> fair = randomized_response(sympy.Rational(1, 2))
    >>> fair.mean(b), fair.posterior(q), fair.epsilon
    (b/2 + 1/4, 3*q/(2*q + 1), log(3))
    """

    respond: Callable[[Any], Any]
    answers: Sequence[Any] = (0, 1)
    hypotheses: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        answers = tuple(dict.fromkeys(map(exact_expression, self.answers)))
        if not (2 <= len(answers) <= _MOST_ANSWERS and all(a.is_Rational for a in answers)):
            raise InputError(f"a protocol takes from 2 to {_MOST_ANSWERS} numbers as its answers")
        if not callable(self.respond):
            raise InputError("a protocol takes a function from the true answer to the response")
        object.__setattr__(self, "answers", answers)

    def response(self, answer: Any) -> sympy.Expr:
        """The response to this true answer, for use in a claim."""
        answer = exact_expression(answer)
        if not answer.is_Rational and (misread := self._misread_answer) is not None:
            raise InputError(
                f"the protocol treats the answer {misread} otherwise than a symbol for it; write "
                "Piecewise and Eq in place of Python's if and =="
            )
        return self._typed(answer)

    def _typed(self, answer: sympy.Expr) -> sympy.Expr:
        with users_code("the protocol"):
            return shielded(exact_expression(self.respond(answer)))

    @cached_property
    def _misread_answer(self) -> sympy.Expr | None:
        general = read(self._typed(any_answer := sympy.Dummy(real=True)))
        for answer, law in self._laws.items():
            found = law_of(substituted(general, {any_answer: answer}))
            if any((found.get(v, 0) - law.get(v, sympy.S.Zero)).expand() != 0 for v in found | law):
                return answer
        return None

    def law(self, answer: Any) -> Law:
        """The probability of each response to this true answer."""
        try:
            Listing().needs(Expectation(self.response(answer)))
            found = law_of(read(self.response(answer)))
        except Unchecked as cause:
            raise InputError(f"the protocol: {cause}") from None
        return {value: p.expand() for value, p in sympy.ordered(found.items())}

    def mean(self, answer: Any) -> sympy.Expr:
        """The mean response to this true answer."""
        return sympy.Add(*(value * p for value, p in self.law(answer).items())).expand()

    def true_answer(self, share: Any) -> sympy.Expr:
        """That of a random person: the last with probability `share`, and the others alike."""
        *others, last = self.answers
        share = exact_expression(share)
        return FiniteRV("truth", {**dict.fromkeys(others, (1 - share) / len(others)), last: share})

    def posterior(self, share: Any) -> sympy.Expr:
        """The probability that the last answer is true when it is the response."""
        *others, last = (self._laws[answer].get(self.answers[-1], 0) for answer in self.answers)
        if last == 0 and not any(others):
            raise InputError(f"the protocol never responds {self.answers[-1]}, its last answer")
        share = exact_expression(share)
        return _quotient(share * last, share * last + (1 - share) * sum(others) / len(others))

    @property
    def epsilon(self) -> sympy.Expr:
        """The least ε for which it is differentially private. It may be infinite."""
        return sympy.log(sympy.Max(*self._worst_ratios))

    def is_an_answer(self, *symbols: sympy.Symbol) -> sympy.Basic:
        return sympy.And(*(sympy.Or(*(sympy.Eq(s, a) for a in self.answers)) for s in symbols))

    def claims(self, name: str) -> list[Claim]:
        """`name`-mean, `name`-posterior and `name`-privacy, for `verify` to prove and to audit."""
        for symbol in read(self.response(self.answers[0])).free_symbols:
            if symbol.name in ("b", "b_2", "q", "r"):
                raise InputError(f"the protocol's claims use the name {symbol}; give yours another")
        truth, last = self.true_answer(q), self.answers[-1]
        believed = Probability(sympy.Eq(truth, last), sympy.Eq(self.response(truth), last))
        common: dict[str, Any] = {"checks": [SIMULATED], "source": "Derived from the protocol"}
        return [
            Claim(
                id=f"{name}-mean",
                title=f"The mean response to the true answer b is {formula(self.mean(b))}",
                hypotheses={**self.hypotheses, "b is an answer": self.is_an_answer(b)},
                conclusion=sympy.Eq(Expectation(self.response(b)), self.mean(b), evaluate=False),
                **common,
            ),
            Claim(
                id=f"{name}-posterior",
                title=f"If a share q has the answer {last}, that response is true with probability "
                f"{formula(self.posterior(q))}",
                hypotheses={**self.hypotheses, "q is a share": (q > 0) & (q < 1)},
                conclusion=sympy.Eq(believed, self.posterior(q), evaluate=False),
                **common,
            ),
            Claim(id=f"{name}-privacy", **self._privacy(), **common),
        ]

    def _privacy(self) -> dict[str, Any]:
        worst = self._worst_ratios
        leaks = sympy.Or(
            *(
                ~private(self.response(one), self.response(two), sympy.log(r))
                for one, two in worst.values()
            )
        )
        if sympy.oo in worst:
            title = "It is not differentially private for any ε"
            return {"title": title, "hypotheses": self.hypotheses, "conclusion": leaks}
        kept = private(self.response(b), self.response(b_2), self.epsilon)
        return {
            "title": f"It is differentially private with ε = {formula(self.epsilon)}, and no less",
            "hypotheses": {**self.hypotheses, "two answers": self.is_an_answer(b, b_2)},
            "conclusion": kept & sympy.Implies(r < sympy.Max(*worst), leaks),
            "proof": [
                Enumeration("each pair of answers", kept, dict.fromkeys((b, b_2), self.answers))
            ],
        }

    @cached_property
    def _laws(self) -> dict[sympy.Expr, Law]:
        return {answer: self.law(answer) for answer in self.answers}

    @cached_property
    def _worst_ratios(self) -> dict[sympy.Expr, tuple[sympy.Expr, sympy.Expr]]:
        """Those that may be the largest, each with two answers that have it. They only propose."""
        ratios = {
            _quotient(p, self._laws[two].get(value, 0)): (one, two)
            for one, two in permutations(self.answers, 2)
            for value, p in self._laws[one].items()
            if p != 0
        }
        if sympy.oo in ratios:
            return {sympy.oo: ratios[sympy.oo]}
        from theorems.proving.premises import Premises  # which loads z3

        known = Premises(tuple(map(exact_expression, self.hypotheses.values())))
        for ratio in list(ratios):
            if any(known.show(compare(ratio, "<=", other)) for other in ratios if other != ratio):
                del ratios[ratio]
        return ratios


def _quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    """In lowest terms, and as p/(1 − p) where SymPy would write −p/(p − 1)."""
    if bottom == 0:
        return sympy.oo
    top, bottom = sympy.fraction(sympy.cancel(top / bottom))
    return -top / -bottom if top.could_extract_minus_sign() else top / bottom


def randomized_response(truth: Any) -> Protocol:
    """A first coin says whether to tell the truth. If not, the response is a second, fair coin."""
    honest, coin = Bernoulli("honest", exact_expression(truth)), Bernoulli("coin", sympy.S.Half)
    return Protocol(lambda answer: honest * answer + (1 - honest) * coin)
