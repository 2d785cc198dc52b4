"""A student's formulas for the problem set, each set against the definition that it is about."""

import configparser
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import sympy
from sympy.stats import Probability

from theorems.claims import Claim
from theorems.errors import InputError, unknown_name
from theorems.evaluation import Undefined, enclose
from theorems.evidence import Finding
from theorems.files import read_text, reading
from theorems.ledger import built_in, homework_1, homework_2
from theorems.ledger.homework_2 import ONE, SHARE, SURVEY, ZERO
from theorems.notation import formula
from theorems.probability.counterexamples import counterexample
from theorems.probability.listing import Listing
from theorems.probability.protocols import b, q
from theorems.proving.calculus import worked_out
from theorems.proving.definedness import conditions
from theorems.proving.examples import find_example
from theorems.proving.formulas import negation
from theorems.proving.premises import Premises
from theorems.proving.proof_evidence import symbolic_evidence
from theorems.typed_formulas import Parser

NETWORK = ("1b", "network")
_LONGEST_FRACTION = 40
A = sympy.Symbol("A", real=True)


@dataclass(frozen=True)
class Question:
    """An answer may use the `names`, and must equal `truth` wherever the `hypotheses` hold."""

    truth: Callable[[], sympy.Basic]
    names: Mapping[str, sympy.Expr] = field(default_factory=dict)
    hypotheses: Mapping[str, sympy.Basic] = field(default_factory=dict)


@dataclass(frozen=True)
class Mark:
    """`verdict` is "right", "wrong" or "undecided". `values` are those of a counterexample."""

    part: str
    name: str
    answer: str
    verdict: str
    reason: str = ""
    values: Mapping[str, str] = field(default_factory=dict)


def _gradient(parameter: sympy.Symbol) -> Question:
    hypotheses = {**homework_1.GRADIENT.hypotheses, "a label": sympy.Eq(homework_1.y**2, 1)}
    names = {symbol.name: symbol for symbol in (*homework_1.PARAMETERS, *homework_1.GIVEN)}
    output = homework_1.alpha * sympy.Max(0, homework_1.height) + homework_1.others
    known = Premises(tuple(hypotheses.values()))
    return Question(
        lambda: worked_out(known, sympy.Derivative(homework_1.LOSS, parameter)),
        names | {"h": homework_1.height, "yhat": output},
        hypotheses,
    )


def _listed(statistic: sympy.Basic) -> Callable[[], sympy.Basic]:
    return lambda: Listing().plain(statistic)


def _unbiased_estimate() -> sympy.Expr:
    """The mean response is affine in q, and at a large n it is all that there is to invert."""
    if_none, if_all = SURVEY.mean(0), SURVEY.mean(1)
    return (A - if_none) / (if_all - if_none)


QUESTIONS = {
    "1c": {parameter.name: _gradient(parameter) for parameter in homework_1.PARAMETERS},
    "2a": {
        "yes_if_1": Question(_listed(Probability(sympy.Eq(ONE, 1)))),
        "yes_if_0": Question(_listed(Probability(sympy.Eq(ZERO, 1)))),
        "yes": Question(_listed(homework_2.YES), {"b": b}, homework_2.RESPONSE.hypotheses),
    },
    "2b": {
        "posterior": Question(_listed(homework_2.POSTERIOR), {"q": q}, SHARE),
        "below_half": Question(_listed(homework_2.POSTERIOR < sympy.S.Half), {"q": q}, SHARE),
    },
    "2c": {
        "mean": Question(_listed(Probability(sympy.Eq(homework_2.response, 1))), {"q": q}, SHARE),
        "estimate": Question(_unbiased_estimate, {"A": A}, {"a mean": (A >= 0) & (A <= 1)}),
    },
    "2d": {"epsilon": Question(lambda: SURVEY.epsilon)},
}


def read_answers(path: Path) -> dict[tuple[str, str], str]:
    """By part and name, as typed. One that is left empty is not given."""
    file = configparser.ConfigParser(
        delimiters=["="], inline_comment_prefixes=["#"], interpolation=None, default_section=""
    )
    known = {NETWORK[0]: [NETWORK[1]], **QUESTIONS}
    with reading(path):
        try:
            file.read_string("\n".join(map(str.strip, read_text(path).splitlines())), path.name)
        except configparser.Error as cause:
            said = " ".join(str(cause).split())
            raise InputError(f"{said}; write [2a], and under it lines such as yes = b/2") from None
        answers: dict[tuple[str, str], str] = {}
        for heading in file.sections():
            if (part := heading.strip().lower()) not in known:
                raise unknown_name("part", heading, known)
            for name, text in file[heading].items():
                if name not in known[part]:
                    raise unknown_name(f"answer of part {part}:", name, known[part])
                if (part, name) in answers:
                    raise InputError(f"{name} of part {part} is answered twice")
                answers |= {(part, name): text} if text else {}
        if not answers:
            raise InputError("it has no answers")
    return answers


def mark(part: str, name: str, text: str) -> Mark:
    question = QUESTIONS[part][name]
    truth, parser = question.truth(), Parser(text, f"{name} of part {part}", question.names, True)
    is_number = isinstance(truth, sympy.Expr)
    answer = parser.expression() if is_number else parser.relation()
    agrees = (
        sympy.Eq(answer, truth, evaluate=False) if is_number else sympy.Equivalent(answer, truth)
    )
    met = list(question.hypotheses.values())
    for guards, condition in conditions(answer):
        if (values := find_example([*met, *guards, negation(condition)])) is not None:
            return _wrong(Mark(part, name, text, "wrong", "it is undefined"), values)
    claim = Claim(id=part, hypotheses=question.hypotheses, conclusion=agrees)
    findings = {item.finding for item in symbolic_evidence(claim, built_in().find)}
    if Finding.PROVES in findings or agrees == sympy.true:
        return Mark(part, name, text, "right")
    if (found := counterexample(met, agrees)) is None:
        return Mark(part, name, text, "undecided", "the solver neither proves it nor breaks it")
    values = found[1]
    if is_number:
        yours, right = (_value(each, values) for each in (answer, truth))
        return _wrong(Mark(part, name, text, "wrong", f"it gives {yours}, and not {right}"), values)
    holds = answer.subs(values) == sympy.true
    said = "it holds, and should not" if holds else "it fails, and should hold"
    return _wrong(Mark(part, name, text, "wrong", said), values)


def _value(expression: sympy.Expr, values: Mapping[sympy.Symbol, object]) -> str:
    try:
        span = enclose(expression, values)
    except Undefined:
        return "no value"
    is_short = span.exact is not None and len(str(span.exact)) <= _LONGEST_FRACTION
    return str(span.exact) if is_short else f"about {span.middle!r}"


def _wrong(found: Mark, values: Mapping[sympy.Symbol, object]) -> Mark:
    named = {formula(symbol): str(values[symbol]) for symbol in sorted(values, key=str)}
    at = ", ".join(f"{symbol} = {value}" for symbol, value in named.items())
    reason = f"at {at}, {found.reason}" if at else found.reason
    return Mark(found.part, found.name, found.answer, found.verdict, reason, named)
