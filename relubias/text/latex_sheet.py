"""Claims as one LaTeX document, which for the problem set is a solution sheet."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy

from constructions.nine_points import model_answer
from relubias.text.description import Description, StatedWitness, describe
from relubias.text.latex import escaped, listed, prose
from theorems.claims import Claim
from theorems.ledger import Ledger, built_in, by_topic
from theorems.ledger.homework_1 import LABELS, MARGIN, POINTS, THREE_UNITS
from theorems.notation import formula, tex
from theorems.proving.checker import StepResult, check_proof

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath, amssymb, amsthm}
\usepackage[margin=2cm]{geometry}
\begin{document}
\raggedright\setlength{\parskip}{1ex}\setlength{\lineskip}{3pt}
\renewcommand{\labelitemi}{$\bullet$}"""
_OUTCOMES = {"checked": "machine-checked", "trusted": "not machine-checked"}
_OUTCOMES |= {"false": "FAILS", "unknown": "NOT DECIDED"}
# In characters of plain text: a longer formula is broken at its outermost connective.
_LINE = 70
_CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Equivalent: "if and only if"}
_PICTURED = (-0.6, 2.6)


def latex_sheet(claims: Sequence[Claim], ledger: Ledger) -> str:
    """The proofs' steps are checked on the way, and each is marked with its outcome.

    A claim by itself needs no title page, and has room for its statement in Coq.
    """
    if len(claims) == 1:
        parts = [*_solution(claims[0], ledger), *_in_coq(describe(claims[0]))]
    else:
        parts = list(_opening(claims))
        for topic, members in by_topic(claims).items():
            parts.append(f"\\section*{{{escaped(topic)}}}")
            parts += [part for claim in members for part in _solution(claim, ledger)]
    return "\n".join(filter(None, [_PREAMBLE, *parts, "\\end{document}"]))


def _opening(claims: Sequence[Claim]) -> Iterator[str]:
    is_homework = all(c.id in built_in() and c.id.startswith("homework") for c in claims)
    title = "Solutions to DS 102, Homework 6" if is_homework else "Claims and their proofs"
    yield f"\\begin{{center}}\\LARGE {title}\\end{{center}}"
    yield "A step marked machine-checked was checked as this sheet was printed."
    yield r"\texttt{relubias verify} gives each claim its verdict, and runs the proofs in Coq."
    yield "The proofs that ship with relubias are model-written."


def _solution(claim: Claim, ledger: Ledger) -> Iterator[str]:
    about = describe(claim)
    yield from _statement(about)
    if claim in (MARGIN, THREE_UNITS):
        yield from _nine_points(with_network=claim is THREE_UNITS)
    yield from _formulas(about)
    if claim.proof:
        steps = [_step(s, claim) for s in check_proof(claim, ledger.find) if not _is_routine(s)]
        yield "\\begin{proof}\\leavevmode"
        yield listed("enumerate", [*steps[:-1], f"{steps[-1]}\\qedhere"])
        yield "\\end{proof}"
    yield from _objections(about)


def _statement(claim: Description) -> Iterator[str]:
    doubt = " (false as stated)" if claim.witnesses and claim.false_if else ""
    source = f"{escaped(claim.source)}. " if claim.source else ""
    part = re.search(r"Problem (\d\(\w\))$", claim.source)
    number, setting = f"{part[1]}\\quad " if part else "", ""
    if rate := claim.rate:
        setting = f"Masks are drawn from {rate.masks}, and the attack is {rate.attack_name}."
    yield f"\\subsection*{{{number}{escaped(claim.title)}{doubt}}}"
    yield f"{{\\small {source}Claim \\texttt{{{escaped(claim.id)}}}.}}\\par\\nopagebreak"
    yield f"{prose(claim.statement)} {escaped(setting)}\\par"


def _formulas(claim: Description) -> Iterator[str]:
    if claim.hypotheses:
        yield r"Assume:\nopagebreak"
        named = (f"{escaped(h.name)}: {_lines(h.expression)}" for h in claim.hypotheses)
        yield listed("itemize", named)
    if claim.conclusion:
        found = ", ".join(f"${quantity.tex}$" for quantity in claim.existential)
        opening = "Then" if claim.hypotheses else "In symbols"
        yield f"{opening}, for some {found}:" if found else f"{opening}:"
        yield f"\\nopagebreak\\begin{{quote}}{_lines(claim.conclusion.expression)}\\end{{quote}}"
    for clause in claim.rate.clauses if claim.rate else ():
        added = " and ".join(f"${hypothesis.tex}$" for hypothesis in clause.hypotheses)
        condition = f"if {added}, " if added else ""
        yield f"Furthermore, {condition}the rate is at most ${clause.bound.tex}$."
    if claim.quantities:
        yield "Here:"
        yield listed("itemize", (f"${q.tex}$: {prose(q.meaning)}" for q in claim.quantities))


