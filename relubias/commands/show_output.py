"""What `relubias show` prints of a claim."""

import warnings
from textwrap import indent
from typing import Any

from rich.text import Text

from relubias.commands.terminal import (
    console,
    say_indented,
    styled,
)
from relubias.text.description import Description
from relubias.text.json_output import as_json
from relubias.text.wording import plain
from theorems.claims import Claim
from theorems.errors import InputError, RelubiasWarning
from theorems.expected import EXPECTED
from theorems.files import reading
from theorems.formal.template import coq_template
from theorems.ledger import Ledger


def print_coq(claims: list[Claim], ledger: Ledger) -> None:
    """A claim that Coq cannot state is left out, unless that leaves nothing."""
    templates, refusals = [], []
    for claim in claims:
        try:
            with reading(claim.id):
                templates.append(coq_template(claim, ledger.rests_on(claim)))
        except InputError as cause:
            refusals.append(cause)
    if not templates:
        raise refusals[0]
    for refusal in refusals:
        warnings.warn(f"left out {refusal}", RelubiasWarning, stacklevel=1)
    print("\n\n".join(templates))


def described_as_json(claim: Description) -> dict[str, Any]:
    stated = [{"story": plain(witness.story), **witness.values} for witness in claim.witnesses]
    return {**as_json(claim), "expected": EXPECTED.get(claim.id), "witnesses": stated}


def explain(claim: Description) -> None:
    out = console()
    out.print(Text(f"{claim.id}: {claim.title}", style="bold"))
    if claim.id in EXPECTED:
        out.print(Text.assemble(f"{claim.source}. Expected verdict: ", styled(EXPECTED[claim.id])))
    for heading, lines in _sections(claim).items():
        if any(lines):
            out.print(Text(f"\n{heading}", style="bold"))
            for line in filter(None, lines):
                say_indented(line)
    if formal := claim.formal:
        out.print(Text("\nChecked by coq, when `verify` runs", style="bold"))
        say_indented(f"{formal.theorem}, in {formal.file}, must have this type:")
        print(indent(formal.statement or f"none, since {formal.unstated}", "    "))
        for file, text in formal.definitions.items():
            say_indented(f"You must trust {file}, and any file that it requires:")
            print(indent(text, "    "))


def _sections(claim: Description) -> dict[str, list[str]]:
    conclusions = [claim.conclusion.formula] if claim.conclusion else []
    if found := ", ".join(quantity.formula for quantity in claim.existential):
        conclusions = [f"for some {found}: {conclusion}" for conclusion in conclusions]
    setting, symbols = [], claim.quantities
    if rate := claim.rate:
        setting, symbols = [f"Masks from {rate.masks}; {rate.attack_name}."], rate.symbols
        for clause in rate.clauses:
            added = " and ".join(hypothesis.formula for hypothesis in clause.hypotheses)
            condition = f"if {added}, then " if added else ""
            conclusions.append(f"furthermore, {condition}rate ≤ {clause.bound.formula}")
    return {
        "Statement": [plain(claim.statement), *setting],
        "Hypotheses": [f"{h.name}:  {h.formula}" for h in claim.hypotheses],
        "Conclusion": conclusions,
        "Symbols": [f"{symbol.formula}: {plain(symbol.meaning)}" for symbol in symbols],
        "False if": [plain(claim.false_if)],
        "True if": [plain(claim.true_if)],
        "Witness": [plain(witness.story) for witness in claim.witnesses],
        "Repair": [claim.repair],
        "Proof": [f"{number}. {plain(step)}" for number, step in enumerate(claim.outline, 1)],
        "Why it is not proved": [plain(claim.missing)],
        "Faulty printed steps": [
            f"{step.place}: {plain(step.printed)} {plain(step.witness)} {plain(step.repair)}"
            for step in claim.faulty_steps
        ],
        "Notes": [plain(note) for note in claim.notes],
    }
