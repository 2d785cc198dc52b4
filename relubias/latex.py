"""A claim as a LaTeX document: statement, hypotheses, steps and witnesses."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pylatexenc.latexencode import (
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_conversion_rules,
)

from relubias.describing import ATTACK_NAMES, tidy
from theorems.claims import Claim, RateBound, Witness
from theorems.formal.evidence import formal_data
from theorems.formal.settings import existential
from theorems.ledger import Ledger
from theorems.notation import split_tex, tex
from theorems.proving.checker import StepResult, check_proof

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath, amssymb, amsthm}
\usepackage[margin=2cm]{geometry}
\newtheorem*{claim}{Claim}
\begin{document}
\sloppy"""
_SIGNS = {"−": "-", "·": r"\cdot", "√": r"\surd", "…": r"\ldots", "∖": r"\setminus", "±": r"\pm"}
_SIGNS |= {"₁": "{}_1", "₂": "{}_2", "ⁿ": "{}^n", "<": "<", ">": ">", "|": "|"}
_OUTCOMES = {"checked": "machine-checked", "trusted": "not machine-checked"}
_OUTCOMES |= {"false": "FAILS", "unknown": "NOT DECIDED"}


def _encoder(in_math: bool) -> UnicodeToLatexEncoder:
    signs = {ord(sign): rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()}
    return UnicodeToLatexEncoder(
        conversion_rules=[
            UnicodeToLatexConversionRule(0, signs),
            *get_builtin_conversion_rules("defaults"),
        ],
        non_ascii_only=in_math,
        unknown_char_policy="unihex",
        unknown_char_warning=False,
    )


_text, _math = (_encoder(in_math).unicode_to_latex for in_math in (False, True))


def _prose(text: str) -> str:
    parts = split_tex(tidy(text))
    return "".join(f"${_math(part)}$" if is_tex else _text(part) for is_tex, part in parts)


def _listed(environment: str, items: Iterable[str]) -> str:
    lines = "".join(f"\\item{{}} {item}\n" for item in items)
    return f"\\begin{{{environment}}}\n{lines}\\end{{{environment}}}" if lines else ""


def latex_document(claim: Claim, ledger: Ledger) -> str:
    """The proof's steps are checked on the way, and each is marked with its outcome."""
    return "\n".join(filter(None, [_PREAMBLE, *_body(claim, ledger), "\\end{document}"]))


def _body(claim: Claim, ledger: Ledger) -> Iterator[str]:
    yield f"\\begin{{claim}}[{{{_text(claim.id)}: {_text(claim.title)}}}]"
    yield _prose(claim.statement)
    if isinstance(claim, RateBound):
        attack = ATTACK_NAMES.get(claim.attack, claim.attack)
        yield _text(f"Masks are drawn from {claim.masks}, and the attack is {attack}.")
    if claim.hypotheses:
        yield "Assume:"
        yield _listed("itemize", (f"{_text(n)}: ${tex(h)}$" for n, h in claim.hypotheses.items()))
    if claim.conclusion is not None:
        found = ", ".join(f"${tex(symbol)}$" for symbol in existential(claim.quantities))
        opening = f"Then, for some {found}," if found else "Then"
        yield f"{opening} $\\displaystyle {tex(claim.conclusion)}$."
    for clause in claim.clauses if isinstance(claim, RateBound) else ():
        added = " and ".join(f"${tex(h)}$" for h in clause.hypotheses.values())
        condition = f"if {added}, " if added else ""
        yield f"Furthermore, {condition}the rate is at most ${tex(clause.bound)}$."
    if claim.quantities:
        yield "Here:"
        yield _listed("itemize", (f"${tex(s)}$: {_prose(m)}" for s, m in claim.quantities.items()))
    yield "\\end{claim}"
    if (formal := formal_data(claim)) and formal["statement"]:
        yield f"\\paragraph{{In Coq.}} The theorem {_text(formal['theorem'])} must have this type."
        yield f"{{\\footnotesize\\begin{{verbatim}}\n{formal['statement']}\n\\end{{verbatim}}}}"
    if claim.proof:
        yield "\\begin{proof}[Steps]\\leavevmode"
        yield _listed("enumerate", map(_step, check_proof(claim, ledger.find)))
        yield "\\end{proof}"
    for witness in claim.witnesses:
        yield _witness(witness)
    for heading, text in (("False if", claim.false_if), ("True if", claim.true_if)):
        yield f"\\paragraph{{{heading}}} {_prose(text)}" if text else ""
    for step in claim.broken_steps:
        told = _prose(f"{step.place}. {step.printed} {step.witness.story} {step.repair}")
        yield f"\\paragraph{{Faulty printed step.}} {told}"


def _step(result: StepResult) -> str:
    kind = f"{result.kind} {result.uses}".strip()
    heading = f"\\emph{{{_text(result.name)}}} ({_text(kind)}; {_OUTCOMES[result.answer.outcome]})."
    fact = f"\\\\ $\\displaystyle {tex(result.fact)}$" if result.stated else ""
    return f"{heading} {_prose(result.argument)} {fact}".strip()


def _witness(witness: Witness) -> str:
    items: list[tuple[str, Any]] = []
    for name, value in witness.values.items():
        items += value.items() if name == "scenario" else [(name, value)]
    shown = (
        f"{_text(n)}: {_text(json.dumps(v, default=str).replace(chr(34), ''))}" for n, v in items
    )
    return f"\\paragraph{{Witness.}} {_prose(witness.story)}\n{_listed('itemize', shown)}"
