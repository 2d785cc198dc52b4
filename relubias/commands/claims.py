"""`relubias list` and `relubias show`: the ledger, with nothing run."""

import warnings
from textwrap import indent
from typing import Annotated, Any

import typer
from rich.text import Text
from sympy import Tuple

from relubias.commands.pipes import print_json
from relubias.commands.terminal import (
    ClaimFiles,
    Json,
    console,
    print_table,
    say_indented,
    styled,
)
from relubias.describing import ATTACK_NAMES, claim_data, plain
from relubias.user_claims import load_ledger
from theorems.claims import ANY_LAW, Claim, RateBound
from theorems.errors import InputError, RelubiasWarning
from theorems.expected import EXPECTED
from theorems.files import FORMAT, reading
from theorems.formal.evidence import formal_data
from theorems.formal.settings import existential
from theorems.formal.template import coq_template
from theorems.ledger import Ledger, is_pattern
from theorems.notation import formula
from theorems.steps import Step, Uses, Written
from theorems.symbols import DENSITY, MEANINGS


def list_claims(claims: ClaimFiles = None, json: Json = False) -> None:
    """List every claim, with the verdict that `verify` is expected to reach."""
    ledger = load_ledger(claims)[0]
    if json:
        rows = [{**claim_data(c), "expected": EXPECTED.get(c.id)} for c in ledger.values()]
        print_json({"format": FORMAT, "claims": rows})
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
        from relubias.latex_sheet import latex_sheet

        print(latex_sheet(wanted, ledger))
    elif json:
        # The form of the document follows the arguments, and not how many claims happen to match.
        single = len(ids) == 1 and not is_pattern(ids[0])
        entries = [_as_json(claim) for claim in wanted]
        print_json({"format": FORMAT, **(entries[0] if single else {"claims": entries})})
    else:
        for claim in wanted:
            if claim is not wanted[0]:
                print("\n")
            _explain(claim)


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


def _as_json(claim: Claim) -> dict[str, Any]:
    stated = [{"story": plain(w.story), **w.values} for w in claim.witnesses]
    return {**claim_data(claim), "expected": EXPECTED.get(claim.id), "witnesses": stated}


def _explain(claim: Claim) -> None:
    out = console()
    out.print(Text(f"{claim.id}: {claim.title}", style="bold"))
    if claim.id in EXPECTED:
        out.print(Text.assemble(f"{claim.source}. Expected verdict: ", styled(EXPECTED[claim.id])))
    for heading, lines in _sections(claim).items():
        if any(lines):
            out.print(Text(f"\n{heading}", style="bold"))
            for line in filter(None, lines):
                say_indented(line)
    if formal := formal_data(claim):
        out.print(Text("\nChecked by coq, when `verify` runs", style="bold"))
        say_indented(f"{formal['theorem']}, in {formal['file']}, must have this type:")
        print(indent(formal["statement"] or f"none, since {formal['unstated']}", "    "))


def _sections(claim: Claim) -> dict[str, list[str]]:
    conclusions = [] if claim.conclusion is None else [formula(claim.conclusion)]
    if found := existential(claim.quantities):
        conclusions = [f"for some {', '.join(map(formula, found))}: {c}" for c in conclusions]
    setting, meanings = [], claim.quantities
    if isinstance(claim, RateBound):
        setting = [f"Masks from {claim.masks}; {ATTACK_NAMES.get(claim.attack, claim.attack)}."]
        formulas = [claim.conclusion, *claim.hypotheses.values()]
        for clause in claim.clauses:
            added = " and ".join(map(formula, clause.hypotheses.values()))
            condition = f"if {added}, then " if added else ""
            conclusions.append(f"furthermore, {condition}rate ≤ {formula(clause.bound)}")
            formulas += [clause.bound, *clause.hypotheses.values()]
        known = MEANINGS | DENSITY if claim.law == ANY_LAW else MEANINGS
        meanings = {
            symbol: meaning for symbol, meaning in known.items() if Tuple(*formulas).has(symbol)
        }
        for symbol, values in claim.parameters.items():
            meanings[symbol] = f"a parameter, measured at {', '.join(map(str, values))}"
    return {
        "Statement": [plain(claim.statement), *setting],
        "Hypotheses": [f"{name}:  {formula(h)}" for name, h in claim.hypotheses.items()],
        "Conclusion": conclusions,
        "Symbols": [f"{formula(s)}: {plain(meaning)}" for s, meaning in meanings.items()],
        "False if": [plain(claim.false_if)],
        "True if": [plain(claim.true_if)],
        "Witness": [plain(witness.story) for witness in claim.witnesses],
        "Repair": [claim.repair],
        "Proof": [f"{i}. {_step(step)}" for i, step in enumerate(claim.proof, 1)],
        "Why it is not proved": [plain(claim.missing)],
        "Faulty printed steps": [
            f"{s.place}: {plain(s.printed)} {plain(s.witness.story)} {plain(s.repair)}"
            for s in claim.broken_steps
        ],
        "Notes": [plain(note) for note in claim.notes],
    }


def _step(step: Step) -> str:
    if isinstance(step, Uses):
        return f"{step.name} (uses {getattr(step.claim, 'id', step.claim)})"
    if isinstance(step, Written):
        return f"{step.name} ({step.kind}, not machine-checked): {plain(step.argument)}"
    return f"{step.name} ({step.kind})"