def _objections(claim: Description) -> Iterator[str]:
    """Its witnesses, the readings under which it is false and true, its faulty steps and notes."""
    for witness in claim.witnesses:
        yield _witness(witness)
    for heading, text in (("False if", claim.false_if), ("True if", claim.true_if)):
        yield f"\\paragraph{{{heading}}} {prose(text)}" if text else ""
    for step in claim.faulty_steps:
        told = prose(f"{step.place}. {step.printed} {step.witness} {step.repair}")
        yield f"\\paragraph{{Faulty printed step.}} {told}"
    if claim.repair:
        yield f"\\paragraph{{Repair.}} See \\texttt{{{escaped(claim.repair)}}}."
    for note in claim.notes:
        yield f"\\paragraph{{Note.}} {prose(note)}"


def _witness(witness: StatedWitness) -> str:
    items: list[tuple[str, object]] = []
    for name, value in witness.values.items():
        items += (
            value.items() if name == "scenario" and isinstance(value, Mapping) else [(name, value)]
        )
    shown = (
        f"{escaped(n)}: {escaped(json.dumps(v, default=str).replace(chr(34), ''))}"
        for n, v in items
    )
    return f"\\paragraph{{Witness.}} {prose(witness.story)}\n{listed('itemize', shown)}"


def _in_coq(claim: Description) -> Iterator[str]:
    if (formal := claim.formal) and formal.statement:
        yield f"\\paragraph{{In Coq.}} The theorem {escaped(formal.theorem)} must have this type."
        yield f"{{\\footnotesize\\begin{{verbatim}}\n{formal.statement}\n\\end{{verbatim}}}}"


def _is_routine(step: StepResult) -> bool:
    """That the hypotheses can be met guards the checker, and tells a reader nothing."""
    return step.kind == "example" and step.answer.outcome == "checked"


def _step(step: StepResult, claim: Claim) -> str:
    name = escaped(step.name[:1].upper() + step.name[1:] if step.name.isascii() else step.name)
    uses = f"by \\texttt{{{escaped(step.uses)}}}; " if step.uses else ""
    outcome = _OUTCOMES[step.answer.outcome]
    heading = f"\\emph{{{name}}} {{\\small ({uses}{outcome})}}. {prose(step.argument)}"
    repeated = step.fact == claim.conclusion and len(formula(step.fact)) > _LINE
    return f"{heading}\\par {_lines(step.fact)}" if step.stated and not repeated else heading


def _lines(fact: Any) -> str:
    if len(formula(fact)) > _LINE:
        if isinstance(fact, sympy.Implies):
            return "if {},\\\\ then {}".format(*map(_part, fact.args))
        if word := _CONNECTIVES.get(type(fact)):
            return f"\\\\ {word} ".join(map(_part, fact.args))
    return f"$\\displaystyle {tex(fact)}$"


def _part(fact: Any) -> str:
    shown = f"$\\displaystyle {tex(fact)}$"
    return shown if fact.is_Relational else f"({shown})"


def _nine_points(with_network: bool) -> Iterator[str]:
    """In LaTeX's own picture environment, so that the sheet needs no other file or package."""
    low, high = _PICTURED
    yield r"\begin{center}\setlength{\unitlength}{1.3cm}"
    side, origin = high - low + 0.4, low - 0.3
    yield f"\\begin{{picture}}({side:g},{side:g})({origin:g},{origin:g})"
    for direction, name, place in (
        ("1,0", "a", f"{high + 0.1:g},{low}"),
        ("0,1", "b", f"{low},{high + 0.15:g}"),
    ):
        yield f"\\put({low},{low}){{\\vector({direction}){{{high - low:g}}}}}"
        yield _put(place, f"${name}$")
    for tick in range(3):
        yield _put(f"{tick},{low - 0.2:g}", tick) + _put(f"{low - 0.2:g},{tick}", tick)
    for (a, b), label in zip(POINTS, LABELS, strict=True):
        yield _put(f"{a},{b}", r"$\oplus$" if label > 0 else r"$\ominus$")
    yield r"\linethickness{1pt}"
    corner = [[(low, 1.5), (1.5, 1.5)], [(1.5, 1.5), (1.5, low)]]
    for piece in model_answer().boundary.zero if with_network else corner:
        (x, y), (u, v) = (
            (max(float(a), low), max(float(b), low)) for a, b in (piece[0], piece[-1])
        )
        yield f"\\qbezier({x:g},{y:g})({(x + u) / 2:g},{(y + v) / 2:g})({u:g},{v:g})"
    caption = "The network's boundary" if with_network else r"The boundary $\max(a, b) = 3/2$"
    yield f"\\end{{picture}}\\\\ {{\\small {caption}, and the nine points with their labels.}}"
    yield r"\end{center}"


def _put(place: str, content: object) -> str:
    return f"\\put({place}){{\\makebox(0,0){{{content}}}}}"
