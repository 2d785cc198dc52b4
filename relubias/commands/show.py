"""`relubias list` and `relubias show`: the ledger, with nothing run."""

import warnings
from textwrap import indent
from typing import Annotated, Any

import typer
from rich.text import Text

from relubias.commands.pipes import print_json
from relubias.commands.terminal import (
    ClaimFiles,
    Json,
    console,
    print_table,
    say_indented,
    styled,
)
from relubias.text.description import Description, describe
from relubias.text.json_output import as_json
from relubias.text.wording import plain
from relubias.verification.claim_files import load_ledger
from theorems.claims import Claim
from theorems.errors import InputError, RelubiasWarning
from theorems.expected import EXPECTED
from theorems.files import reading
from theorems.formal.template import coq_template
from theorems.ledger import Ledger, is_pattern


def list_claims(claims: ClaimFiles = None, json: Json = False) -> None:
    """List every claim, with the verdict that `verify` is expected to reach."""
    ledger = load_ledger(claims)[0]
    if json:
        rows = [{**as_json(describe(c)), "expected": EXPECTED.get(c.id)} for c in ledger.values()]
        print_json({"claims": rows})
        return
    print_table(
        ("Claim", "Expected", "What it says"),
        ((c.id, styled(EXPECTED.get(c.id, "")), c.title) for c in ledger.values()),
    )


def show(
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID", help="Ids from `relubias list`, or patterns like 'lemma*'."),
    ],
    claims: ClaimFiles = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print one LaTeX document.")] = False,
    coq: Annotated[
        bool, typer.Option("--coq", help="Print a Coq file that states each, ready for a proof.")
    ] = False,
    json: Json = False,
) -> None:
    """Explain claims: their hypotheses, conclusions, proofs and witnesses."""
    ledger = load_ledger(claims)[0]
    wanted = ledger.matching(ids)
    if latex + coq + json > 1:
        raise InputError("choose one of --latex, --coq and --json")
    if coq:
        _print_coq(wanted, ledger)
    elif latex:
        from relubias.text.latex_sheet import latex_sheet

        print(latex_sheet(wanted, ledger))
    elif json:
        # The form of the document follows the arguments, and not how many claims happen to match.
        single = len(ids) == 1 and not is_pattern(ids[0])
        entries = [_as_json(describe(claim)) for claim in wanted]
        print_json({**(entries[0] if single else {"claims": entries})})
    else:
        for claim in wanted:
            if claim is not wanted[0]:
                print("\n")
            _explain(describe(claim))


def _print_coq(claims: list[Claim], ledger: Ledger) -> None:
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


def _as_json(claim: Description) -> dict[str, Any]:
    stated = [{"story": plain(witness.story), **witness.values} for witness in claim.witnesses]
    return {**as_json(claim), "expected": EXPECTED.get(claim.id), "witnesses": stated}


def _explain(claim: Description) -> None:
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
